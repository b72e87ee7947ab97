#include "tests/lower/gpu/judge.h"

Test(unifying, a_shorter_binding_gets_a_guard) {
    assert_contains(
        lowered_for_threads(KERNEL "    " BOUND(b, 2, blockIdx.x) "        " BOUND(
            t, 3, threadIdx.x) "            B[b, t] = 1\n"
                               "        " BOUND(u, 8, threadIdx.x) "            B[b + 2, u] = 2\n"),
        "        t = T.launch_thread(\"threadIdx.x\", 8)\n"
        "        if t < 3:\n"
        "            B_1[b * 8 + t] = 1\n"
        "        B_1[b * 8 + t + 16] = 2\n");
}

Test(unifying, symbolic_extents_launch_the_larger) {
    assert_contains(
        lowered_for_threads(KERNEL "    " BOUND(b, 1, blockIdx.x) "        " BOUND(
            t, n, threadIdx.x) "            B[0, t] = 1\n"
                               "        " BOUND(u, 3, threadIdx.x) "            A[1, u] = 2\n"),
        "T.launch_thread(\"threadIdx.x\", T.max(n, 3))");
}

Test(unifying, an_extent_of_the_kernels_own_is_launched_at_its_bound) {
    assert_contains(just_lowered(KERNEL "    " BOUND(b, 8, blockIdx.x) "        " BOUND(
                        t, b + 1, threadIdx.x) "            B[b, t] = 1\n"),
                    "t = T.launch_thread(\"threadIdx.x\", 8)\n        if t < b + 1:\n");
    assert_contains(refused(KERNEL "    " BOUND(b, 8, blockIdx.x) "        " BOUND(
                        t, b * n, threadIdx.x) "            B[b, t] = 1\n"),
                    "the extent of threadIdx.x is worked out inside the kernel");
}

Test(unifying, what_stood_outside_an_axis_still_runs_once) {
    assert_contains(
        lowered_for_threads(KERNEL "    " BOUND(
            b, 8, blockIdx.x) "        B[b, 0] = B[b, 0] + 1\n"
                              "        " BOUND(t, 7,
                                               threadIdx.x) "            B[b, t + 1] = B[b, 0]\n"),
        "        if t == 0:\n"
        "            B_1[b * 8] = B_1[b * 8] + 1\n"
        "        T.tvm_storage_sync(");
}

Test(unifying, a_written_barrier_stays_outside_the_guard) {
    const char *source = KERNEL "    " BOUND(b, 1, blockIdx.x) "        " BOUND(
        t, 4, threadIdx.x) "            for i in range(n):\n"
                           "                B[0, t] = i\n"
                           "                T.tvm_storage_sync(\"shared\")\n"
                           "        " BOUND(u, 8, threadIdx.x) "            B[1, u] = 2\n";
    assert_contains(just_lowered(source), "        for i in range(n):\n"
                                          "            if t < 4:\n"
                                          "                B_1[t] = i\n"
                                          "            T.tvm_storage_sync(");
}

Test(unifying, a_value_with_an_effect_cannot_be_shared_out) {
    assert_contains(
        refused(KERNEL "    " BOUND(
            b, 8,
            blockIdx.x) "        at: T.let[T.int32] = T.atomic_add(T.address_of(A[0, 0]), 1)\n"
                        "        " BOUND(t, 8, threadIdx.x) "            B[at, t] = 1\n"),
        "the value of 'at' writes to memory once");
}

Test(unifying, global_memory_is_allocated_before_the_launch) {
    assert_contains(lowered_for_threads(KERNEL "    " BOUND(
                        t, 8, threadIdx.x) "        G = T.alloc_buffer((8,), \"int32\")\n"
                                           "        G[t] = A[0, t]\n"
                                           "        B[0, t] = G[7 - t]\n"),
                    "    G = T.alloc_buffer((8,), \"int32\")\n    with T.launch_thread(");
}

Test(unifying, every_thread_of_handwritten_tirx_runs_every_statement) {
    assert_lacks(just_lowered("@T.prim_func\n"
                              "def main(A: T.Buffer((9,), \"int32\")):\n"
                              "    b = T.launch_thread(\"blockIdx.x\", 1)\n"
                              "    A[8] = 1\n"
                              "    t = T.launch_thread(\"threadIdx.x\", 8)\n"
                              "    A[t] = A[8]\n"),
                 "if ");
}
