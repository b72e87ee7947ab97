// Whether a loop carries a value from one iteration to another through a buffer.
#ifndef LOWER_GPU_CARRIED_H
#define LOWER_GPU_CARRIED_H

#include "lower/gpu/footprint.h"

// Whether no iteration of the loop whose body this is reads what an earlier one wrote. False means
// "not proved".
bool values_stay_in_iteration(const BufferFootprint *footprint, const Nesting *body);

#endif
