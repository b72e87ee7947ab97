// A function, its inputs, and one run on them. Made-up integers and sizes may be ones that the
// kernel was never meant to get, so a trial looks for some that work: while a finding rests on a
// made-up integer it narrows that input's range, and while an assertion fails it tries other sizes.
#ifndef RUN_TRIAL_H
#define RUN_TRIAL_H

#include "run/inputs.h"

// It points into itself, so it stays where it was started. The zero value can be freed.
typedef struct {
    RunRequest request;
    RunInputs inputs;
    Run run;
    bool lacks_inputs; // those given do not fit, or no made-up ones work; an error says which
} Trial;

// `request` gives all but the arguments and the sizes. Both return whether the run is complete, and
// otherwise have reported an error. The trial must be freed either way.
bool trial_start(Context *context, Trial *trial, RunRequest request, GivenList givens,
                 Recipe recipe);
bool trial_repeat(Context *context, Trial *trial, RunRequest request, const Trial *original);
void trial_free(Trial *trial);

// trial_start, for a run that others are to be compared with. That is worth most when it has no
// finding and no NaN, so it also tries other sizes, and positive floats.
bool trial_start_reference(Context *context, Trial *trial, RunRequest request, GivenList givens,
                           Recipe recipe);

static inline bool trial_sampled(const Trial *trial) {
    return trial->run.parts_run < trial->run.parts;
}

// "sampled 12 of 1024 blocks".
const char *trial_sample_text(Context *context, const Trial *trial);

bool trial_wrote(const Trial *trial, size_t port);
bool trial_wrote_anything(const Trial *trial);

// Runs it again, to find the last statement to write an element. Empty if none did.
Span trial_writer(Context *context, const Trial *trial, Watch watch);

// What was made up, as "A, Ids below 8 and n = 37"; NULL if nothing was.
const char *trial_made_up(Context *context, const Trial *trial);

// The same, of only the sizes and the narrowed ranges; and of only what a finding rests on.
const char *trial_choices(Context *context, const Trial *trial);
const char *trial_basis(Context *context, const Trial *trial, const Fault *fault);

// What an attempt reports is taken back if there is another.
typedef struct {
    size_t count, error_count;
} Reported;

Reported reported_so_far(const Context *context);
void take_back_reports(Context *context, Reported before);

// The machine's.
double bytes_of_memory(void);

// "race", "access out of bounds".
const char *fault_kind_name(FaultKind kind);

#endif
