// Runs a function and its lowered form on the same inputs, and compares what they read and write.
// Addresses are worked out from the definitions of strides and layouts: nothing here is shared with
// the passes or the simplifier, so that a fault in them cannot hide itself.
#ifndef ANALYSIS_EVAL_COMPARE_H
#define ANALYSIS_EVAL_COMPARE_H

#include "ir/stmt.h"

// What the result may do otherwise than the source, and how hard to look. The zero value allows
// nothing.
typedef struct {
    const Relayout *relayouts;
    size_t relayout_count;
    bool shares_storage; // allocations may share bytes, while no live value is overwritten
    int haste;           // the steps that a comparison may take are divided by 2 ** haste
} Liberties;

typedef struct {
    bool same;
    int full_runs;    // that took every iteration of every loop
    int sampled_runs; // that took the first, the last or seeded iterations
    int cut_runs;     // of those, how many ended early: the source overflowed or left a buffer
    int64_t accesses; // reads and writes compared
} Comparison;

// Reports the first difference as an error. The result need not be flat, nor share variables with
// the source. The time taken is bounded, whatever the extents.
Comparison compare_functions(Context *context, const Function *source, const Function *result,
                             Liberties liberties);

// Says what was done, to follow "verified 'name' ": "in full (96 accesses)".
const char *comparison_summary(Context *context, Comparison comparison);

#endif
