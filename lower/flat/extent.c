// The extent of a flat buffer. The customary one is the number of elements or, with strides, the
// first extent times the first stride. It is used where it provably covers every address, so that
// the text is what a reader of TVM's expects. Otherwise the extent is the span of the addresses.
#include <inttypes.h>

#include "ir/layout/algebra.h"
#include "ir/support/limits.h"
#include "lower/flat/address.h"

// The addresses that a buffer reaches.
typedef struct {
    Indexer *indexer;
    const Expr *lowest, *highest;
    bool may_be_empty;
} Reach;

static const Expr *product(Indexer *indexer, ExprList factors) {
    const Expr *result = index_number(indexer, 1);
    for (size_t i = 0; i < factors.count; i++)
        result = index_binary(indexer, EXPR_MUL, result, factors.items[i]);
    return result;
}

static const Expr *plus(Indexer *indexer, const Expr *value, int64_t addend) {
    return index_binary(indexer, addend < 0 ? EXPR_SUB : EXPR_ADD, value,
                        index_number(indexer, addend < 0 ? -addend : addend));
}

// A stride about which nothing is known is the caller's, and is taken not to be negative.
static void add_digit(Reach *reach, const Expr *extent, const Expr *stride) {
    Indexer *indexer = reach->indexer;
    const Bounds sign = facts_bounds(indexer->facts, stride);
    if (sign.min < 0 && sign.max > 0 && sign.min != INT64_MIN)
        stride = index_binary(indexer, EXPR_MAX, stride, index_number(indexer, 0));
    const Expr **end = sign.max <= 0 ? &reach->lowest : &reach->highest;
    const Expr *step = index_binary(indexer, EXPR_MUL, plus(indexer, extent, -1), stride);
    *end = index_binary(indexer, EXPR_ADD, *end, step);
    reach->may_be_empty |= facts_bounds(indexer->facts, extent).min < 1;
}

// An offset that moves with a loop counts at its furthest, which keeps the extent a constant.
static void add_offset(Reach *reach, const Expr *offset) {
    Indexer *indexer = reach->indexer;
    const int64_t most = facts_bounds(indexer->facts, offset).max;
    reach->lowest = index_binary(indexer, EXPR_ADD, reach->lowest, offset);
    reach->highest = index_binary(indexer, EXPR_ADD, reach->highest,
                                  most == INT64_MAX ? offset : index_number(indexer, most));
}

// A layout may have room for more elements than there are. `left` is how many values the digit
// and the slower ones take together, or 0 if that is not known.
static void add_shard(Reach *reach, LayoutIterList shard, const Expr *count) {
    int64_t left = count->kind == EXPR_INT ? count->integer : 0;
    for (size_t i = shard.count; i-- > 0;) {
        const Expr *extent = shard.items[i].extent;
        const int64_t size = extent->kind == EXPR_INT ? extent->integer : 0;
        if (left > 0 && (left < size || i == 0))
            extent = index_number(reach->indexer, left);
        else if (i == 0 && size > 0 && count->kind != EXPR_INT && shard.count == 1)
            extent = count;
        left = left > 0 && size > 0 ? (left - 1) / size + 1 : 0;
        if (text_equal(shard.items[i].axis, MEMORY_AXIS))
            add_digit(reach, extent, shard.items[i].stride);
    }
}

// A swizzle moves an address only within an aligned block, and not at all while its key is 0.
static void add_swizzle(Reach *reach, Swizzle swizzle) {
    Indexer *indexer = reach->indexer;
    const int key = swizzle.per_element + (swizzle.inner ? swizzle.atom_len : 0);
    if (swizzle.swizzle_len == 0 || facts_bounds(indexer->facts, reach->highest).max < INT64_C(1)
                                                                                           << key)
        return;
    const int bits =
        swizzle.per_element + swizzle.swizzle_len + (swizzle.inner ? 0 : swizzle.atom_len);
    const Expr *block = index_number(indexer, INT64_C(1) << bits);
    const Expr *last_block = index_binary(indexer, EXPR_FLOOR_DIV, reach->highest, block);
    reach->highest = index_scaled_sum(indexer, last_block, block, plus(indexer, block, -1));
}

static void add_layout(Reach *reach, const Layout *layout, const Expr *count) {
    add_shard(reach, layout->shard, count);
    for (size_t i = 0; i < layout->replica.count; i++)
        if (text_equal(layout->replica.items[i].axis, MEMORY_AXIS))
            add_digit(reach, layout->replica.items[i].extent, layout->replica.items[i].stride);
    for (size_t i = 0; i < layout->offset_count; i++)
        if (text_equal(layout->offsets[i].axis, MEMORY_AXIS))
            add_offset(reach, layout->offsets[i].value);
    if (layout->swizzled)
        add_swizzle(reach, layout->swizzle);
}

