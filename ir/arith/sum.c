// Adding sums. Like terms are found by a scan while a sum is short and through a hash table once it
// is long, so collecting n terms takes time linear in n.
#include "ir/arith/known.h"

enum { FIRST_CAPACITY = 8, SCANNED_TERMS = 16 };

// The slot that holds the atom, or the empty one where it belongs.
static uint32_t *find_slot(const Adder *adder, const Atom *atom) {
    const size_t mask = adder->capacity * 2 - 1;
    size_t index = atom->hash & mask;
    while (adder->slots[index] != 0 &&
           !atom_equal(adder->facts, adder->terms[adder->slots[index] - 1].atom, atom))
        index = (index + 1) & mask;
    return &adder->slots[index];
}

static Term *find_term(const Adder *adder, const Atom *atom) {
    if (adder->slots) {
        const uint32_t position = *find_slot(adder, atom);
        return position != 0 ? &adder->terms[position - 1] : NULL;
    }
    for (size_t i = 0; i < adder->count; i++) {
        const Atom *other = adder->terms[i].atom;
        if (other->hash == atom->hash && atom_equal(adder->facts, other, atom))
            return &adder->terms[i];
    }
    return NULL;
}

static void grow(Adder *adder) {
    const Term *old = adder->terms;
    adder->capacity = old ? adder->capacity * 2 : FIRST_CAPACITY;
    adder->terms = FACTS_ARRAY(adder->facts, Term, adder->capacity);
    if (old)
        memcpy(adder->terms, old, adder->count * sizeof *old);
    if (adder->capacity <= SCANNED_TERMS)
        return;
    adder->slots = FACTS_ARRAY(adder->facts, uint32_t, adder->capacity * 2);
    memset(adder->slots, 0, adder->capacity * 2 * sizeof *adder->slots);
    for (size_t i = 0; i < adder->count; i++)
        *find_slot(adder, adder->terms[i].atom) = (uint32_t)i + 1;
}

void adder_add_term(Adder *adder, Term term) {
    if (term.coefficient == 0)
        return;
    if (!term.atom) {
        adder->constant = fitting(adder->facts, checked_add(adder->constant, term.coefficient));
        return;
    }
    if (term.atom->kind == ATOM_GROUP) {
        adder_add(adder, term.atom->left, term.coefficient);
        return;
    }
    Term *like = find_term(adder, term.atom);
    if (like) {
        like->coefficient = fitting(adder->facts, checked_add(like->coefficient, term.coefficient));
        return;
    }
    if (!adder->terms || adder->count == adder->capacity)
        grow(adder);
    adder->terms[adder->count++] = term;
    if (adder->slots)
        *find_slot(adder, term.atom) = (uint32_t)adder->count;
}

void adder_add(Adder *adder, Sum sum, int64_t scale) {
    for (size_t i = 0; i < sum.count; i++) {
        const int64_t coefficient =
            fitting(adder->facts, checked_mul(sum.terms[i].coefficient, scale));
        adder_add_term(adder, (Term){coefficient, sum.terms[i].atom});
    }
    adder_add_term(adder, (Term){fitting(adder->facts, checked_mul(sum.constant, scale)), NULL});
}

int64_t adder_coefficient(const Adder *adder, const Atom *atom) {
    const Term *term = find_term(adder, atom);
    return term ? term->coefficient : 0;
}

Sum adder_finish(Adder *adder) {
    size_t kept = 0;
    for (size_t i = 0; i < adder->count; i++)
        if (adder->terms[i].coefficient != 0)
            adder->terms[kept++] = adder->terms[i];
    return (Sum){adder->terms, kept, adder->constant};
}

Sum sum_of_term(Facts *facts, Term term) {
    if (!term.atom || term.coefficient == 0)
        return sum_constant(term.coefficient);
    if (term.atom->kind == ATOM_GROUP)
        return sum_scale(facts, term.atom->left, term.coefficient);
    Term *terms = FACTS_ARRAY(facts, Term, 1);
    terms[0] = term;
    return (Sum){terms, 1, 0};
}

Sum sum_of_atom(Facts *facts, const Atom *atom) {
    return sum_of_term(facts, (Term){1, atom});
}

Sum sum_add(Facts *facts, Sum a, Sum b, int64_t scale) {
    if (b.count == 0)
        return sum_offset(facts, a, fitting(facts, checked_mul(b.constant, scale)));
    if (a.count == 0)
        return sum_offset(facts, sum_scale(facts, b, scale), a.constant);
    Adder adder = {.facts = facts};
    adder_add(&adder, a, 1);
    adder_add(&adder, b, scale);
    return adder_finish(&adder);
}

Sum sum_scale(Facts *facts, Sum sum, int64_t scale) {
    if (scale == 0 || scale == 1)
        return scale == 1 ? sum : sum_constant(0);
    Term *terms = FACTS_ARRAY(facts, Term, sum.count);
    for (size_t i = 0; i < sum.count; i++)
        terms[i] =
            (Term){fitting(facts, checked_mul(sum.terms[i].coefficient, scale)), sum.terms[i].atom};
    return (Sum){terms, sum.count, fitting(facts, checked_mul(sum.constant, scale))};
}

Sum sum_offset(Facts *facts, Sum sum, int64_t offset) {
    sum.constant = fitting(facts, checked_add(sum.constant, offset));
    return sum;
}

bool sum_equal(Facts *facts, Sum a, Sum b) {
    if (a.count != b.count || a.constant != b.constant)
        return false;
    if (a.count > SCANNED_TERMS)
        return sum_is(sum_add(facts, a, b, -1), 0);
    for (size_t i = 0; i < a.count; i++)
        if (sum_coefficient(facts, b, a.terms[i].atom) != a.terms[i].coefficient)
            return false;
    return true;
}

int64_t sum_coefficient(Facts *facts, Sum sum, const Atom *atom) {
    for (size_t i = 0; i < sum.count; i++)
        if (sum.terms[i].atom->hash == atom->hash && atom_equal(facts, sum.terms[i].atom, atom))
            return sum.terms[i].coefficient;
    return 0;
}

int64_t sum_content(Sum sum) {
    int64_t content = 0;
    for (size_t i = 0; i < sum.count && content != 1; i++)
        content = common_divisor(sum.terms[i].coefficient, content);
    return content;
}
