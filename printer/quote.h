// Strings that stay text wherever they go.
#ifndef PRINTER_QUOTE_H
#define PRINTER_QUOTE_H

#include "ir/support/writer.h"

// Writes a JSON string that is safe for a terminal too: control and formatting characters are
// escaped, and each byte that is not UTF-8 becomes U+FFFD.
void write_quoted(Writer *out, Text text);

// Whether a character shows nothing, or moves the text around it.
bool is_invisible(int32_t point);

#endif
