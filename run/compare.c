#include "run/compare.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "ir/float_format.h"

// What one parameter holds after a run. `result` is NULL if nothing stores to it.
typedef struct {
    Array *array;
    const RunResult *result;
} PortContents;

typedef struct {
    ResultComparison comparison;
    double tolerance;
    size_t port;
    PortContents before, after;
    size_t typical_port; // one more than the parameter that `typical` is of
    double typical;
    uint64_t nan; // its bits in this parameter's dtype, or 0
} ResultComparer;

static PortContents contents_of(const Trial *trial, size_t port) {
    const RunResult *result = &trial->run.results[port];
    return result->array ? (PortContents){result->array, result}
                         : (PortContents){trial->inputs.arguments[port].array, NULL};
}

static ElementState state_of(PortContents contents, size_t index) {
    return contents.result ? result_state(contents.result, index) : ELEMENT_UNTOUCHED;
}

static size_t next_written(PortContents contents, size_t index) {
    return contents.result && index < contents.array->count
               ? result_next_written(contents.result, index)
               : contents.array->count;
}

static double tolerance_for(DType dtype, double tolerance) {
    if (tolerance >= 0)
        return tolerance;
    return dtype.bits == 64 ? 1e-9 : dtype.bits == 32 ? 1e-4 : 2e-2;
}

