// Makes up the inputs of a trial, chooses its iterations, and records what the source does.
#include "analysis/eval/trace.h"

enum { MOST_ITERATIONS = 1 << 17, FULL_WHILE_ROUNDS = 1 << 12, SAMPLED_WHILE_ROUNDS = 3 };

Runner runner_new(Arena *arena, const Trial *trial, const Observer *observer) {
    // Small integers serve as indices, and large ones tell one element from another.
    static const int64_t DATA_RANGES[] = {2, 100, 4, 1};
    const Machine machine = {
        .observer = observer,
        .arena = arena,
        .steps_left = trial->steps,
        .while_limit = trial->sampled ? SAMPLED_WHILE_ROUNDS : FULL_WHILE_ROUNDS,
        .ignores_assumptions = true, // no pass relies on one, and made-up data seldom meets it
        .vscale = 1 + trial->number % 2,
        .seed = hash_mix((uint64_t)trial->number, trial->sampled),
        .data_range = DATA_RANGES[(size_t)trial->number % COUNT_OF(DATA_RANGES)],
    };
    return (Runner){.machine = machine, .trial = trial, .path = machine.seed, .iterations = 1};
}

// Sizes are positive, and often all equal, since kernels tend to need that without saying so. Other
// variables are now and then zero or negative.
int64_t runner_input(Machine *machine, const Var *var) {
    const Trial *trial = ((Runner *)machine)->trial;
    const bool all_equal = trial->number % 3 == 0;
    const uint64_t draw = hash_mix(machine->seed, all_equal ? 0 : hash_of_text(var->name));
    const int64_t value = trial->sampled ? 1 + (int64_t)(draw % (trial->number % 8 < 6 ? 40 : 300))
                                         : 3 + (int64_t)(draw % 5);
    const Buffer *sized = text_map_get(trial->sizes, var->name);
    if (!sized)
        return trial->number % 5 == 2 && var->type.dtype.code == DTYPE_INT ? value % 12 - 8 : value;
    const bool is_offset = sized->elem_offset->kind == EXPR_VAR &&
                           text_equal(sized->elem_offset->var->name, var->name);
    return is_offset ? checked_mul(value, sized->offset_factor) : value;
}

// The choice must not depend on anything that lowering may change, such as loops that run once.
static int64_t choose_iteration(Runner *runner, int64_t count) {
    const int number = runner->trial->number;
    runner->path =
        hash_mix(hash_mix(runner->path, (uint64_t)runner->machine.clock), (uint64_t)count);
    const uint64_t kind = number < 2 ? (uint64_t)number : runner->path >> 60 & 3;
    return kind == 0 ? 0 : kind == 1 ? count - 1 : (int64_t)(runner->path % (uint64_t)count);
}

static void give_up(Runner *runner) {
    runner->too_large = true;
    runner->machine.halted = true;
}

void runner_repeat(Machine *machine, Repetition *repetition) {
    Runner *runner = (Runner *)machine;
    const uint64_t path = runner->path;
    const int64_t iterations = runner->iterations;
    runner->iterations = checked_mul(iterations, repetition->count);
    if (runner->trial->sampled && repetition->count > 1) {
        machine_iterate(machine, repetition, choose_iteration(runner, repetition->count));
    } else if (!runner->trial->sampled && runner->iterations > MOST_ITERATIONS) {
        give_up(runner);
    } else {
        for (int64_t i = 0; i < repetition->count && machine_iterate(machine, repetition, i);)
            i++;
    }
    runner->path = path;
    runner->iterations = iterations;
}

Flow runner_skip(Machine *machine, const Stmt *stmt, StmtList rest) {
    (void)rest;
    Runner *runner = (Runner *)machine;
    if (stmt->kind != STMT_WHILE)
        machine->halted = true; // the loop has a step that is not positive
    else if (!runner->trial->sampled)
        give_up(runner);
    return FLOW_NEXT;
}

Value runner_read(Machine *machine, const Cell *cell, DType dtype) {
    if (cell->written_at && dtype_equal(cell->dtype, dtype))
        return cell->value;
    const uint64_t place = hash_mix(cell->storage, (uint64_t)cell->bit);
    if (!cell->written_at)
        return machine_made_up(machine, dtype, place);
    return value_resting_on(
        machine_made_up(machine, dtype, hash_mix(place, value_hash(cell->value))), cell->value);
}

