// Python's arithmetic. Its integers never wrap, so one that passes int64 is refused. Division
// rounds down, and a remainder has the sign of the divisor, for floats too.
#include <math.h>

#include "parser/elaborate/objects.h"

static Value refuse_result(Elaborator *elaborator, const char *why) {
    const Span span = elaborator->context->span;
    return refuse(elaborator, span, "'%s' has no result %s", quote_source(elaborator, span), why);
}

static bool integer_power(int64_t base, int64_t exponent, int64_t *result) {
    *result = 1;
    for (; exponent > 0; exponent /= 2) {
        if (exponent % 2 && __builtin_mul_overflow(*result, base, result))
            return false;
        if (exponent > 1 && __builtin_mul_overflow(base, base, &base))
            return false;
    }
    return true;
}

static bool shift_left(int64_t value, int64_t count, int64_t *result) {
    *result = count < 64 ? (int64_t)((uint64_t)value << count) : 0;
    return count < 64 ? *result >> count == value : value == 0;
}

static int64_t python_remainder(int64_t left, int64_t right) {
    const int64_t remainder = right == -1 ? 0 : left % right;
    return remainder != 0 && (remainder < 0) != (right < 0) ? remainder + right : remainder;
}

static bool python_quotient(int64_t left, int64_t right, int64_t *result) {
    if (right == -1)
        return !__builtin_sub_overflow(0, left, result);
    *result = left / right - (python_remainder(left, right) != left % right);
    return true;
}

static Value integer_binary(Elaborator *elaborator, Operator operation, int64_t left,
                            int64_t right) {
    int64_t result = 0;
    bool fits = true;
    if ((operation == OPERATOR_SHIFT_LEFT || operation == OPERATOR_SHIFT_RIGHT) && right < 0)
        return refuse_result(elaborator, "for a negative count");
    if (operation == OPERATOR_ADD)
        fits = !__builtin_add_overflow(left, right, &result);
    else if (operation == OPERATOR_SUB)
        fits = !__builtin_sub_overflow(left, right, &result);
    else if (operation == OPERATOR_MUL)
        fits = !__builtin_mul_overflow(left, right, &result);
    else if (operation == OPERATOR_FLOOR_DIV)
        fits = python_quotient(left, right, &result);
    else if (operation == OPERATOR_POWER)
        fits = integer_power(left, right, &result);
    else if (operation == OPERATOR_SHIFT_LEFT)
        fits = shift_left(left, right, &result);
    else if (operation == OPERATOR_SHIFT_RIGHT)
        result = left >> (right < 63 ? right : 63);
    else if (operation == OPERATOR_MOD)
        result = python_remainder(left, right);
    else
        return value_of_kind(VALUE_ABSENT);
    return fits ? value_of_integer(result) : refuse_result(elaborator, "in 64 bits");
}

static Value bitwise_binary(Operator operation, Value left, Value right) {
    const int64_t result = operation == OPERATOR_BIT_AND  ? left.integer & right.integer
                           : operation == OPERATOR_BIT_OR ? left.integer | right.integer
                                                          : left.integer ^ right.integer;
    return left.kind == VALUE_BOOL && right.kind == VALUE_BOOL ? value_of_bool(result)
                                                               : value_of_integer(result);
}

// The quotient is taken from the exact remainder, and not from left / right, which is rounded:
// 0.1 is a little more than a tenth, so 1 // 0.1 is 9.
static double real_floor_division(double left, double right, bool wants_remainder) {
    const double truncated = fmod(left, right);
    const bool steps_down = truncated != 0 && (truncated < 0) != (right < 0);
    if (wants_remainder)
        return steps_down ? truncated + right : truncated != 0 ? truncated : copysign(0, right);
    const double quotient = (left - truncated) / right - steps_down;
    if (quotient == 0)
        return copysign(0, left / right);
    return floor(quotient) + (quotient - floor(quotient) > 0.5);
}

static Value real_binary(Elaborator *elaborator, Operator operation, double left, double right) {
    if (operation == OPERATOR_ADD || operation == OPERATOR_SUB)
        return value_of_real(operation == OPERATOR_ADD ? left + right : left - right);
    if (operation == OPERATOR_MUL || operation == OPERATOR_DIV)
        return value_of_real(operation == OPERATOR_MUL ? left * right : left / right);
    if (operation == OPERATOR_FLOOR_DIV || operation == OPERATOR_MOD)
        return value_of_real(real_floor_division(left, right, operation == OPERATOR_MOD));
    if (operation != OPERATOR_POWER)
        return value_of_kind(VALUE_ABSENT);
    const double power = pow(left, right);
    return isfinite(left) && isfinite(right) && !isfinite(power)
               ? refuse_result(elaborator, "among the floats")
               : value_of_real(power);
}

// It holds every int64 and every double.
static long double exactly(Value number) {
    return number.kind == VALUE_REAL ? (long double)number.real : (long double)number.integer;
}

static Value compare(Operator operation, long double left, long double right) {
    if (operation == OPERATOR_EQ || operation == OPERATOR_NE)
        return value_of_bool((left == right) == (operation == OPERATOR_EQ));
    if (operation == OPERATOR_LT || operation == OPERATOR_GT)
        return value_of_bool(operation == OPERATOR_LT ? left < right : left > right);
    if (operation == OPERATOR_LE || operation == OPERATOR_GE)
        return value_of_bool(operation == OPERATOR_LE ? left <= right : left >= right);
    return value_of_kind(VALUE_ABSENT);
}

Value number_binary(Elaborator *elaborator, Operator operation, Value left, Value right) {
    const Value compared = compare(operation, exactly(left), exactly(right));
    if (compared.kind != VALUE_ABSENT)
        return compared;
    if ((operation == OPERATOR_DIV || operation == OPERATOR_FLOOR_DIV ||
         operation == OPERATOR_MOD) &&
        real_of(right) == 0)
        return refuse(elaborator, elaborator->context->span, "division by zero");
    if (!value_is_whole(left) || !value_is_whole(right) ||
        (operation == OPERATOR_POWER && right.integer < 0))
        return real_binary(elaborator, operation, real_of(left), real_of(right));
    if (operation == OPERATOR_BIT_AND || operation == OPERATOR_BIT_OR ||
        operation == OPERATOR_BIT_XOR)
        return bitwise_binary(operation, left, right);
    if (operation != OPERATOR_DIV)
        return integer_binary(elaborator, operation, left.integer, right.integer);
    const bool are_doubles = exactly(left) == real_of(left) && exactly(right) == real_of(right);
    return value_of_real(are_doubles ? real_of(left) / real_of(right)
                                     : (double)(exactly(left) / exactly(right)));
}
