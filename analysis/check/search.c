// The search gives numbers to the symbols of a slice, one after another. It halves the range of
// each again and again, and drops every half in which the prover clears the claim or refutes the
// path, so it goes straight to the first iteration that fails, however large the loops are. The
// prover only steers: a witness is always something that was evaluated.
//
// The core comes first. Once it breaks the claim, the rest of the path needs only one way through.
// A loop that may end early, or that carries a scalar, is taken in order.
#include "analysis/check/search.h"

#include <inttypes.h>

#include "ir/scalar.h"
#include "ir/support/checked.h"

enum {
    PROOF_STEPS = 8,     // what a proof counts as, for each step of the slice
    PREMISE_STEPS = 32,  // what slicing counts as, for each premise of the path
    FEW_VALUES = 8,      // are tried one by one
    MOST_CHOICES = 1024, // symbols and conditions; each takes stack
    FIRST_SIZE = 5,      // small and odd shows a missing guard, and is still no special case
    LAST_SMALL_SIZE = 64,
    LAST_REAL = 256,
    LAST_NUMBER = 1 << 20, // of the caller's, where nothing else bounds them
};

typedef enum { PHASE_CORE, PHASE_REST } Phase;

// Where the search is: at this step of the slice, in this phase.
typedef struct {
    size_t step;
    Phase phase;
} Position;

// The values first, first + stride, ... of which there are `count`.
typedef struct {
    int64_t first, stride, count;
} Progression;

static bool solve(WitnessSearch *search, Position at);

// Proofs.

static void assume_range(WitnessSearch *search, const SymbolicVar *symbol, Bounds range) {
    const DType dtype = symbol->expr->dtype;
    const int64_t count = checked_add(range.max, checked_add(checked_mul(range.min, -1), 1));
    if (dtype_is_integer(dtype) && bounds_fit(range, dtype) && count != TOO_LARGE)
        facts_add_range(search->facts, symbol->expr->var,
                        expr_int(search->context, INT64_DTYPE, range.min),
                        expr_int(search->context, INT64_DTYPE, count));
}

static void assume_symbol(WitnessSearch *search, const SymbolicVar *symbol) {
    if (symbol->work.is_ranged)
        assume_range(search, symbol, symbol->work.range);
    else if (symbol->work.is_set && symbol->work.number.certainty == NUMBER_EXACT)
        assume_range(search, symbol, bounds_exactly(symbol->work.number.integer));
    else if (symbol->kind == SYMBOL_COUNTER)
        assume_counter(search->facts, symbol);
    else if (symbol->kind == SYMBOL_VALUE)
        facts_add_value(search->facts, symbol->expr->var, symbol->value);
    else if (symbol->kind == SYMBOL_SIZE)
        facts_add_buffer(search->facts, &(Buffer){.shape = {&symbol->expr, 1}});
}

// Returns false if the path cannot be taken. The caller takes the facts back.
static bool assume_slice(WitnessSearch *search) {
    search->evaluator.steps += PROOF_STEPS * (int64_t)search->slice.steps.count;
    for (size_t i = 0; i < search->slice.steps.count; i++) {
        const SliceStep step = search->slice.steps.items[i];
        const SymbolicVar *symbol = step.symbol;
        if (symbol && symbol->extent && facts_bounds(search->facts, symbol->extent).max <= 0)
            return false;
        if (symbol)
            assume_symbol(search, symbol);
        else if (facts_refute(search->facts, step.premise->condition))
            return false;
        else
            facts_add_condition(search->facts, step.premise->condition, true);
    }
    return true;
}

// Whether the facts prove that the claim is broken, or with `is_broken` false, that it is kept.
static bool proves(WitnessSearch *search, bool is_broken) {
    const Claim *claim = search->claim;
    if (claim->kind == CLAIM_OVERFLOW)
        return !is_broken && !facts_may_overflow(search->facts, claim->value);
    const ExprKind relation = is_broken ? claim->relation : comparison_opposite(claim->relation);
    return claim->limit && facts_compare(search->facts, claim->value, relation, claim->limit);
}

