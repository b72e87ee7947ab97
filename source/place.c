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

static const NotebookCell *cell_of_line(const Origin *origin, size_t line) {
    size_t low = 0;
    for (size_t high = origin->cells.count; low + 1 < high;) {
        const size_t middle = (low + high) / 2;
        *(origin->cells.items[middle].lines_before <= line ? &low : &high) = middle;
    }
    return &origin->cells.items[low];
}

static size_t less_by(size_t number, size_t count) {
    return number > count ? number - count : 1;
}

// From a place in the text that was read to one in the text that was given.
static Place as_given(const Locator *locator, Place place) {
    const Origin *origin = locator->origin ? locator->origin : &(Origin){0};
    place.line = less_by(place.line, origin->added_lines);
    place.column = less_by(place.column, origin->added_margin);
    if (place.line <= origin->prefixes.count)
        place.column += origin->prefixes.items[place.line - 1];
    if (origin->cells.count > 0) {
        const NotebookCell *cell = cell_of_line(origin, place.line);
        place = (Place){less_by(place.line, cell->lines_before), place.column, cell->number};
    }
    place.line += locator->lines_above;
    return place;
}

Place locator_find(Locator *locator, uint32_t offset) {
    const Text source = locator->source;
    const uint32_t first = mark_length(source);
    if (offset > source.length)
        offset = (uint32_t)source.length;
    if (offset < locator->offset || locator->offset < first)
        *locator = (Locator){.source = source,
                             .origin = locator->origin,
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
    const Place place = {locator->lines_before + 1, locator->characters_before + 1, 0};
    return as_given(locator, place);
}
