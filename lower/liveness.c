// A tensor lives from its first use to its last, and longer in three cases:
//
// - A use within a loop that began after the definition counts for the whole of that loop, since
//   a value may be carried round it.
// - Once its address is taken, it lives to the end of the body that defines it.
// - If several threads can reach it, it lives for ever: no statement tells when the last of them
//   has finished reading.
#include "lower/liveness.h"

#include "ir/op/effects.h"
#include "ir/support/checked.h"
#include "ir/visit.h"
#include "lower/address.h"
#include "lower/passes.h"

// No sum of the sizes and alignments in a function can then leave int64.
#define LARGEST_TENSOR (INT64_C(1) << 36)

typedef struct {
    TextMap pools;    // by scope
    const Stmt *stmt; // of its body, the one that the walk is in
} PoolOwner;

typedef struct {
    Tensor tensor;
    Pool *pool;
    const char *obstacle;            // why it keeps its own storage, or NULL
    size_t loop_depth, thread_depth; // at the definition
    const LiveRange *home;           // the body that defines it
    const LiveRange *last_loop;      // the last that it must outlive, or NULL
    int64_t alignment;               // that it asks for
    bool is_used, escapes, is_shared;
} Usage;

typedef struct {
    Visitor visitor;
    Arena *arena;
    size_t clock;
    PoolOwner *territory;
    const LiveRange *body;
    VECTOR(LiveRange *) loops; // that are open, the outermost first
    size_t thread_depth;
    PointerMap usages; // from a buffer, or a view of it, to its Usage
    VECTOR(Usage *) all;
    Liveness result;
} Analysis;

// Other scopes, such as wmma.* and tmem, are not arrays of bytes.
static bool is_addressable(Text scope) {
    static const char *const SCOPES[] = {"global", "global.vtcm", "global.workspace",
                                         "local",  "shared",      "shared.dyn"};
    for (size_t i = 0; i < COUNT_OF(SCOPES); i++)
        if (text_is(scope, SCOPES[i]))
            return true;
    return false;
}

// Only then is an offset in bytes the same number of elements on every target: int4 is packed on a
// GPU and takes a whole byte on a CPU, and float32x3 may be padded.
static bool has_fixed_size(DType dtype) {
    const int64_t bits = dtype_total_bits(dtype);
    return dtype.bits >= 8 && dtype.lanes > 0 && (bits & (bits - 1)) == 0 &&
           (dtype.code != DTYPE_BOOL || dtype.lanes == 1);
}

// TOO_LARGE if the size is symbolic.
static int64_t bytes_of(const Buffer *buffer) {
    int64_t bytes = dtype_total_bits(buffer->dtype) / 8;
    for (size_t axis = 0; axis < buffer->shape.count; axis++) {
        const Expr *extent = buffer->shape.items[axis];
        bytes = checked_mul(bytes, extent->kind == EXPR_INT ? extent->integer : TOO_LARGE);
    }
    return bytes;
}

// TVM gives every buffer that was a block's its alignment and an empty address.
static bool has_binding_annotation(const Expr *annotations) {
    for (size_t i = 0; annotations && i < annotations->items.count; i++) {
        const Expr *key = annotations->items.items[i]->entry.key;
        const Expr *value = annotations->items.items[i]->entry.value;
        const Text name = key->kind == EXPR_STRING ? key->string : (Text){0};
        const bool is_empty = value->kind == EXPR_LIST && value->items.count == 0;
        if (!text_is(name, "buffer_data_alignment") && !is_empty)
            return true;
    }
    return false;
}

static int64_t alignment_asked(const Stmt *definition) {
    const Expr *value = dict_get(definition->definition.annotations, TEXT("buffer_data_alignment"));
    value = value && value->kind == EXPR_PLAIN ? value->operand : value;
    const int64_t own = definition->definition.buffer->alignment;
    return value && value->kind == EXPR_INT && value->integer > own ? value->integer : own;
}

