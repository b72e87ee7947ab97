// Buffers, pointers and what is done through them. Each index is claimed to lie within its axis. A
// view may be longer than its storage, as TVM's merged shared memory is, so unless all of it is
// known to fit, each access through it is also claimed to lie within that storage.
#include "analysis/check/symbolic.h"

#include "ir/arith/simplify.h"
#include "ir/layout/algebra.h"
#include "ir/op/effects.h"
#include "ir/visit.h"

// Of the loads from one storage, only the latest are remembered.
enum { REMEMBERED_LOADS = 16 };

// Addresses, in int64.

static const Expr *number(SymbolicWalk *walk, int64_t value) {
    return expr_int(walk->context, INT64_DTYPE, value);
}

static const Expr *wide(SymbolicWalk *walk, const Expr *value) {
    if (value->kind == EXPR_INT)
        return number(walk, value->integer);
    return dtype_equal(value->dtype, INT64_DTYPE) ? value
                                                  : expr_cast(walk->context, INT64_DTYPE, value);
}

static const Expr *apply(SymbolicWalk *walk, ExprKind kind, const Expr *left, const Expr *right) {
    return expr_binary(walk->context, kind, wide(walk, left), wide(walk, right));
}

// base + count * step
static const Expr *advanced(SymbolicWalk *walk, const Expr *base, const Expr *count,
                            const Expr *step) {
    return apply(walk, EXPR_ADD, base, apply(walk, EXPR_MUL, count, step));
}

static const Expr *bits_of(SymbolicWalk *walk, DType dtype) {
    return number(walk, dtype_total_bits(dtype));
}

static const Expr *whole_bytes(SymbolicWalk *walk, const Expr *bits) {
    return apply(walk, EXPR_FLOOR_DIV, apply(walk, EXPR_ADD, bits, number(walk, 7)),
                 number(walk, 8));
}

static const Expr *element_number(SymbolicWalk *walk, ExprList shape, ExprList indices) {
    const Expr *result = number(walk, 0);
    for (size_t axis = 0; axis < indices.count; axis++)
        result = advanced(walk, indices.items[axis], result, shape.items[axis]);
    return result;
}

// In elements, and before any swizzle.
static const Expr *address_of(SymbolicWalk *walk, const SymbolicBuffer *view, ExprList indices) {
    const bool has_digits = buffer_has_own_layout(view->buffer);
    const Expr *address = view->offset;
    const Expr *rest = has_digits ? element_number(walk, view->shape, indices) : NULL;
    for (size_t i = view->strides.count; i-- > 0;) {
        const Expr *digit = has_digits ? rest : indices.items[i];
        if (has_digits && i > 0) {
            digit = apply(walk, EXPR_FLOOR_MOD, rest, view->extents.items[i]);
            rest = apply(walk, EXPR_FLOOR_DIV, rest, view->extents.items[i]);
        }
        address = advanced(walk, address, digit, view->strides.items[i]);
    }
    return address;
}

static bool is_swizzled(const Buffer *buffer) {
    return buffer->layout && buffer->layout->swizzled && buffer->layout->swizzle.swizzle_len > 0;
}

// One more than the highest address, or NULL if a stride may be negative.
static const Expr *span_of(SymbolicWalk *walk, const SymbolicBuffer *view) {
    const Buffer *buffer = view->buffer;
    const Expr *one = number(walk, 1), *span = one;
    const bool is_pattern = is_swizzled(buffer) && view->strides.count == 1;
    if (is_pattern || (!buffer_has_own_layout(buffer) && buffer->strides.count == 0))
        for (size_t axis = 0; axis < view->shape.count; axis++)
            span = apply(walk, EXPR_MUL, span, view->shape.items[axis]);
    else
        for (size_t i = 0; i < view->strides.count; i++) {
            if (facts_bounds(walk->facts, view->strides.items[i]).min < 0)
                return NULL;
            span = advanced(walk, span, apply(walk, EXPR_SUB, view->extents.items[i], one),
                            view->strides.items[i]);
        }
    if (is_swizzled(buffer)) { // it moves an address only within an aligned block
        const Swizzle swizzle = buffer->layout->swizzle;
        const int bits =
            swizzle.per_element + swizzle.swizzle_len + (swizzle.inner ? 0 : swizzle.atom_len);
        const Expr *block = number(walk, INT64_C(1) << bits);
        const Expr *last = apply(walk, EXPR_FLOOR_DIV, apply(walk, EXPR_SUB, span, one), block);
        span = advanced(walk, block, last, block);
    }
    return apply(walk, EXPR_ADD, span, view->offset);
}

