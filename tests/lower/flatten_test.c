// lower-layouts and flatten-buffers: addresses, extents, and what is refused.
#include "tests/lower/lowered.h"

// Lowers a kernel that defines B and then runs one statement, for i and j in the given grid.
static const char *kernel(const char *definition, const char *grid, const char *stmt) {
    return test_sprintf(
        PLAIN
        "def f(A: T.Buffer((4096,), \"float32\"), J: T.Buffer((2, 2), \"int32\"), n: T.int32):\n"
        "    B = %s\n"
        "    for i, j in T.grid(%s):\n"
        "        %s\n",
        definition, grid, stmt);
}

static void assert_flat(const char *shape, const char *fields, const char *extent,
                        const char *index) {
    const char *definition = test_sprintf("T.alloc_buffer((%s)%s)", shape, fields);
    const char *text = lowered(kernel(definition, shape, "B[i, j] = T.float32(0)"));
    assert_contains(text, test_sprintf("B = T.alloc_buffer((%s,)", extent));
    assert_contains(text, test_sprintf("B[%s] = ", index));
}

#define TILE(text) ", layout=T.TileLayout(T.S[" text "])"

Test(flatten, the_extent_covers_every_index) {
    assert_flat("4, 8", "", "32", "i * 8 + j");
    assert_flat("4, 8", ", strides=(1, 4)", "32", "j * 4 + i");
    assert_flat("4, 8", ", strides=(16, 1)", "64", "i * 16 + j");
    assert_flat("4, 8", ", elem_offset=5", "37", "i * 8 + j + 5");
    assert_flat("4, 8", ", strides=(-8, 1), elem_offset=24", "32", "j + 24 - i * 8");
    assert_flat("32, 32", TILE("(32, 32):(33, 1)"), "1055", "i * 33 + j");
    assert_flat("4, 8", TILE("(4, 8):(0, 1)"), "32", "j");
    assert_flat("4, 8", TILE("(64, 8):(8, 1)"), "32", "i * 8 + j");
    assert_flat("4, 8", ", layout=T.TileLayout(T.S[(4, 8):(8, 1)] + 16)", "48", "i * 8 + j + 16");
}

static const char *symbolic(const char *definition, bool promises_int32) {
    return lower_checked(kernel(definition, "n, 8", "B[i, j] = T.float32(0)"),
                         (Lowering){.promises_int32 = promises_int32})
        .text;
}

Test(flatten, symbolic_extents) {
    const char *text = symbolic("T.alloc_buffer((n, 8)" TILE("(n, 8):(1, n)") ")", true);
    assert_contains(text, "T.alloc_buffer((n * 8,)");
    assert_contains(text, "B[j * n + i] = ");
    text = symbolic("T.alloc_buffer((n, 8)" TILE("(n, 8):(9, 1)") ")", true);
    assert_contains(text, "T.alloc_buffer((T.max(n * 9 - 1, 0),)");
    assert_contains(text, "B[i * 9 + j] = ");
}

Test(flatten, an_address_that_is_not_proved_to_fit_is_int64) {
    static const char *const WIDE[] = {
        "T.alloc_buffer((n, 8))", "T.alloc_buffer((n, 8), strides=(1, n))",
        "T.alloc_buffer((n, 8)" TILE("(n, 8):(9, 1)") ")", "T.alloc_buffer((n // 4, 8))",
        "T.decl_buffer((n, 8), data=A.data)"};
    for (size_t i = 0; i < COUNT_OF(WIDE); i++) {
        assert_contains(symbolic(WIDE[i], false), "B[T.Cast(\"int64\", ");
        assert_lacks(symbolic(WIDE[i], true), "int64");
    }
    assert_lacks(symbolic("T.alloc_buffer((n // 8, 8))", false), "int64");
    assert_lacks(symbolic("T.alloc_buffer((T.min(n, 100), 8))", false), "int64");
    assert_lacks(symbolic("T.decl_buffer((4, 8), data=A.data, elem_offset=n)", false), "int64");
}

static const char *asserting(const char *condition) {
    return lower_checked(
               test_sprintf(BLOCKS "def f(A: T.Buffer((\"n\", 8), \"int8\")):\n"
                                   "    n = T.int32()\n    assert %s, \"\"\n"
                                   "    for i, j in T.grid(n, 8):\n        A[i, j] = T.int8(0)\n",
                            condition),
               (Lowering){0})
        .text;
}

Test(flatten, an_assertion_can_prove_that_a_parameter_fits) {
    assert_lacks(asserting("n < 1000"), "int64");
    assert_contains(asserting("n != 1000"), "int64");
}

Test(flatten, an_offset_in_a_buffer_leaves_out_that_of_the_buffer) {
    assert_contains(lowered(kernel("T.decl_buffer((4, 8), data=A.data, elem_offset=100)", "2, 2",
                                   "J[i, j] = B.elem_offset_of([i, j])")),
                    "] = i * 8 + j\n");
}

