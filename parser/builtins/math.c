// The functions that promote and fold as the operators do, or that stand for a small formula.
#include <math.h>

#include "ir/fold.h"
#include "parser/builtins/builtins.h"

static const Expr *operand(Elaborator *elaborator, const Arguments *arguments, size_t index) {
    return value_to_expr(elaborator, arguments->values[index]);
}

static const Expr *intrinsic(Context *context, Text name, const Expr *argument) {
    return op_call(context, op_find(name), EXPR_LIST_OF(context, argument));
}

// The canonical text has the result, and not the call.
static Value expansion(Elaborator *elaborator, const Expr *result) {
    note_loss(elaborator, "the call", elaborator->context->span);
    return value_of_expr(result);
}

static Value run_operator(Elaborator *elaborator, const Arguments *arguments) {
    return apply_folding(elaborator, (ExprKind)arguments->variant, arguments->values[0],
                         arguments->values[1]);
}

static Value run_connective(Elaborator *elaborator, const Arguments *arguments) {
    Value result = arguments->values[0];
    for (size_t i = 0; i < arguments->rest.count; i++)
        result = apply_folding(elaborator, (ExprKind)arguments->variant, result,
                               arguments->rest.items[i]);
    return result;
}

static Value run_bitwise_not(Elaborator *elaborator, const Arguments *arguments) {
    return value_of_expr(
        expr_unary(elaborator->context, EXPR_BIT_NOT, operand(elaborator, arguments, 0)));
}

static Value run_ceildiv(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Expr *dividend = operand(elaborator, arguments, 0);
    const Expr *divisor = operand(elaborator, arguments, 1);
    if (!fold_promote(context, &dividend, &divisor))
        return value_of_kind(VALUE_INVALID);
    const Expr *raised = fold_sub(context, fold_add(context, dividend, divisor),
                                  fold_constant(context, divisor->dtype, 1));
    return expansion(elaborator, fold_binary(context, EXPR_FLOOR_DIV, raised, divisor));
}

static Value run_if_then_else(Elaborator *elaborator, const Arguments *arguments) {
    const Expr *condition = operand(elaborator, arguments, 0);
    const Expr *if_true = operand(elaborator, arguments, 1);
    const Expr *result = fold_if_then_else(elaborator->context, condition, if_true,
                                           operand(elaborator, arguments, 2));
    return expr_is_constant(condition) ? expansion(elaborator, result) : value_of_expr(result);
}

static Value run_cast(Elaborator *elaborator, const Arguments *arguments) {
    DType dtype = VOID_DTYPE;
    if (!value_to_dtype(elaborator, arguments->values[1], &dtype))
        return value_of_kind(VALUE_INVALID);
    return value_of_expr(fold_cast(elaborator->context, dtype, operand(elaborator, arguments, 0)));
}

static Value run_reinterpret(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    Type type = type_of_dtype(VOID_DTYPE);
    const Expr *bits = operand(elaborator, arguments, 1);
    if (!value_to_type(elaborator, arguments->values[0], &type) || expr_is_invalid(bits))
        return value_of_kind(VALUE_INVALID);
    if (type.kind == TYPE_SCALAR && dtype_equal(type.dtype, bits->dtype))
        return expansion(elaborator, bits);
    return value_of_expr(op_call(context, op_with_role(OP_REINTERPRET),
                                 EXPR_LIST_OF(context, type_operand(elaborator, type), bits)));
}

static const Expr *absolute(Context *context, const Expr *x) {
    if (x->kind == EXPR_FLOAT)
        return expr_float(context, x->dtype, fabs(x->real));
    if (x->dtype.code == DTYPE_UINT)
        return x;
    if (x->dtype.code != DTYPE_INT)
        return intrinsic(context, TEXT("fabs"), x);
    const Expr *negated = fold_sub(context, fold_constant(context, x->dtype, 0), x);
    if (x->kind == EXPR_INT)
        return x->integer < 0 ? negated : x;
    const Expr *is_natural = fold_binary(context, EXPR_GE, x, fold_constant(context, x->dtype, 0));
    return expr_choice(context, EXPR_SELECT, is_natural, x, negated);
}

static Value run_abs(Elaborator *elaborator, const Arguments *arguments) {
    const Expr *result = absolute(elaborator->context, operand(elaborator, arguments, 0));
    return result->kind == EXPR_CALL ? value_of_expr(result) : expansion(elaborator, result);
}

typedef enum { ROUND_DOWN, ROUND_UP, ROUND_TO_EVEN, ROUND_TO_ZERO } Rounding;

static Value run_rounding(Elaborator *elaborator, const Arguments *arguments) {
    static double (*const ROUNDINGS[])(double) = {[ROUND_DOWN] = floor,
                                                  [ROUND_UP] = ceil,
                                                  [ROUND_TO_EVEN] = nearbyint,
                                                  [ROUND_TO_ZERO] = trunc};
    Context *context = elaborator->context;
    const Expr *x = operand(elaborator, arguments, 0);
    if (dtype_is_integer(x->dtype) || x->dtype.code == DTYPE_BOOL)
        return expansion(elaborator, x);
    if (x->kind == EXPR_FLOAT)
        return expansion(elaborator,
                         expr_float(context, x->dtype, ROUNDINGS[arguments->variant](x->real)));
    return value_of_expr(intrinsic(context, arguments->call->name, x));
}

static const Expr *never(Context *context, const Expr *x) {
    return fold_constant(context, dtype_with_lanes(BOOL_DTYPE, x->dtype.lanes), false);
}

