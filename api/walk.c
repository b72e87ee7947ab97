// The public face of ir/reflect.h.
#include "api/library.h"
#include "ir/reflect.h"

static IrcNode public_node(Node node) {
    return (IrcNode){node.address, (int)node.class};
}

static Node private_node(IrcNode node) {
    return node_of((NodeClass)node.opaque, node.address);
}

IrcNode irc_function_node(const IrcFunction *function) {
    return public_node(node_of(NODE_FUNCTION, function ? function->function : NULL));
}

const char *irc_node_kind(IrcNode node) {
    return node_kind(private_node(node));
}

bool irc_node_span(IrcNode node, size_t *start, size_t *end) {
    const Span span = node_span(private_node(node));
    if (start)
        *start = span.start;
    if (end)
        *end = span.end;
    return span.end > span.start;
}

// Past the last field if there is none of that name.
static size_t field_number(Node node, const char *name) {
    Field field;
    size_t number = 0;
    while (node_field(node, number, &field) && !(name && strcmp(field.name, name) == 0))
        number++;
    return number;
}

IrcNode irc_node_child(IrcNode node, const char *field, size_t index) {
    const Node parent = private_node(node);
    Field found;
    const bool exists =
        node_field(parent, field_number(parent, field), &found) && index < field_node_count(&found);
    return exists ? public_node(field_node(&found, index)) : (IrcNode){0};
}

static IrcField text_field(Arena *arena, const char *name, Text text) {
    return (IrcField){IRC_FIELD_TEXT, name, .text = arena_text(arena, text).bytes,
                      .count = text.length};
}

static IrcField public_field(Arena *arena, Node node, size_t index) {
    Field field;
    if (!node_field(node, index, &field))
        return (IrcField){0};
    switch (field.kind) {
    case FIELD_FLAG:
        return (IrcField){IRC_FIELD_FLAG, field.name, .integer = field.integer};
    case FIELD_INTEGER:
        return (IrcField){IRC_FIELD_INTEGER, field.name, .integer = field.integer};
    case FIELD_BITS:
        return (IrcField){IRC_FIELD_SET, field.name, .integer = field.integer};
    case FIELD_REAL:
        return (IrcField){IRC_FIELD_REAL, field.name, .real = field.real};
    case FIELD_DTYPE:
        return text_field(arena, field.name, text_of(dtype_name(field.dtype).text));
    case FIELD_NODE:
    case FIELD_LIST:
        return (IrcField){IRC_FIELD_NODES, field.name, .count = field_node_count(&field)};
    case FIELD_TEXT:
    case FIELD_WORD:
    case FIELD_NAME:
        break;
    }
    return text_field(arena, field.name, field.text);
}

IrcField irc_node_field_at(IrcContext *context, IrcNode node, size_t index) {
    ENTER(context, (IrcField){0});
    return public_field(&context->core.arena, private_node(node), index);
}

IrcField irc_node_field(IrcContext *context, IrcNode node, const char *name) {
    return irc_node_field_at(context, node, field_number(private_node(node), name));
}

// A node, and the next of its parts to visit.
typedef struct {
    Node node;
    size_t field, item;
} Cursor;

// The visitor runs on the caller's stack and may call the library, so the walk neither recurses nor
// uses the context's memory.
typedef struct {
    Arena arena;
    VECTOR(Cursor) path;
    PointerMap met;
    Node root;
    IrcVisitor *visit;
    void *state;
} Walker;

static Node next_part(Cursor *cursor) {
    for (Field field; node_field(cursor->node, cursor->field, &field); cursor->field++) {
        if (cursor->item < field_node_count(&field))
            return field_node(&field, cursor->item++);
        cursor->item = 0;
    }
    return (Node){0};
}

static void meet(Walker *walker, Node node) {
    if (node_is_symbol(node)) {
        if (pointer_map_get(&walker->met, node.address))
            return;
        pointer_map_put(&walker->arena, &walker->met, node.address, node.address);
    }
    const IrcWalk answer = walker->visit(walker->state, public_node(node), walker->path.count);
    if (answer == IRC_WALK_INTO)
        VECTOR_PUSH(&walker->arena, &walker->path, (Cursor){.node = node});
    else if (answer == IRC_WALK_STOP)
        walker->path.count = 0;
}

static void walk(void *argument) {
    Walker *walker = argument;
    meet(walker, walker->root);
    while (walker->path.count > 0) {
        const Node part = next_part(&walker->path.items[walker->path.count - 1]);
        if (part.class == NODE_ABSENT)
            walker->path.count--;
        else
            meet(walker, part);
    }
}

static bool can_walk(IrcContext *context, const void *root, bool has_visitor) {
    ENTER(context, false);
    take_handle(context, has_visitor ? root : NULL);
    return library_leave(context, root) != NULL;
}

bool irc_walk(IrcContext *context, IrcNode root, IrcVisitor *visit, void *state) {
    if (!can_walk(context, root.address, visit != NULL))
        return false;
    Walker walker = {.root = private_node(root), .visit = visit, .state = state};
    const bool finished = arena_guard(&walker.arena, walk, &walker);
    arena_free(&walker.arena);
    if (!finished)
        library_exhausted(context);
    return finished;
}
