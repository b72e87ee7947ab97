#include "run/engine/program.h"

#include <math.h>
#include <stdlib.h>

#include "ir/float_format.h"
#include "ir/scalar.h"

uint64_t word_encode(DType dtype, Word word) {
    if (dtype_is_float(dtype))
        return float_encode(dtype, word.real);
    return (uint64_t)word.integer & (UINT64_MAX >> (64 - dtype.bits));
}

Word word_decode(DType dtype, uint64_t bits) {
    if (dtype_is_float(dtype))
        return (Word){.real = float_decode(dtype, bits)};
    return (Word){scalar_wrap(dtype, (int64_t)bits)};
}

static bool overflows(ExprKind kind, int64_t left, int64_t right, int64_t wrapped) {
    int64_t exact = wrapped;
    const bool beyond = (kind == EXPR_ADD && __builtin_add_overflow(left, right, &exact)) ||
                        (kind == EXPR_SUB && __builtin_sub_overflow(left, right, &exact)) ||
                        (kind == EXPR_MUL && __builtin_mul_overflow(left, right, &exact));
    return beyond || exact != wrapped;
}

// A division by zero, which a check of its own finds, gives 0. A shift that is too long shifts
// everything out, as on a GPU.
static Word apply_integer(ExprKind kind, DType dtype, int64_t left, int64_t right,
                          bool *overflowed) {
    int64_t result;
    if (!scalar_integer(kind, dtype, left, right, &result))
        return (Word){kind == EXPR_SHIFT_RIGHT && dtype.code == DTYPE_INT && left < 0 ? -1 : 0};
    *overflowed = dtype.code == DTYPE_INT && overflows(kind, left, right, result);
    return (Word){result};
}

// A double has more than twice the digits of any narrower float, so rounding twice does no harm.
static Word apply_real(ExprKind kind, DType dtype, double left, double right) {
    if (kind == EXPR_MOD)
        return (Word){.real = fmod(left, right)};
    if (kind == EXPR_FLOOR_DIV || kind == EXPR_FLOOR_MOD) {
        const double quotient = floor(float_round(dtype, left / right));
        const double rest = float_round(dtype, left - float_round(dtype, quotient * right));
        return (Word){.real = kind == EXPR_FLOOR_DIV ? quotient : rest};
    }
    double result = NAN;
    scalar_real(kind, FLOAT64_DTYPE, left, right, &result);
    if (expr_kind_is_comparison(kind))
        return (Word){result != 0};
    return (Word){.real = float_round(dtype, result)};
}

// C leaves a float outside the integer's range undefined. GPUs saturate, and turn NaN into 0.
static int64_t truncate_real(DType dtype, double value) {
    if (dtype.code == DTYPE_BOOL)
        return value != 0;
    if (isnan(value))
        return 0;
    if (dtype.code == DTYPE_UINT && dtype.bits == 64 && value >= 0x1p63)
        return value >= 0x1p64 ? -1 : (int64_t)(uint64_t)value;
    if (value <= (double)dtype_min(dtype))
        return dtype_min(dtype);
    return value >= (double)dtype_max(dtype) ? dtype_max(dtype) : (int64_t)value;
}

static double widen_integer(DType from, DType to, int64_t value) {
    if (to.bits == 32)
        return from.code == DTYPE_UINT ? (float)(uint64_t)value : (float)value;
    return float_round(to, from.code == DTYPE_UINT ? (double)(uint64_t)value : (double)value);
}

static Word apply_cast(DType from, DType to, Word value) {
    if (!dtype_is_float(to))
        return (Word){dtype_is_float(from) ? truncate_real(to, value.real)
                                           : scalar_wrap(to, value.integer)};
    return (Word){.real = dtype_is_float(from) ? float_round(to, value.real)
                                               : widen_integer(from, to, value.integer)};
}

Word instruction_apply(const Instruction *instruction, const Word operands[3], bool *overflowed) {
    const Word a = operands[0], b = operands[1], c = operands[2];
    const DType dtype = instruction->dtype;
    *overflowed = false;
    switch (instruction->opcode) {
    case OPCODE_SPLAT:
    case OPCODE_COPY:
        return a;
    case OPCODE_INTEGER:
    case OPCODE_REAL:
    case OPCODE_ATOMIC:
        return dtype_is_float(dtype)
                   ? apply_real(instruction->kind, dtype, a.real, b.real)
                   : apply_integer(instruction->kind, dtype, a.integer, b.integer, overflowed);
    case OPCODE_MATH:
        return (Word){.real = float_round(dtype, instruction->math(a.real, b.real, c.real))};
    case OPCODE_SELECT:
        return a.integer ? b : c;
    case OPCODE_CAST:
        return apply_cast(instruction->from, dtype, a);
    case OPCODE_ENCODE:
        return (Word){(int64_t)float_encode(dtype, a.real)};
    case OPCODE_DECODE:
        return word_decode(dtype, (uint64_t)a.integer);
    default:
        abort(); // the others are not functions of their operands alone
    }
}
