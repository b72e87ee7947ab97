// lower-vthreads: a virtual thread becomes plain loops. Virtual threads share their block's memory
// and the work of filling it, so the loop cannot simply stand where the launch stood. It is split
// over the statements of the body, and pushed into any loop that fills shared memory:
//
// - a statement that is the same in all virtual threads runs once;
// - a run of other statements gets a loop of its own;
// - a local buffer that lives from one such loop to another gets a copy for each virtual thread, as
// a
//   new first axis, and so does a let that reads memory.
#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/uses.h"
#include "lower/passes.h"

typedef struct {
    Rewriter
        rewriter; // sends the uses of a copied buffer to the copy of the current virtual thread
    const Var *var;
    const Expr *extent;
    PointerMap varying; // the variables and the storages that differ between virtual threads
    PointerMap own;     // the storages that each virtual thread has for itself
    PointerMap copies;  // such a Buffer to the one that holds all its copies
    bool has_grown;     // `varying` has, in this round
    bool cannot_copy;   // something that varies is used through its address, or allocated outside
} VthreadSplitter;

static ThreadAxis launch_axis(const Stmt *stmt) {
    return stmt->kind == STMT_LAUNCH ? var_thread_axis(stmt->launch.var)
                                     : (ThreadAxis){THREAD_AXIS_UNKNOWN, NO_DIMENSION};
}

static bool is_virtual(const Stmt *stmt) {
    ThreadBinding binding;
    return stmt_thread_binding(stmt, &binding) && binding.axis.kind == THREAD_AXIS_VIRTUAL;
}

static void mark_varying(VthreadSplitter *splitter, const void *member) {
    splitter->has_grown |= !set_has(&splitter->varying, member);
    set_add(splitter->rewriter.context, &splitter->varying, member);
}

static void mark_written(void *state, MemoryUse use) {
    VthreadSplitter *splitter = state;
    const Buffer *buffer = expr_named_buffer(use.place);
    if (!buffer || use.use == ARGUMENT_READ)
        return;
    if (set_has(&splitter->own, storage_of(buffer)))
        mark_varying(splitter, storage_of(buffer));
    else if (use_team(use) == TEAM_THREAD)
        splitter->cannot_copy |= !expr_uses_var(use.place, splitter->var);
}

static bool is_repeated(const Expr *call) {
    return !call_is_barrier(call) && !expr_calls(call, OP_ALLREDUCE) &&
           (call_team(call) == TEAM_THREAD || expr_calls(call, OP_EXTERN));
}

// Whether the statement itself does something else in each virtual thread, or has an effect that
// counts each time.
static bool head_varies(const VthreadSplitter *splitter, const Stmt *stmt) {
    return head_mentions(stmt, &splitter->varying) || stmt_find_call(stmt, is_repeated);
}

static void find_varying(VthreadSplitter *splitter, StmtList body, bool is_controlled) {
    for (size_t i = 0; i < body.count; i++) {
        const Stmt *stmt = body.items[i];
        const Buffer *buffer = stmt->kind == STMT_BUFFER ? stmt->definition.buffer : NULL;
        const bool varies = is_controlled || head_varies(splitter, stmt);
        if (buffer && buffer->origin == BUFFER_ALLOCATED && scope_team(buffer->scope) != TEAM_BLOCK)
            set_add(splitter->rewriter.context, &splitter->own, buffer);
        if (buffer && head_varies(splitter, stmt)) {
            mark_varying(splitter, buffer);
            splitter->cannot_copy = true;
        }
        if (varies && stmt->kind == STMT_BIND)
            mark_varying(splitter, stmt->bind.var);
        if (varies)
            stmt_for_each_use(stmt, mark_written, splitter);
        splitter->cannot_copy |= stmt_is_jump(stmt);
        const Bodies bodies = stmt_bodies(stmt);
        for (size_t j = 0; j < bodies.count; j++)
            find_varying(splitter, bodies.items[j],
                         stmt->kind == STMT_ATTR ? is_controlled : varies);
    }
}