static const char *obstacle_of(const Stmt *definition) {
    const Buffer *buffer = definition->definition.buffer;
    if (!is_addressable(buffer->scope))
        return "its scope is not an array of bytes";
    if (!is_compact(buffer) || buffer->axis_separators)
        return "it has strides, a layout, an offset or axis separators";
    if (buffer->allocated_addr.count > 0)
        return "it has a fixed address";
    if (has_binding_annotation(definition->definition.annotations))
        return "it has an annotation that would not hold for a shared storage";
    if (bytes_of(buffer) > LARGEST_TENSOR || alignment_asked(definition) > LARGEST_TENSOR)
        return "its size is symbolic, or over 64 GiB";
    return has_fixed_size(buffer->dtype) && bytes_of(buffer) <= 0 ? "it is empty" : NULL;
}

static Pool *pool_for(Analysis *analysis, Text scope) {
    PoolOwner *territory = analysis->territory;
    Pool *pool = text_map_get(&territory->pools, scope);
    if (!pool) {
        pool = arena_copy(analysis->arena, &(Pool){scope, .anchor = territory->stmt}, sizeof *pool);
        text_map_put(analysis->arena, &territory->pools, scope, pool);
        VECTOR_PUSH(analysis->arena, &analysis->result.pools, pool);
    }
    return pool;
}

static void obstruct(Usage *usage, const char *obstacle) {
    if (usage && !usage->obstacle)
        usage->obstacle = obstacle;
}

static void align_to(Tensor *tensor, int64_t bytes) {
    while (tensor->alignment < bytes)
        tensor->alignment *= 2;
}

// Its offset is going to be counted in elements of this dtype.
static void count_in(Usage *usage, DType dtype) {
    if (!has_fixed_size(dtype))
        obstruct(usage, "the size of its elements, or of a view's, depends on the target");
    else if (usage)
        align_to(&usage->tensor, dtype_total_bits(dtype) / 8);
}

static void define(Analysis *analysis, const Stmt *stmt) {
    const Buffer *buffer = stmt->definition.buffer;
    Usage *usage = ARENA_NEW(analysis->arena, Usage);
    *usage = (Usage){{buffer, bytes_of(buffer), 1, .life = {analysis->clock, analysis->clock}},
                     pool_for(analysis, buffer->scope),
                     obstacle_of(stmt),
                     analysis->loops.count,
                     analysis->thread_depth,
                     analysis->body,
                     .alignment = alignment_asked(stmt),
                     .is_shared = scope_team(buffer->scope) == TEAM_BLOCK};
    count_in(usage, buffer->dtype);
    pointer_map_put(analysis->arena, &analysis->usages, buffer, usage);
    VECTOR_PUSH(analysis->arena, &analysis->all, usage);
}

static Usage *use(Analysis *analysis, const Buffer *buffer, bool escapes) {
    const bool is_loose_view = buffer->origin == BUFFER_FREE && buffer->data;
    if (is_loose_view)
        visit_buffer_fields(&analysis->visitor, buffer);
    Usage *usage = pointer_map_get(&analysis->usages, buffer);
    if (!usage)
        return NULL;
    const bool in_loop = analysis->loops.count > usage->loop_depth;
    if (in_loop)
        usage->last_loop = analysis->loops.items[usage->loop_depth];
    if (!usage->is_used)
        usage->tensor.life.first = in_loop ? usage->last_loop->first : analysis->clock;
    usage->tensor.life.last = analysis->clock;
    usage->is_used = true;
    usage->escapes |= escapes;
    usage->is_shared |= analysis->thread_depth > usage->thread_depth;
    return usage;
}

static bool obstruct_shaped(void *state, const Buffer *buffer) {
    obstruct(pointer_map_get(&((Analysis *)state)->usages, buffer),
             "it is given to a call that may need its axes");
    return false;
}

