// The machine that a kernel runs on: a grid of blocks, each of warps of threads. Passes, checks and
// the executor all ask here which threads run a statement and who shares a buffer. What a call
// reads, writes or waits for is in its row: see ir/op/effects.h.
#ifndef IR_MACHINE_H
#define IR_MACHINE_H

#include "ir/stmt.h"
#include "ir/team.h"

enum { WARP_SIZE = 32, MOST_BLOCK_THREADS = 1024, THREAD_DIMENSIONS = 3 };

typedef enum {
    THREAD_AXIS_UNKNOWN,
    THREAD_AXIS_BLOCK,   // blockIdx
    THREAD_AXIS_THREAD,  // threadIdx
    THREAD_AXIS_VIRTUAL, // vthread: iterations of one thread that do not depend on each other
    THREAD_AXIS_CLUSTER, // which block of its cluster this is; it launches nothing
} ThreadAxisKind;

// Two bindings of one axis, one inside the other or side by side, are the same threads. Only a
// bare "vthread", whose dimension is NO_DIMENSION, is a new axis each time.
typedef struct {
    ThreadAxisKind kind;
    int dimension; // 0 for x, 1 for y, 2 for z
} ThreadAxis;

enum { NO_DIMENSION = -1 };

// Reads a tag such as "threadIdx.x".
ThreadAxis thread_axis_of(Text tag);

// The tag of an axis, or the empty text for one that is unknown.
Text thread_axis_tag(ThreadAxis axis);

// Offers every tag as a correction.
void thread_axis_suggest(Suggestion *suggestion);

// The axis of a launched variable. Where TVM's printer has lost the tag, the name gives it:
// threadIdx_x_1 and tx are threadIdx.x, blockIdx_y and by are blockIdx.y.
ThreadAxis var_thread_axis(const Var *var);

// Whether threads along the axis really run side by side.
static inline bool thread_axis_is_launched(ThreadAxis axis) {
    return axis.kind == THREAD_AXIS_BLOCK || axis.kind == THREAD_AXIS_THREAD;
}

// What a launch and a thread-bound loop have in common: `body` is run by `extent` threads.
typedef struct {
    ThreadAxis axis;
    const Var *var;
    const Expr *min; // NULL for a launch, which starts at 0
    const Expr *extent;
    StmtList body;
} ThreadBinding;

// Returns false if the statement is neither.
bool stmt_thread_binding(const Stmt *stmt, ThreadBinding *binding);

// A scope id, such as T.warp_id_in_wg, numbers the parts of some whole. Both are given by their
// number of threads where that is fixed, and otherwise by one of these.
enum { A_BLOCK = -1, A_CLUSTER = -2, A_PAIR_OF_BLOCKS = -3, THE_GRID = -4 };

typedef struct {
    int part, whole;
} ScopeId;

ScopeId scope_id_of(const Stmt *scope_ids);

// Whether it names a thread's index in tilelang, before any thread is launched.
bool binds_thread_placeholder(const Stmt *stmt);

// tilelang's LowerTileOp deals tiles and T.parallel loops out to the threads. It leaves its mark on
// the function, and a T.parallel that is still there is a plain loop in each thread.
bool tiles_are_dealt_out(const Function *function);

#endif
