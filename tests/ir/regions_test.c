// The regions that a block is given when it has no T.reads or T.writes.
#include "tests/support/cases.h"

static void expect_regions(const char *statements, const char *reads, const char *writes) {
    const char *printed = test_reprint(
        test_sprintf("@T.prim_func(s_tir=True)\n"
                     "def f(A: T.Buffer((16, 16), 'int32'), B: T.Buffer((16,), 'int32')):\n"
                     "  for i in range(8):\n"
                     "   with T.sblock('b'):\n"
                     "    v = T.axis.spatial(8, i)%s",
                     kernel_of("", statements)));
    assert_contains(printed, test_sprintf("T.reads(%s)\n", reads));
    assert_contains(printed, test_sprintf("T.writes(%s)\n", writes));
}

Test(access, is_a_point_for_one_index) {
    expect_regions("B[v] = A[v, v + 1]", "A[v, v + 1]", "B[v]");
    expect_regions("B[v] = 0", "", "B[v]");
}

Test(access, covers_inner_loops) {
    expect_regions("for k in range(4):\n    B[v * 2 + k] = A[v, 3 * k]", "A[v, 0:10]",
                   "B[v * 2:v * 2 + 4]");
}

Test(access, joins_the_uses_of_a_buffer) {
    expect_regions("B[v] = A[v, 2] + A[v + 2, 5]", "A[v:v + 3, 2:6]", "B[v]");
}

Test(access, is_narrowed_by_conditions) {
    expect_regions("for k in range(16):\n    if k < 4:\n        B[v] = A[v, k]", "A[v, 0:4]",
                   "B[v]");
}

Test(access, leaves_out_the_buffers_of_the_block) {
    expect_regions("C = T.sblock_alloc_buffer((1,), 'int32')\nC[0] = A[v, 0]\nB[v] = C[0]",
                   "A[v, 0]", "B[v]");
}

Test(access, keeps_what_the_author_wrote) {
    expect_regions("T.reads(A[0:16, 0])\nB[v] = A[v, 0]", "A[0:16, 0]", "B[v]");
}
