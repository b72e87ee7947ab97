// A buffer is measured where it is defined: its fields get their symbolic values, and it gets
// memory of its own or a place in another's. Addresses are worked out in int64, and places in bits.
#include "analysis/check/symbolic.h"

#include "ir/arith/simplify.h"
#include "ir/layout/algebra.h"

// Addresses.

const Expr *wide_number(SymbolicWalk *walk, int64_t value) {
    return expr_int(walk->context, INT64_DTYPE, value);
}

static const Expr *wide(SymbolicWalk *walk, const Expr *value) {
    if (value->kind == EXPR_INT)
        return wide_number(walk, value->integer);
    return dtype_equal(value->dtype, INT64_DTYPE) ? value
                                                  : expr_cast(walk->context, INT64_DTYPE, value);
}

const Expr *wide_binary(SymbolicWalk *walk, ExprKind kind, const Expr *left, const Expr *right) {
    return expr_binary(walk->context, kind, wide(walk, left), wide(walk, right));
}

const Expr *wide_advanced(SymbolicWalk *walk, const Expr *base, const Expr *count,
                          const Expr *step) {
    return wide_binary(walk, EXPR_ADD, base, wide_binary(walk, EXPR_MUL, count, step));
}

const Expr *wide_bits(SymbolicWalk *walk, DType dtype) {
    return wide_number(walk, dtype_total_bits(dtype));
}

const Expr *symbolic_element_number(SymbolicWalk *walk, ExprList shape, ExprList indices) {
    const Expr *result = wide_number(walk, 0);
    for (size_t axis = 0; axis < indices.count; axis++)
        result = wide_advanced(walk, indices.items[axis], result, shape.items[axis]);
    return result;
}

// In elements, and before any swizzle.
static const Expr *address_of(SymbolicWalk *walk, const SymbolicBuffer *view, ExprList indices) {
    const bool has_digits = buffer_has_own_layout(view->buffer);
    const Expr *address = view->offset;
    const Expr *rest = has_digits ? symbolic_element_number(walk, view->shape, indices) : NULL;
    for (size_t i = view->strides.count; i-- > 0;) {
        const Expr *digit = has_digits ? rest : indices.items[i];
        if (has_digits && i > 0) {
            digit = wide_binary(walk, EXPR_FLOOR_MOD, rest, view->extents.items[i]);
            rest = wide_binary(walk, EXPR_FLOOR_DIV, rest, view->extents.items[i]);
        }
        address = wide_advanced(walk, address, digit, view->strides.items[i]);
    }
    return address;
}

static bool is_swizzled(const Buffer *buffer) {
    return buffer->layout && buffer->layout->swizzled && buffer->layout->swizzle.swizzle_len > 0;
}

// One more than the highest address, or NULL if a stride may be negative.
static const Expr *span_of(SymbolicWalk *walk, const SymbolicBuffer *view) {
    const Buffer *buffer = view->buffer;
    const Expr *one = wide_number(walk, 1), *span = one;
    const bool is_pattern = is_swizzled(buffer) && view->strides.count == 1;
    if (is_pattern || (!buffer_has_own_layout(buffer) && buffer->strides.count == 0))
        for (size_t axis = 0; axis < view->shape.count; axis++)
            span = wide_binary(walk, EXPR_MUL, span, view->shape.items[axis]);
    else
        for (size_t i = 0; i < view->strides.count; i++) {
            if (facts_bounds(walk->facts, view->strides.items[i]).min < 0)
                return NULL;
            span =
                wide_advanced(walk, span, wide_binary(walk, EXPR_SUB, view->extents.items[i], one),
                              view->strides.items[i]);
        }
    if (is_swizzled(buffer)) { // it moves an address only within an aligned block
        const Swizzle swizzle = buffer->layout->swizzle;
        const int bits =
            swizzle.per_element + swizzle.swizzle_len + (swizzle.inner ? 0 : swizzle.atom_len);
        const Expr *block = wide_number(walk, INT64_C(1) << bits);
        const Expr *last =
            wide_binary(walk, EXPR_FLOOR_DIV, wide_binary(walk, EXPR_SUB, span, one), block);
        span = wide_advanced(walk, block, last, block);
    }
    return wide_binary(walk, EXPR_ADD, span, view->offset);
}

