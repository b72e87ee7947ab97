#include "tests/lower/gpu/judge.h"

#define ROWS KERNEL "    " BOUND(i, 8, blockIdx.x)

// A block over the row vi and the column vk, with these lines, under two loops.
static const char *reduction(const char *loop, const char *column, const char *lines) {
    const char *body = "";
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        body = test_sprintf("%s                %.*s\n", body, (int)(end - lines), lines);
    return test_sprintf(ROWS "        %s"
                             "            with T.sblock(\"r\"):\n"
                             "                vi = T.axis.spatial(8, i)\n"
                             "                vk = T.axis.reduce(8, %s)\n%s",
                        loop, column, body);
}

static const char *over_threads(const char *lines) {
    return reduction(BOUND(k, 8, threadIdx.x), "k", lines);
}

#define FROM(start) "with T.init():\n    B[vi, 0] = " start "\n"

Test(reductions, a_thread_with_one_term_needs_no_partial_result) {
    const char *text =
        lowered_for_threads(over_threads(FROM("0") "B[vi, 0] = B[vi, 0] + A[vi, vk]\n"));
    assert_contains(
        text, "T.tvm_thread_allreduce(T.uint32(1), A_1[i * 8 + k], T.bool(True), B_total[0], k)\n");
    assert_contains(text, "if k == 0:\n            B_1[i * 8] = B_total[0]\n");
    assert_lacks(text, "partial");
}

Test(reductions, every_commutative_operation_has_its_identity) {
    static const char *const UPDATES[] = {
        "B[vi, 0] * (A[vi, vk] + 1)",          "T.min(A[vi, vk], B[vi, 0])",
        "T.max(B[vi, 0], A[vi, vk])",          "T.bitwise_and(B[vi, 0], A[vi, vk] + 8)",
        "T.bitwise_or(B[vi, 0], A[vi, vk])",   "T.bitwise_xor(B[vi, 0], A[vi, vk])",
        "B[vi, 0] + A[vi, vk] * 2 - A[vk, vi]"};
    for (size_t i = 0; i < COUNT_OF(UPDATES); i++)
        lowered_for_threads(over_threads(
            test_sprintf("T.where(k < 6)\n" FROM("A[0, vi] + 9") "B[vi, 0] = %s\n", UPDATES[i])));
}

Test(reductions, a_start_that_is_no_identity_counts_once) {
    assert_contains(
        lowered_for_threads(over_threads(FROM("5") "B[vi, 0] = B[vi, 0] + A[vi, vk]\n")),
        "B_1[i * 8] = 5 + B_total[0]\n");
}

Test(reductions, a_start_may_be_larger_than_every_term) {
    assert_contains(
        lowered_for_threads(over_threads(FROM("9") "B[vi, 0] = T.max(B[vi, 0], A[vi, vk])\n")),
        "B_1[i * 8] = T.max(9, B_total[0])\n");
}

Test(reductions, an_argmax_breaks_ties_as_its_loop_would) {
    static const char *const CHOICES[] = {"V[vi] >= x, W[vi], vk", "V[vi] > x, W[vi], vk",
                                          "x > V[vi], vk, W[vi]"};
    static const char form[] =
        KERNEL "    V = T.decl_buffer((8,), \"int32\", data=B.data)\n"
               "    W = T.decl_buffer((8,), \"int32\", data=B.data, elem_offset=8)\n"
               "    for i, k in T.grid(8, 4):\n"
               "        %s"
               "            with T.sblock(\"r\"):\n"
               "                vi = T.axis.spatial(8, i)\n"
               "                vk = T.axis.reduce(8, k * 2 + t)\n"
               "                with T.init():\n"
               "                    W[vi] = -1\n"
               "                    V[vi] = -1\n"
               "                x: T.let[T.int32] = A[vi, vk] // 4\n"
               "                where: T.let[T.int32] = T.Select(%s)\n"
               "                best: T.let[T.int32] = T.max(V[vi], x)\n"
               "                W[vi] = where\n"
               "                V[vi] = best\n";
    for (size_t i = 0; i < COUNT_OF(CHOICES); i++) {
        const char *text = just_lowered(test_sprintf(form, BOUND(t, 2, threadIdx.x), CHOICES[i]));
        judge_lowering(
            (Trial){text, test_sprintf(form, "for t in range(2):\n", CHOICES[i]), .size = 0});
    }
}

