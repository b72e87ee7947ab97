// Names from outside the kernel. An import becomes a path. For any other name the index says which
// statement decides its value, and that statement alone is interpreted, once, when the kernel first
// needs it. What it needs in turn is found in the same way, so the rest of the file may be
// anything.
#ifndef PARSER_ELABORATE_OUTER_H
#define PARSER_ELABORATE_OUTER_H

#include "parser/elaborate/names.h"

// What `name`, which is used at `span`, has from `outer`. Gives VALUE_ABSENT if nothing binds it.
Value outer_value(Elaborator *elaborator, Text name, Span span, OuterName outer);

// The path that is `name` within `path`: T.axis and "S" make T.axis.S.
Value path_member(Elaborator *elaborator, Value path, Text name);

#endif
