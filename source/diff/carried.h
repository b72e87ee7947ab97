// What irc carries as text and does not parse: Relax functions, external functions and the table of
// metadata. They are compared token by token, so spacing, comments, the kind of quotes and their
// own name do not count, and what they refer to goes through a linker, as a kernel's calls do.
#ifndef SOURCE_DIFF_CARRIED_H
#define SOURCE_DIFF_CARRIED_H

#include "analysis/equality/encode.h"

// A line with something on it. `bytes` is its part of the canonical bytes of the whole.
typedef struct {
    Span span, bytes;
} CarriedLine;

typedef struct {
    Text name;
    Span span;
    Text bytes;
    VECTOR(CarriedLine) lines;
} Carried;

// Reads the statement on the first line of `span`, with its decorators and its block, and nothing
// past the span. `module` is the name of the class that it is in, or empty.
Carried read_carried(Arena *arena, Text source, Span span, Text module, Linker *linker);

#endif
