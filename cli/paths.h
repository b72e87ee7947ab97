// The files that the operands of a command stand for.
#ifndef CLI_PATHS_H
#define CLI_PATHS_H

#include "cli/options.h"

typedef struct {
    const char *path;
    bool in_folder;
} Input;

typedef VECTOR(Input) Inputs;

// A folder gives its *.tir, *.py and *.ipynb files at any depth, sorted, without dot entries, links
// to folders, and environments of Python. No operand gives stdin, unless that is a terminal. What
// can be found is, even after an error.
//
// For a command that `rewrites`, links to files are left out of a folder too, and a file that has
// several names comes once.
Status find_inputs(Arena *arena, const Options *options, bool rewrites, Inputs *inputs);

bool has_extension(const char *path, const char *extension);

static inline bool is_python_path(const char *path) {
    return has_extension(path, ".py") || has_extension(path, ".ipynb");
}

#endif
