// Loads, stores, regions and pointers. Each index is claimed to lie within its axis. A
// view may be longer than its storage, as TVM's merged shared memory is, so unless all of it is
// known to fit, each access through it is also claimed to lie within that storage.
#include "analysis/check/symbolic.h"

#include "ir/arith/simplify.h"
#include "ir/op/effects.h"
#include "ir/visit.h"

// Of the loads from one storage, only the latest are remembered.
enum { REMEMBERED_LOADS = 16 };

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

static const Expr *whole_bytes(SymbolicWalk *walk, const Expr *bits) {
    return wide_binary(walk, EXPR_FLOOR_DIV,
                       wide_binary(walk, EXPR_ADD, bits, wide_number(walk, 7)),
                       wide_number(walk, 8));
}

// The bits from `start` up to `end`.
static void claim_storage(SymbolicWalk *walk, AccessSite *site, const SymbolicMemory *memory,
                          const Expr *start, const Expr *end) {
    site->is_skipped |= !memory->bytes;
    if (!memory->bytes)
        return;
    Claim within = {
        CLAIM_STORAGE,        wide_binary(walk, EXPR_FLOOR_DIV, start, wide_number(walk, 8)),
        wide_number(walk, 0), EXPR_LT,
        .site = site,         memory->owner};
    claim(walk, within, true);
    within.value = whole_bytes(walk, end);
    within.limit = memory->bytes;
    within.relation = EXPR_GT;
    claim(walk, within, true);
}

static void claim_axis(SymbolicWalk *walk, AccessSite *site, const SymbolicBuffer *view,
                       size_t axis, bool is_binding) {
    const PathMark mark = path_mark(walk);
    const Expr *extent = view->shape.items[axis];
    if (view->buffer->broadcasts)
        path_assume(walk, wide_binary(walk, EXPR_NE, extent, wide_number(walk, 1)), true, false);
    Claim within = {CLAIM_INDEX,
                    site->indices.items[axis],
                    wide_number(walk, 0),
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
    site->indices = steering_values(walk, indices, site);
    for (size_t axis = 0; axis < indices.count; axis++)
        claim_axis(walk, site, view, axis, is_binding);
    site->is_skipped |= !view->is_contained && !is_binding;
    if (!view->is_contained && is_binding) {
        const Expr *start = symbolic_element_pointer(walk, view, site->indices).bits;
        claim_storage(walk, site, view->data.memory, start,
                      wide_binary(walk, EXPR_ADD, start, wide_bits(walk, buffer->dtype)));
    }
    if (touch == TOUCH_WRITE && !buffer->region &&
        (buffer->strides.count > 0 || buffer_has_own_layout(buffer)))
        VECTOR_PUSH(&walk->context->arena, &walk->claims.claims,
                    (Claim){CLAIM_OVERLAP,
                            symbolic_element_number(walk, view->shape, site->indices),
                            .path = walk->path, .site = site, buffer});
    path_restore(walk, mark);
    return site->indices;
}

ExprList touch_region(SymbolicWalk *walk, const Expr *expr, bool is_binding) {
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
        const Expr *end = wide_binary(walk, EXPR_ADD, start, extent);
        const PathMark mark = path_mark(walk);
        if (extent->kind != EXPR_INT || extent->integer <= 0)
            path_assume(walk, wide_binary(walk, EXPR_GT, extent, wide_number(walk, 0)), true,
                        false);
        claim(walk,
              (Claim){CLAIM_REGION, start, wide_number(walk, 0), EXPR_LT, .site = site,
                      view->buffer, axis, end},
              is_binding);
        claim(walk,
              (Claim){CLAIM_REGION, end, view->shape.items[axis], EXPR_GT, .site = site,
                      view->buffer, axis, start},
              is_binding);
        path_restore(walk, mark);
    }
    return site->indices;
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
    const Expr *row = wide_number(walk, 1);
    for (size_t i = 0; consumer && i < consumer->call.arguments.count; i++) {
        const Expr *argument = consumer->call.arguments.items[i];
        if (!dtype_is_index(argument->dtype) || argument->uses_buffer || argument->has_effect)
            continue;
        const Expr *length = symbolic_value(walk, argument);
        const Expr *rest = wide_binary(walk, EXPR_FLOOR_MOD, extent, length);
        if (!expr_is_int(length, 0) && expr_is_int(simplify(walk->facts, rest), 0) &&
            !facts_compare(walk->facts, length, EXPR_GE, extent))
            row = wide_binary(walk, EXPR_MAX, row, length);
    }
    return wide_binary(walk, EXPR_ADD, wide_binary(walk, EXPR_SUB, extent, row),
                       wide_number(walk, 1));
}

