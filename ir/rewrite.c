// Each function here rewrites a copy of its node field by field, noting in `changed` whether any
// field came back different, and returns the node itself if none did.
#include "ir/rewrite.h"

void rewriter_replace_var(Rewriter *rewriter, const Var *var, const Expr *value) {
    pointer_map_put(&rewriter->context->arena, &rewriter->vars, var, value);
}

void rewriter_replace_buffer(Rewriter *rewriter, const Buffer *buffer, const Buffer *replacement) {
    pointer_map_put(&rewriter->context->arena, &rewriter->buffers, buffer, replacement);
}

// Gives the context the span of a node, and returns the one to put back.
static Span enter(Rewriter *rewriter, Span span) {
    const Span outer = rewriter->context->span;
    if (span.end != 0)
        rewriter->context->span = span;
    return outer;
}

static FactsMark open_scope(const Rewriter *rewriter) {
    return rewriter->facts ? facts_mark(rewriter->facts) : (FactsMark){0};
}

static void close_scope(const Rewriter *rewriter, FactsMark mark) {
    if (rewriter->facts)
        facts_restore(rewriter->facts, mark);
}

static void learn_from(const Rewriter *rewriter, const Stmt *stmt) {
    if (rewriter->facts)
        facts_enter(rewriter->facts, stmt);
}

static FactsMark open_branch(const Rewriter *rewriter, const Expr *condition, bool holds) {
    const FactsMark mark = open_scope(rewriter);
    if (rewriter->facts)
        facts_add_condition(rewriter->facts, condition, holds);
    return mark;
}

const Expr *rewrite_expr(Rewriter *rewriter, const Expr *expr) {
    if (!expr)
        return NULL;
    const Span outer = enter(rewriter, expr->span);
    expr = rewriter->expr ? rewriter->expr(rewriter, expr) : rewrite_expr_parts(rewriter, expr);
    rewriter->context->span = outer;
    return expr;
}

ExprList rewrite_exprs(Rewriter *rewriter, ExprList exprs) {
    const Expr **copy = NULL;
    for (size_t i = 0; i < exprs.count; i++) {
        const Expr *item = rewrite_expr(rewriter, exprs.items[i]);
        if (!copy && item != exprs.items[i])
            copy = arena_copy(&rewriter->context->arena, exprs.items, exprs.count * sizeof *copy);
        if (copy)
            copy[i] = item;
    }
    return copy ? (ExprList){copy, exprs.count} : exprs;
}

static void update_expr(Rewriter *rewriter, const Expr **field, bool *changed) {
    const Expr *value = rewrite_expr(rewriter, *field);
    *changed |= value != *field;
    *field = value;
}

static void update_exprs(Rewriter *rewriter, ExprList *field, bool *changed) {
    const ExprList value = rewrite_exprs(rewriter, *field);
    *changed |= value.items != field->items;
    *field = value;
}

static void update_body(Rewriter *rewriter, StmtList *field, bool *changed) {
    const StmtList value = rewrite_body(rewriter, *field);
    *changed |= value.items != field->items;
    *field = value;
}

// `field` is the body of `head`, whose other parts are rewritten already.
static void update_body_of(Rewriter *rewriter, const Stmt *head, StmtList *field, bool *changed) {
    const FactsMark mark = open_scope(rewriter);
    learn_from(rewriter, head);
    update_body(rewriter, field, changed);
    close_scope(rewriter, mark);
}

static void update_branch(Rewriter *rewriter, const Expr *condition, bool holds, StmtList *field,
                          bool *changed) {
    if (field->count == 0)
        return;
    const FactsMark mark = open_branch(rewriter, condition, holds);
    update_body(rewriter, field, changed);
    close_scope(rewriter, mark);
}

static void update_buffer(Rewriter *rewriter, const Buffer **field, bool *changed) {
    const Buffer *value = rewrite_buffer(rewriter, *field);
    *changed |= value != *field;
    *field = value;
}

static void update_var(Rewriter *rewriter, const Var **field, bool *changed) {
    const Expr *value = *field ? pointer_map_get(&rewriter->vars, *field) : NULL;
    if (value && value->kind == EXPR_VAR && value->var != *field) {
        *field = value->var;
        *changed = true;
    }
}

// A copy of an array, for its items to be updated in place.
#define COPY_OF(rewriter, items, count)                                                            \
    ((count) ? arena_copy(&(rewriter)->context->arena, items, (count) * sizeof *(items)) : NULL)

static void update_vars(Rewriter *rewriter, VarList *field, bool *changed) {
    const Var **vars = COPY_OF(rewriter, field->items, field->count);
    for (size_t i = 0; i < field->count; i++)
        update_var(rewriter, &vars[i], changed);
    field->items = vars;
}

