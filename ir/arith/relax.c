// Interval arithmetic over expressions. A point is an interval whose two ends are one node, and an
// expression in which nothing moves comes back as that point, untouched.
#include "ir/arith/relax.h"

#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/op/op.h"
#include "ir/rewrite.h"
#include "ir/visit.h"

// An end with more nodes than this is given up, so that ends built from ends cannot grow for ever.
enum { LARGEST_END = 500 };

static Extremes point(const Expr *value) {
    return (Extremes){value, value};
}

static bool is_point(Extremes range) {
    return range.min && range.min == range.max;
}

static const Expr *apply(Context *context, ExprKind kind, const Expr *a, const Expr *b) {
    if (!a || !b || a->size > LARGEST_END || b->size > LARGEST_END)
        return NULL;
    return fold_binary(context, kind, a, b);
}

static const Expr *plus(Context *context, const Expr *expr, int64_t amount) {
    if (!expr)
        return NULL;
    const Expr *size = fold_constant(context, expr->dtype, amount < 0 ? -amount : amount);
    return fold_binary(context, amount < 0 ? EXPR_SUB : EXPR_ADD, expr, size);
}

static const Expr *simplified(Context *context, const Expr *end) {
    return end ? simplify_alone(context, end) : NULL;
}

static Bounds bounds_alone(Context *context, const Expr *expr) {
    if (expr->kind == EXPR_INT)
        return bounds_exactly(expr->integer);
    return facts_bounds(facts_new(context), expr);
}

// Multiplies or divides by a point, whose sign decides which end is which.
static Extremes scale(Context *context, ExprKind kind, Extremes range, const Expr *by) {
    if (expr_is_int(by, 0))
        return kind == EXPR_MUL ? point(by) : EVERYTHING;
    const Expr *from = apply(context, kind, range.min, by);
    const Expr *to = apply(context, kind, range.max, by);
    const Bounds sign = bounds_alone(context, by);
    if (sign.min >= 0 || sign.max < 0)
        return sign.min >= 0 ? (Extremes){from, to} : (Extremes){to, from};
    if (!from || !to)
        return EVERYTHING;
    const Expr *rises = fold_binary(context, EXPR_GE, by, fold_constant(context, by->dtype, 0));
    return (Extremes){expr_choice(context, EXPR_SELECT, rises, from, to),
                      expr_choice(context, EXPR_SELECT, rises, to, from)};
}

// A range that lies within one period keeps its length. Any other covers the whole period, less
// what a common factor of the dividend and the modulus rules out.
static Extremes reduce_by_constant(Context *context, const Expr *dividend, Extremes range,
                                   const Expr *modulus) {
    const Expr *first = apply(context, EXPR_FLOOR_DIV, range.min, modulus);
    const Expr *last = apply(context, EXPR_FLOOR_DIV, range.max, modulus);
    Facts *facts = facts_new(context);
    if (first && last && facts_compare(facts, first, EXPR_EQ, last)) {
        const Expr *start = fold_mul(context, modulus, first);
        return (Extremes){fold_sub(context, range.min, start), fold_sub(context, range.max, start)};
    }
    const int64_t step = common_divisor(facts_divisor(facts, dividend), modulus->integer);
    return (Extremes){fold_constant(context, modulus->dtype, 0), plus(context, modulus, -step)};
}

static Extremes reduce(Context *context, const Expr *remainder, Extremes range,
                       const Expr *modulus) {
    if (expr_is_int(modulus, 0) || bounds_alone(context, modulus).min < 0)
        return EVERYTHING;
    if (remainder->kind == EXPR_FLOOR_MOD && modulus->kind == EXPR_INT)
        return reduce_by_constant(context, remainder->binary.left, range, modulus);
    return (Extremes){fold_constant(context, modulus->dtype, 0), plus(context, modulus, -1)};
}

// An end that is missing lies beyond any other.
static const Expr *inner_end(Context *context, ExprKind kind, const Expr *a, const Expr *b) {
    return a && b ? apply(context, kind, a, b) : a ? a : b;
}

