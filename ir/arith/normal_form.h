// The normal form of integer arithmetic, private to ir/arith: a constant plus a sum of terms, each
// a coefficient times an atom. No atom is in a sum twice. Terms keep the order in which they first
// appeared, which counts for spelling and never for equality.
//
// Values are true integers, of no dtype. Sums and atoms are immutable, live in the working memory
// of a Facts, and are valid where its facts hold. A coefficient that leaves int64 does not wrap: it
// fails the question that is being answered.
#ifndef IR_ARITH_NORMAL_FORM_H
#define IR_ARITH_NORMAL_FORM_H

#include "ir/arith/facts.h"
#include "ir/support/checked.h"
#include "ir/support/map.h"

// What keeps the work linear in the size of an expression. Past these, less is simplified.
enum {
    MOST_FACTORS = 16, // of a product
    SHORT_SUM = 64,    // terms that are multiplied out, or compared pair by pair
    SHALLOW_ATOM = 32, // levels of nesting that a rule looks into
};

typedef struct Atom Atom;

// On its own, a term with no atom is a constant. In a sum, every term has one.
typedef struct {
    int64_t coefficient;
    const Atom *atom;
} Term;

typedef struct {
    const Term *terms;
    size_t count;
    int64_t constant;
} Sum;

typedef struct {
    const Atom *const *items;
    size_t count;
} AtomList;

typedef enum {
    ATOM_LEAF,    // leaf: a variable, or an expression that is not seen through
    ATOM_LANE,    // the number of a lane, which makes a ramp the sum base + lane * stride
    ATOM_PRODUCT, // factors: two or more, none of them a product
    ATOM_GROUP,   // left: a sum in parentheses, which is only ever a factor
    ATOM_BINARY,  // operation, left and right: a division, min, max or operation on bits
} AtomKind;

// What an atom inherits from its parts.
typedef struct {
    const Var *innermost; // of its variables, the one that was bound last; or NULL
    uint32_t level;       // when that was, counting from 1; 0 if nothing binds it
    uint32_t depth;
    uint32_t size;      // of leaves and operations
    uint32_t divisions; // quotients and remainders
    bool varies;        // with a loop, a thread or a lane. An atom that does not is a "size"
    bool has_lane;
    bool is_costly; // it has a division, or a leaf that is not a variable: better written once
} Traits;

struct Atom {
    AtomKind kind;
    ExprKind operation;
    uint64_t hash;
    Bounds bounds;
    int64_t divisor; // of all its values
    Traits traits;
    union {
        const Expr *leaf;
        AtomList factors;
        struct {
            Sum left, right;
        };
    };
};

static inline bool atom_is(const Atom *atom, ExprKind operation) {
    return atom->kind == ATOM_BINARY && atom->operation == operation;
}

static inline Sum sum_constant(int64_t value) {
    return (Sum){.constant = value};
}

static inline bool sum_is(Sum sum, int64_t value) {
    return sum.count == 0 && sum.constant == value;
}

// The atom that is the whole sum, or NULL.
static inline const Atom *sum_lone_atom(Sum sum) {
    const bool alone = sum.count == 1 && sum.constant == 0 && sum.terms[0].coefficient == 1;
    return alone ? sum.terms[0].atom : NULL;
}

// The atoms that are multiplied in a term, which must outlive the list.
static inline AtomList term_factors(const Term *term) {
    if (term->atom && term->atom->kind == ATOM_PRODUCT)
        return term->atom->factors;
    return (AtomList){&term->atom, term->atom != NULL};
}

// sum.c: making atoms and comparing them. These apply no rule.

const Atom *atom_var(Facts *facts, const Expr *var);
const Atom *atom_leaf(Facts *facts, const Expr *expr, Bounds bounds, int64_t divisor);
const Atom *atom_lane(Facts *facts, int lanes);
const Atom *atom_product(Facts *facts, AtomList factors);
const Atom *atom_group(Facts *facts, Sum sum);
const Atom *atom_binary(Facts *facts, ExprKind operation, Sum left, Sum right);

