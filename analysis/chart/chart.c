// A chart measures a buffer's shape and layout into a Placement, and asks that for each cell. The
// span and any collision are worked out from the digits, so their cost does not grow with the size.
#include "analysis/chart/chart.h"

#include <inttypes.h>
#include <stdlib.h>

#include "ir/arith/bounds.h"
#include "ir/arith/simplify.h"
#include "ir/layout/algebra.h"
#include "ir/machine.h"
#include "ir/support/limits.h"

// The most elements that are tried one by one, to settle a span that a swizzle leaves in doubt.
enum { MOST_TRIED = 1 << 22 };

typedef struct {
    Context *context;
    Chart *chart;
    bool failed;
} Charter;

static void refuse_chart(Charter *charter, const char *reason) {
    if (!charter->failed)
        report_error(charter->context, charter->chart->buffer->span, "cannot show %.*s: %s",
                     TEXT_ARGS(charter->chart->title), reason);
    charter->failed = true;
}

static int64_t number_of(Charter *charter, const Expr *expr, const char *reason) {
    const Expr *simple = expr->kind == EXPR_INT ? expr : simplify_alone(charter->context, expr);
    if (simple->kind == EXPR_INT)
        return simple->integer;
    refuse_chart(charter, reason);
    return 1;
}

static ChartAxis *axis_named(Charter *charter, Text name) {
    Chart *chart = charter->chart;
    for (size_t i = 0; i < chart->axes.count; i++)
        if (text_equal(chart->axes.items[i].name, name))
            return &chart->axes.items[i];
    VECTOR_PUSH(&charter->context->arena, &chart->axes,
                (ChartAxis){name, .is_thread = layout_is_thread_axis(name)});
    return &chart->axes.items[chart->axes.count - 1];
}

static Digit digit_of(Charter *charter, LayoutIter iter) {
    axis_named(charter, iter.axis);
    const int64_t extent = number_of(charter, iter.extent, "an extent of its layout is symbolic");
    const int64_t stride = number_of(charter, iter.stride, "a stride of its layout is symbolic");
    return (Digit){extent, stride, iter.axis};
}

static void measure_layout(Charter *charter, const Layout *layout) {
    Arena *arena = &charter->context->arena;
    Placement *placement = &charter->chart->placement;
    placement->digit_count = layout->shard.count;
    placement->digits = ARENA_ARRAY(arena, Digit, layout->shard.count);
    for (size_t i = 0; i < layout->shard.count; i++)
        placement->digits[i] = digit_of(charter, layout->shard.items[i]);
    for (size_t i = 0; i < layout->replica.count; i++) {
        const Digit copy = digit_of(charter, layout->replica.items[i]);
        if (copy.extent > 1 && copy.stride != 0)
            VECTOR_PUSH(arena, &charter->chart->copies, copy);
    }
    for (size_t i = 0; i < layout->offset_count; i++) {
        const LayoutOffset offset = layout->offsets[i];
        const int64_t value =
            number_of(charter, offset.value, "an offset of its layout is symbolic");
        axis_named(charter, offset.axis)->offset = value;
        if (text_equal(offset.axis, MEMORY_AXIS))
            placement->tile_offset = value;
    }
    placement->swizzle = layout->swizzled ? &layout->swizzle : NULL;

    // A bare swizzle stands for one of any size.
    int64_t size = 1;
    for (size_t i = 0; i < placement->digit_count; i++)
        size = checked_mul(size, placement->digits[i].extent);
    const int64_t count = placement_count(placement);
    if (size < count && !(layout->swizzled && placement->digit_count == 1))
        refuse_chart(charter, arena_format(arena,
                                           "its layout places %" PRId64
                                           " elements, and its shape has %" PRId64,
                                           size, count)
                                  .bytes);
}

static void measure_strides(Charter *charter, ExprList strides) {
    Placement *placement = &charter->chart->placement;
    placement->by_axis = true;
    placement->digit_count = placement->rank;
    placement->digits = ARENA_ARRAY(&charter->context->arena, Digit, placement->rank);
    placement_make_row_major(placement);
    for (size_t axis = 0; axis < strides.count; axis++)
        placement->digits[axis].stride =
            number_of(charter, strides.items[axis], "a stride of it is symbolic");
}

static int axis_rank(const ChartAxis *axis) {
    return axis->is_thread ? 0 : 1 + text_equal(axis->name, MEMORY_AXIS);
}

