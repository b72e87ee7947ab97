// An oracle for the passes that keep addresses. It runs a function and its lowered form on the same
// made-up inputs, and compares every store and every argument of a call, in order. Unlike the
// executor it needs no result, takes calls that it does not know, and sees the address of an
// element of an allocation. It shares no code with the passes or the simplifier.
#ifndef TESTS_LOWER_TRACE_H
#define TESTS_LOWER_TRACE_H

#include "lower/lower.h"

typedef struct {
    const char *difference; // or NULL
    size_t events;          // that were compared
    bool is_cut;            // the source left a buffer or overflowed, and was compared up to there
} TraceComparison;

// The lowering says which buffers have moved, and whether allocations may have.
TraceComparison compare_traces(const Lowering *lowering, const Function *source,
                               const Function *result);

#endif
