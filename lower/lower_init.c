// lower-init: the T.init of a block becomes the first statement of its body, under a test that
// every reduction variable is at the start of its range.
#include "ir/fold.h"
#include "lower/passes.h"

static bool has_init(const Stmt *stmt) {
    return stmt->kind == STMT_BLOCK && stmt->block->init.count > 0;
}

// NULL if the block reduces over nothing.
static const Expr *reduction_starts(Context *context, const Block *block) {
    const Expr *condition = NULL;
    for (size_t i = 0; i < block->axis_count; i++) {
        const BlockAxis *axis = &block->axes[i];
        if (axis->kind != AXIS_REDUCE)
            continue;
        const Expr *starts = fold_binary(context, EXPR_EQ, expr_var(context, axis->var), axis->min);
        condition = condition ? fold_binary(context, EXPR_AND, condition, starts) : starts;
    }
    return condition;
}

static const Stmt *without_init(Context *context, Block block) {
    StmtVector body = {0};
    const Expr *starts = reduction_starts(context, &block);
    if (starts)
        append_stmt(context, &body,
                    (Stmt){STMT_IF, block.init_span, .branch = {starts, .then_body = block.init}});
    else
        append_body(context, &body, block.init);
    append_body(context, &body, block.body);
    block.init = (StmtList){0};
    block.body = stmt_list_finish(context, &body);
    return stmt_block(context, &block);
}

static void lower_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Context *context = rewriter->context;
    stmt = rewrite_stmt_parts(rewriter, stmt);
    VECTOR_PUSH(&context->arena, out, has_init(stmt) ? without_init(context, *stmt->block) : stmt);
}

const Function *lower_init(Lowering *lowering, const Function *function) {
    if (!function_has(function, has_init))
        return function;
    Rewriter rewriter = {.context = lowering->context, .expr = keep_expr, .stmt = lower_stmt};
    return rewrite_function(&rewriter, function);
}