// A data pointer can be moved where it goes straight into T.tvm_access_ptr, or into a call that
// uses it up.
static void note_call(Analysis *analysis, const Expr *call) {
    shaped_argument(call, obstruct_shaped, analysis);
    const ExprList arguments = call->call.arguments;
    const bool uses_up = !call->call.op->pure && !expr_calls(call, OP_UNKNOWN);
    for (size_t i = 0; i < arguments.count; i++) {
        const Expr *argument = arguments.items[i];
        if (argument->kind == EXPR_DATA && expr_calls(call, OP_ACCESS_PTR) && i == 1) {
            count_in(use(analysis, argument->buffer, true), arguments.items[0]->dtype);
        } else if (argument->kind == EXPR_DATA && uses_up) {
            use(analysis, argument->buffer, true);
        } else {
            if (argument->kind == EXPR_LOAD && call_argument_use(call, i) != ARGUMENT_VALUE)
                use(analysis, argument->access.buffer, true);
            visit_expr(&analysis->visitor, argument);
        }
    }
}

static bool note_expr(Visitor *visitor, const Expr *expr) {
    Analysis *analysis = (Analysis *)visitor;
    if (expr->kind == EXPR_CALL && expr->uses_buffer) {
        note_call(analysis, expr);
        return false;
    }
    const Buffer *buffer = expr_named_buffer(expr);
    Usage *usage = buffer ? use(analysis, buffer, false) : NULL;
    if (expr->kind != EXPR_LOAD)
        obstruct(usage, "it, or its data pointer, is used where an offset cannot go with it");
    return expr->uses_buffer;
}

// A plain view is another name for its parent, and lets no address escape.
static void note_definition(Analysis *analysis, const Stmt *stmt) {
    Buffer fields = *stmt->definition.buffer;
    const Buffer *parent = buffer_parent(&fields);
    if (parent) {
        Usage *usage = pointer_map_get(&analysis->usages, parent);
        pointer_map_put(analysis->arena, &analysis->usages, stmt->definition.buffer, usage);
        count_in(usage, fields.dtype);
        if (fields.axis_separators)
            obstruct(usage, "it has a view with axis separators");
        fields.data = NULL;
    }
    visit_buffer_fields(&analysis->visitor, &fields);
    if (fields.origin == BUFFER_ALLOCATED)
        define(analysis, stmt);
}

static LiveRange *begin(Analysis *analysis) {
    LiveRange *lifetime = ARENA_NEW(analysis->arena, LiveRange);
    lifetime->first = analysis->clock;
    return lifetime;
}

// What follows scope ids is run by each thread, and so is a territory.
static void walk_body(Analysis *analysis, StmtList body, bool is_territory) {
    const Analysis outer = {.territory = analysis->territory,
                            .body = analysis->body,
                            .thread_depth = analysis->thread_depth};
    LiveRange *lifetime = begin(analysis);
    analysis->body = lifetime;
    if (is_territory)
        analysis->territory = ARENA_NEW(analysis->arena, PoolOwner);
    for (size_t i = 0; i < body.count; i++) {
        if (analysis->territory != outer.territory)
            analysis->territory->stmt = body.items[i];
        visit_stmt(&analysis->visitor, body.items[i]);
        if (body.items[i]->kind == STMT_SCOPE_IDS) {
            analysis->territory = ARENA_NEW(analysis->arena, PoolOwner);
            analysis->thread_depth++;
        }
    }
    lifetime->last = analysis->clock;
    analysis->territory = outer.territory;
    analysis->body = outer.body;
    analysis->thread_depth = outer.thread_depth;
}

typedef enum { ONE_AFTER_ANOTHER, IN_PARALLEL, ON_THREADS } Concurrency;

static void walk_loop(Analysis *analysis, ExprList head, StmtList body, Concurrency concurrency) {
    LiveRange *lifetime = begin(analysis);
    VECTOR_PUSH(analysis->arena, &analysis->loops, lifetime);
    visit_exprs(&analysis->visitor, head);
    analysis->thread_depth += concurrency == ON_THREADS;
    walk_body(analysis, body, concurrency != ONE_AFTER_ANOTHER);
    analysis->thread_depth -= concurrency == ON_THREADS;
    analysis->loops.count--;
    lifetime->last = analysis->clock;
}

static void walk_for(Analysis *analysis, const Loop *loop) {
    const Expr *head[] = {loop->min, loop->extent, loop->step, loop->annotations};
    const bool is_serial = loop->kind == LOOP_SERIAL || loop->kind == LOOP_UNROLLED;
    walk_loop(analysis, (ExprList){head, COUNT_OF(head)}, loop->body,
              is_serial                   ? ONE_AFTER_ANOTHER
              : loop->kind == LOOP_THREAD ? ON_THREADS
                                          : IN_PARALLEL);
}

