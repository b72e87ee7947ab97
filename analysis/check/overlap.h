// Strides or a layout may put two elements in one place. That is a fault if both are written.
#ifndef ANALYSIS_CHECK_OVERLAP_H
#define ANALYSIS_CHECK_OVERLAP_H

#include "analysis/check/finding.h"
#include "analysis/check/search.h"

// Goes through the claims of the kind CLAIM_OVERLAP. A buffer gets one finding at most.
void find_overlaps(WitnessSearch *search, const Claims *claims, Findings *findings);

#endif
