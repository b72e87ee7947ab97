// The one place that knows which parts of a condition can be relied on in each branch.
#include "ir/arith/condition.h"

#include "ir/op/op.h"

const Expr *condition_without_hint(const Expr *condition) {
    while (expr_calls(condition, OP_LIKELY) && condition->call.arguments.count == 1)
        condition = condition->call.arguments.items[0];
    return condition;
}

void condition_for_each_comparison(const Expr *condition, bool holds, ComparisonHandler *handler,
                                   void *state) {
    static const ExprKind opposites[] = {
        [EXPR_EQ] = EXPR_NE, [EXPR_NE] = EXPR_EQ, [EXPR_LT] = EXPR_GE,
        [EXPR_LE] = EXPR_GT, [EXPR_GT] = EXPR_LE, [EXPR_GE] = EXPR_LT,
    };
    condition = condition_without_hint(condition);
    const ExprKind kind = condition->kind;
    if (kind == EXPR_NOT) {
        condition_for_each_comparison(condition->operand, !holds, handler, state);
    } else if (kind == (holds ? EXPR_AND : EXPR_OR)) {
        condition_for_each_comparison(condition->binary.left, holds, handler, state);
        condition_for_each_comparison(condition->binary.right, holds, handler, state);
    } else if (expr_kind_is_comparison(kind)) {
        handler(state, condition->binary.left, holds ? kind : opposites[kind],
                condition->binary.right);
    }
}
