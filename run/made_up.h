// The contents of inputs that nobody gave. An element follows from the seed and from its place in
// the array alone, so any page can be made without the others, and a parameter has the same
// contents whatever shape a stage gives it.
//
// Floats are small multiples of 1/4, so that sums of products are exact in any order. They are
// never 0, which would hide a lost term, and they thin out toward both ends, so that a row's
// largest is seldom tied.
#ifndef RUN_MADE_UP_H
#define RUN_MADE_UP_H

#include "run/array.h"

// What values are drawn from. Integers that end up in indices are narrowed step by step, in this
// order, until the kernel keeps within its buffers.
typedef enum {
    RANGE_WIDE, // any bits for an unsigned dtype, as packed weights have; otherwise small
    RANGE_BELOW_32,
    RANGE_ASCENDING, // 0, 1, 2, ...: all different, and in order, as offsets are
    RANGE_BELOW_8,
    RANGE_BELOW_4,
    RANGE_BELOW_2,
    RANGE_ONES,
    RANGE_ZEROS,
    RANGE_SORTED,   // 0, 0, 0, 0, 1, ...: offsets that rise slowly, and so stay small
    RANGE_POSITIVE, // for floats whose roots or logarithms are taken
} MadeUpRange;

// Moves on to the next narrower range of integers. Returns false if there is none.
bool range_narrow(MadeUpRange *range);

// To follow "made up": "below 8". Empty for RANGE_WIDE.
const char *range_phrase(MadeUpRange range);

// What a scalar takes from a narrowed range: the largest value, which does the most work.
int64_t range_top(MadeUpRange range);

typedef struct {
    uint64_t seed;
    MadeUpRange range;
} MadeUp;

uint64_t made_up_bits(MadeUp source, DType dtype, size_t index);

// An ArrayFill, whose state is a MadeUp.
void made_up_fill(const void *state, Array *array, size_t first, size_t count);

// Stirs two numbers into one, whose bits all depend on both.
uint64_t seed_mix(uint64_t seed, uint64_t number);

#endif