Test(flatten, a_swizzle_needs_whole_blocks_and_no_division) {
    assert_flat("3, 24", ", layout=T.ComposeLayout(3, 3, 3, T.TileLayout(T.S[72:1]))", "128",
                "T.bitwise_xor(i * 24 + j, T.shift_left(T.bitwise_and(T.shift_right(i * 24 + j, "
                "6), 7), 3))");
}

Test(flatten, a_swizzle_repeats_over_a_larger_buffer) {
    assert_flat("16, 64", ", layout=T.ComposeLayout(3, 3, 3, T.TileLayout(T.S[512:1]))", "1024",
                "i * 64 + T.bitwise_xor(j, T.shift_left(T.bitwise_and(i, 7), 3))");
}

Test(flatten, an_attribute_follows_its_buffer) {
    assert_contains(lowered(kernel("T.alloc_buffer((2, 2), strides=(1, 2))", "2, 2",
                                   "T.attr(B, \"storage_alignment\", 64); B[i, j] = A[0]")),
                    "T.attr(B, \"storage_alignment\", 64)");
}

Test(flatten, large_buffers_are_indexed_in_int64) {
    assert_flat("65536, 65536", "", "T.int64(4294967296)",
                "T.Cast(\"int64\", i) * T.int64(65536) + T.Cast(\"int64\", j)");
    assert_flat("4, 4", ", strides=(1073741824, 1)", "T.int64(4294967296)",
                "T.Cast(\"int64\", i) * T.int64(1073741824) + T.Cast(\"int64\", j)");
    assert_flat("32768, 65535", "", "2147450880", "i * 65535 + j");
}

Test(flatten, an_axis_of_one_broadcasts_with_buffer_type_auto) {
    const char *text = lowered(kernel("T.decl_buffer((1, n), data=A.data, buffer_type=\"auto\")",
                                      "4, 3", "B[i, j] = T.float32(0)"));
    assert_contains(text, "B[j * T.Select(n == 1, 0, 1)]");
}

Test(flatten, separators_give_one_index_for_each_group) {
    const char *text = lowered(
        kernel("T.alloc_buffer((2, 3, 4), axis_separators=[2])", "2, 3", "B[i, j, 0:4] = A[0:4]"));
    assert_contains(text, "T.alloc_buffer((6, 4), axis_separators=[1]");
    assert_contains(text, "B[i * 3 + j, 0:4] = ");
}

#define SWIZZLED                                                                                   \
    "T.alloc_shared((8, 64), layout=T.ComposeLayout(3, 3, 3, T.TileLayout(T.S[512:1])))"

Test(flatten, a_vector_stays_a_ramp_within_a_run) {
    const Lowered result =
        lower_checked(kernel(SWIZZLED, "8, 16", "B[i, j * 4:j * 4 + 4] = A[0:4]"), (Lowering){0});
    const StmtList body = result.function->body;
    const Stmt *store = body.items[body.count - 1]->loop.body.items[0]->loop.body.items[0];
    cr_assert_eq(store->store.target->access.indices.items[0]->kind, EXPR_RAMP, "%s", result.text);
}

Test(flatten, a_vector_across_runs_is_mapped_lane_by_lane) {
    assert_contains(lowered(kernel(SWIZZLED, "8, 15", "B[i, j * 4 + 1:j * 4 + 5] = A[0:4]")),
                    "T.Ramp(");
}

Test(flatten, every_place_that_holds_an_index) {
    const char *text =
        lowered(kernel("T.decl_buffer((4, 8), data=A.data, strides=(1, 4), elem_offset=3)", "4, 2",
                       "T.call_extern(\"int32\", \"g\", T.address_of(B[i, J[j, 1] % 8]), "
                       "T.address_of(B), T.buffer_offset(B[1, 1]), "
                       "B.vload([i, T.Ramp(0, 1, 4)], predicate=T.Broadcast(J[1, j] > 0, 4)))"));
    assert_contains(text,
                    "T.address_of(B[J_1[j * 2 + 1] % 8 * 4 + i + 3]), T.address_of(B[3]), 5, ");
    assert_contains(text, "J_1[j + 2] > 0");
}

Test(flatten, a_field_is_read_where_its_buffer_is_defined) {
    const char *text = lowered(kernel("T.decl_buffer((4, 8), data=A.data, elem_offset=J[0, 1])",
                                      "4, 8", "J[0, 1] = i; B[i, j] = T.float32(0)"));
    assert_contains(text, "B_offset: T.let[T.int32] = J_1[1]\n");
    assert_contains(text, "B[i * 8 + j + B_offset]");
}

Test(flatten, a_call_in_an_index_runs_once) {
    const char *text =
        lowered(kernel("T.alloc_buffer((128, 2)" TILE("(32, 4, 2):(1, 32, 128)") ")", "2, 2",
                       "B[T.call_extern(\"int32\", \"next\"), j] = T.float32(0)"));
    cr_assert_null(strstr(strstr(text, "call_extern") + 1, "call_extern"), "%s", text);
}

