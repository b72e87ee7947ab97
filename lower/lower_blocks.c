// lower-blocks: removes what only a scheduler needs. A block's variables become their values, its
// predicate an `if`, and its buffers allocations. A thread-bound loop becomes a launch, and a loop
// of one iteration its body.
#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/op/op.h"
#include "lower/gpu/tilelang.h"
#include "lower/passes.h"

#define DIM_ALIGN TEXT("buffer_dim_align")

typedef struct {
    Rewriter rewriter;
    PointerMap alignments; // Buffer to an ExprVector of the buffer_dim_align rows that name it
    const Expr *jump;      // a break or continue of the innermost loop, or NULL
} Unblocker;

static const Expr *lower_expr(Rewriter *rewriter, const Expr *expr) {
    Unblocker *unblocker = (Unblocker *)rewriter;
    if (expr_calls(expr, OP_BREAK) || expr_calls(expr, OP_CONTINUE))
        unblocker->jump = expr;
    return rewrite_and_fold(rewriter, expr);
}

static void lower_body(Rewriter *rewriter, StmtList body, StmtVector *out) {
    for (size_t i = 0; i < body.count; i++)
        rewrite_stmt(rewriter, body.items[i], out);
}

static void replace_by_value(Rewriter *rewriter, const Var *var, const Expr *value,
                             StmtVector *out) {
    Context *context = rewriter->context;
    value = fold_cast(context, type_dtype(var->type), value);
    rewriter_replace_var(rewriter, var, pinned(context, var->name, value, out));
}

// An attribute holds one number or string. Returns NULL for anything else.
static const Expr *attribute_value(const Expr *annotation) {
    if (annotation->kind == EXPR_PLAIN)
        return annotation->operand;
    return expr_kind_is_argument(annotation->kind) ? NULL : annotation;
}

// Puts the body under one T.attr for each annotation whose key has this prefix.
static StmtList under_attributes(Context *context, const Expr *node, const Expr *annotations,
                                 const char *prefix, StmtList body) {
    for (size_t i = annotations ? annotations->items.count : 0; i-- > 0;) {
        const Expr *key = annotations->items.items[i]->entry.key;
        const Expr *value = attribute_value(annotations->items.items[i]->entry.value);
        if (key->kind != EXPR_STRING || !text_starts_with(key->string, prefix))
            continue;
        if (value)
            body = stmt_list_of_one(
                context,
                stmt_new(context, (Stmt){STMT_ATTR, .attr = {node, key->string, value, body}}));
        else
            report_warning(context, context->span,
                           "the annotation '%.*s' is dropped: an attribute holds only a number or "
                           "a string",
                           TEXT_ARGS(key->string));
    }
    return body;
}

// A row is [position among the writes, axis, factor, offset]. On an allocation the position is -1.
static void note_alignments(Unblocker *unblocker, const Block *block) {
    Context *context = unblocker->rewriter.context;
    const Expr *rows = dict_get(block->annotations, DIM_ALIGN);
    for (size_t i = 0; rows && rows->kind == EXPR_LIST && i < rows->items.count; i++) {
        const Expr *row = rows->items.items[i];
        const bool is_row = row->kind == EXPR_LIST && row->items.count > 0;
        const Expr *position = is_row ? attribute_value(row->items.items[0]) : NULL;
        if (!position || position->kind != EXPR_INT ||
            (uint64_t)position->integer >= block->writes.count)
            continue;
        const Buffer *buffer = block->writes.items[position->integer]->access.buffer;
        ExprVector *noted = pointer_map_get(&unblocker->alignments, buffer);
        if (!noted) {
            noted = ARENA_NEW(&context->arena, ExprVector);
            pointer_map_put(&context->arena, &unblocker->alignments, buffer, noted);
        }
        const Expr **items =
            arena_copy(&context->arena, row->items.items, row->items.count * sizeof *items);
        items[0] = expr_unary(context, EXPR_PLAIN, fold_integer(context, -1));
        VECTOR_PUSH(&context->arena, noted,
                    expr_sequence(context, EXPR_LIST, (ExprList){items, row->items.count}));
    }
}

