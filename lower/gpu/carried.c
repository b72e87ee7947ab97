// A loop carries nothing if its iterations touch different slabs, or if each read is covered by a
// store before it. A box holds all that a use may touch, which serves for the read; but the store
// counts only for the elements that it surely writes. So its loops are stepped through, under its
// conditions, and each element that it reaches is ticked off in the read's box. A condition that
// hangs on more than those loops must be shown to keep out nothing that matters.
#include "lower/gpu/carried.h"

#include <stdlib.h>

#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/uses.h"
#include "lower/passes.h"

enum { MOST_POINTS = 1 << 18, MOST_TRIES = 8 };

// Whether each iteration has a slab of the buffer to itself.
static bool iterations_are_apart(const BufferFootprint *footprint, const Nesting *body) {
    const BoxSide *box = body->counter ? footprint_box(footprint, body) : NULL;
    for (size_t axis = 0; box && axis < footprint->buffer->shape.count; axis++) {
        const BoxSide *side = &box[axis];
        int64_t stride = 0;
        size_t changing = 0;
        for (size_t i = 0; i < side->base.count; i++) {
            const LinearTerm term = side->base.items[i];
            changing += footprint_moves(footprint, term.atom, body->depth - 1);
            if (term.atom->kind == EXPR_VAR && term.atom->var == body->counter)
                stride = llabs(term.coefficient);
        }
        if (changing == 1 && bounds_are_finite(side->range) &&
            side->range.max - side->range.min < stride)
            return true;
    }
    return false;
}

// A loop of the store's that is stepped through.
typedef struct {
    const Var *var;
    Bounds range;
    int64_t step, value;
} Counter;

// An axis on which the store must reach first + step * i, for each i below the count.
typedef struct {
    const Expr *index; // the part of the store's that moves
    int64_t lane_stride;
    int64_t first, step, count;
} WantedAxis;

// The question whether a store covers a read, each time that the scope round both runs.
typedef struct {
    const BufferFootprint *footprint;
    const BufferUse *store, *read;
    const Nesting *body, *common;
    Rewriter at_start; // sends the counters of a reduction to where the store, in its T.init, ran
    PointerMap whole;  // the set of the counters that each run over a whole axis
    VECTOR(WantedAxis) axes;
    VECTOR(Counter) counters;
    ExprVector tests; // the conditions that are evaluated at each step
    int lanes;
    bool *is_written;
    int64_t missing;
} Cover;

// At the present step.
static Bounds value_of(const Cover *cover, const Expr *expr) {
    if (expr->kind == EXPR_INT)
        return bounds_exactly(expr->integer);
    for (size_t i = 0; expr->kind == EXPR_VAR && i < cover->counters.count; i++)
        if (cover->counters.items[i].var == expr->var)
            return bounds_exactly(cover->counters.items[i].value);
    if (!dtype_is_index(expr->dtype))
        return NO_BOUNDS;
    if (expr->kind == EXPR_CAST)
        return value_of(cover, expr->operand);
    if (!expr_kind_is_binary(expr->kind))
        return NO_BOUNDS;
    return bounds_binary(expr->kind, value_of(cover, expr->binary.left),
                         value_of(cover, expr->binary.right));
}

static bool surely_holds(const Cover *cover, const Expr *test) {
    const ExprKind kind = test->kind;
    if (kind == EXPR_OR)
        return surely_holds(cover, test->binary.left) || surely_holds(cover, test->binary.right);
    if (!expr_kind_is_comparison(kind) || !dtype_is_index(test->binary.left->dtype))
        return false;
    const Bounds gap = bounds_add_scaled(value_of(cover, test->binary.left),
                                         value_of(cover, test->binary.right), -1);
    return (gap.min >= 0 || kind == EXPR_LT || kind == EXPR_LE || kind == EXPR_NE) &&
           (gap.max <= 0 || kind == EXPR_GT || kind == EXPR_GE || kind == EXPR_NE) &&
           (gap.min > 0 || gap.max < 0 || kind == EXPR_LE || kind == EXPR_GE || kind == EXPR_EQ);
}

static void tick_off(Cover *cover, int lane) {
    int64_t element = 0;
    for (size_t i = 0; i < cover->axes.count; i++) {
        const WantedAxis axis = cover->axes.items[i];
        const Bounds at = bounds_add_scaled(
            value_of(cover, axis.index), bounds_exactly(lane * axis.lane_stride - axis.first), 1);
        if (at.min != at.max || at.min < 0 || at.min % axis.step != 0 ||
            at.min / axis.step >= axis.count)
            return;
        element = element * axis.count + at.min / axis.step;
    }
    cover->missing -= !cover->is_written[element];
    cover->is_written[element] = true;
}

