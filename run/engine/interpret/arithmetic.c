// Pure instructions. The common ones have a loop of their own, which the C compiler vectorises;
// every other goes through instruction_apply, lane by lane. They work on every lane from the first
// active one to the last, which does no harm as none of them can fail.
#include "ir/float_format.h"
#include "run/engine/interpret/worker.h"

// Defines name_uniform and name_varying. The formula is in a, b, c and the constant k.
#define OPERATION(name, field, formula)                                                            \
    static inline Word name(Word a, Word b, Word c, int64_t k) {                                   \
        (void)a, (void)b, (void)c, (void)k;                                                        \
        return (Word){.field = (formula)};                                                         \
    }                                                                                              \
    static bool name##_uniform(Worker *worker, const Instruction *instruction) {                   \
        Word *words = worker->words;                                                               \
        const uint32_t *places = instruction->places;                                              \
        words[instruction->place] = name(words[places[0]], words[places[1]], words[places[2]],     \
                                         instruction->constant.integer);                           \
        return true;                                                                               \
    }                                                                                              \
    static inline void name##_lanes(Word *restrict result, const Word *a, const Word *b,           \
                                    const Word *c, int64_t k, size_t first, size_t end) {          \
        for (size_t i = first; i < end; i++)                                                       \
            result[i].field = name(a[i], b[i], c[i], k).field;                                     \
    }                                                                                              \
    WIDE static bool name##_varying(Worker *worker, const Instruction *instruction) {              \
        Word *words = worker->words;                                                               \
        const uint32_t *places = instruction->places;                                              \
        name##_lanes(words + instruction->place, words + places[0], words + places[1],             \
                     words + places[2], instruction->constant.integer, worker->first,              \
                     worker->end);                                                                 \
        return true;                                                                               \
    }

OPERATION(copy, integer, a.integer)
OPERATION(add, integer, (int64_t)((uint64_t)a.integer + (uint64_t)b.integer))
OPERATION(multiply_add, integer, (int64_t)((uint64_t)a.integer + (uint64_t)b.integer * (uint64_t)k))
OPERATION(multiply, integer, (int64_t)((uint64_t)a.integer *(uint64_t)b.integer))
OPERATION(shift_down, integer, a.integer >> k)
OPERATION(low_bits, integer, a.integer &(int64_t)((UINT64_C(1) << k) - 1))
OPERATION(floor_divide, integer, a.integer / k - (a.integer % k < 0))
OPERATION(floor_modulo, integer, a.integer % k + (a.integer % k < 0 ? k : 0))
OPERATION(bit_and, integer, a.integer &b.integer)
OPERATION(bit_or, integer, a.integer | b.integer)
OPERATION(bit_xor, integer, a.integer ^ b.integer)
OPERATION(smaller, integer, a.integer < b.integer ? a.integer : b.integer)
OPERATION(larger, integer, a.integer < b.integer ? b.integer : a.integer)
OPERATION(equal, integer, a.integer == b.integer)
OPERATION(unequal, integer, a.integer != b.integer)
OPERATION(less, integer, a.integer < b.integer)
OPERATION(at_most, integer, a.integer <= b.integer)
OPERATION(greater, integer, a.integer > b.integer)
OPERATION(at_least, integer, a.integer >= b.integer)
OPERATION(within, integer, (uint64_t)a.integer < (uint64_t)b.integer)
OPERATION(choose, integer, a.integer ? b.integer : c.integer)
OPERATION(add_single, real, (float)(a.real + b.real))
OPERATION(subtract_single, real, (float)(a.real - b.real))
OPERATION(multiply_single, real, (float)(a.real *b.real))
OPERATION(divide_single, real, (float)(a.real / b.real))
OPERATION(add_half, real, half_round(a.real + b.real))
OPERATION(multiply_half, real, half_round(a.real *b.real))
OPERATION(to_half, real, half_round(a.real))
OPERATION(subtract_half, real, half_round(a.real - b.real))
OPERATION(add_double, real, a.real + b.real)
OPERATION(multiply_double, real, a.real *b.real)
OPERATION(signed_to_single, real, (float)a.integer)
OPERATION(less_real, integer, a.real < b.real)
OPERATION(greater_real, integer, a.real > b.real)
OPERATION(smaller_real, real, b.real < a.real ? b.real : a.real)
OPERATION(larger_real, real, a.real < b.real ? b.real : a.real)

