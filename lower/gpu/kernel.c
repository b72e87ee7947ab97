#include "lower/gpu/kernel.h"

#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/gpu/uses.h"
#include "lower/passes.h"

bool stmt_binds_thread(const Stmt *stmt) {
    return stmt->kind == STMT_LAUNCH || (stmt->kind == STMT_FOR && stmt->loop.kind == LOOP_THREAD);
}

bool stmt_is_parallel(const Stmt *stmt) {
    return stmt->kind == STMT_FOR && stmt->loop.kind == LOOP_PARALLEL;
}

bool stmt_is_unknown_loop(const Stmt *stmt) {
    return stmt->kind == STMT_WITH && stmt->with.counters.count > 0;
}

bool stmt_is_concurrent(const Stmt *stmt) {
    return stmt_binds_thread(stmt) || stmt_is_parallel(stmt);
}

bool team_spans_axis(Team team, ThreadAxis axis) {
    switch (team) {
    case TEAM_THREAD:
        return false;
    case TEAM_WARP:
        return axis.kind == THREAD_AXIS_THREAD && axis.dimension == 0;
    case TEAM_BLOCK:
        return axis.kind == THREAD_AXIS_THREAD || axis.kind == THREAD_AXIS_VIRTUAL;
    case TEAM_GRID:
        break;
    }
    return true;
}

const Expr *thread_count(Context *context, const Stmt *binding) {
    if (binding->kind == STMT_LAUNCH)
        return binding->launch.extent;
    const Loop *loop = &binding->loop;
    if (!loop->step)
        return loop->extent;
    const Expr *one = fold_integer(context, 1), *last = fold_sub(context, loop->extent, one);
    return fold_add(context, fold_binary(context, EXPR_FLOOR_DIV, last, loop->step), one);
}

const LaunchedAxis *grid_find(const LaunchShape *grid, ThreadAxis axis) {
    for (size_t i = 0; i < grid->count; i++)
        if (thread_axes_equal(grid->axes[i].axis, axis))
            return &grid->axes[i];
    return NULL;
}

typedef struct {
    Visitor visitor;
    Context *context;
    Facts *facts;
    PointerMap inner; // the variables and buffers that the kernel defines
    LaunchShape grid;
} GridFinder;

static bool skip_expr(Visitor *visitor, const Expr *expr) {
    (void)visitor, (void)expr;
    return false;
}

static void note_var(Visitor *visitor, const Var *var) {
    GridFinder *finder = (GridFinder *)visitor;
    set_add(finder->context, &finder->inner, var);
}

static void note_buffer(Visitor *visitor, const Buffer *buffer) {
    GridFinder *finder = (GridFinder *)visitor;
    if (buffer->origin == BUFFER_ALLOCATED)
        set_add(finder->context, &finder->inner, buffer);
}

// An extent that the kernel works out itself is launched at the most that it can be.
static const Expr *extent_at_launch(GridFinder *finder, const Stmt *stmt, ThreadAxis axis) {
    Context *context = finder->context;
    const Expr *extent = thread_count(context, stmt);
    if (!expr_mentions(extent, &finder->inner))
        return extent;
    const int64_t most = facts_bounds(finder->facts, extent).max;
    if (most <= dtype_max(extent->dtype) && most != INT64_MAX)
        return fold_constant(context, extent->dtype, most);
    report_error(context, extent->span,
                 "the extent of %.*s is worked out inside the kernel and has no constant bound, "
                 "so there is no number of threads to launch",
                 TEXT_ARGS(thread_axis_tag(axis)));
    return fold_constant(context, extent->dtype, 1);
}

static void add_binding(GridFinder *finder, const Stmt *stmt, ThreadBinding binding) {
    Context *context = finder->context;
    LaunchShape *grid = &finder->grid;
    const Expr *extent = extent_at_launch(finder, stmt, binding.axis);
    const LaunchedAxis *known = grid_find(grid, binding.axis);
    if (!known) {
        grid->axes[grid->count++] = (LaunchedAxis){binding.axis, binding.var, extent};
    } else if (!expr_same(known->extent, extent)) {
        const Expr *larger = fold_binary(context, EXPR_MAX, known->extent, extent);
        grid->axes[known - grid->axes].extent =
            fold_cast(context, known->extent->dtype, simplify_alone(context, larger));
    }
}

