// Puts findings into words, while the registers still say which element and which thread it was.
#include <inttypes.h>

#include "ir/layout/placement.h"
#include "run/engine/interpret/worker.h"

// A sum is never computed for a message's sake, but its addends are.
static int64_t value_in(const Worker *worker, const Instruction *value, size_t lane) {
    if (value->opcode != OPCODE_SUM && value->opcode != OPCODE_CONSTANT)
        return word_in(worker, value, lane).integer;
    uint64_t sum = (uint64_t)value->constant.integer;
    for (size_t i = 0; i < value->addend_count; i++)
        sum += (uint64_t)value_in(worker, value->addends[i].value, lane) *
               (uint64_t)value->addends[i].factor;
    return (int64_t)sum;
}

static const char *with_value(Worker *worker, const char *list, Text name, int64_t value) {
    return arena_format(&worker->arena, "%s%s%.*s = %" PRId64, list, *list ? ", " : "",
                        TEXT_ARGS(name), value)
        .bytes;
}

// Kernels list x first, and loops the outermost. An axis of extent 1 says nothing.
static const char *with_axes(Worker *worker, const char *list, const Grid *grid, bool threads,
                             uint64_t number) {
    const GridAxis *axes = threads ? grid->threads : grid->parts;
    const size_t count = threads ? grid->thread_axes : grid->part_axes;
    int64_t values[MOST_GRID_AXES] = {0};
    for (size_t i = count; i-- > 0;) {
        const uint64_t extent = (uint64_t)value_in(worker, axes[i].extent, 0);
        values[i] =
            (int64_t)(number % extent) + (axes[i].min ? value_in(worker, axes[i].min, 0) : 0);
        number /= extent;
    }
    for (size_t k = 0; k < count; k++) {
        const size_t i = grid->is_kernel ? count - 1 - k : k;
        if (value_in(worker, axes[i].extent, 0) > 1)
            list = with_value(worker, list, axes[i].name, values[i]);
    }
    return list;
}

static const char *with_counters(Worker *worker, const char *list, const LoopCounter *counter,
                                 size_t lane) {
    if (!counter)
        return list;
    return with_value(worker, with_counters(worker, list, counter->outer, lane), counter->name,
                      value_in(worker, counter->value, lane));
}

static const char *thread_text(Worker *worker, size_t lane) {
    const Instruction *parts = worker->parts;
    if (!parts || !parts->grid->is_kernel)
        return "";
    const char *blocks =
        with_axes(worker, "", parts->grid, false, (uint64_t)worker->words[parts->place].integer);
    return with_axes(worker, blocks, parts->grid, true, lane);
}

static const char *in_brackets(Worker *worker, const char *words) {
    return words && *words ? arena_format(&worker->arena, " (%s)", words).bytes : "";
}

// The message is set by the caller, who adds the thread to it.
static Fault *add_fault(Worker *worker, FaultKind kind, const Site *site, size_t lane) {
    worker->found[site->number] |= (uint8_t)(1U << kind);
    const char *thread = with_counters(worker, thread_text(worker, lane), site->counters, lane);
    const TimedFault timed = {{kind, site->span, .parameter = NO_PARAMETER,
                               .thread = *thread ? thread : NULL, .inputs = site->inputs},
                              worker->execution->launches,
                              worker->position,
                              worker->faults.count};
    VECTOR_PUSH(&worker->arena, &worker->faults, timed);
    return &worker->faults.items[worker->faults.count - 1].fault;
}

__attribute__((format(printf, 3, 4))) static void say(Worker *worker, Fault *fault,
                                                      const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Text words = arena_vformat(&worker->arena, format, arguments);
    va_end(arguments);
    fault->message =
        arena_format(&worker->arena, "%s%s", words.bytes, in_brackets(worker, fault->thread)).bytes;
}

static void set_buffer(Fault *fault, const Site *site) {
    fault->parameter = site->allocation->parameter;
    fault->scope = site->allocation->scope;
    fault->buffer = site->words;
}

static const char *element_text(Worker *worker, const Site *site, const int64_t *indices) {
    Arena *arena = &worker->arena;
    if (site->by_pointer)
        return arena_format(arena, "element %" PRId64 " of '%.*s'", indices[0],
                            TEXT_ARGS(site->words))
            .bytes;
    return arena_format(arena, "'%.*s%s'", TEXT_ARGS(site->words),
                        indices_text(arena, indices, site->rank))
        .bytes;
}

