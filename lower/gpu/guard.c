// The condition is pushed inwards, until it stands round the runs of statements between those that
// all threads must reach. A definition that is needed past such a statement comes out from under
// the condition too, and is "masked": the other threads give it the value 0, and load nothing.
#include "lower/gpu/guard.h"

#include "ir/fold.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/uses.h"
#include "lower/passes.h"

typedef struct {
    Context *context;
    PointerMap masked;   // a set of Var
    ExprList identities; // of the reducer that is in force
} Guard;

static bool may_divide_by_zero(const Expr *expr) {
    if (expr_kind_is_division(expr->kind) && !expr_is_constant(expr->binary.right))
        return true;
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (may_divide_by_zero(operands.items[i]))
            return true;
    return false;
}

// Whether any thread can evaluate it, at any time, with the same result.
static bool is_harmless(const Expr *expr) {
    return !expr->uses_buffer && !expr->has_effect && !may_divide_by_zero(expr);
}

// `condition` is NULL where all threads take part.
static const Expr *masked(Context *context, const Expr *condition, const Expr *value) {
    if (!condition || is_harmless(value) || !dtype_is_number(value->dtype))
        return value;
    return expr_choice(context, EXPR_IF_THEN_ELSE, condition, value,
                       fold_constant(context, value->dtype, 0));
}

static void flush(Context *context, const Expr *condition, StmtVector *run, StmtVector *out) {
    if (run->count > 0)
        append_stmt(
            context, out,
            (Stmt){STMT_IF, .branch = {condition, .then_body = stmt_list_finish(context, run)}});
    *run = (StmtVector){0};
}

static void guard_body(Guard *guard, const Expr *condition, StmtList body, StmtVector *out);

// The condition is evaluated once, since the statements under it may change what it reads.
static void guard_branch(Guard *guard, const Expr *outer, const Expr *condition, Bodies sides,
                         StmtVector *out) {
    Context *context = guard->context;
    if (condition->dtype.code != DTYPE_BOOL)
        condition = fold_binary(context, EXPR_NE, condition, fold_integer(context, 0));
    condition = pinned(context, TEXT("active"), masked(context, outer, condition), out);
    guard_body(guard, conjoin(context, outer, condition), sides.items[0], out);
    if (sides.items[1].count > 0)
        guard_body(guard, conjoin(context, outer, fold_not(context, condition)), sides.items[1],
                   out);
}

// The threads that are left out bring the reducer's identity.
static const Stmt *guard_allreduce(Guard *guard, const Expr *condition, const Stmt *stmt,
                                   Allreduce allreduce) {
    Context *context = guard->context;
    const ExprList before = stmt->value->call.arguments;
    const Expr **after = arena_copy(&context->arena, before.items, before.count * sizeof *after);
    for (size_t i = 0; i < allreduce.values.count; i++)
        after[1 + i] = expr_choice(context, EXPR_IF_THEN_ELSE, condition, after[1 + i],
                                   guard->identities.items[i]);
    const Expr *call = expr_with_operands(context, stmt->value, (ExprList){after, before.count});
    return stmt_new(context, (Stmt){STMT_EVALUATE, stmt->span, .value = call});
}

static void note_own_memory(void *state, MemoryUse use) {
    *(bool *)state |= use_team(use) != TEAM_GRID;
}

static bool all_can_evaluate_head(const Guard *guard, const Stmt *stmt) {
    bool uses_own_memory = false;
    stmt_for_each_use(stmt, note_own_memory, &uses_own_memory);
    return !uses_own_memory && !head_mentions(stmt, &guard->masked);
}

static void note_reducer(Guard *guard, const Stmt *stmt) {
    if (stmt->kind != STMT_ATTR || !text_is(stmt->attr.key, "reduce_scope") || !stmt->attr.node)
        return;
    const ExprList arguments = expr_operands(stmt->attr.node);
    if (arguments.count == 2 && arguments.items[1]->kind == EXPR_LIST)
        guard->identities = arguments.items[1]->items;
}

