// Finds faults in how a kernel uses memory. Each comes with a witness: the values under which the
// evaluator saw it happen.
#ifndef ANALYSIS_CHECK_CHECK_H
#define ANALYSIS_CHECK_CHECK_H

#include "ir/stmt.h"

// The message is to follow the text of the subject, if there is one: "j", " = 4, but ...".
typedef struct {
    Span span;
    const Expr *subject;
    const char *message;
} Finding;

typedef VECTOR(Finding) Findings;

// In the order of the source. The time taken is linear in the function, whatever its extents.
Findings check_function(Context *context, const Function *function);

#endif
