// A seeded scheduler. It takes one operator, a product with a choice of reducers,
//
//     D[i, j, :] = f(reduce over k of A[i + slide * k, k] * B[k, j])
//
// and applies split, fuse, reorder, bind, cache_read, cache_write, compute_at, decompose and
// rfactor to it at random. The texts are what a schedule of TVM's would print, but for T.reads and
// T.writes.
#ifndef TESTS_LOWER_GPU_SCHEDULE_H
#define TESTS_LOWER_GPU_SCHEDULE_H

#include <stdint.h>

typedef struct {
    const char *plain, *scheduled;
    int rows; // the value of the size n, where there is one
} ScheduledKernel;

ScheduledKernel random_schedule(uint64_t seed);

#endif
