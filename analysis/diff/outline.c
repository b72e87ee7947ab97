// Each entry is encoded on its own, so its symbols are numbered from its own start, and nothing
// that happens elsewhere in the function changes its shape.
#include "analysis/diff/outline.h"

#include "analysis/equality/equal.h"

typedef struct {
    Context *context;
    Outline entries;
    Encoder encoder; // of the entry that is being made
    PointerMap free_buffers;
} Outliner;

static Encoder *begin_entry(Outliner *outliner) {
    Encoder fresh = {.arena = &outliner->context->arena,
                     .linker = outliner->encoder.linker,
                     .hides_used_buffers = true};
    fresh.bytes.items = outliner->encoder.bytes.items;
    fresh.bytes.capacity = outliner->encoder.bytes.capacity;
    fresh.numbers = outliner->encoder.numbers;
    pointer_map_clear(&fresh.numbers);
    outliner->encoder = fresh;
    return &outliner->encoder;
}

static size_t end_entry(Outliner *outliner, Entry entry) {
    const Encoder *encoder = &outliner->encoder;
    entry.shape = short_hash(encoder_text(encoder), entry.kind);
    entry.mentions = encoder->symbols.items;
    entry.mention_count = encoder->symbols.count;
    VECTOR_PUSH(&outliner->context->arena, &outliner->entries, entry);
    return outliner->entries.count - 1;
}

static void add_definition(Outliner *outliner, EntryKind kind, size_t parent, Node node) {
    encode_node(begin_entry(outliner), node);
    end_entry(outliner, (Entry){kind, parent, node_span(node), .defines = true});
}

static void add_expr(Outliner *outliner, size_t parent, const Expr *expr) {
    if (!expr)
        return;
    Encoder *encoder = begin_entry(outliner);
    encode_node(encoder, node_of(NODE_EXPR, expr));
    end_entry(outliner, (Entry){ENTRY_DETAIL, parent, .span = encoder->reach});
}

static void add_regions(Outliner *outliner, Entry entry) {
    if (entry.regions.count == 0)
        return;
    Encoder *encoder = begin_entry(outliner);
    for (size_t i = 0; i < entry.regions.count; i++)
        encode_node(encoder, node_of(NODE_EXPR, entry.regions.items[i]));
    end_entry(outliner, entry);
}

static bool is_empty(StmtList body) {
    return body.count == 0 || (body.count == 1 && stmt_is_no_op(body.items[0]));
}

static void add_body(Outliner *outliner, size_t parent, StmtList body);

// A body under a heading of its own, which says nothing else.
static void add_clause(Outliner *outliner, Entry heading, StmtList body) {
    if (is_empty(body))
        return;
    begin_entry(outliner);
    add_body(outliner, end_entry(outliner, heading), body);
}

static Span start_of(Span span) {
    return (Span){span.start, span.start + (span.end > span.start)};
}

static void add_block(Outliner *outliner, size_t parent, const Stmt *stmt) {
    const Block *block = stmt->block;
    const Block bare = {.no_realize = block->no_realize};
    encode_node(begin_entry(outliner), node_of(NODE_STMT, &(Stmt){STMT_BLOCK, .block = &bare}));
    const size_t self =
        end_entry(outliner, (Entry){ENTRY_BLOCK, parent, .span = start_of(stmt->span)});

    for (size_t i = 0; i < block->axis_count; i++)
        add_definition(outliner, ENTRY_DETAIL, self, node_of(NODE_AXIS, &block->axes[i]));
    add_expr(outliner, self, block->predicate);
    add_regions(outliner, (Entry){ENTRY_READS, self, block->reads_span, .regions = block->reads});
    add_regions(outliner,
                (Entry){ENTRY_WRITES, self, block->writes_span, .regions = block->writes});
    add_expr(outliner, self, block->annotations);
    for (size_t i = 0; i < block->allocated.count; i++)
        add_definition(outliner, ENTRY_DETAIL, self,
                       node_of(NODE_BUFFER, block->allocated.items[i]));
    for (size_t i = 0; i < block->matched.count; i++)
        add_definition(outliner, ENTRY_DETAIL, self, node_of(NODE_BUFFER, block->matched.items[i]));
    add_clause(outliner, (Entry){ENTRY_INIT, self, .span = start_of(block->init_span)},
               block->init);
    add_body(outliner, self, block->body);
}

