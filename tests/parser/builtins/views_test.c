// The views that stand for several steps. Each is checked by where its elements lie.
#include "tests/support/cases.h"

static const char HEAD[] = "@T.prim_func\ndef f(A: T.Buffer((8, 6), \"int32\"), i: T.int32):";

// The last declaration, as "shape : strides + offset".
static void expect_view(const char *view, const char *expected) {
    Arena *arena = &test_context()->arena;
    const StmtList body = test_parse(kernel_of(HEAD, view))->body;
    const Buffer *buffer = body.items[body.count - 1]->definition.buffer;
    Text text = TEXT("");
    for (size_t i = 0; i < buffer->shape.count; i++)
        text = arena_format(arena, "%s%s ", text.bytes, test_print_expr(buffer->shape.items[i]));
    for (size_t i = 0; i < buffer->layout->shard.count; i++)
        text = arena_format(arena, "%s%s:%s ", text.bytes,
                            test_print_expr(buffer->layout->shard.items[i].extent),
                            test_print_expr(buffer->layout->shard.items[i].stride));
    text = arena_format(arena, "%s+ %s", text.bytes, test_print_expr(buffer->elem_offset));
    cr_expect_str_eq(text.bytes, expected, "%s is %s", view, text.bytes);
}

Test(views, are_rearranged) {
    expect_view("B = A.rearrange('(a b) c -> b (c a)', a=2)", "4 12 4:6 6:1 2:24 + 0");
    expect_view("B = A.rearrange('(pattern b) c -> c pattern b', pattern=4)",
                "6 4 2 6:1 4:12 2:6 + 0");
    expect_view("B = A.rearrange(pattern='a b->b a')", "6 8 6:1 8:6 + 0");
    expect_refused(HEAD, CASES({"B = A.rearrange('a b')", "expected a pattern"},
                               {"B = A.rearrange('a -> a')", "with 2 axes"},
                               {"B = A.rearrange('((a) b) c -> a b c')", "expected a pattern"},
                               {"B = A.rearrange('(a b) c -> a b c')", "more than one part"},
                               {"B = A.rearrange('(a b) c -> a b c', a=3)", "not the product"},
                               {"B = A.rearrange('a b -> a c')", "the same names"},
                               {"B = A.rearrange('a b -> a a')", "each axis once"}));
}

Test(views, take_a_step) {
    expect_view("B = A.sub[1::2]", "4 6 4:12 6:1 + 6");
    expect_view("B = A.sub[2, i::3]", "2 2:3 + 12 + i");
    expect_refused(HEAD,
                   CASES({"B = A.sub[::3]", "divides a constant extent"},
                         {"B = A.sub[0:4:2]", "has no end"}, {"B = A.sub[2::2]", "lies outside"}));
}

Test(views, pick_a_tile) {
    expect_view("B = A.tile(0, (2, 4))[1, :]", "4 6 4:6 6:1 + 24");
    expect_view("B = A.tile((0, (2, 2, 2)), (-1, (3, 2)))[:, i, :, 2, :]",
                "4 2 2:24 2:6 2:1 + 4 + i * 12");
    expect_refused(HEAD, CASES({"B = A.tile(0, (2, 4))[1]", "2 factors, and 1 indices"},
                               {"B = A.tile(2, (2, 4))[1, :]", "axes of the buffer"},
                               {"B = A.tile(0, (2, 3))[1, :]", "as many elements"}));
}

Test(views, name_a_chunk_as_a_region) {
    expect_printed(HEAD, CASES({"T.tile.zero(A.chunk((4, None))[i, 1:3])",
                                "T.tile.zero(A[i * 2:i * 2 + 2, 1:3])"}));
    expect_refused(HEAD, CASES({"T.tile.zero(A.chunk((4,))[0])", "each of the 2 axes"},
                               {"T.tile.zero(A.chunk((0, 1))[0])", "a positive count"}));
}