bool leaves_storage(const Access *access) {
    const Storage *storage = access->place.storage;
    const int64_t bit = access->place.integer;
    return storage->allocated && storage->bits > 0 &&
           (bit < 0 || bit + access->dtype.bits > storage->most_bits);
}

typedef struct {
    Runner runner;
    Trace trace;
    Memory moved; // marks each place with the element that an index map sent there
} Recorder;

static void check_move(Recorder *recorder, const Access *access) {
    Machine *machine = &recorder->runner.machine;
    Cell *cell = memory_cell(machine->arena, &recorder->moved, access->place.storage->key,
                             access->place.integer);
    if (access->moved_outside || (cell->mark && cell->mark != access->moved_from)) {
        const Window *window = access->window;
        recorder->trace.fault =
            arena_format(machine->arena, "the index map sends %s to %.*s%s%s",
                         access->moved_outside ? "an element outside the shape," : "two elements",
                         TEXT_ARGS(window->buffer->name),
                         indices_text(machine->arena, access->indices, window->placement.rank),
                         machine_situation(machine, UINT32_MAX, NULL))
                .bytes;
        recorder->trace.fault_span = access->expr->span;
        machine->halted = true;
    }
    cell->mark = access->moved_from;
}

// Ends the run, and returns NULL, if the access is one that has no meaning.
static Cell *record_access(Recorder *recorder, EventKind kind, const Access *access, Value value) {
    Machine *machine = &recorder->runner.machine;
    const bool precedes_data = access->place.integer < access->window->data.integer;
    if (access->excursion.window || (access->place.doubts & DOUBT_UNDEFINED) || precedes_data ||
        leaves_storage(access))
        machine->halted = true;
    else if (access->moved_from)
        check_move(recorder, access);
    if (machine->halted)
        return NULL;
    const Event event = {kind,          access->dtype, access->expr->span, .groups = access->groups,
                         access->place, value};
    VECTOR_PUSH(machine->arena, &recorder->trace.events, event);
    return memory_cell(machine->arena, &recorder->trace.memory, access->place.storage->key,
                       access->place.integer);
}

static Value record_load(Machine *machine, const Access *access) {
    Cell *cell = record_access((Recorder *)machine, EVENT_READ, access, value_of_integer(0));
    if (!cell)
        return value_of_integer(0);
    cell->mark = access->groups ? (int64_t)access->groups : 1;
    return runner_read(machine, cell, access->dtype);
}

static void record_store(Machine *machine, const Access *access, Value value) {
    Recorder *recorder = (Recorder *)machine;
    Cell *cell = record_access(recorder, EVENT_WRITE, access, value);
    if (!cell)
        return;
    cell->value = value;
    cell->dtype = access->dtype;
    cell->written_at = ++recorder->trace.effects;
}

static void record_emit(Machine *machine, Span span, const char *what, Value value) {
    Trace *trace = &((Recorder *)machine)->trace;
    if (strcmp(what, FAILED_ASSERTION) == 0) {
        machine->halted = true;
        return;
    }
    const Event event = {.kind = EVENT_EMIT, .span = span, .what = what, .value = value};
    VECTOR_PUSH(machine->arena, &trace->events, event);
    trace->effects++;
}

static bool record_trusts(Machine *machine, const Expr *expr, Value value) {
    (void)expr;
    machine->halted |= (value.doubts & DOUBT_UNDEFINED) != 0;
    return !machine->halted;
}

Trace trace_record(Arena *arena, const Trial *trial, const Function *source) {
    static const Observer OBSERVER = {
        .input = runner_input,
        .load = record_load,
        .store = record_store,
        .emit = record_emit,
        .trusts = record_trusts,
        .repeat = runner_repeat,
        .skip = runner_skip,
    };
    Recorder recorder = {.runner = runner_new(arena, trial, &OBSERVER)};
    Machine *machine = &recorder.runner.machine;
    machine->relayouts = trial->liberties.relayouts;
    machine->relayout_count = trial->liberties.relayout_count;
    machine_run(machine, source);

    Trace *trace = &recorder.trace;
    trace->cut = machine->halted;
    trace->too_large = !trial->sampled && (recorder.runner.too_large || machine->steps_left < 0);
    trace->used_inputs = machine->used_inputs;
    trace->steps = trial->steps - machine->steps_left;
    return *trace;
}