static void update_buffers(Rewriter *rewriter, BufferList *field, bool *changed) {
    const Buffer **buffers = COPY_OF(rewriter, field->items, field->count);
    for (size_t i = 0; i < field->count; i++)
        update_buffer(rewriter, &buffers[i], changed);
    field->items = buffers;
}

static void update_iters(Rewriter *rewriter, LayoutIterList *field, bool *changed) {
    LayoutIter *iters = COPY_OF(rewriter, field->items, field->count);
    for (size_t i = 0; i < field->count; i++) {
        update_expr(rewriter, &iters[i].extent, changed);
        update_expr(rewriter, &iters[i].stride, changed);
    }
    field->items = iters;
}

const Layout *rewrite_layout(Rewriter *rewriter, const Layout *layout) {
    if (!layout)
        return NULL;
    Layout copy = *layout;
    bool changed = false;
    update_iters(rewriter, &copy.shard, &changed);
    update_iters(rewriter, &copy.replica, &changed);
    LayoutOffset *offsets = COPY_OF(rewriter, layout->offsets, layout->offset_count);
    for (size_t i = 0; i < layout->offset_count; i++)
        update_expr(rewriter, &offsets[i].value, &changed);
    copy.offsets = offsets;
    const Layout *rebuilt = changed ? layout_new(rewriter->context, &copy) : NULL;
    return rebuilt ? rebuilt : layout;
}

static const Expr *rewrite_access(Rewriter *rewriter, const Expr *expr) {
    Expr copy = *expr;
    bool changed = false;
    update_buffer(rewriter, &copy.access.buffer, &changed);
    update_exprs(rewriter, &copy.access.indices, &changed);
    update_expr(rewriter, &copy.access.predicate, &changed);
    return changed ? expr_with_operands(rewriter->context, &copy, copy.access.indices) : expr;
}

static const Expr *rewrite_binder(Rewriter *rewriter, const Expr *expr) {
    Expr copy = *expr;
    bool changed = false;
    ExprList operands = expr_operands(expr);
    update_exprs(rewriter, &operands, &changed);
    if (expr->kind == EXPR_LET)
        update_var(rewriter, &copy.let.var, &changed);
    else
        update_vars(rewriter, &copy.lambda.parameters, &changed);
    return changed ? expr_with_operands(rewriter->context, &copy, operands) : expr;
}

// Unlike a Select, it evaluates only the side that its condition chooses.
static const Expr *rewrite_if_then_else(Rewriter *rewriter, const Expr *expr) {
    const Expr *condition = expr->choice.condition;
    const Expr *sides[] = {expr->choice.if_true, expr->choice.if_false};
    bool changed = false;
    update_expr(rewriter, &condition, &changed);
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const FactsMark mark = open_branch(rewriter, condition, i == 0);
        update_expr(rewriter, &sides[i], &changed);
        close_scope(rewriter, mark);
    }
    return changed ? expr_choice(rewriter->context, expr->kind, condition, sides[0], sides[1])
                   : expr;
}

static const Expr *rewrite_buffer_name(Rewriter *rewriter, const Expr *expr) {
    const Buffer *buffer = rewrite_buffer(rewriter, expr->buffer);
    if (buffer == expr->buffer)
        return expr;
    return expr->kind == EXPR_DATA ? expr_data(rewriter->context, buffer)
                                   : expr_buffer(rewriter->context, buffer);
}

const Expr *rewrite_expr_parts(Rewriter *rewriter, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_INT:
        return expr;
    case EXPR_VAR: {
        const Expr *value = pointer_map_get(&rewriter->vars, expr->var);
        return value ? value : expr;
    }
    case EXPR_LOAD:
    case EXPR_REGION:
        return rewrite_access(rewriter, expr);
    case EXPR_IF_THEN_ELSE:
        return rewrite_if_then_else(rewriter, expr);
    case EXPR_LET:
    case EXPR_LAMBDA:
        return rewrite_binder(rewriter, expr);
    case EXPR_DATA:
    case EXPR_BUFFER:
        return rewrite_buffer_name(rewriter, expr);
    case EXPR_LAYOUT: {
        const Layout *layout = rewrite_layout(rewriter, expr->layout);
        return layout == expr->layout ? expr : expr_layout(rewriter->context, layout);
    }
    case BINARY_KINDS:
    case EXPR_INVALID:
    case EXPR_FLOAT:
    case EXPR_STRING:
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_CAST:
    case EXPR_BROADCAST:
    case EXPR_RAMP:
    case EXPR_SHUFFLE:
    case EXPR_SELECT:
    case EXPR_CALL:
    case EXPR_NONE:
    case EXPR_PLAIN:
    case EXPR_LIST:
    case EXPR_TUPLE:
    case EXPR_DICT:
    case EXPR_ENTRY:
    case EXPR_KEYWORD:
    case EXPR_RANGE:
    case EXPR_TYPE:
    case EXPR_KIND_COUNT:
        break;
    }
    const ExprList before = expr_operands(expr);
    const ExprList after = rewrite_exprs(rewriter, before);
    return after.items == before.items ? expr : expr_with_operands(rewriter->context, expr, after);
}

