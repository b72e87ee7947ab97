// Puts a chart into words: a heading, the text and colour of each cell, and the facts below them.
#include "analysis/chart/table.h"

#include <inttypes.h>

#include "ir/support/limits.h"

// Neighbouring threads are this far apart on the colour wheel, so that no two look alike.
enum { GOLDEN_ANGLE = 137, FULL_CIRCLE = 360, RAINBOW = 300 };

static Text joined(Arena *arena, Text list, const char *separator, Text item) {
    return arena_format(arena, "%.*s%s%.*s", TEXT_ARGS(list), list.length > 0 ? separator : "",
                        TEXT_ARGS(item));
}

static Text numbers_text(Arena *arena, const int64_t *numbers, size_t count, const char *between) {
    Text text = {0};
    for (size_t i = 0; i < count; i++)
        text = joined(arena, text, between, arena_format(arena, "%" PRId64, numbers[i]));
    return text;
}

static Text place_text(Arena *arena, const Chart *chart, int64_t element) {
    Text text = {0};
    for (size_t i = 0; i < chart->axes.count; i++) {
        const int64_t place = chart_place(chart, &chart->axes.items[i], element);
        text = joined(arena, text, ":", arena_format(arena, "%" PRId64, place));
    }
    return text;
}

static const char *memory_word(const Chart *chart) {
    return chart->axes.items[0].is_thread ? "register" : "address";
}

static Text legend(Arena *arena, const Chart *chart) {
    Text text = {0};
    for (size_t i = 0; i < chart->axes.count; i++) {
        const Text name = chart->axes.items[i].name;
        text = joined(arena, text, ":",
                      text_equal(name, MEMORY_AXIS) ? text_of(memory_word(chart)) : name);
    }
    return text;
}

static Text heading(Arena *arena, const Chart *chart, bool banks) {
    const Placement *placement = &chart->placement;
    const Text shape = numbers_text(arena, placement->shape, placement->rank, " x ");
    const Text cell = banks ? TEXT("bank") : legend(arena, chart);
    const DType dtype = chart->buffer->dtype;
    return arena_format(arena, "%.*s: %.*s%s%s, by %.*s%s", TEXT_ARGS(chart->title),
                        TEXT_ARGS(shape), shape.length > 0 ? " " : "", dtype_name(dtype).text,
                        TEXT_ARGS(cell), chart->from_elem_offset ? " from its elem_offset" : "");
}

static Text span_fact(Arena *arena, const Chart *chart) {
    const int64_t span = chart->span.most;
    const char *bound = chart->span.least < span ? "at most " : "";
    if (chart->axes.items[0].is_thread)
        return arena_format(arena, "span: %s%" PRId64 " register%s in each thread", bound, span,
                            span == 1 ? "" : "s");
    const int64_t bytes = (span * dtype_total_bits(chart->buffer->dtype) + 7) / 8;
    return arena_format(arena, "span: %s%" PRId64 " (%" PRId64 " bytes), for %" PRId64 " element%s",
                        bound, span, bytes, placement_count(&chart->placement),
                        placement_count(&chart->placement) == 1 ? "" : "s");
}

// An axis other than memory has no swizzle, so its furthest place follows from the digits.
static Text axis_span_fact(Arena *arena, const Chart *chart, const ChartAxis *axis) {
    Placement along = chart->placement;
    along.digits = arena_copy(arena, along.digits, along.digit_count * sizeof(Digit));
    for (size_t i = 0; i < along.digit_count; i++)
        along.digits[i].axis =
            text_equal(along.digits[i].axis, axis->name) ? MEMORY_AXIS : TEXT("");
    int64_t span = chart_place(chart, axis, placement_furthest(&along)) + 1;
    for (size_t i = 0; i < chart->copies.count; i++) {
        const Digit copy = chart->copies.items[i];
        if (text_equal(copy.axis, axis->name) && copy.stride > 0)
            span += (copy.extent - 1) * copy.stride;
    }
    return arena_format(arena, "span along %.*s: %" PRId64, TEXT_ARGS(axis->name), span);
}

static const char *chart_element_text(Arena *arena, const Chart *chart, int64_t element) {
    int64_t indices[LIMIT_RANK];
    placement_indices(&chart->placement, element, indices);
    return indices_text(arena, indices, chart->placement.rank);
}

static Text collision_fact(Arena *arena, const Chart *chart) {
    const Collision pair = chart->collision;
    if (pair.verdict != COLLISION_FOUND)
        return pair.verdict == COLLISION_NONE ? TEXT("one-to-one: yes")
                                              : TEXT("one-to-one: not decided");
    const char *first = chart_element_text(arena, chart, pair.first);
    const char *second = chart_element_text(arena, chart, pair.second);
    const Text place = place_text(arena, chart, pair.first);
    if (!text_equal(place, place_text(arena, chart, pair.second)))
        return arena_format(arena, "one-to-one: no, copies of %s and %s meet", first, second);
    return arena_format(arena, "one-to-one: no, %s and %s are both at %s", first, second,
                        place.bytes);
}

static Text conflict_fact(Arena *arena, const char *direction, int ways) {
    if (ways == 1)
        return arena_format(arena, "worst bank conflict along %s: none", direction);
    return arena_format(arena, "worst bank conflict along %s: %d-way", direction, ways);
}

