// The state of a run, and of each thread of the host that works on it.
#ifndef RUN_ENGINE_INTERPRET_WORKER_H
#define RUN_ENGINE_INTERPRET_WORKER_H

#include "run/engine/interpret/sparse.h"
#include "run/engine/program.h"
#include "run/run.h"

// A handler whose loop gains from wider vectors is compiled for them too, and chosen at start-up.
#if defined(__x86_64__) && defined(__GLIBC__) && defined(NDEBUG) && !defined(__clang__)
#define WIDE __attribute__((target_clones("avx2", "default")))
#else
#define WIDE
#endif

// A taint says why a value is not to be trusted, and is 0 for one that is. It goes where the value
// goes, and is a finding only where the value decides something. Of two, the greater counts.
typedef uint64_t Taint;

typedef enum {
    TAINT_OVERFLOW = 1, // memory does not keep this one
    TAINT_NO_LANE,      // from a shuffle with a thread that took no part
    TAINT_ON_ITS_WAY,   // an asynchronous copy has not been waited for
    TAINT_UNWRITTEN,
    TAINT_UNKNOWN, // sampling skipped what makes it
} TaintKind;

enum { TAINT_ADDRESS_BITS = 37, TAINT_SITE_BITS = 24 };

static inline Taint taint_of(TaintKind kind, const Site *site, int64_t address) {
    return ((Taint)kind << TAINT_SITE_BITS | site->number) << TAINT_ADDRESS_BITS |
           (uint64_t)address;
}

static inline TaintKind taint_kind(Taint taint) {
    return (TaintKind)(taint >> (TAINT_SITE_BITS + TAINT_ADDRESS_BITS));
}

// Memory is described in units of its narrowest access. The state of a unit is 0 until it is
// written, and then the generation that wrote it; sampling begins a new one.
enum { STATE_TAINTED = 255, CHUNK_UNITS = 16 };

// When an access was, by which lane and at which site: see races.c.
typedef uint64_t AccessStamp;
#define LIMIT_TIME (UINT64_C(1) << 36)

// The last write and read of a unit, and an earlier one of each that may race with other accesses.
typedef struct {
    AccessStamp write, other_write, read, other_read;
    AccessStamp replaced; // the last write of another value; or, marked, a read before any write
} RaceCell;

// What one part has done to some units of the memory that all share.
typedef struct {
    uint64_t number;
    uint16_t read, written, summed; // a bit for each unit
    bool has_cells;
    RaceCell cells[CHUNK_UNITS];
} ShadowChunk;

// The arrays behind an allocation with one copy for all.
struct Memory {
    Array *argument;               // of a parameter
    Array *data, *states, *taints; // NULL for a parameter that is only read
    Array *footprints; // for each chunk, what the finished parts of the launch have done to it
    int unit;          // log2 of its bytes
    uint8_t oldest_valid;
};

// An allocation as one worker sees it. A *place* is the offset of a byte in `data`. The copies are
// interleaved, a granule at a time, so that one element of every lane lies together.
typedef struct {
    const Allocation *allocation;
    Memory *memory; // or NULL, if the worker has its own
    uint8_t *data, *states;
    Taint *taints;   // where the state says so
    RaceCell *cells; // of its own memory, if that is watched
    size_t units;    // that those have room for
    int unit, granule;
    uint8_t generation, oldest_valid;
    bool checks_states;
    bool is_fresh;
    bool is_sparse;        // chunks get their places as they are touched, from `index`
    Array *lazy;           // whose pages must be touched first; or NULL
    int64_t watched_place; // of the run's Watch, or -1
    uint64_t written_at;   // the time of the last watched write

    SparseIndex index; // of its chunks, or else of its shadow's
    ShadowChunk *shadow;
    size_t shadow_capacity;
} WorkerMemory;

// Lanes in ascending order.
typedef struct {
    uint16_t *items;
    size_t count;
} LaneSet;

// The lanes that make an access, and the place of each.
typedef struct {
    WorkerMemory *memory;
    LaneSet lanes;
    const int64_t *places;
    size_t size;
    bool is_hashed; // what it writes goes into the worker's digest
} LocatedAccess;

// A loop or a launch whose iterations are being watched.
typedef struct {
    const Instruction *owner;
    uint64_t *starts; // the time at which each iteration began
    size_t count, capacity;
} WatchedLoop;

typedef struct {
    const Instruction *instruction;
    int64_t place;
    uint64_t group;
    uint16_t lane;
} PendingCopy;

// Which parts of a launch are run, and in which order.
typedef struct {
    const Instruction *owner;
    uint64_t count, total;
    uint64_t first, stride; // of the seeded ones
    atomic_uint_fast64_t next;
    uint64_t batch;
    bool is_watched; // as a parallel loop
} PartSchedule;

typedef struct {
    Fault fault;
    uint64_t launch, part, sequence; // the earliest at a place is the one that is kept
} TimedFault;

