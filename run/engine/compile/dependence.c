// Proves that iterations, parts or threads touch different bytes. What is proved can run as lanes,
// and need not be watched for races; the rest is watched, so a failed proof costs only time.
//
// The proof is that of place value. If every address is x * step + low + high, where `low` spans
// less than a step and `high` is a multiple of all the steps together, the address tells x.
#include <stdlib.h>

#include "ir/support/checked.h"
#include "run/engine/compile/compiler.h"

Fork fork_begin(Compiler *compiler, ForkKind kind, Instruction *owner) {
    return (Fork){kind, owner, .level = owner->level, .first_access = compiler->accesses.count};
}

void fork_end(Compiler *compiler, Fork fork) {
    fork.end_access = compiler->accesses.count;
    VECTOR_PUSH(compiler->arena, &compiler->forks, fork);
}

static int64_t magnitude(int64_t value) {
    return value == INT64_MIN ? TOO_LARGE : llabs(value);
}

static int64_t shared_period(int64_t a, int64_t b) {
    return b == 0 ? a : shared_period(b, a % b);
}

// An address, taken apart with respect to one axis.
typedef struct {
    Instruction *fixed; // the addends that are the same throughout the fork
    int64_t constant, step;
    int64_t low_min, low_max;
    int64_t period; // divides all the high addends; 0 if there are none
} AddressDigits;

static AddressDigits digits_of(Compiler *compiler, const Fork *fork, const MemoryAccess *access,
                               const Instruction *axis) {
    ProgramBuilder *builder = &compiler->builder;
    Addend one;
    const AddendList list = addends_of(access->address, &one);
    AddressDigits digits = {make_integer(builder, 0), list.constant,
                            .low_max = (int64_t)element_bytes(access->dtype) - 1};
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].value == axis)
            digits.step = list.items[i].factor;
    for (size_t i = 0; i < list.count && digits.step != 0; i++) {
        Instruction *value = list.items[i].value;
        const int64_t factor = list.items[i].factor;
        if (value == axis)
            continue;
        if (value->level < fork->level) {
            digits.fixed = make_sum(builder, digits.fixed, value, factor);
        } else if (magnitude(factor) > magnitude(digits.step)) {
            digits.period = shared_period(magnitude(factor), digits.period);
        } else {
            digits.low_min = checked_add(
                digits.low_min, checked_mul(factor, factor > 0 ? value->low : value->high));
            digits.low_max = checked_add(
                digits.low_max, checked_mul(factor, factor > 0 ? value->high : value->low));
        }
    }
    return digits;
}

typedef VECTOR(MemoryAccess *) AccessVector;

static bool tells_axis(Compiler *compiler, const Fork *fork, const AccessVector *accesses,
                       const Instruction *axis) {
    const AddressDigits first = digits_of(compiler, fork, accesses->items[0], axis);
    int64_t period = 0, lowest = INT64_MAX, highest = INT64_MIN;
    for (size_t i = 0; i < accesses->count; i++) {
        const AddressDigits digits = digits_of(compiler, fork, accesses->items[i], axis);
        if (digits.step == 0 || digits.step != first.step || digits.fixed != first.fixed)
            return false;
        period = shared_period(digits.period, period);
    }
    for (size_t i = 0; i < accesses->count; i++) {
        const AddressDigits digits = digits_of(compiler, fork, accesses->items[i], axis);
        const int64_t shift = period ? digits.constant % period : digits.constant;
        const int64_t low = checked_add(digits.low_min, shift),
                      high = checked_add(digits.low_max, shift);
        if (low == TOO_LARGE || high == TOO_LARGE)
            return false;
        lowest = low < lowest ? low : lowest;
        highest = high > highest ? high : highest;
    }
    const int64_t step = magnitude(first.step);
    return checked_add(highest, checked_mul(lowest, -1)) < step &&
           (period == 0 || checked_mul(step, checked_add(axis->high, 1)) <= period);
}

static bool are_apart(Compiler *compiler, const Fork *fork, const AccessVector *accesses) {
    for (size_t i = 0; i < fork->axis_count; i++)
        if (fork->axes[i]->high > 0 && !tells_axis(compiler, fork, accesses, fork->axes[i]))
            return false;
    return true;
}

// Whether the fork's iterations have one copy of the allocation between them.
static bool is_shared_in(const Fork *fork, const Allocation *allocation) {
    switch (fork->kind) {
    case FORK_LOOP:
    case FORK_VIRTUAL:
        return allocation->level < fork->owner->level;
    case FORK_PARTS:
        return allocation->copies == ONE_FOR_ALL;
    case FORK_THREADS:
        break;
    }
    // Only its own calls touch a matrix fragment, and they wait for the warp.
    return allocation->copies == ONE_PER_WARP ? text_starts_with(allocation->scope, "warp")
                                              : allocation->copies != ONE_PER_LANE;
}

