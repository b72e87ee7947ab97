// The font is monospaced, so a text's width follows from its length. The picture has a background
// of its own, and so can be read on a dark page.
#include <math.h>

#include "analysis/chart/sheet.h"

// In pixels.
enum { MARGIN = 16, LINE = 20, LETTER = 8, PADDING = 8, BASELINE = 14 };

static size_t larger(size_t a, size_t b) {
    return a > b ? a : b;
}

static size_t cell_pixels(const Sheet *sheet) {
    return sheet->cell_width * LETTER + PADDING;
}

static size_t grid_left(const Sheet *sheet) {
    return MARGIN + sheet->label_width * LETTER + PADDING;
}

static size_t right_edge(const Sheet *sheet) {
    size_t letters = sheet->heading.length;
    for (size_t i = 0; i < sheet->facts.count; i++)
        letters = larger(letters, sheet->facts.items[i].length);
    return larger(MARGIN + letters * LETTER,
                  grid_left(sheet) + sheet->column_count * cell_pixels(sheet));
}

// The heading, the numbers of the columns, the rows, the facts, and a margin.
static size_t height_of(const Sheet *sheet) {
    return (2 + sheet->row_count + sheet->facts.count) * LINE + PADDING + MARGIN;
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

static void write_row(Writer *out, const Sheet *sheet, size_t row, size_t top) {
    const size_t width = cell_pixels(sheet);
    write_label(out, grid_left(sheet) - PADDING / 2, top, " text-anchor=\"end\" fill=\"#666\"",
                sheet->row_labels[row]);
    for (size_t column = 0; column < sheet->column_count; column++) {
        const size_t cell = row * sheet->column_count + column;
        const size_t left = grid_left(sheet) + column * width;
        const int hue = sheet->hues[cell];
        write_format(out,
                     "<rect x=\"%zu\" y=\"%zu\" width=\"%zu\" height=\"%d\" "
                     "fill=\"#%02x%02x%02x\"/>",
                     left, top, width - 1, LINE - 1, channel(hue, 0), channel(hue, 120),
                     channel(hue, 240));
        write_label(out, left + width / 2, top, "", sheet->cells[cell]);
    }
    write_char(out, '\n');
}

static void write_sheet(Writer *out, const Sheet *sheet, size_t top) {
    const size_t width = cell_pixels(sheet);
    write_label(out, MARGIN, top, " font-weight=\"bold\"", sheet->heading);
    top += LINE;
    write_string(out, "\n<g text-anchor=\"middle\" font-size=\"11\">\n");
    for (size_t column = 0; column < sheet->column_count; column++)
        write_format(out, "<text x=\"%zu\" y=\"%zu\" fill=\"#666\">%zu</text>",
                     grid_left(sheet) + column * width + width / 2, top + BASELINE, column);
    write_char(out, '\n');
    for (size_t row = 0; row < sheet->row_count; row++)
        write_row(out, sheet, row, top + (row + 1) * LINE);
    write_string(out, "</g>\n");
    top += (sheet->row_count + 1) * LINE + PADDING;
    for (size_t i = 0; i < sheet->facts.count; i++)
        write_label(out, MARGIN, top + i * LINE, "", sheet->facts.items[i]);
    write_char(out, '\n');
}

void print_sheets_svg(Writer *out, const Sheet *sheets, size_t count) {
    size_t width = 0;
    size_t height = MARGIN;
    for (size_t i = 0; i < count; i++) {
        width = larger(width, right_edge(&sheets[i]) + MARGIN);
        height += height_of(&sheets[i]);
    }
    write_format(out,
                 "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%zu\" height=\"%zu\" "
                 "viewBox=\"0 0 %zu %zu\" font-family=\"monospace\" font-size=\"13\">\n"
                 "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                 width, height, width, height);
    size_t top = MARGIN;
    for (size_t i = 0; i < count; top += height_of(&sheets[i++]))
        write_sheet(out, &sheets[i], top);
    write_string(out, "</svg>\n");
}