static Extremes combine(Context *context, const Expr *binary, Extremes a, Extremes b) {
    const ExprKind kind = binary->kind;
    switch (kind) {
    case EXPR_ADD:
        return (Extremes){apply(context, kind, a.min, b.min), apply(context, kind, a.max, b.max)};
    case EXPR_SUB:
        return (Extremes){apply(context, kind, a.min, b.max), apply(context, kind, a.max, b.min)};
    case EXPR_MUL:
        if (is_point(a))
            return scale(context, kind, b, a.min);
        return is_point(b) ? scale(context, kind, a, b.min) : EVERYTHING;
    case EXPR_DIV:
    case EXPR_FLOOR_DIV:
        return is_point(b) ? scale(context, kind, a, b.min) : EVERYTHING;
    case EXPR_MOD:
    case EXPR_FLOOR_MOD:
        return is_point(b) ? reduce(context, binary, a, b.min) : EVERYTHING;
    case EXPR_MIN:
        return (Extremes){apply(context, kind, a.min, b.min),
                          inner_end(context, kind, a.max, b.max)};
    case EXPR_MAX:
        return (Extremes){inner_end(context, kind, a.min, b.min),
                          apply(context, kind, a.max, b.max)};
    case BITWISE_KINDS:
    case COMPARISON_KINDS:
    case EXPR_AND:
    case EXPR_OR:
    case LEAF_KINDS:
    case COMPOUND_KINDS:
    case ARGUMENT_KINDS:
        break;
    }
    return (Extremes){expr_bool(context, false), expr_bool(context, true)};
}

static Extremes relax_binary(Relaxer *relaxer, const Expr *binary) {
    // To TVM the operations on bits are calls, and it knows nothing of a call.
    if (expr_kind_is_bitwise(binary->kind))
        return EVERYTHING;
    const Extremes a = relax_expr(relaxer, binary->binary.left);
    const Extremes b = relax_expr(relaxer, binary->binary.right);
    if (!is_point(a) || !is_point(b)) {
        const bool is_exact = dtype_is_integer(binary->dtype) || binary->dtype.code == DTYPE_BOOL;
        return is_exact ? combine(relaxer->context, binary, a, b) : EVERYTHING;
    }
    if (a.min == binary->binary.left && b.min == binary->binary.right)
        return point(binary);
    if (expr_kind_is_division(binary->kind) && expr_is_int(b.min, 0))
        return EVERYTHING;
    return point(apply(relaxer->context, binary->kind, a.min, b.min));
}

static Extremes relax_ramp(Relaxer *relaxer, const Expr *ramp) {
    Context *context = relaxer->context;
    const Expr *stride = ramp->ramp.stride;
    if (stride->kind != EXPR_INT)
        return EVERYTHING;
    const Extremes base = relax_expr(relaxer, ramp->ramp.base);
    const Expr *steps = fold_constant(context, INT32_DTYPE, ramp->dtype.lanes - 1);
    const Expr *reach = ramp->dtype.lanes > 0 ? fold_mul(context, stride, steps) : NULL;
    if (stride->integer > 0)
        return (Extremes){base.min, apply(context, EXPR_ADD, base.max, reach)};
    return (Extremes){apply(context, EXPR_ADD, base.min, reach), base.max};
}

static Extremes relax_cast(Relaxer *relaxer, const Expr *cast) {
    const Extremes range = relax_expr(relaxer, cast->operand);
    const DType dtype = dtype_element(cast->dtype);
    if (is_point(range))
        return point(fold_cast(relaxer->context, dtype, range.min));
    return (Extremes){range.min ? fold_cast(relaxer->context, dtype, range.min) : NULL,
                      range.max ? fold_cast(relaxer->context, dtype, range.max) : NULL};
}

typedef struct {
    Visitor visitor;
    const Relaxer *relaxer;
    bool moves;
} MoveFinder;

