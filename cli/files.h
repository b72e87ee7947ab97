// Writing whole files. Each function returns 0, or the number of the error.
#ifndef CLI_FILES_H
#define CLI_FILES_H

#include "ir/support/writer.h"

int write_all(int descriptor, Text text);

// The file keeps its mode, its other names and, where that is allowed, its owner; a link to it
// stays a link. It is made if it is not there. A failure leaves all of its old text, and so does a
// kill, unless it has other names.
int replace_file(const char *path, Text text);

// Appends what `diff -u` says of the two texts.
int write_unified_diff(Writer *out, const char *name, Text before, Text after);

#endif
