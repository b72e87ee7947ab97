// Where the elements of a buffer lie, as expressions: the address of one, and the extent of a flat
// buffer that holds them all. ir/layout/placement.h says the same in numbers, and is kept apart so
// that each can check the other.
#ifndef LOWER_FLAT_ADDRESS_H
#define LOWER_FLAT_ADDRESS_H

#include "lower/flat/indexer.h"

static inline bool has_own_layout(const Buffer *buffer) {
    return buffer->layout && !buffer->default_layout;
}

// Whether the address of an element is its row-major number.
static inline bool is_compact(const Buffer *buffer) {
    return !has_own_layout(buffer) && buffer->strides.count == 0 &&
           expr_is_int(buffer->elem_offset, 0);
}

// Whether this axis is the first of a group: see Buffer.axis_separators.
static inline bool starts_group(const Buffer *buffer, size_t axis) {
    return axis == 0 || (buffer->axis_separators >> axis & 1);
}

// address.c. The indexer comes from indexer_for, and the layout names no axis but memory.

// In elements from the data pointer, whatever the axis separators.
const Expr *element_address(Indexer indexer, const Buffer *buffer, ExprList indices);

// One index for each group of axes.
ExprList flat_indices(Indexer indexer, const Buffer *buffer, ExprList indices);

// extent.c

// One extent for each group of axes, which covers every address. Reports a buffer that has none.
ExprList flat_shape(Context *context, Facts *facts, const Buffer *buffer);

#endif
