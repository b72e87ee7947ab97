// The rules for division, min and max. Each has a name, an identity and a precondition, and none
// adds a division. Unless its precondition says otherwise, it holds for operands of either sign.
// A divisor is never 0, so d >= 0 is proof enough that d > 0. A divisor may be symbolic.
#include "ir/arith/normal_form.h"

enum { FACTORS_TRIED = 12 };

// Rule "single value":  a = c,  if the bounds of a are [c, c].
static Sum plain(Facts *facts, ExprKind operation, Sum left, Sum right) {
    const Atom *atom = atom_binary(facts, operation, left, right);
    if (atom->bounds.min == atom->bounds.max)
        return sum_constant(atom->bounds.min);
    return sum_of_atom(facts, atom);
}

static bool is_positive(Facts *facts, Term divisor) {
    return sum_bounds(facts, sum_of_term(facts, divisor)).min >= 0;
}

bool sum_has_room(Facts *facts, Sum sum) {
    const Bounds bounds = sum_bounds(facts, sum);
    if (!bounds_are_finite(bounds))
        return facts->dtype.bits == 64;
    return bounds_fit(bounds, facts->dtype);
}

// Rule "one period":  x // d = q  and  x % d = x - q * d,  if q * d <= x < (q + 1) * d.
static bool one_period(Facts *facts, Sum x, Sum d, int64_t *q) {
    const Bounds quotient =
        bounds_binary(EXPR_FLOOR_DIV, sum_bounds(facts, x), sum_bounds(facts, d));
    *q = quotient.min == quotient.max ? quotient.min : 0;
    if (quotient.min == quotient.max || sum_is(x, 0))
        return true;
    return d.count > 0 && sum_proves_nonnegative(facts, x) &&
           sum_proves_nonnegative(facts, sum_offset(facts, sum_add(facts, d, x, -1), -1));
}

// x = y * g + r and d = e * g, with r between 0 and g.
typedef struct {
    Sum y, e, r;
    Term g;
} Factored;

static bool factor_by(Facts *facts, Sum x, Term d, Term g, Factored *out) {
    Term e;
    if ((g.coefficient == 1 && !g.atom) || !term_divide(facts, d, g, &e))
        return false;
    const Split split = sum_split(facts, x, g);
    const Traits rest = sum_traits(split.rest);
    if (split.rest.count > 0 && !d.atom && rest.divisions == 0 && !rest.has_lane)
        return false; // it would save nothing, and hide that x is one fused counter
    const Sum unit = sum_of_term(facts, g);
    int64_t q = 0;
    if (!sum_is(split.rest, 0) &&
        !(is_positive(facts, e) && one_period(facts, split.rest, unit, &q)))
        return false;
    *out = (Factored){sum_offset(facts, split.multiple, q), sum_of_term(facts, e),
                      sum_add(facts, split.rest, unit, -q), g};
    return true;
}

// Rule "common factor":  (y * g + r) // (e * g) = y // e  and  (y * g + r) % (e * g) = y % e * g +
// r, if r = 0, or if 0 <= r < g and e > 0.
static bool common_factor(Facts *facts, Sum x, Term d, Factored *out) {
    Term of_all = d;
    for (size_t i = 0; i < x.count; i++) {
        const Term of_one = term_common(facts, d, x.terms[i]);
        if (i < FACTORS_TRIED && factor_by(facts, x, d, of_one, out))
            return true;
        of_all = term_common(facts, of_all, of_one);
    }
    return x.count > 1 && factor_by(facts, x, d, of_all, out);
}

