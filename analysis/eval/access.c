// Follows the indices of an access to a place in storage: through any matched regions and index
// maps, to the buffer whose strides or layout give the address.
#include "analysis/eval/machine.h"

#include "ir/support/limits.h"

// Returns the first index that leaves the shape.
static Excursion settle_indices(const Window *window, Value *values, int64_t *indices) {
    const Placement *placement = &window->placement;
    Excursion excursion = {0};
    for (size_t axis = 0; axis < placement->rank; axis++) {
        const bool ignored = window->buffer->broadcasts && placement->shape[axis] == 1;
        indices[axis] = ignored ? 0 : value_integer(values[axis]);
        values[axis] = value_resting_on(value_of_integer(indices[axis]), values[axis]);
        if (!excursion.window && (indices[axis] < 0 || indices[axis] >= placement->shape[axis]))
            excursion = (Excursion){window, axis, values[axis]};
    }
    return excursion;
}

// The axes of a matched buffer are the last ones of its region.
static void enter_region(const Window *window, Value *values) {
    const size_t outer_rank = window->inner->placement.rank;
    const size_t rank = window->placement.rank;
    Value own[LIMIT_RANK];
    memcpy(own, values, rank * sizeof *own);
    for (size_t axis = 0; axis < outer_rank; axis++) {
        const Value start = window->origin[axis];
        const Value index =
            axis + rank >= outer_rank ? own[axis + rank - outer_rank] : value_of_integer(0);
        const int64_t sum = checked_add(value_integer(start), index.integer);
        values[axis] = value_resting_on(value_resting_on(value_of_integer(sum), start), index);
    }
}

static void apply_map(Machine *machine, const Window *window, Value *values) {
    const VarList parameters = window->map->lambda.parameters;
    for (size_t i = 0; i < parameters.count && i < window->placement.rank; i++)
        machine_set(machine, parameters.items[i], values[i]);
    const Expr *body = window->map->lambda.body;
    const bool is_list = body->kind == EXPR_TUPLE || body->kind == EXPR_LIST;
    const ExprList results = is_list ? body->items : (ExprList){&body, 1};
    size_t count = 0;
    for (size_t i = 0; i < results.count && count < LIMIT_RANK; i++)
        if (results.items[i]->kind != EXPR_STRING)
            values[count++] = machine_evaluate(machine, results.items[i], 0);
    while (count < window->inner->placement.rank)
        values[count++] = value_of_integer(-1);
}

// With strides or a layout, only the address says where an element is.
static uint64_t hash_groups(const Window *window, const int64_t *indices) {
    const Buffer *buffer = window->buffer;
    if (!buffer->axis_separators || buffer->strides.count > 0 || !window->placement.by_axis ||
        window->placement.elem_offset != 0)
        return 0;
    uint64_t hash = 1;
    int64_t number = 0;
    for (size_t axis = 0; axis < window->placement.rank; axis++) {
        if (buffer->axis_separators >> axis & 1) {
            hash = hash_mix(hash, (uint64_t)number);
            number = 0;
        }
        number = checked_add(checked_mul(number, window->placement.shape[axis]), indices[axis]);
    }
    return hash_mix(hash, (uint64_t)number) >> 1 | 2;
}

static void advance(Value *pointer, int64_t count, int64_t bits) {
    pointer->integer = checked_add(pointer->integer, checked_mul(count, bits));
    if (pointer->integer >= TOO_LARGE / 4 || pointer->integer <= -(TOO_LARGE / 4))
        *pointer = value_doubted(value_of_pointer(pointer->storage, 0), DOUBT_UNDEFINED);
}

