// Expressions: immutable nodes in an arena, which passes share freely. What is only ever an
// argument or an attribute (a list, a region, a reducer's lambda) is an expression too, of dtype
// void, so that one walk, one rewrite and one equality reach every variable and every index.
//
// The constructors here build exactly the node that they are asked for; those of ir/fold.h promote
// and fold first. Each takes its span from the context. Given operands that make no sense, it
// reports an error and returns an EXPR_INVALID; given an EXPR_INVALID, it returns one in silence.
// Lists and texts are borrowed, not copied.
#ifndef IR_EXPR_H
#define IR_EXPR_H

#include "ir/context.h"
#include "ir/type.h"

typedef struct Expr Expr;
typedef struct Buffer Buffer;
typedef struct Layout Layout;
typedef struct Op Op;

// A variable is its address. The name is only a hint for the printer.
typedef struct {
    Text name;
    Type type;
    Text thread; // for a variable that T.launch_thread binds, its tag, such as "threadIdx.x"
    Span span;
    uint32_t id;
} Var;

typedef struct {
    const Var *const *items;
    size_t count;
} VarList;

typedef struct {
    const Expr *const *items;
    size_t count;
} ExprList;

typedef VECTOR(const Expr *) ExprVector;

// The list of what a vector holds now.
#define LIST_OF(List, vector) ((List){(vector).items, (vector).count})

// A list in the arena, of the expressions that follow.
#define EXPR_LIST_OF(context, ...)                                                                 \
    expr_list_copy(context, (const Expr *[]){__VA_ARGS__},                                         \
                   sizeof((const Expr *[]){__VA_ARGS__}) / sizeof(const Expr *))

// Each kind is followed by the member of Expr that it uses.
typedef enum {
    EXPR_INVALID, // stands for something that was reported
    EXPR_INT,     // integer: of an integer or bool dtype
    EXPR_FLOAT,   // real
    EXPR_STRING,  // string
    EXPR_VAR,     // var

    EXPR_ADD, // binary, as are all of this group
    EXPR_SUB,
    EXPR_MUL,
    EXPR_DIV, // rounds integers toward zero
    EXPR_MOD, // has the sign of the dividend
    EXPR_FLOOR_DIV,
    EXPR_FLOOR_MOD,
    EXPR_MIN,
    EXPR_MAX,
    EXPR_BIT_AND,
    EXPR_BIT_OR,
    EXPR_BIT_XOR,
    EXPR_SHIFT_LEFT,
    EXPR_SHIFT_RIGHT,
    EXPR_EQ,
    EXPR_NE,
    EXPR_LT,
    EXPR_LE,
    EXPR_GT,
    EXPR_GE,
    EXPR_AND,
    EXPR_OR,

    EXPR_NOT,          // operand
    EXPR_BIT_NOT,      // operand
    EXPR_CAST,         // operand
    EXPR_BROADCAST,    // operand; the lanes are in the dtype
    EXPR_RAMP,         // ramp; the lanes are in the dtype
    EXPR_SHUFFLE,      // shuffle
    EXPR_SELECT,       // choice: evaluates both sides
    EXPR_IF_THEN_ELSE, // choice: evaluates one side
    EXPR_LET,          // let
    EXPR_LOAD,         // access; also the target of a store
    EXPR_DATA,         // buffer: its data pointer, A.data
    EXPR_CALL,         // call

    EXPR_NONE,
    EXPR_PLAIN,   // operand: a constant that an attribute holds as Python's own 1, 0.5 or True
    EXPR_LIST,    // items
    EXPR_TUPLE,   // items
    EXPR_DICT,    // items, each an EXPR_ENTRY; sorted when every key is a string
    EXPR_ENTRY,   // entry
    EXPR_KEYWORD, // keyword: name=value, after the other arguments of a call
    EXPR_LAMBDA,  // lambda
    EXPR_BUFFER,  // buffer: the whole of it, as an argument
    EXPR_REGION,  // access, whose indices are EXPR_RANGE
    EXPR_RANGE,   // range
    EXPR_LAYOUT,  // layout
    EXPR_TYPE,    // type: T.handle("int8").ty, as an argument
    EXPR_KIND_COUNT
} ExprKind;

