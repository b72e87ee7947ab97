#include "ir/visit.h"

void visit_expr(Visitor *visitor, const Expr *expr) {
    if (expr && (!visitor->expr || visitor->expr(visitor, expr)))
        visit_expr_parts(visitor, expr);
}

void visit_exprs(Visitor *visitor, ExprList exprs) {
    for (size_t i = 0; i < exprs.count; i++)
        visit_expr(visitor, exprs.items[i]);
}

static void visit_bound_var(Visitor *visitor, const Var *var) {
    if (var && visitor->var)
        visitor->var(visitor, var);
}

static void bind_vars(Visitor *visitor, VarList vars) {
    for (size_t i = 0; i < vars.count; i++)
        visit_bound_var(visitor, vars.items[i]);
}

void visit_expr_parts(Visitor *visitor, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_INT:
    case EXPR_VAR:
        break;
    case EXPR_LET:
        visit_expr(visitor, expr->let.value);
        visit_bound_var(visitor, expr->let.var);
        visit_expr(visitor, expr->let.body);
        break;
    case EXPR_LAMBDA:
        bind_vars(visitor, expr->lambda.parameters);
        visit_expr(visitor, expr->lambda.body);
        break;
    case EXPR_LOAD:
        visit_exprs(visitor, expr->access.indices);
        visit_expr(visitor, expr->access.predicate);
        break;
    case EXPR_LAYOUT:
        visit_layout(visitor, expr->layout);
        break;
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
    case EXPR_IF_THEN_ELSE:
    case EXPR_DATA:
    case EXPR_CALL:
    case EXPR_NONE:
    case EXPR_PLAIN:
    case EXPR_LIST:
    case EXPR_TUPLE:
    case EXPR_DICT:
    case EXPR_ENTRY:
    case EXPR_KEYWORD:
    case EXPR_BUFFER:
    case EXPR_REGION:
    case EXPR_RANGE:
    case EXPR_TYPE:
    case EXPR_KIND_COUNT:
        visit_exprs(visitor, expr_operands(expr));
    }
}

static void visit_iters(Visitor *visitor, LayoutIterList iters) {
    for (size_t i = 0; i < iters.count; i++) {
        visit_expr(visitor, iters.items[i].extent);
        visit_expr(visitor, iters.items[i].stride);
    }
}

void visit_layout(Visitor *visitor, const Layout *layout) {
    if (!layout)
        return;
    visit_iters(visitor, layout->shard);
    visit_iters(visitor, layout->replica);
    for (size_t i = 0; i < layout->offset_count; i++)
        visit_expr(visitor, layout->offsets[i].value);
}

void visit_buffer_fields(Visitor *visitor, const Buffer *buffer) {
    visit_expr(visitor, buffer->region);
    visit_exprs(visitor, buffer->shape);
    visit_expr(visitor, buffer->data);
    visit_exprs(visitor, buffer->strides);
    visit_expr(visitor, buffer->elem_offset);
    if (!buffer->default_layout) // which would only repeat the shape
        visit_layout(visitor, buffer->layout);
    visit_exprs(visitor, buffer->allocated_addr);
}

static void define_buffer(Visitor *visitor, const Buffer *buffer) {
    visit_buffer_fields(visitor, buffer);
    if (visitor->buffer)
        visitor->buffer(visitor, buffer);
}

static void define_buffers(Visitor *visitor, BufferList buffers) {
    for (size_t i = 0; i < buffers.count; i++)
        define_buffer(visitor, buffers.items[i]);
}

static void visit_block(Visitor *visitor, const Block *block) {
    for (size_t i = 0; i < block->axis_count; i++) {
        visit_expr(visitor, block->axes[i].min);
        visit_expr(visitor, block->axes[i].extent);
        visit_expr(visitor, block->axes[i].value);
        visit_bound_var(visitor, block->axes[i].var);
    }
    visit_expr(visitor, block->predicate);
    visit_expr(visitor, block->annotations);
    define_buffers(visitor, block->allocated);
    define_buffers(visitor, block->matched);
    visit_exprs(visitor, block->reads);
    visit_exprs(visitor, block->writes);
    visit_body(visitor, block->init);
    visit_body(visitor, block->body);
}

static void visit_loop(Visitor *visitor, const Loop *loop) {
    visit_expr(visitor, loop->min);
    visit_expr(visitor, loop->extent);
    visit_expr(visitor, loop->step);
    visit_expr(visitor, loop->annotations);
    visit_bound_var(visitor, loop->var);
    visit_body(visitor, loop->body);
}

