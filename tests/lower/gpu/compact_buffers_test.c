#include "tests/lower/gpu/judge.h"

#define WITH(scope) KERNEL "    S = T.sblock_alloc_buffer((8, 8), \"int32\", scope=\"" scope "\")\n"

#define THROUGH_S                                                                                  \
    "    " BOUND(b, 8, blockIdx.x) "        " BOUND(                                               \
        t, 8, threadIdx.x) "            S[b, t] = A[b, t]\n"                                       \
                           "        " BOUND(u, 8, threadIdx.x) "            B[b, u] = S[b, u]\n"

Test(compaction, the_scope_says_whose_part_is_kept) {
    assert_contains(lowered_for_threads(WITH("local") THROUGH_S),
                    "S = T.alloc_local((1,), \"int32\")");
    assert_contains(lowered_for_threads(WITH("shared") THROUGH_S),
                    "S = T.alloc_shared((8,), \"int32\")");
    assert_contains(lowered_for_threads(WITH("global") THROUGH_S),
                    "\n    S = T.alloc_buffer((64,), \"int32\")");
}

Test(compaction, a_parallel_iteration_has_its_own_part) {
    assert_contains(lowered_for_threads(WITH("global") "    for i in T.parallel(8):\n"
                                                       "        for j in range(8):\n"
                                                       "            S[i, j] = A[i, j]\n"
                                                       "        B[i, 0] = S[i, 0] + S[i, 7]\n"),
                    "    for i in T.parallel(8):\n        S = T.alloc_buffer((8,), \"int32\")\n");
}

Test(compaction, a_kernel_with_no_threads_is_left_alone) {
    assert_contains(lowered_for_threads(WITH("local") "    for i in range(8):\n"
                                                      "        S[i, 0] = A[i, 0]\n"
                                                      "        B[i, 0] = S[i, 0]\n"),
                    "S = T.alloc_local((64,), \"int32\")");
}

#define EACH_THREAD WITH("local") "    " BOUND(t, 8, threadIdx.x) "        for i in range(8):\n"

Test(compaction, a_value_that_an_iteration_hands_on_keeps_the_buffer_outside) {
    static const char *const BODIES[] = {
        "            S[t, i] = A[t, i]\n"
        "            B[t, i] = S[t, T.max(i - 1, 0)]\n",
        "            if i == 0:\n"
        "                for j in range(8):\n"
        "                    S[t, j] = A[t, j]\n"
        "            B[t, i] = S[t, 7] + S[t, 0]\n",
        "            for j in range(4):\n"
        "                S[t, j * 2 + i % 2] = A[i, j]\n"
        "            if i > 0:\n"
        "                B[t, i] = S[t, i % 2 + 1]\n",
    };
    for (size_t i = 0; i < COUNT_OF(BODIES); i++)
        assert_contains(lowered_for_threads(test_sprintf("%s%s", EACH_THREAD, BODIES[i])),
                        "S = T.alloc_local((8,), \"int32\")\n        for i in range(8):\n");
}

Test(compaction, overlapping_tiles_that_are_filled_afresh_go_inside) {
    assert_contains(lowered_for_threads(EACH_THREAD
                                        "            for j in range(3):\n"
                                        "                if i + j < 8:\n"
                                        "                    S[t, i + j] = A[t, i + j]\n"
                                        "            if i < 6:\n"
                                        "                B[t, i] = S[t, i] + S[t, i + 2]\n"),
                    "for i in range(8):\n            S = T.alloc_local((3,), \"int32\")\n");
}

Test(compaction, elements_that_are_never_touched_are_left_out) {
    assert_contains(lowered_for_threads(WITH("local") "    " BOUND(
                        t, 4, threadIdx.x) "        for i in range(2):\n"
                                           "            S[0, i * 4 + t] = A[i, t]\n"
                                           "        B[0, t] = S[0, t] + S[0, t + 4]\n"),
                    "S = T.alloc_local((2,), \"int32\")");
}

