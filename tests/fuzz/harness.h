// What the fuzzers share: each is given a reader over the input, and aborts on a broken promise.
#ifndef TESTS_FUZZ_HARNESS_H
#define TESTS_FUZZ_HARNESS_H

#include "source/reader.h"

// Each fuzzer defines this. `out` is an empty writer, for its own use.
void fuzz_document(Reader *reader, Writer *out);

// Shows the promise, the text that breaks it and what was reported about that, and aborts.
void fuzz_require(bool holds, const char *promise, const Reader *reader);

// Requires that `text` is read with no error, and that formatting leaves it as it is.
void fuzz_require_canonical(Writer *text, Dialect to);

// Whether the kernels are all that there is to the file. Other text can take the names that
// canonical script needs, and then `fmt -w` is the only command that promises anything.
bool fuzz_is_plain(const Reader *reader);

#endif
