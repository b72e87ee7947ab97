// Columns in messages count characters, but a caret is placed by what the terminal shows: wide
// characters take two cells, combining ones none, and tabs and escapes as many as they are given.
#include "cli/excerpt.h"

#include <utf8proc.h>

#include "ir/support/lines.h"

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

void write_excerpt(Writer *out, Locator *locator, Span span, const char *caret_style) {
    const Text source = locator->source;
    const Place place = locate(locator, span.start);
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
