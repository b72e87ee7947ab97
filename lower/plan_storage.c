// plan-storage: the allocations of one scope become declarations within one storage, and those
// whose lives do not overlap share bytes. The offset is in a declaration's pointer and not in its
// elem_offset, so every index, view and use of A.data stays right as it is.
#include "ir/fold.h"

#include <stdlib.h>

#include "ir/op/op.h"
#include "lower/liveness.h"
#include "lower/passes.h"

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

// Places tensors as an allocator would at run time: in the order in which they come to life, each
// in the tightest hole that earlier ones have left, or else at the end.

// What keeps the work for one tensor constant. Past it, the smallest hole is given up.
enum { MOST_HOLES = 64 };

typedef struct {
    int64_t start, end;
} Hole;

typedef struct {
    Hole holes[MOST_HOLES]; // no two touch
    size_t hole_count;
    int64_t top; // all above it is free
} Heap;

static int64_t size_of(Hole hole) {
    return hole.end - hole.start;
}

static void remove_hole(Heap *heap, size_t index) {
    heap->holes[index] = heap->holes[--heap->hole_count];
}

static void release(Heap *heap, Hole freed) {
    if (size_of(freed) == 0)
        return;
    for (size_t i = heap->hole_count; i-- > 0;) {
        const Hole hole = heap->holes[i];
        if (hole.end == freed.start || hole.start == freed.end) {
            freed = hole.end == freed.start ? (Hole){hole.start, freed.end}
                                            : (Hole){freed.start, hole.end};
            remove_hole(heap, i);
        }
    }
    if (freed.end == heap->top) {
        heap->top = freed.start;
        return;
    }
    if (heap->hole_count == MOST_HOLES) {
        size_t smallest = 0;
        for (size_t i = 1; i < MOST_HOLES; i++)
            smallest = size_of(heap->holes[i]) < size_of(heap->holes[smallest]) ? i : smallest;
        remove_hole(heap, smallest);
    }
    heap->holes[heap->hole_count++] = freed;
}

// Whatever its buffer says, a tensor starts at a whole element of its own and of a float32 storage.
static int64_t aligned(int64_t offset, const Tensor *tensor) {
    int64_t alignment = 4;
    while (alignment < tensor->buffer->alignment ||
           alignment * 8 < dtype_total_bits(tensor->buffer->dtype))
        alignment *= 2;
    return (offset + alignment - 1) / alignment * alignment;
}

static void place(Heap *heap, Tensor *tensor) {
    size_t best = heap->hole_count;
    for (size_t i = 0; i < heap->hole_count; i++) {
        const Hole hole = heap->holes[i];
        if (aligned(hole.start, tensor) + tensor->bytes <= hole.end &&
            (best == heap->hole_count || size_of(hole) < size_of(heap->holes[best])))
            best = i;
    }
    Hole hole = {heap->top, aligned(heap->top, tensor) + tensor->bytes};
    if (best < heap->hole_count) {
        hole = heap->holes[best];
        remove_hole(heap, best);
    } else {
        heap->top = hole.end;
    }
    tensor->offset = aligned(hole.start, tensor);
    release(heap, (Hole){hole.start, tensor->offset});
    release(heap, (Hole){tensor->offset + tensor->bytes, hole.end});
}

typedef struct {
    size_t time;
    Tensor *tensor;
    size_t position; // among the tensors
} Event;

// Of tensors that are born together, those that live longer lie lower, where they split no hole.
static int compare_events(const void *first, const void *second) {
    const Event *a = first, *b = second;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->tensor->life.last != b->tensor->life.last)
        return a->tensor->life.last > b->tensor->life.last ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

int64_t pack_pool(Arena *arena, Pool *pool) {
    const size_t count = pool->tensors.count;
    Event *births = ARENA_ARRAY(arena, Event, count), *deaths = ARENA_ARRAY(arena, Event, count);
    for (size_t i = 0; i < count; i++) {
        Tensor *tensor = pool->tensors.items[i];
        births[i] = (Event){tensor->life.first, tensor, i};
        deaths[i] = (Event){tensor->life.last, tensor, i};
    }
    qsort(births, count, sizeof *births, compare_events);
    qsort(deaths, count, sizeof *deaths, compare_events);

    Heap heap = {.hole_count = 0};
    int64_t live = 0, most_live = 0;
    for (size_t born = 0, dead = 0; born < count; born++) {
        for (; deaths[dead].time < births[born].time; dead++) {
            const Tensor *tensor = deaths[dead].tensor;
            release(&heap, (Hole){tensor->offset, tensor->offset + tensor->bytes});
            live -= tensor->bytes;
        }
        place(&heap, births[born].tensor);
        live += births[born].tensor->bytes;
        most_live = live > most_live ? live : most_live;
        pool->bytes = heap.top > pool->bytes ? heap.top : pool->bytes;
    }
    return most_live;
}
