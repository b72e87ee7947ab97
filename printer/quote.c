// JSON asks only that quotes, backslashes and C0 controls be escaped. A terminal also obeys C1
// controls and reorders text at a bidirectional mark, so every character of those classes is.
#include "printer/quote.h"

#include <utf8proc.h>

enum { REPLACEMENT_CHARACTER = 0xFFFD, FIRST_SUPPLEMENTARY = 0x10000 };

bool is_invisible(int32_t point) {
    const utf8proc_category_t category = utf8proc_category(point);
    return category == UTF8PROC_CATEGORY_CC || category == UTF8PROC_CATEGORY_CF ||
           category == UTF8PROC_CATEGORY_ZL || category == UTF8PROC_CATEGORY_ZP;
}

static void write_escape(Writer *out, uint32_t point) {
    if (point == '\n') {
        write_string(out, "\\n");
    } else if (point == '\t') {
        write_string(out, "\\t");
    } else if (point < FIRST_SUPPLEMENTARY) {
        write_format(out, "\\u%04x", point);
    } else {
        write_escape(out, 0xD800 + ((point - FIRST_SUPPLEMENTARY) >> 10));
        write_escape(out, 0xDC00 + (point & 0x3FF));
    }
}

// Writes the first character of `text`, and returns how many bytes it had.
static size_t write_character(Writer *out, Text text) {
    int32_t point = 0;
    const utf8proc_ssize_t length =
        utf8proc_iterate((const uint8_t *)text.bytes, (utf8proc_ssize_t)text.length, &point);
    if (length < 0) {
        write_escape(out, REPLACEMENT_CHARACTER);
        return 1;
    }
    if (point == '"' || point == '\\')
        write_char(out, '\\');
    if (is_invisible(point))
        write_escape(out, (uint32_t)point);
    else
        write_text(out, (Text){text.bytes, (size_t)length});
    return (size_t)length;
}

void write_quoted(Writer *out, Text text) {
    write_char(out, '"');
    while (text.length > 0)
        text = text_after(text, write_character(out, text));
    write_char(out, '"');
}
