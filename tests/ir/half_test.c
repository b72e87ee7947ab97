// The short ways for float16 agree with the general one.
#include <math.h>

#include "ir/float_format.h"
#include "tests/support/fixture.h"

static bool same(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b);
}

Test(half, agrees_on_every_value_and_every_tie) {
    for (uint32_t bits = 0; bits <= UINT16_MAX; bits++) {
        const double value = float_decode(FLOAT16_DTYPE, bits);
        const double tie = (value + float_decode(FLOAT16_DTYPE, bits + 1)) / 2;
        const double near[] = {value, tie, nextafter(tie, 0), nextafter(tie, 2 * tie), value * 1.5};
        bool agrees = same(half_decode((uint16_t)bits), value) &&
                      half_encode(value) == float_encode(FLOAT16_DTYPE, value);
        for (size_t i = 0; i < COUNT_OF(near); i++)
            agrees &= same(half_round(near[i]), float_round(FLOAT16_DTYPE, near[i]));
        if (!agrees)
            cr_assert_fail("at %#x", bits);
    }
}
