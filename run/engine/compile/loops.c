// Loops. Outside a kernel nothing is bound to threads, but a loop that the first walk proved
// independent is run as if it were: the widest in a nest becomes lanes, and those round it, if
// there is enough work, become parts.
#include "ir/support/checked.h"
#include "run/engine/compile/compiler.h"

enum {
    FEWEST_LANES = 4,
    ENOUGH_LANES = 64,
    UNKNOWN_WIDTH = 16,           // taken for a loop whose extent is not constant
    FEWEST_SHARED_STEPS = 100000, // of a loop that is worth sharing out or sampling
};

// A `for`, or a launch of virtual threads.
typedef struct {
    const Stmt *stmt;
    Loop loop;
    ThreadAxis axis;
    Instruction *min, *step, *count;
} LoopHead;

static LoopHead compile_head(Compiler *compiler, const Stmt *stmt) {
    ProgramBuilder *builder = &compiler->builder;
    ThreadBinding binding;
    LoopHead head = {.stmt = stmt};
    if (stmt_thread_binding(stmt, &binding)) {
        head.loop =
            (Loop){LOOP_THREAD, binding.var, binding.min, binding.extent, .body = binding.body};
        head.axis = binding.axis;
    } else {
        head.loop = stmt->loop;
    }
    const Loop *loop = &head.loop;
    head.min = loop->min ? compile_scalar(compiler, loop->min) : make_integer(builder, 0);
    head.step = loop->step ? compile_scalar(compiler, loop->step) : make_integer(builder, 1);
    head.count = compile_scalar(compiler, loop->extent);
    if (loop->step && head.step->low <= 0)
        emit_effect(builder,
                    (Instruction){.opcode = OPCODE_CHECK_ENDING,
                                  .site = site_at(compiler, loop->step->span, (Text){0}),
                                  .operands = {make_index_by(builder, EXPR_GT, head.step, 0)}});
    if (loop->step)
        head.count = make_ceiling(builder, head.count, head.step);
    builder->program->steering |= head.count->inputs | head.min->inputs;
    return head;
}

static void bind_counter(Compiler *compiler, const LoopHead *head, Instruction *counter) {
    ProgramBuilder *builder = &compiler->builder;
    const LoopCounter shown = {
        head->loop.var->name,
        make_sum(builder, head->min, make_product(builder, counter, head->step), 1),
        compiler->counters};
    bind_scalar(compiler, head->loop.var, shown.value);
    if (!is_constant(shown.value))
        compiler->counters = arena_copy(compiler->arena, &shown, sizeof shown);
}

static LoopPlan *plan_of(Compiler *compiler, const Stmt *stmt) {
    LoopPlan *plan = pointer_map_get(&compiler->plans, stmt);
    if (!plan) {
        plan = ARENA_NEW(compiler->arena, LoopPlan);
        plan->dependent = plan->ordered = compiler->planned;
        pointer_map_put(compiler->arena, &compiler->plans, stmt, plan);
    }
    return plan;
}

static bool may_have_strips(const Compiler *compiler) {
    return !compiler->builder.lanes && compiler->planned;
}

static bool wants_lanes(const LoopPlan *plan) {
    return !plan->dependent && plan->width >= FEWEST_LANES && plan->width > plan->inner_width &&
           plan->inner_width < ENOUGH_LANES;
}

static bool may_be_parts(const LoopPlan *plan, LoopKind kind) {
    return !plan->ordered && (!plan->dependent || kind == LOOP_PARALLEL);
}

Instruction *open_counted_loop(Compiler *compiler, Instruction *count, bool independent,
                               Span span) {
    const bool strips = independent && may_have_strips(compiler) && count->high >= FEWEST_LANES;
    return open_body(&compiler->builder,
                     (Instruction){.opcode = strips ? OPCODE_STRIPS : OPCODE_LOOP,
                                   .site = site_at(compiler, span, (Text){0}),
                                   .operands = {count}});
}

static void learn(Compiler *compiler, LoopPlan *plan, const Fork *fork, bool ordered) {
    const Instruction *count = fork->owner->operands[0];
    plan->ordered |= ordered || fork->owner->may_leave;
    plan->dependent |=
        plan->ordered || compiler->builder.lanes || !fork_is_independent(compiler, fork);
    plan->inner_width = compiler->widest;
    plan->width = is_constant(count) ? count->low : UNKNOWN_WIDTH;
    if (__builtin_mul_overflow(fork->owner->expected_steps, plan->width, &plan->steps))
        plan->steps = UINT64_MAX;
    if (wants_lanes(plan))
        compiler->widest = plan->width;
}

static bool claims_independence(const Compiler *compiler, LoopKind kind) {
    if (kind == LOOP_PARALLEL)
        return !compiler->kernel ||
               !(compiler->kernel->has_tiles || tiles_are_dealt_out(compiler->request->function));
    return kind == LOOP_VECTORIZED || kind == LOOP_THREAD;
}

