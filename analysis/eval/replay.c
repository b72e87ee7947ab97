// Runs the result against the trace of the source. Writes and emitted values must come in the same
// order, to the same places, with the same values. Reads are freer, since substituting and
// simplifying may repeat, move or drop one: the result may read any place that the source read, and
// a wrong one among those shows in the value that it goes on to write.
//
// The result's memory is kept under the source's addresses, so made-up data is the same for both.
#include <inttypes.h>

#include "analysis/eval/tenancy.h"
#include "analysis/eval/trace.h"

#define OTHER_GROUPS                                                                               \
    "the result divides an address among the groups of axes otherwise than the source"

typedef struct {
    Runner runner;
    const Trace *trace;
    const Function *function;
    size_t next;   // the event of the effect that is due
    Memory memory; // marks a place with 1 + `next` while the source reads it on the way there
    VECTOR(const Event *) strangers; // first reads of allocations that have no host yet
    Verdict verdict;
} Replay;

static const Event *due(const Replay *replay) {
    return replay->next < replay->trace->events.count ? &replay->trace->events.items[replay->next]
                                                      : NULL;
}

static void differ(Replay *replay, Span span, const char *difference) {
    Machine *machine = &replay->runner.machine;
    if (!difference || machine->halted)
        return;
    machine->halted = true;
    replay->verdict.span = span;
    replay->verdict.difference = arena_format(machine->arena, "%s%s", difference,
                                              machine_situation(machine, UINT32_MAX, NULL))
                                     .bytes;
}

static const char *place_text(Arena *arena, Value place, DType dtype) {
    const Buffer *owner = place.storage->buffer;
    const bool in_elements = dtype.bits > 0 && place.integer % dtype.bits == 0 &&
                             (!owner || dtype_equal(owner->dtype, dtype));
    return arena_format(arena, "%s %" PRId64 " of '%.*s'", in_elements ? "element" : "byte",
                        place.integer / (in_elements ? dtype.bits : 8),
                        TEXT_ARGS(place.storage->name))
        .bytes;
}

static const char *value_text(Arena *arena, Value value) {
    if (value.kind == VALUE_POINTER)
        return arena_format(arena, "the address of %s", place_text(arena, value, VOID_DTYPE)).bytes;
    return value.kind == VALUE_REAL ? arena_format(arena, "%.9g", value.real).bytes
                                    : arena_format(arena, "%" PRId64, value.integer).bytes;
}

static const char *event_text(Arena *arena, const Event *event) {
    if (!event)
        return "does nothing more";
    const char *value = value_text(arena, event->value);
    if (event->kind != EVENT_EMIT) {
        const char *place = place_text(arena, event->place, event->dtype);
        return event->kind == EVENT_READ
                   ? arena_format(arena, "reads %s", place).bytes
                   : arena_format(arena, "writes %s to %s", value, place).bytes;
    }
    if (strcmp(event->what, FAILED_ASSERTION) == 0)
        return "fails an assertion";
    return arena_format(arena, "passes %s to '%s'", value, event->what).bytes;
}

static void differ_from_due(Replay *replay, const Event *actual) {
    Arena *arena = replay->runner.machine.arena;
    const Event *expected = due(replay);
    const Span span = expected ? expected->span : replay->function->span;
    differ(replay, span,
           arena_format(arena, "the source %s, but the result %s", event_text(arena, expected),
                        event_text(arena, actual))
               .bytes);
}

// Takes note of the source's reads up to its next effect. A trace that was cut ends at its last.
static void advance(Replay *replay) {
    Machine *machine = &replay->runner.machine;
    const size_t start = replay->next;
    while (due(replay) && due(replay)->kind == EVENT_READ)
        replay->next++;
    if (!due(replay) && replay->trace->cut) {
        machine->halted = true;
        return;
    }
    for (size_t i = start; i < replay->next; i++) {
        const Event *read = &replay->trace->events.items[i];
        Storage *storage = read->place.storage;
        memory_cell(machine->arena, &replay->memory, storage->key, read->place.integer)->mark =
            (int64_t)replay->next + 1;
        if (storage->allocated && !storage->note) {
            tenant_of(machine->arena, storage);
            VECTOR_PUSH(machine->arena, &replay->strangers, read);
        }
    }
}

// Whether a pointer of the source and one of the result name one place.
static bool same_place(Replay *replay, Span span, Value expected, Value actual) {
    Machine *machine = &replay->runner.machine;
    if (!expected.storage->allocated || !actual.storage->allocated)
        return expected.storage->key == actual.storage->key && expected.integer == actual.integer;
    const Tenant *tenant = tenant_of(machine->arena, expected.storage);
    if (!tenant->host)
        differ(replay, span,
               tenant_move_in(machine, expected, actual,
                              replay->runner.trial->liberties.shares_storage));
    return tenant->host == actual.storage &&
           checked_add(expected.integer, tenant->distance) == actual.integer;
}

