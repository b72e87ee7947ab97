#include "cli/arguments.h"

#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/messages.h"

// What getopt_long returns for a row that has no letter, less the row's number.
enum { FIRST_CODE = 256 };

static int code_of(const Option *option) {
    return option->letter ? option->letter : FIRST_CODE + (int)(option - all_options().items);
}

static const Option *option_with_code(CommandId command, int code) {
    const OptionList table = all_options();
    for (size_t i = 0; i < table.count; i++)
        if (code_of(&table.items[i]) == code && option_applies(&table.items[i], command))
            return &table.items[i];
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
    case ARGUMENT_RELEASE:
        return is_choice(option, word) && dialect_parse(text_of(word), &options->to);
    case ARGUMENT_NUMBER:
        return parse_number(word, field);
    case ARGUMENT_DEFINE:
        return define_parse(word, &options->read.defines.items[options->read.defines.count++]);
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
    const bool runs = (RUNNING_COMMANDS >> options->command & 1U) != 0;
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
    const OptionList table = all_options();
    for (size_t i = 0; i < table.count; i++)
        if (option_applies(&table.items[i], options->command))
            suggestion_offer(&suggestion,
                             arena_format(&context->arena, "--%s", table.items[i].name));
    const char *advice =
        suggestion.best.length > 0
            ? did_you_mean(context, &suggestion)
            : arena_format(&context->arena, "; see 'irc %s --help'", command).bytes;
    fail(options, "%s has no option '%.*s'%s", command, TEXT_ARGS(suggestion.word), advice);
}

// The options of one command, as getopt_long takes them.
typedef struct {
    char letters[2 * MOST_OPTIONS + 2];
    struct option names[MOST_OPTIONS + 1];
} Grammar;

static Grammar grammar_of(CommandId command) {
    Grammar grammar = {.letters = "-"}; // operands come back in order, as code 1
    size_t letters = 1;
    size_t names = 0;
    const OptionList table = all_options();
    for (const Option *option = table.items; option < table.items + table.count; option++) {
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

bool parse_arguments(Context *context, Options *options, int count, char **arguments) {
    StringList *lists[] = {&options->operands,   &options->passes, &options->print_after,
                           &options->transforms, &options->inputs, &options->expected};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i]->items = ARENA_ARRAY(&context->arena, const char *, (size_t)count);
    options->read.defines.items = ARENA_ARRAY(&context->arena, Define, (size_t)count);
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
