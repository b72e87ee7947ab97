// The set starts from the threads' numbers, and grows until a walk over the kernel adds nothing.
// Memory that the threads share holds the same for all, so only a load's index can make it differ.
#include "lower/gpu/divergence.h"

#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/uses.h"
#include "lower/passes.h"

bool expr_diverges(const Divergence *divergence, const Expr *expr) {
    if (!expr || expr->kind == EXPR_INT)
        return false;
    if (expr->kind == EXPR_VAR)
        return set_has(&divergence->set, expr->var);
    if (expr->kind == EXPR_CALL && strcmp(expr->call.op->name, "tvm_thread_invariant") == 0)
        return false;
    const Buffer *buffer = expr_named_buffer(expr);
    if ((expr->kind == EXPR_CALL && !expr->call.op->pure) ||
        (buffer &&
         (set_has(&divergence->set, buffer) || set_has(&divergence->set, storage_of(buffer)))))
        return true;
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (expr_diverges(divergence, operands.items[i]))
            return true;
    return expr->kind == EXPR_LOAD && expr_diverges(divergence, expr->access.predicate);
}

bool stmt_diverges(const Divergence *divergence, const Stmt *stmt) {
    return stmt->kind == STMT_IF ? expr_diverges(divergence, stmt->branch.condition)
                                 : set_has(&divergence->set, stmt);
}

typedef struct {
    Context *context;
    Facts *facts;
    Divergence found;
    bool has_grown;
    bool gives_up; // on following values through the threads' own memory
} Spread;

// Where the walk is.
typedef struct {
    bool is_partial;       // only some threads may be here
    const Stmt *loop;      // the innermost
    bool is_partial_in_it; // of those that began this iteration
} Path;

static void mark(Spread *spread, const void *member, bool differs) {
    if (!differs || set_has(&spread->found.set, member))
        return;
    set_add(spread->context, &spread->found.set, member);
    spread->has_grown = true;
}

static void mark_handed_over(void *state, MemoryUse use) {
    const Buffer *buffer = expr_named_buffer(use.place);
    if (buffer && use.use != ARGUMENT_READ && (use.call || use.use == ARGUMENT_ADDRESS))
        mark(state, storage_of(buffer), !team_contains(use_team(use), TEAM_BLOCK));
}

static void mark_loop(Spread *spread, const Stmt *loop, bool differs) {
    mark(spread, loop, differs && !stmt_has(loop, stmt_is_collective));
}

static bool turns_differ(const Spread *spread, const Loop *loop) {
    if (!expr_diverges(&spread->found, loop->extent) && !expr_diverges(&spread->found, loop->step))
        return false;
    if (!loop->step || loop->step->kind != EXPR_INT || loop->step->integer <= 0)
        return true;
    const Bounds extent = facts_bounds(spread->facts, loop->extent);
    const int64_t step = loop->step->integer;
    return !bounds_are_finite(extent) ||
           floor_quotient(extent.min - 1, step) != floor_quotient(extent.max - 1, step);
}

static void spread_from_head(Spread *spread, const Stmt *stmt, Path path) {
    const Divergence *found = &spread->found;
    if (stmt->kind == STMT_STORE) {
        const Buffer *storage = storage_of(stmt->store.target->access.buffer);
        if (!team_contains(scope_team(storage->scope), TEAM_BLOCK) &&
            !set_has(&found->set, storage))
            mark(spread, storage,
                 spread->gives_up || path.is_partial || expr_diverges(found, stmt->store.value) ||
                     expr_diverges(found, stmt->store.target));
    } else if (stmt->kind == STMT_BIND) {
        mark(spread, stmt->bind.var, expr_diverges(found, stmt->bind.value));
    } else if (stmt->kind == STMT_BUFFER) {
        const Buffer *buffer = stmt->definition.buffer;
        mark(spread, buffer,
             expr_diverges(found, buffer->data) || expr_diverges(found, buffer->elem_offset));
    } else if (stmt->kind == STMT_FOR) {
        mark(spread, stmt->loop.var,
             expr_diverges(found, stmt->loop.min) || expr_diverges(found, stmt->loop.step));
        mark_loop(spread, stmt, turns_differ(spread, &stmt->loop));
    } else if (stmt->kind == STMT_WHILE) {
        mark_loop(spread, stmt, expr_diverges(found, stmt->repeat.condition));
    } else if (stmt->kind == STMT_LAUNCH) {
        mark(spread, stmt->launch.var,
             var_thread_axis(stmt->launch.var).kind == THREAD_AXIS_THREAD &&
                 !expr_is_int(stmt->launch.extent, 1));
    } else if (stmt_is_jump(stmt) && path.loop) {
        mark_loop(spread, path.loop, path.is_partial_in_it);
    }
    for (size_t i = 0; stmt->kind == STMT_SCOPE_IDS && i < stmt->scope_ids.vars.count; i++)
        mark(spread, stmt->scope_ids.vars.items[i], true);
}

static bool any_call(const Expr *call) {
    (void)call;
    return true;
}

static void spread_from(Spread *spread, const Stmt *stmt, Path path) {
    spread_from_head(spread, stmt, path);
    if (stmt->kind == STMT_BIND || stmt_find_call(stmt, any_call))
        stmt_for_each_use(stmt, mark_handed_over, spread);
    const Bodies bodies = stmt_bodies(stmt);
    if (bodies.count == 0)
        return;
    const bool diverges = stmt_diverges(&spread->found, stmt);
    path.is_partial |= diverges;
    path.is_partial_in_it |= diverges;
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE)
        path = (Path){path.is_partial, stmt, false};
    const FactsMark outside = facts_mark(spread->facts);
    if (stmt->kind == STMT_LAUNCH)
        facts_enter(spread->facts, stmt);
    for (size_t i = 0; i < bodies.count; i++)
        for (size_t j = 0; j < bodies.items[i].count; j++)
            spread_from(spread, bodies.items[i].items[j], path);
    facts_restore(spread->facts, outside);
}

Divergence find_divergence(Context *context, Facts *facts, const Stmt *kernel) {
    Spread spread = {context, facts, .has_grown = true};
    for (int round = 0; spread.has_grown; round++) {
        spread.gives_up = round >= MOST_ROUNDS;
        spread.has_grown = false;
        spread_from(&spread, kernel, (Path){0});
    }
    return spread.found;
}
