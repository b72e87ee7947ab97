#include "parser/document/encoding.h"

#include <strings.h>
#include <utf8proc.h>

#include "ir/support/lines.h"

enum { BLOCK_BYTES = 4 * sizeof(uint64_t) };

static bool is_ascii_block(const char *bytes) {
    uint64_t words[4];
    memcpy(words, bytes, BLOCK_BYTES);
    return ((words[0] | words[1] | words[2] | words[3]) & UINT64_C(0x8080808080808080)) == 0;
}

size_t first_bad_byte(Text source) {
    const size_t end = strnlen(source.bytes, source.length);
    for (size_t offset = 0, step = 0; offset < end; offset += step) {
        step = BLOCK_BYTES;
        if (end - offset >= step && is_ascii_block(source.bytes + offset))
            continue;
        int32_t character = 0;
        const utf8proc_ssize_t size = utf8proc_iterate(
            (const uint8_t *)source.bytes + offset, (utf8proc_ssize_t)(end - offset), &character);
        if (size < 0)
            return offset;
        step = (size_t)size;
    }
    return end;
}

void report_bad_byte(Context *context, Text source, size_t offset) {
    const Span span = {(uint32_t)offset, (uint32_t)offset + 1};
    if (text_starts_with(source, "\xFF\xFE") || text_starts_with(source, "\xFE\xFF"))
        report_error(context, span, "the file is in UTF-16; save it as UTF-8");
    else if (source.bytes[offset] == '\0')
        report_error(context, span,
                     "a NUL byte cannot stand in a script; the file must be UTF-8 text");
    else
        report_error(context, span, "byte 0x%02X is not valid UTF-8; save the file as UTF-8",
                     (unsigned char)source.bytes[offset]);
}

bool declares_other_encoding(Text source) {
    source = text_after(source, mark_length(source));
    for (int i = 0; i < 2; i++) {
        const Text line = trimmed(take_line(&source));
        const char *name = find_text(line, "coding:");
        name = name ? name : find_text(line, "coding=");
        if (!name || line.bytes[0] != '#')
            continue;
        name += strlen("coding:");
        name += strspn(name, " \t");
        return strncasecmp(name, "utf-8", 5) != 0 && strncasecmp(name, "utf_8", 5) != 0 &&
               strncasecmp(name, "utf8", 4) != 0;
    }
    return false;
}
