// Control flow. A branch runs both sides, each for its own lanes. A lane that breaks, continues or
// returns is marked as having left, and every body on the way out drops it, up to the loop or the
// call that takes it back.
#include <inttypes.h>

#include "run/engine/interpret/worker.h"

enum {
    POLL_STEPS = 1 << 22,
    FIRST_HASHED_PASS = 64, // a `while` that is this long is watched for going round in a circle
    LIMIT_WHILE_PASSES = 1 << 27,
    LANES_FOR_ONE_PASS = 16, // a pass of this many lanes takes about as long as a pass of one
    TURN_STEPS = 8,          // how much slower a step is when the lanes take it one at a time
};

bool execute_body(Worker *worker, const Instruction *body) {
    for (const Instruction *instruction = body; instruction; instruction = instruction->next) {
        if (!instruction->run(worker, instruction))
            return false;
        if (worker->tainting && instruction->is_pure)
            spread_taints(worker, instruction);
    }
    return true;
}

static bool refuse_steps(Worker *worker, const Instruction *owner) {
    const Execution *execution = worker->execution;
    return halt_refused(
        worker, owner->site, "this takes more than %.1e steps, %s", (double)execution->step_limit,
        execution->request->budget ? "and it cannot be sampled, since its iterations "
                                     "are not proved to be independent"
                                   : "which is the limit of a run");
}

bool affords(Worker *worker, const Instruction *owner, uint64_t count) {
    const Execution *execution = worker->execution;
    uint64_t steps;
    if (owner->may_leave || (owner->holds_parts && execution->request->budget) ||
        (!__builtin_mul_overflow(count, owner->expected_steps, &steps) &&
         steps <= execution->step_limit))
        return true;
    return refuse_steps(worker, owner);
}

bool poll_run(Worker *worker, const Instruction *owner) {
    Execution *execution = worker->execution;
    const RunRequest *request = execution->request;
    worker->next_poll = worker->steps + POLL_STEPS;
    if (request->progress && worker == execution->workers[0]) {
        const double done = (double)(worker->steps + atomic_load(&execution->helpers_steps));
        const double all = (double)execution->program->body->expected_steps;
        request->progress(request->progress_state, done < all ? done / all : 1);
    }
    if (worker->steps > execution->step_limit || worker->time > LIMIT_TIME)
        return refuse_steps(worker, owner);
    return !is_halted(worker);
}

static inline bool count_pass(Worker *worker, const Instruction *owner) {
    worker->steps += owner->steps;
    return worker->steps < worker->next_poll || poll_run(worker, owner);
}

static LaneSet take_lanes(Worker *worker) {
    const LaneSet lanes = {worker->spare, 0};
    worker->spare += worker->execution->program->lanes;
    return lanes;
}

// Makes active those of `lanes` that have not left, after taking back the ones that left for here.
static bool resume(Worker *worker, LaneSet lanes, Departure taken_back, bool may_have_left) {
    if (may_have_left) {
        size_t count = 0;
        for (size_t i = 0; i < lanes.count; i++) {
            uint8_t *left = &worker->left[lanes.items[i]];
            *left = *left == taken_back ? STAYED : *left;
            if (*left == STAYED)
                lanes.items[count++] = lanes.items[i];
        }
        lanes.count = count;
    }
    set_active(worker, lanes);
    return lanes.count > 0 && !is_halted(worker);
}

static bool run_leave(Worker *worker, const Instruction *instruction) {
    for (size_t i = 0; i < worker->active.count; i++)
        worker->left[worker->active.items[i]] = (uint8_t)instruction->departure;
    return false;
}

static bool run_uniform_branch(Worker *worker, const Instruction *branch) {
    worker->steps += branch->steps;
    return (!worker->tainting || use_condition(worker, branch)) &&
           execute_body(worker, branch->bodies[!worker->words[branch->places[0]].integer]);
}

static bool run_varying_branch(Worker *worker, const Instruction *branch) {
    if (worker->tainting && !use_condition(worker, branch))
        return false;
    worker->steps += branch->steps;
    const LaneSet outer = worker->active;
    const Word *condition = worker->words + branch->places[0];
    LaneSet sides[] = {take_lanes(worker), take_lanes(worker)};
    size_t taken = 0;
    for (size_t i = 0; i < outer.count; i++) {
        const uint16_t lane = outer.items[i];
        sides[0].items[taken] = sides[1].items[i - taken] = lane;
        taken += condition[lane].integer != 0;
    }
    sides[0].count = taken;
    sides[1].count = outer.count - taken;
    for (size_t side = 0; side < 2; side++) {
        if (branch->bodies[side] && sides[side].count > 0 && !is_halted(worker)) {
            set_active(worker, sides[side]);
            execute_body(worker, branch->bodies[side]);
        }
    }
    worker->spare = sides[0].items;
    return resume(worker, outer, STAYED, branch->may_leave);
}