static void step_through(Cover *cover, size_t level) {
    if (level < cover->counters.count) {
        Counter *counter = &cover->counters.items[level];
        for (counter->value = counter->range.min;
             counter->value <= counter->range.max && cover->missing > 0;
             counter->value += counter->step)
            step_through(cover, level + 1);
        return;
    }
    for (size_t i = 0; i < cover->tests.count; i++)
        if (!surely_holds(cover, cover->tests.items[i]))
            return;
    for (int lane = 0; lane < cover->lanes; lane++)
        tick_off(cover, lane);
}

static bool is_used(const Cover *cover, const Var *var) {
    for (size_t i = 0; i < cover->axes.count; i++)
        if (expr_uses_var(cover->axes.items[i].index, var))
            return true;
    for (size_t i = 0; i < cover->tests.count; i++)
        if (expr_uses_var(cover->tests.items[i], var))
            return true;
    return false;
}

static bool is_small(Bounds range) {
    return range.min > -INT32_MAX && range.max < INT32_MAX && range.min <= range.max;
}

static bool reaches_all(Cover *cover) {
    int64_t points = cover->lanes;
    size_t kept = 0;
    for (size_t i = 0; i < cover->counters.count; i++) {
        const Counter counter = cover->counters.items[i];
        if (!is_used(cover, counter.var))
            continue;
        if (!is_small(counter.range))
            return false;
        points *= (counter.range.max - counter.range.min) / counter.step + 1;
        if (points > MOST_POINTS)
            return false;
        cover->counters.items[kept++] = counter;
    }
    cover->counters.count = kept;
    if (points < cover->missing)
        return false;
    cover->is_written =
        arena_zeroed(&cover->footprint->context->arena, (size_t)cover->missing * sizeof(bool));
    step_through(cover, 0);
    return cover->missing == 0;
}

// A condition as a bound on an element: rest + sign * (its index on the axis) compares so with 0.
// With no sign, `rest` is the whole condition.
typedef struct {
    const Expr *rest;
    ExprKind comparison;
    size_t axis;
    int64_t sign;
} StoreGuard;

// Whether it is true of every element that the use touches.
static bool guard_holds(const Cover *cover, StoreGuard guard, const BufferUse *use) {
    Context *context = cover->footprint->context;
    Facts *facts = cover->footprint->facts;
    const Expr *condition = guard.rest;
    if (guard.sign != 0) {
        const Expr *index = use->access->access.indices.items[guard.axis];
        if (index->kind == EXPR_RANGE || !dtype_is_index(index->dtype) || index->dtype.lanes != 1)
            return false;
        Linear sum = linear_of(context, guard.rest);
        linear_add(context, &sum, index, guard.sign);
        condition =
            fold_binary(context, guard.comparison, linear_write(context, &sum, index->dtype),
                        fold_constant(context, index->dtype, 0));
    }
    const FactsMark mark = facts_mark(facts);
    nesting_enter_loops(facts, use->scope);
    nesting_enter_conditions(facts, use->scope);
    const bool holds = facts_prove(facts, condition);
    facts_restore(facts, mark);
    return holds;
}

// Whether the elements that it keeps out are not read here, or are written by no iteration.
static bool guard_is_harmless(const Cover *cover, StoreGuard guard) {
    const BufferFootprint *footprint = cover->footprint;
    if (footprint_moves(footprint, guard.rest, cover->common->depth))
        return false;
    if (guard_holds(cover, guard, cover->read))
        return true;
    if (footprint_moves(footprint, guard.rest, cover->body->depth - 1))
        return false;
    for (size_t i = 0; i < footprint->uses.count; i++)
        if (footprint->uses.items[i]->writes &&
            !guard_holds(cover, guard, footprint->uses.items[i]))
            return false;
    return true;
}

static bool is_harmless(const Cover *cover, const Expr *condition) {
    Context *context = cover->footprint->context;
    if (guard_is_harmless(cover, (StoreGuard){.rest = condition}))
        return true;
    if (!expr_kind_is_comparison(condition->kind) || !dtype_is_index(condition->binary.left->dtype))
        return false;
    const ExprList indices = cover->store->access->access.indices;
    for (size_t i = 0; i < 2 * indices.count && cover->lanes == 1; i++) {
        StoreGuard guard = {NULL, condition->kind, i / 2, i % 2 ? -1 : 1};
        Linear rest = linear_of(context, condition->binary.left);
        linear_add(context, &rest, condition->binary.right, -1);
        linear_add(context, &rest, indices.items[guard.axis], -guard.sign);
        guard.rest =
            simplify_alone(context, linear_write(context, &rest, condition->binary.left->dtype));
        if (guard_is_harmless(cover, guard))
            return true;
    }
    return false;
}

