// Tests two versions of a function against each other. One set of inputs can miss a fault, so there
// are a few rounds, each with another seed and other symbolic sizes, until one shows a difference
// or a finding that the first version has not. The first round gets most of the budget.
#ifndef RUN_DIFFERENTIAL_H
#define RUN_DIFFERENTIAL_H

#include "run/compare.h"

// One of the two. Errors in running it are reported to its own context.
typedef struct {
    Context *context;
    RunRequest request;
} Contender;

typedef struct {
    Contender before, after;
    GivenList givens;
    Recipe recipe; // of the first round
    double tolerance;
    bool keeps_barriers; // the second runs with the barriers that the first turns out to have
} DifferentialRequest;

typedef struct {
    // The round that showed something, or else the first. `after` is empty if `before` failed.
    Trial *before, *after;
    bool complete; // both ran; if not, an error was reported
    ResultComparison comparison;

    // Of all the rounds that counted. A later one does not if the first version fails in it.
    size_t rounds;
    ResultComparison total;
    const char *choices; // their sizes and ranges, as "n = 37; n = 64"; or NULL
    bool sampled;
} Differential;

Differential differential_run(const DifferentialRequest *request);

// Whether later rounds are worth their time, after a first in which this was the first version's
// run.
bool trial_has_variants(const Trial *trial);

// One round alone, and whether it failed or showed something.
enum { DIFFERENTIAL_ROUNDS = SIZES_KIND_COUNT };
Differential differential_round(const DifferentialRequest *request, size_t round);
bool differential_shows_something(const Differential *round);

void differential_free(Differential *differential);

// "96 elements agree exactly, in 4 runs, with n = 37; ...", and what was sampled.
const char *differential_text(Context *context, const Differential *differential);

// Names and lines change from version to version, so two findings are alike if they are of one
// kind, and touch one parameter or one scope.
bool faults_alike(const Fault *a, const Fault *b);
bool run_has_alike(const Run *run, const Fault *fault);

// The first finding of `after` that `before` has not, or NULL.
const Fault *first_new_fault(const Run *before, const Run *after);

#endif
