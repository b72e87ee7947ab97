// lower-reductions: a block that reduces over a thread-bound loop becomes three steps. Each thread
// reduces its own terms into a local, T.tvm_thread_allreduce combines those, and one thread writes
// the total back.
//
// The steps replace the block and its "nest": the loops that hold nothing but it, as far out as
// they stay with one result for each thread. A reduction loop outside the nest is left where it is.
// The write-back then joins each total to the result so far, under the block's own T.init.
#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/reducer.h"
#include "lower/gpu/uses.h"
#include "lower/passes.h"

// A loop or a launch round the current statement.
typedef struct {
    const Stmt *stmt;
    const Var *var;
    ThreadAxis axis; // unknown for a plain loop
    bool runs_once;
    bool is_reduced, is_spatial; // by the block in hand
} OuterLoop;

typedef struct {
    Rewriter rewriter;
    Rewriter values; // writes block variables and lets in terms of the counters
    VECTOR(OuterLoop) counters;
    const Stmt *kernel;
    LaunchShape grid; // of the kernel; empty until it is needed
    size_t absorbed;  // how many of the loops round it the last block has taken with it
} Reductions;

// One block, on its way.
typedef struct {
    Context *context;
    const Block *block;
    Reducer reducer;
    size_t first;       // the outermost counter of the nest
    bool is_whole;      // no reduction loop is left outside the nest
    bool takes_terms;   // a thread has exactly one term, and so needs no partial result
    Rewriter at_start;  // sets the counters that the steps reduce over to their first values
    PointerMap reduced; // the set of those that take other values too
    ExprVector threads; // the variables, from 0, of the axes that are reduced over
    StmtVector outer;   // the thread-bound loops that go round the three steps
    StmtVector inner;   // the loops that stay round the block
} ReductionPlan;

static bool is_thread(const OuterLoop *counter) {
    return counter->axis.kind == THREAD_AXIS_THREAD;
}

static bool axes_use(Reductions *pass, const Block *block, const Var *var, bool reduces) {
    for (size_t i = 0; i < block->axis_count; i++) {
        const Expr *value = pointer_map_get(&pass->values.vars, block->axes[i].var);
        if ((block->axes[i].kind == AXIS_REDUCE) == reduces && value && expr_uses_var(value, var))
            return true;
    }
    return false;
}

static bool is_concurrent(const OuterLoop *counter) {
    return thread_axis_is_launched(counter->axis) || stmt_is_parallel(counter->stmt);
}

static bool reduces_concurrently(Reductions *pass, const Block *block) {
    for (size_t i = 0; i < pass->counters.count; i++) {
        const OuterLoop *counter = &pass->counters.items[i];
        if (is_concurrent(counter) && !counter->runs_once &&
            axes_use(pass, block, counter->var, true))
            return true;
    }
    return false;
}

static bool uses_reduce_axis(const Block *block, const Expr *expr) {
    for (size_t i = 0; i < block->axis_count; i++)
        if (block->axes[i].kind == AXIS_REDUCE && expr_uses_var(expr, block->axes[i].var))
            return true;
    return false;
}

// Without T.init, a block may be the first of the three steps already, or do its own combining.
static bool has_common_result(const Block *block) {
    for (size_t i = 0; i < block->body.count; i++) {
        const Stmt *stmt = block->body.items[i];
        if (stmt->kind == STMT_STORE && !uses_reduce_axis(block, stmt->store.target) &&
            scope_team(stmt->store.target->access.buffer->scope) != TEAM_THREAD)
            return true;
    }
    return block->init.count > 0;
}

static bool bounds_use_thread(Reductions *pass, size_t index) {
    const Stmt *stmt = pass->counters.items[index].stmt;
    if (stmt_binds_thread(stmt))
        return false;
    const Expr *extent = rewrite_expr(&pass->values, stmt->loop.extent);
    for (size_t i = 0; i < index; i++)
        if (is_thread(&pass->counters.items[i]) &&
            expr_uses_var(extent, pass->counters.items[i].var))
            return true;
    return false;
}