// Where the source has an undefined value, any will do.
static bool same_value(Replay *replay, Span span, Value expected, Value actual) {
    if (expected.doubts & DOUBT_UNDEFINED)
        return true;
    if (expected.kind != VALUE_POINTER || actual.kind != VALUE_POINTER)
        return (expected.kind == VALUE_POINTER) == (actual.kind == VALUE_POINTER) &&
               value_hash(expected) == value_hash(actual);
    if (!same_place(replay, span, expected, actual))
        return false;
    if (expected.storage->allocated) {
        Machine *machine = &replay->runner.machine;
        Tenant *tenant = tenant_of(machine->arena, expected.storage);
        differ(replay, span, tenant_read(machine, tenant, 0));
        differ(replay, span, tenant_write(machine, tenant));
        tenant->escaped = true;
    }
    return true;
}

// Lowering widens an index where constant extents need it, and leaves symbolic ones to the caller.
static bool is_sound(Replay *replay, Span span, Value value) {
    if (!(value.doubts & DOUBT_UNDEFINED))
        return true;
    Machine *machine = &replay->runner.machine;
    const Overflow *overflow = value_overflow(value);
    if (overflow && (overflow->left.symbols | overflow->right.symbols))
        machine->halted = true;
    else if (overflow)
        differ(replay, span,
               arena_format(machine->arena, "the result computes %" PRId64 " in 32 bits",
                            overflow->exact)
                   .bytes);
    else
        differ(replay, span, "the result overflows or divides by zero where the source does not");
    return false;
}

static bool is_inside(Replay *replay, const Access *access) {
    const Span span = access->expr->span;
    if (!is_sound(replay, span, value_resting_on(access->basis, access->window->basis)) ||
        !is_sound(replay, span, access->place))
        return false;
    Arena *arena = replay->runner.machine.arena;
    const Excursion *excursion = &access->excursion;
    if (excursion->window)
        differ(replay, span,
               arena_format(arena,
                            "the result has the index %" PRId64 " where '%.*s' has extent %" PRId64,
                            excursion->index.integer, TEXT_ARGS(excursion->window->buffer->name),
                            excursion->window->placement.shape[excursion->axis])
                   .bytes);
    else if (leaves_storage(access))
        differ(replay, span,
               arena_format(arena, "the result touches %s, which is outside that allocation",
                            place_text(arena, access->place, access->dtype))
                   .bytes);
    replay->verdict.accesses++;
    return !replay->runner.machine.halted;
}

static bool source_reads(const Replay *replay, uint64_t storage, int64_t bit, bool now) {
    const Cell *cell = memory_find(now ? &replay->memory : &replay->trace->memory, storage, bit);
    return cell && (now ? cell->mark == (int64_t)replay->next + 1 : cell->mark != 0);
}

static Tenant *find_tenant(Replay *replay, Value place, bool now) {
    Machine *machine = &replay->runner.machine;
    const Host *host = host_of(machine->arena, place.storage);
    for (size_t i = host->tenants.count; i-- > 0 && machine_spend(machine, 1);) {
        Tenant *tenant = host->tenants.items[i];
        if (source_reads(replay, tenant->storage->key, place.integer - tenant->distance, now))
            return tenant;
    }
    return NULL;
}

// An allocation that is read before it is written is met here. Of those that would fit, the one
// with the same name is the likeliest, and then the earliest that the source is reading now.
static Tenant *admit_stranger(Replay *replay, const Access *access, bool now) {
    Machine *machine = &replay->runner.machine;
    const bool may_share = replay->runner.trial->liberties.shares_storage;
    const Event *best = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < replay->strangers.count; i++) {
        const Event *read = replay->strangers.items[i];
        const Storage *storage = read->place.storage;
        if (((const Tenant *)storage->note)->host)
            continue;
        replay->strangers.items[kept++] = read;
        const int64_t bit = may_share ? read->place.integer : access->place.integer;
        const bool is_namesake = text_equal(storage->name, access->window->buffer->name) &&
                                 !(best && text_equal(storage->name, best->place.storage->name));
        if (dtype_equal(read->dtype, access->dtype) && (!best || is_namesake) &&
            source_reads(replay, storage->key, bit, now))
            best = read;
    }
    machine_spend(machine, (int64_t)kept);
    replay->strangers.count = kept;
    if (!best)
        return NULL;
    differ(replay, best->span, tenant_move_in(machine, best->place, access->place, may_share));
    return best->place.storage->note;
}

