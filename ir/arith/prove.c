// What the facts say of a sum. Constant bounds come from interval arithmetic, sharpened by the
// enclosing conditions. Where they do not settle that a sum is not negative, a short search
// replaces its innermost atom by a limit on that atom, and tries again: i * m + j < n * m follows
// from j <= m - 1 and then from i <= n - 1. This is Fourier-Motzkin elimination, one row at a time.
#include "ir/arith/normal_form.h"

#include "ir/visit.h"

enum { PROOF_STEPS = 48 };

static Bounds interval(Sum sum) {
    Bounds bounds = bounds_exactly(sum.constant);
    for (size_t i = 0; i < sum.count; i++)
        bounds = bounds_add_scaled(bounds, sum.terms[i].atom->bounds, sum.terms[i].coefficient);
    return bounds;
}

// With k >= 0, the sum is at least sum - m * k for m > 0, and at most that for m < 0.
static Bounds bounds_under_limit(Facts *facts, Sum sum, Term term, const Limit *limit) {
    if (!atom_equal(facts, limit->lead.atom, term.atom) ||
        term.coefficient % limit->lead.coefficient != 0)
        return NO_BOUNDS;
    const int64_t multiple = term.coefficient / limit->lead.coefficient;
    const Question outer = question_begin(facts, facts->dtype);
    const Bounds rest = interval(sum_add(facts, sum, limit->sum, -multiple));
    if (!question_end(facts, outer))
        return NO_BOUNDS;
    return multiple > 0 ? (Bounds){rest.min, INT64_MAX} : (Bounds){INT64_MIN, rest.max};
}

static Bounds bounds_under_limits(Facts *facts, Sum sum) {
    Bounds bounds = interval(sum);
    for (size_t i = 0; i < sum.count; i++) {
        const Limit *limit = facts_limits(facts, sum.terms[i].atom);
        for (int seen = 0; limit && seen < MOST_LIMITS; limit = limit->earlier, seen++)
            bounds = bounds_intersect(bounds, bounds_under_limit(facts, sum, sum.terms[i], limit));
    }
    return bounds;
}

// r + x // d is (r * d + x) // d, and a condition may speak of that dividend.
static Bounds bounds_as_quotient(Facts *facts, Sum sum, Term term) {
    const Atom *atom = term.atom;
    if (term.coefficient != 1 || !atom_is(atom, EXPR_FLOOR_DIV) || atom->right.count > 0 ||
        !facts_limits(facts, atom))
        return NO_BOUNDS;
    const Question outer = question_begin(facts, facts->dtype);
    const Sum rest = sum_add(facts, sum, sum_of_atom(facts, atom), -1);
    const Sum dividend = sum_add(facts, atom->left, rest, atom->right.constant);
    const Bounds bounds = bounds_binary(EXPR_FLOOR_DIV, bounds_under_limits(facts, dividend),
                                        bounds_exactly(atom->right.constant));
    return question_end(facts, outer) ? bounds : NO_BOUNDS;
}

Bounds sum_bounds(Facts *facts, Sum sum) {
    if (sum.count == 0 || sum.count > SHORT_SUM)
        return interval(sum);
    Bounds bounds = bounds_under_limits(facts, sum);
    for (size_t i = 0; sum.count > 1 && i < sum.count; i++)
        bounds = bounds_intersect(bounds, bounds_as_quotient(facts, sum, sum.terms[i]));
    return bounds;
}

int64_t sum_divisor(Sum sum) {
    int64_t divisor = common_divisor(sum.constant, 0);
    for (size_t i = 0; i < sum.count && divisor != 1; i++) {
        const Term term = sum.terms[i];
        int64_t step;
        if (__builtin_mul_overflow(term.coefficient, term.atom->divisor, &step) ||
            step == INT64_MIN)
            step = term.coefficient;
        divisor = common_divisor(step, divisor);
    }
    return divisor;
}

typedef struct {
    Facts *facts;
    int steps_left;
} Proof;

