// Finds the buffers that compact-buffers may move, and every use of each.
#ifndef LOWER_GPU_ALLOCATIONS_H
#define LOWER_GPU_ALLOCATIONS_H

#include "lower/gpu/footprint.h"

// stride % factor == offset
typedef struct {
    int64_t factor, offset;
} Alignment;

// A buffer as one kernel uses it. Memory on the chip does not outlive a launch, so each kernel that
// uses such a buffer has one of these. Any other buffer has just one.
typedef struct {
    BufferFootprint footprint;
    const Nesting *home;    // where the text allocates it
    const Stmt *definition; // the STMT_BUFFER that does, or NULL for a block's buffer
    const Nesting *common;  // the innermost scope that holds all its uses; NULL if it has none
    const Expr *first_use;
    bool is_first; // of those of its buffer
    bool starts_by_reading;
    bool is_argument;      // it is a scalar of the host's, which kernels only read
    bool is_pinned;        // its address is used, or it has a layout, so its shape must stay
    Alignment *alignments; // that buffer_dim_align asks for, on each axis
} MovableBuffer;

typedef struct {
    VECTOR(MovableBuffer *) allocations;       // those of one buffer in the order of their kernels
    const Var *threads[2 * THREAD_DIMENSIONS]; // that stand for the axes in resolved expressions
    PointerMap matches;                        // a matched Buffer to the BufferUse of its region
} MovableBuffers;

// The place of a launched axis in MovableBuffers.threads.
static inline size_t thread_axis_number(ThreadAxis axis) {
    return (size_t)axis.dimension + (axis.kind == THREAD_AXIS_THREAD ? THREAD_DIMENSIONS : 0);
}

// Those of blocks and, in an s_tir=True function, those on the chip that the host allocates.
MovableBuffers find_allocations(Context *context, const Function *function);

#endif
