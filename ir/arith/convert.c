// From an expression to its normal form, bottom up, with the rules applied on the way. A cast that
// changes no value vanishes, and a vector becomes one sum in terms of its lane. Whatever is not
// integer arithmetic, or might wrap, is a leaf.
#include "ir/arith/normal_form.h"

#include <stdlib.h>

#include "ir/op/op.h"
#include "ir/support/limits.h"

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
    } else if (!expr_kind_is_ring(expr->kind)) {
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
    switch (expr->kind) {
    case RING_KINDS:
        return read_ring_operation(facts, expr);
    case DIVISION_KINDS:
    case EXPR_MIN:
    case EXPR_MAX:
    case BITWISE_KINDS:
        return read_binary(facts, expr);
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
    case EXPR_INVALID:
    case EXPR_INT:
    case EXPR_FLOAT:
    case EXPR_STRING:
    case COMPARISON_KINDS:
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_SHUFFLE:
    case EXPR_LET:
    case EXPR_LOAD:
    case EXPR_DATA:
    case EXPR_CALL:
    case ARGUMENT_KINDS:
        break;
    }
    if (expr_calls(expr, OP_VSCALE))
        return opaque(facts, expr, (Bounds){1, INT64_MAX}, 1);
    return unknown(facts, expr);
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

// From the normal form to an expression, spelled as TVM spells it: the largest stride first, then
// the constant, then what is subtracted; a counter before its stride, as in i * (n * 4); and a
// digit as x % 64 // 8.

static const Expr *write_atom(Facts *facts, const Atom *atom, DType dtype);

static const Expr *write_number(Facts *facts, int64_t value, DType dtype) {
    if (value < dtype_min(dtype) || value > dtype_max(dtype)) {
        facts->failed = true;
        value = 1;
    }
    return expr_int(facts->context, dtype, value);
}

// A NULL operand is left out.
static const Expr *combine(Facts *facts, ExprKind kind, const Expr *left, const Expr *right) {
    if (!left || !right)
        return left ? left : right;
    if (left->depth >= LIMIT_EXPRESSION_DEPTH - 1 || right->depth >= LIMIT_EXPRESSION_DEPTH - 1)
        facts->failed = true;
    return facts->failed ? left : expr_binary(facts->context, kind, left, right);
}

// The sum sees only the bounds of a choice or a cast, so their operands are simplified here.
static const Expr *write_leaf(Facts *facts, const Expr *leaf, DType dtype) {
    const bool is_transparent =
        leaf->kind == EXPR_SELECT || leaf->kind == EXPR_IF_THEN_ELSE || leaf->kind == EXPR_CAST;
    if (is_transparent && leaf->depth <= SHALLOW_ATOM)
        leaf = simplify_operands(facts, leaf);
    if (leaf->dtype.lanes != 1 || leaf->depth >= LIMIT_EXPRESSION_DEPTH - 1) {
        facts->failed = true;
        return write_number(facts, 1, dtype);
    }
    return dtype_equal(leaf->dtype, dtype) ? leaf : expr_cast(facts->context, dtype, leaf);
}

// source % upper // lower
typedef struct {
    Sum source, upper, lower;
} WrittenDigit;

// x // a % m is x % (a * m) // a, if m > 0.
static bool as_digit(Facts *facts, const Atom *atom, DType dtype, WrittenDigit *digit) {
    const Atom *inner = atom_is(atom, EXPR_FLOOR_MOD) ? sum_lone_atom(atom->left) : NULL;
    if (!inner || !atom_is(inner, EXPR_FLOOR_DIV) || sum_traits(inner->right).is_costly ||
        sum_bounds(facts, atom->right).min < 0)
        return false;
    const Term a = sum_as_term(facts, inner->right), m = sum_as_term(facts, atom->right);
    const Bounds scale =
        bounds_binary(EXPR_MUL, bounds_exactly(a.coefficient), bounds_exactly(m.coefficient));
    if (!bounds_fit(scale, dtype))
        return false;
    *digit =
        (WrittenDigit){inner->left, sum_of_term(facts, term_multiply(facts, m, a)), inner->right};
    return !dtype_wraps(dtype) || sum_fits(facts, digit->upper, dtype);
}

static const Expr *write_binary(Facts *facts, const Atom *atom, DType dtype) {
    WrittenDigit digit;
    if (!as_digit(facts, atom, dtype, &digit)) {
        const Expr *left = sum_write(facts, atom->left, dtype);
        return combine(facts, atom->operation, left, sum_write(facts, atom->right, dtype));
    }
    const Expr *source = sum_write(facts, digit.source, dtype);
    const Expr *low = combine(facts, EXPR_FLOOR_MOD, source, sum_write(facts, digit.upper, dtype));
    return combine(facts, EXPR_FLOOR_DIV, low, sum_write(facts, digit.lower, dtype));
}

static const Expr *write_factors(Facts *facts, AtomList factors, bool varying, DType dtype) {
    const Expr *product = NULL;
    for (size_t i = 0; i < factors.count; i++)
        if (factors.items[i]->traits.varies == varying)
            product = combine(facts, EXPR_MUL, product, write_atom(facts, factors.items[i], dtype));
    return product;
}

static const Expr *write_term(Facts *facts, Term term, DType dtype) {
    const AtomList factors = term_factors(&term);
    const Expr *counter = write_factors(facts, factors, true, dtype);
    const Expr *stride = write_factors(facts, factors, false, dtype);
    if (term.coefficient != 1)
        stride = combine(facts, EXPR_MUL, stride, write_number(facts, term.coefficient, dtype));
    return combine(facts, EXPR_MUL, counter, stride);
}

static const Expr *write_atom(Facts *facts, const Atom *atom, DType dtype) {
    switch (atom->kind) {
    case ATOM_LEAF:
        return write_leaf(facts, atom->leaf, dtype);
    case ATOM_PRODUCT:
        return write_term(facts, (Term){1, atom}, dtype);
    case ATOM_GROUP:
        return sum_write(facts, atom->left, dtype);
    case ATOM_BINARY:
        return write_binary(facts, atom, dtype);
    case ATOM_LANE:
        break;
    }
    facts->failed = true;
    return write_number(facts, 1, dtype);
}

// A costly factor of `sum.terms[index]` that a later term has too, or NULL.
static const Atom *shared_factor(Facts *facts, Sum sum, size_t index) {
    const AtomList factors = term_factors(&sum.terms[index]);
    for (size_t i = 0; i < factors.count; i++) {
        const Term factor = {1, factors.items[i]};
        Term rest;
        for (size_t j = index + 1; j < sum.count && factor.atom->traits.is_costly; j++)
            if (term_divide(facts, sum.terms[j], factor, &rest))
                return factor.atom;
    }
    return NULL;
}

// Multiplying out may have copied a division or a load: i * (n // 4) + j * (n // 4) is written
// (i + j) * (n // 4).
static Sum with_factors_shared(Facts *facts, Sum sum) {
    bool has_product = false;
    for (size_t i = 0; i < sum.count; i++)
        has_product |= sum.terms[i].atom->kind == ATOM_PRODUCT;
    if (!has_product || sum.count > (size_t)2 * SHORT_SUM)
        return sum;
    for (size_t i = 0; i < sum.count; i++) {
        const Term factor = {1, shared_factor(facts, sum, i)};
        if (!factor.atom)
            continue;
        const Split split = sum_split(facts, sum, factor);
        const Term shared = term_multiply(facts, sum_as_term(facts, split.multiple), factor);
        return sum_add(facts, sum_of_term(facts, shared), with_factors_shared(facts, split.rest),
                       1);
    }
    return sum;
}

// Terms are sorted by these keys, the largest first.
typedef struct {
    int64_t sizes; // how many a counter is multiplied by
    int64_t coefficient;
    int64_t lower, upper; // of a constant digit
    size_t position;
} TermRank;

static TermRank rank_of(Term term, size_t position) {
    TermRank rank = {0, term.coefficient, 1, INT64_MAX, position};
    const Atom *atom = term.atom;
    if (atom->kind == ATOM_PRODUCT && atom->traits.varies)
        for (size_t i = 0; i < atom->factors.count; i++)
            rank.sizes += !atom->factors.items[i]->traits.varies;
    if (atom_is(atom, EXPR_FLOOR_MOD) && atom->right.count == 0) {
        rank.upper = atom->right.constant;
        atom = sum_lone_atom(atom->left);
    }
    if (atom && atom_is(atom, EXPR_FLOOR_DIV) && atom->right.count == 0)
        rank.lower = atom->right.constant;
    return rank;
}

static int compare_ranks(const void *first, const void *second) {
    const TermRank *a = first, *b = second;
    if (a->sizes != b->sizes)
        return a->sizes > b->sizes ? -1 : 1;
    if (a->coefficient != b->coefficient)
        return a->coefficient > b->coefficient ? -1 : 1;
    if (a->lower != b->lower)
        return a->lower > b->lower ? -1 : 1;
    if (a->upper != b->upper)
        return a->upper > b->upper ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

static const TermRank *sorted_ranks(Facts *facts, Sum sum) {
    TermRank *ranks = FACTS_ARRAY(facts, TermRank, sum.count);
    bool in_order = true;
    for (size_t i = 0; i < sum.count; i++) {
        ranks[i] = rank_of(sum.terms[i], i);
        in_order = in_order && (i == 0 || compare_ranks(&ranks[i - 1], &ranks[i]) < 0);
    }
    if (!in_order)
        qsort(ranks, sum.count, sizeof *ranks, compare_ranks);
    return ranks;
}

const Expr *sum_write(Facts *facts, Sum sum, DType dtype) {
    if (sum.count == 0)
        return write_number(facts, sum.constant, dtype);
    sum = with_factors_shared(facts, sum);
    const TermRank *ranks = sorted_ranks(facts, sum);

    const Expr *result = NULL;
    for (size_t i = 0; i < sum.count; i++) {
        const Term term = sum.terms[ranks[i].position];
        if (term.coefficient > 0)
            result = combine(facts, EXPR_ADD, result, write_term(facts, term, dtype));
    }
    if (sum.constant > 0)
        result = combine(facts, EXPR_ADD, result, write_number(facts, sum.constant, dtype));
    if (!result)
        result = write_number(facts, 0, dtype);
    for (size_t i = 0; i < sum.count; i++) {
        const Term term = sum.terms[ranks[i].position], subtracted = {-term.coefficient, term.atom};
        if (term.coefficient < 0)
            result = combine(facts, EXPR_SUB, result, write_term(facts, subtracted, dtype));
    }
    if (sum.constant < 0)
        result = combine(facts, EXPR_SUB, result, write_number(facts, -sum.constant, dtype));
    return result;
}
