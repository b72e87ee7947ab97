// The bodies that are open while a kernel is read. A frame holds the header of its statement and
// what has been emitted into it; closing it emits the whole statement into the frame around it.
#ifndef PARSER_ELABORATE_FRAMES_H
#define PARSER_ELABORATE_FRAMES_H

#include "parser/elaborate/elaborator.h"

// A block while its clauses are being read.
typedef struct {
    Block fields;
    VECTOR(BlockAxis) axes;
    VECTOR(const Buffer *) allocated, matched;
    bool has_late_clause; // one stands below a statement of the body, or within one
} BlockDraft;

typedef enum {
    FRAME_STATEMENT, // the body of `header`
    FRAME_INIT,      // T.init
    FRAME_THEN,      // T.Then, within a T.If
    FRAME_ELSE,      // T.Else
    FRAME_BARE,      // a body that whoever opened it takes: a branch, or the function's
} FrameKind;

struct Frame {
    Frame *outer;
    FrameKind kind;
    Stmt header;
    StmtVector body;
    BlockDraft *block; // the innermost block that is open, or NULL
    int depth;
    const Opening *entered; // if it is the last frame of one that __enter__ opened
};

// What `for` and `with` enter: nested statements with their bodies left empty, and the value of
// the target. As a statement of its own, a scope stays open to the end of the body that it is in.
struct Opening {
    FrameKind kind;
    const Stmt *headers;
    size_t count;
    Value target;
};

Value value_of_opening(Elaborator *elaborator, Opening opening);

// The opening of one statement.
Value value_of_header(Elaborator *elaborator, Stmt header, Value target);

// Whether statements can be made here. If not, it reports that.
bool require_body(Elaborator *elaborator);

// Adds a statement, at elaborator->statement, to the body that is open.
void emit(Elaborator *elaborator, Stmt fields);

// Casts the value to the dtype of the target, an EXPR_LOAD, and emits the store.
void emit_store(Elaborator *elaborator, const Expr *target, Value value);

// Emits the definition of a new buffer, and returns it for an assignment to name.
Value emit_buffer(Elaborator *elaborator, Buffer *buffer, const Expr *annotations);

// Emits the binding of a variable, to whose dtype a Python number is converted.
void emit_binding(Elaborator *elaborator, const Var *var, Value value);

void frames_open(Elaborator *elaborator, const Opening *opening);

// Closes frames until `outer` is the innermost.
void frames_close(Elaborator *elaborator, const Frame *outer);

// What __enter__ and __exit__ do, with which Python that builds IR nests scopes to any depth.
Value frames_enter(Elaborator *elaborator, const Opening *opening);
Value frames_exit(Elaborator *elaborator, const Opening *opening);

// Opens a FRAME_BARE; and closes it, with any scopes left open in it, for its statements.
Frame *frame_open_bare(Elaborator *elaborator);
StmtList frame_close_bare(Elaborator *elaborator, Frame *frame);

// Blocks

// The head of a block runs before its body, and in a fixed order, wherever its clauses are written:
// axes, predicate, allocations, matches, regions, T.init.

// The block that a clause here goes to: the innermost that is open, or else `otherwise`.
BlockDraft *block_for_clause(Elaborator *elaborator, BlockDraft *otherwise);

// The block that the draft makes round `body`. A clause that uses what runs after it is an error,
// unless it is T.reads or T.writes, in which such a name is left with nothing to define it.
const Block *block_finish(Elaborator *elaborator, BlockDraft *draft, StmtList body);

#endif