static const int64_t *values_in(Worker *worker, Instruction *const *values, size_t count,
                                size_t lane) {
    int64_t *numbers = ARENA_ARRAY(&worker->arena, int64_t, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = value_in(worker, values[i], lane);
    return numbers;
}

// Through a pointer, an element is counted from the start of the allocation.
static const char *set_element(Worker *worker, Fault *fault, const MemoryAccess *access,
                               size_t lane) {
    const Site *site = access->site;
    const int64_t flat = address_in(worker, access, lane) / (int64_t)element_bytes(site->dtype);
    set_buffer(fault, site);
    fault->rank = site->by_pointer ? 1 : site->rank;
    fault->element = site->by_pointer ? arena_copy(&worker->arena, &flat, sizeof flat)
                                      : values_in(worker, site->indices, site->rank, lane);
    return element_text(worker, site, fault->element);
}

// The same from an address alone, after the registers have moved on.
static const char *set_element_at(Worker *worker, Fault *fault, const Site *site, int64_t address) {
    int64_t number = address / ((int64_t)element_bytes(site->dtype) * site->dtype.lanes);
    set_buffer(fault, site);
    if (!site->by_pointer && !site->row_major)
        return arena_format(&worker->arena, "an element of '%.*s'", TEXT_ARGS(site->words)).bytes;
    const size_t rank = site->by_pointer ? 1 : site->rank;
    int64_t *indices = ARENA_ARRAY(&worker->arena, int64_t, rank);
    for (size_t axis = rank; axis-- > 0;) {
        indices[axis] = axis ? number % site->shape[axis]->low : number;
        number /= axis ? site->shape[axis]->low : 1;
    }
    fault->element = indices;
    fault->rank = rank;
    return element_text(worker, site, indices);
}

static const char *earlier_thread(Worker *worker, EarlierAccess earlier) {
    const WatchedLoop *loop = earlier.loop;
    if (!loop)
        return thread_text(worker, earlier.lane);
    size_t iteration = loop->count - 1;
    while (loop->starts[iteration] > earlier.time)
        iteration--;
    if (loop->owner->opcode == OPCODE_PARTS) {
        const Grid *grid = loop->owner->grid;
        const char *part =
            with_axes(worker, "", grid, false, part_at(&worker->execution->schedule, iteration));
        return with_axes(worker, part, grid, true, earlier.lane);
    }
    Word *counter = &worker->words[loop->owner->place];
    const Word now = *counter;
    counter->integer = (int64_t)iteration;
    const int64_t value = value_in(worker, loop->owner->counter->value, earlier.lane);
    *counter = now;
    return with_value(worker, thread_text(worker, earlier.lane), loop->owner->counter->name, value);
}

static const char *verb_of(const Site *site, bool writes) {
    return site->atomic ? "updated atomically" : writes ? "written" : "read";
}

void fault_race(Worker *worker, const MemoryAccess *access, size_t lane, EarlierAccess earlier) {
    Fault *fault = add_fault(worker, FAULT_RACE, access->site, lane);
    const Instruction *owner = earlier.loop ? earlier.loop->owner : NULL;
    const bool is_block = owner && owner->opcode == OPCODE_PARTS && owner->grid->is_kernel;
    const char *other = is_block ? "another block" : owner ? "another iteration" : "another thread";
    const char *gap =
        !owner && !worker->execution->program->implied_barriers ? ", with no barrier between" : "";
    const char *verb = verb_of(earlier.site, earlier.writes);
    fault->inputs |= earlier.site->inputs;
    fault->other_span = earlier.site->span;
    fault->other_thread = earlier_thread(worker, earlier);
    fault->message = arena_format(&worker->arena, "race on %s: it is %s here%s, and %s by %s%s",
                                  set_element(worker, fault, access, lane),
                                  verb_of(access->site, access->writes),
                                  in_brackets(worker, fault->thread), verb, other, gap)
                         .bytes;
    fault->note = arena_format(&worker->arena, "it is %s here%s", verb,
                               in_brackets(worker, fault->other_thread))
                      .bytes;
}

void fault_bounds(Worker *worker, const MemoryAccess *access, size_t lane) {
    const Site *site = access->site;
    Fault *fault = add_fault(worker, FAULT_BOUNDS, site, lane);
    const char *element = set_element(worker, fault, access, lane),
               *verb = verb_of(site, access->writes);
    const int64_t *shape = values_in(worker, site->shape, site->rank, lane);
    const int64_t address = address_in(worker, access, lane),
                  size = (int64_t)element_bytes(access->dtype);
    const bool is_stored = address >= 0 && address <= access->allocation->bytes - size;
    for (size_t axis = 0; site->has_checked_axes && axis < site->rank; axis++) {
        if (fault->element[axis] < 0 || fault->element[axis] >= shape[axis]) {
            say(worker, fault, "%s is %s out of bounds: the shape is %s", element, verb,
                indices_text(&worker->arena, shape, site->rank));
            return;
        }
    }
    if (!is_stored)
        say(worker, fault,
            "%s is %s out of bounds: it is at byte %" PRId64 " of '%.*s', which has %" PRId64,
            element, verb, address, TEXT_ARGS(access->allocation->name), access->allocation->bytes);
    else if (address % size != 0)
        say(worker, fault,
            "%s is %s at byte %" PRId64 " of '%.*s', which is not a multiple of its size", element,
            verb, address, TEXT_ARGS(access->allocation->name));
    else
        say(worker, fault, "%s is %s out of bounds of the buffer that it is matched to", element,
            verb);
}

void fault_taint(Worker *worker, const Site *site, size_t lane, Taint taint, TaintUse use) {
    const TaintKind kind = taint_kind(taint);
    const Site *origin = worker->execution->program->sites
                             .items[taint >> TAINT_ADDRESS_BITS & ((1U << TAINT_SITE_BITS) - 1)];
    const int64_t address = (int64_t)(taint & ((UINT64_C(1) << TAINT_ADDRESS_BITS) - 1));
    const FaultKind found = kind == TAINT_OVERFLOW     ? FAULT_OVERFLOW
                            : kind == TAINT_ON_ITS_WAY ? FAULT_RACE
                                                       : FAULT_UNWRITTEN;
    if (is_found(worker, site, found))
        return;
    Fault *fault = add_fault(worker, found, site, lane);
    const char *user =
        use == USE_CONDITION
            ? "this condition"
            : arena_format(&worker->arena, "%s '%.*s'",
                           use == USE_INDEX ? "an index of" : "the result", TEXT_ARGS(site->words))
                  .bytes;
    fault->other_span = origin->span;
    fault->inputs |= origin->inputs;
    if (kind == TAINT_OVERFLOW) {
        set_buffer(fault, site);
        say(worker, fault, "%s overflows %s", user, dtype_name(origin->dtype).text);
        fault->note = "the overflow is here";
    } else if (kind == TAINT_NO_LANE) {
        say(worker, fault, "%s uses a value from a thread that took no part in the exchange", user);
        fault->note = "the threads exchange values here";
    } else if (kind == TAINT_ON_ITS_WAY) {
        say(worker, fault,
            "race on %s: %s uses it, but it was read before its asynchronous copy was waited for",
            set_element_at(worker, fault, origin, address), user);
        fault->note = "the copy is started here";
    } else {
        say(worker, fault, "%s uses %s, which was never written", user,
            set_element_at(worker, fault, origin, address));
        fault->note = "it is read here";
    }
}

void fault_divergence(Worker *worker, const Site *site, size_t present, size_t absent) {
    if (is_found(worker, site, FAULT_DIVERGENCE))
        return;
    Fault *fault = add_fault(worker, FAULT_DIVERGENCE, site, present);
    const char *missing =
        absent < worker->lanes ? with_axes(worker, "", worker->parts->grid, true, absent) : NULL;
    fault->other_thread = missing;
    if (site->words.length == 0)
        say(worker, fault, "%s does not reach this barrier, but other threads of its block do",
            missing);
    else if (missing)
        say(worker, fault, "'T.%.*s' needs a whole warp, but %s does not reach it and others do",
            TEXT_ARGS(site->words), missing);
    else
        say(worker, fault, "'T.%.*s' needs a whole warp, but the block has %zu threads",
            TEXT_ARGS(site->words), worker->lanes);
}

void fault_plain(Worker *worker, FaultKind kind, const Site *site, size_t lane, uint64_t inputs) {
    if (is_found(worker, site, kind))
        return;
    Fault *fault = add_fault(worker, kind, site, lane);
    fault->inputs |= inputs;
    if (kind == FAULT_DIVISION)
        say(worker, fault, "integer division by zero");
    else if (kind == FAULT_ENDLESS)
        say(worker, fault, "this loop cannot end");
    else
        say(worker, fault, "the assertion fails%s%.*s", site->words.length ? ": " : "",
            TEXT_ARGS(site->words));
}
