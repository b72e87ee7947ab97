// The memory that a statement touches, whether by a load, a store or the argument of a call.
#ifndef LOWER_GPU_USES_H
#define LOWER_GPU_USES_H

#include "ir/op/effects.h"

// The side of a T.if_then_else that a use is on. It lasts as long as the call of the handler.
typedef struct Choice Choice;
struct Choice {
    const Choice *outer;
    const Expr *condition;
    bool holds;
};

typedef struct {
    const Expr *place;    // what address_base gives: it names a buffer, or is a pointer variable
    ArgumentUse use;      // a load is ARGUMENT_READ, and a store ARGUMENT_WRITTEN
    const Expr *call;     // or NULL, for a load, a store, or an address that no call is given
    const Expr *argument; // of that call
    const Choice *choice; // or NULL
} MemoryUse;

typedef void UseHandler(void *state, MemoryUse use);

// In the order of evaluation. An address that is kept, and not handed to a call that uses it, is an
// ARGUMENT_ADDRESS.
void expr_for_each_use(const Expr *expr, UseHandler *handler, void *state);

// Those of the statement itself, without its bodies, its definitions and a block's regions.
void stmt_for_each_use(const Stmt *stmt, UseHandler *handler, void *state);

// The buffer that owns the memory of this one: itself, unless it is a view or a match.
const Buffer *storage_of(const Buffer *buffer);

// Who shares the memory.
Team use_team(MemoryUse use);

// Whether the statement is a barrier for a whole block.
bool stmt_is_barrier(const Stmt *stmt);

// Whether the statement itself makes a call that all threads of a block must reach.
bool stmt_is_collective(const Stmt *stmt);

// Whether the statement is a `break` or a `continue`.
bool stmt_is_jump(const Stmt *stmt);

// The first call that the statement itself makes and that passes the test, or NULL. Only calls
// with an effect are tried.
const Expr *stmt_find_call(const Stmt *stmt, bool (*test)(const Expr *call));

#endif
