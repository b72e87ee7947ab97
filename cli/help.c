#include "cli/help.h"

#include "cli/commands.h"
#include "lower/lower.h"

enum { HELP_COLUMN = 32 };

static const char paths_text[] =
    "A PATH is a file, a folder (its *.tir, *.py and *.ipynb), or - for stdin.\n";

static const char inputs_text[] =
    "NAME=FILE.npy gives a buffer. NAME=3 gives a scalar, or fills a buffer.\n"
    "What is not given is made up from the seed.\n";

static const char status_text[] =
    "The exit status is 0 when all is well, 1 for a finding or a difference, and 2\n"
    "after any error, which includes a kernel that could not be executed.\n";

void write_version(Writer *out) {
    write_string(out, "irc " IRC_VERSION "\n");
}

void write_usage(Writer *out) {
    write_string(out, "irc reads, checks, lowers and executes TVMScript. It never runs Python.\n\n"
                      "usage: irc COMMAND [OPTION...] PATH...\n\n");
    for (CommandId id = 0; id < COMMAND_COUNT; id++)
        if (command_at(id)->name)
            write_format(out, "  %-8s %s\n", command_at(id)->name, command_at(id)->summary);
    write_format(out,
                 "\n%s%s\n"
                 "  irc COMMAND --help   the options of a command\n"
                 "  irc --version\n"
                 "  irc --manual         the manual page, in roff\n"
                 "  irc --completion     completions for bash\n",
                 paths_text, status_text);
}

// The options of every command are listed apart, as those of COMMAND_COUNT.
static bool is_listed(const Option *option, CommandId command) {
    return option->commands == EVERY_COMMAND ? command == COMMAND_COUNT
                                             : option_applies(option, command);
}

static void write_option_lines(Writer *out, CommandId command) {
    const OptionList options = all_options();
    for (const Option *option = options.items; option < options.items + options.count; option++) {
        if (!is_listed(option, command))
            continue;
        const size_t start = out->length;
        if (option->letter)
            write_format(out, "  -%c, --%s", option->letter, option->name);
        else
            write_format(out, "      --%s", option->name);
        if (option->placeholder)
            write_format(out, "=%s", option->placeholder);
        const size_t width = out->length - start;
        if (width + 2 > HELP_COLUMN)
            write_char(out, '\n');
        write_spaces(out, width + 2 > HELP_COLUMN ? HELP_COLUMN : HELP_COLUMN - width);
        write_format(out, "%s\n", option->help);
    }
}

void write_command_help(Writer *out, CommandId command) {
    const Command *row = command_at(command);
    write_format(out, "irc %s: %s\n\nusage: irc %s %s\n\n", row->name, row->summary, row->name,
                 row->synopsis);
    write_option_lines(out, command);
    write_option_lines(out, COMMAND_COUNT);
    if (command == COMMAND_LOWER) {
        const PassList passes = lower_passes();
        write_string(out, "\nThe passes, in order:\n");
        for (size_t i = 0; i < passes.count; i++)
            write_format(out, "  %-20s %s\n", passes.items[i].name, passes.items[i].summary);
    }
    write_format(out, "\n%s", RUNNING_COMMANDS >> command & 1U ? inputs_text : paths_text);
}

// To roff, a bare - is a hyphen, which a shell would not take.
static void write_roff(Writer *out, const char *text) {
    for (; *text; text++) {
        if (*text == '-')
            write_char(out, '\\');
        write_char(out, *text);
    }
}

static void write_roff_options(Writer *out, CommandId command) {
    const OptionList options = all_options();
    for (const Option *option = options.items; option < options.items + options.count; option++) {
        if (!is_listed(option, command))
            continue;
        write_string(out, ".TP\n");
        if (option->letter)
            write_format(out, "\\fB\\-%c\\fR, ", option->letter);
        write_string(out, "\\fB\\-\\-");
        write_roff(out, option->name);
        if (option->placeholder)
            write_format(out, "\\fR=\\fI%s", option->placeholder);
        write_string(out, "\\fR\n");
        write_roff(out, option->help);
        write_char(out, '\n');
    }
}