static bool stmt_varies(const VthreadSplitter *splitter, const Stmt *stmt) {
    if (head_varies(splitter, stmt) ||
        (stmt->kind == STMT_BUFFER && set_has(&splitter->varying, stmt->definition.buffer)))
        return true;
    const Bodies bodies = stmt_bodies(stmt);
    for (size_t i = 0; i < bodies.count; i++)
        for (size_t j = 0; j < bodies.items[i].count; j++)
            if (stmt_varies(splitter, bodies.items[i].items[j]))
                return true;
    return false;
}

// What a statement does with memory that the virtual threads have in common.
typedef struct {
    const VthreadSplitter *splitter;
    bool writes_shared, reads_shared, writes_common;
} Sharing;

static void note_sharing(void *state, MemoryUse use) {
    Sharing *sharing = state;
    const Buffer *buffer = expr_named_buffer(use.place);
    const bool writes = argument_may_be_written(use.use), is_shared = use_team(use) == TEAM_BLOCK;
    sharing->writes_shared |= is_shared && writes;
    sharing->reads_shared |= is_shared && use.use != ARGUMENT_WRITTEN;
    sharing->writes_common |= writes && buffer &&
                              set_has(&sharing->splitter->own, storage_of(buffer)) &&
                              !set_has(&sharing->splitter->varying, storage_of(buffer));
}

static void add_sharing(Sharing *sharing, const Stmt *stmt) {
    stmt_for_each_use(stmt, note_sharing, sharing);
    sharing->writes_shared |= stmt_is_barrier(stmt);
    const Bodies bodies = stmt_bodies(stmt);
    for (size_t i = 0; i < bodies.count; i++)
        for (size_t j = 0; j < bodies.items[i].count; j++)
            add_sharing(sharing, bodies.items[i].items[j]);
}

static Sharing sharing_of(const VthreadSplitter *splitter, const Stmt *stmt) {
    Sharing sharing = {.splitter = splitter};
    add_sharing(&sharing, stmt);
    return sharing;
}

static const Expr *use_copy(Rewriter *rewriter, const Expr *expr) {
    VthreadSplitter *splitter = (VthreadSplitter *)rewriter;
    Context *context = rewriter->context;
    const Buffer *buffer = expr->uses_buffer ? expr_named_buffer(expr) : NULL;
    const Buffer *copies = buffer ? pointer_map_get(&splitter->copies, buffer) : NULL;
    if (!copies)
        return expr->uses_buffer || rewriter->vars.count ? rewrite_expr_parts(rewriter, expr)
                                                         : expr;
    if (expr->kind != EXPR_LOAD) {
        splitter->cannot_copy = true;
        return expr;
    }
    ExprVector indices = {0};
    VECTOR_PUSH(&context->arena, &indices, expr_var(context, splitter->var));
    for (size_t i = 0; i < expr->access.indices.count; i++) {
        const Expr *index = rewrite_expr(rewriter, expr->access.indices.items[i]);
        VECTOR_PUSH(&context->arena, &indices, index);
    }
    return expr_load(context, copies, LIST_OF(ExprList, indices),
                     rewrite_expr(rewriter, expr->access.predicate));
}

static void append_copies(VthreadSplitter *splitter, const Stmt *stmt, StmtVector *out) {
    Context *context = splitter->rewriter.context;
    const Buffer *buffer = stmt->definition.buffer;
    splitter->cannot_copy |= buffer->strides.count > 0 || buffer->axis_separators ||
                             (buffer->layout && !buffer->default_layout);
    if (splitter->cannot_copy)
        return;
    ExprVector shape = {0};
    VECTOR_PUSH(&context->arena, &shape,
                fold_cast(context, buffer_index_dtype(buffer), splitter->extent));
    for (size_t i = 0; i < buffer->shape.count; i++)
        VECTOR_PUSH(&context->arena, &shape, buffer->shape.items[i]);
    Buffer fields = *buffer;
    fields.shape = LIST_OF(ExprList, shape);
    fields.layout = buffer->layout ? layout_row_major(context, fields.shape) : NULL;
    Stmt definition = *stmt;
    definition.definition.buffer = buffer_new(context, &fields);
    pointer_map_put(&context->arena, &splitter->copies, buffer, definition.definition.buffer);
    append_stmt(context, out, definition);
}