static void compile_in_order(Compiler *compiler, const LoopHead *head, LoopPlan *plan) {
    const size_t orderings = compiler->orderings;
    const int64_t widest = compiler->widest;
    const bool is_virtual = head->loop.kind == LOOP_THREAD;
    Instruction *counter = open_counted_loop(compiler, head->count, false, head->loop.extent->span);
    Fork fork = fork_begin(compiler, is_virtual ? FORK_VIRTUAL : FORK_LOOP, counter);
    fork.axes[fork.axis_count++] = counter;
    bind_counter(compiler, head,
                 head->count->high == 1 ? make_integer(&compiler->builder, 0) : counter);
    counter->counter = compiler->counters;
    counter->per_thread = compiler->kernel && !is_virtual;
    if (is_virtual && head->axis.dimension != NO_DIMENSION)
        compiler->virtual_ids[head->axis.dimension] = counter;
    compiler->widest = 0;
    compile_body(compiler, head->loop.body);
    if (is_virtual && head->axis.dimension != NO_DIMENSION)
        compiler->virtual_ids[head->axis.dimension] = NULL;
    close_body(&compiler->builder);
    fork.end_access = compiler->accesses.count;
    if (!compiler->planned)
        learn(compiler, plan, &fork, compiler->orderings != orderings);
    else if (claims_independence(compiler, head->loop.kind) && head->count->high > 1)
        fork_end(compiler, fork);
    compiler->widest = widest > compiler->widest ? widest : compiler->widest;
}

// The iterations from `first` on, as lanes.
static void compile_strips(Compiler *compiler, const LoopHead *head, Instruction *first,
                           Instruction *count) {
    Instruction *lane = open_counted_loop(compiler, count, true, head->loop.extent->span);
    bind_counter(compiler, head, make_sum(&compiler->builder, first, lane, 1));
    compile_body(compiler, head->loop.body);
    close_body(&compiler->builder);
}

Fork open_parts(Compiler *compiler, Grid *grid, Span span) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *count = make_integer(builder, 1);
    int64_t fewest = 1;
    for (size_t i = 0; i < grid->part_axes; i++) {
        GridAxis *axis = &grid->parts[i];
        axis->extent = make_index_by(builder, EXPR_MAX, axis->extent, 0);
        count = make_product(builder, count, axis->extent);
        fewest = checked_mul(fewest, axis->extent->low);
    }
    if (fewest == TOO_LARGE)
        count = make_integer(builder, TOO_LARGE);
    for (size_t level = 1; level < builder->open.count; level++)
        builder->open.items[level].owner->holds_parts = true;
    Instruction *part = open_body(builder, (Instruction){.opcode = OPCODE_PARTS,
                                                         .grid = grid,
                                                         .site = site_at(compiler, span, (Text){0}),
                                                         .operands = {count}});
    compiler->grid = grid;
    compiler->orderings++;
    Fork fork = fork_begin(compiler, FORK_PARTS, part);
    fork.axis_count = grid->part_axes;
    split_number(compiler, part, grid->parts, grid->part_axes, fork.axes);
    return fork;
}

void close_parts(Compiler *compiler, Fork fork) {
    close_body(&compiler->builder);
    fork_end(compiler, fork);
    compiler->grid = NULL;
}

// The loop that is all of a body, if it can be one more axis of the same parts.
static const Stmt *next_in_nest(Compiler *compiler, StmtList body, bool proved) {
    const Stmt *stmt = body.count == 1 && body.items[0]->kind == STMT_FOR ? body.items[0] : NULL;
    if (!stmt || stmt->loop.kind == LOOP_THREAD || stmt->loop.step)
        return NULL;
    const LoopPlan *plan = plan_of(compiler, stmt);
    const bool fits = wants_lanes(plan) ? proved && plan->width > STRIP_LANES
                                        : may_be_parts(plan, stmt->loop.kind);
    return fits && !stmt->loop.min->uses_buffer && !stmt->loop.extent->uses_buffer &&
                   is_known_here(compiler, stmt->loop.min) &&
                   is_known_here(compiler, stmt->loop.extent)
               ? stmt
               : NULL;
}

