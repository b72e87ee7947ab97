// The functions that the dialect after 0.27 has in the place of older ones, with other arguments.
// Each builds what the older one would. Those that were only renamed are in spellings.c.
#include "ir/fold.h"
#include "ir/machine.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/signature.h"

static Value call_named(Elaborator *elaborator, const Call *written, const char *name,
                        ValueList positional, KeywordList keywords) {
    Call call = *written;
    call.positional = positional;
    call.keywords = keywords;
    return call_path(elaborator, value_of_path(SPACE_SCRIPT, text_of(name)), &call);
}

// Its third parameter is the scope, where that of T.Buffer is the data.
static Value run_tensor(Elaborator *elaborator, const Arguments *arguments) {
    static const char *const LATER[] = {"scope", "align", "layout", "data"};
    const Call *call = arguments->call;
    ValueList positional = call->positional;
    KeywordVector keywords = {0};
    if (positional.count > 2 && positional.items[2].kind == VALUE_STRING &&
        positional.count <= 2 + COUNT_OF(LATER)) {
        for (size_t i = 2; i < positional.count; i++)
            VECTOR_PUSH(elaborator->arena, &keywords,
                        ((Keyword){text_of(LATER[i - 2]), call->callee, positional.items[i]}));
        positional.count = 2;
    }
    for (size_t i = 0; i < call->keywords.count; i++) {
        Keyword keyword = call->keywords.items[i];
        keyword.name = text_is(keyword.name, "data_alignment") ? TEXT("align") : keyword.name;
        VECTOR_PUSH(elaborator->arena, &keywords, keyword);
    }
    return call_named(elaborator, call, "Buffer", positional, LIST_OF(KeywordList, keywords));
}

// Gives VALUE_ABSENT if the call has no ty_args, and so is one with a shape, as it first was.
static Value tensor_type(Elaborator *elaborator, Call *call) {
    const Value types = take_keyword(elaborator, call, "ty_args");
    const ValueList items = value_items(&types);
    if (types.kind == VALUE_ABSENT)
        return types;
    if (items.count == 1 && items.items[0].kind == VALUE_BUFFER)
        return items.items[0];
    refuse_value(elaborator, types, "a list of one T.Tensor");
    return value_of_kind(VALUE_INVALID);
}

static Value run_new_tensor(Elaborator *elaborator, const Arguments *arguments) {
    const bool allocates = arguments->variant == BUFFER_ALLOCATED;
    Call call = *arguments->call;
    const Value type = tensor_type(elaborator, &call);
    if (type.kind == VALUE_ABSENT)
        return call_named(elaborator, &call, allocates ? "alloc_buffer" : "decl_buffer",
                          call.positional, call.keywords);
    Arguments bound;
    if (value_is_invalid(type) ||
        !bind_arguments(
            elaborator, &call,
            allocates ? "placement=, *, attrs=, annotations=" : "data, *, attrs=", &bound))
        return value_of_kind(VALUE_INVALID);
    const Value *given = bound.values;
    Buffer fields = *type.buffer;
    fields.origin = (BufferOrigin)arguments->variant;
    fields.span = call.span;
    fields.data = allocates ? NULL : value_to_expr(elaborator, given[0]);
    const Expr *annotations = NULL;
    if ((allocates && value_is_given(given[0]) &&
         !value_to_exprs(elaborator, given[0], &fields.allocated_addr)) ||
        !read_allocation_annotations(
            elaborator, given[allocates && !value_is_given(given[1]) ? 2 : 1], &annotations))
        return value_of_kind(VALUE_INVALID);
    // Here the tensor says where its memory is; before, the pointer did.
    if (fields.data && expr_type(fields.data).kind == TYPE_POINTER &&
        !text_equal(expr_type(fields.data).scope, fields.scope)) {
        Context *context = elaborator->context;
        const Expr *pointer = expr_of_type(context, pointer_type(fields.dtype, fields.scope));
        fields.data = op_call(context, op_with_role(OP_REINTERPRET),
                              EXPR_LIST_OF(context, pointer, fields.data));
    }
    return emit_buffer(elaborator, buffer_new(elaborator->context, &fields),
                       allocates ? annotations : NULL);
}

static Value run_data_pointer(Elaborator *elaborator, const Arguments *arguments) {
    return read_attribute(elaborator, arguments->values[0], TEXT("data"), arguments->call->callee);
}

typedef enum { MASKED_LOAD, MASKED_STORE } MaskedAccess;

