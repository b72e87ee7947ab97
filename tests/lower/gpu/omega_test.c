#include "lower/gpu/omega.h"

#include "tests/support/dice.h"
#include "tests/support/fixture.h"

enum { UNKNOWNS = 4, LARGEST = 6 };

static bool satisfies(const System *system, const int64_t *point) {
    for (size_t i = 0; i < system->count; i++) {
        const Row *row = &system->rows[i];
        int64_t value = 0;
        for (int x = 0; x < UNKNOWNS; x++)
            value += row->sum.support >> x & 1 ? row->sum.coefficients[x] * point[x] : 0;
        if (value < row->range.min || value > row->range.max)
            return false;
    }
    return true;
}

static bool has_solution(const System *system, int64_t *point, int x) {
    if (x == UNKNOWNS)
        return satisfies(system, point);
    for (point[x] = -1; point[x] <= LARGEST; point[x]++)
        if (has_solution(system, point, x + 1))
            return true;
    return false;
}

static System random_system(Dice *dice) {
    System system = {.rows = ARENA_ARRAY(&test_context()->arena, Row, MOST_ROWS)};
    Affine unknowns[UNKNOWNS], sum;
    for (int x = 0; x < UNKNOWNS; x++) {
        system_add_unknown(&system, &unknowns[x]);
        system_require(&system, &unknowns[x], (Bounds){-roll(dice, 0, 1), roll(dice, 1, LARGEST)});
    }
    for (int rows = roll(dice, 1, 4); rows > 0; rows--) {
        affine_set(&sum, roll(dice, -20, 20));
        for (int x = 0; x < UNKNOWNS; x++)
            affine_add(&system, &sum, &unknowns[x], one_in(dice, 4) ? 0 : roll(dice, -9, 9));
        const int64_t max = one_in(dice, 4) ? INT64_MAX : roll(dice, 0, 3);
        system_require(&system, &sum, (Bounds){one_in(dice, 4) ? INT64_MIN : 0, max});
    }
    return system;
}

Test(omega, agrees_with_trying_every_point) {
    uint64_t answers[SOLUTION_EXISTS + 1] = {0};
    const uint64_t seeds = seed_count(3000);
    for (uint64_t seed = 0; seed < seeds; seed++) {
        test_reset();
        const System system = random_system(&(Dice){seed, 0});
        const Solution solution = system_solve(&system);
        answers[solution]++;
        if (solution != SOLUTION_UNKNOWN)
            cr_assert_eq(solution == SOLUTION_EXISTS,
                         has_solution(&system, (int64_t[UNKNOWNS]){0}, 0), "seed %d", (int)seed);
    }
    cr_assert_gt(answers[SOLUTION_NONE], seeds / 5);
    cr_assert_gt(answers[SOLUTION_EXISTS], seeds / 5);
    cr_assert_lt(answers[SOLUTION_UNKNOWN], seeds / 100);
}

Test(omega, says_nothing_of_numbers_that_do_not_fit) {
    System system = {.rows = ARENA_ARRAY(&test_context()->arena, Row, MOST_ROWS)};
    Affine x, sum;
    system_add_unknown(&system, &x);
    affine_set(&sum, 1);
    affine_add(&system, &sum, &x, INT64_C(1) << 32);
    system_require(&system, &sum, bounds_exactly(0));
    cr_assert_eq(system_solve(&system), SOLUTION_UNKNOWN);
}