static bool may_break(WitnessSearch *search) {
    const FactsMark mark = facts_mark(search->facts);
    const bool may = assume_slice(search) && !proves(search, false);
    facts_restore(search->facts, mark);
    return may;
}

static Bounds bounds_on_path(WitnessSearch *search, const Expr *expr) {
    const FactsMark mark = facts_mark(search->facts);
    const Bounds bounds = assume_slice(search) ? facts_bounds(search->facts, expr) : NO_BOUNDS;
    facts_restore(search->facts, mark);
    return bounds;
}

// Choices.

static bool has_time(WitnessSearch *search) {
    const bool is_in_time = search->evaluator.steps < search->evaluator.deadline;
    search->is_partial |= !is_in_time;
    return is_in_time;
}

static Position after(Position at) {
    return (Position){at.step + 1, at.phase};
}

static bool try_number(WitnessSearch *search, Position at, Number number) {
    SymbolicVar *symbol = search->slice.steps.items[at.step].symbol;
    search->evaluator.steps++;
    evaluator_set(&search->evaluator, symbol, number);
    const bool found = solve(search, after(at));
    evaluator_unset(&search->evaluator, symbol);
    return found;
}

static bool may_break_within(WitnessSearch *search, SymbolicVar *symbol, Progression values) {
    const int64_t last = values.first + (values.count - 1) * values.stride;
    symbol->work.range =
        values.stride > 0 ? (Bounds){values.first, last} : (Bounds){last, values.first};
    symbol->work.is_ranged = true;
    const bool may = may_break(search);
    symbol->work.is_ranged = false;
    return may;
}

// Whether numbers are still to be chosen after this step, so that a proof may save much work.
static bool has_more_choices(const WitnessSearch *search, Position at) {
    for (size_t i = at.step + 1; i < search->slice.steps.count; i++) {
        const SliceStep step = search->slice.steps.items[i];
        if (step.symbol && step.symbol->kind != SYMBOL_VALUE &&
            step.is_core == (at.phase == PHASE_CORE))
            return true;
    }
    return false;
}

static bool bisect(WitnessSearch *search, Position at, Progression values) {
    SymbolicVar *symbol = search->slice.steps.items[at.step].symbol;
    const bool is_worth_proof = values.count > FEW_VALUES || has_more_choices(search, at);
    if (values.count <= 0 || !has_time(search) ||
        (is_worth_proof && !may_break_within(search, symbol, values)))
        return false;
    if (values.count == 1)
        return try_number(search, at, exact_integer(values.first));
    const int64_t half = values.count / 2;
    const Progression halves[] = {
        {values.first, values.stride, half},
        {values.first + half * values.stride, values.stride, values.count - half}};
    const bool is_backward = search->is_backward && symbol->kind == SYMBOL_COUNTER;
    return bisect(search, at, halves[is_backward]) || bisect(search, at, halves[!is_backward]);
}

// The first value will often do, and outside the core nearly always.
static bool choose_among(WitnessSearch *search, Position at, Progression values) {
    if (at.phase == PHASE_CORE || values.count <= 0)
        return bisect(search, at, values);
    return try_number(search, at, exact_integer(values.first)) ||
           bisect(search, at,
                  (Progression){values.first + values.stride, values.stride, values.count - 1});
}

static int64_t clamped(int64_t value, Bounds bounds) {
    return value < bounds.min ? bounds.min : value > bounds.max ? bounds.max : value;
}