Test(flatten, a_select_does_not_narrow_its_sides) {
    assert_contains(
        lowered(kernel("A.view(4096)", "16, 2", "B[j] = T.Select(i < 8, B[i % 8], B[0])")),
        "B[i % 8]");
    assert_contains(
        lowered(kernel("A.view(4096)", "16, 2", "B[j] = T.if_then_else(i < 8, B[i % 8], B[0])")),
        "B[i]");
}

Test(flatten, a_parameter_keeps_its_layout_and_its_alias_has_none) {
    assert_text(
        lowered(PLAIN "def f(A: T.Buffer((2, 4), \"int32\"" TILE(
            "(2, 4):(1, 2)") "), B: T.Buffer((), \"int32\")):\n"
                             "    B[()] = A[1, 2]\n"),
        PLAIN "def f(A: T.Buffer((2, 4), \"int32\"" TILE(
            "(2, 4):(1, 2)") "), B: T.Buffer((), \"int32\", layout=None)):\n"
                             "    B_1 = T.decl_buffer((1,), \"int32\", data=B.data, "
                             "elem_offset=T.int64(0), layout=None)\n"
                             "    A_1 = T.decl_buffer((8,), \"int32\", data=A.data, layout=None)\n"
                             "    B_1[0] = A_1[5]\n");
}

static void assert_refused(const char *definition, const char *stmt, const char *message) {
    test_reset();
    assert_contains(refusal(kernel(definition, "2, 2", stmt), (Lowering){0}), message);
}

Test(flatten, a_call_that_may_need_the_axes_is_refused) {
    const char *matrix = "T.alloc_buffer((4, 8))";
    assert_refused(matrix, "T.fill(T.region(B[i, j], 2, 2, 2), 0)", "T.region takes a box");
    assert_refused(matrix, "T.call_intrin(\"handle\", \"tl.region\", B[i, j], 1, 2, 2)",
                   "whether T.call_intrin needs its axes");
    assert_refused(matrix, "T.Call(\"tl.region\", [B[i, j], 1, 2, 2], ret_ty=\"handle\")",
                   "whether T.Call needs its axes");
    static const char *const UNKNOWN[] = {"T.unheard_of(B[i, j], 2, 2)", "T.unheard_of(B)",
                                          "T.unheard_of(to=[B[i, j]])"};
    for (size_t i = 0; i < COUNT_OF(UNKNOWN); i++)
        assert_refused(matrix, UNKNOWN[i], "whether T.unheard_of needs its axes");
    assert_contains(
        lowered(kernel(matrix, "2, 2", "T.unheard_of(J, A[i], -B[i, j], T.address_of(B[1, 0]))")),
        "T.address_of(B[8]))");
}

Test(flatten, what_has_no_flat_form_is_refused) {
    const char *store = "B[i, j] = T.float32(0)";
    assert_refused("T.alloc_buffer((T.int64(4294967296), T.int64(4294967296)))", store,
                   "the size of 'B' does not fit in int64");
    assert_refused("T.alloc_buffer((4, 4), strides=(T.int64(4611686018427387904), 1))", store,
                   "the size of 'B' does not fit in int64");
    assert_refused("T.alloc_buffer((4, 8)" TILE("(4, 4):(1, 4)") ")", store,
                   "places 16 elements, but its shape has 32");
    assert_refused("T.alloc_buffer((n, 8)" TILE("(n, 4):(1, n)") ")", store,
                   "places fewer elements");
    assert_refused("T.alloc_buffer((4, 8), strides=(-8, 1))", store, "address -24");
    assert_refused("T.alloc_buffer((4, 8), strides=(1, 4), axis_separators=[1])", store,
                   "'B' has axis_separators");
    assert_refused("T.alloc_local((32, 2)" TILE("(32, 2):(1 @ Axis.laneid, 1)") ")", store,
                   "over the axis 'laneid'");
    assert_refused("T.alloc_buffer((2, 2), layout=T.TileLayout(T.S[4:1] + T.R[2:4]))", store,
                   "keeps replicas");
    assert_refused("T.alloc_buffer((2, 2))", "T.cta.copy(B[0:2, 0:2], A[0:4])",
                   "T.cta.copy cannot be lowered");
    assert_refused("T.alloc_buffer((2, 2))", "T.unheard_of(B[0:2, 0:2])",
                   "'B' cannot be flattened");
}

Test(flatten, does_not_repeat_a_call_in_the_shape_of_a_parameter) {
    assert_contains(refusal(PLAIN "def f(A: T.Buffer((2, T.call_extern('int32', 'size')))):\n"
                                  "    A[1, 0] = 0\n",
                            (Lowering){0}),
                    "a parameter cannot be measured by a call");
}

Test(flatten, a_ragged_tile_of_tilelang_keeps_its_meaning_without_lower_blocks) {
    const Function *source = test_parse(
        BLOCKS "def f(A: T.Buffer((4, 3), \"int8\")):\n    with T.sblock(\"tilelang_root\"):\n"
               "        for i, j in T.grid(4, 4):\n            A[i, j] = T.int8(0)\n");
    Lowering lowering = {.context = test_context()};
    assert_contains(
        test_print(lower_run_pass(&lowering, lower_find_pass(TEXT("flatten-buffers")), source)),
        "if j < 3:");
}