static int compare_reals(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The median size of the first results in the parameter.
static double typical_size(ResultComparer *comparer) {
    enum { SAMPLES = 255 };
    if (comparer->typical_port == comparer->port + 1)
        return comparer->typical;
    const PortContents before = comparer->before;
    double sizes[SAMPLES] = {0};
    size_t count = 0;
    for (size_t i = 0; count < SAMPLES; i++) {
        i = before.result ? next_written(before, i) : i;
        if (i >= before.array->count)
            break;
        const double value = array_real(before.array, i);
        sizes[count++] = isfinite(value) ? fabs(value) : 0;
    }
    qsort(sizes, count, sizeof *sizes, compare_reals);
    comparer->typical_port = comparer->port + 1;
    return comparer->typical = sizes[count > 0 ? (count - 1) / 2 : 0];
}

// A sum whose terms cancel is small, and has the rounding error of its large neighbours.
static bool is_rounding(ResultComparer *comparer, double value, double difference) {
    static const double share_of_typical = 0.01;
    const double tolerance = tolerance_for(comparer->before.array->dtype, comparer->tolerance);
    const double size = 0.1 + fabs(value);
    return difference <= tolerance * size ||
           difference <= tolerance * (size + share_of_typical * typical_size(comparer));
}

static bool values_agree(ResultComparer *comparer, size_t before_index, size_t after_index) {
    Array *before = comparer->before.array;
    const bool is_float = dtype_is_float(before->dtype);
    const double a = array_real(before, before_index);
    const double b = array_real(comparer->after.array, after_index);
    if (isnan(a) || isnan(b)) {
        comparer->comparison.nans += isnan(a) && isnan(b);
        return isnan(a) && isnan(b);
    }
    const double difference = a == b ? 0 : fabs(a - b);
    comparer->comparison.largest = fmax(comparer->comparison.largest, difference);
    if (!is_float)
        return array_integer(before, before_index) ==
               array_integer(comparer->after.array, after_index);
    return a == b || (isfinite(difference) && is_rounding(comparer, a, difference));
}

static Observed observe(PortContents contents, size_t index) {
    return (Observed){index, element_text(contents.array, index),
                      state_of(contents, index) == ELEMENT_WRITTEN};
}

static uint64_t ready_bits(const Array *array, size_t index) {
    switch (element_bytes(array->dtype)) {
    case sizeof(uint8_t):
        return array->bytes[index];
    case sizeof(uint16_t):
        return ((const uint16_t *)array->bytes)[index];
    case sizeof(uint32_t):
        return ((const uint32_t *)array->bytes)[index];
    default:
        return ((const uint64_t *)array->bytes)[index];
    }
}

// Nearly every element has the same bits on both sides, and is not the usual NaN.
static bool plainly_agree(const ResultComparer *comparer, size_t index) {
    const uint64_t bits = ready_bits(comparer->before.array, index);
    return bits == ready_bits(comparer->after.array, index) &&
           (!comparer->nan || (bits & comparer->nan) != comparer->nan);
}

static void compare_element(ResultComparer *comparer, size_t before_index, size_t after_index) {
    ResultComparison *comparison = &comparer->comparison;
    comparison->compared++;
    if (values_agree(comparer, before_index, after_index))
        return;
    comparison->differs[comparer->port] = true;
    if (comparison->differing++ > 0)
        return;
    comparison->port = comparer->port;
    comparison->before = observe(comparer->before, before_index);
    comparison->after = observe(comparer->after, after_index);
}

static void compare_range(ResultComparer *comparer, size_t first, size_t end) {
    const size_t size = element_bytes(comparer->before.array->dtype);
    array_touch(comparer->before.array, first * size, end * size);
    array_touch(comparer->after.array, first * size, end * size);
    for (size_t i = first; i < end; i++) {
        const ElementState before = state_of(comparer->before, i);
        const ElementState after = state_of(comparer->after, i);
        if (before == ELEMENT_UNKNOWN || after == ELEMENT_UNKNOWN ||
            (before == ELEMENT_UNTOUCHED && after == ELEMENT_UNTOUCHED))
            continue;
        if (plainly_agree(comparer, i))
            comparer->comparison.compared++;
        else
            compare_element(comparer, i, i);
    }
}

// A page at a time, and only the pages that either side wrote to.
static void compare_in_place(ResultComparer *comparer) {
    const Array *array = comparer->before.array;
    const size_t per_page = ARRAY_PAGE_BYTES / element_bytes(array->dtype);
    comparer->nan = dtype_is_float(array->dtype) ? float_encode(array->dtype, NAN) : 0;
    size_t before = next_written(comparer->before, 0);
    size_t after = next_written(comparer->after, 0);
    for (size_t first; (first = before < after ? before : after) < array->count;) {
        const size_t page_end = (first / per_page + 1) * per_page;
        const size_t end = page_end < array->count ? page_end : array->count;
        compare_range(comparer, first, end);
        before = before < end ? next_written(comparer->before, end) : before;
        after = after < end ? next_written(comparer->after, end) : after;
    }
}

// There is no way back from an element that only `after` wrote, so those are not compared.
static void compare_moved(ResultComparer *comparer, Move *move) {
    const PortContents before = comparer->before;
    for (size_t i = next_written(before, 0); i < before.array->count;
         i = next_written(before, i + 1)) {
        const size_t moved = move_index(move, i);
        if (state_of(comparer->after, moved) != ELEMENT_UNKNOWN)
            compare_element(comparer, i, moved);
    }
}

static ResultComparer start(Context *context, const Trial *after, double tolerance) {
    return (ResultComparer){
        .comparison.differs = arena_zeroed(&context->arena, after->run.result_count * sizeof(bool)),
        .tolerance = tolerance};
}

ResultComparison compare_trials(Context *context, const Trial *before, const Trial *after,
                                double tolerance) {
    ResultComparer comparer = start(context, after, tolerance);
    for (; comparer.port < after->run.result_count; comparer.port++) {
        comparer.before = contents_of(before, comparer.port);
        comparer.after = contents_of(after, comparer.port);
        if (before->inputs.items[comparer.port].move)
            compare_moved(&comparer, before->inputs.items[comparer.port].move);
        else if (comparer.before.array)
            compare_in_place(&comparer);
    }
    return comparer.comparison;
}

bool expectations_bind(Context *context, Expectations *expectations, const RunInputs *inputs,
                       GivenList givens) {
    const size_t count = inputs->signature.ports.count;
    *expectations = (Expectations){arena_zeroed(&context->arena, count * sizeof(Array *)), count};
    for (size_t i = 0; i < givens.count; i++) {
        size_t port = 0;
        Array *array = inputs_store(context, inputs, &givens.items[i], &port);
        if (!array)
            return false;
        array_free(expectations->arrays[port]);
        expectations->arrays[port] = array;
    }
    return true;
}

void expectations_free(Expectations *expectations) {
    for (size_t i = 0; i < expectations->count; i++)
        array_free(expectations->arrays[i]);
    *expectations = (Expectations){0};
}

ResultComparison compare_expected(Context *context, const Expectations *expectations,
                                  const Trial *after, double tolerance) {
    ResultComparer comparer = start(context, after, tolerance);
    for (; comparer.port < expectations->count; comparer.port++) {
        const PortStorage *storage = &after->inputs.items[comparer.port].storage;
        comparer.before = (PortContents){expectations->arrays[comparer.port], NULL};
        comparer.after = contents_of(after, comparer.port);
        for (int64_t i = 0; comparer.before.array && i < storage->count * storage->lanes; i++) {
            const size_t index = storage_index(storage, (size_t)i);
            if (state_of(comparer.after, index) != ELEMENT_UNKNOWN)
                compare_element(&comparer, index, index);
        }
    }
    return comparer.comparison;
}

const char *element_name(Context *context, const RunInputs *inputs, size_t port, size_t index) {
    Arena *arena = &context->arena;
    const Text name = inputs->signature.ports.items[port].name;
    const PortStorage *storage = &inputs->items[port].storage;
    const int64_t number = storage_number(storage, index);
    if (number < 0)
        return arena_format(arena, "element %zu of the storage of %.*s", index, TEXT_ARGS(name))
            .bytes;
    int64_t shape[LIMIT_RANK + 1];
    int64_t indices[LIMIT_RANK + 1];
    const Placement placement = {.shape = shape, .rank = storage_shape(storage, shape)};
    placement_indices(&placement, number, indices);
    return arena_format(arena, "%.*s%s", TEXT_ARGS(name),
                        placement.rank ? indices_text(arena, indices, placement.rank) : "[()]")
        .bytes;
}

const char *comparison_text(Context *context, const ResultComparison *comparison) {
    Arena *arena = &context->arena;
    const bool is_one = comparison->compared == 1;
    const char *elements =
        arena_format(arena, "%" PRId64 " element%s", comparison->compared, is_one ? "" : "s").bytes;
    const char *extent =
        comparison->largest > 0
            ? arena_format(arena, "%s %.3g", comparison->differing ? ", by up to" : " to within",
                           comparison->largest)
                  .bytes
        : comparison->differing ? ""
                                : " exactly";
    if (comparison->differing > 0)
        return arena_format(arena, "%" PRId64 " of %s differ%s%s", comparison->differing, elements,
                            comparison->differing == 1 ? "s" : "", extent)
            .bytes;
    if (comparison->compared == 0)
        return "no element was compared";
    const char *nans =
        comparison->nans ? arena_format(arena, " (%" PRId64 " NaN)", comparison->nans).bytes : "";
    return arena_format(arena, "%s%s agree%s%s", elements, nans, is_one ? "s" : "", extent).bytes;
}
