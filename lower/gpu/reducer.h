// Recognises how a reduction block combines its terms, so that partial results can be combined too.
#ifndef LOWER_GPU_REDUCER_H
#define LOWER_GPU_REDUCER_H

#include "ir/stmt.h"

// One item of each list for each element that the block updates: two for an argmax.
typedef struct {
    ExprList targets;    // of EXPR_LOAD
    ExprList starts;     // what T.init stores; none if the block has no T.init
    ExprList identities; // constants
    bool picks; // some identity is only T.init's value, which may count many times but must count
                // once
    ExprList terms;     // what one iteration joins to them; none if that is not one value each
    VarList parameters; // x0, x1, ..., y0, y1, ...
    ExprList combined;  // of the parameters alone
} Reducer;

// Returns NULL, or why the block is not a reduction whose terms can be taken in any order.
const char *reducer_of_block(Context *context, const Block *block, Reducer *reducer);

// The values that two lists of partial results combine to.
ExprList reducer_apply(Context *context, const Reducer *reducer, ExprList left, ExprList right);

// T.comm_reducer(...)
const Expr *reducer_as_call(Context *context, const Reducer *reducer);

#endif
