// What differs between two functions, entry by entry, whatever their variables are called.
#ifndef ANALYSIS_DIFF_DIFF_H
#define ANALYSIS_DIFF_DIFF_H

#include "analysis/diff/align.h"
#include "analysis/diff/outline.h"

// An entry that is the same on both sides, or one that only one side has: the other is then NULL.
typedef struct {
    const Entry *entries[SIDE_COUNT];
} Step;

typedef VECTOR(Step) Steps;

// Every entry of two functions that are not equal, in order. Some step has only one side. With no
// `linkers`, calls are compared by name.
Steps diff_functions(Context *context, const Function *old, const Function *new,
                     Linker *const linkers[SIDE_COUNT]);

static inline bool step_differs(Step step) {
    return !step.entries[SIDE_OLD] || !step.entries[SIDE_NEW];
}

#endif
