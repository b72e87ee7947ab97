// Interval arithmetic. The ends saturate: INT64_MIN and INT64_MAX act as the two infinities.
#include "ir/arith/bounds.h"

#include "ir/scalar.h"

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static bool is_infinite(int64_t end) {
    return end == INT64_MIN || end == INT64_MAX;
}

static int64_t add_ends(int64_t a, int64_t b) {
    if (is_infinite(a) || is_infinite(b))
        return is_infinite(a) ? a : b;
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        return a < 0 ? INT64_MIN : INT64_MAX;
    return sum;
}

static int64_t multiply_ends(int64_t a, int64_t b) {
    if (a == 0 || b == 0)
        return 0;
    int64_t product;
    if (is_infinite(a) || is_infinite(b) || __builtin_mul_overflow(a, b, &product))
        return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return product;
}

static Bounds scaled(Bounds a, int64_t scale) {
    const int64_t from = multiply_ends(a.min, scale), to = multiply_ends(a.max, scale);
    return scale < 0 ? bounds_between(to, from) : bounds_between(from, to);
}

static Bounds negated(Bounds a) {
    return scaled(a, -1);
}

static int64_t magnitude(Bounds a) {
    return larger(a.max, negated(a).max);
}

Bounds bounds_of_dtype(DType dtype) {
    if (dtype.code == DTYPE_BOOL)
        return (Bounds){0, 1};
    if (dtype_is_integer(dtype) && dtype_wraps(dtype))
        return (Bounds){dtype_min(dtype), dtype_max(dtype)};
    return NO_BOUNDS;
}

bool bounds_fit(Bounds bounds, DType dtype) {
    return bounds_are_finite(bounds) && bounds.min >= dtype_min(dtype) &&
           bounds.max <= dtype_max(dtype);
}

Bounds bounds_union(Bounds a, Bounds b) {
    return (Bounds){smaller(a.min, b.min), larger(a.max, b.max)};
}

Bounds bounds_intersect(Bounds a, Bounds b) {
    const Bounds both = {larger(a.min, b.min), smaller(a.max, b.max)};
    return both.min <= both.max ? both : a;
}

Bounds bounds_add_scaled(Bounds a, Bounds b, int64_t scale) {
    if (scale != 1)
        b = scaled(b, scale);
    return bounds_between(add_ends(a.min, b.min), add_ends(a.max, b.max));
}

static Bounds product(Bounds a, Bounds b) {
    return bounds_union(scaled(a, b.min), scaled(a, b.max));
}

static int64_t divide_ends(int64_t a, int64_t positive) {
    if (is_infinite(a))
        return a;
    return is_infinite(positive) ? -(a < 0) : floor_quotient(a, positive);
}

static Bounds floor_divided(Bounds a, Bounds b) {
    if (b.min < 0 && b.max > 0)
        return bounds_between(multiply_ends(magnitude(a), -1), magnitude(a));
    if (b.min < 0)
        return floor_divided(negated(a), negated(b));
    if (b.max == 0)
        return NO_BOUNDS;
    const int64_t least = larger(b.min, 1);
    return bounds_between(divide_ends(a.min, a.min < 0 ? least : b.max),
                          divide_ends(a.max, a.max < 0 ? b.max : least));
}

static Bounds floor_reduced(Bounds a, Bounds b) {
    if (b.min == 0 && b.max == 0)
        return NO_BOUNDS;
    if (b.min == b.max && b.min > 0 && bounds_are_finite(a) &&
        floor_quotient(a.min, b.min) == floor_quotient(a.max, b.min))
        return (Bounds){floor_remainder(a.min, b.min), floor_remainder(a.max, b.min)};
    const Bounds all = {b.min < 0 ? add_ends(b.min, 1) : 0, b.max > 0 ? add_ends(b.max, -1) : 0};
    return a.min >= 0 ? (Bounds){all.min, smaller(all.max, a.max)} : all;
}

// Rounding toward zero gives the floor, or one more where the quotient is negative.
static Bounds truncated(Bounds a, Bounds b) {
    const Bounds floor = floor_divided(a, b);
    return (Bounds){floor.min, floor.max < 0 ? floor.max + 1 : floor.max};
}

static Bounds truncation_left(Bounds a, Bounds b) {
    if (magnitude(b) == 0)
        return NO_BOUNDS;
    const Bounds sizes = {0, add_ends(magnitude(b), -1)};
    return (Bounds){larger(negated(sizes).min, smaller(a.min, 0)),
                    smaller(sizes.max, larger(a.max, 0))};
}

static Bounds masked(Bounds a, Bounds b) {
    if (a.min < 0 && b.min < 0)
        return NO_BOUNDS;
    return (Bounds){0, smaller(a.min < 0 ? INT64_MAX : a.max, b.min < 0 ? INT64_MAX : b.max)};
}

// | and ^ set no bit above the highest of their operands.
static Bounds mixed(Bounds a, Bounds b) {
    if (a.min < 0 || b.min < 0)
        return NO_BOUNDS;
    const uint64_t bits = (uint64_t)a.max | (uint64_t)b.max;
    return (Bounds){0, bits == 0 ? 0 : (int64_t)(UINT64_MAX >> __builtin_clzll(bits))};
}

static Bounds shifted(ExprKind kind, Bounds a, Bounds count) {
    enum { LARGEST_SHIFT = 62 };
    if (count.max < 0 || count.min > LARGEST_SHIFT)
        return NO_BOUNDS;
    const Bounds power = {INT64_C(1) << larger(count.min, 0),
                          count.max > LARGEST_SHIFT ? INT64_MAX : INT64_C(1) << count.max};
    return kind == EXPR_SHIFT_LEFT ? product(a, power) : floor_divided(a, power);
}

Bounds bounds_binary(ExprKind kind, Bounds a, Bounds b) {
    const bool cannot_wrap =
        !expr_kind_is_ring(kind) && kind != EXPR_SHIFT_LEFT && kind != EXPR_SHIFT_RIGHT;
    int64_t value;
    if (cannot_wrap && a.min == a.max && b.min == b.max &&
        scalar_integer(kind, INT64_DTYPE, a.min, b.min, &value))
        return bounds_exactly(value);

    switch (kind) {
    case EXPR_ADD:
        return bounds_add_scaled(a, b, 1);
    case EXPR_SUB:
        return bounds_add_scaled(a, b, -1);
    case EXPR_MUL:
        return product(a, b);
    case EXPR_DIV:
        return truncated(a, b);
    case EXPR_MOD:
        return truncation_left(a, b);
    case EXPR_FLOOR_DIV:
        return floor_divided(a, b);
    case EXPR_FLOOR_MOD:
        return floor_reduced(a, b);
    case EXPR_MIN:
        return (Bounds){smaller(a.min, b.min), smaller(a.max, b.max)};
    case EXPR_MAX:
        return (Bounds){larger(a.min, b.min), larger(a.max, b.max)};
    case EXPR_BIT_AND:
        return masked(a, b);
    case EXPR_BIT_OR:
    case EXPR_BIT_XOR:
        return mixed(a, b);
    case EXPR_SHIFT_LEFT:
    case EXPR_SHIFT_RIGHT:
        return shifted(kind, a, b);
    case COMPARISON_KINDS:
    case EXPR_AND:
    case EXPR_OR:
    case LEAF_KINDS:
    case COMPOUND_KINDS:
    case ARGUMENT_KINDS:
        break;
    }
    return NO_BOUNDS;
}

int64_t common_divisor(int64_t a, int64_t b) {
    while (b != 0) {
        const int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a < 0 ? -a : a;
}
