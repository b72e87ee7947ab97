// irc diff: shows the lines on which two programs differ: those of two files, or of each stage of a
// dump and the one before it.
#include <unistd.h>

#include "cli/commands.h"
#include "cli/job.h"
#include "cli/messages.h"
#include "source/diff/diff.h"

enum { DUMP_CONTEXT_LINES = 3 };

// A file or a stage. It stays where it was opened.
typedef struct {
    Job job;
    Units units;
    size_t unit_count;
} Operand;

static void hash_operand(Job *job, void *state) {
    Operand *operand = state;
    const bool warned = operand->units.warned_of_metadata;
    operand->units = list_units(&job->reader);
    operand->units.warned_of_metadata = warned;
    operand->unit_count = select_units(&operand->units);
}

static void require_kernel(Job *job, void *state) {
    (void)state;
    reader_require_kernel(&job->reader);
}

static void write_differences(Writer *out, Operand *old, Operand *new, bool is_dump) {
    const Options *options = old->job.options;
    const size_t usual = is_dump ? DUMP_CONTEXT_LINES : 0;
    const size_t asked = options->context_lines;
    DiffReport report = {
        .out = out,
        .write = write_visible,
        .names = {old->job.name, new->job.name},
        .lines_above = {job_locator(&old->job).lines_above, job_locator(&new->job).lines_above},
        .context = asked == SIZE_MAX    ? usual
                   : asked < UINT32_MAX ? asked
                                        : UINT32_MAX,
        .colored = options_use_color(options, STDOUT_FILENO),
        .shortens_removals = is_dump,
    };
    diff_units((Units *const[]){&old->units, &new->units}, &report);
}

static Status diff_files(const Options *options) {
    const char *const *paths = options->operands.items;
    if (strcmp(paths[SIDE_OLD], "-") == 0 && strcmp(paths[SIDE_NEW], "-") == 0)
        return fail(options, "only one of the two files can be stdin");
    Operand operands[SIDE_COUNT] = {0};
    bool readable = true;
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        Job *job = &operands[side].job;
        if (job_open(job, options, paths[side]))
            job_run(job, hash_operand, &operands[side]);
        if (!reader_failed(&job->reader) && operands[side].unit_count == 0)
            job_run(job, require_kernel, NULL);
        readable &= !reader_failed(&job->reader);
    }
    Writer out = {0};
    if (readable)
        write_differences(&out, &operands[SIDE_OLD], &operands[SIDE_NEW], false);
    const Status old_status = job_finish(&operands[SIDE_OLD].job);
    if (job_finish(&operands[SIDE_NEW].job) == STATUS_ERROR || old_status == STATUS_ERROR) {
        writer_free(&out);
        return STATUS_ERROR;
    }
    const Status found = out.length > 0 ? STATUS_FOUND : STATUS_DONE;
    return worse_status(found, show_result(options, &out));
}

// The way through a dump. Stages that are empty or cannot be read are stepped over.
typedef struct {
    const Options *options;
    Operand operands[SIDE_COUNT];
    Operand *last; // the last stage that had something to compare
    const DumpStage *last_stage;
    bool passed_unread; // since then
    size_t changed, unchanged, empty, unread;
    Status status;
} Stepper;

static bool show_stage(Stepper *stepper, Operand *operand, const DumpStage *stage) {
    const bool colored = options_use_color(stepper->options, STDOUT_FILENO);
    Writer out = {0};
    write_format(&out, "%s%s=== ", stepper->changed > 0 ? "\n" : "", colored ? "\033[1m" : "");
    write_visible(&out, text_of(stage->name));
    if (stepper->passed_unread) {
        write_string(&out, ", and all since ");
        write_visible(&out, text_of(stepper->last_stage->name));
    }
    write_string(&out, colored ? "\033[0m\n" : "\n");
    const size_t heading = out.length;
    write_differences(&out, stepper->last, operand, true);
    if (out.length == heading)
        out.length = 0;
    ++*(out.length > 0 ? &stepper->changed : &stepper->unchanged);
    return show_result(stepper->options, &out) != STATUS_ERROR;
}

// Returns false if stdout takes no more.
static bool step(Stepper *stepper, const DumpStage *stage) {
    Operand *operand = &stepper->operands[stepper->last == stepper->operands];
    *operand = (Operand){.units.warned_of_metadata = stepper->last != NULL};
    if (job_open_stage(&operand->job, stepper->options, stage))
        job_run(&operand->job, hash_operand, operand);
    const bool is_unread = reader_failed(&operand->job.reader);
    bool goes_on = true;
    Operand *done = operand;
    if (is_unread || operand->unit_count == 0) {
        ++*(is_unread ? &stepper->unread : &stepper->empty);
        stepper->passed_unread |= is_unread;
    } else {
        goes_on = !stepper->last || show_stage(stepper, operand, stage);
        done = stepper->last;
        stepper->last = operand;
        stepper->last_stage = stage;
        stepper->passed_unread = false;
    }
    if (done)
        stepper->status = worse_status(stepper->status, job_finish(&done->job));
    return goes_on;
}

static void write_count(Writer *out, size_t count, const char *what) {
    if (count > 0)
        write_format(out, ", %zu %s", count, what);
}

static Status conclude(const Stepper *stepper, const char *path, size_t count) {
    const Text function = stepper->options->read.function;
    if (stepper->empty == count && function.length > 0)
        return fail(stepper->options, "no stage has a kernel named '%.*s'", TEXT_ARGS(function));
    if (stepper->empty == count)
        return fail(stepper->options, "no stage of '%s' has a kernel", path);
    Writer remark = {0};
    Writer log = {0};
    write_format(&remark, "%zu stages: %zu changed something", count, stepper->changed);
    write_count(&remark, stepper->unchanged, "did not");
    write_count(&remark, stepper->empty, "had no kernel");
    write_count(&remark, stepper->unread, "could not be read");
    write_remark(&log, stepper->options, path, writer_text(&remark));
    writer_free(&remark);
    show_messages(&log);
    return worse_status(stepper->status, stepper->changed > 0 ? STATUS_FOUND : STATUS_DONE);
}

static Status diff_stages(const Options *options, const char *path, const Dump *dump) {
    if (dump->stages.count == 1)
        return fail(options,
                    "diff takes two files, or a dump with several stages, and '%s' has one", path);
    Stepper stepper = {.options = options};
    bool goes_on = true;
    for (size_t i = 0; i < dump->stages.count && goes_on; i++)
        goes_on = step(&stepper, &dump->stages.items[i]);
    if (stepper.last)
        stepper.status = worse_status(stepper.status, job_finish(&stepper.last->job));
    return goes_on ? conclude(&stepper, path, dump->stages.count) : STATUS_ERROR;
}

Status run_diff(const Options *options) {
    if (options->operands.count == SIDE_COUNT)
        return diff_files(options);
    if (options->operands.count != 1)
        return fail(options, "diff takes two files or one dump, and was given %zu",
                    options->operands.count);
    const char *path = options->operands.items[0];
    Dump dump;
    const Status status =
        open_dump(&dump, options, path) ? diff_stages(options, path, &dump) : STATUS_ERROR;
    dump_close(&dump);
    return status;
}
