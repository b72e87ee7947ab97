// The value of a symbolic expression, when some of its symbols are set to numbers.
#ifndef ANALYSIS_CHECK_EVALUATE_H
#define ANALYSIS_CHECK_EVALUATE_H

#include "analysis/check/claim.h"

// A signed 32-bit operation whose result did not fit.
typedef struct {
    const Expr *expr; // NULL if there is none
    int64_t exact;
} Overflow;

typedef struct {
    const Claims *claims;
    uint64_t version,
        last_version;  // new whenever a symbol is set, so that names are evaluated anew
    int64_t steps;     // taken so far
    int64_t deadline;  // past so many, no loop is followed to its end
    Overflow overflow; // the first since this was last cleared
} Evaluator;

Number evaluate_number(Evaluator *evaluator, const Expr *expr);

void evaluator_set(Evaluator *evaluator, SymbolicVar *symbol, Number number);
void evaluator_unset(Evaluator *evaluator, SymbolicVar *symbol);

// Gives the scalars that a loop carries their values for its first iteration, or for the next.
void evaluator_carry(Evaluator *evaluator, SymbolicVar *counter, bool is_first);

// Unsets a counter and those scalars.
void evaluator_leave(Evaluator *evaluator, SymbolicVar *counter);

static inline Number exact_integer(int64_t value) {
    return (Number){NUMBER_EXACT, value, (double)value};
}

#endif