const Buffer *rewrite_buffer_fields(Rewriter *rewriter, const Buffer *buffer) {
    Buffer copy = *buffer;
    bool changed = false;
    update_expr(rewriter, &copy.region, &changed);
    update_exprs(rewriter, &copy.shape, &changed);
    update_expr(rewriter, &copy.data, &changed);
    update_exprs(rewriter, &copy.strides, &changed);
    update_expr(rewriter, &copy.elem_offset, &changed);
    update_exprs(rewriter, &copy.allocated_addr, &changed);
    if (!buffer->default_layout)
        copy.layout = rewrite_layout(rewriter, buffer->layout);
    else if (copy.shape.items != buffer->shape.items)
        copy.layout = layout_row_major(rewriter->context, copy.shape);
    return changed || copy.layout != buffer->layout ? buffer_new(rewriter->context, &copy) : buffer;
}

const Buffer *rewrite_buffer(Rewriter *rewriter, const Buffer *buffer) {
    const Buffer *result = pointer_map_get(&rewriter->buffers, buffer);
    if (result)
        return result;
    const Span outer = enter(rewriter, buffer->span);
    result = rewriter->buffer ? rewriter->buffer(rewriter, buffer)
                              : rewrite_buffer_fields(rewriter, buffer);
    rewriter->context->span = outer;
    rewriter_replace_buffer(rewriter, buffer, result);
    return result;
}

static void update_block(Rewriter *rewriter, const Block **field, bool *changed) {
    Block block = **field;
    BlockAxis *axes = COPY_OF(rewriter, block.axes, block.axis_count);
    for (size_t i = 0; i < block.axis_count; i++) {
        update_expr(rewriter, &axes[i].min, changed);
        update_expr(rewriter, &axes[i].extent, changed);
        update_expr(rewriter, &axes[i].value, changed);
        update_var(rewriter, &axes[i].var, changed);
    }
    block.axes = axes;
    update_expr(rewriter, &block.predicate, changed);
    update_expr(rewriter, &block.annotations, changed);
    const FactsMark mark = open_scope(rewriter);
    learn_from(rewriter, &(Stmt){STMT_BLOCK, .block = &block});
    update_buffers(rewriter, &block.allocated, changed);
    update_buffers(rewriter, &block.matched, changed);
    update_exprs(rewriter, &block.reads, changed);
    update_exprs(rewriter, &block.writes, changed);
    update_body(rewriter, &block.init, changed);
    update_body(rewriter, &block.body, changed);
    close_scope(rewriter, mark);
    if (*changed)
        *field = arena_copy(&rewriter->context->arena, &block, sizeof block);
}

static void update_loop(Rewriter *rewriter, Stmt *stmt, bool *changed) {
    Loop *loop = &stmt->loop;
    update_expr(rewriter, &loop->min, changed);
    update_expr(rewriter, &loop->extent, changed);
    update_expr(rewriter, &loop->step, changed);
    update_expr(rewriter, &loop->annotations, changed);
    update_var(rewriter, &loop->var, changed);
    update_body_of(rewriter, stmt, &loop->body, changed);
}

