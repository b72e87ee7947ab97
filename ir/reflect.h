// The IR seen as uniform nodes, each with a kind and named fields. This is the one list of what a
// node holds: equality, the hash, the diff, the tree dump, JSON and the library's walk all read it,
// so a field that is added here reaches them all. Kind and field names are therefore public.
#ifndef IR_REFLECT_H
#define IR_REFLECT_H

#include "ir/stmt.h"

// Each is followed by what Node.address points to.
typedef enum {
    NODE_ABSENT,   // nothing: an optional part that is not there
    NODE_FUNCTION, // Function
    NODE_STMT,     // Stmt
    NODE_EXPR,     // Expr
    NODE_VAR,      // Var
    NODE_BUFFER,   // Buffer
    NODE_TUPLE,    // Parameter, a tuple
    NODE_AXIS,     // BlockAxis
    NODE_LAYOUT,   // Layout
    NODE_DIGIT,    // LayoutIter
    NODE_OFFSET,   // LayoutOffset
    NODE_SWIZZLE,  // Swizzle
    NODE_TYPE,     // Type
} NodeClass;

typedef struct {
    NodeClass class;
    const void *address;
} Node;

// Each is followed by the member of Field that it uses.
typedef enum {
    FIELD_FLAG,    // integer
    FIELD_INTEGER, // integer
    FIELD_BITS,    // bits: a set of numbers below 64
    FIELD_REAL,    // real
    FIELD_TEXT,    // text
    FIELD_WORD,    // text: one of a few fixed words, or the name of an operation
    FIELD_NAME,    // text: a name that a person chose, which does not count for equality
    FIELD_DTYPE,   // dtype
    FIELD_NODE,    // node
    FIELD_LIST,    // list
} FieldKind;

typedef struct {
    const char *name;
    FieldKind kind;
    bool is_default; // it has the value that it would have if nobody had mentioned it
    bool defines;    // the variables or buffers in it are defined here, and not only used
    union {
        int64_t integer;
        uint64_t bits;
        double real;
        Text text;
        DType dtype;
        Node node;
        struct {
            const void *items;
            size_t count;
            NodeClass class; // NODE_TUPLE stands for parameters of any kind
        } list;
    };
} Field;

static inline Node node_of(NodeClass class, const void *address) {
    return (Node){address ? class : NODE_ABSENT, address};
}

Node node_of_parameter(const Parameter *parameter);

// Variables, buffers and tuple parameters have an identity; every other node is only a value.
static inline bool node_is_symbol(Node node) {
    return node.class == NODE_VAR || node.class == NODE_BUFFER || node.class == NODE_TUPLE;
}

// "for", "floor_div", "variable". It is unique within a class.
const char *node_kind(Node node);

// Empty for a node that has none.
Span node_span(Node node);

// The name of a symbol.
Text node_name(Node node);

// Gives field number `index`, or returns false if there are no more. Nodes of one kind all have
// the same fields, and a symbol's definition comes before the fields that can use it.
bool node_field(Node node, size_t index, Field *field);

// The nodes in a field: those of a list, one that is not absent, or none.
size_t field_node_count(const Field *field);
Node field_node(const Field *field, size_t index);

#endif
