// Writes a plan as script. A stage that is computed at a loop covers the box that the loops further
// in need, and for shared memory also the other threads; that is what compute_at infers.
#include "tests/lower/gpu/schedule.h"

#include <stdarg.h>

#include "tests/lower/gpu/plan.h"
#include "tests/support/fixture.h"

typedef struct {
    SchedulePlan plan;
    Writer out;
    int indent;
} Script;

static __attribute__((format(printf, 2, 3))) void line(Script *script, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    write_spaces(&script->out, 4 * (size_t)script->indent);
    write_text(&script->out, arena_vformat(&test_context()->arena, format, arguments));
    va_end(arguments);
    write_char(&script->out, '\n');
    script->indent += script->out.bytes[script->out.length - 2] == ':';
}

static const char *size_of(const SchedulePlan *plan, int axis) {
    return axis == AXIS_I && plan->is_symbolic ? "n" : test_sprintf("%d", plan->sizes[axis]);
}

static const char *rows_of_a(const SchedulePlan *plan) {
    return test_sprintf("%s + %d", size_of(plan, AXIS_I), plan->slide * (plan->sizes[AXIS_K] - 1));
}

static void open_loop(Script *script, const char *name, const char *extent, Runs runs,
                      char dimension) {
    static const char *const KINDS[] = {
        [RUN_SERIAL] = "range",    [RUN_PARALLEL] = "T.parallel", [RUN_VECTORIZED] = "T.vectorized",
        [RUN_BLOCKS] = "blockIdx", [RUN_VIRTUAL] = "vthread",     [RUN_THREADS] = "threadIdx"};
    if (dimension && runs != RUN_PARALLEL)
        line(script, "for %s in T.thread_binding(%s, thread=\"%s.%c\"):", name, extent, KINDS[runs],
             dimension);
    else
        line(script, "for %s in %s(%s):", name, KINDS[runs], extent);
}

static void open_planned_loop(Script *script, int index) {
    const SchedulePlan *plan = &script->plan;
    const PlannedLoop *loop = &plan->loops[index];
    const Digit top = loop->digits[0];
    const bool is_symbolic = plan->is_symbolic && top.axis == AXIS_I && top.is_slowest;
    open_loop(script, test_sprintf("l%d", index),
              is_symbolic ? test_sprintf("(n + %d) // %d", top.stride - 1, top.stride)
                          : test_sprintf("%d", loop_extent(loop)),
              loop->runs, loop->dimension);
}

// The values of an axis as some loops run and the others stand still.
typedef struct {
    const char *base;
    int extent;
} Interval;

// Bit i of `running` is for loop i.
static Interval interval_of(const SchedulePlan *plan, int axis, unsigned running) {
    Interval interval = {"0", 1};
    for (int i = 0; i < plan->loop_count; i++) {
        const PlannedLoop *loop = &plan->loops[i];
        for (int d = loop->digit_count, below = 1; d-- > 0; below *= loop->digits[d].extent) {
            const Digit digit = loop->digits[d];
            const char *wrap = d > 0 ? test_sprintf(" %% %d", digit.extent) : "";
            if (digit.axis == axis && running >> i & 1)
                interval.extent += (digit.extent - 1) * digit.stride;
            else if (digit.axis == axis)
                interval.base = test_sprintf("%s + l%d // %d%s * %d", interval.base, i, below, wrap,
                                             digit.stride);
        }
    }
    return interval;
}

// Opens a block over i and j, and over k if it reduces, inside all their loops.
static void open_block(Script *script, const char *name, bool reduces) {
    const SchedulePlan *plan = &script->plan;
    const char *predicate = "True";
    line(script, "with T.sblock(\"%s\"):", name);
    for (int axis = 0; axis < (reduces ? AXIS_COUNT : AXIS_K); axis++) {
        const char *value = interval_of(plan, axis, 0).base;
        line(script, "v%c = T.axis.%s(%s, %s)", "ijk"[axis],
             axis == AXIS_K && plan->factored == NOWHERE ? "reduce"
             : axis == AXIS_K                            ? "opaque"
                                                         : "spatial",
             size_of(plan, axis), value);
        if (interval_of(plan, axis, ~0U).extent > plan->sizes[axis] ||
            (axis == AXIS_I && plan->is_symbolic))
            predicate = test_sprintf("%s and %s < %s", predicate, value, size_of(plan, axis));
    }
    if (strcmp(predicate, "True") != 0)
        line(script, "T.where(%s)", predicate + strlen("True and "));
}

