// Lines two sequences up, so that as many equal items as possible face each other in order.
#ifndef ANALYSIS_DIFF_ALIGN_H
#define ANALYSIS_DIFF_ALIGN_H

#include "ir/support/arena.h"

// Whatever is compared has two sides.
typedef enum { SIDE_OLD, SIDE_NEW, SIDE_COUNT } Side;

typedef struct {
    const uint64_t *items;
    size_t count;
} KeyList;

// A place on each side.
typedef struct {
    size_t at[SIDE_COUNT];
} Match;

typedef VECTOR(Match) Matches;

// Matches of equal keys that ascend on both sides. It takes n log n time, and so may miss a longer
// alignment.
Matches align_keys(Arena *arena, const KeyList keys[SIDE_COUNT]);

// A match for each key that occurs once on each side, in the order of the old side.
Matches match_unique_keys(Arena *arena, const KeyList keys[SIDE_COUNT]);

#endif