// A floating-point input takes whole numbers, and few of them, since no proof halves its range.
static bool choose_callers_number(WitnessSearch *search, Position at, const SymbolicVar *symbol) {
    const DType dtype = symbol->expr->dtype;
    const bool is_real = dtype_is_float(dtype), is_size = symbol->kind == SYMBOL_SIZE;
    const Bounds bounds = is_real ? NO_BOUNDS
                                  : bounds_intersect((Bounds){dtype_min(dtype), dtype_max(dtype)},
                                                     bounds_on_path(search, symbol->expr));
    const int64_t start = clamped(!is_size ? 0 : bounds.max < FIRST_SIZE ? 1 : FIRST_SIZE, bounds);
    const bool is_small = is_size && search->has_small_sizes && at.phase == PHASE_CORE;
    const int64_t reach = is_real    ? LAST_REAL
                          : is_small ? LAST_SMALL_SIZE - FIRST_SIZE
                                     : LAST_NUMBER;
    const int64_t last = clamped(checked_add(start, reach), bounds);
    const int64_t first = is_size ? start : clamped(checked_add(start, -reach), bounds);
    search->is_partial |= first > bounds.min || last < bounds.max;
    return choose_among(search, at, (Progression){start, 1, last - start + 1}) ||
           (first < start && choose_among(search, at, (Progression){start - 1, -1, start - first}));
}

// Loops.

// The caller's data may let a loop go on, unless it is a `while`, which has no other end.
static bool goes_on(WitnessSearch *search, const SymbolicVar *counter) {
    const Number exit =
        counter->exit ? evaluate_number(&search->evaluator, counter->exit) : exact_integer(0);
    if (exit.certainty == NUMBER_EXACT)
        return exit.integer == 0;
    const bool may_go_on = exit.certainty == NUMBER_FREE && counter->extent;
    search->is_blind |= !may_go_on;
    return may_go_on;
}

static bool iterate(WitnessSearch *search, Position at, Progression values) {
    SymbolicVar *counter = search->slice.steps.items[at.step].symbol;
    bool found = false, is_running = true;
    for (int64_t i = 0; i < values.count && is_running && !found && has_time(search); i++) {
        evaluator_carry(&search->evaluator, counter, i == 0);
        evaluator_set(&search->evaluator, counter, exact_integer(values.first + i * values.stride));
        search->evaluator.steps++;
        found = solve(search, after(at));
        is_running = !found && goes_on(search, counter);
    }
    evaluator_leave(&search->evaluator, counter);
    return found;
}

static bool is_ordered(const WitnessSearch *search, const SymbolicVar *counter) {
    for (size_t i = 0; i < counter->carried.count; i++)
        if (slice_needs(&search->slice, counter->carried.items[i]))
            return true;
    return counter->exit || !counter->extent;
}

// Of a loop whose length the caller's data decides, only the first iteration is sure.
static bool choose_iteration(WitnessSearch *search, Position at, SymbolicVar *counter) {
    Evaluator *evaluator = &search->evaluator;
    const Number min = counter->min ? evaluate_number(evaluator, counter->min) : exact_integer(0);
    const Number step =
        counter->step ? evaluate_number(evaluator, counter->step) : exact_integer(1);
    Number extent =
        counter->extent ? evaluate_number(evaluator, counter->extent) : exact_integer(INT32_MAX);
    if (min.certainty == NUMBER_FREE && extent.certainty != NUMBER_UNKNOWN) {
        search->is_partial = true;
        return try_number(search, at, min);
    }
    search->is_partial |= extent.certainty == NUMBER_FREE;
    extent = extent.certainty == NUMBER_FREE ? exact_integer(1) : extent;
    if (min.certainty != NUMBER_EXACT || extent.certainty != NUMBER_EXACT ||
        step.certainty != NUMBER_EXACT || step.integer <= 0 ||
        checked_add(min.integer, extent.integer) == TOO_LARGE) {
        search->is_blind = true;
        return false;
    }
    const Progression values = {min.integer, step.integer,
                                extent.integer > 0 ? (extent.integer - 1) / step.integer + 1 : 0};
    counter->work.has_choice = values.count > 1;
    return is_ordered(search, counter) ? iterate(search, at, values)
                                       : choose_among(search, at, values);
}

