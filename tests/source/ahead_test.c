// A large file gives the same text and the same messages on any number of threads.
#include "tests/support/command.h"

// Several batches of kernels, out of order. Every thousandth has `odd` in it.
static void write_module(const char *odd) {
    Writer out = {0};
    write_string(&out, "@I.ir_module\nclass Module:\n");
    for (int i = 0; i < 3000; i++)
        write_format(&out,
                     "    @T.prim_func\n    def f%d(A: T.Buffer((8,), 'int32')):\n"
                     "        # %s\n        A[0]=%d\n        %s\n",
                     i * 7 % 3001, test_repeat("padding ", 100), i,
                     i % 1000 == 999 ? odd : "A[1]=0");
    scratch_write("large.tir", test_take(&out));
}

static const char *outcome(const char *command, int jobs) {
    return run(test_sprintf("cp large.tir f.tir; irc %s -j%d f.tir 2>&1; echo $?; cksum f.tir",
                            command, jobs),
               NULL)
        .out;
}

static const char *same_on_threads(const char *command) {

    const char *alone = outcome(command, 1);
    cr_assert(strcmp(outcome(command, 3), alone) == 0);
    return alone;
}

Test(ahead, prints_what_one_thread_would) {
    write_module("A[2]=0");
    assert_contains(same_on_threads("fmt"), "A[0] = 2999\n");
}

Test(ahead, leaves_errors_to_their_turn) {
    write_module("A[2] = missing");
    assert_contains(same_on_threads("fmt"), "'missing' is not defined");
}

Test(ahead, keeps_a_kernel_that_would_lose_something) {
    write_module("A[2] = 4 * 1024");
    assert_contains(same_on_threads("fmt -w"), "2997 kernels formatted");
}