bool atom_equal(Facts *facts, const Atom *a, const Atom *b);

// Whether `a` belongs to a deeper scope than `b`, or to the same and is built on more.
bool atom_is_inner(const Atom *a, const Atom *b);

Traits sum_traits(Sum sum);

// Adding.

// Collects like terms. Start from {.facts = ...}.
typedef struct {
    Facts *facts;
    Term *terms; // those that have cancelled stay until the end, with a coefficient of 0
    size_t count, capacity;
    uint32_t *slots; // for a long sum, a hash table of positions in `terms`, counted from 1
    int64_t constant;
} Adder;

void adder_add_term(Adder *adder, Term term);
void adder_add(Adder *adder, Sum sum, int64_t scale);
int64_t adder_coefficient(const Adder *adder, const Atom *atom);

// The adder cannot be used after this.
Sum adder_finish(Adder *adder);

Sum sum_of_term(Facts *facts, Term term);
Sum sum_of_atom(Facts *facts, const Atom *atom);

// a + b * scale
Sum sum_add(Facts *facts, Sum a, Sum b, int64_t scale);
Sum sum_scale(Facts *facts, Sum sum, int64_t scale);
Sum sum_offset(Facts *facts, Sum sum, int64_t offset);

bool sum_equal(Facts *facts, Sum a, Sum b);
int64_t sum_coefficient(Facts *facts, Sum sum, const Atom *atom);

// The greatest common divisor of the coefficients, without the constant.
int64_t sum_content(Sum sum);

// Multiplying, and dividing where nothing is left over.

// The sum as one term, in parentheses if it needs them.
Term sum_as_term(Facts *facts, Sum sum);

Term term_multiply(Facts *facts, Term a, Term b);
bool term_divide(Facts *facts, Term dividend, Term divisor, Term *quotient);

// The factors that two terms have in common, with a positive coefficient.
Term term_common(Facts *facts, Term a, Term b);

// Multiplies each term.
Sum sum_distribute(Facts *facts, Sum sum, Term factor);

// Multiplies out only what varies by what does not: (i + j) * n, but neither i * (n + 1) nor
// (i + 1) * (j + 1). So an index stays a list of counters, each with its stride.
Sum sum_multiply(Facts *facts, Sum a, Sum b);

// These two multiply out everything, as far as the result stays short.
Sum sum_expand(Facts *facts, Sum sum);
Sum sum_expand_product(Facts *facts, Sum a, Sum b);

// sum = multiple * unit + rest, where `multiple` has every term that `unit` divides.
typedef struct {
    Sum multiple, rest;
} Split;

Split sum_split(Facts *facts, Sum sum, Term unit);

// prove.c: what the facts say of a sum.

Bounds sum_bounds(Facts *facts, Sum sum);
int64_t sum_divisor(Sum sum);
bool sum_proves_nonnegative(Facts *facts, Sum sum);

typedef enum { TRUTH_UNKNOWN, TRUTH_FALSE, TRUTH_TRUE } Truth;

static inline Truth truth_not(Truth truth) {
    return truth == TRUTH_UNKNOWN ? truth : truth == TRUTH_TRUE ? TRUTH_FALSE : TRUTH_TRUE;
}

// Compares a difference with 0.
Truth sum_decide(Facts *facts, Sum difference, ExprKind comparison);

// rules.c: the operations, with the rules applied.

// For a product, a division, min, max or an operation on bits.
Sum sum_binary(Facts *facts, ExprKind operation, Sum left, Sum right);

Sum sum_quotient(Facts *facts, Sum dividend, Sum divisor);
Sum sum_remainder(Facts *facts, Sum dividend, Sum divisor);

// Whether a rule may bring in this sum as a new intermediate value, larger than those it replaces.
bool sum_has_room(Facts *facts, Sum sum);

// Puts quotients and remainders back together, and finishes the sum.
Sum adder_join(Adder *adder);

