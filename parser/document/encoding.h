// Input is UTF-8, and there is no guessing at other encodings.
#ifndef PARSER_DOCUMENT_ENCODING_H
#define PARSER_DOCUMENT_ENCODING_H

#include "ir/context.h"

// Where the first NUL or the first byte that is not UTF-8 stands, or the length of the text.
size_t first_bad_byte(Text source);

void report_bad_byte(Context *context, Text source, size_t offset);

// Whether one of the first two lines tells Python of an encoding that is not UTF-8.
bool declares_other_encoding(Text source);

#endif