SymbolicPointer symbolic_element_pointer(SymbolicWalk *walk, const SymbolicBuffer *view,
                                         ExprList indices) {
    const Buffer *buffer = view->buffer;
    const bool is_followed = !is_swizzled(buffer) && !buffer->region && !buffer->broadcasts &&
                             layout_foreign_axis(buffer->layout).length == 0;
    const Expr *address =
        is_followed ? address_of(walk, view, indices) : opaque_value(walk, INT64_DTYPE);
    return (SymbolicPointer){view->data.memory, wide_advanced(walk, view->data.bits, address,
                                                              wide_bits(walk, buffer->dtype))};
}

// Definitions.

// What a shape takes from the caller is a size, also where it was loaded from a tensor's header.
static void mark_sizes(SymbolicWalk *walk, const Expr *extent) {
    const ExprList operands = expr_operands(extent);
    for (size_t i = 0; i < operands.count; i++)
        mark_sizes(walk, operands.items[i]);
    SymbolicVar *symbol = extent->kind == EXPR_VAR ? claim_symbol_of(&walk->claims, extent) : NULL;
    if (!symbol || !dtype_is_integer(extent->dtype))
        return;
    const Basis basis = symbol->basis;
    if (symbol->kind == SYMBOL_SCALAR || (basis.on_data && !basis.on_program && !basis.on_opaque)) {
        symbol->kind = SYMBOL_SIZE;
        symbol->basis = (Basis){.on_program = true};
        symbol->is_shown = true;
    } else if (symbol->kind == SYMBOL_VALUE && basis.depth == 1) {
        mark_sizes(walk, symbol->value);
    }
}

static void measure_layout(SymbolicWalk *walk, SymbolicBuffer *view, const Layout *layout) {
    ExprVector extents = {0}, strides = {0};
    for (size_t i = 0; i < layout->shard.count; i++) {
        const LayoutIter *digit = &layout->shard.items[i];
        const bool is_memory = text_equal(digit->axis, MEMORY_AXIS);
        VECTOR_PUSH(&walk->context->arena, &extents, symbolic_value(walk, digit->extent));
        VECTOR_PUSH(&walk->context->arena, &strides,
                    is_memory ? symbolic_value(walk, digit->stride) : wide_number(walk, 0));
    }
    view->extents = LIST_OF(ExprList, extents);
    view->strides = LIST_OF(ExprList, strides);
    for (size_t i = 0; i < layout->offset_count; i++)
        if (text_equal(layout->offsets[i].axis, MEMORY_AXIS))
            view->offset = wide_binary(walk, EXPR_ADD, view->offset,
                                       symbolic_value(walk, layout->offsets[i].value));
}

static void measure(SymbolicWalk *walk, SymbolicBuffer *view) {
    const Buffer *buffer = view->buffer;
    const size_t rank = buffer->shape.count;
    const ExprList shape = steering_values(walk, buffer->shape, NULL);
    view->shape = view->extents = shape;
    view->offset = symbolic_value(walk, buffer->elem_offset);
    for (size_t axis = 0; axis < rank; axis++)
        mark_sizes(walk, shape.items[axis]);
    facts_add_buffer(walk->facts, &(Buffer){.shape = shape});
    if (buffer_has_own_layout(buffer)) {
        measure_layout(walk, view, buffer->layout);
        return;
    }
    const Expr **strides = ARENA_ARRAY(&walk->context->arena, const Expr *, rank);
    for (size_t axis = rank; axis-- > 0;)
        strides[axis] = buffer->strides.count > 0
                            ? symbolic_value(walk, buffer->strides.items[axis])
                        : axis + 1 == rank
                            ? wide_number(walk, 1)
                            : wide_binary(walk, EXPR_MUL, strides[axis + 1], shape.items[axis + 1]);
    view->strides = (ExprList){strides, rank};
}

// A field of a matched buffer that is a variable with no other value takes the region's.
static void offer(SymbolicWalk *walk, const Expr *field, const Expr *value) {
    if (field->kind != EXPR_VAR || (pointer_map_get(&walk->values, field->var) &&
                                    !pointer_map_get(&walk->matched, field->var)))
        return;
    Arena *arena = &walk->context->arena;
    value = value ? simplify(walk->facts, expr_cast(walk->context, field->dtype, value))
                  : opaque_value(walk, field->dtype);
    pointer_map_put(arena, &walk->matched, field->var, field);
    pointer_map_put(arena, &walk->values, field->var, value);
}

