// Functions that a kernel calls while it is read: lambdas, T.inline and T.macro functions, and
// plain Python functions. A call reads the function's body again, with the arguments bound to its
// parameters.
#ifndef PARSER_ELABORATE_CLOSURES_H
#define PARSER_ELABORATE_CLOSURES_H

#include "parser/elaborate/calls.h"

// From a SYNTAX_LAMBDA or a SYNTAX_FUNCTION.
Value closure_of(Elaborator *elaborator, const Syntax *syntax);

// functools.partial: the receiver of `call`, with the arguments of that.
Value closure_of_partial(Elaborator *elaborator, const Call *call);

// Calls a closure or a path. The arguments of a closure, and its result, may be VALUE_UNKNOWN.
Value call_value(Elaborator *elaborator, Value callee, Call *call);

// The EXPR_LAMBDA that a closure computes on new variables. Parameter k has dtypes[k % count].
const Expr *closure_to_lambda(Elaborator *elaborator, Value closure, const DType *dtypes,
                              size_t count);

// Each macro, lambda and comprehension that is under way counts towards a limit.
bool expansion_begin(Elaborator *elaborator);
void expansion_end(Elaborator *elaborator);

#endif
