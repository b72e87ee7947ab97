// Arithmetic on single values as the target does it, for the constant folder and the check.
#ifndef IR_SCALAR_H
#define IR_SCALAR_H

#include "ir/expr.h"

// Cuts a value to the width of an integer or bool dtype. A uint64 keeps its bit pattern.
int64_t scalar_wrap(DType dtype, int64_t value);

// Applies a binary kind to two values of an integer or bool dtype, and wraps the result. Returns
// false where there is none: a division by zero, or a shift by less than 0 or the width or more.
bool scalar_integer(ExprKind kind, DType dtype, int64_t left, int64_t right, int64_t *result);

// The same for floating point, rounded to float32 when that is the dtype. A comparison gives 0 or
// 1. Returns false for a kind that has no meaning there.
bool scalar_real(ExprKind kind, DType dtype, double left, double right, double *result);

#endif