// Opens the loops from `depth` on that are spatial, and the one that rfactor makes so.
static void open_spatial_loops(Script *script, int depth, int also) {
    for (int i = depth; i < script->plan.loop_count; i++)
        if (!loop_reduces(&script->plan.loops[i]) || i == also)
            open_planned_loop(script, i);
}

// The extent of the loop round `depth` that is bound to this dimension of the threads, or 0.
static int threads_round(const SchedulePlan *plan, int depth, char dimension) {
    for (int i = 0; i < depth; i++)
        if (plan->loops[i].runs == RUN_THREADS && plan->loops[i].dimension == dimension)
            return loop_extent(&plan->loops[i]);
    return 0;
}

// Opens loops over `count` items, some of them bound to threads, and returns the item's number.
static const char *open_cooperative_loops(Script *script, int depth, int count) {
    Dice *dice = &script->plan.dice;
    int threads[3] = {0}, lanes = roll(dice, 1, 3), each = lanes;
    for (int i = 0; i < 3; i++) {
        const int outer = threads_round(&script->plan, depth, "xyz"[i]);
        threads[i] = outer && !one_in(dice, 5) ? outer
                     : one_in(dice, 2)         ? 0
                                               : roll(dice, 1, outer ? outer : 3);
        each *= threads[i] ? threads[i] : 1;
    }
    open_loop(script, "f", test_sprintf("%d", (count + each - 1) / each), RUN_SERIAL, 0);
    const char *item = "f";
    for (int i = 3; i-- > 0;) {
        if (threads[i] == 0)
            continue;
        open_loop(script, test_sprintf("f%d", i), test_sprintf("%d", threads[i]), RUN_THREADS,
                  "xyz"[i]);
        item = test_sprintf("(%s * %d + f%d)", item, threads[i], i);
    }
    open_loop(script, "lane", test_sprintf("%d", lanes), RUN_VECTORIZED, 0);
    return test_sprintf("(%s * %d + lane)", item, lanes);
}

// The name of the nearest of the first `levels` caches of A or B.
static const char *operand_name(const SchedulePlan *plan, int operand, int levels) {
    while (levels > 0 && !plan->reads[operand][levels - 1].scope)
        levels--;
    return test_sprintf("%c%.*s", "AB"[operand], 2 * levels, "_1_2");
}

static void write_cache(Script *script, int operand, int level) {
    const SchedulePlan *plan = &script->plan;
    const Stage stage = plan->reads[operand][level];
    const bool is_shared = strcmp(stage.scope, "shared") == 0;
    unsigned running = ~0U << stage.depth;
    for (int i = 0; i < stage.depth && is_shared; i++)
        running |=
            (unsigned)(plan->loops[i].runs == RUN_THREADS || plan->loops[i].runs == RUN_VIRTUAL)
            << i;
    const Interval i = interval_of(plan, AXIS_I, running), k = interval_of(plan, AXIS_K, running);
    const Interval slid = {test_sprintf("%s + (%s) * %d", i.base, k.base, plan->slide),
                           i.extent + (k.extent - 1) * plan->slide};
    const Interval rows = operand ? k : slid,
                   columns = operand ? interval_of(plan, AXIS_J, running) : k;
    const int indent = script->indent, count = rows.extent * columns.extent;
    const char *item = "f";
    if (is_shared)
        item = open_cooperative_loops(script, stage.depth, count);
    else
        line(script, "for f in range(%d):", count);
    const char *row = test_sprintf("%s + %s // %d", rows.base, item, columns.extent);
    const char *column = test_sprintf("%s + %s %% %d", columns.base, item, columns.extent);
    const char *height = operand ? size_of(plan, AXIS_K) : rows_of_a(plan),
               *width = size_of(plan, operand ? AXIS_J : AXIS_K);
    line(script, "with T.sblock(\"cache\"):");
    line(script, "v0 = T.axis.spatial(%s, %s)", height, row);
    line(script, "v1 = T.axis.spatial(%s, %s)", width, column);
    line(script, "T.where(%s < %d and %s < %s and %s < %s)", item, count, row, height, column,
         width);
    if (plan->is_padded && level == 0)
        line(script, "T.sblock_attr({\"buffer_dim_align\": [[0, 0, 4, 1]]})");
    line(script, "%s[v0, v1] = %s[v0, v1]", operand_name(plan, operand, level + 1),
         operand_name(plan, operand, level));
    script->indent = indent;
}

