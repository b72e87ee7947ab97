// Python's operators on IR. As in TVM, arithmetic promotes and folds, while logic and most
// comparisons build their node as it is written. What they make of Python's own values is in
// objects.c.
#include "ir/fold.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/names.h"
#include "parser/elaborate/objects.h"

// The node that each operator builds, where there is one.
static const ExprKind NODE_KINDS[OPERATOR_COUNT] = {
    [OPERATOR_ADD] = EXPR_ADD,
    [OPERATOR_SUB] = EXPR_SUB,
    [OPERATOR_MUL] = EXPR_MUL,
    [OPERATOR_DIV] = EXPR_DIV,
    [OPERATOR_FLOOR_DIV] = EXPR_FLOOR_DIV,
    [OPERATOR_MOD] = EXPR_FLOOR_MOD,
    [OPERATOR_SHIFT_LEFT] = EXPR_SHIFT_LEFT,
    [OPERATOR_SHIFT_RIGHT] = EXPR_SHIFT_RIGHT,
    [OPERATOR_BIT_AND] = EXPR_BIT_AND,
    [OPERATOR_BIT_OR] = EXPR_BIT_OR,
    [OPERATOR_BIT_XOR] = EXPR_BIT_XOR,
    [OPERATOR_AND] = EXPR_AND,
    [OPERATOR_OR] = EXPR_OR,
    [OPERATOR_EQ] = EXPR_EQ,
    [OPERATOR_NE] = EXPR_NE,
    [OPERATOR_LT] = EXPR_LT,
    [OPERATOR_LE] = EXPR_LE,
    [OPERATOR_GT] = EXPR_GT,
    [OPERATOR_GE] = EXPR_GE,
};

// A Python number takes the dtype of the other operand.
static void convert_alike(Elaborator *elaborator, Value left, Value right, const Expr **operands) {
    const int lead = value_is_number(left) ? 1 : 0;
    operands[lead] = value_to_expr(elaborator, lead ? right : left);
    operands[1 - lead] = value_to_expr_like(elaborator, lead ? left : right, operands[lead]->dtype);
}

Value apply_folding(Elaborator *elaborator, ExprKind kind, Value left, Value right) {
    const Expr *operands[2];
    if (expr_kind_is_bitwise(kind)) {
        convert_alike(elaborator, left, right, operands);
    } else {
        operands[0] = value_to_expr(elaborator, left);
        operands[1] = value_to_expr(elaborator, right);
    }
    const Expr *result = fold_binary(elaborator->context, kind, operands[0], operands[1]);
    if (result->kind != kind || result == operands[0] || result == operands[1])
        note_loss(elaborator, "the arithmetic", elaborator->context->span);
    return value_of_expr(result);
}

static Value build_unfolded(Elaborator *elaborator, ExprKind kind, Value left, Value right) {
    const Expr *operands[2];
    convert_alike(elaborator, left, right, operands);
    const bool of_handles = operands[0]->dtype.code == DTYPE_HANDLE;
    if (!of_handles && !fold_promote(elaborator->context, &operands[0], &operands[1]))
        return value_of_kind(VALUE_INVALID);
    if (!expr_kind_is_comparison(kind) && operands[0]->dtype.lanes != 1)
        kind = kind == EXPR_AND ? EXPR_BIT_AND : EXPR_BIT_OR;
    return value_of_expr(expr_binary(elaborator->context, kind, operands[0], operands[1]));
}

static DType dtype_of_operand(Value value) {
    return value.kind == VALUE_BUFFER          ? value.buffer->dtype
           : value_is_expr(value, EXPR_REGION) ? value.expr->access.buffer->dtype
           : value.kind == VALUE_EXPR          ? value.expr->dtype
           : value_is_whole(value)             ? INT32_DTYPE
                                               : FLOAT32_DTYPE;
}

static bool is_ir(Value value) {
    return value.kind == VALUE_EXPR || value.kind == VALUE_BUFFER;
}

