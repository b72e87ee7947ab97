// Any bytes are refused with an error, or are an array that reads back as it is written.
#include <stdlib.h>

#include "run/npy.h"

static Array *read_bytes(Context *context, const void *bytes, size_t length) {
    FILE *file = fmemopen(arena_copy(&context->arena, bytes, length), length, "r");
    if (!file)
        abort();
    Array *array = npy_read(context, file, "input");
    (void)fclose(file);
    if ((array == NULL) != (error_count(context) > 0))
        abort();
    return array;
}

static void require_round_trip(Context *context, Array *array) {
    char *bytes = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&bytes, &length);
    if (!stream || !npy_write(stream, array) || fclose(stream) != 0)
        abort();
    Array *again = read_bytes(context, bytes, length);
    if (!again || again->rank != array->rank ||
        memcmp(again->shape, array->shape, array->rank * sizeof *array->shape) != 0 ||
        memcmp(again->bytes, array->bytes, array->count * element_bytes(array->dtype)) != 0)
        abort();
    array_free(again);
    free(bytes);
}

// NOLINTBEGIN(readability-identifier-naming): the name is libFuzzer's
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Diagnostics diagnostics = {0};
    Context context = {.diagnostics = &diagnostics};
    Array *array = length > 0 ? read_bytes(&context, bytes, length) : NULL;
    if (array && array->dtype.code != DTYPE_VOID)
        require_round_trip(&context, array);
    array_free(array);
    arena_free(&context.arena);
    diagnostics_free(&diagnostics);
    return 0;
}
// NOLINTEND(readability-identifier-naming)
