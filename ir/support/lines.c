#define _GNU_SOURCE // memmem
#include "ir/support/lines.h"

static bool ends_line(char character) {
    return character == '\n' || character == '\r';
}

static bool indents(char character) {
    return character == ' ' || character == '\t' || character == '\f';
}

uint32_t mark_length(Text source) {
    return text_starts_with(source, "\xEF\xBB\xBF") ? 3 : 0;
}

Text take_line(Text *rest) {
    Text line = {rest->bytes, 0};
    while (line.length < rest->length && !ends_line(line.bytes[line.length]))
        line.length++;
    *rest = text_after(*rest, line.length);
    if (rest->length > 0)
        *rest = text_after(*rest, text_starts_with(*rest, "\r\n") ? 2 : 1);
    return line;
}

uint32_t line_start(Text source, uint32_t offset) {
    const uint32_t first = mark_length(source);
    while (offset > first && !ends_line(source.bytes[offset - 1]))
        offset--;
    return offset;
}

uint32_t next_line_start(Text source, uint32_t offset) {
    Text rest = text_after(source, offset);
    take_line(&rest);
    return (uint32_t)(source.length - rest.length);
}

Text first_line_ending(Text source) {
    Text rest = source;
    const Text line = take_line(&rest);
    const size_t length = source.length - rest.length - line.length;
    return length > 0 ? (Text){line.bytes + line.length, length} : TEXT("\n");
}

size_t count_characters(Text text) {
    size_t count = 0;
    for (size_t i = 0; i < text.length; i++)
        count += !continues_character(text.bytes[i]);
    return count;
}

Text indentation_of(Text text) {
    size_t length = 0;
    while (length < text.length && indents(text.bytes[length]))
        length++;
    return (Text){text.bytes, length};
}

Text trimmed(Text text) {
    while (text.length > 0 && (indents(text.bytes[0]) || ends_line(text.bytes[0])))
        text = text_after(text, 1);
    while (text.length > 0 &&
           (indents(text.bytes[text.length - 1]) || ends_line(text.bytes[text.length - 1])))
        text.length--;
    return text;
}

// memmem is slow with a short part, so memchr first skips to where one could start.
const char *find_text(Text text, const char *part) {
    const char *first = text.length > 0 ? memchr(text.bytes, part[0], text.length) : NULL;
    if (!first)
        return NULL;
    text = text_after(text, (size_t)(first - text.bytes));
    return memmem(text.bytes, text.length, part, strlen(part));
}

static bool continues_name(char character) {
    return character == '_' || character == '.' || (character >= '0' && character <= '9') ||
           (character >= 'A' && character <= 'Z') || (character >= 'a' && character <= 'z');
}

bool mentions(Text text, const char *name) {
    Text rest = text;
    for (const char *at = NULL; (at = find_text(rest, name));) {
        rest = text_after(rest, (size_t)(at - rest.bytes) + strlen(name));
        if (text_starts_with(rest, ".") && (at == text.bytes || !continues_name(at[-1])))
            return true;
    }
    return false;
}

// The quotes of the string that is open after `line`, given those that were open before it.
static const char *quotes_after(Text line, const char *open) {
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'"};
    bool is_continued = false;
    while (line.length > 0 && (open || line.bytes[0] != '#')) {
        size_t step = open && line.bytes[0] == '\\' && line.length > 1 ? 2 : 1;
        for (size_t i = 0; i < COUNT_OF(quotes); i++) {
            if ((open && open != quotes[i]) || !text_starts_with(line, quotes[i]))
                continue;
            open = open ? NULL : quotes[i];
            step = strlen(quotes[i]);
            break;
        }
        is_continued = line.length == 1 && line.bytes[0] == '\\';
        line = text_after(line, step);
    }
    return open && (open[1] || is_continued) ? open : NULL;
}

void write_shifted(Writer *out, Text code, Text margin) {
    const Text old = indentation_of(code);
    if (text_equal(old, margin)) {
        write_text(out, code);
        return;
    }
    for (const char *open = NULL; code.length > 0;) {
        Text line = take_line(&code);
        for (; !open && text_starts_with(line, "\f"); line = text_after(line, 1))
            write_char(out, '\f'); // Python counts the indentation from after it
        if (!open && line.length > old.length && text_equal((Text){line.bytes, old.length}, old)) {
            write_text(out, margin);
            line = text_after(line, old.length);
        }
        write_text(out, (Text){line.bytes, (size_t)(code.bytes - line.bytes)});
        open = quotes_after(line, open);
    }
}

void write_with_ending(Writer *out, Text text, Text ending) {
    while (text.length > 0) {
        const Text line = take_line(&text);
        write_text(out, line);
        if (text.bytes > line.bytes + line.length)
            write_text(out, ending);
    }
}

void writer_splice(Writer *writer, size_t position, size_t length, Text text) {
    writer_reserve(writer, text.length);
    char *at = writer->bytes + position;
    memmove(at + text.length, at + length, writer->length - position - length);
    if (text.length > 0)
        memcpy(at, text.bytes, text.length);
    writer->length = writer->length - length + text.length;
}

Text writer_terminated(Writer *writer) {
    writer_reserve(writer, 1);
    writer->bytes[writer->length] = '\0';
    return writer_text(writer);
}