void visit_stmt_parts(Visitor *visitor, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_EVALUATE:
    case STMT_RETURN:
        visit_expr(visitor, stmt->value);
        break;
    case STMT_STORE:
        visit_expr(visitor, stmt->store.value);
        visit_expr(visitor, stmt->store.target);
        break;
    case STMT_BIND:
        visit_expr(visitor, stmt->bind.value);
        visit_bound_var(visitor, stmt->bind.var);
        break;
    case STMT_BUFFER:
        visit_expr(visitor, stmt->definition.annotations);
        define_buffer(visitor, stmt->definition.buffer);
        break;
    case STMT_ASSERT:
        visit_expr(visitor, stmt->assertion.condition);
        visit_expr(visitor, stmt->assertion.message);
        break;
    case STMT_IF:
        visit_expr(visitor, stmt->branch.condition);
        visit_body(visitor, stmt->branch.then_body);
        visit_body(visitor, stmt->branch.else_body);
        break;
    case STMT_WHILE:
        visit_expr(visitor, stmt->repeat.condition);
        visit_body(visitor, stmt->repeat.body);
        break;
    case STMT_FOR:
        visit_loop(visitor, &stmt->loop);
        break;
    case STMT_LAUNCH:
        visit_expr(visitor, stmt->launch.extent);
        visit_bound_var(visitor, stmt->launch.var);
        visit_body(visitor, stmt->launch.body);
        break;
    case STMT_SCOPE_IDS:
        visit_expr(visitor, stmt->scope_ids.call);
        bind_vars(visitor, stmt->scope_ids.vars);
        break;
    case STMT_ATTR:
        visit_expr(visitor, stmt->attr.node);
        visit_expr(visitor, stmt->attr.value);
        visit_body(visitor, stmt->attr.body);
        break;
    case STMT_WITH:
        visit_expr(visitor, stmt->with.call);
        visit_bound_var(visitor, stmt->with.var);
        bind_vars(visitor, stmt->with.counters);
        visit_body(visitor, stmt->with.body);
        break;
    case STMT_BLOCK:
        visit_block(visitor, stmt->block);
        break;
    case STMT_KIND_COUNT:
        break;
    }
}

void visit_stmt(Visitor *visitor, const Stmt *stmt) {
    if (!visitor->stmt || visitor->stmt(visitor, stmt))
        visit_stmt_parts(visitor, stmt);
}

void visit_body(Visitor *visitor, StmtList body) {
    for (size_t i = 0; i < body.count; i++)
        visit_stmt(visitor, body.items[i]);
}

void visit_parameters(Visitor *visitor, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_VAR)
            visit_bound_var(visitor, parameter->var);
        else if (parameter->kind == PARAMETER_BUFFER)
            define_buffer(visitor, parameter->buffer);
        else
            visit_parameters(visitor, parameter->tuple.fields);
    }
}

void visit_function(Visitor *visitor, const Function *function) {
    visit_parameters(visitor, function->parameters);
    visit_expr(visitor, function->attributes);
    visit_body(visitor, function->body);
}

const Buffer *expr_named_buffer(const Expr *expr) {
    if (expr->kind == EXPR_LOAD || expr->kind == EXPR_REGION)
        return expr->access.buffer;
    return expr->kind == EXPR_DATA || expr->kind == EXPR_BUFFER ? expr->buffer : NULL;
}

typedef struct {
    Visitor visitor;
    const Var *var;
    const Buffer *buffer;
    bool found;
} UseSearch;

static bool look_for_var(Visitor *visitor, const Expr *expr) {
    UseSearch *search = (UseSearch *)visitor;
    search->found |= expr->kind == EXPR_VAR && expr->var == search->var;
    return !search->found;
}

static bool look_for_buffer(Visitor *visitor, const Expr *expr) {
    UseSearch *search = (UseSearch *)visitor;
    search->found |= expr_named_buffer(expr) == search->buffer;
    return !search->found && expr->uses_buffer;
}

bool expr_uses_var(const Expr *expr, const Var *var) {
    UseSearch search = {.visitor.expr = look_for_var, .var = var};
    visit_expr(&search.visitor, expr);
    return search.found;
}

bool predicate_uses_axes(const Block *block) {
    for (size_t i = 0; block->predicate && i < block->axis_count; i++)
        if (expr_uses_var(block->predicate, block->axes[i].var))
            return true;
    return false;
}

bool expr_uses_buffer(const Expr *expr, const Buffer *buffer) {
    UseSearch search = {.visitor.expr = look_for_buffer, .buffer = buffer};
    visit_expr(&search.visitor, expr);
    return search.found;
}
