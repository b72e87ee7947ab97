// Chooses where a kernel needs barriers.
#ifndef LOWER_GPU_BARRIER_PLAN_H
#define LOWER_GPU_BARRIER_PLAN_H

#include "lower/gpu/conflict.h"

// Returns a flag for each of the kernel's positions, or NULL if none needs a barrier. Reports two
// accesses that need one where none can stand.
const bool *plan_barriers(const KernelAccesses *kernel, Prover *prover);

// Whether it is a vectorized or a parallel loop.
bool promises_independence(const Stmt *loop);

#endif
