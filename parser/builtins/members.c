// The attributes and methods of buffers and expressions: A.shape, A.vload(...), x.astype(...).
#include "ir/fold.h"
#include "ir/layout/algebra.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/frames.h"

static const Buffer *receiver_of(const Arguments *arguments) {
    return value_buffer(arguments->call->receiver);
}

// An access of `dtype`: a scalar last index starts as many elements as fill it.
static const Expr *vector_access(Elaborator *elaborator, const Buffer *buffer, Value begin,
                                 DType dtype, Value predicate) {
    Context *context = elaborator->context;
    const Expr *mask = value_is_given(predicate) ? value_to_expr(elaborator, predicate) : NULL;
    const Expr *load = load_at(elaborator, buffer, begin, NULL);
    if (expr_is_invalid(load))
        return load;
    const size_t rank = load->access.indices.count;
    const Expr **indices =
        arena_copy(elaborator->arena, load->access.indices.items, rank * sizeof *indices);
    const int factor = dtype.lanes / buffer->dtype.lanes;
    if (rank > 0 && factor > 1 && indices[rank - 1]->dtype.lanes == 1)
        indices[rank - 1] = expr_ramp(context, indices[rank - 1], fold_integer(context, 1), factor);
    return mask && expr_is_invalid(mask)
               ? mask
               : expr_load(context, buffer, (ExprList){indices, rank}, mask);
}

static Value run_vload(Elaborator *elaborator, const Arguments *arguments) {
    const Buffer *buffer = receiver_of(arguments);
    DType dtype = buffer->dtype;
    if (!value_to_dtype(elaborator, arguments->values[1], &dtype))
        return value_of_kind(VALUE_INVALID);
    if (!dtype_equal(dtype_element(dtype), dtype_element(buffer->dtype)))
        return refuse(elaborator, arguments->values[1].span, "'%.*s' holds %s, not %s",
                      TEXT_ARGS(buffer->name), dtype_name(buffer->dtype).text,
                      dtype_name(dtype).text);
    return value_of_expr(
        vector_access(elaborator, buffer, arguments->values[0], dtype, arguments->values[2]));
}

static Value run_vstore(Elaborator *elaborator, const Arguments *arguments) {
    const Expr *value = value_to_expr(elaborator, arguments->values[1]);
    emit_store(elaborator,
               vector_access(elaborator, receiver_of(arguments), arguments->values[0], value->dtype,
                             arguments->values[2]),
               value_is_number(arguments->values[1]) ? arguments->values[1] : value_of_expr(value));
    return value_of_kind(VALUE_NONE);
}

static Value run_pointer_to(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Expr *load = load_at(elaborator, receiver_of(arguments), arguments->values[0], NULL);
    return value_of_expr(
        op_call(context, op_with_role(OP_ADDRESS_OF), EXPR_LIST_OF(context, load)));
}

static bool read_access_mask(Elaborator *elaborator, Value value, int64_t *mask) {
    if (value.kind != VALUE_STRING)
        return value_to_integer(elaborator, value, mask);
    for (size_t i = 0; i < value.text.length; i++) {
        if (value.text.bytes[i] != 'r' && value.text.bytes[i] != 'w')
            return refuse_value(elaborator, value, "\"r\", \"w\" or \"rw\"");
        *mask |= value.text.bytes[i] == 'r' ? 1 : 2;
    }
    return true;
}

static Value run_access_pointer(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Buffer *buffer = receiver_of(arguments);
    const Value *given = arguments->values;
    int64_t mask = 0;
    int64_t lanes = 1;
    if (!read_access_mask(elaborator, given[0], &mask) ||
        !value_to_integer(elaborator, given[2], &lanes))
        return value_of_kind(VALUE_INVALID);
    if (lanes != 1)
        return refuse_without_python(elaborator, given[2].span, "content_lanes");
    note_loss(elaborator, "the call", arguments->call->span);
    const Expr *offset = value_is_given(given[3])
                             ? value_to_index(elaborator, given[3], "an offset")
                             : fold_integer(context, 0);
    const Expr *size = buffer->strides.count > 0
                           ? fold_mul(context, buffer->strides.items[0], buffer->shape.items[0])
                           : extents_product(context, buffer->shape);
    const Expr *extent = value_is_given(given[4])
                             ? value_to_index(elaborator, given[4], "an extent")
                             : fold_sub(context, size, offset);
    const Expr *element = type_annotation(elaborator, buffer->dtype);
    return value_of_expr(op_call(context, op_with_role(OP_ACCESS_PTR),
                                 EXPR_LIST_OF(context, element, expr_data(context, buffer),
                                              fold_add(context, buffer->elem_offset, offset),
                                              extent, fold_integer(context, mask))));
}

