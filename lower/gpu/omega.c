// An equation is first split into its digits, which settles most questions about tiles. Then
// unknowns are eliminated one by one, as long as that keeps exactly the integer solutions: through
// an equation, or by pairing the rows that have the unknown (Fourier and Motzkin). Each new row is
// divided by the common divisor of its coefficients, and its range rounded inwards. When no exact
// step is left, inexact ones may still show that there is no solution. Otherwise the narrowest row
// is tried at each of its values.
#include "lower/gpu/omega.h"

#include <stdlib.h>

enum { MOST_STEPS = 3000, WIDEST_SPLIT = 256 };

#define LARGEST_CONSTANT (INT64_C(1) << 60)

#define FOR_EACH_UNKNOWN(x, support)                                                               \
    for (uint64_t rest = (support), (x); rest && ((x) = (uint64_t)__builtin_ctzll(rest), true);    \
         rest &= rest - 1)

static int64_t coefficient_of(const Affine *sum, uint64_t x) {
    return sum->support >> x & 1 ? sum->coefficients[x] : 0;
}

static void add_multiple(System *system, Affine *sum, uint64_t x, int64_t amount) {
    amount += coefficient_of(sum, x);
    system->is_too_large |= llabs(amount) > INT32_MAX;
    sum->coefficients[x] = system->is_too_large ? 1 : (int32_t)amount;
    sum->support = amount ? sum->support | UINT64_C(1) << x : sum->support & ~(UINT64_C(1) << x);
}

void affine_add(System *system, Affine *sum, const Affine *other, int64_t scale) {
    int64_t product;
    system->is_too_large |= scale > INT32_MAX || scale < -INT32_MAX ||
                            __builtin_mul_overflow(other->constant, scale, &product) ||
                            product > LARGEST_CONSTANT || product < -LARGEST_CONSTANT ||
                            sum->constant > LARGEST_CONSTANT || sum->constant < -LARGEST_CONSTANT;
    if (system->is_too_large)
        return;
    sum->constant += other->constant * scale;
    FOR_EACH_UNKNOWN(x, other->support)
    add_multiple(system, sum, x, other->coefficients[x] * scale);
}

void system_add_unknown(System *system, Affine *sum) {
    affine_set(sum, 0);
    system->is_too_large |= system->unknown_count == MOST_UNKNOWNS;
    if (!system->is_too_large)
        add_multiple(system, sum, (uint64_t)system->unknown_count++, 1);
}

void affine_copy(Affine *to, const Affine *from) {
    to->support = from->support;
    to->constant = from->constant;
    FOR_EACH_UNKNOWN(x, from->support)
    to->coefficients[x] = from->coefficients[x];
}

static void copy_row(Row *to, const Row *from) {
    to->range = from->range;
    affine_copy(&to->sum, &from->sum);
    to->sum.constant = 0;
}

void system_require(System *system, const Affine *sum, Bounds range) {
    system->is_too_large |= system->count == MOST_ROWS / 4;
    if (system->is_too_large)
        return;
    Row *row = &system->rows[system->count++];
    affine_set(&row->sum, 0);
    affine_add(system, &row->sum, sum, 1);
    row->range = bounds_add_scaled(range, bounds_exactly(sum->constant), -1);
    row->sum.constant = 0;
}

static void find_bounds(const System *system, Bounds *bounds) {
    for (int x = 0; x < system->unknown_count; x++)
        bounds[x] = NO_BOUNDS;
    for (size_t i = 0; i < system->count; i++) {
        const Row *row = &system->rows[i];
        const int x = row->sum.support ? __builtin_ctzll(row->sum.support) : 0;
        if (row->sum.support == UINT64_C(1) << x && row->sum.coefficients[x] == 1)
            bounds[x] = bounds_intersect(bounds[x], row->range);
    }
}

Bounds system_range(const System *system, const Affine *sum) {
    Bounds bounds[MOST_UNKNOWNS], range = bounds_exactly(sum->constant);
    find_bounds(system, bounds);
    FOR_EACH_UNKNOWN(x, sum->support)
    range = bounds_add_scaled(range, bounds[x], sum->coefficients[x]);
    return range;
}

