// Atoms are made here, and given at once all that the rules will ask of them: bounds, a divisor,
// traits, and a hash that does not depend on the order of terms or factors.
#include "ir/arith/normal_form.h"

static uint64_t mix(uint64_t a, uint64_t b) {
    const uint64_t product = (a ^ (b << 32U | b >> 32U)) * UINT64_C(0x9E3779B97F4A7C15);
    return product ^ product >> 29U;
}

// Looks only a few levels down, since a leaf may be large.
static uint64_t hash_leaf(const Expr *expr, int levels) {
    if (expr->kind == EXPR_VAR)
        return mix(EXPR_VAR, expr->var->id);
    if (expr->kind == EXPR_INT)
        return mix(EXPR_INT, (uint64_t)expr->integer);
    uint64_t hash = mix(expr->kind, expr->kind == EXPR_LOAD ? expr->access.buffer->id : 0);
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; levels > 0 && i < operands.count; i++)
        hash = mix(hash, hash_leaf(operands.items[i], levels - 1));
    return hash;
}

static uint64_t hash_sum(Sum sum) {
    uint64_t hash = (uint64_t)sum.constant;
    for (size_t i = 0; i < sum.count; i++)
        hash += mix(sum.terms[i].atom->hash, (uint64_t)sum.terms[i].coefficient);
    return hash;
}

static bool is_bound_later(const Traits *a, const Traits *b) {
    if (!a->innermost || !b->innermost)
        return a->innermost != NULL;
    return a->level != b->level ? a->level > b->level : a->innermost->id > b->innermost->id;
}

bool atom_is_inner(const Atom *a, const Atom *b) {
    if (a->traits.innermost != b->traits.innermost)
        return is_bound_later(&a->traits, &b->traits);
    return a->traits.depth > b->traits.depth;
}

static uint32_t add_counts(uint32_t a, uint32_t b) {
    return a > UINT32_MAX - b ? UINT32_MAX : a + b;
}

static void inherit(Traits *whole, const Traits *part) {
    if (is_bound_later(part, whole)) {
        whole->innermost = part->innermost;
        whole->level = part->level;
    }
    if (part->depth > whole->depth)
        whole->depth = part->depth;
    whole->size = add_counts(whole->size, part->size);
    whole->divisions = add_counts(whole->divisions, part->divisions);
    whole->varies |= part->varies;
    whole->has_lane |= part->has_lane;
    whole->is_costly |= part->is_costly;
}

Traits sum_traits(Sum sum) {
    Traits traits = {0};
    for (size_t i = 0; i < sum.count; i++)
        inherit(&traits, &sum.terms[i].atom->traits);
    return traits;
}

static Atom *atom_new(Facts *facts, AtomKind kind) {
    Atom *atom = FACTS_ARRAY(facts, Atom, 1);
    atom->kind = kind;
    atom->operation = EXPR_INVALID;
    atom->divisor = 1;
    return atom;
}

const Atom *atom_var(Facts *facts, const Expr *var) {
    const Known *known = facts_known(facts, var->var);
    Atom *atom = atom_new(facts, ATOM_LEAF);
    atom->leaf = var;
    atom->hash = hash_leaf(var, 0);
    atom->traits = (Traits){.innermost = var->var, .size = 1};
    atom->bounds = known ? known->bounds : bounds_of_dtype(var->dtype);
    if (known) {
        atom->divisor = known->divisor;
        atom->traits.level = known->level;
        atom->traits.varies = known->varies;
    }
    return atom;
}

const Atom *atom_leaf(Facts *facts, const Expr *expr, Bounds bounds, int64_t divisor) {
    Atom *atom = atom_new(facts, ATOM_LEAF);
    atom->leaf = expr;
    atom->hash = hash_leaf(expr, 4);
    atom->bounds = bounds;
    atom->divisor = divisor;
    atom->traits = (Traits){.size = 1, .is_costly = true};
    return atom;
}

const Atom *atom_lane(Facts *facts, int lanes) {
    Atom *atom = atom_new(facts, ATOM_LANE);
    atom->hash = mix(EXPR_RAMP, (uint64_t)lanes);
    atom->bounds = (Bounds){0, lanes > 0 ? lanes - 1 : INT64_MAX};
    atom->traits = (Traits){.size = 1, .varies = true, .has_lane = true};
    return atom;
}

// Completes an atom that has parts. A condition may say more of it than they do.
static const Atom *finish_compound(Facts *facts, Atom *atom) {
    atom->traits.depth++;
    atom->traits.size = add_counts(atom->traits.size, 1);
    if (facts_limits(facts, atom)) {
        const Term alone = {1, atom};
        atom->bounds = sum_bounds(facts, (Sum){&alone, 1, 0});
    }
    return atom;
}

