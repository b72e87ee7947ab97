#include "tests/lower/gpu/judge.h"

#define SYNC "T.tvm_storage_sync(\"shared\", T.bool(False), -1)\n"

// Eight threads, whose shared buffer holds A's first two rows.
#define THREADS                                                                                    \
    KERNEL "    with T.launch_thread(\"threadIdx.x\", 8) as t:\n"                                  \
           "        S = T.alloc_shared((16,), \"int32\")\n"                                        \
           "        S[t] = A[0, t]\n"                                                              \
           "        S[t + 8] = A[1, t]\n"

static int barriers_in(const char *text) {
    int count = 0;
    for (; (text = strstr(text, "storage_sync")); text++)
        count++;
    return count;
}

static int barriers(const char *source) {
    return barriers_in(lowered_for_threads(source));
}

Test(barriers, a_thread_needs_none_for_its_own_elements) {
    cr_assert_eq(barriers(THREADS "        for i in range(n):\n"
                                  "            S[t + i % 2 * 8] = S[t] + S[t + 8]\n"
                                  "        B[0, t] = S[t]\n"),
                 0);
}

Test(barriers, a_tree_needs_one_for_each_level) {
    cr_assert_eq(barriers(THREADS "        for i in range(3):\n"
                                  "            if t < T.shift_right(4, i):\n"
                                  "                S[t] = S[t] + S[t + T.shift_right(4, i)]\n"
                                  "        if t == 0:\n"
                                  "            B[0, 0] = S[0]\n"),
                 1);
}

Test(barriers, two_halves_in_turn_need_one_for_each_turn) {
    cr_assert_eq(barriers(THREADS "        for i in range(8):\n"
                                  "            S[i % 2 * 8 + t] = A[i, t]\n"
                                  "            B[i, t] = S[i % 2 * 8 + 7 - t]\n"),
                 1);
}

Test(barriers, a_scan_loads_waits_and_stores) {
    assert_contains(lowered_for_threads(THREADS "        if t >= 1:\n"
                                                "            S[t] = S[t] + S[t - 1]\n"
                                                "        B[0, t] = S[t]\n"),
                    "        " SYNC
                    "        S_next: T.let[T.int32] = T.if_then_else(t >= 1, S[t] + S[t - 1], 0)\n"
                    "        " SYNC "        if t >= 1:\n"
                    "            S[t] = S_next\n");
}

Test(barriers, global_memory_needs_them_too) {
    cr_assert_eq(barriers(THREADS "        B[0, t] = t\n"
                                  "        B[1, t] = B[0, 7 - t]\n"),
                 1);
}

Test(barriers, one_in_a_loop_that_may_not_run_does_not_count) {
    static const char form[] = THREADS "        for i in range(%s):\n"
                                       "            B[1, t] = B[1, 7 - t]\n"
                                       "        B[0, t] = S[7 - t]\n";
    cr_assert_eq(barriers_in(just_lowered(test_sprintf(form, "n"))),
                 barriers_in(just_lowered(test_sprintf(form, "3"))) + 1);
}

Test(barriers, a_while_loop_waits_before_its_test) {
    assert_contains(lowered_for_threads(THREADS "        while S[0] < 20:\n"
                                                "            S[t] = S[t] + 3\n"
                                                "        B[0, t] = S[t]\n"),
                    "S[t] = S[t] + 3\n            " SYNC);
}

Test(barriers, a_jump_cannot_skip_one) {
    lowered_for_threads(THREADS "        for i in range(6):\n"
                                "            B[i, t] = S[7 - t]\n"
                                "            if i % 2 == 0:\n"
                                "                continue\n"
                                "            S[t] = i + t\n");
}

Test(barriers, a_loop_that_each_thread_starts_elsewhere_can_hold_one) {
    cr_assert_eq(barriers(THREADS "        for i in range(t, 64, 8):\n"
                                  "            S[t] = i\n"
                                  "            B[i // 8, i % 8] = S[7 - t]\n"),
                 2);
}

Test(barriers, rows_of_a_symbolic_length_are_apart) {
    cr_assert_eq(barriers_in(just_lowered(
                     "@T.prim_func(s_tir=True)\ndef main(m: T.int32, n: T.int32, C: T.Buffer((8, "
                     "m, n), \"int32\")):\n"
                     "    " BOUND(t, 8, threadIdx.x) "        for k, i, j in T.grid(3, m, n):\n"
                                                     "            C[t, i, j] = C[t, i, j] + k\n")),
                 0);
}