// One branch of the search. Its rows have no constant, a positive first coefficient and no common
// divisor, and no two have the same sum.
typedef struct {
    System system;
    size_t room;
    int *steps_left;
    bool is_empty; // it has no solution
} Subproblem;

static void normalize(Row *row) {
    int64_t divisor = 0;
    FOR_EACH_UNKNOWN(x, row->sum.support)
    if (divisor != 1)
        divisor = divisor ? common_divisor(divisor, row->sum.coefficients[x])
                          : llabs(row->sum.coefficients[x]);
    const int64_t sign = row->sum.coefficients[__builtin_ctzll(row->sum.support)] < 0 ? -1 : 1;
    if (divisor == 1 && sign == 1)
        return;
    FOR_EACH_UNKNOWN(x, row->sum.support)
    row->sum.coefficients[x] = (int32_t)(row->sum.coefficients[x] / divisor * sign);
    const Bounds range = bounds_add_scaled(bounds_exactly(0), row->range, sign);
    row->range.min = range.min == INT64_MIN ? INT64_MIN : -floor_quotient(-range.min, divisor);
    row->range.max = range.max == INT64_MAX ? INT64_MAX : floor_quotient(range.max, divisor);
}

static bool sums_equal(const Affine *a, const Affine *b) {
    if (a->support != b->support)
        return false;
    FOR_EACH_UNKNOWN(x, a->support)
    if (a->coefficients[x] != b->coefficients[x])
        return false;
    return true;
}

static void add_row(Subproblem *search, Row *row) {
    System *system = &search->system;
    if (system->is_too_large || (row->range.min == INT64_MIN && row->range.max == INT64_MAX))
        return;
    if (!row->sum.support) {
        search->is_empty |= row->range.min > 0 || row->range.max < 0;
        return;
    }
    normalize(row);
    size_t i = 0;
    while (i < system->count && !sums_equal(&system->rows[i].sum, &row->sum))
        i++;
    if (i == search->room) {
        system->is_too_large = true;
        return;
    }
    if (i == system->count)
        copy_row(&system->rows[system->count++], row);
    Bounds *range = &system->rows[i].range;
    range->min = range->min > row->range.min ? range->min : row->range.min;
    range->max = range->max < row->range.max ? range->max : row->range.max;
    search->is_empty |= range->min > range->max;
}

enum { MOST_TAKEN = 24 };

typedef struct {
    Row items[MOST_TAKEN];
    size_t count;
} Taken;

// Removes the rows that have the unknown.
static void take_rows(Subproblem *search, uint64_t x, Taken *taken) {
    System *system = &search->system;
    taken->count = 0;
    for (size_t i = system->count; i-- > 0;) {
        if (!(system->rows[i].sum.support >> x & 1))
            continue;
        system->is_too_large |= taken->count == MOST_TAKEN;
        if (system->is_too_large)
            return;
        copy_row(&taken->items[taken->count++], &system->rows[i]);
        copy_row(&system->rows[i], &system->rows[--system->count]);
    }
}

// Adds what follows from two rows without the unknown.
static void add_pair(Subproblem *search, uint64_t x, const Row *first, const Row *second) {
    const int64_t a = first->sum.coefficients[x], b = second->sum.coefficients[x];
    Row row;
    affine_set(&row.sum, 0);
    affine_add(&search->system, &row.sum, &first->sum, b);
    affine_add(&search->system, &row.sum, &second->sum, -a);
    row.range =
        bounds_add_scaled(bounds_add_scaled(bounds_exactly(0), first->range, b), second->range, -a);
    add_row(search, &row);
}

static void eliminate(Subproblem *search, uint64_t x) {
    Taken taken;
    take_rows(search, x, &taken);
    for (size_t i = 0; i < taken.count; i++)
        for (size_t j = 0; j < i; j++)
            add_pair(search, x, &taken.items[i], &taken.items[j]);
}

