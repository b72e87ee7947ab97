// Texts as wholes: reading them into modules, and formatting, lowering and comparing them. Each is
// copied, and indexed by a reader that the context closes.
#include "api/library.h"
#include "ir/support/limits.h"
#include "source/diff/diff.h"
#include "source/format.h"
#include "source/pipeline.h"

typedef struct {
    const char *text;
    size_t length;
    IrcParseOptions options;
    void (*rewrite)(Reader *reader, Writer *out);
} TextRequest;

static ReadOptions take_options(IrcContext *context, IrcParseOptions options) {
    ReadOptions taken = {0};
    if (options.dialect && !dialect_parse(text_of(options.dialect), &taken.dialect))
        library_refuse(context, "there is no dialect '%s'", options.dialect);
    if (options.define_count == 0 || !take_handle(context, options.defines))
        return taken;
    taken.defines =
        (DefineList){arena_zeroed(&context->core.arena, options.define_count * sizeof(Define)),
                     options.define_count};
    for (size_t i = 0; i < options.define_count; i++) {
        const Text define = library_take_text(context, options.defines[i]);
        if (!library_failed(context) && !define_parse(define.bytes, &taken.defines.items[i]))
            library_refuse(context, "a define has the form NAME=VALUE, and '%s' has not",
                           define.bytes);
    }
    return taken;
}

// Returns NULL if there is no document. Otherwise the call's spans are the document's from then on.
static Reader *open_text(IrcContext *context, const TextRequest *request) {
    Arena *arena = &context->core.arena;
    const ReadOptions options = take_options(context, request->options);
    if (request->length > LIMIT_FILE_BYTES)
        library_refuse(context, "the text is larger than the limit of 1 GiB");
    if (!take_handle(context, request->text) || library_failed(context))
        return NULL;
    Reader *reader = ARENA_NEW(arena, Reader);
    VECTOR_PUSH(arena, &context->readers, reader);
    const Text source = arena_text(arena, (Text){request->text, request->length});
    if (reader_open(reader, source, options))
        document_report_unread(&reader->lasting, reader->document, SEVERITY_ERROR);
    context->document = reader->document
                            ? reader->document
                            : arena_copy(arena, &(Document){.source = source}, sizeof(Document));
    library_take_reports(context, reader);
    return reader->document ? reader : NULL;
}

// Gives a reader's memory back early. Its reports are located first, as they need its document.
static bool close_text(IrcContext *context, Reader *reader) {
    context->document = reader->document;
    library_take_reports(context, reader);
    const bool failed = library_failed(context);
    library_forgive(context);
    context->pending.error_count = failed;
    context->document = NULL;
    reader_close(reader);
    return !failed;
}

// Functions are kept, so they are made in the context's own arena and not in the reader's.
static const void *parse(IrcContext *context, const void *argument) {
    const TextRequest *request = argument;
    Arena *arena = &context->core.arena;
    Reader *reader = open_text(context, request);
    if (!reader)
        return NULL;
    IrcModule *module = ARENA_NEW(arena, IrcModule);
    *module = (IrcModule){reader, .unread_count = error_count(&context->core)};
    for (size_t i = 0; i < reader->kernels.count; i++) {
        if (request->options.skips_unreadable)
            library_forgive(context);
        if (error_count(&context->core) > LIMIT_ERRORS)
            break;
        const Definition *definition = reader->kernels.items[i];
        const Kernel kernel = parse_kernel(&context->core, reader->document, definition,
                                           (Surroundings){.defines = reader->options.defines});
        const IrcFunction function = {kernel.function, arena_text(arena, definition->name).bytes,
                                      kernel.comments, module, .definition = definition};
        if (kernel.function)
            VECTOR_PUSH(arena, &module->functions, function);
        else
            module->unread_count++;
    }
    if (request->options.skips_unreadable)
        library_forgive(context);
    if (module->unread_count == 0)
        reader_require_defines_used(reader);
    library_take_reports(context, reader);
    return module;
}

const IrcModule *irc_parse_with(IrcContext *context, const char *text, size_t length,
                                IrcParseOptions options) {
    return library_run(context, parse, &(TextRequest){text, length, options, NULL});
}

