// The inside of a Facts, private to ir/arith: what is known of each variable, and the working
// memory for sums. That memory is a stack. A question gives back all that it took, and a fact keeps
// its share until it is forgotten, so a long function needs no more than its largest index does.
#ifndef IR_ARITH_KNOWN_H
#define IR_ARITH_KNOWN_H

#include "ir/arith/sum.h"
#include "ir/support/checked.h"
#include "ir/support/map.h"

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
