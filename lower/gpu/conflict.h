// Whether two different threads can touch one element through two accesses.
#ifndef LOWER_GPU_CONFLICT_H
#define LOWER_GPU_CONFLICT_H

#include "lower/gpu/accesses.h"

typedef enum {
    CONFLICT_NONE,
    CONFLICT_POSSIBLE, // it hangs on data, on a parameter, or on arithmetic that is not linear
    CONFLICT_CERTAIN,
} Conflict;

typedef enum {
    ACROSS_SAME_TURN, // of every loop round both
    ACROSS_NEXT_TURN, // the second access is in the next iteration of a loop
    ACROSS_LATER_TURN,
    ACROSS_ANY_TURNS,
    ACROSS_BLOCKS, // the threads are of different blocks, at any time
} Across;

typedef struct {
    SharedAccess *first, *second;
    Across across;
    const Region *loop; // for the next or a later turn
    const Region *axis; // the one launch along which the threads are to differ; NULL for any
} Encounter;

typedef struct Prover Prover;

// It serves one kernel.
Prover *prover_new(const KernelAccesses *kernel);

Conflict find_conflict(Prover *prover, Encounter encounter);

#endif