typedef enum {
    HALT_NONE,
    HALT_STOPPED, // by an assertion or an endless loop
    HALT_BLIND,   // what happens next depends on what sampling skipped
    HALT_RETRY,   // parts touched the same memory, so they must be run again, in order
    HALT_REFUSED,
    HALT_NO_MEMORY,
} Halt;

enum { MOST_WORKERS = 256 };

typedef struct {
    const RunRequest *request;
    const Program *program;
    Memory **memories;             // for each allocation with one copy for all
    Worker *workers[MOST_WORKERS]; // the first is the caller's thread
    size_t worker_count;
    bool in_order; // no parts run side by side, and all accesses are remembered
    uint64_t step_limit;

    atomic_int halt;
    Span refused_at;
    const char *refusal;
    PartSchedule schedule;
    uint64_t launches;
    atomic_uint_fast64_t helpers_steps;
    int64_t threads, parts, parts_run;
    _Atomic(const Site *) watched;
} Execution;

struct Worker {
    Word *words;
    LaneSet active;
    size_t first, end; // the active lanes lie between them
    bool tainting;     // some register has been tainted
    bool overflowed;   // in the instruction that has just run
    uint64_t steps, next_poll;
    uint64_t new_pages; // of results, that it has been the first to touch
    Execution *execution;
    Arena arena;

    Taint *taints;   // like `words`, but valid only where the register is flagged
    bool *flagged;   // by a register's place
    uint16_t *all;   // 0, 1, 2...
    uint16_t *spare; // a stack of room for lane sets
    uint8_t *left;   // a Departure for each lane
    size_t lanes;    // of the open STRIPS or THREADS, or 1
    int64_t *places; // room for one access
    uint64_t *bits;
    uint16_t *kept;
    WorkerMemory *memories;

    const Instruction *parts; // the open PARTS, or NULL
    uint64_t position;        // of the part, in the schedule
    uint64_t time, epoch;     // the second is the time of the last barrier
    uint64_t warp_epochs[MOST_BLOCK_THREADS / WARP_SIZE];
    WatchedLoop *loops;
    size_t loop_count;
    SparseIndex co_writers; // of the units to which several lanes have written one value
    size_t hashing;         // while not 0, `digest` follows what the deciding stores write
    uint64_t digest;
    PendingCopy *copies;
    size_t copy_count, copy_capacity;
    uint64_t *groups; // that each lane has committed

    uint8_t *found; // for each site, a bit for each FaultKind
    VECTOR(TimedFault) faults;
};

static inline void set_active(Worker *worker, LaneSet lanes) {
    worker->active = lanes;
    worker->first = lanes.count ? lanes.items[0] : 0;
    worker->end = lanes.count ? lanes.items[lanes.count - 1] + 1U : 0;
}

static inline bool is_halted(const Worker *worker) {
    return atomic_load_explicit(&worker->execution->halt, memory_order_relaxed) != HALT_NONE;
}

static inline Word word_in(const Worker *worker, const Instruction *holder, size_t lane) {
    return worker->words[holder->place + (holder->varying ? lane : 0)];
}

// Takes NULL too.
static inline Taint taint_in(const Worker *worker, const Instruction *holder, size_t lane) {
    if (!holder || !worker->flagged[holder->place])
        return 0;
    return worker->taints[holder->place + (holder->varying ? lane : 0)];
}

static inline int64_t uniform_address(const Worker *worker, const MemoryAccess *access) {
    const int64_t uniform = access->uniform ? worker->words[access->uniform->place].integer : 0;
    return (int64_t)((uint64_t)access->offset + (uint64_t)uniform);
}

static inline bool is_flagged(const Worker *worker, const Instruction *holder) {
    return holder && worker->flagged[holder->place];
}

static inline bool is_watched(const MemoryAccess *access) {
    return access->watch.lanes || access->watch.iterations || access->watch.parts;
}

// ---- worker.c

Worker *worker_new(Execution *execution);
void worker_free(Worker *worker);

