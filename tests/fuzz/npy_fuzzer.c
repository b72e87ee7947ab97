// Any bytes give an array or an error, and an array that is written is read back the same. Each
// input is tried as it is, and as changes to a sound file, which gets past the magic string at
// once.
#include <stdlib.h>

#include "run/npy.h"
#include "run/show.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const char sound[] =
    "\x93NUMPY\1\0\x48\0"
    "{'descr': '>i2', 'fortran_order': True , 'shape': (2, 3, 1, 1, 1), }   \n"
    "abcdefghijklmnopqrstuvwxyzabcdefghijklmnopqrstuvwxyz";

static void require(bool holds, const char *promise) {
    if (holds)
        return;
    (void)fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

static Array *read_bytes(Context *context, char *bytes, size_t size) {
    FILE *file = fmemopen(bytes, size, "rb");
    require(file, "bytes can be read as a file");
    Array *array = npy_read(context, file, "fuzzed.npy");
    (void)fclose(file);
    return array;
}

static void require_round_trip(Context *context, Array *array) {
    char *bytes = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&bytes, &size);
    require(file && npy_write(file, array) && fclose(file) == 0, "an array can be written");
    Array *again = read_bytes(context, bytes, size);
    require(again && dtype_equal(again->dtype, array->dtype) && again->rank == array->rank &&
                !memcmp(again->shape, array->shape, sizeof array->shape) &&
                !memcmp(again->bytes, array->bytes, array->count * element_bytes(array->dtype)),
            "what was written is read back");
    array_free(again);
    free(bytes);
}

static void try_file(char *bytes, size_t size) {
    Diagnostics diagnostics = {0};
    Context context = {.diagnostics = &diagnostics};
    Array *array = read_bytes(&context, bytes, size);
    require(!array == (diagnostics.error_count > 0), "there is an array or an error");
    if (array)
        require_round_trip(&context, array);
    Writer shown = {0};
    if (array && dtype_is_number(array->dtype))
        write_array(&shown, array);
    writer_free(&shown);
    array_free(array);
    diagnostics_free(&diagnostics);
    arena_free(&context.arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *file = calloc(size + sizeof sound, 1);
    require(file, "there is memory");
    memcpy(file, bytes, size);
    try_file(file, size);
    for (size_t i = 0; i < sizeof sound; i++)
        if (file[i] == 0)
            file[i] = sound[i];
    try_file(file, size > sizeof sound ? size : sizeof sound);
    free(file);
    return 0;
}
