// Judges what the evaluator has just done, and words the finding if that was a fault. A value is
// evidence only if the program and the sizes of its parameters fix it.
#ifndef ANALYSIS_CHECK_WITNESS_H
#define ANALYSIS_CHECK_WITNESS_H

#include "analysis/check/check.h"
#include "analysis/eval/machine.h"

typedef struct {
    Machine *machine;
    uint32_t guesses; // the bits of Value.symbols that stand for variables other than sizes
    Findings findings;
    PointerMap reported; // a set of the expressions and buffers that findings are about
    PointerMap overlaps; // Buffer to its Overlap
} Witness;

// Whether there is any more to learn about a suspect.
typedef enum { VERDICT_OPEN, VERDICT_CLOSED } Verdict;

// What is known of the elements of one buffer that share a place.
typedef struct {
    Collision pair; // from its strides or layout alone
    TextMap places; // that were written, each with the number of its element
} Overlap;

Verdict witness_access(Witness *witness, const Access *access);
Verdict witness_region(Witness *witness, const Expr *region);
Verdict witness_view(Witness *witness, const Window *window);
Verdict witness_overlap(Witness *witness, const Access *store);

// Reports the overflow that a value rests on, if there is one.
void witness_overflow(Witness *witness, Value value);

#endif
