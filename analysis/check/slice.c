// A kernel leans on its caller in ways that its text does not show, and a claim that only the
// caller can keep is no finding. Three such ways are told apart here:
//
//     A[start + i]           the value is the caller's
//     if i < Length[0]       the value is tied to something of the caller's
//     C[n + i], C of (k,)    the limit is a size that the access has no other dealings with
//
// B[i, j] with its sizes swapped is none of these: j runs up to the very size that i exceeds.
#include "analysis/check/slice.h"

// Conditions can draw one another into the core. So many rounds of that are enough in practice.
enum { MOST_ROUNDS = 4 };

typedef enum { THROUGH_NAMES, THROUGH_RANGES } SliceReach;

static void begin_finding(Slice *slice) {
    slice->found.count = 0;
    slice->seen_mark++;
}

// A running maximum or sum tells of the data, where a count tells how far its loop has come.
static bool carries_data(const Slice *slice, const SymbolicVar *carried) {
    const Expr *next = carried->next;
    return next && next->kind == EXPR_VAR && claim_symbol_of(slice->claims, next)->basis.on_data;
}

// Adds to `found` the symbols that the expression is made of, names aside.
static void find_symbols(Slice *slice, const Expr *expr, SliceReach reach) {
    if (!expr)
        return;
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        find_symbols(slice, operands.items[i], reach);
    SymbolicVar *symbol = expr->kind == EXPR_VAR ? claim_symbol_of(slice->claims, expr) : NULL;
    if (!symbol || symbol->work.seen == slice->seen_mark)
        return;
    symbol->work.seen = slice->seen_mark;
    if (symbol->kind != SYMBOL_VALUE)
        VECTOR_PUSH(slice->arena, &slice->found, symbol);
    if (symbol->kind == SYMBOL_FINAL) {
        find_symbols(slice, symbol->counter->expr, THROUGH_RANGES);
        find_symbols(slice, symbol->counter->exit, reach);
        find_symbols(slice, symbol->value, reach);
    } else if (symbol->kind == SYMBOL_VALUE || symbol->kind == SYMBOL_CARRIED) {
        find_symbols(slice, symbol->value, reach);
        find_symbols(slice, symbol->next, reach);
        if (symbol->counter && (reach == THROUGH_RANGES || !carries_data(slice, symbol)))
            find_symbols(slice, symbol->counter->expr, reach);
    } else if (symbol->kind == SYMBOL_COUNTER && reach == THROUGH_RANGES) {
        find_symbols(slice, symbol->min, reach);
        find_symbols(slice, symbol->extent, reach);
        find_symbols(slice, symbol->step, reach);
    }
}

static bool is_core(const Slice *slice, const SymbolicVar *symbol) {
    return symbol->work.core == slice->mark;
}

static bool is_callers(const SymbolicVar *symbol) {
    return symbol->kind == SYMBOL_SCALAR || symbol->kind == SYMBOL_INPUT;
}

static bool is_unknown(const SymbolicVar *symbol) {
    return symbol->kind == SYMBOL_DATA || symbol->kind == SYMBOL_OPAQUE;
}

// Where the core grows.
typedef enum { FROM_VALUE, FROM_CONDITION, FROM_LIMIT } Source;

// Returns whether the core grew.
static bool add_to_core(Slice *slice, const Expr *expr, Source source) {
    begin_finding(slice);
    find_symbols(slice, expr, THROUGH_RANGES);
    bool grew = false;
    for (size_t i = 0; i < slice->found.count; i++) {
        SymbolicVar *symbol = slice->found.items[i];
        slice->limit_has_size |= source == FROM_LIMIT && symbol->kind == SYMBOL_SIZE;
        slice->is_followed &= !(source == FROM_LIMIT && is_callers(symbol));
        if (is_core(slice, symbol))
            continue;
        grew = true;
        symbol->work.core = slice->mark;
        slice->on_counter |= source == FROM_VALUE && symbol->kind == SYMBOL_COUNTER;
        slice->value_sizes += source != FROM_LIMIT && symbol->kind == SYMBOL_SIZE;
        slice->on_caller |= is_callers(symbol);
        slice->is_tied |= source == FROM_CONDITION && (is_callers(symbol) || is_unknown(symbol));
        slice->is_followed &= source == FROM_CONDITION || !is_unknown(symbol);
    }
    return grew;
}

