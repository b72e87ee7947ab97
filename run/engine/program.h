// The code that a function is compiled to before it runs. compile/ writes it, interpret/ runs it.
//
// Sizes are known by then, so names, types, pointers and most bounds are settled once. Calls are
// inlined, and a vector becomes its scalars. What is left is a tree of instructions, each of which
// is also the value that it computes, and has a register for it.
//
// One instruction works for all the *lanes* at once: the threads of a block, or a strip of the
// iterations of a loop that is proved independent. A value that is the same in all lanes is
// *uniform* and takes one word; a *varying* one takes a word for each lane. Control flow narrows
// the set of active lanes. A pure instruction cannot fail, so it runs in the outermost body that
// has its operands, which takes nearly all index arithmetic out of the inner loops.
//
// The blocks of a launch, and the iterations of a large outer loop, are *parts*. Parts are what
// workers share out, and what sampling skips.
#ifndef RUN_ENGINE_PROGRAM_H
#define RUN_ENGINE_PROGRAM_H

#include "ir/machine.h"

typedef struct Instruction Instruction;
typedef struct Allocation Allocation;
typedef struct Grid Grid;
typedef struct Worker Worker;

// Every number is one of these. A narrow float is held as the double that it equals.
typedef union {
    int64_t integer;
    double real;
} Word;

enum { STRIP_LANES = 256, MOST_GRID_AXES = 8 };
enum { LIMIT_INSTRUCTIONS = 2000000, LIMIT_WATCHED_SITES = 1 << 16 };
#define LIMIT_ALLOCATION_BYTES (INT64_C(64) << 30)

// a, b and c are the operands, and k is the constant.
typedef enum {
    OPCODE_CONSTANT, // k
    OPCODE_SUM,      // k + the addends. It never runs: MULTIPLY_ADD and OFFSET do its work

    OPCODE_MULTIPLY_ADD, // a + b * k
    OPCODE_OFFSET,       // a + b, where b is uniform
    OPCODE_SPLAT,        // a, in every lane
    OPCODE_COPY,         // a, which nothing may look through
    OPCODE_INTEGER,      // a `kind` b, in `dtype`
    OPCODE_REAL,         // the same, for floating point
    OPCODE_MATH,         // math(a, b, c), rounded to `dtype`
    OPCODE_SELECT,       // a ? b : c
    OPCODE_CAST,         // a, from the dtype `from` to `dtype`
    OPCODE_ENCODE,       // the bits of the float a
    OPCODE_DECODE,       // the float with the bits a

    OPCODE_ALLOCATE,      // `allocation` is unwritten again
    OPCODE_LOAD,          // what `access` finds
    OPCODE_STORE,         // puts a there
    OPCODE_COPY_AHEAD,    // the same, but a arrives only with an AWAIT
    OPCODE_ATOMIC,        // puts (old `kind` a) there, and gives old. EXPR_EQ puts b if old == a
    OPCODE_COMMIT,        // closes a group of COPY_AHEADs
    OPCODE_AWAIT,         // waits until at most a groups are on their way
    OPCODE_CHECK_DIVISOR, // finds a fault where a is false
    OPCODE_ASSERT,        // the same, and ends the run
    OPCODE_CHECK_ENDING,  // the same, for a loop that cannot end

    OPCODE_BARRIER,      // orders the block's accesses. With a site, all threads must be there
    OPCODE_WARP_BARRIER, // the same, for each warp
    OPCODE_SHUFFLE,      // the a of lane b
    OPCODE_ELECT,        // true in the first active lane
    OPCODE_BALLOT,       // a bit for each active lane of the warp in which a holds

    OPCODE_BRANCH,  // bodies[0] where a holds, and bodies[1] elsewhere
    OPCODE_LOOP,    // the body a times; it is the counter
    OPCODE_REPEAT,  // the body until every lane has left
    OPCODE_CALL,    // the body, which is what a return leaves
    OPCODE_LEAVE,   // the `departure` of the active lanes
    OPCODE_STRIPS,  // the body with a lane for each number below a; it is that number
    OPCODE_THREADS, // the body with a lanes, which are a block's threads; it is the lane
    OPCODE_PARTS,   // the body for each of the a parts of `grid`; it is the part's number
    OPCODE_TURNS,   // the body for the lanes with the lowest a, then for the next lowest...
} Opcode;

typedef enum { STAYED, LEFT_BY_CONTINUE, LEFT_BY_BREAK, LEFT_BY_RETURN } Departure;

// A counter that messages show, and those round it.
typedef struct LoopCounter LoopCounter;
struct LoopCounter {
    Text name;
    Instruction *value;
    const LoopCounter *outer;
};

// A place in the text where something may be found.
typedef struct {
    Span span;
    uint32_t number;         // in Program.sites
    uint32_t watched_number; // in Program.watched_sites, if it is there
    const LoopCounter *counters;
    uint64_t inputs; // as in Fault
    Text words;      // the name of a buffer or a call, or an assertion's message

    // Of an access. Through a pointer, the rank is 0 and `by_pointer` is set.
    const Allocation *allocation;
    size_t rank;
    Instruction **indices, **shape;
    DType dtype; // of one element, which may be a vector
    bool by_pointer, has_checked_axes;
    bool row_major; // from the start of the allocation, so that an address tells the indices
    bool atomic;
} Site;

// Who has a copy.
typedef enum { ONE_FOR_ALL, ONE_PER_PART, ONE_PER_WARP, ONE_PER_LANE } Copies;