static StmtList first_body(const Stmt *stmt) {
    const Bodies bodies = stmt_bodies(stmt);
    return bodies.count > 0 ? bodies.items[0] : (StmtList){0};
}

static bool is_body(const Field *field) {
    return field->kind == FIELD_LIST && field->list.class == NODE_STMT;
}

// A header runs to the last of its expressions. One that was written elsewhere does not count.
static Span header_span(const Stmt *stmt, Span reach) {
    const StmtList body = first_body(stmt);
    if (body.count == 0)
        return stmt->span;
    if (reach.end > stmt->span.start && reach.end <= body.items[0]->span.start)
        return (Span){stmt->span.start, reach.end};
    return start_of(stmt->span);
}

static void add_stmt(Outliner *outliner, size_t parent, const Stmt *stmt) {
    Encoder *encoder = begin_entry(outliner);
    const Node node = node_of(NODE_STMT, stmt);
    Field field = {.name = node_kind(node), .kind = FIELD_FLAG};
    encode_field(encoder, &field);
    bool defines = stmt->kind == STMT_LAUNCH;
    for (size_t i = 0; node_field(node, i, &field); i++) {
        defines |= field.defines;
        if (!is_body(&field))
            encode_field(encoder, &field);
    }
    const Span span = header_span(stmt, encoder->reach);
    const size_t self =
        end_entry(outliner, (Entry){ENTRY_STATEMENT, parent, span, .defines = defines});
    add_body(outliner, self, first_body(stmt));
    const StmtList other = stmt->kind == STMT_IF ? stmt->branch.else_body : (StmtList){0};
    if (other.count > 0)
        add_clause(outliner, (Entry){ENTRY_ELSE, self, .span = start_of(other.items[0]->span)},
                   other);
}

static void add_body(Outliner *outliner, size_t parent, StmtList body) {
    for (size_t i = 0; i < body.count && !is_empty(body); i++) {
        if (body.items[i]->kind == STMT_BLOCK)
            add_block(outliner, parent, body.items[i]);
        else
            add_stmt(outliner, parent, body.items[i]);
    }
}

// No statement defines these, so they follow the body, in the order in which it uses them.
static void add_free_buffers(Outliner *outliner) {
    for (size_t i = 0; i < outliner->entries.count; i++) {
        const Entry entry = outliner->entries.items[i];
        for (size_t j = 0; j < entry.mention_count; j++) {
            const Node symbol = entry.mentions[j].symbol;
            const Buffer *buffer = symbol.address;
            if (symbol.class != NODE_BUFFER || buffer->origin != BUFFER_FREE ||
                pointer_map_get(&outliner->free_buffers, buffer))
                continue;
            pointer_map_put(&outliner->context->arena, &outliner->free_buffers, buffer, buffer);
            add_definition(outliner, ENTRY_DETAIL, 0, symbol);
        }
    }
}

Outline outline_function(Context *context, const Function *function, Linker *linker) {
    Outliner outliner = {.context = context, .encoder.linker = linker};
    const Function nameless = function_without_symbol(context, function);
    Function bare = nameless;
    bare.parameters.count = 0;
    bare.attributes = NULL;
    bare.body.count = 0;
    encode_node(begin_entry(&outliner), node_of(NODE_FUNCTION, &bare));
    end_entry(&outliner, (Entry){ENTRY_FUNCTION, .span = start_of(function->span)});

    for (size_t i = 0; i < function->parameters.count; i++)
        add_definition(&outliner, ENTRY_PARAMETER, 0,
                       node_of_parameter(&function->parameters.items[i]));
    add_expr(&outliner, 0, nameless.attributes);
    add_body(&outliner, 0, function->body);
    add_free_buffers(&outliner);
    return outliner.entries;
}
