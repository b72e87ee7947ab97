#include <criterion/criterion.h>
#include <criterion/redirect.h>

#include "ir/support/checked.h"
#include "ir/support/stack.h"
#include "tests/support/fixture.h"

static void exhaust(void *arena) {
    arena_allocate(arena, 1);
    out_of_memory();
}

static bool survives_an_inner_failure(Arena *arena, bool fails_too) {
    ON_OUT_OF_MEMORY return false;
    cr_assert_not(arena_guard(arena, exhaust, arena));
    cr_assert_null(arena->chunks);
    if (fails_too)
        out_of_memory();
    return true;
}

Test(memory, runs_out_to_the_innermost_guard) {
    Arena arena = {0};
    cr_assert(survives_an_inner_failure(&arena, false));
    cr_assert_not(survives_an_inner_failure(&arena, true));
}

Test(memory, ends_the_process_once_every_guard_is_left, .exit_code = 2,
     .init = cr_redirect_stderr) {
    survives_an_inner_failure(&(Arena){0}, false);
    out_of_memory();
}

static void fail_under_a_guard(void *survived) {
    *(bool *)survived = survives_an_inner_failure(&(Arena){0}, false);
}

Test(memory, has_guards_on_a_deep_stack) {
    DeepStack stack = {0};
    for (int round = 0; round < 2; round++) {
        bool survived = false;
        deep_stack_call(&stack, fail_under_a_guard, &survived);
        cr_assert(survived);
    }
    deep_stack_free(&stack);
}

Test(checked, arithmetic_stays_too_large) {
    cr_assert_eq(checked_add(checked_mul(3, -4), 5), -7);
    cr_assert_eq(checked_mul(checked_mul(INT64_C(1) << 32, INT64_C(1) << 31), 0), TOO_LARGE);
    cr_assert_eq(checked_add(checked_add(INT64_MIN, -1), -5), TOO_LARGE);
}

Test(diagnostics, cut_a_long_message_between_characters) {
    report_error(test_context(), (Span){0}, "x%s", test_repeat("é", 2000));
    assert_contains(test_messages(), "éé...\n");
    cr_assert_lt(strlen(test_messages()), 1100);
}
