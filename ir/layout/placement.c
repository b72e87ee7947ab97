#include "ir/layout/placement.h"

#include <inttypes.h>
#include <stdlib.h>

void placement_make_row_major(Placement *placement) {
    int64_t stride = 1;
    for (size_t axis = placement->rank; axis-- > 0;) {
        placement->digits[axis] = (Digit){placement->shape[axis], stride, MEMORY_AXIS};
        stride = checked_mul(stride, placement->shape[axis]);
    }
}

int64_t placement_count(const Placement *placement) {
    int64_t count = 1;
    for (size_t axis = 0; axis < placement->rank; axis++) {
        if (placement->shape[axis] <= 0)
            return 0;
        count = checked_mul(count, placement->shape[axis]);
    }
    return count;
}

int64_t placement_number(const Placement *placement, const int64_t *indices) {
    int64_t number = 0;
    for (size_t axis = 0; axis < placement->rank; axis++)
        number = checked_add(checked_mul(number, placement->shape[axis]), indices[axis]);
    return number;
}

// Takes the fastest digit off a number. The slowest digit is whatever is left, however large.
static int64_t take_digit(int64_t *number, int64_t extent, bool slowest) {
    const int64_t whole = *number;
    if (slowest || extent <= 0) {
        *number = 0;
        return whole;
    }
    *number = whole / extent;
    return whole % extent;
}

void placement_indices(const Placement *placement, int64_t number, int64_t *indices) {
    for (size_t axis = placement->rank; axis-- > 0;)
        indices[axis] = take_digit(&number, placement->shape[axis], axis == 0);
}

int64_t placement_along(const Placement *placement, Text axis, int64_t number) {
    if (number == TOO_LARGE)
        return TOO_LARGE;
    int64_t place = 0;
    for (size_t i = placement->digit_count; i-- > 0;) {
        const Digit *digit = &placement->digits[i];
        const int64_t value = take_digit(&number, digit->extent, i == 0);
        if (text_equal(digit->axis, axis))
            place = checked_add(place, checked_mul(value, digit->stride));
    }
    return place;
}

static int64_t swizzled(const Swizzle *swizzle, int64_t address) {
    if (!swizzle || address == TOO_LARGE)
        return address;
    const uint64_t low = (uint64_t)address & (((uint64_t)1 << swizzle->per_element) - 1);
    const uint64_t mask = ((uint64_t)1 << swizzle->swizzle_len) - 1;
    uint64_t high = (uint64_t)(address >> swizzle->per_element);
    high ^=
        swizzle->inner ? (high >> swizzle->atom_len) & mask : (high & mask) << swizzle->atom_len;
    return (int64_t)(high << swizzle->per_element | low);
}

int64_t placement_address(const Placement *placement, const int64_t *indices) {
    int64_t place = 0;
    if (placement->by_axis) {
        for (size_t axis = 0; axis < placement->rank; axis++)
            place = checked_add(place, checked_mul(indices[axis], placement->digits[axis].stride));
    } else {
        place = placement_along(placement, MEMORY_AXIS, placement_number(placement, indices));
    }
    place = swizzled(placement->swizzle, checked_add(place, placement->tile_offset));
    return checked_add(place, placement->elem_offset);
}

// A number below the last shares some leading digits with it, has a smaller one next, and is free
// after that. So the furthest element is the last one, or the best of one candidate for each digit.
int64_t placement_furthest(const Placement *placement) {
    const int64_t count = placement_count(placement);
    if (count == 0 || count == TOO_LARGE)
        return count;
    int64_t best = count - 1;
    int64_t leading = count - 1;
    int64_t weight = 1;
    int64_t free_part = 0;
    for (size_t i = placement->digit_count; i-- > 0 && leading > 0;) {
        const Digit *digit = &placement->digits[i];
        const int64_t value = take_digit(&leading, digit->extent, i == 0);
        const bool rises = digit->stride > 0 && text_equal(digit->axis, MEMORY_AXIS);
        const int64_t candidate =
            (leading * digit->extent + (rises ? value - 1 : 0)) * weight + free_part;
        if (value > 0 && placement_along(placement, MEMORY_AXIS, candidate) >
                             placement_along(placement, MEMORY_AXIS, best))
            best = candidate;
        if (leading > 0) {
            free_part += rises ? (digit->extent - 1) * weight : 0;
            weight *= digit->extent;
        }
    }
    return best;
}

SpanBounds placement_span(const Placement *placement) {
    if (placement_count(placement) == 0)
        return (SpanBounds){0, 0};
    const int64_t last = placement_along(placement, MEMORY_AXIS, placement_furthest(placement));
    const int64_t end = checked_add(checked_add(last, placement->tile_offset), 1);
    SpanBounds span = {end, end};
    const Swizzle *swizzle = placement->swizzle;
    if (swizzle && swizzle->swizzle_len > 0 && end > 0 && end != TOO_LARGE) {
        // A swizzle moves an address only within an aligned block of this size.
        const int bits =
            swizzle->per_element + swizzle->swizzle_len + (swizzle->inner ? 0 : swizzle->atom_len);
        const int64_t block = (int64_t)1 << (bits < 62 ? bits : 62);
        span.least = (end - 1) / block * block + 1;
        span.most = checked_add(span.least - 1, block);
        if (end == span.most && placement_count(placement) == end)
            span.least = end;
    }
    return (SpanBounds){checked_add(span.least, placement->elem_offset),
                        checked_add(span.most, placement->elem_offset)};
}

