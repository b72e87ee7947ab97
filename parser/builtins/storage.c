#include "parser/builtins/storage.h"

#include "ir/rewrite.h"
#include "ir/support/checked.h"
#include "ir/visit.h"

static const Buffer *root_of(const Buffer *buffer) {
    while (buffer && buffer->origin == BUFFER_FREE && buffer->data)
        buffer = buffer_parent(buffer);
    return buffer && buffer->origin == BUFFER_FREE ? buffer : NULL;
}

const Buffer *unallocated_storage(const Expr *data) {
    return data && data->kind == EXPR_DATA ? root_of(data->buffer) : NULL;
}

// A block, and those round it.
typedef struct BlockChain {
    const Block *block;
    const struct BlockChain *outer;
    size_t depth;
} BlockChain;

typedef struct {
    const Buffer *buffer;
    bool is_used; // by a statement, and not only by a region or an attribute of a block
} Alias;

typedef struct NamedStorage {
    VECTOR(Alias *) aliases;
    const BlockChain *home;    // NULL if nothing allocates it
    const Buffer *largest;     // of those that are allocated or used
    struct NamedStorage *next; // with the same home
} NamedStorage;

typedef struct {
    Visitor visitor;
    Arena *arena;
    PointerMap aliases, storages; // by buffer, and by the root of its data
    VECTOR(NamedStorage *) all;
    const BlockChain *nesting;
    bool in_hint;
} StorageSearch;

// A symbolic extent counts as 1.
static int64_t least_bits(const Buffer *buffer) {
    int64_t bits = dtype_total_bits(buffer->dtype);
    for (size_t i = 0; i < buffer->shape.count; i++)
        if (buffer->shape.items[i]->kind == EXPR_INT)
            bits = checked_mul(bits, buffer->shape.items[i]->integer);
    return bits;
}

static NamedStorage *note_alias(StorageSearch *search, const Buffer *buffer, bool is_used) {
    const Buffer *root = root_of(buffer);
    NamedStorage *storage = pointer_map_get(&search->storages, root);
    if (!storage) {
        storage = ARENA_NEW(search->arena, NamedStorage);
        pointer_map_put(search->arena, &search->storages, root, storage);
        VECTOR_PUSH(search->arena, &search->all, storage);
    }
    Alias *alias = pointer_map_get(&search->aliases, buffer);
    if (!alias) {
        alias = ARENA_NEW(search->arena, Alias);
        alias->buffer = buffer;
        pointer_map_put(search->arena, &search->aliases, buffer, alias);
        VECTOR_PUSH(search->arena, &storage->aliases, alias);
    }
    alias->is_used |= is_used;
    return storage;
}

static void consider(NamedStorage *storage, const Buffer *buffer) {
    if (!storage->largest || least_bits(buffer) > least_bits(storage->largest))
        storage->largest = buffer;
}

static bool search_expr(Visitor *visitor, const Expr *expr) {
    StorageSearch *search = (StorageSearch *)visitor;
    const Buffer *buffer = expr_named_buffer(expr);
    if (root_of(buffer)) {
        NamedStorage *storage = note_alias(search, buffer, !search->in_hint);
        if (!search->in_hint)
            consider(storage, buffer);
    }
    return expr->uses_buffer;
}

static const BlockChain *common_block(const BlockChain *a, const BlockChain *b) {
    while (a != b) {
        if (a->depth > b->depth)
            a = a->outer;
        else
            b = b->outer;
    }
    return a;
}

static bool search_stmt(Visitor *visitor, const Stmt *stmt) {
    StorageSearch *search = (StorageSearch *)visitor;
    if (stmt->kind != STMT_BLOCK)
        return true;
    const Block *block = stmt->block;
    const BlockChain *outer = search->nesting;
    const BlockChain here = {block, outer, outer->depth + 1};
    search->nesting = arena_copy(search->arena, &here, sizeof here);
    for (size_t i = 0; i < block->allocated.count; i++) {
        const Buffer *buffer = block->allocated.items[i];
        if (buffer->origin != BUFFER_FREE)
            continue;
        NamedStorage *storage = note_alias(search, buffer, false);
        consider(storage, buffer);
        storage->home =
            storage->home ? common_block(storage->home, search->nesting) : search->nesting;
    }
    search->in_hint = true;
    visit_exprs(visitor, block->reads);
    visit_exprs(visitor, block->writes);
    visit_expr(visitor, block->annotations);
    search->in_hint = false;
    for (size_t i = 0; i < block->matched.count; i++)
        visit_buffer_fields(visitor, block->matched.items[i]);
    visit_body(visitor, block->init);
    visit_body(visitor, block->body);
    search->nesting = outer;
    return false;
}

typedef struct {
    Rewriter rewriter;
    PointerMap homes; // from a block to the first NamedStorage that it allocates
} Allocator;

