// Charts of layouts, as tables and as pictures. The two say the same things in the same words.
#ifndef ANALYSIS_CHART_TABLE_H
#define ANALYSIS_CHART_TABLE_H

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
} ChartTable;

// With `banks`, a cell gives the bank of its element and not its place; the chart is of memory.
ChartTable chart_table(Arena *arena, const Chart *chart, bool banks);

void print_chart_table(Writer *out, const ChartTable *table);

// One picture, with the tables one below another.
void print_charts_svg(Writer *out, const ChartTable *tables, size_t count);

#endif
