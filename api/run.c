// Judging a function: by the checker, by running it, and by running it beside another.
#include <inttypes.h>

#include "analysis/check/check.h"
#include "api/library.h"
#include "printer/script.h"
#include "run/verify.h"

// Makes the report from what the call has reported since it began, which is then no longer pending.
static const IrcReport *take_report(IrcContext *context, size_t finding_count,
                                    const char *summary) {
    const IrcReport report = {finding_count, library_locate(context, &context->pending),
                              context->pending.list.count, summary};
    diagnostics_free(&context->pending);
    return arena_copy(&context->core.arena, &report, sizeof report);
}

static const void *check(IrcContext *context, const void *argument) {
    const IrcFunction *function = argument;
    Context *core = &context->core;
    if (!take_function(context, function))
        return NULL;
    const CheckReport report = check_function(core, function->function);
    const Findings findings = report.findings;
    library_forgive(context);
    for (size_t i = 0; i < findings.count; i++) {
        const Finding *finding = &findings.items[i];
        if (finding->subject)
            print_expr(core, &context->out, finding->subject);
        report_warning(core, finding->span, "%s%s", library_output(context), finding->message);
    }
    write_access_counts(&context->out, report.accesses, (Text){0});
    return take_report(context, findings.count, library_output(context));
}

const IrcReport *irc_check(IrcContext *context, const IrcFunction *function) {
    return library_run(context, check, function);
}

// The function, and the others of its class for it to call.
static RunRequest request_for(IrcContext *context, const IrcFunction *function) {
    VECTOR(const Function *) members = {0};
    VECTOR_PUSH(&context->core.arena, &members, function->function);
    const Definition *class = function->definition ? function->definition->module : NULL;
    for (size_t i = 0; class && i < function->module->functions.count; i++) {
        const IrcFunction *other = &function->module->functions.items[i];
        if (other->definition->module == class && other->definition != function->definition)
            VECTOR_PUSH(&context->core.arena, &members, other->function);
    }
    return (RunRequest){function->function, .module = LIST_OF(FunctionList, members)};
}

// All that a run holds outside the context's arena.
typedef struct {
    const IrcFunction *function;
    IrcRunOptions options;
    VECTOR(Given) givens;
    Trial trial;
} LibraryRun;

static Array *borrow_array(IrcContext *context, const IrcArgument *argument) {
    const DType dtype = take_dtype(context, argument->dtype);
    if (library_failed(context) || (argument->rank > 0 && !take_handle(context, argument->shape)))
        return NULL;
    if (dtype.lanes != 1 || dtype.bits == 0 || argument->rank > LIMIT_RANK + 1)
        return library_refuse(context, "'%s' must be an array of scalars, with at most %d axes",
                              argument->name, LIMIT_RANK + 1);
    Array *array = array_borrow(dtype, argument->shape, argument->rank, argument->data);
    return array
               ? array
               : library_refuse(context, "'%s' has a shape that no array can have", argument->name);
}

static void take_argument(IrcContext *context, LibraryRun *run, const IrcArgument *argument) {
    const Text name = library_take_text(context, argument->name);
    VECTOR_PUSH(&context->core.arena, &run->givens, (Given){name, "the array", NULL});
    Given *given = &run->givens.items[run->givens.count - 1];
    if (argument->data)
        given->array = borrow_array(context, argument);
    else if (argument->number && given_is_number(argument->number))
        given->value = argument->number;
    else
        library_refuse(context, "'%.*s' is given neither an array nor a number", TEXT_ARGS(name));
}

static void store_result(IrcContext *context, const Trial *trial, const Given *given) {
    const int port = signature_find(&trial->inputs.signature, given->name);
    if (!given->array || port == NO_PARAMETER || !trial_wrote(trial, (size_t)port))
        return;
    Array *result = inputs_load(&context->core.arena, &trial->inputs, (size_t)port,
                                trial->run.results[port].array);
    const size_t count = result->count < given->array->count ? result->count : given->array->count;
    array_touch(result, 0, count * element_bytes(result->dtype));
    memcpy(given->array->bytes, result->bytes, count * element_bytes(result->dtype));
    array_free(result);
}

