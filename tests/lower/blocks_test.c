// lower-init, lower-match-buffer and lower-blocks.
#include "tests/lower/lowered.h"

#define HEAD                                                                                       \
    BLOCKS "def f(A: T.Buffer((8, 8), \"int32\"), J: T.Buffer((8,), \"int32\"), n: T.int32):\n"

Test(blocks, init_runs_at_the_start_of_every_reduction) {
    assert_contains(lowered(HEAD "    for i in range(2, 5):\n"
                                 "        for j in range(8):\n"
                                 "            with T.sblock(\"b\"):\n"
                                 "                vi = T.axis.reduce((2, 5), i)\n"
                                 "                vj = T.axis.reduce(8, j)\n"
                                 "                with T.init():\n"
                                 "                    J[0] = 0\n"
                                 "                J[0] = J[0] + A[vi, vj]\n"),
                    "if i == 2 and j == 0:\n");
}

Test(blocks, a_binding_that_reads_memory_is_read_once) {
    assert_contains(lowered(HEAD "    for i in range(8):\n"
                                 "        with T.sblock(\"b\"):\n"
                                 "            v = T.axis.spatial(8, J[i] % 8)\n"
                                 "            J[i] = 7\n"
                                 "            A[v, 0] = v\n"),
                    "v: T.let[T.int32] = J_1[i] % 8\n");
}

Test(blocks, a_predicate_may_name_the_axes) {
    assert_contains(lowered(HEAD "    for i in range(8):\n"
                                 "        with T.sblock(\"b\"):\n"
                                 "            v = T.axis.spatial(8, i * 2)\n"
                                 "            T.where(v < 8)\n"
                                 "            J[v] = 7\n"),
                    "if i * 2 < 8:\n");
}

Test(blocks, nested_bindings_do_not_grow_exponentially) {
    const char *source = HEAD "    for v0 in range(2):\n";
    for (size_t i = 1; i <= 40; i++) {
        const char *indent = test_repeat("    ", i + 1);
        source = test_sprintf("%s%swith T.sblock(\"b\"):\n"
                              "%s    v%zu = T.axis.spatial(8, (v%zu * v%zu + 1) %% 8)\n"
                              "%s    T.reads(); T.writes()\n",
                              source, indent, indent, i, i - 1, i - 1, indent);
    }
    cr_assert_lt(strlen(lowered(test_sprintf("%s%sJ[v40] = 1\n", source, test_repeat("    ", 42)))),
                 20000);
}

Test(blocks, a_loop_of_one_iteration_goes) {
    const char *text = lowered(HEAD "    for i in range(3, 4):\n"
                                    "        if i > 3:\n"
                                    "            J[0] = 1 // (i - 3)\n"
                                    "        J[i] = i * 2\n");
    assert_lacks(text, "for");
    assert_lacks(text, "if");
    assert_contains(text, "J_1[3] = 6\n");
}

Test(blocks, a_loop_of_one_iteration_stays_for_its_break_or_annotations) {
    assert_contains(lowered(HEAD "    for i, j in T.grid(8, 1):\n"
                                 "        if i == 2:\n"
                                 "            break\n"
                                 "        J[i] = j\n"),
                    "T.grid(8, 1)");
    assert_contains(lowered(HEAD "    for i in T.serial(1, annotations={\"key\": 1}):\n"
                                 "        J[i] = 0\n"),
                    "T.serial(1, annotations={\"key\": 1})");
}

Test(blocks, a_thread_bound_loop_becomes_a_launch) {
    const char *text = lowered(HEAD "    for i in T.thread_binding(2, 8, thread=\"threadIdx.x\", "
                                    "annotations={\"pragma_unroll_explicit\": 1}):\n"
                                    "        J[i] = 0\n");
    assert_contains(text, "    with T.launch_thread(\"threadIdx.x\", 6) as i:\n"
                          "        T.attr(i, \"pragma_unroll_explicit\", 1)\n"
                          "        J_1[i + 2] = 0\n");
    assert_text(test_messages(), "");
}

Test(blocks, a_thread_cannot_break) {
    assert_contains(refusal(HEAD "    for i in T.thread_binding(8, thread=\"threadIdx.x\"):\n"
                                 "        break\n",
                            (Lowering){0}),
                    "a thread cannot 'break'");
}

