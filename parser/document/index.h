// The first phase: one quick pass over a file that finds its kernels and modules. The text between
// them is never parsed, and need not be Python: it may be a log, a page or a notebook's cells.
#ifndef PARSER_DOCUMENT_INDEX_H
#define PARSER_DOCUMENT_INDEX_H

#include "parser/document/document.h"

// Indexes `source`, which a NUL follows, in the context's arena. Reports text that is not UTF-8,
// and a name that a module defines twice. Returns NULL if the text cannot be read at all.
const Document *document_index(Context *context, Text source, Dialect dialect);

#endif