// convert.c: from expressions and back.

Sum sum_read(Facts *facts, const Expr *expr);
Truth condition_decide(Facts *facts, const Expr *condition);

// Whether each leaf, each operand of a division and the whole have values that the dtype holds.
bool sum_fits(Facts *facts, Sum sum, DType dtype);

// The dtype is a scalar one. A constant that it cannot hold fails the question, as a lane does.
const Expr *sum_write(Facts *facts, Sum sum, DType dtype);

// simplify.c: the same node, over simplified operands.
const Expr *simplify_operands(Facts *facts, const Expr *expr);

// The inside of a Facts: what is known of each variable, and the working memory for sums. That
// memory is a stack. A question gives back all that it took, and a fact keeps its share until it is
// forgotten, so a long function needs no more than its largest index does.

// Only a variable's latest limits are kept in view, so that many assertions cost linear time.
enum { MOST_LIMITS = 12 };

// A sum that is not negative. It is filed under the innermost variable of `lead`, its innermost
// atom, and so limits that atom in terms of those of outer scopes.
typedef struct Limit Limit;
struct Limit {
    Sum sum;
    Term lead;
    const Limit *earlier;
};

typedef struct {
    Bounds bounds;
    int64_t divisor;
    uint32_t level; // as in Traits
    bool varies;
    bool is_fixed;        // it counts from bounds.min, for one iteration
    const Sum *min, *max; // of its range or value, or NULL
    const Limit *limits;
} Known;

typedef struct {
    const Var *var;
    const Known *before;
} Change;

struct Facts {
    Context *context;
    PointerMap known; // Var to Known
    VECTOR(Change) changes;

    // The stack is a series of blocks, of which only the last is still filled. `top`, and `start`
    // and `end` for that block, count bytes from the bottom of the first.
    char *block;
    size_t start, top, end;

    // Of the question that is being answered.
    DType dtype; // in which its answer will be computed
    bool failed; // a number was too large, so whatever was worked out means nothing
};

// One question may be asked within another.
typedef struct {
    size_t top;
    DType dtype;
    bool failed;
} Question;

static inline Question question_begin(Facts *facts, DType dtype) {
    const Question outer = {facts->top, facts->dtype, facts->failed};
    facts->dtype = dtype;
    facts->failed = false;
    return outer;
}

static inline void facts_release(Facts *facts, size_t top) {
    facts->top = top > facts->start ? top : facts->start;
}

// Frees every sum that was made since the beginning. Returns whether the answer stands.
static inline bool question_end(Facts *facts, Question outer) {
    const bool stands = !facts->failed;
    facts_release(facts, outer.top);
    facts->dtype = outer.dtype;
    facts->failed = outer.failed;
    return stands;
}

void facts_grow(Facts *facts, size_t size);

// The size is a multiple of 8.
static inline void *facts_allocate(Facts *facts, size_t size) {
    if (size >= facts->end - facts->top)
        facts_grow(facts, size);
    void *memory = facts->block + (facts->top - facts->start);
    facts->top += size;
    return memory;
}

#define FACTS_ARRAY(facts, Type, count) ((Type *)facts_allocate(facts, sizeof(Type) * (count)))

// NULL if nothing is known.
static inline const Known *facts_known(const Facts *facts, const Var *var) {
    return var ? pointer_map_get(&facts->known, var) : NULL;
}

// The limits that may have this atom as their lead, the latest first.
static inline const Limit *facts_limits(const Facts *facts, const Atom *atom) {
    const Known *known = facts_known(facts, atom->traits.innermost);
    return known ? known->limits : NULL;
}

// INT64_MIN counts as too large, so that every number here can be negated. What is returned then
// is 1, which is harmless even as a divisor.
static inline int64_t fitting(Facts *facts, int64_t value) {
    if (value != TOO_LARGE && value != INT64_MIN)
        return value;
    facts->failed = true;
    return 1;
}

#endif
