// Finds races from the order that the text guarantees, whatever order things were run in.
//
// A worker has a clock, and each unit of watched memory remembers when it was last written and
// read, by which lane and where. An earlier access is *concurrent* with the one at hand if another
// lane made it and no barrier has come since, or if it was made in an earlier iteration of a
// parallel loop that is still running.
//
// Parts need no clock between them. Each remembers its own accesses to the memory that all share,
// and when it ends, adds them to the footprints of the launch. Only if they clash there is the run
// repeated in order, with the parts as one more parallel loop, to learn who and where.
#include "run/engine/interpret/worker.h"

// A stamp is, from the top: the time, two marks, the site and the lane.
enum { LANE_BITS = 10, SITE_BITS = 16, TIME_SHIFT = LANE_BITS + SITE_BITS + 2 };

// A read is marked if a write came before it, and again if no barrier came between the two.
enum { MARK = 1 << (TIME_SHIFT - 1), EPOCH_MARK = 1 << (TIME_SHIFT - 2) };

static AccessStamp stamp_of(uint64_t time, const Site *site) {
    return time << TIME_SHIFT | (uint64_t)site->watched_number << LANE_BITS;
}

static size_t lane_of(AccessStamp stamp) {
    return stamp & ((1 << LANE_BITS) - 1);
}

static const Site *site_of(const Worker *worker, AccessStamp stamp) {
    return worker->execution->program->watched_sites
        .items[stamp >> LANE_BITS & ((1 << SITE_BITS) - 1)];
}

// One access, as all its lanes see it.
typedef struct {
    Worker *worker;
    const MemoryAccess *access;
    WorkerMemory *memory;
    AccessStamp now;    // but for the lane
    AccessStamp epoch;  // from here on, other lanes are concurrent
    AccessStamp oldest; // before this, nothing is
    ShadowChunk *chunk; // the last that was used
} RaceSearch;

static RaceSearch begin_search(Worker *worker, const MemoryAccess *access, WorkerMemory *memory) {
    const AccessStamp epoch = access->watch.lanes ? worker->epoch << TIME_SHIFT : UINT64_MAX;
    const AccessStamp loop =
        worker->loop_count ? worker->loops[0].starts[0] << TIME_SHIFT : UINT64_MAX;
    return (RaceSearch){worker, access,
                        memory, stamp_of(worker->time, access->site),
                        epoch,  epoch < loop ? epoch : loop,
                        NULL};
}

// The loop, deeper than `level`, in an earlier iteration of which the stamp was made; or NULL.
static const WatchedLoop *loop_below(const Worker *worker, uint32_t level, AccessStamp stamp,
                                     size_t lane) {
    const uint64_t time = stamp >> TIME_SHIFT;
    for (size_t i = 0; i < worker->loop_count; i++) {
        const WatchedLoop *loop = &worker->loops[i];
        if (time >= loop->starts[0] && time < loop->starts[loop->count - 1] &&
            (!loop->owner->per_thread || lane_of(stamp) == lane) && loop->owner->level > level)
            return loop;
    }
    return NULL;
}

static const WatchedLoop *loop_between(const RaceSearch *search, AccessStamp stamp, size_t lane) {
    return loop_below(search->worker, search->access->allocation->private_depth, stamp, lane);
}

// The same, with the loops that will give each iteration its own copy.
static const WatchedLoop *loop_carrying(const RaceSearch *search, AccessStamp stamp, size_t lane) {
    const Allocation *allocation = search->access->allocation;
    const uint32_t level = allocation->level < allocation->private_depth
                               ? allocation->level
                               : allocation->private_depth;
    return loop_below(search->worker, level, stamp, lane);
}

static inline bool is_other_lane(const RaceSearch *search, AccessStamp stamp, size_t lane) {
    const size_t other = lane_of(stamp);
    return stamp >= search->epoch && other != lane &&
           (other / WARP_SIZE != lane / WARP_SIZE ||
            stamp >> TIME_SHIFT >= search->worker->warp_epochs[lane / WARP_SIZE]);
}

static inline bool is_concurrent(const RaceSearch *search, AccessStamp stamp, size_t lane) {
    return stamp >= search->oldest &&
           (is_other_lane(search, stamp, lane) ||
            (search->worker->loop_count && loop_between(search, stamp, lane)));
}

static void found_race(const RaceSearch *search, size_t lane, AccessStamp stamp, bool writes) {
    Worker *worker = search->worker;
    if (!is_found(worker, search->access->site, FAULT_RACE))
        fault_race(worker, search->access, lane,
                   (EarlierAccess){site_of(worker, stamp), lane_of(stamp), writes,
                                   loop_carrying(search, stamp, lane), stamp >> TIME_SHIFT});
}

