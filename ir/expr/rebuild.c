// Builds a node again over other operands, through the constructor that checks them.
#include "ir/expr/node.h"
#include "ir/op/op.h"

static const Expr *rebuild_call(Context *context, const Expr *call, ExprList arguments) {
    const Expr *derived = op_call(context, call->call.op, arguments);
    if (!dtype_is_unknown(derived->dtype) && call->call.op->result != RESULT_FIXED)
        return derived;

    // The row does not look at the arguments, so the type is the one that the call was given.
    return expr_call(context, call->call.op, arguments, *call->call.type);
}

static const Expr *rebuild_cast(Context *context, DType dtype, const Expr *operand) {
    const int lanes = dtype_is_unknown(operand->dtype) ? dtype.lanes : operand->dtype.lanes;
    return expr_cast(context, dtype_with_lanes(dtype, lanes), operand);
}

const Expr *expr_with_operands(Context *context, const Expr *expr, ExprList operands) {
    const Expr *const *items = operands.items;
    if (expr_kind_is_binary(expr->kind))
        return expr_binary(context, expr->kind, items[0], items[1]);
    switch (expr->kind) {
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_PLAIN:
        return expr_unary(context, expr->kind, items[0]);
    case EXPR_CAST:
        return rebuild_cast(context, expr->dtype, items[0]);
    case EXPR_BROADCAST:
        return expr_broadcast(context, items[0], expr->dtype.lanes);
    case EXPR_RAMP:
        return expr_ramp(context, items[0], items[1], expr->dtype.lanes);
    case EXPR_SHUFFLE:
        return expr_shuffle(context, items[0], items[1]);
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
        return expr_choice(context, expr->kind, items[0], items[1], items[2]);
    case EXPR_LET:
        return expr_let(context, expr->let.var, items[0], items[1]);
    case EXPR_LOAD:
        return expr_load(context, expr->access.buffer, operands, expr->access.predicate);
    case EXPR_CALL:
        return rebuild_call(context, expr, operands);
    case EXPR_LIST:
    case EXPR_TUPLE:
        return expr_sequence(context, expr->kind, operands);
    case EXPR_DICT:
        return expr_dict(context, operands);
    case EXPR_ENTRY:
        return expr_entry(context, items[0], items[1]);
    case EXPR_KEYWORD:
        return expr_keyword(context, expr->keyword.name, items[0]);
    case EXPR_LAMBDA:
        return expr_lambda(context, expr->lambda.parameters, items[0]);
    case EXPR_REGION:
        return expr_region(context, expr->access.buffer, operands);
    case EXPR_RANGE:
        return expr_range(context, items[0], items[1]);
    default:
        return expr;
    }
}