static const Expr *in_bytes(Context *context, const Expr *elements, DType dtype) {
    const Expr *bits = fold_mul(context, elements, fold_integer(context, dtype_total_bits(dtype)));
    return fold_binary(context, EXPR_FLOOR_DIV, bits, fold_integer(context, 8));
}

typedef enum { IN_ELEMENTS, IN_BYTES } OffsetUnit;

static Value run_offset_of(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Buffer *buffer = receiver_of(arguments);
    bool is_inner = true;
    if (!value_to_bool(elaborator, arguments->values[1], &is_inner))
        return value_of_kind(VALUE_INVALID);
    note_loss(elaborator, "the call", arguments->call->span);
    const Expr *load = load_at(elaborator, buffer, arguments->values[0], NULL);
    const Expr *offset =
        op_call(context, op_with_role(OP_BUFFER_OFFSET), EXPR_LIST_OF(context, load));
    if (!is_inner)
        offset = fold_add(context, buffer->elem_offset, offset);
    return value_of_expr(arguments->variant == IN_BYTES ? in_bytes(context, offset, buffer->dtype)
                                                        : offset);
}

static Value run_scope(Elaborator *elaborator, const Arguments *arguments) {
    note_loss(elaborator, "the call", arguments->call->span);
    return value_of_text(receiver_of(arguments)->scope);
}

static const Builtin METHODS[] = {
    {"access_ptr", "access_mask, ptr_type=, content_lanes=, offset=, extent=", run_access_pointer,
     0},
    {"byte_offset_of", "indices, inner=", run_offset_of, IN_BYTES},
    {"elem_offset_of", "indices, inner=", run_offset_of, IN_ELEMENTS},
    {"ptr_to", "indices", run_pointer_to, 0},
    {"scope", "", run_scope, 0},
    {"vload", "begin, dtype=, predicate=", run_vload, 0},
    {"vstore", "begin, value, predicate=", run_vstore, 0},
};

BuiltinList buffer_methods(void) {
    return TABLE_OF(METHODS);
}

static Value run_astype(Elaborator *elaborator, const Arguments *arguments) {
    DType dtype = VOID_DTYPE;
    if (!value_to_dtype(elaborator, arguments->values[0], &dtype))
        return value_of_kind(VALUE_INVALID);
    return value_of_expr(fold_cast(elaborator->context, dtype,
                                   value_to_expr(elaborator, arguments->call->receiver)));
}

// TVM's objects have many members that irc lacks, so a name is at fault only if it looks misspelt.
static Value refuse_member(Elaborator *elaborator, Value receiver, Span span,
                           Suggestion *suggestion) {
    if (suggestion->best.length == 0)
        return refuse_without_python(elaborator, span, "'%.*s' of %s", TEXT_ARGS(suggestion->word),
                                     describe_value(elaborator, receiver));
    return refuse(elaborator, span, "%s has no '%.*s'%s", describe_value(elaborator, receiver),
                  TEXT_ARGS(suggestion->word), did_you_mean(elaborator->context, suggestion));
}

Value call_method(Elaborator *elaborator, const Call *call) {
    static const Builtin EXPRESSION_METHODS[] = {{"astype", "dtype", run_astype, 0}};
    const Value receiver = call->receiver;
    const BuiltinList tables[] = {
        value_buffer(receiver) ? TABLE_OF(METHODS) : (BuiltinList){0},
        value_buffer(receiver) ? view_methods() : (BuiltinList){0},
        value_is_expr(receiver, EXPR_LAYOUT) ? layout_methods() : (BuiltinList){0},
        receiver.kind == VALUE_EXPR ? TABLE_OF(EXPRESSION_METHODS) : (BuiltinList){0},
    };
    Suggestion suggestion = {.word = call->name};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const Builtin *row = builtin_find(tables[i], call->name);
        if (row)
            return builtin_call(elaborator, row, call);
    }
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        builtin_suggest(tables[i], &suggestion);
    return refuse_member(elaborator, receiver, call->callee, &suggestion);
}

