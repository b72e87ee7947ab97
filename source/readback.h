// The last guard before a file is replaced: its new text is read again and compared with the old.
#ifndef SOURCE_READBACK_H
#define SOURCE_READBACK_H

#include "source/reader.h"

// Called for a kernel of the old file, with its counterpart in the new, or NULL if there is none.
typedef void KernelPairVisitor(void *state, const Definition *before, Reader *after,
                               const Definition *counterpart);

// Visits each kernel of `before`. `text` has a NUL after it.
void visit_kernel_pairs(Reader *before, Text text, Dialect dialect, KernelPairVisitor *visit,
                        void *state);

// Text that was written for a release must show it. But a source for 0.24 that has no block cannot.
static inline Dialect dialect_for_reading_back(Dialect release) {
    return release == DIALECT_0_24 ? release : DIALECT_DETECT;
}

// Whether the second is the same program as the first, and has all of its comments.
bool reads_back(Reader *before, const Definition *kernel, Reader *after,
                const Definition *counterpart);

#endif
