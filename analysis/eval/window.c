// Evaluates the definition of a buffer: its shape, strides and layout become numbers, and it gets
// storage of its own, or a place in another's.
#include "analysis/eval/machine.h"

#include <inttypes.h>

#include "ir/layout/algebra.h"
#include "ir/support/limits.h"

typedef struct {
    Window window;
    VECTOR(const Var *) bound; // by a match
} Definition;

Value machine_outside(Machine *machine, Text name) {
    Storage *storage = text_map_get(&machine->outside, name);
    if (!storage) {
        storage = ARENA_NEW(machine->arena, Storage);
        *storage = (Storage){.key = hash_of_text(name) | (uint64_t)1 << 63, .name = name};
        text_map_put(machine->arena, &machine->outside, name, storage);
    }
    return value_of_pointer(storage, 0);
}

static bool has_own_layout(const Buffer *buffer) {
    return buffer->layout && !buffer->default_layout;
}

// A definition in a loop is evaluated again and again into the same arrays.
static Definition *definition_of(Machine *machine, const Buffer *buffer) {
    Definition *definition = pointer_map_get(&machine->windows, buffer);
    if (definition)
        return definition;
    definition = ARENA_NEW(machine->arena, Definition);
    definition->window.buffer = buffer;
    Placement *placement = &definition->window.placement;
    placement->rank = buffer->shape.count;
    placement->by_axis = !has_own_layout(buffer);
    placement->digit_count = placement->by_axis ? placement->rank : buffer->layout->shard.count;
    placement->shape = ARENA_ARRAY(machine->arena, int64_t, placement->rank);
    placement->digits = ARENA_ARRAY(machine->arena, Digit, placement->digit_count);
    if (buffer->region)
        definition->window.origin =
            ARENA_ARRAY(machine->arena, Value, buffer->region->access.indices.count);
    pointer_map_put(machine->arena, &machine->windows, buffer, definition);
    return definition;
}

static int64_t field(Machine *machine, Window *window, const Expr *expr) {
    const Value value = machine_evaluate(machine, expr, 0);
    window->basis = value_resting_on(window->basis, value);
    return value_integer(value);
}

static void measure_layout(Machine *machine, Window *window, const Layout *layout) {
    Placement *placement = &window->placement;
    for (size_t i = 0; i < layout->shard.count; i++) {
        const LayoutIter *iter = &layout->shard.items[i];
        const int64_t extent = field(machine, window, iter->extent);
        placement->digits[i] = (Digit){extent, field(machine, window, iter->stride), iter->axis};
    }
    for (size_t i = 0; i < layout->offset_count; i++)
        if (text_equal(layout->offsets[i].axis, MEMORY_AXIS))
            placement->tile_offset = field(machine, window, layout->offsets[i].value);
    placement->swizzle = layout->swizzled ? &layout->swizzle : NULL;
}

static void measure(Machine *machine, Window *window) {
    const Buffer *buffer = window->buffer;
    Placement *placement = &window->placement;
    window->basis = value_of_integer(0);
    for (size_t axis = 0; axis < placement->rank; axis++)
        placement->shape[axis] = field(machine, window, buffer->shape.items[axis]);
    placement->elem_offset = field(machine, window, buffer->elem_offset);
    if (has_own_layout(buffer)) {
        measure_layout(machine, window, buffer->layout);
        return;
    }
    placement_make_row_major(placement);
    for (size_t axis = 0; axis < buffer->strides.count && axis < placement->rank; axis++)
        placement->digits[axis].stride = field(machine, window, buffer->strides.items[axis]);
}

// Memories with axes of their own, such as tensor memory, have no size in bits.
static void measure_storage(Storage *storage, const Window *window) {
    storage->bits = storage->most_bits = 0;
    const Placement *placement = &window->placement;
    for (size_t i = 0; i < placement->digit_count; i++) {
        const Text axis = placement->digits[i].axis;
        if (!text_equal(axis, MEMORY_AXIS) && !layout_is_thread_axis(axis))
            return;
    }
    const SpanBounds span = placement_span(placement);
    if (span.least <= 0)
        return;
    storage->bits = checked_mul(span.least, dtype_total_bits(window->buffer->dtype));
    storage->most_bits = checked_mul(span.most, dtype_total_bits(window->buffer->dtype));
}

static Value allocate(Machine *machine, const Buffer *buffer) {
    Storage *storage = ARENA_NEW(machine->arena, Storage);
    *storage = (Storage){.key = ++machine->allocation_count,
                         .name = buffer->name,
                         .allocated = true,
                         .concurrency = machine->concurrency,
                         .open_until = INT64_MAX};
    VECTOR_PUSH(machine->arena, &machine->open, storage);
    machine_spend(machine, 8);
    return value_of_pointer(storage, 0);
}

