// An integer expression as a constant plus a sum of coefficients times atoms. An atom is any
// expression that is not a sum, a multiple or a widening cast. Nothing is simplified here.
#ifndef LOWER_GPU_LINEAR_H
#define LOWER_GPU_LINEAR_H

#include "ir/expr.h"

typedef struct {
    int64_t coefficient; // never 0
    const Expr *atom;
} LinearTerm;

// The zero value is 0. No atom is in it twice.
typedef struct {
    LinearTerm *items;
    size_t count, capacity;
    int64_t constant;
} Linear;

Linear linear_of(Context *context, const Expr *expr);

// Adds expr * scale.
void linear_add(Context *context, Linear *linear, const Expr *expr, int64_t scale);

int64_t linear_coefficient(const Linear *linear, const Expr *atom);

// Whether they differ by a constant at most.
bool linear_same_terms(const Linear *a, const Linear *b);

const Expr *linear_write(Context *context, const Linear *linear, DType dtype);

#endif
