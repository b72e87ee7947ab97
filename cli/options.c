#include "cli/options.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/messages.h"

#define FLAG(member) ARGUMENT_NONE, offsetof(Options, member), NULL
#define WORD(member) ARGUMENT_WORD, offsetof(Options, member)
#define REPEATED(member) ARGUMENT_REPEATED, offsetof(Options, member)
#define PAIRS(member) ARGUMENT_PAIR, offsetof(Options, member)
#define CHOICE(member) ARGUMENT_CHOICE, offsetof(Options, member)
#define NUMBER(member) ARGUMENT_NUMBER, offsetof(Options, member)
#define IN(command) (1U << COMMAND_##command)
#define RUNNING (IN(RUN) | IN(COMPARE) | IN(BISECT))

static const Option table[] = {
    {"json", 0, IN(PARSE), FLAG(json), "show the IR as JSON, with spans and types"},
    {"quiet", 'q', IN(PARSE), FLAG(quiet), "only check"},

    {"write", 'w', IN(FMT), FLAG(write), "rewrite the files, where that loses nothing"},
    {"check", 0, IN(FMT), FLAG(check), "list the files that -w would change"},
    {"diff", 0, IN(FMT), FLAG(diff), "show what -w would change"},
    {"migrate", 0, IN(FMT), FLAG(migrate), "also change the dialect, and mend the imports"},
    {"to", 0, IN(FMT) | IN(LOWER), CHOICE(to), "0.23|0.24|0.26|0.27|next",
     "write the spelling of this release of TVM"},

    {"output", 'o', IN(LOWER), WORD(output), "FILE", "write the result to FILE"},
    {"passes", 0, IN(LOWER), REPEATED(passes), "PASSES", "run only these, such as A,B"},
    {"print-after", 0, IN(LOWER), REPEATED(print_after), "PASS",
     "show the text after PASS, or after all, on stderr"},
    {"verify", 0, IN(LOWER), FLAG(verify), "run source and result, and compare their accesses"},
    {"plan-storage", 0, IN(LOWER), FLAG(plan_storage),
     "pack each scope's allocations into one storage"},
    {"transform-layout", 0, IN(LOWER), REPEATED(transforms), "NAME=MAP",
     "move the elements of buffer NAME by a lambda"},
    {"index-bits", 0, IN(LOWER), ARGUMENT_INDEX_BITS, 0, "32|64",
     "32 promises that every flat index fits in int32"},

    {"output", 'o', IN(RUN), WORD(output), "DIR", "write each result to DIR/NAME.npy"},
    {"expect", 0, RUNNING, PAIRS(expected), "NAME=FILE", "the right result for NAME, as .npy"},
    {"barriers", 0, RUNNING, ARGUMENT_BARRIERS, 0, "auto|implied|explicit",
     "whether only written barriers order threads"},
    {"seed", 0, RUNNING | IN(LOWER), NUMBER(seed), "N", "for made-up inputs and sampling"},
    {"tolerance", 0, RUNNING | IN(LOWER), ARGUMENT_TOLERANCE, 0, "X",
     "a float may be off by X * (0.1 + its size)"},

    {"context", 'U', IN(DIFF), NUMBER(context_lines), "N",
     "show N lines round each change (default: 3 in a dump)"},

    {"svg", 0, IN(LAYOUT), FLAG(svg), "draw it"},
    {"banks", 0, IN(LAYOUT), FLAG(banks), "show shared-memory banks and their conflicts"},
    {"shape", 0, IN(LAYOUT), WORD(shape), "EXTENTS", "the shape for a LAYOUT, such as 8,64"},
    {"dtype", 0, IN(LAYOUT), WORD(dtype), "DTYPE", "the elements of a LAYOUT (default: float32)"},

    {"define", 'D', EVERY_COMMAND, PAIRS(defines), "NAME=VALUE",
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

// What getopt_long returns for a row that has no letter, less the row's number.
enum { FIRST_CODE = 256 };

OptionList all_options(void) {
    return (OptionList){table, COUNT_OF(table)};
}

static int code_of(const Option *option) {
    return option->letter ? option->letter : FIRST_CODE + (int)(option - table);
}

static const Option *option_with_code(CommandId command, int code) {
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (code_of(&table[i]) == code && option_applies(&table[i], command))
            return &table[i];
    return NULL;
}

static bool is_choice(const Option *option, const char *word) {
    for (const char *at = option->placeholder; *at; at += *at == '|') {
        const size_t length = strcspn(at, "|");
        if (text_is((Text){at, length}, word))
            return true;
        at += length;
    }
    return false;
}

static bool parse_number(const char *word, size_t *number) {
    errno = 0;
    *number = strtoul(word, NULL, 10);
    return word[0] != '\0' && word[strspn(word, "0123456789")] == '\0' && errno == 0;
}

static bool parse_tolerance(const char *word, double *tolerance) {
    char *end = NULL;
    *tolerance = strtod(word, &end);
    return end != word && *end == '\0' && *tolerance >= 0 && isfinite(*tolerance);
}

// A path with a = in its name can be told from a pair by writing it as ./a=b.
static bool is_pair(const char *word) {
    const size_t length = strcspn(word, "=/");
    return length > 0 && word[length] == '=';
}

static void append(StringList *list, const char *word) {
    list->items[list->count++] = word;
}

static bool store(Options *options, const Option *option, const char *word) {
    void *field = (char *)options + option->field;
    switch (option->kind) {
    case ARGUMENT_NONE:
        *(bool *)field = true;
        return true;
    case ARGUMENT_WORD:
        *(const char **)field = word;
        return word[0] != '\0';
    case ARGUMENT_REPEATED:
        append(field, word);
        return true;
    case ARGUMENT_PAIR:
        append(field, word);
        return is_pair(word);
    case ARGUMENT_CHOICE:
        *(const char **)field = word;
        return is_choice(option, word);
    case ARGUMENT_NUMBER:
        return parse_number(word, field);
    case ARGUMENT_FUNCTION:
        options->read.function = text_of(word);
        return word[0] != '\0';
    case ARGUMENT_DIALECT:
        return dialect_parse(text_of(word), &options->read.dialect);
    case ARGUMENT_COLOR:
        options->color = strcmp(word, "always") == 0  ? COLOR_ALWAYS
                         : strcmp(word, "never") == 0 ? COLOR_NEVER
                                                      : COLOR_AUTO;
        return is_choice(option, word);
    case ARGUMENT_ERROR_FORMAT:
        options->json_errors = strcmp(word, "json") == 0;
        return is_choice(option, word);
    case ARGUMENT_JOBS:
        return parse_number(word, &options->jobs) && options->jobs > 0;
    case ARGUMENT_INDEX_BITS:
        options->index_bits = strcmp(word, "32") == 0 ? 32 : 64;
        return is_choice(option, word);
    case ARGUMENT_BARRIERS:
        options->barriers = strcmp(word, "implied") == 0    ? BARRIERS_IMPLIED
                            : strcmp(word, "explicit") == 0 ? BARRIERS_EXPLICIT
                                                            : BARRIERS_AUTO;
        return is_choice(option, word);
    case ARGUMENT_TOLERANCE:
        return parse_tolerance(word, &options->tolerance);
    }
    return false;
}

static const char *what_it_takes(const Option *option) {
    if (option->kind == ARGUMENT_JOBS)
        return "a number above 0";
    if (option->kind == ARGUMENT_NUMBER)
        return "a whole number, 0 or more";
    return option->kind == ARGUMENT_TOLERANCE ? "a number, 0 or more" : option->placeholder;
}

// After their first path, the commands that run kernels take inputs.
static void add_operand(Options *options, const char *word) {
    const bool runs = (RUNNING >> options->command & 1U) != 0;
    const bool is_input = runs && options->operands.count > 0 && is_pair(word);
    append(is_input ? &options->inputs : &options->operands, word);
}

// `argument` is the last that getopt_long finished with.
static void refuse_option(Context *context, const Options *options, const char *argument) {
    const char *command = command_at(options->command)->name;
    const Option *known = option_with_code(options->command, optopt);
    if (known) {
        if (known->placeholder)
            fail(options, "--%s needs a value: %s", known->name, known->placeholder);
        else
            fail(options, "--%s takes no value", known->name);
        return;
    }
    if (optopt != 0) {
        fail(options, "%s has no option '-%c'; see 'irc %s --help'", command, optopt, command);
        return;
    }
    Suggestion suggestion = {.word = {argument, strcspn(argument, "=")}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (option_applies(&table[i], options->command))
            suggestion_offer(&suggestion, arena_format(&context->arena, "--%s", table[i].name));
    const char *advice =
        suggestion.best.length > 0
            ? did_you_mean(context, &suggestion)
            : arena_format(&context->arena, "; see 'irc %s --help'", command).bytes;
    fail(options, "%s has no option '%.*s'%s", command, TEXT_ARGS(suggestion.word), advice);
}

// The options of one command, as getopt_long takes them.
typedef struct {
    char letters[2 * COUNT_OF(table) + 2];
    struct option names[COUNT_OF(table) + 1];
} Grammar;

static Grammar grammar_of(CommandId command) {
    Grammar grammar = {.letters = "-"}; // operands come back in order, as code 1
    size_t letters = 1;
    size_t names = 0;
    for (const Option *option = table; option < table + COUNT_OF(table); option++) {
        if (!option_applies(option, command))
            continue;
        const int argument = option->placeholder ? required_argument : no_argument;
        grammar.names[names++] = (struct option){option->name, argument, NULL, code_of(option)};
        if (option->letter)
            grammar.letters[letters++] = option->letter;
        if (option->letter && option->placeholder)
            grammar.letters[letters++] = ':';
    }
    return grammar;
}

bool options_parse(Context *context, Options *options, int count, char **arguments) {
    StringList *lists[] = {&options->operands,   &options->passes,  &options->print_after,
                           &options->transforms, &options->defines, &options->inputs,
                           &options->expected};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i]->items = ARENA_ARRAY(&context->arena, const char *, (size_t)count);
    options->context_lines = SIZE_MAX;
    options->tolerance = -1;
    const Grammar grammar = grammar_of(options->command);
    opterr = 0;
    for (int code = 0;
         (code = getopt_long(count, arguments, grammar.letters, grammar.names, NULL)) != -1;) {
        const Option *option = option_with_code(options->command, code);
        if (code == 1) {
            add_operand(options, optarg);
        } else if (!option) {
            refuse_option(context, options, arguments[optind - 1]);
            return false;
        } else if (!store(options, option, optarg)) {
            fail(options, "--%s takes %s, and not '%s'", option->name, what_it_takes(option),
                 optarg);
            return false;
        }
    }
    while (optind < count)
        add_operand(options, arguments[optind++]);
    return true;
}

bool options_use_color(const Options *options, int descriptor) {
    if (options->color != COLOR_AUTO)
        return options->color == COLOR_ALWAYS;
    const char *refusal = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    return !(refusal && refusal[0]) && !(terminal && strcmp(terminal, "dumb") == 0) &&
           isatty(descriptor);
}