static void add_facts(Arena *arena, ChartTable *table, const Chart *chart, bool banks) {
    for (size_t i = 0; i < chart->axes.count; i++) {
        const ChartAxis *axis = &chart->axes.items[i];
        VECTOR_PUSH(arena, &table->facts,
                    text_equal(axis->name, MEMORY_AXIS) ? span_fact(arena, chart)
                                                        : axis_span_fact(arena, chart, axis));
    }
    for (size_t i = 0; i < chart->copies.count; i++) {
        const Digit copy = chart->copies.items[i];
        VECTOR_PUSH(arena, &table->facts,
                    arena_format(arena, "copies: %" PRId64 ", %" PRId64 " apart along %.*s",
                                 copy.extent, copy.stride, TEXT_ARGS(copy.axis)));
    }
    VECTOR_PUSH(arena, &table->facts, collision_fact(arena, chart));
    if (chart->is_corner)
        VECTOR_PUSH(arena, &table->facts,
                    arena_format(arena, "shown%s: the first %zu x %zu elements",
                                 banks ? ", and searched for conflicts" : "", table->row_count,
                                 table->column_count));
    if (!banks)
        return;
    const BankConflicts conflicts = chart_conflicts(chart);
    VECTOR_PUSH(arena, &table->facts, conflict_fact(arena, "rows", conflicts.along_rows));
    VECTOR_PUSH(arena, &table->facts, conflict_fact(arena, "columns", conflicts.along_columns));
}

static int wheel_position(uint64_t number) {
    return (int)(number % FULL_CIRCLE * GOLDEN_ANGLE % FULL_CIRCLE);
}

// Banks and addresses run through the rainbow. Threads, and the lanes of a special memory, each
// have a colour.
static int hue_of(const Chart *chart, int64_t element, bool banks) {
    if (banks)
        return chart_bank(chart, element) * RAINBOW / (BANK_COUNT - 1);
    if (chart_is_of_memory(chart)) {
        const double address = (double)chart_place(chart, chart->axes.items, element);
        return address > 0 ? (int)(RAINBOW * address / (double)chart->span.most) : 0;
    }
    uint64_t owner = 0;
    for (size_t i = 0; i < chart->axes.count; i++)
        if (i == 0 || chart->axes.items[i].is_thread)
            owner = owner * 33 + (uint64_t)chart_place(chart, &chart->axes.items[i], element);
    return wheel_position(owner);
}

static void widen(size_t *width, Text text) {
    *width = text.length > *width ? text.length : *width;
}

static void add_row_labels(Arena *arena, ChartTable *table, const Chart *chart) {
    const size_t rank = chart->placement.rank;
    Text *labels = ARENA_ARRAY(arena, Text, table->row_count);
    for (size_t row = 0; row < table->row_count; row++) {
        int64_t indices[LIMIT_RANK];
        placement_indices(&chart->placement, chart_element(chart, (int64_t)row, 0), indices);
        labels[row] = numbers_text(arena, indices, rank > 0 ? rank - 1 : 0, ",");
        widen(&table->label_width, labels[row]);
    }
    table->row_labels = labels;
}

static void add_cells(Arena *arena, ChartTable *table, const Chart *chart, bool banks) {
    const size_t count = table->row_count * table->column_count;
    Text *cells = ARENA_ARRAY(arena, Text, count);
    int *hues = ARENA_ARRAY(arena, int, count);
    widen(&table->cell_width, arena_format(arena, "%zu", table->column_count - 1));
    for (size_t i = 0; i < count; i++) {
        const int64_t element = chart_element(chart, (int64_t)i / chart->column_count,
                                              (int64_t)i % chart->column_count);
        cells[i] = banks ? arena_format(arena, "%d", chart_bank(chart, element))
                         : place_text(arena, chart, element);
        hues[i] = hue_of(chart, element, banks);
        widen(&table->cell_width, cells[i]);
    }
    table->cells = cells;
    table->hues = hues;
}

ChartTable chart_table(Arena *arena, const Chart *chart, bool banks) {
    ChartTable table = {.heading = heading(arena, chart, banks),
                        .row_count = (size_t)chart->row_count,
                        .column_count = (size_t)chart->column_count};
    add_row_labels(arena, &table, chart);
    add_cells(arena, &table, chart, banks);
    add_facts(arena, &table, chart, banks);
    return table;
}

// As text.

static void write_rule(Writer *out, size_t length) {
    for (size_t i = 0; i < length; i++)
        write_char(out, '-');
}

static void write_column_numbers(Writer *out, const ChartTable *table) {
    write_spaces(out, table->label_width + 1);
    write_char(out, '|');
    for (size_t column = 0; column < table->column_count; column++)
        write_format(out, " %*zu", (int)table->cell_width, column);
    write_char(out, '\n');
    write_rule(out, table->label_width + 1);
    write_char(out, '+');
    write_rule(out, table->column_count * (table->cell_width + 1));
    write_char(out, '\n');
}

void print_chart_table(Writer *out, const ChartTable *table) {
    write_format(out, "%.*s\n", TEXT_ARGS(table->heading));
    write_column_numbers(out, table);
    const Text *cell = table->cells;
    for (size_t row = 0; row < table->row_count; row++) {
        write_format(out, "%*.*s |", (int)table->label_width, TEXT_ARGS(table->row_labels[row]));
        for (size_t column = 0; column < table->column_count; column++, cell++)
            write_format(out, " %*.*s", (int)table->cell_width, TEXT_ARGS(*cell));
        write_char(out, '\n');
    }
    for (size_t i = 0; i < table->facts.count; i++)
        write_format(out, "%.*s\n", TEXT_ARGS(table->facts.items[i]));
}
