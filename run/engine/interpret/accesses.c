// Loads, stores and atomics. The general way is a few short loops over the lanes: drop those that
// the guard or the bounds exclude, find the places, look for races, move the values, and check or
// set the states. shortcuts.c has shorter ways for the commonest.
#include "ir/float_format.h"
#include "run/engine/interpret/worker.h"

int64_t address_in(const Worker *worker, const MemoryAccess *access, size_t lane) {
    const int64_t varying = access->varying ? word_in(worker, access->varying, lane).integer : 0;
    return (int64_t)((uint64_t)uniform_address(worker, access) + (uint64_t)varying);
}

static Taint index_taint(const Worker *worker, const MemoryAccess *access, size_t lane) {
    const Instruction *parts[] = {access->uniform, access->varying, access->inside};
    Taint taint = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        taint = taint_in(worker, parts[i], lane) > taint ? taint_in(worker, parts[i], lane) : taint;
    return taint;
}

// Whether a lane goes on with an access whose address or guard may be tainted. A load from a place
// that is not known gives what is not known. A tainted guard taints the choice that it belongs to.
static bool passes_taints(Worker *worker, const Instruction *instruction, size_t lane) {
    const MemoryAccess *access = instruction->access;
    const Taint guard = taint_in(worker, access->guard, lane),
                index = index_taint(worker, access, lane);
    if (access->writes && guard)
        use_taint(worker, access->site, lane, guard, USE_CONDITION);
    if (access->guard && !word_in(worker, access->guard, lane).integer)
        return false;
    if (!access->writes && taint_kind(index > guard ? index : guard) == TAINT_UNKNOWN) {
        flag_register(worker, instruction)[instruction->varying ? lane : 0] =
            index > guard ? index : guard;
        return false;
    }
    if (index)
        use_taint(worker, access->site, lane, index, USE_INDEX);
    return !index;
}

// A load gives 0 in the lanes that are dropped.
static LaneSet narrow_lanes(Worker *worker, const Instruction *instruction, LaneSet lanes) {
    const MemoryAccess *access = instruction->access;
    const Instruction *guard = access->guard, *inside = access->inside;
    const bool tainted =
        worker->tainting &&
        (is_flagged(worker, guard) || is_flagged(worker, inside) ||
         is_flagged(worker, access->uniform) || is_flagged(worker, access->varying));
    if (!tainted && !guard && !inside)
        return lanes;
    LaneSet kept = {worker->kept, 0};
    for (size_t i = 0; i < lanes.count; i++) {
        const uint16_t lane = lanes.items[i];
        bool goes_on = tainted ? passes_taints(worker, instruction, lane)
                               : !guard || word_in(worker, guard, lane).integer;
        if (goes_on && inside && !word_in(worker, inside, lane).integer) {
            goes_on = false;
            if (!access->forgiving && !is_found(worker, access->site, FAULT_BOUNDS))
                fault_bounds(worker, access, lane);
        }
        if (goes_on)
            kept.items[kept.count++] = lane;
        else
            worker->words[instruction->place + (instruction->varying ? lane : 0)].integer = 0;
    }
    return kept;
}

static void place_in_copies(Worker *worker, const MemoryAccess *access, WorkerMemory *own,
                            LaneSet lanes) {
    const Allocation *allocation = access->allocation;
    const int shift = allocation->copies == ONE_PER_LANE   ? 0
                      : allocation->copies == ONE_PER_WARP ? 5
                                                           : 16;
    const int64_t within = (INT64_C(1) << own->granule) - 1;
    for (size_t i = 0; i < lanes.count; i++) {
        const size_t lane = lanes.items[i];
        const size_t copy =
            access->owner ? (size_t)word_in(worker, access->owner, lane).integer : lane >> shift;
        const int64_t address = worker->places[i];
        worker->places[i] = own->is_sparse
                                ? sparse_place(own, address, copy)
                                : (address & ~within) * allocation->copy_count +
                                      (int64_t)(copy << own->granule) + (address & within);
    }
}

