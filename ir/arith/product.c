// Multiplying, and its exact inverse. A term is a coefficient and a bag of factors, so one term
// divides another when its bag lies within the other's. That lets the rules for division treat a
// symbolic extent, such as n * 64 or (n + 1) * m, just as they treat a constant.
#include "ir/arith/known.h"

typedef struct {
    const Atom *items[MOST_FACTORS];
    size_t count;
} Bag;

static void bag_add(Bag *bag, AtomList atoms) {
    for (size_t i = 0; i < atoms.count; i++)
        bag->items[bag->count++] = atoms.items[i];
}

static bool bag_take(Facts *facts, Bag *bag, const Atom *atom) {
    for (size_t i = 0; i < bag->count; i++) {
        if (!atom_equal(facts, bag->items[i], atom))
            continue;
        for (bag->count--; i < bag->count; i++)
            bag->items[i] = bag->items[i + 1];
        return true;
    }
    return false;
}

Term sum_as_term(Facts *facts, Sum sum) {
    if (sum.count == 0)
        return (Term){sum.constant, NULL};
    if (sum.count == 1 && sum.constant == 0)
        return sum.terms[0];
    const int64_t content = common_divisor(sum_content(sum), sum.constant);
    if (content > 1)
        sum = sum_split(facts, sum, (Term){content, NULL}).multiple;
    return (Term){content, atom_group(facts, sum)};
}

// Puts a product in parentheses if it has so many factors that another like it would not fit.
static Term with_few_factors(Facts *facts, Term term) {
    if (term_factors(&term).count > MOST_FACTORS / 2)
        term.atom = atom_group(facts, sum_of_atom(facts, term.atom));
    return term;
}

Term term_multiply(Facts *facts, Term a, Term b) {
    const int64_t coefficient = fitting(facts, checked_mul(a.coefficient, b.coefficient));
    if (!a.atom || !b.atom)
        return (Term){coefficient, a.atom ? a.atom : b.atom};
    if (term_factors(&a).count + term_factors(&b).count > MOST_FACTORS) {
        a = with_few_factors(facts, a);
        b = with_few_factors(facts, b);
    }
    Bag bag = {.count = 0};
    bag_add(&bag, term_factors(&a));
    bag_add(&bag, term_factors(&b));
    return (Term){coefficient, atom_product(facts, LIST_OF(AtomList, bag))};
}

bool term_divide(Facts *facts, Term dividend, Term divisor, Term *quotient) {
    if (divisor.coefficient == 0 || dividend.coefficient % divisor.coefficient != 0)
        return false;
    const Atom *rest = dividend.atom;
    if (divisor.atom) {
        Bag bag = {.count = 0};
        bag_add(&bag, term_factors(&dividend));
        const AtomList taken = term_factors(&divisor);
        for (size_t i = 0; i < taken.count; i++)
            if (!bag_take(facts, &bag, taken.items[i]))
                return false;
        rest = atom_product(facts, LIST_OF(AtomList, bag));
    }
    *quotient = (Term){dividend.coefficient / divisor.coefficient, rest};
    return true;
}

Term term_common(Facts *facts, Term a, Term b) {
    const int64_t coefficient = common_divisor(a.coefficient, b.coefficient);
    if (!a.atom || !b.atom)
        return (Term){coefficient, NULL};
    Bag offered = {.count = 0}, common = {.count = 0};
    bag_add(&offered, term_factors(&b));
    const AtomList wanted = term_factors(&a);
    for (size_t i = 0; i < wanted.count; i++)
        if (bag_take(facts, &offered, wanted.items[i]))
            common.items[common.count++] = wanted.items[i];
    return (Term){coefficient, atom_product(facts, LIST_OF(AtomList, common))};
}

static void add_distributed(Adder *adder, Sum sum, Term factor) {
    for (size_t i = 0; i < sum.count; i++)
        adder_add_term(adder, term_multiply(adder->facts, sum.terms[i], factor));
    adder_add_term(adder, term_multiply(adder->facts, (Term){sum.constant, NULL}, factor));
}

Sum sum_distribute(Facts *facts, Sum sum, Term factor) {
    if (!factor.atom)
        return sum_scale(facts, sum, factor.coefficient);
    Adder adder = {.facts = facts};
    add_distributed(&adder, sum, factor);
    return adder_finish(&adder);
}

Sum sum_multiply(Facts *facts, Sum a, Sum b) {
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? sum_scale(facts, b, a.constant) : sum_scale(facts, a, b.constant);
    const bool a_varies = sum_traits(a).varies, b_varies = sum_traits(b).varies;
    if (a_varies && !b_varies && a.count <= SHORT_SUM)
        return sum_distribute(facts, a, sum_as_term(facts, b));
    if (b_varies && !a_varies && b.count <= SHORT_SUM)
        return sum_distribute(facts, b, sum_as_term(facts, a));
    return sum_of_term(facts, term_multiply(facts, sum_as_term(facts, a), sum_as_term(facts, b)));
}

Sum sum_expand_product(Facts *facts, Sum a, Sum b) {
    if ((a.count + 1) * (b.count + 1) > SHORT_SUM)
        return sum_multiply(facts, a, b);
    Adder adder = {.facts = facts};
    for (size_t i = 0; i < b.count; i++)
        add_distributed(&adder, a, b.terms[i]);
    adder_add(&adder, a, b.constant);
    return adder_finish(&adder);
}

static Sum expand_term(Facts *facts, Term term) {
    const AtomList factors = term_factors(&term);
    Sum product = sum_constant(term.coefficient);
    for (size_t i = 0; i < factors.count; i++) {
        const Atom *factor = factors.items[i];
        const Sum expanded = factor->kind == ATOM_GROUP ? sum_expand(facts, factor->left)
                                                        : sum_of_atom(facts, factor);
        product = sum_expand_product(facts, product, expanded);
    }
    return product;
}

Sum sum_expand(Facts *facts, Sum sum) {
    Adder adder = {.facts = facts, .constant = sum.constant};
    for (size_t i = 0; i < sum.count; i++) {
        const Atom *atom = sum.terms[i].atom;
        if (atom->kind == ATOM_PRODUCT && atom->traits.depth > 1 && atom->traits.size <= SHORT_SUM)
            adder_add(&adder, expand_term(facts, sum.terms[i]), 1);
        else
            adder_add_term(&adder, sum.terms[i]);
    }
    return adder_finish(&adder);
}

Split sum_split(Facts *facts, Sum sum, Term unit) {
    Adder multiple = {.facts = facts}, rest = {.facts = facts};
    for (size_t i = 0; i <= sum.count; i++) {
        const Term term = i < sum.count ? sum.terms[i] : (Term){sum.constant, NULL};
        Term quotient;
        if (term_divide(facts, term, unit, &quotient))
            adder_add_term(&multiple, quotient);
        else
            adder_add_term(&rest, term);
    }
    return (Split){adder_finish(&multiple), adder_finish(&rest)};
}
