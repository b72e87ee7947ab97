#include "lower/gpu/footprint.h"

#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/op/op.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/uses.h"
#include "lower/passes.h"

const Nesting *common_scope(const Nesting *a, const Nesting *b) {
    while (a != b) {
        if (a->depth >= b->depth)
            a = a->outer;
        else
            b = b->outer;
    }
    return a;
}

static const VarOrigin *origin_of(const BufferFootprint *footprint, const Expr *expr) {
    return expr->kind == EXPR_VAR ? pointer_map_get(footprint->origins, expr->var) : NULL;
}

bool footprint_moves(const BufferFootprint *footprint, const Expr *expr, size_t depth) {
    if (expr->uses_buffer || expr->has_effect || expr->kind == EXPR_LET)
        return true;
    const VarOrigin *origin = origin_of(footprint, expr);
    if (origin) {
        const Team team = scope_team(footprint->buffer->scope);
        const bool is_fragment = team == TEAM_WARP && !text_is(footprint->buffer->scope, "warp");
        if (thread_axis_is_launched(origin->axis))
            return !is_fragment && team_spans_axis(team, origin->axis);
        return origin->depth > depth || (origin->diverges && team == TEAM_BLOCK);
    }
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (footprint_moves(footprint, operands.items[i], depth))
            return true;
    return false;
}

void nesting_enter_loops(Facts *facts, const Nesting *scope) {
    if (scope->outer)
        nesting_enter_loops(facts, scope->outer);
    if (scope->counter)
        facts_add_range(facts, scope->counter, scope->min, scope->extent);
}

void nesting_enter_conditions(Facts *facts, const Nesting *scope) {
    for (; scope; scope = scope->outer)
        if (scope->condition)
            facts_add_condition(facts, scope->condition, true);
}

static bool is_digit(const Expr *atom) {
    return (atom->kind == EXPR_FLOOR_DIV || atom->kind == EXPR_FLOOR_MOD) &&
           atom->binary.right->kind == EXPR_INT && atom->binary.right->integer > 0;
}

// A quotient of both kinds of term, (s + m) // c, is s // c and a small (s % c + m) // c that
// moves.
static void split_index(const BufferFootprint *footprint, const Expr *index, int64_t scale,
                        size_t depth, BoxSide *side) {
    Context *context = footprint->context;
    const Linear linear = linear_of(context, index);
    side->moving.constant += linear.constant * scale;
    for (size_t i = 0; i < linear.count; i++) {
        const Expr *atom = linear.items[i].atom;
        const int64_t coefficient = linear.items[i].coefficient * scale;
        const bool is_moving = footprint_moves(footprint, atom, depth);
        BoxSide inner = {0};
        if (is_moving && atom->kind == EXPR_FLOOR_DIV && is_digit(atom))
            split_index(footprint, atom->binary.left, 1, depth, &inner);
        if (inner.base.count > 0) {
            const Expr *still = linear_write(context, &inner.base, atom->dtype);
            const Expr *divisor = atom->binary.right;
            linear_add(
                context, &side->base,
                simplify(footprint->facts, fold_binary(context, EXPR_FLOOR_DIV, still, divisor)),
                coefficient);
            linear_add(context, &inner.moving, fold_binary(context, EXPR_FLOOR_MOD, still, divisor),
                       1);
            atom = fold_binary(context, EXPR_FLOOR_DIV,
                               linear_write(context, &inner.moving, atom->dtype), divisor);
        }
        linear_add(context, is_moving ? &side->moving : &side->base, atom, coefficient);
    }
}

// An index as its first value, and how far and in what steps a range or a ramp goes on from there.
typedef struct {
    const Expr *start;
    Bounds reach;
    int64_t step;
} IndexRun;

static IndexRun stretch_of(Facts *facts, const Expr *index) {
    if (index->kind == EXPR_RANGE) {
        const int64_t extent = facts_bounds(facts, index->range.extent).max;
        return (IndexRun){
            index->range.min, {0, extent == INT64_MAX ? extent : extent - 1}, extent > 1};
    }
    if (index->kind == EXPR_RAMP && index->ramp.stride->kind == EXPR_INT &&
        index->dtype.lanes > 0) {
        const int64_t stride = index->ramp.stride->integer;
        const Bounds lanes = {0, index->dtype.lanes - 1};
        return (IndexRun){index->ramp.base, bounds_add_scaled(bounds_exactly(0), lanes, stride), 1};
    }
    return (IndexRun){index->kind == EXPR_BROADCAST ? index->operand : index, {0, 0}, 0};
}