const char *indices_text(Arena *arena, const int64_t *indices, size_t rank) {
    const char *text = "";
    for (size_t axis = 0; axis < rank; axis++)
        text = arena_format(arena, "%s%s%" PRId64, text, axis ? ", " : "", indices[axis]).bytes;
    return arena_format(arena, "[%s]", rank ? text : "()").bytes;
}

// Two elements lie in one place when the differences d of their digits, not all zero, have
// sum(d * stride) = 0. Each digit runs along one axis, so the axes are searched one at a time; and
// a swizzle is a permutation, so it plays no part. The search takes the longest strides first, and
// tries only differences that the shorter ones can still cancel. For the layouts that people write,
// that leaves one or two at each level.

enum { SEARCH_STEPS = 1 << 20 };

// A digit that takes more than one value.
typedef struct {
    int64_t stride;  // made positive
    int64_t weight;  // what a step in that direction adds to the element's number
    int64_t largest; // value
    int64_t reach;   // of the shorter strides together
    Text axis;
} CollisionTerm;

typedef struct {
    const CollisionTerm *terms;
    size_t count;
    int64_t element_count;
    int64_t steps_left;
    Collision found;
} CollisionSearch;

// `sum` is what the terms before `level` leave to cancel, and `pair` the two numbers so far.
static bool cancel(CollisionSearch *search, size_t level, int64_t sum, Collision pair) {
    if (pair.first >= search->element_count || pair.second >= search->element_count)
        return false;
    if (sum == 0 && pair.first != pair.second) {
        search->found = pair;
        return true;
    }
    if (level == search->count)
        return false;
    const CollisionTerm *term = &search->terms[level];
    const int64_t step = term->stride ? term->stride : 1;
    const int64_t below = (-term->reach - sum) / step;
    const int64_t above = term->stride ? (term->reach - sum) / step : 1;
    const int64_t least = pair.first == pair.second ? 0 : -term->largest;
    for (int64_t d = below > least ? below : least; d <= above && d <= term->largest; d++) {
        if (--search->steps_left < 0)
            return false;
        Collision next = pair;
        const int64_t move = d * term->weight;
        *(move > 0 ? &next.second : &next.first) += llabs(move);
        if (cancel(search, level + 1, sum + d * term->stride, next))
            return true;
    }
    return false;
}

static int by_axis_then_stride(const void *left, const void *right) {
    const CollisionTerm *a = left;
    const CollisionTerm *b = right;
    const int order = text_compare(a->axis, b->axis);
    if (order != 0)
        return order;
    if (a->stride != b->stride)
        return a->stride > b->stride ? -1 : 1;
    return (llabs(a->weight) < llabs(b->weight)) - (llabs(a->weight) > llabs(b->weight));
}

// Each term at least doubles the weight, so there are fewer than 64.
static size_t collect_terms(const Placement *placement, int64_t count, CollisionTerm *terms) {
    size_t found = 0;
    int64_t weight = 1;
    for (size_t i = placement->digit_count; i-- > 0 && weight < count;) {
        const Digit *digit = &placement->digits[i];
        const int64_t most = (count - 1) / weight;
        const bool slowest = i == 0 || digit->extent <= 0 || most < digit->extent;
        const int64_t largest = slowest ? most : digit->extent - 1;
        const int64_t sign = digit->stride < 0 ? -1 : 1;
        if (largest > 0)
            terms[found++] = (CollisionTerm){checked_mul(sign, digit->stride), sign * weight,
                                             largest, 0, digit->axis};
        weight = slowest ? count : weight * digit->extent;
    }
    qsort(terms, found, sizeof *terms, by_axis_then_stride);
    return found;
}

// Returns false if the sums of a search could overflow.
static bool measure_reach(CollisionTerm *terms, size_t count) {
    int64_t reach = 0;
    for (size_t i = count; i-- > 0;) {
        terms[i].reach = reach;
        reach = checked_add(reach, checked_mul(terms[i].largest, terms[i].stride));
    }
    return reach < TOO_LARGE / 4;
}

Collision placement_collision(Arena *arena, const Placement *placement) {
    const int64_t element_count = placement_count(placement);
    if (element_count >= TOO_LARGE / 4)
        return (Collision){.verdict = COLLISION_UNDECIDED};
    if (placement->digit_count == 0 && element_count > 1)
        return (Collision){COLLISION_FOUND, 0, 1};

    CollisionTerm *terms = ARENA_ARRAY(arena, CollisionTerm, placement->digit_count);
    const size_t count = collect_terms(placement, element_count, terms);
    CollisionVerdict verdict = COLLISION_NONE;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && text_equal(terms[end].axis, terms[start].axis))
            end++;
        CollisionSearch search = {terms + start, end - start, element_count, SEARCH_STEPS, {0}};
        const bool fits = measure_reach(terms + start, end - start);
        if (fits && cancel(&search, 0, 0, (Collision){.verdict = COLLISION_FOUND})) {
            const Collision pair = search.found;
            return pair.first < pair.second ? pair
                                            : (Collision){pair.verdict, pair.second, pair.first};
        }
        if (!fits || search.steps_left < 0)
            verdict = COLLISION_UNDECIDED;
    }
    return (Collision){.verdict = verdict};
}
