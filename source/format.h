// Formatting: every kernel of a file in canonical script.
#ifndef SOURCE_FORMAT_H
#define SOURCE_FORMAT_H

#include "source/reader.h"

typedef struct {
    // The result is to replace the file, so it must lose nothing and break nothing. A kernel whose
    // new text would do either is left as it is, with a note that says why.
    bool replaces_file;

    // The release to write for, whose imports are then mended. With DIALECT_DETECT a file that is
    // replaced keeps its own, and any other text is canonical.
    Dialect to;

    // Go ahead where only the dialect or the imports stand in the way, and mend those.
    bool migrates;

    size_t jobs; // threads; 0 is 1
} FormatOptions;

// Of kernels. Without `replaces_file`, all that were printed count as changed.
typedef struct {
    size_t changed, unchanged, left;
} FormatCounts;

// `out` starts empty, and holds the result unless reader_failed.
FormatCounts format_document(Reader *reader, Writer *out, FormatOptions options);

#endif
