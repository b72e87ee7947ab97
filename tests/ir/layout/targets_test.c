// The layouts of devices, as the reader gives them. The expected text is what TVM 0.27 prints.
#include "tests/support/cases.h"

static const char HEAD[] =
    "from tvm.backend.cuda.tile_primitive.tma_utils import mma_shared_layout\n"
    "from tvm.tirx.layout import Axis, tcgen05_atom_layout, tmem_datapath_layout, wg_local_layout\n"
    "@T.prim_func\ndef f():";

static const char *allocation(const char *layout) {
    return test_sprintf("A = T.alloc_local((1, 1), layout=%s)", layout);
}

Test(targets, have_the_layouts_of_their_manuals) {
    static const Case cases[] = {
        {"mma_shared_layout('float16', 0, (16, 16))", "T.TileLayout(T.S[(16, 2, 8):(8, 128, 1)])"},
        {"mma_shared_layout('float16', 3, (16, 128))",
         "T.ComposeLayout(3, 3, 3, T.TileLayout(T.S[(16, 2, 64):(64, 1024, 1)]))"},
        {"tmem_datapath_layout('B', 64, 8)",
         "T.TileLayout(T.S[(64, 2, 4):(1 @ Axis.TLane, 64 @ Axis.TLane, 1 @ Axis.TCol)])"},
        {"tmem_datapath_layout('F', 64, 8, 1)", "T.TileLayout(T.S[(4, 16, 8):(32 @ Axis.TLane, 1 @ "
                                                "Axis.TLane, 1 @ Axis.TCol)] + 16 @ Axis.TLane)"},
        {"tcgen05_atom_layout('32x32b', (128, 8), 'float32')",
         "T.TileLayout(T.S[(128, 8):(1 @ Axis.tid_in_wg, 1)])"},
        {"tcgen05_atom_layout('16x64b', (64, 8), 'float32')",
         "T.TileLayout(T.S[(4, 2, 8, 4, 2):(1 @ Axis.wid_in_wg, 1 @ Axis.laneid, 4 @ Axis.laneid, "
         "1, 2 @ Axis.laneid)])"},
        {"tcgen05_atom_layout('16x256b', (128, 32), 'float16')",
         "T.TileLayout(T.S[(4, 2, 2, 8, 2, 4, 2, 2):(1 @ Axis.wid_in_wg, 16, 4, 4 @ Axis.laneid, "
         "8, 1 @ Axis.laneid, 2, 1)])"},
        {"wg_local_layout(8)", "T.TileLayout(T.S[(128, 8):(1 @ Axis.tid_in_wg, 1)])"},
        {"T.TileLayout.trainium('PF', (256, 4))",
         "T.TileLayout(T.S[(2, 128, 4):(4 @ Axis.F, 1 @ Axis.P, 1 @ Axis.F)])"},
        {"T.TileLayout.trainium('FPF', (2, 128, 1024), True)",
         "T.TileLayout(T.S[(2, 128, 2, 512):(2 @ Axis.Bank, 1 @ Axis.P, 1 @ Axis.Bank, 1 @ "
         "Axis.F)])"},
        {"T.TileLayout.trainium('PF', (128, 1024)).to_psum()",
         "T.TileLayout(T.S[(128, 2, 512):(1 @ Axis.P, 1 @ Axis.Bank, 1 @ Axis.F)])"},
        {"T.TileLayout(T.S[(2, 2):(1, 2)]).tile_to((4, 4), (2, 2))",
         "T.TileLayout(T.S[(2, 2, 4):(8, 1, 2)])"},
        {"T.TileLayout(T.S[(2, 2):(1, 2)]).direct_sum(T.TileLayout(T.S[(2, 2):(32, 8)]), (2, 2), "
         "(2, 2))",
         "T.TileLayout(T.S[(2, 2, 2, 2):(32, 1, 8, 2)])"},
        {"T.TileLayout(T.S[(4, 8):(1 @ Axis.laneid, 1)]).storage().pack(2).canonicalize()",
         "T.TileLayout(T.S[4:1])"},
        {"T.TileLayout(T.S[(4, 8):(9, 1)]).slice((4, 8), [(1, 3), (2, 6)])",
         "T.TileLayout(T.S[(2, 4):(9, 1)] + 11)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(test_reprint(kernel_of(HEAD, allocation(cases[i].body))),
                        allocation(cases[i].expected));
}

Test(targets, refuse_a_shape_that_they_cannot_hold) {
    static const char *const layouts[] = {
        "mma_shared_layout('float16', 3, (8, 24))",
        "tmem_datapath_layout('D', 64, 8)",
        "tcgen05_atom_layout('16x256b', (64, 4), 'float32')",
        "T.TileLayout.trainium('PF', (200, 4))",
        "T.TileLayout(T.S[(4, 2, 2):(18, 8, 20)]).slice((16,), [(11, 13)])",
    };
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        expect_refused(HEAD, CASES({allocation(layouts[i]), "cannot work out"}));
}

Test(targets, have_registers_allocated_in_their_layouts) {
    const char *text =
        test_reprint(kernel_of(HEAD, "A = T.wg_reg_tile(8)\n"
                                     "B = T.alloc_cast_frag(A, 'float16')\n"
                                     "C = T.alloc_tcgen05_ldst_frag('32x32b', (128, 4), 'int32')"));
    assert_contains(text, "A = T.alloc_local((128, 8), layout=T.TileLayout(T.S[(128, 8):(1 @ ");
    assert_contains(text, "= T.alloc_local((8,), \"float16\")");
    assert_contains(text,
                    ".view(128, 4, layout=T.TileLayout(T.S[(128, 4):(1 @ Axis.tid_in_wg, 1)]))");
    expect_refused(HEAD, CASES({"B = T.alloc_cast_frag(1, 'int8')", "a buffer with a layout"}));
}
