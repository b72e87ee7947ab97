// Compares what two runs left in their parameters, or one run with the results that are known to be
// right. An element counts if either side wrote it and sampling has left neither in doubt.
#ifndef RUN_COMPARE_H
#define RUN_COMPARE_H

#include "run/show.h"
#include "run/trial.h"

// With this, a float may be off by t * (0.1 + its size), where t is 1e-9 for float64, 1e-4 for
// float32 and 2e-2 for narrower ones. Any other tolerance is t itself. Integers must be the same.
#define USUAL_TOLERANCE (-1.0)

// One side of an element that differs.
typedef struct {
    size_t index; // in that side's array
    NumberText value;
    bool is_written;
} Observed;

typedef struct {
    int64_t compared, differing; // elements
    int64_t nans;                // of those compared, the ones that are NaN on both sides
    double largest;              // the largest difference, within the tolerance or not
    bool *differs;               // for each parameter

    // The first element that differs, if one does.
    size_t port;
    Observed before, after;
} ResultComparison;

// `after` shares the inputs of `before`, and both runs are complete.
ResultComparison compare_trials(Context *context, const Trial *before, const Trial *after,
                                double tolerance);

// What a parameter should hold after a run, as inputs_store gives it; NULL where nothing is said.
typedef struct {
    Array **arrays;
    size_t count;
} Expectations;

// Returns false after reporting an error. They must be freed either way.
bool expectations_bind(Context *context, Expectations *expectations, const RunInputs *inputs,
                       GivenList givens);
void expectations_free(Expectations *expectations);

// The expectations are the side `before`.
ResultComparison compare_expected(Context *context, const Expectations *expectations,
                                  const Trial *after, double tolerance);

// "C[3, 4]".
const char *element_name(Context *context, const RunInputs *inputs, size_t port, size_t index);

// "12 of 96 elements differ, by up to 0.5"; "96 elements agree exactly".
const char *comparison_text(Context *context, const ResultComparison *comparison);

#endif