// Returns NULL, or why the loops do not allow the reduction.
static const char *classify_counters(Reductions *pass, const Block *block) {
    for (size_t i = 0; i < pass->counters.count; i++) {
        OuterLoop *counter = &pass->counters.items[i];
        counter->is_reduced = !counter->runs_once && axes_use(pass, block, counter->var, true);
        counter->is_spatial = !counter->runs_once && axes_use(pass, block, counter->var, false);
        if (!counter->is_reduced || !is_concurrent(counter))
            continue;
        if (stmt_is_parallel(counter->stmt))
            return "the iterations of a T.parallel loop cannot wait for each other; use rfactor";
        if (!is_thread(counter))
            return "it reduces over blockIdx, and blocks cannot wait for each other; use rfactor";
        if (counter->is_spatial)
            return "one thread-bound loop gives both a spatial and a reduction axis; split it";
    }
    return NULL;
}

static bool can_join_nest(Reductions *pass, size_t index, const Stmt *child) {
    const OuterLoop *counter = &pass->counters.items[index];
    const Stmt *stmt = counter->stmt;
    if (stmt->kind != STMT_FOR || stmt->loop.body.count != 1 || stmt->loop.body.items[0] != child)
        return false;
    for (size_t i = index + 1; i < pass->counters.count; i++) {
        const OuterLoop *inner = &pass->counters.items[i];
        if (is_thread(inner) && (expr_uses_var(inner->stmt->loop.min, counter->var) ||
                                 expr_uses_var(inner->stmt->loop.extent, counter->var)))
            return false;
    }
    if (stmt_binds_thread(stmt))
        return is_thread(counter);
    return counter->runs_once || (counter->is_reduced && !counter->is_spatial);
}

static size_t nest_start(Reductions *pass, const Stmt *block) {
    size_t first = pass->counters.count;
    for (const Stmt *child = block; first > 0 && can_join_nest(pass, first - 1, child);)
        child = pass->counters.items[--first].stmt;
    while (first < pass->counters.count && !pass->counters.items[first].is_reduced)
        first++;
    return first;
}

static const Expr *counter_start(Context *context, const OuterLoop *counter) {
    return counter->stmt->kind == STMT_FOR ? counter->stmt->loop.min
                                           : fold_constant(context, counter->var->type.dtype, 0);
}

// The allreduce names every thread of the axis, from 0. A loop that is not just that stays, inside
// one that is.
static void plan_thread(Reductions *pass, ReductionPlan *plan, const OuterLoop *counter,
                        bool is_in_nest) {
    Context *context = plan->context;
    const Stmt *stmt = counter->stmt;
    const Expr *extent = thread_count(context, stmt);
    if (is_in_nest && pass->grid.count == 0)
        pass->grid = kernel_grid(context, facts_new(context), pass->kernel);
    if (is_in_nest)
        extent = fold_cast(context, extent->dtype, grid_find(&pass->grid, counter->axis)->extent);
    const Var *var = counter->var;
    const bool is_plain = stmt->kind == STMT_LAUNCH ||
                          (expr_is_int(stmt->loop.min, 0) && expr_same(stmt->loop.extent, extent));
    if (!is_plain) {
        var = var_new(context, var->name, var->type);
        const Loop all = {LOOP_THREAD, var, fold_constant(context, extent->dtype, 0), extent,
                          .thread = stmt->loop.thread};
        append_stmt(context, &plan->outer, (Stmt){STMT_FOR, stmt->span, .loop = all});
    }
    if (is_in_nest)
        VECTOR_PUSH(&context->arena, is_plain ? &plan->outer : &plan->inner, stmt);
    VECTOR_PUSH(&context->arena, &plan->threads, expr_var(context, var));
    plan->takes_terms &= is_plain || !is_in_nest;
}

static void plan_counter(Reductions *pass, ReductionPlan *plan, size_t index) {
    Context *context = plan->context;
    const OuterLoop *counter = &pass->counters.items[index];
    const bool is_in_nest = index >= plan->first;
    if (is_thread(counter) && counter->is_reduced) {
        plan_thread(pass, plan, counter, is_in_nest);
    } else if (!is_in_nest) {
        plan->is_whole &= !counter->is_reduced;
        return;
    } else if (is_thread(counter)) {
        VECTOR_PUSH(&context->arena, &plan->outer, counter->stmt);
        return;
    } else {
        VECTOR_PUSH(&context->arena, &plan->inner, counter->stmt);
        plan->takes_terms &= counter->runs_once;
    }
    rewriter_replace_var(&plan->at_start, counter->var,
                         rewrite_expr(&plan->at_start, counter_start(context, counter)));
    if (counter->is_reduced)
        set_add(context, &plan->reduced, counter->var);
}

