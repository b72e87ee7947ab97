// insert-barriers: a kernel means what it would if the threads of a block finished each statement
// together, loads before stores, and gets the barriers that make it so. The work has four steps:
// accesses.h lists what the threads share, conflict.h says which two accesses can meet,
// barrier_plan.h chooses the places, and this file writes the barriers there.
#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "lower/gpu/barrier_plan.h"
#include "lower/gpu/guard.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/races.h"
#include "lower/passes.h"

// Rebuilds the kernel, counting positions as list_accesses does.
typedef struct {
    const KernelAccesses *kernel;
    const bool *places; // or NULL
    size_t next;
    bool has_exposed; // a barrier was under a condition that differs between threads
} BarrierWriter;

static bool append_barrier_at(const BarrierWriter *builder, size_t position, StmtVector *out) {
    Context *context = builder->kernel->context;
    if (!builder->places || !builder->places[position])
        return false;
    const ExprList arguments = EXPR_LIST_OF(context, expr_string(context, TEXT("shared")),
                                            expr_bool(context, false), fold_integer(context, -1));
    append_stmt(
        context, out,
        (Stmt){STMT_EVALUATE, .value = op_call(context, op_with_role(OP_STORAGE_SYNC), arguments)});
    return true;
}

static void build_store(BarrierWriter *builder, const Stmt *stmt, size_t start, StmtVector *out) {
    Context *context = builder->kernel->context;
    StmtVector barrier = {0};
    if (!append_barrier_at(builder, start + BEFORE_STORE, &barrier)) {
        VECTOR_PUSH(&context->arena, out, stmt);
        return;
    }
    const Expr *target = stmt->store.target;
    const Text name = target->access.buffer->name;
    const Expr *value = stmt->store.value;
    if (dtype_is_unknown(value->dtype))
        value = expr_cast(context, target->dtype, value);
    value = pinned(context, name_with_suffix(context, name, "next"), value, out);
    ExprVector indices = {0};
    for (size_t i = 0; i < target->access.indices.count; i++) {
        const Expr *index = pinned(context, name_with_suffix(context, name, "index"),
                                   target->access.indices.items[i], out);
        VECTOR_PUSH(&context->arena, &indices, index);
    }
    append_body(context, out, LIST_OF(StmtList, barrier));
    target = expr_with_operands(context, target, LIST_OF(ExprList, indices));
    append_stmt(context, out, (Stmt){STMT_STORE, stmt->span, .store = {target, value}});
}

static void build_stmt(BarrierWriter *builder, const Stmt *stmt, StmtVector *out);

static StmtList build_body(BarrierWriter *builder, const Stmt *owner, StmtList body) {
    StmtVector out = {0};
    for (size_t i = 0; i < body.count; i++)
        build_stmt(builder, body.items[i], &out);
    if (owner->kind == STMT_WHILE) {
        append_barrier_at(builder, builder->next, &out);
        builder->next += POSITIONS_OF_STMT;
    }
    return out.count > 0 ? stmt_list_finish(builder->kernel->context, &out) : body;
}

static void build_stmt(BarrierWriter *builder, const Stmt *stmt, StmtVector *out) {
    Context *context = builder->kernel->context;
    const size_t start = builder->next;
    builder->next += POSITIONS_OF_STMT;
    append_barrier_at(builder, start, out);
    if (stmt->kind == STMT_STORE) {
        build_store(builder, stmt, start, out);
        return;
    }
    Bodies bodies = stmt_bodies(stmt);
    for (size_t i = 0; i < bodies.count; i++)
        bodies.items[i] = build_body(builder, stmt, bodies.items[i]);
    Stmt result = *stmt_with_bodies(context, stmt, bodies);
    if (stmt->kind == STMT_IF && stmt_diverges(&builder->kernel->divergence, stmt) &&
        bodies_have(bodies, stmt_is_collective)) {
        context->span = stmt->span;
        append_guarded(context, out, stmt->branch.condition, bodies.items[0], bodies.items[1]);
        builder->has_exposed = true;
        return;
    }
    if (promises_independence(stmt) && bodies_have(bodies, stmt_is_collective))
        result.loop.kind = result.loop.kind == LOOP_VECTORIZED ? LOOP_UNROLLED : LOOP_SERIAL;
    append_stmt(context, out, result);
}