static void update_stmt(Rewriter *rewriter, Stmt *stmt, bool *changed) {
    switch (stmt->kind) {
    case STMT_EVALUATE:
    case STMT_RETURN:
        update_expr(rewriter, &stmt->value, changed);
        break;
    case STMT_STORE:
        update_expr(rewriter, &stmt->store.value, changed);
        update_expr(rewriter, &stmt->store.target, changed);
        break;
    case STMT_BIND:
        update_expr(rewriter, &stmt->bind.value, changed);
        update_var(rewriter, &stmt->bind.var, changed);
        break;
    case STMT_BUFFER:
        update_expr(rewriter, &stmt->definition.annotations, changed);
        update_buffer(rewriter, &stmt->definition.buffer, changed);
        break;
    case STMT_ASSERT:
        update_expr(rewriter, &stmt->assertion.condition, changed);
        update_expr(rewriter, &stmt->assertion.message, changed);
        break;
    case STMT_IF:
        update_expr(rewriter, &stmt->branch.condition, changed);
        update_branch(rewriter, stmt->branch.condition, true, &stmt->branch.then_body, changed);
        update_branch(rewriter, stmt->branch.condition, false, &stmt->branch.else_body, changed);
        break;
    case STMT_WHILE:
        update_expr(rewriter, &stmt->repeat.condition, changed);
        update_body_of(rewriter, stmt, &stmt->repeat.body, changed);
        break;
    case STMT_FOR:
        update_loop(rewriter, stmt, changed);
        break;
    case STMT_LAUNCH:
        update_expr(rewriter, &stmt->launch.extent, changed);
        update_var(rewriter, &stmt->launch.var, changed);
        update_body_of(rewriter, stmt, &stmt->launch.body, changed);
        break;
    case STMT_SCOPE_IDS:
        update_expr(rewriter, &stmt->scope_ids.call, changed);
        update_vars(rewriter, &stmt->scope_ids.vars, changed);
        break;
    case STMT_ATTR:
        update_expr(rewriter, &stmt->attr.node, changed);
        update_expr(rewriter, &stmt->attr.value, changed);
        update_body(rewriter, &stmt->attr.body, changed);
        break;
    case STMT_WITH:
        update_expr(rewriter, &stmt->with.call, changed);
        update_var(rewriter, &stmt->with.var, changed);
        update_vars(rewriter, &stmt->with.counters, changed);
        update_body(rewriter, &stmt->with.body, changed);
        break;
    case STMT_BLOCK:
        update_block(rewriter, &stmt->block, changed);
        break;
    case STMT_KIND_COUNT:
        break;
    }
}

const Stmt *rewrite_stmt_parts(Rewriter *rewriter, const Stmt *stmt) {
    Stmt copy = *stmt;
    bool changed = false;
    update_stmt(rewriter, &copy, &changed);
    return changed ? stmt_new(rewriter->context, copy) : stmt;
}

void rewrite_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    const Span outer = enter(rewriter, stmt->span);
    if (rewriter->stmt)
        rewriter->stmt(rewriter, stmt, out);
    else
        VECTOR_PUSH(&rewriter->context->arena, out, rewrite_stmt_parts(rewriter, stmt));
    rewriter->context->span = outer;
}

static bool governs_what_follows(const Stmt *stmt) {
    return stmt->kind == STMT_BIND || stmt->kind == STMT_BUFFER || stmt->kind == STMT_ASSERT ||
           stmt->kind == STMT_SCOPE_IDS;
}

StmtList rewrite_body(Rewriter *rewriter, StmtList body) {
    if (body.count == 0)
        return body;
    StmtVector out = {ARENA_ARRAY(&rewriter->context->arena, const Stmt *, body.count), 0,
                      body.count};
    const FactsMark mark = open_scope(rewriter);
    for (size_t i = 0, seen = 0; i < body.count; i++) {
        rewrite_stmt(rewriter, body.items[i], &out);
        for (; rewriter->facts && seen < out.count; seen++)
            if (governs_what_follows(out.items[seen]))
                learn_from(rewriter, out.items[seen]);
    }
    close_scope(rewriter, mark);
    if (out.count == body.count &&
        memcmp(out.items, body.items, body.count * sizeof *out.items) == 0)
        return body;
    return stmt_list_finish(rewriter->context, &out);
}

static void update_parameters(Rewriter *rewriter, ParameterList *field, bool *changed) {
    Parameter *parameters = COPY_OF(rewriter, field->items, field->count);
    for (size_t i = 0; i < field->count; i++) {
        if (parameters[i].kind == PARAMETER_VAR)
            update_var(rewriter, &parameters[i].var, changed);
        else if (parameters[i].kind == PARAMETER_BUFFER)
            update_buffer(rewriter, &parameters[i].buffer, changed);
        else
            update_parameters(rewriter, &parameters[i].tuple.fields, changed);
    }
    field->items = parameters;
}

ParameterList rewrite_parameters(Rewriter *rewriter, ParameterList parameters) {
    ParameterList copy = parameters;
    bool changed = false;
    update_parameters(rewriter, &copy, &changed);
    return changed ? copy : parameters;
}

const Function *rewrite_function(Rewriter *rewriter, const Function *function) {
    const Span outer = enter(rewriter, function->span);
    Function copy = *function;
    bool changed = false;
    update_parameters(rewriter, &copy.parameters, &changed);
    if (rewriter->facts)
        facts_add_parameters(rewriter->facts, copy.parameters);
    update_expr(rewriter, &copy.attributes, &changed);
    update_body(rewriter, &copy.body, &changed);
    rewriter->context->span = outer;
    return changed ? arena_copy(&rewriter->context->arena, &copy, sizeof copy) : function;
}