Test(reductions, with_no_init_the_total_joins_what_is_there) {
    const char *source = over_threads("B[vi, 0] = B[vi, 0] + A[vi, vk]\n");
    const char *plain = reduction("for k in range(8):\n", "k", "B[vi, 0] = B[vi, 0] + A[vi, vk]\n");
    const char *text = just_lowered(source);
    assert_contains(text, "B_1[i * 8] = B_1[i * 8] + B_total[0]\n");
    judge_lowering((Trial){text, plain, .size = 0});
}

Test(reductions, a_loop_that_starts_elsewhere_still_reduces) {
    lowered_for_threads(reduction("for k in T.thread_binding(2, 10, thread=\"threadIdx.x\"):\n",
                                  "k - 2", FROM("0") "B[vi, 0] = B[vi, 0] + A[vi, vk]\n"));
}

Test(reductions, threads_under_a_condition_bring_the_identity) {
    const char *text = lowered_for_threads(KERNEL "    " BOUND(
        i, 8,
        threadIdx.y) "        if i < n:\n"
                     "            " BOUND(
                         k, 8,
                         threadIdx.x) "                with T.sblock(\"r\"):\n"
                                      "                    vi, vk = T.axis.remap(\"SR\", [i, k])\n"
                                      "                    with T.init():\n"
                                      "                        B[vi, 0] = 0\n"
                                      "                    B[vi, 0] = B[vi, 0] + A[vi, vk]\n");
    assert_contains(text,
                    "T.tvm_thread_allreduce(T.uint32(1), T.if_then_else(i < n, A_1[i * 8 + k], 0)");
}

Test(reductions, what_is_no_reducer_is_refused_with_the_reason) {
    static const char *const CASES[][2] = {
        {FROM("0") "B[vi, 0] = B[vi, 0] * 2 + A[vi, vk]\n", "does not join each term"},
        {FROM("0") "B[vi, 0] = A[vi, vk] - B[vi, 0]\n", "does not join each term"},
        {FROM("0") "B[vi, 0] = T.Select(A[vi, vk] > 0, A[vi, vk], B[vi, 0])\n",
         "does not rest on comparing"},
        {FROM("0") "B[vi, 0] = T.Select(A[vi, vk] > B[vi, 0], 1, 2)\n", "not between the result"},
        {FROM("n") "B[vi, 0] = T.Select(A[vi, vk] > B[vi, 0], A[vi, vk], B[vi, 0])\n",
         "stores constants"},
        {FROM("0") "if A[vi, vk] > 0:\n    B[vi, 0] = 1\n", "more than lets"},
        {FROM("0") "B[vi, 1] = B[vi, 1] + A[vi, vk]\n", "just the elements"},
        {"with T.init():\n    B[vi, vk] = 0\nB[vi, vk] = B[vi, vk] + 1\n",
         "has a reduction variable"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *message = refused(over_threads(CASES[i][0]));
        assert_contains(message, "cannot reduce the block 'r' across threads: ");
        assert_contains(message, CASES[i][1]);
    }
}

Test(reductions, loops_that_cannot_meet_are_refused) {
    static const char sum[] = FROM("0") "B[vi, 0] = B[vi, 0] + A[vi, vk]\n";
    assert_contains(refused(reduction(BOUND(k, 8, blockIdx.y), "k", sum)), "blocks cannot wait");
    assert_contains(refused(reduction("for k in T.parallel(8):\n", "k", sum)),
                    "T.parallel loop cannot wait");
    assert_contains(refused(KERNEL "    " BOUND(
                        t, 64, threadIdx.x) "        with T.sblock(\"r\"):\n"
                                            "            vi = T.axis.spatial(8, t // 8)\n"
                                            "            vk = T.axis.reduce(8, t % 8)\n"
                                            "            B[vi, 0] = B[vi, 0] + A[vi, vk]\n"),
                    "both a spatial and a reduction axis");
    assert_contains(refused(KERNEL "    " BOUND(
                        k, 8, threadIdx.x) "        for i in range(k):\n"
                                           "            with T.sblock(\"r\"):\n"
                                           "                vi, vk = T.axis.remap(\"SR\", [i, k])\n"
                                           "                B[vi, 0] = B[vi, 0] + A[vi, vk]\n"),
                    "extent differs between threads");
}
