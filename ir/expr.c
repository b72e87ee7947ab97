// Every constructor checks its operands, makes a node with node_new, and gives it to node_finish,
// which takes its measures. What holds for all kinds comes first, and then the kinds by family.
#include "ir/expr.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "ir/buffer.h"
#include "ir/fold.h"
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

// A node with no operands yet, at the context's span.
static Expr *node_new(Context *context, ExprKind kind, DType dtype) {
    Expr *node = ARENA_ARRAY(&context->arena, Expr, 1);
    *node = (Expr){.kind = kind, .dtype = dtype, .span = context->span, .size = 1, .depth = 1};
    return node;
}

// Whether the expression can stand where a bool, or an integer, is wanted.
static bool node_is_condition(const Expr *expr) {
    return expr->dtype.code == DTYPE_BOOL || dtype_is_unknown(expr->dtype);
}

static bool node_is_integer(const Expr *expr) {
    return dtype_is_integer(expr->dtype) || dtype_is_unknown(expr->dtype);
}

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
    case LEAF_KINDS:
    case BINARY_KINDS:
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_CAST:
    case EXPR_BROADCAST:
    case EXPR_RAMP:
    case EXPR_SHUFFLE:
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
    case EXPR_LET:
    case EXPR_DATA:
    case EXPR_NONE:
    case EXPR_PLAIN:
    case EXPR_ENTRY:
    case EXPR_KEYWORD:
    case EXPR_LAMBDA:
    case EXPR_BUFFER:
    case EXPR_RANGE:
    case EXPR_LAYOUT:
    case EXPR_TYPE:
    case EXPR_KIND_COUNT:
        break;
    }
    return (ExprList){expr->fixed, kinds[expr->kind].arity};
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
    case BINARY_KINDS:
    case ARGUMENT_KINDS:
    case EXPR_INVALID:
    case EXPR_INT:
    case EXPR_FLOAT:
    case EXPR_STRING:
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_CAST:
    case EXPR_BROADCAST:
    case EXPR_RAMP:
    case EXPR_SHUFFLE:
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
    case EXPR_LOAD:
        break;
    }
    return type_of_dtype(expr->dtype);
}

const Expr *expr_invalid(Context *context) {
    return node_new(context, EXPR_INVALID, UNKNOWN_DTYPE);
}