static LocatedAccess locate(Worker *worker, const Instruction *instruction) {
    const MemoryAccess *access = instruction->access;
    WorkerMemory *own = &worker->memories[access->allocation->number];
    LaneSet lanes = worker->active;
    if (!instruction->varying && !is_watched(access))
        lanes.count = 1;
    worker->flagged[instruction->place] = false;
    lanes = narrow_lanes(worker, instruction, lanes);
    const uint64_t base = (uint64_t)uniform_address(worker, access);
    const Word *varying = worker->words + (access->varying ? access->varying->place : 0);
    const uint64_t counts = access->varying ? UINT64_MAX : 0;
    int64_t *places = worker->places;
    for (size_t i = 0; i < lanes.count; i++)
        places[i] = (int64_t)(base + ((uint64_t)varying[lanes.items[i]].integer & counts));
    if (own->is_sparse || access->allocation->copy_count > 1)
        place_in_copies(worker, access, own, lanes);
    for (size_t i = 0; own->lazy && i < lanes.count; i++)
        touch_pages(worker, own, (size_t)places[i], 1);
    return (LocatedAccess){own, lanes, places, element_bytes(access->dtype),
                           worker->hashing && access->decides_ending};
}

#define GATHER(Type, field, decode)                                                                \
    for (size_t i = 0; i < located->lanes.count; i++) {                                            \
        Type value;                                                                                \
        memcpy(&value, data + located->places[i], sizeof value);                                   \
        result[located->lanes.items[i] & lane_bits].field = decode(value);                         \
    }

static void gather_words(Word *result, size_t lane_bits, DType dtype,
                         const LocatedAccess *located) {
    const uint8_t *data = located->memory->data;
    if (dtype_equal(dtype, FLOAT32_DTYPE)) {
        GATHER(float, real, (double))
    } else if (dtype_equal(dtype, FLOAT16_DTYPE)) {
        GATHER(uint16_t, real, half_decode)
    } else if (dtype_equal(dtype, INT32_DTYPE)) {
        GATHER(int32_t, integer, (int64_t))
    } else if (dtype_equal(dtype, UINT32_DTYPE)) {
        GATHER(uint32_t, integer, (int64_t))
    } else if (dtype.code == DTYPE_UINT && dtype.bits == 16) {
        GATHER(uint16_t, integer, (int64_t))
    } else {
        for (size_t i = 0; i < located->lanes.count; i++)
            result[located->lanes.items[i] & lane_bits] =
                word_decode(dtype, load_bits(data + located->places[i], located->size));
    }
}

// Why the unit's value is not to be trusted, or 0.
static Taint taint_at(const Worker *worker, const MemoryAccess *access, const WorkerMemory *own,
                      size_t unit, size_t lane) {
    const bool is_sampled = own->oldest_valid > 1;
    if (state_is_valid(own->states[unit], own->oldest_valid))
        return 0;
    if (own->states[unit] == STATE_TAINTED && !is_sampled)
        return own->taints[unit];
    return taint_of(is_sampled ? TAINT_UNKNOWN : TAINT_UNWRITTEN, access->site,
                    address_in(worker, access, lane));
}

// What was never written reads as 0, whatever the worker's memory held before.
static void check_states(Worker *worker, const Instruction *instruction,
                         const LocatedAccess *located) {
    const WorkerMemory *own = located->memory;
    const size_t units = located->size >> own->unit;
    bool all_valid = true;
    for (size_t k = 0; k < units; k++)
        for (size_t i = 0; i < located->lanes.count; i++)
            all_valid &= state_is_valid(own->states[((size_t)located->places[i] >> own->unit) + k],
                                        own->oldest_valid);
    for (size_t i = 0; !all_valid && i < located->lanes.count; i++) {
        const size_t lane = located->lanes.items[i], at = instruction->varying ? lane : 0;
        for (size_t k = 0; k < units; k++) {
            const size_t unit = ((size_t)located->places[i] >> own->unit) + k;
            const Taint taint = taint_at(worker, instruction->access, own, unit, lane);
            if (taint)
                flag_register(worker, instruction)[at] = taint;
            if (taint && own->states[unit] != STATE_TAINTED)
                worker->words[instruction->place + at].integer = 0;
        }
    }
}

