// Judges a lowering by running the source and the result. The executor shares no code with the
// passes, so a fault in them cannot hide itself.
#ifndef RUN_VERIFY_H
#define RUN_VERIFY_H

#include "run/differential.h"

typedef struct {
    RunRequest source, result; // BARRIERS_AUTO for the result is whatever the source has
    RelayoutList relayouts;
    double tolerance;
} VerifyRequest;

// For each side: about a second.
#define VERIFY_BUDGET ((uint64_t)1000000000)

typedef enum {
    VERIFY_PASSED,
    VERIFY_UNDECIDED, // the source has a finding of its own, or writes nothing; a warning says so
    VERIFY_FAILED,    // the result is wrong, or either cannot be executed; an error says so
} VerifyOutcome;

typedef struct {
    VerifyOutcome outcome;
    const char *account; // what was compared, if it passed
} Verification;

Verification verify_lowering(Context *context, const VerifyRequest *request);

#endif
