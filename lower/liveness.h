// The plan of a function's storage: which allocations share one, when each is live, and where in it
// each lies.
#ifndef LOWER_LIVENESS_H
#define LOWER_LIVENESS_H

#include "ir/stmt.h"
#include "ir/support/map.h"

// Both ends are included. Time counts statements, in the order of the text.
typedef struct {
    size_t first, last;
} Lifetime;

// An allocation that is to become a declaration within a pool.
typedef struct {
    const Buffer *buffer;
    int64_t bytes;
    Lifetime life;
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

typedef VECTOR(Pool *) PoolVector;

// Finds the pools, and the life of each tensor.
PoolVector find_pools(Context *context, const Function *function);

// packing.c: gives each tensor an offset, and the pool its size. Returns the most bytes that are
// live at once.
int64_t pack_pool(Arena *arena, Pool *pool);

#endif
