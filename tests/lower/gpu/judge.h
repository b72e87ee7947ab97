// Judges the passes for threads by running their results, with the executor and written barriers
// only.
#ifndef TESTS_LOWER_GPU_JUDGE_H
#define TESTS_LOWER_GPU_JUDGE_H

#include "tests/support/script.h"

typedef struct {
    const char *source;
    const char *reference; // gives the right results; NULL if the source does
    int size;              // of every scalar parameter
    bool may_be_skipped;   // if the source has a fault of its own, or is refused
} Trial;

typedef struct {
    const char *text;     // NULL if the trial was skipped
    bool source_is_clean; // it has a reference, and agrees with that with no finding
    int barriers;
    int needless; // of those, without each of which the executor still finds no race
} Judgement;

// Fails the test unless the kernel lowers; the result reads back, runs with no finding and gives
// the right results; and lowering it again changes nothing. Buffers hold int32 or float32.
Judgement judge_lowering(Trial trial);

// The text of a judgement of the source by itself, with sizes of 5. Every barrier must be needed.
const char *lowered_for_threads(const char *source);

// For what the executor cannot run.
const char *just_lowered(const char *source);

// What is reported for a kernel that must be refused. It empties the context first.
const char *refused(const char *source);

#define KERNEL                                                                                     \
    "@T.prim_func(s_tir=True)\n"                                                                   \
    "def main(n: T.int32, A: T.Buffer((8, 8), \"int32\"), B: T.Buffer((8, 8), \"int32\")):\n"

#define BOUND(var, extent, axis)                                                                   \
    "for " #var " in T.thread_binding(" #extent ", thread=\"" #axis "\"):\n"

#endif
