// Scalar arithmetic on seeded values, against arithmetic that is wide enough not to wrap.
#include <math.h>

#include "ir/scalar.h"
#include "tests/support/dice.h"
#include "tests/support/fixture.h"

__extension__ typedef __int128 Wide;
__extension__ typedef unsigned __int128 WideBits;

static Wide wrapped(DType dtype, Wide value) {
    const Wide period = (Wide)1 << dtype.bits;
    value = (value % period + period) % period;
    return dtype.code == DTYPE_INT && value >= period / 2 ? value - period : value;
}

// Mostly near 0 or near a power of two, where the faults are.
static Wide random_integer(Dice *dice, DType dtype) {
    Wide value = one_in(dice, 2) ? 0 : (Wide)1 << roll(dice, 0, dtype.bits);
    if (one_in(dice, 3))
        for (int i = 0; i < 4; i++)
            value = wrapped(dtype, value) * 65536 + roll(dice, 0, 65535);
    return wrapped(dtype, value + roll(dice, -3, 9) % (value % 65536 + 10));
}

static Wide floor_quotient_of(Wide a, Wide b) {
    const Wide remainder = (a % b + b) % b;
    return (a - remainder) / b;
}

static void expect_integer(ExprKind kind, DType dtype, Wide a, Wide b, Wide exact) {
    int64_t result = 0;
    const bool has_result = scalar_integer(kind, dtype, (int64_t)a, (int64_t)b, &result);
    const Wide expected = expr_kind_is_comparison(kind) ? exact : wrapped(dtype, exact);
    if (!has_result || result != (int64_t)expected)
        cr_assert_fail("%s of %s %ld and %ld is %ld", expr_kind_info(kind)->name,
                       dtype_name(dtype).text, (long)a, (long)b, (long)result);
}

static void expect_all_kinds(DType dtype, Wide a, Wide b) {
    const Wide product = (Wide)((WideBits)a * (WideBits)b & UINT64_MAX);
    const struct {
        ExprKind kind;
        Wide exact;
    } total[] = {{EXPR_ADD, a + b},         {EXPR_SUB, a - b},         {EXPR_MUL, product},
                 {EXPR_MIN, a < b ? a : b}, {EXPR_MAX, a > b ? a : b}, {EXPR_BIT_AND, a & b},
                 {EXPR_BIT_OR, a | b},      {EXPR_BIT_XOR, a ^ b},     {EXPR_EQ, a == b},
                 {EXPR_NE, a != b},         {EXPR_LT, a < b},          {EXPR_LE, a <= b},
                 {EXPR_GT, a > b},          {EXPR_GE, a >= b}};
    for (size_t i = 0; i < COUNT_OF(total); i++)
        expect_integer(total[i].kind, dtype, a, b, total[i].exact);
    int64_t none;
    if (b == 0) {
        cr_assert_not(scalar_integer(EXPR_FLOOR_MOD, dtype, (int64_t)a, 0, &none));
    } else {
        expect_integer(EXPR_DIV, dtype, a, b, a / b);
        expect_integer(EXPR_MOD, dtype, a, b, a % b);
        expect_integer(EXPR_FLOOR_DIV, dtype, a, b, floor_quotient_of(a, b));
        expect_integer(EXPR_FLOOR_MOD, dtype, a, b, a - b * floor_quotient_of(a, b));
    }
    if (b < 0 || b >= dtype.bits) {
        cr_assert_not(scalar_integer(EXPR_SHIFT_LEFT, dtype, (int64_t)a, (int64_t)b, &none));
    } else {
        expect_integer(EXPR_SHIFT_LEFT, dtype, a, b, a * ((Wide)1 << b));
        expect_integer(EXPR_SHIFT_RIGHT, dtype, a, b, floor_quotient_of(a, (Wide)1 << b));
    }
}

Test(scalar, integers_wrap_to_their_width) {
    static const uint8_t WIDTHS[] = {4, 8, 16, 32, 64};
    for (uint64_t seed = 0; seed < seed_count(20000); seed++) {
        Dice dice = {seed, 0};
        const DType dtype = {one_in(&dice, 2) ? DTYPE_INT : DTYPE_UINT, PICK(&dice, WIDTHS), 1};
        const Wide a = random_integer(&dice, dtype);
        expect_all_kinds(dtype, a, random_integer(&dice, dtype));
    }
    expect_all_kinds(INT64_DTYPE, INT64_MIN, -1);
}

Test(scalar, bools_stay_0_or_1) {
    for (int bits = 0; bits < 4; bits++) {
        int64_t all = 2, any = 2, sum = 2;
        scalar_integer(EXPR_AND, BOOL_DTYPE, bits / 2, bits % 2, &all);
        scalar_integer(EXPR_OR, BOOL_DTYPE, bits / 2, bits % 2, &any);
        scalar_integer(EXPR_ADD, BOOL_DTYPE, bits / 2, bits % 2, &sum);
        cr_assert(all == (bits == 3) && any == (bits != 0) && sum == any);
    }
}

static double real(ExprKind kind, double a, double b) {
    double result = 0;
    cr_assert(scalar_real(kind, FLOAT32_DTYPE, a, b, &result));
    return result;
}

Test(scalar, float32_is_the_processors) {
    for (uint64_t seed = 0; seed < seed_count(3000); seed++) {
        Dice dice = {seed, 0};
        const float a = ldexpf((float)roll(&dice, -9999999, 9999999), roll(&dice, -160, 90));
        const float b = ldexpf((float)roll(&dice, 1, 9999999), roll(&dice, -30, 30));
        const float expected[] = {a + b,         a - b,       a * b,      a / b,
                                  floorf(a / b), fminf(a, b), fmaxf(a, b)};
        const ExprKind kinds[] = {EXPR_ADD,       EXPR_SUB, EXPR_MUL, EXPR_DIV,
                                  EXPR_FLOOR_DIV, EXPR_MIN, EXPR_MAX};
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            cr_assert(real(kinds[i], a, b) == (double)expected[i], "seed %d", (int)seed);
    }
}

Test(scalar, nan_is_only_unequal) {
    const ExprKind orders[] = {EXPR_EQ, EXPR_LT, EXPR_LE, EXPR_GT, EXPR_GE};
    for (size_t i = 0; i < COUNT_OF(orders); i++)
        cr_assert(real(orders[i], NAN, 1) == 0);
    cr_assert(real(EXPR_NE, NAN, NAN) == 1);
    double none;
    cr_assert_not(scalar_real(EXPR_BIT_AND, FLOAT32_DTYPE, 1, 1, &none));
}