static bool find_move(Visitor *visitor, const Expr *expr) {
    MoveFinder *finder = (MoveFinder *)visitor;
    const Relaxer *relaxer = finder->relaxer;
    if (expr->kind == EXPR_VAR)
        finder->moves |= pointer_map_get(&relaxer->ranges, expr->var) != NULL;
    else if (expr->kind == EXPR_LOAD)
        finder->moves |= pointer_map_get(&relaxer->hidden, expr->access.buffer) != NULL;
    return !finder->moves;
}

static Extremes relax_load(const Relaxer *relaxer, const Expr *load) {
    if (!dtype_is_integer(load->dtype) || load->dtype.lanes != 1)
        return EVERYTHING;
    MoveFinder finder = {{.expr = find_move}, relaxer, false};
    visit_expr(&finder.visitor, load);
    return finder.moves ? EVERYTHING : point(load);
}

static Extremes hull(Context *context, Extremes a, Extremes b) {
    return (Extremes){apply(context, EXPR_MIN, a.min, b.min),
                      apply(context, EXPR_MAX, a.max, b.max)};
}

Extremes relax_expr(Relaxer *relaxer, const Expr *expr) {
    if (dtype_is_unknown(expr->dtype))
        return EVERYTHING;
    const Extremes *range;
    Extremes if_true;
    switch (expr->kind) {
    case BINARY_KINDS:
        return relax_binary(relaxer, expr);
    case EXPR_INT:
        return point(expr);
    case EXPR_VAR:
        range = pointer_map_get(&relaxer->ranges, expr->var);
        return range ? *range : expr->dtype.lanes == 1 ? point(expr) : EVERYTHING;
    case EXPR_RAMP:
        return relax_ramp(relaxer, expr);
    case EXPR_BROADCAST:
        return relax_expr(relaxer, expr->operand);
    case EXPR_CAST:
        return relax_cast(relaxer, expr);
    case EXPR_SELECT:
        if_true = relax_expr(relaxer, expr->choice.if_true);
        return hull(relaxer->context, relax_expr(relaxer, expr->choice.if_false), if_true);
    case EXPR_LOAD:
        return relax_load(relaxer, expr);
    case EXPR_INVALID:
    case EXPR_FLOAT:
    case EXPR_STRING:
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_SHUFFLE:
    case EXPR_IF_THEN_ELSE:
    case EXPR_LET:
    case EXPR_DATA:
    case EXPR_CALL:
    case ARGUMENT_KINDS:
        break;
    }
    return expr_calls(expr, OP_VSCALE) ? point(expr) : EVERYTHING;
}

Extremes relax_range(Relaxer *relaxer, const Expr *min, const Expr *extent) {
    Context *context = relaxer->context;
    const Extremes first = relax_expr(relaxer, min);
    if (expr_is_int(extent, 1))
        return first;
    if (!dtype_is_integer(min->dtype) || !dtype_is_integer(extent->dtype))
        return EVERYTHING;
    const Expr *last = plus(context, apply(context, EXPR_ADD, extent, min), -1);
    return (Extremes){first.min, last ? relax_expr(relaxer, last).max : NULL};
}

Extremes extremes_union(Context *context, Extremes a, Extremes b) {
    if (is_point(a) && is_point(b) && expr_same(a.min, b.min))
        return point(simplified(context, a.min));
    const Extremes both = hull(context, a, b);
    return (Extremes){simplified(context, both.min), simplified(context, both.max)};
}

void relaxer_set(Relaxer *relaxer, const Var *var, Extremes range) {
    Arena *arena = &relaxer->context->arena;
    pointer_map_put(arena, &relaxer->ranges, var, arena_copy(arena, &range, sizeof range));
}

static const Expr *with_value(Context *context, const Expr *expr, const Var *var, int64_t value) {
    Rewriter rewriter = {.context = context};
    rewriter_replace_var(&rewriter, var, fold_constant(context, type_dtype(var->type), value));
    return simplify_alone(context, rewrite_expr(&rewriter, expr));
}

