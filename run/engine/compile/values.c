// Pure instructions: folding, ranges, and the algebra of sums.
#include <stdlib.h>

#include "ir/support/checked.h"
#include "run/engine/compile/builder.h"

// A longer sum is closed, and counts as one addend, so that a chain of additions stays linear.
enum { MOST_ADDENDS = 24 };

typedef struct {
    int64_t low, high;
} ValueRange;

static const ValueRange ANY_VALUE = {INT64_MIN, INT64_MAX};

static int64_t least(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t most(int64_t a, int64_t b) {
    return a < b ? b : a;
}

// The top half of uint64 is held as negative numbers.
static ValueRange range_of_dtype(DType dtype) {
    return dtype.bits == 64 || dtype_is_float(dtype)
               ? ANY_VALUE
               : (ValueRange){dtype_min(dtype), dtype_max(dtype)};
}

static bool lies_in(const Instruction *value, ValueRange range) {
    return value->low >= range.low && value->high <= range.high;
}

static ValueRange range_of_product(ValueRange a, ValueRange b) {
    const int64_t corners[] = {checked_mul(a.low, b.low), checked_mul(a.low, b.high),
                               checked_mul(a.high, b.low), checked_mul(a.high, b.high)};
    ValueRange range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; i < COUNT_OF(corners); i++)
        range = (ValueRange){least(range.low, corners[i]), most(range.high, corners[i])};
    return range.high == TOO_LARGE ? ANY_VALUE : range;
}

static ValueRange range_of(const Instruction *value) {
    return (ValueRange){value->low, value->high};
}

// Returns the instruction that was made before with these fields, or else a new one.
static Instruction *intern(ProgramBuilder *builder, const Instruction *fields, ValueRange range) {
    uint64_t key[8 + 2 * 2 * MOST_ADDENDS] = {
        (uint64_t)fields->opcode << 32 | fields->kind,
        (uint64_t)fields->constant.integer,
        (uint64_t)fields->dtype.code << 32 | (uint64_t)fields->dtype.bits << 24 |
            (uint64_t)fields->from.code << 16 | (uint64_t)fields->from.bits << 8 |
            fields->thread_axes,
        fields->opcode == OPCODE_MATH ? (uintptr_t)fields->math : 0,
    };
    size_t length = 4;
    for (size_t i = 0; i < COUNT_OF(fields->operands) && fields->operands[i]; i++)
        key[length++] = fields->operands[i]->id;
    for (size_t i = 0; i < fields->addend_count; i++) {
        key[length++] = fields->addends[i].value->id;
        key[length++] = (uint64_t)fields->addends[i].factor;
    }
    const Text text = {(const char *)key, length * sizeof *key};
    Instruction *made = text_map_get(&builder->made, text);
    if (made)
        return made;
    made = instruction_new(builder, fields);
    made->low = range.low;
    made->high = range.high;
    text_map_put(builder->arena, &builder->made, arena_text(builder->arena, text), made);
    return made;
}

Instruction *make_integer(ProgramBuilder *builder, int64_t value) {
    return intern(builder, &(Instruction){.opcode = OPCODE_CONSTANT, .constant = {value}},
                  (ValueRange){value, value});
}

Instruction *make_real(ProgramBuilder *builder, double value) {
    return make_integer(builder, (Word){.real = value}.integer);
}

static Instruction *make_in_range(ProgramBuilder *builder, const Instruction *fields,
                                  ValueRange range) {
    Word operands[3] = {0};
    bool foldable = fields->opcode != OPCODE_SPLAT && fields->opcode != OPCODE_MULTIPLY_ADD;
    for (size_t i = 0; i < COUNT_OF(operands) && fields->operands[i]; i++) {
        foldable &= is_constant(fields->operands[i]);
        operands[i] = fields->operands[i]->constant;
    }
    bool overflowed = false;
    const Word folded = foldable ? instruction_apply(fields, operands, &overflowed) : (Word){0};
    if (foldable && !(overflowed && fields->site))
        return make_integer(builder, folded.integer);
    return intern(builder, fields, range);
}

