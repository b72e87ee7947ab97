// From an expression to its normal form, bottom up, with the rules applied on the way. A cast that
// changes no value vanishes, and a vector becomes one sum in terms of its lane. Whatever is not
// integer arithmetic, or might wrap, is a leaf.
#include "ir/arith/known.h"

#include "ir/arith/condition.h"
#include "ir/op/op.h"

static Sum opaque(Facts *facts, const Expr *expr, Bounds bounds, int64_t divisor) {
    return sum_of_atom(facts, atom_leaf(facts, expr, bounds, divisor));
}

static Sum unknown(Facts *facts, const Expr *expr) {
    return opaque(facts, expr, bounds_of_dtype(expr->dtype), 1);
}

// A uint64 with its top bit set is kept as a negative number, which is not its value.
static bool is_number(const Expr *expr) {
    return expr->kind == EXPR_INT && expr->integer != INT64_MIN &&
           (expr->integer >= 0 || expr->dtype.code == DTYPE_INT);
}

static bool is_ring_operation(const Expr *expr) {
    return expr->kind == EXPR_ADD || expr->kind == EXPR_SUB || expr->kind == EXPR_MUL;
}

static Term read_var(Facts *facts, const Expr *var) {
    const Atom *atom = atom_var(facts, var);
    if (atom->bounds.min == atom->bounds.max) {
        const Known *known = facts_known(facts, var->var);
        if (known && known->is_fixed)
            return (Term){atom->bounds.min, NULL};
    }
    return (Term){1, atom};
}

// Adds expr * scale. A chain of additions goes into one adder, which is what makes it linear.
static void add_expr(Adder *adder, const Expr *expr, int64_t scale) {
    Facts *facts = adder->facts;
    if (is_number(expr)) {
        adder_add_term(adder, (Term){fitting(facts, checked_mul(expr->integer, scale)), NULL});
    } else if (expr->kind == EXPR_VAR) {
        const Term var = read_var(facts, expr);
        adder_add_term(adder,
                       (Term){fitting(facts, checked_mul(var.coefficient, scale)), var.atom});
    } else if (!is_ring_operation(expr)) {
        adder_add(adder, sum_read(facts, expr), scale);
    } else if (expr->kind != EXPR_MUL) {
        add_expr(adder, expr->binary.left, scale);
        add_expr(adder, expr->binary.right, expr->kind == EXPR_SUB ? -scale : scale);
    } else if (is_number(expr->binary.right)) {
        add_expr(adder, expr->binary.left,
                 fitting(facts, checked_mul(scale, expr->binary.right->integer)));
    } else {
        const Sum left = sum_read(facts, expr->binary.left);
        adder_add(adder, sum_multiply(facts, left, sum_read(facts, expr->binary.right)), scale);
    }
}

// Steps that wrap do no harm to a sum of products, so only the final value needs to fit.
static Sum unless_it_wraps(Facts *facts, const Expr *expr, Sum value) {
    if (dtype_wraps(expr->dtype) && !bounds_fit(sum_bounds(facts, value), expr->dtype))
        return unknown(facts, expr);
    return value;
}

static Sum read_ring_operation(Facts *facts, const Expr *expr) {
    Adder adder = {.facts = facts};
    add_expr(&adder, expr, 1);
    return unless_it_wraps(facts, expr, adder_join(&adder));
}

static Sum read_binary(Facts *facts, const Expr *expr) {
    const Sum left = sum_read(facts, expr->binary.left);
    const Sum right = sum_read(facts, expr->binary.right);
    Adder adder = {.facts = facts};
    adder_add(&adder, sum_binary(facts, expr->kind, left, right), 1);
    return unless_it_wraps(facts, expr, adder_join(&adder));
}

static bool dtype_holds(DType wide, DType narrow) {
    if (narrow.code == DTYPE_BOOL)
        return true;
    if (narrow.code == wide.code)
        return narrow.bits <= wide.bits;
    return narrow.code == DTYPE_UINT && wide.code == DTYPE_INT && narrow.bits < wide.bits;
}

static bool atom_fits(Facts *facts, const Atom *atom, DType dtype) {
    switch (atom->kind) {
    case ATOM_LEAF:
        return dtype_holds(dtype, atom->leaf->dtype) || bounds_fit(atom->bounds, dtype);
    case ATOM_PRODUCT:
        for (size_t i = 0; i < atom->factors.count; i++)
            if (!atom_fits(facts, atom->factors.items[i], dtype))
                return false;
        break;
    case ATOM_GROUP:
    case ATOM_BINARY:
        if (!sum_fits(facts, atom->left, dtype) || !sum_fits(facts, atom->right, dtype))
            return false;
        break;
    case ATOM_LANE:
        break;
    }
    const bool is_shift = atom_is(atom, EXPR_SHIFT_LEFT) || atom_is(atom, EXPR_SHIFT_RIGHT);
    return bounds_fit(atom->bounds, dtype) &&
           !(is_shift && sum_bounds(facts, atom->right).max >= dtype.bits);
}