Test(blocks, alignment_is_carried_to_the_allocation) {
    assert_contains(lowered(HEAD "    B = T.sblock_alloc_buffer((8, 8), \"int32\")\n"
                                 "    with T.sblock(\"b\"):\n"
                                 "        T.sblock_attr({\"buffer_dim_align\": [[0, 0, 16, 15]]})\n"
                                 "        B[1, 0] = 0\n"),
                    "B = T.alloc_buffer((64,), \"int32\", annotations={\"buffer_dim_align\": [[-1, "
                    "0, 16, 15]]})\n"
                    "    B[8] = 0\n");
}

Test(matches, nested_regions_add_up_and_bind_their_variables) {
    const char *text = lowered(
        HEAD
        "    for i in range(2):\n"
        "        with T.sblock(\"outer\"):\n"
        "            V = T.match_buffer(A[i * 4:i * 4 + 4, 2:8], (4, 6), \"int32\", "
        "offset_factor=1)\n"
        "            with T.sblock(\"inner\"):\n"
        "                k, s = T.int32(), T.int32()\n"
        "                W = T.match_buffer(V[1, 1:4], (k,), \"int32\", strides=(s,), "
        "offset_factor=1)\n"
        "                W[2] = T.call_extern(\"int32\", \"g\", W.data, W.elem_offset, s, k)\n");
    assert_contains(
        text, "A_1[i * 32 + 13] = T.call_extern(\"int32\", \"g\", A_1.data, i * 32 + 11, 1, 3)\n");
}

Test(matches, the_offset_of_a_pointer_is_wide_unless_it_is_known_to_fit) {
    const char *source =
        BLOCKS "def f(a: T.handle):\n"
               "    n = T.int32()\n"
               "    A = T.match_buffer(a, (n, 65536), \"int8\")\n"
               "    for i in range(n):\n"
               "        with T.sblock(\"b\"):\n"
               "            V = T.match_buffer(A[i, 0:8], (8,), \"int8\", offset_factor=1)\n"
               "            V[0] = T.call_extern(\"int8\", \"g\", V.access_ptr(\"r\", offset=4))\n";
    assert_contains(lowered(source),
                    "A_1.data, T.Cast(\"int64\", i) * T.int64(65536) + T.int64(4), ");
    assert_contains(lower_checked(source, (Lowering){.promises_int32 = true}).text,
                    "A_1.data, i * 65536 + 4, ");
}

Test(matches, a_region_that_is_read_from_memory_is_read_once) {
    assert_contains(
        lowered(HEAD
                "    with T.sblock(\"b\"):\n"
                "        V = T.match_buffer(A[J[0] % 8, 0:8], (8,), \"int32\", offset_factor=1)\n"
                "        J[0] = 5\n"
                "        V[1] = 0\n"),
        "V_start: T.let[T.int32] = J_1[0] % 8\n");
}

Test(matches, a_parameter_is_not_bound_again) {
    assert_contains(lowered(HEAD "    with T.sblock(\"b\"):\n"
                                 "        V = T.match_buffer(J[0:8], (n,), \"int32\")\n"
                                 "        V[0] = n\n"),
                    "J_1[0] = n\n");
}

#define BLOCKED(columns)                                                                           \
    BLOCKS "def f(A: T.Buffer((8, 8), \"int32\", layout=T.TileLayout(T.S[(2, 4, 2, 4):(32, 4, "    \
           "16, 1)]))):\n"                                                                         \
           "    with T.sblock(\"b\"):\n"                                                           \
           "        V = T.match_buffer(A[4:8, " columns                                            \
           "], (4, 4), \"int32\", strides=(\"s\", \"t\"), offset_factor=1)\n"                      \
           "        V[0, 0] = V.elem_offset * 100 + V.strides[0]\n"

Test(matches, strides_within_a_layout_exist_only_where_it_is_even) {
    assert_contains(lowered(BLOCKED("4:8")), "A_1[48] = 4804\n");
    assert_contains(refusal(BLOCKED("2:6"), (Lowering){0}), "not evenly spaced");
}

Test(matches, data_without_the_offset_is_refused) {
    assert_contains(refusal(HEAD "    with T.sblock(\"b\"):\n"
                                 "        V = T.match_buffer(J[4:8], (4,), \"int32\")\n"
                                 "        T.call_extern(\"int32\", \"g\", V.data, V.elem_offset)\n",
                            (Lowering){0}),
                    "so its data cannot be used");
}