static bool find_bindings(Visitor *visitor, const Stmt *stmt) {
    GridFinder *finder = (GridFinder *)visitor;
    ThreadBinding binding;
    if (stmt_thread_binding(stmt, &binding) && thread_axis_is_launched(binding.axis))
        add_binding(finder, stmt, binding);
    if (stmt_bodies(stmt).count == 0)
        return true;
    if (!stmt_has(stmt, stmt_binds_thread))
        return false;
    const bool is_counter = stmt->kind == STMT_FOR || stmt->kind == STMT_LAUNCH;
    const FactsMark mark = facts_mark(finder->facts);
    if (is_counter)
        facts_enter(finder->facts, stmt);
    visit_stmt_parts(visitor, stmt);
    facts_restore(finder->facts, mark);
    return false;
}

LaunchShape kernel_grid(Context *context, Facts *facts, const Stmt *kernel) {
    GridFinder finder = {
        {skip_expr, find_bindings, note_buffer, note_var}, context, .facts = facts};
    visit_stmt(&finder.visitor, kernel);
    return finder.grid;
}

bool launches_only_at_top(const Stmt *launch) {
    LaunchShape grid = {.count = 0};
    StmtList body = {&launch, 1};
    for (; body.count == 1 && body.items[0]->kind == STMT_LAUNCH;
         body = body.items[0]->launch.body) {
        const ThreadAxis axis = var_thread_axis(body.items[0]->launch.var);
        if (!thread_axis_is_launched(axis) || grid_find(&grid, axis))
            return false;
        grid.axes[grid.count++].axis = axis;
    }
    for (size_t i = 0; i < body.count; i++)
        if (stmt_has(body.items[i], stmt_binds_thread))
            return false;
    return true;
}

typedef struct {
    Rewriter rewriter;
    KernelPass *pass;
} HostRewriter;

static void rewrite_host_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Context *context = rewriter->context;
    if (stmt_binds_thread(stmt))
        ((HostRewriter *)rewriter)->pass(context, rewriter->facts, stmt, out);
    else if (stmt_has(stmt, stmt_binds_thread))
        VECTOR_PUSH(&context->arena, out, rewrite_stmt_parts(rewriter, stmt));
    else
        VECTOR_PUSH(&context->arena, out, stmt);
}

const Function *rewrite_kernels(Context *context, const Function *function, KernelPass *pass) {
    if (!function_has(function, stmt_binds_thread))
        return function;
    HostRewriter host = {{context, keep_expr, rewrite_host_stmt, .facts = facts_new(context)},
                         pass};
    return rewrite_function(&host.rewriter, function);
}

typedef struct {
    Visitor visitor;
    const PointerMap *set;
    bool found;
} MentionFinder;

static bool find_mention(Visitor *visitor, const Expr *expr) {
    MentionFinder *finder = (MentionFinder *)visitor;
    const Buffer *buffer = expr->uses_buffer ? expr_named_buffer(expr) : NULL;
    if (expr->kind == EXPR_VAR)
        finder->found |= set_has(finder->set, expr->var);
    else if (buffer)
        finder->found |= set_has(finder->set, buffer) || set_has(finder->set, storage_of(buffer));
    return !finder->found;
}

static bool skip_stmt(Visitor *visitor, const Stmt *stmt) {
    (void)visitor, (void)stmt;
    return false;
}

bool expr_mentions(const Expr *expr, const PointerMap *set) {
    MentionFinder finder = {{.expr = find_mention}, set, false};
    visit_expr(&finder.visitor, expr);
    return finder.found;
}

bool stmt_mentions(const Stmt *stmt, const PointerMap *set) {
    MentionFinder finder = {{.expr = find_mention}, set, false};
    visit_stmt(&finder.visitor, stmt);
    return finder.found;
}

bool head_mentions(const Stmt *stmt, const PointerMap *set) {
    MentionFinder finder = {{.expr = find_mention, .stmt = skip_stmt}, set, false};
    visit_stmt_parts(&finder.visitor, stmt);
    return finder.found;
}

const Expr *conjoin(Context *context, const Expr *left, const Expr *right) {
    return left && right ? fold_binary(context, EXPR_AND, left, right) : left ? left : right;
}

const Buffer *local_buffer(Context *context, Text name, DType dtype, ExprList shape) {
    return buffer_new(context,
                      &(Buffer){name, BUFFER_ALLOCATED, dtype, shape, .scope = TEXT("local")});
}
