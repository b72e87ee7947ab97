// The passes, each in the file of its name, and the few tools that several of them use.
#ifndef LOWER_PASSES_H
#define LOWER_PASSES_H

#include "ir/rewrite.h"
#include "lower/lowering.h"

const Function *flatten_tuples(Lowering *lowering, const Function *function);
const Function *transform_layout(Lowering *lowering, const Function *function);
const Function *lower_init(Lowering *lowering, const Function *function);
const Function *lower_match_buffer(Lowering *lowering, const Function *function);
const Function *lower_blocks(Lowering *lowering, const Function *function);
const Function *lower_layouts(Lowering *lowering, const Function *function);
const Function *flatten_buffers(Lowering *lowering, const Function *function);
const Function *plan_storage(Lowering *lowering, const Function *function);

// These are in gpu/.
const Function *lower_reductions(Lowering *lowering, const Function *function);
const Function *compact_buffers(Lowering *lowering, const Function *function);
const Function *unify_threads(Lowering *lowering, const Function *function);
const Function *lower_vthreads(Lowering *lowering, const Function *function);
const Function *insert_barriers(Lowering *lowering, const Function *function);

// The rest is in passes.c.

// Whether any statement passes the test. No expression is entered, so a pass can find out cheaply
// that it has nothing to do.
bool function_has(const Function *function, bool (*test)(const Stmt *stmt));

// A hook for a Rewriter that changes statements alone.
const Expr *keep_expr(Rewriter *rewriter, const Expr *expr);

// Whether the statement, or one at any depth inside it, passes the test.
bool stmt_has(const Stmt *stmt, bool (*test)(const Stmt *stmt));
bool bodies_have(Bodies bodies, bool (*test)(const Stmt *stmt));

void append_stmt(Context *context, StmtVector *out, Stmt fields);
void append_body(Context *context, StmtVector *out, StmtList body);

// Whether the value may be written out at each of its uses: it is the same wherever it is
// evaluated, and so small that the copies keep the cost linear.
bool is_copyable(const Expr *value);

// The value if it is copyable, and otherwise a variable of this name, bound to it in `out`.
const Expr *pinned(Context *context, Text name, const Expr *value, StmtVector *out);

// A name made of another: "A_offset".
Text name_with_suffix(Context *context, Text name, const char *suffix);

// The load X[0, ..., 0].
const Expr *first_element(Context *context, const Buffer *buffer);

// As rewrite_expr_parts, but folds the integer constants that a replacement has brought together.
const Expr *rewrite_and_fold(Rewriter *rewriter, const Expr *expr);

bool is_unknown_call(const Expr *call);

// A call may take X[i, j] for the corner of a box, or X for its shape: T.region does, and a call
// that irc does not know might. Gives the first such element, region or buffer among the arguments
// for which `changes` is true, or NULL.
typedef bool BufferTest(void *state, const Buffer *buffer);
const Expr *shaped_argument(const Expr *call, BufferTest *changes, void *state);

// Reports that argument, if there is one. `change` is what would be done to its buffer.
bool refuses_call(Rewriter *rewriter, const Expr *call, BufferTest *changes, const char *change);

#endif