static void flush(VthreadSplitter *splitter, StmtVector *run, StmtVector *out) {
    Context *context = splitter->rewriter.context;
    if (run->count == 0)
        return;
    const Loop loop = {LOOP_SERIAL, splitter->var,
                       fold_constant(context, splitter->extent->dtype, 0), splitter->extent,
                       .body = stmt_list_finish(context, run)};
    append_stmt(context, out, (Stmt){STMT_FOR, .loop = loop});
    *run = (StmtVector){0};
}

// The let must outlive its loop, so its uses become its value, or a load of it.
static void split_let(VthreadSplitter *splitter, const Stmt *stmt, StmtVector *run,
                      StmtVector *out) {
    Rewriter *rewriter = &splitter->rewriter;
    Context *context = rewriter->context;
    const Expr *value = rewrite_expr(rewriter, stmt->bind.value), *kept = value;
    splitter->cannot_copy |= !dtype_is_number(value->dtype);
    if (!is_copyable(value) && !splitter->cannot_copy) {
        const Buffer *values = local_buffer(context, stmt->bind.var->name, value->dtype,
                                            EXPR_LIST_OF(context, splitter->extent));
        append_stmt(context, out, (Stmt){STMT_BUFFER, .definition.buffer = values});
        kept = expr_load(context, values, EXPR_LIST_OF(context, expr_var(context, splitter->var)),
                         NULL);
        VECTOR_PUSH(&context->arena, run, stmt_store(context, kept, value));
    }
    rewriter_replace_var(rewriter, stmt->bind.var, kept);
}

static StmtList split_body(VthreadSplitter *splitter, StmtList body);

// The head is the same in all virtual threads, but for the node of an attribute.
static void split_inside(VthreadSplitter *splitter, const Stmt *stmt, StmtVector *out) {
    Bodies bodies = stmt_bodies(stmt);
    for (size_t i = 0; i < bodies.count; i++)
        if (bodies.items[i].count > 0)
            bodies.items[i] = split_body(splitter, bodies.items[i]);
    if (stmt->kind == STMT_ATTR && head_varies(splitter, stmt))
        append_body(splitter->rewriter.context, out, bodies.items[0]);
    else
        VECTOR_PUSH(&splitter->rewriter.context->arena, out,
                    stmt_with_bodies(splitter->rewriter.context, stmt, bodies));
}

// Whether one virtual thread must not run through the statement before the others begin it.
static bool needs_splitting(const VthreadSplitter *splitter, const Stmt *stmt) {
    if (stmt_bodies(stmt).count == 0 || (head_varies(splitter, stmt) && stmt->kind != STMT_ATTR))
        return false;
    const Sharing sharing = sharing_of(splitter, stmt);
    return sharing.writes_common || (sharing.writes_shared && sharing.reads_shared);
}

// How many statements at the end of the body can be one run, and so keep their definitions.
static size_t last_run_start(const VthreadSplitter *splitter, StmtList body) {
    size_t start = body.count;
    for (; start > 0; start--) {
        const Sharing sharing = sharing_of(splitter, body.items[start - 1]);
        if (sharing.writes_shared || sharing.writes_common)
            break;
    }
    while (start < body.count && !stmt_varies(splitter, body.items[start]))
        start++;
    return start;
}

static StmtList split_body(VthreadSplitter *splitter, StmtList body) {
    Rewriter *rewriter = &splitter->rewriter;
    const size_t last_run = last_run_start(splitter, body);
    StmtVector out = {0}, run = {0};
    for (size_t i = 0; i < last_run; i++) {
        const Stmt *stmt = body.items[i];
        const bool varies = stmt_varies(splitter, stmt);
        if (varies && stmt->kind == STMT_BUFFER) {
            append_copies(splitter, stmt, &out);
        } else if (varies && stmt->kind == STMT_BIND) {
            split_let(splitter, stmt, &run, &out);
        } else if (varies && !needs_splitting(splitter, stmt)) {
            const bool stands_alone = sharing_of(splitter, stmt).writes_shared;
            if (stands_alone)
                flush(splitter, &run, &out);
            rewrite_stmt(rewriter, stmt, &run);
            if (stands_alone)
                flush(splitter, &run, &out);
        } else {
            flush(splitter, &run, &out);
            if (varies)
                split_inside(splitter, stmt, &out);
            else
                VECTOR_PUSH(&rewriter->context->arena, &out, stmt);
        }
    }
    for (size_t i = last_run; i < body.count; i++)
        rewrite_stmt(rewriter, body.items[i], &run);
    flush(splitter, &run, &out);
    return stmt_list_finish(rewriter->context, &out);
}