Test(barriers, views_of_one_storage_meet_in_its_bytes) {
    static const char form[] = THREADS
        "        V = T.decl_buffer((16,), \"int16\", data=T.address_of(S[8]), scope=\"shared\")\n"
        "        B[0, t] = T.Cast(\"int32\", V[%s])\n";
    cr_assert_eq(barriers(test_sprintf(form, "t * 2 + 1")), 0);
    cr_assert_eq(barriers(test_sprintf(form, "t")), 1);
}

Test(barriers, the_lanes_of_a_warp_share_its_memory) {
    static const char form[] =
        KERNEL "    W = T.sblock_alloc_buffer((2, 32), \"int32\", scope=\"warp\")\n"
               "    " BOUND(y, 2, threadIdx.y) "        " BOUND(
                   x, 32, threadIdx.x) "            W[y, x] = x + y\n"
                                       "            B[y * 4 + x // 8, x %% 8] = W[y, %s]\n";
    cr_assert_eq(barriers(test_sprintf(form, "x")), 0);
    cr_assert_eq(barriers(test_sprintf(form, "31 - x")), 1);
}

Test(barriers, a_vector_touches_all_its_lanes) {
    static const char form[] = THREADS "        B[t, 0:2] = S[T.Ramp(t, %d, 2)]\n";
    cr_assert_eq(barriers(test_sprintf(form, 8)), 0);
    cr_assert_eq(barriers(test_sprintf(form, 1)), 1);
}

Test(barriers, atomics_need_none_between_them) {
    cr_assert_eq(barriers(THREADS "        for i in range(3):\n"
                                  "            T.evaluate(T.atomic_add(T.address_of(B[0, 0]), t))\n"
                                  "        B[1, t] = B[0, 0]\n"),
                 1);
}

Test(barriers, an_asynchronous_copy_is_waited_for_first) {
    assert_contains(
        just_lowered(THREADS
                     "        T.ptx_cp_async(T.tvm_access_ptr(T.type_annotation(\"int32\"), "
                     "S.data, t, 1, 2), T.address_of(A[2, t]), 1)\n"
                     "        B[1, t] = S[15 - t]\n"
                     "        T.ptx_wait_group(0)\n"
                     "        B[0, t] = S[7 - t]\n"),
        "T.ptx_wait_group(0)\n        " SYNC);
}

Test(barriers, an_unknown_call_may_touch_anything_that_it_is_given) {
    cr_assert_eq(
        barriers_in(just_lowered(THREADS "        T.call_extern(\"int32\", \"sort\", S.data)\n"
                                         "        B[0, t] = S[t]\n")),
        2);
}

Test(barriers, handwritten_tirx_places_its_own) {
    cr_assert_eq(barriers_in(just_lowered("@T.prim_func\ndef main(A: T.Buffer((8,), \"int32\")):\n"
                                          "    t = T.launch_thread(\"threadIdx.x\", 8)\n"
                                          "    A[t] = A[7 - t]\n")),
                 0);
}

Test(barriers, rows_that_data_gives_are_taken_to_be_apart) {
    cr_assert_eq(barriers_in(just_lowered(THREADS "        for j in range(A[0, t], A[1, t]):\n"
                                                  "            B[0, j] = B[0, j] * 2\n")),
                 0);
}

Test(barriers, what_no_barrier_can_mend_is_refused) {
    assert_contains(refused(THREADS "        for i in range(t):\n"
                                    "            S[t] = S[i]\n"),
                    "two threads may race on 'S': a barrier would have to stand in a loop that "
                    "some threads run more often");
    assert_contains(refused(THREADS "        if t < 4:\n"
                                    "            for i in range(S[0]):\n"
                                    "                B[0, t] = B[0, 3 - t]\n"),
                    "all threads of a block must meet in this loop");
    assert_contains(refused(THREADS "        for k in T.fork_loop(4):\n"
                                    "            S[t] = S[k]\n"),
                    "it is not known how the threads run this loop");
    assert_contains(refused(THREADS "        B[0, 0] = B[0, 0] + S[t]\n"),
                    "two threads may race on 'B': each stores its own value in the same element");
    assert_contains(refused(KERNEL
                            "    " BOUND(b, 8, blockIdx.x) "        B[0, b] = 1\n"
                                                           "        B[1, b] = B[0, 7 - b]\n"),
                    "two blocks may race on 'B': one reads what another writes");
    assert_contains(refused(KERNEL "    with T.launch_thread(\"pipeline\", 8) as p:\n"
                                   "        S = T.alloc_shared((8,), \"int32\")\n"
                                   "        S[p] = 0\n"),
                    "it is not known whether the threads of 'p' share memory");
}