// The families of kinds, for a switch that lists every kind: `case COMPARISON_KINDS:`.
// clang-format off
#define RING_KINDS EXPR_ADD: case EXPR_SUB: case EXPR_MUL
#define DIVISION_KINDS EXPR_DIV: case EXPR_MOD: case EXPR_FLOOR_DIV: case EXPR_FLOOR_MOD
#define BITWISE_KINDS                                                                              \
    EXPR_BIT_AND: case EXPR_BIT_OR: case EXPR_BIT_XOR: case EXPR_SHIFT_LEFT: case EXPR_SHIFT_RIGHT
#define COMPARISON_KINDS                                                                           \
    EXPR_EQ: case EXPR_NE: case EXPR_LT: case EXPR_LE: case EXPR_GT: case EXPR_GE
#define BINARY_KINDS                                                                               \
    RING_KINDS: case DIVISION_KINDS: case EXPR_MIN: case EXPR_MAX: case BITWISE_KINDS:             \
    case COMPARISON_KINDS: case EXPR_AND: case EXPR_OR
#define LEAF_KINDS EXPR_INVALID: case EXPR_INT: case EXPR_FLOAT: case EXPR_STRING: case EXPR_VAR

// What computes a value and is neither a leaf nor binary.
#define COMPOUND_KINDS                                                                             \
    EXPR_NOT: case EXPR_BIT_NOT: case EXPR_CAST: case EXPR_BROADCAST: case EXPR_RAMP:              \
    case EXPR_SHUFFLE: case EXPR_SELECT: case EXPR_IF_THEN_ELSE: case EXPR_LET: case EXPR_LOAD:    \
    case EXPR_DATA: case EXPR_CALL

// What is only ever an argument or an attribute, and EXPR_KIND_COUNT, which is no kind.
#define ARGUMENT_KINDS                                                                             \
    EXPR_NONE: case EXPR_PLAIN: case EXPR_LIST: case EXPR_TUPLE: case EXPR_DICT: case EXPR_ENTRY:  \
    case EXPR_KEYWORD: case EXPR_LAMBDA: case EXPR_BUFFER: case EXPR_REGION: case EXPR_RANGE:      \
    case EXPR_LAYOUT: case EXPR_TYPE: case EXPR_KIND_COUNT
// clang-format on

struct Expr {
    ExprKind kind;
    DType dtype;
    Span span;
    uint32_t size;    // the nodes that a walk meets, shared ones each time
    uint16_t depth;   // 1 for a leaf
    bool uses_buffer; // it, or an operand at any depth, names a buffer
    bool has_effect;  // it, or an operand at any depth, is a call that is not known to be pure
    union {
        int64_t integer;
        double real;
        Text string;
        const Var *var;
        const Buffer *buffer;
        const Layout *layout;
        const Type *type;
        const Expr *operand;
        ExprList items;
        struct {
            const Expr *left, *right;
        } binary;
        struct {
            const Expr *base, *stride;
        } ramp;
        struct {
            const Expr *vectors, *indices; // two EXPR_LIST
        } shuffle;
        struct {
            const Expr *condition, *if_true, *if_false;
        } choice;
        struct {
            const Expr *value, *body;
            const Var *var;
        } let;
        struct {
            const Buffer *buffer;
            ExprList indices;
            const Expr *predicate; // or NULL
        } access;
        struct {
            const Op *op;
            ExprList arguments; // as they are printed, a leading dtype string included
            const Type *type;
        } call;
        struct {
            const Expr *key, *value;
        } entry;
        struct {
            const Expr *value;
            Text name;
        } keyword;
        struct {
            const Expr *body;
            VarList parameters;
        } lambda;
        struct {
            const Expr *min, *extent;
        } range;
        const Expr *fixed[3]; // the operands of any kind that has a fixed number: see expr_operands
    };
};

typedef struct {
    const char *name;     // in dumps: "floor_div"
    const char *symbol;   // the Python operator that TVM prints, or NULL: "//"
    const char *function; // the T. function that builds the node, or NULL: "FloorDiv"
    uint8_t arity;        // how many of Expr.fixed it has
} ExprKindInfo;

const ExprKindInfo *expr_kind_info(ExprKind kind);

// Defines the test for one family of kinds.
#define KIND_TEST(name, family)                                                                    \
    static inline bool name(ExprKind kind) {                                                       \
        switch ((int)kind) {                                                                       \
        case family:                                                                               \
            return true;                                                                           \
        default:                                                                                   \
            return false;                                                                          \
        }                                                                                          \
    }

