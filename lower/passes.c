// What several passes need: finding a statement, appending one, binding a value that may not be
// copied, and folding what a replacement has made constant.
#include "lower/passes.h"
#include "ir/arith/bounds.h"
#include "ir/fold.h"
#include "ir/op/op.h"
#include "ir/visit.h"

enum { LARGEST_COPY = 400 };

const Expr *keep_expr(Rewriter *rewriter, const Expr *expr) {
    (void)rewriter;
    return expr;
}

bool stmt_has(const Stmt *stmt, bool (*test)(const Stmt *stmt)) {
    return test(stmt) || bodies_have(stmt_bodies(stmt), test);
}

bool bodies_have(Bodies bodies, bool (*test)(const Stmt *stmt)) {
    for (size_t i = 0; i < bodies.count; i++)
        for (size_t j = 0; j < bodies.items[i].count; j++)
            if (stmt_has(bodies.items[i].items[j], test))
                return true;
    return false;
}

bool function_has(const Function *function, bool (*test)(const Stmt *stmt)) {
    return bodies_have((Bodies){{function->body}, 1}, test);
}

void append_stmt(Context *context, StmtVector *out, Stmt fields) {
    VECTOR_PUSH(&context->arena, out, stmt_new(context, fields));
}

void append_body(Context *context, StmtVector *out, StmtList body) {
    for (size_t i = 0; i < body.count; i++)
        VECTOR_PUSH(&context->arena, out, body.items[i]);
}

bool is_copyable(const Expr *value) {
    return !value->uses_buffer && !value->has_effect && value->size <= LARGEST_COPY;
}

const Expr *pinned(Context *context, Text name, const Expr *value, StmtVector *out) {
    if (is_copyable(value))
        return value;
    if (dtype_is_unknown(value->dtype))
        value = expr_cast(context, INT64_DTYPE, value);
    const Var *var = var_new(context, name, type_of_dtype(value->dtype));
    append_stmt(context, out, (Stmt){STMT_BIND, .bind = {var, value}});
    return expr_var(context, var);
}

Text name_with_suffix(Context *context, Text name, const char *suffix) {
    return arena_format(&context->arena, "%.*s_%s", TEXT_ARGS(name), suffix);
}

const Expr *first_element(Context *context, const Buffer *buffer) {
    ExprVector zeros = {0};
    for (size_t axis = 0; axis < buffer->shape.count; axis++)
        VECTOR_PUSH(&context->arena, &zeros, fold_integer(context, 0));
    return expr_load(context, buffer, LIST_OF(ExprList, zeros), NULL);
}

// The folder reports these as errors, but the code that holds one may never run.
static bool is_undefined(const Expr *binary) {
    const Expr *right = binary->binary.right;
    if (binary->kind == EXPR_SHIFT_LEFT || binary->kind == EXPR_SHIFT_RIGHT)
        return right->kind == EXPR_INT && (uint64_t)right->integer >= right->dtype.bits;
    return expr_kind_is_division(binary->kind) && expr_is_int(right, 0);
}

static const Expr *folded_binary(Context *context, const Expr *binary) {
    const Expr *left = binary->binary.left, *right = binary->binary.right;
    if ((left->kind != EXPR_INT && right->kind != EXPR_INT) || is_undefined(binary) ||
        fold_keeps(binary))
        return binary;
    const Expr *folded = fold_binary(context, binary->kind, left, right);
    const bool drops_work = folded->kind == EXPR_INT && (binary->uses_buffer || binary->has_effect);
    return drops_work ? binary : folded;
}

static const Expr *folded(Context *context, const Expr *expr) {
    if (expr_kind_is_binary(expr->kind))
        return folded_binary(context, expr);
    if (expr->kind == EXPR_NOT)
        return fold_not(context, expr->operand);
    if (expr->kind == EXPR_IF_THEN_ELSE && expr->choice.condition->kind == EXPR_INT)
        return expr->choice.condition->integer ? expr->choice.if_true : expr->choice.if_false;
    if (expr->kind == EXPR_CAST && expr->operand->kind == EXPR_INT &&
        dtype_is_integer(expr->dtype) &&
        bounds_fit(bounds_exactly(expr->operand->integer), expr->dtype))
        return fold_cast(context, expr->dtype, expr->operand);
    return expr;
}

const Expr *rewrite_and_fold(Rewriter *rewriter, const Expr *expr) {
    const Expr *result = rewrite_expr_parts(rewriter, expr);
    return result == expr || expr->kind == EXPR_VAR ? result : folded(rewriter->context, result);
}

static const Expr *shaped_among(ExprList arguments, BufferTest *changes, void *state) {
    for (size_t i = 0; i < arguments.count; i++) {
        const Expr *argument = arguments.items[i];
        const Buffer *buffer = argument->kind == EXPR_DATA ? NULL : expr_named_buffer(argument);
        if (buffer && changes(state, buffer))
            return argument;
        const bool is_container =
            !buffer && argument->kind != EXPR_CALL && argument->dtype.code == DTYPE_VOID;
        const Expr *inner =
            is_container ? shaped_among(expr_operands(argument), changes, state) : NULL;
        if (inner)
            return inner;
    }
    return NULL;
}

// T.call_intrin(dtype, name, ...) and T.Call(name, ...) stay in the IR as they were written if the
// name is in no table, and the latter also if it has attributes.
bool is_unknown_call(const Expr *call) {
    if (call->kind != EXPR_CALL)
        return false;
    const ExprList arguments = call->call.arguments;
    const Op *op = call->call.op;
    if (strcmp(op->name, "Call") == 0)
        return arguments.count > 0 && arguments.items[0]->kind == EXPR_STRING &&
               !text_starts_with(arguments.items[0]->string, "tir");
    return op->role == OP_UNKNOWN || strcmp(op->name, "call_intrin") == 0;
}

const Expr *shaped_argument(const Expr *call, BufferTest *changes, void *state) {
    if (expr_calls(call, OP_REGION))
        return shaped_among((ExprList){call->call.arguments.items, 1}, changes, state);
    return is_unknown_call(call) ? shaped_among(call->call.arguments, changes, state) : NULL;
}

bool refuses_call(Rewriter *rewriter, const Expr *call, BufferTest *changes, const char *change) {
    const Expr *argument = shaped_argument(call, changes, rewriter);
    if (!argument)
        return false;
    Context *context = rewriter->context;
    const Text name = expr_named_buffer(argument)->name;
    if (expr_calls(call, OP_REGION))
        report_error(context, context->span,
                     "'%.*s' cannot be %s: T.region takes a box of it, which needs its axes; "
                     "lower a stage after tilelang's LowerTileOp",
                     TEXT_ARGS(name), change);
    else
        report_error(context, context->span,
                     "'%.*s' cannot be %s: irc does not know whether T.%s needs its axes; pass "
                     "T.address_of(%.*s[...]), or a variable that holds the value",
                     TEXT_ARGS(name), change, call->call.op->name, TEXT_ARGS(name));
    return true;
}
