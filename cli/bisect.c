// irc bisect: follows each kernel through a dump, with a line for each stage, and then names the
// first bad stage of each kernel that has one, the earliest first.
#include "source/bisect/bisect.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "cli/session.h"
#include "ir/support/lines.h"
#include "source/bisect/involved.h"

// A stage gets `budget` steps. A dump of more than a few kernels gets no more in all than those.
static const uint64_t budget = 1000000000;
enum { FEW_KERNELS = 8, WIDEST_NAME = 56 };

typedef struct {
    int stage;
    Writer text;
} Accusation;

typedef struct {
    Session session;
    const Dump *dump;
    Job *jobs; // one for each stage
    BisectRequest request;
    int name_width;
    VECTOR(Accusation) accusations;
} Inquiry;

static const char *name_of(const Inquiry *inquiry, int stage) {
    return inquiry->dump->stages.items[stage].name;
}

static const char *describe_run(Session *session, const StageOutcome *outcome) {
    Arena *arena = &session->context.arena;
    const char *text = comparison_text(&session->context, &outcome->comparison);
    for (size_t i = outcome->fault_count; i-- > 0;) {
        const char *kind = fault_kind_name(outcome->faults[i].kind);
        if (!strstr(text, kind))
            text = arena_format(arena, "%s; %s", kind, text).bytes;
    }
    return text;
}

static void report_stage(Inquiry *inquiry, const Bisection *bisection, int stage) {
    Session *session = &inquiry->session;
    Arena *arena = &session->context.arena;
    const StageOutcome *outcome = &bisection->stages[stage];
    const char *verdict = stage_is_bad(outcome) ? "bad" : "good";
    const char *detail = "the reference";
    if (outcome->state == STAGE_FAILED) {
        Locator locator = job_locator(&inquiry->jobs[stage]);
        const bool has_place =
            outcome->error.span.end > 0 && outcome->error.span.end <= locator.source.length;
        verdict = "not run";
        detail = has_place ? arena_format(arena, "line %zu: %s",
                                          locator_find(&locator, outcome->error.span.start).line,
                                          outcome->error.message)
                                 .bytes
                           : outcome->error.message;
    } else if (stage != bisection->first || session->expected.count > 0) {
        detail = describe_run(session, outcome);
    }
    report_line(session, NULL, "%-*s  %-4s  %s", inquiry->name_width, name_of(inquiry, stage),
                verdict, detail);
    report_string_member(session, "stage", name_of(inquiry, stage));
    report_string_member(session, "verdict", verdict);
}

static void write_clause(Writer *out, size_t count, const char *what) {
    if (count > 0)
        write_format(out, ", %zu %s", count, what);
}

// What was done, and what was not.
static void report_summary(Inquiry *inquiry, Bisection *bisection, Text kernel) {
    Session *session = &inquiry->session;
    const DumpLandmarks *landmarks = &bisection->landmarks;
    const char *made_up = trial_made_up(&session->context, bisection->reference);
    size_t counts[STAGE_RAN + 1] = {0};
    size_t packed = 0;
    for (size_t i = 0; i < inquiry->request.stage_count; i++) {
        const StageOutcome *outcome = &bisection->stages[i];
        ++*(outcome->is_packed && outcome->state == STAGE_ABSENT ? &packed
                                                                 : &counts[outcome->state]);
    }
    Writer line = {0};
    write_format(&line, "'%.*s': ran %zu of %zu stages", TEXT_ARGS(kernel), counts[STAGE_RAN],
                 inquiry->request.stage_count);
    write_clause(&line, counts[STAGE_UNCHANGED], "unchanged");
    write_clause(&line, counts[STAGE_ABSENT], "without it");
    write_clause(&line, counts[STAGE_SKIPPED], "not needed for the answer");
    write_clause(&line, counts[STAGE_FAILED], "not executable");
    write_clause(&line, packed, "with only packed host code, which irc does not follow");
    if (trial_sampled(bisection->reference))
        write_format(&line, "; %s", trial_sample_text(&session->context, bisection->reference));
    if (bisection->reference->run.threads > 0 && session->options->barriers == BARRIERS_AUTO &&
        landmarks->is_known && landmarks->barriers == inquiry->request.stage_count)
        write_string(&line, "; barriers are implied throughout, as the dump has no ThreadSync");
    if (made_up)
        write_format(&line, "; made up %s", made_up);
    report_line(session, NULL, "%s", writer_terminated(&line).bytes);
    writer_free(&line);
}

