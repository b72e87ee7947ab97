// irc compare: runs the kernels of two files on the same inputs. Where each file has one, those are
// a pair whatever their names; otherwise kernels are paired by name.
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/session.h"
#include "run/differential.h"
#include "source/loader.h"

enum { OLD, NEW, FILE_COUNT };

static const uint64_t budget = 2000000000; // steps, for each side

typedef struct {
    Session session;
    Job jobs[FILE_COUNT];
    Loader loaders[FILE_COUNT];
} Comparing;

static void report_faults(Session *session, const Job *job, const Trial *trial) {
    for (size_t i = 0; i < trial->run.fault_count; i++)
        report_fault(session, job, trial, &trial->run.faults[i]);
}

static DifferenceSide side_in(Session *session, const Job *job, const Trial *trial) {
    return (DifferenceSide){job, trial,
                            arena_format(&session->context.arena, "in %s", job->name).bytes};
}

static void report_outcome(Comparing *comparing, const Differential *differential) {
    Session *session = &comparing->session;
    Job *old = &comparing->jobs[OLD];
    Job *new = &comparing->jobs[NEW];
    const Text name = differential->after->request.function->name;
    const size_t old_faults = differential->before->run.fault_count;
    const size_t new_faults = differential->after->run.fault_count;
    if (differential->comparison.differing > 0)
        report_difference(session, &differential->comparison,
                          side_in(session, old, differential->before),
                          side_in(session, new, differential->after));
    const char *expected = report_expected(session, new, differential->after);
    const char *findings = count_text(session, new_faults, "finding");
    if (old_faults + new_faults > 0)
        findings = arena_format(&session->context.arena, "%s, and %s in %s", findings,
                                count_text(session, old_faults, "finding"), old->name)
                       .bytes;
    report_line(session, new->name, "'%.*s': %s; %s%s", TEXT_ARGS(name),
                differential_text(&session->context, differential), findings, expected);
    if (differential->total.compared == 0 && old_faults + new_faults == 0)
        report_error(&new->reader.lasting, (Span){0}, "nothing shows whether the two agree: %s",
                     differential->sampled ? "their samples share no element"
                                           : "neither wrote to a parameter on these inputs");
}

static void compare_pair(Comparing *comparing, const Definition *old, const Definition *new) {
    Session *session = &comparing->session;
    DifferentialRequest request = {
        .before = {&comparing->jobs[OLD].reader.lasting, session_request(session, budget)},
        .after = {&comparing->jobs[NEW].reader.lasting, session_request(session, budget)},
        .givens = session->givens,
        .recipe.seed = session->options->seed,
        .tolerance = session->options->tolerance};
    const bool has_old = loader_load(&comparing->loaders[OLD], old, &request.before.request);
    if (!loader_load(&comparing->loaders[NEW], new, &request.after.request) || !has_old)
        return;
    Differential differential = differential_run(&request);
    report_faults(session, &comparing->jobs[OLD], differential.before);
    report_faults(session, &comparing->jobs[NEW], differential.after);
    if (differential.complete)
        report_outcome(comparing, &differential);
    differential_free(&differential);
    session_flush(session);
}

static const Definition *namesake_among(DefinitionVector kernels, const Definition *kernel) {
    for (size_t i = 0; i < kernels.count; i++)
        if (text_equal(kernels.items[i]->name, kernel->name))
            return kernels.items[i];
    return NULL;
}

static void require_namesakes(Job *job, DefinitionVector kernels, const Job *other_job,
                              DefinitionVector others) {
    for (size_t i = 0; i < kernels.count; i++) {
        const Definition *kernel = kernels.items[i];
        if (namesake_among(kernels, kernel) != kernel)
            report_error(&job->reader.lasting, kernel->name_span,
                         "this is a second '%.*s'; irc bisect takes a log of stages",
                         TEXT_ARGS(kernel->name));
        else if (!namesake_among(others, kernel))
            report_error(&job->reader.lasting, kernel->name_span,
                         "%s has no '%.*s' to compare this with; choose a kernel with --function",
                         other_job->name, TEXT_ARGS(kernel->name));
    }
}

static void compare_files(Job *job, void *state) {
    (void)job;
    Comparing *comparing = state;
    Job *jobs = comparing->jobs;
    const bool has_old = reader_require_kernel(&jobs[OLD].reader);
    if (!reader_require_kernel(&jobs[NEW].reader) || !has_old)
        return;
    const DefinitionVector olds = loader_entries(&comparing->loaders[OLD]);
    const DefinitionVector news = loader_entries(&comparing->loaders[NEW]);
    if (olds.count == 1 && news.count == 1) {
        compare_pair(comparing, olds.items[0], news.items[0]);
        return;
    }
    require_namesakes(&jobs[OLD], olds, &jobs[NEW], news);
    require_namesakes(&jobs[NEW], news, &jobs[OLD], olds);
    for (size_t i = 0; i < olds.count; i++)
        if (namesake_among(olds, olds.items[i]) == olds.items[i] &&
            namesake_among(news, olds.items[i]))
            compare_pair(comparing, olds.items[i], namesake_among(news, olds.items[i]));
}

Status run_compare(const Options *options) {
    const char *const *paths = options->operands.items;
    if (options->operands.count != FILE_COUNT)
        return fail(options,
                    "compare takes two files, and then inputs as NAME=VALUE; it was given %zu",
                    options->operands.count);
    if (strcmp(paths[OLD], "-") == 0 && strcmp(paths[NEW], "-") == 0)
        return fail(options, "only one of the two files can be stdin");
    Comparing comparing;
    if (!session_open(&comparing.session, options))
        return session_close(&comparing.session);
    bool opened = true;
    for (size_t i = 0; i < FILE_COUNT; i++) {
        opened &= job_open(&comparing.jobs[i], options, paths[i]);
        comparing.loaders[i] = (Loader){.reader = &comparing.jobs[i].reader};
    }
    if (opened)
        job_run(&comparing.jobs[OLD], compare_files, &comparing);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        loader_free(&comparing.loaders[i]);
        session_finish_job(&comparing.session, &comparing.jobs[i]);
    }
    return session_close(&comparing.session);
}