// Rule "nested quotient":  (y // a + r) // d = (y + r * a) // (a * d),  if d > 0.
static bool nested_quotient(Facts *facts, Sum x, Term d, Sum *result) {
    for (size_t i = 0; i < x.count && x.count <= SHORT_SUM; i++) {
        const Atom *inner = x.terms[i].atom;
        if (x.terms[i].coefficient != 1 || !atom_is(inner, EXPR_FLOOR_DIV) ||
            !is_positive(facts, d))
            continue;
        const Term a = sum_as_term(facts, inner->right);
        const Sum r = sum_add(facts, x, sum_of_atom(facts, inner), -1);
        const Sum dividend = sum_add(facts, sum_distribute(facts, r, a), inner->left, 1);
        if (!sum_is(r, 0) && (sum_traits(inner->right).is_costly || !sum_has_room(facts, dividend)))
            continue;
        *result = sum_quotient(facts, dividend, sum_of_term(facts, term_multiply(facts, a, d)));
        return true;
    }
    return false;
}

// Rule "digit":  y % (d * m) // d = y // d % m,  if m > 0.
static bool digit(Facts *facts, Sum x, Term d, Sum *result) {
    const Atom *inner = sum_lone_atom(x);
    Term m;
    if (!inner || !atom_is(inner, EXPR_FLOOR_MOD) ||
        !term_divide(facts, sum_as_term(facts, inner->right), d, &m) || !is_positive(facts, m))
        return false;
    const Sum shifted = sum_quotient(facts, inner->left, sum_of_term(facts, d));
    *result = sum_remainder(facts, shifted, sum_of_term(facts, m));
    return true;
}

// Rule "nested remainder":  (y % m * c + r) % d = (y * c + r) % d,  if d divides m * c.
static bool nested_remainder(Facts *facts, Sum x, Term d, Sum *result) {
    Adder adder = {.facts = facts, .constant = x.constant};
    bool found = false;
    for (size_t i = 0; i < x.count; i++) {
        const Term term = x.terms[i], c = {term.coefficient, NULL};
        Term times;
        if (atom_is(term.atom, EXPR_FLOOR_MOD) &&
            term_divide(facts, term_multiply(facts, sum_as_term(facts, term.atom->right), c), d,
                        &times)) {
            adder_add(&adder, term.atom->left, term.coefficient);
            found = true;
        } else {
            adder_add_term(&adder, term);
        }
    }
    const Sum dividend = adder_finish(&adder);
    if (!found || !(sum_lone_atom(x) || sum_has_room(facts, dividend)))
        return false;
    *result = sum_remainder(facts, dividend, sum_of_term(facts, d));
    return true;
}

static bool are_shallow(Sum a, Sum b) {
    return sum_traits(a).depth <= SHALLOW_ATOM && sum_traits(b).depth <= SHALLOW_ATOM;
}

static bool rules_apply(Sum x, Sum d) {
    return !sum_is(d, 0) && are_shallow(x, d);
}

static Sum quotient_of_rest(Facts *facts, Sum x, Sum divisor, Term d) {
    int64_t q;
    Factored factored;
    Sum result;
    if (one_period(facts, x, divisor, &q))
        return sum_constant(q);
    if (common_factor(facts, x, d, &factored))
        return sum_quotient(facts, factored.y, factored.e);
    if (nested_quotient(facts, x, d, &result) || digit(facts, x, d, &result))
        return result;
    return plain(facts, EXPR_FLOOR_DIV, x, divisor);
}

// Rule "multiples":  (y * d + x) // d = y + x // d  and  (y * d + x) % d = x % d.
Sum sum_quotient(Facts *facts, Sum dividend, Sum divisor) {
    if (facts->failed || sum_is(divisor, 1))
        return dividend;
    if (!rules_apply(dividend, divisor))
        return plain(facts, EXPR_FLOOR_DIV, dividend, divisor);
    const Term d = sum_as_term(facts, divisor);
    const Split split = sum_split(facts, dividend, d);
    return sum_add(facts, split.multiple, quotient_of_rest(facts, split.rest, divisor, d), 1);
}