static const IrcReport *report_run(IrcContext *context, const Trial *trial) {
    Context *core = &context->core;
    library_forgive(context);
    for (size_t i = 0; i < trial->run.fault_count; i++) {
        const Fault *fault = &trial->run.faults[i];
        const char *basis = trial_basis(core, trial, fault);
        report_warning(core, fault->span, "%s", fault->message);
        if (fault->note)
            report_note(core, fault->other_span, "%s", fault->note);
        if (basis)
            report_note(core, (Span){0}, "this rests on made-up input: %s", basis);
    }
    write_string(&context->out, trial->run.stopped ? "stopped early" : "ran");
    if (trial->run.threads > 0)
        write_format(&context->out, " on %" PRId64 " threads, with %s barriers", trial->run.threads,
                     trial->run.barriers == BARRIERS_IMPLIED ? "implied" : "explicit");
    const char *made_up = trial_made_up(core, trial);
    if (made_up)
        write_format(&context->out, "; made up %s", made_up);
    return take_report(context, trial->run.fault_count, library_output(context));
}

static const void *execute(IrcContext *context, const void *argument) {
    static const Barriers barriers[] = {[IRC_BARRIERS_AUTO] = BARRIERS_AUTO,
                                        [IRC_BARRIERS_IMPLIED] = BARRIERS_IMPLIED,
                                        [IRC_BARRIERS_EXPLICIT] = BARRIERS_EXPLICIT};
    LibraryRun *run = *(LibraryRun *const *)argument;
    const IrcRunOptions *options = &run->options;
    if (!take_function(context, run->function))
        return NULL;
    if ((size_t)options->barriers >= COUNT_OF(barriers))
        return library_refuse(context, "there is no kind of barriers %d", (int)options->barriers);
    for (size_t i = 0; i < options->argument_count && take_handle(context, options->arguments); i++)
        take_argument(context, run, &options->arguments[i]);
    RunRequest request = request_for(context, run->function);
    request.barriers = barriers[options->barriers];
    request.jobs = options->jobs;
    request.seed = options->seed;
    if (library_failed(context) ||
        !trial_start(&context->core, &run->trial, request, LIST_OF(GivenList, run->givens),
                     (Recipe){.seed = options->seed}))
        return NULL;
    const IrcReport *report = report_run(context, &run->trial);
    for (size_t i = 0; i < run->givens.count; i++)
        store_result(context, &run->trial, &run->givens.items[i]);
    return report;
}

const IrcReport *irc_run(IrcContext *context, const IrcFunction *function, IrcRunOptions options) {
    LibraryRun run = {function, .options = options};
    const IrcReport *report = library_run(context, execute, &(LibraryRun *){&run});
    trial_free(&run.trial);
    for (size_t i = 0; i < run.givens.count; i++)
        array_free(run.givens.items[i].array);
    return report;
}

// The layout maps of all the steps from `source` to `result`; none if there are no such steps.
static RelayoutList relayouts_between(Arena *arena, const IrcFunction *source,
                                      const IrcFunction *result) {
    VECTOR(const IrcFunction *) steps = {0};
    for (; result && result != source; result = result->source)
        VECTOR_PUSH(arena, &steps, result);
    VECTOR(Relayout) all = {0};
    while (result && steps.count > 0) {
        const IrcFunction *step = steps.items[--steps.count];
        for (size_t i = 0; i < step->relayout_count; i++)
            VECTOR_PUSH(arena, &all, step->relayouts[i]);
    }
    return LIST_OF(RelayoutList, all);
}

static const void *verify(IrcContext *context, const void *argument) {
    static const IrcVerdict verified = IRC_VERIFIED, undecided = IRC_UNDECIDED;
    const IrcFunction *const *pair = argument;
    if (!take_function(context, pair[0]) || !take_handle(context, pair[1]))
        return NULL;
    if (pair[0]->module != pair[1]->module) // a span could then be in either text
        context->document = NULL;
    VerifyRequest request = {request_for(context, pair[0]), request_for(context, pair[1]),
                             relayouts_between(&context->core.arena, pair[0], pair[1]),
                             USUAL_TOLERANCE};
    request.source.budget = request.result.budget = VERIFY_BUDGET;
    const Verification verification = verify_lowering(&context->core, &request);
    if (verification.outcome != VERIFY_PASSED)
        return verification.outcome == VERIFY_UNDECIDED ? &undecided : NULL;
    report_note(&context->core, (Span){0}, "verified '%s': %s", pair[0]->name,
                verification.account);
    return &verified;
}

IrcVerdict irc_verify(IrcContext *context, const IrcFunction *source, const IrcFunction *result) {
    const IrcVerdict *verdict =
        library_run(context, verify, (const IrcFunction *const[]){source, result});
    return verdict ? *verdict : IRC_NOT_VERIFIED;
}
