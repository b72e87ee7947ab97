// The first half of a check. The prover clears what it can, and the rest become suspects, each with
// the path of loops, bindings and conditions that leads to it.
#ifndef ANALYSIS_CHECK_SURVEY_H
#define ANALYSIS_CHECK_SURVEY_H

#include "analysis/check/usage.h"
#include "ir/arith/facts.h"

typedef enum { PREMISE_RANGE, PREMISE_VALUE, PREMISE_CONDITION } PremiseKind;

// One step of a path. Paths share their beginnings.
typedef struct Premise Premise;
struct Premise {
    PremiseKind kind;
    const Stmt *loop; // of a range
    const Var *var;
    const Expr *min, *extent; // of a range
    const Expr *value;        // of the variable, or the condition
    bool holds;
    const Premise *before;
    size_t length; // of the path that ends here
};

typedef enum {
    SUSPECT_ACCESS,     // a load or a store, which may leave its buffer or overflow
    SUSPECT_REGION,     // matched or passed to a call
    SUSPECT_ARITHMETIC, // a condition or a bound, which may overflow
    SUSPECT_VIEW,       // a declaration, which may reach past its storage
    SUSPECT_OVERLAP,    // a store through strides or a layout
} SuspectKind;

typedef struct {
    SuspectKind kind;
    const Expr *expr;     // NULL for a view
    const Buffer *buffer; // the view, or the buffer that places what a store writes
    const Premise *path;
    const Expr *source; // if set, it is suspected only because this value that it uses may overflow
} Suspect;

// What is in a statement; for scope ids, in the rest of their body.
typedef struct {
    size_t first_suspect, end_suspect;
    bool breaks, continues; // an enclosing loop
    bool returns;           // or may fail an assertion
    bool ends_early;        // it is a loop, and its body breaks or returns
    bool counts;            // it assigns a counter
} Contents;

typedef struct {
    Usage usage;
    VECTOR(Suspect) suspects;  // in the order in which they run
    PointerMap contents;       // of each statement that has a body
    VECTOR(const Var *) sizes; // the variables in the shapes of parameters
    PointerMap is_size;
} Survey;

Survey find_suspects(Context *context, const Function *function);

void premise_assume(Facts *facts, const Premise *premise);

// False if the facts prove an access, a region or arithmetic to be sound. The other kinds are
// beyond the prover.
bool suspect_may_fail(Context *context, Facts *facts, const Suspect *suspect);

#endif
