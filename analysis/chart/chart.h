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

// Shared memory as NVIDIA's GPUs have it: 32 banks, each one 4-byte word wide. The threads of a
// warp are served together unless they ask one bank for different words.
enum { BANK_COUNT = 32, BANK_BYTES = 4 };

// The bank in which an element starts. The chart is of memory.
int chart_bank(const Chart *chart, int64_t element);

// The most words that one bank must serve when each thread of a warp takes one element, from 32
// that follow each other in a row or in a column. 1 means that there is no conflict.
typedef struct {
    int along_rows, along_columns;
} BankConflicts;

BankConflicts chart_conflicts(const Chart *chart);

#endif
