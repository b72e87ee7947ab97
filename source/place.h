// From an offset in a text to its line and column.
#ifndef SOURCE_PLACE_H
#define SOURCE_PLACE_H

#include "parser/document/origin.h"

// Start from {.source = ...}. It remembers the last place, so offsets that ascend cost one pass in
// all.
typedef struct {
    Text source;
    size_t lines_above;   // the text is the part of a file that starts below so many lines
    const Origin *origin; // of the text, if that may not be as the user has it
    uint32_t offset, line_start;
    size_t lines_before, characters_before;
} Locator;

// Both count from 1. A column counts characters.
typedef struct {
    size_t line, column;
    size_t cell; // of a notebook, within which the line is counted; otherwise 0
} Place;

Place locator_find(Locator *locator, uint32_t offset);

#endif
