// Where the elements of a buffer lie, as expressions: the address of one, and the extent of a flat
// buffer that holds them all. ir/layout/placement.h says the same in numbers, and is kept apart so
// that each can check the other.
#ifndef LOWER_ADDRESS_H
#define LOWER_ADDRESS_H

#include "ir/arith/facts.h"

// Builds index arithmetic in one signed dtype, such that nothing wraps: constants fold only while
// they fit, and a result whose steps may leave 32 bits is computed in 64.
typedef struct {
    Context *context;
    Facts *facts;
    DType dtype;
    bool past_int64; // some constant was
} IndexBuilder;

// One whose dtype holds the fields of the buffer, and the product of its constant extents.
IndexBuilder index_builder_for(Context *context, Facts *facts, const Buffer *buffer);

// Widens the dtype unless the facts prove that every address of the buffer fits in int32.
void index_cover(IndexBuilder *builder, const Buffer *buffer);

// The largest magnitude of a size, given that every variable in it fits in its own dtype.
int64_t largest_value(Facts *facts, const Expr *size);

// Widens the dtype if this operand has 64 bits.
void index_admit(IndexBuilder *builder, const Expr *operand);

const Expr *index_number(IndexBuilder *builder, int64_t value);

// Either operand may be of any integer dtype, and either may be a vector.
const Expr *index_binary(IndexBuilder *builder, ExprKind kind, const Expr *left, const Expr *right);

// left * scale + addend
const Expr *index_scaled_sum(IndexBuilder *builder, const Expr *left, const Expr *scale,
                             const Expr *addend);

// Simplifies, and widens the result if it needs that.
const Expr *index_finish(IndexBuilder *builder, const Expr *index);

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

// The builder comes from index_builder_for, and the layout names no axis but memory.

// In elements from the data pointer, whatever the axis separators.
const Expr *element_address(IndexBuilder builder, const Buffer *buffer, ExprList indices);

// One index for each group of axes.
ExprList flat_indices(IndexBuilder builder, const Buffer *buffer, ExprList indices);

// One extent for each group of axes, which covers every address. Reports a buffer that has none.
ExprList flat_shape(IndexBuilder builder, const Buffer *buffer);

#endif
