// Finds operations in the table, by binary search, and works out the type of a call from its row.
#include "ir/op/op.h"

#include <stdlib.h>

#include "ir/buffer.h"

static int compare_with_row(const void *key, const void *row) {
    return text_compare_string(*(const Text *)key, ((const Op *)row)->name);
}

const Op *op_find(Text name) {
    if (name.length == 0)
        return NULL;
    const OpList rows = memchr(name.bytes, '.', name.length) ? op_device_rows() : op_core_rows();
    return bsearch(&name, rows.items, rows.count, sizeof(Op), compare_with_row);
}

static bool takes(const Op *op, ExprList arguments) {
    size_t count = arguments.count;
    while (count > 0 && arguments.items[count - 1]->kind == EXPR_KEYWORD)
        count--;
    if (op->role == OP_REGION)
        return count >= 2 && arguments.items[0]->kind == EXPR_LOAD &&
               count == 2 + arguments.items[0]->access.indices.count;
    if (count > strlen(op->uses) || count + op->optional < strlen(op->uses))
        return false;
    for (size_t i = 0; i < count; i++) {
        const Expr *argument = arguments.items[i];
        const bool wants_region = op->uses[i] >= 'A' && op->uses[i] <= 'Z';
        if (wants_region != expr_calls(argument, OP_REGION) || argument->kind == EXPR_REGION ||
            (op->uses[i] == 'a' && argument->kind != EXPR_LOAD))
            return false;
    }
    return true;
}

const Op *op_named_in_tilelang(Text name) {
    const OpList rows = op_tilelang_rows();
    return bsearch(&name, rows.items, rows.count, sizeof(Op), compare_with_row);
}

const Op *op_find_tilelang(Text name, ExprList arguments) {
    const Op *op = op_named_in_tilelang(name);
    return op && takes(op, arguments) ? op : NULL;
}

static const Op *first_with_role(OpList rows, OpRole role) {
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].role == role)
            return &rows.items[i];
    return NULL;
}

const Op *op_with_role(OpRole role) {
    const Op *op = first_with_role(op_core_rows(), role);
    op = op ? op : first_with_role(op_device_rows(), role);
    return op ? op : first_with_role(op_tilelang_rows(), role);
}

static void offer_rows(Suggestion *suggestion, OpList rows) {
    for (size_t i = 0; i < rows.count; i++)
        if (!rows.items[i].in_ir_space && rows.items[i].role != OP_METADATA)
            suggestion_offer(suggestion, text_of(rows.items[i].name));
}

void op_suggest(Suggestion *suggestion) {
    offer_rows(suggestion, op_core_rows());
    offer_rows(suggestion, op_device_rows());
}

const Op *op_new(Context *context, OpRole role, Text name) {
    Op *op = ARENA_NEW(&context->arena, Op);
    op->name = arena_text(&context->arena, name).bytes;
    op->parameters = "*args, **options";
    op->role = role;
    if (role == OP_TILE) {
        op->result = RESULT_FIXED;
        op->dtype = VOID_DTYPE;
    }
    return op;
}

static Type named_type(const Expr *name) {
    if (name->kind == EXPR_TYPE)
        return *name->type;
    DType dtype;
    if (name->kind != EXPR_STRING || !dtype_parse(name->string, &dtype))
        return type_of_dtype(UNKNOWN_DTYPE);
    return type_of_dtype(dtype);
}

static Type returned_type(ExprList arguments) {
    const Expr *last = arguments.items[arguments.count - 1];
    if (last->kind == EXPR_KEYWORD && text_is(last->keyword.name, "return_type"))
        return named_type(last->keyword.value);
    return type_of_dtype(VOID_DTYPE);
}

static Type address_type(const Expr *place) {
    if (place->kind == EXPR_LOAD)
        return pointer_type(place->access.buffer->dtype, place->access.buffer->scope);
    if (expr_type(place).kind == TYPE_TENSOR_MAP)
        return type_of_dtype(UINT64_DTYPE);
    return pointer_type(place->dtype, TEXT("global"));
}

static Type stack_slot_type(const Expr *slot) {
    const Text kind = slot->kind == EXPR_STRING ? slot->string : TEXT("");
    if (text_is(kind, "tensormap"))
        return (Type){.kind = TYPE_TENSOR_MAP, .dtype = VOID_DTYPE};
    const DType element = text_is(kind, "shape")       ? INT64_DTYPE
                          : text_is(kind, "arg_tcode") ? INT32_DTYPE
                                                       : VOID_DTYPE;
    return pointer_type(element, TEXT("global"));
}

static DType annotated_dtype(ExprList arguments) {
    for (size_t i = 0; i < arguments.count; i++) {
        const Expr *argument = arguments.items[i];
        if (expr_calls(argument, OP_TYPE_ANNOTATION))
            return argument->dtype;
    }
    return VOID_DTYPE;
}

static Type pointer_beside(const Expr *pointer, DType element) {
    const Type type = expr_type(pointer);
    return pointer_type(element, type.kind == TYPE_POINTER ? type.scope : TEXT("global"));
}

static Type result_type(const Op *op, ExprList arguments) {
    if (op->result == RESULT_FIXED)
        return type_of_dtype(op->dtype);
    if (op->result == RESULT_ARRAY)
        return pointer_type(op->dtype, TEXT("global"));
    if (op->argument >= arguments.count)
        return type_of_dtype(UNKNOWN_DTYPE);

    const Expr *argument = arguments.items[op->argument];
    switch (op->result) {
    case RESULT_LANEWISE:
        return type_of_dtype(dtype_with_lanes(op->dtype, argument->dtype.lanes));
    case RESULT_LIKE:
        return expr_type(argument);
    case RESULT_NAMED:
        return named_type(argument);
    case RESULT_RETURNED:
        return returned_type(arguments);
    case RESULT_SIZED:
        return type_of_dtype(expr_is_int(argument, 64) ? INT64_DTYPE : INT32_DTYPE);
    case RESULT_ADDRESS:
        return address_type(argument);
    case RESULT_INDEX:
        return type_of_dtype(argument->kind == EXPR_LOAD
                                 ? argument->access.buffer->elem_offset->dtype
                                 : INT32_DTYPE);
    case RESULT_STACK:
        return stack_slot_type(argument);
    case RESULT_SHIFTED:
        return pointer_beside(argument, VOID_DTYPE);
    case RESULT_RETYPED:
        return pointer_beside(argument, annotated_dtype(arguments));
    case RESULT_UNKNOWN:
    case RESULT_FIXED:
    case RESULT_ARRAY:
        break;
    }
    return type_of_dtype(UNKNOWN_DTYPE);
}

const Expr *op_call(Context *context, const Op *op, ExprList arguments) {
    return expr_call(context, op, arguments, result_type(op, arguments));
}
