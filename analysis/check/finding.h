// What a check has to say about one place.
#ifndef ANALYSIS_CHECK_FINDING_H
#define ANALYSIS_CHECK_FINDING_H

#include "ir/stmt.h"

// The message is to follow the text of the subject, if there is one: "j", " = 4, but ...".
typedef struct {
    Span span;
    const Expr *subject;
    const char *message;
} Finding;

typedef VECTOR(Finding) Findings;

#endif
