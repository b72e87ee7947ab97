// The ways to write a layout.
#include "tests/support/cases.h"

static const char HEAD[] =
    "@T.prim_func\n"
    "def f(A: T.Buffer((16,), \"float32\"), B: T.Buffer((4, 8), \"int32\", strides=(9, 1)), p: "
    "T.handle, i: T.int32, u: T.uint8, x: T.float32, h: T.float16, v: T.float32x4):";

Test(layouts, are_sums_of_parts) {
    expect_printed(
        HEAD,
        CASES(
            {"C = T.alloc_local((8,), layout=T.TileLayout(T.S[(2, 4):(\"laneid\", (2, \"m\"))] + "
             "T.R[2:1 @ Axis.warpid] + 3 + 4))",
             "C = T.alloc_local((8,), layout=T.TileLayout(T.S[(2, 4):(1 @ Axis.laneid, 2)] + "
             "T.R[2:1 @ Axis.warpid] + 7))"},
            {"C = T.alloc_local((8,), layout=T.TileLayout.from_iters([T.Iter(8, 2, \"m\")], "
             "[T.Iter(2, 1, \"laneid\")], {\"m\": 5}))",
             "C = T.alloc_local((8,), layout=T.TileLayout(T.S[8:2] + T.R[2:1 @ Axis.laneid] + 5))"},
            {"C = T.alloc_local((8,), layout=T.ComposeLayout(T.SwizzleLayout(0, 1, 2), "
             "T.TileLayout(T.S[8:1])))",
             "C = T.alloc_local((8,), layout=T.ComposeLayout(0, 1, 2, T.TileLayout(T.S[8:1])))"},
            {"C = T.alloc_local((8,), layout=T.SwizzleLayout(1, 1, 1, swizzle_inner=False))",
             "C = T.alloc_local((8,), layout=T.ComposeLayout(1, 1, 1, T.TileLayout(T.S[8:1]), "
             "swizzle_inner=False))"},
            {"T.evaluate(T.TileLayout(T.S[(2, 4):(1 @ Axis.laneid, 3)]).span(\"m\"))",
             "T.evaluate(10)"}));
    expect_refused(
        HEAD,
        CASES({"C = T.alloc_local((8,), layout=T.TileLayout(T.S[8:1 @ Axis.lanied]))",
               "did you mean 'laneid'"},
              {"C = T.alloc_local((8,), layout=T.TileLayout(T.S[(2, 4):1]))",
               "one stride for each extent"},
              {"C = T.alloc_local((8,), layout=T.TileLayout(T.S[2:1] + T.S[4:2]))",
               "one T.S and one T.R"},
              {"C = T.alloc_local((8,), layout=T.TileLayout(T.S[8:1] * 2))", "can only be added"},
              {"C = T.alloc_local((8,), layout=T.TileLayout(8))", "T.S[extents:strides]"},
              {"C = T.alloc_local((8,), layout=8)", "a layout, such as"},
              {"C = T.alloc_local((8,), layout=T.TileLayout.from_iters([8]))", "a T.Iter"},
              {"C = T.alloc_local((8,), layout=T.SwizzleLayout(0, 3, 2))", "overlap itself"},
              {"C = T.alloc_local((8,), layout=T.ComposeLayout(0, 1, 2, T.SwizzleLayout(0, 1, 2)))",
               "only once"},
              {"C = T.alloc_local((8,), layout=T.TileLayout(T.S[8:1]).pack(0))",
               "must be positive"}));
}