// Claims.

static AccessSite *site_new(SymbolicWalk *walk, const Expr *expr) {
    AccessSite *site = ARENA_NEW(&walk->context->arena, AccessSite);
    site->expr = expr;
    VECTOR_PUSH(&walk->context->arena, &walk->claims.sites, site);
    return site;
}

// With `is_binding` false, the kernel need not keep the claim, so only a proof counts.
static void claim(SymbolicWalk *walk, Claim claim, bool is_binding) {
    if (facts_compare(walk->facts, claim.value, comparison_opposite(claim.relation), claim.limit))
        return;
    claim.path = walk->path;
    claim.on_narrow = basis_of(walk, claim.value).on_narrow;
    claim.site->is_skipped |= !is_binding;
    if (is_binding)
        VECTOR_PUSH(&walk->context->arena, &walk->claims.claims, claim);
}

// The bits from `start` up to `end`.
static void claim_storage(SymbolicWalk *walk, AccessSite *site, const SymbolicMemory *memory,
                          const Expr *start, const Expr *end) {
    site->is_skipped |= !memory->bytes;
    if (!memory->bytes)
        return;
    Claim within = {CLAIM_STORAGE,   apply(walk, EXPR_FLOOR_DIV, start, number(walk, 8)),
                    number(walk, 0), EXPR_LT,
                    .site = site,    memory->owner};
    claim(walk, within, true);
    within.value = whole_bytes(walk, end);
    within.limit = memory->bytes;
    within.relation = EXPR_GT;
    claim(walk, within, true);
}

static SymbolicPointer element_pointer(SymbolicWalk *walk, const SymbolicBuffer *view,
                                       ExprList indices) {
    const Buffer *buffer = view->buffer;
    const bool is_followed = !is_swizzled(buffer) && !buffer->region && !buffer->broadcasts &&
                             layout_foreign_axis(buffer->layout).length == 0;
    const Expr *address =
        is_followed ? address_of(walk, view, indices) : opaque_value(walk, INT64_DTYPE);
    return (SymbolicPointer){
        view->data.memory, advanced(walk, view->data.bits, address, bits_of(walk, buffer->dtype))};
}

static ExprList index_values(SymbolicWalk *walk, ExprList indices, AccessSite *site) {
    const Expr **values = ARENA_ARRAY(&walk->context->arena, const Expr *, indices.count);
    for (size_t axis = 0; axis < indices.count; axis++)
        values[axis] = steering_value(walk, indices.items[axis], site);
    return (ExprList){values, indices.count};
}

static void claim_axis(SymbolicWalk *walk, AccessSite *site, const SymbolicBuffer *view,
                       size_t axis, bool is_binding) {
    const PathMark mark = path_mark(walk);
    const Expr *extent = view->shape.items[axis];
    if (view->buffer->broadcasts)
        path_assume(walk, apply(walk, EXPR_NE, extent, number(walk, 1)), true, false);
    Claim within = {CLAIM_INDEX,
                    site->indices.items[axis],
                    number(walk, 0),
                    EXPR_LT,
                    .site = site,
                    view->buffer,
                    axis};
    claim(walk, within, is_binding);
    within.limit = extent;
    within.relation = EXPR_GE;
    claim(walk, within, is_binding);
    path_restore(walk, mark);
}