static bool run_plain_loop(Worker *worker, const Instruction *loop) {
    const int64_t count = worker->words[loop->places[0]].integer;
    if ((worker->tainting && !use_condition(worker, loop)) ||
        (count > 0 && !affords(worker, loop, (uint64_t)count)))
        return false;
    for (int64_t counter = 0; counter < count; counter++) {
        worker->words[loop->place].integer = counter;
        if (!execute_body(worker, loop->bodies[0]) || !count_pass(worker, loop))
            return false;
    }
    return true;
}

// Makes active the lanes that go round again.
static bool begin_pass(Worker *worker, const Instruction *loop, LaneSet outer, LaneSet inner,
                       int64_t counter) {
    for (size_t i = 0; i < outer.count; i++) {
        const uint16_t lane = outer.items[i];
        if (!loop->sources[0] || counter < word_in(worker, loop->sources[0], lane).integer)
            inner.items[inner.count++] = lane;
    }
    worker->words[loop->place].integer = counter;
    return resume(worker, inner, LEFT_BY_CONTINUE, loop->may_leave) && count_pass(worker, loop);
}

static bool end_loop(Worker *worker, const Instruction *loop, LaneSet outer, LaneSet inner) {
    for (size_t i = 0; loop->may_leave && i < outer.count; i++)
        if (worker->left[outer.items[i]] == LEFT_BY_CONTINUE)
            worker->left[outer.items[i]] = STAYED;
    worker->spare = inner.items;
    return resume(worker, outer, LEFT_BY_BREAK, loop->may_leave);
}

static bool run_loop(Worker *worker, const Instruction *loop) {
    const LaneSet outer = worker->active;
    int64_t longest = 0;
    for (size_t i = 0; i < outer.count; i++) {
        const int64_t count = word_in(worker, loop->sources[0], outer.items[i]).integer;
        longest = count > longest ? count : longest;
    }
    if ((worker->tainting && !use_condition(worker, loop)) ||
        !affords(worker, loop, (uint64_t)longest))
        return false;
    const LaneSet inner = take_lanes(worker);
    if (loop->parallel)
        begin_watched_loop(worker, loop);
    for (int64_t counter = 0; begin_pass(worker, loop, outer, inner, counter); counter++) {
        if (loop->parallel)
            begin_iteration(worker);
        execute_body(worker, loop->bodies[0]);
    }
    if (loop->parallel)
        end_watched_loop(worker);
    return end_loop(worker, loop, outer, inner);
}

// Registers do not outlast a pass, so a loop that brings memory back to an earlier state goes round
// for ever. The state is compared with that at the last power of two, as in Brent's method.
static bool run_repeat(Worker *worker, const Instruction *loop) {
    const LaneSet outer = worker->active, inner = take_lanes(worker);
    const size_t hashing = worker->hashing;
    const int64_t most = LIMIT_WHILE_PASSES / (int64_t)(1 + worker->lanes / LANES_FOR_ONE_PASS);
    uint64_t earlier = 0;
    for (int64_t pass = 0; begin_pass(worker, loop, outer, inner, pass); pass++) {
        const uint64_t state = worker->digest + worker->active.count;
        if (pass > FIRST_HASHED_PASS && state == earlier) {
            fault_plain(worker, FAULT_ENDLESS, loop->site, worker->first, loop->inputs);
            halt_run(worker, HALT_STOPPED);
        } else if (pass == most) {
            halt_refused(worker, loop->site,
                         "this loop has not ended after %" PRId64 " passes, which is the limit",
                         most);
        } else {
            worker->hashing = hashing + (pass >= FIRST_HASHED_PASS);
            earlier = pass & (pass - 1) ? earlier : state;
            execute_body(worker, loop->bodies[0]);
        }
    }
    worker->hashing = hashing;
    return end_loop(worker, loop, outer, inner);
}

static bool run_call(Worker *worker, const Instruction *call) {
    worker->steps += call->steps;
    if (!call->may_leave)
        return execute_body(worker, call->bodies[0]);
    const LaneSet outer = worker->active;
    LaneSet inner = take_lanes(worker);
    inner.count = outer.count;
    memcpy(inner.items, outer.items, outer.count * sizeof *outer.items);
    set_active(worker, inner);
    execute_body(worker, call->bodies[0]);
    worker->spare = inner.items;
    return resume(worker, outer, LEFT_BY_RETURN, true);
}