static const Stmt *allocation(Unblocker *unblocker, const Buffer *buffer) {
    Context *context = unblocker->rewriter.context;
    Stmt stmt = {STMT_BUFFER, buffer->span,
                 .definition.buffer = rewrite_buffer(&unblocker->rewriter, buffer)};
    const ExprVector *rows = pointer_map_get(&unblocker->alignments, buffer);
    if (rows)
        stmt.definition.annotations = dict_with(
            context, NULL, DIM_ALIGN, expr_sequence(context, EXPR_LIST, LIST_OF(ExprList, *rows)));
    return stmt_new(context, stmt);
}

// The predicate guards the values of the axes, so it is read before any of them is bound.
static const Expr *enter_block(Unblocker *unblocker, const Block *block, StmtVector *body) {
    Rewriter *rewriter = &unblocker->rewriter;
    Context *context = rewriter->context;
    bool all_copyable = true;
    for (size_t i = 0; i < block->axis_count; i++) {
        const BlockAxis *axis = &block->axes[i];
        const Expr *value = rewrite_expr(rewriter, axis->value);
        if (!value)
            continue;
        rewriter_replace_var(rewriter, axis->var,
                             fold_cast(context, type_dtype(axis->var->type), value));
        all_copyable &= is_copyable(value);
    }
    const Expr *predicate = rewrite_expr(rewriter, block->predicate);
    for (size_t i = 0; i < block->axis_count && !all_copyable; i++)
        if (block->axes[i].value)
            replace_by_value(rewriter, block->axes[i].var,
                             rewrite_expr(rewriter, block->axes[i].value), body);
    return predicate;
}

// Leaves out a branch that can never run.
static void append_branch(Context *context, StmtVector *out, const Stmt *branch) {
    const Expr *condition = branch->branch.condition;
    if (condition->kind != EXPR_INT)
        VECTOR_PUSH(&context->arena, out, branch);
    else
        append_body(context, out,
                    condition->integer ? branch->branch.then_body : branch->branch.else_body);
}

static void lower_block(Unblocker *unblocker, const Block *block, StmtVector *out) {
    Rewriter *rewriter = &unblocker->rewriter;
    Context *context = rewriter->context;
    StmtVector own = {0};
    StmtVector *body = block->predicate || block->annotations ? &own : out;
    const Expr *predicate = enter_block(unblocker, block, body);
    const Expr *annotations = rewrite_expr(rewriter, block->annotations);
    note_alignments(unblocker, block);

    // The blocks inside may ask for an alignment, so the allocations are filled in after them.
    const size_t first_allocation = body->count;
    for (size_t i = 0; i < block->allocated.count; i++)
        VECTOR_PUSH(&context->arena, body, NULL);
    lower_body(rewriter, block->body, body);
    for (size_t i = 0; i < block->allocated.count; i++)
        body->items[first_allocation + i] = allocation(unblocker, block->allocated.items[i]);
    if (body == out)
        return;

    const StmtList inner =
        under_attributes(context, NULL, annotations, "pragma_", stmt_list_finish(context, &own));
    if (predicate)
        append_branch(
            context, out,
            stmt_new(context, (Stmt){STMT_IF, .branch = {predicate, .then_body = inner}}));
    else
        append_body(context, out, inner);
}

// Returns a break or continue that belongs to the loop whose body this is, or NULL.
static const Expr *lower_loop_body(Unblocker *unblocker, StmtList *body) {
    const Expr *outer = unblocker->jump;
    unblocker->jump = NULL;
    *body = rewrite_body(&unblocker->rewriter, *body);
    const Expr *jump = unblocker->jump;
    unblocker->jump = outer;
    return jump;
}