// One more than the highest address.
static const Expr *span_of(Indexer *indexer, const Buffer *buffer, const Expr *count) {
    const Expr *zero = index_number(indexer, 0);
    Reach reach = {indexer, zero, zero, .may_be_empty = false};
    if (has_own_layout(buffer))
        add_layout(&reach, buffer->layout, count);
    else if (buffer->strides.count == 0)
        reach.highest = plus(indexer, count, -1);
    else
        for (size_t axis = 0; axis < buffer->shape.count; axis++)
            add_digit(&reach, buffer->shape.items[axis], buffer->strides.items[axis]);
    add_offset(&reach, buffer->elem_offset);

    const int64_t lowest = facts_bounds(indexer->facts, reach.lowest).max;
    if (lowest < 0)
        report_error(indexer->context, buffer->span,
                     "'%.*s' has an element at the address %" PRId64
                     ", before the start of its data",
                     TEXT_ARGS(buffer->name), lowest);
    const Expr *span = plus(indexer, reach.highest, 1);
    return reach.may_be_empty ? index_binary(indexer, EXPR_MAX, span, zero) : span;
}

// A swizzle over a single digit is a pattern, which repeats for as long as the buffer lasts.
static void check_layout_size(Indexer indexer, const Buffer *buffer, const Expr *count) {
    const LayoutIterList shard = buffer->layout->shard;
    if (buffer->layout->swizzled && shard.count == 1)
        return;
    const Expr *size = index_number(&indexer, 1);
    for (size_t i = 0; i < shard.count; i++)
        size = index_binary(&indexer, EXPR_MUL, size, shard.items[i].extent);
    if (indexer.past_int64 || !facts_compare(indexer.facts, size, EXPR_LE, count) ||
        facts_compare(indexer.facts, size, EXPR_EQ, count))
        return;
    if (size->kind == EXPR_INT && count->kind == EXPR_INT)
        report_error(indexer.context, buffer->span,
                     "the layout of '%.*s' places %" PRId64 " elements, but its shape has %" PRId64,
                     TEXT_ARGS(buffer->name), size->integer, count->integer);
    else
        report_error(indexer.context, buffer->span,
                     "the layout of '%.*s' places fewer elements than its shape has",
                     TEXT_ARGS(buffer->name));
}

static const Expr *flat_extent(Indexer *indexer, const Buffer *buffer) {
    const Expr *count = product(indexer, buffer->shape);
    if (is_compact(buffer) || expr_is_int(count, 0))
        return count;
    if (has_own_layout(buffer))
        check_layout_size(*indexer, buffer, count);
    const Expr *span = span_of(indexer, buffer, count);
    if (has_own_layout(buffer) && tiling_has_threads(buffer->layout))
        return span; // of what one thread holds

    Indexer trial = *indexer;
    const Expr *customary =
        buffer->strides.count == 0
            ? count
            : index_binary(&trial, EXPR_MUL, buffer->strides.items[0], buffer->shape.items[0]);
    const bool covers =
        !trial.past_int64 && facts_compare(indexer->facts, customary, EXPR_GE, span);
    return covers ? customary : span;
}

ExprList flat_shape(Context *context, Facts *facts, const Buffer *buffer) {
    Indexer indexer = indexer_for(context, facts, buffer);
    const FactsMark mark = facts_mark(facts);
    facts_add_buffer(facts, buffer);
    const ExprList shape = buffer->shape;
    const Expr *extents[LIMIT_RANK];
    size_t count = 0;
    if (!buffer->axis_separators)
        extents[count++] = flat_extent(&indexer, buffer);
    for (size_t first = 0, end = 1; buffer->axis_separators && first < shape.count; first = end++) {
        while (end < shape.count && !starts_group(buffer, end))
            end++;
        extents[count++] = product(&indexer, (ExprList){shape.items + first, end - first});
    }

    if (buffer->axis_separators && !is_compact(buffer))
        report_error(context, buffer->span,
                     "'%.*s' has axis_separators, so it cannot also have strides, a layout or an "
                     "offset: they count in one flat memory",
                     TEXT_ARGS(buffer->name));
    if (indexer.past_int64)
        report_error(context, buffer->span, "the size of '%.*s' does not fit in int64",
                     TEXT_ARGS(buffer->name));
    for (size_t i = 0; i < count; i++) {
        const bool is_negative = extents[i]->kind == EXPR_INT && extents[i]->integer < 0;
        extents[i] = index_finish(&indexer, is_negative ? index_number(&indexer, 0) : extents[i]);
    }
    facts_restore(facts, mark);
    return expr_list_copy(context, extents, count);
}
