// Reading whole files. Each function that reads returns 0, or the number of the error.
#ifndef SOURCE_INPUT_H
#define SOURCE_INPUT_H

#include "ir/context.h"
#include "ir/support/writer.h"

// Both append. The error is EFBIG for more than LIMIT_FILE_BYTES. The path "-" is stdin.
int read_all(int descriptor, Writer *into);
int read_file(const char *path, Writer *into);

void report_unreadable(Context *context, int error);

#endif
