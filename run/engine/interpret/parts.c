// Runs the parts of a launch. The first is run alone, which tells what a part costs, and so whether
// the rest fit in the budget and whether they are worth more threads. Parts that touch no memory in
// common give the same results in any order; if they do, the run is repeated with them in order.
#include "ir/support/checked.h"
#include "ir/support/stack.h"
#include "run/engine/interpret/worker.h"

enum {
    FEWEST_SAMPLES = 2,
    STEPS_FOR_A_HELPER = 2000000, // less is not worth a thread
    STEPS_IN_A_BATCH = 200000,
    STEPS_FOR_A_PAGE = 20000, // to fill a page of a result, and to compare it afterwards
};

static uint64_t greatest_divisor(uint64_t a, uint64_t b) {
    return b == 0 ? a : greatest_divisor(b, a % b);
}

// The first, the last, and then steps of the golden ratio from a seeded start, which spread evenly.
uint64_t part_at(const PartSchedule *schedule, uint64_t position) {
    if (schedule->count == schedule->total || position == 0)
        return position;
    if (position == 1)
        return schedule->total - 1;
    __extension__ typedef unsigned __int128 Wide;
    return 1 + (uint64_t)((schedule->first + (Wide)(position - 2) * schedule->stride) %
                          (schedule->total - 2));
}

static void take_sample(PartSchedule *schedule, uint64_t count, uint64_t seed) {
    const uint64_t inner = schedule->total - 2;
    schedule->count = count;
    schedule->first = (seed * UINT64_C(0x9e3779b97f4a7c15) >> 8) % inner;
    schedule->stride = (uint64_t)((double)inner * 0.6180339887) + 1;
    while (greatest_divisor(schedule->stride, inner) != 1)
        schedule->stride++;
}

static bool run_part(Worker *worker, uint64_t position) {
    const PartSchedule *schedule = &worker->execution->schedule;
    const Instruction *parts = schedule->owner;
    const Grid *grid = parts->grid;
    worker->position = position;
    worker->words[parts->place].integer = (int64_t)part_at(schedule, position);
    worker->copy_count = 0;
    for (size_t i = 0; i < grid->fresh.count; i++)
        if (grid->fresh.items[i]->copies != ONE_FOR_ALL)
            worker_memory_reset(&worker->memories[grid->fresh.items[i]->number]);
    if (schedule->is_watched)
        begin_iteration(worker);
    begin_epoch(worker);
    worker->steps += parts->steps;
    if (!execute_body(worker, parts->bodies[0]) ||
        (worker->steps >= worker->next_poll && !poll_run(worker, parts)))
        return false;
    return worker->loop_count > 0 || retire_part(worker, parts) || halt_run(worker, HALT_RETRY);
}

static void run_batches(Worker *worker) {
    Execution *execution = worker->execution;
    PartSchedule *schedule = &execution->schedule;
    while (!is_halted(worker)) {
        const uint64_t first = atomic_fetch_add(&schedule->next, schedule->batch),
                       steps = worker->steps;
        if (first >= schedule->count)
            break;
        for (uint64_t i = first; i < first + schedule->batch && i < schedule->count; i++)
            if (!run_part(worker, i))
                break;
        if (worker != execution->workers[0])
            atomic_fetch_add(&execution->helpers_steps, worker->steps - steps);
    }
}

static void *run_guarded(void *argument) {
    ON_OUT_OF_MEMORY {
        halt_run(argument, HALT_NO_MEMORY);
        return NULL;
    }
    run_batches(argument);
    return NULL;
}

// A helper starts where the caller's worker stands.
static void brief_helper(Worker *helper, const Worker *host) {
    const Program *program = host->execution->program;
    memcpy(helper->words, host->words, program->words * sizeof *host->words);
    memcpy(helper->flagged, host->flagged, program->words * sizeof *host->flagged);
    if (host->tainting)
        memcpy(helper->taints, host->taints, program->words * sizeof *host->taints);
    helper->tainting = host->tainting;
    helper->lanes = host->lanes;
    helper->parts = host->parts;
    set_active(helper, (LaneSet){helper->all, host->lanes});
    for (size_t i = 0; i < program->allocations.count; i++) {
        if (host->memories[i].memory) {
            helper->memories[i].generation = host->memories[i].generation;
            helper->memories[i].oldest_valid = host->memories[i].oldest_valid;
        }
    }
}

