// Looks for a witness against a claim: numbers for its symbols that pass its path and break it.
#ifndef ANALYSIS_CHECK_SEARCH_H
#define ANALYSIS_CHECK_SEARCH_H

#include "analysis/check/evaluate.h"
#include "analysis/check/slice.h"

typedef struct WitnessSearch WitnessSearch;

// Is called at each witness, while the symbols hold its numbers. Returns whether to stop there.
typedef bool WitnessHandler(WitnessSearch *search, void *state);

// Start from search_new, and use one for every claim.
struct WitnessSearch {
    Context *context;
    Facts *facts;
    Slice slice;
    Evaluator evaluator;

    int64_t effort;   // the steps that a claim may take, in each direction
    bool has_run_out; // more effort might settle the last claim

    const Claim *claim;
    WitnessHandler *handler;
    void *state;
    int64_t value, limit; // at the witness, unless `overflow` has an expression
    Overflow overflow;

    bool is_backward;     // from the last iterations, after the effort ran out from the first
    bool is_stopped;      // by the handler
    bool is_partial;      // some values were not tried
    bool is_blind;        // something could not be worked out
    bool has_small_sizes; // the kernel may have a capacity that it does not state
};

WitnessSearch search_new(Context *context, const Claims *claims);

// The outcome is OUTCOME_FAULTY if the handler stopped it.
ClaimOutcome search_claim(WitnessSearch *search, const Claim *claim, WitnessHandler *handler,
                          void *state);

// " (with n = 5, i = 2)", for a handler. `said` is a name that the message has given already.
const char *witness_text(WitnessSearch *search, Text said);

#endif
