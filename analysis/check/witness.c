#include "analysis/check/witness.h"

#include <inttypes.h>

#include "ir/support/limits.h"

static bool is_evidence(const Witness *witness, Value value) {
    return value.doubts == 0 && (value.symbols & witness->guesses) == 0;
}

// `culprit` is what the finding is about, and is reported only once. The values of the loops follow
// the message, but for one that is the subject itself.
static __attribute__((format(printf, 5, 6))) Verdict report(Witness *witness, const void *culprit,
                                                            Span span, const Expr *subject,
                                                            const char *format, ...) {
    Arena *arena = witness->machine->arena;
    if (witness->machine->halted || pointer_map_get(&witness->reported, culprit))
        return VERDICT_CLOSED;
    pointer_map_put(arena, &witness->reported, culprit, culprit);
    va_list arguments;
    va_start(arguments, format);
    const Text fault = arena_vformat(arena, format, arguments);
    va_end(arguments);
    const Var *said = subject && subject->kind == EXPR_VAR ? subject->var : NULL;
    const char *situation = machine_situation(witness->machine, UINT32_MAX, said);
    const Text message = arena_format(arena, "%s%s", fault.bytes, situation);
    VECTOR_PUSH(arena, &witness->findings, (Finding){span, subject, message.bytes});
    return VERDICT_CLOSED;
}

// A part that was written elsewhere, as a named constant is, is shown by the whole that uses it.
static Span span_within(const Expr *part, const Expr *whole) {
    const bool inside = part->span.start >= whole->span.start && part->span.end <= whole->span.end;
    return inside && part->span.end > 0 ? part->span : whole->span;
}

void witness_overflow(Witness *witness, Value value) {
    const Overflow *overflow = value_overflow(value);
    if (overflow && is_evidence(witness, value_resting_on(overflow->left, overflow->right)))
        report(witness, overflow->expr, overflow->expr->span, overflow->expr,
               " = %" PRId64 ", which overflows %s", overflow->exact,
               dtype_name(dtype_element(overflow->expr->dtype)).text);
}

// "axis 1 of X has extent 4", or what else the index offends against.
static const char *describe_axis(Arena *arena, const Window *window, size_t axis, int64_t index) {
    const Text name = window->buffer->name;
    if (index < 0)
        return arena_format(arena, "axis %zu of %.*s starts at 0", axis, TEXT_ARGS(name)).bytes;
    return arena_format(arena, "axis %zu of %.*s has extent %" PRId64, axis, TEXT_ARGS(name),
                        window->placement.shape[axis])
        .bytes;
}

static bool has_known_extent(const Witness *witness, const Window *window, size_t axis) {
    const Expr *extent = window->buffer->shape.items[axis];
    return !extent->uses_buffer &&
           is_evidence(witness, machine_evaluate(witness->machine, extent, 0));
}

static bool is_proven(const Witness *witness, Excursion excursion) {
    return is_evidence(witness, excursion.index) &&
           has_known_extent(witness, excursion.window, excursion.axis);
}

// The machine gives the first index that is out of range. If made-up data put it there, a later
// one may still be at fault.
static Excursion proven_excursion(const Witness *witness, const Access *access) {
    Excursion excursion = access->excursion;
    const ExprList indices = access->expr->access.indices;
    if (is_proven(witness, excursion))
        return excursion;
    while (++excursion.axis < indices.count && !excursion.window->buffer->broadcasts) {
        const Expr *index = indices.items[excursion.axis];
        if (index->uses_buffer)
            continue;
        excursion.index = machine_evaluate(witness->machine, index, 0);
        const int64_t value = excursion.index.integer;
        if ((value < 0 || value >= excursion.window->placement.shape[excursion.axis]) &&
            is_proven(witness, excursion))
            return excursion;
    }
    return (Excursion){0};
}

// An access that leaves the parent of a matched buffer is the fault of the region.
Verdict witness_access(Witness *witness, const Access *access) {
    const Expr *expr = access->expr;
    if (value_overflow(access->basis)) {
        witness_overflow(witness, access->basis);
        return VERDICT_CLOSED;
    }
    const bool leaves =
        access->excursion.window && access->excursion.window->buffer == expr->access.buffer;
    const Excursion excursion = leaves ? proven_excursion(witness, access) : (Excursion){0};
    if (!excursion.window) {
        const bool is_hopeless =
            !is_evidence(witness, access->basis) && expr->access.indices.count == 1;
        return is_hopeless ? VERDICT_CLOSED : VERDICT_OPEN;
    }
    const Expr *index = expr->access.indices.items[excursion.axis];
    const int64_t value = excursion.index.integer;
    const char *axis =
        describe_axis(witness->machine->arena, excursion.window, excursion.axis, value);
    const char *verb = index->dtype.lanes == 1 ? " =" : " reaches";
    const bool is_number = index->kind == EXPR_INT;
    return report(witness, expr, span_within(index, expr), is_number ? NULL : index,
                  "%s %" PRId64 ", but %s", is_number ? "the index is" : verb, value, axis);
}