typedef enum { TOUCH_READ, TOUCH_WRITE, TOUCH_PERHAPS } Touch;

// Returns the symbolic indices.
static ExprList touch_element(SymbolicWalk *walk, const Expr *element, Touch touch) {
    const SymbolicBuffer *view = symbolic_buffer(walk, element->access.buffer);
    const Buffer *buffer = view->buffer;
    const ExprList indices = element->access.indices;
    const bool is_binding =
        touch != TOUCH_PERHAPS && !(walk->clips_global && scope_team(buffer->scope) == TEAM_GRID);
    const PathMark mark = path_mark(walk);
    if (indices.count > 0)
        enter_lanes(walk, indices.items[indices.count - 1]->dtype);
    if (element->access.predicate)
        path_assume(walk, steering_value(walk, element->access.predicate, NULL), true, false);
    AccessSite *site = site_new(walk, element);
    site->indices = index_values(walk, indices, site);
    for (size_t axis = 0; axis < indices.count; axis++)
        claim_axis(walk, site, view, axis, is_binding);
    site->is_skipped |= !view->is_contained && !is_binding;
    if (!view->is_contained && is_binding) {
        const Expr *start = element_pointer(walk, view, site->indices).bits;
        claim_storage(walk, site, view->data.memory, start,
                      apply(walk, EXPR_ADD, start, bits_of(walk, buffer->dtype)));
    }
    if (touch == TOUCH_WRITE && !buffer->region &&
        (buffer->strides.count > 0 || buffer_has_own_layout(buffer)))
        VECTOR_PUSH(&walk->context->arena, &walk->claims.claims,
                    (Claim){CLAIM_OVERLAP, element_number(walk, view->shape, site->indices),
                            .path = walk->path, .site = site, buffer});
    path_restore(walk, mark);
    return site->indices;
}

// Returns where the region starts. `expr` is the region as it was written.
static ExprList touch_region(SymbolicWalk *walk, const Expr *expr, bool is_binding) {
    const Expr *region = expr_as_region(walk->context, expr);
    const SymbolicBuffer *view = symbolic_buffer(walk, region->access.buffer);
    const ExprList ranges = region->access.indices;
    const Expr **starts = ARENA_ARRAY(&walk->context->arena, const Expr *, ranges.count);
    AccessSite *site = site_new(walk, expr);
    site->indices = (ExprList){starts, ranges.count};
    site->is_skipped = !view->is_contained;
    for (size_t axis = 0; axis < ranges.count; axis++) {
        const Expr *start = starts[axis] =
            steering_value(walk, ranges.items[axis]->range.min, site);
        const Expr *extent = steering_value(walk, ranges.items[axis]->range.extent, site);
        const Expr *end = apply(walk, EXPR_ADD, start, extent);
        const PathMark mark = path_mark(walk);
        if (extent->kind != EXPR_INT || extent->integer <= 0)
            path_assume(walk, apply(walk, EXPR_GT, extent, number(walk, 0)), true, false);
        claim(walk,
              (Claim){CLAIM_REGION, start, number(walk, 0), EXPR_LT, .site = site, view->buffer,
                      axis, end},
              is_binding);
        claim(walk,
              (Claim){CLAIM_REGION, end, view->shape.items[axis], EXPR_GT, .site = site,
                      view->buffer, axis, start},
              is_binding);
        path_restore(walk, mark);
    }
    return site->indices;
}

// Definitions.

