#include "ir/type.h"
#include "tests/support/fixture.h"

static DType dtype_named(const char *name) {
    DType dtype;
    cr_assert(dtype_parse(text_of(name), &dtype), "%s is not read", name);
    return dtype;
}

Test(dtype, has_a_name_in_script_only_if_tvm_does) {
    static const char *const names[] = {"bool",   "uint8x64", "float16x2",  "bfloat16",
                                        "boolx4", "int4",     "bfloat16x2", "int8x3"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        DType dtype;
        cr_assert(dtype_parse(text_of(names[i]), &dtype));
        cr_expect_eq(dtype_has_script_name(dtype), i < 4, "%s", names[i]);
    }
}

Test(dtype, prints_as_it_is_read) {
    static const char *const names[] = {
        "bool",   "boolx4",        "int4",          "uint64",          "float16x8",      "bfloat16",
        "handle", "int8xvscalex4", "float8_e4m3fn", "float8_e4m3fnuz", "float4_e2m1fnx2"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_text(dtype_name(dtype_named(names[i])).text, names[i]);
    assert_text(dtype_name(dtype_named("e5m2_float8")).text, "float8_e5m2");
}

Test(dtype, refuses_near_misses) {
    static const char *const names[] = {"int0",        "int32x", "int32x0",
                                        "int32x99999", "int 8",  "floaty"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        cr_expect_not(dtype_parse(text_of(names[i]), &(DType){0}), "%s is read", names[i]);
}

Test(dtype, knows_its_range) {
    cr_expect_eq(dtype_min(dtype_named("int4")), -8);
    cr_expect_eq(dtype_max(dtype_named("uint16")), 65535);
    cr_expect_eq(dtype_min(dtype_named("int64")), INT64_MIN);
    cr_expect_eq(dtype_float_max(dtype_named("float16")), 65504.0);
    cr_expect_eq(dtype_float_max(dtype_named("float8_e4m3fn")), 448.0);
    cr_expect_eq(dtype_total_bits(dtype_named("float4_e2m1fnx2")), 8);
}
