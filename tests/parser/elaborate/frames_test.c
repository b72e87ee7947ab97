// A clause of a block runs before the body, even where it is written below a statement.
#include "tests/support/cases.h"

static const char HEAD[] = "@T.prim_func(s_tir=True)\ndef f(A: T.Buffer((8,), 'int32')):";

#define AFTER_BINDING(clause)                                                                      \
    "with T.sblock('b'):\n    x: T.let = A[0]\n    " clause "\n    A[1] = x"
#define TOO_EARLY "evaluates this before it defines 'x'"

Test(heads, cannot_use_what_the_body_defines) {
    expect_refused(HEAD,
                   CASES({AFTER_BINDING("v = T.axis.spatial(8, x)"), TOO_EARLY},
                         {AFTER_BINDING("T.where(x < 4)"), TOO_EARLY},
                         {AFTER_BINDING("B = T.sblock_alloc_buffer((x,))"), TOO_EARLY},
                         {AFTER_BINDING("B = T.match_buffer(A[x], ())"), TOO_EARLY},
                         {AFTER_BINDING("with T.init():\n        A[x] = 0"), TOO_EARLY},
                         {"for x in range(4):\n    B = T.sblock_alloc_buffer((x,))\n    B[0] = 0",
                          TOO_EARLY}));
}

Test(heads, allocate_before_they_match) {
    expect_refused(HEAD, CASES({"with T.sblock('b'):\n    x = T.match_buffer(A[0:2], (2,))\n"
                                "    B = T.sblock_alloc_buffer((T.int32(x[0]),))\n    B[0] = 0",
                                TOO_EARLY}));
}

Test(heads, may_come_late_otherwise) {
    assert_text(test_diagnose(kernel_of(HEAD, AFTER_BINDING("T.where(A[2] < 4)"))), "");
}

Test(heads, keep_such_a_name_in_a_region_apart_from_the_body) {
    expect_printed(HEAD, CASES({AFTER_BINDING("T.reads(A[x])\n    T.writes(A[1])"),
                                "with T.sblock(\"b\"):\n"
                                "    x = T.int32()\n"
                                "    T.reads(A[x])\n"
                                "    T.writes(A[1])\n"
                                "    x_1: T.let[T.int32] = A[0]\n"
                                "    A[1] = x_1"},
                               {"with T.sblock('b'):\n    x: T.int32 = 0\n    T.reads(A[x])\n    "
                                "T.writes()\n    T.evaluate(x)",
                                "with T.sblock(\"b\"):\n"
                                "    x = T.Buffer((1,), \"int32\", scope=\"local\")\n"
                                "    T.reads(A[x[0]])\n"
                                "    T.writes()\n"
                                "    x_1: T.int32 = 0\n"
                                "    T.evaluate(x_1)"}));
}