static ShadowChunk *shadow_chunk(WorkerMemory *memory, uint64_t number) {
    const size_t count = memory->index.count, at = sparse_number(&memory->index, number);
    memory->shadow =
        reserve_zeroed(memory->shadow, &memory->shadow_capacity, at + 1, sizeof *memory->shadow);
    ShadowChunk *chunk = &memory->shadow[at];
    if (at == count) {
        chunk->number = number;
        chunk->read = chunk->written = chunk->summed = 0;
        chunk->has_cells = false;
    }
    return chunk;
}

// Returns NULL if only the footprint is needed.
static RaceCell *shared_cell(RaceSearch *search, size_t unit) {
    const MemoryAccess *access = search->access;
    if (!search->chunk || search->chunk->number != unit / CHUNK_UNITS)
        search->chunk = shadow_chunk(search->memory, unit / CHUNK_UNITS);
    ShadowChunk *chunk = search->chunk;
    uint16_t *units = access->site->atomic ? &chunk->summed
                      : access->writes     ? &chunk->written
                                           : &chunk->read;
    *units |= (uint16_t)(1U << unit % CHUNK_UNITS);
    if (search->oldest == UINT64_MAX)
        return NULL;
    if (!chunk->has_cells)
        memset(chunk->cells, 0, sizeof chunk->cells);
    chunk->has_cells = true;
    return &chunk->cells[unit % CHUNK_UNITS];
}

static inline RaceCell *cell_of(RaceSearch *search, size_t unit) {
    return search->memory->cells ? &search->memory->cells[unit] : shared_cell(search, unit);
}

// In Worker.co_writers, it says that the lane has written the unit's value in this epoch.
static uint64_t co_writer_key(const RaceSearch *search, size_t unit, size_t lane) {
    return ((uint64_t)search->access->allocation->number << TAINT_ADDRESS_BITS ^ unit)
               << LANE_BITS |
           lane;
}

// A thread or an iteration may read what it has itself written, though others wrote the same.
static void check_read(const RaceSearch *search, const RaceCell *cell, size_t unit, size_t lane) {
    const AccessStamp writes[] = {cell->write, cell->other_write};
    const RaceWatch watch = search->access->watch;
    if ((watch.iterations || watch.parts) && loop_carrying(search, cell->write, lane))
        found_race(search, lane, cell->write, true);
    for (size_t i = 0; i < COUNT_OF(writes); i++) {
        if (!is_concurrent(search, writes[i], lane))
            continue;
        const bool is_own =
            is_other_lane(search, writes[i], lane)
                ? sparse_has(&search->worker->co_writers, co_writer_key(search, unit, lane))
                : !loop_between(search, cell->write, lane);
        if (!is_own || site_of(search->worker, writes[i])->atomic)
            found_race(search, lane, writes[i], true);
    }
}

static void record_read(const RaceSearch *search, RaceCell *cell, size_t unit, size_t lane) {
    const bool follows_write = cell->write >= search->oldest;
    if (follows_write)
        check_read(search, cell, unit, lane);
    const AccessStamp marks =
        (follows_write ? MARK : 0) | (cell->write >= search->epoch ? EPOCH_MARK : 0);
    if (cell->read >= search->oldest && !is_concurrent(search, cell->other_read, lane) &&
        ((marks & ~cell->read) || is_concurrent(search, cell->read, lane))) {
        if (cell->other_read >= search->oldest && !(cell->other_read & MARK) &&
            cell->replaced < search->oldest)
            cell->replaced = cell->other_read | MARK;
        cell->other_read = cell->read;
    }
    cell->read = search->now | lane | marks;
}

void watch_reads(Worker *worker, const MemoryAccess *access, const LocatedAccess *located) {
    if (access->needs_no_record && located->memory->written_at < worker->epoch)
        return;
    RaceSearch search = begin_search(worker, access, located->memory);
    const int shift = located->memory->unit;
    for (size_t k = 0; k < located->size >> shift; k++) {
        for (size_t i = 0; i < located->lanes.count; i++) {
            const size_t unit = ((size_t)located->places[i] >> shift) + k;
            RaceCell *cell = cell_of(&search, unit);
            if (cell)
                record_read(&search, cell, unit, located->lanes.items[i]);
        }
    }
}

// Returns a concurrent write, or 0.
static AccessStamp check_against_writes(const RaceSearch *search, const RaceCell *cell, size_t lane,
                                        bool is_same) {
    const AccessStamp writes[] = {cell->other_write, cell->write};
    AccessStamp rival = 0;
    for (size_t i = 0; i < COUNT_OF(writes); i++) {
        if (!is_concurrent(search, writes[i], lane))
            continue;
        rival = writes[i];
        const bool is_harmless =
            site_of(search->worker, rival)->atomic ? search->access->site->atomic : is_same;
        if (!is_harmless)
            found_race(search, lane, rival, true);
    }
    if (is_concurrent(search, cell->replaced, lane))
        found_race(search, lane, cell->replaced, !(cell->replaced & MARK));
    return rival;
}

