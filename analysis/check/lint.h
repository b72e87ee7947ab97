// Slips that show in the text of one definition, and need no witness.
#ifndef ANALYSIS_CHECK_LINT_H
#define ANALYSIS_CHECK_LINT_H

#include "analysis/check/finding.h"

void lint_function(Context *context, const Function *function, Findings *findings);

#endif
