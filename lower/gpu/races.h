// The races that no barrier can prevent.
#ifndef LOWER_GPU_RACES_H
#define LOWER_GPU_RACES_H

#include "lower/gpu/conflict.h"

// Reports the first that is certain, and returns whether there is one.
bool refuses_certain_race(const KernelAccesses *kernel, Prover *prover);

void report_race(Context *context, Encounter encounter, const char *reason);

#endif