Verdict witness_region(Witness *witness, const Expr *region) {
    Machine *machine = witness->machine;
    const Window *window = machine_window(machine, region->access.buffer);
    for (size_t axis = 0; axis < region->access.indices.count; axis++) {
        const Expr *range = region->access.indices.items[axis];
        const Value min = machine_evaluate(machine, range->range.min, 0);
        const Value extent = machine_evaluate(machine, range->range.extent, 0);
        witness_overflow(witness, value_resting_on(min, extent));
        if (!is_evidence(witness, value_resting_on(min, extent)) || extent.integer <= 0 ||
            !has_known_extent(witness, window, axis))
            continue;
        const int64_t end = checked_add(min.integer, extent.integer);
        if (min.integer < 0 || end > window->placement.shape[axis])
            return report(witness, region, region->span, NULL,
                          "the region covers %" PRId64 ":%" PRId64 ", but %s", min.integer, end,
                          describe_axis(machine->arena, window, axis, min.integer));
    }
    return VERDICT_OPEN;
}

static int64_t whole_bytes(int64_t bits) {
    return bits / 8 + (bits % 8 > 0);
}

// Where a swizzle leaves the two sizes in doubt, the view has the benefit of it.
Verdict witness_view(Witness *witness, const Window *window) {
    const Buffer *view = window->buffer;
    const Storage *storage = window->data.storage;
    if (!storage->buffer || storage->bits == 0 || layout_foreign_axis(view->layout).length > 0)
        return VERDICT_CLOSED;
    const Window *owner = machine_window(witness->machine, storage->buffer);
    const Value basis = value_resting_on(window->basis, window->data);
    if (!is_evidence(witness, value_resting_on(basis, owner->basis)))
        return VERDICT_CLOSED;

    const int64_t bits = dtype_total_bits(view->dtype);
    const int64_t origin[LIMIT_RANK] = {0};
    const int64_t start = checked_add(
        window->data.integer, checked_mul(placement_address(&window->placement, origin), bits));
    const int64_t end = checked_add(window->data.integer,
                                    checked_mul(placement_span(&window->placement).least, bits));
    const int64_t size =
        checked_mul(placement_span(&owner->placement).most, dtype_total_bits(owner->buffer->dtype));
    if (placement_count(&window->placement) == 0 || end == TOO_LARGE)
        return VERDICT_OPEN;
    if (start < 0)
        return report(witness, view, view->span, NULL,
                      "%.*s starts %" PRId64 " bytes before the storage of %.*s",
                      TEXT_ARGS(view->name), whole_bytes(-start), TEXT_ARGS(storage->name));
    if (whole_bytes(end) > whole_bytes(size))
        return report(witness, view, view->span, NULL,
                      "%.*s needs %" PRId64 " bytes of the storage of %.*s, which has %" PRId64,
                      TEXT_ARGS(view->name), whole_bytes(end), TEXT_ARGS(storage->name),
                      whole_bytes(size));
    const bool moves = !expr_is_constant(view->elem_offset) || view->data->kind != EXPR_DATA;
    return moves || view->shape.count == 0 ? VERDICT_OPEN : VERDICT_CLOSED;
}

// The place of an element on every axis, as bytes that can be compared.
static Text place_of(Arena *arena, const Placement *placement, int64_t number) {
    int64_t *places = ARENA_ARRAY(arena, int64_t, placement->digit_count);
    for (size_t i = 0; i < placement->digit_count; i++)
        places[i] = placement_along(placement, placement->digits[i].axis, number);
    return (Text){(const char *)places, placement->digit_count * sizeof *places};
}

static Overlap *overlap_of(Witness *witness, const Window *window) {
    Arena *arena = witness->machine->arena;
    Overlap *overlap = pointer_map_get(&witness->overlaps, window->buffer);
    if (!overlap) {
        overlap = ARENA_NEW(arena, Overlap);
        overlap->pair = placement_collision(arena, &window->placement);
        pointer_map_put(arena, &witness->overlaps, window->buffer, overlap);
    }
    return overlap;
}

static const char *element_text(Arena *arena, const Window *window, int64_t number) {
    int64_t indices[LIMIT_RANK];
    placement_indices(&window->placement, number, indices);
    return arena_format(arena, "%.*s%s", TEXT_ARGS(window->buffer->name),
                        indices_text(arena, indices, window->placement.rank))
        .bytes;
}

// A buffer that is defined in a loop may have had other strides at the earlier store, so that place
// is worked out again.
Verdict witness_overlap(Witness *witness, const Access *store) {
    Arena *arena = witness->machine->arena;
    const Window *window = store->window;
    if (!is_evidence(witness, value_resting_on(window->basis, store->basis)))
        return VERDICT_CLOSED;
    Overlap *overlap = overlap_of(witness, window);
    if (overlap->pair.verdict == COLLISION_NONE)
        return VERDICT_CLOSED;
    if (store->excursion.window)
        return VERDICT_OPEN;

    const int64_t number = placement_number(&window->placement, store->indices);
    const Text place = place_of(arena, &window->placement, number);
    const int64_t *earlier = text_map_get(&overlap->places, place);
    if (!earlier)
        text_map_put(arena, &overlap->places, place, arena_copy(arena, &number, sizeof number));
    if (!earlier || *earlier == number ||
        !text_equal(place, place_of(arena, &window->placement, *earlier)))
        return VERDICT_OPEN;
    return report(witness, overlap, store->expr->span, NULL,
                  "%s and %s are both written, and the %s both at address %" PRId64,
                  element_text(arena, window, *earlier), element_text(arena, window, number),
                  window->placement.by_axis ? "strides put" : "layout puts",
                  placement_address(&window->placement, store->indices));
}
