// All that goes to stderr: diagnostics with their lines and carets, or as JSON. Nothing from a file
// or an argument reaches the terminal as a raw control character.
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include "cli/options.h"
#include "source/place.h"

#define STYLE_PLAIN "\033[0m"

// Writes text with an escape in place of each character that a terminal would act on.
void write_visible(Writer *out, Text text);

// A diagnostic with no span is about the file as a whole.
void write_diagnostics(Writer *out, const Options *options, const char *name, Locator locator,
                       const Diagnostics *diagnostics);

// Writes a line that is neither an error nor a warning, such as a count of what was done. `name` is
// the file that it is about, or NULL.
void write_remark(Writer *out, const Options *options, const char *name, Text line);

// Says such a line at once, about no file.
void remark(const Options *options, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Says "irc: error: ..." at once, and returns STATUS_ERROR.
Status fail(const Options *options, const char *format, ...) __attribute__((format(printf, 2, 3)));

// Sends a result to stdout, or messages to stderr, and frees the writer. A failed write to stdout
// is an error.
Status show_result(const Options *options, Writer *result);
void show_messages(Writer *messages);

#endif