// Given slope * var + rest >= 0.
static void narrow_var(Relaxer *relaxer, const Var *var, const Expr *surplus) {
    Context *context = relaxer->context;
    const Expr *rest = with_value(context, surplus, var, 0);
    const Expr *slope =
        simplified(context, fold_sub(context, with_value(context, surplus, var, 1), rest));
    if (slope->kind != EXPR_INT || slope->integer == 0)
        return;
    const Expr *line = fold_add(context, fold_mul(context, expr_var(context, var), slope), rest);
    const Expr *most = relax_expr(relaxer, rest).max;
    if (!most || !facts_compare(facts_new(context), line, EXPR_EQ, surplus))
        return;

    const Extremes *before = pointer_map_get(&relaxer->ranges, var);
    Extremes range = *before;
    const Expr *zero = fold_constant(context, slope->dtype, 0);
    if (slope->integer > 0) {
        const Expr *lack = plus(context, fold_sub(context, zero, most), slope->integer - 1);
        range.min = inner_end(context, EXPR_MAX, range.min,
                              fold_binary(context, EXPR_FLOOR_DIV, lack, slope));
    } else {
        range.max =
            inner_end(context, EXPR_MIN, range.max,
                      fold_binary(context, EXPR_FLOOR_DIV, most, fold_sub(context, zero, slope)));
    }
    VECTOR_PUSH(&context->arena, &relaxer->narrowings, (struct Narrowing){var, before});
    relaxer_set(relaxer, var,
                (Extremes){simplified(context, range.min), simplified(context, range.max)});
}

typedef struct {
    Visitor visitor;
    const Relaxer *relaxer;
    VECTOR(const Var *) moving;
    bool is_simple; // of variables, constants, +, -, *, // and % alone
} MovingVars;

static bool find_moving(Visitor *visitor, const Expr *expr) {
    MovingVars *found = (MovingVars *)visitor;
    const ExprKind kind = expr->kind;
    if (kind == EXPR_VAR && pointer_map_get(&found->relaxer->ranges, expr->var))
        VECTOR_PUSH(&found->relaxer->context->arena, &found->moving, expr->var);
    found->is_simple &= kind == EXPR_INT || kind == EXPR_VAR || expr_kind_is_ring(kind) ||
                        kind == EXPR_FLOOR_DIV || kind == EXPR_FLOOR_MOD;
    return found->is_simple;
}

// larger >= smaller + gap
static void narrow_by_order(Relaxer *relaxer, const Expr *larger, const Expr *smaller, int gap) {
    Context *context = relaxer->context;
    if (!dtype_is_index(larger->dtype) || !dtype_is_index(smaller->dtype) ||
        larger->size > LARGEST_END || smaller->size > LARGEST_END)
        return;
    MovingVars found = {{.expr = find_moving}, relaxer, .is_simple = true};
    visit_expr(&found.visitor, larger);
    visit_expr(&found.visitor, smaller);
    if (!found.is_simple || found.moving.count == 0)
        return;
    const Expr *surplus = plus(context, fold_sub(context, larger, smaller), -gap);
    for (size_t i = 0; i < found.moving.count; i++)
        narrow_var(relaxer, found.moving.items[i], surplus);
}

static void narrow_by_comparison(void *state, const Expr *left, ExprKind kind, const Expr *right) {
    if (kind == EXPR_EQ || kind == EXPR_GE || kind == EXPR_GT)
        narrow_by_order(state, left, right, kind == EXPR_GT);
    if (kind == EXPR_EQ || kind == EXPR_LE || kind == EXPR_LT)
        narrow_by_order(state, right, left, kind == EXPR_LT);
}

void relaxer_narrow(Relaxer *relaxer, const Expr *condition, bool holds) {
    condition_for_each_comparison(condition, holds, narrow_by_comparison, relaxer);
}

void relaxer_widen(Relaxer *relaxer, size_t count) {
    while (relaxer->narrowings.count > count) {
        const struct Narrowing last = relaxer->narrowings.items[--relaxer->narrowings.count];
        pointer_map_put(&relaxer->context->arena, &relaxer->ranges, last.var, last.before);
    }
}
