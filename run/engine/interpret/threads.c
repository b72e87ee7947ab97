// What the threads of a block do together. They run in step, so a barrier has nobody to wait for:
// it checks that all are there, and begins a new epoch for races.c.
#include "run/engine/interpret/worker.h"

void begin_epoch(Worker *worker) {
    worker->epoch = ++worker->time;
    sparse_clear(&worker->co_writers);
}

static bool run_barrier(Worker *worker, const Instruction *barrier) {
    begin_epoch(worker);
    const LaneSet active = worker->active;
    if (!barrier->site || active.count == worker->lanes)
        return true;
    for (size_t lane = 0, i = 0; lane < worker->lanes; lane++) {
        if (i < active.count && active.items[i] == lane) {
            i++;
        } else if (worker->left[lane] != LEFT_BY_RETURN) {
            fault_divergence(worker, barrier->site, worker->first, lane);
            break;
        }
    }
    return true;
}

// The active lanes from the one at `start` to the end of its warp.
static LaneSet warp_from(LaneSet active, size_t start) {
    LaneSet warp = {active.items + start, 1};
    while (start + warp.count < active.count &&
           warp.items[warp.count] / WARP_SIZE == warp.items[0] / WARP_SIZE)
        warp.count++;
    return warp;
}

static bool run_warp_barrier(Worker *worker, const Instruction *barrier) {
    worker->time++;
    for (size_t start = 0; start < worker->active.count;) {
        const LaneSet warp = warp_from(worker->active, start);
        const size_t number = warp.items[0] / WARP_SIZE;
        worker->warp_epochs[number] = worker->time;
        start += warp.count;
        if (!barrier->site || warp.count == WARP_SIZE)
            continue;
        size_t missing = 0;
        while (missing < warp.count && warp.items[missing] % WARP_SIZE == missing)
            missing++;
        fault_divergence(worker, barrier->site, warp.items[0], number * WARP_SIZE + missing);
    }
    return true;
}

static bool run_shuffle(Worker *worker, const Instruction *shuffle) {
    const LaneSet active = worker->active;
    const Word *values = worker->words + shuffle->places[0],
               *sources = worker->words + shuffle->places[1];
    Word *result = worker->words + shuffle->place;
    const bool is_prefix = worker->end == active.count;
    const bool is_tainted =
        worker->flagged[shuffle->places[0]] || worker->flagged[shuffle->places[1]];
    uint16_t *takes_part = worker->kept;
    if (!is_prefix) {
        memset(takes_part, 0, worker->end * sizeof *takes_part);
        for (size_t i = 0; i < active.count; i++)
            takes_part[active.items[i]] = true;
    }
    worker->flagged[shuffle->place] = false;
    for (size_t i = 0; i < active.count; i++) {
        const size_t lane = active.items[i], source = (size_t)sources[lane].integer;
        const bool is_there = source < worker->end && (is_prefix || takes_part[source]);
        result[lane] = is_there ? values[source] : (Word){0};
        if (is_there && !is_tainted)
            continue;
        Taint taint = taint_in(worker, shuffle->sources[1], lane);
        if (!taint)
            taint = is_there ? taint_in(worker, shuffle->sources[0], source)
                             : taint_of(TAINT_NO_LANE, shuffle->site, 0);
        if (taint)
            flag_register(worker, shuffle)[lane] = taint;
    }
    return true;
}

static bool run_elect(Worker *worker, const Instruction *elect) {
    worker->flagged[elect->place] = false;
    for (size_t lane = worker->first; lane < worker->end; lane++)
        worker->words[elect->place + lane].integer = lane == worker->first;
    return true;
}

static bool run_ballot(Worker *worker, const Instruction *ballot) {
    worker->flagged[ballot->place] = false;
    for (size_t start = 0; start < worker->active.count;) {
        const LaneSet warp = warp_from(worker->active, start);
        int64_t bits = 0;
        for (size_t i = 0; i < warp.count; i++)
            bits |= word_in(worker, ballot->sources[0], warp.items[i]).integer
                    << warp.items[i] % WARP_SIZE;
        for (size_t i = 0; i < warp.count; i++)
            worker->words[ballot->place + warp.items[i]].integer = bits;
        start += warp.count;
    }
    return !worker->tainting || use_condition(worker, ballot);
}

static bool run_commit(Worker *worker, const Instruction *commit) {
    (void)commit;
    for (size_t i = 0; i < worker->active.count; i++)
        worker->groups[worker->active.items[i]]++;
    return true;
}

static void deliver(Worker *worker, const PendingCopy *copy) {
    const MemoryAccess *access = copy->instruction->access;
    WorkerMemory *own = &worker->memories[access->allocation->number];
    const size_t first = (size_t)copy->place >> own->unit;
    for (size_t unit = first; unit < first + (element_bytes(access->dtype) >> own->unit); unit++)
        if (own->states[unit] == STATE_TAINTED && taint_kind(own->taints[unit]) == TAINT_ON_ITS_WAY)
            own->states[unit] = own->generation;
    if (access->watch.lanes)
        restamp_write(worker, copy);
}

static bool run_await(Worker *worker, const Instruction *await) {
    uint16_t *waits = worker->kept;
    memset(waits, 0, worker->lanes * sizeof *waits);
    for (size_t i = 0; i < worker->active.count; i++)
        waits[worker->active.items[i]] = true;
    size_t still_pending = 0;
    for (size_t i = 0; i < worker->copy_count; i++) {
        const PendingCopy *copy = &worker->copies[i];
        const int64_t later_groups = (int64_t)(worker->groups[copy->lane] - copy->group);
        if (waits[copy->lane] &&
            later_groups > word_in(worker, await->sources[0], copy->lane).integer)
            deliver(worker, copy);
        else
            worker->copies[still_pending++] = *copy;
    }
    worker->copy_count = still_pending;
    return true;
}

Handler *thread_handler(const Instruction *instruction) {
    switch (instruction->opcode) {
    case OPCODE_BARRIER:
        return run_barrier;
    case OPCODE_WARP_BARRIER:
        return run_warp_barrier;
    case OPCODE_SHUFFLE:
        return run_shuffle;
    case OPCODE_ELECT:
        return run_elect;
    case OPCODE_BALLOT:
        return run_ballot;
    case OPCODE_COMMIT:
        return run_commit;
    default:
        return run_await;
    }
}
