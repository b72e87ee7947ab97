// Which part of a buffer a use touches.
//
// Seen from some scope, the counters of the loops round it stand still, and those inside it move. A
// thread's number stands still for memory that is that thread's own, wherever it is bound, and
// moves for memory that the threads share. On each axis, an index is then a base that stands still
// plus a part that moves between constant bounds: a box.
#ifndef LOWER_GPU_FOOTPRINT_H
#define LOWER_GPU_FOOTPRINT_H

#include "ir/arith/facts.h"
#include "ir/machine.h"
#include "ir/support/map.h"
#include "lower/gpu/linear.h"

// A body. Its expressions are "resolved": block variables and simple lets are written out, and each
// axis of the grid has one variable.
typedef struct Nesting Nesting;
struct Nesting {
    const Nesting *outer;
    size_t depth;
    const Stmt *owner;     // whose body it is; NULL for the function's
    const Nesting *kernel; // the outermost binding of a thread; NULL on the host
    bool diverges;         // the threads of a block may be in different iterations here

    const Var *counter; // of a loop or a launch; or NULL
    const Expr *min, *extent;
    const Expr *condition; // that holds here, or NULL

    bool is_init; // it is a T.init, whose condition is that the reduction is at its start
};

// Where a variable is bound.
typedef struct {
    size_t depth;
    ThreadAxis axis;
    bool diverges;   // it is no thread's number, but may differ between the threads of a block
    bool is_regular; // it counts through a constant range, in steps of 1
} VarOrigin;

typedef struct {
    const Nesting *scope;
    const Expr *access; // an EXPR_LOAD or an EXPR_REGION, resolved
    bool reads, writes;
    bool is_chosen;      // by a T.if_then_else
    const Expr **starts; // on each axis, simplified; NULL until first needed
} BufferUse;

typedef VECTOR(BufferUse *) UseVector;

// The uses of one buffer, in the order of the text.
typedef struct {
    Context *context;
    Facts *facts;
    const PointerMap *origins; // Var to VarOrigin
    const Buffer *buffer;
    UseVector uses;
} BufferFootprint;

// One axis of a box: base + range.min, and from there in multiples of `step` up to base +
// range.max.
typedef struct {
    Linear base, moving;
    Bounds range;
    int64_t step;      // 0 if nothing moves
    bool is_scattered; // the uses had different bases, so it has only what is common to them
} BoxSide;

// On each axis, what all uses together touch, seen from a scope that holds them. `moving` is unset.
BoxSide *footprint_box(const BufferFootprint *footprint, const Nesting *scope);

// What one use may touch, seen from this depth. With `common`, the box has its bases.
BoxSide *footprint_use_box(const BufferFootprint *footprint, BufferUse *use, size_t depth,
                           const BoxSide *common);

// Whether the expression can take several values while the scope at this depth runs once.
bool footprint_moves(const BufferFootprint *footprint, const Expr *expr, size_t depth);

// A read of a thread's own memory that is sure to want, on this axis, what only other threads
// write; or NULL.
const BufferUse *footprint_foreign_read(const BufferFootprint *footprint, const Nesting *scope,
                                        size_t axis);

const Nesting *common_scope(const Nesting *a, const Nesting *b);

// These add what holds in the scope.
void nesting_enter_loops(Facts *facts, const Nesting *scope);
void nesting_enter_conditions(Facts *facts, const Nesting *scope);

#endif