// The axes are few, and those of one rank keep the order in which the layout names them.
static void order_axes(Chart *chart) {
    ChartAxis *axes = chart->axes.items;
    for (size_t i = 1; i < chart->axes.count; i++) {
        for (size_t j = i; j > 0 && axis_rank(&axes[j]) < axis_rank(&axes[j - 1]); j--) {
            const ChartAxis earlier = axes[j - 1];
            axes[j - 1] = axes[j];
            axes[j] = earlier;
        }
    }
}

static void measure(Charter *charter) {
    Chart *chart = charter->chart;
    const Buffer *buffer = chart->buffer;
    Placement *placement = &chart->placement;
    placement->rank = buffer->shape.count;
    placement->shape = ARENA_ARRAY(&charter->context->arena, int64_t, placement->rank);
    for (size_t axis = 0; axis < placement->rank; axis++)
        placement->shape[axis] =
            number_of(charter, buffer->shape.items[axis], "its shape is symbolic");
    chart->from_elem_offset = buffer->elem_offset->kind != EXPR_INT;
    placement->elem_offset = chart->from_elem_offset ? 0 : buffer->elem_offset->integer;

    const bool has_own_layout = buffer->layout && !buffer->default_layout;
    if (buffer->region)
        refuse_chart(charter, "it is a region of another buffer, which places its elements");
    else if (has_own_layout && buffer->strides.count > 0)
        refuse_chart(charter, "it has both strides and a layout");
    else if (has_own_layout)
        measure_layout(charter, buffer->layout);
    else
        measure_strides(charter, buffer->strides);

    bool has_memory = false;
    for (size_t i = 0; i < chart->axes.count; i++)
        has_memory |= !chart->axes.items[i].is_thread;
    if (!has_memory)
        axis_named(charter, MEMORY_AXIS);
    order_axes(chart);
}

// Every sum of digits times strides is then in range, and so is an address counted in bits.
static bool fits_int64(const Chart *chart, int64_t count) {
    const Placement *placement = &chart->placement;
    int64_t reach = llabs(checked_add(placement->elem_offset, 1));
    for (size_t i = 0; i < chart->axes.count; i++)
        reach = checked_add(reach, llabs(checked_add(chart->axes.items[i].offset, 1)));
    for (size_t i = 0; i < placement->digit_count + chart->copies.count; i++) {
        const Digit digit = i < placement->digit_count
                                ? placement->digits[i]
                                : chart->copies.items[i - placement->digit_count];
        const int64_t steps = i == 0 && !placement->by_axis ? count : digit.extent;
        reach = checked_add(reach, checked_mul(steps, llabs(checked_add(digit.stride, 1)) + 1));
    }
    return checked_mul(checked_add(reach, count), 2 * dtype_total_bits(chart->buffer->dtype)) !=
           TOO_LARGE;
}

int64_t chart_place(const Chart *chart, const ChartAxis *axis, int64_t element) {
    if (!text_equal(axis->name, MEMORY_AXIS))
        return placement_along(&chart->placement, axis->name, element) + axis->offset;
    int64_t indices[LIMIT_RANK];
    placement_indices(&chart->placement, element, indices);
    return placement_address(&chart->placement, indices);
}

int64_t chart_element(const Chart *chart, int64_t row, int64_t column) {
    const Placement *placement = &chart->placement;
    return placement->rank == 0 ? 0 : row * placement->shape[placement->rank - 1] + column;
}

// The copies become further digits, and further values of one index.
static Placement with_copies(Arena *arena, const Chart *chart) {
    Placement all = chart->placement;
    all.by_axis = false;
    all.rank = 1;
    all.shape = ARENA_NEW(arena, int64_t);
    all.shape[0] = placement_count(&chart->placement);
    all.digits = ARENA_ARRAY(arena, Digit, all.digit_count + chart->copies.count);
    memcpy(all.digits, chart->placement.digits, all.digit_count * sizeof(Digit));
    for (size_t i = 0; i < chart->copies.count; i++) {
        all.digits[all.digit_count++] = chart->copies.items[i];
        all.shape[0] = checked_mul(all.shape[0], chart->copies.items[i].extent);
    }
    return all;
}

static SpanBounds find_span(const Placement *all) {
    SpanBounds span = placement_span(all);
    if (span.least == span.most || all->shape[0] > MOST_TRIED)
        return span;
    span.least = INT64_MIN;
    for (int64_t element = 0; element < all->shape[0]; element++) {
        const int64_t end = placement_address(all, &element) + 1;
        span.least = end > span.least ? end : span.least;
    }
    return (SpanBounds){span.least, span.least};
}