// In `A[i] > i` each iteration has data of its own, which is no length that i stays below.
static bool picks_found_input(const Slice *slice, const SymbolicVar *counter) {
    for (size_t i = 0; i < slice->found.count && counter->kind == SYMBOL_COUNTER; i++) {
        const SymbolicVar *input = slice->found.items[i];
        for (size_t axis = 0; input->kind == SYMBOL_INPUT && axis < input->indices.count; axis++)
            if (expr_same(input->indices.items[axis], counter->expr))
                return true;
    }
    return false;
}

// A comparison joins the core if it speaks of something there. One that speaks only of the core's
// sizes joins it if it compares them with other sizes, and otherwise just says which are allowed.
static bool join_comparisons(Slice *slice, const Expr *condition) {
    if (condition->kind == EXPR_NOT)
        return join_comparisons(slice, condition->operand);
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR) {
        const bool grew = join_comparisons(slice, condition->binary.left);
        return join_comparisons(slice, condition->binary.right) || grew;
    }
    begin_finding(slice);
    find_symbols(slice, condition, THROUGH_NAMES);
    bool has_core = false, has_core_size = false, has_only_sizes = true;
    for (size_t i = 0; i < slice->found.count; i++) {
        const SymbolicVar *symbol = slice->found.items[i];
        has_core |= is_core(slice, symbol) && symbol->kind != SYMBOL_SIZE &&
                    !picks_found_input(slice, symbol);
        has_core_size |= is_core(slice, symbol) && symbol->kind == SYMBOL_SIZE;
        has_only_sizes &= symbol->kind == SYMBOL_SIZE;
        slice->is_guarded |= is_core(slice, symbol) && is_callers(symbol);
    }
    return (has_core || (has_core_size && has_only_sizes)) &&
           add_to_core(slice, condition, FROM_CONDITION);
}

static void join_path(Slice *slice, const Premise *path) {
    bool grew = true;
    for (int round = 0; grew && round < MOST_ROUNDS; round++) {
        grew = false;
        for (const Premise *premise = path; premise; premise = premise->before) {
            const Expr *condition = premise->counter ? premise->counter->exit : premise->condition;
            grew |= condition && join_comparisons(slice, condition);
        }
    }
}

// Whether the limit has a size that is in neither the core, an index of the site, nor the range of
// a loop around it. A[tx] is not excused by that: nothing relates tx to a size, so it lacks a
// guard.
static bool has_foreign_size(Slice *slice, const Claim *claim) {
    begin_finding(slice);
    for (const Premise *premise = claim->path; premise; premise = premise->before)
        if (premise->counter && slice->value_sizes > 0)
            find_symbols(slice, premise->counter->expr, THROUGH_RANGES);
    for (size_t i = 0; claim->site && i < claim->site->indices.count; i++)
        find_symbols(slice, claim->site->indices.items[i], THROUGH_RANGES);
    slice->found.count = 0;
    find_symbols(slice, claim->limit, THROUGH_RANGES);
    const bool lacks_guard = slice->on_counter && slice->value_sizes == 0;
    for (size_t i = 0; i < slice->found.count; i++) {
        const SymbolicVar *symbol = slice->found.items[i];
        if (symbol->kind == SYMBOL_SIZE && !is_core(slice, symbol) &&
            (!lacks_guard || symbol->is_capacity))
            return true;
    }
    return false;
}

void mark_capacities(Slice *slice) {
    for (size_t i = 0; i < slice->claims->claims.count; i++) {
        const Claim *claim = &slice->claims->claims.items[i];
        if (!claim->limit || claim->limit->kind == EXPR_INT)
            continue;
        begin_finding(slice);
        find_symbols(slice, claim->value, THROUGH_RANGES);
        const size_t of_value = slice->found.count;
        find_symbols(slice, claim->limit, THROUGH_RANGES);
        bool value_has_size = false;
        for (size_t j = 0; j < slice->found.count; j++) {
            SymbolicVar *symbol = slice->found.items[j];
            value_has_size |= j < of_value && symbol->kind == SYMBOL_SIZE;
            symbol->is_capacity |= j >= of_value && value_has_size;
        }
    }
}