// `value` and `index` are elements; only an argmax has the second.
typedef struct {
    const char *value, *index;
} Pair;

static void write_start(Script *script, Pair result, bool is_partial) {
    const Reduction reduction = script->plan.reduction;
    if (reduction == REDUCE_ARGMAX)
        line(script, "%s = -1", result.index);
    line(script, "%s = %s", result.value,
         reduction == REDUCE_MAX || reduction == REDUCE_ARGMAX ? "20"
         : reduction == REDUCE_OFFSET_SUM && !is_partial       ? "B[0, vj]"
                                                               : "0");
}

static void write_update(Script *script, Pair result, Pair term) {
    const char *x = result.value, *y = term.value;
    if (script->plan.reduction != REDUCE_ARGMAX) {
        line(script, script->plan.reduction == REDUCE_MAX ? "%s = T.max(%s, %s)" : "%s = %s + %s",
             x, x, y);
        return;
    }
    line(script, "where: T.let[T.int32] = T.Select(%s > %s or %s == %s and %s < %s, %s, %s)", x, y,
         x, y, result.index, term.index, result.index, term.index);
    line(script, "best: T.let[T.int32] = T.Select(%s > %s, %s, %s)", x, y, x, y);
    line(script, "%s = where", result.index);
    line(script, "%s = best", x);
}

static void write_reduction(Script *script, Pair result, Pair term) {
    line(script, "with T.init():");
    write_start(script, result, false);
    script->indent--;
    write_update(script, result, term);
}

static Pair result_of(const SchedulePlan *plan) {
    return (Pair){plan->result.scope ? "C[vi, vj]" : "D[vi, vj, 0]", "W[vi, vj]"};
}

static Pair partial_of(const SchedulePlan *plan, const char *part) {
    if (plan->factored == NOWHERE)
        return result_of(plan);
    return (Pair){test_sprintf("C_rf[%s, vi, vj]", part), test_sprintf("W_rf[%s, vi, vj]", part)};
}

static Pair term_of(const SchedulePlan *plan) {
    return (Pair){test_sprintf("%s[vi + vk * %d, vk] * %s[vk, vj]", operand_name(plan, 0, 2),
                               plan->slide, operand_name(plan, 1, 2)),
                  "vk"};
}

static void write_factor_sum(Script *script) {
    const SchedulePlan *plan = &script->plan;
    const int indent = script->indent;
    open_spatial_loops(script, plan->result.depth, plan->factored);
    open_block(script, "total", false);
    line(script, "vr = T.axis.reduce(%d, l%d)", loop_extent(&plan->loops[plan->factored]),
         plan->factored);
    write_reduction(script, result_of(plan), partial_of(plan, "vr"));
    script->indent = indent;
}

// The threads that reduced a result, or others along their axis, store the copies.
static void write_epilogue(Script *script) {
    const SchedulePlan *plan = &script->plan;
    const int indent = script->indent;
    char dimension = 0;
    for (int i = 0; i < plan->loop_count; i++)
        if (loop_reduces(&plan->loops[i]) && plan->loops[i].runs == RUN_THREADS &&
            (plan->copies <= loop_extent(&plan->loops[i]) ||
             strcmp(plan->result.scope, "local") != 0))
            dimension = plan->loops[i].dimension;
    open_spatial_loops(script, plan->result.depth, NOWHERE);
    open_loop(script, "copy", test_sprintf("%d", plan->copies),
              dimension ? RUN_THREADS : RUN_SERIAL, dimension);
    open_block(script, "epilogue", false);
    line(script, "vc = T.axis.spatial(%d, copy)", plan->copies);
    line(script, "D[vi, vj, vc] = C[vi, vj] + vc%s",
         plan->reduction == REDUCE_ARGMAX ? " + W[vi, vj] * 4096" : "");
    script->indent = indent;
}

