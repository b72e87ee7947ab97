// Two tables, one of features and one of operations. `make releases` holds both against the
// releases themselves.
#include "printer/release.h"

// Sets of releases.
enum {
    R23 = 1U << DIALECT_0_11 | 1U << DIALECT_0_23,
    R24 = 1U << DIALECT_0_24,
    R26 = 1U << DIALECT_0_26,
    R27 = 1U << DIALECT_0_27,
    NEXT = 1U << DIALECT_NEXT,
    OLD = R23 | R24,
    RELEASED = OLD | R26 | R27,
};

static const struct {
    unsigned releases;
    const char *name;
} FEATURES[] = {
    [FEATURE_TIRX] = {R24 | R26 | R27 | NEXT, NULL},
    [FEATURE_SBLOCK] = {R24 | R26 | R27 | NEXT, NULL},
    [FEATURE_S_TIR_FLAG] = {R26 | R27, NULL},
    [FEATURE_TYPE_PARAMETERS] = {R27 | NEXT, NULL},
    [FEATURE_QUOTED_SIZES] = {R26 | R27, NULL},
    [FEATURE_LET] = {R26 | R27 | NEXT, NULL},
    [FEATURE_SCALARS] = {R26 | R27, NULL},
    [FEATURE_VIEWS] = {R26 | R27, NULL},
    [FEATURE_ALLOC_BUFFER] = {R24 | R26 | R27, NULL},
    [FEATURE_ALLOC_IN_SCOPE] = {R26 | R27, NULL},
    [FEATURE_ATTR_DICTIONARY] = {R26 | R27, NULL},
    [FEATURE_UNROLL_FLAG] = {R26 | R27 | NEXT, NULL},
    [FEATURE_UNROLL_FACTOR] = {R27 | NEXT, NULL},
    [FEATURE_MESSAGE_PARTS] = {R24 | R26 | R27 | NEXT, NULL},
    [FEATURE_SLICES_AS_VALUES] = {OLD, NULL},
    [FEATURE_PREDICATES] = {OLD | R26, NULL},
    [FEATURE_ANY_STEP] = {R26 | R27 | NEXT, NULL},
    [FEATURE_DATA_EXPRESSIONS] = {R26 | R27 | NEXT, NULL},
    [FEATURE_TYPE_ARGUMENTS] = {R26 | R27 | NEXT, NULL},
    [FEATURE_TENSOR_MAP_TYPE] = {R26 | R27 | NEXT, NULL},
    [FEATURE_TENSORS] = {NEXT, NULL},

    [FEATURE_BLOCKS] = {RELEASED, "blocks"},
    [FEATURE_THREAD_LOOPS] = {RELEASED, "T.thread_binding"},
    [FEATURE_SHARED_THREAD_VARIABLES] = {RELEASED, "T.env_thread"},
    [FEATURE_ATTRIBUTE_STATEMENTS] = {RELEASED, "T.attr"},
    [FEATURE_POINTER_ATTRIBUTES] = {OLD | R27, "T.attr whose value is a pointer"},
    [FEATURE_ERROR_KINDS] = {R24 | R26 | R27 | NEXT, "kind of error but RuntimeError"},
    [FEATURE_GRID_BARRIERS] = {R26 | R27, "is_load or num_blocks in a barrier"},
    [FEATURE_TUPLES] = {R27 | NEXT, "T.Tuple"},
    [FEATURE_PERSISTENCE] = {R26 | R27 | NEXT, "persistent kernels"},
    [FEATURE_LAYOUTS] = {R26 | R27 | NEXT, "layouts"},
    [FEATURE_STRIDES] = {RELEASED, "strides"},
    [FEATURE_ELEMENT_OFFSETS] = {RELEASED, "elem_offset or offset_factor"},
    [FEATURE_BROADCASTING_BUFFERS] = {OLD, "buffer_type"},
    [FEATURE_AXIS_SEPARATORS] = {OLD, "axis_separators"},
    [FEATURE_ALLOCATED_ADDRESSES] = {R26 | R27, "allocated_addr"},
    [FEATURE_FREE_BUFFERS] = {RELEASED, "buffers that nothing defines"},
};

bool release_has(Dialect release, Feature feature) {
    return FEATURES[feature].releases & 1U << release;
}

const char *feature_name(Feature feature) {
    return FEATURES[feature].name;
}

