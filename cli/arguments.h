// Reads a command's arguments into its Options, by the table of cli/options.c.
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include "cli/options.h"

// Reads the arguments of `options->command`, whose name is arguments[0]. Returns false after saying
// what is wrong with them. The lists are in `context`.
bool parse_arguments(Context *context, Options *options, int count, char **arguments);

#endif
