// The decisions of one schedule. Splitting cuts each axis into digits, and a loop is one digit or,
// after fusing, several.
#ifndef TESTS_LOWER_GPU_PLAN_H
#define TESTS_LOWER_GPU_PLAN_H

#include "tests/support/dice.h"

enum { AXIS_I, AXIS_J, AXIS_K, AXIS_COUNT, MOST_DIGITS = 12, MOST_FUSED = 3, NOWHERE = -1 };

typedef enum {
    RUN_SERIAL,
    RUN_PARALLEL,
    RUN_VECTORIZED,
    RUN_BLOCKS,
    RUN_VIRTUAL,
    RUN_THREADS
} Runs;

typedef struct {
    int axis, extent, stride;
    bool is_slowest; // of its axis
} Digit;

typedef struct {
    Digit digits[MOST_FUSED]; // the slowest first
    int digit_count;
    Runs runs;
    char dimension; // of the axis that it is bound to: 'x', 'y' or 'z'
} PlannedLoop;

// A buffer that is computed inside the first `depth` loops.
typedef struct {
    const char *scope; // NULL if there is no such buffer
    int depth;
} Stage;

typedef enum { REDUCE_SUM, REDUCE_MAX, REDUCE_OFFSET_SUM, REDUCE_ARGMAX } Reduction;

typedef struct {
    Dice dice;
    int sizes[AXIS_COUNT];
    int slide, copies; // D has this many copies of each result
    Reduction reduction;
    bool is_symbolic; // the size of axis i is n

    PlannedLoop loops[MOST_DIGITS];
    int loop_count;
    int first_reduced; // the outermost loop over k

    Stage reads[2][2]; // of A and of B: a cache, and a cache of that
    Stage result;
    bool is_decomposed;
    int factored;             // the loop over k that rfactor makes spatial, or NOWHERE
    const char *factor_scope; // of its buffer
    bool is_padded;           // the first caches have a buffer_dim_align
} SchedulePlan;

SchedulePlan plan_schedule(uint64_t seed);

int loop_extent(const PlannedLoop *loop);

static inline bool loop_reduces(const PlannedLoop *loop) {
    return loop->digits[0].axis == AXIS_K;
}

#endif
