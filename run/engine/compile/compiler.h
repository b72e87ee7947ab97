// What the files of the compiler share. It walks the function once to learn which loops are
// independent and whether barriers are written, and again to use that.
#ifndef RUN_ENGINE_COMPILE_COMPILER_H
#define RUN_ENGINE_COMPILE_COMPILER_H

#include <setjmp.h>

#include "ir/op/effects.h"
#include "run/engine/compile/builder.h"
#include "run/run.h"

// A number, as an instruction for each lane of its dtype. A call with no result has none.
typedef struct {
    DType dtype;
    Instruction **items;
} Components;

#define NO_COMPONENTS ((Components){{DTYPE_VOID, 0, 0}, NULL})

// Which allocation a pointer points into is always known before the run.
typedef struct {
    Allocation *allocation;
    Instruction *offset; // in bytes
    DType element;       // void if it is not known
} Pointer;

// What a variable stands for: one or the other.
typedef struct {
    Components number;
    Pointer pointer;
    uint64_t inputs; // the bit of a scalar parameter
} Meaning;

// A buffer whose fields are compiled.
typedef struct BufferView BufferView;
struct BufferView {
    const Buffer *buffer;
    Pointer data;
    Instruction **shape;
    Instruction **extents, **strides; // of the axes, or of the digits of a layout
    Instruction *elem_offset, *tile_offset;
    const BufferView *parent; // of a matched buffer, whose first element is at `corner` there
    Instruction **corner;
};

// What the first walk learns of a loop.
typedef struct {
    bool dependent;             // its iterations are not proved to be independent
    bool ordered;               // it holds something that only a plain loop can: a launch, a return
    int64_t width, inner_width; // how many lanes it would fill, and the best loop inside it
    uint64_t steps;
} LoopPlan;

typedef enum { FORK_LOOP, FORK_VIRTUAL, FORK_PARTS, FORK_THREADS } ForkKind;

// Iterations, parts or threads that may run side by side, and so are proved apart or watched.
typedef struct {
    ForkKind kind;
    Instruction *owner;
    Instruction *axes[MOST_GRID_AXES]; // the values that tell them apart
    size_t axis_count;
    uint32_t level; // what has a lower one is the same for all of them
    size_t first_access, end_access;
    bool proved;
} Fork;

// The launch that is being compiled.
typedef struct {
    Instruction *ids[2][THREAD_DIMENSIONS], *extents[2][THREAD_DIMENSIONS]; // blocks, then threads
    Instruction *bound[THREAD_DIMENSIONS]; // the extent of the innermost binding of threadIdx
    uint8_t bound_axes; // bit d is set inside a binding of dimension d of threadIdx
    Instruction *lane, *part;
    const Expr *reducers; // the dictionary in which a block of tilelang's describes them; or NULL
    int elections;        // how many calls of begin_once are open
    bool
        is_as_written; // it is tilelang's, before LowerTileOp: a negative index counts from the end
    bool has_tiles;    // tilelang's first level: a tile call or a T.parallel is once for the block
    bool runs_once;    // and so is all the rest, since it uses no thread's index
} KernelLaunch;

typedef struct {
    const void *key;
    void *before;
} NameChange;

// A function that is being inlined.
typedef struct InlinedCall InlinedCall;
struct InlinedCall {
    const Function *function;
    Pointer result;
    const InlinedCall *caller;
};

typedef struct {
    Context *context;
    Arena *arena;
    const RunRequest *request;
    jmp_buf *refusal;
    ProgramBuilder builder;

    // A Meaning for a variable, a BufferView for a buffer, and for the allocation of a parameter
    // the Expr that it holds out of bounds, if a block says so.
    PointerMap names;
    VECTOR(NameChange) changes;
    const InlinedCall *call;
    const LoopCounter *counters;
    Components guard;    // of the side of a choice that is being compiled; no items if none
    const Expr *reducer; // of the innermost "reduce_scope"
    Instruction *leader; // in a reduction across threads, the lane whose copy is the target
    VECTOR(const Allocation *) reduced; // those targets
    uint64_t scalar_inputs;

    Instruction *virtual_ids[THREAD_DIMENSIONS]; // of the vthread axes that are bound
    Grid *grid;
    KernelLaunch *kernel;
    VECTOR(MemoryAccess *) accesses;
    VECTOR(Fork) forks;
    size_t orderings; // counts what makes the loops round it ordered

    // From the first walk to the second.
    bool planned;
    PointerMap plans; // a LoopPlan for a statement
    int64_t widest;
    bool has_block, has_barrier, hand_written;
} Compiler;

