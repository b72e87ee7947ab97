#include "cli/options.h"

#include <stdlib.h>
#include <unistd.h>

#define FLAG(member) ARGUMENT_NONE, offsetof(Options, member), NULL
#define WORD(member) ARGUMENT_WORD, offsetof(Options, member)
#define REPEATED(member) ARGUMENT_REPEATED, offsetof(Options, member)
#define PAIRS(member) ARGUMENT_PAIR, offsetof(Options, member)
#define NUMBER(member) ARGUMENT_NUMBER, offsetof(Options, member)
#define IN(command) (1U << COMMAND_##command)

static const Option table[] = {
    {"json", 0, IN(PARSE), FLAG(json), "show the IR as JSON, with spans and types"},
    {"quiet", 'q', IN(PARSE), FLAG(quiet), "only check"},

    {"write", 'w', IN(FMT), FLAG(write), "rewrite the files, where that loses nothing"},
    {"check", 0, IN(FMT), FLAG(check), "list the files that -w would change"},
    {"diff", 0, IN(FMT), FLAG(diff), "show what -w would change"},
    {"migrate", 0, IN(FMT), FLAG(migrate), "change only the spellings that a newer release needs"},
    {"quiet", 'q', IN(FMT) | IN(CHECK), FLAG(quiet), "only count the kernels that are left alone"},
    {"to", 0, IN(FMT) | IN(LOWER), ARGUMENT_RELEASE, 0, "0.23|0.24|0.26|0.27|next",
     "write the spelling of this release of TVM"},

    {"output", 'o', IN(LOWER), WORD(output), "FILE", "write the result to FILE"},
    {"passes", 0, IN(LOWER), REPEATED(passes), "PASSES", "run only these, such as A,B"},
    {"print-after", 0, IN(LOWER), REPEATED(print_after), "PASS",
     "show the text after PASS, or after all, on stderr"},
    {"verify", 0, IN(LOWER), FLAG(verify),
     "run source and result, and compare values, races and bounds"},
    {"plan-storage", 0, IN(LOWER), FLAG(plan_storage),
     "pack each scope's allocations into one storage"},
    {"transform-layout", 0, IN(LOWER), REPEATED(transforms), "NAME=MAP",
     "move the elements of buffer NAME by a lambda"},
    {"index-bits", 0, IN(LOWER), ARGUMENT_INDEX_BITS, 0, "32|64",
     "32 promises that every flat index fits in int32"},

    {"output", 'o', IN(RUN), WORD(output), "DIR", "write each result to DIR/NAME.npy"},
    {"expect", 0, RUNNING_COMMANDS, PAIRS(expected), "NAME=FILE",
     "the right result for NAME, as .npy"},
    {"barriers", 0, RUNNING_COMMANDS, ARGUMENT_BARRIERS, 0, "auto|implied|explicit",
     "whether only written barriers order threads"},
    {"seed", 0, RUNNING_COMMANDS | IN(LOWER), NUMBER(seed), "N", "for made-up inputs and sampling"},
    {"tolerance", 0, RUNNING_COMMANDS | IN(LOWER), ARGUMENT_TOLERANCE, 0, "X",
     "a float may be off by X * (0.1 + its size)"},

    {"context", 'U', IN(DIFF), NUMBER(context_lines), "N",
     "show N lines round each change (default: 3 in a dump)"},

    {"svg", 0, IN(LAYOUT), FLAG(svg), "draw it"},
    {"banks", 0, IN(LAYOUT), FLAG(banks), "show shared-memory banks and their conflicts"},
    {"shape", 0, IN(LAYOUT), WORD(shape), "EXTENTS", "the shape for a LAYOUT, such as 8,64"},
    {"dtype", 0, IN(LAYOUT), WORD(dtype), "DTYPE", "the elements of a LAYOUT (default: float32)"},

    {"define", 'D', EVERY_COMMAND, ARGUMENT_DEFINE, 0, "NAME=VALUE",
     "fix a symbolic size or a factory's parameter"},
    {"function", 0, EVERY_COMMAND, ARGUMENT_FUNCTION, 0, "NAME", "take only this kernel"},
    {"dialect", 0, EVERY_COMMAND, ARGUMENT_DIALECT, 0, "0.11|0.23|0.24|0.26|next",
     "read the input as this dialect"},
    {"stdin-filename", 0, EVERY_COMMAND, WORD(stdin_name), "FILE", "what messages call stdin"},
    {"color", 0, EVERY_COMMAND, ARGUMENT_COLOR, 0, "auto|always|never", "when to use colour"},
    {"error-format", 0, EVERY_COMMAND, ARGUMENT_ERROR_FORMAT, 0, "text|json",
     "the form of messages on stderr"},
    {"jobs", 'j', EVERY_COMMAND, ARGUMENT_JOBS, 0, "N",
     "use N threads (default: one for each CPU)"},
    {"help", 'h', EVERY_COMMAND, FLAG(help), "show this help"},
};

_Static_assert(COUNT_OF(table) <= MOST_OPTIONS, "getopt_long is given room for no more");

OptionList all_options(void) {
    return (OptionList){table, COUNT_OF(table)};
}

size_t options_job_count(const Options *options) {
    return options->jobs ? options->jobs : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

bool options_use_color(const Options *options, int descriptor) {
    if (options->color != COLOR_AUTO)
        return options->color == COLOR_ALWAYS;
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && refusal[0]) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(descriptor);
}