Sum sum_remainder(Facts *facts, Sum dividend, Sum divisor) {
    if (facts->failed || !rules_apply(dividend, divisor))
        return plain(facts, EXPR_FLOOR_MOD, dividend, divisor);
    const Term d = sum_as_term(facts, divisor);
    Sum x = sum_split(facts, dividend, d).rest;
    if (!d.atom && d.coefficient > 0) {
        x.constant = floor_remainder(x.constant, d.coefficient);
        if (sum_divisor((Sum){x.terms, x.count, 0}) % d.coefficient == 0)
            return sum_constant(x.constant);
    }

    int64_t q;
    Factored factored;
    Sum result;
    if (one_period(facts, x, divisor, &q))
        return sum_add(facts, x, divisor, -q);
    if (common_factor(facts, x, d, &factored)) {
        const Sum high = sum_remainder(facts, factored.y, factored.e);
        return sum_add(facts, sum_distribute(facts, high, factored.g), factored.r, 1);
    }
    if (nested_remainder(facts, x, d, &result))
        return result;
    return plain(facts, EXPR_FLOOR_MOD, x, divisor);
}

// Rule "truncation":  division toward zero is floor division if x >= 0 and d > 0, or if d divides
// x. It is rewritten only where the division then goes away.
static Sum truncation(Facts *facts, ExprKind operation, Sum x, Sum d) {
    if (!rules_apply(x, d))
        return plain(facts, operation, x, d);
    const bool is_exact = sum_is(sum_split(facts, x, sum_as_term(facts, d)).rest, 0);
    if (is_exact || (sum_bounds(facts, x).min >= 0 && sum_bounds(facts, d).min >= 0)) {
        const Sum floored = (operation == EXPR_DIV ? sum_quotient : sum_remainder)(facts, x, d);
        if (sum_traits(floored).divisions <= sum_traits(x).divisions)
            return floored;
    }
    return plain(facts, operation, x, d);
}

// The terms that both sums have, with the same coefficient.
static Sum shared_terms(Facts *facts, Sum a, Sum b) {
    Adder shared = {.facts = facts, .constant = a.constant == b.constant ? a.constant : 0};
    for (size_t i = 0; i < a.count && a.count <= SHORT_SUM; i++)
        if (sum_coefficient(facts, b, a.terms[i].atom) == a.terms[i].coefficient)
            adder_add_term(&shared, a.terms[i]);
    return adder_finish(&shared);
}

// Rule "order":  min(a, b) = a  and  max(a, b) = b,  if a <= b.
// Rule "shared terms":  min(a + c, b + c) = min(a, b) + c,  and the same for max.
static Sum extreme(Facts *facts, ExprKind operation, Sum a, Sum b) {
    if (!are_shallow(a, b))
        return plain(facts, operation, a, b);
    if (sum_proves_nonnegative(facts, sum_add(facts, b, a, -1)))
        return operation == EXPR_MIN ? a : b;
    if (sum_proves_nonnegative(facts, sum_add(facts, a, b, -1)))
        return operation == EXPR_MIN ? b : a;
    const Sum c = shared_terms(facts, a, b);
    const Sum rest = plain(facts, operation, sum_add(facts, a, c, -1), sum_add(facts, b, c, -1));
    return sum_add(facts, c, rest, 1);
}

// Rule "zero bits":  x | 0 = x ^ 0 = x << 0 = x >> 0 = x.
static Sum bits(Facts *facts, ExprKind operation, Sum left, Sum right) {
    if (operation != EXPR_BIT_AND && sum_is(right, 0))
        return left;
    if ((operation == EXPR_BIT_OR || operation == EXPR_BIT_XOR) && sum_is(left, 0))
        return right;
    return plain(facts, operation, left, right);
}

