#include "lower/gpu/linear.h"

#include "ir/fold.h"

// A larger number stays inside an atom, so that no sum of coefficients can leave int64.
#define LARGEST_NUMBER (INT64_C(1) << 40)

static bool scaled(int64_t number, int64_t scale, int64_t *product) {
    return !__builtin_mul_overflow(number, scale, product) &&
           *product<LARGEST_NUMBER && * product> - LARGEST_NUMBER;
}

static void add_atom(Context *context, Linear *linear, const Expr *atom, int64_t scale) {
    for (size_t i = 0; i < linear->count; i++) {
        if (!expr_same(linear->items[i].atom, atom))
            continue;
        if ((linear->items[i].coefficient += scale) == 0) {
            linear->count--;
            memmove(&linear->items[i], &linear->items[i + 1],
                    (linear->count - i) * sizeof *linear->items);
        }
        return;
    }
    VECTOR_PUSH(&context->arena, linear, (LinearTerm){scale, atom});
}

void linear_add(Context *context, Linear *linear, const Expr *expr, int64_t scale) {
    const ExprKind kind = dtype_is_index(expr->dtype) ? expr->kind : EXPR_INVALID;
    const Expr *left = expr->binary.left, *right = expr->binary.right;
    int64_t product;
    if (scale == 0)
        return;
    if (expr->kind == EXPR_INT && scaled(expr->integer, scale, &product)) {
        linear->constant += product;
    } else if (kind == EXPR_ADD || kind == EXPR_SUB) {
        linear_add(context, linear, left, scale);
        linear_add(context, linear, right, kind == EXPR_ADD ? scale : -scale);
    } else if (kind == EXPR_MUL && right->kind == EXPR_INT &&
               scaled(right->integer, scale, &product)) {
        linear_add(context, linear, left, product);
    } else if (kind == EXPR_MUL && left->kind == EXPR_INT &&
               scaled(left->integer, scale, &product)) {
        linear_add(context, linear, right, product);
    } else if (kind == EXPR_CAST && dtype_is_index(expr->operand->dtype)) {
        linear_add(context, linear, expr->operand, scale);
    } else {
        add_atom(context, linear, expr, scale);
    }
}

Linear linear_of(Context *context, const Expr *expr) {
    Linear linear = {0};
    linear_add(context, &linear, expr, 1);
    return linear;
}

int64_t linear_coefficient(const Linear *linear, const Expr *atom) {
    for (size_t i = 0; i < linear->count; i++)
        if (expr_same(linear->items[i].atom, atom))
            return linear->items[i].coefficient;
    return 0;
}

bool linear_same_terms(const Linear *a, const Linear *b) {
    for (size_t i = 0; i < a->count; i++)
        if (linear_coefficient(b, a->items[i].atom) != a->items[i].coefficient)
            return false;
    return a->count == b->count;
}

// `factor` is NULL for a constant, and `sum` for an empty one.
static const Expr *plus_term(Context *context, const Expr *sum, const Expr *factor, int64_t amount,
                             DType dtype) {
    const bool subtracts = sum && amount < 0;
    const Expr *term = fold_constant(context, dtype, subtracts ? -amount : amount);
    if (factor)
        term = fold_mul(context, fold_cast(context, dtype, factor), term);
    return sum ? fold_binary(context, subtracts ? EXPR_SUB : EXPR_ADD, sum, term) : term;
}

const Expr *linear_write(Context *context, const Linear *linear, DType dtype) {
    const Expr *sum = NULL;
    for (size_t i = 0; i < linear->count; i++)
        sum = plus_term(context, sum, linear->items[i].atom, linear->items[i].coefficient, dtype);
    return plus_term(context, sum, NULL, linear->constant, dtype);
}
