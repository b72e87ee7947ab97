// The commands. Each has a file of its own, cli/NAME.c, and a row in the table of commands.c. It
// runs on a stack that is deep enough for every input within the limits.
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/options.h"

typedef struct {
    const char *name;
    const char *synopsis; // what follows the name
    const char *summary;
    Status (*run)(const Options *options);
} Command;

const Command *command_at(CommandId id);

Status run_parse(const Options *options);
Status run_fmt(const Options *options);
Status run_lower(const Options *options);
Status run_check(const Options *options);
Status run_run(const Options *options);
Status run_compare(const Options *options);
Status run_bisect(const Options *options);
Status run_diff(const Options *options);
Status run_hash(const Options *options);
Status run_layout(const Options *options);

#endif
