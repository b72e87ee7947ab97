// Printing the kernels of one large file on several threads. A rewrite asks for kernels one by one,
// so a dry run first notes which it will ask for, and how. They are then printed ahead of it, a
// batch at a time. Only a kernel that reads and prints with no message and no loss is taken from
// there; any other is done again in its turn, so the result does not depend on the threads.
#ifndef SOURCE_AHEAD_H
#define SOURCE_AHEAD_H

#include "source/rewrite.h"

typedef struct PrintQueue PrintQueue;

// As rewrite_document. While it runs, `*queue` is for take_printed, or NULL if there is no gain.
void rewrite_on_threads(Reader *reader, Writer *out, const Rewrite *rewrite, size_t jobs,
                        PrintQueue **queue);

// For Rewrite.print_kernel to call first. Returns false, having written nothing, if the kernel is
// left to it.
bool take_printed(PrintQueue *queue, const Definition *kernel, Writer *out, ScriptNeeds *needs);

#endif
