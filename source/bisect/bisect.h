// Follows one kernel through the stages of a dump, and finds where it went wrong.
//
// The first stage that can be executed is the reference. A later one is bad if its results differ,
// or it has a finding that the reference has not. Only the last stage decides whether anything is
// wrong, since a pass may leave trouble for a later one to repair. If that stage is bad, the search
// walks back for as long as its trouble is still there.
#ifndef SOURCE_BISECT_BISECT_H
#define SOURCE_BISECT_BISECT_H

#include "run/differential.h"
#include "source/bisect/landmarks.h"
#include "source/loader.h"

typedef struct {
    Reader *const *readers;    // one for each stage, opened with or without success
    const char *const *passes; // the same
    size_t stage_count;
    RunRequest request; // all but the function and its inputs
    GivenList givens, expected;
    double tolerance;
    bool runs_every_stage; // even those that cannot change the answer, unless it has to sample
} BisectRequest;

typedef enum {
    STAGE_ABSENT,    // the kernel is not in it, or only as host code with packed arguments
    STAGE_UNCHANGED, // it would run just as the one before
    STAGE_SKIPPED,   // the answer does not depend on it
    STAGE_FAILED,    // it could not be read or executed
    STAGE_RAN,
} StageState;

typedef struct {
    StageState state;
    RunRequest request;
    bool is_packed;   // its device functions are launched by the host code of an earlier stage
    Diagnostic error; // why it failed

    // If it ran.
    ResultComparison comparison;
    const Fault *faults; // those that the reference has not
    size_t fault_count;
} StageOutcome;

static inline bool stage_is_bad(const StageOutcome *stage) {
    return stage->comparison.differing > 0 || stage->fault_count > 0;
}

enum { NO_STAGE = -1 };

// It points into itself, so it stays where it was started.
typedef struct {
    const BisectRequest *request;
    Diagnostics diagnostics;
    Context context;
    DumpLandmarks landmarks;
    Loader *loaders;
    StageOutcome *stages;

    bool lacks_inputs; // they are at fault, and no stage: see `diagnostics`, about stage `first`
    int first, last;   // of the stages that ran; or NO_STAGE
    Trial *reference;
    bool is_large; // it is past the budget, so that as few stages are run as can be
    Expectations expectations;
    size_t rounds; // how many sets of inputs the last stage was given

    // If the last stage is bad: the first that has its trouble, and the last before it that ran.
    int culprit, previous;
    Trial trial;        // of the culprit
    const Fault *fault; // the finding that stays; NULL if it is the results that differ
} Bisection;

void bisect_kernel(Bisection *bisection, const BisectRequest *request, Text kernel);
void bisection_free(Bisection *bisection);

typedef VECTOR(Text) KernelNames;

// The kernels to follow: those that no other calls, in the stage where they first appear. A pass
// may compile something of its own on the way, as tilelang does for a gemm; that is left out.
KernelNames bisect_entries(Arena *arena, const BisectRequest *request);

#endif
