#include <math.h>

#include "run/made_up.h"
#include "tests/support/fixture.h"

enum { COUNT = 5000 };

static Array *made_up(const MadeUp *source, DType dtype, int64_t rows) {
    return array_new_lazy(dtype, (int64_t[]){rows, COUNT / rows}, 2, made_up_fill, source);
}

Test(made_up, floats_are_small_quarters_and_never_zero) {
    const DType dtypes[] = {
        FLOAT32_DTYPE, {DTYPE_FLOAT, 16, 1}, {DTYPE_BFLOAT, 16, 1}, {DTYPE_FLOAT8_E4M3FN, 8, 1}};
    for (size_t i = 0; i < COUNT_OF(dtypes); i++) {
        Array *array = made_up(&(MadeUp){i, RANGE_WIDE}, dtypes[i], 1);
        double sum = 0;
        for (size_t j = 0; j < COUNT; j++) {
            const double value = array_real(array, j);
            cr_assert(value != 0 && fabs(value) <= 8 && value * 4 == round(value * 4), "%g", value);
            sum += value;
        }
        cr_assert_lt(fabs(sum / COUNT), 0.1);
        array_free(array);
    }
}

Test(made_up, contents_follow_from_the_seed_and_not_the_shape_or_the_order) {
    Array *flat = made_up(&(MadeUp){1, RANGE_WIDE}, FLOAT32_DTYPE, 1);
    Array *rows = made_up(&(MadeUp){1, RANGE_WIDE}, FLOAT32_DTYPE, 50);
    Array *other = made_up(&(MadeUp){2, RANGE_WIDE}, FLOAT32_DTYPE, 1);
    size_t alike = 0;
    array_touch(flat, 0, COUNT * sizeof(float));
    for (size_t i = COUNT; i-- > 0;) {
        cr_assert_eq(array_bits(rows, i), array_bits(flat, i));
        cr_assert_eq(made_up_bits((MadeUp){1, RANGE_WIDE}, FLOAT32_DTYPE, i), array_bits(flat, i));
        alike += array_bits(other, i) == array_bits(flat, i);
    }
    cr_assert_lt(alike, COUNT / 5);
    array_free(flat);
    array_free(rows);
    array_free(other);
}

Test(made_up, integers_narrow_to_zeros) {
    const int64_t tops[] = {100, 31, COUNT - 1, 7, 3, 1, 1, 0};
    MadeUp source = {0, RANGE_WIDE};
    for (size_t step = 0; step < COUNT_OF(tops); step++) {
        Array *array = made_up(&source, INT32_DTYPE, 1);
        int64_t top = INT64_MIN;
        for (size_t i = 0; i < COUNT; i++) {
            cr_assert_geq(array_integer(array, i), step == 0 ? -100 : 0);
            top = array_integer(array, i) > top ? array_integer(array, i) : top;
        }
        cr_assert_eq(top, tops[step]);
        array_free(array);
        cr_assert_eq(range_narrow(&source.range), step + 1 < COUNT_OF(tops));
    }
}
