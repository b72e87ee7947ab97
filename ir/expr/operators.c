// Constants, variables, and the nodes that compute with them.
#include <inttypes.h>
#include <math.h>

#include "ir/expr/node.h"
#include "ir/fold.h"
#include "ir/op/op.h"

Var *var_new(Context *context, Text name, Type type) {
    Var *var = ARENA_ARRAY(&context->arena, Var, 1);
    *var = (Var){.name = name, .type = type, .span = context->span, .id = context->next_id++};
    return var;
}

const Expr *expr_int(Context *context, DType dtype, int64_t value) {
    if ((!dtype_is_integer(dtype) && dtype.code != DTYPE_BOOL) || dtype.lanes != 1)
        return node_refuse(context, "an integer constant cannot have the dtype %s",
                           dtype_name(dtype).text);
    if (value < dtype_min(dtype) || value > dtype_max(dtype))
        return node_refuse(context, "%" PRId64 " does not fit in %s", value,
                           dtype_name(dtype).text);
    Expr *node = node_new(context, EXPR_INT, dtype);
    node->integer = value;
    return node;
}

const Expr *expr_bool(Context *context, bool value) {
    return expr_int(context, BOOL_DTYPE, value);
}

const Expr *expr_float(Context *context, DType dtype, double value) {
    if (!dtype_is_float(dtype) || dtype.lanes != 1)
        return node_refuse(context, "a floating-point constant cannot have the dtype %s",
                           dtype_name(dtype).text);
    if (isfinite(value) && fabs(value) > dtype_float_max(dtype))
        return node_refuse(context, "%g does not fit in %s", value, dtype_name(dtype).text);
    Expr *node = node_new(context, EXPR_FLOAT, dtype);
    node->real = value;
    return node;
}

const Expr *expr_var(Context *context, const Var *var) {
    Expr *node = node_new(context, EXPR_VAR, type_dtype(var->type));
    node->var = var;
    return node;
}

static const char *spelling(ExprKind kind) {
    const ExprKindInfo *info = expr_kind_info(kind);
    return info->symbol ? info->symbol : info->function;
}

// What the operands of `kind` must be, if this one is not; otherwise NULL.
static const char *unmet_need(ExprKind kind, const Expr *operand) {
    if (dtype_is_unknown(operand->dtype))
        return NULL;
    switch (kind) {
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_NOT:
        return node_is_condition(operand) ? NULL : "a bool";
    case EXPR_SHIFT_LEFT:
    case EXPR_SHIFT_RIGHT:
        return node_is_integer(operand) ? NULL : "an integer";
    case EXPR_BIT_AND:
    case EXPR_BIT_OR:
    case EXPR_BIT_XOR:
    case EXPR_BIT_NOT:
        return node_is_integer(operand) || node_is_condition(operand) ? NULL : "an integer";
    case EXPR_EQ:
    case EXPR_NE:
        return operand->dtype.code != DTYPE_VOID ? NULL : "a value";
    default:
        return dtype_is_number(operand->dtype) ? NULL : "a number";
    }
}

static bool accepts(Context *context, ExprKind kind, const Expr *operand) {
    const char *need = unmet_need(kind, operand);
    if (need)
        report_error(context, context->span, "'%s' needs %s, and this operand is %s",
                     spelling(kind), need, dtype_name(operand->dtype).text);
    return !need;
}

const Expr *expr_binary(Context *context, ExprKind kind, const Expr *left, const Expr *right) {
    if (expr_is_invalid(left) || expr_is_invalid(right) || !accepts(context, kind, left) ||
        !accepts(context, kind, right))
        return expr_invalid(context);
    DType dtype = left->dtype;
    if (dtype_is_unknown(left->dtype) || dtype_is_unknown(right->dtype))
        dtype = UNKNOWN_DTYPE;
    else if (!dtype_equal(left->dtype, right->dtype))
        return node_refuse(context, "'%s' needs operands of one dtype, not %s and %s",
                           spelling(kind), dtype_name(left->dtype).text,
                           dtype_name(right->dtype).text);
    if (kind >= EXPR_EQ) {
        const DType known = dtype_is_unknown(left->dtype) ? right->dtype : left->dtype;
        dtype = dtype_with_lanes(BOOL_DTYPE, known.lanes);
    }
    Expr *node = node_new(context, kind, dtype);
    node->binary.left = left;
    node->binary.right = right;
    return node_finish(context, node);
}

static const Expr *wrap(Context *context, ExprKind kind, DType dtype, const Expr *operand) {
    Expr *node = node_new(context, kind, dtype);
    node->operand = operand;
    return node_finish(context, node);
}

const Expr *expr_unary(Context *context, ExprKind kind, const Expr *operand) {
    if (kind == EXPR_PLAIN)
        return wrap(context, kind, VOID_DTYPE, operand);
    if (!accepts(context, kind, operand))
        return expr_invalid(context);
    const DType truth = dtype_with_lanes(BOOL_DTYPE, operand->dtype.lanes);
    return wrap(context, kind, kind == EXPR_NOT ? truth : operand->dtype, operand);
}

const Expr *expr_cast(Context *context, DType dtype, const Expr *operand) {
    const bool possible = operand->dtype.code != DTYPE_VOID && dtype.code != DTYPE_VOID &&
                          (dtype_is_unknown(operand->dtype) || dtype.lanes == operand->dtype.lanes);
    if (!possible && !expr_is_invalid(operand))
        return node_refuse(context, "%s cannot be cast to %s", dtype_name(operand->dtype).text,
                           dtype_name(dtype).text);
    return wrap(context, EXPR_CAST, dtype, operand);
}

