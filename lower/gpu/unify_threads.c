// unify-threads: a kernel launches each of its axes once, at its top, and every binding of the axis
// becomes that variable. The text keeps its meaning through two kinds of guard. A binding with
// fewer threads than the launch is limited to them. A statement that stood outside every binding of
// an axis ran once, so if it writes memory that those threads share, only the first of them runs
// it.
//
// Shared memory is allocated at the top too, which is the only place where OpenCL allows it, and
// global memory before the launch.
#include "ir/fold.h"
#include "lower/gpu/guard.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/uses.h"
#include "lower/passes.h"

// A set of the axes of a grid: bit i stands for axes[i].
typedef unsigned AxisSet;

typedef struct {
    Rewriter rewriter;
    Facts *facts; // those at the launch
    LaunchShape grid;
    AxisSet unbound;    // the axes of more than one thread that nothing round here binds
    PointerMap inner;   // the variables that are bound inside the kernel
    PointerMap totals;  // the buffers that an allreduce gives its results in
    StmtVector hoisted; // allocations
    StmtVector *host;   // what precedes the launch
    bool is_scheduled;
} Unifier;

static bool is_launch(const Stmt *stmt) {
    return stmt->kind == STMT_LAUNCH && thread_axis_is_launched(var_thread_axis(stmt->launch.var));
}

// What a statement changes, and so who may run it.
typedef struct {
    const Unifier *unifier;
    AxisSet once;     // along these, one thread must run it
    AxisSet everyone; // and along these, all
} Effects;

static AxisSet axes_of_team(const Unifier *unifier, Team team) {
    AxisSet axes = 0;
    for (size_t i = 0; i < unifier->grid.count; i++)
        axes |= (AxisSet)team_spans_axis(team, unifier->grid.axes[i].axis) << i;
    return axes;
}

static void note_write(void *state, MemoryUse use) {
    Effects *effects = state;
    if (!argument_may_be_written(use.use))
        return;
    const AxisSet sharing = axes_of_team(effects->unifier, use_team(use));
    effects->once |= sharing;
    effects->everyone |= ~sharing;
}

static bool is_opaque(const Expr *call) {
    return expr_calls(call, OP_EXTERN) || expr_calls(call, OP_FUNCTION);
}

static bool needs_team(const Expr *call) {
    return call_team(call) != TEAM_THREAD;
}

static void add_effects(Effects *effects, const Stmt *stmt) {
    stmt_for_each_use(stmt, note_write, effects);
    const Expr *together = stmt_find_call(stmt, needs_team);
    if (together)
        effects->everyone |= axes_of_team(effects->unifier, call_team(together));
    else if (stmt->kind == STMT_EVALUATE && stmt_find_call(stmt, is_opaque))
        effects->once = ~0U;
    if (is_launch(stmt) || stmt_is_jump(stmt) || stmt->kind == STMT_RETURN)
        effects->everyone = ~0U;
    const Bodies bodies = stmt_bodies(stmt);
    for (size_t i = 0; i < bodies.count; i++)
        for (size_t j = 0; j < bodies.items[i].count; j++)
            add_effects(effects, bodies.items[i].items[j]);
}

// The axes along which only the first thread is to run all of the statement.
static AxisSet axes_to_guard(const Unifier *unifier, const Stmt *stmt) {
    if (!unifier->unbound || is_launch(stmt))
        return 0;
    Effects effects = {.unifier = unifier};
    add_effects(&effects, stmt);
    return unifier->unbound & effects.once & ~effects.everyone;
}

static const Expr *is_first_thread(const Unifier *unifier, AxisSet axes) {
    Context *context = unifier->rewriter.context;
    const Expr *condition = NULL;
    for (size_t i = 0; i < unifier->grid.count; i++)
        if (axes >> i & 1)
            condition =
                conjoin(context, condition,
                        fold_binary(context, EXPR_EQ, expr_var(context, unifier->grid.axes[i].var),
                                    fold_integer(context, 0)));
    return condition;
}

static void unify_launch(Unifier *unifier, const Stmt *stmt, StmtVector *out) {
    Rewriter *rewriter = &unifier->rewriter;
    Context *context = rewriter->context;
    const Var *var = stmt->launch.var;
    const LaunchedAxis *axis = grid_find(&unifier->grid, var_thread_axis(var));
    const Expr *thread = expr_var(context, axis->var);
    if (var != axis->var)
        rewriter_replace_var(rewriter, var, fold_cast(context, type_dtype(var->type), thread));
    const Expr *extent = rewrite_expr(rewriter, stmt->launch.extent);
    const AxisSet unbound = unifier->unbound;
    unifier->unbound &= ~(1U << (axis - unifier->grid.axes));
    const StmtList body = rewrite_body(rewriter, stmt->launch.body);
    unifier->unbound = unbound;

    const Expr *is_inside = fold_binary(context, EXPR_LT, thread, extent);
    if (expr_same(extent, axis->extent) ||
        facts_compare(unifier->facts, extent, EXPR_GE, axis->extent))
        append_body(context, out, body);
    else if (axis->axis.kind == THREAD_AXIS_THREAD)
        append_guarded(context, out, is_inside, body, (StmtList){0});
    else
        append_stmt(context, out, (Stmt){STMT_IF, .branch = {is_inside, .then_body = body}});
}

