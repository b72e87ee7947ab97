// The evaluator: it runs a function, lowered or not, on made-up inputs. The machine knows what each
// construct means and where each access lands. An observer decides the rest: the values of free
// variables, what memory holds, and which iterations of a loop to take. Put a Machine first in a
// struct of your own, and cast back to that struct inside the hooks.
#ifndef ANALYSIS_EVAL_MACHINE_H
#define ANALYSIS_EVAL_MACHINE_H

#include "analysis/eval/compare.h"
#include "analysis/eval/value.h"
#include "ir/layout/placement.h"
#include "ir/support/map.h"

typedef struct Machine Machine;

// A buffer, as its definition was last evaluated.
typedef struct Window Window;
struct Window {
    const Buffer *buffer;
    Placement placement;
    Value data;  // a pointer
    Value basis; // rests on all that the placement rests on

    // A matched buffer is a part of `inner` that starts at `origin`. A buffer that was asked to
    // move sends its indices through `map` to `inner`.
    const Window *inner;
    Value *origin;
    const Expr *map;
};

// An index that is not within the extent of its axis.
typedef struct {
    const Window *window; // NULL if there is none
    size_t axis;
    Value index;
} Excursion;

// One lane of a load, a store or an address.
typedef struct {
    const Expr *expr;
    const Window *window; // the one that places it: never a matched buffer
    const int64_t *indices;
    Value place; // a pointer
    Value basis; // rests on all that the indices rest on
    DType dtype;
    Excursion excursion;
    uint64_t groups;    // with axis separators, a hash of the index in each group; otherwise 0
    int64_t moved_from; // for a buffer that was asked to move, 1 + the element's old number
    bool moved_outside; // and whether its map leaves the new shape
} Access;

// What is emitted when an assertion fails.
#define FAILED_ASSERTION "assert"

typedef enum { FLOW_NEXT, FLOW_CONTINUE, FLOW_BREAK, FLOW_RETURN } Flow;

// A loop, a thread launch or one scope id, while it runs.
typedef struct Repetition Repetition;
struct Repetition {
    const Stmt *stmt;
    const Var *var;
    StmtList body;
    Value first; // rests on the bounds
    int64_t step, count;
    bool concurrent;
    size_t scope_id; // which of the statement's variables this is
    int64_t current; // the value of the variable
    Flow flow;       // what the statement ends with
    const Repetition *outer;
};

typedef struct {
    int64_t (*input)(Machine *machine, const Var *var);
    Value (*load)(Machine *machine, const Access *access);
    void (*store)(Machine *machine, const Access *access, Value value);

    // A value leaves the function: as an argument of the call `what`, or returned.
    void (*emit)(Machine *machine, Span span, const char *what, Value value);

    // Whether to let this condition or bound steer the run. If not, what it governs is skipped.
    bool (*trusts)(Machine *machine, const Expr *expr, Value value);

    // Calls machine_iterate for the iterations that it wants.
    void (*repeat)(Machine *machine, Repetition *repetition);

    // These statements were not run, or in a while loop not to the end. Says how to go on.
    Flow (*skip)(Machine *machine, const Stmt *stmt, StmtList rest);

    // The three below may be NULL.
    void (*address)(Machine *machine, const Access *access); // taken, and not followed
    void (*define)(Machine *machine, const Window *window);
    void (*operate)(Machine *machine, const Expr *binary, Value left, Value right);
} Observer;

// A free variable that was asked for.
typedef struct {
    const Var *var;
    Value value;
} Symbol;

struct Machine {
    const Observer *observer;
    Arena *arena;
    int64_t steps_left; // the machine halts when they run out
    int64_t while_limit;
    int vscale;
    uint64_t seed;            // of made-up data
    int64_t data_range;       // made-up integers are less than this
    bool eager_select;        // evaluate both sides of a Select, as a target does
    bool ignores_assumptions; // T.assume is a call like any other
    const Relayout *relayouts;
    size_t relayout_count;

    // The rest starts at zero.
    bool halted;
    bool used_inputs; // the run might go otherwise with other integers from outside
    int64_t clock;    // counts stores and values emitted
    const Repetition *repetition;
    int concurrency, scope_id_depth;
    VECTOR(Symbol) symbols;
    PointerMap variables, windows;
    PointerMap parameters; // a set of Var
    TextMap outside;
    VECTOR(Storage *) open;
    uint64_t allocation_count;
};

// Statements (statement.c).

void machine_run(Machine *machine, const Function *function);

// Runs iteration number `iteration`, from 0. Returns whether the loop goes on after it.
bool machine_iterate(Machine *machine, Repetition *repetition, int64_t iteration);

// " (with n = 5, i = 2)": the free variables among `symbols`, and the loop variables but `except`.
const char *machine_situation(Machine *machine, uint32_t symbols, const Var *except);

// Variables and expressions (expression.c, call.c).

// A scalar gives the same value for every lane.
Value machine_evaluate(Machine *machine, const Expr *expr, int lane);
Value machine_call(Machine *machine, const Expr *call, int lane);

// Whether the condition holds, in `holds`. Returns false if the observer does not trust it.
bool machine_test(Machine *machine, const Expr *condition, int lane, bool *holds);

int machine_lanes(const Machine *machine, DType dtype);

void machine_set(Machine *machine, const Var *var, Value value);
void machine_bind(Machine *machine, const Var *var, const Expr *value);
void machine_unbind(Machine *machine, const Var *var);
bool machine_is_bound(const Machine *machine, const Var *var);

void machine_emit(Machine *machine, Span span, const char *what, Value value);

// What an unknown function returns, or memory holds, where `seed` says which.
Value machine_made_up(Machine *machine, DType dtype, uint64_t seed);

static inline bool machine_spend(Machine *machine, int64_t steps) {
    machine->steps_left -= steps;
    machine->halted |= machine->steps_left < 0;
    return !machine->halted;
}

// Buffers (window.c, access.c).

// The start of the outside memory of this name.
Value machine_outside(Machine *machine, Text name);

const Window *machine_define(Machine *machine, const Buffer *buffer);

// Defines the buffer first, if nothing has.
const Window *machine_window(Machine *machine, const Buffer *buffer);

// Unbinds the variables that a matched buffer bound.
void machine_release(Machine *machine, const Buffer *matched);

// Both arrays have room for LIMIT_RANK and are overwritten. The result borrows the second.
Access machine_locate(Machine *machine, const Window *window, Value *values, int64_t *indices);

Value machine_load(Machine *machine, const Expr *load, int lane);
void machine_store(Machine *machine, const Expr *target, const Expr *value);

// A pointer to an element, or to the start of a region or a buffer.
Value machine_address(Machine *machine, const Expr *expr, int lane);

#endif