// The goal slope * atom + rest >= 0, where the slope has a known sign.
typedef struct {
    const Atom *atom;
    Sum slope, rest;
    bool rises; // so the goal needs a lower limit on the atom, and otherwise an upper one
} Goal;

static bool prove(Proof *proof, Sum sum);

// Given that `end` limits scale * atom, with scale > 0. The goal is an integer, so it is enough
// that scale times the goal exceeds -scale.
static bool prove_at(Proof *proof, const Goal *goal, Sum scale, Sum end) {
    Facts *facts = proof->facts;
    const Sum rest = sum_offset(facts, goal->rest, 1);
    const Sum scaled = sum_expand_product(facts, rest, sum_expand(facts, scale));
    const Sum moved = sum_expand_product(facts, goal->slope, sum_expand(facts, end));
    return prove(proof, sum_offset(facts, sum_add(facts, scaled, moved, 1), -1));
}

static bool prove_by_conditions(Proof *proof, const Goal *goal) {
    Facts *facts = proof->facts;
    const Limit *limit = facts_limits(facts, goal->atom);
    for (int seen = 0; limit && seen < MOST_LIMITS; limit = limit->earlier, seen++) {
        const Term lead = limit->lead;
        if ((lead.coefficient > 0) != goal->rises || !atom_equal(facts, lead.atom, goal->atom))
            continue;
        const int64_t sign = goal->rises ? 1 : -1;
        const Sum others = sum_add(facts, limit->sum, sum_of_term(facts, lead), -1);
        if (prove_at(proof, goal, sum_constant(lead.coefficient * sign),
                     sum_scale(facts, others, -sign)))
            return true;
    }
    return false;
}

// For d > 0:  x - d + 1 <= d * (x // d) <= x,  and  x % d <= d - 1.
static bool prove_by_division(Proof *proof, const Goal *goal) {
    Facts *facts = proof->facts;
    const Sum x = goal->atom->left, d = goal->atom->right, one = sum_constant(1);
    if (sum_is(d, 0) || sum_bounds(facts, d).min < 0)
        return false;
    const Sum last = sum_offset(facts, d, -1);
    if (goal->atom->operation == EXPR_FLOOR_DIV)
        return prove_at(proof, goal, d, goal->rises ? sum_add(facts, x, last, -1) : x);
    return !goal->rises && (prove_at(proof, goal, one, last) ||
                            (sum_bounds(facts, x).min >= 0 && prove_at(proof, goal, one, x)));
}

// A minimum is at most either operand, and is one of them.
static bool prove_by_cases(Proof *proof, const Goal *goal) {
    const bool either_will_do = (goal->atom->operation == EXPR_MAX) == goal->rises;
    if (prove_at(proof, goal, sum_constant(1), goal->atom->left) == either_will_do)
        return either_will_do;
    return prove_at(proof, goal, sum_constant(1), goal->atom->right);
}

static bool prove_by_definition(Proof *proof, const Goal *goal) {
    if (atom_is(goal->atom, EXPR_FLOOR_DIV) || atom_is(goal->atom, EXPR_FLOOR_MOD))
        return prove_by_division(proof, goal);
    if (atom_is(goal->atom, EXPR_MIN) || atom_is(goal->atom, EXPR_MAX))
        return prove_by_cases(proof, goal);
    return false;
}

static bool prove_by_bounds(Proof *proof, const Goal *goal) {
    const int64_t end = goal->rises ? goal->atom->bounds.min : goal->atom->bounds.max;
    return end != INT64_MIN && end != INT64_MAX &&
           prove_at(proof, goal, sum_constant(1), sum_constant(end));
}

static const Atom *innermost_factor(Sum sum) {
    const Atom *innermost = NULL;
    for (size_t i = 0; i < sum.count; i++) {
        const AtomList factors = term_factors(&sum.terms[i]);
        for (size_t j = 0; j < factors.count; j++)
            if (!innermost || atom_is_inner(factors.items[j], innermost))
                innermost = factors.items[j];
    }
    return innermost;
}

