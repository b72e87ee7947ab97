// Statements and functions. A body is an array of statements; what a statement defines is in scope
// to the end of its body. Nodes are immutable, and built by filling in a value:
//
//     stmt_new(context, (Stmt){STMT_WHILE, .repeat = {condition, body}})
#ifndef IR_STMT_H
#define IR_STMT_H

#include "ir/buffer.h"

typedef struct Stmt Stmt;

// An empty body is printed as T.evaluate(0). That statement is never in a body beside another.
typedef struct {
    const Stmt *const *items;
    size_t count;
} StmtList;

typedef VECTOR(const Stmt *) StmtVector;

typedef enum { LOOP_SERIAL, LOOP_PARALLEL, LOOP_VECTORIZED, LOOP_UNROLLED, LOOP_THREAD } LoopKind;

// for var in range(min, min + extent, step). The bounds have the dtype of the variable.
typedef struct {
    LoopKind kind;
    const Var *var;
    const Expr *min, *extent;
    const Expr *step; // NULL for 1
    Text thread;      // of a LOOP_THREAD
    const Expr *annotations;
    StmtList body;
} Loop;

typedef enum { AXIS_SPATIAL, AXIS_REDUCE, AXIS_SCAN, AXIS_OPAQUE } AxisKind;

// A block's variable, which takes `value` and is promised to lie in [min, min + extent).
typedef struct {
    AxisKind kind;
    const Var *var;
    const Expr *min, *extent, *value;
} BlockAxis;

typedef struct {
    Text name;
    const BlockAxis *axes;
    size_t axis_count;
    const Expr *predicate;  // T.where, or NULL
    ExprList reads, writes; // of EXPR_REGION
    const Expr *annotations;
    BufferList allocated, matched;
    StmtList init; // empty when there is no T.init
    StmtList body;
    bool no_realize; // T.sblock(..., no_realize=True)

    // How the block was written, for `fmt`. None of this counts for equality.
    bool reads_inferred, writes_inferred;
    Span reads_span, writes_span, init_span;
} Block;

// Each kind is followed by the member of Stmt that it uses. `break` and `continue` are calls, as
// they are to TVM's reader; so is a tile primitive.
typedef enum {
    STMT_EVALUATE,  // value
    STMT_RETURN,    // value
    STMT_STORE,     // store
    STMT_BIND,      // bind: x: T.let[...] = value
    STMT_BUFFER,    // definition: of an allocated or a declared buffer
    STMT_ASSERT,    // assertion
    STMT_IF,        // branch
    STMT_WHILE,     // repeat
    STMT_FOR,       // loop
    STMT_LAUNCH,    // launch
    STMT_SCOPE_IDS, // scope_ids: bx, by = T.cta_id([4, 2])
    STMT_ATTR,      // attr
    STMT_WITH,      // with: T.hint, T.tile.compose_op, and any scope that irc only carries
    STMT_BLOCK,     // block
    STMT_KIND_COUNT
} StmtKind;

struct Stmt {
    StmtKind kind;
    Span span; // from its first token to the end of its body
    union {
        const Expr *value;
        const Block *block;
        Loop loop;
        struct {
            const Expr *target; // an EXPR_LOAD, which here reads nothing
            const Expr *value;
        } store;
        struct {
            const Var *var;
            const Expr *value;
        } bind;
        struct {
            const Buffer *buffer;
            const Expr *annotations;
        } definition;
        struct {
            const Expr *condition;
            const Expr *message; // the EXPR_TUPLE ("RuntimeError", ["part", ...])
        } assertion;
        struct {
            const Expr *condition;
            StmtList then_body, else_body; // the second is empty when there is no else
        } branch;
        struct {
            const Expr *condition;
            StmtList body;
        } repeat;
        struct {
            const Var *var; // T.env_thread lets several launches share one, and others use it
            const Expr *extent;
            StmtList body;
        } launch;
        struct {
            VarList vars;
            const Expr *call; // its first argument, if it has one, is the EXPR_LIST of extents
        } scope_ids;
        struct {
            const Expr *node; // NULL for the 0 that T.attr({key: value}) stands for
            Text key;
            const Expr *value;
            StmtList body;
        } attr;
        struct {
            const Expr *call;
            const Var *var;   // what follows `as`, or NULL
            VarList counters; // if there are any it is `for counters in call`, and may repeat
            StmtList body;
        } with;
    };
};

typedef enum { PARAMETER_VAR, PARAMETER_BUFFER, PARAMETER_TUPLE } ParameterKind;

typedef struct Parameter Parameter;

typedef struct {
    const Parameter *items;
    size_t count;
} ParameterList;

// A tuple is a tree whose leaves are ordinary variables and buffers, which the body uses directly.
// The leaf that is written p[1][0] has the name p_1_0, and a tuple in a call is an EXPR_TUPLE.
struct Parameter {
    ParameterKind kind;
    Text handle; // what a buffer's T.handle was called, if it had one; does not count for equality
    union {
        const Var *var;
        const Buffer *buffer;
        struct {
            Text name;
            ParameterList fields;
        } tuple;
    };
};

// A variable that nothing binds is free, and stands for a value that the caller supplies: a
// symbolic size, a stride, an offset. The printer declares each where TVM would.
typedef struct {
    Text name;
    ParameterList parameters;
    Type result;
    const Expr *attributes; // with "global_symbol" only where that is not `name`
    bool is_private;        // it has no global symbol
    bool s_tir;             // blocks are allowed, and buffers have no layout by default
    bool persistent;
    bool unchecked; // written with check_well_formed=False; does not count for equality
    StmtList body;  // a root block is explicit here, whether or not it is printed
    Span span;
} Function;

// Copies `fields` into the arena, at the context's span unless they have one.
const Stmt *stmt_new(Context *context, Stmt fields);
const Stmt *stmt_block(Context *context, const Block *fields);

// Checks that the value has the dtype of the target.
const Stmt *stmt_store(Context *context, const Expr *target, const Expr *value);

// A body of the statements collected, without any T.evaluate(0) unless that is all there is.
StmtList stmt_list_finish(Context *context, StmtVector *statements);
StmtList stmt_list_of_one(Context *context, const Stmt *stmt);

bool stmt_is_no_op(const Stmt *stmt);

// The bodies that a statement holds, in the order of the text: a branch has its two sides, and a
// block its T.init and its body. Either may be empty.
typedef struct {
    StmtList items[2];
    size_t count;
} Bodies;

Bodies stmt_bodies(const Stmt *stmt);

// A statement like `stmt`, with other bodies.
const Stmt *stmt_with_bodies(Context *context, const Stmt *stmt, Bodies bodies);

// As in dumps, and in T. names where there is one: "store"; "vectorized"; "reduce".
const char *stmt_kind_name(StmtKind kind);
const char *loop_kind_name(LoopKind kind);
const char *axis_kind_name(AxisKind kind);

#endif
