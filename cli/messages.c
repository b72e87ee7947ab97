#include "cli/messages.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utf8proc.h>

#include "cli/files.h"
#include "ir/support/limits.h"
#include "ir/support/lines.h"
#include "printer/quote.h"

#define STYLE_BOLD "\033[1m"
#define STYLE_CARET "\033[1;32m"

// Excerpts
//
// Columns in messages count characters, but a caret is placed by what the terminal shows: wide
// characters take two cells, combining ones none, and tabs and escapes as many as they are given.

enum { TAB_STOP = 8, BYTES_BEFORE_CARET = 120, BYTES_AFTER_CARET = 120 };

// Controls, and the invisible characters that can reorder or break a line.
static bool is_unsafe(utf8proc_int32_t character) {
    const utf8proc_category_t category = utf8proc_category(character);
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

// Writes the first character of `rest`, removes it, and returns how many cells it takes.
static size_t write_character(Writer *out, Text *rest) {
    const size_t start = out->length;
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t length = utf8proc_iterate((const utf8proc_uint8_t *)rest->bytes,
                                                     (utf8proc_ssize_t)rest->length, &character);
    const Text bytes = {rest->bytes, length > 0 ? (size_t)length : 1};
    *rest = text_after(*rest, bytes.length);
    if (length > 0 && !is_unsafe(character)) {
        write_text(out, bytes);
        return (size_t)utf8proc_charwidth(character);
    }
    if (length > 0)
        write_format(out, "<U+%04X>", (unsigned)character);
    else
        write_format(out, "<%02X>", (unsigned char)bytes.bytes[0]);
    return out->length - start;
}

void write_visible(Writer *out, Text text) {
    while (text.length > 0)
        write_character(out, &text);
}

// Returns the cell that follows the text, which starts at `cell`.
static size_t write_cells(Writer *out, Text text, size_t cell) {
    while (text.length > 0) {
        if (text.bytes[0] != '\t') {
            cell += write_character(out, &text);
            continue;
        }
        const size_t width = TAB_STOP - cell % TAB_STOP;
        write_spaces(out, width);
        cell += width;
        text = text_after(text, 1);
    }
    return cell;
}

// The first place at or after `offset` where a character starts.
static uint32_t character_start(Text source, uint32_t offset) {
    for (int i = 0; i < 3 && offset < source.length && continues_character(source.bytes[offset]);
         i++)
        offset++;
    return offset;
}

static uint32_t shown_end(Text source, uint32_t caret) {
    Text ahead = text_after(source, caret);
    if (ahead.length > BYTES_AFTER_CARET)
        ahead.length = character_start(source, caret + BYTES_AFTER_CARET) - caret;
    return caret + (uint32_t)take_line(&ahead).length;
}

// Writes the line on which `span` starts, and a caret under it. Of a long line, only the part
// around the caret is shown. `caret_style` is an escape sequence, or "" for no colour.
static void write_excerpt(Writer *out, Locator *locator, Span span, const char *caret_style) {
    const Text source = locator->source;
    const Place place = locator_find(locator, span.start);
    const uint32_t caret = locator->offset;
    const bool cut_before = caret - locator->line_start > BYTES_BEFORE_CARET;
    const uint32_t start =
        cut_before ? character_start(source, caret - BYTES_BEFORE_CARET) : locator->line_start;
    const uint32_t end = shown_end(source, caret);
    const bool cut_after = end < source.length && !strchr("\r\n", source.bytes[end]);
    const uint32_t marked_end = span.end > caret ? span.end : caret;
    const Span marked = {caret, marked_end < end ? marked_end : end};

    const size_t line_position = out->length;
    write_format(out, "%5zu ", place.line);
    const size_t gutter = out->length - line_position;
    write_string(out, cut_before ? "| ..." : "| ");
    const size_t first =
        write_cells(out, text_in(source, (Span){start, caret}), cut_before ? 3 : 0);
    const size_t last = write_cells(out, text_in(source, marked), first);
    write_cells(out, text_in(source, (Span){marked.end, end}), last);
    write_string(out, cut_after ? "...\n" : "\n");

    write_spaces(out, gutter);
    write_string(out, "| ");
    write_spaces(out, first);
    write_format(out, "%s^", caret_style);
    for (size_t cell = first + 1; cell < last; cell++)
        write_char(out, '~');
    write_string(out, caret_style[0] ? STYLE_PLAIN "\n" : "\n");
}

// Diagnostics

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
        const Place start = locator_find(locator, diagnostic->span.start);
        Locator ahead = *locator;
        const Place end = locator_find(&ahead, diagnostic->span.end);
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
        const Place place = locator_find(locator, diagnostic->span.start);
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

void write_diagnostics(Writer *out, const Options *options, const char *name, Locator locator,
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
    write_diagnostics(&messages, options, NULL, (Locator){0}, &diagnostics);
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

// A hook or a pager hands what it is piped on to a terminal. Line endings stay, for `patch`.
static void make_escapes_visible(Writer *diff) {
    Writer visible = {0};
    Text rest = writer_text(diff);
    for (const char *escape; (escape = memchr(rest.bytes, '\x1B', rest.length));) {
        write_text(&visible, (Text){rest.bytes, (size_t)(escape - rest.bytes)});
        write_visible(&visible, (Text){escape, 1});
        rest = text_after(rest, (size_t)(escape + 1 - rest.bytes));
    }
    write_text(&visible, rest);
    writer_free(diff);
    *diff = visible;
}

static bool stdout_is_file(void) {
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 && S_ISREG(status.st_mode);
}

Status show_result(const Options *options, Writer *result) {
    const bool is_script = options->command == COMMAND_FMT || options->command == COMMAND_LOWER;
    if (is_script && result->length > 0 && isatty(STDOUT_FILENO))
        make_visible(result);
    else if (options->diff && result->length > 0 && !stdout_is_file())
        make_escapes_visible(result);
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