static bool refuses_unknown_axis(const KernelAccesses *kernel) {
    bool uses_shared = false;
    for (size_t i = 0; i < kernel->accesses.count; i++)
        uses_shared |= kernel->accesses.items[i]->storage->team == TEAM_BLOCK;
    for (size_t i = 0; i < kernel->launches.count && uses_shared; i++) {
        const Region *launch = kernel->launches.items[i];
        if (var_thread_axis(launch->counter).kind != THREAD_AXIS_UNKNOWN)
            continue;
        report_error(
            kernel->context, launch->owner->span,
            "cannot place barriers: it is not known whether the threads of '%.*s' share memory",
            TEXT_ARGS(launch->counter->name));
        return true;
    }
    return false;
}

static bool refuses_unknown_loop(const KernelAccesses *kernel) {
    for (size_t i = 0; i < kernel->accesses.count; i++) {
        const SharedAccess *access = kernel->accesses.items[i];
        const Region *region = access->storage->is_written ? access->region : NULL;
        while (region && !(region->owner && stmt_is_unknown_loop(region->owner)))
            region = region->outer;
        if (!region)
            continue;
        report_error(
            kernel->context, region->owner->span,
            "cannot place barriers for '%.*s': it is not known how the threads run this loop",
            TEXT_ARGS(access_name(access)));
        return true;
    }
    return false;
}

// A condition that has moved into a loop may say more about the indices there.
static const Expr *simplify_indices(Rewriter *rewriter, const Expr *expr) {
    if (!expr->uses_buffer)
        return expr;
    expr = rewrite_expr_parts(rewriter, expr);
    if (expr->kind != EXPR_LOAD || expr->access.indices.count != 1)
        return expr;
    const Expr *index = simplify(rewriter->facts, expr->access.indices.items[0]);
    return expr_with_operands(rewriter->context, expr, EXPR_LIST_OF(rewriter->context, index));
}

// What has come out from under a condition may be less well known, so it is looked at again.
static void synchronize(Context *context, Facts *facts, const Stmt *launch, StmtVector *out) {
    const size_t errors = error_count(context);
    const KernelAccesses kernel = list_accesses(context, facts, launch);
    Prover *prover = prover_new(&kernel);
    BarrierWriter builder = {&kernel, .next = POSITIONS_OF_STMT};
    if (!refuses_unknown_axis(&kernel) && !refuses_unknown_loop(&kernel) &&
        !refuses_certain_race(&kernel, prover))
        builder.places = plan_barriers(&kernel, prover);
    if (error_count(context) > errors ||
        (!builder.places && !stmt_has(launch, stmt_is_collective))) {
        VECTOR_PUSH(&context->arena, out, launch);
        return;
    }
    StmtVector built = {0};
    build_stmt(&builder, launch, &built);
    Rewriter simplifier = {context, simplify_indices, .facts = facts};
    if (builder.has_exposed && error_count(context) == errors)
        synchronize(context, facts, rewrite_stmt_parts(&simplifier, built.items[0]), out);
    else
        append_body(context, out, LIST_OF(StmtList, built));
}

static bool needs_earlier_pass(const Stmt *stmt) {
    if (stmt->kind != STMT_LAUNCH)
        return stmt->kind == STMT_BLOCK || stmt_binds_thread(stmt);
    return !launches_only_at_top(stmt);
}

const Function *insert_barriers(Lowering *lowering, const Function *function) {
    if (!function->s_tir || !function_has(function, stmt_binds_thread))
        return function;
    if (function_has(function, needs_earlier_pass))
        function = lower_vthreads(lowering, unify_threads(lowering, function));
    return rewrite_kernels(lowering->context, function, synchronize);
}
