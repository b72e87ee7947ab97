// What the passes for threads have in common. A kernel is an outermost launch or thread-bound loop
// with all that is inside it: the device runs it, and the host runs the rest of the function.
#ifndef LOWER_GPU_KERNEL_H
#define LOWER_GPU_KERNEL_H

#include "ir/machine.h"
#include "ir/rewrite.h"

// An analysis that walks a kernel until it learns no more assumes the worst after this many walks.
enum { MOST_ROUNDS = 32 };

bool stmt_binds_thread(const Stmt *stmt);
bool stmt_is_parallel(const Stmt *stmt);

// Whether it is `for k in T.name(...)`, of a kind that irc only carries.
bool stmt_is_unknown_loop(const Stmt *stmt);

// A binding of a thread, or a parallel loop.
bool stmt_is_concurrent(const Stmt *stmt);

static inline bool thread_axes_equal(ThreadAxis a, ThreadAxis b) {
    return a.kind == b.kind && a.dimension == b.dimension;
}

// Whether threads that differ along this axis use one copy of memory that the team shares. The
// threads of a warp are those along threadIdx.x.
bool team_spans_axis(Team team, ThreadAxis axis);

// The number of threads that a launch or a thread-bound loop asks for.
const Expr *thread_count(Context *context, const Stmt *binding);

typedef struct {
    ThreadAxis axis;
    const Var *var;     // of its first binding
    const Expr *extent; // enough for every binding, and known before the kernel starts
} LaunchedAxis;

// The axes that a kernel launches, in the order in which they first appear.
typedef struct {
    LaunchedAxis axes[2 * THREAD_DIMENSIONS];
    size_t count;
} LaunchShape;

// Reports an axis whose extent cannot be known at the launch.
LaunchShape kernel_grid(Context *context, Facts *facts, const Stmt *kernel);

// NULL if the axis is not launched.
const LaunchedAxis *grid_find(const LaunchShape *grid, ThreadAxis axis);

// Whether this launch and those directly inside it are of different real axes, and hold no other.
bool launches_only_at_top(const Stmt *launch);

// Appends what a kernel becomes. The facts are those that hold at its launch.
typedef void KernelPass(Context *context, Facts *facts, const Stmt *kernel, StmtVector *out);

const Function *rewrite_kernels(Context *context, const Function *function, KernelPass *pass);

// Sets of variables and buffers.
static inline void set_add(Context *context, PointerMap *set, const void *member) {
    pointer_map_put(&context->arena, set, member, member);
}

static inline bool set_has(const PointerMap *set, const void *member) {
    return pointer_map_get(set, member) != NULL;
}

// Whether it names a variable, or the storage of a buffer, that is in the set. NULL names none.
bool expr_mentions(const Expr *expr, const PointerMap *set);
bool stmt_mentions(const Stmt *stmt, const PointerMap *set);

// The same for what a statement evaluates itself, without its bodies.
bool head_mentions(const Stmt *stmt, const PointerMap *set);

// Either may be NULL, which is true.
const Expr *conjoin(Context *context, const Expr *left, const Expr *right);

// A plain buffer of the current thread.
const Buffer *local_buffer(Context *context, Text name, DType dtype, ExprList shape);

#endif
