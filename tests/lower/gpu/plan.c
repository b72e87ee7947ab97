#include "tests/lower/gpu/plan.h"

int loop_extent(const PlannedLoop *loop) {
    int extent = 1;
    for (int i = 0; i < loop->digit_count; i++)
        extent *= loop->digits[i].extent;
    return extent;
}

static void split(SchedulePlan *plan, int axis) {
    Dice *dice = &plan->dice;
    const int count = roll(dice, 1, axis == AXIS_K ? 3 : 4);
    int stride = 1, top_stride = 1;
    for (int i = count; i-- > 0;) {
        const int extent = roll(dice, 1, count > 2 ? 3 : 5);
        plan->loops[plan->loop_count + i] =
            (PlannedLoop){{{axis, extent, stride, i == 0}}, .digit_count = 1};
        top_stride = stride;
        stride *= extent;
    }
    plan->loop_count += count;
    plan->sizes[axis] = stride - (one_in(dice, 3) ? roll(dice, 0, top_stride - 1) : 0);
}

// Moves a loop, and keeps the order of the others.
static void move(SchedulePlan *plan, int from, int to) {
    const PlannedLoop loop = plan->loops[from];
    for (; from != to; from += from < to ? 1 : -1)
        plan->loops[from] = plan->loops[from + (from < to ? 1 : -1)];
    plan->loops[to] = loop;
}

static void fuse(SchedulePlan *plan, int index) {
    PlannedLoop *outer = &plan->loops[index], *inner = outer + 1;
    if (loop_reduces(outer) != loop_reduces(inner) ||
        outer->digit_count + inner->digit_count > MOST_FUSED ||
        loop_extent(outer) * loop_extent(inner) > 12)
        return;
    for (int i = 0; i < inner->digit_count; i++)
        outer->digits[outer->digit_count++] = inner->digits[i];
    move(plan, index + 1, --plan->loop_count);
}

// Brings a spatial loop from `index` or further in to `index`. Returns NULL if there is none.
static PlannedLoop *hoist_spatial(SchedulePlan *plan, int index) {
    for (int i = index; i < plan->loop_count; i++) {
        if (!loop_reduces(&plan->loops[i])) {
            move(plan, i, index);
            return &plan->loops[index];
        }
    }
    return NULL;
}

// Returns how many loops it has put outside the threads.
static int bind_outer(SchedulePlan *plan, Runs runs, int start, int count) {
    int bound = 0;
    for (PlannedLoop *loop; bound < count && (loop = hoist_spatial(plan, start + bound)); bound++) {
        loop->runs = runs;
        loop->dimension = "xyz"[bound];
    }
    return bound;
}

// Returns the depth of the blocks.
static int bind_for_gpu(SchedulePlan *plan) {
    Dice *dice = &plan->dice;
    int depth = one_in(dice, 8) && hoist_spatial(plan, 0) && hoist_spatial(plan, 1);
    depth += bind_outer(plan, RUN_BLOCKS, depth, roll(dice, 1, 2));
    const int inner =
        depth + bind_outer(plan, RUN_VIRTUAL, depth, one_in(dice, 3) ? roll(dice, 1, 2) : 0);
    const int first = roll(dice, 0, 2);
    int threads = 1;
    for (int i = 0, count = roll(dice, 1, 3); i < count && inner + i < plan->loop_count; i++) {
        if (one_in(dice, 2))
            hoist_spatial(plan, inner + i);
        PlannedLoop *loop =
            &plan->loops[one_in(dice, 2) ? inner + i : roll(dice, inner, plan->loop_count - 1)];
        if (loop->runs == RUN_SERIAL && (threads *= loop_extent(loop)) <= 128) {
            loop->runs = RUN_THREADS;
            loop->dimension = "xyz"[(first + i) % 3];
        }
    }
    return depth;
}

static int depth_inside(const SchedulePlan *plan, Runs runs, int depth) {
    for (int i = depth; i < plan->loop_count; i++)
        depth = plan->loops[i].runs == runs ? i + 1 : depth;
    return depth;
}