static void write_loops(Script *script, int depth) {
    const SchedulePlan *plan = &script->plan;
    const int indent = script->indent;
    const Pair partial = partial_of(plan, test_sprintf("l%d", plan->factored));
    if (depth == plan->first_reduced && plan->is_decomposed) {
        open_spatial_loops(script, depth, plan->factored);
        open_block(script, "init", false);
        write_start(script, partial, plan->factored != NOWHERE);
        script->indent = indent;
    }
    for (int i = 0; i < 4; i++)
        if (plan->reads[i % 2][i / 2].scope && plan->reads[i % 2][i / 2].depth == depth)
            write_cache(script, i % 2, i / 2);
    if (depth < plan->loop_count) {
        open_planned_loop(script, depth);
        write_loops(script, depth + 1);
    } else {
        open_block(script, "update", true);
        (plan->is_decomposed ? write_update : write_reduction)(script, partial, term_of(plan));
    }
    script->indent = indent;
    if (depth == plan->result.depth && plan->factored != NOWHERE)
        write_factor_sum(script);
    if (depth == plan->result.depth && plan->result.scope)
        write_epilogue(script);
}

static void allocate(Script *script, const char *name, const char *shape, const char *scope) {
    if (scope && (name[0] != 'W' || script->plan.reduction == REDUCE_ARGMAX))
        line(script, "%s = T.sblock_alloc_buffer((%s), \"int32\", scope=\"%s\")", name, shape,
             scope);
}

static const char *write_kernel(SchedulePlan plan) {
    Script script = {.plan = plan};
    const char *shapes[] = {test_sprintf("%s, %d", rows_of_a(&plan), plan.sizes[AXIS_K]),
                            test_sprintf("%d, %d", plan.sizes[AXIS_K], plan.sizes[AXIS_J]),
                            test_sprintf("%s, %d", size_of(&plan, AXIS_I), plan.sizes[AXIS_J])};
    line(&script, "@T.prim_func(s_tir=True)");
    line(&script,
         "def main(n: T.int32, A: T.Buffer((%s), \"int32\"), B: T.Buffer((%s), \"int32\"), D: "
         "T.Buffer((%s, %d), \"int32\")):",
         shapes[0], shapes[1], shapes[2], plan.copies);
    for (int i = 0; i < 4; i++)
        allocate(&script, operand_name(&plan, i / 2, i % 2 + 1), shapes[i / 2],
                 plan.reads[i / 2][i % 2].scope);
    for (int i = 0; i < 2; i++) {
        allocate(&script, i ? "W" : "C", shapes[2], plan.result.scope);
        if (plan.factored != NOWHERE)
            allocate(&script, i ? "W_rf" : "C_rf",
                     test_sprintf("%d, %s", loop_extent(&plan.loops[plan.factored]), shapes[2]),
                     plan.factor_scope);
    }
    write_loops(&script, 0);
    const char *text = test_take(&script.out);
    writer_free(&script.out);
    return text;
}

// One serial loop for each axis, and nothing else.
static SchedulePlan unscheduled(const SchedulePlan *plan) {
    SchedulePlan plain = {.slide = plan->slide,
                          plan->copies,
                          plan->reduction,
                          .loop_count = AXIS_COUNT,
                          .first_reduced = AXIS_K,
                          .result = {"global", 0},
                          .factored = NOWHERE};
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        plain.sizes[axis] = plan->sizes[axis];
        plain.loops[axis] = (PlannedLoop){{{axis, plan->sizes[axis], 1, true}}, .digit_count = 1};
    }
    return plain;
}

ScheduledKernel random_schedule(uint64_t seed) {
    const SchedulePlan plan = plan_schedule(seed);
    return (ScheduledKernel){write_kernel(unscheduled(&plan)), write_kernel(plan),
                             plan.sizes[AXIS_I]};
}
