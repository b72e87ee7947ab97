// The part of a function that one claim depends on, and whose business the claim is.
//
// The core of a slice is what the claim's value is made of: its symbols, those that define and
// bound them, and those that a condition compares with them. The rest of the path must be passable,
// and does not bear on the value.
#ifndef ANALYSIS_CHECK_SLICE_H
#define ANALYSIS_CHECK_SLICE_H

#include "analysis/check/claim.h"

// A symbol, or a condition. Each comes after all that it needs.
typedef struct {
    SymbolicVar *symbol;
    const Premise *premise;
    bool is_core;
} SliceStep;

typedef struct {
    Arena *arena;
    const Claims *claims;
    uint32_t mark;
    VECTOR(SliceStep) steps;
    uint32_t seen_mark; // this and the next two are working memory
    VECTOR(SymbolicVar *) found;
    VECTOR(const Premise *) path;

    size_t value_sizes; // how many sizes the value depends on
    bool limit_has_size;
    bool has_foreign_size; // the limit has one that the access has no other dealings with
    bool on_counter;       // the value changes with a loop or a thread
    bool on_caller;        // the value depends on a scalar or an element that the caller gives
    bool is_tied; // something else of the caller's, such as a length, may be what keeps it in range
    bool is_guarded;  // a condition limits the caller's part in the value
    bool is_followed; // the value and the limit can be worked out
} Slice;

// Finds the sizes that must hold other sizes, as the length of a concatenation must. Comes first.
void mark_capacities(Slice *slice);

// Start from {arena, claims}, and use one Slice for every claim.
void slice_claim(Slice *slice, const Claim *claim);

static inline bool slice_needs(const Slice *slice, const SymbolicVar *symbol) {
    return symbol->work.listed == slice->mark || symbol->work.core == slice->mark;
}

#endif