static bool prove(Proof *proof, Sum sum) {
    Facts *facts = proof->facts;
    const Bounds bounds = sum_bounds(facts, sum);
    if (bounds.min >= 0)
        return true;
    if (bounds.max < 0 || sum.count > SHORT_SUM || proof->steps_left == 0)
        return false;
    proof->steps_left--;

    Goal goal = {.atom = innermost_factor(sum)};
    const Split split = sum_split(facts, sum, (Term){1, goal.atom});
    const Bounds slope = sum_bounds(facts, split.multiple);
    if (!goal.atom || (slope.min < 0 && slope.max > 0))
        return false;
    goal.slope = split.multiple;
    goal.rest = split.rest;
    goal.rises = slope.min >= 0;
    return prove_by_conditions(proof, &goal) || prove_by_definition(proof, &goal) ||
           prove_by_bounds(proof, &goal);
}

bool sum_proves_nonnegative(Facts *facts, Sum sum) {
    const Bounds bounds = sum_bounds(facts, sum);
    if (bounds.min >= 0 || bounds.max < 0)
        return bounds.min >= 0;
    const Question outer = question_begin(facts, facts->dtype);
    Proof proof = {facts, PROOF_STEPS};
    const bool proved = prove(&proof, sum_expand(facts, sum));
    return question_end(facts, outer) && proved;
}

static bool proves_at_least(Facts *facts, Sum sum, int64_t least) {
    return sum_proves_nonnegative(facts, sum_offset(facts, sum, -least));
}

static Truth decide_at_least(Facts *facts, Sum sum, int64_t least) {
    if (proves_at_least(facts, sum, least))
        return TRUTH_TRUE;
    const bool is_less = proves_at_least(facts, sum_scale(facts, sum, -1), 1 - least);
    return is_less ? TRUTH_FALSE : TRUTH_UNKNOWN;
}

static Truth decide_zero(Facts *facts, Sum sum) {
    const int64_t step = sum_divisor((Sum){sum.terms, sum.count, 0});
    if (step > 1 && sum.constant % step != 0)
        return TRUTH_FALSE;
    const Truth above = decide_at_least(facts, sum, 0);
    const Truth below = decide_at_least(facts, sum_scale(facts, sum, -1), 0);
    if (above == TRUTH_FALSE || below == TRUTH_FALSE)
        return TRUTH_FALSE;
    return above == below ? above : TRUTH_UNKNOWN;
}

Truth sum_decide(Facts *facts, Sum difference, ExprKind comparison) {
    switch (comparison) {
    case EXPR_EQ:
        return decide_zero(facts, difference);
    case EXPR_NE:
        return truth_not(decide_zero(facts, difference));
    case EXPR_LT:
        return truth_not(decide_at_least(facts, difference, 0));
    case EXPR_LE:
        return truth_not(decide_at_least(facts, difference, 1));
    case EXPR_GT:
        return decide_at_least(facts, difference, 1);
    case EXPR_GE:
        return decide_at_least(facts, difference, 0);
    case RING_KINDS:
    case DIVISION_KINDS:
    case EXPR_MIN:
    case EXPR_MAX:
    case BITWISE_KINDS:
    case EXPR_AND:
    case EXPR_OR:
    case LEAF_KINDS:
    case COMPOUND_KINDS:
    case ARGUMENT_KINDS:
        break;
    }
    return TRUTH_UNKNOWN;
}

// The questions of facts.h that have a number or a yes for an answer. Each reads its expression
// into the normal form and asks prove.c. If a number grows too large, the answer is "unknown".

Bounds facts_bounds(Facts *facts, const Expr *expr) {
    const Question outer = question_begin(facts, INT64_DTYPE);
    const Bounds bounds = sum_bounds(facts, sum_read(facts, expr));
    return question_end(facts, outer) ? bounds : NO_BOUNDS;
}

