// Two elements lie in one place when the differences d of their digits, not all zero, have
// sum(d * stride) = 0. Each digit runs along one axis, so the axes are searched one at a time; and
// a swizzle is a permutation, so it plays no part. The search takes the longest strides first, and
// tries only differences that the shorter ones can still cancel. For the layouts that people write,
// that leaves one or two at each level.
#include <stdlib.h>

#include "ir/layout/placement.h"

enum { SEARCH_STEPS = 1 << 20 };

// A digit that takes more than one value.
typedef struct {
    int64_t stride;  // made positive
    int64_t weight;  // what a step in that direction adds to the element's number
    int64_t largest; // value
    int64_t reach;   // of the shorter strides together
    Text axis;
} Term;

typedef struct {
    const Term *terms;
    size_t count;
    int64_t element_count;
    int64_t steps_left;
    Collision found;
} Search;

// `sum` is what the terms before `level` leave to cancel, and `pair` the two numbers so far.
static bool cancel(Search *search, size_t level, int64_t sum, Collision pair) {
    if (pair.first >= search->element_count || pair.second >= search->element_count)
        return false;
    if (sum == 0 && pair.first != pair.second) {
        search->found = pair;
        return true;
    }
    if (level == search->count)
        return false;
    const Term *term = &search->terms[level];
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
    const Term *a = left;
    const Term *b = right;
    const int order = text_compare(a->axis, b->axis);
    if (order != 0)
        return order;
    if (a->stride != b->stride)
        return a->stride > b->stride ? -1 : 1;
    return (llabs(a->weight) < llabs(b->weight)) - (llabs(a->weight) > llabs(b->weight));
}

// Each term at least doubles the weight, so there are fewer than 64.
static size_t collect_terms(const Placement *placement, int64_t count, Term *terms) {
    size_t found = 0;
    int64_t weight = 1;
    for (size_t i = placement->digit_count; i-- > 0 && weight < count;) {
        const Digit *digit = &placement->digits[i];
        const int64_t most = (count - 1) / weight;
        const bool slowest = i == 0 || digit->extent <= 0 || most < digit->extent;
        const int64_t largest = slowest ? most : digit->extent - 1;
        const int64_t sign = digit->stride < 0 ? -1 : 1;
        if (largest > 0)
            terms[found++] =
                (Term){checked_mul(sign, digit->stride), sign * weight, largest, 0, digit->axis};
        weight = slowest ? count : weight * digit->extent;
    }
    qsort(terms, found, sizeof *terms, by_axis_then_stride);
    return found;
}

// Returns false if the sums of a search could overflow.
static bool measure_reach(Term *terms, size_t count) {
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

    Term *terms = ARENA_ARRAY(arena, Term, placement->digit_count);
    const size_t count = collect_terms(placement, element_count, terms);
    CollisionVerdict verdict = COLLISION_NONE;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && text_equal(terms[end].axis, terms[start].axis))
            end++;
        Search search = {terms + start, end - start, element_count, SEARCH_STEPS, {0}};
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
