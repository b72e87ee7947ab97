// What a Python expression in a kernel stands for while the kernel is read: a number, a tuple, a
// piece of IR, a name such as T.axis that is still to be called.
#ifndef PARSER_ELABORATE_VALUE_H
#define PARSER_ELABORATE_VALUE_H

#include "ir/stmt.h"
#include "parser/document/scope.h"

typedef struct Value Value;
typedef struct Closure Closure;
typedef struct Opening Opening;
typedef struct Object Object;
typedef struct Unknown Unknown;

typedef struct {
    const Value *items;
    size_t count;
} ValueList;

typedef VECTOR(Value) ValueVector;

// Each kind is followed by the member of Value that it uses.
typedef enum {
    VALUE_ABSENT,  // an argument that was not given
    VALUE_INVALID, // stands for something that was reported
    VALUE_NONE,
    VALUE_BOOL,    // integer
    VALUE_INTEGER, // integer
    VALUE_REAL,    // real
    VALUE_STRING,  // text
    VALUE_TUPLE,   // items
    VALUE_LIST,    // items
    VALUE_DICT,    // items: a key, its value, the next key
    VALUE_SLICE,   // items: start, stop and step, each of which may be None
    VALUE_EXPR,    // expr: also a region, a layout or a type. A scalar's name is its EXPR_LOAD
    VALUE_BUFFER,  // buffer
    VALUE_PATH,    // text and space: T.axis.S is "axis.S" in SPACE_SCRIPT, and T itself is ""
    VALUE_OBJECT,  // object: a part of a layout, such as T.S[4:1] or 1 @ Axis.laneid
    VALUE_MODULE,  // module
    VALUE_CLOSURE, // closure: a lambda, a T.inline or a T.macro
    VALUE_OPENING, // opening: what `for` or `with` enters
    VALUE_META,    // items, of one: T.meta_var(x), which an assignment names and does not store
    VALUE_LET,     // items, of one: the annotation T.let[x]
    VALUE_ARRAY,   // items, of two: the annotation T.float32[shape]
    VALUE_PRODUCT, // items: the annotation T.Tuple(...)
    VALUE_CUTTER,  // items: A.sub or A.tile(...), whose subscripts cut a view out of A
    VALUE_UNKNOWN, // unknown: something that -D has yet to give
} ValueKind;

typedef enum {
    SPACE_SCRIPT, // T. and its aliases; Tx.copy is "tile.copy"
    SPACE_BLOCKS, // Ts., until a name follows: T. for functions that have blocks
    SPACE_IR,     // I.
    SPACE_LAYOUT, // tvm.tirx.layout: "Axis.laneid", "laneid", "TileLayout", "S"
    SPACE_API,    // tvm.tirx and tvm.tir, which have most of T.'s functions: "floordiv", "IntImm"
    SPACE_MODULE, // the functions of the module that the kernel is in
    SPACE_PYTHON, // Python's own: "range", "len"
    SPACE_IMPORT, // any other import, by its whole path: only running Python could use it
} Space;

struct Value {
    ValueKind kind;
    Span span;
    uint8_t space;      // a Space
    uint8_t depth;      // of nested items
    bool is_free : 1;   // it is new, and nothing defines it: only its uses will show it
    bool as_buffer : 1; // of a buffer: it is written x.buffer, and so is not the value of a scalar
    bool is_array : 1;  // of a tuple: it is TVM's own kind, such as A.shape, and equals no other
    bool is_iterator : 1;   // of a list: Python would give its items only once
    bool holds_mutable : 1; // one of its items, at any depth, is a list or a dictionary
    uint8_t omitted;        // of a region: how many of the last axes were given no index
    union {
        int64_t integer;
        double real;
        Text text;
        ValueList items;
        const Object *object;
        const Definition *module;
        Closure *closure;
        const Opening *opening;
        const Unknown *unknown;
        struct {
            union {
                const Expr *expr;
                const Buffer *buffer;
            };
            Text *name; // of a variable or buffer that is new: the first assignment fills it in
        };
    };
};

// A value takes its span from the expression that is evaluated to it, so these leave it out.
static inline Value value_of_kind(ValueKind kind) {
    return (Value){.kind = kind};
}

static inline Value value_of_integer(int64_t integer) {
    return (Value){.kind = VALUE_INTEGER, .integer = integer};
}

static inline Value value_of_bool(bool truth) {
    return (Value){.kind = VALUE_BOOL, .integer = truth};
}

static inline Value value_of_real(double real) {
    return (Value){.kind = VALUE_REAL, .real = real};
}

static inline Value value_of_text(Text text) {
    return (Value){.kind = VALUE_STRING, .text = text};
}

static inline Value value_of_expr(const Expr *expr) {
    return (Value){.kind = expr_is_invalid(expr) ? VALUE_INVALID : VALUE_EXPR, .expr = expr};
}

static inline Value value_of_buffer(const Buffer *buffer) {
    return (Value){.kind = VALUE_BUFFER, .buffer = buffer};
}

static inline Value value_of_path(Space space, Text path) {
    return (Value){.kind = VALUE_PATH, .space = (uint8_t)space, .text = path};
}

static inline bool value_is_invalid(Value value) {
    return value.kind == VALUE_INVALID;
}

// Neither left out nor None.
static inline bool value_is_given(Value value) {
    return value.kind != VALUE_ABSENT && value.kind != VALUE_NONE;
}

static inline bool value_is_number(Value value) {
    return value.kind == VALUE_BOOL || value.kind == VALUE_INTEGER || value.kind == VALUE_REAL;
}

static inline bool value_is_whole(Value value) {
    return value.kind == VALUE_BOOL || value.kind == VALUE_INTEGER;
}

static inline bool value_is_sequence(Value value) {
    return value.kind == VALUE_TUPLE || value.kind == VALUE_LIST;
}

static inline bool value_is_mutable(Value value) {
    return value.kind == VALUE_LIST || value.kind == VALUE_DICT || value.holds_mutable;
}

static inline bool value_is_expr(Value value, ExprKind kind) {
    return value.kind == VALUE_EXPR && value.expr->kind == kind;
}

// The items of a tuple or a list; anything else stands for a list of itself.
static inline ValueList value_items(const Value *value) {
    return value_is_sequence(*value) ? value->items : (ValueList){value, 1};
}

#endif
