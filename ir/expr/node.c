// What holds for every kind of expression: its name, its operands, its measures and its sameness.
#include "ir/expr/node.h"

#include <math.h>

#include "ir/buffer.h"
#include "ir/op/op.h"
#include "ir/support/limits.h"

static const ExprKindInfo kinds[EXPR_KIND_COUNT] = {
    [EXPR_INVALID] = {"invalid", NULL, NULL, 0},
    [EXPR_INT] = {"int", NULL, NULL, 0},
    [EXPR_FLOAT] = {"float", NULL, NULL, 0},
    [EXPR_STRING] = {"string", NULL, NULL, 0},
    [EXPR_VAR] = {"var", NULL, NULL, 0},
    [EXPR_ADD] = {"add", "+", "Add", 2},
    [EXPR_SUB] = {"sub", "-", "Sub", 2},
    [EXPR_MUL] = {"mul", "*", "Mul", 2},
    [EXPR_DIV] = {"div", "/", "Div", 2},
    [EXPR_MOD] = {"mod", NULL, "truncmod", 2},
    [EXPR_FLOOR_DIV] = {"floor_div", "//", "FloorDiv", 2},
    [EXPR_FLOOR_MOD] = {"floor_mod", "%", "FloorMod", 2},
    [EXPR_MIN] = {"min", NULL, "min", 2},
    [EXPR_MAX] = {"max", NULL, "max", 2},
    [EXPR_BIT_AND] = {"bit_and", NULL, "bitwise_and", 2},
    [EXPR_BIT_OR] = {"bit_or", NULL, "bitwise_or", 2},
    [EXPR_BIT_XOR] = {"bit_xor", NULL, "bitwise_xor", 2},
    [EXPR_SHIFT_LEFT] = {"shift_left", NULL, "shift_left", 2},
    [EXPR_SHIFT_RIGHT] = {"shift_right", NULL, "shift_right", 2},
    [EXPR_EQ] = {"eq", "==", "EQ", 2},
    [EXPR_NE] = {"ne", "!=", "NE", 2},
    [EXPR_LT] = {"lt", "<", "LT", 2},
    [EXPR_LE] = {"le", "<=", "LE", 2},
    [EXPR_GT] = {"gt", ">", "GT", 2},
    [EXPR_GE] = {"ge", ">=", "GE", 2},
    [EXPR_AND] = {"and", "and", "And", 2},
    [EXPR_OR] = {"or", "or", "Or", 2},
    [EXPR_NOT] = {"not", "not", "Not", 1},
    [EXPR_BIT_NOT] = {"bit_not", NULL, "bitwise_not", 1},
    [EXPR_CAST] = {"cast", NULL, "Cast", 1},
    [EXPR_BROADCAST] = {"broadcast", NULL, "Broadcast", 1},
    [EXPR_RAMP] = {"ramp", NULL, "Ramp", 2},
    [EXPR_SHUFFLE] = {"shuffle", NULL, "Shuffle", 2},
    [EXPR_SELECT] = {"select", NULL, "Select", 3},
    [EXPR_IF_THEN_ELSE] = {"if_then_else", NULL, "if_then_else", 3},
    [EXPR_LET] = {"let", NULL, "Let", 2},
    [EXPR_LOAD] = {"load", NULL, NULL, 0},
    [EXPR_DATA] = {"data", NULL, NULL, 0},
    [EXPR_CALL] = {"call", NULL, NULL, 0},
    [EXPR_NONE] = {"none", NULL, NULL, 0},
    [EXPR_PLAIN] = {"plain", NULL, NULL, 1},
    [EXPR_LIST] = {"list", NULL, NULL, 0},
    [EXPR_TUPLE] = {"tuple", NULL, NULL, 0},
    [EXPR_DICT] = {"dict", NULL, NULL, 0},
    [EXPR_ENTRY] = {"entry", NULL, NULL, 2},
    [EXPR_KEYWORD] = {"keyword", NULL, NULL, 1},
    [EXPR_LAMBDA] = {"lambda", NULL, NULL, 1},
    [EXPR_BUFFER] = {"buffer", NULL, NULL, 0},
    [EXPR_REGION] = {"region", NULL, NULL, 0},
    [EXPR_RANGE] = {"range", NULL, NULL, 2},
    [EXPR_LAYOUT] = {"layout", NULL, NULL, 0},
    [EXPR_TYPE] = {"type", NULL, NULL, 0},
};

const ExprKindInfo *expr_kind_info(ExprKind kind) {
    return &kinds[kind];
}

