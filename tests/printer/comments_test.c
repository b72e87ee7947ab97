// Every comment is printed once, where a reader would look for it.
#include "tests/support/script.h"

static void expect_kept(const char *body) {
    const char *kernel =
        test_sprintf("@T.prim_func\ndef f(A: T.Buffer((4,), \"int32\")):\n%s", body);
    assert_text(test_reprint(kernel), kernel);
}

Test(comments, stay_with_their_lines) {
    expect_kept("    \"\"\"A docstring.\"\"\"  # beside it\n"
                "    # above the loop\n"
                "    for i in range(4):  # beside the loop\n"
                "        A[i] = 0  # beside the store\n"
                "        # at the end of the body\n"
                "    # at the end of the function\n");
}

Test(comments, stay_on_their_side_of_an_else) {
    expect_kept("    if A[0] > 0:  # then\n"
                "        A[1] = 0\n"
                "        # ends the first side\n"
                "    # before the else\n"
                "    else:  # else\n"
                "        A[2] = 0\n");
}

Test(comments, inside_a_statement_go_above_it) {
    assert_contains(test_reprint("@T.prim_func\ndef f(A: T.Buffer((4,), \"int32\")):\n"
                                 "    A[0] = T.max(\n"
                                 "        A[1],  # left\n"
                                 "        A[2],\n"
                                 "    )\n"),
                    "    # left\n    A[0] = T.max(A[1], A[2])\n");
}

Test(comments, of_a_docstring_take_the_line_endings_of_the_output) {
    assert_contains(test_reprint("@T.prim_func\r\ndef f():\r\n    \"\"\"One.\r\n    Two.\"\"\"\r\n"
                                 "    T.evaluate(1)\r\n"),
                    "    \"\"\"One.\n    Two.\"\"\"\n    T.evaluate(1)\n");
}
