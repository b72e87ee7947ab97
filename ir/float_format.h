// The bits of every floating-point dtype, from float64 down to float4.
#ifndef IR_FLOAT_FORMAT_H
#define IR_FLOAT_FORMAT_H

#include "ir/type.h"

#define FLOAT16_DTYPE ((DType){DTYPE_FLOAT, 16, 1})

// Rounds to the nearest value, and a tie to the even one. A value that is too large becomes
// infinity; or NaN, in a format that has no infinity; or the largest, in one that has neither.
uint64_t float_encode(DType dtype, double value);

double float_decode(DType dtype, uint64_t bits);

// float16 is common enough in kernels to have a short way for its normal numbers.
static inline double half_decode(uint16_t bits) {
    const uint64_t magnitude = bits & 0x7fffU;
    if (magnitude - 0x400 >= 0x7800)
        return magnitude ? float_decode(FLOAT16_DTYPE, bits) : bits ? -0.0 : 0.0;
    const uint64_t wide = (uint64_t)(bits >> 15) << 63 | (magnitude + ((1023 - 15) << 10)) << 42;
    double value;
    memcpy(&value, &wide, sizeof value);
    return value;
}

// Of a value that a float16 can hold.
static inline uint64_t half_encode(double value) {
    uint64_t wide;
    memcpy(&wide, &value, sizeof wide);
    const uint64_t magnitude = (wide << 1 >> 43) - ((1023 - 15) << 10);
    if (magnitude - 0x400 >= 0x7800)
        return value == 0 ? wide >> 48 : float_encode(FLOAT16_DTYPE, value);
    return wide >> 63 << 15 | magnitude;
}

static inline double half_round(double value) {
    const double magnitude = value < 0 ? -value : value;
    if (!(magnitude >= 0x1p-14 && magnitude <= 65504))
        return magnitude == 0 ? value
                              : float_decode(FLOAT16_DTYPE, float_encode(FLOAT16_DTYPE, value));
    const uint64_t dropped = (UINT64_C(1) << 42) - 1;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + dropped / 2 + (bits >> 42 & 1)) & ~dropped;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double float_round(DType dtype, double value) {
    return float_decode(dtype, float_encode(dtype, value));
}

#endif