typedef VECTOR(AccessVector *) AccessGroups;

// The accesses to each allocation that the fork shares and writes.
static AccessGroups written_in(Compiler *compiler, const Fork *fork) {
    AccessGroups groups = {0};
    PointerMap group_of = {0};
    MemoryAccess *const *accesses = compiler->accesses.items;
    for (size_t i = fork->first_access; i < fork->end_access; i++) {
        const Allocation *allocation = accesses[i]->allocation;
        if (!accesses[i]->writes || !is_shared_in(fork, allocation) ||
            pointer_map_get(&group_of, allocation))
            continue;
        AccessVector *group = ARENA_NEW(compiler->arena, AccessVector);
        pointer_map_put(compiler->arena, &group_of, allocation, group);
        VECTOR_PUSH(compiler->arena, &groups, group);
    }
    for (size_t i = fork->first_access; i < fork->end_access; i++) {
        AccessVector *group = pointer_map_get(&group_of, accesses[i]->allocation);
        if (group)
            VECTOR_PUSH(compiler->arena, group, accesses[i]);
    }
    return groups;
}

bool fork_is_independent(Compiler *compiler, const Fork *fork) {
    const AccessGroups groups = written_in(compiler, fork);
    for (size_t i = 0; i < groups.count; i++)
        if (!are_apart(compiler, fork, groups.items[i]))
            return false;
    return true;
}

// Lowering gives each iteration its own copy of a block's buffer that only the loop uses, and each
// virtual thread its own of any that is not global. Then only a value that passes from one
// iteration to another is a race.
static bool becomes_private(const Fork *fork, const Allocation *allocation) {
    const bool is_local = fork->kind == FORK_VIRTUAL && scope_team(allocation->scope) != TEAM_GRID;
    const bool is_loop =
        fork->kind == FORK_PARTS ? !fork->owner->grid->is_kernel : fork->kind != FORK_THREADS;
    return is_loop && (allocation->movable || is_local) &&
           allocation->first_access >= fork->first_access &&
           allocation->last_access < fork->end_access;
}

static void watch(Compiler *compiler, const Fork *fork, MemoryAccess *access) {
    Program *program = compiler->builder.program;
    if (fork->kind == FORK_THREADS && program->implied_barriers && !access->writes)
        return;
    if (!access->watch.lanes && !access->watch.iterations && !access->watch.parts) {
        if (program->watched_sites.count == LIMIT_WATCHED_SITES)
            refuse_to_run(compiler, access->site->span,
                          "the kernel has more than %d accesses that may race",
                          LIMIT_WATCHED_SITES);
        access->site->watched_number = (uint32_t)program->watched_sites.count;
        VECTOR_PUSH(compiler->arena, &program->watched_sites, access->site);
    }
    access->allocation->watched = true;
    access->watch.lanes |= fork->kind == FORK_THREADS;
    access->watch.parts |= fork->kind == FORK_PARTS;
    access->watch.iterations |= fork->kind == FORK_LOOP || fork->kind == FORK_VIRTUAL;
    fork->owner->parallel = true;
}

static void note_stores(Compiler *compiler, Grid *grid, const AccessVector *accesses) {
    Allocation *allocation = accesses->items[0]->allocation;
    VECTOR_PUSH(compiler->arena, &grid->stored, allocation);
    for (size_t i = 0; i < accesses->count; i++) {
        if (accesses->items[i]->site->atomic) {
            VECTOR_PUSH(compiler->arena, &grid->summed, allocation);
            grid->in_order = true;
            return;
        }
    }
}

static void plan_fork(Compiler *compiler, const Fork *fork) {
    const AccessGroups groups = written_in(compiler, fork);
    for (size_t i = 0; i < groups.count; i++) {
        const AccessVector *accesses = groups.items[i];
        Allocation *allocation = accesses->items[0]->allocation;
        if (fork->kind == FORK_PARTS)
            note_stores(compiler, fork->owner->grid, accesses);
        if (fork->proved || are_apart(compiler, fork, accesses))
            continue;
        const bool is_private = becomes_private(fork, allocation);
        for (size_t k = 0; k < accesses->count && !(is_private && fork->kind == FORK_VIRTUAL); k++)
            watch(compiler, fork, accesses->items[k]);
        if (!is_private)
            continue;
        if (fork->kind == FORK_PARTS)
            fork->owner->grid->always_watched = true;
        if (allocation->private_depth < fork->owner->level)
            allocation->private_depth = fork->owner->level;
    }
}

void plan_watches(Compiler *compiler) {
    for (size_t i = 0; i < compiler->forks.count; i++)
        plan_fork(compiler, &compiler->forks.items[i]);
}
