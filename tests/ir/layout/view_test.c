// Views and computed layouts, by the declarations that they stand for.
#include "tests/support/cases.h"

static const char HEAD[] = "@T.prim_func\ndef f(A: T.Buffer((4, 8), 'float16')):";

#define USED "\nT.evaluate(B.data)"
#define LAYOUT(layout) "B = T.alloc_buffer((4, 8), layout=" layout ")" USED

static const Buffer *derived(const char *view) {
    return test_parse(kernel_of(HEAD, test_sprintf("B = %s" USED, view)))
        ->body.items[0]
        ->definition.buffer;
}

static void expect_shape(const char *view, int64_t rows, int64_t columns) {
    const ExprList shape = derived(view)->shape;
    cr_assert_eq(shape.count, 2);
    cr_expect(shape.items[0]->integer == rows && shape.items[1]->integer == columns, "%s", view);
}

Test(view, has_the_shape_that_follows) {
    expect_shape("A.view(2, -1)", 2, 16);
    expect_shape("A.view('float32')", 4, 4);
    expect_shape("A.view('int8')", 4, 16);
    expect_shape("A.permute(1, 0)", 8, 4);
}

Test(view, is_printed_for_a_declaration_that_it_derives) {
    expect_printed(HEAD,
                   CASES({"B = T.decl_buffer((8, 4), 'float16', A.data, "
                          "layout=T.TileLayout(T.S[(8, 4):(1, 8)]))" USED,
                          "B = A.permute(1, 0)" USED},
                         {"B = A.view(\"float32\")" USED, NULL}, {"B = A.view(2, 16)" USED, NULL}));
}

Test(view, is_refused_when_there_is_none) {
    expect_refused(HEAD, CASES({"B = A.view(-1, -1)", "-1"}, {"B = A.permute(0, 0)", "permut"}));
}

Test(layout, is_computed_from_others) {
    expect_printed(HEAD, CASES({LAYOUT("T.TileLayout(T.S[(2, 2, 8):(32, 16, 2)]).canonicalize()"),
                                LAYOUT("T.TileLayout(T.S[32:2])")},
                               {LAYOUT("T.TileLayout(T.S[(4, 8):(1 @ Axis.laneid, 1)]).storage()"),
                                LAYOUT("T.TileLayout(T.S[8:1])")},
                               {LAYOUT("T.TileLayout(T.S[32:1] + 4 + 2 @ Axis.laneid + 1)"),
                                LAYOUT("T.TileLayout(T.S[32:1] + (2 @ Axis.laneid + 5))")}));
}

Test(layout, is_refused_when_ill_formed) {
    expect_refused(HEAD,
                   CASES({LAYOUT("T.TileLayout(T.S[(4, 8):(1,)])"), "one stride for each"},
                         {LAYOUT("T.TileLayout(T.S[32:1 @ Axis.lanid])"), "'laneid'?"},
                         {LAYOUT("T.ComposeLayout(0, 3, 1, T.TileLayout(T.S[32:1]))"), "swizzle"}));
}