static void report_own_faults(Inquiry *inquiry, const Bisection *bisection) {
    const Trial *reference = bisection->reference;
    for (size_t i = 0; i < reference->run.fault_count; i++)
        report_fault(&inquiry->session, &inquiry->jobs[bisection->first], reference,
                     &reference->run.faults[i]);
    if (reference->run.fault_count > 0)
        report_line(&inquiry->session, NULL,
                    "the kernel has %s of its own, in %s, for which no pass is to blame",
                    count_text(&inquiry->session, reference->run.fault_count, "finding"),
                    name_of(inquiry, bisection->first));
}

// The culprit, after any stages just before it that could not be run.
static const char *suspects_text(Inquiry *inquiry, const Bisection *bisection) {
    const char *text = name_of(inquiry, bisection->culprit);
    for (int stage = bisection->culprit - 1; stage > bisection->previous; stage--)
        if (bisection->stages[stage].state == STAGE_FAILED)
            text = arena_format(&inquiry->session.context.arena, "%s or %s",
                                name_of(inquiry, stage), text)
                       .bytes;
    return text;
}

static Focus report_evidence(Inquiry *inquiry, const Bisection *bisection) {
    Session *session = &inquiry->session;
    const Job *job = &inquiry->jobs[bisection->culprit];
    const Fault *fault = bisection->fault;
    if (fault) {
        report_fault(session, job, &bisection->trial, fault);
        return (Focus){{fault->span, fault->other_span},
                       fault->buffer,
                       fault->kind == FAULT_RACE || fault->kind == FAULT_DIVERGENCE};
    }
    const ResultComparison *comparison = &bisection->stages[bisection->culprit].comparison;
    const DifferenceSide first = {&inquiry->jobs[bisection->first], bisection->reference,
                                  "in the first stage"};
    const Span writer = report_difference(
        session, comparison,
        session->expected.count > 0 ? (DifferenceSide){.label = "in --expect"} : first,
        (DifferenceSide){job, &bisection->trial, "here"});
    return (Focus){
        {writer}, bisection->trial.inputs.signature.ports.items[comparison->port].name, false};
}

// The kernel; or, past MakePackedAPI, the first of its device functions that the stage has.
static Text changed_function(const Bisection *bisection) {
    const StageOutcome *culprit = &bisection->stages[bisection->culprit];
    const FunctionList module = culprit->request.module;
    for (size_t i = 0; culprit->is_packed && i < module.count; i++)
        if (loader_context(&bisection->loaders[bisection->culprit], module.items[i]))
            return module.items[i]->name;
    return culprit->request.function->name;
}

static void report_change(Inquiry *inquiry, const Bisection *bisection, Focus focus) {
    Session *session = &inquiry->session;
    Job *jobs[] = {&inquiry->jobs[bisection->previous], &inquiry->jobs[bisection->culprit]};
    Reader *const readers[] = {&jobs[SIDE_OLD]->reader, &jobs[SIDE_NEW]->reader};
    Writer lines = {0};
    const DiffReport report = {.out = &lines,
                               .write = write_visible,
                               .names = {jobs[SIDE_OLD]->name, jobs[SIDE_NEW]->name},
                               .lines_above = {job_locator(jobs[SIDE_OLD]).lines_above,
                                               job_locator(jobs[SIDE_NEW]).lines_above},
                               .colored = session->for_stdout.color == COLOR_ALWAYS &&
                                          !session->options->json_errors,
                               .shortens_removals = true};
    const size_t left_out =
        write_involved_lines(readers, changed_function(bisection), focus, report);
    const bool owes_barriers = focus.wants_barriers &&
                               (size_t)bisection->culprit >= bisection->landmarks.barriers &&
                               (size_t)bisection->previous < bisection->landmarks.barriers;
    if (owes_barriers)
        report_line(session, NULL,
                    "barriers were implied before this stage, so ThreadSync should have written "
                    "one for this");
    if (lines.length > 0 && left_out > 0)
        report_line(session, NULL,
                    "the pass changed these lines, and %zu more that irc diff shows:", left_out);
    else if (lines.length > 0)
        report_line(session, NULL, "the pass changed these lines:");
    if (lines.length > 0 && session->options->json_errors)
        report_string_member(session, "diff", writer_terminated(&lines).bytes);
    else
        write_text(&session->out, writer_text(&lines));
    writer_free(&lines);
}

