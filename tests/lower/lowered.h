// Lowers script, and holds each result to all that lowering promises.
#ifndef TESTS_LOWER_LOWERED_H
#define TESTS_LOWER_LOWERED_H

#include "tests/lower/trace.h"
#include "tests/support/script.h"

typedef struct {
    const Function *function;
    const char *text;
    Lowering lowering;
    TraceComparison comparison;
} Lowered;

// False for the passes for threads, which are left out here and judged in tests/lower/gpu/.
bool keeps_addresses(const Pass *pass);

// Fails the test unless the kernel lowers, the result does what the source does, its text reads
// back, and lowering that changes nothing. `requests` needs no context.
Lowered lower_checked(const char *source, Lowering requests);

// The text of lower_checked, with no requests. The run must have compared some access.
const char *lowered(const char *source);

// The text after one pass, which must do what the source does and read back.
const char *after_pass(const char *name, const char *source);

// All that is reported when the kernel is lowered, which must fail.
const char *refusal(const char *source, Lowering requests);

// The request of --transform-layout NAME=MAP.
Lowering transforming(const char *name, const char *map);

#define PLAIN "@T.prim_func\n"
#define BLOCKS "@T.prim_func(s_tir=True)\n"

#endif