// The same for integers of up to 32 bits, which wrap. Only a signed operation has a site, and its
// overflow is a taint, which spread_taints adds to those of the operands.
#define WRAPPING(name, formula)                                                                    \
    static inline uint64_t name##_lanes(Word *restrict result, const Word *left,                   \
                                        const Word *right, DType dtype, size_t count) {            \
        const uint64_t mask = (UINT64_C(1) << dtype.bits) - 1;                                     \
        const uint64_t sign = dtype.code == DTYPE_INT ? mask / 2 + 1 : 0;                          \
        uint64_t lost = 0;                                                                         \
        for (size_t i = 0; i < count; i++) {                                                       \
            const uint64_t a = (uint64_t)left[i].integer, b = (uint64_t)right[i].integer;          \
            const uint64_t exact = ((void)b, formula), wrapped = ((exact & mask) ^ sign) - sign;   \
            result[i].integer = (int64_t)wrapped;                                                  \
            lost |= exact ^ wrapped;                                                               \
        }                                                                                          \
        return lost;                                                                               \
    }                                                                                              \
    WIDE static bool name(Worker *worker, const Instruction *instruction) {                        \
        Word *words = worker->words + (instruction->varying ? worker->first : 0);                  \
        const uint32_t *places = instruction->places;                                              \
        const uint64_t lost = name##_lanes(                                                        \
            words + instruction->place, words + places[0], words + places[1], instruction->dtype,  \
            instruction->varying ? worker->end - worker->first : 1);                               \
        worker->overflowed |= lost != 0 && instruction->site;                                      \
        worker->tainting |= worker->overflowed;                                                    \
        return true;                                                                               \
    }

WRAPPING(add_narrow, a + b)
WRAPPING(subtract_narrow, a - b)
WRAPPING(multiply_narrow, a *b)
WRAPPING(to_narrow, a)

static bool is_narrow(DType dtype) {
    return dtype_is_integer(dtype) && dtype.bits <= 32;
}

#define EITHER(name) (instruction->varying ? name##_varying : name##_uniform)

WIDE static bool run_splat(Worker *worker, const Instruction *instruction) {
    const int64_t value = worker->words[instruction->places[0]].integer;
    Word *result = worker->words + instruction->place;
    for (size_t i = worker->first, end = worker->end; i < end; i++)
        result[i].integer = value;
    return true;
}

static inline void offset_lanes(Word *restrict result, const Word *a, uint64_t offset, size_t first,
                                size_t end) {
    for (size_t i = first; i < end; i++)
        result[i].integer = (int64_t)((uint64_t)a[i].integer + offset);
}

WIDE static bool run_offset(Worker *worker, const Instruction *instruction) {
    Word *words = worker->words;
    offset_lanes(words + instruction->place, words + instruction->places[0],
                 (uint64_t)words[instruction->places[1]].integer, worker->first, worker->end);
    return true;
}

static bool run_any(Worker *worker, const Instruction *instruction) {
    const size_t first = instruction->varying ? worker->first : 0;
    const size_t end = instruction->varying ? worker->end : 1;
    Word *words = worker->words;
    const uint32_t *places = instruction->places;
    for (size_t i = first; i < end; i++) {
        const Word operands[] = {words[places[0] + i], words[places[1] + i], words[places[2] + i]};
        bool overflowed;
        words[instruction->place + i] = instruction_apply(instruction, operands, &overflowed);
        worker->overflowed |= overflowed && instruction->site;
    }
    worker->tainting |= worker->overflowed;
    return true;
}

static Handler *division_handler(Instruction *instruction) {
    const Instruction *divisor = instruction->operands[1];
    const int64_t k = divisor->constant.integer;
    if (divisor->opcode != OPCODE_CONSTANT || k <= 0 || instruction->dtype.code != DTYPE_INT)
        return run_any;
    const bool divides = instruction->kind == EXPR_FLOOR_DIV, is_power = (k & (k - 1)) == 0;
    instruction->constant.integer = is_power ? __builtin_ctzll((uint64_t)k) : k;
    if (is_power)
        return divides ? EITHER(shift_down) : EITHER(low_bits);
    return divides ? EITHER(floor_divide) : EITHER(floor_modulo);
}