// What a shape takes from the caller is a size, also where it was loaded from a tensor's header.
static void mark_sizes(SymbolicWalk *walk, const Expr *extent) {
    const ExprList operands = expr_operands(extent);
    for (size_t i = 0; i < operands.count; i++)
        mark_sizes(walk, operands.items[i]);
    SymbolicVar *symbol = extent->kind == EXPR_VAR ? symbol_of(&walk->claims, extent) : NULL;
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
                    is_memory ? symbolic_value(walk, digit->stride) : number(walk, 0));
    }
    view->extents = LIST_OF(ExprList, extents);
    view->strides = LIST_OF(ExprList, strides);
    for (size_t i = 0; i < layout->offset_count; i++)
        if (text_equal(layout->offsets[i].axis, MEMORY_AXIS))
            view->offset =
                apply(walk, EXPR_ADD, view->offset, symbolic_value(walk, layout->offsets[i].value));
}

static void measure(SymbolicWalk *walk, SymbolicBuffer *view) {
    const Buffer *buffer = view->buffer;
    const size_t rank = buffer->shape.count;
    view->shape = view->extents = index_values(walk, buffer->shape, NULL);
    view->offset = symbolic_value(walk, buffer->elem_offset);
    for (size_t axis = 0; axis < rank; axis++)
        mark_sizes(walk, view->shape.items[axis]);
    facts_add_buffer(walk->facts, &(Buffer){.shape = view->shape});
    if (buffer_has_own_layout(buffer)) {
        measure_layout(walk, view, buffer->layout);
        return;
    }
    const Expr **strides = ARENA_ARRAY(&walk->context->arena, const Expr *, rank);
    for (size_t axis = rank; axis-- > 0;)
        strides[axis] = buffer->strides.count > 0
                            ? symbolic_value(walk, buffer->strides.items[axis])
                        : axis + 1 == rank
                            ? number(walk, 1)
                            : apply(walk, EXPR_MUL, strides[axis + 1], view->shape.items[axis + 1]);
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

static SymbolicPointer elsewhere(SymbolicWalk *walk) {
    return (SymbolicPointer){ARENA_NEW(&walk->context->arena, SymbolicMemory), number(walk, 0)};
}

// An element of less than a byte may be given a whole one.
static SymbolicPointer allocate(SymbolicWalk *walk, const SymbolicBuffer *view) {
    const Buffer *buffer = view->buffer;
    const SymbolicPointer data = elsewhere(walk);
    const Text foreign = layout_foreign_axis(buffer->layout);
    const Expr *span =
        foreign.length == 0 || layout_is_thread_axis(foreign) ? span_of(walk, view) : NULL;
    const Expr *element = number(walk, (dtype_total_bits(buffer->dtype) + 7) / 8);
    data.memory->owner = buffer;
    if (span && buffer->dtype.lanes > 0)
        data.memory->bytes = simplify(walk->facts, apply(walk, EXPR_MUL, span, element));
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
static bool is_contained(SymbolicWalk *walk, const SymbolicBuffer *view) {
    const SymbolicMemory *memory = view->data.memory;
    const Expr *span = memory->bytes ? span_of(walk, view) : NULL;
    if (!span)
        return !memory->bytes;
    const Expr *bits = bits_of(walk, view->buffer->dtype);
    return facts_compare(walk->facts, advanced(walk, view->data.bits, view->offset, bits), EXPR_GE,
                         number(walk, 0)) &&
           facts_compare(walk->facts, advanced(walk, view->data.bits, span, bits), EXPR_LE,
                         apply(walk, EXPR_MUL, memory->bytes, number(walk, 8)));
}

const SymbolicBuffer *symbolic_define(SymbolicWalk *walk, const Buffer *buffer) {
    SymbolicBuffer *view = ARENA_NEW(&walk->context->arena, SymbolicBuffer);
    *view = (SymbolicBuffer){buffer, .is_contained = true};
    pointer_map_put(&walk->context->arena, &walk->buffers, buffer, view);
    if (buffer->region)
        view->data = match(walk, buffer);
    measure(walk, view);
    if (buffer->region)
        return view;
    if (buffer->origin == BUFFER_ALLOCATED || !buffer->data) {
        view->data = allocate(walk, view);
    } else {
        view->data = symbolic_pointer(walk, buffer->data, NULL);
        view->is_contained = is_contained(walk, view);
    }
    return view;
}

const SymbolicBuffer *symbolic_buffer(SymbolicWalk *walk, const Buffer *buffer) {
    const SymbolicBuffer *view = pointer_map_get(&walk->buffers, buffer);
    return view ? view : symbolic_define(walk, buffer);
}

// Pointers.

// A device's own instructions take a pointer's extent for a hint, and have footprints of their own.
static bool relies_on_extent(const Expr *consumer) {
    return !consumer || expr_calls(consumer, OP_EXTERN) || expr_calls(consumer, OP_FUNCTION) ||
           expr_calls(consumer, OP_UNKNOWN) || strstr(consumer->call.op->name, "_matrix_sync") ||
           strstr(consumer->call.op->name, "atomic") || strstr(consumer->call.op->name, "packed");
}

// The extent of a tile is whole rows of its parent, and the call is then given the length of a row
// too. Of the last row it may touch only the first element.
static const Expr *touched_extent(SymbolicWalk *walk, const Expr *extent, const Expr *consumer) {
    const Expr *row = number(walk, 1);
    for (size_t i = 0; consumer && i < consumer->call.arguments.count; i++) {
        const Expr *argument = consumer->call.arguments.items[i];
        if (!dtype_is_index(argument->dtype) || argument->uses_buffer || argument->has_effect)
            continue;
        const Expr *length = symbolic_value(walk, argument);
        const Expr *rest = apply(walk, EXPR_FLOOR_MOD, extent, length);
        if (!expr_is_int(length, 0) && expr_is_int(simplify(walk->facts, rest), 0) &&
            !facts_compare(walk->facts, length, EXPR_GE, extent))
            row = apply(walk, EXPR_MAX, row, length);
    }
    return apply(walk, EXPR_ADD, apply(walk, EXPR_SUB, extent, row), number(walk, 1));
}

static SymbolicPointer variable_pointer(SymbolicWalk *walk, const Var *var) {
    const SymbolicPointer *known = pointer_map_get(&walk->pointers, var);
    const SymbolicPointer pointer = known ? *known : elsewhere(walk);
    if (!known)
        pointer_map_put(&walk->context->arena, &walk->pointers, var,
                        arena_copy(&walk->context->arena, &pointer, sizeof pointer));
    return pointer;
}

// A scalar whose address is taken can change at any time from then on.
static SymbolicPointer buffer_pointer(SymbolicWalk *walk, const Expr *expr) {
    const SymbolicBuffer *view = symbolic_buffer(walk, expr_named_buffer(expr));
    view->data.memory->scalar = NULL;
    if (expr->kind == EXPR_LOAD)
        return element_pointer(walk, view, index_values(walk, expr->access.indices, NULL));
    if (expr->kind == EXPR_DATA)
        return view->data;
    return (SymbolicPointer){view->data.memory, opaque_value(walk, INT64_DTYPE)};
}

// TVM's T.tvm_access_ptr(type, data, offset, extent, mask), or tilelang's T.access_ptr(element,
// extent, mask).
static SymbolicPointer access_pointer(SymbolicWalk *walk, const Expr *call, const Expr *consumer) {
    const Expr *const *arguments = call->call.arguments.items;
    const bool has_offset = expr_calls(call, OP_ACCESS_PTR);
    const Expr *bits = bits_of(walk, arguments[0]->dtype);
    SymbolicPointer pointer = has_offset ? symbolic_pointer(walk, arguments[1], NULL)
                                         : buffer_pointer(walk, arguments[0]);
    AccessSite *site = site_new(walk, call);
    site->indices = index_values(
        walk, has_offset ? (ExprList){arguments + 2, 2} : (ExprList){arguments + 1, 1}, site);
    if (has_offset)
        pointer.bits = advanced(walk, pointer.bits, site->indices.items[0], bits);
    site->is_skipped = !relies_on_extent(consumer) || walk->clips_global;
    if (site->is_skipped)
        return pointer;
    const PathMark mark = path_mark(walk);
    const Expr *extent = site->indices.items[has_offset];
    path_assume(walk, apply(walk, EXPR_GT, extent, number(walk, 0)), true, false);
    claim_storage(walk, site, pointer.memory, pointer.bits,
                  advanced(walk, pointer.bits, touched_extent(walk, extent, consumer), bits));
    path_restore(walk, mark);
    return pointer;
}

SymbolicPointer symbolic_pointer(SymbolicWalk *walk, const Expr *expr, const Expr *consumer) {
    if (expr->kind == EXPR_VAR)
        return variable_pointer(walk, expr->var);
    if (expr->kind == EXPR_DATA || expr->kind == EXPR_BUFFER)
        return buffer_pointer(walk, expr);
    const ExprList arguments = expr->kind == EXPR_CALL ? expr->call.arguments : (ExprList){0};
    if (is_access_pointer(expr))
        return access_pointer(walk, expr, consumer);
    if (expr_calls(expr, OP_ADDRESS_OF) && expr_named_buffer(arguments.items[0]))
        return buffer_pointer(walk, arguments.items[0]);
    if (expr_calls(expr, OP_REINTERPRET) && arguments.items[1]->dtype.code == DTYPE_HANDLE)
        return symbolic_pointer(walk, arguments.items[1], consumer);
    if (!expr_calls(expr, OP_SHIFTED_PTR)) {
        symbolic_value(walk, expr);
        return elsewhere(walk);
    }
    SymbolicPointer pointer = symbolic_pointer(walk, arguments.items[0], consumer);
    pointer.bits =
        advanced(walk, pointer.bits, symbolic_value(walk, arguments.items[1]), number(walk, 8));
    return pointer;
}

// Contents.

void assign_scalar(SymbolicWalk *walk, SymbolicMemory *memory, const Expr *value) {
    if (!memory->scalar)
        return;
    VECTOR_PUSH(&walk->context->arena, &walk->log, (Assignment){memory, memory->scalar});
    memory->scalar = value;
}

static bool names_scalar(const SymbolicMemory *memory, const Expr *element) {
    return memory->scalar && expr_is_int(element->access.indices.items[0], 0) &&
           !element->access.predicate;
}

const Expr *symbolic_load(SymbolicWalk *walk, const Expr *load) {
    const Buffer *buffer = load->access.buffer;
    SymbolicMemory *memory = symbolic_buffer(walk, buffer)->data.memory;
    if (names_scalar(memory, load))
        return memory->scalar;
    const ExprList indices = touch_element(walk, load, TOUCH_READ);
    for (size_t i = memory->loads.count, seen = 0; i-- > 0 && seen < REMEMBERED_LOADS; seen++) {
        const SymbolicVar *earlier = memory->loads.items[i];
        if (earlier->buffer == buffer && expr_lists_same(earlier->indices, indices))
            return earlier->expr;
    }
    const bool is_callers = memory->contents == CONTENTS_CALLERS;
    const SymbolKind kind =
        is_callers && (dtype_is_integer(buffer->dtype) || dtype_is_float(buffer->dtype))
            ? SYMBOL_INPUT
        : is_callers || memory->contents == CONTENTS_DATA ? SYMBOL_DATA
                                                          : SYMBOL_OPAQUE;
    SymbolicVar *symbol = symbol_new(walk, kind, buffer->name, buffer->dtype);
    symbol->buffer = buffer;
    symbol->indices = indices;
    if (buffer->dtype.lanes == 1)
        VECTOR_PUSH(&walk->context->arena, &memory->loads, symbol);
    return symbol->expr;
}

// A constant with data stored beside it is a pattern of the kernel's own, as padding is.
static Contents contents_after(Contents before, Basis stored) {
    if (before == CONTENTS_OPAQUE || stored.on_program || stored.on_opaque)
        return CONTENTS_OPAQUE;
    if (!stored.on_data)
        return CONTENTS_CONSTANT;
    return before == CONTENTS_CONSTANT ? CONTENTS_OPAQUE : CONTENTS_DATA;
}

void symbolic_store(SymbolicWalk *walk, const Expr *target, const Expr *value) {
    const Buffer *buffer = target->access.buffer;
    SymbolicMemory *memory = symbolic_buffer(walk, buffer)->data.memory;
    const bool accumulates = memory->contents == CONTENTS_CONSTANT &&
                             dtype_is_float(buffer->dtype) && expr_uses_buffer(value, buffer);
    if (accumulates)
        memory->contents = CONTENTS_DATA;
    value = symbolic_value(walk, value);
    if (names_scalar(memory, target)) {
        const bool is_alike = dtype_equal(value->dtype, buffer->dtype);
        value = is_alike ? value : expr_cast(walk->context, buffer->dtype, value);
        assign_scalar(walk, memory, symbol_named(walk, buffer->name, value));
        return;
    }
    touch_element(walk, target, TOUCH_WRITE);
    memory->contents = contents_after(memory->contents, basis_of(walk, value));
    memory->scalar = NULL;
    memory->loads.count = 0;
}

// tilelang clips a box of global memory to its buffer, so ragged tiles need no guard.
static void pass_region(SymbolicWalk *walk, const Expr *argument) {
    const bool is_clipped = expr_calls(argument, OP_REGION) &&
                            scope_team(address_base(argument)->access.buffer->scope) == TEAM_GRID;
    touch_region(walk, argument, !is_clipped);
}

// Returns what the argument refers to. How far a call goes from a bare address is not known.
static SymbolicMemory *touch_reference(SymbolicWalk *walk, const Expr *call, const Expr *argument,
                                       ArgumentUse use) {
    const Expr *base = address_base(argument);
    const bool is_element =
        base && base->kind == EXPR_LOAD &&
        (base == argument || (use == ARGUMENT_ATOMIC && argument->call.arguments.items[0] == base));
    if (argument->kind == EXPR_REGION || expr_calls(argument, OP_REGION)) {
        pass_region(walk, argument);
    } else if (is_element && use != ARGUMENT_ADDRESS) {
        touch_element(walk, base, expr_calls(call, OP_UNKNOWN) ? TOUCH_PERHAPS : TOUCH_READ);
    } else {
        const SymbolicPointer pointer =
            is_element ? buffer_pointer(walk, base) : symbolic_pointer(walk, argument, call);
        if (argument->uses_buffer && !call->call.op->pure && !is_access_pointer(argument))
            site_new(walk, argument)->is_skipped = true;
        return pointer.memory;
    }
    return symbolic_buffer(walk, base->access.buffer)->data.memory;
}

static void pass(SymbolicWalk *walk, const Expr *call, const Expr *argument, ArgumentUse use) {
    if (argument->kind == EXPR_LIST || argument->kind == EXPR_TUPLE ||
        argument->kind == EXPR_KEYWORD) {
        const ExprList items = expr_operands(argument);
        for (size_t i = 0; i < items.count; i++)
            pass(walk, call, items.items[i], use);
        return;
    }
    SymbolicMemory *memory = touch_reference(walk, call, argument, use);
    if (!argument_may_be_written(use) || !argument->uses_buffer)
        return;
    memory->contents = CONTENTS_OPAQUE;
    memory->loads.count = 0;
    if (memory->scalar)
        assign_scalar(walk, memory, opaque_value(walk, memory->owner->dtype));
}

void pass_reference(SymbolicWalk *walk, const Expr *call, size_t index) {
    pass(walk, call, call->call.arguments.items[index], call_argument_use(call, index));
}
