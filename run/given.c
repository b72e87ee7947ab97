#include "run/given.h"

#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "ir/float_format.h"
#include "run/npy.h"
#include "run/show.h"

static bool is_truth(const char *value) {
    return strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0;
}

bool given_is_number(const char *value) {
    char *end = NULL;
    (void)strtod(value, &end);
    return is_truth(value) || (end != value && *end == '\0');
}

bool given_number(Context *context, const Given *given, DType dtype, RunArgument *number) {
    const bool is_true = strcasecmp(given->value, "true") == 0;
    const char *text = !is_truth(given->value) ? given->value : is_true ? "1" : "0";
    const int base = strpbrk(text, "xX") ? 16 : 10;
    const bool is_wide = dtype.code == DTYPE_UINT && dtype.bits == 64 && text[0] != '-';
    char *end = NULL;
    number->real = strtod(text, NULL);
    errno = 0;
    number->integer = is_wide ? (int64_t)strtoull(text, &end, base) : strtoll(text, &end, base);
    if (dtype_is_float(dtype) ||
        (end != text && *end == '\0' && errno == 0 &&
         (is_wide || (number->integer >= dtype_min(dtype) && number->integer <= dtype_max(dtype)))))
        return true;
    report_error(context, (Span){0}, "'%.*s' is %s, which cannot hold %s", TEXT_ARGS(given->name),
                 dtype_name(dtype).text, given->value);
    return false;
}

static void fill_with_bits(const void *bits, Array *array, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++)
        array_put_bits(array, i, *(const uint64_t *)bits);
}

static Array *filled_array(Context *context, const Port *port, const PortStorage *storage,
                           const Given *given) {
    const DType dtype = dtype_element(port->dtype);
    RunArgument number = {0};
    if (!given_number(context, given, dtype, &number))
        return NULL;
    const uint64_t bits = dtype_is_float(dtype)
                              ? float_encode(dtype, number.real)
                              : (uint64_t)number.integer & UINT64_MAX >> (64 - dtype.bits);
    const void *state = arena_copy(&context->arena, &bits, sizeof bits);
    return require_room(context, port, port_array(port, storage, fill_with_bits, state));
}

static const char *describe_elements(Arena *arena, DType dtype) {
    return dtype.code == DTYPE_VOID ? arena_format(arena, "%d raw bits", dtype.bits).bytes
                                    : arena_format(arena, "%s", dtype_name(dtype).text).bytes;
}

static bool check_array(Context *context, const Port *port, const PortStorage *storage,
                        const Given *given) {
    Arena *arena = &context->arena;
    const Array *array = given->array;
    int64_t shape[LIMIT_RANK + 1];
    const size_t rank = storage_shape(storage, shape);
    const bool is_flat = storage->placement.rank == 1;
    const bool has_shape =
        rank == array->rank && !memcmp(shape, array->shape, rank * sizeof *shape);
    const bool fits = port->var || has_shape ||
                      (is_flat && (int64_t)array->count == storage->count * storage->lanes);
    if (fits && npy_holds(array->dtype, dtype_element(port->dtype)))
        return true;
    report_error(context, port->span, "'%.*s' is %s of shape %s, and '%s' holds %s of shape %s",
                 TEXT_ARGS(port->name), dtype_name(dtype_element(port->dtype)).text,
                 shape_text(arena, shape, rank), given->value,
                 describe_elements(arena, array->dtype),
                 shape_text(arena, array->shape, array->rank));
    return false;
}

Array *given_array(Context *context, const Port *port, const PortStorage *storage,
                   const Given *given) {
    Array *array = given->array;
    if (!array)
        return filled_array(context, port, storage, given);
    if (!check_array(context, port, storage, given))
        return NULL;
    if (storage->is_compact)
        return require_room(context, port,
                            array_borrow(port->dtype, array->shape, array->rank, array->bytes));
    Array *stored = require_room(context, port, port_array(port, storage, NULL, NULL));
    for (size_t i = 0; stored && i < array->count; i++)
        array_put_bits(stored, storage_index(storage, i), array_bits(array, i));
    return stored;
}