static void cache_reads(SchedulePlan *plan, int outermost, bool is_gpu) {
    Dice *dice = &plan->dice;
    for (size_t i = 0; i < COUNT_OF(plan->reads); i++) {
        int depth = outermost;
        if (!one_in(dice, 3)) {
            depth = roll(dice, depth, plan->loop_count);
            plan->reads[i][0] = (Stage){is_gpu ? "shared" : "global", depth};
        }
        depth = depth_inside(plan, RUN_THREADS, depth_inside(plan, RUN_VIRTUAL, depth));
        if (one_in(dice, 3))
            plan->reads[i][1] = (Stage){"local", roll(dice, depth, plan->loop_count)};
    }
}

static void cache_write(SchedulePlan *plan, int outermost, bool is_gpu) {
    Dice *dice = &plan->dice;
    const int depth = roll(dice, depth_inside(plan, RUN_VIRTUAL, outermost), plan->first_reduced);
    if (one_in(dice, 6) && !plan->is_symbolic && plan->loops[0].runs != RUN_SERIAL)
        plan->result = (Stage){"global", 0};
    else if (plan->reduction == REDUCE_ARGMAX || !one_in(dice, 3))
        plan->result = (Stage){one_in(dice, 3) ? (is_gpu ? "shared" : "global") : "local", depth};
    else
        plan->result = (Stage){NULL, depth};
    plan->copies = plan->result.scope && one_in(dice, 2) ? roll(dice, 2, 6) : 1;

    const int factored = roll(dice, plan->first_reduced, plan->loop_count - 1);
    plan->factored = NOWHERE;
    if (plan->result.depth > 0 && loop_reduces(&plan->loops[factored]) && one_in(dice, 2)) {
        plan->factored = factored;
        plan->factor_scope = is_gpu && one_in(dice, 3) ? "shared" : "local";
    }
    bool crosses_threads = false;
    for (int i = 0; i < plan->loop_count; i++)
        crosses_threads |= i != plan->factored && loop_reduces(&plan->loops[i]) &&
                           plan->loops[i].runs == RUN_THREADS;
    if (crosses_threads)
        plan->factored = NOWHERE;
    plan->is_decomposed = plan->factored != NOWHERE || (!crosses_threads && one_in(dice, 2));
}

// The size can vary if the slowest digit of i is a loop of its own, outside every cache.
static bool can_be_symbolic(const SchedulePlan *plan, int outermost) {
    for (int i = 0; i < outermost; i++) {
        const Digit top = plan->loops[i].digits[0];
        if (plan->loops[i].digit_count == 1 && top.axis == AXIS_I && top.is_slowest)
            return true;
    }
    return false;
}

SchedulePlan plan_schedule(uint64_t seed) {
    SchedulePlan plan = {.dice = {seed, 0}};
    Dice *dice = &plan.dice;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        split(&plan, axis);
    for (int moves = roll(dice, 0, 8); moves > 0; moves--) {
        const int from = roll(dice, 0, plan.loop_count - 1);
        move(&plan, from, roll(dice, 0, plan.loop_count - 1));
    }
    for (int tries = roll(dice, 0, 3); tries > 0 && plan.loop_count > 1; tries--)
        fuse(&plan, roll(dice, 0, plan.loop_count - 2));
    const bool is_gpu = !one_in(dice, 6);
    const int outermost = is_gpu ? bind_for_gpu(&plan) : bind_outer(&plan, RUN_PARALLEL, 0, 1);
    while (!loop_reduces(&plan.loops[plan.first_reduced]))
        plan.first_reduced++;
    plan.slide = one_in(dice, 3);
    plan.reduction = (Reduction)roll(dice, REDUCE_SUM, REDUCE_ARGMAX);
    plan.is_symbolic = can_be_symbolic(&plan, outermost) && one_in(dice, 2);
    plan.is_padded = one_in(dice, 4);
    cache_reads(&plan, outermost, is_gpu);
    cache_write(&plan, outermost, is_gpu);

    PlannedLoop *last = &plan.loops[plan.loop_count - 1];
    bool has_stage_inside = false;
    for (int i = 0; i < 4; i++)
        has_stage_inside |= plan.reads[i / 2][i % 2].depth == plan.loop_count;
    if (last->runs == RUN_SERIAL && !loop_reduces(last) && !has_stage_inside && one_in(dice, 2))
        last->runs = RUN_VECTORIZED;
    return plan;
}
