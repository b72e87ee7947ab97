// From an offset in a text to its line and column.
#ifndef SOURCE_PLACE_H
#define SOURCE_PLACE_H

#include "ir/support/text.h"

// Start from {.source = ...}. It remembers the last place, so offsets that ascend cost one pass in
// all.
typedef struct {
    Text source;
    size_t lines_above; // the text is the part of a file that starts below so many lines
    uint32_t offset, line_start;
    size_t lines_before, characters_before;
} Locator;

// Both count from 1. A column counts characters.
typedef struct {
    size_t line, column;
} Place;

Place locate(Locator *locator, uint32_t offset);

#endif
