// Puts statements under a condition that differs between threads, such that every thread of the
// block still reaches each barrier and each allreduce among them.
#ifndef LOWER_GPU_GUARD_H
#define LOWER_GPU_GUARD_H

#include "ir/stmt.h"

// Appends what `if condition: then_body else: else_body` does. Reports a loop that all threads
// would have to run, though only those under the condition can work out its bounds.
void append_guarded(Context *context, StmtVector *out, const Expr *condition, StmtList then_body,
                    StmtList else_body);

#endif
