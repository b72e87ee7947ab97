// irc lower: turns its options into a pipeline, and sends a file down it.
#include <sys/stat.h>
#include <unistd.h>

#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/messages.h"
#include "ir/support/lines.h"
#include "source/pipeline.h"

typedef VECTOR(Pass) Passes;

typedef struct {
    const Options *options;
    Context context; // holds all that follows
    Passes passes;
    Passes printed; // after which the text is shown
    VECTOR(LayoutTransform) transforms;
} Plan;

static const char transform_pass[] = "transform-layout";
static const char storage_pass[] = "plan-storage";

static bool includes(const Pass *passes, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(passes[i].name, name) == 0)
            return true;
    return false;
}

static bool runs(const Plan *plan, const char *name) {
    return includes(plan->passes.items, plan->passes.count, name);
}

static bool add_pass(Plan *plan, Passes *passes, Text name) {
    const Pass *pass = lower_find_pass(name);
    if (pass) {
        VECTOR_PUSH(&plan->context.arena, passes, *pass);
        return true;
    }
    Suggestion suggestion = {.word = name};
    const PassList all = lower_passes();
    for (size_t i = 0; i < all.count; i++)
        suggestion_offer(&suggestion, text_of(all.items[i].name));
    fail(plan->options, "there is no pass '%.*s'%s", TEXT_ARGS(name),
         suggestion.best.length > 0 ? did_you_mean(&plan->context, &suggestion)
                                    : "; 'irc lower --help' lists them");
    return false;
}

// Each of `lists` has names between commas. "all" stands for the passes of `all`.
static bool add_passes(Plan *plan, Passes *passes, StringList lists, PassList all) {
    for (size_t i = 0; i < lists.count; i++) {
        for (const char *at = lists.items[i]; *at; at += *at == ',') {
            const size_t length = strcspn(at, ",");
            const Text name = trimmed((Text){at, length});
            at += length;
            for (size_t j = 0; j < all.count && text_is(name, "all"); j++)
                VECTOR_PUSH(&plan->context.arena, passes, all.items[j]);
            if (!text_is(name, "all") && !add_pass(plan, passes, name))
                return false;
        }
    }
    return true;
}

static bool choose_passes(Plan *plan) {
    const Options *options = plan->options;
    const char *all[] = {"all"};
    const StringList names = options->passes.count > 0 ? options->passes : (StringList){all, 1};
    if (!add_passes(plan, &plan->passes, names, lower_passes()))
        return false;
    if (options->plan_storage && !runs(plan, storage_pass))
        add_pass(plan, &plan->passes, text_of(storage_pass));
    if (options->transforms.count > 0 && !runs(plan, transform_pass)) {
        fail(options, "--transform-layout needs %s among the --passes", transform_pass);
        return false;
    }
    if (!add_passes(plan, &plan->printed, options->print_after, LIST_OF(PassList, plan->passes)))
        return false;
    for (size_t i = 0; i < plan->printed.count; i++) {
        if (!runs(plan, plan->printed.items[i].name)) {
            fail(options, "--print-after names %s, which is not among the --passes",
                 plan->printed.items[i].name);
            return false;
        }
    }
    return true;
}

// The map lives in the plan's arena, and its errors are shown against its own text.
static bool add_transform(Plan *plan, const char *argument) {
    const char *equals = strchr(argument, '=');
    if (!equals || equals == argument) {
        fail(plan->options, "--transform-layout takes NAME=MAP, such as 'A=lambda i, j: (j, i)'");
        return false;
    }
    const char *text = equals + 1 + strspn(equals + 1, " ");
    Job job;
    job_open_text(&job, plan->options, "--transform-layout", text_of(text));
    plan->context.diagnostics = &job.reader.diagnostics;
    const Expr *map = parse_lone_expression(&plan->context, text_of(text));
    if (map && map->kind != EXPR_LAMBDA)
        report_error(&plan->context, map->span, "expected a map, such as lambda i, j: (j, i)");
    plan->context.diagnostics = NULL;
    const Text name = trimmed((Text){argument, (size_t)(equals - argument)});
    VECTOR_PUSH(&plan->context.arena, &plan->transforms, (LayoutTransform){name, map});
    return job_finish(&job) == STATUS_DONE;
}