// A back end may keep the result of an allreduce in shared memory.
static bool belongs_at_top(const Unifier *unifier, const Stmt *stmt) {
    const Buffer *buffer = stmt->kind == STMT_BUFFER ? stmt->definition.buffer : NULL;
    return buffer && buffer->origin == BUFFER_ALLOCATED &&
           (scope_team(buffer->scope) == TEAM_BLOCK || set_has(&unifier->totals, buffer)) &&
           !stmt_mentions(stmt, &unifier->inner);
}

// A kernel cannot allocate global memory, of which there is one copy for the launch.
static bool belongs_to_host(const Unifier *unifier, const Stmt *stmt) {
    const Buffer *buffer = stmt->kind == STMT_BUFFER ? stmt->definition.buffer : NULL;
    return buffer && unifier->is_scheduled && buffer->origin == BUFFER_ALLOCATED &&
           text_is(buffer->scope, "global") && !stmt_mentions(stmt, &unifier->inner);
}

static void unify_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Unifier *unifier = (Unifier *)rewriter;
    Context *context = rewriter->context;
    if (is_launch(stmt)) {
        unify_launch(unifier, stmt, out);
        return;
    }
    const AxisSet guarded = axes_to_guard(unifier, stmt);
    unifier->unbound &= ~guarded;
    const Stmt *result = rewrite_stmt_parts(rewriter, stmt);
    unifier->unbound |= guarded;
    if (belongs_to_host(unifier, stmt))
        VECTOR_PUSH(&context->arena, unifier->host, result);
    else if (!guarded)
        VECTOR_PUSH(&context->arena, belongs_at_top(unifier, stmt) ? &unifier->hoisted : out,
                    result);
    else if (stmt->kind == STMT_BIND)
        report_error(context, stmt->span,
                     "the value of '%.*s' writes to memory once, outside the threads that use it",
                     TEXT_ARGS(stmt->bind.var->name));
    else
        append_stmt(context, out,
                    (Stmt){STMT_IF, .branch = {is_first_thread(unifier, guarded),
                                               .then_body = stmt_list_of_one(context, result)}});
}

static void survey(Unifier *unifier, const Stmt *stmt) {
    Context *context = unifier->rewriter.context;
    Allreduce allreduce;
    if (stmt->kind == STMT_EVALUATE && call_as_allreduce(stmt->value, &allreduce))
        for (size_t i = 0; i < allreduce.results.count; i++)
            set_add(context, &unifier->totals, allreduce.results.items[i]->access.buffer);
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_LAUNCH)
        set_add(context, &unifier->inner,
                stmt->kind == STMT_FOR ? stmt->loop.var : stmt->launch.var);
    if (stmt->kind == STMT_BIND)
        set_add(context, &unifier->inner, stmt->bind.var);
    if (stmt->kind == STMT_BUFFER)
        set_add(context, &unifier->inner, stmt->definition.buffer);
    const Bodies bodies = stmt_bodies(stmt);
    for (size_t i = 0; i < bodies.count; i++)
        for (size_t j = 0; j < bodies.items[i].count; j++)
            survey(unifier, bodies.items[i].items[j]);
}

static void unify(Context *context, Facts *facts, const Stmt *kernel, bool is_scheduled,
                  StmtVector *out) {
    Unifier unifier = {{context, .stmt = unify_stmt},
                       facts,
                       kernel_grid(context, facts, kernel),
                       .host = out,
                       .is_scheduled = is_scheduled};
    const LaunchShape *grid = &unifier.grid;
    for (size_t i = 0; i < grid->count && is_scheduled; i++)
        unifier.unbound |= (AxisSet)!expr_is_int(grid->axes[i].extent, 1) << i;
    survey(&unifier, kernel);
    StmtVector rest = {0};
    rewrite_stmt(&unifier.rewriter, kernel, &rest);
    append_body(context, &unifier.hoisted, LIST_OF(StmtList, rest));
    StmtList body = stmt_list_finish(context, &unifier.hoisted);
    for (size_t i = grid->count; i-- > 0;) {
        const Stmt launch = {STMT_LAUNCH,
                             .launch = {grid->axes[i].var, grid->axes[i].extent, body}};
        body = stmt_list_of_one(context, stmt_new(context, launch));
    }
    append_body(context, out, body);
}

static void unify_scheduled(Context *context, Facts *facts, const Stmt *kernel, StmtVector *out) {
    unify(context, facts, kernel, true, out);
}

// Hand-written TIRx means what the device does, where every thread runs every statement.
static void unify_handwritten(Context *context, Facts *facts, const Stmt *kernel, StmtVector *out) {
    unify(context, facts, kernel, false, out);
}

static bool needs_earlier_pass(const Stmt *stmt) {
    return stmt->kind == STMT_BLOCK || (stmt->kind == STMT_FOR && stmt_binds_thread(stmt));
}

const Function *unify_threads(Lowering *lowering, const Function *function) {
    if (!function_has(function, stmt_binds_thread))
        return function;
    if (function_has(function, needs_earlier_pass))
        function = lower_blocks(lowering, function);
    return rewrite_kernels(lowering->context, function,
                           function->s_tir ? unify_scheduled : unify_handwritten);
}