bool sum_fits(Facts *facts, Sum sum, DType dtype) {
    for (size_t i = 0; i < sum.count; i++)
        if (sum.terms[i].atom->traits.depth > SHALLOW_ATOM ||
            !atom_fits(facts, sum.terms[i].atom, dtype))
            return false;
    return sum_lone_atom(sum) || bounds_fit(sum_bounds(facts, sum), dtype);
}

static Sum read_cast(Facts *facts, const Expr *cast) {
    const DType from = cast->operand->dtype;
    if (!dtype_is_integer(from) && from.code != DTYPE_BOOL)
        return unknown(facts, cast);
    const Sum value = sum_read(facts, cast->operand);
    if (dtype_holds(cast->dtype, from) || sum_fits(facts, value, cast->dtype))
        return value;
    const Bounds bounds = sum_bounds(facts, value);
    if (!bounds_fit(bounds, cast->dtype))
        return unknown(facts, cast);
    return opaque(facts, cast, bounds, sum_divisor(value));
}

static Sum read_choice(Facts *facts, const Expr *choice) {
    const Truth truth = condition_decide(facts, choice->choice.condition);
    if (truth != TRUTH_UNKNOWN)
        return sum_read(facts,
                        truth == TRUTH_TRUE ? choice->choice.if_true : choice->choice.if_false);
    const Sum a = sum_read(facts, choice->choice.if_true);
    const Sum b = sum_read(facts, choice->choice.if_false);
    return opaque(facts, choice, bounds_union(sum_bounds(facts, a), sum_bounds(facts, b)),
                  common_divisor(sum_divisor(a), sum_divisor(b)));
}

// A ramp or broadcast of a vector has two lane numbers, so it is a leaf with the right bounds.
static Sum read_vector(Facts *facts, const Expr *vector) {
    const Expr *base = vector->kind == EXPR_RAMP ? vector->ramp.base : vector->operand;
    const bool is_nested = base->dtype.lanes != 1;
    Sum value = sum_read(facts, base);
    if (vector->kind == EXPR_RAMP) {
        const Sum stride = sum_read(facts, vector->ramp.stride);
        const int steps = vector->dtype.lanes / base->dtype.lanes;
        const Sum lane = sum_of_atom(facts, atom_lane(facts, steps));
        const Sum offset = sum_multiply(facts, lane, stride);
        if (is_nested) {
            const Bounds bounds =
                bounds_add_scaled(sum_bounds(facts, value), sum_bounds(facts, offset), 1);
            value = opaque(facts, vector, bounds, 1);
        } else {
            value = sum_add(facts, value, offset, 1);
        }
    } else if (is_nested) {
        value = opaque(facts, vector, sum_bounds(facts, value), sum_divisor(value));
    }
    return unless_it_wraps(facts, vector, value);
}

Sum sum_read(Facts *facts, const Expr *expr) {
    if (is_number(expr))
        return sum_constant(expr->integer);
    if (!dtype_is_integer(expr->dtype))
        return unknown(facts, expr);
    if (is_ring_operation(expr))
        return read_ring_operation(facts, expr);
    if (expr->kind >= EXPR_DIV && expr->kind <= EXPR_SHIFT_RIGHT)
        return read_binary(facts, expr);

    switch (expr->kind) {
    case EXPR_VAR:
        return sum_of_term(facts, read_var(facts, expr));
    case EXPR_CAST:
        return read_cast(facts, expr);
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
        return read_choice(facts, expr);
    case EXPR_RAMP:
    case EXPR_BROADCAST:
        return read_vector(facts, expr);
    default:
        if (expr_calls(expr, OP_VSCALE))
            return opaque(facts, expr, (Bounds){1, INT64_MAX}, 1);
        return unknown(facts, expr);
    }
}

static Truth decide_comparison(Facts *facts, const Expr *comparison) {
    const Expr *left = comparison->binary.left, *right = comparison->binary.right;
    if (!dtype_is_integer(left->dtype) || !dtype_is_integer(right->dtype))
        return TRUTH_UNKNOWN;
    const Sum minuend = sum_read(facts, left);
    return sum_decide(facts, sum_add(facts, minuend, sum_read(facts, right), -1), comparison->kind);
}

static Truth decide_connective(Facts *facts, const Expr *connective) {
    const Truth decisive = connective->kind == EXPR_OR ? TRUTH_TRUE : TRUTH_FALSE;
    const Truth left = condition_decide(facts, connective->binary.left);
    if (left == decisive)
        return decisive;
    const Truth right = condition_decide(facts, connective->binary.right);
    return right == decisive || right == left ? right : TRUTH_UNKNOWN;
}

Truth condition_decide(Facts *facts, const Expr *condition) {
    condition = condition_without_hint(condition);
    if (condition->kind == EXPR_INT)
        return condition->integer != 0 ? TRUTH_TRUE : TRUTH_FALSE;
    if (condition->kind == EXPR_NOT)
        return truth_not(condition_decide(facts, condition->operand));
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR)
        return decide_connective(facts, condition);
    if (expr_kind_is_comparison(condition->kind))
        return decide_comparison(facts, condition);
    return TRUTH_UNKNOWN;
}
