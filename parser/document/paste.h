// Text as people paste it from a terminal, a web page, a test's report or a mail. Each function
// undoes one kind of damage, keeps every line on its line, and says so in the origin. It returns
// the same text if that has no such damage; otherwise a copy, with a NUL after it.
#ifndef PARSER_DOCUMENT_PASTE_H
#define PARSER_DOCUMENT_PASTE_H

#include "parser/document/origin.h"

// The escape sequences of a terminal, as `mod.show()` and pytest write them.
Text without_colours(Arena *arena, Origin *origin, Text text);

// Those in strings stay.
Text without_no_break_spaces(Arena *arena, Origin *origin, Text text);

// The lines of carets with which TVM marks a place.
Text without_underlines(Arena *arena, Origin *origin, Text text);

// Timestamps, line numbers, "E ", "> ": whatever starts a line as one of the examples does, but for
// its numbers.
Text without_prefixes(Arena *arena, Origin *origin, Text text, const Text *examples, size_t count);

// How many bytes of `line` start it as `example` does, or 0.
size_t prefix_length(Text line, Text example);

// Whether a line starts as the statements of printed script do. Its ending or a NUL follows it.
bool looks_like_statement(Text line);

// Statements that were printed with no function round them become the body of one, called main.
Text with_function(Arena *arena, Origin *origin, Text text);

#endif