Test(compaction, a_quotient_of_a_fused_loop_has_a_small_box) {
    assert_contains(
        lowered_for_threads(WITH("local") "    " BOUND(
            t, 21, threadIdx.x) "        for i in range(3):\n"
                                "            S[(t * 3 + i) // 8, (t * 3 + i) % 8] = t + i\n"
                                "        for i in range(3):\n"
                                "            B[(t * 3 + i) // 8, (t * 3 + i) % 8] = S[(t * 3 + i) "
                                "// 8, (t * 3 + i) % 8]\n"),
        "S = T.alloc_local((16,), \"int32\")");
}

Test(compaction, alignment_pads_a_row) {
    assert_contains(
        lowered_for_threads(WITH("shared") "    " BOUND(
            t, 8,
            threadIdx.x) "        for i in range(4):\n"
                         "            with T.sblock(\"fill\"):\n"
                         "                T.sblock_attr({\"buffer_dim_align\": [[0, 0, 8, 1]]})\n"
                         "                S[i, t] = A[i, t]\n"
                         "        B[0, t] = S[3, 7 - t] + S[0, t]\n"),
        "S[i * 9 + t] = A_1[i * 8 + t]");
}

Test(compaction, a_match_follows_its_parent) {
    const char *source = WITH("shared") "    " BOUND(b, 2, blockIdx.x) "        " BOUND(
        t, 4, threadIdx.x) "            with T.sblock(\"row\"):\n"
                           "                V = T.match_buffer(S[b * 4 + t, 0:4], (4,), \"int32\", "
                           "scope=\"shared\", offset_factor=1)\n"
                           "                for j in range(4):\n"
                           "                    V[j] = A[t, j] + b\n"
                           "                B[b, t + 4] = V.elem_offset * 0\n"
                           "            B[b, t] = S[b * 4 + 3 - t, t]\n";
    assert_contains(lowered_for_threads(source), "S = T.alloc_shared((16,), \"int32\")");
}

Test(compaction, a_buffer_whose_address_is_used_keeps_its_shape) {
    const char *source = WITH("local") "    " BOUND(
        t, 8, threadIdx.x) "        T.call_extern(\"int32\", \"fill\", T.address_of(S[t, 0]))\n"
                           "        B[0, t] = S[t, 5]\n";
    assert_contains(just_lowered(source), "as t:\n        S = T.alloc_local((64,), \"int32\")\n");
}

#define TWO_KERNELS(second)                                                                        \
    WITH("shared")                                                                                 \
    "    " BOUND(t, 8, threadIdx.x) "        S[0, t] = A[0, t]\n"                                  \
                                    "        B[0, t] = S[0, 7 - t]\n"                              \
                                    "    " BOUND(u, 8, threadIdx.x) second                         \
        "        B[1, u] = S[0, 7 - u]\n"

Test(compaction, memory_on_the_chip_lasts_for_one_launch) {
    const char *text = lowered_for_threads(TWO_KERNELS("        S[0, u] = A[1, u]\n"));
    assert_contains(text, "as t:\n        S = T.alloc_shared((8,), \"int32\")\n");
    assert_contains(text, "as u:\n        S = T.alloc_shared((8,), \"int32\")\n");
    assert_contains(refused(TWO_KERNELS("")), "memory in scope 'shared' lasts for one launch");
}

Test(compaction, a_kernel_is_given_the_scalars_of_the_host) {
    const char *source = KERNEL "    count: T.int32 = n + 1\n"
                                "    " BOUND(t, count, threadIdx.x) "        B[0, t] = count\n";
    assert_contains(just_lowered(source),
                    "    count_1: T.let[T.int32] = count[0]\n"
                    "    with T.launch_thread(\"threadIdx.x\", count_1) as t:\n"
                    "        B_1[t] = count_1\n");
}

Test(compaction, a_read_of_another_threads_local_is_refused) {
    static const char form[] =
        WITH("local") "    " BOUND(t, 8, threadIdx.x) "        for i in range(2):\n"
                                                      "            S[0, t // 2 * 2 + i] = A[i, t]\n"
                                                      "        for i in range(4):\n"
                                                      "            B[i, t] = S[0, %s]\n";
    lowered_for_threads(test_sprintf(form, "t"));
    static const char *const FOREIGN[] = {"7 - t", "0", "i"};
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++)
        assert_contains(refused(test_sprintf(form, FOREIGN[i])),
                        "elements of 'S' that only other threads write");
}
