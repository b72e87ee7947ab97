// One run of a comparison. The source goes first and leaves a trace of what it read, wrote and
// emitted. Then the result is replayed against that trace.
#ifndef ANALYSIS_EVAL_TRACE_H
#define ANALYSIS_EVAL_TRACE_H

#include "analysis/eval/machine.h"
#include "analysis/eval/memory.h"

// What the two functions of a run must agree on.
typedef struct {
    int number;   // runs 0 and 1 of a sample take the first and the last iterations
    bool sampled; // take one iteration of each loop
    int64_t steps;
    const TextMap *sizes; // from the name of a variable that sizes a buffer, to that buffer
    Liberties liberties;
} Trial;

// A machine that follows a trial.
typedef struct {
    Machine machine;
    const Trial *trial;
    uint64_t path;      // a hash of the iterations that were chosen for the running loops
    int64_t iterations; // the product of their counts
    bool too_large;     // for a full run
} Runner;

typedef enum { EVENT_READ, EVENT_WRITE, EVENT_EMIT } EventKind;

typedef struct {
    EventKind kind;
    DType dtype;
    Span span;
    union {
        const char *what; // of an emit
        uint64_t groups;  // of an access
    };
    Value place, value;
} Event;

typedef struct {
    VECTOR(Event) events;
    Memory memory;     // a place that was read is marked with its groups, or with 1
    int64_t effects;   // the events that are not reads
    bool cut;          // the source did something undefined, or ran out of steps
    bool too_large;    // for a full run
    bool used_inputs;  // another run might go otherwise
    int64_t steps;     // taken
    const char *fault; // of an index map, or NULL
    Span fault_span;
} Trace;

// What a replay found. `difference` is NULL if there is none.
typedef struct {
    const char *difference;
    Span span;
    bool cut;
    int64_t accesses, steps;
} Verdict;

Runner runner_new(Arena *arena, const Trial *trial, const Observer *observer);

// The hooks that the source and the result have in common.
int64_t runner_input(Machine *machine, const Var *var);
void runner_repeat(Machine *machine, Repetition *repetition);
Flow runner_skip(Machine *machine, const Stmt *stmt, StmtList rest);

// What a cell of the source's memory gives when it is read as `dtype`.
Value runner_read(Machine *machine, const Cell *cell, DType dtype);

// Whether the access goes past either end of an allocation of known size.
bool leaves_storage(const Access *access);

Trace trace_record(Arena *arena, const Trial *trial, const Function *source);
Verdict trace_replay(Arena *arena, const Trial *trial, const Trace *trace, const Function *result);

#endif
