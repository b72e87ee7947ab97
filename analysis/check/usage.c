#include "analysis/check/usage.h"

#include "ir/op/op.h"
#include "ir/rewrite.h"
#include "ir/visit.h"

typedef struct {
    size_t store_count;
    bool initialized; // the statement after its definition stores to it
    bool escapes;     // it can be reached by another name
} Use;

typedef struct {
    Visitor visitor;
    Usage usage;
    const Stmt *previous; // the statement that was met last
    size_t call_depth;
} Census;

static Use *use_of(Census *census, const Buffer *buffer) {
    Use *use = pointer_map_get(&census->usage.buffers, buffer);
    if (!use) {
        use = ARENA_NEW(census->usage.arena, Use);
        pointer_map_put(census->usage.arena, &census->usage.buffers, buffer, use);
    }
    return use;
}

// A region outside any call is one of T.reads or T.writes, and gives no access.
static bool count_expr(Visitor *visitor, const Expr *expr) {
    Census *census = (Census *)visitor;
    if (expr->kind == EXPR_DATA || expr->kind == EXPR_BUFFER ||
        (expr->kind == EXPR_REGION && census->call_depth > 0))
        use_of(census, expr_named_buffer(expr))->escapes = true;
    if (expr->kind != EXPR_CALL)
        return expr->uses_buffer;

    // An intrinsic with an effect may take an element as its destination, as PTX's loads do.
    const ExprList arguments = expr->call.arguments;
    for (size_t i = 0; i < arguments.count; i++)
        if (arguments.items[i]->kind == EXPR_LOAD &&
            (expr_calls(expr, OP_ADDRESS_OF) || !expr->call.op->pure))
            use_of(census, arguments.items[i]->access.buffer)->escapes = true;
    census->call_depth++;
    visit_expr_parts(visitor, expr);
    census->call_depth--;
    return false;
}

static bool count_stmt(Visitor *visitor, const Stmt *stmt) {
    Census *census = (Census *)visitor;
    const Stmt *previous = census->previous;
    census->previous = stmt;
    if (stmt->kind != STMT_STORE)
        return true;
    const Buffer *buffer = stmt->store.target->access.buffer;
    Use *use = use_of(census, buffer);
    use->store_count++;
    use->initialized |=
        previous && previous->kind == STMT_BUFFER && previous->definition.buffer == buffer &&
        !stmt->store.target->access.predicate && !expr_uses_buffer(stmt->store.value, buffer);
    return true;
}

static void count_buffer(Visitor *visitor, const Buffer *buffer) {
    if (buffer->region)
        use_of((Census *)visitor, buffer->region->access.buffer)->escapes = true;
}

Usage usage_of(Arena *arena, const Function *function) {
    Census census = {.visitor = {.expr = count_expr, .stmt = count_stmt, .buffer = count_buffer},
                     .usage.arena = arena};
    visit_function(&census.visitor, function);
    return census.usage;
}

static Use use_in(const Usage *usage, const Buffer *buffer) {
    const Use *use = pointer_map_get(&usage->buffers, buffer);
    return use ? *use : (Use){0};
}

static bool is_private_scalar(const Usage *usage, const Buffer *buffer) {
    return buffer->origin == BUFFER_ALLOCATED && buffer->dtype.lanes == 1 &&
           buffer->shape.count == 1 && expr_is_int(buffer->shape.items[0], 1) &&
           !use_in(usage, buffer).escapes;
}

bool usage_is_counter(const Usage *usage, const Buffer *buffer) {
    return dtype_is_integer(buffer->dtype) && is_private_scalar(usage, buffer);
}

bool usage_is_real_input(const Usage *usage, const Buffer *buffer) {
    const Use use = use_in(usage, buffer);
    return buffer->origin == BUFFER_PARAMETER && dtype_is_float(buffer->dtype) &&
           use.store_count == 0 && !use.escapes;
}

typedef struct {
    Rewriter rewriter;
    Usage usage;
    PointerMap variables; // Buffer to the Var that stands for it
} Binder;

static bool names_the_element(const Expr *load) {
    return expr_is_int(load->access.indices.items[0], 0);
}

static const Expr *read_variable(Rewriter *rewriter, const Expr *expr) {
    const Binder *binder = (Binder *)rewriter;
    const Var *var =
        expr->kind == EXPR_LOAD ? pointer_map_get(&binder->variables, expr->access.buffer) : NULL;
    return var && names_the_element(expr) ? expr_var(rewriter->context, var)
                                          : rewrite_expr_parts(rewriter, expr);
}

static bool fixes_a_scalar(const Binder *binder, const Stmt *stmt) {
    if (stmt->kind != STMT_STORE)
        return false;
    const Buffer *buffer = stmt->store.target->access.buffer;
    const Use use = use_in(&binder->usage, buffer);
    return use.store_count == 1 && use.initialized && is_private_scalar(&binder->usage, buffer) &&
           names_the_element(stmt->store.target);
}

static void bind_variable(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Binder *binder = (Binder *)rewriter;
    Context *context = rewriter->context;
    if (fixes_a_scalar(binder, stmt)) {
        const Buffer *buffer = stmt->store.target->access.buffer;
        const Var *var = var_new(context, buffer->name, type_of_dtype(buffer->dtype));
        const Expr *value = rewrite_expr(rewriter, stmt->store.value);
        pointer_map_put(&context->arena, &binder->variables, buffer, var);
        stmt = stmt_new(context, (Stmt){STMT_BIND, stmt->span, .bind = {var, value}});
    } else {
        stmt = rewrite_stmt_parts(rewriter, stmt);
    }
    VECTOR_PUSH(&context->arena, out, stmt);
}

const Function *bind_fixed_scalars(Context *context, const Function *function) {
    Binder binder = {.rewriter = {context, .expr = read_variable, .stmt = bind_variable},
                     .usage = usage_of(&context->arena, function)};
    return rewrite_function(&binder.rewriter, function);
}
