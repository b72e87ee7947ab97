// An operator is applied in two steps: its operands are promoted to one dtype, and then `outcome`
// says whether constants let the node be left out.
#include "ir/fold.h"

#include <inttypes.h>
#include <math.h>

#include "ir/scalar.h"

const Expr *fold_integer(Context *context, int64_t value) {
    return expr_int(context, value == (int32_t)value ? INT32_DTYPE : INT64_DTYPE, value);
}

static const Expr *spread(Context *context, const Expr *scalar, int lanes) {
    return lanes == 1 ? scalar : expr_broadcast(context, scalar, lanes);
}

const Expr *fold_constant(Context *context, DType dtype, int64_t value) {
    const DType element = dtype_element(dtype);
    if (dtype_is_unknown(dtype))
        return fold_integer(context, value);
    if (dtype_is_float(dtype))
        return spread(context, expr_float(context, element, (double)value), dtype.lanes);
    return spread(context,
                  expr_int(context, element, dtype.code == DTYPE_BOOL ? value != 0 : value),
                  dtype.lanes);
}

static const Expr *cast_scalar(Context *context, DType dtype, const Expr *operand) {
    if (dtype_equal(dtype, operand->dtype))
        return operand;
    if (!expr_is_constant(operand) || !dtype_is_number(dtype))
        return expr_cast(context, dtype, operand);
    if (operand->kind == EXPR_INT)
        return fold_constant(context, dtype, operand->integer);
    if (dtype_is_float(dtype))
        return expr_float(context, dtype, operand->real);
    if (!(fabs(operand->real) < 0x1p63))
        return expr_refuse(context, "%g does not fit in %s", operand->real, dtype_name(dtype).text);
    return fold_constant(context, dtype, (int64_t)operand->real);
}

const Expr *fold_cast(Context *context, DType dtype, const Expr *operand) {
    if (dtype_equal(dtype, operand->dtype) || dtype_is_unknown(dtype))
        return operand;
    const DType element = dtype_element(dtype);
    if (operand->dtype.lanes == 1 && !dtype_is_unknown(operand->dtype))
        return spread(context, cast_scalar(context, element, operand), dtype.lanes);
    if (operand->kind == EXPR_BROADCAST && operand->dtype.lanes == dtype.lanes)
        return expr_broadcast(context, cast_scalar(context, element, operand->operand),
                              dtype.lanes);
    if (operand->kind == EXPR_RAMP && operand->dtype.lanes == dtype.lanes &&
        dtype_is_integer(dtype))
        return expr_ramp(context, cast_scalar(context, element, operand->ramp.base),
                         cast_scalar(context, element, operand->ramp.stride), dtype.lanes);
    return expr_cast(context, dtype, operand);
}

// Of two dtypes, the one of higher rank wins. Two of one rank meet only if they are the same, or
// are told apart by width.
static int promotion_rank(DType dtype) {
    if (dtype.code == DTYPE_FLOAT)
        return 1000;
    if (dtype_is_float(dtype))
        return 500 + dtype.bits;
    return dtype.code == DTYPE_BOOL ? 0 : 1;
}

static bool common_dtype(DType a, DType b, DType *common) {
    if (!dtype_is_number(a) || !dtype_is_number(b))
        return false;
    const int lead = promotion_rank(a) - promotion_rank(b);
    if (lead != 0)
        *common = lead > 0 ? a : b;
    else if (a.bits != b.bits)
        *common = a.bits > b.bits ? a : b;
    else if (dtype_is_integer(a) || a.code == b.code)
        *common = a.code == DTYPE_UINT ? a : b;
    else
        return false;
    return true;
}

