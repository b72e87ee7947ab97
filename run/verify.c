#include "run/verify.h"

static Span place_or_function(Span span, const Trial *trial) {
    return span.end > 0 ? span : trial->request.function->span;
}

static void note_fault(Context *context, const Trial *trial, const Fault *fault) {
    const char *basis = trial_basis(context, trial, fault);
    if (fault->note)
        report_note(context, fault->other_span, "%s", fault->note);
    if (basis)
        report_note(context, (Span){0}, "this rests on made-up input: %s", basis);
}

static void report_changed_value(Context *context, const Differential *differential) {
    const ResultComparison *comparison = &differential->comparison;
    const Trial *source = differential->before;
    const Trial *writer = comparison->after.is_written ? differential->after : source;
    const Observed *written = writer == source ? &comparison->before : &comparison->after;
    const Span span = trial_writer(context, writer, (Watch){comparison->port, written->index});
    report_error(context, place_or_function(span, source),
                 "lowering changed what '%.*s' computes: %s was %s and is now %s%s; %s",
                 TEXT_ARGS(source->request.function->name),
                 element_name(context, &source->inputs, comparison->port, comparison->before.index),
                 comparison->before.value.text, comparison->after.value.text,
                 comparison->after.is_written ? "" : ", as nothing writes it",
                 differential_text(context, differential));
}

static VerifyOutcome judge(Context *context, const Differential *differential, Text name) {
    const Trial *source = differential->before;
    const Fault *fault = first_new_fault(&source->run, &differential->after->run);
    if (source->run.fault_count > 0) {
        report_warning(context, place_or_function(source->run.faults[0].span, source),
                       "'%.*s' is not verified, as the source has a fault of its own: %s",
                       TEXT_ARGS(name), source->run.faults[0].message);
        note_fault(context, source, &source->run.faults[0]);
        return VERIFY_UNDECIDED;
    }
    if (fault) {
        report_error(context, place_or_function(fault->span, source),
                     "lowering gave '%.*s' a fault: %s", TEXT_ARGS(name), fault->message);
        note_fault(context, source, fault);
        return VERIFY_FAILED;
    }
    if (differential->comparison.differing > 0) {
        report_changed_value(context, differential);
        return VERIFY_FAILED;
    }
    if (differential->total.compared > 0)
        return VERIFY_PASSED;
    const char *choices = differential->choices;
    report_warning(context, (Span){0}, "'%.*s' is not verified: %s%s%s", TEXT_ARGS(name),
                   differential->sampled ? "the samples of source and result share no element"
                                         : "it wrote to no parameter, so no value was compared",
                   choices ? ", with " : "", choices ? choices : "");
    return VERIFY_UNDECIDED;
}

Verification verify_lowering(Context *context, const VerifyRequest *request) {
    const Text name = request->source.function->name;
    const DifferentialRequest differential_request = {.before = {context, request->source},
                                                      .after = {context, request->result},
                                                      .recipe = {.seed = request->source.seed,
                                                                 .leaves_gaps = true,
                                                                 .relayouts = request->relayouts},
                                                      .tolerance = request->tolerance,
                                                      .keeps_barriers = request->result.barriers ==
                                                                        BARRIERS_AUTO};
    Differential differential = differential_run(&differential_request);
    Verification verification = {VERIFY_FAILED, NULL};
    if (differential.complete)
        verification.outcome = judge(context, &differential, name);
    else
        report_note(context, (Span){0}, "'%.*s' is not verified, as %s cannot be executed",
                    TEXT_ARGS(name), differential.after->request.function ? "the result" : "it");
    if (verification.outcome == VERIFY_PASSED)
        verification.account = arena_format(&context->arena, "no %saccess out of bounds; %s",
                                            differential.after->run.threads > 0 ? "race or " : "",
                                            differential_text(context, &differential))
                                   .bytes;
    differential_free(&differential);
    return verification;
}
