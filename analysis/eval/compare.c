// Decides which runs a comparison makes. It tries for full ones: a few, with different inputs, or
// just one if no input steers the function. Where a full run is too long, or the source does
// something undefined on the way, it takes samples instead.
#include "analysis/eval/compare.h"

#include <inttypes.h>

#include "analysis/eval/trace.h"
#include "ir/visit.h"

enum {
    FULL_RUNS = 4,
    SAMPLED_RUNS = 120,
    FULL_RUN_STEPS = 1 << 21,
    SAMPLED_RUN_STEPS = 1 << 23,
    STEPS_FOR_RUNS = 1 << 22, // once they are spent, no more runs of the same kind start
};

typedef struct {
    Visitor visitor;
    Context *context;
    const Function *source, *result;
    Liberties liberties;
    TextMap sizes;
    const Buffer *sized; // whose fields the visitor is in
    Arena scratch;
    Comparison comparison;
} Comparer;

static bool note_size(Visitor *visitor, const Expr *expr) {
    Comparer *comparer = (Comparer *)visitor;
    if (comparer->sized && expr->kind == EXPR_VAR &&
        !text_map_get(&comparer->sizes, expr->var->name))
        text_map_put(&comparer->context->arena, &comparer->sizes, expr->var->name, comparer->sized);
    return comparer->sized != NULL;
}

static void note_sizes(Visitor *visitor, const Buffer *buffer) {
    Comparer *comparer = (Comparer *)visitor;
    comparer->sized = buffer;
    visit_buffer_fields(visitor, buffer);
    comparer->sized = NULL;
}

static void report_difference(Comparer *comparer, Span span, const char *difference) {
    comparer->comparison.same = false;
    report_error(comparer->context, span.end ? span : comparer->source->span,
                 "lowering changed what '%.*s' does: %s", TEXT_ARGS(comparer->source->name),
                 difference);
}

// Returns false if a sample is needed too.
static bool make_runs(Comparer *comparer, bool sampled) {
    Comparison *comparison = &comparer->comparison;
    const int haste = comparer->liberties.haste;
    Trial trial = {0, sampled, (sampled ? SAMPLED_RUN_STEPS : FULL_RUN_STEPS) >> haste,
                   &comparer->sizes, comparer->liberties};
    bool complete = true;
    for (int64_t steps = 0; trial.number < (sampled ? SAMPLED_RUNS : FULL_RUNS); trial.number++) {
        arena_reset(&comparer->scratch);
        const Trace trace = trace_record(&comparer->scratch, &trial, comparer->source);
        if (trace.too_large)
            return false;
        const Verdict verdict =
            trace.fault ? (Verdict){.difference = trace.fault, .span = trace.fault_span}
                        : trace_replay(&comparer->scratch, &trial, &trace, comparer->result);
        if (verdict.difference) {
            report_difference(comparer, verdict.span, verdict.difference);
            return true;
        }
        comparison->accesses += verdict.accesses;
        comparison->sampled_runs += sampled;
        comparison->full_runs += !sampled && !verdict.cut;
        comparison->cut_runs += sampled && verdict.cut;
        complete &= !verdict.cut;
        steps += trace.steps + verdict.steps;
        const bool is_spent = steps > STEPS_FOR_RUNS >> haste;
        if (sampled ? is_spent && trial.number > 0 : is_spent || !trace.used_inputs)
            break;
    }
    return complete || comparison->full_runs > 0;
}

typedef VECTOR(Text) NameVector;

static void collect_leaves(Arena *arena, NameVector *names, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_TUPLE)
            collect_leaves(arena, names, parameter->tuple.fields);
        else
            VECTOR_PUSH(arena, names,
                        parameter->kind == PARAMETER_VAR ? parameter->var->name
                                                         : parameter->buffer->name);
    }
}

// The runs match inputs by name, and a caller passes them by position.
static bool same_parameters(Comparer *comparer) {
    NameVector before = {0};
    NameVector after = {0};
    collect_leaves(&comparer->scratch, &before, comparer->source->parameters);
    collect_leaves(&comparer->scratch, &after, comparer->result->parameters);
    for (size_t i = 0; i < before.count && i < after.count; i++)
        if (!text_equal(before.items[i], after.items[i]))
            return false;
    return before.count == after.count;
}

static void compare(void *argument) {
    Comparer *comparer = argument;
    if (!same_parameters(comparer))
        report_difference(comparer, comparer->source->span, "the result has other parameters");
    else if (!make_runs(comparer, false))
        make_runs(comparer, true);
}

Comparison compare_functions(Context *context, const Function *source, const Function *result,
                             Liberties liberties) {
    Comparer comparer = {.visitor = {.expr = note_size, .buffer = note_sizes},
                         .context = context,
                         .source = source,
                         .result = result,
                         .liberties = liberties,
                         .comparison = {.same = true}};
    visit_function(&comparer.visitor, source);
    if (!arena_guard(&comparer.scratch, compare, &comparer)) {
        comparer.comparison.same = false;
        report_error(context, source->span, "there is not enough memory to verify '%.*s'",
                     TEXT_ARGS(source->name));
    }
    arena_free(&comparer.scratch);
    return comparer.comparison;
}

const char *comparison_summary(Context *context, Comparison comparison) {
    Arena *arena = &context->arena;
    const char *accesses = arena_format(arena, "%" PRId64 " access%s", comparison.accesses,
                                        comparison.accesses == 1 ? "" : "es")
                               .bytes;
    if (comparison.sampled_runs == 0 && comparison.full_runs == 1)
        return arena_format(arena, "in full (%s)", accesses).bytes;
    if (comparison.sampled_runs == 0)
        return arena_format(arena, "in full, on %d sets of inputs (%s)", comparison.full_runs,
                            accesses)
            .bytes;
    const char *cut = arena_format(arena,
                                   "; %d ended early, where the source leaves a buffer, "
                                   "overflows or fails an assertion",
                                   comparison.cut_runs)
                          .bytes;
    return arena_format(arena, "on the first, last and seeded iterations (%d runs, %s%s)",
                        comparison.sampled_runs, accesses, comparison.cut_runs ? cut : "")
        .bytes;
}
