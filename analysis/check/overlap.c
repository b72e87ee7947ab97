// The digits of a buffer's placement say at once whether any two elements collide, and name a pair.
// If so, the search lists the first elements that each store writes, and then aims at that pair,
// which finds a collision that is millions of iterations in.
#include "analysis/check/overlap.h"

#include <inttypes.h>

#include "ir/layout/placement.h"

enum { WRITES_IN_ORDER = 512, SYMBOLIC_EXTENT = 1 << 20 };

typedef struct {
    const Buffer *buffer;
    Findings *findings;
    Placement placement;
    Collision pair;
    TextMap places; // that are written, each with the number of its element
    int writes_left;
    bool is_reported;
} Overlap;

static bool read_constant(const Expr *expr, int64_t *value) {
    *value = expr->kind == EXPR_INT ? expr->integer : 0;
    return expr->kind == EXPR_INT;
}

// Returns false if the place of an element depends on a variable. The first extent never counts.
static bool read_placement(Arena *arena, const Buffer *buffer, Placement *placement) {
    const Layout *layout = buffer_has_own_layout(buffer) ? buffer->layout : NULL;
    const size_t rank = buffer->shape.count, count = layout ? layout->shard.count : rank;
    *placement = (Placement){ARENA_ARRAY(arena, int64_t, rank),
                             rank,
                             ARENA_ARRAY(arena, Digit, count),
                             count,
                             .by_axis = !layout,
                             .swizzle = layout && layout->swizzled ? &layout->swizzle : NULL};
    bool is_constant = true;
    for (size_t axis = 0; axis < rank; axis++)
        if (!read_constant(buffer->shape.items[axis], &placement->shape[axis])) {
            placement->shape[axis] = SYMBOLIC_EXTENT;
            is_constant &= axis == 0;
        }
    for (size_t i = 0; i < count; i++) {
        Digit *digit = &placement->digits[i];
        *digit = (Digit){layout ? 0 : placement->shape[i], 0,
                         layout ? layout->shard.items[i].axis : MEMORY_AXIS};
        is_constant &= read_constant(
            layout ? layout->shard.items[i].stride : buffer->strides.items[i], &digit->stride);
        is_constant &= !layout || read_constant(layout->shard.items[i].extent, &digit->extent);
    }
    read_constant(buffer->elem_offset, &placement->elem_offset);
    return is_constant;
}

// The place of an element on every axis, as bytes that can be compared.
static Text element_place(Arena *arena, const Placement *placement, int64_t number) {
    int64_t *places = ARENA_ARRAY(arena, int64_t, placement->digit_count);
    for (size_t i = 0; i < placement->digit_count; i++)
        places[i] = placement_along(placement, placement->digits[i].axis, number);
    return (Text){(const char *)places, placement->digit_count * sizeof *places};
}

static void report_overlap(WitnessSearch *search, Overlap *overlap, int64_t earlier) {
    Arena *arena = &search->context->arena;
    const Placement *placement = &overlap->placement;
    const Text name = overlap->buffer->name;
    int64_t *first = ARENA_ARRAY(arena, int64_t, placement->rank);
    int64_t *second = ARENA_ARRAY(arena, int64_t, placement->rank);
    placement_indices(placement, earlier, first);
    placement_indices(placement, search->value, second);
    const Text message = arena_format(
        arena, "%.*s%s and %.*s%s are both written, and the %s both at address %" PRId64 "%s",
        TEXT_ARGS(name), indices_text(arena, first, placement->rank), TEXT_ARGS(name),
        indices_text(arena, second, placement->rank),
        placement->by_axis ? "strides put" : "layout puts", placement_address(placement, second),
        witness_text(search, (Text){0}));
    VECTOR_PUSH(arena, overlap->findings,
                (Finding){search->claim->site->expr->span, NULL, message.bytes});
    search->claim->site->is_faulty = overlap->is_reported = true;
}

static bool note_write(WitnessSearch *search, void *state) {
    Overlap *overlap = state;
    Arena *arena = &search->context->arena;
    const int64_t number = search->value;
    if (number >= 0 && number < placement_count(&overlap->placement)) {
        const Text place = element_place(arena, &overlap->placement, number);
        const int64_t *earlier = text_map_get(&overlap->places, place);
        if (!earlier)
            text_map_put(arena, &overlap->places, place, arena_copy(arena, &number, sizeof number));
        else if (*earlier != number)
            report_overlap(search, overlap, *earlier);
    }
    return overlap->is_reported || --overlap->writes_left <= 0;
}

static void search_store(WitnessSearch *search, Overlap *overlap, Claim claim) {
    overlap->writes_left = WRITES_IN_ORDER;
    if (search_claim(search, &claim, note_write, overlap) == OUTCOME_PROVED ||
        overlap->pair.verdict != COLLISION_FOUND)
        return;
    const int64_t elements[] = {overlap->pair.first, overlap->pair.second};
    for (size_t i = 0; i < COUNT_OF(elements) && !overlap->is_reported; i++) {
        claim.limit = expr_int(search->context, INT64_DTYPE, elements[i]);
        claim.relation = EXPR_EQ;
        overlap->writes_left = 1;
        search_claim(search, &claim, note_write, overlap);
    }
}

void find_overlaps(WitnessSearch *search, const Claims *claims, Findings *findings) {
    Arena *arena = &search->context->arena;
    PointerMap overlaps = {0};
    for (size_t i = 0; i < claims->claims.count; i++) {
        const Claim *claim = &claims->claims.items[i];
        if (claim->kind != CLAIM_OVERLAP || claim->site->is_faulty)
            continue;
        Overlap *overlap = pointer_map_get(&overlaps, claim->buffer);
        if (!overlap) {
            overlap = ARENA_NEW(arena, Overlap);
            *overlap = (Overlap){claim->buffer, findings, .pair.verdict = COLLISION_NONE};
            if (read_placement(arena, claim->buffer, &overlap->placement))
                overlap->pair = placement_collision(arena, &overlap->placement);
            pointer_map_put(arena, &overlaps, claim->buffer, overlap);
        }
        if (overlap->pair.verdict != COLLISION_NONE && !overlap->is_reported)
            search_store(search, overlap, *claim);
    }
}
