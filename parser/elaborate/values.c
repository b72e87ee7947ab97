// Conversions between compile-time values and IR. What a Python number or tuple becomes depends on
// where it is used: as an operand, as an argument that is only carried, or as an attribute.
#include <float.h>
#include <math.h>

#include "ir/fold.h"
#include "ir/support/limits.h"
#include "parser/builtins/spellings.h"
#include "parser/elaborate/elaborator.h"

Value value_of_items(Elaborator *elaborator, ValueKind kind, ValueList items) {
    int depth = 0;
    bool holds_mutable = false;
    for (size_t i = 0; i < items.count; i++) {
        if (value_is_invalid(items.items[i]))
            return items.items[i];
        if (items.items[i].depth > depth)
            depth = items.items[i].depth;
        holds_mutable = holds_mutable || value_is_mutable(items.items[i]);
    }
    if (depth >= LIMIT_NESTED_BRACKETS) {
        abandon(elaborator, "tuples and lists are nested", LIMIT_NESTED_BRACKETS);
        return value_of_kind(VALUE_INVALID);
    }
    return (Value){.kind = kind,
                   .depth = (uint8_t)(depth + 1),
                   .holds_mutable = holds_mutable,
                   .items = items};
}

Value value_around(Elaborator *elaborator, ValueKind kind, Value item) {
    const Value *copy = arena_copy(elaborator->arena, &item, sizeof item);
    return value_of_items(elaborator, kind, (ValueList){copy, 1});
}

Value value_of_exprs(Elaborator *elaborator, ExprList exprs) {
    Value *items = ARENA_ARRAY(elaborator->arena, Value, exprs.count);
    for (size_t i = 0; i < exprs.count; i++)
        items[i] = value_of_expr(exprs.items[i]);
    Value array = value_of_items(elaborator, VALUE_TUPLE, (ValueList){items, exprs.count});
    array.is_array = true;
    return array;
}

Value value_of_new_var(Elaborator *elaborator, Var *var) {
    Value value = value_of_expr(expr_var(elaborator->context, var));
    value.name = &var->name;
    return value;
}

Value value_of_new_buffer(Buffer *buffer) {
    Value value = value_of_buffer(buffer);
    value.name = &buffer->name;
    return value;
}

Value value_of_dtype(Elaborator *elaborator, DType dtype) {
    return value_of_text(arena_text(elaborator->arena, text_of(dtype_name(dtype).text)));
}

static const Expr *refused(Elaborator *elaborator, Value value, const char *wanted) {
    refuse_value(elaborator, value, wanted);
    return expr_invalid(elaborator->context);
}

static const Expr *constant_of(Context *context, Value value, DType dtype) {
    const Span outer = context->span;
    if (value.span.end)
        context->span = value.span;
    const Expr *constant = value.kind == VALUE_STRING ? expr_string(context, value.text)
                           : value.kind == VALUE_REAL
                               ? expr_float(context, dtype, value.real)
                               : fold_constant(context, dtype, value.integer);
    context->span = outer;
    return constant;
}

static DType natural_dtype(Value number) {
    if (number.kind == VALUE_BOOL)
        return BOOL_DTYPE;
    if (number.kind == VALUE_INTEGER)
        return number.integer == (int32_t)number.integer ? INT32_DTYPE : INT64_DTYPE;
    return isfinite(number.real) && fabs(number.real) > FLT_MAX ? FLOAT64_DTYPE : FLOAT32_DTYPE;
}

static const Expr *region_to_expr(Elaborator *elaborator, Value value) {
    const Expr *region = value.expr;
    if (value.omitted == 0)
        return load_region(elaborator, region);
    const size_t rank = region->access.indices.count;
    const size_t given = rank - value.omitted;
    refuse(elaborator, region->span, "'%.*s' has %zu axes, and is given %zu %s",
           TEXT_ARGS(region->access.buffer->name), rank, given, given == 1 ? "index" : "indices");
    return expr_invalid(elaborator->context);
}

const Expr *value_to_expr(Elaborator *elaborator, Value value) {
    if (value.kind == VALUE_EXPR && value.expr->kind <= EXPR_CALL)
        return value.expr;
    if (value_is_number(value))
        return constant_of(elaborator->context, value, natural_dtype(value));
    if (value.kind == VALUE_STRING)
        return constant_of(elaborator->context, value, HANDLE_DTYPE);
    if (value_is_expr(value, EXPR_REGION))
        return region_to_expr(elaborator, value);
    if (value.kind == VALUE_META)
        return value_to_expr(elaborator, value.items.items[0]);
    if (value.kind == VALUE_BUFFER && buffer_has_one_element(value.buffer))
        return load_first(elaborator, value.buffer);
    return refused(elaborator, value, "a value");
}

const Expr *value_to_expr_like(Elaborator *elaborator, Value value, DType dtype) {
    const bool takes_it = value.kind == VALUE_REAL
                              ? dtype_is_float(dtype)
                              : value_is_whole(value) && dtype_is_number(dtype);
    return takes_it ? constant_of(elaborator->context, value, dtype_element(dtype))
                    : value_to_expr(elaborator, value);
}

