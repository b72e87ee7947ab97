// Intervals of integers. An end that int64 cannot hold becomes "no bound", so nothing here wraps.
#ifndef IR_ARITH_BOUNDS_H
#define IR_ARITH_BOUNDS_H

#include "ir/expr.h"

// Both ends are included. INT64_MIN and INT64_MAX stand for no bound.
typedef struct {
    int64_t min, max;
} Bounds;

#define NO_BOUNDS ((Bounds){INT64_MIN, INT64_MAX})

static inline bool bounds_are_finite(Bounds bounds) {
    return bounds.min != INT64_MIN && bounds.max != INT64_MAX;
}

static inline Bounds bounds_between(int64_t min, int64_t max) {
    return (Bounds){min == INT64_MAX ? min - 1 : min, max == INT64_MIN ? max + 1 : max};
}

static inline Bounds bounds_exactly(int64_t value) {
    return bounds_between(value, value);
}

// Whether arithmetic in this dtype is defined to wrap, and so cannot be taken for that of integers.
static inline bool dtype_wraps(DType dtype) {
    return dtype.code != DTYPE_INT || dtype.bits < 32;
}

// What the dtype alone says of a value: nothing, unless it wraps.
Bounds bounds_of_dtype(DType dtype);

// Whether the bounds are finite, and the integer dtype holds every value between them.
bool bounds_fit(Bounds bounds, DType dtype);

Bounds bounds_union(Bounds a, Bounds b);

// If they do not meet, no value gets here and any answer is true: it is then `a`.
Bounds bounds_intersect(Bounds a, Bounds b);

// a + b * scale
Bounds bounds_add_scaled(Bounds a, Bounds b, int64_t scale);

// For a binary kind that gives an integer. A divisor is taken not to be 0.
Bounds bounds_binary(ExprKind kind, Bounds a, Bounds b);

// The divisor is positive.
static inline int64_t floor_quotient(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

static inline int64_t floor_remainder(int64_t value, int64_t divisor) {
    const int64_t remainder = value % divisor;
    return remainder < 0 ? remainder + divisor : remainder;
}

// The greatest one, which is 0 only for two zeros. Neither number is INT64_MIN.
int64_t common_divisor(int64_t a, int64_t b);

#endif