// The slice, step by step.

static bool passes(WitnessSearch *search, const Premise *premise) {
    const Number holds = evaluate_number(&search->evaluator, premise->condition);
    if (holds.certainty == NUMBER_EXACT)
        return holds.integer != 0;
    const bool may_hold = holds.certainty == NUMBER_FREE || premise->is_promise;
    search->is_blind |= !may_hold;
    return may_hold;
}

static bool breaks_claim(WitnessSearch *search) {
    const Claim *claim = search->claim;
    Evaluator *evaluator = &search->evaluator;
    evaluator->overflow = (Overflow){0};
    evaluator->version = ++evaluator->last_version; // a name that overflows must do so again
    const Number value = evaluate_number(evaluator, claim->value);
    search->overflow = claim->kind == CLAIM_OVERLAP ? (Overflow){0} : evaluator->overflow;
    if (search->overflow.expr) {
        // Any index overflows if the sizes are large enough.
        const bool counts = claim->kind == CLAIM_OVERFLOW || search->slice.value_sizes == 0;
        search->is_partial |= !counts;
        return counts;
    }
    const Number limit = claim->limit ? evaluate_number(evaluator, claim->limit) : exact_integer(0);
    if (value.certainty != NUMBER_EXACT || limit.certainty != NUMBER_EXACT) {
        search->is_blind = true;
        return false;
    }
    search->value = value.integer;
    search->limit = limit.integer;
    int64_t is_broken = claim->kind == CLAIM_OVERLAP;
    if (claim->limit)
        scalar_integer(claim->relation, INT64_DTYPE, value.integer, limit.integer, &is_broken);
    return is_broken != 0;
}

static bool solve(WitnessSearch *search, Position at) {
    for (; at.step < search->slice.steps.count; at.step++) {
        const SliceStep step = search->slice.steps.items[at.step];
        if (step.is_core != (at.phase == PHASE_CORE))
            continue;
        if (step.premise && !passes(search, step.premise))
            return false;
        const SymbolKind kind = step.symbol ? step.symbol->kind : SYMBOL_VALUE;
        if (kind == SYMBOL_COUNTER)
            return choose_iteration(search, at, step.symbol);
        if (kind == SYMBOL_SIZE || kind == SYMBOL_SCALAR || (kind == SYMBOL_INPUT && step.is_core))
            return choose_callers_number(search, at, step.symbol);
    }
    if (at.phase == PHASE_REST) {
        search->is_stopped = search->handler(search, search->state);
        return true;
    }
    return breaks_claim(search) && solve(search, (Position){0, PHASE_REST}) && search->is_stopped;
}

// Under `if n > 4`, the kernel says itself how large a size it needs for an index that has none.
static bool states_least_size(WitnessSearch *search) {
    for (size_t i = 0; i < search->slice.steps.count && search->slice.value_sizes == 0; i++) {
        const SliceStep step = search->slice.steps.items[i];
        if (step.is_core && step.symbol && step.symbol->kind == SYMBOL_SIZE &&
            facts_bounds(search->facts, step.symbol->expr).min > 1)
            return true;
    }
    return false;
}

// Whether the claim is the kernel's to keep. One that rests on the caller's numbers still is, if
// the kernel has itself put a bound on them, as in B[A[i] % 16], or if no number would do.
static bool is_kernels(WitnessSearch *search) {
    const Claim *claim = search->claim;
    const Slice *slice = &search->slice;
    const FactsMark mark = facts_mark(search->facts);
    assume_slice(search);
    const Bounds bounds = facts_bounds(search->facts, claim->value);
    const bool is_hopeless = proves(search, true);
    const bool is_callers_size = slice->has_foreign_size && !states_least_size(search);
    facts_restore(search->facts, mark);

    const bool is_low = claim->limit && claim->relation == EXPR_LT;
    const bool is_bounded = is_low ? bounds.min != INT64_MIN : bounds.max != INT64_MAX;
    search->has_small_sizes = !is_bounded && !slice->limit_has_size;
    if (!slice->is_followed || is_hopeless)
        return slice->is_followed;
    if (slice->is_tied || is_callers_size)
        return false;
    if (!slice->on_caller) // A[n - m + i] is below 0 only for some pairs of sizes
        return is_bounded || !is_low || slice->value_sizes < 2;
    const bool is_own_bound = is_bounded && (!claim->on_narrow || slice->is_guarded);
    return is_own_bound && !slice->limit_has_size;
}