// The facts are those of the use's loops and conditions.
static void bound_side(const BufferFootprint *footprint, const Expr *index, BoxSide *side) {
    const IndexRun stretch = stretch_of(footprint->facts, index);
    side->step = stretch.step;
    for (size_t i = 0; i < side->moving.count; i++)
        side->step = common_divisor(side->step, side->moving.items[i].coefficient);
    if (side->moving.count == 0)
        side->range = bounds_exactly(side->moving.constant);
    else if (dtype_is_index(stretch.start->dtype))
        side->range = facts_bounds(footprint->facts, linear_write(footprint->context, &side->moving,
                                                                  stretch.start->dtype));
    else
        side->range = NO_BOUNDS;
    side->range = bounds_add_scaled(side->range, stretch.reach, 1);
}

// Makes the terms of the base that `common` lacks move.
static void keep_common_base(Context *context, BoxSide *side, const Linear *common) {
    const Linear base = side->base;
    side->base = *common;
    side->moving.constant += base.constant;
    for (size_t i = 0; i < base.count; i++)
        if (linear_coefficient(common, base.items[i].atom) == 0)
            linear_add(context, &side->moving, base.items[i].atom, base.items[i].coefficient);
}

BoxSide *footprint_use_box(const BufferFootprint *footprint, BufferUse *use, size_t depth,
                           const BoxSide *common) {
    Context *context = footprint->context;
    Facts *facts = footprint->facts;
    const ExprList indices = use->access->access.indices;
    BoxSide *box = arena_zeroed(&context->arena, indices.count * sizeof *box);
    const FactsMark mark = facts_mark(facts);
    nesting_enter_loops(facts, use->scope);
    if (!use->starts) {
        use->starts = ARENA_ARRAY(&context->arena, const Expr *, indices.count);
        for (size_t i = 0; i < indices.count; i++)
            use->starts[i] = simplify(facts, stretch_of(facts, indices.items[i]).start);
    }
    for (size_t i = 0; i < indices.count; i++) {
        split_index(footprint, use->starts[i], 1, depth, &box[i]);
        keep_common_base(context, &box[i],
                         common ? &common[i].base
                                : &(Linear){box[i].base.items, .count = box[i].base.count});
    }
    nesting_enter_conditions(facts, use->scope);
    for (size_t i = 0; i < indices.count; i++)
        bound_side(footprint, indices.items[i], &box[i]);
    facts_restore(facts, mark);
    return box;
}

// Returns whether the bases differed.
static bool join_sides(Context *context, BoxSide *all, const BoxSide *side) {
    const bool differs = !linear_same_terms(&all->base, &side->base);
    Linear common = {0};
    for (size_t i = 0; i < all->base.count && differs; i++)
        if (linear_coefficient(&side->base, all->base.items[i].atom) ==
            all->base.items[i].coefficient)
            VECTOR_PUSH(&context->arena, &common, all->base.items[i]);
    all->is_scattered |= differs;
    if (differs)
        all->base = common;
    const bool is_finite = bounds_are_finite(all->range) && bounds_are_finite(side->range);
    const int64_t gap = is_finite ? all->range.min - side->range.min : 1;
    all->step = common_divisor(common_divisor(all->step, side->step), gap);
    all->range = bounds_union(all->range, side->range);
    return differs;
}

static BoxSide *joined_box(const BufferFootprint *footprint, size_t depth, const BoxSide *common) {
    BoxSide *all = footprint_use_box(footprint, footprint->uses.items[0], depth, common);
    bool bases_differ = false;
    for (size_t i = 1; i < footprint->uses.count; i++) {
        if (footprint->uses.items[i]->scope == footprint->uses.items[i - 1]->scope &&
            expr_same(footprint->uses.items[i]->access, footprint->uses.items[i - 1]->access))
            continue;
        const BoxSide *box = footprint_use_box(footprint, footprint->uses.items[i], depth, common);
        for (size_t axis = 0; axis < footprint->buffer->shape.count; axis++)
            bases_differ |= join_sides(footprint->context, &all[axis], &box[axis]);
    }
    BoxSide *box = bases_differ ? joined_box(footprint, depth, all) : all;
    for (size_t axis = 0; axis < footprint->buffer->shape.count; axis++)
        box[axis].is_scattered = all[axis].is_scattered;
    return box;
}