static void read_located(Worker *worker, const Instruction *instruction,
                         const LocatedAccess *located) {
    gather_words(worker->words + instruction->place, instruction->varying ? SIZE_MAX : 0,
                 instruction->dtype, located);
    if (located->memory->checks_states)
        check_states(worker, instruction, located);
}

bool execute_load(Worker *worker, const Instruction *load) {
    const LocatedAccess located = locate(worker, load);
    if (is_watched(load->access))
        watch_reads(worker, load->access, &located);
    read_located(worker, load, &located);
    return true;
}

static void encode_words(uint64_t *bits, const Word *values, DType dtype, LaneSet lanes) {
    if (dtype_equal(dtype, FLOAT32_DTYPE)) {
        for (size_t i = 0; i < lanes.count; i++) {
            const float value = (float)values[lanes.items[i]].real;
            bits[i] = load_bits(&value, sizeof value);
        }
    } else if (dtype_equal(dtype, FLOAT16_DTYPE)) {
        for (size_t i = 0; i < lanes.count; i++)
            bits[i] = half_encode(values[lanes.items[i]].real);
    } else if (dtype_is_float(dtype)) {
        for (size_t i = 0; i < lanes.count; i++)
            bits[i] = float_encode(dtype, values[lanes.items[i]].real);
    } else {
        for (size_t i = 0; i < lanes.count; i++)
            bits[i] = (uint64_t)values[lanes.items[i]].integer & (UINT64_MAX >> (64 - dtype.bits));
    }
}

static uint64_t mix(uint64_t place, uint64_t bits) {
    uint64_t hash = (place * UINT64_C(0x9e3779b97f4a7c15) ^ bits) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 29) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 32;
}

void write_element(Worker *worker, const LocatedAccess *located, size_t index, uint64_t bits) {
    uint8_t *bytes = located->memory->data + located->places[index];
    if (located->is_hashed) {
        const uint64_t place =
            (uint64_t)located->places[index] << 20 ^ located->memory->allocation->number;
        worker->digest += mix(place, bits) - mix(place, load_bits(bytes, located->size));
    }
    store_bits(bytes, located->size, bits);
}

static void set_state(WorkerMemory *own, int64_t place, size_t size, Taint taint) {
    const size_t first = (size_t)place >> own->unit;
    for (size_t unit = first; unit < first + (size >> own->unit); unit++) {
        own->states[unit] = taint ? STATE_TAINTED : own->generation;
        if (taint)
            taints_of(own)[unit] = taint;
    }
}

// The taint that memory keeps of a value. One that reaches a result is found there.
static Taint kept_taint(Worker *worker, const MemoryAccess *access, size_t lane, Taint taint) {
    const TaintKind kind = taint_kind(taint);
    if (!taint || kind == TAINT_OVERFLOW)
        return 0;
    if (access->allocation->parameter == NO_PARAMETER || kind == TAINT_UNKNOWN)
        return taint;
    use_taint(worker, access->site, lane, taint, USE_RESULT);
    return 0;
}

static void finish_writes(Worker *worker, const Instruction *store, const LocatedAccess *located) {
    WorkerMemory *own = located->memory;
    const int64_t *places = located->places;
    const size_t count = located->lanes.count;
    if (!worker->tainting && located->size >> own->unit == 1) {
        uint8_t *states = own->states;
        const uint8_t generation = own->generation;
        const int unit = own->unit;
        for (size_t i = 0; i < count; i++)
            states[places[i] >> unit] = generation;
    } else {
        for (size_t i = 0; i < count; i++) {
            const size_t lane = located->lanes.items[i];
            const Taint value = taint_in(worker, store->sources[0], lane),
                        old = taint_in(worker, store, lane);
            set_state(own, places[i], located->size,
                      kept_taint(worker, store->access, lane, value > old ? value : old));
        }
    }
    for (size_t i = 0; own->watched_place >= 0 && i < count; i++)
        if ((uint64_t)(own->watched_place - places[i]) < located->size)
            atomic_store(&worker->execution->watched, store->site);
}