void write_manual(Writer *out) {
    write_string(out, ".TH IRC 1 \"\" \"irc " IRC_VERSION "\" \"User Commands\"\n"
                      ".SH NAME\nirc \\- read, check, lower and execute TVMScript\n"
                      ".SH SYNOPSIS\n.nf\n");
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        if (!command_at(id)->name)
            continue;
        write_format(out, "\\fBirc %s\\fR ", command_at(id)->name);
        write_roff(out, command_at(id)->synopsis);
        write_char(out, '\n');
    }
    write_string(out, ".fi\n.SH DESCRIPTION\n"
                      "irc is a compiler for the tensor programs of TVMScript, in dumps, in logs\n"
                      "and among Python. It never runs Python.\n"
                      "Results go to stdout, and all else to stderr.\n.PP\n");
    write_roff(out, paths_text);
    write_roff(out, inputs_text);
    write_string(out, ".SH COMMANDS\n");
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        if (!command_at(id)->name)
            continue;
        write_format(out, ".SS %s\n%s\n", command_at(id)->name, command_at(id)->summary);
        write_roff_options(out, id);
    }
    write_string(out, ".SH OPTIONS OF EVERY COMMAND\n");
    write_roff_options(out, COMMAND_COUNT);
    write_string(out, ".SH PASSES\n");
    const PassList passes = lower_passes();
    for (size_t i = 0; i < passes.count; i++) {
        write_string(out, ".TP\n.B ");
        write_roff(out, passes.items[i].name);
        write_format(out, "\n%s\n", passes.items[i].summary);
    }
    write_string(out, ".SH EXIT STATUS\n");
    write_roff(out, status_text);
    write_string(out, ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\n"
                      "turns automatic colour off, unless it is empty\n");
}

static void write_option_words(Writer *out, CommandId command) {
    const OptionList options = all_options();
    for (size_t i = 0; i < options.count; i++)
        if (option_applies(&options.items[i], command))
            write_format(out, " --%s", options.items[i].name);
}

static void write_value_words(Writer *out, const Option *option) {
    if (strchr(option->placeholder, '|')) {
        for (const char *at = option->placeholder; *at; at++)
            write_char(out, (char)(*at == '|' ? ' ' : *at));
    } else if (text_starts_with(text_of(option->placeholder), "PASS")) {
        const PassList passes = lower_passes();
        for (size_t i = 0; i < passes.count; i++)
            write_format(out, "%s ", passes.items[i].name);
        write_string(out, strcmp(option->placeholder, "PASS") == 0 ? "all" : "");
    }
}

// With no words to offer, bash falls back on the names of files.
void write_completion(Writer *out) {
    write_string(out,
                 "_irc() {\n"
                 "    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}\n"
                 "    local words=\n"
                 "    [[ $option == = ]] && option=${COMP_WORDS[COMP_CWORD - 2]}\n"
                 "    [[ $word == = ]] && word=\n"
                 "    case $COMP_CWORD,${COMP_WORDS[1]},$option,$word in\n"
                 "    1,*) words='--help --version");
    for (CommandId id = 0; id < COMMAND_COUNT; id++)
        if (command_at(id)->name)
            write_format(out, " %s", command_at(id)->name);
    write_string(out, "' ;;\n");
    const OptionList options = all_options();
    for (const Option *option = options.items; option < options.items + options.count; option++) {
        if (!option->placeholder)
            continue;
        write_format(out, "    *,*,--%s,*) words='", option->name);
        write_value_words(out, option);
        write_string(out, "' ;;\n");
    }
    for (CommandId id = 0; id < COMMAND_COUNT; id++) {
        if (!command_at(id)->name)
            continue;
        write_format(out, "    *,%s,*,-*) words='", command_at(id)->name);
        write_option_words(out, id);
        write_string(out, "' ;;\n");
    }
    write_string(out, "    esac\n"
                      "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
                      "}\n"
                      "complete -o default -F _irc irc\n");
}
