// plan-storage: the allocations of one scope become declarations within one storage, and those
// whose lives do not overlap share bytes. The offset is in a declaration's pointer and not in its
// elem_offset, so every index, view and use of A.data stays right as it is.
#include "ir/fold.h"
#include "ir/op/op.h"
#include "lower/passes.h"
#include "lower/storage/plan.h"

typedef struct {
    Rewriter rewriter;
    PointerMap pointers; // from an allocation to its place in a storage, an Expr
    PointerMap storages; // from a Stmt to the StmtVector of storages that are allocated before it
} Planner;

static void add_to_report(Lowering *lowering, const Pool *pool, int64_t bytes_after,
                          int64_t bytes_least) {
    size_t i = 0;
    while (i < lowering->storage.count &&
           !text_equal(lowering->storage.items[i].scope, pool->scope))
        i++;
    if (i == lowering->storage.count)
        VECTOR_PUSH(&lowering->context->arena, &lowering->storage,
                    (StorageReport){.scope = pool->scope});
    StorageReport *report = &lowering->storage.items[i];
    for (size_t j = 0; j < pool->tensors.count; j++)
        report->bytes_before += pool->tensors.items[j]->bytes;
    report->bytes_after += bytes_after;
    report->bytes_least += bytes_least;
}

// That of the tensors if they agree on one whose size divides every offset, and otherwise float32.
static DType dtype_hint(const Pool *pool) {
    const DType first = pool->tensors.items[0]->buffer->dtype;
    const int64_t bits = dtype_total_bits(first);
    for (size_t i = 1; i < pool->tensors.count; i++)
        if (!dtype_equal(pool->tensors.items[i]->buffer->dtype, first))
            return FLOAT32_DTYPE;
    return bits >= 8 && (bits & (bits - 1)) == 0 ? first : FLOAT32_DTYPE;
}

static const Buffer *storage_for(Context *context, const Pool *pool) {
    Buffer fields = {
        .name = TEXT("storage"), BUFFER_ALLOCATED, dtype_hint(pool), .scope = pool->scope};
    for (size_t i = 0; i < pool->tensors.count; i++)
        if (pool->tensors.items[i]->buffer->alignment > fields.alignment)
            fields.alignment = pool->tensors.items[i]->buffer->alignment;
    const int64_t element = dtype_total_bits(fields.dtype) / 8;
    fields.shape =
        EXPR_LIST_OF(context, fold_integer(context, (pool->bytes + element - 1) / element));
    fields.span = pool->tensors.items[0]->buffer->span;
    return buffer_new(context, &fields);
}

static const Expr *pointer_into(Context *context, const Buffer *storage, const Tensor *tensor) {
    if (tensor->offset == 0)
        return expr_data(context, storage);
    const Expr *index =
        fold_integer(context, tensor->offset * 8 / dtype_total_bits(storage->dtype));
    const Expr *element = expr_load(context, storage, EXPR_LIST_OF(context, index), NULL);
    return op_call(context, op_with_role(OP_ADDRESS_OF), EXPR_LIST_OF(context, element));
}

// Returns the size of the storage, in bytes.
static int64_t create_storage(Planner *planner, const Pool *pool) {
    Context *context = planner->rewriter.context;
    const Buffer *storage = storage_for(context, pool);
    for (size_t i = 0; i < pool->tensors.count; i++)
        pointer_map_put(&context->arena, &planner->pointers, pool->tensors.items[i]->buffer,
                        pointer_into(context, storage, pool->tensors.items[i]));
    StmtVector *before = pointer_map_get(&planner->storages, pool->anchor);
    if (!before) {
        before = ARENA_NEW(&context->arena, StmtVector);
        pointer_map_put(&context->arena, &planner->storages, pool->anchor, before);
    }
    append_stmt(context, before, (Stmt){STMT_BUFFER, storage->span, .definition.buffer = storage});
    return storage->shape.items[0]->integer * (dtype_total_bits(storage->dtype) / 8);
}

static const Buffer *declare_tensor(Rewriter *rewriter, const Buffer *buffer) {
    const Expr *pointer = pointer_map_get(&((Planner *)rewriter)->pointers, buffer);
    if (!pointer)
        return rewrite_buffer_fields(rewriter, buffer);
    Buffer tensor = *buffer;
    tensor.origin = BUFFER_DECLARED;
    tensor.data = pointer;
    return buffer_new(rewriter->context, &tensor);
}

static void plan_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    const StmtVector *storages = pointer_map_get(&((Planner *)rewriter)->storages, stmt);
    if (storages)
        append_body(rewriter->context, out, LIST_OF(StmtList, *storages));
    VECTOR_PUSH(&rewriter->context->arena, out, rewrite_stmt_parts(rewriter, stmt));
}

const Function *plan_storage(Lowering *lowering, const Function *function) {
    if (!lowering->plan_storage)
        return function;
    Context *context = lowering->context;
    Planner planner = {.rewriter = {context, .stmt = plan_stmt, .buffer = declare_tensor}};
    const PoolVector pools = find_pools(context, function);
    for (size_t i = 0; i < pools.count; i++) {
        Pool *pool = pools.items[i];
        const int64_t least = pack_pool(&context->arena, pool);
        const bool is_own_storage = pool->tensors.count == 1;
        add_to_report(lowering, pool, is_own_storage ? pool->bytes : create_storage(&planner, pool),
                      least);
    }
    return rewrite_function(&planner.rewriter, function);
}
