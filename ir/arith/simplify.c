// Reads an expression into the normal form, writes it back, and keeps the result only if it is safe
// to compute: reordering a sum or merging two divisions makes new intermediate values, and those
// must not overflow where the old ones could not.
#include "ir/arith/simplify.h"

#include "ir/arith/normal_form.h"
#include "ir/fold.h"

// A written digit or a shared factor can open the way to one more rule when it is read again.
enum { MOST_ROUNDS = 4 };

// The sum is base + lane * stride, or else the question fails.
static const Expr *write_vector(Facts *facts, Sum sum, DType dtype) {
    const Split split = sum_split(facts, sum, (Term){1, atom_lane(facts, dtype.lanes)});
    const Expr *base = sum_write(facts, split.rest, dtype_element(dtype));
    const Expr *stride = sum_write(facts, split.multiple, dtype_element(dtype));
    if (expr_is_int(stride, 0))
        return expr_broadcast(facts->context, base, dtype.lanes);
    return expr_ramp(facts->context, base, stride, dtype.lanes);
}

// Returns NULL if there is no safe result. `is_final` says that another round would change nothing.
static const Expr *rewrite_once(Facts *facts, const Expr *expr, bool *is_final) {
    const DType dtype = expr->dtype;
    const Question outer = question_begin(facts, dtype);
    const Sum sum = sum_read(facts, expr);
    *is_final = sum_traits(sum).depth == 0 && !sum_traits(sum).is_costly;
    const Expr *result = NULL;
    if (!facts->failed && (!dtype_wraps(dtype) || sum_fits(facts, sum, dtype)))
        result = dtype.lanes == 1 ? sum_write(facts, sum, dtype) : write_vector(facts, sum, dtype);
    if (!question_end(facts, outer) || !result)
        return NULL;
    if (expr_same(result, expr))
        return expr;
    return facts_may_overflow(facts, result) && !facts_may_overflow(facts, expr) ? NULL : result;
}

static bool is_arithmetic(const Expr *expr) {
    switch (expr->kind) {
    case BINARY_KINDS:
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_CAST:
    case EXPR_BROADCAST:
    case EXPR_RAMP:
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
        return true;
    case LEAF_KINDS:
    case EXPR_SHUFFLE:
    case EXPR_LET:
    case EXPR_LOAD:
    case EXPR_DATA:
    case EXPR_CALL:
    case ARGUMENT_KINDS:
        break;
    }
    return false;
}

static const Expr *simplify_integer(Facts *facts, const Expr *expr) {
    for (int round = 0; round < MOST_ROUNDS; round++) {
        bool is_final;
        const Expr *result = rewrite_once(facts, expr, &is_final);
        if (!result && expr->dtype.lanes != 1 && expr->depth <= SHALLOW_ATOM)
            return simplify_operands(facts, expr);
        if (!result || result == expr)
            return expr;
        if (is_final)
            return result;
        expr = result;
    }
    return expr;
}

static const Expr *simplify_condition(Facts *facts, const Expr *condition) {
    Context *context = facts->context;
    const Expr *result = simplify_operands(facts, condition);
    if (result->dtype.lanes != 1)
        return result;
    if (result->kind == EXPR_AND || result->kind == EXPR_OR)
        return fold_keeps(result)
                   ? result
                   : fold_binary(context, result->kind, result->binary.left, result->binary.right);
    if (result->kind == EXPR_NOT)
        return result->operand->kind == EXPR_INT ? fold_not(context, result->operand) : result;

    const Question outer = question_begin(facts, INT64_DTYPE);
    const Truth truth = condition_decide(facts, result);
    const bool is_decided = question_end(facts, outer) && truth != TRUTH_UNKNOWN;
    return is_decided ? expr_bool(context, truth == TRUTH_TRUE) : result;
}

const Expr *simplify_operands(Facts *facts, const Expr *expr) {
    if (!is_arithmetic(expr))
        return expr;
    const ExprList operands = expr_operands(expr);
    const Expr *simpler[COUNT_OF(expr->fixed)];
    bool changed = false;
    for (size_t i = 0; i < operands.count; i++) {
        simpler[i] = simplify(facts, operands.items[i]);
        changed |= simpler[i] != operands.items[i];
    }
    if (!changed)
        return expr;
    return expr_with_operands(facts->context, expr,
                              expr_list_copy(facts->context, simpler, operands.count));
}

const Expr *simplify(Facts *facts, const Expr *expr) {
    if (expr->has_effect || !(is_arithmetic(expr) || expr->kind == EXPR_VAR))
        return expr;
    if (dtype_is_integer(expr->dtype))
        return simplify_integer(facts, expr);
    return expr->dtype.code == DTYPE_BOOL ? simplify_condition(facts, expr) : expr;
}

// Moves a cast to a wider signed dtype down to the leaves.
static const Expr *widen(Context *context, const Expr *expr, DType element) {
    const DType dtype = dtype_with_lanes(element, expr->dtype.lanes);
    if (dtype_wraps(expr->dtype) || expr->dtype.bits > dtype.bits || !is_arithmetic(expr))
        return fold_cast(context, dtype, expr);
    if (expr->kind == EXPR_CAST) {
        const DType from = expr->operand->dtype;
        const bool keeps_value = from.code == DTYPE_INT && from.bits <= expr->dtype.bits;
        return keeps_value ? widen(context, expr->operand, element)
                           : fold_cast(context, dtype, expr);
    }
    const ExprList operands = expr_operands(expr);
    const Expr *wide[COUNT_OF(expr->fixed)];
    for (size_t i = 0; i < operands.count; i++) {
        const bool is_condition = operands.items[i]->dtype.code == DTYPE_BOOL;
        wide[i] = is_condition ? operands.items[i] : widen(context, operands.items[i], element);
    }
    return expr_with_operands(context, expr, expr_list_copy(context, wide, operands.count));
}

const Expr *simplify_as(Facts *facts, const Expr *expr, DType dtype) {
    return simplify(facts, widen(facts->context, expr, dtype));
}

const Expr *simplify_alone(Context *context, const Expr *expr) {
    if (!is_arithmetic(expr))
        return expr;
    uint64_t memory[512];
    Facts facts = {.context = context, .block = (char *)memory, .end = sizeof memory};
    return simplify(&facts, expr);
}
