#include "tests/support/command.h"

#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

extern char **environ;

// The streams of a command are files beside the folder, where the command does not see them.
static char folder[PATH_MAX];

// Runs `script` with `argument` as $1 and the test's folder as $2.
static int shell(const char *script, const char *argument) {
    char *const arguments[] = {
        strdup("bash"), strdup("-c"), strdup(script), strdup("bash"), strdup(argument),
        strdup(folder), NULL};
    pid_t child = 0;
    int status = 0;
    cr_assert_eq(posix_spawnp(&child, "bash", NULL, NULL, arguments, environ), 0);
    cr_assert_eq(waitpid(child, &status, 0), child);
    for (size_t i = 0; i < COUNT_OF(arguments); i++)
        free(arguments[i]);
    cr_assert(WIFEXITED(status));
    return WEXITSTATUS(status);
}

void scratch_renew(void) {
    const char *parent = getenv("IRC_SCRATCH");
    cr_assert_not_null(parent, "run the tests with 'make suites'");
    cr_assert_lt(snprintf(folder, sizeof folder, "%s/XXXXXX", parent), PATH_MAX);
    cr_assert_not_null(mkdtemp(folder));
    cr_assert_eq(shell("[ ! -d $1 ] || cp -r $1 \"$2\"", "examples"), 0);
}

static const char *scratch_folder(void) {
    if (!folder[0])
        scratch_renew();
    return folder;
}

const char *scratch_path(const char *name) {
    return test_sprintf("%s/%s", scratch_folder(), name);
}

void scratch_write(const char *name, const char *text) {
    const char *path = scratch_path(name);
    if (strchr(name, '/'))
        cr_assert_eq(shell("mkdir -p \"${1%/*}\"", path), 0);
    test_write_file(path, text_of(text));
}

const char *scratch_read(const char *name) {
    return test_read_file(scratch_path(name));
}

Exit run(const char *command, const char *input) {
    test_write_file(test_sprintf("%s.in", scratch_folder()), text_of(input ? input : ""));
    const int status = shell("cd \"$2\" && unset NO_COLOR && ulimit -S -s 8192 && "
                             "PATH=$IRC_BUILD:$PATH LC_ALL=C "
                             "bash -o pipefail -c \"$1\" <\"$2.in\" >\"$2.out\" 2>\"$2.err\"; exit",
                             command);
    return (Exit){status, test_read_file(test_sprintf("%s.out", folder)),
                  test_read_file(test_sprintf("%s.err", folder))};
}
