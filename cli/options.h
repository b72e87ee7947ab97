// The command line. One table of options gives the parser, --help, the manual page and the
// completions.
#ifndef CLI_OPTIONS_H
#define CLI_OPTIONS_H

#include "run/run.h"
#include "source/reader.h"

typedef enum {
    STATUS_DONE,
    STATUS_FOUND, // a finding or a difference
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
    COMMAND_RUN,
    COMMAND_COMPARE,
    COMMAND_BISECT,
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

    size_t context_lines; // diff; SIZE_MAX if it was not given
    Dialect to;           // fmt and lower: DIALECT_DETECT if it is not given
    const char *output;   // lower and run

    StringList passes, print_after, transforms; // lower
    bool verify, plan_storage;
    int index_bits; // 32 or 64; 0 if it was not given

    // run, compare and bisect
    StringList inputs, expected; // each is NAME=VALUE
    Barriers barriers;
    size_t seed;
    double tolerance; // negative for each dtype's own
} Options;

typedef enum {
    ARGUMENT_NONE,     // sets a bool
    ARGUMENT_WORD,     // sets a string
    ARGUMENT_REPEATED, // adds to a StringList
    ARGUMENT_PAIR,     // the same, for NAME=VALUE
    ARGUMENT_RELEASE,
    ARGUMENT_NUMBER, // sets a size_t
    ARGUMENT_DEFINE,
    ARGUMENT_FUNCTION,
    ARGUMENT_DIALECT,
    ARGUMENT_COLOR,
    ARGUMENT_ERROR_FORMAT,
    ARGUMENT_JOBS,
    ARGUMENT_INDEX_BITS,
    ARGUMENT_BARRIERS,
    ARGUMENT_TOLERANCE,
} ArgumentKind;

// A bit for each CommandId.
typedef unsigned CommandSet;

enum {
    EVERY_COMMAND = (1U << COMMAND_COUNT) - 1,
    RUNNING_COMMANDS = 1U << COMMAND_RUN | 1U << COMMAND_COMPARE | 1U << COMMAND_BISECT,
    MOST_OPTIONS = 64,
};

typedef struct {
    const char *name;
    char letter; // or 0
    CommandSet commands;
    ArgumentKind kind;
    size_t field;            // its offset in Options, for the kinds that say what they set
    const char *placeholder; // "FILE", or the choices as "a|b"; NULL for ARGUMENT_NONE
    const char *help;
} Option;

typedef struct {
    const Option *items;
    size_t count;
} OptionList;

OptionList all_options(void);

static inline bool option_applies(const Option *option, CommandId command) {
    return (option->commands >> command & 1U) != 0;
}

// What -j says, or one for each processor.
size_t options_job_count(const Options *options);

// Whether to colour what goes to this file descriptor.
bool options_use_color(const Options *options, int descriptor);

#endif