// Returns whether all of its symbols are in the core.
static bool list_symbols(Slice *slice, const Expr *expr) {
    bool is_all_core = true;
    const ExprList operands = expr ? expr_operands(expr) : (ExprList){0};
    for (size_t i = 0; i < operands.count; i++)
        is_all_core &= list_symbols(slice, operands.items[i]);
    if (!expr || expr->kind != EXPR_VAR)
        return is_all_core;
    SymbolicVar *symbol = claim_symbol_of(slice->claims, expr);
    if (symbol->work.listed != slice->mark) {
        symbol->work.listed = slice->mark;
        if (symbol->kind == SYMBOL_VALUE && list_symbols(slice, symbol->value))
            symbol->work.core = slice->mark;
        if (symbol->kind == SYMBOL_CARRIED)
            list_symbols(slice, symbol->counter->expr);
        if (symbol->kind == SYMBOL_COUNTER) {
            list_symbols(slice, symbol->min);
            list_symbols(slice, symbol->extent);
            list_symbols(slice, symbol->step);
        }
        VECTOR_PUSH(slice->arena, &slice->steps,
                    (SliceStep){symbol, .is_core = is_core(slice, symbol)});
    }
    return is_core(slice, symbol);
}

// A loop needs its sizes and scalars before it starts, also those that only its later iterations
// use.
static void list_callers_numbers(Slice *slice, const Claim *claim) {
    begin_finding(slice);
    for (const Premise *premise = claim->path; premise; premise = premise->before) {
        find_symbols(slice, premise->counter ? premise->counter->expr : premise->condition,
                     THROUGH_RANGES);
        find_symbols(slice, premise->counter ? premise->counter->exit : NULL, THROUGH_RANGES);
    }
    find_symbols(slice, claim->value, THROUGH_RANGES);
    find_symbols(slice, claim->limit, THROUGH_RANGES);
    for (size_t i = slice->found.count; i-- > 0;) {
        const SymbolicVar *symbol = slice->found.items[i];
        if (symbol->kind == SYMBOL_SIZE || symbol->kind == SYMBOL_SCALAR)
            list_symbols(slice, symbol->expr);
    }
}

// An assertion on data that the claim has nothing to do with holds. A packed function has hundreds.
static bool is_idle_promise(Slice *slice, const Premise *premise) {
    if (!premise->is_promise)
        return false;
    begin_finding(slice);
    find_symbols(slice, premise->condition, THROUGH_NAMES);
    bool has_other_data = false;
    for (size_t i = 0; i < slice->found.count; i++) {
        const SymbolicVar *symbol = slice->found.items[i];
        has_other_data |=
            !is_core(slice, symbol) && (is_unknown(symbol) || symbol->kind == SYMBOL_INPUT);
    }
    return has_other_data;
}

static void list_path(Slice *slice, const Premise *path) {
    slice->path.count = 0;
    for (; path; path = path->before)
        if (!is_idle_promise(slice, path))
            VECTOR_PUSH(slice->arena, &slice->path, path);
    for (size_t i = slice->path.count; i-- > 0;) {
        const Premise *premise = slice->path.items[i];
        const bool is_all_core =
            list_symbols(slice, premise->counter ? premise->counter->expr : premise->condition);
        if (!premise->counter)
            VECTOR_PUSH(slice->arena, &slice->steps, (SliceStep){NULL, premise, is_all_core});
    }
}

void slice_claim(Slice *slice, const Claim *claim) {
    slice->mark++;
    slice->steps.count = slice->value_sizes = 0;
    slice->limit_has_size = slice->on_caller = slice->is_tied = slice->is_guarded = false;
    slice->on_counter = false;
    slice->is_followed = true;

    add_to_core(slice, claim->value, FROM_VALUE);
    join_path(slice, claim->path);
    slice->has_foreign_size = has_foreign_size(slice, claim);
    const size_t value_sizes = slice->value_sizes;
    if (add_to_core(slice, claim->limit, FROM_LIMIT))
        join_path(slice, claim->path);
    slice->value_sizes = value_sizes;

    list_callers_numbers(slice, claim);
    list_path(slice, claim->path);
    list_symbols(slice, claim->value);
    list_symbols(slice, claim->limit);
}