// The memory behind a parameter or an allocated buffer, and all its views.
struct Allocation {
    Text name, scope;
    Span span;
    uint32_t number; // in Program.allocations
    int parameter;   // or NO_PARAMETER
    int64_t bytes;   // of one copy
    Copies copies;
    int64_t copy_count;
    int narrowest, widest; // of its accesses, as the log2 of their bytes
    bool written, watched;
    uint32_t private_depth; // the loops down to this level have a copy for each iteration

    // What the compiler keeps while it works.
    uint64_t inputs;
    uint32_t level;
    size_t first_access, last_access;
    bool movable;              // a block allocates it, so that lowering will move it in to its uses
    bool is_of_allreduce;      // it is allocated under a "reduce_scope"
    bool packed;               // its dtype is narrower than a byte
    const Grid *grid;          // that it is allocated in, or NULL
    int64_t fragment_shape[3]; // m, n and k of the wmma fragments that it holds
    Allocation *on_device;     // what stands for it in the kernel at hand
};

// Which races an access is watched for. What is proved impossible is not looked for.
typedef struct {
    bool lanes, iterations, parts;
} RaceWatch;

// The byte at `offset` + `uniform` + `varying`. Any instruction here may be NULL.
typedef struct {
    Allocation *allocation;
    Site *site;
    DType dtype;
    Instruction *address; // the whole sum, which is not computed
    int64_t offset;
    Instruction *uniform, *varying;
    Instruction *guard;  // where it is false, nothing happens
    Instruction *inside; // where it is false, the access is out of bounds
    Instruction *owner;  // the lane whose copy is meant, if not its own
    bool forgiving;      // being out of bounds is no fault
    bool writes;
    bool is_consecutive;  // each lane's element follows that of the lane before
    bool needs_no_record; // no write can come after this read and race with it
    bool decides_ending;  // of a `while` round it
    RaceWatch watch;
} MemoryAccess;

typedef struct {
    Text name;
    Instruction *min, *extent; // uniform; the first may be NULL
    uint8_t thread_axes;       // as in Instruction
} GridAxis;

// Axes are listed from the slowest to the fastest.
struct Grid {
    GridAxis parts[MOST_GRID_AXES], threads[THREAD_DIMENSIONS];
    size_t part_axes, thread_axes;
    int64_t idle_threads;        // of a block that runs once, and has no lanes for them
    bool is_kernel;              // its parts are blocks
    bool always_watched;         // its parts share a buffer that lowering will give each a copy of
    bool in_order;               // it has atomics, whose order shows in the results
    VECTOR(Allocation *) fresh;  // what starts unwritten: once, or for each part if it has a copy
    VECTOR(Allocation *) stored; // what all parts share, and some write
    VECTOR(Allocation *) summed; // of those, what they update atomically
};

typedef struct {
    Instruction *value;
    int64_t factor;
} Addend;

typedef double MathFunction(double, double, double);

// Returns false if no lane is left to run the rest of the body.
typedef bool Handler(Worker *worker, const Instruction *instruction);

struct Instruction {
    Handler *run;
    Instruction *next;
    uint32_t place;     // of its register
    uint32_t places[3]; // of those of its sources
    Opcode opcode;
    bool varying;
    bool is_pure;
    bool holds_parts; // a PARTS is inside it
    bool per_thread;  // a parallel loop that each thread of a kernel has to itself
    bool may_leave;   // a loop or a call that something in it may leave
    bool parallel;    // a loop whose iterations are watched for races
    Word constant;
    ExprKind kind;
    DType dtype, from;
    union {
        MathFunction *math;
        MemoryAccess *access;
        Allocation *allocation;
        Grid *grid;
        Departure departure;
        const LoopCounter *counter; // of a loop
        const Addend *addends;
    };
    size_t addend_count;
    const Site *site;
    Instruction *bodies[2];
    uint64_t steps;          // of one pass through the body, without the bodies inside it
    uint64_t expected_steps; // with those that surely run
    Instruction *operands[3];
    Instruction *sources[3]; // the operands as registers hold them: summed, and spread over lanes

    // What the compiler keeps while it works.
    int64_t low, high; // an integer's value lies between them
    uint64_t inputs;
    uint32_t id, level;
    uint8_t thread_axes;        // bit d is set if it follows from dimension d of threadIdx
    Instruction *held_in;       // the instruction that computes it, once there is one
    const Instruction *decides; // the last `while` whose ending it was found to have a say in
    Instruction *last_user, *dying, *next_dying;
};

typedef struct {
    Instruction *body;
    VECTOR(Instruction *) constants;
    VECTOR(Allocation *) allocations;
    VECTOR(Site *) sites, watched_sites;
    size_t parameter_count; // with tuples flattened
    uint32_t words;         // in all registers
    uint32_t lanes;         // the most at any time, rounded up to a whole number of vectors
    uint32_t depth;         // of its bodies
    uint64_t steering;      // as in Run
    bool implied_barriers;
} Program;

// The value of a pure instruction, or of an atomic's update, for given operands: the one definition
// that folding and every slow path use. Sets `overflowed` if a signed result had to wrap.
Word instruction_apply(const Instruction *instruction, const Word operands[3], bool *overflowed);

// A value as memory holds it, and back.
uint64_t word_encode(DType dtype, Word word);
Word word_decode(DType dtype, uint64_t bits);

#endif