// The indices are followed by the mask.
static Value run_masked(Elaborator *elaborator, const Arguments *arguments) {
    ValueList rest = arguments->rest;
    const Buffer *buffer = value_buffer(arguments->values[0]);
    if (!buffer && arguments->variant == MASKED_LOAD && rest.count > 0) { // 0.27 has a dtype first
        buffer = value_buffer(rest.items[0]);
        rest = (ValueList){rest.items + 1, rest.count - 1};
    }
    if (!buffer || rest.count == 0)
        return refuse(elaborator, arguments->call->span, "expected a buffer, indices and a mask");
    const Expr *mask = value_to_expr(elaborator, rest.items[rest.count - 1]);
    const Value indices =
        value_of_items(elaborator, VALUE_TUPLE, (ValueList){rest.items, rest.count - 1});
    const Expr *access = expr_is_invalid(mask) ? mask : load_at(elaborator, buffer, indices, mask);
    if (arguments->variant == MASKED_LOAD)
        return value_of_expr(access);
    emit_store(elaborator, access, arguments->values[1]);
    return value_of_kind(VALUE_NONE);
}

static Value run_tensor_store(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    const bool indices_are_last = value_is_sequence(given[2]);
    const Value reordered[] = {given[0], given[indices_are_last ? 1 : 2],
                               given[indices_are_last ? 2 : 1], given[3]};
    return call_named(elaborator, arguments->call, "buffer_store",
                      (ValueList){reordered, COUNT_OF(reordered)}, (KeywordList){0});
}

static Value run_lambda(Elaborator *elaborator, const Arguments *arguments) {
    (void)elaborator;
    return arguments->values[1]; // a reducer takes its types from its identity
}

static Value run_allreduce(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Value *given = arguments->values;
    const Value reducer = call_named(elaborator, arguments->call, "comm_reducer",
                                     (ValueList){given, 2}, (KeywordList){0});
    ExprVector operands = {0};
    VECTOR_PUSH(elaborator->arena, &operands,
                expr_int(context, UINT32_DTYPE, (int64_t)value_items(&given[2]).count));
    for (size_t i = 2; i < 6; i++) {
        ExprList part;
        if (!value_to_exprs(elaborator, given[i], &part))
            return value_of_kind(VALUE_INVALID);
        for (size_t j = 0; j < part.count; j++)
            VECTOR_PUSH(elaborator->arena, &operands, part.items[j]);
    }
    if (value_is_invalid(reducer))
        return reducer;
    const Expr *call = op_call(context, op_with_role(OP_ALLREDUCE), LIST_OF(ExprList, operands));
    const StmtList body =
        stmt_list_of_one(context, stmt_new(context, (Stmt){STMT_EVALUATE, .value = call}));
    emit(elaborator, (Stmt){STMT_ATTR, .attr = {reducer.expr, TEXT("reduce_scope"),
                                                fold_integer(context, 0), body}});
    return value_of_kind(VALUE_NONE);
}

static Value run_compute_scope(Elaborator *elaborator, const Arguments *arguments) {
    const Value pair[] = {value_of_text(TEXT("compute_scope")), arguments->values[0]};
    return open_attributes(elaborator, NULL, (ValueList){pair, COUNT_OF(pair)});
}

static Value run_device_context(Elaborator *elaborator, const Arguments *arguments) {
    const Value pairs[] = {value_of_text(TEXT("device_id")), arguments->values[1],
                           value_of_text(TEXT("device_type")), arguments->values[0]};
    return open_attributes(elaborator, expr_string(elaborator->context, TEXT("default")),
                           (ValueList){pairs, COUNT_OF(pairs)});
}

// T.cuda.LaunchConfig and T.cuda.KernelAttributes are dictionaries of their arguments.
static Value run_record(Elaborator *elaborator, const Arguments *arguments) {
    static const char *const POSITIONAL[] = {"grid", "block", "cluster"};
    ValueVector items = {0};
    for (size_t i = 0; i < (size_t)arguments->variant && i < COUNT_OF(POSITIONAL); i++) {
        VECTOR_PUSH(elaborator->arena, &items, value_of_text(text_of(POSITIONAL[i])));
        VECTOR_PUSH(elaborator->arena, &items, arguments->values[i]);
    }
    for (size_t i = 0; i < arguments->options.count; i++) {
        VECTOR_PUSH(elaborator->arena, &items, value_of_text(arguments->options.items[i].name));
        VECTOR_PUSH(elaborator->arena, &items, arguments->options.items[i].value);
    }
    return value_of_items(elaborator, VALUE_DICT, LIST_OF(ValueList, items));
}

static void add_field(Elaborator *elaborator, ExprVector *fields, Text name, Value value) {
    if (value_is_given(value))
        VECTOR_PUSH(elaborator->arena, fields,
                    expr_keyword(elaborator->context, name, value_to_expr(elaborator, value)));
}

