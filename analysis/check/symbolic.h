// Symbolic execution. One walk over the function gives each variable and each mutable scalar a
// symbolic value, as SSA form would, and keeps the path to where it is. The body of a loop is
// walked once, for any iteration; a branch is walked on both sides, and the two are merged.
//
// Only find_claims is for other parts. The rest is shared by the four files of the walk.
#ifndef ANALYSIS_CHECK_SYMBOLIC_H
#define ANALYSIS_CHECK_SYMBOLIC_H

#include "analysis/check/claim.h"
#include "ir/arith/facts.h"
#include "ir/machine.h"
#include "ir/op/op.h"

Claims find_claims(Context *context, const Function *function);

// A longer chain of definitions is not followed, which bounds the depth of every walk over one.
enum { LONGEST_CHAIN = 128 };

// What some memory holds, as far as the stores so far in the text tell.
typedef enum {
    CONTENTS_CALLERS,
    CONTENTS_NOTHING,
    CONTENTS_CONSTANT,
    CONTENTS_DATA, // computed from the caller's, with no regard to where in the kernel it is
    CONTENTS_OPAQUE,
} Contents;

// An allocation, a parameter, or whatever a pointer from elsewhere points into.
typedef struct {
    const Buffer *owner; // or NULL
    const Expr *bytes;   // NULL if its size is not known
    Contents contents;
    const Expr *scalar; // the value of a mutable scalar that only its own stores can change
    VECTOR(SymbolicVar *) loads; // since it was last written
    uint32_t mark;
} SymbolicMemory;

typedef struct {
    SymbolicMemory *memory;
    const Expr *bits; // from its start, as an int64
} SymbolicPointer;

// A buffer, with the symbolic values that its fields had where it was defined.
typedef struct {
    const Buffer *buffer;
    SymbolicPointer data;
    ExprList shape;
    ExprList extents, strides; // of the digits of its layout, or else of its axes; all int64
    const Expr *offset;
    bool is_contained; // every element is known to lie within the storage
} SymbolicBuffer;

typedef struct {
    SymbolicMemory *memory;
    const Expr *value;
} Assignment;

typedef struct {
    Context *context;
    Facts *facts; // what the path makes known
    Claims claims;
    const Premise *path;
    PointerMap values;      // from a Var of the function to its symbolic value
    PointerMap matched;     // a set of the Var that have their values from a matched region
    PointerMap pointers;    // from a Var to its pointer
    PointerMap buffers;     // from a Buffer to its SymbolicBuffer
    VECTOR(Assignment) log; // the values that scalars had before each store
    uint32_t mark;

    bool clips_global; // tilelang is yet to guard each access to global memory

    const Expr *lane; // of the vector expression that is being walked, or NULL
    int lanes;
    const Expr *blocks[THREAD_DIMENSIONS], *threads[THREAD_DIMENSIONS]; // the launched axes
    const Expr *thread; // its number in the block, from which scope ids follow
} SymbolicWalk;

// expressions.c

typedef struct {
    FactsMark facts;
    const Premise *path;
    const Expr *lane, *thread;
    int lanes;
} PathMark;

PathMark path_mark(const SymbolicWalk *walk);
void path_restore(SymbolicWalk *walk, PathMark mark);
void path_assume(SymbolicWalk *walk, const Expr *condition, bool holds, bool is_promise);

SymbolicVar *symbol_new(SymbolicWalk *walk, SymbolKind kind, Text name, DType dtype);
SymbolicVar *enter_counter(SymbolicWalk *walk, Text name, DType dtype, const Expr *min,
                           const Expr *extent, const Expr *step);
void enter_lanes(SymbolicWalk *walk, DType dtype);
const Expr *symbol_named(SymbolicWalk *walk, Text name, const Expr *value);
Basis basis_of(const SymbolicWalk *walk, const Expr *symbolic);

// A new symbol for something that rests on `basis`, in a way that is not followed.
const Expr *symbol_unfollowed(SymbolicWalk *walk, Basis basis, DType dtype);

static inline const Expr *opaque_value(SymbolicWalk *walk, DType dtype) {
    return symbol_unfollowed(walk, (Basis){.on_opaque = true}, dtype);
}

// The value in the current lane. It makes the claims of every access within. NULL stays NULL.
const Expr *symbolic_value(SymbolicWalk *walk, const Expr *expr);

// The same, for an index, a bound or a condition, which is claimed not to overflow.
const Expr *steering_value(SymbolicWalk *walk, const Expr *expr, AccessSite *site);
ExprList steering_values(SymbolicWalk *walk, ExprList indices, AccessSite *site);

void symbolic_bind(SymbolicWalk *walk, const Var *var, const Expr *value);

// buffers.c

// Arithmetic in int64, on operands of any integer dtype. The last is base + count * step.
const Expr *wide_number(SymbolicWalk *walk, int64_t value);
const Expr *wide_bits(SymbolicWalk *walk, DType dtype);
const Expr *wide_binary(SymbolicWalk *walk, ExprKind kind, const Expr *left, const Expr *right);
const Expr *wide_advanced(SymbolicWalk *walk, const Expr *base, const Expr *count,
                          const Expr *step);

// In row-major order.
const Expr *symbolic_element_number(SymbolicWalk *walk, ExprList shape, ExprList indices);

SymbolicPointer symbolic_element_pointer(SymbolicWalk *walk, const SymbolicBuffer *view,
                                         ExprList indices);

// The start of new memory, of unknown size.
SymbolicPointer pointer_elsewhere(SymbolicWalk *walk);

// Defines the buffer first, if nothing has.
const SymbolicBuffer *symbolic_buffer(SymbolicWalk *walk, const Buffer *buffer);
const SymbolicBuffer *symbolic_define(SymbolicWalk *walk, const Buffer *buffer);

// accesses.c

// Returns where the region starts. `expr` is the region as it was written.
ExprList touch_region(SymbolicWalk *walk, const Expr *expr, bool is_binding);

static inline bool is_access_pointer(const Expr *expr) {
    return expr_calls(expr, OP_ACCESS_PTR) ||
           (expr_calls(expr, OP_ELEMENT_PTR) && expr->call.arguments.items[0]->kind == EXPR_LOAD);
}

// `consumer` is the call that is given the pointer, or NULL.
SymbolicPointer symbolic_pointer(SymbolicWalk *walk, const Expr *expr, const Expr *consumer);

const Expr *symbolic_load(SymbolicWalk *walk, const Expr *load);
void symbolic_store(SymbolicWalk *walk, const Expr *target, const Expr *value);

// Walks an argument of a call that is not a plain value.
void pass_reference(SymbolicWalk *walk, const Expr *call, size_t index);

void assign_scalar(SymbolicWalk *walk, SymbolicMemory *memory, const Expr *value);

#endif