// Whether `at_start` gives what the expression was when the store ran.
static bool can_rewind(const Cover *cover, const Expr *expr) {
    if (cover->at_start.vars.count == 0)
        return true;
    const VarOrigin *origin =
        expr->kind == EXPR_VAR ? pointer_map_get(cover->footprint->origins, expr->var) : NULL;
    if (origin)
        return origin->is_regular || origin->depth <= cover->body->depth;
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (!can_rewind(cover, operands.items[i]))
            return false;
    return !expr->uses_buffer && !expr->has_effect;
}

// Whether the read may want what another thread stored.
static bool is_teamwork(const Cover *cover) {
    return cover->common->kernel && scope_team(cover->footprint->buffer->scope) != TEAM_THREAD;
}

// `encloses_read` says that the read is under the condition too.
static void add_condition(Cover *cover, const Expr *condition, bool encloses_read) {
    condition = condition_without_hint(condition);
    if (condition->kind == EXPR_AND) {
        add_condition(cover, condition->binary.left, encloses_read);
        add_condition(cover, condition->binary.right, encloses_read);
        return;
    }
    const Expr *test = can_rewind(cover, condition) ? rewrite_expr(&cover->at_start, condition)
                                                    : expr_bool(cover->footprint->context, false);
    if (encloses_read && expr_same(test, condition) &&
        !(is_teamwork(cover) && footprint_moves(cover->footprint, test, cover->common->depth)))
        return;
    if (!is_harmless(cover, test))
        VECTOR_PUSH(&cover->footprint->context->arena, &cover->tests, test);
}

// An axis of threads may be bound twice round the store.
static bool has_counter(const Cover *cover, const Var *var) {
    for (size_t i = 0; i < cover->counters.count; i++)
        if (cover->counters.items[i].var == var)
            return true;
    return false;
}

// A loop whose bounds are not constant is one over all that its counter can be, with two
// conditions.
static bool add_loop(Cover *cover, const Nesting *scope, bool encloses_read) {
    Context *context = cover->footprint->context;
    const Expr *counter = expr_var(context, scope->counter);
    const Expr *min = scope->min ? scope->min : fold_constant(context, counter->dtype, 0);
    const Expr *step =
        scope->min && scope->owner->kind == STMT_FOR ? scope->owner->loop.step : NULL;
    if (step && (step->kind != EXPR_INT || step->integer > INT32_MAX || min->kind != EXPR_INT))
        return encloses_read && !scope->diverges && cover->at_start.vars.count == 0;
    const bool moves = footprint_moves(cover->footprint, counter, cover->common->depth);
    const bool is_stepped = moves && (!encloses_read || stmt_binds_thread(scope->owner)) &&
                            !has_counter(cover, scope->counter);
    const Expr *end = fold_add(context, min, scope->extent);
    if (is_stepped) {
        const Bounds range = {
            facts_bounds(cover->footprint->facts, min).min,
            bounds_add_scaled(facts_bounds(cover->footprint->facts, end), bounds_exactly(1), -1)
                .max};
        VECTOR_PUSH(&context->arena, &cover->counters,
                    (Counter){scope->counter, range, .step = step ? step->integer : 1});
    }
    if (min->kind == EXPR_INT && scope->extent->kind == EXPR_INT &&
        (is_stepped || (encloses_read && !moves)))
        return scope->extent->integer > 0;
    if (min->kind != EXPR_INT)
        add_condition(cover, fold_binary(context, EXPR_GE, counter, min), encloses_read);
    add_condition(cover, fold_binary(context, EXPR_LT, counter, end), encloses_read);
    return true;
}

// Notes the loops and conditions round the store, and returns false if one is past understanding.
static bool add_path(Cover *cover) {
    for (const Nesting *scope = cover->store->scope; scope->outer; scope = scope->outer) {
        const bool encloses_read = scope->depth <= cover->common->depth;
        const Stmt *owner = scope->owner;
        if (scope->condition)
            add_condition(cover, scope->condition, encloses_read);
        if (scope->counter) {
            if (!set_has(&cover->whole, scope->counter) && !add_loop(cover, scope, encloses_read))
                return false;
        } else if (owner->kind == STMT_WHILE || owner->kind == STMT_FOR ||
                   stmt_is_unknown_loop(owner)) {
            if (!encloses_read || (is_teamwork(cover) && scope->kernel) ||
                cover->at_start.vars.count > 0)
                return false;
        }
    }
    return true;
}

