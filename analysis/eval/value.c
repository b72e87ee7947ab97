#include "analysis/eval/value.h"

#include <math.h>

#include "ir/scalar.h"

static bool fits_integer(double real) {
    return fabs(real) < 0x1p63;
}

int64_t value_integer(Value value) {
    if (value.kind == VALUE_REAL)
        return fits_integer(value.real) ? (int64_t)value.real : 0;
    return value.kind == VALUE_POINTER ? 1 : value.integer;
}

double value_real(Value value) {
    return value.kind == VALUE_REAL ? value.real : (double)value_integer(value);
}

Value value_of_real(DType dtype, double real) {
    const bool single = dtype.code == DTYPE_FLOAT && dtype.bits == 32;
    const Value value = {.real = single ? (double)(float)real : real, .kind = VALUE_REAL};
    // The folder turns x * 0.0 into 0.0, so nothing may depend on how a NaN travels.
    return isnan(real) ? value_doubted(value, DOUBT_UNDEFINED) : value;
}

static Value overflowed(Arena *arena, Value wrapped, Overflow overflow) {
    if (!wrapped.overflow)
        wrapped.overflow = arena_copy(arena, &overflow, sizeof overflow);
    return value_doubted(wrapped, DOUBT_UNDEFINED);
}

static bool overflows_int64(ExprKind kind, int64_t left, int64_t right) {
    int64_t result;
    return (kind == EXPR_ADD && __builtin_add_overflow(left, right, &result)) ||
           (kind == EXPR_SUB && __builtin_sub_overflow(left, right, &result)) ||
           (kind == EXPR_MUL && __builtin_mul_overflow(left, right, &result));
}

static Value integer_binary(Arena *arena, const Expr *expr, DType dtype, Value left, Value right) {
    const int64_t a = value_integer(left);
    const int64_t b = value_integer(right);
    Value result = value_resting_on(value_resting_on(value_of_integer(0), left), right);
    if (!scalar_integer(expr->kind, dtype, a, b, &result.integer))
        return value_doubted(result, DOUBT_UNDEFINED);
    if (!dtype_is_index(dtype) || (expr->kind > EXPR_MUL && expr->kind != EXPR_SHIFT_LEFT))
        return result;
    if (overflows_int64(expr->kind, a, b))
        return value_doubted(result, DOUBT_UNDEFINED);
    int64_t exact = result.integer;
    scalar_integer(expr->kind, INT64_DTYPE, a, b, &exact);
    return exact == result.integer
               ? result
               : overflowed(arena, result, (Overflow){expr, left, right, exact});
}

static Value real_binary(ExprKind kind, DType dtype, Value left, Value right) {
    double real;
    Value result;
    if (!scalar_real(kind, dtype, value_real(left), value_real(right), &real))
        result = value_noise(dtype, hash_mix(value_hash(left), value_hash(right)), 2);
    else if (expr_kind_is_comparison(kind))
        result = value_of_integer(real != 0);
    else
        result = value_of_real(dtype, real);
    return value_resting_on(value_resting_on(result, left), right);
}

Value value_binary(Arena *arena, const Expr *expr, Value left, Value right) {
    DType dtype = dtype_element(expr->binary.left->dtype);
    if (!dtype_is_number(dtype))
        dtype = dtype_element(expr->binary.right->dtype);
    if (!dtype_is_number(dtype)) {
        dtype = INT64_DTYPE;
        left = value_doubted(left, DOUBT_DATA);
    }
    return dtype_is_float(dtype) ? real_binary(expr->kind, dtype, left, right)
                                 : integer_binary(arena, expr, dtype, left, right);
}

Value value_cast(Arena *arena, const Expr *expr, Value operand) {
    const DType dtype = dtype_element(expr->dtype);
    if (!dtype_is_number(dtype))
        return operand;
    if (operand.kind == VALUE_POINTER)
        operand = value_doubted(operand, DOUBT_DATA);
    if (dtype_is_float(dtype))
        return value_resting_on(value_of_real(dtype, value_real(operand)), operand);
    if (dtype.code == DTYPE_BOOL)
        return value_resting_on(value_of_integer(value_real(operand) != 0), operand);

    const int64_t exact = value_integer(operand);
    const Value result = value_resting_on(value_of_integer(scalar_wrap(dtype, exact)), operand);
    const bool narrows = dtype_is_index(dtype) && expr->operand->dtype.code == DTYPE_INT;
    if (narrows && result.integer != exact)
        return overflowed(arena, result, (Overflow){expr, operand, value_of_integer(0), exact});
    return result;
}

Value value_noise(DType dtype, uint64_t seed, int64_t range) {
    if (!dtype_is_float(dtype)) {
        const uint64_t count = dtype.code == DTYPE_BOOL ? 2 : (uint64_t)range;
        return value_of_integer(scalar_wrap(dtype, (int64_t)(seed % count)));
    }
    // Near 1, so that long products stay finite and no term of a sum is lost in the others.
    const double size = 0.5 + (double)(seed >> 8 & 0xFFFF) / 65536;
    return value_of_real(dtype, seed % 4 == 0 ? -size : size);
}

uint64_t value_hash(Value value) {
    if (value.kind != VALUE_REAL || (fits_integer(value.real) && value.real == trunc(value.real)))
        return (uint64_t)value_integer(value);
    uint64_t bits;
    memcpy(&bits, &value.real, sizeof bits);
    return bits;
}

uint64_t hash_of_text(Text text) {
    uint64_t hash = 0;
    for (size_t i = 0; i < text.length; i++)
        hash = hash_mix(hash, (unsigned char)text.bytes[i]);
    return hash;
}