Instruction *make_pure(ProgramBuilder *builder, Instruction fields) {
    ValueRange range = ANY_VALUE;
    if (fields.opcode == OPCODE_COPY)
        range = range_of(fields.operands[0]);
    else if (fields.opcode == OPCODE_ENCODE)
        range = range_of_dtype((DType){DTYPE_UINT, fields.dtype.bits, 1});
    return make_in_range(builder, &fields, range);
}

AddendList addends_of(Instruction *value, Addend *one) {
    if (value->opcode == OPCODE_SUM || is_constant(value))
        return (AddendList){value->constant.integer, value->addends, value->addend_count};
    *one = (Addend){value, 1};
    return (AddendList){0, one, 1};
}

Instruction *make_addends(ProgramBuilder *builder, AddendList list) {
    if (list.count == 0)
        return make_integer(builder, list.constant);
    if (list.count == 1 && list.constant == 0 && list.items[0].factor == 1)
        return list.items[0].value;
    ValueRange range = {list.constant, list.constant};
    for (size_t i = 0; i < list.count; i++) {
        const int64_t factor = list.items[i].factor;
        const ValueRange term =
            range_of_product(range_of(list.items[i].value), (ValueRange){factor, factor});
        range = (ValueRange){checked_add(range.low, term.low), checked_add(range.high, term.high)};
    }
    const Instruction fields = {.opcode = OPCODE_SUM,
                                .constant = {list.constant},
                                .addends = list.items,
                                .addend_count = list.count};
    const bool wraps = range.low == TOO_LARGE || range.high == TOO_LARGE;
    Instruction *sum = intern(builder, &fields, wraps ? ANY_VALUE : range);
    if (list.count <= MOST_ADDENDS)
        return sum;
    return make_pure(builder, (Instruction){.opcode = OPCODE_COPY, .operands = {sum}});
}

// Uniform addends come first, and then the outer before the inner.
static bool comes_before(const Instruction *a, const Instruction *b) {
    if (a->varying != b->varying)
        return b->varying;
    return a->level != b->level ? a->level < b->level : a->id < b->id;
}

static int64_t multiply_add(int64_t a, int64_t b, int64_t factor) {
    return (int64_t)((uint64_t)a + (uint64_t)b * (uint64_t)factor);
}

Instruction *make_sum(ProgramBuilder *builder, Instruction *a, Instruction *b, int64_t factor) {
    Addend ones[2], merged[2 * MOST_ADDENDS];
    const AddendList left = addends_of(a, &ones[0]), right = addends_of(b, &ones[1]);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < left.count || j < right.count;) {
        const bool left_first =
            j == right.count ||
            (i < left.count && !comes_before(right.items[j].value, left.items[i].value));
        Addend next = left_first ? left.items[i++] : (Addend){right.items[j].value, 0};
        if (j < right.count && right.items[j].value == next.value)
            next.factor = multiply_add(next.factor, right.items[j++].factor, factor);
        if (next.factor != 0)
            merged[count++] = next;
    }
    const int64_t constant = multiply_add(left.constant, right.constant, factor);
    return make_addends(builder, (AddendList){constant, merged, count});
}

Instruction *make_product(ProgramBuilder *builder, Instruction *a, Instruction *b) {
    if (is_constant(a) || is_constant(b))
        return make_sum(builder, make_integer(builder, 0), is_constant(a) ? b : a,
                        (is_constant(a) ? a : b)->constant.integer);
    const Instruction fields = {
        .opcode = OPCODE_INTEGER, .kind = EXPR_MUL, .dtype = UINT64_DTYPE, .operands = {a, b}};
    return intern(builder, &fields, range_of_product(range_of(a), range_of(b)));
}

static int64_t floor_divide(int64_t a, int64_t divisor) {
    return a / divisor - (a % divisor < 0);
}