// To name the storage pass is to ask for it.
static bool plans_storage(const Options *options) {
    for (size_t i = 0; i < options->passes.count; i++)
        if (strstr(options->passes.items[i], storage_pass))
            return true;
    return options->plan_storage;
}

// The first `count` passes of the plan.
static Pipeline pipeline_of(const Plan *plan, size_t count) {
    const bool transforms = includes(plan->passes.items, count, transform_pass);
    return (Pipeline){.passes = {plan->passes.items, count},
                      .transforms = plan->transforms.items,
                      .transform_count = transforms ? plan->transforms.count : 0,
                      .plan_storage = plans_storage(plan->options),
                      .promises_int32 = plan->options->index_bits == 32,
                      .to = plan->options->to};
}

// Functions are lowered one at a time, so the whole file after a pass takes a run of its own. The
// last run makes the same reports again.
static void print_after(Job *job, const Plan *plan, size_t index) {
    const ReportMark mark = reader_mark(&job->reader);
    const Pipeline pipeline = pipeline_of(plan, index + 1);
    lower_document(&job->reader, &job->out, &pipeline);
    if (!reader_failed(&job->reader)) {
        write_format(&job->log, "# ----- after %s -----\n", plan->passes.items[index].name);
        write_text(&job->log,
                   text_after(written_since(&job->out, 0), mark_length(writer_text(&job->out))));
    }
    job->out.length = 0;
    reader_retract(&job->reader, mark);
}

static bool has_one_input(const Options *options) {
    struct stat status;
    return options->operands.count == 0 ||
           (options->operands.count == 1 &&
            (stat(options->operands.items[0], &status) != 0 || !S_ISDIR(status.st_mode)));
}

static bool is_same_file(const char *input, const char *output) {
    struct stat a;
    struct stat b;
    return (strcmp(input, "-") == 0 ? fstat(STDIN_FILENO, &a) : stat(input, &a)) == 0 &&
           stat(output, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void lower_file(Job *job, void *state) {
    const Plan *plan = state;
    const Options *options = job->options;
    for (size_t i = 0; i < plan->passes.count; i++)
        if (includes(plan->printed.items, plan->printed.count, plan->passes.items[i].name))
            print_after(job, plan, i);

    Writer account = {0};
    Pipeline pipeline = pipeline_of(plan, plan->passes.count);
    pipeline.replaces_file = options->output && is_same_file(job->path, options->output);
    pipeline.account = &account;
    lower_document(&job->reader, &job->out, &pipeline);
    const RunRequest settings = {.jobs = has_one_input(options) ? options_job_count(options) : 1,
                                 .budget = VERIFY_BUDGET,
                                 .seed = options->seed};
    if (options->verify && !reader_failed(&job->reader))
        job->found = !verify_document(&job->reader, &pipeline, settings, options->tolerance);
    for (Text rest = writer_text(&account); rest.length > 0;)
        write_remark(&job->log, options, job->name, take_line(&rest));
    writer_free(&account);

    const char *obstacle =
        pipeline.replaces_file && !reader_failed(&job->reader) ? job_restore_form(job) : NULL;
    if (obstacle)
        report_error(&job->reader.lasting, (Span){0},
                     "-o would lose text of this file, since irc read it %s; name another",
                     obstacle);
    if (!options->output || strcmp(options->output, "-") == 0 || reader_failed(&job->reader))
        return;
    const int error = replace_file(options->output, writer_text(&job->out));
    writer_free(&job->out);
    if (error)
        report_error(&job->reader.lasting, (Span){0}, "cannot write '%s': %s", options->output,
                     strerror(error));
}

Status run_lower(const Options *options) {
    if (options->output && !has_one_input(options))
        return fail(options, "-o takes the result of one file");
    Plan plan = {.options = options};
    bool planned = choose_passes(&plan);
    for (size_t i = 0; planned && i < options->transforms.count; i++)
        planned = add_transform(&plan, options->transforms.items[i]);
    const Status status =
        planned ? run_batch(options, (Batch){.work = lower_file, .state = &plan}) : STATUS_ERROR;
    arena_free(&plan.context.arena);
    return status;
}