ExprList expr_operands(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_LOAD:
    case EXPR_REGION:
        return expr->access.indices;
    case EXPR_CALL:
        return expr->call.arguments;
    case EXPR_LIST:
    case EXPR_TUPLE:
    case EXPR_DICT:
        return expr->items;
    default:
        return (ExprList){expr->fixed, kinds[expr->kind].arity};
    }
}

Type expr_type(const Expr *expr) {
    switch (expr->kind) {
    case EXPR_VAR:
        return expr->var->type;
    case EXPR_CALL:
        return *expr->call.type;
    case EXPR_DATA:
        return pointer_type(expr->buffer->dtype, expr->buffer->scope);
    case EXPR_LET:
        return expr_type(expr->let.body);
    default:
        return type_of_dtype(expr->dtype);
    }
}

const Expr *expr_invalid(Context *context) {
    return node_new(context, EXPR_INVALID, UNKNOWN_DTYPE);
}

const Expr *node_refuse(Context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostics_add(context->diagnostics, SEVERITY_ERROR, context->span, format, arguments);
    va_end(arguments);
    return expr_invalid(context);
}

// Returns false if the operand is invalid.
static bool absorb(Expr *node, const Expr *operand) {
    if (node->size <= LIMIT_EXPANDED_NODES)
        node->size += operand->size;
    if (operand->depth >= node->depth)
        node->depth = (uint16_t)(operand->depth + 1);
    node->uses_buffer |= operand->uses_buffer;
    node->has_effect |= operand->has_effect;
    return !expr_is_invalid(operand);
}

const Expr *node_finish(Context *context, Expr *node) {
    const ExprList operands = expr_operands(node);
    for (size_t i = 0; i < operands.count; i++)
        if (!absorb(node, operands.items[i]))
            return operands.items[i];
    if (node->kind == EXPR_LOAD && node->access.predicate && !absorb(node, node->access.predicate))
        return node->access.predicate;
    if (node->depth > LIMIT_EXPRESSION_DEPTH)
        return node_refuse(context, "this expression is nested deeper than the limit of %d",
                           LIMIT_EXPRESSION_DEPTH);
    if (node->size > LIMIT_EXPANDED_NODES)
        return node_refuse(context, "this expression expands past the limit of %d nodes",
                           LIMIT_EXPANDED_NODES);
    return node;
}

static bool reals_same(double a, double b) {
    return isnan(a) ? isnan(b) : a == b && signbit(a) == signbit(b);
}

static bool parameters_same(VarList a, VarList b) {
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (a.items[i] != b.items[i])
            return false;
    return true;
}

// Compares what two nodes of one kind hold beside their operands.
static bool payloads_same(const Expr *a, const Expr *b) {
    switch (a->kind) {
    case EXPR_INT:
        return a->integer == b->integer;
    case EXPR_FLOAT:
        return reals_same(a->real, b->real);
    case EXPR_STRING:
        return text_equal(a->string, b->string);
    case EXPR_VAR:
        return a->var == b->var;
    case EXPR_LET:
        return a->let.var == b->let.var;
    case EXPR_LOAD:
    case EXPR_REGION:
        return a->access.buffer == b->access.buffer &&
               expr_same(a->access.predicate, b->access.predicate);
    case EXPR_DATA:
    case EXPR_BUFFER:
        return a->buffer == b->buffer;
    case EXPR_CALL:
        return op_same(a->call.op, b->call.op);
    case EXPR_KEYWORD:
        return text_equal(a->keyword.name, b->keyword.name);
    case EXPR_LAMBDA:
        return parameters_same(a->lambda.parameters, b->lambda.parameters);
    case EXPR_LAYOUT:
        return layout_same(a->layout, b->layout);
    case EXPR_TYPE:
        return type_equal(*a->type, *b->type);
    default:
        return true;
    }
}

bool expr_same(const Expr *a, const Expr *b) {
    if (a == b)
        return true;
    return a && b && a->kind == b->kind && a->size == b->size && dtype_equal(a->dtype, b->dtype) &&
           payloads_same(a, b) && expr_lists_same(expr_operands(a), expr_operands(b));
}

bool expr_lists_same(ExprList a, ExprList b) {
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (!expr_same(a.items[i], b.items[i]))
            return false;
    return true;
}

ExprList expr_list_copy(Context *context, const Expr *const *items, size_t count) {
    if (count == 0)
        return (ExprList){0};
    return (ExprList){arena_copy(&context->arena, items, count * sizeof *items), count};
}
