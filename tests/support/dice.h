// Seeded choices for property tests. The same seed gives the same choices on every machine.
#ifndef TESTS_SUPPORT_DICE_H
#define TESTS_SUPPORT_DICE_H

#include "ir/support/text.h"
#include "tests/support/hash.h"

typedef struct {
    uint64_t seed, count;
} Dice;

// Both ends are included.
static inline int roll(Dice *dice, int min, int max) {
    return min +
           (int)(hash_mix(hash_mix(dice->seed, 1), ++dice->count) % (uint64_t)(max - min + 1));
}

static inline bool one_in(Dice *dice, int chances) {
    return roll(dice, 1, chances) == 1;
}

#define PICK(dice, array) ((array)[roll(dice, 0, (int)COUNT_OF(array) - 1)])

#endif
