#include "tests/lower/gpu/judge.h"

#define VIRTUAL                                                                                    \
    KERNEL "    S = T.sblock_alloc_buffer((8,), \"int32\", scope=\"shared\")\n"                    \
           "    L = T.sblock_alloc_buffer((1,), \"int32\", scope=\"local\")\n"                     \
           "    " BOUND(v, 2, vthread.x) "        " BOUND(t, 8, threadIdx.x)

Test(vthreads, shared_memory_is_filled_once_and_locals_are_copied) {
    const char *text = lowered_for_threads(VIRTUAL "            L[0] = v\n"
                                                   "            for k in range(3):\n"
                                                   "                S[t] = A[k, t]\n"
                                                   "                L[0] = L[0] + S[7 - t]\n"
                                                   "            B[v, t] = L[0]\n");
    assert_contains(text, "L = T.alloc_local((2,), \"int32\")\n");
    assert_contains(text, "-1)\n            S[t] = A_1[k * 8 + t]\n");
    assert_contains(text,
                    "            for v in range(2):\n                L[v] = L[v] + S[7 - t]\n");
}

Test(vthreads, what_needs_no_split_is_one_loop) {
    assert_contains(lowered_for_threads(VIRTUAL "            L[0] = A[v, t]\n"
                                                "            B[v, t] = L[0]\n"),
                    "        for v in range(2):\n            L = T.alloc_local((1,), \"int32\")\n");
}

Test(vthreads, a_let_outlives_its_loop) {
    const char *text = lowered_for_threads(VIRTUAL "            row: T.let[T.int32] = v * 2\n"
                                                   "            old: T.let[T.int32] = A[row, t]\n"
                                                   "            S[t] = A[7, t]\n"
                                                   "            B[row, t] = S[7 - t] + old\n");
    assert_contains(text, "old[v] = A_1[v * 16 + t]\n");
    assert_contains(text, "B_1[v * 16 + t] = S[7 - t] + old[v]\n");
}

Test(vthreads, an_axis_that_is_bound_again_is_the_same_thread) {
    static const char form[] =
        VIRTUAL "            for w in T.thread_binding(%d, thread=\"vthread.x\"):\n"
                "                B[w, t] = v\n";
    assert_contains(lowered_for_threads(test_sprintf(form, 2)), "B_1[v * 8 + t] = v\n");
    assert_contains(refused(test_sprintf(form, 3)), "vthread.x is bound again with another extent");
}

Test(vthreads, a_local_that_is_used_by_its_address_keeps_the_loop_whole) {
    const char *source = VIRTUAL "            T.call_extern(\"int32\", \"fill\", L.data, v)\n"
                                 "            S[t] = A[0, t]\n"
                                 "            B[v, t] = L[0] + S[7 - t]\n";
    assert_contains(just_lowered(source),
                    "        for v in range(2):\n            L = T.alloc_local((1,), \"int32\")\n");
}