// The compiler gives a comparison of any two integers of one sign the dtype int64.
static Handler *integer_handler(Instruction *instruction) {
    const ExprKind kind = instruction->kind;
    const bool is_signed = instruction->dtype.code == DTYPE_INT;
    const bool wraps_at_64 = dtype_equal(instruction->dtype, UINT64_DTYPE);
    const bool wraps = is_narrow(instruction->dtype);
    if (kind == EXPR_FLOOR_DIV || kind == EXPR_FLOOR_MOD)
        return division_handler(instruction);
    const struct {
        ExprKind kind;
        bool applies;
        Handler *handler;
    } rows[] = {
        {EXPR_MUL, wraps_at_64, EITHER(multiply)}, {EXPR_LT, wraps_at_64, EITHER(within)},
        {EXPR_BIT_AND, true, EITHER(bit_and)},     {EXPR_BIT_OR, true, EITHER(bit_or)},
        {EXPR_BIT_XOR, true, EITHER(bit_xor)},     {EXPR_MIN, is_signed, EITHER(smaller)},
        {EXPR_MAX, is_signed, EITHER(larger)},     {EXPR_EQ, true, EITHER(equal)},
        {EXPR_NE, true, EITHER(unequal)},          {EXPR_LT, is_signed, EITHER(less)},
        {EXPR_LE, is_signed, EITHER(at_most)},     {EXPR_GT, is_signed, EITHER(greater)},
        {EXPR_GE, is_signed, EITHER(at_least)},    {EXPR_ADD, wraps, add_narrow},
        {EXPR_SUB, wraps, subtract_narrow},        {EXPR_MUL, wraps, multiply_narrow},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].kind == kind && rows[i].applies)
            return rows[i].handler;
    return run_any;
}

static Handler *real_handler(const Instruction *instruction) {
    const bool is_single = dtype_equal(instruction->dtype, FLOAT32_DTYPE);
    const bool is_half = dtype_equal(instruction->dtype, FLOAT16_DTYPE);
    const bool is_double = dtype_equal(instruction->dtype, FLOAT64_DTYPE);
    const struct {
        ExprKind kind;
        bool applies;
        Handler *handler;
    } rows[] = {
        {EXPR_ADD, is_single, EITHER(add_single)},
        {EXPR_SUB, is_single, EITHER(subtract_single)},
        {EXPR_MUL, is_single, EITHER(multiply_single)},
        {EXPR_DIV, is_single, EITHER(divide_single)},
        {EXPR_ADD, is_half, EITHER(add_half)},
        {EXPR_MUL, is_half, EITHER(multiply_half)},
        {EXPR_SUB, is_half, EITHER(subtract_half)},
        {EXPR_ADD, is_double, EITHER(add_double)},
        {EXPR_MUL, is_double, EITHER(multiply_double)},
        {EXPR_LT, true, EITHER(less_real)},
        {EXPR_GT, true, EITHER(greater_real)},
        {EXPR_MIN, true, EITHER(smaller_real)},
        {EXPR_MAX, true, EITHER(larger_real)},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].kind == instruction->kind && rows[i].applies)
            return rows[i].handler;
    return run_any;
}

static Handler *cast_handler(const Instruction *instruction) {
    if (dtype_is_float(instruction->from) && dtype_equal(instruction->dtype, FLOAT16_DTYPE))
        return EITHER(to_half);
    if (instruction->from.code == DTYPE_INT && dtype_equal(instruction->dtype, FLOAT32_DTYPE))
        return EITHER(signed_to_single);
    if (!dtype_is_float(instruction->from) && is_narrow(instruction->dtype))
        return to_narrow;
    return run_any;
}

Handler *arithmetic_handler(Instruction *instruction) {
    instruction->is_pure = true;
    switch (instruction->opcode) {
    case OPCODE_MULTIPLY_ADD:
        return instruction->constant.integer == 1 ? EITHER(add) : EITHER(multiply_add);
    case OPCODE_OFFSET:
        return run_offset;
    case OPCODE_SPLAT:
        return run_splat;
    case OPCODE_COPY:
        return EITHER(copy);
    case OPCODE_SELECT:
        return EITHER(choose);
    case OPCODE_INTEGER:
        return integer_handler(instruction);
    case OPCODE_REAL:
        return real_handler(instruction);
    case OPCODE_CAST:
        return cast_handler(instruction);
    default:
        return run_any;
    }
}
