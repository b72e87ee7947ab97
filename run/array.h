// The arrays that go into a run and come out of it: scalars in row-major order, each in whole bytes
// as numpy holds them, so that an int4 or a float4 takes one. The lanes of a vector dtype are a
// last axis. An array may be lazy: a page of it is made when it is first touched, by whichever
// thread.
#ifndef RUN_ARRAY_H
#define RUN_ARRAY_H

#include <pthread.h>
#include <stdatomic.h>

#include "ir/support/limits.h"
#include "ir/type.h"

enum { ARRAY_PAGE_BYTES = 4096 };

typedef struct Array Array;

// Writes the elements [first, first + count) of a lazy array, with array_put_bits or memcpy.
typedef void ArrayFill(const void *state, Array *array, size_t first, size_t count);

struct Array {
    DType dtype; // of one lane
    size_t rank;
    int64_t shape[LIMIT_RANK + 1];
    size_t count;
    uint8_t *bytes;

    // Of a lazy array; otherwise NULL.
    ArrayFill *fill;
    const void *fill_state;
    atomic_uchar *ready; // a flag for each page
    pthread_mutex_t filling;

    bool borrowed; // `bytes` is the caller's
};

static inline size_t element_bytes(DType dtype) {
    return ((size_t)dtype.bits + 7) / 8;
}

// An array of zeros, which takes no memory until it is written. NULL if there is no room for it.
Array *array_new(DType dtype, const int64_t *shape, size_t rank);

// The same, but filled on demand. `state` is borrowed.
Array *array_new_lazy(DType dtype, const int64_t *shape, size_t rank, ArrayFill *fill,
                      const void *state);

// An array over memory that stays the caller's.
Array *array_borrow(DType dtype, const int64_t *shape, size_t rank, void *bytes);

// Takes NULL too.
void array_free(Array *array);

// Makes the bytes [start, end) ready, for direct use of `bytes`.
void array_touch(Array *array, size_t start, size_t end);

// An element's bits; and its value, for any dtype or, exactly, for an integer or bool one.
uint64_t array_bits(Array *array, size_t index);
double array_real(Array *array, size_t index);
int64_t array_integer(Array *array, size_t index);

// It does not touch: it is for an array that is not lazy, and for an ArrayFill.
void array_put_bits(Array *array, size_t index, uint64_t bits);

#endif