bool fold_promote(Context *context, const Expr **left, const Expr **right) {
    const DType a = (*left)->dtype;
    const DType b = (*right)->dtype;
    if (expr_is_invalid(*left) || expr_is_invalid(*right))
        return false;
    if (dtype_equal(a, b) || dtype_is_unknown(a) || dtype_is_unknown(b))
        return true;
    const int lanes = a.lanes == 1 ? b.lanes : a.lanes;
    DType common;
    if ((b.lanes != 1 && b.lanes != lanes) || !common_dtype(a, b, &common)) {
        report_error(context, context->span, "%s and %s have no dtype in common",
                     dtype_name(a).text, dtype_name(b).text);
        return false;
    }
    *left = fold_cast(context, dtype_with_lanes(common, lanes), *left);
    *right = fold_cast(context, dtype_with_lanes(common, lanes), *right);
    return !expr_is_invalid(*left) && !expr_is_invalid(*right);
}

typedef enum {
    KEEP_NODE,
    GIVE_LEFT,
    GIVE_RIGHT,
    GIVE_ZERO,
    COMPUTE,
    DIVIDES_BY_ZERO,
    SHIFTS_TOO_FAR
} Folding;

static bool is_value(const Expr *expr, int value) {
    return expr_is_int(expr, value) || (expr->kind == EXPR_FLOAT && expr->real == value);
}

// Arithmetic on two constants is done for integers, float32 and float64.
static bool is_computable(const Expr *left, const Expr *right) {
    if (left->kind == EXPR_INT)
        return right->kind == EXPR_INT;
    return left->kind == EXPR_FLOAT && right->kind == EXPR_FLOAT &&
           left->dtype.code == DTYPE_FLOAT && left->dtype.bits >= 32;
}

static Folding product_outcome(const Expr *left, const Expr *right) {
    if (is_value(left, 1) || is_value(left, 0))
        return is_value(left, 1) ? GIVE_RIGHT : GIVE_LEFT;
    if (is_value(right, 1) || is_value(right, 0))
        return is_value(right, 1) ? GIVE_LEFT : GIVE_RIGHT;
    return KEEP_NODE;
}

static Folding arithmetic_outcome(ExprKind kind, const Expr *left, const Expr *right) {
    const bool divides = kind == EXPR_DIV || kind == EXPR_FLOOR_DIV;
    if (divides && is_value(right, 0))
        return DIVIDES_BY_ZERO;
    if (is_computable(left, right))
        return COMPUTE;
    if (divides)
        return is_value(left, 0) || is_value(right, 1) ? GIVE_LEFT : KEEP_NODE;
    if (kind == EXPR_MUL)
        return product_outcome(left, right);
    if (kind == EXPR_ADD && is_value(left, 0))
        return GIVE_RIGHT;
    return is_value(right, 0) ? GIVE_LEFT : KEEP_NODE;
}

static Folding remainder_outcome(ExprKind kind, const Expr *left, const Expr *right) {
    const bool constants = left->kind == EXPR_INT && right->kind == EXPR_INT;
    if (expr_is_int(right, 0))
        return DIVIDES_BY_ZERO;
    if (!dtype_is_index(left->dtype))
        return constants && kind == EXPR_FLOOR_MOD && left->dtype.code == DTYPE_UINT ? COMPUTE
                                                                                     : KEEP_NODE;
    if (constants)
        return COMPUTE;
    return expr_is_int(left, 0) || expr_is_int(right, 1) ? GIVE_ZERO : KEEP_NODE;
}

static Folding bitwise_outcome(ExprKind kind, const Expr *left, const Expr *right) {
    if (!dtype_is_index(left->dtype) || right->kind != EXPR_INT)
        return KEEP_NODE;
    const bool shifts = kind == EXPR_SHIFT_LEFT || kind == EXPR_SHIFT_RIGHT;
    if (shifts && (right->integer < 0 || right->integer >= left->dtype.bits))
        return SHIFTS_TOO_FAR;
    if (left->kind == EXPR_INT)
        return COMPUTE;
    return shifts && right->integer == 0 ? GIVE_LEFT : KEEP_NODE;
}