static const char *make_plan(Reductions *pass, const Stmt *stmt, ReductionPlan *plan) {
    const Block *block = stmt->block;
    const char *fault = classify_counters(pass, block);
    if (fault || (fault = reducer_of_block(plan->context, block, &plan->reducer)))
        return fault;
    for (size_t i = 0; i < plan->reducer.targets.count; i++)
        if (uses_reduce_axis(block, plan->reducer.targets.items[i]))
            return "the index of its result has a reduction variable";
    plan->first = nest_start(pass, stmt);
    for (size_t i = 0; i < plan->first; i++)
        if (bounds_use_thread(pass, i))
            return "it is inside a loop whose extent differs between threads";
    plan->is_whole = true;
    plan->takes_terms = plan->reducer.terms.count > 0 && !block->predicate;
    for (size_t i = 0; i < pass->counters.count; i++)
        plan_counter(pass, plan, i);
    return NULL;
}

static StmtList inside_loops(Context *context, const StmtVector *loops, StmtList body) {
    for (size_t i = loops->count; i-- > 0;)
        body = stmt_list_of_one(context,
                                stmt_with_bodies(context, loops->items[i], (Bodies){{body}, 1}));
    return body;
}

// Allocates an element for each result, and returns loads of them.
static ExprList allocate_locals(const ReductionPlan *plan, const char *suffix, StmtVector *out) {
    Context *context = plan->context;
    ExprVector elements = {0};
    for (size_t i = 0; i < plan->reducer.targets.count; i++) {
        const Expr *target = plan->reducer.targets.items[i];
        const Buffer *buffer =
            local_buffer(context, name_with_suffix(context, target->access.buffer->name, suffix),
                         target->dtype, EXPR_LIST_OF(context, fold_integer(context, 1)));
        append_stmt(context, out, (Stmt){STMT_BUFFER, .definition.buffer = buffer});
        const ExprList zero = EXPR_LIST_OF(context, fold_integer(context, 0));
        VECTOR_PUSH(&context->arena, &elements, expr_load(context, buffer, zero, NULL));
    }
    return LIST_OF(ExprList, elements);
}

// Several results are all worked out before any is stored.
static void append_stores(Context *context, StmtVector *out, ExprList targets, ExprList values) {
    ExprVector ready = {0};
    for (size_t i = 0; i < values.count; i++) {
        const Expr *value = values.items[i];
        if (values.count > 1 && value->kind != EXPR_LOAD)
            value = pinned(context, TEXT("result"), value, out);
        VECTOR_PUSH(&context->arena, &ready, value);
    }
    for (size_t i = 0; i < targets.count && i < ready.count; i++)
        VECTOR_PUSH(&context->arena, out, stmt_store(context, targets.items[i], ready.items[i]));
}

// The regions without those of the results, and with all of each of these elements' buffers.
static ExprList other_regions(const ReductionPlan *plan, ExprList regions, ExprList elements) {
    Context *context = plan->context;
    PointerMap results = {0};
    for (size_t i = 0; i < plan->reducer.targets.count; i++)
        set_add(context, &results, plan->reducer.targets.items[i]->access.buffer);
    ExprVector others = {0};
    for (size_t i = 0; i < regions.count; i++)
        if (!set_has(&results, regions.items[i]->access.buffer))
            VECTOR_PUSH(&context->arena, &others, regions.items[i]);
    for (size_t i = 0; i < elements.count; i++)
        VECTOR_PUSH(&context->arena, &others,
                    buffer_whole_region(context, elements.items[i]->access.buffer));
    return LIST_OF(ExprList, others);
}

// The block with another body, which writes only these elements, inside the rest of its nest.
static void append_block(const ReductionPlan *plan, StmtList body, ExprList written,
                         StmtVector *out) {
    Context *context = plan->context;
    Block block = *plan->block;
    block.init = (StmtList){0};
    block.body = body;
    block.reads = other_regions(plan, block.reads, (ExprList){0});
    block.writes = other_regions(plan, block.writes, written);
    const StmtList alone = stmt_list_of_one(context, stmt_block(context, &block));
    append_body(context, out, inside_loops(context, &plan->inner, alone));
}

typedef struct {
    Rewriter rewriter;
    ExprList targets, partials;
} Redirection;

