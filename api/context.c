// Contexts, their messages, and the two ways in which a public call runs.
#include <stdlib.h>

#include "api/library.h"
#include "source/place.h"

static const IrcMessage NO_MEMORY = {IRC_ERROR, "out of memory", 0, 0};

const char *irc_version(void) {
    return IRC_VERSION;
}

IrcContext *irc_context_new(void) {
    IrcContext *context = calloc(1, sizeof *context);
    if (context)
        context->core = (Context){.diagnostics = &context->pending};
    return context;
}

void irc_context_free(IrcContext *context) {
    if (!context)
        return;
    for (size_t i = 0; i < context->readers.count; i++)
        reader_close(context->readers.items[i]);
    arena_free(&context->core.arena);
    diagnostics_free(&context->pending);
    writer_free(&context->out);
    deep_stack_free(&context->stack);
    if (context->locale)
        freelocale(context->locale);
    free(context);
}

size_t irc_message_count(const IrcContext *context) {
    return context ? context->messages.count : 0;
}

const IrcMessage *irc_message(const IrcContext *context, size_t index) {
    return index < irc_message_count(context) ? context->messages.items[index] : NULL;
}

const char *irc_error(const IrcContext *context) {
    return context ? context->error : NO_MEMORY.text;
}

void irc_clear_messages(IrcContext *context) {
    if (!context)
        return;
    context->messages.count = 0;
    context->error = NULL;
}

static void end_call(IrcContext *context) {
    diagnostics_free(&context->pending);
    context->document = NULL;
    context->core.span = (Span){0};
}

void library_exhausted(IrcContext *context) {
    if (context->messages.count < context->messages.capacity)
        context->messages.items[context->messages.count++] = &NO_MEMORY;
    if (!context->error)
        context->error = NO_MEMORY.text;
    writer_free(&context->out);
    end_call(context);
}

IrcMessage *library_locate(IrcContext *context, const Diagnostics *diagnostics) {
    static const IrcSeverity severities[] = {
        [SEVERITY_NOTE] = IRC_NOTE, [SEVERITY_WARNING] = IRC_WARNING, [SEVERITY_ERROR] = IRC_ERROR};
    Arena *arena = &context->core.arena;
    const Document *document = context->document;
    Locator locator =
        document ? (Locator){document->source, .origin = &document->origin} : (Locator){0};
    IrcMessage *messages = ARENA_ARRAY(arena, IrcMessage, diagnostics->list.count);
    for (size_t i = 0; i < diagnostics->list.count; i++) {
        const Diagnostic *diagnostic = &diagnostics->list.items[i];
        const bool has_place =
            diagnostic->span.end > 0 && diagnostic->span.start <= locator.source.length && document;
        const Place place = has_place ? locator_find(&locator, diagnostic->span.start) : (Place){0};
        messages[i] = (IrcMessage){severities[diagnostic->severity],
                                   arena_text(arena, text_of(diagnostic->message)).bytes,
                                   place.line, place.column};
    }
    return messages;
}

void library_forgive(IrcContext *context) {
    if (context->pending.list.count == 0 && !library_failed(context))
        return;
    const IrcMessage *messages = library_locate(context, &context->pending);
    for (size_t i = 0; i < context->pending.list.count; i++) {
        VECTOR_PUSH(&context->core.arena, &context->messages, &messages[i]);
        if (messages[i].severity == IRC_ERROR && !context->error)
            context->error = messages[i].text;
    }
    diagnostics_free(&context->pending);
}

void library_take_reports(IrcContext *context, Reader *reader) {
    for (size_t i = 0; i < reader->diagnostics.list.count; i++) {
        Diagnostic report = reader->diagnostics.list.items[i];
        report.message = arena_text(&context->pending.arena, text_of(report.message)).bytes;
        VECTOR_PUSH(&context->pending.arena, &context->pending.list, report);
    }
    context->pending.error_count += reader->diagnostics.error_count;
    reader_retract(reader, (ReportMark){0});
}

const void *library_leave(IrcContext *context, const void *result) {
    const bool failed = library_failed(context);
    library_forgive(context);
    end_call(context);
    return failed ? NULL : result;
}

void *library_refuse(IrcContext *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostics_add(&context->pending, SEVERITY_ERROR, (Span){0}, format, arguments);
    va_end(arguments);
    return NULL;
}

const char *library_output(IrcContext *context) {
    const Text text = arena_text(&context->core.arena, writer_text(&context->out));
    writer_free(&context->out);
    return text.bytes;
}

typedef struct {
    IrcContext *context;
    const void *(*work)(IrcContext *context, const void *argument);
    const void *argument, *result;
} LibraryCall;

static const void *perform(const LibraryCall *task) {
    ENTER(task->context, NULL);
    return library_leave(task->context, task->work(task->context, task->argument));
}

// The host's locale may have another decimal mark than script has.
static void perform_in_c_locale(void *argument) {
    LibraryCall *task = argument;
    locale_t hosts = uselocale(task->context->locale);
    task->result = perform(task);
    uselocale(hosts);
}

const void *library_run(IrcContext *context,
                        const void *(*work)(IrcContext *context, const void *argument),
                        const void *argument) {
    ENTER(context, NULL);
    if (!context->locale)
        context->locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!context->locale)
        out_of_memory();
    LibraryCall task = {context, work, argument, NULL};
    deep_stack_call(&context->stack, perform_in_c_locale, &task);
    return task.result;
}