// Two copies of one element in one place do no harm, but hide any other pair from the search.
static Collision find_collision(Arena *arena, const Chart *chart, const Placement *all) {
    Collision collision = placement_collision(arena, &chart->placement);
    if (collision.verdict != COLLISION_NONE || chart->copies.count == 0)
        return collision;
    collision = placement_collision(arena, all);
    const int64_t copy_count = all->shape[0] / placement_count(&chart->placement);
    collision.first /= copy_count;
    collision.second /= copy_count;
    if (collision.verdict == COLLISION_FOUND && collision.first == collision.second)
        collision.verdict = COLLISION_UNDECIDED;
    return collision;
}

static void choose_cells(Chart *chart, int64_t count) {
    const Placement *placement = &chart->placement;
    chart->column_count = placement->rank > 0 ? placement->shape[placement->rank - 1] : 1;
    chart->row_count = count / chart->column_count;
    chart->is_corner = count > CHART_MOST_CELLS;
    if (chart->is_corner && chart->column_count > CHART_CORNER)
        chart->column_count = CHART_CORNER;
    if (chart->is_corner && chart->row_count > CHART_CORNER)
        chart->row_count = CHART_CORNER;
}

const Chart *chart_new(Context *context, const Buffer *buffer, Text title) {
    Chart *chart = ARENA_NEW(&context->arena, Chart);
    *chart = (Chart){buffer, title, .placement = {0}};
    Charter charter = {context, chart, false};
    measure(&charter);
    const int64_t count = placement_count(&chart->placement);
    if (count == 0)
        refuse_chart(&charter, "it has no elements");
    if (charter.failed)
        return NULL;
    const Placement all = with_copies(&context->arena, chart);
    if (!fits_int64(chart, all.shape[0])) {
        refuse_chart(&charter, "its addresses do not fit in int64");
        return NULL;
    }
    chart->span = find_span(&all);
    chart->collision = find_collision(&context->arena, chart, &all);
    choose_cells(chart, count);
    return chart;
}

// Banks.

enum { WORD_BITS = 8 * BANK_BYTES };

static int64_t first_word(const Chart *chart, int64_t element) {
    const int64_t address = chart_place(chart, &chart->axes.items[0], element);
    return floor_quotient(address * dtype_total_bits(chart->buffer->dtype), WORD_BITS);
}

int chart_bank(const Chart *chart, int64_t element) {
    return (int)floor_remainder(first_word(chart, element), BANK_COUNT);
}

// The elements that a warp asks for at once.
typedef struct {
    int64_t first, step, count;
} Request;

// Elements wider than a word are aligned to their width, so their first words tell all.
static int conflict_of(const Chart *chart, Request request) {
    int64_t words[WARP_SIZE];
    int load[BANK_COUNT] = {0};
    int worst = 1;
    for (int64_t i = 0; i < request.count; i++) {
        words[i] = first_word(chart, request.first + i * request.step);
        int64_t same = 0;
        while (words[same] != words[i])
            same++;
        int *bank = &load[floor_remainder(words[i], BANK_COUNT)];
        *bank += same == i;
        worst = *bank > worst ? *bank : worst;
    }
    return worst;
}

// The hardware serves wide elements a half or a quarter of a warp at a time.
static int64_t threads_at_once(const Chart *chart) {
    const int64_t fitting =
        (int64_t)BANK_COUNT * WORD_BITS / dtype_total_bits(chart->buffer->dtype);
    return fitting > WARP_SIZE ? WARP_SIZE : fitting + (fitting == 0);
}

static int worst_along(const Chart *chart, Request line, int worst) {
    const int64_t threads = threads_at_once(chart);
    for (int64_t done = 0; done < line.count; done += threads) {
        const int64_t left = line.count - done;
        const Request request = {line.first + done * line.step, line.step,
                                 left < threads ? left : threads};
        const int conflict = conflict_of(chart, request);
        worst = conflict > worst ? conflict : worst;
    }
    return worst;
}

// A column runs along the last axis but one, and so ends where the next matrix of a stack starts.
BankConflicts chart_conflicts(const Chart *chart) {
    const Placement *placement = &chart->placement;
    const int64_t height = placement->rank > 1 ? placement->shape[placement->rank - 2] : 1;
    BankConflicts worst = {1, 1};
    for (int64_t row = 0; row < chart->row_count; row++) {
        const Request line = {chart_element(chart, row, 0), 1, chart->column_count};
        worst.along_rows = worst_along(chart, line, worst.along_rows);
    }
    for (int64_t row = 0; row < chart->row_count; row += height) {
        const int64_t left = chart->row_count - row;
        for (int64_t column = 0; column < chart->column_count; column++) {
            const Request line = {chart_element(chart, row, column), chart_element(chart, 1, 0),
                                  left < height ? left : height};
            worst.along_columns = worst_along(chart, line, worst.along_columns);
        }
    }
    return worst;
}
