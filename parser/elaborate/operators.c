// Python's operators. On two of Python's own values they compute as Python does. On IR, as in TVM,
// arithmetic promotes and folds, while logic and most comparisons build their node as it is
// written.
#include <math.h>

#include "ir/fold.h"
#include "ir/scalar.h"
#include "parser/builtins/builtins.h"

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

bool known_truth(Value value, bool *truth) {
    if (value_is_whole(value))
        *truth = value.integer != 0;
    else if (value.kind == VALUE_REAL)
        *truth = value.real != 0;
    else if (value.kind == VALUE_STRING)
        *truth = value.text.length > 0;
    else if (value_is_sequence(value) || value.kind == VALUE_DICT)
        *truth = value.items.count > 0;
    else if (value.kind == VALUE_NONE)
        *truth = false;
    else
        return false;
    return true;
}

static Value refuse_operands(Elaborator *elaborator, Operator operation, Value left, Value right) {
    const Span span = elaborator->context->span;
    if (left.kind == VALUE_STRING && operation == OPERATOR_MOD)
        return refuse_without_python(elaborator, span, "formatting a string");
    for (int side = 0; side < 2; side++) {
        const Value operand = side == 0 ? left : right;
        if (operand.kind == VALUE_PATH && !refuse_value(elaborator, operand, "a value"))
            return value_of_kind(VALUE_INVALID);
    }
    return refuse(elaborator, span, "'%s' cannot be applied to %s and %s",
                  operator_spelling(operation), describe_value(elaborator, left),
                  describe_value(elaborator, right));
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

// Python's integers do not wrap. Returns false where the result is past int64.
static bool compute_integer(Operator operation, int64_t left, int64_t right, int64_t *result) {
    int64_t scale;
    switch (operation) {
    case OPERATOR_ADD:
        return !__builtin_add_overflow(left, right, result);
    case OPERATOR_SUB:
        return !__builtin_sub_overflow(left, right, result);
    case OPERATOR_MUL:
        return !__builtin_mul_overflow(left, right, result);
    case OPERATOR_POWER:
        return integer_power(left, right, result);
    case OPERATOR_SHIFT_LEFT:
        return right >= 0 && integer_power(2, right, &scale) &&
               !__builtin_mul_overflow(left, scale, result);
    case OPERATOR_SHIFT_RIGHT:
        return scalar_integer(EXPR_SHIFT_RIGHT, INT64_DTYPE, left, right < 63 ? right : 63, result);
    default:
        return !(operation == OPERATOR_FLOOR_DIV && left == INT64_MIN && right == -1) &&
               scalar_integer(NODE_KINDS[operation], INT64_DTYPE, left, right, result);
    }
}

static double real_of(Value number) {
    return number.kind == VALUE_REAL ? number.real : (double)number.integer;
}

static Value compute_numbers(Elaborator *elaborator, Operator operation, Value left, Value right) {
    const ExprKind kind = NODE_KINDS[operation];
    const bool compares = expr_kind_is_comparison(kind);
    const Span span = elaborator->context->span;
    if (kind >= EXPR_DIV && kind <= EXPR_FLOOR_MOD && real_of(right) == 0)
        return refuse(elaborator, span, "division by zero");
    if (value_is_whole(left) && value_is_whole(right) && operation != OPERATOR_DIV &&
        (operation != OPERATOR_POWER || right.integer >= 0)) {
        int64_t result = 0;
        if (!compute_integer(operation, left.integer, right.integer, &result))
            return refuse(elaborator, span, "'%s' has no result in 64 bits",
                          quote_source(elaborator, span));
        const bool on_bools = left.kind == VALUE_BOOL && right.kind == VALUE_BOOL &&
                              kind >= EXPR_BIT_AND && kind <= EXPR_BIT_XOR;
        return compares || on_bools ? value_of_bool(result) : value_of_integer(result);
    }
    double result = 0;
    if (operation == OPERATOR_POWER)
        return value_of_real(pow(real_of(left), real_of(right)));
    if (!scalar_real(kind, FLOAT64_DTYPE, real_of(left), real_of(right), &result))
        return refuse_operands(elaborator, operation, left, right);
    return compares ? value_of_bool(result != 0) : value_of_real(result);
}

static bool values_equal(Elaborator *elaborator, Value a, Value b) {
    if (value_is_number(a) && value_is_number(b))
        return value_is_whole(a) && value_is_whole(b) ? a.integer == b.integer
                                                      : real_of(a) == real_of(b);
    if (a.kind != b.kind || !charge(elaborator, 1))
        return false;
    if (a.kind == VALUE_STRING)
        return text_equal(a.text, b.text);
    if (!value_is_sequence(a))
        return a.kind == VALUE_NONE || (a.kind == VALUE_BUFFER && a.buffer == b.buffer) ||
               (a.kind == VALUE_EXPR && expr_same(a.expr, b.expr));
    bool equal = a.items.count == b.items.count;
    for (size_t i = 0; equal && i < a.items.count; i++)
        equal = values_equal(elaborator, a.items.items[i], b.items.items[i]);
    return equal;
}

static Value test_membership(Elaborator *elaborator, Operator operation, Value item, Value whole) {
    if (item.kind == VALUE_EXPR || (!value_is_sequence(whole) && whole.kind != VALUE_DICT))
        return refuse_without_python(elaborator, elaborator->context->span, "this use of 'in'");
    bool found = false;
    for (size_t i = 0; i < whole.items.count; i += whole.kind == VALUE_DICT ? 2 : 1)
        found = found || values_equal(elaborator, item, whole.items.items[i]);
    return value_of_bool(found == (operation == OPERATOR_IN));
}

// `first`, `times` over, and then `second`.
static Value join_sequences(Elaborator *elaborator, Value first, int64_t times, ValueList second) {
    const size_t length = first.items.count;
    size_t repeated = 0;
    if (times > 0 && __builtin_mul_overflow(length, (size_t)times, &repeated))
        repeated = SIZE_MAX;
    if (!charge(elaborator, repeated) || !charge(elaborator, second.count))
        return value_of_kind(VALUE_INVALID);
    Value *items = ARENA_ARRAY(elaborator->arena, Value, repeated + second.count);
    for (size_t i = 0; i < repeated + second.count; i++)
        items[i] = i < repeated ? first.items.items[i % length] : second.items[i - repeated];
    return value_of_items(elaborator, first.kind, (ValueList){items, repeated + second.count});
}

static Value compute_python(Elaborator *elaborator, Operator operation, Value left, Value right) {
    bool truth;
    if ((operation == OPERATOR_AND || operation == OPERATOR_OR) && known_truth(left, &truth))
        return truth == (operation == OPERATOR_AND) ? right : left;
    if (value_is_number(left) && value_is_number(right))
        return compute_numbers(elaborator, operation, left, right);
    if ((operation == OPERATOR_EQ || operation == OPERATOR_NE) && left.kind != VALUE_PATH &&
        right.kind != VALUE_PATH)
        return value_of_bool(values_equal(elaborator, left, right) == (operation == OPERATOR_EQ));
    if (operation == OPERATOR_ADD && left.kind == VALUE_STRING && right.kind == VALUE_STRING &&
        charge(elaborator, left.text.length + right.text.length))
        return value_of_text(arena_format(elaborator->arena, "%.*s%.*s", TEXT_ARGS(left.text),
                                          TEXT_ARGS(right.text)));
    if (operation == OPERATOR_ADD && value_is_sequence(left) && value_is_sequence(right))
        return join_sequences(elaborator, left, 1, right.items);
    if (operation == OPERATOR_MUL && value_is_sequence(left) && value_is_whole(right))
        return join_sequences(elaborator, left, right.integer, (ValueList){0});
    if (operation == OPERATOR_MUL && value_is_whole(left) && value_is_sequence(right))
        return join_sequences(elaborator, right, left.integer, (ValueList){0});
    return refuse_operands(elaborator, operation, left, right);
}

// A Python number takes the dtype of the other operand.
static void convert_alike(Elaborator *elaborator, Value left, Value right, const Expr **operands) {
    const int lead = value_is_number(left) ? 1 : 0;
    operands[lead] = value_to_expr(elaborator, lead ? right : left);
    operands[1 - lead] = value_to_expr_like(elaborator, lead ? left : right, operands[lead]->dtype);
}

Value apply_folding(Elaborator *elaborator, ExprKind kind, Value left, Value right) {
    const Expr *operands[2];
    if (kind >= EXPR_BIT_AND && kind <= EXPR_SHIFT_RIGHT) {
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

static bool is_integer_operand(Value value) {
    const Buffer *buffer = value.kind == VALUE_BUFFER          ? value.buffer
                           : value_is_expr(value, EXPR_REGION) ? value.expr->access.buffer
                                                               : NULL;
    return buffer ? dtype_is_integer(buffer->dtype)
                  : value_is_whole(value) ||
                        (value.kind == VALUE_EXPR && dtype_is_integer(value.expr->dtype));
}

static bool is_ir(Value value) {
    return value.kind == VALUE_EXPR || value.kind == VALUE_BUFFER;
}

static Value unwrapped(Value value) {
    return value.kind == VALUE_META ? value.items.items[0] : value;
}

// Since Relax and tensor programs came to share one kind of expression, TVM treats an ordering with
// IR on its left as arithmetic: for an int8 b, `b < 3` widens b, where `3 > b` narrows 3.
static bool is_folded(const Elaborator *elaborator, ExprKind kind, Value left) {
    const bool is_ordering = expr_kind_is_comparison(kind) && kind != EXPR_EQ && kind != EXPR_NE;
    return kind < EXPR_EQ || (is_ordering && is_ir(left) && elaborator->dialect >= DIALECT_0_26);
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
    if (operation == OPERATOR_IS || operation == OPERATOR_IS_NOT)
        return value_of_bool(values_equal(elaborator, left, right) == (operation == OPERATOR_IS));
    if (operation == OPERATOR_IN || operation == OPERATOR_NOT_IN)
        return test_membership(elaborator, operation, left, right);
    if (!is_ir(left) && !is_ir(right)) {
        note_loss(elaborator, "the arithmetic", span);
        return compute_python(elaborator, operation, left, right);
    }
    if (kind == EXPR_INVALID)
        return refuse(elaborator, span, "'**' takes only constants; write T.pow");
    if (kind == EXPR_DIV && is_integer_operand(left) && is_integer_operand(right))
        return refuse(elaborator, span,
                      "'/' is ambiguous on integers; write // to round down, or T.truncdiv");
    if (!is_folded(elaborator, kind, left))
        return build_unfolded(elaborator, kind, left, right);
    // TVM widens `left` here only if Relax's parser has been loaded.
    if (expr_kind_is_comparison(kind) && value_is_number(right) && left.kind == VALUE_EXPR &&
        left.expr->dtype.bits < 32)
        note_loss(elaborator, "the untyped number in", span);
    return apply_folding(elaborator, kind, left, right);
}

Value apply_unary(Elaborator *elaborator, Operator operation, Value operand) {
    bool truth;
    operand = unwrapped(operand);
    if (operation == OPERATOR_NOT && known_truth(operand, &truth))
        return value_of_bool(!truth);
    if (operation == OPERATOR_NEGATE && operand.kind == VALUE_REAL)
        return value_of_real(-operand.real);
    if (operation == OPERATOR_NEGATE && value_is_whole(operand))
        return compute_numbers(elaborator, OPERATOR_SUB, value_of_integer(0), operand);
    if (operation == OPERATOR_INVERT && value_is_whole(operand))
        return value_of_integer(~operand.integer);
    if (operation == OPERATOR_PLUS && value_is_number(operand))
        return operand;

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