// The axes of a matched buffer are the last ones of its region.
static SymbolicPointer match(SymbolicWalk *walk, const Buffer *buffer) {
    const ExprList ranges = buffer->region->access.indices;
    const SymbolicBuffer *parent = symbolic_buffer(walk, buffer->region->access.buffer);
    const ExprList starts = touch_region(walk, buffer->region, true);
    const bool is_strided = !buffer_has_own_layout(parent->buffer) &&
                            (!parent->buffer->region || parent->buffer->strides.count > 0);
    offer(walk, buffer->elem_offset, is_strided ? address_of(walk, parent, starts) : NULL);
    for (size_t axis = 0; axis < buffer->shape.count && buffer->shape.count <= ranges.count;
         axis++) {
        const size_t outer = axis + ranges.count - buffer->shape.count;
        if (buffer->shape.items[axis]->kind == EXPR_VAR)
            offer(walk, buffer->shape.items[axis],
                  symbolic_value(walk, ranges.items[outer]->range.extent));
        if (buffer->strides.count > 0)
            offer(walk, buffer->strides.items[axis],
                  is_strided ? parent->strides.items[outer] : NULL);
    }
    parent->data.memory->scalar = NULL;
    return parent->data;
}

SymbolicPointer pointer_elsewhere(SymbolicWalk *walk) {
    return (SymbolicPointer){ARENA_NEW(&walk->context->arena, SymbolicMemory),
                             wide_number(walk, 0)};
}

// An element of less than a byte may be given a whole one.
static SymbolicPointer allocate(SymbolicWalk *walk, const SymbolicBuffer *view) {
    const Buffer *buffer = view->buffer;
    const SymbolicPointer data = pointer_elsewhere(walk);
    const Text foreign = layout_foreign_axis(buffer->layout);
    const Expr *span =
        foreign.length == 0 || layout_is_thread_axis(foreign) ? span_of(walk, view) : NULL;
    const Expr *element = wide_number(walk, (dtype_total_bits(buffer->dtype) + 7) / 8);
    data.memory->owner = buffer;
    if (span && buffer->dtype.lanes > 0)
        data.memory->bytes = simplify(walk->facts, wide_binary(walk, EXPR_MUL, span, element));
    if (buffer->origin != BUFFER_ALLOCATED)
        return data;
    data.memory->contents = CONTENTS_NOTHING;
    const Team team = scope_team(buffer->scope);
    if (buffer_has_one_element(buffer) && buffer->dtype.lanes == 1 &&
        dtype_is_number(buffer->dtype) && (team == TEAM_THREAD || team == TEAM_GRID))
        data.memory->scalar = opaque_value(walk, buffer->dtype);
    return data;
}

// Where the size of the storage is not known, the view's own shape is all that there is to go by.
static bool is_contained(SymbolicWalk *walk, const SymbolicBuffer *view,
                         const SymbolicMemory *memory) {
    const Expr *span = memory->bytes ? span_of(walk, view) : NULL;
    if (!span)
        return !memory->bytes;
    const Expr *bits = wide_bits(walk, view->buffer->dtype);
    return facts_compare(walk->facts, wide_advanced(walk, view->data.bits, view->offset, bits),
                         EXPR_GE, wide_number(walk, 0)) &&
           facts_compare(walk->facts, wide_advanced(walk, view->data.bits, span, bits), EXPR_LE,
                         wide_binary(walk, EXPR_MUL, memory->bytes, wide_number(walk, 8)));
}

const SymbolicBuffer *symbolic_define(SymbolicWalk *walk, const Buffer *buffer) {
    SymbolicBuffer *view = ARENA_NEW(&walk->context->arena, SymbolicBuffer);
    *view = (SymbolicBuffer){buffer, .is_contained = true};
    const SymbolicPointer matched = buffer->region ? match(walk, buffer) : (SymbolicPointer){0};
    measure(walk, view);
    if (matched.memory) {
        view->data = matched;
    } else if (buffer->origin == BUFFER_ALLOCATED || !buffer->data) {
        view->data = allocate(walk, view);
    } else {
        const SymbolicPointer data = symbolic_pointer(walk, buffer->data, NULL);
        view->data = data;
        view->is_contained = is_contained(walk, view, data.memory);
    }
    pointer_map_put(&walk->context->arena, &walk->buffers, buffer, view);
    return view;
}

const SymbolicBuffer *symbolic_buffer(SymbolicWalk *walk, const Buffer *buffer) {
    const SymbolicBuffer *view = pointer_map_get(&walk->buffers, buffer);
    return view ? view : symbolic_define(walk, buffer);
}
