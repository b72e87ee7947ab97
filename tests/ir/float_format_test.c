// Every bit pattern of every narrow format, and every point half way between two of them.
#include <math.h>

#include "ir/float_format.h"
#include "tests/support/fixture.h"

typedef enum { TO_INFINITY, TO_NAN, TO_LARGEST } Overflow;

// As numpy and ml_dtypes give them: the least and the greatest positive value, and the bits of 1.
static const struct {
    const char *name;
    double least, greatest;
    uint64_t one;
    int nans; // how many patterns
    Overflow overflow;
} FORMATS[] = {
    {"float16", 0x1p-24, 65504, 0x3c00, 2046, TO_INFINITY},
    {"bfloat16", 0x1p-133, 0x1.fep127, 0x3f80, 254, TO_INFINITY},
    {"float8_e3m4", 0x1p-6, 15.5, 0x30, 30, TO_INFINITY},
    {"float8_e4m3", 0x1p-9, 240, 0x38, 14, TO_INFINITY},
    {"float8_e4m3b11fnuz", 0x1p-13, 30, 0x58, 1, TO_NAN},
    {"float8_e4m3fn", 0x1p-9, 448, 0x38, 2, TO_NAN},
    {"float8_e4m3fnuz", 0x1p-10, 240, 0x40, 1, TO_NAN},
    {"float8_e5m2", 0x1p-16, 57344, 0x3c, 6, TO_INFINITY},
    {"float8_e5m2fnuz", 0x1p-17, 57344, 0x40, 1, TO_NAN},
    {"float6_e2m3fn", 0.125, 7.5, 0x08, 0, TO_LARGEST},
    {"float6_e3m2fn", 0.0625, 28, 0x0c, 0, TO_LARGEST},
    {"float4_e2m1fn", 0.5, 6, 0x2, 0, TO_LARGEST},
};

static DType named(const char *name) {
    DType dtype;
    cr_assert(dtype_parse(text_of(name), &dtype));
    return dtype;
}

Test(float_format, has_the_landmarks_of_each_format) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        const DType dtype = named(FORMATS[i].name);
        const double greatest = FORMATS[i].greatest, beyond = float_round(dtype, -2 * greatest);
        int nans = 0;
        for (uint64_t bits = 0; bits >> dtype.bits == 0; bits++)
            nans += isnan(float_decode(dtype, bits)) != 0;
        cr_expect(float_decode(dtype, 1) == FORMATS[i].least && nans == FORMATS[i].nans &&
                      float_encode(dtype, 1) == FORMATS[i].one &&
                      float_round(dtype, greatest) == greatest,
                  "%s", FORMATS[i].name);
        cr_expect(FORMATS[i].overflow == TO_NAN
                      ? isnan(beyond)
                      : beyond == (FORMATS[i].overflow == TO_LARGEST ? -greatest : -HUGE_VAL),
                  "%s", FORMATS[i].name);
    }
}

static bool rounds_between(DType dtype, uint64_t bits) {
    const double low = float_decode(dtype, bits), high = float_decode(dtype, bits + 1);
    const double middle = (low + high) / 2;
    return low < high && float_encode(dtype, low) == bits && float_round(dtype, -high) == -high &&
           float_encode(dtype, nextafter(middle, low)) == bits &&
           float_encode(dtype, middle) == bits + bits % 2 &&
           float_encode(dtype, nextafter(middle, high)) == bits + 1;
}

Test(float_format, rounds_to_the_nearest_and_a_tie_to_even) {
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        const DType dtype = named(FORMATS[i].name);
        for (uint64_t bits = 0; float_decode(dtype, bits) < FORMATS[i].greatest; bits++)
            if (!rounds_between(dtype, bits))
                cr_assert_fail("%s, above the bits %#x", FORMATS[i].name, (unsigned)bits);
    }
}

Test(float_format, e8m0_is_a_power_of_two) {
    const DType dtype = named("float8_e8m0fnu");
    for (int bits = 0; bits < 255; bits++) {
        cr_assert(float_decode(dtype, (uint64_t)bits) == ldexp(1, bits - 127));
        cr_assert_eq(float_encode(dtype, ldexp(1, bits - 127)), (uint64_t)bits);
    }
    cr_assert(isnan(float_decode(dtype, 255)) && isnan(float_round(dtype, -1)));
}
