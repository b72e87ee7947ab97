#include "ir/layout/placement.h"

#include <inttypes.h>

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