Sum sum_binary(Facts *facts, ExprKind operation, Sum left, Sum right) {
    switch (operation) {
    case EXPR_MUL:
        return sum_multiply(facts, left, right);
    case EXPR_DIV:
    case EXPR_MOD:
        return truncation(facts, operation, left, right);
    case EXPR_FLOOR_DIV:
        return sum_quotient(facts, left, right);
    case EXPR_FLOOR_MOD:
        return sum_remainder(facts, left, right);
    case EXPR_MIN:
    case EXPR_MAX:
        return extreme(facts, operation, left, right);
    case BITWISE_KINDS:
        return bits(facts, operation, left, right);
    case EXPR_ADD:
    case EXPR_SUB:
    case COMPARISON_KINDS:
    case EXPR_AND:
    case EXPR_OR:
    case LEAF_KINDS:
    case COMPOUND_KINDS:
    case ARGUMENT_KINDS:
        break;
    }
    return plain(facts, operation, left, right);
}

// Puts back together what a fused loop or a layout took apart. Two identities do all of it:
//
//     Rule "join":         w // k * k + w % k = w
//     Rule "join digits":  w // k % m * k + w % k = w % (k * m),  if m > 0
//
// By the time that they meet in a sum, the two parts have been simplified, and may look nothing
// like each other. So nothing is matched. From one part, a guess is made at w and k; the identity
// is built for them, by the same rules, as a sum whose value is zero; and that is added if it makes
// terms cancel. A bad guess costs time, and cannot give a wrong result.

typedef struct {
    Facts *facts;
    Adder *adder;
    Term moduli[SHORT_SUM]; // the different k of the remainders in the sum
    size_t modulus_count;
} Joiner;

// Adds zero * scale if that leaves fewer divisions, or as many and less else. It must not merely
// change the coefficient of one: i // 16 * 17 + i % 16 says more than i + i // 16 does.
static bool add_if_simpler(Joiner *joiner, Sum zero, Term scale) {
    zero = sum_distribute(joiner->facts, zero, scale);
    int64_t divisions = 0, size = 0;
    for (size_t i = 0; i < zero.count; i++) {
        const Traits *traits = &zero.terms[i].atom->traits;
        const int64_t present = adder_coefficient(joiner->adder, zero.terms[i].atom);
        const int64_t change = present == 0 ? 1 : present == -zero.terms[i].coefficient ? -1 : 0;
        if (change == 0 && traits->divisions > 0)
            return false;
        divisions += change * traits->divisions;
        size += change * traits->size;
    }
    if (divisions > 0 || (divisions == 0 && size >= 0))
        return false;
    adder_add(joiner->adder, zero, 1);
    return true;
}

// whole - high * k - low
static Sum difference(Facts *facts, Sum whole, Sum high, Term k, Sum low) {
    Adder adder = {.facts = facts};
    adder_add(&adder, whole, 1);
    adder_add(&adder, sum_distribute(facts, high, k), -1);
    adder_add(&adder, low, -1);
    return adder_finish(&adder);
}

// The sum has low * scale, where low is w % k.
static bool join_upward(Joiner *joiner, const Atom *low, Term scale) {
    Facts *facts = joiner->facts;
    const Sum high = sum_quotient(facts, low->left, low->right);
    const Term k = sum_as_term(facts, low->right);
    return add_if_simpler(joiner, difference(facts, low->left, high, k, sum_of_atom(facts, low)),
                          scale);
}

// The sum has high * weight, where high is `quotient`, y // e, or is (quotient + r) % m. If k
// divides e, the quotient is w // k for w = y // (e / k).
static bool join_downward(Joiner *joiner, const Atom *high, Term weight, const Atom *quotient,
                          Term k) {
    Facts *facts = joiner->facts;
    Term scale, step;
    if (!term_divide(facts, weight, k, &scale) ||
        !term_divide(facts, sum_as_term(facts, quotient->right), k, &step))
        return false;
    const Sum modulus = sum_of_term(facts, k), divisor = sum_of_term(facts, step);
    if (!sum_is(divisor, 1) && sum_bounds(facts, modulus).min < 0)
        return false;

    Sum whole = sum_quotient(facts, quotient->left, divisor);
    const Sum low = sum_remainder(facts, whole, modulus);
    if (high != quotient) {
        const Sum r = sum_add(facts, high->left, sum_of_atom(facts, quotient), -1);
        whole = sum_add(facts, sum_distribute(facts, r, k), whole, 1);
        if (sum_bounds(facts, high->right).min < 0 || !(sum_is(r, 0) || sum_has_room(facts, whole)))
            return false;
        const Term period = term_multiply(facts, sum_as_term(facts, high->right), k);
        whole = sum_remainder(facts, whole, sum_of_term(facts, period));
    }
    return add_if_simpler(joiner, difference(facts, whole, sum_of_atom(facts, high), k, low),
                          scale);
}

