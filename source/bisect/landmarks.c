#include "source/bisect/landmarks.h"

#include "ir/support/lines.h"

// Lists of passes, between spaces. tilelang splits host from device before it adds barriers, and
// TVM after.
static const char lowering[] =
    " BindTarget LowerCrossThreadReduction LowerInitBlock PlanAndUpdateBufferAllocationLocation "
    "ConvertBlocksToOpaque LiftThreadBinding CompactBufferAllocation UnifyThreadBinding "
    "LowerOpaqueBlock FlattenBuffer NarrowDataType VectorizeLoop InjectVirtualThread "
    "StorageRewrite UnrollLoop LayoutInference LowerTileOp ";
static const char after_barriers[] =
    " MakePackedAPI LowerDeviceKernelLaunch LowerWarpMemory LowerTVMBuiltin LowerIntrin ";
static const char after_barriers_in_tvm[] =
    " InferFragment LowerThreadAllreduce InjectPTXAsyncCopy AnnotateDeviceRegions SplitHostDevice "
    "MergeSharedMemoryAllocations ";
static const char from_guards[] =
    " LegalizeSafeMemoryAccess LowerAccessPtr HoistNonRestrictParams "
    "PlanAndUpdateBufferAllocationLocation LowerOpaqueBlock FlattenBuffer VectorizeLoop "
    "StorageRewrite SplitHostDevice ThreadSync MakePackedAPI ";

static bool is_listed(const char *list, const char *pass) {
    const size_t length = strlen(pass);
    for (const char *at = list; length > 0 && (at = strstr(at, pass)); at++)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static size_t first_of(PassNames passes, const char *list) {
    size_t stage = 0;
    while (stage < passes.count && !is_listed(list, passes.items[stage]))
        stage++;
    return stage;
}

static size_t earlier(size_t a, size_t b) {
    return a < b ? a : b;
}

// There is a ThreadSync for each scope, and the last is the one that counts.
static size_t place_of_barriers(PassNames passes, bool is_tilelang) {
    const size_t end = first_of(passes, after_barriers);
    for (size_t stage = end; stage-- > 0;)
        if (is_listed(" ThreadSync ", passes.items[stage]))
            return stage;
    return is_tilelang ? end : earlier(end, first_of(passes, after_barriers_in_tvm));
}

DumpLandmarks landmarks_of(PassNames passes, bool is_tilelang) {
    const size_t count = passes.count;
    const size_t barriers = place_of_barriers(passes, is_tilelang);
    const size_t legalised = first_of(passes, " LegalizeSafeMemoryAccess ");
    return (DumpLandmarks){.barriers = barriers,
                           .guards = !is_tilelang        ? 0
                                     : legalised < count ? legalised
                                                         : first_of(passes, from_guards),
                           .packed = first_of(passes, " MakePackedAPI "),
                           .is_known = barriers < count || first_of(passes, lowering) < count};
}

bool is_from_tilelang(Text source) {
    return find_text(source, "\"tilelang_root\"") || find_text(source, "\"tl.") ||
           find_text(source, "\"tl::");
}
