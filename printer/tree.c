// A node has one line: its kind, the fields that fit in a word, and its dtype in parentheses. The
// fields that hold nodes follow, indented. What is at its default is left out. A buffer is shown
// in full where it is defined or, if it is free, after the line that first uses it. Where several
// symbols share a name, the second is `i#2`.
#include "printer/tree.h"

#include "ir/support/map.h"
#include "printer/value.h"

// Past this depth a line starts with its depth, so that the dump of a long sum stays linear.
enum { DEEPEST_INDENT = 100 };

typedef struct {
    size_t rank;    // among the symbols of its name, from 1
    bool described; // its fields have been shown
} TreeSymbol;

typedef struct {
    Arena *arena;
    Writer *out;
    Text module;
    PointerMap symbols;
    TextMap last_named;
} Tree;

static void write_node(Tree *tree, Node node, const char *label, size_t depth);

static TreeSymbol *symbol_of(Tree *tree, Node node) {
    TreeSymbol *symbol = pointer_map_get(&tree->symbols, node.address);
    if (symbol)
        return symbol;
    const TreeSymbol *namesake = text_map_get(&tree->last_named, node_name(node));
    symbol = ARENA_NEW(tree->arena, TreeSymbol);
    symbol->rank = namesake ? namesake->rank + 1 : 1;
    pointer_map_put(tree->arena, &tree->symbols, node.address, symbol);
    text_map_put(tree->arena, &tree->last_named, node_name(node), symbol);
    return symbol;
}

static void write_symbol_name(Tree *tree, Node node) {
    const size_t rank = symbol_of(tree, node)->rank;
    write_text(tree->out, node_name(node));
    if (rank > 1 || node_name(node).length == 0)
        write_format(tree->out, "#%zu", rank);
}

static void start_line(Tree *tree, const char *label, size_t depth) {
    write_spaces(tree->out, 2 * (depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT));
    if (depth > DEEPEST_INDENT)
        write_format(tree->out, "[%zu] ", depth);
    if (label) {
        write_string(tree->out, label);
        write_char(tree->out, ':');
    }
}

static void end_line(Tree *tree, DType dtype) {
    if (dtype.code != DTYPE_VOID)
        write_format(tree->out, " (%s)", dtype_name(dtype).text);
    write_char(tree->out, '\n');
}

static bool is_atom(Node node) {
    const Expr *expr = node.address;
    return node.class == NODE_EXPR &&
           (expr_is_constant(expr) || expr->kind == EXPR_STRING || expr->kind == EXPR_VAR);
}

// An atom has two fields: its dtype and its value.
static void write_atom(Tree *tree, Node atom) {
    Field value;
    node_field(atom, 1, &value);
    if (value.kind == FIELD_NODE)
        write_symbol_name(tree, value.node);
    else
        write_field_value(tree->out, &value);
}

static DType atom_dtype(Node atom) {
    const Expr *expr = atom.address;
    return expr->kind == EXPR_STRING ? VOID_DTYPE : expr->dtype;
}

static bool holds_like_atoms(const Field *field) {
    for (size_t i = 0; i < field->list.count; i++) {
        const Node item = field_node(field, i);
        if (!is_atom(item) || !dtype_equal(atom_dtype(item), atom_dtype(field_node(field, 0))))
            return false;
    }
    return true;
}

static void write_atoms(Tree *tree, const Field *field, size_t depth) {
    start_line(tree, field->name, depth);
    for (size_t i = 0; i < field->list.count; i++) {
        write_string(tree->out, i == 0 ? " [" : ", ");
        write_atom(tree, field_node(field, i));
    }
    write_char(tree->out, ']');
    end_line(tree, atom_dtype(field_node(field, 0)));
}

static bool holds_one_symbol(const Field *field) {
    return field->kind == FIELD_NODE && node_is_symbol(field->node);
}