// Whether the printer would have written both for one buffer.
static bool is_same_buffer(const Buffer *a, const Buffer *b) {
    return text_equal(a->name, b->name) && dtype_equal(a->dtype, b->dtype) &&
           expr_lists_same(a->shape, b->shape) && expr_lists_same(a->strides, b->strides) &&
           expr_same(a->elem_offset, b->elem_offset);
}

static const Buffer *define_like(Context *context, const Buffer *model, const Buffer *parent) {
    Buffer fields = *model;
    fields.origin = parent ? BUFFER_DECLARED : BUFFER_ALLOCATED;
    fields.data = parent ? expr_data(context, parent) : NULL;
    return buffer_new(context, &fields);
}

static const Buffer *allocate(Rewriter *rewriter, const NamedStorage *storage) {
    const Buffer *owner = define_like(rewriter->context, storage->largest, NULL);
    rewriter_replace_buffer(rewriter, owner, owner);
    for (size_t i = 0; i < storage->aliases.count; i++)
        if (is_same_buffer(storage->aliases.items[i]->buffer, owner))
            rewriter_replace_buffer(rewriter, storage->aliases.items[i]->buffer, owner);
    return owner;
}

static void declare_aliases(Rewriter *rewriter, const NamedStorage *storage, StmtVector *body) {
    Context *context = rewriter->context;
    const Buffer *owner = rewrite_buffer(rewriter, storage->largest);
    for (size_t i = 0; i < storage->aliases.count; i++) {
        const Alias *alias = storage->aliases.items[i];
        if (!alias->is_used || is_same_buffer(alias->buffer, owner))
            continue;
        const Buffer *view = define_like(context, alias->buffer, owner);
        rewriter_replace_buffer(rewriter, alias->buffer, view);
        VECTOR_PUSH(&context->arena, body,
                    stmt_new(context, (Stmt){STMT_BUFFER, .definition.buffer = view}));
    }
}

static void leave_free(Rewriter *rewriter, const NamedStorage *storage) {
    for (size_t i = 0; i < storage->aliases.count; i++)
        rewriter_replace_buffer(rewriter, storage->aliases.items[i]->buffer,
                                storage->aliases.items[i]->buffer);
}

static void allocate_in(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Context *context = rewriter->context;
    if (stmt->kind != STMT_BLOCK) {
        VECTOR_PUSH(&context->arena, out, rewrite_stmt_parts(rewriter, stmt));
        return;
    }
    const NamedStorage *first = pointer_map_get(&((Allocator *)rewriter)->homes, stmt->block);
    Block block = *stmt->block;
    VECTOR(const Buffer *) allocated = {0};
    for (size_t i = 0; i < block.allocated.count; i++)
        if (block.allocated.items[i]->origin != BUFFER_FREE)
            VECTOR_PUSH(&context->arena, &allocated, block.allocated.items[i]);
    // A block's regions and attributes are printed above its allocations, and so cannot name them.
    block.reads = rewrite_exprs(rewriter, block.reads);
    block.writes = rewrite_exprs(rewriter, block.writes);
    block.annotations = rewrite_expr(rewriter, block.annotations);
    for (const NamedStorage *storage = first; storage; storage = storage->next)
        VECTOR_PUSH(&context->arena, &allocated, allocate(rewriter, storage));
    Block head = block;
    head.allocated = LIST_OF(BufferList, allocated);
    head.reads = head.writes = (ExprList){0};
    head.annotations = NULL;
    head.body = (StmtList){0};
    head = *rewrite_stmt_parts(rewriter, stmt_block(context, &head))->block;
    head.reads = block.reads;
    head.writes = block.writes;
    head.annotations = block.annotations;

    StmtVector body = {0};
    for (const NamedStorage *storage = first; storage; storage = storage->next)
        declare_aliases(rewriter, storage, &body);
    for (size_t i = 0; i < stmt->block->body.count; i++)
        rewrite_stmt(rewriter, stmt->block->body.items[i], &body);
    head.body = stmt_list_finish(context, &body);
    for (const NamedStorage *storage = first; storage; storage = storage->next)
        leave_free(rewriter, storage);
    VECTOR_PUSH(&context->arena, out, stmt_block(context, &head));
}

const Function *allocate_named_storage(Context *context, const Function *function) {
    const BlockChain outermost = {0};
    StorageSearch search = {
        {.expr = search_expr, .stmt = search_stmt}, &context->arena, .nesting = &outermost};
    visit_body(&search.visitor, function->body);

    Allocator allocator = {.rewriter = {.context = context, .stmt = allocate_in}};
    for (size_t i = search.all.count; i-- > 0;) {
        NamedStorage *storage = search.all.items[i];
        leave_free(&allocator.rewriter, storage);
        if (!storage->home || !storage->home->block)
            continue;
        storage->next = pointer_map_get(&allocator.homes, storage->home->block);
        pointer_map_put(&context->arena, &allocator.homes, storage->home->block, storage);
    }
    return rewrite_function(&allocator.rewriter, function);
}