// What a kernel with a finding computes is not defined, unless that is a failed assertion.
static bool rests_on_undefined_results(const Bisection *bisection) {
    const Run *reference = &bisection->reference->run;
    bool is_undefined = false;
    for (size_t i = 0; i < reference->fault_count; i++)
        is_undefined |= reference->faults[i].kind != FAULT_ASSERTION;
    return is_undefined && !bisection->fault;
}

// It is kept until every kernel has had its turn.
static void accuse(Inquiry *inquiry, const Bisection *bisection, Text kernel) {
    Session *session = &inquiry->session;
    session_flush(session);
    if (!session->options->json_errors)
        write_char(&session->out, '\n');
    report_line(session, NULL, "first bad stage: %s", suspects_text(inquiry, bisection));
    report_string_member(session, "first_bad_stage", name_of(inquiry, bisection->culprit));
    report_string_member(session, "kernel", arena_text(&session->context.arena, kernel).bytes);
    const Focus focus = report_evidence(inquiry, bisection);
    if (bisection->previous == NO_STAGE) {
        report_line(session, NULL, "no earlier stage ran, so the fault may be the kernel's own");
    } else {
        report_change(inquiry, bisection, focus);
        if (rests_on_undefined_results(bisection))
            report_line(session, NULL,
                        "this pass may be sound, as the kernel's own finding leaves its results "
                        "undefined: mend that, and bisect again");
    }
    VECTOR_PUSH(&session->context.arena, &inquiry->accusations,
                (Accusation){bisection->culprit, session->out});
    session->out = (Writer){0};
}

// With no bad stage, the answer is in doubt if one outside those that ran could not be run. Past
// MakePackedAPI, irc only follows as far as it can.
static void require_both_ends(Inquiry *inquiry, const Bisection *bisection, Text kernel) {
    for (int stage = 0; stage < (int)inquiry->request.stage_count; stage++) {
        const StageOutcome *outcome = &bisection->stages[stage];
        const bool is_inside = stage > bisection->first && stage < bisection->last;
        if (outcome->state != STAGE_FAILED || outcome->is_packed || is_inside)
            continue;
        report_error(&inquiry->session.context, (Span){0}, "'%.*s' could not be run in %s, so %s",
                     TEXT_ARGS(kernel), name_of(inquiry, stage),
                     stage < bisection->first ? "the passes before the reference are not judged"
                                              : "the passes from there on are not judged");
        return;
    }
}

static void follow_kernel(Inquiry *inquiry, Text kernel) {
    Session *session = &inquiry->session;
    Bisection bisection;
    bisect_kernel(&bisection, &inquiry->request, kernel);
    if (bisection.lacks_inputs) {
        Writer messages = {0};
        session_flush(session);
        job_write_diagnostics(&messages, &inquiry->jobs[bisection.first], session->options,
                              &bisection.diagnostics);
        show_messages(&messages);
        session->status = STATUS_ERROR;
    } else {
        for (int stage = 0; stage < (int)inquiry->request.stage_count; stage++)
            if (bisection.stages[stage].state == STAGE_RAN ||
                bisection.stages[stage].state == STAGE_FAILED)
                report_stage(inquiry, &bisection, stage);
        report_summary(inquiry, &bisection, kernel);
        report_own_faults(inquiry, &bisection);
        if (bisection.culprit != NO_STAGE)
            accuse(inquiry, &bisection, kernel);
        else
            require_both_ends(inquiry, &bisection, kernel);
    }
    session_flush(session);
    bisection_free(&bisection);
}

