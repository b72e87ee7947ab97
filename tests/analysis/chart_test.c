#include "analysis/chart/chart.h"
#include "tests/support/command.h"
#include "tests/support/script.h"

// `arguments` are those of T.Buffer.
static const Chart *chart(const char *arguments) {
    const Function *function = test_parse(
        test_sprintf("@T.prim_func\ndef f(A: T.Buffer(%s)):\n    T.evaluate(0)\n", arguments));
    return chart_new(test_context(), function->parameters.items[0].buffer, TEXT("A"));
}

static int64_t address(const Chart *chart, int64_t row, int64_t column) {
    return chart_place(chart, &chart->axes.items[chart->axes.count - 1],
                       chart_element(chart, row, column));
}

static const char *conflicts(const char *arguments) {
    const BankConflicts worst = chart_conflicts(chart(arguments));
    return test_sprintf("%d %d", worst.along_rows, worst.along_columns);
}

Test(chart, places_by_strides_and_offset) {
    const Chart *padded = chart("(32, 32), strides=(33, 1), elem_offset=5");
    cr_assert_eq(address(padded, 2, 3), 74);
    cr_assert_eq(padded->span.least, 1060);
    cr_assert_eq(padded->collision.verdict, COLLISION_NONE);
}

Test(chart, swizzles_after_the_offset_of_the_layout) {
    const Chart *swizzled =
        chart("(2, 8), layout=T.ComposeLayout(0, 3, 3, T.TileLayout(T.S[(2, 8):(8, 1)] + 8))");
    cr_assert_eq(address(swizzled, 0, 0), 9);
    cr_assert_eq(address(swizzled, 1, 3), 17);
}

Test(chart, has_the_exact_span_where_a_swizzle_stirs_a_last_block) {
    const Chart *ragged = chart("(41,), layout=T.ComposeLayout(0, 3, 3, T.TileLayout(T.S[41:1]))");
    cr_assert_eq(ragged->span.least, 46);
    cr_assert_eq(ragged->span.most, 46);
}

Test(chart, counts_copies_in_the_span_and_in_collisions) {
    const Chart *apart = chart("(4,), layout=T.TileLayout(T.S[4:1] + T.R[2:4])");
    cr_assert_eq(apart->span.most, 8);
    cr_assert_eq(apart->collision.verdict, COLLISION_NONE);
    const Collision met = chart("(4,), layout=T.TileLayout(T.S[4:1] + T.R[2:3])")->collision;
    cr_assert(met.verdict == COLLISION_FOUND && met.first == 0 && met.second == 3);
}

Test(chart, shows_a_corner_of_a_huge_buffer_and_measures_all_of_it) {
    const Chart *huge = chart("(1000000, 1000000), strides=(999999, 1)");
    cr_assert(huge->is_corner && huge->row_count == 64 && huge->column_count == 64);
    cr_assert_eq(huge->span.most, 999999000001);
    cr_assert(huge->collision.first == 999999 && huge->collision.second == 1000000);
}

Test(chart, finds_the_worst_bank_conflicts) {
    assert_text(conflicts("(32, 32)"), "1 32");
    assert_text(conflicts("(32, 32), strides=(33, 1)"), "1 1");
    assert_text(conflicts("(32, 32), strides=(1, 32)"), "32 1");
    assert_text(conflicts("(64, 16), strides=(0, 4)"), "2 1");
    assert_text(conflicts("(32, 32), \"float16\""), "1 16");
    assert_text(conflicts("(32, 32), \"float64\""), "1 16");
    assert_text(conflicts("(32, 8), \"float32x4\", strides=(9, 1)"), "1 1");
    assert_text(conflicts("(8, 2, 32)"), "1 2");
    assert_text(conflicts("(8, 64), \"float16\", "
                          "layout=T.ComposeLayout(3, 3, 3, T.TileLayout(T.S[(8, 64):(64, 1)]))"),
                "1 1");
}

Test(chart, refuses_what_has_no_plain_numbers) {
    cr_assert_null(chart("(\"n\", 4)"));
    cr_assert_null(chart("(0, 4)"));
    cr_assert_null(chart("(4, 4), strides=(T.int64(4611686018427387904), 1)"));
    assert_text(test_messages(), "error: cannot show A: its shape is symbolic\n"
                                 "error: cannot show A: it has no elements\n"
                                 "error: cannot show A: its addresses do not fit in int64\n");
}

Test(chart, is_the_picture_in_the_manual) {
    assert_golden(run("irc layout --banks --svg examples/banks.tir tile", NULL).out,
                  "docs/swizzle.svg");
}

Test(chart, refuses_a_layout_that_is_smaller_than_its_shape) {
    cr_assert_null(chart("(16, 16), layout=T.TileLayout(T.S[(8, 16):(16, 1)])"));
    assert_contains(test_messages(), "its layout places 128 elements, and its shape has 256");
}
