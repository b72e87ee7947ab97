// The table of operations: one row for each T. function that stays a call in the IR. A call is
// printed as its name and its arguments, so a new intrinsic is a new row and nothing more. What a
// call does to memory and to other threads is in its row too, and is asked through ir/op/effects.h.
#ifndef IR_OP_OP_H
#define IR_OP_OP_H

#include "ir/stmt.h"
#include "ir/team.h"

// The operations that some stage must tell from the rest.
typedef enum {
    OP_OTHER,
    OP_UNKNOWN,       // a T. name that is in no row
    OP_FUNCTION,      // a function of the same module, printed Module.name(...)
    OP_METADATA,      // metadata[key][index], with those two arguments
    OP_ADDRESS_OF,    // of an EXPR_LOAD, which here reads nothing; or of a buffer or a variable
    OP_BUFFER_OFFSET, // the address of an EXPR_LOAD, in elements; it reads nothing either
    OP_ACCESS_PTR,    // T.tvm_access_ptr(type, data, offset, extent, mask)
    OP_ELEMENT_PTR,   // tilelang's T.access_ptr(X[indices], extent, mask): that element's address
    OP_SHIFTED_PTR,   // its first argument plus as many bytes as the second says
    OP_REGION,        // tilelang's T.region(X[starts], mask, extents...): a box of X
    OP_TYPE_ANNOTATION,
    OP_EXTERN,       // T.call_extern(dtype, name, ...)
    OP_STORAGE_SYNC, // T.tvm_storage_sync(scope)
    OP_ALLREDUCE,    // T.tvm_thread_allreduce(n, n values, condition, n results, threads...)
    OP_LIKELY,
    OP_ASSUME,
    OP_REINTERPRET,
    OP_VSCALE,
    OP_BREAK,
    OP_CONTINUE,
    OP_TILE,     // a tile primitive. The rows are named tile.copy; op_new makes cta.copy
    OP_SCOPE_ID, // the call of a STMT_SCOPE_IDS
} OpRole;

// How the type of a call follows from its arguments. "The argument" is number Op.argument.
typedef enum {
    RESULT_UNKNOWN,
    RESULT_FIXED,    // Op.dtype
    RESULT_LANEWISE, // Op.dtype, with the lanes of the argument
    RESULT_LIKE,     // the type of the argument
    RESULT_NAMED,    // what the argument names, as a string or an EXPR_TYPE
    RESULT_RETURNED, // what the keyword return_type names, or void
    RESULT_SIZED,    // an integer with as many bits as the argument says
    RESULT_ADDRESS,  // a pointer to the argument
    RESULT_INDEX,    // that of an index into the buffer that the argument loads from
    RESULT_ARRAY,    // a pointer to Op.dtype
    RESULT_STACK,    // a pointer to the kind of stack slot that the argument names
    RESULT_SHIFTED,  // a plain pointer, into the memory that the argument points into
    RESULT_RETYPED,  // the same, but to the dtype of the T.type_annotation among the arguments
} ResultRule;

// What a thread waits for in a call.
typedef enum {
    WAITS_FOR_NOTHING,
    WAITS_FOR_TEAM,   // a barrier: it orders the team's accesses before it and those after it
    WAITS_FOR_COPIES, // its own asynchronous copies
    WAITS_FOR_SIGNAL, // what other threads or devices do to an object that the arguments name
} Wait;

struct Op {
    const char *name; // without "T.", as it is printed: "exp", "cuda.cta_sync"

    // As in Python: "x, axes:list=-1, *rest, **options". A word after a colon tells the reader how
    // to convert that argument; parser/builtins/operands.c has the words.
    const char *parameters;

    // A letter for each argument of the call, as ir/op/row.h explains, or NULL.
    const char *uses;

    Team team; // who makes the call together
    Wait waits;
    ResultRule result;
    OpRole role;
    DType dtype;
    uint8_t argument;
    uint8_t optional; // of a row of tilelang's: how many of its last arguments may be left out
    bool pure;        // it has no effect, and reads no memory but through its operands
    bool in_ir_space; // it is printed with "I." and not "T."
};

typedef struct {
    const Op *items;
    size_t count;
} OpList;

// The two parts of the table, each sorted by name: the rows with no dot in it, and the rest.
OpList op_core_rows(void);
OpList op_device_rows(void);

// tilelang's operations, sorted too. Other compilers give some of these names other arguments, so
// a call has such a row only if its arguments are as the row says.
OpList op_tilelang_rows(void);

// The row of TVM's with this name, or NULL.
const Op *op_find(Text name);

// The row of tilelang's with this name, or NULL. The second also asks that it take these arguments.
const Op *op_named_in_tilelang(Text name);
const Op *op_find_tilelang(Text name, ExprList arguments);

// The first row with this role, or NULL.
const Op *op_with_role(OpRole role);

// Offers the name of every row as a correction.
void op_suggest(Suggestion *suggestion);

// An operation that is in no row: an OP_UNKNOWN, an OP_FUNCTION, or an OP_OTHER that the elaborator
// alone gives meaning to. Two operations are the same if they have the same role and name.
const Op *op_new(Context *context, OpRole role, Text name);

static inline bool op_same(const Op *a, const Op *b) {
    return a == b || (a->role == b->role && strcmp(a->name, b->name) == 0);
}

// A call whose type follows from the row, and is unknown where the arguments do not tell it.
const Expr *op_call(Context *context, const Op *op, ExprList arguments);

static inline bool expr_calls(const Expr *expr, OpRole role) {
    return expr->kind == EXPR_CALL && expr->call.op->role == role;
}

#endif
