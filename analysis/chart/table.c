#include "analysis/chart/sheet.h"

static void write_rule(Writer *out, size_t length) {
    for (size_t i = 0; i < length; i++)
        write_char(out, '-');
}

static void write_column_numbers(Writer *out, const Sheet *sheet) {
    write_spaces(out, sheet->label_width + 1);
    write_char(out, '|');
    for (size_t column = 0; column < sheet->column_count; column++)
        write_format(out, " %*zu", (int)sheet->cell_width, column);
    write_char(out, '\n');
    write_rule(out, sheet->label_width + 1);
    write_char(out, '+');
    write_rule(out, sheet->column_count * (sheet->cell_width + 1));
    write_char(out, '\n');
}

void print_sheet_table(Writer *out, const Sheet *sheet) {
    write_format(out, "%.*s\n", TEXT_ARGS(sheet->heading));
    write_column_numbers(out, sheet);
    const Text *cell = sheet->cells;
    for (size_t row = 0; row < sheet->row_count; row++) {
        write_format(out, "%*.*s |", (int)sheet->label_width, TEXT_ARGS(sheet->row_labels[row]));
        for (size_t column = 0; column < sheet->column_count; column++, cell++)
            write_format(out, " %*.*s", (int)sheet->cell_width, TEXT_ARGS(*cell));
        write_char(out, '\n');
    }
    for (size_t i = 0; i < sheet->facts.count; i++)
        write_format(out, "%.*s\n", TEXT_ARGS(sheet->facts.items[i]));
}