static void compile_parts(Compiler *compiler, const LoopHead *outermost) {
    ProgramBuilder *builder = &compiler->builder;
    Grid *grid = ARENA_NEW(compiler->arena, Grid);
    LoopHead *heads = ARENA_ARRAY(compiler->arena, LoopHead, MOST_GRID_AXES);
    heads[0] = *outermost;
    Instruction *strip = make_integer(builder, STRIP_LANES);
    bool proved = true, in_strips = false;
    while (true) {
        const LoopHead *last = &heads[grid->part_axes];
        const LoopPlan *plan = plan_of(compiler, last->stmt);
        proved &= !plan->dependent;
        in_strips = wants_lanes(plan);
        grid->parts[grid->part_axes++] =
            (GridAxis){last->loop.var->name, last->min,
                       in_strips ? make_ceiling(builder, last->count, strip) : last->count, 0};
        const Stmt *next = in_strips ? NULL : next_in_nest(compiler, last->loop.body, proved);
        if (!next || grid->part_axes == MOST_GRID_AXES)
            break;
        heads[grid->part_axes] = compile_head(compiler, next);
    }
    const LoopHead *last = &heads[grid->part_axes - 1];
    Fork fork = open_parts(compiler, grid, outermost->loop.extent->span);
    fork.proved = proved;
    for (size_t i = 0; i < grid->part_axes - in_strips; i++)
        bind_counter(compiler, &heads[i], fork.axes[i]);
    if (in_strips) {
        Instruction *first = make_product(builder, fork.axes[grid->part_axes - 1], strip);
        compile_strips(
            compiler, last, first,
            make_index(builder, EXPR_MIN, make_sum(builder, last->count, first, -1), strip));
    } else {
        compile_body(compiler, last->loop.body);
    }
    close_parts(compiler, fork);
}

// An axis of virtual threads that is bound again is the same thread.
static void compile_rebound(Compiler *compiler, const LoopHead *head, Instruction *id) {
    Instruction *inside = make_both(&compiler->builder, NULL,
                                    make_index(&compiler->builder, EXPR_LT, id, head->count));
    begin_branch(compiler, inside, head->loop.extent->span);
    bind_counter(compiler, head, id);
    compile_body(compiler, head->loop.body);
    end_branch(compiler, inside);
}

void compile_loop(Compiler *compiler, const Stmt *stmt) {
    const LoopHead head = compile_head(compiler, stmt);
    if (head.count->high <= 0)
        return;
    const size_t mark = compiler->changes.count;
    const LoopCounter *counters = compiler->counters;
    LoopPlan *plan = plan_of(compiler, stmt);
    const bool is_virtual = head.loop.kind == LOOP_THREAD;
    Instruction *zero = make_integer(&compiler->builder, 0);
    const bool is_free = may_have_strips(compiler) && !is_virtual;
    if (is_virtual && head.axis.dimension != NO_DIMENSION &&
        compiler->virtual_ids[head.axis.dimension]) {
        compile_rebound(compiler, &head, compiler->virtual_ids[head.axis.dimension]);
    } else if (compiler->planned && !plan->ordered && head.count->low == 1 &&
               head.count->high == 1 && !is_virtual && head.loop.kind != LOOP_PARALLEL) {
        bind_counter(compiler, &head, zero);
        compile_body(compiler, head.loop.body);
    } else if (is_free && !compiler->grid && may_be_parts(plan, head.loop.kind) &&
               plan->steps >= FEWEST_SHARED_STEPS) {
        compile_parts(compiler, &head);
    } else if (is_free && wants_lanes(plan)) {
        compile_strips(compiler, &head, zero, head.count);
    } else {
        const bool is_once =
            compiler->kernel && compiler->kernel->has_tiles && loop_is_for_block(stmt);
        Instruction *elected = is_once ? begin_once(compiler, stmt->span) : NULL;
        compile_in_order(compiler, &head, plan);
        end_once(compiler, elected);
    }
    compiler->counters = counters;
    forget_names(compiler, mark);
}

void compile_departure(Compiler *compiler, Departure departure, Span span) {
    ProgramBuilder *builder = &compiler->builder;
    const bool returns = departure == LEFT_BY_RETURN;
    for (size_t level = builder_level(builder);; level--) {
        Instruction *owner = builder->open.items[level].owner;
        const bool is_loop = owner->opcode == OPCODE_LOOP || owner->opcode == OPCODE_REPEAT;
        if (owner->opcode == OPCODE_CALL && !returns)
            refuse_to_run(compiler, span,
                          "cannot leave a loop here: none is round it in this kernel");
        owner->may_leave = true;
        if (returns ? owner->opcode == OPCODE_CALL : is_loop)
            break;
    }
    compiler->orderings += returns;
    emit_effect(builder, (Instruction){.opcode = OPCODE_LEAVE, .departure = departure});
}

void compile_while(Compiler *compiler, const Stmt *stmt) {
    ProgramBuilder *builder = &compiler->builder;
    const Expr *test = stmt->repeat.condition;
    Instruction *loop =
        open_body(builder, (Instruction){.opcode = OPCODE_REPEAT,
                                         .site = site_at(compiler, test->span, (Text){0})});
    Instruction *ends = make_not(builder, compile_scalar(compiler, test));
    builder->program->steering |= ends->inputs;
    begin_branch(compiler, ends, test->span);
    compile_departure(compiler, LEFT_BY_BREAK, test->span);
    end_branch(compiler, ends);
    builder->open.items[builder_level(builder)].inputs |= ends->inputs;
    loop->inputs = ends->inputs;
    compile_body(compiler, stmt->repeat.body);
    close_body(builder);
    find_deciding_stores(compiler, loop);
}
