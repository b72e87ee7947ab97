// Lowering: the passes that take a function to flat code, and the table that orders them.
#ifndef LOWER_LOWER_H
#define LOWER_LOWER_H

#include "lower/lowering.h"

typedef struct {
    const char *name;
    const char *summary;

    // Returns the function itself if there was nothing to do. Call it through lower_run_pass.
    const Function *(*run)(Lowering *lowering, const Function *function);
} Pass;

typedef struct {
    const Pass *items;
    size_t count;
} PassList;

// Every pass, in order. Those that run on request do nothing unless the Lowering asks for them.
PassList lower_passes(void);

// The pass with this name, or NULL.
const Pass *lower_find_pass(Text name);

// Runs one pass and, unless NDEBUG is defined, the verifier on its result. Returns NULL after an
// error.
const Function *lower_run_pass(Lowering *lowering, const Pass *pass, const Function *function);

// Runs them all.
const Function *lower_function(Lowering *lowering, const Function *function);

#endif
