#include "lower/gpu/races.h"

#include "lower/gpu/kernel.h"

// Past this many pairs of a store and a load, the rest is left to `irc run`.
enum { MOST_PAIRS = 1000 };

void report_race(Context *context, Encounter encounter, const char *reason) {
    report_error(context, encounter.second->place->span, "two %s may race on '%.*s': %s",
                 encounter.across == ACROSS_BLOCKS ? "blocks" : "threads",
                 TEXT_ARGS(access_name(encounter.second)), reason);
    if (encounter.first != encounter.second)
        report_note(context, encounter.first->place->span, "the other access is here");
}

static bool refuses(const KernelAccesses *kernel, Prover *prover, Encounter encounter,
                    const char *reason) {
    const bool is_certain = find_conflict(prover, encounter) == CONFLICT_CERTAIN;
    if (is_certain)
        report_race(kernel->context, encounter, reason);
    return is_certain;
}

static bool uses_counter(const KernelAccesses *kernel, const Expr *expr, const Var *counter,
                         int depth) {
    enum { DEEPEST_LET = 4 };
    const VarSource *binder =
        expr->kind == EXPR_VAR ? pointer_map_get(&kernel->binders, expr->var) : NULL;
    if (binder && binder->value)
        return depth < DEEPEST_LET && uses_counter(kernel, binder->value, counter, depth + 1);
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (uses_counter(kernel, operands.items[i], counter, depth))
            return true;
    return expr->kind == EXPR_VAR && expr->var == counter;
}

// Threads along an axis that the value has and the index lacks store different values in one
// element.
static bool refuses_store(const KernelAccesses *kernel, Prover *prover, SharedAccess *store) {
    const Expr *value = store->stmt->store.value;
    for (size_t i = 0; i < kernel->launches.count && !value->has_effect; i++) {
        const Region *launch = kernel->launches.items[i];
        const ThreadAxis axis = var_thread_axis(launch->counter);
        const Across across = axis.kind == THREAD_AXIS_THREAD ? ACROSS_SAME_TURN : ACROSS_BLOCKS;
        if (team_spans_axis(store->storage->team, axis) &&
            !uses_counter(kernel, store->place, launch->counter, 0) &&
            uses_counter(kernel, value, launch->counter, 0) &&
            refuses(kernel, prover, (Encounter){store, store, across, .axis = launch},
                    "each stores its own value in the same element; a reduction needs a block with "
                    "a reduction axis, or an atomic"))
            return true;
    }
    return false;
}

bool refuses_certain_race(const KernelAccesses *kernel, Prover *prover) {
    size_t pairs = 0;
    for (size_t i = 0; i < kernel->accesses.count; i++) {
        SharedAccess *store = kernel->accesses.items[i];
        const SharedStorage *storage = store->storage;
        if (store->kind != ACCESS_WRITE || store->call)
            continue;
        if (refuses_store(kernel, prover, store))
            return true;
        for (size_t j = 0;
             j < storage->accesses.count && storage->team == TEAM_GRID && pairs++ < MOST_PAIRS; j++)
            if (storage->accesses.items[j]->kind == ACCESS_READ &&
                refuses(kernel, prover,
                        (Encounter){store, storage->accesses.items[j], .across = ACROSS_BLOCKS},
                        "one reads what another writes, and blocks cannot wait for each other; use "
                        "two launches"))
                return true;
    }
    return false;
}