const Atom *atom_product(Facts *facts, AtomList factors) {
    if (factors.count <= 1)
        return factors.count == 1 ? factors.items[0] : NULL;
    Atom *atom = atom_new(facts, ATOM_PRODUCT);
    const Atom **items = FACTS_ARRAY(facts, const Atom *, factors.count);
    atom->factors = (AtomList){items, factors.count};
    atom->hash = ATOM_PRODUCT;
    atom->bounds = bounds_exactly(1);
    atom->traits = (Traits){0};
    for (size_t i = 0; i < factors.count; i++) {
        const Atom *factor = items[i] = factors.items[i];
        atom->hash += mix(EXPR_MUL, factor->hash);
        atom->bounds = bounds_binary(EXPR_MUL, atom->bounds, factor->bounds);
        inherit(&atom->traits, &factor->traits);
        int64_t divisor;
        if (!__builtin_mul_overflow(atom->divisor, factor->divisor, &divisor))
            atom->divisor = divisor;
    }
    return finish_compound(facts, atom);
}

const Atom *atom_group(Facts *facts, Sum sum) {
    Atom *atom = atom_new(facts, ATOM_GROUP);
    atom->left = sum;
    atom->right = sum_constant(0);
    atom->hash = mix(ATOM_GROUP, hash_sum(sum));
    atom->bounds = sum_bounds(facts, sum);
    atom->divisor = sum_divisor(sum);
    atom->traits = sum_traits(sum);
    return finish_compound(facts, atom);
}

static int64_t lowest_bit(int64_t value) {
    return (int64_t)((uint64_t)value & (0 - (uint64_t)value));
}

static int64_t binary_divisor(ExprKind operation, Sum left, Sum right) {
    const int64_t a = sum_divisor(left), b = sum_divisor(right);
    int64_t shifted;
    switch (operation) {
    case EXPR_MOD:
    case EXPR_FLOOR_MOD:
    case EXPR_MIN:
    case EXPR_MAX:
        return common_divisor(a, b);
    case EXPR_BIT_AND:
        return lowest_bit(a) > lowest_bit(b) ? lowest_bit(a) : lowest_bit(b);
    case EXPR_BIT_OR:
    case EXPR_BIT_XOR:
        return lowest_bit(common_divisor(a, b));
    case EXPR_SHIFT_LEFT:
        if (right.count > 0 || right.constant < 0 || right.constant > 62 ||
            __builtin_mul_overflow(a, INT64_C(1) << right.constant, &shifted))
            return a;
        return shifted;
    case RING_KINDS:
    case EXPR_DIV:
    case EXPR_FLOOR_DIV:
    case EXPR_SHIFT_RIGHT:
    case COMPARISON_KINDS:
    case EXPR_AND:
    case EXPR_OR:
    case LEAF_KINDS:
    case COMPOUND_KINDS:
    case ARGUMENT_KINDS:
        break;
    }
    return 1;
}

const Atom *atom_binary(Facts *facts, ExprKind operation, Sum left, Sum right) {
    Atom *atom = atom_new(facts, ATOM_BINARY);
    atom->operation = operation;
    atom->left = left;
    atom->right = right;
    atom->hash = mix(mix(operation, hash_sum(left)), hash_sum(right));
    atom->bounds = bounds_binary(operation, sum_bounds(facts, left), sum_bounds(facts, right));
    atom->divisor = binary_divisor(operation, left, right);
    if (atom->divisor > 1 && atom->bounds.min >= 0 && atom->bounds.max != INT64_MAX) {
        const int64_t last_multiple = atom->bounds.max - atom->bounds.max % atom->divisor;
        atom->bounds = bounds_intersect(atom->bounds, (Bounds){0, last_multiple});
    }

    atom->traits = sum_traits(left);
    const Traits others = sum_traits(right);
    inherit(&atom->traits, &others);
    if (expr_kind_is_division(operation)) {
        atom->traits.divisions = add_counts(atom->traits.divisions, 1);
        atom->traits.is_costly = true;
    }
    return finish_compound(facts, atom);
}

static bool same_factors(Facts *facts, AtomList a, AtomList b) {
    if (a.count != b.count)
        return false;
    bool matched[MOST_FACTORS] = {false};
    for (size_t i = 0; i < a.count; i++) {
        size_t j = 0;
        while (j < b.count && (matched[j] || !atom_equal(facts, a.items[i], b.items[j])))
            j++;
        if (j == b.count)
            return false;
        matched[j] = true;
    }
    return true;
}

bool atom_equal(Facts *facts, const Atom *a, const Atom *b) {
    if (a == b)
        return true;
    if (a->hash != b->hash || a->kind != b->kind || a->operation != b->operation)
        return false;
    switch (a->kind) {
    case ATOM_LEAF:
        return !a->leaf->has_effect && expr_same(a->leaf, b->leaf);
    case ATOM_LANE:
        return true;
    case ATOM_PRODUCT:
        return same_factors(facts, a->factors, b->factors);
    case ATOM_GROUP:
    case ATOM_BINARY:
        break;
    }
    return sum_equal(facts, a->left, b->left) && sum_equal(facts, a->right, b->right);
}

// Adding sums. Like terms are found by a scan while a sum is short and through a hash table once it
// is long, so collecting n terms takes time linear in n.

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

// Multiplying, and its exact inverse. A term is a coefficient and a bag of factors, so one term
// divides another when its bag lies within the other's. That lets the rules for division treat a
// symbolic extent, such as n * 64 or (n + 1) * m, just as they treat a constant.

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
