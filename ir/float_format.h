// The bits of every floating-point dtype, from float64 down to float4.
#ifndef IR_FLOAT_FORMAT_H
#define IR_FLOAT_FORMAT_H

#include "ir/type.h"

// Rounds to the nearest value, and a tie to the even one. A value that is too large becomes
// infinity; or NaN, in a format that has no infinity; or the largest, in one that has neither.
uint64_t float_encode(DType dtype, double value);

double float_decode(DType dtype, uint64_t bits);

static inline double float_round(DType dtype, double value) {
    return float_decode(dtype, float_encode(dtype, value));
}

#endif