// Divides a sum that cannot wrap by a positive constant. The addends that it divides evenly are
// taken out first, which often leaves nothing to divide.
static Instruction *divide_sum(ProgramBuilder *builder, ExprKind kind, Instruction *dividend,
                               int64_t divisor) {
    Addend one, even[MOST_ADDENDS];
    const AddendList all = addends_of(dividend, &one);
    AddendList list = {floor_divide(all.constant, divisor), even, 0};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].factor % divisor == 0)
            even[list.count++] = (Addend){all.items[i].value, all.items[i].factor / divisor};
    Instruction *whole = make_addends(builder, list);
    Instruction *rest = make_sum(builder, dividend, whole, -divisor);
    if (!is_bounded(rest)) {
        whole = make_integer(builder, 0);
        rest = dividend;
    }
    const ValueRange quotient = {floor_divide(rest->low, divisor),
                                 floor_divide(rest->high, divisor)};
    const Instruction fields = {.opcode = OPCODE_INTEGER,
                                .kind = kind,
                                .dtype = INT64_DTYPE,
                                .operands = {rest, make_integer(builder, divisor)}};
    Instruction *low = make_integer(builder, quotient.low);
    const bool settled = quotient.low == quotient.high;
    if (kind == EXPR_FLOOR_MOD)
        return settled ? make_sum(builder, rest, low, -divisor)
                       : intern(builder, &fields, (ValueRange){0, divisor - 1});
    return make_sum(builder, whole, settled ? low : intern(builder, &fields, quotient), 1);
}

// The result as a sum, or NULL if the operator does not give one.
static Instruction *as_sum(ProgramBuilder *builder, ExprKind kind, Instruction *a, Instruction *b) {
    if (kind == EXPR_ADD || kind == EXPR_SUB)
        return make_sum(builder, a, b, kind == EXPR_ADD ? 1 : -1);
    if (kind == EXPR_MUL)
        return make_product(builder, a, b);
    const int64_t k = b->constant.integer;
    if (!is_constant(b) || k < 0 || !is_bounded(a))
        return NULL;
    if (kind == EXPR_SHIFT_LEFT && k < 31)
        return make_product(builder, a, make_integer(builder, INT64_C(1) << k));
    if (kind == EXPR_SHIFT_RIGHT && k < 62)
        return divide_sum(builder, EXPR_FLOOR_DIV, a, INT64_C(1) << k);
    if (kind == EXPR_BIT_AND && k < INT64_MAX && (k & (k + 1)) == 0)
        return divide_sum(builder, EXPR_FLOOR_MOD, a, k + 1);
    if (k > 0 && (kind == EXPR_FLOOR_DIV || (kind == EXPR_DIV && a->low >= 0)))
        return divide_sum(builder, EXPR_FLOOR_DIV, a, k);
    if (k > 0 && (kind == EXPR_FLOOR_MOD || (kind == EXPR_MOD && a->low >= 0)))
        return divide_sum(builder, EXPR_FLOOR_MOD, a, k);
    return NULL;
}

// Where a - b lies.
static ValueRange range_of_difference(ProgramBuilder *builder, Instruction *a, Instruction *b) {
    if (is_bounded(a) && is_bounded(b))
        return range_of(make_sum(builder, a, b, -1));
    return ANY_VALUE;
}

// The operand or the constant that the ranges prove the result to be, or NULL.
static Instruction *decide(ProgramBuilder *builder, ExprKind kind, Instruction *a, Instruction *b) {
    const ValueRange gap = range_of_difference(builder, a, b);
    if (kind == EXPR_MIN || kind == EXPR_MAX) {
        if (gap.high > 0 && gap.low < 0)
            return NULL;
        return (gap.high <= 0) == (kind == EXPR_MIN) ? a : b;
    }
    const bool can[] = {gap.low < 0, gap.low <= 0 && gap.high >= 0, gap.high > 0};
    const bool holds[] = {kind == EXPR_LT || kind == EXPR_LE || kind == EXPR_NE,
                          kind == EXPR_EQ || kind == EXPR_LE || kind == EXPR_GE,
                          kind == EXPR_GT || kind == EXPR_GE || kind == EXPR_NE};
    bool outcomes[2] = {false, false};
    for (size_t i = 0; i < COUNT_OF(can); i++)
        outcomes[holds[i]] |= can[i];
    return outcomes[0] && outcomes[1] ? NULL : make_integer(builder, outcomes[1]);
}