// A thread that cannot be started leaves its share to the others.
static void share_out(Worker *host, size_t wanted) {
    Execution *execution = host->execution;
    while (execution->worker_count < wanted)
        worker_new(execution);
    pthread_t threads[MOST_WORKERS];
    size_t started = 0;
    for (size_t i = 1; i < wanted; i++) {
        brief_helper(execution->workers[i], host);
        started += start_thread(&threads[started], run_guarded, execution->workers[i]) == 0;
    }
    run_guarded(host);
    for (size_t i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    int halt = atomic_load(&execution->halt);
    if (halt == HALT_STOPPED || halt == HALT_BLIND)
        atomic_store(&execution->halt, HALT_RETRY);
}

static void run_rest(Worker *worker, uint64_t cost) {
    Execution *execution = worker->execution;
    const RunRequest *request = execution->request;
    PartSchedule *schedule = &execution->schedule;
    const uint64_t spent = worker->steps + atomic_load(&execution->helpers_steps);
    const uint64_t affordable =
        request->budget > spent ? (request->budget - spent) / 2 / cost + 1 : 0;
    if (request->budget && affordable < schedule->total && schedule->total > FEWEST_SAMPLES)
        take_sample(schedule, affordable > FEWEST_SAMPLES ? affordable : FEWEST_SAMPLES,
                    request->seed);
    schedule->batch = STEPS_IN_A_BATCH / cost + 1;
    atomic_store(&schedule->next, 1);

    const double work = (double)(schedule->count - 1) * (double)cost;
    size_t jobs = request->jobs < MOST_WORKERS ? request->jobs : MOST_WORKERS;
    while (jobs > 1 && (jobs >= schedule->count || work < (double)(jobs - 1) * STEPS_FOR_A_HELPER))
        jobs--;
    if (jobs > 1 && !execution->in_order && !schedule->owner->grid->in_order &&
        !worker->loop_count && !worker->hashing)
        share_out(worker, jobs);
    else
        run_batches(worker);
}

// What a skipped part may have written is not known; nor is any sum that it may have added to.
static void forget_skipped(Worker *worker, const Grid *grid) {
    for (size_t i = 0; i < grid->summed.count; i++)
        begin_generation(&worker->memories[grid->summed.items[i]->number]);
    for (size_t i = 0; i < grid->stored.count; i++) {
        WorkerMemory *own = &worker->memories[grid->stored.items[i]->number];
        own->oldest_valid = own->generation;
    }
}

bool run_parts(Worker *worker, const Instruction *parts) {
    Execution *execution = worker->execution;
    const Grid *grid = parts->grid;
    const int64_t total = worker->words[parts->places[0]].integer;
    if ((worker->tainting && !use_condition(worker, parts)) ||
        !affords(worker, parts, execution->request->budget || total < 0 ? 1 : (uint64_t)total))
        return false;
    if (total <= 0)
        return true;
    PartSchedule *schedule = &execution->schedule;
    schedule->owner = parts;
    schedule->count = schedule->total = (uint64_t)total;
    schedule->is_watched =
        parts->parallel && (execution->in_order || grid->always_watched || worker->loop_count > 0);
    execution->launches++;
    for (size_t i = 0; i < grid->fresh.count; i++)
        if (grid->fresh.items[i]->copies == ONE_FOR_ALL)
            worker_memory_reset(&worker->memories[grid->fresh.items[i]->number]);
    for (size_t i = 0; execution->request->budget && i < grid->stored.count; i++)
        begin_generation(&worker->memories[grid->stored.items[i]->number]);
    if (schedule->is_watched)
        begin_watched_loop(worker, parts);

    worker->parts = parts;
    const uint64_t before = worker->steps + worker->new_pages * STEPS_FOR_A_PAGE;
    if (run_part(worker, 0))
        run_rest(worker, worker->steps + worker->new_pages * STEPS_FOR_A_PAGE - before);
    worker->parts = NULL;
    worker->position = UINT64_MAX;

    if (schedule->is_watched)
        end_watched_loop(worker);
    if (schedule->count < schedule->total)
        forget_skipped(worker, grid);
    execution->parts = checked_add(execution->parts, total);
    execution->parts_run += (int64_t)schedule->count;
    if (grid->is_kernel)
        execution->threads = checked_add(
            execution->threads, checked_mul(total, (int64_t)worker->lanes + grid->idle_threads));
    return !is_halted(worker);
}