static void write_head_field(Tree *tree, Node node, const Field *field) {
    write_char(tree->out, ' ');
    if (field->kind == FIELD_FLAG) {
        write_string(tree->out, field->name);
    } else if (field->kind == FIELD_WORD) {
        write_text(tree->out, field->text);
    } else if (holds_one_symbol(field)) {
        write_symbol_name(tree, field->node);
    } else if (field->kind != FIELD_NAME) {
        write_format(tree->out, "%s=", field->name);
        write_field_value(tree->out, field);
    } else if (node_is_symbol(node)) {
        write_symbol_name(tree, node);
    } else if (node.class == NODE_FUNCTION) {
        write_format(tree->out, "%.*s%s%.*s", TEXT_ARGS(tree->module),
                     tree->module.length > 0 ? "." : "", TEXT_ARGS(field->text));
    } else {
        write_field_value(tree->out, field);
    }
}

// A statement that binds a variable shows the dtype of that.
static void write_head(Tree *tree, Node node) {
    DType dtype = VOID_DTYPE;
    write_string(tree->out, node_kind(node));
    Field field;
    for (size_t i = 0; node_field(node, i, &field); i++) {
        if (field.is_default || field.kind == FIELD_LIST)
            continue;
        if (field.kind == FIELD_DTYPE)
            dtype = field.dtype;
        else if (field.kind != FIELD_NODE || holds_one_symbol(&field))
            write_head_field(tree, node, &field);
        if (node.class != NODE_EXPR && field.kind == FIELD_NODE && field.node.class == NODE_VAR)
            dtype = type_dtype(((const Var *)field.node.address)->type);
    }
    end_line(tree, dtype);
}

// Whether a line of its own would say more about a symbol than its name and dtype have.
static bool needs_describing(Tree *tree, Node symbol) {
    if (symbol_of(tree, symbol)->described)
        return false;
    const Var *var = symbol.address;
    return symbol.class != NODE_VAR || var->thread.length > 0 ||
           !type_equal(var->type, type_of_dtype(type_dtype(var->type)));
}

// The fields whose nodes plainly belong to their parent go without a label.
static const char *label_of(const Field *field) {
    static const char *const obvious[] = {"left",      "right", "operand", "items",
                                          "arguments", "body",  "ranges"};
    for (size_t i = 0; i < COUNT_OF(obvious); i++)
        if (strcmp(field->name, obvious[i]) == 0)
            return NULL;
    return field->name;
}

static void write_children(Tree *tree, const Field *field, size_t depth) {
    if (holds_one_symbol(field)) {
        if (needs_describing(tree, field->node))
            write_node(tree, field->node, NULL, depth);
    } else if (field->kind == FIELD_NODE) {
        write_node(tree, field->node, label_of(field), depth);
    } else if (label_of(field) && holds_like_atoms(field)) {
        write_atoms(tree, field, depth);
    } else {
        if (label_of(field)) {
            start_line(tree, field->name, depth++);
            write_char(tree->out, '\n');
        }
        for (size_t i = 0; i < field->list.count; i++)
            write_node(tree, field_node(field, i), NULL, depth);
    }
}

// Kept apart so that what a line needs is not in the frames of the recursion.
static __attribute__((noinline)) void write_line(Tree *tree, Node node, const char *label,
                                                 size_t depth) {
    start_line(tree, label, depth);
    write_string(tree->out, label ? " " : "");
    if (node_is_symbol(node))
        symbol_of(tree, node)->described = true;
    if (is_atom(node)) {
        write_atom(tree, node);
        end_line(tree, atom_dtype(node));
    } else {
        write_head(tree, node);
    }
}

static void write_node(Tree *tree, Node node, const char *label, size_t depth) {
    write_line(tree, node, label, depth);
    Field field;
    for (size_t i = 0; node_field(node, i, &field); i++)
        if (!field.is_default && field_node_count(&field) > 0)
            write_children(tree, &field, depth + 1);
}

void print_tree_function(Context *context, Writer *out, const Function *function, Text module) {
    Tree tree = {.arena = &context->arena, .out = out, .module = module};
    write_node(&tree, node_of(NODE_FUNCTION, function), NULL, 0);
}

void print_tree_attribute(Context *context, Writer *out, const Expr *call, Text module) {
    Tree tree = {.arena = &context->arena, .out = out};
    const char *label = module.length > 0 ? arena_text(tree.arena, module).bytes : NULL;
    write_node(&tree, node_of(NODE_EXPR, call), label, 0);
}
