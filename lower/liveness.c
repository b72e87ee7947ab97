// A tensor lives from its first use to its last, and longer in three cases:
//
// - A use within a loop that began after the definition counts for the whole of that loop, since
//   a value may be carried round it.
// - Once its address is taken, it lives to the end of the body that defines it.
// - If several threads can reach it, it lives for ever: no statement tells when the last of them
//   has finished reading.
#include "lower/liveness.h"
#include "ir/op/op.h"
#include "ir/visit.h"
#include "lower/address.h"

// No sum of the sizes and alignments in a function can then leave int64.
#define LARGEST_TENSOR (INT64_C(1) << 36)

typedef struct {
    TextMap pools;    // by scope
    const Stmt *stmt; // of its body, the one that the walk is in
} Territory;

typedef struct {
    Tensor *tensor;
    size_t loop_depth, thread_depth; // at the definition
    const Lifetime *home;            // the body that defines it
    const Lifetime *last_loop;       // the last that it must outlive, or NULL
    bool is_used, escapes, is_shared;
} Usage;

typedef struct {
    Visitor visitor;
    Arena *arena;
    size_t clock;
    Territory *territory;
    const Lifetime *body;
    VECTOR(Lifetime *) loops; // that are open, the outermost first
    size_t thread_depth;
    PointerMap usages; // from a buffer, or a view of it, to its Usage
    VECTOR(Usage *) all;
    PoolVector pools;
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

// Returns 0 for an allocation that keeps its own storage.
static int64_t plannable_bytes(const Stmt *definition) {
    const Buffer *buffer = definition->definition.buffer;
    if (buffer->origin != BUFFER_ALLOCATED || !is_addressable(buffer->scope) ||
        !is_compact(buffer) || buffer->axis_separators || buffer->allocated_addr.count > 0 ||
        definition->definition.annotations || buffer->dtype.lanes < 0 ||
        buffer->alignment > LARGEST_TENSOR)
        return 0;
    int64_t bits = dtype_total_bits(buffer->dtype);
    for (size_t axis = 0; axis < buffer->shape.count; axis++) {
        const Expr *extent = buffer->shape.items[axis];
        if (extent->kind != EXPR_INT || __builtin_mul_overflow(bits, extent->integer, &bits))
            return 0;
    }
    return bits / 8 > LARGEST_TENSOR ? 0 : (bits + 7) / 8;
}

static Pool *pool_for(Analysis *analysis, Text scope) {
    Territory *territory = analysis->territory;
    Pool *pool = text_map_get(&territory->pools, scope);
    if (!pool) {
        pool = arena_copy(analysis->arena, &(Pool){scope, .anchor = territory->stmt}, sizeof *pool);
        text_map_put(analysis->arena, &territory->pools, scope, pool);
        VECTOR_PUSH(analysis->arena, &analysis->pools, pool);
    }
    return pool;
}

static void define(Analysis *analysis, const Buffer *buffer, int64_t bytes) {
    Tensor *tensor = ARENA_NEW(analysis->arena, Tensor);
    *tensor = (Tensor){buffer, bytes, .life = {analysis->clock, analysis->clock}};
    Pool *pool = pool_for(analysis, buffer->scope);
    VECTOR_PUSH(analysis->arena, &pool->tensors, tensor);

    Usage *usage = ARENA_NEW(analysis->arena, Usage);
    *usage = (Usage){tensor, analysis->loops.count, analysis->thread_depth, analysis->body,
                     .is_shared = text_starts_with(buffer->scope, "shared")};
    pointer_map_put(analysis->arena, &analysis->usages, buffer, usage);
    VECTOR_PUSH(analysis->arena, &analysis->all, usage);
}

static void use(Analysis *analysis, const Buffer *buffer, bool escapes) {
    const bool is_loose_view = buffer->origin == BUFFER_FREE && buffer->data;
    if (is_loose_view)
        visit_buffer_fields(&analysis->visitor, buffer);
    Usage *usage = pointer_map_get(&analysis->usages, buffer);
    if (!usage)
        return;
    const bool in_loop = analysis->loops.count > usage->loop_depth;
    if (in_loop)
        usage->last_loop = analysis->loops.items[usage->loop_depth];
    if (!usage->is_used)
        usage->tensor->life.first = in_loop ? usage->last_loop->first : analysis->clock;
    usage->tensor->life.last = analysis->clock;
    usage->is_used = true;
    usage->escapes |= escapes;
    usage->is_shared |= analysis->thread_depth > usage->thread_depth;
}

static bool note_expr(Visitor *visitor, const Expr *expr) {
    const bool takes_address = expr_calls(expr, OP_ADDRESS_OF) && expr->call.arguments.count > 0;
    const Buffer *buffer = expr_named_buffer(takes_address ? expr->call.arguments.items[0] : expr);
    if (buffer)
        use((Analysis *)visitor, buffer, expr->kind != EXPR_LOAD);
    return expr->uses_buffer;
}

// A plain view is another name for its parent, and lets no address escape.
static void note_definition(Analysis *analysis, const Stmt *stmt) {
    Buffer fields = *stmt->definition.buffer;
    const Buffer *parent = buffer_parent(&fields);
    if (parent) {
        pointer_map_put(analysis->arena, &analysis->usages, stmt->definition.buffer,
                        pointer_map_get(&analysis->usages, parent));
        fields.data = NULL;
    }
    visit_buffer_fields(&analysis->visitor, &fields);
    const int64_t bytes = plannable_bytes(stmt);
    if (bytes > 0)
        define(analysis, stmt->definition.buffer, bytes);
}

static Lifetime *begin(Analysis *analysis) {
    Lifetime *lifetime = ARENA_NEW(analysis->arena, Lifetime);
    lifetime->first = analysis->clock;
    return lifetime;
}

// What follows scope ids is run by each thread, and so is a territory.
static void walk_body(Analysis *analysis, StmtList body, bool is_territory) {
    const Analysis outer = {.territory = analysis->territory,
                            .body = analysis->body,
                            .thread_depth = analysis->thread_depth};
    Lifetime *lifetime = begin(analysis);
    analysis->body = lifetime;
    if (is_territory)
        analysis->territory = ARENA_NEW(analysis->arena, Territory);
    for (size_t i = 0; i < body.count; i++) {
        if (analysis->territory != outer.territory)
            analysis->territory->stmt = body.items[i];
        visit_stmt(&analysis->visitor, body.items[i]);
        if (body.items[i]->kind == STMT_SCOPE_IDS) {
            analysis->territory = ARENA_NEW(analysis->arena, Territory);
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
    Lifetime *lifetime = begin(analysis);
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
    default:
        return true;
    }
}

static Lifetime final_life(const Usage *usage, size_t end) {
    Lifetime life = usage->tensor->life;
    if (usage->last_loop && usage->last_loop->last > life.last)
        life.last = usage->last_loop->last;
    if (usage->escapes)
        life.last = usage->home->last;
    return usage->is_shared ? (Lifetime){0, end} : life;
}

PoolVector find_pools(Context *context, const Function *function) {
    Analysis analysis = {.visitor = {.expr = note_expr, .stmt = note_stmt},
                         .arena = &context->arena};
    walk_body(&analysis, function->body, true);
    for (size_t i = 0; i < analysis.all.count; i++)
        analysis.all.items[i]->tensor->life = final_life(analysis.all.items[i], analysis.clock);
    return analysis.pools;
}