static const Expr *redirect(Rewriter *rewriter, const Expr *expr) {
    const Redirection *redirection = (Redirection *)rewriter;
    for (size_t i = 0; i < redirection->targets.count && expr->kind == EXPR_LOAD; i++)
        if (expr->access.buffer == redirection->targets.items[i]->access.buffer)
            return redirection->partials.items[i];
    return rewrite_expr_parts(rewriter, expr);
}

static ExprList append_partial_results(const ReductionPlan *plan, StmtVector *out) {
    Context *context = plan->context;
    const ExprList partials = allocate_locals(plan, "partial", out);
    append_stores(context, out, partials, plan->reducer.identities);
    Redirection redirection = {{context, .expr = redirect}, plan->reducer.targets, partials};
    append_block(plan, rewrite_body(&redirection.rewriter, plan->block->body), partials, out);
    return partials;
}

static StmtList allreduce(const ReductionPlan *plan, ExprList values, ExprList totals) {
    Context *context = plan->context;
    const ExprList parts[] = {
        EXPR_LIST_OF(context, expr_int(context, UINT32_DTYPE, (int64_t)values.count)), values,
        EXPR_LIST_OF(context, expr_bool(context, true)), totals, LIST_OF(ExprList, plan->threads)};
    ExprVector arguments = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        for (size_t j = 0; j < parts[i].count; j++)
            VECTOR_PUSH(&context->arena, &arguments, parts[i].items[j]);
    const Expr *call = op_call(context, op_with_role(OP_ALLREDUCE), LIST_OF(ExprList, arguments));
    const StmtList body =
        stmt_list_of_one(context, stmt_new(context, (Stmt){STMT_EVALUATE, .value = call}));
    const Stmt scope = {STMT_ATTR, .attr = {reducer_as_call(context, &plan->reducer),
                                            TEXT("reduce_scope"), fold_integer(context, 0), body}};
    return stmt_list_of_one(context, stmt_new(context, scope));
}

// The part of a predicate that chooses results, and not terms.
static const Expr *result_predicate(ReductionPlan *plan, const Expr *predicate) {
    if (predicate->kind == EXPR_AND)
        return conjoin(plan->context, result_predicate(plan, predicate->binary.left),
                       result_predicate(plan, predicate->binary.right));
    return expr_mentions(predicate, &plan->reduced) ? NULL
                                                    : rewrite_expr(&plan->at_start, predicate);
}

static const Expr *write_back_predicate(Reductions *pass, ReductionPlan *plan) {
    Context *context = plan->context;
    const Expr *predicate = rewrite_expr(&pass->values, plan->block->predicate);
    predicate = predicate ? result_predicate(plan, predicate) : NULL;
    const Buffer *result = plan->reducer.targets.items[0]->access.buffer;
    for (size_t i = 0; i < plan->threads.count && scope_team(result->scope) != TEAM_THREAD; i++)
        predicate = conjoin(
            context, predicate,
            fold_binary(context, EXPR_EQ, plan->threads.items[i], fold_integer(context, 0)));
    return predicate;
}

static const Stmt *write_back(Reductions *pass, ReductionPlan *plan, ExprList totals) {
    Context *context = plan->context;
    const Reducer *reducer = &plan->reducer;
    const bool starts_here = plan->is_whole && reducer->starts.count > 0;
    Block block = *plan->block;
    VECTOR(BlockAxis) axes = {0};
    for (size_t i = 0; i < block.axis_count; i++) {
        BlockAxis axis = block.axes[i];
        axis.value = rewrite_expr(&plan->at_start, rewrite_expr(&pass->values, axis.value));
        if (axis.kind != AXIS_REDUCE || !plan->is_whole)
            VECTOR_PUSH(&context->arena, &axes, axis);
    }
    if (starts_here)
        block.init = (StmtList){0};
    const ExprList before = starts_here ? reducer->starts : reducer->targets;
    StmtVector body = {0};
    const bool totals_have_start =
        expr_lists_same(before, reducer->identities) && !(reducer->picks && plan->takes_terms);
    append_stores(context, &body, reducer->targets,
                  totals_have_start ? totals : reducer_apply(context, reducer, before, totals));
    block.name = name_with_suffix(context, block.name, "write_back");
    block.axes = axes.items;
    block.axis_count = axes.count;
    block.predicate = write_back_predicate(pass, plan);
    block.reads = other_regions(plan, (ExprList){0}, totals);
    block.annotations = NULL;
    block.body = stmt_list_finish(context, &body);
    Rewriter rewriter = plan->at_start;
    block.writes = rewrite_exprs(&rewriter, block.writes);
    block.init = rewrite_body(&rewriter, block.init);
    block.body = rewrite_body(&rewriter, block.body);
    return stmt_block(context, &block);
}

