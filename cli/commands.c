#include "cli/commands.h"

static const Command commands[COMMAND_COUNT] = {
    [COMMAND_PARSE] = {"parse", "[--json | -q] PATH...", "check kernels, and show their IR",
                       run_parse},
    [COMMAND_FMT] = {"fmt", "[-w | --check | --diff] [--migrate] PATH...",
                     "print kernels as canonical script", run_fmt},
    [COMMAND_LOWER] = {"lower", "[OPTION...] PATH",
                       "remove blocks, apply layouts and flatten buffers", run_lower},
    [COMMAND_CHECK] = {"check", "PATH...", "find accesses out of bounds, and index overflow",
                       run_check},
    [COMMAND_RUN] = {"run", "[-o DIR] PATH [NAME=VALUE...]",
                     "execute a kernel with its threads, and find its races", run_run},
    [COMMAND_COMPARE] = {"compare", "OLD NEW [NAME=VALUE...]",
                         "run two kernels on the same inputs, and compare results", run_compare},
    [COMMAND_BISECT] = {"bisect", "DUMP [NAME=VALUE...]",
                        "name the pass that broke a kernel, from a folder or a log", run_bisect},
    [COMMAND_DIFF] = {"diff", "OLD NEW | DUMP", "show how two programs, or a dump's stages, differ",
                      run_diff},
    [COMMAND_HASH] = {"hash", "PATH...", "give a structural hash for each kernel", run_hash},
    [COMMAND_LAYOUT] = {"layout", "[--svg] [--banks] (LAYOUT | PATH BUFFER)",
                        "show where each element of a buffer lives", run_layout},
};

const Command *command_at(CommandId id) {
    return &commands[id];
}
