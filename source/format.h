// Formatting: every kernel of a file in canonical script.
#ifndef SOURCE_FORMAT_H
#define SOURCE_FORMAT_H

#include "source/migrate.h"

typedef struct {
    // The result is to replace the file, so it must lose nothing and break nothing. A kernel whose
    // new text would do either is left as it is, with a note that says why.
    bool replaces_file;

    // The release to write for, whose imports are then mended. With DIALECT_DETECT a file that is
    // replaced keeps its own, and any other text is canonical.
    Dialect to;

    // Take the file to `to`, or to the canonical release, with as few changes as will do.
    bool migrates;

    size_t jobs; // threads; 0 is 1
} FormatOptions;

// `out` starts empty, and holds the result unless reader_failed. Without `replaces_file`, all
// kernels that were printed count as changed.
FormatCounts format_document(Reader *reader, Writer *out, FormatOptions options);

#endif
