// Every format but float8_e8m0fnu is a sign, an exponent and a fraction, with subnormal numbers.
// They differ in their widths, and in which patterns they give up to infinity and NaN.
#include "ir/float_format.h"

#include <math.h>

typedef enum {
    SPECIALS_IEEE,     // the top exponent is infinity or NaN
    SPECIALS_TOP_NAN,  // "fn": only all ones is NaN
    SPECIALS_ZERO_NAN, // "fnuz": what would be -0 is NaN
    SPECIALS_NONE,
} Specials;

typedef struct {
    int exponent_bits, fraction_bits, bias;
    Specials specials;
} FloatFormat;

static const FloatFormat FORMATS[DTYPE_CODE_COUNT] = {
    [DTYPE_FLOAT] = {5, 10, 15, SPECIALS_IEEE}, // float16: the wider ones are C's own
    [DTYPE_BFLOAT] = {8, 7, 127, SPECIALS_IEEE},
    [DTYPE_FLOAT8_E3M4] = {3, 4, 3, SPECIALS_IEEE},
    [DTYPE_FLOAT8_E4M3] = {4, 3, 7, SPECIALS_IEEE},
    [DTYPE_FLOAT8_E4M3B11FNUZ] = {4, 3, 11, SPECIALS_ZERO_NAN},
    [DTYPE_FLOAT8_E4M3FN] = {4, 3, 7, SPECIALS_TOP_NAN},
    [DTYPE_FLOAT8_E4M3FNUZ] = {4, 3, 8, SPECIALS_ZERO_NAN},
    [DTYPE_FLOAT8_E5M2] = {5, 2, 15, SPECIALS_IEEE},
    [DTYPE_FLOAT8_E5M2FNUZ] = {5, 2, 16, SPECIALS_ZERO_NAN},
    [DTYPE_FLOAT6_E2M3FN] = {2, 3, 1, SPECIALS_NONE},
    [DTYPE_FLOAT6_E3M2FN] = {3, 2, 3, SPECIALS_NONE},
    [DTYPE_FLOAT4_E2M1FN] = {2, 1, 1, SPECIALS_NONE},
};

// float8_e8m0fnu is a power of two and nothing else.
enum { POWER_BIAS = 127, POWER_NAN = 255 };

static uint64_t sign_bit(const FloatFormat *format) {
    return UINT64_C(1) << (format->exponent_bits + format->fraction_bits);
}

// The bits of the largest finite value, and those that stand for NaN.
typedef struct {
    uint64_t largest, nan;
} Landmarks;

static Landmarks extremes_of(const FloatFormat *format) {
    const uint64_t ones = sign_bit(format) - 1, unit = UINT64_C(1) << format->fraction_bits;
    switch (format->specials) {
    case SPECIALS_IEEE:
        return (Landmarks){ones - unit, ones - unit / 2 + 1};
    case SPECIALS_TOP_NAN:
        return (Landmarks){ones - 1, ones};
    case SPECIALS_ZERO_NAN:
        return (Landmarks){ones, ones + 1};
    case SPECIALS_NONE:
        break;
    }
    return (Landmarks){ones, ones + 1};
}

// The bits of a magnitude, if the exponent had no upper end.
static uint64_t round_magnitude(const FloatFormat *format, double magnitude) {
    const int lowest = 1 - format->bias;
    const int exponent = magnitude < ldexp(1, lowest) ? lowest : ilogb(magnitude);
    const double steps = nearbyint(ldexp(magnitude, format->fraction_bits - exponent));
    return ((uint64_t)(exponent - lowest) << format->fraction_bits) + (uint64_t)steps;
}

static uint64_t encode_narrow(const FloatFormat *format, double value) {
    const Landmarks marks = extremes_of(format);
    const uint64_t sign = signbit(value) ? sign_bit(format) : 0;
    if (isnan(value))
        return sign | marks.nan;
    const uint64_t bits = isinf(value) ? UINT64_MAX : round_magnitude(format, fabs(value));
    if (bits == 0 && format->specials == SPECIALS_ZERO_NAN)
        return 0;
    if (bits <= marks.largest)
        return sign | bits;
    return sign | (format->specials == SPECIALS_NONE ? marks.largest : marks.largest + 1);
}

static double decode_narrow(const FloatFormat *format, uint64_t bits) {
    const Landmarks marks = extremes_of(format);
    const uint64_t magnitude = bits & (sign_bit(format) - 1);
    const double sign = bits & sign_bit(format) ? -1 : 1;
    if (format->specials == SPECIALS_ZERO_NAN && magnitude == 0 && sign < 0)
        return NAN;
    if (format->specials == SPECIALS_IEEE && magnitude == marks.largest + 1)
        return sign * (double)INFINITY;
    if (magnitude > marks.largest)
        return copysign(NAN, sign);
    const uint64_t unit = UINT64_C(1) << format->fraction_bits;
    const int exponent = (int)(magnitude >> format->fraction_bits);
    const uint64_t steps = magnitude % unit + (exponent > 0 ? unit : 0);
    return sign * ldexp((double)steps,
                        (exponent > 0 ? exponent : 1) - format->bias - format->fraction_bits);
}

static uint64_t encode_power(double value) {
    if (!(value > 0) || isinf(value))
        return POWER_NAN;
    const int below = ilogb(value);
    const int exponent = below + (value >= ldexp(1.5, below)) + POWER_BIAS;
    if (exponent < 0)
        return 0;
    return exponent < POWER_NAN ? (uint64_t)exponent : POWER_NAN;
}

uint64_t float_encode(DType dtype, double value) {
    if (dtype.bits == 64) {
        uint64_t bits;
        memcpy(&bits, &value, sizeof bits);
        return bits;
    }
    if (dtype.bits == 32) {
        const float single = (float)value;
        uint32_t bits;
        memcpy(&bits, &single, sizeof bits);
        return bits;
    }
    return dtype.code == DTYPE_FLOAT8_E8M0FNU ? encode_power(value)
                                              : encode_narrow(&FORMATS[dtype.code], value);
}

double float_decode(DType dtype, uint64_t bits) {
    if (dtype.bits == 64) {
        double value;
        memcpy(&value, &bits, sizeof value);
        return value;
    }
    if (dtype.bits == 32) {
        const uint32_t low = (uint32_t)bits;
        float value;
        memcpy(&value, &low, sizeof value);
        return value;
    }
    if (dtype.code == DTYPE_FLOAT8_E8M0FNU)
        return bits == POWER_NAN ? (double)NAN : ldexp(1, (int)bits - POWER_BIAS);
    return decode_narrow(&FORMATS[dtype.code], bits);
}
