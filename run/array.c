#define _DEFAULT_SOURCE // MAP_ANONYMOUS
#include "run/array.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "ir/float_format.h"
#include "ir/scalar.h"

static size_t size_of(const Array *array) {
    return array->count * element_bytes(array->dtype);
}

static Array *describe(DType dtype, const int64_t *shape, size_t rank) {
    Array fields = {.dtype = dtype_element(dtype), .rank = rank, .count = 1};
    size_t size = element_bytes(dtype);
    for (size_t i = 0; i < rank; i++) {
        fields.shape[i] = shape[i];
        fields.count *= (size_t)shape[i];
        if (shape[i] < 0 || __builtin_mul_overflow(size, (size_t)shape[i], &size))
            return NULL;
    }
    Array *array = size < PTRDIFF_MAX ? malloc(sizeof *array) : NULL;
    if (array) {
        *array = fields;
        pthread_mutex_init(&array->filling, NULL);
    }
    return array;
}

Array *array_borrow(DType dtype, const int64_t *shape, size_t rank, void *bytes) {
    Array *array = describe(dtype, shape, rank);
    if (array) {
        array->bytes = bytes;
        array->borrowed = true;
    }
    return array;
}

Array *array_new(DType dtype, const int64_t *shape, size_t rank) {
    Array *array = array_borrow(dtype, shape, rank, NULL);
    if (!array)
        return NULL;
    void *bytes = mmap(NULL, size_of(array) + 1, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (bytes == MAP_FAILED) {
        array_free(array);
        return NULL;
    }
    array->bytes = bytes;
    array->borrowed = false;
    return array;
}

Array *array_new_lazy(DType dtype, const int64_t *shape, size_t rank, ArrayFill *fill,
                      const void *state) {
    Array *array = array_new(dtype, shape, rank);
    if (!array)
        return NULL;
    array->fill = fill;
    array->fill_state = state;
    array->ready = calloc(size_of(array) / ARRAY_PAGE_BYTES + 1, sizeof *array->ready);
    if (array->ready)
        return array;
    array_free(array);
    return NULL;
}

void array_free(Array *array) {
    if (!array)
        return;
    if (!array->borrowed)
        munmap(array->bytes, size_of(array) + 1);
    pthread_mutex_destroy(&array->filling);
    free(array->ready);
    free(array);
}

static void fill_page(Array *array, size_t page) {
    const size_t per_page = ARRAY_PAGE_BYTES / element_bytes(array->dtype), first = page * per_page;
    const size_t left = array->count - first;
    pthread_mutex_lock(&array->filling);
    if (!atomic_load_explicit(&array->ready[page], memory_order_relaxed))
        array->fill(array->fill_state, array, first, left < per_page ? left : per_page);
    atomic_store_explicit(&array->ready[page], 1, memory_order_release);
    pthread_mutex_unlock(&array->filling);
}

void array_touch(Array *array, size_t start, size_t end) {
    for (size_t page = start / ARRAY_PAGE_BYTES; array->ready && page * ARRAY_PAGE_BYTES < end;
         page++)
        if (!atomic_load_explicit(&array->ready[page], memory_order_acquire))
            fill_page(array, page);
}

uint64_t array_bits(Array *array, size_t index) {
    const size_t size = element_bytes(array->dtype);
    uint64_t bits = 0;
    array_touch(array, index * size, (index + 1) * size);
    memcpy(&bits, array->bytes + index * size, size);
    return bits;
}

int64_t array_integer(Array *array, size_t index) {
    return scalar_wrap(array->dtype, (int64_t)array_bits(array, index));
}

double array_real(Array *array, size_t index) {
    if (dtype_is_float(array->dtype))
        return float_decode(array->dtype, array_bits(array, index));
    const int64_t value = array_integer(array, index);
    return array->dtype.code == DTYPE_UINT ? (double)(uint64_t)value : (double)value;
}

void array_put_bits(Array *array, size_t index, uint64_t bits) {
    const size_t size = element_bytes(array->dtype);
    memcpy(array->bytes + index * size, &bits, size);
}