static void conclude(Inquiry *inquiry) {
    Session *session = &inquiry->session;
    for (int stage = 0; stage < (int)inquiry->request.stage_count; stage++) {
        for (size_t i = 0; i < inquiry->accusations.count; i++) {
            Accusation *accusation = &inquiry->accusations.items[i];
            if (accusation->stage == stage) {
                write_text(&session->out, writer_text(&accusation->text));
                writer_free(&accusation->text);
            }
        }
    }
    if (inquiry->accusations.count == 0 && session->status != STATUS_ERROR &&
        error_count(&session->context) == 0)
        report_line(session, NULL, "no pass broke anything that these inputs show");
}

static void open_stages(Inquiry *inquiry) {
    Session *session = &inquiry->session;
    const size_t count = inquiry->dump->stages.count;
    Reader **readers = ARENA_ARRAY(&session->context.arena, Reader *, count);
    const char **passes = ARENA_ARRAY(&session->context.arena, const char *, count);
    inquiry->jobs = ARENA_ARRAY(&session->context.arena, Job, count);
    for (size_t i = 0; i < count; i++) {
        const int width = (int)strlen(name_of(inquiry, (int)i));
        readers[i] = &inquiry->jobs[i].reader;
        passes[i] = inquiry->dump->stages.items[i].pass;
        job_open_stage(&inquiry->jobs[i], session->options, &inquiry->dump->stages.items[i]);
        if (width > inquiry->name_width && width <= WIDEST_NAME)
            inquiry->name_width = width;
    }
    inquiry->request = (BisectRequest){readers,
                                       passes,
                                       count,
                                       session_request(session, budget),
                                       session->givens,
                                       session->expected,
                                       .tolerance = session->options->tolerance};
}

static void follow_kernels(Inquiry *inquiry) {
    Session *session = &inquiry->session;
    const Text wanted = session->options->read.function;
    const KernelNames kernels = bisect_entries(&session->context.arena, &inquiry->request);
    if (kernels.count == 0 && wanted.length > 0)
        report_error(&session->context, (Span){0}, "no stage has a kernel named '%.*s'",
                     TEXT_ARGS(wanted));
    else if (kernels.count == 0)
        report_error(&session->context, (Span){0}, "no stage has a kernel that can be read");
    else if (kernels.count > 1 && session->givens.count + session->expected.count > 0)
        report_error(
            &session->context, (Span){0},
            "the dump has %zu kernels, such as '%.*s'; say with --function whose inputs these are",
            kernels.count, TEXT_ARGS(kernels.items[0]));
    if (error_count(&session->context) > 0)
        return;
    inquiry->request.runs_every_stage = kernels.count == 1;
    if (kernels.count > FEW_KERNELS)
        inquiry->request.request.budget = budget * FEW_KERNELS / kernels.count;
    for (size_t i = 0; i < kernels.count; i++)
        follow_kernel(inquiry, kernels.items[i]);
    conclude(inquiry);
}

static Status bisect_dump(const Options *options, const Dump *dump) {
    if (dump->stages.count == 1)
        return fail(options, "bisect takes a dump with several stages, and '%s' has one",
                    options->operands.items[0]);
    Inquiry inquiry = {.dump = dump};
    if (session_open(&inquiry.session, options)) {
        open_stages(&inquiry);
        follow_kernels(&inquiry);
        for (size_t i = 0; i < dump->stages.count; i++) {
            reader_retract(&inquiry.jobs[i].reader, (ReportMark){0}); // its line has told of them
            session_finish_job(&inquiry.session, &inquiry.jobs[i]);
        }
    }
    return session_close(&inquiry.session);
}

Status run_bisect(const Options *options) {
    if (options->operands.count != 1)
        return fail(
            options,
            "bisect takes one folder or log, and then inputs as NAME=VALUE; it was given %zu",
            options->operands.count);
    Dump dump;
    const Status status = open_dump(&dump, options, options->operands.items[0])
                              ? bisect_dump(options, &dump)
                              : STATUS_ERROR;
    dump_close(&dump);
    return status;
}
