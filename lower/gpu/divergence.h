// Which values, and which paths, may differ between the threads of a block.
#ifndef LOWER_GPU_DIVERGENCE_H
#define LOWER_GPU_DIVERGENCE_H

#include "ir/arith/facts.h"
#include "ir/support/map.h"

// A set of the variables, the threads' own storages and the loops of one kernel that may differ.
typedef struct {
    PointerMap set;
} Divergence;

// The kernel has no blocks, and launches each axis once.
Divergence find_divergence(Context *context, Facts *facts, const Stmt *kernel);

bool expr_diverges(const Divergence *divergence, const Expr *expr);

// Whether some threads may take another side of this branch, or more turns of this loop, than
// others that reach it. A loop in which the text has them meet is taken at its word.
bool stmt_diverges(const Divergence *divergence, const Stmt *stmt);

#endif