const Expr *value_to_index(Elaborator *elaborator, Value value, const char *role) {
    const Expr *expr = value_to_expr(elaborator, value);
    if (expr_is_invalid(expr) || dtype_is_unknown(expr->dtype) ||
        (dtype_is_integer(expr->dtype) && expr->dtype.lanes == 1))
        return expr;
    refuse(elaborator, value.span, "%s must be an integer, not %s", role,
           dtype_name(expr->dtype).text);
    return expr_invalid(elaborator->context);
}

// TVM takes an integer for a condition too, as C does.
const Expr *value_to_condition(Elaborator *elaborator, Value value) {
    const Expr *expr = value_to_expr_like(elaborator, value, BOOL_DTYPE);
    if (expr_is_invalid(expr) || dtype_is_unknown(expr->dtype) || expr->dtype.code == DTYPE_BOOL ||
        dtype_is_integer(expr->dtype))
        return expr;
    return refused(elaborator, value, "a condition");
}

typedef const Expr *Conversion(Elaborator *elaborator, Value value);

static bool convert_all(Elaborator *elaborator, ValueList values, Conversion *convert,
                        ExprList *exprs) {
    const Expr **items = ARENA_ARRAY(elaborator->arena, const Expr *, values.count);
    bool valid = true;
    for (size_t i = 0; i < values.count; i++) {
        items[i] = convert(elaborator, values.items[i]);
        valid = valid && !expr_is_invalid(items[i]);
    }
    *exprs = (ExprList){items, values.count};
    return valid;
}

bool value_to_exprs(Elaborator *elaborator, Value value, ExprList *exprs) {
    return convert_all(elaborator, value_items(&value), value_to_expr, exprs);
}

static const Expr *convert_dict(Elaborator *elaborator, ValueList items, Conversion *convert) {
    const size_t count = items.count / 2;
    const Expr **entries = ARENA_ARRAY(elaborator->arena, const Expr *, count);
    for (size_t i = 0; i < count; i++) {
        Value key = items.items[2 * i];
        if (key.kind == VALUE_STRING)
            key.text = canonical_key(elaborator->arena, elaborator->dialect, key.text);
        entries[i] = expr_entry(elaborator->context, value_to_argument(elaborator, key),
                                convert(elaborator, items.items[2 * i + 1]));
    }
    return expr_dict(elaborator->context, (ExprList){entries, count});
}

static const Expr *convert_path(Elaborator *elaborator, Value path) {
    DType dtype;
    if (path_is_dtype(path, &dtype))
        return expr_string(elaborator->context, value_of_dtype(elaborator, dtype).text);
    if (path.space == SPACE_LAYOUT && text_is(path.text, "AXIS_SEPARATOR"))
        return expr_string(elaborator->context, TEXT("|"));
    return refused(elaborator, path, "a value");
}

static const Expr *carry(Elaborator *elaborator, Value value, Conversion *convert,
                         ExprKind tuple_kind) {
    Context *context = elaborator->context;
    ExprList items;
    switch (value.kind) {
    case VALUE_NONE:
        return expr_none(context);
    case VALUE_TUPLE:
    case VALUE_LIST:
        if (!charge(elaborator, value.items.count) ||
            !convert_all(elaborator, value.items, convert, &items))
            return expr_invalid(context);
        return expr_sequence(context, value.kind == VALUE_TUPLE ? tuple_kind : EXPR_LIST, items);
    case VALUE_DICT:
        return charge(elaborator, value.items.count)
                   ? convert_dict(elaborator, value.items, convert)
                   : expr_invalid(context);
    case VALUE_EXPR:
        return value.expr;
    case VALUE_BUFFER:
        return buffer_is_scalar(value.buffer) && !value.as_buffer
                   ? load_first(elaborator, value.buffer)
                   : expr_buffer(context, value.buffer);
    case VALUE_PATH:
        return convert_path(elaborator, value);
    default:
        return value_to_expr(elaborator, value);
    }
}

const Expr *value_to_argument(Elaborator *elaborator, Value value) {
    return carry(elaborator, value, value_to_argument, EXPR_TUPLE);
}

const Expr *value_to_attribute(Elaborator *elaborator, Value value) {
    const bool is_int32 =
        value_is_expr(value, EXPR_INT) && dtype_equal(value.expr->dtype, INT32_DTYPE);
    if (is_int32 || value_is_number(value))
        return expr_unary(elaborator->context, EXPR_PLAIN, value_to_expr(elaborator, value));
    return carry(elaborator, value, value_to_attribute, EXPR_LIST);
}

bool value_to_annotations(Elaborator *elaborator, Value value, const Expr **dict) {
    if (!value_is_given(value) || (value.kind == VALUE_DICT && value.items.count == 0))
        return true;
    if (value.kind != VALUE_DICT)
        return refuse_value(elaborator, value, "a dictionary");
    for (size_t i = 0; i < value.items.count; i += 2)
        if (value.items.items[i].kind != VALUE_STRING)
            return refuse_value(elaborator, value.items.items[i], "a string as the key");
    *dict = value_to_attribute(elaborator, value);
    return !expr_is_invalid(*dict);
}