KIND_TEST(expr_kind_is_binary, BINARY_KINDS)
KIND_TEST(expr_kind_is_ring, RING_KINDS)
KIND_TEST(expr_kind_is_division, DIVISION_KINDS)
KIND_TEST(expr_kind_is_bitwise, BITWISE_KINDS)
KIND_TEST(expr_kind_is_comparison, COMPARISON_KINDS)
KIND_TEST(expr_kind_is_argument, ARGUMENT_KINDS)

static inline bool expr_is_invalid(const Expr *expr) {
    return expr->kind == EXPR_INVALID;
}

static inline bool expr_is_int(const Expr *expr, int64_t value) {
    return expr->kind == EXPR_INT && expr->integer == value;
}

static inline bool expr_is_constant(const Expr *expr) {
    return expr->kind == EXPR_INT || expr->kind == EXPR_FLOAT;
}

// The operands, in order. An access's predicate and the fields of a buffer or layout are not among
// them.
ExprList expr_operands(const Expr *expr);

Type expr_type(const Expr *expr);

// The same tree over the very same variables and buffers. Either may be NULL. For equality up to
// renaming, see analysis/equality/.
bool expr_same(const Expr *a, const Expr *b);
bool expr_lists_same(ExprList a, ExprList b);

// The result may be renamed until the variable is first printed.
Var *var_new(Context *context, Text name, Type type);

ExprList expr_list_copy(Context *context, const Expr *const *items, size_t count);

const Expr *expr_invalid(Context *context);

// Reports an error at the context's span, and returns an EXPR_INVALID.
const Expr *expr_refuse(Context *context, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

const Expr *expr_int(Context *context, DType dtype, int64_t value);
const Expr *expr_bool(Context *context, bool value);
const Expr *expr_float(Context *context, DType dtype, double value);
const Expr *expr_string(Context *context, Text string);
const Expr *expr_var(Context *context, const Var *var);

// Both operands have one dtype, or one of them is unknown.
const Expr *expr_binary(Context *context, ExprKind kind, const Expr *left, const Expr *right);

// EXPR_NOT, EXPR_BIT_NOT or EXPR_PLAIN.
const Expr *expr_unary(Context *context, ExprKind kind, const Expr *operand);

const Expr *expr_cast(Context *context, DType dtype, const Expr *operand);

// `lanes` is as in DType.
const Expr *expr_broadcast(Context *context, const Expr *operand, int lanes);
const Expr *expr_ramp(Context *context, const Expr *base, const Expr *stride, int lanes);

// The number of lanes as an int32 expression: 4, or T.vscale() * 4.
const Expr *expr_lanes(Context *context, DType dtype);

const Expr *expr_shuffle(Context *context, const Expr *vectors, const Expr *indices);

// EXPR_SELECT or EXPR_IF_THEN_ELSE.
const Expr *expr_choice(Context *context, ExprKind kind, const Expr *condition, const Expr *if_true,
                        const Expr *if_false);

const Expr *expr_let(Context *context, const Var *var, const Expr *value, const Expr *body);
const Expr *expr_load(Context *context, const Buffer *buffer, ExprList indices,
                      const Expr *predicate);
const Expr *expr_data(Context *context, const Buffer *buffer);
const Expr *expr_call(Context *context, const Op *op, ExprList arguments, Type type);

const Expr *expr_none(Context *context);

// EXPR_LIST or EXPR_TUPLE.
const Expr *expr_sequence(Context *context, ExprKind kind, ExprList items);

const Expr *expr_entry(Context *context, const Expr *key, const Expr *value);
const Expr *expr_keyword(Context *context, Text name, const Expr *value);
const Expr *expr_lambda(Context *context, VarList parameters, const Expr *body);
const Expr *expr_buffer(Context *context, const Buffer *buffer);
const Expr *expr_region(Context *context, const Buffer *buffer, ExprList ranges);
const Expr *expr_range(Context *context, const Expr *min, const Expr *extent);
const Expr *expr_layout(Context *context, const Layout *layout);
const Expr *expr_of_type(Context *context, Type type);

// A node like `expr`, with other operands. Its dtype follows them.
const Expr *expr_with_operands(Context *context, const Expr *expr, ExprList operands);

// Attributes and annotations are an EXPR_DICT, or NULL when there are none. The functions below
// take either. Of entries with the same string key, the last counts.
const Expr *expr_dict(Context *context, ExprList entries);
const Expr *dict_get(const Expr *dict, Text key);
const Expr *dict_with(Context *context, const Expr *dict, Text key, const Expr *value);
const Expr *dict_without(Context *context, const Expr *dict, Text key);

#endif
