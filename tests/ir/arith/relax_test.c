// However loose an interval is, it holds every value. Here that is tried on every point.
#include "ir/arith/relax.h"
#include "ir/scalar.h"
#include "tests/support/dice.h"
#include "tests/support/script.h"

enum { MOVING_EXTENT = 7, STILL_REACH = 3 };

// One variable runs over a range, and the other stands still.
typedef struct {
    const Var *moving;
    int64_t moving_value, still_value;
} TwoValues;

static int64_t value_at(const Expr *expr, const TwoValues *at) {
    if (expr->kind == EXPR_INT)
        return expr->integer;
    if (expr->kind == EXPR_VAR)
        return expr->var == at->moving ? at->moving_value : at->still_value;
    if (expr->kind == EXPR_CAST)
        return value_at(expr->operand, at);
    if (expr->kind == EXPR_SELECT)
        return value_at(value_at(expr->choice.condition, at) ? expr->choice.if_true
                                                             : expr->choice.if_false,
                        at);
    int64_t value = 0;
    const int64_t left = value_at(expr->binary.left, at), right = value_at(expr->binary.right, at);
    cr_assert(scalar_integer(expr->kind, INT64_DTYPE, left, right, &value));
    return value;
}

static const Expr *random_index(Dice *dice, const Expr *const leaves[2], int depth) {
    static const ExprKind KINDS[] = {EXPR_ADD,       EXPR_SUB,  EXPR_MUL,
                                     EXPR_MIN,       EXPR_MAX,  EXPR_FLOOR_DIV,
                                     EXPR_FLOOR_MOD, EXPR_CAST, EXPR_SELECT};
    Context *context = test_context();
    const Expr *number =
        expr_int(context, INT32_DTYPE, (int64_t)roll(dice, 1, 9) * (one_in(dice, 4) ? -1 : 1));
    if (depth == 0)
        return one_in(dice, 4) ? number : leaves[one_in(dice, 3)];
    const ExprKind kind = PICK(dice, KINDS);
    const Expr *left = random_index(dice, leaves, depth - 1);
    const Expr *right = random_index(dice, leaves, roll(dice, 0, depth - 1));
    if (kind == EXPR_CAST)
        return expr_cast(context, INT32_DTYPE, expr_cast(context, INT64_DTYPE, left));
    if (kind == EXPR_SELECT)
        return expr_choice(context, kind, expr_binary(context, EXPR_LT, leaves[0], number), left,
                           right);
    return expr_binary(context, kind, left, expr_kind_is_division(kind) ? number : right);
}

static void assert_holds_every_value(const Expr *index, Extremes range, const Var *moving) {
    TwoValues at = {moving, 0, 0};
    for (at.still_value = -STILL_REACH; at.still_value <= STILL_REACH; at.still_value++) {
        for (at.moving_value = 0; at.moving_value < MOVING_EXTENT; at.moving_value++) {
            const int64_t value = value_at(index, &at);
            if ((range.min && value < value_at(range.min, &at)) ||
                (range.max && value > value_at(range.max, &at)))
                cr_assert_fail("%s leaves its interval", test_print_expr(index));
        }
    }
}

Test(relax, an_interval_holds_every_value) {
    uint64_t bounded = 0;
    for (uint64_t seed = 0; seed < seed_count(2000); seed++, test_reset()) {
        Context *context = test_context();
        const Var *moving = var_new(context, TEXT("i"), type_of_dtype(INT32_DTYPE));
        const Var *still = var_new(context, TEXT("s"), type_of_dtype(INT32_DTYPE));
        const Expr *const leaves[] = {expr_var(context, moving), expr_var(context, still)};
        const Expr *index = random_index(&(Dice){seed, 0}, leaves, 1 + (int)(seed % 3));
        Relaxer relaxer = {.context = context};
        relaxer_set(&relaxer, moving,
                    (Extremes){expr_int(context, INT32_DTYPE, 0),
                               expr_int(context, INT32_DTYPE, MOVING_EXTENT - 1)});
        const Extremes range = relax_expr(&relaxer, index);
        assert_holds_every_value(index, range, moving);
        bounded += range.min && range.max;
    }
    cr_assert_gt(bounded * 2, seed_count(2000));
}