// ---- compile.c

// Reports what cannot be executed, and abandons the walk.
_Noreturn void refuse_to_run(Compiler *compiler, Span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// A name lasts until forget_names goes back to a mark from before it.
void bind_in_scope(Compiler *compiler, const void *key, const void *meaning);
void bind_number(Compiler *compiler, const Var *var, Components number);
void bind_scalar(Compiler *compiler, const Var *var, Instruction *value);
void bind_value(Compiler *compiler, const Var *var, const Expr *value);
void forget_names(Compiler *compiler, size_t mark);

// Whether every name in an expression has its meaning already.
bool is_known_here(Compiler *compiler, const Expr *expr);

Site *site_at(Compiler *compiler, Span span, Text words);
const Function *find_callee(Compiler *compiler, Text name, Span span); // or refuses
Components compile_function_call(Compiler *compiler, Text name, ExprList arguments, Span span);
void compile_return(Compiler *compiler, const Expr *value);

// ---- expressions.c

Components components_new(Compiler *compiler, DType dtype);
Components components_of(Compiler *compiler, DType dtype, Instruction *scalar);
Components compile_number(Compiler *compiler, const Expr *expr);
Components compile_as(Compiler *compiler, const Expr *expr, DType dtype); // converted to it
Instruction *compile_scalar(Compiler *compiler, const Expr *expr);
int64_t compile_constant(Compiler *compiler, const Expr *expr);
Components convert_components(Compiler *compiler, Components value, DType dtype);

// Compiles what is wanted only where the condition is as `wanted` says.
Components compile_where(Compiler *compiler, const Expr *expr, Components condition, bool wanted);
Components choose_components(Compiler *compiler, Components condition, Components if_true,
                             Components if_false);

// The condition under which component `index` of `count` is wanted, or NULL.
Instruction *guard_of(Compiler *compiler, int index, int count);

// ---- buffers.c

static inline int64_t dtype_bytes(DType dtype) {
    return (int64_t)element_bytes(dtype) * dtype.lanes;
}

Allocation *allocation_new(Compiler *compiler, Text name, Text scope, int64_t bytes, Span span);

// Gives an allocation its copies, and has it start unwritten here.
void allocate_here(Compiler *compiler, Allocation *allocation);

// What stands for an allocation in the kernel at hand.
Allocation *allocation_here(Compiler *compiler, Allocation *allocation);

void compile_buffer(Compiler *compiler, const Buffer *buffer, bool by_block);
void define_view(Compiler *compiler, const Buffer *buffer, Pointer data);
const BufferView *view_of(Compiler *compiler, const Buffer *buffer, Span span);

// The passes give a flat view any length that is handy, or an unknown one: its storage bounds it.
bool has_checked_axes(const Buffer *buffer);

// In elements from the data pointer. Adds to `inside`, unless that is NULL, what keeps each index
// within its axis.
Instruction *element_offset(Compiler *compiler, const BufferView *view, Instruction *const *indices,
                            Instruction **inside);

Instruction *compile_element_offset(Compiler *compiler, const Expr *element);
Pointer compile_pointer(Compiler *compiler, const Expr *expr);
Pointer pointer_after(Compiler *compiler, Pointer pointer, Instruction *elements);

// ---- accesses.c

// An access that is ready to be emitted once, as a load, a store or an atomic.
MemoryAccess *access_element(Compiler *compiler, const BufferView *view,
                             Instruction *const *indices, int component, Span span);
MemoryAccess *access_nth(Compiler *compiler, Pointer pointer, int index, Span span);
MemoryAccess *access_at(Compiler *compiler, Pointer pointer, Instruction *index, Span span);

Instruction *emit_load(Compiler *compiler, MemoryAccess *access);
Instruction *emit_write(Compiler *compiler, MemoryAccess *access, Instruction fields);
void emit_plain_store(Compiler *compiler, MemoryAccess *access, Instruction *value);

// Comes before the writes of each statement: where barriers are implied, here is one.
void begin_writing(Compiler *compiler, const Allocation *allocation);

// With `as_bits`, floats are moved as the unsigned integers that hold them.
Components compile_load(Compiler *compiler, const Expr *load, bool as_bits);
void store_components(Compiler *compiler, const Expr *target, Components value);
void compile_store(Compiler *compiler, const Expr *target, const Expr *value);

// After a reduction across threads, gives each thread the leader's value of a private target.
void spread_reduced(Compiler *compiler, const Expr *target);

// ---- statements.c and loops.c

void compile_body(Compiler *compiler, StmtList body);
void compile_assertion(Compiler *compiler, const Expr *condition, Text message, Span span);
void compile_assumption(Compiler *compiler, const Expr *condition);

// Opens a branch, unless the condition is NULL. end_branch takes the same.
void begin_branch(Compiler *compiler, Instruction *condition, Span span);
void end_branch(Compiler *compiler, const Instruction *condition);

// Takes a `for`, or a launch of virtual threads.
void compile_loop(Compiler *compiler, const Stmt *stmt);
void compile_while(Compiler *compiler, const Stmt *stmt);
void compile_departure(Compiler *compiler, Departure departure, Span span);

// Opens a loop that the text does not have, and returns its counter. close_body ends it.
Instruction *open_counted_loop(Compiler *compiler, Instruction *count, bool independent, Span span);

// Opens the PARTS of a grid whose axes are filled in, and gives the value along each.
Fork open_parts(Compiler *compiler, Grid *grid, Span span); // in Fork.axes
void close_parts(Compiler *compiler, Fork fork);

// ---- threads.c

// Compiles statements of which the first launches threads, as one kernel.
void compile_kernel(Compiler *compiler, StmtList body);
void compile_thread_binding(Compiler *compiler, const Stmt *stmt, const ThreadBinding *binding);
void compile_scope_ids(Compiler *compiler, const Stmt *stmt);
Instruction *thread_index(Compiler *compiler, int dimension);

// Takes the number of a part or a lane apart, into its value along each axis.
void split_number(Compiler *compiler, Instruction *number, const GridAxis *axes, size_t count,
                  Instruction **values);

// The lane at hand, for a call that needs threads. Refuses the call where there are none.
Instruction *lane_of_thread(Compiler *compiler, const Expr *call);

// Until its threads are launched at the top, a kernel means what it does when run in order, so a
// statement outside a binding of an axis writes once. Gives who writes, or NULL for all.
Instruction *writer_of_unbound(Compiler *compiler, const Allocation *allocation);

// What comes between these is done once for the block, by one of the threads that are there.
Instruction *begin_once(Compiler *compiler, Span span);
void end_once(Compiler *compiler, const Instruction *elected);

// At tilelang's first level, a tile call or a T.parallel loop is for the block, unless it works on
// buffers that each thread has for itself.
bool call_is_for_block(const Expr *call);
bool loop_is_for_block(const Stmt *loop);

// The threads that differ from this one only along the dimensions in a set.
typedef struct {
    uint8_t axes;
    Instruction *rank, *size;
} ThreadGroup;

ThreadGroup thread_group(Compiler *compiler, uint8_t axes);
Instruction *group_member(Compiler *compiler, const ThreadGroup *group, Instruction *rank);

// ---- dependence.c

Fork fork_begin(Compiler *compiler, ForkKind kind, Instruction *owner);
void fork_end(Compiler *compiler, Fork fork);

// Whether no two of its iterations touch one byte, where one of them writes.
bool fork_is_independent(Compiler *compiler, const Fork *fork);

// At the end, decides which accesses are watched for which races.
void plan_watches(Compiler *compiler);

// ---- termination.c and quiet_reads.c

void find_deciding_stores(Compiler *compiler, Instruction *loop);
void find_quiet_reads(Compiler *compiler);

// ---- calls: see intrinsics.h

Components compile_call(Compiler *compiler, const Expr *call);
_Noreturn void refuse_call(Compiler *compiler, const Expr *call);

// For code that these inputs never reach: an unknown call there still keeps a kernel from being
// clean.
void require_known_calls(Compiler *compiler, StmtList body);

static inline const Expr *call_argument(const Expr *call, size_t index) {
    return call->call.arguments.items[index];
}

// With an empty span, it does not matter which threads are there.
void emit_barrier(Compiler *compiler, Opcode opcode, Span span, Text call);

#endif