// An entry with extents, such as "grid", is a field for each.
static bool add_fields(Elaborator *elaborator, ExprVector *fields, Value record) {
    if (record.kind != VALUE_DICT)
        return !value_is_given(record) || refuse_value(elaborator, record, "a launch's settings");
    for (size_t i = 0; i < record.items.count; i += 2) {
        Text name = TEXT("");
        const Value *value = &record.items.items[i + 1];
        const ValueList extents = value_items(value);
        if (!value_to_text(elaborator, record.items.items[i], &name))
            return false;
        const bool has_extents =
            text_is(name, "grid") || text_is(name, "block") || text_is(name, "cluster");
        if (has_extents && extents.count > THREAD_DIMENSIONS)
            return refuse_value(elaborator, *value, "at most three extents");
        if (!has_extents)
            add_field(elaborator, fields, name, *value);
        for (size_t j = 0; has_extents && j < extents.count; j++)
            add_field(elaborator, fields,
                      arena_format(elaborator->arena, "%.*s.%c", TEXT_ARGS(name), "xyz"[j]),
                      extents.items[j]);
    }
    return true;
}

// As it is printed: the values by position, and their names among the attributes.
static bool add_printed_fields(Elaborator *elaborator, ExprVector *fields, ValueList values,
                               Value attributes) {
    ValueList names = {0};
    for (size_t i = 0; attributes.kind == VALUE_DICT && i < attributes.items.count; i += 2) {
        const Value *value = &attributes.items.items[i + 1];
        Text key = TEXT("");
        if (!value_to_text(elaborator, attributes.items.items[i], &key))
            return false;
        if (text_is(key, "cuda.launch_fields"))
            names = value_items(value);
        else if (!text_is(key, "cuda.kernel_attrs"))
            add_field(elaborator, fields, key, *value);
        else if (!add_fields(elaborator, fields, *value))
            return false;
    }
    if (names.count != values.count) {
        refuse(elaborator, elaborator->context->span,
               "this launch has %zu values, and \"cuda.launch_fields\" names %zu", values.count,
               names.count);
        return false;
    }
    for (size_t i = 0; i < names.count; i++) {
        Text name = TEXT("");
        if (!value_to_text(elaborator, names.items[i], &name))
            return false;
        add_field(elaborator, fields, name, values.items[i]);
    }
    return true;
}

static Value run_device_entry(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    ExprVector fields = {0};
    if (!require_body(elaborator) || !add_fields(elaborator, &fields, given[0]) ||
        !add_fields(elaborator, &fields, given[1]) ||
        !add_printed_fields(elaborator, &fields, arguments->rest, given[2]))
        return value_of_kind(VALUE_INVALID);
    if (fields.count == 0) {
        const Value pair[] = {value_of_text(TEXT("tirx.device_entry")), value_of_bool(true)};
        return open_attributes(elaborator, NULL, (ValueList){pair, COUNT_OF(pair)});
    }
    const Expr *call = void_call(elaborator, "device_entry", LIST_OF(ExprList, fields));
    if (expr_is_invalid(call))
        return value_of_expr(call);
    elaborator->signature->has_device_entry = true;
    return value_of_header(elaborator, (Stmt){STMT_WITH, .with.call = call},
                           value_of_kind(VALUE_NONE));
}

#define ANYTHING "*args, **options"

static const Builtin ROWS[] = {
    {"Lambda", "parameter_types, function, ret_type=", run_lambda, 0},
    {"Tensor", ANYTHING, run_tensor, 0},
    {"alloc_tensor", ANYTHING, run_new_tensor, BUFFER_ALLOCATED},
    {"compute_scope", "name", run_compute_scope, 0},
    {"cuda.KernelAttributes", "**options", run_record, 0},
    {"cuda.LaunchConfig", "grid, block, cluster=, **options", run_record, 3},
    {"decl_tensor", ANYTHING, run_new_tensor, BUFFER_DECLARED},
    {"device_context", "device_type, device_id", run_device_context, 0},
    {"device_entry", "*launch_values, launch=, kernel_attrs=, attrs=", run_device_entry, 0},
    {"gpu_thread_allreduce", "combine, identity, values, predicate, destinations, thread_axes",
     run_allreduce, 0},
    {"masked_load", "tensor, *indices", run_masked, MASKED_LOAD},
    {"masked_store", "tensor, value, *indices", run_masked, MASKED_STORE},
    {"tensor_data_ptr", "tensor", run_data_pointer, 0},
    {"tensor_store", "dest, indices, value, predicate=", run_tensor_store, 0},
};

BuiltinList next_builtins(void) {
    return TABLE_OF(ROWS);
}
