// Finds the command, reads its options, and runs it.
#include <malloc.h>
#include <signal.h>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/messages.h"
#include "ir/support/stack.h"

static const struct {
    const char *word;
    void (*write)(Writer *out);
} questions[] = {
    {"--help", write_usage},      {"-h", write_usage},        {"help", write_usage},
    {"--version", write_version}, {"--manual", write_manual}, {"--completion", write_completion},
};

typedef struct {
    const Options *options;
    Status status;
} CommandCall;

static void *invoke(void *argument) {
    CommandCall *invocation = argument;
    invocation->status = command_at(invocation->options->command)->run(invocation->options);
    return NULL;
}

// The first thread has whatever stack the shell gave it, so the work is done on another.
static Status run_command(const Options *options) {
    CommandCall invocation = {options, STATUS_ERROR};
    pthread_t thread = 0;
    const int error = start_thread(&thread, invoke, &invocation);
    if (error)
        return fail(options, "cannot start a thread: %s", strerror(error));
    pthread_join(thread, NULL);
    const Define *unused = defines_first_unused(options->read.defines);
    if (unused && invocation.status != STATUS_ERROR)
        return fail(options, UNUSED_DEFINE_FORMAT, TEXT_ARGS(unused->name));
    return invocation.status;
}

static bool find_command(Context *context, Options *options, const char *name) {
    Suggestion suggestion = {.word = text_of(name)};
    for (options->command = 0; options->command < COMMAND_COUNT; options->command++) {
        const char *candidate = command_at(options->command)->name;
        if (candidate && strcmp(name, candidate) == 0)
            return true;
        if (candidate)
            suggestion_offer(&suggestion, text_of(candidate));
    }
    fail(options, "there is no command '%s'%s", name,
         suggestion.best.length > 0 ? did_you_mean(context, &suggestion) : "; see 'irc --help'");
    return false;
}

static Status dispatch(Context *context, int count, char **arguments) {
    Options options = {.stdin_name = "<stdin>"};
    Writer out = {0};
    if (count < 2) {
        write_usage(&out);
        show_messages(&out);
        return STATUS_ERROR;
    }
    for (size_t i = 0; i < COUNT_OF(questions); i++) {
        if (strcmp(arguments[1], questions[i].word) == 0) {
            questions[i].write(&out);
            return show_result(&options, &out);
        }
    }
    if (!find_command(context, &options, arguments[1]) ||
        !parse_arguments(context, &options, count - 1, arguments + 1))
        return STATUS_ERROR;
    if (!options.help)
        return run_command(&options);
    write_command_help(&out, options.command);
    return show_result(&options, &out);
}

int main(int count, char **arguments) {
    // A write that fails is then an error like any other, and leaves no temporary file.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
#ifdef M_ARENA_MAX
    // Threads ask malloc only for whole chunks, and a heap for each would take 64 MiB of addresses.
    mallopt(M_ARENA_MAX, 1);
#endif
    Context context = {0};
    const Status status = dispatch(&context, count, arguments);
    arena_free(&context.arena);
    return (int)status;
}
