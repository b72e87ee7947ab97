#include "source/place.h"

#include "ir/support/lines.h"

static void start_line(Locator *locator, uint32_t start) {
    locator->offset = locator->line_start = start;
    locator->lines_before++;
    locator->characters_before = 0;
}

// A short cut to the line that holds `offset`, where only line feeds end lines.
static void pass_whole_lines(Locator *locator, uint32_t offset) {
    const char *const bytes = locator->source.bytes;
    if (offset <= locator->offset ||
        memchr(bytes + locator->offset, '\r', offset - locator->offset))
        return;
    for (const char *end; (end = memchr(bytes + locator->offset, '\n', offset - locator->offset));)
        start_line(locator, (uint32_t)(end + 1 - bytes));
}

Place locate(Locator *locator, uint32_t offset) {
    const Text source = locator->source;
    const uint32_t first = mark_length(source);
    if (offset > source.length)
        offset = (uint32_t)source.length;
    if (offset < locator->offset || locator->offset < first)
        *locator = (Locator){.source = source,
                             .lines_above = locator->lines_above,
                             .offset = first,
                             .line_start = first};
    pass_whole_lines(locator, offset);
    while (locator->offset < offset) {
        const Text rest = text_after(source, locator->offset++);
        if (rest.bytes[0] == '\n' || (rest.bytes[0] == '\r' && !text_starts_with(rest, "\r\n")))
            start_line(locator, locator->offset);
        else if (!continues_character(rest.bytes[0]))
            locator->characters_before++;
    }
    return (Place){locator->lines_above + locator->lines_before + 1,
                   locator->characters_before + 1};
}
