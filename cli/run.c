// irc run: executes one kernel in full, and shows or saves what it wrote. Its findings and a
// verdict follow.
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/session.h"
#include "ir/support/lines.h"
#include "run/npy.h"
#include "source/loader.h"

typedef struct {
    Session session;
    Loader loader;
    Trial trial;
} RunCommand;

// Like mkdir -p. What goes wrong shows when a file is written there.
static void make_folders(Arena *arena, const char *path) {
    for (const char *end = path; *end;) {
        end += 1 + strcspn(end + 1, "/");
        (void)mkdir(arena_text(arena, (Text){path, (size_t)(end - path)}).bytes, 0777);
    }
}

// An older file of that name, which may be one of the inputs, stays until the new one is whole.
static void save_result(Context *context, const char *folder, Text name, Array *array) {
    const char *path = arena_format(&context->arena, "%s/%.*s.npy", folder, TEXT_ARGS(name)).bytes;
    const char *draft = arena_format(&context->arena, "%s.%ld", path, (long)getpid()).bytes;
    const bool fits = (double)(array->count * element_bytes(array->dtype)) < bytes_of_memory() / 2;
    errno = fits ? EINVAL : ENOMEM;
    FILE *file = fits && !memchr(name.bytes, '/', name.length) ? fopen(draft, "wbx") : NULL;
    const bool written = file && npy_write(file, array);
    if (file && fclose(file) == 0 && written && rename(draft, path) == 0)
        return;
    report_error(context, (Span){0}, "cannot write '%s': %s", path, strerror(errno));
    if (file)
        (void)remove(draft);
}

static void show_array(Session *session, Text name, Array *array) {
    Arena *arena = &session->context.arena;
    Writer rows = {0};
    write_array(&rows, array);
    report_line(session, NULL, "%.*s: %s %s", TEXT_ARGS(name), dtype_name(array->dtype).text,
                shape_text(arena, array->shape, array->rank));
    report_string_member(session, "buffer", arena_text(arena, name).bytes);
    report_string_member(session, "values", writer_terminated(&rows).bytes);
    if (!session->options->json_errors)
        write_text(&session->out, writer_text(&rows));
    writer_free(&rows);
}

static void give_results(Session *session, const Trial *trial) {
    const char *folder = session->options->output;
    if (folder)
        make_folders(&session->context.arena, folder);
    for (size_t port = 0; port < trial->run.result_count; port++) {
        if (!trial_wrote(trial, port))
            continue;
        const Text name = trial->inputs.signature.ports.items[port].name;
        Array *array = inputs_load(&session->context.arena, &trial->inputs, port,
                                   trial->run.results[port].array);
        if (folder)
            save_result(&session->context, folder, name, array);
        else
            show_array(session, name, array);
        array_free(array);
    }
}

static void report_verdict(Session *session, Job *job, const Trial *trial) {
    Arena *arena = &session->context.arena;
    const Run *run = &trial->run;
    const char *expected = report_expected(session, job, trial);
    const char *made_up = trial_made_up(&session->context, trial);
    const char *barriers = run->barriers == BARRIERS_IMPLIED ? "implied" : "explicit";
    const char *threads =
        run->threads == 0
            ? ""
            : arena_format(arena, " on %s, with %s barriers",
                           count_text(session, (size_t)run->threads, "thread"), barriers)
                  .bytes;
    report_line(session, job->name, "'%.*s' %s%s: %s%s%s%s",
                TEXT_ARGS(trial->request.function->name), run->stopped ? "stopped early" : "ran",
                threads, count_text(session, run->fault_count, "finding"), expected,
                made_up ? "; made up " : "", made_up ? made_up : "");
    report_member(session, "findings", arena_format(arena, "%zu", run->fault_count).bytes);
    report_member(session, "threads", arena_format(arena, "%" PRId64, run->threads).bytes);
    report_string_member(session, "barriers", barriers);
}

static void execute(Job *job, void *state) {
    RunCommand *command = state;
    Session *session = &command->session;
    Trial *trial = &command->trial;
    RunRequest request = session_request(session, 0);
    const Definition *kernel = loader_main(&command->loader);
    if (!kernel || !loader_load(&command->loader, kernel, &request) ||
        !reader_require_defines_used(&job->reader))
        return;
    const bool complete = trial_start(&job->reader.lasting, trial, request, session->givens,
                                      (Recipe){.seed = session->options->seed});
    if (complete)
        give_results(session, trial);
    for (size_t i = 0; i < trial->run.fault_count; i++)
        report_fault(session, job, trial, &trial->run.faults[i]);
    if (complete)
        report_verdict(session, job, trial);
}

Status run_run(const Options *options) {
    if (options->operands.count != 1)
        return fail(options,
                    "run takes one file, and then inputs as NAME=VALUE; it was given %zu files",
                    options->operands.count);
    Job job;
    RunCommand command = {.loader.reader = &job.reader};
    if (session_open(&command.session, options)) {
        if (job_open(&job, options, options->operands.items[0]))
            job_run(&job, execute, &command);
        trial_free(&command.trial);
        loader_free(&command.loader);
        session_finish_job(&command.session, &job);
    }
    return session_close(&command.session);
}