static void store_located(Worker *worker, const Instruction *store, const LocatedAccess *located) {
    uint64_t *bits = worker->bits;
    encode_words(bits, worker->words + store->places[0], store->dtype, located->lanes);
    if (is_watched(store->access)) {
        watch_writes(worker, store->access, located, bits);
    } else if (located->size == sizeof(uint32_t) && !located->is_hashed) {
        uint8_t *data = located->memory->data;
        for (size_t i = 0, count = located->lanes.count; i < count; i++)
            store_bits(data + located->places[i], sizeof(uint32_t), bits[i]);
    } else {
        for (size_t i = 0; i < located->lanes.count; i++)
            write_element(worker, located, i, bits[i]);
    }
    finish_writes(worker, store, located);
}

bool execute_store(Worker *worker, const Instruction *store) {
    const LocatedAccess located = locate(worker, store);
    store_located(worker, store, &located);
    return !worker->tainting || !is_halted(worker);
}

// The value is there at once, but tainted until its thread has waited for it.
static bool run_copy_ahead(Worker *worker, const Instruction *copy) {
    const LocatedAccess located = locate(worker, copy);
    WorkerMemory *own = located.memory;
    store_located(worker, copy, &located);
    worker->copies =
        reserve_zeroed(worker->copies, &worker->copy_capacity,
                       worker->copy_count + located.lanes.count, sizeof *worker->copies);
    for (size_t i = 0; i < located.lanes.count; i++) {
        const uint16_t lane = located.lanes.items[i];
        if (own->states[located.places[i] >> own->unit] == STATE_TAINTED)
            continue;
        set_state(own, located.places[i], located.size,
                  taint_of(TAINT_ON_ITS_WAY, copy->site, address_in(worker, copy->access, lane)));
        worker->copies[worker->copy_count++] =
            (PendingCopy){copy, located.places[i], worker->groups[lane], lane};
    }
    return !is_halted(worker);
}

static bool run_atomic(Worker *worker, const Instruction *atomic) {
    const LocatedAccess located = locate(worker, atomic);
    if (is_watched(atomic->access))
        watch_writes(worker, atomic->access, &located, NULL);
    for (size_t i = 0; i < located.lanes.count; i++) {
        const LocatedAccess one = {located.memory,
                                   {located.lanes.items + i, 1},
                                   located.places + i,
                                   located.size,
                                   located.is_hashed};
        const size_t lane = one.lanes.items[0];
        read_located(worker, atomic, &one);
        const Word operands[3] = {word_in(worker, atomic, lane),
                                  word_in(worker, atomic->sources[0], lane)};
        bool overflowed;
        Word result = instruction_apply(atomic, operands, &overflowed);
        if (atomic->kind == EXPR_EQ)
            result = result.integer ? word_in(worker, atomic->sources[1], lane) : operands[0];
        write_element(worker, &one, 0, word_encode(atomic->dtype, result));
        finish_writes(worker, atomic, &one);
    }
    return !is_halted(worker);
}

static bool run_allocate(Worker *worker, const Instruction *allocate) {
    worker_memory_reset(&worker->memories[allocate->allocation->number]);
    return true;
}

Handler *access_handler(const Instruction *instruction) {
    if (instruction->opcode == OPCODE_ALLOCATE)
        return run_allocate;
    if (instruction->opcode == OPCODE_ATOMIC)
        return run_atomic;
    const Allocation *allocation = instruction->access->allocation;
    if (instruction->opcode == OPCODE_COPY_AHEAD && allocation->copies == ONE_PER_PART &&
        !is_kept_sparse(allocation))
        return run_copy_ahead;
    Handler *shortcut = shortcut_for(instruction);
    if (shortcut)
        return shortcut;
    return instruction->access->writes ? execute_store : execute_load;
}