// A field that is a variable is printed as A.strides[0]; any other is printed as its value.
static Value field_value(Elaborator *elaborator, const Expr *field) {
    if (field->kind != EXPR_VAR)
        note_loss(elaborator, "the attribute", elaborator->context->span);
    return value_of_expr(field);
}

static Value whole_buffer(const Buffer *buffer) {
    return (Value){.kind = VALUE_BUFFER, .as_buffer = true, .buffer = buffer};
}

// Gives VALUE_ABSENT if there is no such attribute.
static Value buffer_attribute(Elaborator *elaborator, const Buffer *buffer, Text name) {
    Context *context = elaborator->context;
    if (text_is(name, "data"))
        return value_of_expr(expr_data(context, buffer));
    if (text_is(name, "buffer") || text_is(name, "ty"))
        return whole_buffer(buffer);
    if (text_is(name, "strides"))
        return value_of_exprs(elaborator, buffer->strides);
    if (text_is(name, "elem_offset"))
        return field_value(elaborator, buffer->elem_offset);
    note_loss(elaborator, "the attribute", context->span);
    if (text_is(name, "shape"))
        return value_of_exprs(elaborator, buffer->shape);
    if (text_is(name, "allocated_addr"))
        return value_of_exprs(elaborator, buffer->allocated_addr);
    if (text_is(name, "byte_offset"))
        return value_of_expr(in_bytes(context, buffer->elem_offset, buffer->dtype));
    if (text_is(name, "dtype"))
        return value_of_dtype(elaborator, buffer->dtype);
    if (text_is(name, "layout"))
        return buffer->layout ? value_of_expr(expr_layout(context, buffer->layout))
                              : value_of_kind(VALUE_NONE);
    if (text_is(name, "sub"))
        return sub_cutter(elaborator, buffer);
    return value_of_kind(VALUE_ABSENT);
}

static Value expression_attribute(Elaborator *elaborator, const Expr *expr, Text name) {
    const bool is_access = expr->kind == EXPR_LOAD || expr->kind == EXPR_REGION;
    if (dtype_is_unknown(expr->dtype) && (text_is(name, "ty") || text_is(name, "dtype")))
        return refuse(elaborator, elaborator->context->span,
                      "the type of a call that is not known cannot be taken");
    if (text_is(name, "ty"))
        return value_of_expr(expr_of_type(elaborator->context, expr_type(expr)));
    if (is_access && text_is(name, "buffer"))
        return whole_buffer(expr->access.buffer);
    if (!text_is(name, "dtype"))
        return value_of_kind(VALUE_ABSENT);
    note_loss(elaborator, "the attribute", elaborator->context->span);
    return value_of_dtype(elaborator,
                          expr->kind == EXPR_TYPE ? type_dtype(*expr->type) : expr->dtype);
}

Value read_attribute(Elaborator *elaborator, Value receiver, Text name, Span name_span) {
    static const char *const NAMES[] = {"data",   "dtype", "elem_offset",
                                        "layout", "shape", "strides"};
    const Buffer *buffer = value_buffer(receiver);
    Value value = value_of_kind(VALUE_ABSENT);
    if (receiver.kind == VALUE_EXPR)
        value = expression_attribute(elaborator, receiver.expr, name);
    if (value.kind == VALUE_ABSENT && buffer)
        value = buffer_attribute(elaborator, buffer, name);
    if (value.kind != VALUE_ABSENT)
        return value;
    Suggestion suggestion = {.word = name};
    for (size_t i = 0; buffer && i < COUNT_OF(NAMES); i++)
        suggestion_offer(&suggestion, text_of(NAMES[i]));
    return refuse_member(elaborator, receiver, name_span, &suggestion);
}