WitnessSearch search_new(Context *context, const Claims *claims) {
    Slice slice = {.arena = &context->arena, claims};
    mark_capacities(&slice);
    return (WitnessSearch){context, facts_new(context), slice,
                           .evaluator = {claims, .version = 1, .last_version = 1}};
}

ClaimOutcome search_claim(WitnessSearch *search, const Claim *claim, WitnessHandler *handler,
                          void *state) {
    search->claim = claim;
    search->handler = handler;
    search->state = state;
    const int64_t length = claim->path ? (int64_t)claim->path->length : 0;
    search->has_run_out = length * PREMISE_STEPS > search->effort;
    if (search->has_run_out)
        return OUTCOME_SKIPPED;
    search->evaluator.steps += length * PREMISE_STEPS;
    slice_claim(&search->slice, claim);
    if (search->slice.steps.count > MOST_CHOICES)
        return OUTCOME_SKIPPED;
    if (!may_break(search))
        return OUTCOME_PROVED;
    if (!is_kernels(search))
        return OUTCOME_SKIPPED;

    search->is_blind = search->is_partial = false;
    search->has_run_out = true;
    for (int direction = 0; direction < 2 && search->has_run_out; direction++) {
        search->is_backward = direction == 1;
        search->evaluator.deadline = search->evaluator.steps + search->effort;
        const bool found = solve(search, (Position){0, PHASE_CORE});
        search->has_run_out = !found && search->evaluator.steps >= search->evaluator.deadline;
        if (found)
            return OUTCOME_FAULTY;
    }
    return search->is_blind     ? OUTCOME_SKIPPED
           : search->is_partial ? OUTCOME_SEARCHED
                                : OUTCOME_PROVED;
}

// A witness, in words.

static Text witness_element_text(WitnessSearch *search, const SymbolicVar *input) {
    Arena *arena = &search->context->arena;
    const char *text = "";
    for (size_t i = 0; i < input->indices.count; i++) {
        const Number index = evaluate_number(&search->evaluator, input->indices.items[i]);
        if (index.certainty != NUMBER_EXACT)
            return arena_format(arena, "%.*s[...]", TEXT_ARGS(input->buffer->name));
        text = arena_format(arena, "%s%s%" PRId64, text, i > 0 ? ", " : "", index.integer).bytes;
    }
    return arena_format(arena, "%.*s[%s]", TEXT_ARGS(input->buffer->name), *text ? text : "()");
}

const char *witness_text(WitnessSearch *search, Text said) {
    Arena *arena = &search->context->arena;
    const char *text = "";
    for (size_t i = 0; i < search->slice.steps.count; i++) {
        const SymbolicVar *symbol = search->slice.steps.items[i].symbol;
        if (!symbol || !symbol->is_shown ||
            (symbol->kind == SYMBOL_COUNTER && !symbol->work.has_choice))
            continue;
        const Text name = symbol->kind == SYMBOL_INPUT ? witness_element_text(search, symbol)
                                                       : symbol->expr->var->name;
        const Number number = evaluate_number(&search->evaluator, symbol->expr);
        if (number.certainty == NUMBER_EXACT && !text_equal(name, said))
            text = arena_format(arena, "%s%s%.*s = %" PRId64, text, *text ? ", " : "",
                                TEXT_ARGS(name), number.integer)
                       .bytes;
    }
    return *text ? arena_format(arena, " (with %s)", text).bytes : "";
}