// With a coefficient of 1, the equation gives an unknown's value. Otherwise that unknown is
// replaced by one for which the other coefficients are remainders, as in Euclid's algorithm.
static void use_equation(Subproblem *search, const Row *row) {
    Row equation;
    copy_row(&equation, row);
    uint64_t x = (uint64_t)__builtin_ctzll(equation.sum.support);
    FOR_EACH_UNKNOWN(y, equation.sum.support)
    if (llabs(equation.sum.coefficients[y]) < llabs(equation.sum.coefficients[x]))
        x = y;
    const int64_t pivot = equation.sum.coefficients[x];
    Taken taken;
    take_rows(search, x, &taken);
    for (size_t i = 0; i < taken.count; i++) {
        Row *other = &taken.items[i];
        if (llabs(pivot) == 1) {
            add_pair(search, x, other, &equation);
            continue;
        }
        FOR_EACH_UNKNOWN(y, equation.sum.support & ~(UINT64_C(1) << x))
        add_multiple(&search->system, &other->sum, y,
                     -(equation.sum.coefficients[y] / pivot) * other->sum.coefficients[x]);
        add_row(search, other);
    }
}

// An equation between numbers written in digits holds digit by digit: if the small terms cannot
// make up a multiple of the large ones' common divisor, it becomes two. Returns whether it did.
static bool split_equation(Subproblem *search, Row *equation, const Bounds *bounds) {
    uint64_t order[MOST_UNKNOWNS];
    int64_t divisors[MOST_UNKNOWNS + 1];
    const int32_t *coefficients = equation->sum.coefficients;
    size_t count = 0;
    FOR_EACH_UNKNOWN(x, equation->sum.support) {
        size_t at = count++;
        for (; at > 0 && abs(coefficients[order[at - 1]]) > abs(coefficients[x]); at--)
            order[at] = order[at - 1];
        order[at] = x;
    }
    divisors[count] = 0;
    for (size_t i = count; i-- > 0;)
        divisors[i] =
            divisors[i + 1] == 1 ? 1 : common_divisor(divisors[i + 1], coefficients[order[i]]);
    Bounds reach = bounds_exactly(0);
    uint64_t small = 0;
    for (size_t i = 0; i + 1 < count && bounds_are_finite(reach); i++) {
        reach = bounds_add_scaled(reach, bounds[order[i]], coefficients[order[i]]);
        small |= UINT64_C(1) << order[i];
        const int64_t divisor = divisors[i + 1], total = equation->range.min;
        if (divisor == 1 || reach.min < -LARGEST_CONSTANT || reach.max > LARGEST_CONSTANT)
            continue;
        const int64_t value = reach.min + floor_remainder(total - reach.min, divisor);
        if (value + divisor <= reach.max)
            continue;
        Row low, high;
        copy_row(&low, equation);
        copy_row(&high, equation);
        copy_row(equation, &search->system.rows[--search->system.count]);
        low.sum.support = small;
        low.range = bounds_exactly(value);
        high.sum.support &= ~small;
        high.range = bounds_exactly(total - value);
        search->is_empty |= value > reach.max;
        add_row(search, &low);
        add_row(search, &high);
        return true;
    }
    return false;
}

// Splits an equation or else uses the shortest. Returns false if there is none.
static bool reduce_equations(Subproblem *search) {
    System *system = &search->system;
    Row *shortest = NULL;
    int least = MOST_UNKNOWNS + 1;
    for (size_t i = 0; i < system->count; i++) {
        Row *row = &system->rows[i];
        const int length =
            row->range.min == row->range.max ? __builtin_popcountll(row->sum.support) : least;
        if (length < least)
            shortest = row, least = length;
    }
    if (shortest && least > 2) {
        Bounds bounds[MOST_UNKNOWNS];
        find_bounds(system, bounds);
        for (size_t i = 0; i < system->count; i++)
            if (system->rows[i].range.min == system->rows[i].range.max &&
                llabs(system->rows[i].range.min) < LARGEST_CONSTANT &&
                split_equation(search, &system->rows[i], bounds))
                return true;
    }
    if (shortest)
        use_equation(search, shortest);
    return shortest != NULL;
}

static uint64_t width_of(const Row *row) {
    return bounds_are_finite(row->range) ? (uint64_t)row->range.max - (uint64_t)row->range.min
                                         : UINT64_MAX;
}

// What eliminating an unknown would take.
typedef struct {
    int rows;
    int steep[2]; // the rows that bound it from below and from above with a coefficient other than
                  // 1
    int steep_rows;
    bool has_gaps; // a row is too narrow for its coefficient, so that it says more than its ends do
} Tally;