// Threads count from 0 in steps of 1, whatever the loop did.
static void lower_to_launch(Unblocker *unblocker, Loop loop, StmtVector *out) {
    Rewriter *rewriter = &unblocker->rewriter;
    Context *context = rewriter->context;
    Var *thread = var_new(context, loop.var->name, loop.var->type);
    thread->thread = loop.thread;
    const Expr *counter = expr_var(context, thread), *count = loop.extent;
    const Expr *min = pinned(context, TEXT("start"), loop.min, out), *value = counter;
    if (loop.step) {
        const Expr *step = pinned(context, TEXT("step"), loop.step, out);
        const Expr *last = fold_sub(context, count, fold_integer(context, 1));
        count = fold_add(context, fold_binary(context, EXPR_FLOOR_DIV, last, step),
                         fold_integer(context, 1));
        value = fold_mul(context, counter, step);
    }
    rewriter_replace_var(rewriter, loop.var,
                         fold_cast(context, counter->dtype, fold_add(context, value, min)));
    const Expr *jump = lower_loop_body(unblocker, &loop.body);
    if (jump)
        report_error(context, jump->span, "a thread cannot '%s' its thread-bound loop",
                     expr_calls(jump, OP_BREAK) ? "break" : "continue");
    const StmtList body = under_attributes(context, counter, loop.annotations, "", loop.body);
    append_stmt(
        context, out,
        (Stmt){STMT_LAUNCH, .launch = {thread, fold_cast(context, counter->dtype, count), body}});
}

static void lower_loop(Unblocker *unblocker, const Stmt *stmt, StmtVector *out) {
    Rewriter *rewriter = &unblocker->rewriter;
    Context *context = rewriter->context;
    Loop loop = stmt->loop;
    loop.min = rewrite_expr(rewriter, loop.min);
    loop.extent = rewrite_expr(rewriter, loop.extent);
    loop.step = rewrite_expr(rewriter, loop.step);
    loop.annotations = rewrite_expr(rewriter, loop.annotations);
    if (loop.extent != stmt->loop.extent && !expr_is_int(loop.min, 0))
        loop.extent = simplify_alone(context, loop.extent); // as reading range(min, end) does
    if (loop.kind == LOOP_THREAD) {
        lower_to_launch(unblocker, loop, out);
        return;
    }
    const bool runs_once = expr_is_int(loop.extent, 1) && !loop.annotations;
    if (runs_once) {
        loop.min = pinned(context, loop.var->name, loop.min, out);
        replace_by_value(rewriter, loop.var, loop.min, out);
    }
    if (lower_loop_body(unblocker, &loop.body) || !runs_once)
        append_stmt(context, out, (Stmt){STMT_FOR, .loop = loop});
    else
        append_body(context, out, loop.body);
}

static void lower_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Unblocker *unblocker = (Unblocker *)rewriter;
    Context *context = rewriter->context;
    if (stmt->kind == STMT_BLOCK) {
        lower_block(unblocker, stmt->block, out);
    } else if (stmt->kind == STMT_FOR) {
        lower_loop(unblocker, stmt, out);
    } else if (stmt->kind == STMT_IF) {
        append_branch(context, out, rewrite_stmt_parts(rewriter, stmt));
    } else {
        const Expr *jump = unblocker->jump;
        stmt = rewrite_stmt_parts(rewriter, stmt);
        if (stmt->kind == STMT_WHILE)
            unblocker->jump = jump;
        VECTOR_PUSH(&context->arena, out, stmt);
    }
}

static bool needs_earlier_pass(const Stmt *stmt) {
    return stmt->kind == STMT_BLOCK &&
           (stmt->block->init.count > 0 || stmt->block->matched.count > 0);
}

const Function *lower_blocks(Lowering *lowering, const Function *function) {
    function = spell_out_tilelang(lowering->context, function);
    if (function_has(function, needs_earlier_pass))
        function = lower_match_buffer(lowering, lower_init(lowering, function));
    Unblocker unblocker = {.rewriter = {lowering->context, .expr = lower_expr, .stmt = lower_stmt}};
    return rewrite_function(&unblocker.rewriter, function);
}