int64_t facts_divisor(Facts *facts, const Expr *expr) {
    const Question outer = question_begin(facts, INT64_DTYPE);
    const int64_t divisor = sum_divisor(sum_read(facts, expr));
    return question_end(facts, outer) ? divisor : 1;
}

static Truth facts_decide(Facts *facts, const Expr *condition) {
    const Question outer = question_begin(facts, INT64_DTYPE);
    const Truth truth = condition_decide(facts, condition);
    return question_end(facts, outer) ? truth : TRUTH_UNKNOWN;
}

bool facts_prove(Facts *facts, const Expr *condition) {
    return facts_decide(facts, condition) == TRUTH_TRUE;
}

bool facts_refute(Facts *facts, const Expr *condition) {
    return facts_decide(facts, condition) == TRUTH_FALSE;
}

bool facts_compare(Facts *facts, const Expr *left, ExprKind comparison, const Expr *right) {
    if (!dtype_is_integer(left->dtype) || !dtype_is_integer(right->dtype))
        return false;
    const Question outer = question_begin(facts, INT64_DTYPE);
    const Sum minuend = sum_read(facts, left);
    const Sum difference = sum_add(facts, minuend, sum_read(facts, right), -1);
    const Truth truth = sum_decide(facts, difference, comparison);
    return question_end(facts, outer) && truth == TRUTH_TRUE;
}

typedef struct {
    Facts *facts;
    int second_looks_left;
    bool overflows;
} OverflowCheck;

// An end that is infinite counts only if it was reached from finite operands.
static bool leaves_dtype(Bounds bounds, DType dtype, bool operands_are_finite) {
    if (operands_are_finite)
        return !bounds_fit(bounds, dtype);
    const int64_t min = dtype_min(dtype), max = dtype_max(dtype);
    return (bounds.min != INT64_MIN && (bounds.min < min || bounds.min > max)) ||
           (bounds.max != INT64_MAX && (bounds.max < min || bounds.max > max));
}

// Plain intervals are quick, and nearly always enough. Where they are not, the normal form may know
// better, from a condition or from terms that cancel.
static Bounds check_step(OverflowCheck *check, const Expr *step, Bounds bounds, bool from_finite) {
    if (!leaves_dtype(bounds, step->dtype, from_finite))
        return bounds;
    if (!dtype_wraps(step->dtype) && check->second_looks_left-- > 0)
        bounds = bounds_intersect(bounds, facts_bounds(check->facts, step));
    check->overflows |= leaves_dtype(bounds, step->dtype, from_finite);
    return bounds;
}

static Bounds check_expr(OverflowCheck *check, const Expr *expr);

static Bounds check_ramp(OverflowCheck *check, const Expr *ramp) {
    const Bounds base = check_expr(check, ramp->ramp.base);
    const Bounds stride = check_expr(check, ramp->ramp.stride);
    const int steps = ramp->dtype.lanes / ramp->ramp.base->dtype.lanes;
    const Bounds lane = {0, steps > 0 ? steps - 1 : INT64_MAX};
    return check_step(check, ramp,
                      bounds_add_scaled(base, bounds_binary(EXPR_MUL, lane, stride), 1),
                      steps > 0 && bounds_are_finite(base) && bounds_are_finite(stride));
}

static Bounds check_binary(OverflowCheck *check, const Expr *expr) {
    const Bounds left = check_expr(check, expr->binary.left);
    const Bounds right = check_expr(check, expr->binary.right);
    if (!dtype_is_integer(expr->dtype))
        return bounds_of_dtype(expr->dtype);
    const Bounds bounds = bounds_binary(expr->kind, left, right);
    const bool can_grow = expr_kind_is_ring(expr->kind) || expr->kind == EXPR_SHIFT_LEFT;
    if (!can_grow)
        return bounds;
    return check_step(check, expr, bounds, bounds_are_finite(left) && bounds_are_finite(right));
}

