// Lists a kernel's accesses to the memory that its threads share, and its barriers, each with its
// place in the kernel's tree and in the order of its text.
#ifndef LOWER_GPU_ACCESSES_H
#define LOWER_GPU_ACCESSES_H

#include "ir/machine.h"
#include "lower/gpu/divergence.h"
#include "lower/gpu/uses.h"

// A statement takes four positions: its start, its loads, a gap, and its store.
enum { AT_LOADS = 1, BEFORE_STORE, AT_STORE, POSITIONS_OF_STMT };

// A body; or, with no owner, a side of a T.if_then_else or the range of elements of one access.
typedef struct Region Region;
struct Region {
    const Region *outer;
    size_t depth, number;
    const Stmt *owner;
    size_t owner_start; // the position of the owner
    size_t start, end;  // the first position in it, and the one at which it ends

    // Its counter is min + step * turn, from turn 0 for as long as step * turn < extent.
    const Var *counter;
    const Expr *min, *extent, *step; // `min` and `step` may be NULL, for 0 and 1

    const Expr *condition; // or NULL
    bool holds;

    bool is_loop;     // a `for` or a `while`
    bool diverges;    // as in stmt_diverges
    bool always_runs; // a barrier in it is met whenever its owner is
};

typedef enum {
    ACCESS_READ,
    ACCESS_WRITE,
    ACCESS_ATOMIC,
    ACCESS_ARRIVAL, // a wait, at which asynchronous copies have been written
} AccessKind;

// An index is split at symbolic strides: i * n + j, where j < n is known, becomes j and i.
typedef struct {
    ExprList digits, strides; // the last digit has no stride
} SplitIndex;

typedef struct SharedStorage SharedStorage;

typedef struct {
    AccessKind kind;
    const Expr *place; // what the text names
    const Expr *call;  // that makes it, or NULL
    const Stmt *stmt;
    const Region *region;
    size_t position;

    const SharedStorage *storage;
    size_t number;     // among its accesses
    const Expr *index; // a scalar, in elements from the start of the storage; NULL if it may be any
    int64_t bits;      // of such an element
    SplitIndex split;  // no digits until it is needed
} SharedAccess;

typedef VECTOR(SharedAccess *) SharedAccessVector; // by position

struct SharedStorage {
    Team team;
    bool is_written, has_async_writes;
    SharedAccessVector accesses;
};

typedef struct {
    const Region *region;
    size_t position;
} Barrier;

// How a variable of the kernel gets its value.
typedef struct {
    const Region *region; // that it counts, or in which it is bound
    const Expr *value;    // of a let; or NULL
} VarSource;

typedef struct {
    Context *context;
    Facts *facts; // at the launch
    Divergence divergence;
    SharedAccessVector accesses;
    VECTOR(Barrier) barriers;
    VECTOR(const Region *) launches;
    PointerMap storage_of_owner; // the Buffer or pointer Var that owns a SharedStorage, to that
    PointerMap binders;          // Var to VarSource
    size_t region_count, position_count;
    bool has_jumps; // a `break` or a `continue`
} KernelAccesses;

// The kernel has no blocks, and launches each axis once.
KernelAccesses list_accesses(Context *context, Facts *facts, const Stmt *kernel);

// Whether a load gives the same at any time in the kernel.
bool load_is_steady(const KernelAccesses *kernel, const Expr *load);

const Region *common_region(const Region *a, const Region *b);

// What the text calls the memory.
Text access_name(const SharedAccess *access);

#endif
