// What the user gives with -D, and what the user has yet to give. A parameter with no value is a
// VALUE_UNKNOWN, which can be handed on and asked for its members. Any other use of it notes that
// it is missing and gives VALUE_INVALID in silence, so that one message at the end can list them
// all.
#ifndef PARSER_ELABORATE_GIVEN_H
#define PARSER_ELABORATE_GIVEN_H

#include "parser/elaborate/elaborator.h"

struct Unknown {
    Text path; // "config.rows"
    OuterName origin;
};

// The value that -D gives, or VALUE_ABSENT.
Value given_value(Elaborator *elaborator, Text name, Span span);

// The same, or else VALUE_UNKNOWN.
Value given_or_unknown(Elaborator *elaborator, Unknown unknown, Span span);

Value unknown_member(Elaborator *elaborator, Value unknown, Text name);

// `value`, unless it is VALUE_UNKNOWN.
Value require_known(Elaborator *elaborator, Value value);

// The constant that -D fixes a size of this name and type to, or VALUE_ABSENT.
Value given_size(Elaborator *elaborator, Text name, Span span, Type type);

// `value`, or that constant if it is a new size that is about to be called `name`.
Value fixed_if_given(Elaborator *elaborator, Text name, Value value);

// Binds the parameters of a @T.jit function that are settled at compile time, and gives the
// function without them.
const SyntaxFunction *specialize(Elaborator *elaborator, const SyntaxFunction *function);

// Reports all that is missing, and counts what the kernel's factory takes as used.
void settle_defines(Elaborator *elaborator);

#endif