// Returns false, for a handler to pass on. The first halt is the one that counts.
bool halt_run(Worker *worker, Halt halt);
bool halt_refused(Worker *worker, const Site *site, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Gives every instruction its handler.
void link_body(Instruction *body);

// ---- control.c

// Returns whether any lane is still active.
bool execute_body(Worker *worker, const Instruction *body);

Handler *control_handler(const Instruction *instruction);

// Refuses `count` passes through a body if they are sure to go past the limit of steps.
bool affords(Worker *worker, const Instruction *owner, uint64_t count);
bool poll_run(Worker *worker, const Instruction *owner);

// ---- arithmetic.c, taints.c, threads.c and parts.c

Handler *arithmetic_handler(Instruction *instruction);

// Clears the taints of a register, for some to be set.
Taint *flag_register(Worker *worker, const Instruction *holder);

// After a pure instruction, taints its result as its operands say.
void spread_taints(Worker *worker, const Instruction *instruction);

typedef enum { USE_CONDITION, USE_INDEX, USE_RESULT } TaintUse;

// A tainted value decides something. Returns false if the run cannot go on.
bool use_taint(Worker *worker, const Site *site, size_t lane, Taint taint, TaintUse use);

// The same, for the first source of an instruction in every active lane.
bool use_condition(Worker *worker, const Instruction *instruction);

Handler *thread_handler(const Instruction *instruction);
void begin_epoch(Worker *worker);

Handler run_parts;
uint64_t part_at(const PartSchedule *schedule, uint64_t position);

// ---- memory.c, accesses.c and shortcuts.c

// Returns false if there is no room.
bool memory_open(Memory *memory, const Allocation *allocation, const RunRequest *request);
void memory_close(Memory *memory);

void worker_memory_open(WorkerMemory *own, const Allocation *allocation,
                        const Execution *execution);
void worker_memory_close(WorkerMemory *own);

bool is_kept_sparse(const Allocation *allocation);

// Makes all of it unwritten.
void worker_memory_reset(WorkerMemory *own);
void begin_generation(WorkerMemory *own);
int64_t sparse_place(WorkerMemory *own, int64_t address, size_t copy);
Taint *taints_of(WorkerMemory *own);

static inline bool state_is_valid(uint8_t state, uint8_t oldest_valid) {
    return (uint8_t)(state + 1) > oldest_valid;
}

// Makes a lazy array's bytes ready. They are on at most two pages.
static inline void touch_pages(Worker *worker, const WorkerMemory *own, size_t place, size_t size) {
    const atomic_uchar *ready = own->lazy->ready;
    if (atomic_load_explicit(&ready[place / ARRAY_PAGE_BYTES], memory_order_acquire) &&
        atomic_load_explicit(&ready[(place + size - 1) / ARRAY_PAGE_BYTES], memory_order_acquire))
        return;
    worker->new_pages += own->states != NULL;
    array_touch(own->lazy, place, place + size);
}

// Memory is little-endian. The sizes are spelt out so that each is one move.
static inline uint64_t load_bits(const void *bytes, size_t size) {
    uint64_t bits = 0;
    if (size == sizeof(uint32_t))
        memcpy(&bits, bytes, sizeof(uint32_t));
    else if (size == sizeof(uint16_t))
        memcpy(&bits, bytes, sizeof(uint16_t));
    else
        memcpy(&bits, bytes, size);
    return bits;
}

static inline void store_bits(void *bytes, size_t size, uint64_t bits) {
    if (size == sizeof(uint32_t))
        memcpy(bytes, &bits, sizeof(uint32_t));
    else if (size == sizeof(uint16_t))
        memcpy(bytes, &bits, sizeof(uint16_t));
    else
        memcpy(bytes, &bits, size);
}

void write_element(Worker *worker, const LocatedAccess *located, size_t index, uint64_t bits);
Handler execute_load, execute_store;
Handler *access_handler(const Instruction *instruction);
Handler *shortcut_for(const Instruction *instruction); // or NULL

// ---- races.c

void watch_reads(Worker *worker, const MemoryAccess *access, const LocatedAccess *located);

// Also makes the writes, one lane after another. `bits` is NULL for an atomic, which makes its own.
void watch_writes(Worker *worker, const MemoryAccess *access, const LocatedAccess *located,
                  const uint64_t *bits);

// A copy has arrived, so only a barrier from now on orders it.
void restamp_write(Worker *worker, const PendingCopy *copy);

void begin_watched_loop(Worker *worker, const Instruction *owner);
void begin_iteration(Worker *worker);
void end_watched_loop(Worker *worker);

// Adds what a part has touched to the launch's footprints. Returns false if it clashes with them.
bool retire_part(Worker *worker, const Instruction *parts);

// ---- faults.c

// One side of a race.
typedef struct {
    const Site *site;
    size_t lane;
    bool writes;
    const WatchedLoop *loop; // in an earlier iteration of which it happened; or NULL
    uint64_t time;
} EarlierAccess;

static inline bool is_found(const Worker *worker, const Site *site, FaultKind kind) {
    return worker->found[site->number] >> kind & 1;
}

int64_t address_in(const Worker *worker, const MemoryAccess *access, size_t lane);

void fault_race(Worker *worker, const MemoryAccess *access, size_t lane, EarlierAccess earlier);
void fault_bounds(Worker *worker, const MemoryAccess *access, size_t lane);
void fault_taint(Worker *worker, const Site *site, size_t lane, Taint taint, TaintUse use);
void fault_divergence(Worker *worker, const Site *site, size_t present, size_t absent);

// A division by zero, a failed assertion or an endless loop.
void fault_plain(Worker *worker, FaultKind kind, const Site *site, size_t lane, uint64_t inputs);

#endif
