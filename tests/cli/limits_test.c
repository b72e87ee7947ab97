// Input at a limit goes through every command, on the usual stack. Past it, it is refused by name.
#include "ir/support/limits.h"
#include "tests/support/command.h"

static const char *kernel_that_stores(const char *value) {
    return test_sprintf(
        "@T.prim_func\ndef f(A: T.Buffer((4,), \"int32\"), x: T.int32):\n    A[0] = %s\n", value);
}

static void assert_refused(const char *command, const char *input, const char *reason) {
    const Exit result = run(command, input);
    cr_assert_eq(result.status, 2);
    assert_text(result.out, "");
    assert_contains(result.err, reason);
}

Test(limits, a_sum_at_the_limit_needs_no_more_stack_than_a_worker_has) {
    const char *sum = test_sprintf("%sx", test_repeat("x + ", LIMIT_EXPRESSION_DEPTH - 1));
    scratch_write("d/a.tir", kernel_that_stores(sum));
    scratch_write("d/b.tir", kernel_that_stores(sum));
    const char *const commands[] = {"parse -q",       "parse --json", "fmt",
                                    "lower --verify", "hash",         "fmt -w"};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const Exit result = run(test_sprintf("irc %s -j 2 d >/dev/null", commands[i]), NULL);
        cr_assert_eq(result.status, 0, "%s: %s", commands[i], result.err);
    }
}

Test(limits, deeper_text_is_refused) {
    assert_refused("irc fmt", kernel_that_stores(test_sprintf("%sx", test_repeat("x + ", 100000))),
                   "10000");
    assert_refused("irc fmt", kernel_that_stores(test_repeat("(", 100000)), "200");
}

Test(limits, a_file_past_the_limit_is_not_read) {
    assert_refused("truncate -s 1025M big.tir && irc fmt big.tir", NULL, "1 GiB");
}
