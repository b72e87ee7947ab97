// A kernel whose parameter has a new layout is no longer the kernel that its callers were written
// for. Kernels are lowered one at a time, so this is checked for the module as a whole, afterwards.
#ifndef SOURCE_CALLERS_H
#define SOURCE_CALLERS_H

#include "source/reader.h"

typedef struct {
    const Definition *kernel;
    Text parameter;
} MovedParameter;

// Reports each member of a module, selected or not, that calls or launches one of these kernels.
void refuse_callers(Reader *reader, const MovedParameter *moved, size_t count);

#endif
