// --migrate: a codemod that takes hand-written kernels to a newer release of TVM. It changes the
// spellings that must change, token by token, and prints nothing anew. So layout, comments, names
// and constants stay as they were typed, and a kernel need not be one that irc can read without
// running Python. One that irc can read is read again afterwards, and must be the same program.
//
// One set of imports gives all of a file's kernels their meaning, so they migrate all or none.
#ifndef SOURCE_MIGRATE_H
#define SOURCE_MIGRATE_H

#include "source/reader.h"

// Of kernels.
typedef struct {
    size_t changed, unchanged, left;
} FormatCounts;

// Whether a codemod is the way to that release: the file is no dump, and the release is not older
// than its kernels, nor the one after 0.27, which has other statements.
bool may_migrate(const Reader *reader, Dialect release);

// `out` starts empty. If something has no new spelling, `out` gets the old text, and a warning says
// why.
FormatCounts migrate_document(Reader *reader, Writer *out, Dialect release);

#endif
