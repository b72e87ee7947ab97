#include <math.h>

#include "ir/float_format.h"
#include "run/show.h"
#include "tests/support/fixture.h"

static const char *shown(DType dtype, double value) {
    uint64_t bits = float_encode(dtype, value);
    Array *array = array_borrow(dtype, NULL, 0, &bits);
    const char *text = test_sprintf("%s", element_text(array, 0).text);
    array_free(array);
    return text;
}

Test(show, a_float_has_the_fewest_digits_of_its_dtype) {
    assert_text(shown(FLOAT32_DTYPE, 0.1), "0.1");
    assert_text(shown(FLOAT32_DTYPE, 1.0 / 3), "0.33333334");
    assert_text(shown(FLOAT64_DTYPE, 1.0 / 3), "0.3333333333333333");
    assert_text(shown((DType){DTYPE_FLOAT, 16, 1}, 1.0 / 3), "0.3333");
    assert_text(shown(FLOAT32_DTYPE, -INFINITY), "-inf");
    assert_text(shown(FLOAT32_DTYPE, NAN), "nan");
}

Test(show, a_whole_number_has_plain_digits) {
    assert_text(shown((DType){DTYPE_BFLOAT, 16, 1}, 2048), "2048.");
    assert_text(shown(FLOAT32_DTYPE, 16777216), "16777216.");
    assert_text(shown(FLOAT32_DTYPE, -0.0), "-0.");
    assert_text(shown(FLOAT32_DTYPE, 1e30), "1e+30");
}

static const char *counting(const int64_t *shape, size_t rank) {
    Array *array = array_new(INT32_DTYPE, shape, rank);
    for (size_t i = 0; i < array->count; i++)
        array_put_bits(array, i, i);
    Writer out = {0};
    write_array(&out, array);
    array_free(array);
    return test_take(&out);
}

Test(show, a_large_array_shows_its_edges) {
    assert_text(counting((int64_t[]){1000}, 1), "[  0   1   2 ... 997 998 999]\n");
    assert_text(counting((int64_t[]){200, 1, 2}, 3), "[[[  0   1]]\n\n ...\n\n [[398 399]]]\n");
}

Test(show, a_long_row_is_wrapped) {
    assert_contains(counting((int64_t[]){40}, 1), " 31 32\n 33 34 ");
}