const Expr *expr_refuse(Context *context, const char *format, ...) {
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

// Takes the measures of a node from its operands. Returns an EXPR_INVALID in its place if one of
// them is invalid, or the node is past a limit.
static const Expr *node_finish(Context *context, Expr *node) {
    const ExprList operands = expr_operands(node);
    for (size_t i = 0; i < operands.count; i++)
        if (!absorb(node, operands.items[i]))
            return operands.items[i];
    if (node->kind == EXPR_LOAD && node->access.predicate && !absorb(node, node->access.predicate))
        return node->access.predicate;
    if (node->depth > LIMIT_EXPRESSION_DEPTH)
        return expr_refuse(context, "this expression is nested deeper than the limit of %d",
                           LIMIT_EXPRESSION_DEPTH);
    if (node->size > LIMIT_EXPANDED_NODES)
        return expr_refuse(context, "this expression expands past the limit of %d nodes",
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
    case BINARY_KINDS:
    case EXPR_INVALID:
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_CAST:
    case EXPR_BROADCAST:
    case EXPR_RAMP:
    case EXPR_SHUFFLE:
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
    case EXPR_NONE:
    case EXPR_PLAIN:
    case EXPR_LIST:
    case EXPR_TUPLE:
    case EXPR_DICT:
    case EXPR_ENTRY:
    case EXPR_RANGE:
    case EXPR_KIND_COUNT:
        break;
    }
    return true;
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

// Constants, variables, and the nodes that compute with them.

Var *var_new(Context *context, Text name, Type type) {
    Var *var = ARENA_ARRAY(&context->arena, Var, 1);
    *var = (Var){.name = name, .type = type, .span = context->span, .id = context->next_id++};
    return var;
}

const Expr *expr_int(Context *context, DType dtype, int64_t value) {
    if ((!dtype_is_integer(dtype) && dtype.code != DTYPE_BOOL) || dtype.lanes != 1)
        return expr_refuse(context, "an integer constant cannot have the dtype %s",
                           dtype_name(dtype).text);
    if (value < dtype_min(dtype) || value > dtype_max(dtype))
        return expr_refuse(context, "%" PRId64 " does not fit in %s", value,
                           dtype_name(dtype).text);
    Expr *node = node_new(context, EXPR_INT, dtype);
    node->integer = value;
    return node;
}

const Expr *expr_bool(Context *context, bool value) {
    return expr_int(context, BOOL_DTYPE, value);
}

const Expr *expr_float(Context *context, DType dtype, double value) {
    if (!dtype_is_float(dtype) || dtype.lanes != 1)
        return expr_refuse(context, "a floating-point constant cannot have the dtype %s",
                           dtype_name(dtype).text);
    if (isfinite(value) && fabs(value) > dtype_float_max(dtype))
        return expr_refuse(context, "%g does not fit in %s", value, dtype_name(dtype).text);
    Expr *node = node_new(context, EXPR_FLOAT, dtype);
    node->real = value;
    return node;
}

const Expr *expr_var(Context *context, const Var *var) {
    Expr *node = node_new(context, EXPR_VAR, type_dtype(var->type));
    node->var = var;
    return node;
}

static const char *spelling(ExprKind kind) {
    const ExprKindInfo *info = expr_kind_info(kind);
    return info->symbol ? info->symbol : info->function;
}

// What the operands of `kind` must be, if this one is not; otherwise NULL.
static const char *unmet_need(ExprKind kind, const Expr *operand) {
    if (dtype_is_unknown(operand->dtype))
        return NULL;
    switch (kind) {
    case EXPR_AND:
    case EXPR_OR:
    case EXPR_NOT:
        return node_is_condition(operand) ? NULL : "a bool";
    case EXPR_SHIFT_LEFT:
    case EXPR_SHIFT_RIGHT:
        return node_is_integer(operand) ? NULL : "an integer";
    case EXPR_BIT_AND:
    case EXPR_BIT_OR:
    case EXPR_BIT_XOR:
    case EXPR_BIT_NOT:
        return node_is_integer(operand) || node_is_condition(operand) ? NULL : "an integer";
    case EXPR_EQ:
    case EXPR_NE:
        return operand->dtype.code != DTYPE_VOID ? NULL : "a value";
    case LEAF_KINDS:
    case RING_KINDS:
    case DIVISION_KINDS:
    case ARGUMENT_KINDS:
    case EXPR_MIN:
    case EXPR_MAX:
    case EXPR_LT:
    case EXPR_LE:
    case EXPR_GT:
    case EXPR_GE:
    case EXPR_CAST:
    case EXPR_BROADCAST:
    case EXPR_RAMP:
    case EXPR_SHUFFLE:
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
    case EXPR_LET:
    case EXPR_LOAD:
    case EXPR_DATA:
    case EXPR_CALL:
        break;
    }
    return dtype_is_number(operand->dtype) ? NULL : "a number";
}

static bool accepts(Context *context, ExprKind kind, const Expr *operand) {
    const char *need = unmet_need(kind, operand);
    if (need)
        report_error(context, context->span, "'%s' needs %s, and this operand is %s",
                     spelling(kind), need, dtype_name(operand->dtype).text);
    return !need;
}

const Expr *expr_binary(Context *context, ExprKind kind, const Expr *left, const Expr *right) {
    if (expr_is_invalid(left) || expr_is_invalid(right) || !accepts(context, kind, left) ||
        !accepts(context, kind, right))
        return expr_invalid(context);
    DType dtype = left->dtype;
    if (dtype_is_unknown(left->dtype) || dtype_is_unknown(right->dtype))
        dtype = UNKNOWN_DTYPE;
    else if (!dtype_equal(left->dtype, right->dtype))
        return expr_refuse(context, "'%s' needs operands of one dtype, not %s and %s",
                           spelling(kind), dtype_name(left->dtype).text,
                           dtype_name(right->dtype).text);
    if (expr_kind_is_comparison(kind) || kind == EXPR_AND || kind == EXPR_OR) {
        const DType known = dtype_is_unknown(left->dtype) ? right->dtype : left->dtype;
        dtype = dtype_with_lanes(BOOL_DTYPE, known.lanes);
    }
    Expr *node = node_new(context, kind, dtype);
    node->binary.left = left;
    node->binary.right = right;
    return node_finish(context, node);
}

static const Expr *wrap(Context *context, ExprKind kind, DType dtype, const Expr *operand) {
    Expr *node = node_new(context, kind, dtype);
    node->operand = operand;
    return node_finish(context, node);
}

const Expr *expr_unary(Context *context, ExprKind kind, const Expr *operand) {
    if (kind == EXPR_PLAIN)
        return wrap(context, kind, VOID_DTYPE, operand);
    if (!accepts(context, kind, operand))
        return expr_invalid(context);
    const DType truth = dtype_with_lanes(BOOL_DTYPE, operand->dtype.lanes);
    return wrap(context, kind, kind == EXPR_NOT ? truth : operand->dtype, operand);
}

const Expr *expr_cast(Context *context, DType dtype, const Expr *operand) {
    const bool possible = operand->dtype.code != DTYPE_VOID && dtype.code != DTYPE_VOID &&
                          (dtype_is_unknown(operand->dtype) || dtype.lanes == operand->dtype.lanes);
    if (!possible && !expr_is_invalid(operand))
        return expr_refuse(context, "%s cannot be cast to %s", dtype_name(operand->dtype).text,
                           dtype_name(dtype).text);
    return wrap(context, EXPR_CAST, dtype, operand);
}

// Whether `scalar` can be spread over that many lanes.
static bool spreads(Context *context, ExprKind kind, const Expr *scalar, int lanes) {
    if (lanes == 0 || lanes == 1 || lanes > INT16_MAX || lanes < -INT16_MAX)
        report_error(context, context->span, "T.%s needs from 2 to %d lanes, not %d",
                     spelling(kind), INT16_MAX, lanes);
    else if (scalar->dtype.lanes != 1 || scalar->dtype.code == DTYPE_VOID)
        report_error(context, context->span, "T.%s needs a scalar, not %s", spelling(kind),
                     dtype_name(scalar->dtype).text);
    else
        return true;
    return false;
}

const Expr *expr_broadcast(Context *context, const Expr *operand, int lanes) {
    if (expr_is_invalid(operand) || !spreads(context, EXPR_BROADCAST, operand, lanes))
        return expr_invalid(context);
    return wrap(context, EXPR_BROADCAST, dtype_with_lanes(operand->dtype, lanes), operand);
}

const Expr *expr_ramp(Context *context, const Expr *base, const Expr *stride, int lanes) {
    if (expr_is_invalid(base) || !spreads(context, EXPR_RAMP, base, lanes) ||
        !spreads(context, EXPR_RAMP, stride, lanes))
        return expr_invalid(context);
    if (!dtype_is_unknown(base->dtype) && !dtype_is_unknown(stride->dtype))
        stride = fold_cast(context, base->dtype, stride);
    Expr *node = node_new(context, EXPR_RAMP, dtype_with_lanes(base->dtype, lanes));
    node->ramp.base = base;
    node->ramp.stride = stride;
    return node_finish(context, node);
}

const Expr *expr_lanes(Context *context, DType dtype) {
    if (dtype.lanes > 0)
        return expr_int(context, INT32_DTYPE, dtype.lanes);
    return expr_binary(context, EXPR_MUL, op_call(context, op_with_role(OP_VSCALE), (ExprList){0}),
                       expr_int(context, INT32_DTYPE, -dtype.lanes));
}

const Expr *expr_shuffle(Context *context, const Expr *vectors, const Expr *indices) {
    if (expr_is_invalid(vectors) || expr_is_invalid(indices))
        return expr_invalid(context);
    if (vectors->kind != EXPR_LIST || vectors->items.count == 0 || indices->kind != EXPR_LIST ||
        indices->items.count == 0 || indices->items.count > INT16_MAX)
        return expr_refuse(context, "T.Shuffle needs a list of vectors and a list of indices");
    const DType element = dtype_element(vectors->items.items[0]->dtype);
    for (size_t i = 1; i < vectors->items.count; i++) {
        const DType other = dtype_element(vectors->items.items[i]->dtype);
        if (!dtype_equal(element, other) && !dtype_is_unknown(element) && !dtype_is_unknown(other))
            return expr_refuse(context, "T.Shuffle needs vectors of one dtype, not %s and %s",
                               dtype_name(element).text, dtype_name(other).text);
    }
    Expr *node =
        node_new(context, EXPR_SHUFFLE, dtype_with_lanes(element, (int)indices->items.count));
    node->shuffle.vectors = vectors;
    node->shuffle.indices = indices;
    return node_finish(context, node);
}

const Expr *expr_choice(Context *context, ExprKind kind, const Expr *condition, const Expr *if_true,
                        const Expr *if_false) {
    if (expr_is_invalid(condition) || expr_is_invalid(if_true) || expr_is_invalid(if_false))
        return expr_invalid(context);
    const DType dtype = dtype_is_unknown(if_false->dtype) ? if_false->dtype : if_true->dtype;
    if (!node_is_condition(condition))
        return expr_refuse(context, "the condition of T.%s must be a bool, not %s", spelling(kind),
                           dtype_name(condition->dtype).text);
    if (!dtype_is_unknown(dtype) && !dtype_equal(dtype, if_false->dtype))
        return expr_refuse(context, "T.%s needs two values of one dtype, not %s and %s",
                           spelling(kind), dtype_name(dtype).text,
                           dtype_name(if_false->dtype).text);
    if (!dtype_is_unknown(dtype) && condition->dtype.lanes != 1 &&
        condition->dtype.lanes != dtype.lanes)
        return expr_refuse(context, "a condition of %s cannot choose between values of %s",
                           dtype_name(condition->dtype).text, dtype_name(dtype).text);
    Expr *node = node_new(context, kind, dtype);
    node->choice.condition = condition;
    node->choice.if_true = if_true;
    node->choice.if_false = if_false;
    return node_finish(context, node);
}

const Expr *expr_let(Context *context, const Var *var, const Expr *value, const Expr *body) {
    const DType dtype = type_dtype(var->type);
    if (!dtype_is_unknown(value->dtype) && !dtype_equal(dtype, value->dtype))
        return expr_refuse(context, "'%.*s' is %s, and cannot be bound to %s", TEXT_ARGS(var->name),
                           dtype_name(dtype).text, dtype_name(value->dtype).text);
    Expr *node = node_new(context, EXPR_LET, body->dtype);
    node->let.var = var;
    node->let.value = value;
    node->let.body = body;
    return node_finish(context, node);
}

const Expr *expr_call(Context *context, const Op *op, ExprList arguments, Type type) {
    Expr *node = node_new(context, EXPR_CALL, type_dtype(type));
    node->call.op = op;
    node->call.arguments = arguments;
    node->call.type = arena_copy(&context->arena, &type, sizeof type);
    node->has_effect = !op->pure;
    return node_finish(context, node);
}

// The expressions that name a buffer.

static bool has_rank(Context *context, const Buffer *buffer, size_t count) {
    const size_t rank = buffer->shape.count;
    if (count != rank)
        report_error(context, context->span, "'%.*s' has %zu %s, and is given %zu %s",
                     TEXT_ARGS(buffer->name), rank, rank == 1 ? "axis" : "axes", count,
                     count == 1 ? "index" : "indices");
    return count == rank;
}

static bool are_indices(Context *context, const Buffer *buffer, ExprList indices) {
    for (size_t i = 0; i < indices.count; i++) {
        const Expr *index = indices.items[i];
        if (!node_is_integer(index) && index->dtype.code != DTYPE_BOOL)
            report_error(context, context->span, "an index of '%.*s' must be an integer, not %s",
                         TEXT_ARGS(buffer->name), dtype_name(index->dtype).text);
        else if (index->dtype.lanes != 1 && i + 1 < indices.count)
            report_error(context, context->span, "only the last index of '%.*s' may be a vector",
                         TEXT_ARGS(buffer->name));
        else
            continue;
        return false;
    }
    return true;
}

static bool is_mask(const Expr *predicate, DType loaded) {
    const DType dtype = predicate->dtype;
    const bool of_bits = dtype.code == DTYPE_BOOL || (dtype.code == DTYPE_UINT && dtype.bits == 1);
    return dtype_is_unknown(dtype) || (of_bits && dtype.lanes == loaded.lanes);
}

const Expr *expr_load(Context *context, const Buffer *buffer, ExprList indices,
                      const Expr *predicate) {
    if (!has_rank(context, buffer, indices.count) || !are_indices(context, buffer, indices))
        return expr_invalid(context);

    // A scalable vector has a negative count, so the product is scalable if either factor is.
    const int index_lanes = indices.count ? indices.items[indices.count - 1]->dtype.lanes : 1;
    const int lanes = index_lanes * buffer->dtype.lanes;
    if ((index_lanes < 0 && buffer->dtype.lanes < 0) || abs(lanes) > INT16_MAX)
        return expr_refuse(context, "this vector index is too wide for the %s elements of '%.*s'",
                           dtype_name(buffer->dtype).text, TEXT_ARGS(buffer->name));
    const DType dtype = dtype_with_lanes(buffer->dtype, lanes);
    if (predicate && !is_mask(predicate, dtype))
        return expr_refuse(context, "the predicate of this access to '%.*s' must be %s, not %s",
                           TEXT_ARGS(buffer->name),
                           dtype_name(dtype_with_lanes(BOOL_DTYPE, lanes)).text,
                           dtype_name(predicate->dtype).text);

    Expr *node = node_new(context, EXPR_LOAD, dtype);
    node->access.buffer = buffer;
    node->access.indices = indices;
    node->access.predicate = predicate;
    node->uses_buffer = true;
    return node_finish(context, node);
}

static const Expr *naming(Context *context, ExprKind kind, DType dtype, const Buffer *buffer) {
    Expr *node = node_new(context, kind, dtype);
    node->buffer = buffer;
    node->uses_buffer = true;
    return node;
}

const Expr *expr_data(Context *context, const Buffer *buffer) {
    return naming(context, EXPR_DATA, HANDLE_DTYPE, buffer);
}

const Expr *expr_buffer(Context *context, const Buffer *buffer) {
    return naming(context, EXPR_BUFFER, VOID_DTYPE, buffer);
}

const Expr *expr_region(Context *context, const Buffer *buffer, ExprList ranges) {
    if (!has_rank(context, buffer, ranges.count))
        return expr_invalid(context);
    Expr *node = node_new(context, EXPR_REGION, VOID_DTYPE);
    node->access.buffer = buffer;
    node->access.indices = ranges;
    node->uses_buffer = true;
    return node_finish(context, node);
}

const Expr *expr_range(Context *context, const Expr *min, const Expr *extent) {
    const Expr *odd = node_is_integer(min) || min->dtype.code == DTYPE_BOOL ? extent : min;
    if (!node_is_integer(odd) && odd->dtype.code != DTYPE_BOOL)
        return expr_refuse(context, "the bounds of a range must be integers, not %s",
                           dtype_name(odd->dtype).text);
    // A point is printed as its start alone, so that decides the dtype of its extent.
    const DType unit = dtype_is_integer(min->dtype) ? dtype_element(min->dtype) : INT32_DTYPE;
    if (expr_is_int(extent, 1) && !dtype_equal(extent->dtype, unit))
        extent = expr_int(context, unit, 1);
    Expr *node = node_new(context, EXPR_RANGE, VOID_DTYPE);
    node->range.min = min;
    node->range.extent = extent;
    return node_finish(context, node);
}

// The expressions that are only ever arguments or attributes: strings, lists, dictionaries.

const Expr *expr_string(Context *context, Text string) {
    Expr *node = node_new(context, EXPR_STRING, HANDLE_DTYPE);
    node->string = string;
    return node;
}

const Expr *expr_none(Context *context) {
    return node_new(context, EXPR_NONE, VOID_DTYPE);
}

const Expr *expr_sequence(Context *context, ExprKind kind, ExprList items) {
    Expr *node = node_new(context, kind, VOID_DTYPE);
    node->items = items;
    return node_finish(context, node);
}

const Expr *expr_entry(Context *context, const Expr *key, const Expr *value) {
    Expr *node = node_new(context, EXPR_ENTRY, VOID_DTYPE);
    node->entry.key = key;
    node->entry.value = value;
    return node_finish(context, node);
}

const Expr *expr_keyword(Context *context, Text name, const Expr *value) {
    Expr *node = node_new(context, EXPR_KEYWORD, VOID_DTYPE);
    node->keyword.name = name;
    node->keyword.value = value;
    return node_finish(context, node);
}

const Expr *expr_lambda(Context *context, VarList parameters, const Expr *body) {
    Expr *node = node_new(context, EXPR_LAMBDA, VOID_DTYPE);
    node->lambda.parameters = parameters;
    node->lambda.body = body;
    return node_finish(context, node);
}

const Expr *expr_layout(Context *context, const Layout *layout) {
    Expr *node = node_new(context, EXPR_LAYOUT, VOID_DTYPE);
    node->layout = layout;
    return node;
}

const Expr *expr_of_type(Context *context, Type type) {
    Expr *node = node_new(context, EXPR_TYPE, VOID_DTYPE);
    node->type = arena_copy(&context->arena, &type, sizeof type);
    return node;
}

static bool has_string_key(const Expr *entry) {
    return entry->kind == EXPR_ENTRY && entry->entry.key->kind == EXPR_STRING;
}

static Text key_of(const Expr *const *entry) {
    return (*entry)->entry.key->string;
}

// Orders places in a list of entries: by key, and those of one key as they stand in the list.
static int compare_places(const void *first, const void *second) {
    const Expr *const *a = *(const Expr *const *const *)first;
    const Expr *const *b = *(const Expr *const *const *)second;
    const int order = text_compare(key_of(a), key_of(b));
    return order != 0 ? order : (a > b) - (a < b);
}

static ExprList sorted_entries(Context *context, ExprList entries) {
    const Expr *const **places = ARENA_ARRAY(&context->arena, const Expr *const *, entries.count);
    for (size_t i = 0; i < entries.count; i++)
        places[i] = &entries.items[i];
    qsort(places, entries.count, sizeof *places, compare_places);

    ExprVector sorted = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (i + 1 == entries.count || !text_equal(key_of(places[i]), key_of(places[i + 1])))
            VECTOR_PUSH(&context->arena, &sorted, *places[i]);
    return LIST_OF(ExprList, sorted);
}

const Expr *expr_dict(Context *context, ExprList entries) {
    bool sortable = entries.count > 1;
    for (size_t i = 0; i < entries.count; i++)
        sortable = sortable && has_string_key(entries.items[i]);
    return expr_sequence(context, EXPR_DICT, sortable ? sorted_entries(context, entries) : entries);
}

static ExprList entries_of(const Expr *dict) {
    return dict && dict->kind == EXPR_DICT ? dict->items : (ExprList){0};
}

static bool has_key(const Expr *entry, Text key) {
    return has_string_key(entry) && text_equal(key_of(&entry), key);
}

const Expr *dict_get(const Expr *dict, Text key) {
    const ExprList entries = entries_of(dict);
    for (size_t i = entries.count; i-- > 0;)
        if (has_key(entries.items[i], key))
            return entries.items[i]->entry.value;
    return NULL;
}

static ExprVector entries_without(Context *context, const Expr *dict, Text key) {
    const ExprList entries = entries_of(dict);
    ExprVector kept = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (!has_key(entries.items[i], key))
            VECTOR_PUSH(&context->arena, &kept, entries.items[i]);
    return kept;
}

const Expr *dict_with(Context *context, const Expr *dict, Text key, const Expr *value) {
    ExprVector entries = entries_without(context, dict, key);
    VECTOR_PUSH(&context->arena, &entries, expr_entry(context, expr_string(context, key), value));
    return expr_dict(context, LIST_OF(ExprList, entries));
}

const Expr *dict_without(Context *context, const Expr *dict, Text key) {
    if (!dict_get(dict, key))
        return dict;
    const ExprVector entries = entries_without(context, dict, key);
    return entries.count ? expr_dict(context, LIST_OF(ExprList, entries)) : NULL;
}

// Building a node again over other operands, through the constructor that checks them.

static const Expr *rebuild_call(Context *context, const Expr *call, ExprList arguments) {
    const Expr *derived = op_call(context, call->call.op, arguments);
    if (!dtype_is_unknown(derived->dtype) && call->call.op->result != RESULT_FIXED)
        return derived;

    // The row does not look at the arguments, so the type is the one that the call was given.
    return expr_call(context, call->call.op, arguments, *call->call.type);
}

static const Expr *rebuild_cast(Context *context, DType dtype, const Expr *operand) {
    const int lanes = dtype_is_unknown(operand->dtype) ? dtype.lanes : operand->dtype.lanes;
    return expr_cast(context, dtype_with_lanes(dtype, lanes), operand);
}

const Expr *expr_with_operands(Context *context, const Expr *expr, ExprList operands) {
    const Expr *const *items = operands.items;
    switch (expr->kind) {
    case BINARY_KINDS:
        return expr_binary(context, expr->kind, items[0], items[1]);
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_PLAIN:
        return expr_unary(context, expr->kind, items[0]);
    case EXPR_CAST:
        return rebuild_cast(context, expr->dtype, items[0]);
    case EXPR_BROADCAST:
        return expr_broadcast(context, items[0], expr->dtype.lanes);
    case EXPR_RAMP:
        return expr_ramp(context, items[0], items[1], expr->dtype.lanes);
    case EXPR_SHUFFLE:
        return expr_shuffle(context, items[0], items[1]);
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
        return expr_choice(context, expr->kind, items[0], items[1], items[2]);
    case EXPR_LET:
        return expr_let(context, expr->let.var, items[0], items[1]);
    case EXPR_LOAD:
        return expr_load(context, expr->access.buffer, operands, expr->access.predicate);
    case EXPR_CALL:
        return rebuild_call(context, expr, operands);
    case EXPR_LIST:
    case EXPR_TUPLE:
        return expr_sequence(context, expr->kind, operands);
    case EXPR_DICT:
        return expr_dict(context, operands);
    case EXPR_ENTRY:
        return expr_entry(context, items[0], items[1]);
    case EXPR_KEYWORD:
        return expr_keyword(context, expr->keyword.name, items[0]);
    case EXPR_LAMBDA:
        return expr_lambda(context, expr->lambda.parameters, items[0]);
    case EXPR_REGION:
        return expr_region(context, expr->access.buffer, operands);
    case EXPR_RANGE:
        return expr_range(context, items[0], items[1]);
    case LEAF_KINDS:
    case EXPR_DATA:
    case EXPR_NONE:
    case EXPR_BUFFER:
    case EXPR_LAYOUT:
    case EXPR_TYPE:
    case EXPR_KIND_COUNT:
        break;
    }
    return expr;
}