static ValueRange range_of_binary(ExprKind kind, DType dtype, ValueRange a, ValueRange b) {
    const bool natural = a.low >= 0 && b.low >= 0;
    if (expr_kind_is_comparison(kind))
        return (ValueRange){0, 1};
    if (dtype.code == DTYPE_UINT && !natural)
        return range_of_dtype(dtype);
    if (kind == EXPR_MIN)
        return (ValueRange){least(a.low, b.low), least(a.high, b.high)};
    if (kind == EXPR_MAX)
        return (ValueRange){most(a.low, b.low), most(a.high, b.high)};
    if ((kind == EXPR_FLOOR_MOD && b.low >= 0) || (kind == EXPR_MOD && natural))
        return (ValueRange){0, most(b.high - 1, 0)};
    if (natural && (kind == EXPR_DIV || kind == EXPR_FLOOR_DIV || kind == EXPR_SHIFT_RIGHT ||
                    kind == EXPR_BIT_AND))
        return (ValueRange){0, a.high};
    if (natural && (kind == EXPR_BIT_OR || kind == EXPR_BIT_XOR))
        return (ValueRange){0, INT64_MAX >> (__builtin_clzll((uint64_t)(a.high | b.high | 1)) - 1)};
    return range_of_dtype(dtype);
}

Instruction *make_binary(ProgramBuilder *builder, ExprKind kind, DType dtype, Instruction *a,
                         Instruction *b, const Site *site) {
    Instruction fields = {.kind = kind, .dtype = dtype, .operands = {a, b}};
    if (dtype_is_float(dtype)) {
        fields.opcode = OPCODE_REAL;
        return make_in_range(builder, &fields,
                             expr_kind_is_comparison(kind) ? (ValueRange){0, 1} : ANY_VALUE);
    }
    const bool ordered = dtype.code != DTYPE_UINT || (a->low >= 0 && b->low >= 0);
    const bool compares = expr_kind_is_comparison(kind) || kind == EXPR_MIN || kind == EXPR_MAX;
    if (ordered) {
        Instruction *known = compares ? decide(builder, kind, a, b) : as_sum(builder, kind, a, b);
        if (known && (compares || (is_bounded(known) && lies_in(known, range_of_dtype(dtype)))))
            return known;
    }
    fields.opcode = OPCODE_INTEGER;
    fields.dtype = ordered && compares ? INT64_DTYPE : dtype;
    fields.site = site;
    return make_in_range(builder, &fields, range_of_binary(kind, dtype, range_of(a), range_of(b)));
}

Instruction *make_select(ProgramBuilder *builder, Instruction *condition, Instruction *if_true,
                         Instruction *if_false) {
    if (is_constant(condition))
        return condition->constant.integer ? if_true : if_false;
    const Instruction fields = {.opcode = OPCODE_SELECT,
                                .operands = {condition, if_true, if_false}};
    return intern(
        builder, &fields,
        (ValueRange){least(if_true->low, if_false->low), most(if_true->high, if_false->high)});
}

Instruction *make_cast(ProgramBuilder *builder, DType from, DType to, Instruction *value) {
    const bool exact = dtype_is_float(from)
                           ? dtype_is_float(to) && to.bits >= 32 && to.bits > from.bits
                           : !dtype_is_float(to) && lies_in(value, range_of_dtype(to));
    if (exact || dtype_equal(from, to))
        return value;
    const Instruction fields = {
        .opcode = OPCODE_CAST, .dtype = to, .from = from, .operands = {value}};
    return make_in_range(builder, &fields, range_of_dtype(to));
}

Instruction *make_both(ProgramBuilder *builder, Instruction *a, Instruction *b) {
    if (!a || a->low > 0)
        return b && b->low > 0 ? NULL : b;
    if (!b || b->low > 0 || a == b)
        return a;
    return make_select(builder, a, b, make_integer(builder, 0));
}

Instruction *make_within(ProgramBuilder *builder, Instruction *index, Instruction *extent) {
    if (extent->low >= 0)
        return make_binary(builder, EXPR_LT, UINT64_DTYPE, index, extent, NULL);
    return make_both(builder, make_index_by(builder, EXPR_GE, index, 0),
                     make_index(builder, EXPR_LT, index, extent));
}

Instruction *make_is_multiple(ProgramBuilder *builder, Instruction *value, int64_t power_of_two) {
    Addend one;
    const AddendList list = addends_of(value, &one);
    int64_t bits = list.constant;
    for (size_t i = 0; i < list.count; i++)
        bits |= list.items[i].factor;
    if ((bits & (power_of_two - 1)) == 0)
        return NULL;
    return make_not(builder, make_index_by(builder, EXPR_BIT_AND, value, power_of_two - 1));
}