// Where the loop cannot be split, each virtual thread runs all of the body in turn.
static void append_loops(Context *context, const Var *var, const Expr *extent, StmtList body,
                         StmtVector *out) {
    VthreadSplitter splitter = {{context, .expr = use_copy}, var, .extent = extent};
    mark_varying(&splitter, var);
    for (int round = 0; splitter.has_grown && !splitter.cannot_copy; round++) {
        splitter.cannot_copy = round == MOST_ROUNDS;
        splitter.has_grown = false;
        find_varying(&splitter, body, false);
    }
    const StmtList split = splitter.cannot_copy ? body : split_body(&splitter, body);
    if (!splitter.cannot_copy) {
        append_body(context, out, split);
        return;
    }
    StmtVector run = {0};
    append_body(context, &run, body);
    flush(&splitter, &run, out);
}

typedef struct {
    Rewriter rewriter;
    const Stmt *launches[THREAD_DIMENSIONS]; // the virtual axes that are open
} OpenVthreads;

// An axis that is bound again further in is the same virtual thread.
static void rebind(OpenVthreads *finder, const Stmt *stmt, const Stmt *outer, StmtVector *out) {
    Rewriter *rewriter = &finder->rewriter;
    Context *context = rewriter->context;
    const Expr *value = rewrite_expr(rewriter, expr_var(context, outer->launch.var));
    const Expr *extent = rewrite_expr(rewriter, stmt->launch.extent);
    rewriter_replace_var(rewriter, stmt->launch.var, fold_cast(context, extent->dtype, value));
    const StmtList body = rewrite_body(rewriter, stmt->launch.body);
    if (facts_compare(facts_new(context), extent, EXPR_EQ, outer->launch.extent))
        append_body(context, out, body);
    else
        report_error(context, stmt->span, "%.*s is bound again with another extent",
                     TEXT_ARGS(stmt->launch.var->thread));
}

static void lower_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    OpenVthreads *finder = (OpenVthreads *)rewriter;
    Context *context = rewriter->context;
    const ThreadAxis axis = launch_axis(stmt);
    if (axis.kind != THREAD_AXIS_VIRTUAL) {
        VECTOR_PUSH(&context->arena, out, rewrite_stmt_parts(rewriter, stmt));
        return;
    }
    const Stmt *unnamed = NULL;
    const Stmt **open =
        axis.dimension == NO_DIMENSION ? &unnamed : &finder->launches[axis.dimension];
    if (*open) {
        rebind(finder, stmt, *open, out);
        return;
    }
    const Expr *extent = rewrite_expr(rewriter, stmt->launch.extent);
    const Var *var = var_new(context, stmt->launch.var->name, stmt->launch.var->type);
    const bool is_single = expr_is_int(extent, 1);
    rewriter_replace_var(rewriter, stmt->launch.var,
                         is_single ? fold_constant(context, extent->dtype, 0)
                                   : expr_var(context, var));
    *open = stmt;
    const StmtList body = rewrite_body(rewriter, stmt->launch.body);
    *open = NULL;
    if (is_single)
        append_body(context, out, body);
    else
        append_loops(context, var, extent, body, out);
}

const Function *lower_vthreads(Lowering *lowering, const Function *function) {
    if (!function_has(function, is_virtual))
        return function;
    function = unify_threads(lowering, function);
    OpenVthreads finder = {.rewriter = {lowering->context, rewrite_and_fold, .stmt = lower_stmt}};
    return rewrite_function(&finder.rewriter, function);
}
