// Constants, variables and types: T.float32(1), T.int32(), T.handle("int8"), T.Tuple(...).
#include <math.h>

#include "ir/fold.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/signature.h"

const Expr *large_unsigned(Context *context, uint64_t value) {
    return op_call(context, op_find(TEXT("large_uint_imm")),
                   EXPR_LIST_OF(context,
                                expr_int(context, UINT32_DTYPE, (int64_t)(value & UINT32_MAX)),
                                expr_int(context, UINT32_DTYPE, (int64_t)(value >> 32))));
}

static Value free_variable(Elaborator *elaborator, Text name, Type type) {
    Value value = value_of_new_var(elaborator, var_new(elaborator->context, name, type));
    value.is_free = true;
    return value;
}

// The numbers that have no literal are written as strings.
static Value number_named(Elaborator *elaborator, Value string) {
    static const struct {
        const char *name;
        double value;
    } NUMBERS[] = {{"inf", INFINITY},       {"+inf", INFINITY}, {"infinity", INFINITY},
                   {"-inf", -INFINITY},     {"nan", NAN},       {"-nan", NAN},
                   {"-infinity", -INFINITY}};
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        if (text_is(string.text, NUMBERS[i].name))
            return value_of_real(NUMBERS[i].value);
    return refuse(elaborator, string.span, "expected a number, \"inf\", \"-inf\" or \"nan\"");
}

Value value_to_number(Elaborator *elaborator, Value value) {
    return value.kind == VALUE_STRING ? number_named(elaborator, value) : value;
}

static Value cast_to(Elaborator *elaborator, DType dtype, Value value) {
    const Expr *operand = value_to_expr_like(elaborator, value_to_number(elaborator, value), dtype);
    return value_of_expr(fold_cast(elaborator->context, dtype, operand));
}

Value call_dtype(Elaborator *elaborator, DType dtype, const Call *call) {
    if (call->positional.count == 1 && call->keywords.count == 0 &&
        value_is_given(call->positional.items[0])) {
        Value operand = call->positional.items[0];
        operand.span = value_is_number(operand) ? call->span : operand.span;
        return cast_to(elaborator, dtype, operand);
    }
    Arguments arguments;
    if (!bind_arguments(elaborator, call, "expr=, *, is_size_var=", &arguments))
        return value_of_kind(VALUE_INVALID);
    if (value_is_given(arguments.values[0]))
        return cast_to(elaborator, dtype, arguments.values[0]);
    return free_variable(elaborator, TEXT(""), type_of_dtype(dtype));
}

static Value run_handle(Elaborator *elaborator, const Arguments *arguments) {
    const Value element = arguments->values[0];
    DType dtype = VOID_DTYPE;
    Text scope = TEXT("global");
    if (element.kind == VALUE_STRING &&
        (text_is(element.text, "tensormap") || text_is(element.text, "TensorMap") ||
         text_is(element.text, "CUtensorMap")))
        return free_variable(elaborator, TEXT(""), (Type){.kind = TYPE_TENSOR_MAP, .dtype = dtype});
    if (!value_to_dtype(elaborator, element, &dtype) ||
        !value_to_text(elaborator, arguments->values[1], &scope) ||
        !value_to_text(elaborator, arguments->values[2], &scope))
        return value_of_kind(VALUE_INVALID);
    return free_variable(elaborator, TEXT(""),
                         pointer_type(dtype, scope.length ? scope : TEXT("global")));
}

static Value run_tensor_map(Elaborator *elaborator, const Arguments *arguments) {
    (void)arguments;
    return free_variable(elaborator, TEXT(""),
                         (Type){.kind = TYPE_TENSOR_MAP, .dtype = VOID_DTYPE});
}

typedef enum { DTYPE_FIRST, DTYPE_SECOND } DTypePlace;

static Value run_var(Elaborator *elaborator, const Arguments *arguments) {
    const int place = arguments->variant == DTYPE_SECOND;
    Type type = default_size_type(elaborator);
    Text name = TEXT("");
    if (!value_to_type(elaborator, arguments->values[place], &type) ||
        !value_to_text(elaborator, arguments->values[1 - place], &name))
        return value_of_kind(VALUE_INVALID);
    return free_variable(elaborator, name, type);
}

static Value run_te_var(Elaborator *elaborator, const Arguments *arguments) {
    Arguments typed = *arguments;
    if (!value_is_given(typed.values[1]))
        typed.values[1] = value_of_dtype(elaborator, INT32_DTYPE);
    return run_var(elaborator, &typed);
}

static Value run_scalar_type(Elaborator *elaborator, const Arguments *arguments) {
    DType dtype = VOID_DTYPE;
    return value_to_dtype(elaborator, arguments->values[0], &dtype)
               ? value_of_dtype(elaborator, dtype)
               : value_of_kind(VALUE_INVALID);
}

static Value run_constant(Elaborator *elaborator, const Arguments *arguments) {
    const int place = arguments->variant == DTYPE_SECOND;
    const Value value = arguments->values[1 - place];
    DType dtype = VOID_DTYPE;
    if (!value_is_given(arguments->values[place]))
        return value_of_expr(value_to_expr(elaborator, value));
    if (!value_to_dtype(elaborator, arguments->values[place], &dtype))
        return value_of_kind(VALUE_INVALID);
    return cast_to(elaborator, dtype, value);
}

static Value run_string(Elaborator *elaborator, const Arguments *arguments) {
    Text text = TEXT("");
    return value_to_text(elaborator, arguments->values[0], &text) ? value_of_text(text)
                                                                  : value_of_kind(VALUE_INVALID);
}

static Value run_tuple(Elaborator *elaborator, const Arguments *arguments) {
    const ValueList fields = arguments->rest;
    const Value *copy = arena_copy(elaborator->arena, fields.items, fields.count * sizeof(Value));
    return value_of_items(elaborator, VALUE_PRODUCT, (ValueList){copy, fields.count});
}

static Value run_meta_var(Elaborator *elaborator, const Arguments *arguments) {
    note_loss(elaborator, "the call", arguments->call->span);
    const Value value = arguments->values[0];
    return value.kind == VALUE_META ? value : value_around(elaborator, VALUE_META, value);
}

static const Builtin ROWS[] = {
    {"FloatImm", "dtype, value", run_constant, DTYPE_FIRST},
    {"IntImm", "dtype, value", run_constant, DTYPE_FIRST},
    {"PrimType", "dtype", run_scalar_type, 0},
    {"StringImm", "value", run_string, 0},
    {"TensorMap", "", run_tensor_map, 0},
    {"Tuple", "*fields", run_tuple, 0},
    {"Var", "name, ty", run_var, DTYPE_SECOND},
    {"const", "value, dtype=", run_constant, DTYPE_SECOND},
    {"dynamic", "name=, dtype=", run_var, DTYPE_SECOND},
    {"handle", "dtype=, storage_scope=, *, scope=, is_size_var=", run_handle, 0},
    {"meta_var", "value", run_meta_var, 0},
    {"ptr", "dtype, storage_scope=, *, scope=, is_size_var=", run_handle, 0},
    {"te_var", "name=, dtype=", run_te_var, DTYPE_SECOND},
    {"var", "dtype, name=", run_var, DTYPE_FIRST},
};

BuiltinList variable_builtins(void) {
    return TABLE_OF(ROWS);
}
