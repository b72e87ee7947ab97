// What is known about integers at one place in a function, and what follows from it. A walk keeps
// one Facts for the function, adds to it on the way into a scope, and takes back on the way out:
//
//     FactsMark mark = facts_mark(facts);
//     facts_enter(facts, loop);
//     ... the body ...
//     facts_restore(facts, mark);
//
// Signed arithmetic of 32 bits or more is taken not to overflow, as in TVM and in C. Unsigned and
// narrower arithmetic wraps, and is seen through only where its bounds show that it does not. A
// fact that reads memory or has an effect is ignored, since it may not stay true.
#ifndef IR_ARITH_FACTS_H
#define IR_ARITH_FACTS_H

#include "ir/arith/bounds.h"
#include "ir/stmt.h"

typedef struct Facts Facts;

// It lives in the context's arena, and knows nothing yet.
Facts *facts_new(Context *context);

typedef struct {
    size_t changes, memory;
} FactsMark;

FactsMark facts_mark(const Facts *facts);

// Forgets all that was added since the mark.
void facts_restore(Facts *facts, FactsMark mark);

// min <= var < min + extent, and so the extent is positive. A NULL `min` is 0.
void facts_add_range(Facts *facts, const Var *var, const Expr *min, const Expr *extent);

// The variable has the bounds and the divisors of the value. It is not replaced by it.
void facts_add_value(Facts *facts, const Var *var, const Expr *value);

// The condition is true, or with `holds` false, it is false.
void facts_add_condition(Facts *facts, const Expr *condition, bool holds);

// No extent of the buffer is negative.
void facts_add_buffer(Facts *facts, const Buffer *buffer);
void facts_add_parameters(Facts *facts, ParameterList parameters);

// Adds what holds in the body of a loop, launch or block, or after a bind, definition, assertion or
// scope ids. It adds nothing for a branch, whose two bodies differ: use facts_add_condition.
void facts_enter(Facts *facts, const Stmt *stmt);

// The values that an integer expression can take, in any lane, were it computed without overflow.
// A variable about which nothing is known has no bounds, unless its dtype wraps.
Bounds facts_bounds(Facts *facts, const Expr *expr);

// A number that divides every value of the expression: at least 1, or 0 if the value is always 0.
int64_t facts_divisor(Facts *facts, const Expr *expr);

// False means "not proved", and not "proved false". The two sides may differ in dtype.
bool facts_prove(Facts *facts, const Expr *condition);
bool facts_refute(Facts *facts, const Expr *condition);
bool facts_compare(Facts *facts, const Expr *left, ExprKind comparison, const Expr *right);

// Whether the known bounds let the expression, or a step of its integer arithmetic as it is
// written, leave its dtype. A step with no known bound does not count. For the cure, see
// simplify_as.
bool facts_may_overflow(Facts *facts, const Expr *expr);

// Both ends are included. NULL stands for no bound.
typedef struct {
    const Expr *min, *max;
} Extremes;

// Bounds on a scalar integer expression, as `vars` run over their ranges, in terms of its other
// variables: for i in range(n), those of i * m + j are j and (n - 1) * m + j if m >= 0 is known.
Extremes facts_extremes(Facts *facts, const Expr *expr, VarList vars);

// What is inside any T.likely.
const Expr *condition_without_hint(const Expr *condition);

// The comparison that is true where this one is false.
ExprKind comparison_opposite(ExprKind comparison);

// `kind` is a comparison.
typedef void ComparisonHandler(void *state, const Expr *left, ExprKind kind, const Expr *right);

// Calls the handler for each comparison that is true when the condition is true or, with `holds`
// false, when it is false. It goes through `not`, a true `and`, and a false `or`.
void condition_for_each_comparison(const Expr *condition, bool holds, ComparisonHandler *handler,
                                   void *state);

#endif