static const Expr *is_nan(Context *context, const Expr *x) {
    if (dtype_is_integer(x->dtype))
        return never(context, x);
    if (x->kind == EXPR_FLOAT)
        return expr_bool(context, isnan(x->real));
    if (x->dtype.code == DTYPE_FLOAT && x->dtype.bits == 16)
        x = fold_cast(context, dtype_with_lanes(FLOAT32_DTYPE, x->dtype.lanes), x);
    return intrinsic(context, TEXT("isnan"), x);
}

static const Expr *is_infinite(Context *context, const Expr *x) {
    if (dtype_is_integer(x->dtype))
        return never(context, x);
    const DType element = dtype_is_float(x->dtype) ? dtype_element(x->dtype) : FLOAT32_DTYPE;
    const Expr *is_huge =
        fold_binary(context, EXPR_EQ, absolute(context, x), expr_float(context, element, INFINITY));
    return fold_binary(context, EXPR_AND, is_huge, fold_not(context, is_nan(context, x)));
}

typedef enum { IS_NAN, IS_INFINITE, IS_FINITE } FloatClass;

static Value run_class_test(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Expr *x = operand(elaborator, arguments, 0);
    if (arguments->variant == IS_NAN)
        return value_of_expr(is_nan(context, x));
    const Expr *infinite = is_infinite(context, x);
    if (arguments->variant == IS_INFINITE)
        return expansion(elaborator, infinite);
    return expansion(elaborator, fold_binary(context, EXPR_AND, fold_not(context, infinite),
                                             fold_not(context, is_nan(context, x))));
}

static Value run_promoting(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Expr *x = operand(elaborator, arguments, 0);
    const Expr *y = operand(elaborator, arguments, 1);
    if (!fold_promote(context, &x, &y))
        return value_of_kind(VALUE_INVALID);
    return value_of_expr(
        op_call(context, op_find(arguments->call->name), EXPR_LIST_OF(context, x, y)));
}

static Value run_likely(Elaborator *elaborator, const Arguments *arguments) {
    const Expr *condition = operand(elaborator, arguments, 0);
    if (condition->kind == EXPR_INT)
        return expansion(elaborator, condition);
    return value_of_expr(intrinsic(elaborator->context, TEXT("likely"), condition));
}

typedef enum { LEAST, GREATEST, INFINITE } Extreme;

static Value run_extreme(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    DType dtype = VOID_DTYPE;
    if (!value_to_dtype(elaborator, arguments->values[0], &dtype))
        return value_of_kind(VALUE_INVALID);
    const bool is_least = arguments->variant == LEAST;
    if (arguments->variant == INFINITE)
        return value_of_expr(expr_float(context, dtype, INFINITY));
    if (dtype_is_float(dtype))
        return expansion(
            elaborator,
            expr_float(context, dtype, is_least ? dtype_float_min(dtype) : dtype_float_max(dtype)));
    if (!is_least && dtype_equal(dtype, UINT64_DTYPE))
        return expansion(elaborator, large_unsigned(context, UINT64_MAX));
    return expansion(elaborator,
                     expr_int(context, dtype, is_least ? dtype_min(dtype) : dtype_max(dtype)));
}

static const Builtin ROWS[] = {
    {"abs", "x", run_abs, 0},
    {"all", "first, *rest", run_connective, EXPR_AND},
    {"any", "first, *rest", run_connective, EXPR_OR},
    {"bitwise_and", "x, y", run_operator, EXPR_BIT_AND},
    {"bitwise_not", "x", run_bitwise_not, 0},
    {"bitwise_or", "x, y", run_operator, EXPR_BIT_OR},
    {"bitwise_xor", "x, y", run_operator, EXPR_BIT_XOR},
    {"cast", "value, dtype", run_cast, 0},
    {"ceil", "x", run_rounding, ROUND_UP},
    {"ceildiv", "lhs, rhs", run_ceildiv, 0},
    {"fabs", "x", run_abs, 0},
    {"floor", "x", run_rounding, ROUND_DOWN},
    {"floordiv", "a, b", run_operator, EXPR_FLOOR_DIV},
    {"floormod", "a, b", run_operator, EXPR_FLOOR_MOD},
    {"if_then_else", "cond, t, f", run_if_then_else, 0},
    {"infinity", "dtype", run_extreme, INFINITE},
    {"isfinite", "x", run_class_test, IS_FINITE},
    {"isinf", "x", run_class_test, IS_INFINITE},
    {"isnan", "x", run_class_test, IS_NAN},
    {"likely", "cond", run_likely, 0},
    {"max", "a, b", run_operator, EXPR_MAX},
    {"max_value", "dtype", run_extreme, GREATEST},
    {"min", "a, b", run_operator, EXPR_MIN},
    {"min_value", "dtype", run_extreme, LEAST},
    {"nearbyint", "x", run_rounding, ROUND_TO_EVEN},
    {"pow", "x, y", run_promoting, 0},
    {"reinterpret", "dtype, value", run_reinterpret, 0},
    {"round", "x", run_rounding, ROUND_TO_EVEN},
    {"shift_left", "x, y", run_operator, EXPR_SHIFT_LEFT},
    {"shift_right", "x, y", run_operator, EXPR_SHIFT_RIGHT},
    {"trunc", "x", run_rounding, ROUND_TO_ZERO},
    {"truncdiv", "a, b", run_operator, EXPR_DIV},
    {"truncmod", "a, b", run_operator, EXPR_MOD},
};

BuiltinList math_builtins(void) {
    return TABLE_OF(ROWS);
}
