// Runs the irc that was built beside the tests, from a shell, in a folder that is the test's own.
// In that folder, examples/ is a copy of the checkout's.
#ifndef TESTS_SUPPORT_COMMAND_H
#define TESTS_SUPPORT_COMMAND_H

#include "tests/support/fixture.h"

typedef struct {
    int status; // as the shell gives it: 128 and more for a signal
    const char *out, *err;
} Exit;

// run("irc fmt --check a.tir", NULL). `input` is the text on stdin, or NULL for none.
Exit run(const char *command, const char *input);

// Files in the test's folder. Writing makes the folders on the way.
const char *scratch_path(const char *name);
void scratch_write(const char *name, const char *text);
const char *scratch_read(const char *name);

// Moves on to a new folder.
void scratch_renew(void);

#endif
