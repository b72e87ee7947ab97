// The Python modules that a file imports from, where they lie beside it or in its package. One is
// read and indexed when a kernel first uses a name from it, and nothing of it is run.
#ifndef SOURCE_MODULES_H
#define SOURCE_MODULES_H

#include "parser/parser.h"

// For the file at `path`, whose index is `document`. All of it lives in the context's arena.
const Importer *importer_new(Context *context, const char *path, const Document *document);

#endif
