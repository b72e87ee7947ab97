// Which allocations of a function can share a storage, and when each is live.
#ifndef LOWER_LIVENESS_H
#define LOWER_LIVENESS_H

#include "ir/stmt.h"
#include "ir/support/map.h"

// Both ends are included. Time counts statements, in the order of the text.
typedef struct {
    size_t first, last;
} LiveRange;

// An allocation that is to become a declaration within a pool.
typedef struct {
    const Buffer *buffer;
    int64_t bytes;
    int64_t alignment; // a power of two
    LiveRange life;
    int64_t offset; // in bytes
} Tensor;

// One storage. It serves one scope in one territory: the function, or a part of it that has its
// allocations to itself, such as the body of a parallel loop.
typedef struct {
    Text scope;
    const Stmt *anchor;       // the statement of the territory before which it is allocated
    VECTOR(Tensor *) tensors; // in the order of their definitions
    int64_t bytes;
} Pool;

// An allocation that keeps its own storage.
typedef struct {
    const Buffer *buffer;
    const char *reason;
} Exception;

typedef struct {
    VECTOR(Pool *) pools; // some may be empty
    VECTOR(Exception) exceptions;
} Liveness;

// Finds the pools, and the life of each tensor.
Liveness find_liveness(Context *context, const Function *function);

#endif