// Returns the bounds of the expression.
static Bounds check_expr(OverflowCheck *check, const Expr *expr) {
    if (expr_kind_is_binary(expr->kind))
        return check_binary(check, expr);
    const Known *known = expr->kind == EXPR_VAR ? facts_known(check->facts, expr->var) : NULL;
    if (known)
        return known->bounds;
    if (!dtype_is_integer(expr->dtype))
        return bounds_of_dtype(expr->dtype);

    Bounds bounds = bounds_of_dtype(expr->dtype), inner;
    switch (expr->kind) {
    case EXPR_INT:
        return expr->integer >= bounds.min ? bounds_exactly(expr->integer) : bounds;
    case EXPR_BROADCAST:
        return check_expr(check, expr->operand);
    case EXPR_RAMP:
        return check_ramp(check, expr);
    case EXPR_CAST:
        inner = check_expr(check, expr->operand);
        return bounds_fit(inner, expr->dtype) ? inner : bounds;
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
        check_expr(check, expr->choice.condition);
        inner = check_expr(check, expr->choice.if_true);
        return bounds_union(inner, check_expr(check, expr->choice.if_false));
    case EXPR_INVALID:
    case EXPR_FLOAT:
    case EXPR_STRING:
    case EXPR_VAR:
    case BINARY_KINDS:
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
    return bounds;
}

bool facts_may_overflow(Facts *facts, const Expr *expr) {
    OverflowCheck check = {facts, .second_looks_left = SHORT_SUM};
    check_expr(&check, expr);
    return check.overflows;
}

// Symbolic bounds on an expression as some of its variables run over their ranges. Each term is
// taken to its own extreme, which is exact for a sum of different counters and safe for any other.

enum { MOST_STEPS = 100000 };

typedef struct {
    Facts *facts;
    VarList vars;
    int steps_left; // ranges that mention each other can make the work grow very fast
} Sweep;

static bool sum_moves(const Sweep *sweep, Sum sum);
static bool sum_extreme(Sweep *sweep, Sum sum, bool is_max, Sum *end);

static bool atom_moves(const Sweep *sweep, const Atom *atom) {
    switch (atom->kind) {
    case ATOM_LEAF:
        for (size_t i = 0; i < sweep->vars.count; i++)
            if (expr_uses_var(atom->leaf, sweep->vars.items[i]))
                return true;
        return false;
    case ATOM_PRODUCT:
        for (size_t i = 0; i < atom->factors.count; i++)
            if (atom_moves(sweep, atom->factors.items[i]))
                return true;
        return false;
    case ATOM_GROUP:
    case ATOM_BINARY:
        return sum_moves(sweep, atom->left) || sum_moves(sweep, atom->right);
    case ATOM_LANE:
        break;
    }
    return true;
}

static bool sum_moves(const Sweep *sweep, Sum sum) {
    for (size_t i = 0; i < sum.count; i++)
        if (atom_moves(sweep, sum.terms[i].atom))
            return true;
    return false;
}

static bool leaf_extreme(Sweep *sweep, const Expr *leaf, bool is_max, Sum *end) {
    const Known *known = leaf->kind == EXPR_VAR ? facts_known(sweep->facts, leaf->var) : NULL;
    const Sum *limit = !known ? NULL : is_max ? known->max : known->min;
    return limit && limit->count > 0 && sum_extreme(sweep, *limit, is_max, end);
}

// The factors that stay still need a known sign. Two or more that move must not be negative.
static bool product_extreme(Sweep *sweep, AtomList factors, bool is_max, Sum *end) {
    Facts *facts = sweep->facts;
    Term still = {1, NULL};
    const Atom *moving[MOST_FACTORS];
    size_t count = 0;
    for (size_t i = 0; i < factors.count; i++) {
        if (atom_moves(sweep, factors.items[i]))
            moving[count++] = factors.items[i];
        else
            still = term_multiply(facts, still, (Term){1, factors.items[i]});
    }
    const Bounds sign = sum_bounds(facts, sum_of_term(facts, still));
    if (sign.min < 0 && sign.max > 0)
        return false;

    *end = sum_constant(1);
    for (size_t i = 0; i < count; i++) {
        Sum factor;
        if (!sum_extreme(sweep, sum_of_atom(facts, moving[i]), is_max == (sign.min >= 0),
                         &factor) ||
            (count > 1 && (moving[i]->bounds.min < 0 || sum_bounds(facts, factor).min < 0)))
            return false;
        *end = sum_multiply(facts, *end, factor);
    }
    *end = sum_distribute(facts, *end, still);
    return true;
}

static bool binary_extreme(Sweep *sweep, const Atom *atom, bool is_max, Sum *end) {
    Facts *facts = sweep->facts;
    Sum left, right = atom->right;
    if (atom->operation == EXPR_MIN || atom->operation == EXPR_MAX) {
        if (!sum_extreme(sweep, atom->left, is_max, &left) ||
            !sum_extreme(sweep, atom->right, is_max, &right))
            return false;
        *end = sum_binary(facts, atom->operation, left, right);
        return true;
    }
    if (right.count == 0 && atom->operation == EXPR_FLOOR_MOD)
        return false; // its constant bounds are at least as good
    if (sum_moves(sweep, right) || sum_bounds(facts, right).min < 0)
        return false;
    if (atom->operation == EXPR_FLOOR_MOD) {
        *end = is_max ? sum_offset(facts, right, -1) : sum_constant(0);
        return true;
    }
    const bool is_quotient = atom->operation == EXPR_FLOOR_DIV || atom->operation == EXPR_DIV;
    if (!is_quotient || !sum_extreme(sweep, atom->left, is_max, &left))
        return false;
    *end = sum_binary(facts, atom->operation, left, right);
    return true;
}

static bool atom_extreme(Sweep *sweep, const Atom *atom, bool is_max, Sum *end) {
    if (atom->traits.depth <= SHALLOW_ATOM && sweep->steps_left-- > 0 &&
        ((atom->kind == ATOM_LEAF && leaf_extreme(sweep, atom->leaf, is_max, end)) ||
         (atom->kind == ATOM_PRODUCT && product_extreme(sweep, atom->factors, is_max, end)) ||
         (atom->kind == ATOM_BINARY && binary_extreme(sweep, atom, is_max, end))))
        return true;
    *end = sum_constant(is_max ? atom->bounds.max : atom->bounds.min);
    return end->constant != INT64_MIN && end->constant != INT64_MAX;
}

static bool sum_extreme(Sweep *sweep, Sum sum, bool is_max, Sum *end) {
    Adder adder = {.facts = sweep->facts, .constant = sum.constant};
    for (size_t i = 0; i < sum.count; i++) {
        const Term term = sum.terms[i];
        Sum part;
        if (!atom_moves(sweep, term.atom))
            adder_add_term(&adder, term);
        else if (atom_extreme(sweep, term.atom, is_max == (term.coefficient > 0), &part))
            adder_add(&adder, part, term.coefficient);
        else
            return false;
    }
    *end = adder_join(&adder);
    return true;
}

static const Expr *extreme(Facts *facts, const Expr *expr, VarList vars, bool is_max) {
    const DType dtype = dtype_element(expr->dtype);
    const Question outer = question_begin(facts, dtype);
    Sweep sweep = {facts, vars, MOST_STEPS};
    Sum end;
    const bool found = sum_extreme(&sweep, sum_read(facts, expr), is_max, &end) &&
                       (!dtype_wraps(dtype) || sum_fits(facts, end, dtype));
    const Expr *result = found ? sum_write(facts, end, dtype) : NULL;
    return question_end(facts, outer) ? result : NULL;
}

Extremes facts_extremes(Facts *facts, const Expr *expr, VarList vars) {
    if (!dtype_is_integer(expr->dtype))
        return (Extremes){NULL, NULL};
    const Expr *min = extreme(facts, expr, vars, false);
    return (Extremes){min, extreme(facts, expr, vars, true)};
}
