#include "tests/lower/lowered.h"

static const char *copy(const char *shape) {
    return test_sprintf(BLOCKS "def f(n: T.int32, A: T.Buffer((%s), \"int8\")):\n"
                               "    B = T.sblock_alloc_buffer((%s), \"int8\")\n"
                               "    for i, j in T.grid(%s):\n"
                               "        with T.sblock(\"b\"):\n"
                               "            vi, vj = T.axis.remap(\"SS\", [i, j])\n"
                               "            B[vi, vj] = A[vi, vj]\n",
                        shape, shape, shape);
}

static void assert_shape(const char *shape, const char *map, const char *expected) {
    const Lowered result = lower_checked(copy(shape), transforming("A", map));
    cr_assert_gt(result.comparison.events, 0);
    assert_contains(result.text, test_sprintf("A: T.Buffer((%s), ", expected));
}

static void assert_refused(const char *source, const char *map, const char *message) {
    const size_t known = strlen(test_messages());
    assert_contains(refusal(source, transforming("A", map)) + known, message);
}

Test(transform_layout, the_shape_follows_from_the_bounds) {
    assert_shape("8, 5", "lambda c, w: (c // 4, w, c % 4)", "2, 5, 4");
    assert_shape("6, 5", "lambda c, w: (c // 4, w, c % 4)", "2, 5, 4");
    assert_shape("3, 5", "lambda c, w: (c // 4, w, c % 4)", "1, 5, 4");
    assert_shape("3, 5", "lambda i, j: j * 3 + i", "15,");
    assert_shape("3, 5", "lambda i, j: [2 - i, j + 1]", "3, 6");
    assert_shape("n, 5", "lambda c, w: (c // 4, w, c % 4)", "(n - 1) // 4 + 1, 5, 4");
    assert_shape("T.int64(3), T.int64(5)", "lambda i, j: (j, i)", "T.int64(5), T.int64(3)");
}

Test(transform_layout, large_maps_are_proved_one_to_one) {
    assert_shape("8192, 8192", "lambda i, j: (i // 16, j // 64, j % 64 // 8, i % 16 * 8 + j % 8)",
                 "512, 128, 8, 128");
    assert_shape("8192, 8192", "lambda i, j: (i, (i + j) % 8192)", "8192, 8192");
    assert_shape("8192, 8192", "lambda i, j: (i, j ^ i % 8)", "8192, 8192");
    assert_shape("8192, 8192", "lambda i, j: ((i * 8192 + j) // 100, (i * 8192 + j) % 100)",
                 "671089, 100");
}

Test(transform_layout, small_maps_are_tried_in_full) {
    assert_shape("2, 7", "lambda i, j: (i, j * 3 % 7)", "2, 7");
}

Test(transform_layout, an_allocation_gets_separators) {
    const char *text =
        lower_checked(copy("8, 5"),
                      transforming("B", "lambda c, w: (c // 4, AXIS_SEPARATOR, w, c % 4)"))
            .text;
    assert_contains(text, "B = T.alloc_buffer((2, 20), \"int8\", axis_separators=[1])");
    assert_contains(text, "B[i // 4, j * 4 + i % 4] = A_1[i * 5 + j]");
}

Test(transform_layout, matched_regions_and_vectors_follow) {
    const char *source =
        BLOCKS "def f(A: T.Buffer((4, 8), \"int8\")):\n"
               "    with T.sblock(\"b\"):\n"
               "        V = T.match_buffer(A[1, 4:8], (4,), \"int8\", offset_factor=1)\n"
               "        V[0:4] = T.Broadcast(T.int8(0), 4)\n";
    assert_contains(
        lower_checked(source, transforming("A", "lambda i, j: (j // 4, i, j % 4)")).text,
        "A_1[20:24] = ");
    assert_refused(source, "lambda i, j: (j, i)",
                   "moves the lanes of this access off the last axis");
}

Test(transform_layout, a_collision_is_refused_with_its_two_elements) {
    assert_refused(copy("4, 4"), "lambda i, j: i + j", "both [0, 1] and [1, 0] to [1]");
    assert_refused(copy("n, 4"), "lambda i, j: (i // 2, j)", "both [0, 0] and [1, 0] to [0, 0]");
    assert_refused(copy("8192, 8192"), "lambda i, j: (i, j % 4096)", "both [0, 0] and [0, 4096]");
    assert_refused(copy("8192, 8192"), "lambda i, j: i * 8191 + j", "cannot be proved one-to-one");
}

Test(transform_layout, a_wrong_map_is_refused) {
    assert_refused(copy("4, 4"), "lambda i: i", "takes 1 indices, and the buffer has 2 axes");
    assert_refused(copy("4, 4"), "lambda i, j: (i - 1, j)", "negative");
    assert_refused(copy("4, 4"), "lambda i, j: (i, j, 0.5)", "integer arithmetic");
    assert_refused(copy("4, 4"), "lambda i, j: (AXIS_SEPARATOR, i, j)", "not between two axes");
}

Test(transform_layout, a_buffer_whose_address_is_used_is_refused) {
    assert_refused(PLAIN "def f(A: T.Buffer((4, 4), \"int8\")):\n"
                         "    V = A.view(16)\n",
                   "lambda i, j: (j, i)", "its address is used here");
}

Test(transform_layout, a_fused_axis_that_is_not_proved_to_fit_is_int64) {
    const char *source = BLOCKS "def f(A: T.Buffer((\"n\", 8), \"int8\")):\n    n = T.int32()\n"
                                "    for i, j in T.grid(n, 8):\n        A[i, j] = T.int8(0)\n";
    const char *text = lower_checked(source, transforming("A", "lambda i, j: (i * 8 + j,)")).text;
    assert_contains(text, "(T.Cast(\"int64\", n) * T.int64(8),)");
    assert_contains(text, "[T.Cast(\"int64\", i) * T.int64(8) + T.Cast(\"int64\", j)]");
}

Test(transform_layout, a_call_that_may_go_on_from_an_element_is_refused) {
    static const char *const CALLS[] = {"T.fill(T.region(A[0, 0], 2, 2, 2), 0)",
                                        "T.unheard_of(A[0, 1])",
                                        "T.unheard_of(T.access_ptr(A[0, 1], 4, 1))"};
    for (size_t i = 0; i < COUNT_OF(CALLS); i++) {
        test_reset();
        const char *source =
            test_sprintf(BLOCKS "def f(A: T.Buffer((4, 4), \"int8\")):\n    %s\n", CALLS[i]);
        assert_contains(refusal(source, transforming("A", "lambda i, j: (j, i)")), "'A'");
    }
}