static Value unwrapped(Value value) {
    return value.kind == VALUE_META ? value.items.items[0] : value;
}

// Since Relax and tensor programs came to share one kind of expression, TVM treats an ordering with
// IR on its left as arithmetic: for an int8 b, `b < 3` widens b, where `3 > b` narrows 3.
// In plain Python every comparison is a method of TVM's expressions, and so is arithmetic.
static bool is_folded(Elaborator *elaborator, ExprKind kind, Value left, Value right) {
    if (!expr_kind_is_comparison(kind) || elaborator->activation->is_python)
        return kind != EXPR_AND && kind != EXPR_OR;
    if (kind == EXPR_EQ || kind == EXPR_NE || !is_ir(left) || elaborator->dialect < DIALECT_0_26)
        return false;
    // That holds only once Relax's parser is loaded, so what the user wrote is best left as it is.
    if (value_is_number(right) && dtype_of_operand(left).bits < 32)
        note_loss(elaborator, "the untyped number in", elaborator->context->span);
    return true;
}

Value apply_binary(Elaborator *elaborator, Operator operation, Value left, Value right) {
    const Span span = elaborator->context->span;
    const ExprKind kind = NODE_KINDS[operation];
    left = unwrapped(left);
    right = unwrapped(right);
    if (value_is_invalid(left) || value_is_invalid(right))
        return value_of_kind(VALUE_INVALID);
    if (operation == OPERATOR_MATMUL || left.kind == VALUE_OBJECT || right.kind == VALUE_OBJECT)
        return apply_layout_operator(elaborator, operation, left, right);
    const bool builds_none = operation == OPERATOR_IS || operation == OPERATOR_IS_NOT ||
                             operation == OPERATOR_IN || operation == OPERATOR_NOT_IN;
    if (builds_none || (!is_ir(left) && !is_ir(right))) {
        note_loss(elaborator, "the arithmetic", span);
        return python_binary(elaborator, operation, left, right);
    }
    if (kind == EXPR_INVALID)
        return refuse(elaborator, span, "'**' takes only constants; write T.pow");
    if (kind == EXPR_DIV && dtype_of_operand(left).code == DTYPE_INT &&
        dtype_of_operand(right).code == DTYPE_INT)
        return refuse(elaborator, span,
                      "'/' is ambiguous on integers; write // to round down, or T.truncdiv");
    return is_folded(elaborator, kind, left, right) ? apply_folding(elaborator, kind, left, right)
                                                    : build_unfolded(elaborator, kind, left, right);
}

Value apply_unary(Elaborator *elaborator, Operator operation, Value operand) {
    bool truth;
    operand = unwrapped(operand);
    if (operation == OPERATOR_NOT && known_truth(operand, &truth))
        return value_of_bool(!truth);
    if (operation == OPERATOR_NEGATE && operand.kind == VALUE_REAL)
        return value_of_real(-operand.real);
    if (operation == OPERATOR_NEGATE && value_is_whole(operand))
        return number_binary(elaborator, OPERATOR_SUB, value_of_integer(0), operand);
    if (operation == OPERATOR_INVERT && value_is_whole(operand))
        return value_of_integer(~operand.integer);
    if (operation == OPERATOR_PLUS && value_is_number(operand))
        return operand.kind == VALUE_BOOL ? value_of_integer(operand.integer) : operand;

    Context *context = elaborator->context;
    const Expr *expr = value_to_expr(elaborator, operand);
    if (operation == OPERATOR_PLUS || expr_is_invalid(expr))
        return value_of_expr(expr);
    if (operation != OPERATOR_NEGATE)
        return value_of_expr(
            expr_unary(context, operation == OPERATOR_NOT ? EXPR_NOT : EXPR_BIT_NOT, expr));
    const DType dtype =
        dtype_is_float(expr->dtype) || expr->dtype.code == DTYPE_INT ? expr->dtype : INT32_DTYPE;
    return value_of_expr(fold_mul(context, expr, fold_constant(context, dtype, -1)));
}
