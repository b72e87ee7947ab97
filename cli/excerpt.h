// Text from a file, made fit for a terminal.
#ifndef CLI_EXCERPT_H
#define CLI_EXCERPT_H

#include "ir/support/writer.h"
#include "source/place.h"

// Writes text with an escape in place of each character that a terminal would act on.
void write_visible(Writer *out, Text text);

#define STYLE_PLAIN "\033[0m"

// Writes the line on which `span` starts, and a caret under it. Of a long line, only the part
// around the caret is shown. `caret_style` is an escape sequence, or "" for no colour.
void write_excerpt(Writer *out, Locator *locator, Span span, const char *caret_style);

#endif