static const Expr *region_of_load(Context *context, const Expr *load) {
    const ExprList indices = load->access.indices;
    const Expr **ranges = ARENA_ARRAY(&context->arena, const Expr *, indices.count);
    for (size_t i = 0; i < indices.count; i++) {
        const DType dtype = dtype_element(indices.items[i]->dtype);
        ranges[i] = expr_range(context, indices.items[i], fold_constant(context, dtype, 1));
    }
    return expr_region(context, load->access.buffer, (ExprList){ranges, indices.count});
}

const Expr *value_to_region(Elaborator *elaborator, Value value) {
    Context *context = elaborator->context;
    if (value_is_expr(value, EXPR_REGION))
        return value.expr;
    if (value.kind != VALUE_BUFFER && !value_is_expr(value, EXPR_LOAD))
        return refused(elaborator, value, "a buffer or a region of one");
    const Span outer = context->span;
    context->span = value.span;
    const Expr *region = value.kind == VALUE_BUFFER ? buffer_whole_region(context, value.buffer)
                                                    : region_of_load(context, value.expr);
    context->span = outer;
    return region;
}

const Buffer *value_buffer(Value value) {
    if (value.kind == VALUE_BUFFER)
        return value.buffer;
    const bool is_scalar =
        value_is_expr(value, EXPR_LOAD) && buffer_has_one_element(value.expr->access.buffer);
    return is_scalar ? value.expr->access.buffer : NULL;
}

bool value_to_integer(Elaborator *elaborator, Value value, int64_t *integer) {
    if (value_is_whole(value))
        *integer = value.integer;
    else if (value_is_expr(value, EXPR_INT))
        *integer = value.expr->integer;
    else if (value_is_given(value))
        return refuse_value(elaborator, value, "a constant integer");
    return true;
}

bool value_to_bool(Elaborator *elaborator, Value value, bool *truth) {
    if (value_is_whole(value))
        *truth = value.integer != 0;
    else if (value_is_expr(value, EXPR_INT))
        *truth = value.expr->integer != 0;
    else if (value_is_given(value))
        return refuse_value(elaborator, value, "True or False");
    return true;
}

bool value_to_text(Elaborator *elaborator, Value value, Text *text) {
    if (value.kind == VALUE_STRING)
        *text = value.text;
    else if (value_is_given(value))
        return refuse_value(elaborator, value, "a string");
    return true;
}

bool path_is_dtype(Value path, DType *dtype) {
    return path.kind == VALUE_PATH && path.space == SPACE_SCRIPT && path.text.length > 0 &&
           (dtype_parse(path.text, dtype) ||
            dtype_parse(canonical_name(DIALECT_CANONICAL, path.text), dtype));
}

bool value_to_dtype(Elaborator *elaborator, Value value, DType *dtype) {
    if (!value_is_given(value) || path_is_dtype(value, dtype) ||
        (value.kind == VALUE_STRING && dtype_parse(value.text, dtype)))
        return true;
    if (value_is_expr(value, EXPR_TYPE)) {
        *dtype = type_dtype(*value.expr->type);
        return true;
    }
    if (value.kind != VALUE_STRING && (value.kind != VALUE_PATH || value.space != SPACE_SCRIPT))
        return refuse_value(elaborator, value, "a dtype");
    Suggestion suggestion = {.word = value.text};
    dtype_suggest(&suggestion);
    refuse(elaborator, value.span, "there is no dtype '%.*s'%s", TEXT_ARGS(value.text),
           did_you_mean(elaborator->context, &suggestion));
    return false;
}

static bool product_to_type(Elaborator *elaborator, ValueList items, Type *type) {
    Type *fields = ARENA_ARRAY(elaborator->arena, Type, items.count);
    for (size_t i = 0; i < items.count; i++) {
        fields[i] = type_of_dtype(VOID_DTYPE);
        if (!charge(elaborator, 1) || !value_to_type(elaborator, items.items[i], &fields[i]))
            return false;
    }
    *type = (Type){TYPE_TUPLE, VOID_DTYPE, .fields = fields, .field_count = items.count};
    return true;
}

bool value_to_type(Elaborator *elaborator, Value value, Type *type) {
    DType dtype = VOID_DTYPE;
    if (!value_is_given(value))
        return true;
    if (value.kind == VALUE_PRODUCT)
        return product_to_type(elaborator, value.items, type);
    if (value_is_expr(value, EXPR_VAR))
        *type = value.expr->var->type;
    else if (value_is_expr(value, EXPR_TYPE))
        *type = *value.expr->type;
    else if (value.kind == VALUE_PATH && text_is(value.text, "TensorMap"))
        *type = (Type){.kind = TYPE_TENSOR_MAP, .dtype = VOID_DTYPE};
    else if (value_to_dtype(elaborator, value, &dtype))
        *type = type_of_dtype(dtype);
    else
        return false;
    return true;
}
