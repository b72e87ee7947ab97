#include "ir/scalar.h"

#include <math.h>

int64_t scalar_wrap(DType dtype, int64_t value) {
    if (dtype.code == DTYPE_BOOL)
        return value != 0;
    if (dtype.bits >= 64 || dtype.bits == 0)
        return value;
    const uint64_t sign = (uint64_t)1 << (dtype.bits - 1);
    const uint64_t low = (uint64_t)value & (2 * sign - 1);
    return (int64_t)(dtype.code == DTYPE_INT ? (low ^ sign) - sign : low);
}

static bool is_less(DType dtype, int64_t a, int64_t b) {
    return dtype.code == DTYPE_UINT ? (uint64_t)a < (uint64_t)b : a < b;
}

// The divisor is not 0.
static int64_t divide(ExprKind kind, DType dtype, int64_t dividend, int64_t divisor) {
    const bool wants_quotient = kind == EXPR_DIV || kind == EXPR_FLOOR_DIV;
    if (dtype.code == DTYPE_UINT)
        return (int64_t)(wants_quotient ? (uint64_t)dividend / (uint64_t)divisor
                                        : (uint64_t)dividend % (uint64_t)divisor);
    if (divisor == -1) // C leaves INT64_MIN / -1 undefined
        return wants_quotient ? (int64_t)(0 - (uint64_t)dividend) : 0;

    int64_t quotient = dividend / divisor;
    int64_t remainder = dividend % divisor;
    const bool rounds_down = kind == EXPR_FLOOR_DIV || kind == EXPR_FLOOR_MOD;
    if (rounds_down && remainder != 0 && (remainder < 0) != (divisor < 0)) {
        quotient--;
        remainder += divisor;
    }
    return wants_quotient ? quotient : remainder;
}

static int64_t shift(ExprKind kind, DType dtype, int64_t value, int64_t distance) {
    if (kind == EXPR_SHIFT_LEFT)
        return (int64_t)((uint64_t)value << distance);
    return dtype.code == DTYPE_INT ? value >> distance : (int64_t)((uint64_t)value >> distance);
}

static bool compare(ExprKind kind, bool less, bool equal, bool greater) {
    const bool or_equal = equal && (kind == EXPR_EQ || kind == EXPR_LE || kind == EXPR_GE);
    return or_equal || (kind == EXPR_NE && !equal) ||
           (less && (kind == EXPR_LT || kind == EXPR_LE)) ||
           (greater && (kind == EXPR_GT || kind == EXPR_GE));
}

// Before it is wrapped.
static bool compute(ExprKind kind, DType dtype, int64_t left, int64_t right, int64_t *result) {
    const bool less = is_less(dtype, left, right);
    switch (kind) {
    case EXPR_ADD:
        *result = (int64_t)((uint64_t)left + (uint64_t)right);
        return true;
    case EXPR_SUB:
        *result = (int64_t)((uint64_t)left - (uint64_t)right);
        return true;
    case EXPR_MUL:
        *result = (int64_t)((uint64_t)left * (uint64_t)right);
        return true;
    case DIVISION_KINDS:
        if (right == 0)
            return false;
        *result = divide(kind, dtype, left, right);
        return true;
    case EXPR_MIN:
    case EXPR_MAX:
        *result = less == (kind == EXPR_MIN) ? left : right;
        return true;
    case EXPR_BIT_AND:
        *result = left & right;
        return true;
    case EXPR_BIT_OR:
        *result = left | right;
        return true;
    case EXPR_BIT_XOR:
        *result = left ^ right;
        return true;
    case EXPR_SHIFT_LEFT:
    case EXPR_SHIFT_RIGHT:
        if (right < 0 || right >= dtype.bits || right >= 64)
            return false;
        *result = shift(kind, dtype, left, right);
        return true;
    case COMPARISON_KINDS:
        *result = compare(kind, less, left == right, is_less(dtype, right, left));
        return true;
    case EXPR_AND:
        *result = left && right;
        return true;
    case EXPR_OR:
        *result = left || right;
        return true;
    case LEAF_KINDS:
    case COMPOUND_KINDS:
    case ARGUMENT_KINDS:
        break;
    }
    return false;
}

bool scalar_integer(ExprKind kind, DType dtype, int64_t left, int64_t right, int64_t *result) {
    if (!compute(kind, dtype, left, right, result))
        return false;
    if (!expr_kind_is_comparison(kind))
        *result = scalar_wrap(dtype, *result);
    return true;
}

static double rounded(DType dtype, double value) {
    return dtype.code == DTYPE_FLOAT && dtype.bits == 32 ? (double)(float)value : value;
}

bool scalar_real(ExprKind kind, DType dtype, double left, double right, double *result) {
    if (expr_kind_is_comparison(kind)) {
        *result = compare(kind, (left < right), left == right, (left > right));
        return true;
    }
    const double a = rounded(dtype, left);
    const double b = rounded(dtype, right);
    switch (kind) {
    case EXPR_ADD:
        *result = rounded(dtype, a + b);
        return true;
    case EXPR_SUB:
        *result = rounded(dtype, a - b);
        return true;
    case EXPR_MUL:
        *result = rounded(dtype, a * b);
        return true;
    case EXPR_DIV:
        *result = rounded(dtype, a / b);
        return true;
    case EXPR_FLOOR_DIV:
        *result = floor(rounded(dtype, a / b));
        return true;
    case EXPR_MIN:
        *result = right < left ? right : left;
        return true;
    case EXPR_MAX:
        *result = left < right ? right : left;
        return true;
    case LEAF_KINDS:
    case BITWISE_KINDS:
    case COMPARISON_KINDS:
    case COMPOUND_KINDS:
    case ARGUMENT_KINDS:
    case EXPR_MOD:
    case EXPR_FLOOR_MOD:
    case EXPR_AND:
    case EXPR_OR:
        break;
    }
    return false;
}
