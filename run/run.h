// Executes a function, at any stage of a compilation, with its threads. docs/running.md says what
// the threads mean and what is a finding; run/engine/program.h says how it is done.
#ifndef RUN_RUN_H
#define RUN_RUN_H

#include "ir/stmt.h"
#include "run/array.h"

typedef enum {
    BARRIERS_AUTO,     // implied for an s_tir=True kernel with blocks or no barrier; else explicit
    BARRIERS_IMPLIED,  // a block's threads finish each statement together, loads before stores
    BARRIERS_EXPLICIT, // only written barriers order them
} Barriers;

typedef struct {
    const Function *const *items;
    size_t count;
} FunctionList;

// What one parameter is given: an array for a buffer or a handle, and otherwise a number.
typedef struct {
    Array *array; // the run never changes it, so many may share it
    int64_t integer;
    double real;
} RunArgument;

// The value of a variable that nothing binds: a symbolic size, a stride or an offset.
typedef struct {
    const Var *var;
    int64_t value;
} SizeBinding;

// Asks which statement is the last to write one element of a parameter.
typedef struct {
    size_t parameter, element;
} Watch;

typedef struct {
    const Function *function;
    FunctionList module;          // what it may call or launch, by name or by global symbol
    const RunArgument *arguments; // one for each parameter, with tuples flattened depth first
    const SizeBinding *sizes;     // a free variable that is used and is not here is an error
    size_t size_count;

    Barriers barriers;
    bool is_unguarded; // a global access out of bounds is no finding, as in tilelang's early stages
    size_t jobs;       // threads of the host; 0 is 1. Results and findings do not depend on it

    // With a budget, a launch or an independent loop that would take the run past about this many
    // steps runs only its first, its last and some seeded blocks or iterations. Those follow from
    // the seed and the grid alone, and a smaller budget takes fewer of the same. 0 runs everything.
    // A step is one operation in one thread: about a nanosecond.
    uint64_t budget;
    uint64_t seed;

    const Watch *watch; // or NULL

    // Called now and then on the caller's thread, with a share from 0 to 1; or NULL.
    void (*progress)(void *state, double share);
    void *progress_state;
} RunRequest;

typedef enum {
    FAULT_RACE,
    FAULT_DIVERGENCE, // a barrier, or a call by a whole warp, that only some of the threads reach
    FAULT_UNWRITTEN,
    FAULT_BOUNDS,
    FAULT_DIVISION,
    FAULT_OVERFLOW,
    FAULT_ASSERTION,
    FAULT_ENDLESS,
} FaultKind;

enum { NO_PARAMETER = -1 };

// One finding. A place has at most one of each kind.
typedef struct {
    FaultKind kind;
    Span span;
    const char *message; // names the buffer, the element, and the thread and loop values
    Span other_span;     // of the other side of a race, or of the read of an unwritten value
    const char *note;    // for that place; or NULL

    int parameter; // whose storage it touches, or NO_PARAMETER
    Text scope;    // of that storage; empty if it touches none
    Text buffer;   // as the text names it there
    const int64_t *element;
    size_t rank;
    const char *thread, *other_thread; // "blockIdx.x = 0, threadIdx.x = 3, k = 1"; or NULL

    // Bit k is set if its address, or whether it happens, follows from the contents of parameter k.
    // The last bit stands for all further parameters too.
    uint64_t inputs;
} Fault;

typedef enum {
    ELEMENT_UNTOUCHED, // it still holds what it was given
    ELEMENT_WRITTEN,
    ELEMENT_UNKNOWN, // sampling skipped something that may have changed it
} ElementState;

typedef struct Memory Memory;

// What became of one parameter.
typedef struct {
    Array
        *array; // its contents after the run, shaped as its argument; NULL if nothing stores to it
    Memory *memory; // for result_state
} RunResult;

typedef struct {
    // If not, an error was reported that names what could not be executed, and where. The faults
    // are those found until then, and there are no results.
    bool complete;
    bool
        stopped; // a failed assertion or an endless loop, which is among the faults, ended it early

    Barriers barriers; // never BARRIERS_AUTO
    int64_t threads;   // launched in all; 0 for a function with no launch

    // Of all blocks, and of the iterations of sampled loops. They are equal unless it sampled.
    int64_t parts_run, parts;

    const Fault *faults; // in the order of their places
    size_t fault_count;
    RunResult *results; // one for each argument
    size_t result_count;

    uint64_t steering; // the parameters whose contents reach an index, as in Fault.inputs
    Span watched;      // the statement that the Watch asked for; empty if none wrote it
} Run;

// What is not an array is in the context's arena. The arguments must outlive the results.
Run run_function(Context *context, const RunRequest *request);
void run_free(Run *run);

ElementState result_state(const RunResult *result, size_t element);

// The first element from `element` on that is ELEMENT_WRITTEN, or the array's count. It passes over
// untouched pages at once.
size_t result_next_written(const RunResult *result, size_t element);

#endif