static SymbolicPointer variable_pointer(SymbolicWalk *walk, const Var *var) {
    const SymbolicPointer *known = pointer_map_get(&walk->pointers, var);
    const SymbolicPointer pointer = known ? *known : pointer_elsewhere(walk);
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
        return symbolic_element_pointer(walk, view,
                                        steering_values(walk, expr->access.indices, NULL));
    if (expr->kind == EXPR_DATA)
        return view->data;
    return (SymbolicPointer){view->data.memory, opaque_value(walk, INT64_DTYPE)};
}

// TVM's T.tvm_access_ptr(type, data, offset, extent, mask), or tilelang's T.access_ptr(element,
// extent, mask).
static SymbolicPointer access_pointer(SymbolicWalk *walk, const Expr *call, const Expr *consumer) {
    const Expr *const *arguments = call->call.arguments.items;
    const bool has_offset = expr_calls(call, OP_ACCESS_PTR);
    const Expr *bits = wide_bits(walk, arguments[0]->dtype);
    SymbolicPointer pointer = has_offset ? symbolic_pointer(walk, arguments[1], NULL)
                                         : buffer_pointer(walk, arguments[0]);
    AccessSite *site = site_new(walk, call);
    site->indices = steering_values(
        walk, has_offset ? (ExprList){arguments + 2, 2} : (ExprList){arguments + 1, 1}, site);
    if (has_offset)
        pointer.bits = wide_advanced(walk, pointer.bits, site->indices.items[0], bits);
    site->is_skipped = !relies_on_extent(consumer) || walk->clips_global;
    if (site->is_skipped)
        return pointer;
    const PathMark mark = path_mark(walk);
    const Expr *extent = site->indices.items[has_offset];
    path_assume(walk, wide_binary(walk, EXPR_GT, extent, wide_number(walk, 0)), true, false);
    claim_storage(walk, site, pointer.memory, pointer.bits,
                  wide_advanced(walk, pointer.bits, touched_extent(walk, extent, consumer), bits));
    path_restore(walk, mark);
    return pointer;
}

SymbolicPointer symbolic_pointer(SymbolicWalk *walk, const Expr *expr, const Expr *consumer) {
    if (expr->kind == EXPR_VAR)
        return variable_pointer(walk, expr->var);
    if (expr->kind == EXPR_DATA || expr->kind == EXPR_BUFFER)
        return buffer_pointer(walk, expr);
    if (is_access_pointer(expr))
        return access_pointer(walk, expr, consumer);
    if (expr_calls(expr, OP_ADDRESS_OF) && expr_named_buffer(expr->call.arguments.items[0]))
        return buffer_pointer(walk, expr->call.arguments.items[0]);
    if (expr_calls(expr, OP_REINTERPRET) &&
        expr->call.arguments.items[1]->dtype.code == DTYPE_HANDLE)
        return symbolic_pointer(walk, expr->call.arguments.items[1], consumer);
    if (!expr_calls(expr, OP_SHIFTED_PTR)) {
        symbolic_value(walk, expr);
        return pointer_elsewhere(walk);
    }
    SymbolicPointer pointer = symbolic_pointer(walk, expr->call.arguments.items[0], consumer);
    pointer.bits =
        wide_advanced(walk, pointer.bits, symbolic_value(walk, expr->call.arguments.items[1]),
                      wide_number(walk, 8));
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
    const bool is_clipped =
        expr_calls(argument, OP_REGION) &&
        scope_team(argument->call.arguments.items[0]->access.buffer->scope) == TEAM_GRID;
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
        base = argument->kind == EXPR_REGION ? argument : argument->call.arguments.items[0];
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
    if (!argument_may_be_written(use) || call->call.op->pure)
        return;
    memory->contents = CONTENTS_OPAQUE;
    memory->loads.count = 0;
    if (memory->scalar)
        assign_scalar(walk, memory, opaque_value(walk, memory->owner->dtype));
}

void pass_reference(SymbolicWalk *walk, const Expr *call, size_t index) {
    pass(walk, call, call->call.arguments.items[index], call_argument_use(call, index));
}
