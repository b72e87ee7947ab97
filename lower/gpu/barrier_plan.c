// Where two threads of a block could touch one element, and one write it, a barrier must lie
// between the two accesses: within one turn of the loops round both, or from a turn to a later one.
// Each such pair that no barrier parts yet gets one, as far out as it can stand and just before the
// second access. Then each barrier that the others have made needless goes.
#include "lower/gpu/barrier_plan.h"

#include "lower/gpu/races.h"

typedef struct {
    Barrier barrier;
    Encounter cause;
} NewBarrier;

// The barriers that are met each time that a region runs, or each turn if it is a loop.
typedef struct {
    VECTOR(size_t) positions; // sorted, of those that are not also met whenever the outer one runs
    size_t count;             // of all
} Fences;

typedef struct {
    const KernelAccesses *kernel;
    Prover *prover;
    Fences *fences; // by Region.number
    VECTOR(NewBarrier) added;
    bool only_looks; // a scan is to stop at the first pair that needs a barrier
    bool has_stopped;
} BarrierPlanner;

static size_t count_before(const Fences *fences, size_t position) {
    size_t low = 0;
    for (size_t high = fences->positions.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (fences->positions.items[middle] < position)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void set_barrier(BarrierPlanner *planner, Barrier barrier, bool is_there) {
    const Region *region = barrier.region;
    for (;; region = region->outer) {
        planner->fences[region->number].count += is_there ? 1 : SIZE_MAX;
        if (!region->always_runs || (region->is_loop && planner->kernel->has_jumps))
            break;
    }
    Fences *fences = &planner->fences[region->number];
    const size_t at = count_before(fences, barrier.position), later = fences->positions.count - at;
    if (is_there) {
        VECTOR_PUSH(&planner->kernel->context->arena, &fences->positions, 0);
        memmove(fences->positions.items + at + 1, fences->positions.items + at,
                later * sizeof(size_t));
        fences->positions.items[at] = barrier.position;
    } else {
        memmove(fences->positions.items + at, fences->positions.items + at + 1,
                (later - 1) * sizeof(size_t));
        fences->positions.count--;
    }
}

// The position of the last barrier that a thread is sure to have passed when it makes the access;
// or 0.
static size_t barrier_before(const BarrierPlanner *planner, const SharedAccess *access) {
    size_t last = 0;
    for (const Region *region = access->region; region; region = region->outer) {
        const Fences *fences = &planner->fences[region->number];
        const size_t count = count_before(fences, access->position);
        if (count > 0 && fences->positions.items[count - 1] > last)
            last = fences->positions.items[count - 1];
    }
    return last;
}

// That of the first that it is sure to come to afterwards, which with a `break` about is none.
static size_t barrier_after(const BarrierPlanner *planner, const SharedAccess *access) {
    size_t first = SIZE_MAX;
    for (const Region *region = access->region; region && !planner->kernel->has_jumps;
         region = region->outer) {
        const Fences *fences = &planner->fences[region->number];
        const size_t count = count_before(fences, access->position);
        if (count < fences->positions.count && fences->positions.items[count] < first)
            first = fences->positions.items[count];
    }
    return first;
}

static bool is_parted(const BarrierPlanner *planner, Encounter encounter) {
    const SharedAccess *first = encounter.first, *second = encounter.second;
    if (encounter.loop)
        return barrier_before(planner, second) >= encounter.loop->start ||
               barrier_after(planner, first) < encounter.loop->end;
    return barrier_before(planner, second) > first->position ||
           barrier_after(planner, first) < second->position;
}

// A call keeps its own accesses in order, unless it is one that updates shared memory.
static bool must_be_ordered(const SharedAccess *first, const SharedAccess *second) {
    if (first->kind == ACCESS_ARRIVAL || second->kind == ACCESS_ARRIVAL)
        return second->kind == ACCESS_READ;
    if (first->kind == second->kind && first->kind != ACCESS_WRITE)
        return false;
    return first != second || !first->call || first->index ||
           (first->storage->team == TEAM_BLOCK && call_team(first->call) == TEAM_THREAD &&
            !first->storage->has_async_writes);
}

// Whether all threads take the same one of two sides of a branch, which have an access each.
static bool are_alternatives(const SharedAccess *first, const SharedAccess *second) {
    const Region *common = common_region(first->region, second->region);
    const Region *one = first->region, *other = second->region;
    if (one == common || other == common)
        return false;
    while (one->outer != common)
        one = one->outer;
    while (other->outer != common)
        other = other->outer;
    return one->owner && one->owner_start == other->owner_start && !one->diverges;
}

// The outermost place before the second access that parts the two.
static Barrier place_for(Encounter encounter) {
    const SharedAccess *second = encounter.second;
    const size_t earliest = encounter.loop ? encounter.loop->start : encounter.first->position;
    const Region *region = second->region;
    while (!region->owner)
        region = region->outer;
    const size_t start = second->position - second->position % POSITIONS_OF_STMT;
    if (start < earliest)
        return (Barrier){region, start + BEFORE_STORE};
    Barrier barrier = {region, start};
    while (barrier.region->owner_start >= earliest)
        barrier = (Barrier){barrier.region->outer, barrier.region->owner_start};
    return barrier;
}

bool promises_independence(const Stmt *loop) {
    return loop->kind == STMT_FOR &&
           (loop->loop.kind == LOOP_VECTORIZED || loop->loop.kind == LOOP_PARALLEL);
}

// Where no barrier can stand, threads that find their places in global memory from data are taken
// to have places of their own, as the rows of a sparse matrix are.
static void resolve(BarrierPlanner *planner, Encounter encounter) {
    Context *context = planner->kernel->context;
    const Conflict conflict = find_conflict(planner->prover, encounter);
    if (conflict == CONFLICT_NONE)
        return;
    const Barrier barrier = place_for(encounter);
    const Region *obstacle = barrier.region;
    while (obstacle && !(obstacle->is_loop && obstacle->diverges))
        obstacle = obstacle->outer;
    const bool is_promised = (obstacle && encounter.first->storage->team == TEAM_GRID) ||
                             (encounter.loop && promises_independence(encounter.loop->owner) &&
                              encounter.first == encounter.second);
    if (conflict == CONFLICT_POSSIBLE && is_promised)
        return;
    planner->has_stopped = planner->only_looks || obstacle;
    if (!planner->has_stopped) {
        VECTOR_PUSH(&context->arena, &planner->added, (NewBarrier){barrier, encounter});
        set_barrier(planner, barrier, true);
    } else if (!planner->only_looks) {
        report_race(
            context, encounter,
            "a barrier would have to stand in a loop that some threads run more often than others");
        report_note(context, obstacle->owner->span, "this is the loop");
    }
}

static void scan_same_turn(BarrierPlanner *planner, SharedAccess *second) {
    for (size_t i = second->number; i-- > 0 && !planner->has_stopped;) {
        SharedAccess *first = second->storage->accesses.items[i];
        const Encounter encounter = {first, second, .across = ACROSS_SAME_TURN};
        if (first->position < barrier_before(planner, second))
            return;
        if (first->position < second->position && must_be_ordered(first, second) &&
            !is_parted(planner, encounter) && !are_alternatives(first, second))
            resolve(planner, encounter);
    }
}

// Most pairs that need no barrier need none whatever their turns, which takes one question.
static void scan_pair(BarrierPlanner *planner, SharedAccess *first, SharedAccess *second) {
    bool may_conflict = first->kind != second->kind;
    for (const Region *loop = common_region(first->region, second->region);
         loop && !planner->has_stopped; loop = loop->outer) {
        const bool is_fenced =
            planner->fences[loop->number].count > 0 && !planner->kernel->has_jumps;
        const Encounter encounter = {
            first, second, is_fenced ? ACROSS_NEXT_TURN : ACROSS_LATER_TURN, .loop = loop};
        if (!loop->is_loop || is_parted(planner, encounter))
            continue;
        if (!may_conflict &&
            find_conflict(planner->prover,
                          (Encounter){first, second, .across = ACROSS_ANY_TURNS}) == CONFLICT_NONE)
            return;
        may_conflict = true;
        resolve(planner, encounter);
    }
}

// The first access may be any that is in the outermost loop which the second enters with no
// barrier.
static void scan_later_turns(BarrierPlanner *planner, SharedAccess *second) {
    const size_t before = barrier_before(planner, second);
    const Region *outermost = NULL;
    for (const Region *region = second->region; region; region = region->outer)
        outermost = region->is_loop && region->start > before ? region : outermost;
    if (!outermost)
        return;
    SharedAccess *const *accesses = second->storage->accesses.items;
    size_t end = second->number;
    while (end < second->storage->accesses.count && accesses[end]->position < outermost->end)
        end++;
    while (end-- > 0 && accesses[end]->position > outermost->start)
        if (must_be_ordered(accesses[end], second))
            scan_pair(planner, accesses[end], second);
}

// The accesses are taken in the order of the text, which gives the fewest barriers within a turn.
static void scan(BarrierPlanner *planner) {
    SharedAccess *const *accesses = planner->kernel->accesses.items;
    for (size_t i = 0; i < planner->kernel->accesses.count && !planner->has_stopped; i++)
        if (accesses[i]->storage->is_written)
            scan_same_turn(planner, accesses[i]);
    for (size_t i = 0; i < planner->kernel->accesses.count && !planner->has_stopped; i++)
        if (accesses[i]->storage->is_written)
            scan_later_turns(planner, accesses[i]);
}

// Takes the barrier away if it is not. That is so rare that the whole kernel is scanned to make
// sure.
static bool is_needed(BarrierPlanner *planner, NewBarrier added) {
    set_barrier(planner, added.barrier, false);
    planner->has_stopped = !is_parted(planner, added.cause);
    scan(planner);
    if (planner->has_stopped)
        set_barrier(planner, added.barrier, true);
    return planner->has_stopped;
}

const bool *plan_barriers(const KernelAccesses *kernel, Prover *prover) {
    Arena *arena = &kernel->context->arena;
    BarrierPlanner planner = {kernel, prover,
                              .fences = arena_zeroed(arena, kernel->region_count * sizeof(Fences))};
    for (size_t i = 0; i < kernel->barriers.count; i++)
        set_barrier(&planner, kernel->barriers.items[i], true);
    scan(&planner);
    if (planner.has_stopped || planner.added.count == 0)
        return NULL;
    bool *places = arena_zeroed(arena, kernel->position_count * sizeof *places);
    planner.only_looks = true;
    for (size_t i = 0; i < planner.added.count; i++)
        places[planner.added.items[i].barrier.position] =
            is_needed(&planner, planner.added.items[i]);
    return places;
}