static bool run_lanes(Worker *worker, const Instruction *owner, int64_t first, size_t count) {
    const LaneSet outer = worker->active;
    for (size_t lane = 0; lane < count; lane++)
        worker->words[owner->place + lane].integer = first + (int64_t)lane;
    worker->flagged[owner->place] = false;
    worker->lanes = count;
    set_active(worker, (LaneSet){worker->all, count});
    const bool goes_on = execute_body(worker, owner->bodies[0]) && count_pass(worker, owner);
    worker->lanes = 1;
    set_active(worker, outer);
    return goes_on;
}

static bool run_strips(Worker *worker, const Instruction *strips) {
    const int64_t count = worker->words[strips->places[0]].integer;
    if ((worker->tainting && !use_condition(worker, strips)) ||
        (count > 0 && !affords(worker, strips, (uint64_t)count / STRIP_LANES)))
        return false;
    for (int64_t first = 0; first < count; first += STRIP_LANES)
        if (!run_lanes(worker, strips, first,
                       (size_t)(count - first < STRIP_LANES ? count - first : STRIP_LANES)))
            return false;
    return true;
}

static bool run_threads(Worker *worker, const Instruction *threads) {
    const int64_t count = worker->words[threads->places[0]].integer;
    if (worker->tainting && !use_condition(worker, threads))
        return false;
    if (count < 0 || count > MOST_BLOCK_THREADS)
        return halt_refused(worker, threads->site,
                            "cannot launch blocks of %" PRId64 " threads: the limit is %d", count,
                            MOST_BLOCK_THREADS);
    return count == 0 || run_lanes(worker, threads, 0, (size_t)count);
}

// The lanes are sorted by their turn, by counting.
static bool run_turns(Worker *worker, const Instruction *turns) {
    const LaneSet outer = worker->active, sorted = take_lanes(worker);
    uint16_t *ends = take_lanes(worker).items;
    memset(ends, 0, worker->lanes * sizeof *ends);
    for (size_t i = 0; i < outer.count; i++)
        ends[(uint64_t)word_in(worker, turns->sources[0], outer.items[i]).integer %
             worker->lanes]++;
    for (size_t turn = 0, start = 0; turn < worker->lanes; turn++) {
        const size_t count = ends[turn];
        ends[turn] = (uint16_t)start;
        start += count;
    }
    for (size_t i = 0; i < outer.count; i++)
        sorted.items[ends[(uint64_t)word_in(worker, turns->sources[0], outer.items[i]).integer %
                          worker->lanes]++] = outer.items[i];
    for (size_t turn = 0, start = 0; start < outer.count && !is_halted(worker);
         start = ends[turn++]) {
        set_active(worker, (LaneSet){sorted.items + start, ends[turn] - start});
        if (worker->active.count > 0)
            execute_body(worker, turns->bodies[0]);
    }
    worker->steps += turns->steps * TURN_STEPS;
    worker->spare = sorted.items;
    return resume(worker, outer, STAYED, turns->may_leave);
}

static bool run_condition_check(Worker *worker, const Instruction *check) {
    const Instruction *holds = check->sources[0];
    const bool stops = check->opcode != OPCODE_CHECK_DIVISOR;
    if (stops && worker->tainting && !use_condition(worker, check))
        return false;
    for (size_t i = 0; i < worker->active.count; i++) {
        const size_t lane = worker->active.items[i];
        if (word_in(worker, holds, lane).integer || (!stops && taint_in(worker, holds, lane)))
            continue;
        const FaultKind kind = check->opcode == OPCODE_ASSERT ? FAULT_ASSERTION : FAULT_ENDLESS;
        fault_plain(worker, stops ? kind : FAULT_DIVISION, check->site, lane, holds->inputs);
        return !stops || halt_run(worker, HALT_STOPPED);
    }
    return true;
}

Handler *control_handler(const Instruction *instruction) {
    const bool varying = instruction->sources[0] && instruction->sources[0]->varying;
    switch (instruction->opcode) {
    case OPCODE_BRANCH:
        return varying ? run_varying_branch : run_uniform_branch;
    case OPCODE_LOOP:
        return varying || instruction->may_leave || instruction->parallel ? run_loop
                                                                          : run_plain_loop;
    case OPCODE_REPEAT:
        return run_repeat;
    case OPCODE_CALL:
        return run_call;
    case OPCODE_LEAVE:
        return run_leave;
    case OPCODE_STRIPS:
        return run_strips;
    case OPCODE_THREADS:
        return run_threads;
    case OPCODE_TURNS:
        return run_turns;
    default:
        return run_condition_check;
    }
}