static void lower_reduction(Reductions *pass, const Stmt *stmt, StmtVector *out) {
    Context *context = pass->rewriter.context;
    ReductionPlan plan = {context, stmt->block, .at_start = {context, .expr = rewrite_and_fold}};
    const char *fault = make_plan(pass, stmt, &plan);
    if (fault) {
        report_error(context, stmt->span, "cannot reduce the block '%.*s' across threads: %s",
                     TEXT_ARGS(stmt->block->name), fault);
        return;
    }
    StmtVector steps = {0};
    const ExprList totals = allocate_locals(&plan, "total", &steps);
    if (plan.takes_terms)
        append_block(&plan, allreduce(&plan, plan.reducer.terms, totals), totals, &steps);
    else
        append_body(context, &steps,
                    allreduce(&plan, append_partial_results(&plan, &steps), totals));
    const Stmt *last = write_back(pass, &plan, totals);
    VECTOR_PUSH(&context->arena, &steps, last);
    append_body(context, out, inside_loops(context, &plan.outer, LIST_OF(StmtList, steps)));
    pass->absorbed = pass->counters.count - plan.first;
}

static void lower_loop(Reductions *pass, const Stmt *stmt, StmtVector *out) {
    Context *context = pass->rewriter.context;
    ThreadBinding binding = {.axis.kind = THREAD_AXIS_UNKNOWN};
    if (!stmt_thread_binding(stmt, &binding))
        binding = (ThreadBinding){binding.axis, stmt->loop.var, .extent = stmt->loop.extent};
    const Stmt *outer = pass->kernel;
    if (!outer && stmt_binds_thread(stmt)) {
        pass->kernel = stmt;
        pass->grid.count = 0;
    }
    VECTOR_PUSH(
        &context->arena, &pass->counters,
        (OuterLoop){stmt, binding.var, binding.axis, .runs_once = expr_is_int(binding.extent, 1)});
    const Stmt *result = rewrite_stmt_parts(&pass->rewriter, stmt);
    pass->counters.count--;
    pass->kernel = outer;
    if (pass->absorbed == 0) {
        VECTOR_PUSH(&context->arena, out, result);
        return;
    }
    pass->absorbed--;
    append_body(context, out, result->loop.body);
}

static void note_value(Reductions *pass, const Var *var, const Expr *value) {
    enum { LARGEST_VALUE = 1000 };
    if (value && value->size <= LARGEST_VALUE && dtype_is_integer(value->dtype)) {
        const Expr *resolved = rewrite_expr(&pass->values, value);
        rewriter_replace_var(&pass->values, var,
                             resolved->size <= LARGEST_VALUE ? resolved : value);
    }
}

static bool is_reduction(const Stmt *stmt) {
    for (size_t i = 0; stmt->kind == STMT_BLOCK && i < stmt->block->axis_count; i++)
        if (stmt->block->axes[i].kind == AXIS_REDUCE)
            return true;
    return false;
}

static void lower_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Reductions *pass = (Reductions *)rewriter;
    if (stmt->kind == STMT_BIND)
        note_value(pass, stmt->bind.var, stmt->bind.value);
    if (!stmt_has(stmt, is_reduction)) {
        VECTOR_PUSH(&rewriter->context->arena, out, stmt);
        return;
    }
    for (size_t i = 0; stmt->kind == STMT_BLOCK && i < stmt->block->axis_count; i++)
        note_value(pass, stmt->block->axes[i].var, stmt->block->axes[i].value);
    if (stmt->kind == STMT_FOR || stmt->kind == STMT_LAUNCH)
        lower_loop(pass, stmt, out);
    else if (is_reduction(stmt) && reduces_concurrently(pass, stmt->block) &&
             has_common_result(stmt->block))
        lower_reduction(pass, stmt, out);
    else
        VECTOR_PUSH(&rewriter->context->arena, out, rewrite_stmt_parts(rewriter, stmt));
}

const Function *lower_reductions(Lowering *lowering, const Function *function) {
    if (!function_has(function, stmt_is_concurrent))
        return function;
    Context *context = lowering->context;
    Reductions pass = {{context, keep_expr, .stmt = lower_stmt}, .values = {.context = context}};
    return rewrite_function(&pass.rewriter, function);
}
