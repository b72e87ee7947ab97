// Reading whole files. Each function that reads returns 0, or the number of the error.
#ifndef SOURCE_INPUT_H
#define SOURCE_INPUT_H

#include "ir/context.h"
#include "ir/support/writer.h"

// Both append. The error is EFBIG for more than LIMIT_FILE_BYTES. The path "-" is stdin.
int read_all(int descriptor, Writer *into);
int read_file(const char *path, Writer *into);

// After a read or a write has failed: waits until it may be tried again, as it may on a pipe that
// another program has made non-blocking. Returns false if it may not.
bool wait_to_retry(int descriptor, bool writes);

void report_unreadable(Context *context, int error);

#endif
