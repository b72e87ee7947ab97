// Where each element of a buffer lives, as a grid that a printer can show: the last axis runs along
// a row, and the others count the rows.
#ifndef ANALYSIS_CHART_CHART_H
#define ANALYSIS_CHART_CHART_H

#include "ir/buffer.h"
#include "ir/layout/placement.h"

// Of a larger buffer, only a corner is charted.
enum { CHART_MOST_CELLS = 1 << 16, CHART_CORNER = 64 };

typedef struct {
    Text name;
    int64_t offset;
    bool is_thread;
} ChartAxis;

typedef struct {
    const Buffer *buffer;
    Text title;
    Placement placement;
    bool from_elem_offset; // that is symbolic, so addresses count from it

    VECTOR(ChartAxis) axes; // threads first, and memory last
    VECTOR(Digit) copies;   // further places that hold each element

    int64_t row_count, column_count; // that are charted
    bool is_corner;

    SpanBounds span; // on the memory axis
    Collision collision;
} Chart;

// Returns NULL, with an error reported, if the places are not plain numbers.
const Chart *chart_new(Context *context, const Buffer *buffer, Text title);

// The row-major number of the element in a cell.
int64_t chart_element(const Chart *chart, int64_t row, int64_t column);

int64_t chart_place(const Chart *chart, const ChartAxis *axis, int64_t element);

// Whether every element has an address, and no other coordinate.
static inline bool chart_is_of_memory(const Chart *chart) {
    return chart->axes.count == 1 && text_equal(chart->axes.items[0].name, MEMORY_AXIS);
}

#endif