// To write again what another has written does not race with a read that came after that write:
// either the reader had written the value too, or the read has been found to race already. Nor does
// it to repeat a write that came after the read, and so was held against it.
static void check_write(const RaceSearch *search, RaceCell *cell, size_t unit, size_t lane,
                        bool is_same) {
    const AccessStamp rival = check_against_writes(search, cell, lane, is_same);
    const AccessStamp reads[] = {cell->read, cell->other_read};
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        if (!is_concurrent(search, reads[i], lane))
            continue;
        const AccessStamp mark = is_other_lane(search, reads[i], lane) ? EPOCH_MARK : MARK;
        const bool repeats =
            is_same && (rival || cell->write >> TIME_SHIFT > reads[i] >> TIME_SHIFT);
        if (!repeats || !(reads[i] & mark))
            found_race(search, lane, reads[i], false);
    }
    if (is_same && rival >= search->epoch &&
        !search->worker->execution->program->implied_barriers) {
        sparse_number(&search->worker->co_writers, co_writer_key(search, unit, lane_of(rival)));
        sparse_number(&search->worker->co_writers, co_writer_key(search, unit, lane));
    }
    if (rival == cell->write)
        cell->other_write = cell->write;
    else if (!rival && !is_same && cell->write >= search->oldest &&
             !site_of(search->worker, cell->write)->atomic)
        cell->replaced = cell->write;
}

void watch_writes(Worker *worker, const MemoryAccess *access, const LocatedAccess *located,
                  const uint64_t *bits) {
    located->memory->written_at = worker->time;
    RaceSearch search = begin_search(worker, access, located->memory);
    const int shift = located->memory->unit;
    for (size_t i = 0; i < located->lanes.count; i++) {
        const size_t first = (size_t)located->places[i] >> shift, lane = located->lanes.items[i];
        const uint8_t *old = located->memory->data + located->places[i];
        for (size_t unit = first; unit < first + (located->size >> shift); unit++) {
            RaceCell *cell = cell_of(&search, unit);
            if (!cell)
                continue;
            if (cell->write >= search.oldest || cell->read >= search.oldest)
                check_write(&search, cell, unit, lane,
                            bits && load_bits(old, located->size) == bits[i]);
            cell->write = search.now | lane;
        }
        if (bits)
            write_element(worker, located, i, bits[i]);
    }
}

void restamp_write(Worker *worker, const PendingCopy *copy) {
    const MemoryAccess *access = copy->instruction->access;
    WorkerMemory *own = &worker->memories[access->allocation->number];
    const size_t first = (size_t)copy->place >> own->unit;
    own->written_at = worker->time;
    for (size_t unit = first; unit < first + (element_bytes(access->dtype) >> own->unit); unit++)
        own->cells[unit].write = stamp_of(worker->time, access->site) | copy->lane;
}

void begin_watched_loop(Worker *worker, const Instruction *owner) {
    WatchedLoop *loop = &worker->loops[worker->loop_count++];
    loop->owner = owner;
    loop->count = 0;
}

void begin_iteration(Worker *worker) {
    WatchedLoop *loop = &worker->loops[worker->loop_count - 1];
    loop->starts =
        reserve_zeroed(loop->starts, &loop->capacity, loop->count + 1, sizeof *loop->starts);
    loop->starts[loop->count++] = ++worker->time;
}

void end_watched_loop(Worker *worker) {
    if (--worker->loop_count > 0 || worker->parts)
        return;
    for (size_t i = 0; i < worker->execution->program->allocations.count; i++)
        if (worker->memories[i].memory)
            sparse_clear(&worker->memories[i].index);
}

// A footprint is the number of the launch, and the units that were read, written and summed.
static bool add_footprint(atomic_uint_fast64_t *footprint, uint64_t launch,
                          const ShadowChunk *chunk) {
    uint_fast64_t before = atomic_load_explicit(footprint, memory_order_relaxed);
    uint64_t others;
    do {
        others = before >> 48 == launch ? before : launch << 48;
    } while (!atomic_compare_exchange_weak(footprint, &before,
                                           others | chunk->read | (uint64_t)chunk->written << 16 |
                                               (uint64_t)chunk->summed << 32));
    const uint16_t read = (uint16_t)others, written = (uint16_t)(others >> 16),
                   summed = (uint16_t)(others >> 32);
    return !(chunk->written & (read | written | summed)) && !(chunk->read & (written | summed)) &&
           !(chunk->summed & (read | written));
}

bool retire_part(Worker *worker, const Instruction *parts) {
    const uint64_t launch = worker->execution->launches & UINT16_MAX;
    bool apart = true;
    for (size_t i = 0; i < parts->grid->stored.count; i++) {
        WorkerMemory *own = &worker->memories[parts->grid->stored.items[i]->number];
        atomic_uint_fast64_t *footprints =
            (atomic_uint_fast64_t *)(void *)own->memory->footprints->bytes;
        for (size_t k = 0; parts->parallel && k < own->index.count; k++)
            apart &= add_footprint(&footprints[own->shadow[k].number], launch, &own->shadow[k]);
        sparse_clear(&own->index);
    }
    return apart;
}