static Tenant *reader_of(Replay *replay, const Access *access) {
    Tenant *tenant = find_tenant(replay, access->place, true);
    const bool may_share = replay->runner.trial->liberties.shares_storage;
    const bool has_room =
        may_share ||
        host_of(replay->runner.machine.arena, access->place.storage)->tenants.count == 0;
    if (!tenant && has_room)
        tenant = admit_stranger(replay, access, true);
    if (!tenant)
        tenant = find_tenant(replay, access->place, false);
    return tenant || !has_room ? tenant : admit_stranger(replay, access, false);
}

static Value replay_load(Machine *machine, const Access *access) {
    Replay *replay = (Replay *)machine;
    if (!is_inside(replay, access))
        return value_of_integer(0);
    const Tenant *tenant = access->place.storage->allocated ? reader_of(replay, access) : NULL;
    const uint64_t key = tenant ? tenant->storage->key : access->place.storage->key;
    const int64_t bit = access->place.integer - (tenant ? tenant->distance : 0);
    if (!tenant && (access->place.storage->allocated || !source_reads(replay, key, bit, false))) {
        const char *place = place_text(machine->arena, access->place, access->dtype);
        differ(replay, due(replay) ? due(replay)->span : access->expr->span,
               arena_format(machine->arena, "the result reads %s, which the source does not", place)
                   .bytes);
        return value_of_integer(0);
    }
    const Cell *cell = memory_cell(machine->arena, &replay->memory, key, bit);
    if (tenant)
        differ(replay, access->expr->span, tenant_read(machine, tenant, cell->written_at));
    const Cell *original = memory_find(&replay->trace->memory, key, bit);
    if (original->mark > 1 && (uint64_t)original->mark != access->groups)
        differ(replay, access->expr->span, OTHER_GROUPS);
    return runner_read(machine, cell, access->dtype);
}

static void replay_store(Machine *machine, const Access *access, Value value) {
    Replay *replay = (Replay *)machine;
    if (!is_inside(replay, access))
        return;
    const Event *expected = due(replay);
    if (!expected || expected->kind != EVENT_WRITE ||
        !dtype_equal(expected->dtype, access->dtype) ||
        !same_place(replay, expected->span, expected->place, access->place) ||
        !same_value(replay, expected->span, expected->value, value)) {
        differ_from_due(replay,
                        &(Event){EVENT_WRITE, access->dtype, .place = access->place, value});
        return;
    }
    if (expected->groups && expected->groups != access->groups)
        differ(replay, expected->span, OTHER_GROUPS);
    Storage *storage = expected->place.storage;
    if (storage->allocated)
        differ(replay, expected->span, tenant_write(machine, tenant_of(machine->arena, storage)));

    Cell *cell =
        memory_cell(machine->arena, &replay->memory, storage->key, expected->place.integer);
    cell->value = value.kind == VALUE_POINTER ? value : expected->value;
    cell->dtype = access->dtype;
    cell->written_at = machine->clock + 1;
    replay->next++;
    advance(replay);
}

static void replay_emit(Machine *machine, Span span, const char *what, Value value) {
    Replay *replay = (Replay *)machine;
    const Event *expected = due(replay);
    if (!expected || expected->kind != EVENT_EMIT || strcmp(expected->what, what) != 0 ||
        !same_value(replay, span, expected->value, value)) {
        differ_from_due(replay, &(Event){.kind = EVENT_EMIT, .what = what, .value = value});
        return;
    }
    replay->next++;
    advance(replay);
}

static bool replay_trusts(Machine *machine, const Expr *expr, Value value) {
    return is_sound((Replay *)machine, expr->span, value);
}

Verdict trace_replay(Arena *arena, const Trial *trial, const Trace *trace, const Function *result) {
    static const Observer OBSERVER = {
        .input = runner_input,
        .load = replay_load,
        .store = replay_store,
        .emit = replay_emit,
        .trusts = replay_trusts,
        .repeat = runner_repeat,
        .skip = runner_skip,
    };
    // Flat indices can be much longer than those that they replace.
    enum { STEP_RATIO = 32, SPARE_STEPS = 1 << 16 };
    const int64_t steps = STEP_RATIO * trace->steps + SPARE_STEPS;
    Replay replay = {runner_new(arena, trial, &OBSERVER), trace, result, .next = 0};
    Machine *machine = &replay.runner.machine;
    machine->steps_left = steps;
    advance(&replay);
    machine_run(machine, result);
    if (due(&replay))
        differ_from_due(&replay, NULL);
    replay.verdict.cut = machine->halted;
    replay.verdict.steps = steps - machine->steps_left;
    return replay.verdict;
}
