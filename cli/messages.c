#include "cli/messages.h"

#include <errno.h>
#include <unistd.h>

#include "cli/files.h"
#include "ir/support/limits.h"
#include "ir/support/lines.h"
#include "printer/quote.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_CARET "\033[1;32m"

static const struct {
    const char *name, *style;
} severities[] = {
    [SEVERITY_NOTE] = {"note", "\033[1;36m"},
    [SEVERITY_WARNING] = {"warning", "\033[1;35m"},
    [SEVERITY_ERROR] = {"error", "\033[1;31m"},
};

static bool has_place(const Diagnostic *diagnostic) {
    return diagnostic->span.end > 0;
}

// Starts the object for one message.
static void open_json(Writer *out, const char *name, const char *severity, Text message) {
    write_string(out, "{\"file\": ");
    if (name)
        write_quoted(out, text_of(name));
    else
        write_string(out, "null");
    write_format(out, ", \"severity\": \"%s\", \"message\": ", severity);
    write_quoted(out, message);
}

static void write_as_json(Writer *out, const char *name, Locator *locator,
                          const Diagnostic *diagnostic) {
    open_json(out, name, severities[diagnostic->severity].name, text_of(diagnostic->message));
    if (has_place(diagnostic)) {
        const Place start = locate(locator, diagnostic->span.start);
        Locator ahead = *locator;
        const Place end = locate(&ahead, diagnostic->span.end);
        if (start.cell > 0)
            write_format(out, ", \"cell\": %zu", start.cell);
        write_format(out,
                     ", \"line\": %zu, \"column\": %zu, \"end_line\": %zu, \"end_column\": %zu",
                     start.line, start.column, end.line, end.column);
    }
    write_string(out, "}\n");
}

static void write_as_text(Writer *out, bool color, const char *name, Locator *locator,
                          const Diagnostic *diagnostic) {
    write_string(out, color ? STYLE_BOLD : "");
    write_visible(out, text_of(name ? name : "irc"));
    if (has_place(diagnostic)) {
        const Place place = locate(locator, diagnostic->span.start);
        if (place.cell > 0)
            write_format(out, ":cell %zu", place.cell);
        write_format(out, ":%zu:%zu", place.line, place.column);
    }
    write_format(out, ": %s%s: %s", color ? severities[diagnostic->severity].style : "",
                 severities[diagnostic->severity].name, color ? STYLE_PLAIN STYLE_BOLD : "");
    write_visible(out, text_of(diagnostic->message));
    write_string(out, color ? STYLE_PLAIN "\n" : "\n");
    if (has_place(diagnostic))
        write_excerpt(out, locator, diagnostic->span, color ? STYLE_CARET : "");
}

static void write_diagnostic(Writer *out, const Options *options, const char *name,
                             Locator *locator, const Diagnostic *diagnostic) {
    if (options->json_errors)
        write_as_json(out, name, locator, diagnostic);
    else
        write_as_text(out, options_use_color(options, STDERR_FILENO), name, locator, diagnostic);
}

void write_diagnostics(Writer *out, const Options *options, const char *name, Text source,
                       const Diagnostics *diagnostics) {
    write_located(out, options, name, (Locator){.source = source.length > 0 ? source : TEXT("")},
                  diagnostics);
}

void write_located(Writer *out, const Options *options, const char *name, Locator locator,
                   const Diagnostics *diagnostics) {
    for (size_t i = 0; i < diagnostics->list.count; i++)
        write_diagnostic(out, options, name, &locator, &diagnostics->list.items[i]);
    if (diagnostics->error_count > LIMIT_ERRORS)
        write_diagnostic(out, options, name, &locator,
                         &(Diagnostic){SEVERITY_NOTE, {0}, "there are more errors than these"});
}

void write_remark(Writer *out, const Options *options, const char *name, Text line) {
    if (options->json_errors) {
        open_json(out, name, "remark", line);
        write_string(out, "}\n");
        return;
    }
    if (name) {
        write_visible(out, text_of(name));
        write_string(out, ": ");
    }
    write_visible(out, line);
    write_char(out, '\n');
}

void remark(const Options *options, const char *format, ...) {
    Arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const Text line = arena_vformat(&arena, format, arguments);
    va_end(arguments);
    Writer messages = {0};
    write_remark(&messages, options, NULL, line);
    arena_free(&arena);
    show_messages(&messages);
}

Status fail(const Options *options, const char *format, ...) {
    Diagnostics diagnostics = {0};
    va_list arguments;
    va_start(arguments, format);
    diagnostics_add(&diagnostics, SEVERITY_ERROR, (Span){0}, format, arguments);
    va_end(arguments);
    Writer messages = {0};
    write_diagnostics(&messages, options, NULL, (Text){0}, &diagnostics);
    diagnostics_free(&diagnostics);
    show_messages(&messages);
    return STATUS_ERROR;
}

// Script holds the user's comments and strings, which a terminal must show and not obey.
static void make_visible(Writer *script) {
    Writer visible = {0};
    for (Text rest = writer_text(script); rest.length > 0;) {
        Text line = take_line(&rest);
        const bool is_ended = rest.bytes > line.bytes + line.length;
        for (const char *tab; (tab = memchr(line.bytes, '\t', line.length));) {
            write_visible(&visible, (Text){line.bytes, (size_t)(tab - line.bytes)});
            write_char(&visible, '\t');
            line = text_after(line, (size_t)(tab + 1 - line.bytes));
        }
        write_visible(&visible, line);
        write_string(&visible, is_ended ? "\n" : "");
    }
    writer_free(script);
    *script = visible;
}

Status show_result(const Options *options, Writer *result) {
    const bool is_script = options->command == COMMAND_FMT || options->command == COMMAND_LOWER;
    if (is_script && result->length > 0 && isatty(STDOUT_FILENO))
        make_visible(result);
    const int error = write_all(STDOUT_FILENO, writer_text(result));
    writer_free(result);
    if (error == EPIPE)
        return STATUS_ERROR; // the reader has all that it wanted, as `head` does
    return error ? fail(options, "cannot write to stdout: %s", strerror(error)) : STATUS_DONE;
}

void show_messages(Writer *messages) {
    (void)write_all(STDERR_FILENO, writer_text(messages));
    writer_free(messages);
}