// Blocks are met only when lower-blocks was left out. Their own buffers are not planned.
static void walk_block(Analysis *analysis, const Stmt *stmt) {
    Block head = *stmt->block;
    for (size_t i = 0; i < head.allocated.count; i++)
        VECTOR_PUSH(
            analysis->arena, &analysis->result.exceptions,
            (Exception){head.allocated.items[i], "it is a block's, and lower-blocks was left out"});
    head.reads = head.writes = (ExprList){0};
    head.init = head.body = (StmtList){0};
    visit_stmt_parts(&analysis->visitor, &(Stmt){STMT_BLOCK, .block = &head});
    walk_body(analysis, stmt->block->init, true);
    walk_body(analysis, stmt->block->body, true);
}

static bool note_stmt(Visitor *visitor, const Stmt *stmt) {
    Analysis *analysis = (Analysis *)visitor;
    analysis->clock++;
    switch (stmt->kind) {
    case STMT_BUFFER:
        note_definition(analysis, stmt);
        return false;
    case STMT_IF:
        visit_expr(visitor, stmt->branch.condition);
        walk_body(analysis, stmt->branch.then_body, false);
        walk_body(analysis, stmt->branch.else_body, false);
        return false;
    case STMT_WHILE:
        walk_loop(analysis, (ExprList){&stmt->repeat.condition, 1}, stmt->repeat.body,
                  ONE_AFTER_ANOTHER);
        return false;
    case STMT_FOR:
        walk_for(analysis, &stmt->loop);
        return false;
    case STMT_LAUNCH:
        walk_loop(analysis, (ExprList){&stmt->launch.extent, 1}, stmt->launch.body, ON_THREADS);
        return false;
    case STMT_ATTR: // any but a pragma may say that its body runs elsewhere, as on a device
        visit_expr(visitor, stmt->attr.node);
        visit_expr(visitor, stmt->attr.value);
        walk_body(analysis, stmt->attr.body, !text_starts_with(stmt->attr.key, "pragma_"));
        return false;
    case STMT_WITH:
        visit_expr(visitor, stmt->with.call);
        walk_body(analysis, stmt->with.body, true);
        return false;
    case STMT_BLOCK:
        walk_block(analysis, stmt);
        return false;
    case STMT_EVALUATE:
    case STMT_RETURN:
    case STMT_STORE:
    case STMT_BIND:
    case STMT_ASSERT:
    case STMT_SCOPE_IDS:
    case STMT_KIND_COUNT:
        break;
    }
    return true;
}

static LiveRange final_life(const Usage *usage, size_t end) {
    LiveRange life = usage->tensor.life;
    if (usage->last_loop && usage->last_loop->last > life.last)
        life.last = usage->last_loop->last;
    if (usage->escapes)
        life.last = usage->home->last;
    return usage->is_shared ? (LiveRange){0, end} : life;
}

// No vector is wider than the tensor, so a small one needs less alignment than it asks for, unless
// other code gets its address.
static void finish(Analysis *analysis, Usage *usage) {
    Tensor *tensor = &usage->tensor;
    if (usage->obstacle) {
        VECTOR_PUSH(analysis->arena, &analysis->result.exceptions,
                    (Exception){tensor->buffer, usage->obstacle});
        return;
    }
    tensor->life = final_life(usage, analysis->clock);
    align_to(tensor,
             usage->escapes || tensor->bytes > usage->alignment ? usage->alignment : tensor->bytes);
    VECTOR_PUSH(analysis->arena, &usage->pool->tensors, tensor);
}

Liveness find_liveness(Context *context, const Function *function) {
    Analysis analysis = {.visitor = {.expr = note_expr, .stmt = note_stmt},
                         .arena = &context->arena};
    walk_body(&analysis, function->body, true);
    for (size_t i = 0; i < analysis.all.count; i++)
        finish(&analysis, analysis.all.items[i]);
    return analysis.result;
}