// The statement is, or holds, one that all threads must reach.
static void guard_collective(Guard *guard, const Expr *condition, const Stmt *stmt,
                             StmtVector *out) {
    Context *context = guard->context;
    Bodies bodies = stmt_bodies(stmt);
    Allreduce allreduce;
    if (stmt_is_barrier(stmt)) {
        VECTOR_PUSH(&context->arena, out, stmt);
    } else if (stmt->kind == STMT_EVALUATE && call_as_allreduce(stmt->value, &allreduce) &&
               allreduce.values.count == guard->identities.count) {
        VECTOR_PUSH(&context->arena, out, guard_allreduce(guard, condition, stmt, allreduce));
    } else if (stmt->kind == STMT_IF) {
        guard_branch(guard, condition, stmt->branch.condition, bodies, out);
    } else if (bodies.count == 1 && all_can_evaluate_head(guard, stmt)) {
        StmtVector body = {0};
        note_reducer(guard, stmt);
        guard_body(guard, condition, bodies.items[0], &body);
        bodies.items[0] = stmt_list_finish(context, &body);
        VECTOR_PUSH(&context->arena, out, stmt_with_bodies(context, stmt, bodies));
    } else {
        report_error(context, stmt->span,
                     "all threads of a block must meet in this %s, but it is under a condition "
                     "that differs between them, and the others cannot follow",
                     bodies.count > 0 ? "loop" : "call");
    }
}

static const Stmt *guard_definition(Guard *guard, const Expr *condition, const Stmt *stmt) {
    if (stmt->kind != STMT_BIND)
        return stmt;
    Stmt bind = *stmt;
    if (dtype_is_unknown(bind.bind.value->dtype) &&
        dtype_is_number(type_dtype(bind.bind.var->type)))
        bind.bind.value =
            expr_cast(guard->context, type_dtype(bind.bind.var->type), bind.bind.value);
    if (bind.bind.value->has_effect && !dtype_is_number(bind.bind.value->dtype))
        report_error(guard->context, stmt->span,
                     "'%.*s' is needed past a barrier, but only some threads may make its call",
                     TEXT_ARGS(bind.bind.var->name));
    bind.bind.value = masked(guard->context, condition, bind.bind.value);
    if (bind.bind.value != stmt->bind.value || expr_mentions(bind.bind.value, &guard->masked))
        set_add(guard->context, &guard->masked, bind.bind.var);
    return stmt_new(guard->context, bind);
}

static const void *defined_by(const Stmt *stmt) {
    if (stmt->kind == STMT_BUFFER)
        return stmt->definition.buffer;
    return stmt->kind == STMT_BIND ? stmt->bind.var : NULL;
}

// For each statement, whether it must come out from under the condition.
static const bool *find_exposed(Context *context, StmtList body) {
    bool *exposed = ARENA_ARRAY(&context->arena, bool, body.count);
    for (size_t i = body.count, run_end = i; i-- > 0;) {
        PointerMap defined = {0};
        exposed[i] = stmt_has(body.items[i], stmt_is_collective);
        if (defined_by(body.items[i]))
            set_add(context, &defined, defined_by(body.items[i]));
        for (size_t j = run_end; j < body.count && defined.count > 0 && !exposed[i]; j++)
            exposed[i] = stmt_mentions(body.items[j], &defined);
        run_end = exposed[i] ? i : run_end;
    }
    return exposed;
}

static void guard_body(Guard *guard, const Expr *condition, StmtList body, StmtVector *out) {
    Context *context = guard->context;
    const bool *exposed = find_exposed(context, body);
    StmtVector run = {0};
    for (size_t i = 0; i < body.count; i++) {
        const Stmt *stmt = body.items[i];
        if (!exposed[i]) {
            VECTOR_PUSH(&context->arena, &run, stmt);
            continue;
        }
        flush(context, condition, &run, out);
        if (stmt_has(stmt, stmt_is_collective))
            guard_collective(guard, condition, stmt, out);
        else
            VECTOR_PUSH(&context->arena, out, guard_definition(guard, condition, stmt));
    }
    flush(context, condition, &run, out);
}

void append_guarded(Context *context, StmtVector *out, const Expr *condition, StmtList then_body,
                    StmtList else_body) {
    const Stmt branch = {STMT_IF, .branch = {condition, then_body, else_body}};
    if (bodies_have(stmt_bodies(&branch), stmt_is_collective))
        guard_branch(&(Guard){.context = context}, NULL, condition, stmt_bodies(&branch), out);
    else
        append_stmt(context, out, branch);
}