// Whether `scalar` can be spread over that many lanes.
static bool spreads(Context *context, ExprKind kind, const Expr *scalar, int lanes) {
    if (lanes == 0 || lanes == 1 || lanes > INT16_MAX || lanes < -INT16_MAX)
        report_error(context, context->span, "T.%s needs from 2 to %d lanes, not %d",
                     spelling(kind), INT16_MAX, lanes);
    else if (scalar->dtype.lanes != 1 || scalar->dtype.code == DTYPE_VOID)
        report_error(context, context->span, "T.%s needs a scalar, not %s", spelling(kind),
                     dtype_name(scalar->dtype).text);
    else
        return true;
    return false;
}

const Expr *expr_broadcast(Context *context, const Expr *operand, int lanes) {
    if (expr_is_invalid(operand) || !spreads(context, EXPR_BROADCAST, operand, lanes))
        return expr_invalid(context);
    return wrap(context, EXPR_BROADCAST, dtype_with_lanes(operand->dtype, lanes), operand);
}

const Expr *expr_ramp(Context *context, const Expr *base, const Expr *stride, int lanes) {
    if (expr_is_invalid(base) || !spreads(context, EXPR_RAMP, base, lanes) ||
        !spreads(context, EXPR_RAMP, stride, lanes))
        return expr_invalid(context);
    if (!dtype_is_unknown(base->dtype) && !dtype_is_unknown(stride->dtype))
        stride = fold_cast(context, base->dtype, stride);
    Expr *node = node_new(context, EXPR_RAMP, dtype_with_lanes(base->dtype, lanes));
    node->ramp.base = base;
    node->ramp.stride = stride;
    return node_finish(context, node);
}

const Expr *expr_lanes(Context *context, DType dtype) {
    if (dtype.lanes > 0)
        return expr_int(context, INT32_DTYPE, dtype.lanes);
    return expr_binary(context, EXPR_MUL, op_call(context, op_with_role(OP_VSCALE), (ExprList){0}),
                       expr_int(context, INT32_DTYPE, -dtype.lanes));
}

const Expr *expr_shuffle(Context *context, const Expr *vectors, const Expr *indices) {
    if (expr_is_invalid(vectors) || expr_is_invalid(indices))
        return expr_invalid(context);
    if (vectors->kind != EXPR_LIST || vectors->items.count == 0 || indices->kind != EXPR_LIST ||
        indices->items.count == 0 || indices->items.count > INT16_MAX)
        return node_refuse(context, "T.Shuffle needs a list of vectors and a list of indices");
    const DType element = dtype_element(vectors->items.items[0]->dtype);
    for (size_t i = 1; i < vectors->items.count; i++) {
        const DType other = dtype_element(vectors->items.items[i]->dtype);
        if (!dtype_equal(element, other) && !dtype_is_unknown(element) && !dtype_is_unknown(other))
            return node_refuse(context, "T.Shuffle needs vectors of one dtype, not %s and %s",
                               dtype_name(element).text, dtype_name(other).text);
    }
    Expr *node =
        node_new(context, EXPR_SHUFFLE, dtype_with_lanes(element, (int)indices->items.count));
    node->shuffle.vectors = vectors;
    node->shuffle.indices = indices;
    return node_finish(context, node);
}

const Expr *expr_choice(Context *context, ExprKind kind, const Expr *condition, const Expr *if_true,
                        const Expr *if_false) {
    if (expr_is_invalid(condition) || expr_is_invalid(if_true) || expr_is_invalid(if_false))
        return expr_invalid(context);
    const DType dtype = dtype_is_unknown(if_false->dtype) ? if_false->dtype : if_true->dtype;
    if (!node_is_condition(condition))
        return node_refuse(context, "the condition of T.%s must be a bool, not %s", spelling(kind),
                           dtype_name(condition->dtype).text);
    if (!dtype_is_unknown(dtype) && !dtype_equal(dtype, if_false->dtype))
        return node_refuse(context, "T.%s needs two values of one dtype, not %s and %s",
                           spelling(kind), dtype_name(dtype).text,
                           dtype_name(if_false->dtype).text);
    if (!dtype_is_unknown(dtype) && condition->dtype.lanes != 1 &&
        condition->dtype.lanes != dtype.lanes)
        return node_refuse(context, "a condition of %s cannot choose between values of %s",
                           dtype_name(condition->dtype).text, dtype_name(dtype).text);
    Expr *node = node_new(context, kind, dtype);
    node->choice.condition = condition;
    node->choice.if_true = if_true;
    node->choice.if_false = if_false;
    return node_finish(context, node);
}

const Expr *expr_let(Context *context, const Var *var, const Expr *value, const Expr *body) {
    const DType dtype = type_dtype(var->type);
    if (!dtype_is_unknown(value->dtype) && !dtype_equal(dtype, value->dtype))
        return node_refuse(context, "'%.*s' is %s, and cannot be bound to %s", TEXT_ARGS(var->name),
                           dtype_name(dtype).text, dtype_name(value->dtype).text);
    Expr *node = node_new(context, EXPR_LET, body->dtype);
    node->let.var = var;
    node->let.value = value;
    node->let.body = body;
    return node_finish(context, node);
}

const Expr *expr_call(Context *context, const Op *op, ExprList arguments, Type type) {
    Expr *node = node_new(context, EXPR_CALL, type_dtype(type));
    node->call.op = op;
    node->call.arguments = arguments;
    node->call.type = arena_copy(&context->arena, &type, sizeof type);
    node->has_effect = !op->pure;
    return node_finish(context, node);
}