Access machine_locate(Machine *machine, const Window *window, Value *values, int64_t *indices) {
    Access access = {.indices = indices};
    for (;; window = window->inner) {
        const Excursion excursion = settle_indices(window, values, indices);
        if (access.moved_from)
            access.moved_outside = excursion.window != NULL;
        else if (!access.excursion.window)
            access.excursion = excursion;
        for (size_t axis = 0; axis < window->placement.rank; axis++)
            access.basis = value_resting_on(access.basis, values[axis]);
        if (!window->inner)
            break;
        if (window->map) {
            access.moved_from = checked_add(placement_number(&window->placement, indices), 1);
            apply_map(machine, window, values);
        } else {
            enter_region(window, values);
        }
    }
    access.window = window;
    access.dtype = dtype_element(window->buffer->dtype);
    access.groups = hash_groups(window, indices);
    access.place = value_resting_on(value_resting_on(window->data, window->basis), access.basis);
    advance(&access.place, placement_address(&window->placement, indices),
            dtype_total_bits(window->buffer->dtype));
    return access;
}

// The lanes of an access are those of its indices, each with the lanes of one element.
static Access locate_lane(Machine *machine, const Expr *expr, int lane, int64_t *indices) {
    const Buffer *buffer = expr->kind == EXPR_BUFFER ? expr->buffer : expr->access.buffer;
    const ExprList given = expr->kind == EXPR_BUFFER ? (ExprList){0} : expr->access.indices;
    const Window *window = machine_window(machine, buffer);
    const int element_lanes = machine_lanes(machine, buffer->dtype);
    Value values[LIMIT_RANK];
    for (size_t axis = 0; axis < window->placement.rank; axis++) {
        const Expr *index = axis < given.count ? given.items[axis] : NULL;
        if (index && index->kind == EXPR_RANGE)
            index = index->range.min;
        values[axis] =
            index ? machine_evaluate(machine, index, lane / element_lanes) : value_of_integer(0);
    }
    Access access = machine_locate(machine, window, values, indices);
    access.expr = expr;
    advance(&access.place, lane % element_lanes, access.dtype.bits);
    return access;
}

static bool is_active(Machine *machine, const Expr *expr, int lane) {
    const Expr *predicate = expr->access.predicate;
    if (!predicate)
        return true;
    const int sharing =
        machine_lanes(machine, expr->dtype) / machine_lanes(machine, predicate->dtype);
    bool holds;
    return machine_test(machine, predicate, sharing > 1 ? lane / sharing : lane, &holds) && holds;
}

Value machine_load(Machine *machine, const Expr *load, int lane) {
    const Value nothing = value_doubted(value_of_integer(0), DOUBT_DATA);
    if (!is_active(machine, load, lane))
        return nothing;
    int64_t indices[LIMIT_RANK];
    const Access access = locate_lane(machine, load, lane, indices);
    return machine->halted ? nothing : machine->observer->load(machine, &access);
}

// Every lane is read before any is written.
void machine_store(Machine *machine, const Expr *target, const Expr *value) {
    const int lanes = machine_lanes(machine, target->dtype);
    Value few[16];
    Value *values =
        (size_t)lanes <= COUNT_OF(few) ? few : ARENA_ARRAY(machine->arena, Value, (size_t)lanes);
    for (int lane = 0; lane < lanes; lane++)
        values[lane] = machine_evaluate(machine, value, lane);
    for (int lane = 0; lane < lanes && !machine->halted; lane++) {
        if (!is_active(machine, target, lane))
            continue;
        int64_t indices[LIMIT_RANK];
        const Access access = locate_lane(machine, target, lane, indices);
        if (machine->halted)
            return;
        machine->observer->store(machine, &access, values[lane]);
        machine->clock++;
    }
}

// An address outside the shape may be taken, but a layout does not say where it is.
Value machine_address(Machine *machine, const Expr *expr, int lane) {
    int64_t indices[LIMIT_RANK];
    const Access access = locate_lane(machine, expr, lane, indices);
    if (machine->observer->address && !machine->halted)
        machine->observer->address(machine, &access);
    const bool is_plain = access.window->placement.by_axis && !access.moved_from;
    return access.excursion.window && !is_plain ? value_doubted(access.place, DOUBT_UNDEFINED)
                                                : access.place;
}