static bool is_exact(const Tally *tally) {
    return !tally->has_gaps && (tally->steep_rows <= 1 || !tally->steep[0] || !tally->steep[1]);
}

static void tally_row(Tally *tally, const Row *row, int64_t coefficient) {
    tally->rows++;
    if (llabs(coefficient) == 1)
        return;
    tally->steep_rows++;
    tally->steep[coefficient < 0] += row->range.min != INT64_MIN;
    tally->steep[coefficient > 0] += row->range.max != INT64_MAX;
    tally->has_gaps |= width_of(row) < (uint64_t)llabs(coefficient) - 1;
}

// The exact one in the fewest rows or, if there is none, any in the fewest.
static uint64_t choose_unknown(const System *system, bool *exact) {
    Tally tallies[MOST_UNKNOWNS];
    memset(tallies, 0, (size_t)system->unknown_count * sizeof *tallies);
    uint64_t present = 0;
    for (size_t i = 0; i < system->count; i++) {
        const Row *row = &system->rows[i];
        present |= row->sum.support;
        FOR_EACH_UNKNOWN(x, row->sum.support)
        tally_row(&tallies[x], row, row->sum.coefficients[x]);
    }
    uint64_t best = 0;
    int least = INT32_MAX;
    FOR_EACH_UNKNOWN(x, present) {
        const int cost = tallies[x].rows + (is_exact(&tallies[x]) ? 0 : MOST_ROWS);
        if (cost < least)
            best = x, least = cost;
    }
    *exact = least < MOST_ROWS;
    return best;
}

// Drops the bounds of unknowns that nothing else has, and returns the narrowest row that is left.
static Row *tidy(System *system) {
    uint64_t coupled = 0;
    for (size_t i = 0; i < system->count; i++) {
        const uint64_t support = system->rows[i].sum.support;
        coupled |= support & (support - 1) ? support : 0;
    }
    for (size_t i = system->count; i-- > 0;)
        if (!(system->rows[i].sum.support & coupled))
            copy_row(&system->rows[i], &system->rows[--system->count]);
    Row *narrowest = system->count ? system->rows : NULL;
    for (size_t i = 1; i < system->count; i++)
        if (width_of(&system->rows[i]) < width_of(narrowest))
            narrowest = &system->rows[i];
    return narrowest;
}

// A copy, in the memory after the rows.
static Subproblem fork_search(const Subproblem *search) {
    Subproblem copy = *search;
    copy.system.rows += search->system.count;
    copy.system.count = 0;
    copy.room -= search->system.count;
    for (size_t i = 0; i < search->system.count; i++) {
        Row row;
        copy_row(&row, &search->system.rows[i]);
        add_row(&copy, &row);
    }
    return copy;
}

static Solution run(Subproblem *search, bool may_be_inexact);

static Solution split(Subproblem *search, Row *row) {
    Subproblem relaxed = fork_search(search);
    if (run(&relaxed, true) == SOLUTION_NONE)
        return SOLUTION_NONE;
    if (width_of(row) > WIDEST_SPLIT)
        return SOLUTION_UNKNOWN;
    const Bounds range = row->range;
    for (int64_t value = range.min; value <= range.max; value++) {
        row->range = bounds_exactly(value);
        Subproblem branch = fork_search(search);
        const Solution solution = run(&branch, false);
        if (solution != SOLUTION_NONE)
            return solution;
    }
    return SOLUTION_NONE;
}

static Solution run(Subproblem *search, bool may_be_inexact) {
    while (!search->is_empty && !search->system.is_too_large && (*search->steps_left)-- > 0) {
        if (reduce_equations(search))
            continue;
        Row *narrowest = tidy(&search->system);
        if (!narrowest)
            return SOLUTION_EXISTS;
        bool exact;
        const uint64_t x = choose_unknown(&search->system, &exact);
        if (!exact && !may_be_inexact)
            return split(search, narrowest);
        eliminate(search, x);
    }
    return search->is_empty ? SOLUTION_NONE : SOLUTION_UNKNOWN;
}

Solution system_solve(const System *system) {
    int steps_left = MOST_STEPS;
    Subproblem search = fork_search(&(Subproblem){*system, MOST_ROWS, &steps_left, false});
    return run(&search, false);
}