static const struct {
    const char *canonical;
    unsigned releases;
    OpSpelling spelling;
} RENAMED[] = {
    {"cuda.mma_fill_legacy", OLD, {"mma_fill", true}},
    {"cuda.mma_store_legacy", OLD, {"mma_store", true}},
    {"metal.make_filled_simdgroup_matrix", OLD, {"make_filled_simdgroup_matrix", false}},
    {"metal.simdgroup_load", OLD, {"simdgroup_load", false}},
    {"metal.simdgroup_multiply_accumulate", OLD, {"simdgroup_multiply_accumulate", false}},
    {"metal.simdgroup_store", OLD, {"simdgroup_store", false}},
    {"ptx_legacy.ldmatrix", OLD, {"ptx_ldmatrix", true}},
    {"ptx_legacy.mma", OLD, {"ptx_mma", true}},
    {"s_tir.cp_async_raw", OLD, {"ptx_cp_async", false}},
    {"TVMBackendAllocWorkspace", NEXT, {"alloc_workspace", false}},
    {"TVMBackendFreeWorkspace", NEXT, {"free_workspace", false}},
    {"dp4a", NEXT, {"gpu_dp4a", false}},
    {"thread_return", NEXT, {"gpu_thread_return", false}},
    {"tvm_bmma_sync", NEXT, {"cuda.bmma_sync", false}},
    {"tvm_fill_fragment", NEXT, {"gpu_fill_fragment", false}},
    {"tvm_kernel_replace_point", NEXT, {"kernel_replace_point", false}},
    {"tvm_load_matrix_sync", NEXT, {"gpu_load_matrix_sync", false}},
    {"tvm_mma_sync", NEXT, {"gpu_mma_sync", false}},
    {"tvm_stack_alloca", NEXT, {"stack_alloca", false}},
    {"tvm_stack_make_array", NEXT, {"stack_make_dltensor", false}},
    {"tvm_stack_make_shape", NEXT, {"stack_make_shape", false}},
    {"tvm_storage_sync", NEXT, {"gpu_storage_sync", false}},
    {"tvm_store_matrix_sync", NEXT, {"gpu_store_matrix_sync", false}},
    {"tvm_thread_invariant", NEXT, {"gpu_thread_invariant", false}},
    {"tvm_throw_last_error", NEXT, {"throw_last_error", false}},
    {"tvm_warp_activemask", NEXT, {"gpu_warp_activemask", false}},
    {"tvm_warp_shuffle", NEXT, {"gpu_warp_shuffle", false}},
    {"tvm_warp_shuffle_down", NEXT, {"gpu_warp_shuffle_down", false}},
    {"tvm_warp_shuffle_up", NEXT, {"gpu_warp_shuffle_up", false}},
    {"tvm_warp_shuffle_xor", NEXT, {"gpu_warp_shuffle_xor", false}},
    {"vectorcombine", NEXT, {"vector_combine", false}},
    {"vectorhigh", NEXT, {"vector_high", false}},
    {"vectorlow", NEXT, {"vector_low", false}},
};

// What those releases lack, but for the above.
static const struct {
    unsigned releases;
    const char *names;
} LACKING[] = {
    {NEXT, "anylist_* cuda.ldg cuda.mma_fill_legacy cuda.mma_store_legacy end_profile_intrinsic "
           "lookup_param q_multiply_shift* start_profile_intrinsic tvm_* type_annotation "},
    {OLD | NEXT,
     "Call cluster.* cluster_id cooperative_tensor_* cta.* cta_id* filter hint lane_id "
     "print_buffer "
     "selector thread.* thread_id* tile.* warp.* warp_id* warpgroup.* warpgroup_id wg.* "},
    {R26 | R27 | NEXT, "create_barriers ptx_arrive_* ptx_commit_group ptx_cp_async* ptx_init_* "
                       "ptx_mma_sp ptx_wait_* "},
    {R26, "cuda.any_sync cuda.elect_sync cuda.mbarrier_* cuda.mov_sreg cuda.tcgen05.* cuda.wgmma.* "
          "ptx_legacy.* "},
    {OLD, "cuda.* fma metal.* nki.* nvshmem.* ptr_byte_offset ptx.* tvm_global_barrier_kinit "
          "tvm_kernel_replace_point tvm_warp_shuffle_xor webgpu.* "},
    {OLD | R26 | NEXT, "s_tir.* "},
};

OpSpelling release_op(Dialect release, const char *canonical_name) {
    for (size_t i = 0; i < COUNT_OF(RENAMED); i++)
        if ((RENAMED[i].releases & 1U << release) &&
            strcmp(RENAMED[i].canonical, canonical_name) == 0)
            return RENAMED[i].spelling;
    return (OpSpelling){canonical_name, false};
}

const char *release_op_named(Dialect release, Text name) {
    for (size_t i = 0; i < COUNT_OF(RENAMED); i++)
        if ((RENAMED[i].releases & 1U << release) && text_is(name, RENAMED[i].spelling.name))
            return RENAMED[i].canonical;
    return NULL;
}

bool release_lacks_op(Dialect release, Text name) {
    for (size_t i = 0; i < COUNT_OF(LACKING); i++)
        if ((LACKING[i].releases & 1U << release) && text_is_among(name, LACKING[i].names))
            return true;
    return false;
}

const char *release_package(Dialect release) {
    return release_has(release, FEATURE_TENSORS) ? "tvm_tirx.script" : "tvm.script";
}

const char *release_module(Dialect release) {
    return release_has(release, FEATURE_TIRX) ? "tirx" : "tir";
}
