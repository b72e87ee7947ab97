#include "run/show.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "ir/float_format.h"

enum {
    MOST_DIGITS = 17,
    SHOWN_IN_FULL = 256, // elements
    EDGE_ITEMS = 3,
    LINE_WIDTH = 100,
};

static NumberText real_text(DType dtype, double value) {
    NumberText number = {"nan"};
    if (value == trunc(value) && fabs(value) < 0x1p64) {
        (void)snprintf(number.text, sizeof number.text, "%.0f.", value);
        return number;
    }
    for (int digits = 1; digits <= MOST_DIGITS && !isnan(value); digits++) {
        (void)snprintf(number.text, sizeof number.text, "%.*g", digits, value);
        const double shown = strtod(number.text, NULL);
        const bool looks_whole = shown == trunc(shown) && value != trunc(value);
        if (float_round(dtype, shown) == value && !looks_whole)
            break;
    }
    return number;
}

NumberText element_text(Array *array, size_t index) {
    if (dtype_is_float(array->dtype))
        return real_text(array->dtype, array_real(array, index));
    const int64_t value = array_integer(array, index);
    NumberText number;
    if (array->dtype.code == DTYPE_BOOL)
        (void)snprintf(number.text, sizeof number.text, "%s", value ? "True" : "False");
    else if (array->dtype.code == DTYPE_UINT)
        (void)snprintf(number.text, sizeof number.text, "%" PRIu64, (uint64_t)value);
    else
        (void)snprintf(number.text, sizeof number.text, "%" PRId64, value);
    return number;
}

const char *shape_text(Arena *arena, const int64_t *shape, size_t rank) {
    const char *extents = "";
    for (size_t i = 0; i < rank; i++)
        extents = arena_format(arena, "%s%s%" PRId64, extents, i ? ", " : "", shape[i]).bytes;
    return arena_format(arena, "(%s%s)", extents, rank == 1 ? "," : "").bytes;
}

// An array is written twice: first to find how wide its columns are.
typedef struct {
    Writer *out;
    Array *array;
    size_t width, line_start;
} Table;

static void start_line(Table *table, size_t indent) {
    write_char(table->out, '\n');
    table->line_start = table->out->length;
    write_spaces(table->out, indent);
}

static void write_cell(Table *table, size_t index) {
    const NumberText number = element_text(table->array, index);
    if (strlen(number.text) > table->width)
        table->width = strlen(number.text);
    write_format(table->out, "%*s", (int)table->width, number.text);
}

static void write_gap(Table *table, size_t axis) {
    const size_t axes_inside = table->array->rank - axis - 1;
    if (axes_inside > 1)
        write_char(table->out, '\n');
    if (axes_inside > 0 || table->out->length - table->line_start + table->width >= LINE_WIDTH)
        start_line(table, axis + 1);
    else
        write_char(table->out, ' ');
}

// Of the axes outside a large array's matrices, the first and the last index are enough.
static void write_axis(Table *table, size_t axis, size_t prefix) {
    const Array *array = table->array;
    if (axis == array->rank) {
        write_cell(table, prefix);
        return;
    }
    const size_t extent = (size_t)array->shape[axis];
    const size_t edge = array->rank - axis > 2 ? 1 : EDGE_ITEMS;
    write_char(table->out, '[');
    for (size_t i = 0; i < extent; i++) {
        if (i > 0)
            write_gap(table, axis);
        if (array->count > SHOWN_IN_FULL && i == edge && extent > 2 * edge) {
            write_string(table->out, "...");
            i = extent - edge - 1;
        } else {
            write_axis(table, axis + 1, prefix * extent + i);
        }
    }
    write_char(table->out, ']');
}

void write_array(Writer *out, Array *array) {
    const size_t start = out->length;
    Table table = {out, array, 0, start};
    for (int pass = 0; pass < 2 && array->count > 0; pass++) {
        out->length = table.line_start = start;
        write_axis(&table, 0, 0);
    }
    write_string(out, array->count > 0 ? "\n" : "[]\n");
}
