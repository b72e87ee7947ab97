// What a call does to memory and to other threads. Passes, checks and the executor all ask here.
// The answers come from the call's row, and from its arguments where the row cannot know.
#ifndef IR_OP_EFFECTS_H
#define IR_OP_EFFECTS_H

#include "ir/op/op.h"

// For any but the first, an argument names memory: it is a pointer, a region, a buffer, or an
// EXPR_LOAD that stands for its element and loads nothing. Its indices are still evaluated.
typedef enum {
    ARGUMENT_VALUE,   // it is evaluated, like an operand of +
    ARGUMENT_ADDRESS, // its address goes into the result, and nothing is touched
    ARGUMENT_CORNER,  // an EXPR_LOAD at which a box begins, so its axes must stay as they are
    ARGUMENT_READ,
    ARGUMENT_WRITTEN,
    ARGUMENT_UPDATED, // read and written
    ARGUMENT_ATOMIC,  // read and written in one step, for each element
    ARGUMENT_UNKNOWN, // any of these: irc does not know the call, or what it does with a pointer
} ArgumentUse;

ArgumentUse call_argument_use(const Expr *call, size_t index);

bool argument_may_be_read(ArgumentUse use);
bool argument_may_be_written(ArgumentUse use);

// The threads that make the call together, and so must all reach it.
Team call_team(const Expr *call);

// Whether it is a barrier for call_team.
static inline bool call_is_barrier(const Expr *expr) {
    return expr->kind == EXPR_CALL && expr->call.op->waits == WAITS_FOR_TEAM;
}

// Follows an address, an element or a region down to what it is part of. Gives an EXPR_LOAD, an
// EXPR_REGION, an EXPR_BUFFER or an EXPR_DATA, which all name a buffer; an EXPR_VAR that is a
// pointer; or NULL.
const Expr *address_base(const Expr *address);

// An EXPR_REGION, EXPR_BUFFER or T.region(...) as an EXPR_REGION; NULL for anything else.
const Expr *expr_as_region(Context *context, const Expr *expr);

// The arguments of a T.tvm_thread_allreduce. Its reducer is in the "reduce_scope" attribute round
// it.
typedef struct {
    ExprList values;
    const Expr *condition;
    ExprList results; // of EXPR_LOAD
    ExprList threads;
} Allreduce;

// Returns false if it is no such call, or its arguments are not of that form.
bool call_as_allreduce(const Expr *expr, Allreduce *allreduce);

#endif