BoxSide *footprint_box(const BufferFootprint *footprint, const Nesting *scope) {
    return joined_box(footprint, scope->depth, NULL);
}

static void choose_thread(const BufferFootprint *footprint, Rewriter *thread, const Nesting *scope,
                          bool is_last) {
    if (scope->outer)
        choose_thread(footprint, thread, scope->outer, is_last);
    const VarOrigin *origin =
        scope->counter ? pointer_map_get(footprint->origins, scope->counter) : NULL;
    if (!origin || origin->axis.kind != THREAD_AXIS_THREAD)
        return;
    const int64_t number =
        is_last && scope->extent->kind == EXPR_INT ? scope->extent->integer - 1 : 0;
    rewriter_replace_var(thread, scope->counter,
                         fold_constant(thread->context, scope->counter->type.dtype, number));
}

// The side as one thread has it: the first along each axis, or the last that makes the read.
static BoxSide side_in_thread(const BufferFootprint *footprint, BoxSide side, const BufferUse *use,
                              const BufferUse *read, bool is_last) {
    Context *context = footprint->context;
    Rewriter thread = {.context = context};
    choose_thread(footprint, &thread, use->scope, false);
    choose_thread(footprint, &thread, read->scope, is_last);
    side.base = linear_of(
        context, simplify_alone(context, rewrite_expr(&thread, linear_write(context, &side.base,
                                                                            INT64_DTYPE))));
    side.range = bounds_add_scaled(side.range, bounds_exactly(side.base.constant), 1);
    return side;
}

// Whether the read surely happens, and reaches both ends of its side.
static bool is_sure(const BufferFootprint *footprint, const BufferUse *read, const BoxSide *side) {
    for (const Nesting *scope = read->scope; scope; scope = scope->outer)
        if (scope->condition)
            return false;
    for (size_t i = 0; i < side->moving.count; i++) {
        const VarOrigin *origin = origin_of(footprint, side->moving.items[i].atom);
        if (!origin || !origin->is_regular)
            return false;
    }
    return read->reads && !read->is_chosen && read->access->kind == EXPR_LOAD;
}

// `sides` has that of each use.
static bool reads_past_own_writes(const BufferFootprint *footprint, const BoxSide *sides,
                                  size_t read, bool is_last) {
    BufferUse *const *uses = footprint->uses.items;
    const BoxSide wanted = side_in_thread(footprint, sides[read], uses[read], uses[read], is_last);
    Bounds written = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < footprint->uses.count; i++) {
        if (!uses[i]->writes)
            continue;
        const BoxSide side = side_in_thread(footprint, sides[i], uses[i], uses[read], is_last);
        if (linear_same_terms(&sides[i].base, &sides[read].base) ||
            !linear_same_terms(&side.base, &wanted.base))
            return false;
        written = bounds_union(written, side.range);
    }
    return written.min <= written.max &&
           (wanted.range.min < written.min || wanted.range.max > written.max);
}

const BufferUse *footprint_foreign_read(const BufferFootprint *footprint, const Nesting *scope,
                                        size_t axis) {
    enum { MOST_USES = 64 };
    const size_t count = footprint->uses.count <= MOST_USES ? footprint->uses.count : 0;
    BoxSide *sides = ARENA_ARRAY(&footprint->context->arena, BoxSide, count);
    for (size_t i = 0; i < count; i++)
        sides[i] = footprint_use_box(footprint, footprint->uses.items[i], scope->depth, NULL)[axis];
    for (size_t i = 0; i < count; i++)
        if (is_sure(footprint, footprint->uses.items[i], &sides[i]) &&
            (reads_past_own_writes(footprint, sides, i, false) ||
             reads_past_own_writes(footprint, sides, i, true)))
            return footprint->uses.items[i];
    return NULL;
}
