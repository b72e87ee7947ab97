#include "tests/lower/gpu/judge.h"

#define ROOT                                                                                       \
    KERNEL "    t = T.launch_thread(\"threadIdx.x\", 10)\n"                                        \
           "    with T.sblock(\"tilelang_root\"):\n"                                               \
           "        T.reads()\n"                                                                   \
           "        T.writes()\n"

Test(tilelang, an_access_that_is_not_guarded_yet_gets_its_guard) {
    const char *plain = KERNEL "    for t in range(8):\n"
                               "        B[0, t] = T.if_then_else(t >= 1, A[1, t - 1], 0)\n";
    const char *text = just_lowered(ROOT "        B[0, t] = A[1, t - 1]\n");
    assert_contains(judge_lowering((Trial){text, plain, .size = 0}).text, "if t < 8:\n");
}

Test(tilelang, what_is_not_yet_divided_among_threads_is_refused_by_name) {
    static const char *const CASES[][2] = {
        {ROOT "        for i in T.parallel(8):\n            B[0, i] = 0\n",
         "a T.parallel loop is not divided among the threads before LowerTileOp"},
        {ROOT "        F = T.sblock_alloc_buffer((8,), \"int32\", scope=\"local.fragment\")\n      "
              "  F[0] = 0\n",
         "\"local.fragment\""},
        {ROOT "        T.fill(T.region(B[0, 0], 2, 8, 8), 0)\n", "a T.region is not divided"},
        {ROOT "        B[t, 0:4] = A[0, 0:4]\n", "has no guard before LegalizeSafeMemoryAccess"},
        {ROOT "        T.atomic_add_elem_op(T.access_ptr(B[t, 0], 1, 3), 1)\n", "has no guard"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_contains(refused(CASES[i][0]), CASES[i][1]);
    }
}
