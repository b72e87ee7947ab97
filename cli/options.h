// The command line. One table of options gives the parser, --help, the manual page and the
// completions.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "source/reader.h"

typedef enum {
    STATUS_DONE,
    STATUS_FOUND, // --check, --diff, diff or check found something
    STATUS_ERROR,
} Status;

static inline Status worse_status(Status a, Status b) {
    return a > b ? a : b;
}

typedef enum {
    COMMAND_PARSE,
    COMMAND_FMT,
    COMMAND_LOWER,
    COMMAND_CHECK,
    COMMAND_DIFF,
    COMMAND_HASH,
    COMMAND_LAYOUT,
    COMMAND_COUNT
} CommandId;

typedef enum { COLOR_AUTO, COLOR_ALWAYS, COLOR_NEVER } ColorChoice;

typedef struct {
    const char **items;
    size_t count;
} StringList;

typedef struct {
    CommandId command;
    StringList operands; // what is left when the options are taken out

    ReadOptions read;
    const char *stdin_name;
    ColorChoice color;
    bool json_errors;
    size_t jobs; // 0 for one on each processor
    bool help;

    bool json, quiet;                 // parse
    bool write, check, diff, migrate; // fmt
    bool svg, banks;                  // layout
    const char *shape, *dtype;        // layout

    const char *output; // lower, from here on
    StringList passes, print_after, transforms;
    bool verify, plan_storage;
} Options;

typedef enum {
    ARGUMENT_NONE,     // sets a bool
    ARGUMENT_WORD,     // sets a string
    ARGUMENT_REPEATED, // adds to a StringList
    ARGUMENT_FUNCTION,
    ARGUMENT_DIALECT,
    ARGUMENT_COLOR,
    ARGUMENT_ERROR_FORMAT,
    ARGUMENT_JOBS,
} ArgumentKind;

typedef struct {
    const char *name;
    char letter;       // or 0
    CommandId command; // COMMAND_COUNT for an option of them all
    ArgumentKind kind;
    size_t field;            // its offset in Options, for the first three kinds
    const char *placeholder; // "FILE", or the choices as "a|b"; NULL for ARGUMENT_NONE
    const char *help;
} Option;

typedef struct {
    const Option *items;
    size_t count;
} OptionList;

OptionList all_options(void);

// Reads the arguments of `options->command`, whose name is arguments[0]. Returns false after saying
// what is wrong with them. The lists are in `context`.
bool options_parse(Context *context, Options *options, int count, char **arguments);

// Whether to colour what goes to this file descriptor.
bool options_use_color(const Options *options, int descriptor);

#endif