static Folding logical_outcome(ExprKind kind, const Expr *left, const Expr *right) {
    const int64_t neutral = kind == EXPR_AND;
    if (left->dtype.code != DTYPE_BOOL)
        return KEEP_NODE;
    if (left->kind == EXPR_INT)
        return left->integer == neutral ? GIVE_RIGHT : GIVE_LEFT;
    if (right->kind == EXPR_INT)
        return right->integer == neutral ? GIVE_LEFT : GIVE_RIGHT;
    return KEEP_NODE;
}

static Folding outcome(ExprKind kind, const Expr *left, const Expr *right) {
    const bool chooses = kind == EXPR_MIN || kind == EXPR_MAX;
    if (!expr_is_constant(left) && !expr_is_constant(right)) {
        const bool same = chooses && left->kind == EXPR_VAR && expr_same(left, right);
        return same ? GIVE_LEFT : KEEP_NODE;
    }
    if (!dtype_equal(left->dtype, right->dtype))
        return KEEP_NODE;
    if (chooses || expr_kind_is_comparison(kind))
        return left->kind == right->kind ? COMPUTE : KEEP_NODE;
    if (kind == EXPR_MOD || kind == EXPR_FLOOR_MOD)
        return remainder_outcome(kind, left, right);
    if (kind == EXPR_AND || kind == EXPR_OR)
        return logical_outcome(kind, left, right);
    return expr_kind_is_bitwise(kind) ? bitwise_outcome(kind, left, right)
                                      : arithmetic_outcome(kind, left, right);
}

static const Expr *compute(Context *context, ExprKind kind, const Expr *left, const Expr *right) {
    const DType dtype = expr_kind_is_comparison(kind) ? BOOL_DTYPE : left->dtype;
    if (left->kind == EXPR_INT) {
        int64_t integer = 0;
        scalar_integer(kind, left->dtype, left->integer, right->integer, &integer);
        if (integer < dtype_min(dtype)) // a uint64 that no constant can hold
            return expr_binary(context, kind, left, right);
        return expr_int(context, dtype, integer);
    }
    double real = 0;
    scalar_real(kind, left->dtype, left->real, right->real, &real);
    return dtype_is_float(dtype) ? expr_float(context, dtype, real) : expr_bool(context, real != 0);
}

const Expr *fold_binary(Context *context, ExprKind kind, const Expr *left, const Expr *right) {
    if (!fold_promote(context, &left, &right))
        return expr_invalid(context);
    switch (outcome(kind, left, right)) {
    case KEEP_NODE:
        break;
    case GIVE_LEFT:
        return left;
    case GIVE_RIGHT:
        return right;
    case GIVE_ZERO:
        return expr_int(context, left->dtype, 0);
    case COMPUTE:
        return compute(context, kind, left, right);
    case DIVIDES_BY_ZERO:
        return expr_refuse(context, "division by zero");
    case SHIFTS_TOO_FAR:
        return expr_refuse(context, "%s cannot be shifted by %" PRId64 " bits",
                           dtype_name(left->dtype).text, right->integer);
    }
    return expr_binary(context, kind, left, right);
}

bool fold_keeps(const Expr *binary) {
    const bool floors = binary->kind == EXPR_FLOOR_DIV || binary->kind == EXPR_FLOOR_MOD;
    if (floors && dtype_is_number(binary->dtype) && !dtype_is_integer(binary->dtype))
        return false; // TVM's // and % take only integers
    return outcome(binary->kind, binary->binary.left, binary->binary.right) == KEEP_NODE;
}

const Expr *fold_not(Context *context, const Expr *operand) {
    if (operand->kind == EXPR_INT && operand->dtype.code == DTYPE_BOOL)
        return expr_bool(context, !operand->integer);
    return expr_unary(context, EXPR_NOT, operand);
}

const Expr *fold_if_then_else(Context *context, const Expr *condition, const Expr *if_true,
                              const Expr *if_false) {
    if (!fold_promote(context, &if_true, &if_false))
        return expr_invalid(context);
    if (condition->kind == EXPR_INT && condition->dtype.code == DTYPE_BOOL)
        return condition->integer ? if_true : if_false;
    return expr_choice(context, EXPR_IF_THEN_ELSE, condition, if_true, if_false);
}
