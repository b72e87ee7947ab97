// Charts of layouts, as tables and as pictures. The two say the same things in the same words.
#ifndef ANALYSIS_CHART_SHEET_H
#define ANALYSIS_CHART_SHEET_H

#include "analysis/chart/chart.h"
#include "ir/support/writer.h"

// A chart in words. It borrows nothing from the chart, so it can outlive its function.
typedef struct {
    Text heading;
    VECTOR(Text) facts;
    size_t row_count, column_count;
    const Text *row_labels;
    const Text *cells;              // row by row
    const int *hues;                // of the cells, in degrees
    size_t label_width, cell_width; // the longest of each; a column's number fits a cell too
} Sheet;

// With `banks`, a cell gives the bank of its element and not its place; the chart is of memory.
Sheet sheet_of(Arena *arena, const Chart *chart, bool banks);

void print_sheet_table(Writer *out, const Sheet *sheet);

// One picture, with the sheets one below another.
void print_sheets_svg(Writer *out, const Sheet *sheets, size_t count);

#endif