// A store in a T.init ran when the loops of the reduction that are round the read too were at their
// start. Those must all be inside the loop in question.
static void go_to_start(Cover *cover) {
    for (const Nesting *init = cover->store->scope; init != cover->common; init = init->outer) {
        if (!init->is_init || !init->condition)
            continue;
        for (const Nesting *loop = cover->common; loop != cover->body; loop = loop->outer)
            if (loop->counter && !stmt_binds_thread(loop->owner) && loop->min->kind == EXPR_INT &&
                loop->extent->kind == EXPR_INT && expr_uses_var(init->condition, loop->counter))
                rewriter_replace_var(&cover->at_start, loop->counter,
                                     fold_constant(cover->footprint->context,
                                                   loop->counter->type.dtype, loop->min->integer));
    }
}

static bool writes_whole_axis(const Cover *cover, size_t axis) {
    const Expr *index = cover->store->starts[axis];
    for (const Nesting *scope = cover->store->scope; scope != cover->common; scope = scope->outer)
        if (index->kind == EXPR_VAR && index->var == scope->counter)
            return scope->owner->kind == STMT_FOR && !scope->owner->loop.step &&
                   !stmt_binds_thread(scope->owner) && expr_is_int(scope->min, 0) &&
                   expr_same(scope->extent, cover->footprint->buffer->shape.items[axis]);
    return false;
}

// Returns false if the boxes alone show that there is no proof.
static bool add_axis(Cover *cover, size_t axis, const BoxSide *written, const BoxSide *wanted) {
    Context *context = cover->footprint->context;
    const Expr *index = cover->store->access->access.indices.items[axis];
    const Expr *start = cover->store->starts[axis];
    const bool is_ramp = index->kind == EXPR_RAMP && index->ramp.stride->kind == EXPR_INT &&
                         index->dtype.lanes > 0 &&
                         is_small(bounds_exactly(index->ramp.stride->integer));
    if ((index->dtype.lanes != 1 && !is_ramp) || !dtype_is_index(start->dtype) ||
        !can_rewind(cover, start) || !expr_same(rewrite_expr(&cover->at_start, start), start))
        return false;
    if (!is_ramp && writes_whole_axis(cover, axis) && !set_has(&cover->whole, start->var)) {
        set_add(context, &cover->whole, start->var);
        return true;
    }
    if (!linear_same_terms(&written->base, &wanted->base) || !is_small(wanted->range))
        return false;
    const int64_t step = wanted->step > 0 ? wanted->step : 1;
    const int64_t count = (wanted->range.max - wanted->range.min) / step + 1;
    VECTOR_PUSH(&context->arena, &cover->axes,
                (WantedAxis){linear_write(context, &written->moving, start->dtype),
                             is_ramp ? index->ramp.stride->integer : 0, wanted->range.min, step,
                             count});
    cover->lanes = is_ramp ? index->dtype.lanes : cover->lanes;
    cover->missing *= count;
    return cover->missing <= MOST_POINTS;
}

// What is written through a match may be any part of it, and so covers nothing.
static bool covers(const BufferFootprint *footprint, BufferUse *store, BufferUse *read,
                   const Nesting *body) {
    if (store->access->kind != EXPR_LOAD || store->is_chosen)
        return false;
    const Nesting *common = common_scope(store->scope, read->scope);
    Cover cover = {footprint,  store,       read, body, common, {.context = footprint->context},
                   .lanes = 1, .missing = 1};
    go_to_start(&cover);
    const BoxSide *written = footprint_use_box(footprint, store, common->depth, NULL);
    const BoxSide *wanted = footprint_use_box(footprint, read, common->depth, NULL);
    for (size_t axis = 0; axis < footprint->buffer->shape.count; axis++)
        if (!add_axis(&cover, axis, &written[axis], &wanted[axis]))
            return false;
    return add_path(&cover) && reaches_all(&cover) && !stmt_has(body->owner, stmt_is_jump);
}

static bool reads_are_covered(const BufferFootprint *footprint, const Nesting *body) {
    BufferUse *const *uses = footprint->uses.items;
    for (size_t i = 0; i < footprint->uses.count; i++) {
        bool is_covered = !uses[i]->reads;
        for (size_t j = 0, tries = 0; j < i && tries < MOST_TRIES && !is_covered; j++) {
            tries += uses[j]->writes;
            is_covered = uses[j]->writes && covers(footprint, uses[j], uses[i], body);
        }
        if (!is_covered)
            return false;
    }
    return true;
}

bool values_stay_in_iteration(const BufferFootprint *footprint, const Nesting *body) {
    return iterations_are_apart(footprint, body) || reads_are_covered(footprint, body);
}