static bool join_at_any_modulus(Joiner *joiner, const Atom *high, Term weight,
                                const Atom *quotient) {
    for (size_t i = 0; i < joiner->modulus_count; i++)
        if (join_downward(joiner, high, weight, quotient, joiner->moduli[i]))
            return true;
    return false;
}

// The sum has atom * weight.
static bool join_atom(Joiner *joiner, const Atom *atom, Term weight) {
    if (atom->operation == EXPR_FLOOR_DIV)
        return join_at_any_modulus(joiner, atom, weight, atom) ||
               join_downward(joiner, atom, weight, atom, sum_as_term(joiner->facts, atom->right));
    for (size_t i = 0; i < atom->left.count && atom->left.count <= SHORT_SUM; i++) {
        const Term inner = atom->left.terms[i];
        if (inner.coefficient == 1 && atom_is(inner.atom, EXPR_FLOOR_DIV) &&
            join_at_any_modulus(joiner, atom, weight, inner.atom))
            return true;
    }
    return join_upward(joiner, atom, weight);
}

static bool is_joinable(const Atom *atom) {
    return (atom_is(atom, EXPR_FLOOR_DIV) || atom_is(atom, EXPR_FLOOR_MOD)) &&
           atom->traits.depth <= SHALLOW_ATOM && !sum_is(atom->right, 0);
}

static bool join_term(Joiner *joiner, Term term) {
    const AtomList factors = term_factors(&term);
    for (size_t i = 0; i < factors.count && term.coefficient != 0; i++) {
        Term weight;
        if (is_joinable(factors.items[i]) &&
            term_divide(joiner->facts, term, (Term){1, factors.items[i]}, &weight) &&
            join_atom(joiner, factors.items[i], weight))
            return true;
    }
    return false;
}

static void note_modulus(Joiner *joiner, Term k) {
    for (size_t i = 0; i < joiner->modulus_count; i++) {
        const Term known = joiner->moduli[i];
        if (known.coefficient == k.coefficient &&
            (known.atom && k.atom ? atom_equal(joiner->facts, known.atom, k.atom)
                                  : known.atom == k.atom))
            return;
    }
    if (joiner->modulus_count < COUNT_OF(joiner->moduli))
        joiner->moduli[joiner->modulus_count++] = k;
}

static void find_moduli(Joiner *joiner) {
    joiner->modulus_count = 0;
    for (size_t i = 0; i < joiner->adder->count; i++) {
        const Term *term = &joiner->adder->terms[i];
        const AtomList factors = term_factors(term);
        for (size_t j = 0; j < factors.count && term->coefficient != 0; j++)
            if (is_joinable(factors.items[j]) && factors.items[j]->operation == EXPR_FLOOR_MOD)
                note_modulus(joiner, sum_as_term(joiner->facts, factors.items[j]->right));
    }
}

static bool join_all_once(Adder *adder) {
    Joiner joiner;
    joiner.facts = adder->facts;
    joiner.adder = adder;
    find_moduli(&joiner);
    bool joined = false;
    for (size_t i = 0; i < adder->count && !adder->facts->failed; i++)
        joined |= join_term(&joiner, adder->terms[i]);
    return joined;
}

Sum adder_join(Adder *adder) {
    bool may_join =
        adder->count > 1 && sum_traits((Sum){adder->terms, adder->count, 0}).divisions > 0;
    for (int round = 0; may_join && round < SHORT_SUM; round++)
        may_join = join_all_once(adder);
    return adder_finish(adder);
}
