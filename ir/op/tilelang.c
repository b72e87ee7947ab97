// The operations of tilelang's dumps, in the order of strcmp. Its printer gives no call a type, so
// none has one here. The letters of a row are as many as its arguments, keywords aside.
// The rows named ptx.* are TVM 0.26's, which are carried as they are written in the same way.
#include "ir/op/row.h"

static const Op ROWS[] = {
    {"access_ptr", "element, extent, mask", USES("a.."), PURE, ROLE(ELEMENT_PTR)},
    {"atomic_add_elem_op", "pointer, value, order=0", USES("x.."), .optional = 1},
    {"atomic_add_ret_elem_op", "pointer, value, order=0", USES("x.."), .optional = 1},
    {"atomic_max_elem_op", "pointer, value, order=0", USES("x.."), .optional = 1},
    {"atomic_max_ret_elem_op", "pointer, value, order=0", USES("x.."), .optional = 1},
    {"atomic_min_elem_op", "pointer, value, order=0", USES("x.."), .optional = 1},
    {"atomic_min_ret_elem_op", "pointer, value, order=0", USES("x.."), .optional = 1},
    {"atomicadd", "src, dst", USES("RX"), BY(BLOCK)},
    {"atomicmax", "src, dst", USES("RX"), BY(BLOCK)},
    {"atomicmin", "src, dst", USES("RX"), BY(BLOCK)},
    {"clamp", "x, least, greatest", USES("..."), PURE},
    {"copy", "src, dst", USES("RW"), BY(BLOCK)},
    {"cumsum", "src, dst, axis, reverse", USES("RW.."), BY(BLOCK)},
    {"fill", "dst, value", USES("W."), BY(BLOCK)},
    {"gemm", "A, B, C, trans_a, trans_b, M, N, K, policy, clear, mbar, c0, c1",
     USES("RRU.........."), BY(BLOCK)},
    {"launch_thread_idx", "axis", USES(".")},
    {"ptx.cp_async", "dtype, dst, dst_offset, src, src_offset, size, predicate=None",
     USES(".w.r..."), .optional = 1},
    {"ptx.ldmatrix_legacy", "trans, num, type, local_ptr, local_offset, smem_ptr, smem_offset",
     USES("...w.r."), BY(WARP)},
    {"ptx.mma.legacy",
     "shape, a_layout, b_layout, a_dtype, b_dtype, c_dtype, a_ptr, a_offset, b_ptr, b_offset, "
     "c_ptr, c_offset, saturate",
     USES("......r.r.u.."), BY(WARP)},
    {"ptx_commit_group", "", USES("")},
    {"ptx_cp_async", "dst, src, count, predicate=True", USES("wr.."), .optional = 1},
    {"ptx_ldmatrix", "trans, count, src, dst", USES("..rw"), BY(WARP)},
    {"ptx_wait_group", "pending", USES("."), WAITS(COPIES)},
    {"reduce", "src, dst, kind, axis, clear", USES("RU..."), BY(BLOCK)},
    {"region", "corner, mask, *extents", USES("c."), PURE, ROLE(REGION)},
    {"shfl_down_sync", "mask, value, delta, width", USES("...."), BY(WARP)},
    {"shfl_sync", "mask, value, lane, width", USES("...."), BY(WARP)},
    {"shfl_up_sync", "mask, value, delta, width", USES("...."), BY(WARP)},
    {"shfl_xor_sync", "mask, value, lane_mask, width", USES("...."), BY(WARP)},
    {"warp_reduce_bitand", "value", USES("."), BY(WARP)},
    {"warp_reduce_bitor", "value", USES("."), BY(WARP)},
    {"warp_reduce_max", "value", USES("."), BY(WARP)},
    {"warp_reduce_min", "value", USES("."), BY(WARP)},
    {"warp_reduce_sum", "value", USES("."), BY(WARP)},
};

OpList op_tilelang_rows(void) {
    return (OpList){ROWS, COUNT_OF(ROWS)};
}
