// The bytes here follow numpy's description of the format, and were checked against numpy.save.
#include "run/npy.h"
#include "run/show.h"
#include "tests/support/fixture.h"

static Text file_of(int version, const char *header, Text elements) {
    Writer file = {0};
    write_format(&file, "\x93NUMPY%c%c%c%c", version, 0, (int)strlen(header), 0);
    write_text(&file, version == 1 ? TEXT("") : TEXT("\0\0"));
    write_string(&file, header);
    write_text(&file, elements);
    const Text kept = arena_text(&test_context()->arena, writer_text(&file));
    writer_free(&file);
    return kept;
}

static const char *header_of(const char *descr, const char *order, const char *shape) {
    return test_sprintf("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n", descr, order, shape);
}

// Gives the dtype and the elements, or the error. A file on a disk tells its size, and a stream
// not.
static const char *read_from(Text bytes, bool on_disk) {
    FILE *file = on_disk ? tmpfile() : fmemopen(NULL, bytes.length + 1, "w+b");
    cr_assert(file && fwrite(bytes.bytes, 1, bytes.length, file) == bytes.length);
    cr_assert_eq(fseek(file, 0, SEEK_SET), 0);
    Array *array = npy_read(test_context(), file, "a.npy");
    (void)fclose(file);
    if (!array)
        return test_messages();
    Writer out = {0};
    write_format(&out, "%s ", dtype_name(array->dtype).text);
    write_array(&out, array);
    array_free(array);
    return test_take(&out);
}

static const char *read_bytes(Text bytes) {
    return read_from(bytes, true);
}

Test(npy, reads_every_version) {
    for (int version = 1; version <= 3; version++)
        assert_text(
            read_bytes(file_of(version, header_of("'<i2'", "False", "(2,)"), TEXT("\1\0\xFE\xFF"))),
            "int16 [ 1 -2]\n");
}

Test(npy, reads_either_byte_order) {
    assert_text(read_bytes(file_of(1, header_of("'>f4'", "False", "()"), TEXT("\x3F\xC0\0\0"))),
                "float32 1.5\n");
    assert_text(
        read_bytes(file_of(1, header_of("'>u8'", "False", "(1,)"), TEXT("\0\0\0\0\0\0\1\2"))),
        "uint64 [258]\n");
    assert_text(read_bytes(file_of(1, header_of("'|b1'", "False", "(2,)"), TEXT("\1\0"))),
                "bool [ True False]\n");
}

Test(npy, reads_fortran_order) {
    assert_text(read_bytes(file_of(1, header_of("'|u1'", "True", "(2, 3)"), TEXT("\1\4\2\5\3\6"))),
                "uint8 [[1 2 3]\n [4 5 6]]\n");
}

Test(npy, reads_headers_of_other_writers) {
    assert_text(read_bytes(file_of(
                    1, "{\"shape\":(1L,1L),\"descr\":\"i1\",\"fortran_order\":False}", TEXT("\7"))),
                "int8 [[7]]\n");
    assert_text(read_bytes(file_of(1, header_of("'<f8'", "False", "(0, 3)"), TEXT(""))),
                "float64 []\n");
}

Test(npy, names_what_is_wrong) {
    const char *plain = header_of("'<f4'", "False", "(2, 3)");
    const struct {
        Text bytes;
        const char *cause;
    } cases[] = {
        {TEXT(""), "'a.npy' is empty"},
        {TEXT("PK\3\4..."), "is a zip archive"},
        {TEXT("1.0, 2.0\n"), "is not a .npy file"},
        {TEXT("\x93NUM"), "is cut off inside its header"},
        {TEXT("\x93NUMPY\1\0\x40\0{'descr'"), "is cut off inside its header"},
        {TEXT("\x93NUMPY\2\0\0\0\0\1"), "has a header of 16777216 bytes"},
        {file_of(4, plain, TEXT("")), "of version 4"},
        {file_of(1, plain, TEXT("12345")), "is cut off: shape (2, 3) takes 24 bytes, and it has 5"},
        {file_of(1, header_of("'<c8'", "False", "()"), TEXT("")), "holds complex numbers ('<c8')"},
        {file_of(1, header_of("'|O'", "False", "()"), TEXT("")), "holds Python objects"},
        {file_of(1, header_of("[('x', '<f4')]", "False", "()"), TEXT("")), "holds records"},
        {file_of(1, header_of("'<f4'", "False", "(-1,)"), TEXT("")), "has a damaged header"},
        {file_of(1, "{'descr': '<f4', 'shape': ()}", TEXT("")), "has a damaged header"},
        {file_of(1, header_of("'<f4'", "False", "(99999999999, 99999999999)"), TEXT("")),
         "does not fit in memory"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (int on_disk = 0; on_disk < 2; on_disk++) {
            assert_contains(read_from(cases[i].bytes, on_disk), cases[i].cause);
            diagnostics_free(test_context()->diagnostics);
        }
    }
}

static Text written(DType dtype, void *elements) {
    char *bytes = arena_zeroed(&test_context()->arena, 256);
    FILE *file = fmemopen(bytes, 256, "wb");
    Array *array = array_borrow(dtype, (int64_t[]){2}, 1, elements);
    cr_assert(npy_write(file, array));
    const Text text = {bytes, (size_t)ftell(file)};
    (void)fclose(file);
    array_free(array);
    return text;
}

Test(npy, writes_what_numpy_writes) {
    const Text bytes = written(INT32_DTYPE, (int32_t[]){1, 2});
    const char *header =
        test_sprintf("%-117s\n", "{'descr': '<i4', 'fortran_order': False, 'shape': (2,), }");
    cr_assert(text_equal(bytes, file_of(1, header, TEXT("\1\0\0\0\2\0\0\0"))));
}

Test(npy, writes_narrow_floats_as_ml_dtypes_does) {
    uint16_t zeros[2] = {0};
    assert_contains(written((DType){DTYPE_BFLOAT, 16, 1}, zeros).bytes + 10, "'<V2'");
    assert_contains(written((DType){DTYPE_FLOAT8_E4M3FN, 8, 1}, zeros).bytes + 10, "'<V1'");
    assert_contains(written((DType){DTYPE_FLOAT8_E5M2, 8, 1}, zeros).bytes + 10, "'<f1'");
    assert_contains(written((DType){DTYPE_FLOAT4_E2M1FN, 4, 1}, zeros).bytes + 10, "'<V1'");
    assert_contains(written(BOOL_DTYPE, zeros).bytes + 10, "'|b1'");
}

Test(npy, takes_raw_bits_only_for_dtypes_that_numpy_lacks) {
    const DType bfloat16 = {DTYPE_BFLOAT, 16, 1};
    const DType float16 = {DTYPE_FLOAT, 16, 1};
    const DType uint16 = {DTYPE_UINT, 16, 1};
    cr_assert(npy_holds((DType){DTYPE_VOID, 16, 1}, bfloat16));
    cr_assert(npy_holds(uint16, bfloat16));
    cr_assert_not(npy_holds(float16, bfloat16));
    cr_assert_not(npy_holds(uint16, float16));
    cr_assert_not(npy_holds((DType){DTYPE_VOID, 8, 1}, bfloat16));
    cr_assert_not(npy_holds((DType){DTYPE_FLOAT8_E5M2, 8, 1}, (DType){DTYPE_FLOAT8_E4M3FN, 8, 1}));
}
