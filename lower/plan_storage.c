// plan-storage: the allocations of one scope become declarations over one storage, and those whose
// lives do not overlap share bytes. lower/liveness.c finds the lives. Tensors are then placed as an
// allocator would at run time: in the order in which they come to life, each in the tightest hole
// that earlier ones have left, or else at the end.
//
// Every declaration starts at the storage's own data pointer, and the offset goes into its indices.
// An offset in the pointer would be simpler, but TVM cannot follow T.address_of into a declaration:
// it takes the storage for dead, and reuses it.
#include <stdlib.h>

#include "ir/fold.h"
#include "ir/op/op.h"
#include "lower/address.h"
#include "lower/liveness.h"
#include "lower/passes.h"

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

static int64_t aligned(int64_t offset, const Tensor *tensor) {
    return (offset + tensor->alignment - 1) / tensor->alignment * tensor->alignment;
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
} LifeEvent;

// Of tensors that are born together, those that live longer lie lower, where they split no hole.
static int compare_events(const void *first, const void *second) {
    const LifeEvent *a = first, *b = second;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    if (a->tensor->life.last != b->tensor->life.last)
        return a->tensor->life.last > b->tensor->life.last ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

// Gives each tensor an offset, and the pool its size. Returns the most bytes that are live at once.
static int64_t pack_pool(Arena *arena, Pool *pool) {
    const size_t count = pool->tensors.count;
    LifeEvent *births = ARENA_ARRAY(arena, LifeEvent, count),
              *deaths = ARENA_ARRAY(arena, LifeEvent, count);
    for (size_t i = 0; i < count; i++) {
        Tensor *tensor = pool->tensors.items[i];
        births[i] = (LifeEvent){tensor->life.first, tensor, i};
        deaths[i] = (LifeEvent){tensor->life.last, tensor, i};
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

// Where an allocation, and so every view of it, now starts.
typedef struct {
    const Buffer *storage;
    const Tensor *tensor;
} Slot;

typedef struct {
    Rewriter rewriter;
    Lowering *lowering;
    PointerMap slots;    // from an allocation or a view to its Slot
    PointerMap storages; // from a Stmt to the StmtVector of storages that are allocated before it
} StoragePlanner;

static int64_t bytes_apart(const Pool *pool) {
    int64_t bytes = 0;
    for (size_t i = 0; i < pool->tensors.count; i++)
        bytes += pool->tensors.items[i]->bytes;
    return bytes;
}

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
    report->bytes_before += bytes_apart(pool);
    report->bytes_after += bytes_after;
    report->bytes_least += bytes_least;
}

static void explain(Lowering *lowering, const Buffer *buffer, const char *reason) {
    Arena *arena = &lowering->context->arena;
    const Text line =
        arena_format(arena, "'%.*s' keeps its own, as %s", TEXT_ARGS(buffer->name), reason);
    VECTOR_PUSH(arena, &lowering->unplanned, line.bytes);
}

// Its dtype is the widest of the tensors', since a target aligns an allocation by its dtype.
static const Buffer *storage_for(Context *context, const Pool *pool) {
    const Buffer *first = pool->tensors.items[0]->buffer;
    Buffer fields = {.name = TEXT("storage"),
                     BUFFER_ALLOCATED,
                     first->dtype,
                     .scope = pool->scope,
                     .span = first->span};
    for (size_t i = 0; i < pool->tensors.count; i++) {
        const Tensor *tensor = pool->tensors.items[i];
        if (tensor->alignment > DEFAULT_ALIGNMENT && tensor->alignment > fields.alignment)
            fields.alignment = tensor->alignment;
        if (dtype_total_bits(tensor->buffer->dtype) > dtype_total_bits(fields.dtype))
            fields.dtype = tensor->buffer->dtype;
    }
    const int64_t element = dtype_total_bits(fields.dtype) / 8;
    fields.shape =
        EXPR_LIST_OF(context, fold_integer(context, (pool->bytes + element - 1) / element));
    return buffer_new(context, &fields);
}

static void share_storage(StoragePlanner *planner, const Pool *pool, const Buffer *storage) {
    Context *context = planner->rewriter.context;
    for (size_t i = 0; i < pool->tensors.count; i++) {
        const Slot slot = {storage, pool->tensors.items[i]};
        pointer_map_put(&context->arena, &planner->slots, slot.tensor->buffer,
                        arena_copy(&context->arena, &slot, sizeof slot));
    }
    StmtVector *before = pointer_map_get(&planner->storages, pool->anchor);
    if (!before) {
        before = ARENA_NEW(&context->arena, StmtVector);
        pointer_map_put(&context->arena, &planner->storages, pool->anchor, before);
    }
    append_stmt(context, before, (Stmt){STMT_BUFFER, storage->span, .definition.buffer = storage});
}

static void plan_pool(StoragePlanner *planner, Pool *pool) {
    Context *context = planner->rewriter.context;
    const int64_t least = pack_pool(&context->arena, pool);
    const Buffer *storage = storage_for(context, pool);
    const int64_t bytes = storage->shape.items[0]->integer * (dtype_total_bits(storage->dtype) / 8);
    const bool shares = pool->tensors.count > 1 && bytes <= bytes_apart(pool);
    add_to_report(planner->lowering, pool, shares ? bytes : bytes_apart(pool), least);
    if (shares)
        share_storage(planner, pool, storage);
    for (size_t i = 0; i < pool->tensors.count && !shares; i++)
        explain(planner->lowering, pool->tensors.items[i]->buffer,
                pool->tensors.count == 1 ? "there is no other of its scope to share with"
                                         : "one storage would need more bytes, for alignment");
}

// A count of elements from the start of a tensor, as one from the start of its storage.
static const Expr *moved_offset(Context *context, const Expr *offset, const Slot *slot,
                                DType element) {
    const int64_t start = slot->tensor->offset * 8 / dtype_total_bits(element);
    if (expr_is_int(offset, 0))
        return start == 0 ? offset : fold_integer(context, start);
    const bool is_far = slot->tensor->offset + slot->tensor->bytes > INT32_MAX;
    return fold_add(context, is_far ? fold_cast(context, INT64_DTYPE, offset) : offset,
                    fold_integer(context, start));
}

static const Buffer *move_buffer(Rewriter *rewriter, const Buffer *buffer) {
    StoragePlanner *planner = (StoragePlanner *)rewriter;
    Context *context = rewriter->context;
    const Buffer *parent = buffer_parent(buffer);
    const Slot *slot = pointer_map_get(&planner->slots, parent ? parent : buffer);
    if (!slot)
        return rewrite_buffer_fields(rewriter, buffer);
    pointer_map_put(&context->arena, &planner->slots, buffer, slot);
    Buffer fields = *buffer;
    fields.origin = BUFFER_DECLARED;
    fields.data = expr_data(context, slot->storage);
    fields.elem_offset = moved_offset(context, fields.elem_offset, slot, fields.dtype);

    // With the storage's alignment it might be printed as storage.view(dtype), which TVM cannot
    // read for a buffer with no layout.
    if (!dtype_equal(fields.dtype, slot->storage->dtype) &&
        fields.alignment == slot->storage->alignment)
        fields.alignment /= 2;
    return rewrite_buffer_fields(rewriter, buffer_new(context, &fields));
}

static const Slot *slot_of_data(StoragePlanner *planner, const Expr *expr) {
    return expr->kind == EXPR_DATA ? pointer_map_get(&planner->slots, expr->buffer) : NULL;
}

static const Expr *move_access_ptr(Rewriter *rewriter, const Expr *call, const Slot *slot) {
    Context *context = rewriter->context;
    const ExprList arguments = call->call.arguments;
    const Expr **items =
        arena_copy(&context->arena, arguments.items, arguments.count * sizeof *items);
    for (size_t i = 0; i < arguments.count; i++)
        items[i] =
            i == 1 ? rewrite_expr_parts(rewriter, items[i]) : rewrite_expr(rewriter, items[i]);

    // TVM wants its type to be that of the allocation. An element's address has no such rule.
    const Buffer *buffer = items[1]->buffer;
    if (!dtype_equal(items[0]->dtype, slot->storage->dtype) &&
        dtype_equal(items[0]->dtype, buffer->dtype) && buffer->shape.count == 1 &&
        is_compact(arguments.items[1]->buffer)) {
        const Expr *element = expr_load(context, buffer, EXPR_LIST_OF(context, items[2]), NULL);
        return op_call(context, op_with_role(OP_ADDRESS_OF), EXPR_LIST_OF(context, element));
    }
    items[2] = moved_offset(context, items[2], slot, items[0]->dtype);
    return expr_with_operands(context, call, (ExprList){items, arguments.count});
}

static const Expr *move_pointer(Rewriter *rewriter, const Expr *expr) {
    StoragePlanner *planner = (StoragePlanner *)rewriter;
    Context *context = rewriter->context;
    const bool is_access_ptr = expr_calls(expr, OP_ACCESS_PTR);
    const Slot *slot = slot_of_data(planner, is_access_ptr ? expr->call.arguments.items[1] : expr);
    if (!slot || (slot->tensor->offset == 0 && !is_access_ptr))
        return expr->uses_buffer ? rewrite_expr_parts(rewriter, expr) : expr;
    if (is_access_ptr)
        return move_access_ptr(rewriter, expr, slot);
    const Expr *first = first_element(context, rewrite_buffer(rewriter, slot->tensor->buffer));
    return op_call(context, op_with_role(OP_ADDRESS_OF), EXPR_LIST_OF(context, first));
}

static void plan_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    StoragePlanner *planner = (StoragePlanner *)rewriter;
    const StmtVector *storages = pointer_map_get(&planner->storages, stmt);
    if (storages)
        append_body(rewriter->context, out, LIST_OF(StmtList, *storages));
    Stmt result = *rewrite_stmt_parts(rewriter, stmt);
    if (stmt->kind == STMT_BUFFER && pointer_map_get(&planner->slots, stmt->definition.buffer))
        result.definition.annotations = NULL;
    append_stmt(rewriter->context, out, result);
}

const Function *plan_storage(Lowering *lowering, const Function *function) {
    if (!lowering->plan_storage)
        return function;
    Context *context = lowering->context;
    StoragePlanner planner = {{context, move_pointer, plan_stmt, .buffer = move_buffer},
                              .lowering = lowering};
    const Liveness liveness = find_liveness(context, function);
    for (size_t i = 0; i < liveness.exceptions.count; i++)
        explain(lowering, liveness.exceptions.items[i].buffer, liveness.exceptions.items[i].reason);
    for (size_t i = 0; i < liveness.pools.count; i++)
        if (liveness.pools.items[i]->tensors.count > 0)
            plan_pool(&planner, liveness.pools.items[i]);
    if (lowering->storage.count == 0 && lowering->unplanned.count == 0)
        VECTOR_PUSH(&context->arena, &lowering->unplanned, "it allocates nothing");
    if (planner.slots.count == 0)
        return function;
    return flatten_buffers(lowering, rewrite_function(&planner.rewriter, function));
}
