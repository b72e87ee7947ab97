// The font is monospaced, so a text's width follows from its length. The picture has a background
// of its own, and so can be read on a dark page.
#include <math.h>

#include "analysis/chart/table.h"

// In pixels.
enum { MARGIN = 16, LINE = 20, LETTER = 8, PADDING = 8, BASELINE = 14 };

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static size_t cell_pixels(const ChartTable *table) {
    return table->cell_width * LETTER + PADDING;
}

static size_t grid_left(const ChartTable *table) {
    return MARGIN + table->label_width * LETTER + PADDING;
}

static size_t right_edge(const ChartTable *table) {
    size_t letters = table->heading.length;
    for (size_t i = 0; i < table->facts.count; i++)
        letters = larger(letters, table->facts.items[i].length);
    return larger(MARGIN + letters * LETTER,
                  grid_left(table) + table->column_count * cell_pixels(table));
}

// The heading, the numbers of the columns, the rows, the facts, and a margin.
static size_t height_of(const ChartTable *table) {
    return (2 + table->row_count + table->facts.count) * LINE + PADDING + MARGIN;
}

// The only words of a user's here are names in Python, which hold no markup.
static void write_label(Writer *out, size_t x, size_t top, const char *style, Text text) {
    write_format(out, "<text x=\"%zu\" y=\"%zu\"%s>%.*s</text>", x, top + BASELINE, style,
                 TEXT_ARGS(text));
}

// One channel of a pale colour. `phase` is the hue at which that channel is strongest.
static unsigned channel(int hue, int phase) {
    return (unsigned)lround(200 + 55 * cos((hue - phase) * M_PI / 180));
}

static void write_row(Writer *out, const ChartTable *table, size_t row, size_t top) {
    const size_t width = cell_pixels(table);
    write_label(out, grid_left(table) - PADDING / 2, top, " text-anchor=\"end\" fill=\"#666\"",
                table->row_labels[row]);
    for (size_t column = 0; column < table->column_count; column++) {
        const size_t cell = row * table->column_count + column;
        const size_t left = grid_left(table) + column * width;
        const int hue = table->hues[cell];
        write_format(out,
                     "<rect x=\"%zu\" y=\"%zu\" width=\"%zu\" height=\"%d\" "
                     "fill=\"#%02x%02x%02x\"/>",
                     left, top, width - 1, LINE - 1, channel(hue, 0), channel(hue, 120),
                     channel(hue, 240));
        write_label(out, left + width / 2, top, "", table->cells[cell]);
    }
    write_char(out, '\n');
}

static void write_sheet(Writer *out, const ChartTable *table, size_t top) {
    const size_t width = cell_pixels(table);
    write_label(out, MARGIN, top, " font-weight=\"bold\"", table->heading);
    top += LINE;
    write_string(out, "\n<g text-anchor=\"middle\" font-size=\"11\">\n");
    for (size_t column = 0; column < table->column_count; column++)
        write_format(out, "<text x=\"%zu\" y=\"%zu\" fill=\"#666\">%zu</text>",
                     grid_left(table) + column * width + width / 2, top + BASELINE, column);
    write_char(out, '\n');
    for (size_t row = 0; row < table->row_count; row++)
        write_row(out, table, row, top + (row + 1) * LINE);
    write_string(out, "</g>\n");
    top += (table->row_count + 1) * LINE + PADDING;
    for (size_t i = 0; i < table->facts.count; i++)
        write_label(out, MARGIN, top + i * LINE, "", table->facts.items[i]);
    write_char(out, '\n');
}

void print_charts_svg(Writer *out, const ChartTable *tables, size_t count) {
    size_t width = 0;
    size_t height = MARGIN;
    for (size_t i = 0; i < count; i++) {
        width = larger(width, right_edge(&tables[i]) + MARGIN);
        height += height_of(&tables[i]);
    }
    write_format(out,
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
                 "viewBox=\"0 0 %zu %zu\" font-family=\"monospace\" font-size=\"13\">\n"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                 width, height, width, height);
    size_t top = MARGIN;
    for (size_t i = 0; i < count; top += height_of(&tables[i++]))
        write_sheet(out, &tables[i], top);
    write_string(out, "</svg>\n");
}