const IrcModule *irc_parse(IrcContext *context, const char *text, size_t length,
                           const char *dialect) {
    return irc_parse_with(context, text, length, (IrcParseOptions){.dialect = dialect});
}

size_t irc_unread_count(const IrcModule *module) {
    return module ? module->unread_count : 0;
}

size_t irc_function_count(const IrcModule *module) {
    return module ? module->functions.count : 0;
}

const IrcFunction *irc_function(const IrcModule *module, size_t index) {
    return index < irc_function_count(module) ? &module->functions.items[index] : NULL;
}

static const IrcFunction *find_function(IrcContext *context, const IrcModule *module,
                                        const char *name) {
    if (!take_handle(context, module) || !take_handle(context, name))
        return NULL;
    const char *dot = strchr(name, '.');
    Suggestion suggestion = {.word = text_of(dot ? dot + 1 : name)};
    for (size_t i = 0; i < module->functions.count; i++) {
        const IrcFunction *function = &module->functions.items[i];
        if (dot &&
            !text_equal(module_name_of(function->definition), (Text){name, (size_t)(dot - name)}))
            continue;
        if (text_is(suggestion.word, function->name))
            return function;
        suggestion_offer(&suggestion, text_of(function->name));
    }
    return library_refuse(context, "there is no kernel named '%s'%s", name,
                          did_you_mean(&context->core, &suggestion));
}

const IrcFunction *irc_find_function(IrcContext *context, const IrcModule *module,
                                     const char *name) {
    ENTER(context, NULL);
    return library_leave(context, find_function(context, module, name));
}

// Rewriting

static const void *rewrite_text(IrcContext *context, const void *argument) {
    const TextRequest *request = argument;
    Reader *reader = open_text(context, request);
    if (!reader)
        return NULL;
    request->rewrite(reader, &context->out);
    close_text(context, reader);
    return library_output(context);
}

static void format_kernels(Reader *reader, Writer *out) {
    format_document(reader, out, (FormatOptions){0});
}

static void lower_kernels(Reader *reader, Writer *out) {
    if (reader_require_kernel(reader))
        lower_document(reader, out, &(Pipeline){.passes = lower_passes()});
}

const char *irc_format_text(IrcContext *context, const char *text, size_t length,
                            const char *dialect) {
    return library_run(context, rewrite_text,
                       &(TextRequest){text, length, {.dialect = dialect}, format_kernels});
}

const char *irc_lower_text(IrcContext *context, const char *text, size_t length,
                           const char *dialect) {
    return library_run(context, rewrite_text,
                       &(TextRequest){text, length, {.dialect = dialect}, lower_kernels});
}

// Comparing

static const void *diff_texts(IrcContext *context, const void *argument) {
    const TextRequest *requests = argument;
    Units units[SIDE_COUNT];
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        Reader *reader = open_text(context, &requests[side]);
        if (!reader)
            return NULL;
        units[side] = list_units(reader);
        if (select_units(&units[side]) == 0)
            reader_require_kernel(reader);
        library_take_reports(context, reader);
        if (library_failed(context))
            return NULL;
        library_forgive(context);
    }
    DiffReport report = {&context->out, write_text, .names = {"before", "after"}};
    diff_units((Units *const[]){&units[SIDE_OLD], &units[SIDE_NEW]}, &report);
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        close_text(context, units[side].reader);
    return library_output(context);
}

const char *irc_diff_text(IrcContext *context, const char *before, size_t before_length,
                          const char *after, size_t after_length, const char *dialect) {
    const TextRequest requests[SIDE_COUNT] = {{before, before_length, .options.dialect = dialect},
                                              {after, after_length, .options.dialect = dialect}};
    return library_run(context, diff_texts, requests);
}

const char *irc_diff(IrcContext *context, const IrcFunction *before, const IrcFunction *after) {
    const char *old = irc_print(context, before, IRC_SCRIPT);
    const char *new = old ? irc_print(context, after, IRC_SCRIPT) : NULL;
    return new ? irc_diff_text(context, old, strlen(old), new, strlen(new),
                               dialect_name(DIALECT_CANONICAL))
               : NULL;
}
