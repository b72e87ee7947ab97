#include "parser/builtins/spellings.h"

#include <stdlib.h>

#define ALWAYS DIALECT_DETECT

static const Spelling SPELLINGS[] = {
    {"Bind", "bind", ALWAYS},
    {"BitwiseAnd", "bitwise_and", ALWAYS},
    {"BitwiseNot", "bitwise_not", ALWAYS},
    {"BitwiseOr", "bitwise_or", ALWAYS},
    {"BitwiseXor", "bitwise_xor", ALWAYS},
    {"Break", "break_loop", ALWAYS},
    {"Continue", "continue_loop", ALWAYS},
    {"LShift", "shift_left", ALWAYS},
    {"LetStmt", "bind", ALWAYS},
    {"Ptr", "ptr", ALWAYS},
    {"RShift", "shift_right", ALWAYS},
    {"TensorLoad", "BufferLoad", ALWAYS},
    {"abi_field_get", "tvm_struct_get", ALWAYS},
    {"abi_field_set", "tvm_struct_set", ALWAYS},
    {"alloc_buffer", "sblock_alloc_buffer", DIALECT_0_23},
    {"alloc_workspace", "TVMBackendAllocWorkspace", ALWAYS},
    {"axis.R", "axis.reduce", ALWAYS},
    {"axis.S", "axis.spatial", ALWAYS},
    {"bf16", "bfloat16", ALWAYS},
    {"block", "sblock", ALWAYS},
    {"block_attr", "sblock_attr", ALWAYS},
    {"boolean", "bool", ALWAYS},
    {"broadcast", "Broadcast", ALWAYS},
    {"buffer", "Buffer", ALWAYS},
    {"buffer_decl", "Buffer", ALWAYS},
    {"buffer_var", "ptr", ALWAYS},
    {"cuda.bmma_sync", "tvm_bmma_sync", ALWAYS},
    {"cuda.iket_mark", "cuda.iket.mark", ALWAYS},
    {"cuda.iket_official_event", "cuda.iket.official_event", ALWAYS},
    {"cuda.iket_range_end", "cuda.iket.range_end", ALWAYS},
    {"cuda.iket_range_pop", "cuda.iket.range_pop", ALWAYS},
    {"cuda.iket_range_push", "cuda.iket.range_push", ALWAYS},
    {"cuda.iket_range_start", "cuda.iket.range_start", ALWAYS},
    {"cuda.iket_sentinel_token", "cuda.iket.sentinel_token", ALWAYS},
    {"cuda.tcgen05_encode_matrix_descriptor", "cuda.tcgen05.encode_matrix_descriptor", ALWAYS},
    {"cuda.wgmma_encode_matrix_descriptor", "cuda.wgmma.encode_matrix_descriptor", ALWAYS},
    {"cuda.wgmma_noop_barrier", "cuda.wgmma.noop_barrier", ALWAYS},
    {"div", "truncdiv", ALWAYS},
    {"f16", "float16", ALWAYS},
    {"f32", "float32", ALWAYS},
    {"f64", "float64", ALWAYS},
    {"free_workspace", "TVMBackendFreeWorkspace", ALWAYS},
    {"gpu_active_thread_selector", "selector", ALWAYS},
    {"gpu_dp4a", "dp4a", ALWAYS},
    {"gpu_fill_fragment", "tvm_fill_fragment", ALWAYS},
    {"gpu_load_matrix_sync", "tvm_load_matrix_sync", ALWAYS},
    {"gpu_mma_sync", "tvm_mma_sync", ALWAYS},
    {"gpu_storage_sync", "tvm_storage_sync", ALWAYS},
    {"gpu_store_matrix_sync", "tvm_store_matrix_sync", ALWAYS},
    {"gpu_thread_filter", "filter", ALWAYS},
    {"gpu_thread_invariant", "tvm_thread_invariant", ALWAYS},
    {"gpu_thread_return", "thread_return", ALWAYS},
    {"gpu_warp_activemask", "tvm_warp_activemask", ALWAYS},
    {"gpu_warp_shuffle", "tvm_warp_shuffle", ALWAYS},
    {"gpu_warp_shuffle_down", "tvm_warp_shuffle_down", ALWAYS},
    {"gpu_warp_shuffle_up", "tvm_warp_shuffle_up", ALWAYS},
    {"gpu_warp_shuffle_xor", "tvm_warp_shuffle_xor", ALWAYS},
    {"i16", "int16", ALWAYS},
    {"i32", "int32", ALWAYS},
    {"i64", "int64", ALWAYS},
    {"i8", "int8", ALWAYS},
    {"indexdiv", "floordiv", ALWAYS},
    {"indexmod", "floormod", ALWAYS},
    {"kernel_replace_point", "tvm_kernel_replace_point", ALWAYS},
    {"logical_and", "all", ALWAYS},
    {"logical_not", "Not", ALWAYS},
    {"logical_or", "any", ALWAYS},
    {"make_filled_simdgroup_matrix", "metal.make_filled_simdgroup_matrix", ALWAYS},
    {"match_tensor", "match_buffer", ALWAYS},
    {"metal.cooperative_tensor_fill", "cooperative_tensor_fill", ALWAYS},
    {"metal.cooperative_tensor_load", "cooperative_tensor_load", ALWAYS},
    {"metal.cooperative_tensor_multiply_accumulate", "cooperative_tensor_multiply_accumulate",
     ALWAYS},
    {"metal.cooperative_tensor_store", "cooperative_tensor_store", ALWAYS},
    {"mma_fill", "cuda.mma_fill_legacy", ALWAYS},
    {"mma_store", "cuda.mma_store_legacy", ALWAYS},
    {"power", "pow", ALWAYS},
    {"ptx_cp_async", "s_tir.cp_async_raw", ALWAYS},
    {"ptx_ldg32", "s_tir.ldg32", ALWAYS},
    {"ptx_ldmatrix", "ptx_legacy.ldmatrix", ALWAYS},
    {"ptx_mma", "ptx_legacy.mma", ALWAYS},
    {"ramp", "Ramp", ALWAYS},
    {"sblock_alloc_tensor", "sblock_alloc_buffer", ALWAYS},
    {"select", "Select", ALWAYS},
    {"simdgroup_load", "metal.simdgroup_load", ALWAYS},
    {"simdgroup_multiply_accumulate", "metal.simdgroup_multiply_accumulate", ALWAYS},
    {"simdgroup_store", "metal.simdgroup_store", ALWAYS},
    {"smem", "alloc_shared", ALWAYS},
    {"stack_alloca", "tvm_stack_alloca", ALWAYS},
    {"stack_make_dltensor", "tvm_stack_make_array", ALWAYS},
    {"stack_make_shape", "tvm_stack_make_shape", ALWAYS},
    {"static_handle", "tvm_static_handle", ALWAYS},
    {"throw_last_error", "tvm_throw_last_error", ALWAYS},
    {"tvm_call_cpacked", "call_cpacked", ALWAYS},
    {"tvm_call_cpacked_lowered", "call_cpacked_lowered", ALWAYS},
    {"tvm_call_packed", "call_packed", ALWAYS},
    {"tvm_call_packed_lowered", "call_packed_lowered", ALWAYS},
    {"u16", "uint16", ALWAYS},
    {"u32", "uint32", ALWAYS},
    {"u64", "uint64", ALWAYS},
    {"u8", "uint8", ALWAYS},
    {"vector_combine", "vectorcombine", ALWAYS},
    {"vector_high", "vectorhigh", ALWAYS},
    {"vector_low", "vectorlow", ALWAYS},
};

SpellingList spellings(void) {
    return (SpellingList){SPELLINGS, COUNT_OF(SPELLINGS)};
}

static int compare_with_row(const void *key, const void *row) {
    return text_compare_string(*(const Text *)key, ((const Spelling *)row)->name);
}

Text canonical_name(Dialect dialect, Text name) {
    const Spelling *row =
        bsearch(&name, SPELLINGS, COUNT_OF(SPELLINGS), sizeof *SPELLINGS, compare_with_row);
    return row && (row->until == ALWAYS || dialect <= row->until) ? text_of(row->canonical) : name;
}

// Newer code has "tir." keys too, which TVM then leaves as they are.
Text canonical_key(Arena *arena, Dialect dialect, Text key) {
    if (dialect > DIALECT_0_23 || !text_starts_with(key, "tir."))
        return key;
    return arena_format(arena, "tirx.%.*s", TEXT_ARGS(text_after(key, strlen("tir."))));
}