// A declaration with an address and no data lies in a memory that its scope names.
static Value fixed_address(Machine *machine, const Buffer *buffer) {
    const Value address = machine_evaluate(machine, buffer->allocated_addr.items[0], 0);
    const Text name = arena_format(machine->arena, "%.*s at %" PRId64, TEXT_ARGS(buffer->scope),
                                   value_integer(address));
    return value_resting_on(machine_outside(machine, name), address);
}

static void find_data(Machine *machine, Window *window) {
    const Buffer *buffer = window->buffer;
    if (buffer->origin != BUFFER_ALLOCATED && buffer->data) {
        const Value data = machine_evaluate(machine, buffer->data, 0);
        window->data = data.kind == VALUE_POINTER
                           ? data
                           : machine_made_up(machine, HANDLE_DTYPE, value_hash(data));
    } else if (buffer->origin == BUFFER_DECLARED && buffer->allocated_addr.count > 0) {
        window->data = fixed_address(machine, buffer);
    } else {
        window->data = buffer->origin == BUFFER_ALLOCATED ? allocate(machine, buffer)
                                                          : machine_outside(machine, buffer->name);
        window->data.storage->buffer = buffer;
        measure_storage(window->data.storage, window->inner ? window->inner : window);
    }
}

// A field of a matched buffer that is a variable with no value yet takes the region's.
static void offer(Machine *machine, Definition *definition, const Expr *expr, Value value) {
    if (expr->kind != EXPR_VAR || machine_is_bound(machine, expr->var) ||
        pointer_map_get(&machine->parameters, expr->var))
        return;
    machine_set(machine, expr->var, value);
    VECTOR_PUSH(machine->arena, &definition->bound, expr->var);
}

// The address of the region's first element, or with `axis` in range, of the next along that axis.
static Value corner_address(Machine *machine, const Window *window, size_t axis) {
    Value values[LIMIT_RANK];
    int64_t indices[LIMIT_RANK];
    for (size_t i = 0; i < window->inner->placement.rank; i++) {
        values[i] = window->origin[i];
        values[i].integer = checked_add(value_integer(values[i]), i == axis);
    }
    const Access access = machine_locate(machine, window->inner, values, indices);
    const int64_t address = placement_address(&access.window->placement, indices);
    return value_resting_on(value_of_integer(address), access.place);
}

static void match(Machine *machine, Definition *definition) {
    Window *window = &definition->window;
    const Buffer *buffer = window->buffer;
    const ExprList ranges = buffer->region->access.indices;
    window->inner = machine_window(machine, buffer->region->access.buffer);
    window->data = window->inner->data;
    window->basis = value_of_integer(0);
    for (size_t i = 0; i < ranges.count; i++)
        window->origin[i] = machine_evaluate(machine, ranges.items[i]->range.min, 0);

    const Value start = corner_address(machine, window, SIZE_MAX);
    offer(machine, definition, buffer->elem_offset, start);
    for (size_t axis = 0; axis < buffer->shape.count; axis++) {
        const size_t outer_axis = axis + ranges.count - buffer->shape.count;
        if (outer_axis < ranges.count)
            offer(machine, definition, buffer->shape.items[axis],
                  machine_evaluate(machine, ranges.items[outer_axis]->range.extent, 0));
        window->placement.shape[axis] = field(machine, window, buffer->shape.items[axis]);
        if (axis < buffer->strides.count) {
            Value stride = corner_address(machine, window, outer_axis);
            stride.integer = checked_add(stride.integer, checked_mul(start.integer, -1));
            offer(machine, definition, buffer->strides.items[axis], stride);
        }
    }
}

void machine_release(Machine *machine, const Buffer *matched) {
    Definition *definition = definition_of(machine, matched);
    while (definition->bound.count > 0)
        machine_unbind(machine, definition->bound.items[--definition->bound.count]);
}

// Returns the window that holds the elements of a buffer that was asked to move, or NULL.
static Window *destination(Machine *machine, Window *window) {
    for (size_t i = 0; i < machine->relayout_count; i++) {
        const Relayout *relayout = &machine->relayouts[i];
        if (relayout->before != window->buffer || relayout->after == relayout->before)
            continue;
        Window *after = &definition_of(machine, relayout->after)->window;
        measure(machine, after);
        window->inner = after;
        window->map = relayout->map;
        return after;
    }
    return NULL;
}

const Window *machine_define(Machine *machine, const Buffer *buffer) {
    Definition *definition = definition_of(machine, buffer);
    Window *window = &definition->window;
    if (buffer->region) {
        match(machine, definition);
    } else {
        measure(machine, window);
        Window *after = destination(machine, window);
        find_data(machine, window);
        if (after)
            after->data = window->data;
    }
    if (machine->observer->define && !machine->halted)
        machine->observer->define(machine, window);
    return window;
}

const Window *machine_window(Machine *machine, const Buffer *buffer) {
    const Definition *definition = pointer_map_get(&machine->windows, buffer);
    return definition ? &definition->window : machine_define(machine, buffer);
}
