// Types, and the three operations on tuples: flatten a type, split a value, and rebuild one.
#include "api/library.h"
#include "ir/support/limits.h"
#include "printer/script.h"

// Types can share their fields, so a few calls could describe more leaves than memory holds.
enum { MOST_NODES = 1 << 20 };

static bool is_tuple(const IrcType *type) {
    return type->leaf.kind == PARAMETER_TUPLE;
}

static const IrcType *leaf_type(Arena *arena, Parameter leaf) {
    const IrcType type = {leaf, .leaf_count = 1, .node_count = 1};
    return arena_copy(arena, &type, sizeof type);
}

// It keeps `fields`.
static const IrcType *tuple_type(IrcContext *context, const IrcType *const *fields, size_t count) {
    IrcType type = {{.kind = PARAMETER_TUPLE}, fields, count, .node_count = 1, .depth = 1};
    for (size_t i = 0; i < count; i++) {
        if (!take_handle(context, fields[i]))
            return NULL;
        type.leaf_count += fields[i]->leaf_count;
        type.node_count += fields[i]->node_count;
        type.depth = fields[i]->depth < type.depth ? type.depth : fields[i]->depth + 1;
    }
    if (type.depth > LIMIT_NESTED_BLOCKS || type.node_count > MOST_NODES)
        return library_refuse(context, "a tuple is past the limit of %d levels and %d fields",
                              LIMIT_NESTED_BLOCKS, MOST_NODES);
    return arena_copy(&context->core.arena, &type, sizeof type);
}

static const IrcType *scalar_type(Context *context, DType dtype) {
    const Var *model = var_new(context, TEXT(""), type_of_dtype(dtype));
    return leaf_type(&context->arena, (Parameter){PARAMETER_VAR, .var = model});
}

const IrcType *irc_scalar_type(IrcContext *context, const char *dtype) {
    ENTER(context, NULL);
    return library_leave(context, scalar_type(&context->core, take_dtype(context, dtype)));
}

const IrcType *irc_buffer_type(IrcContext *context, const IrcBuffer *model) {
    ENTER(context, NULL);
    take_handle(context, model);
    const Parameter leaf = {PARAMETER_BUFFER, .buffer = (const Buffer *)model};
    return library_leave(context, leaf_type(&context->core.arena, leaf));
}

static const IrcType *take_tuple_type(IrcContext *context, const IrcType *const *fields,
                                      size_t count) {
    if (count > MOST_NODES)
        return library_refuse(context, "a tuple is past the limit of %d fields", MOST_NODES);
    if (count > 0 && !take_handle(context, fields))
        return NULL;
    return tuple_type(context, arena_copy(&context->core.arena, fields, count * sizeof *fields),
                      count);
}

const IrcType *irc_tuple_type(IrcContext *context, const IrcType *const *fields, size_t count) {
    ENTER(context, NULL);
    return library_leave(context, take_tuple_type(context, fields, count));
}

static const IrcType *type_of_parameter(IrcContext *context, const Parameter *parameter) {
    if (parameter->kind != PARAMETER_TUPLE)
        return leaf_type(&context->core.arena, *parameter);
    const ParameterList list = parameter->tuple.fields;
    const IrcType **fields = ARENA_ARRAY(&context->core.arena, const IrcType *, list.count);
    for (size_t i = 0; i < list.count; i++)
        fields[i] = type_of_parameter(context, &list.items[i]);
    return tuple_type(context, fields, list.count);
}

size_t irc_parameter_count(const IrcFunction *function) {
    return function ? function->function->parameters.count : 0;
}

const IrcType *irc_parameter_type(IrcContext *context, const IrcFunction *function, size_t index) {
    ENTER(context, NULL);
    if (index < irc_parameter_count(function))
        return library_leave(
            context, type_of_parameter(context, &function->function->parameters.items[index]));
    if (take_handle(context, function))
        library_refuse(context, "'%s' has no parameter %zu", function->name, index);
    return library_leave(context, NULL);
}

size_t irc_field_count(const IrcType *type) {
    return type ? type->field_count : 0;
}

const IrcType *irc_field_type(const IrcType *type, size_t index) {
    return index < irc_field_count(type) ? type->fields[index] : NULL;
}

// Names.

static void write_buffer_type(IrcContext *context, const Buffer *buffer) {
    write_format(&context->out, "%s[", dtype_name(buffer->dtype).text);
    for (size_t i = 0; i < buffer->shape.count; i++) {
        write_string(&context->out, i > 0 ? ", " : "");
        print_expr(&context->core, &context->out, buffer->shape.items[i]);
    }
    write_char(&context->out, ']');
}

static void write_type(IrcContext *context, const IrcType *type) {
    if (type->leaf.kind == PARAMETER_VAR) {
        write_string(&context->out, dtype_name(type_dtype(type->leaf.var->type)).text);
    } else if (type->leaf.kind == PARAMETER_BUFFER) {
        write_buffer_type(context, type->leaf.buffer);
    } else {
        write_char(&context->out, '(');
        for (size_t i = 0; i < type->field_count; i++) {
            write_string(&context->out, i > 0 ? ", " : "");
            write_type(context, type->fields[i]);
        }
        write_string(&context->out, type->field_count == 1 ? ",)" : ")");
    }
}

static const void *name_type(IrcContext *context, const void *type) {
    if (take_handle(context, type))
        write_type(context, type);
    return library_output(context);
}

const char *irc_type_name(IrcContext *context, const IrcType *type) {
    return library_run(context, name_type, type);
}

// Values.

const IrcExpr *irc_buffer_value(IrcContext *context, const IrcBuffer *buffer) {
    ENTER(context, NULL);
    take_handle(context, buffer);
    return library_leave(context, expr_buffer(&context->core, (const Buffer *)buffer));
}

const IrcBuffer *irc_value_buffer(IrcContext *context, const IrcExpr *value) {
    ENTER(context, NULL);
    const Expr *expr = library_take_expr(context, value);
    if (expr->kind != EXPR_BUFFER && !library_failed(context))
        library_refuse(context, "this value is not a buffer");
    return library_leave(context, expr->kind == EXPR_BUFFER ? expr->buffer : NULL);
}

const IrcExpr *irc_tuple(IrcContext *context, IrcList fields) {
    ENTER(context, NULL);
    return library_leave(
        context, expr_sequence(&context->core, EXPR_TUPLE, library_take_list(context, fields)));
}

const IrcExpr *irc_tuple_field(IrcContext *context, const IrcExpr *tuple, size_t index) {
    ENTER(context, NULL);
    const Expr *expr = library_take_expr(context, tuple);
    if (expr->kind == EXPR_TUPLE && index < expr->items.count)
        return library_leave(context, expr->items.items[index]);
    if (!library_failed(context))
        library_refuse(context, "this value has no field %zu", index);
    return library_leave(context, NULL);
}

// The three operations. Each moves a cursor over the leaves, depth first.

static void collect_leaf_types(const IrcType *type, const IrcType ***next) {
    if (!is_tuple(type))
        *(*next)++ = type;
    for (size_t i = 0; i < type->field_count; i++)
        collect_leaf_types(type->fields[i], next);
}

static const IrcType *flatten(IrcContext *context, const IrcType *type) {
    if (!take_handle(context, type))
        return NULL;
    const IrcType **leaves = ARENA_ARRAY(&context->core.arena, const IrcType *, type->leaf_count);
    collect_leaf_types(type, &(const IrcType **){leaves});
    return tuple_type(context, leaves, type->leaf_count);
}

const IrcType *irc_flatten_type(IrcContext *context, const IrcType *type) {
    ENTER(context, NULL);
    return library_leave(context, flatten(context, type));
}

// A symbolic extent takes any other.
static bool buffer_fits(const Buffer *model, const Buffer *buffer) {
    if (!dtype_equal(model->dtype, buffer->dtype) || model->shape.count != buffer->shape.count)
        return false;
    for (size_t i = 0; i < model->shape.count; i++) {
        const Expr *extent = model->shape.items[i];
        if (extent->kind == EXPR_INT && !expr_is_int(buffer->shape.items[i], extent->integer))
            return false;
    }
    return true;
}

// Looks at this level alone.
static void check_value(IrcContext *context, const IrcType *type, const Expr *value, size_t leaf) {
    const bool fits =
        is_tuple(type) ? value->kind == EXPR_TUPLE && value->items.count == type->field_count
        : type->leaf.kind == PARAMETER_BUFFER
            ? value->kind == EXPR_BUFFER && buffer_fits(type->leaf.buffer, value->buffer)
            : dtype_equal(value->dtype, type_dtype(type->leaf.var->type));
    if (!fits && !library_failed(context))
        library_refuse(context, "the value at leaf %zu does not have the type %s", leaf,
                       (const char *)name_type(context, type));
}

typedef struct {
    const IrcType *type;
    const IrcExpr *value;
    IrcList leaves;
} TupleRequest;

static void split(IrcContext *context, const IrcType *type, const Expr *value,
                  const IrcExpr **leaves, size_t *count) {
    check_value(context, type, value, *count);
    if (!is_tuple(type))
        leaves[(*count)++] = (const IrcExpr *)value;
    for (size_t i = 0; i < type->field_count && !library_failed(context); i++)
        split(context, type->fields[i], value->items.items[i], leaves, count);
}

static const void *split_whole(IrcContext *context, const void *argument) {
    const TupleRequest *request = argument;
    if (!take_handle(context, request->type) || !take_handle(context, request->value))
        return NULL;
    const IrcExpr **leaves =
        ARENA_ARRAY(&context->core.arena, const IrcExpr *, request->type->leaf_count);
    split(context, request->type, (const Expr *)request->value, leaves, &(size_t){0});
    return leaves;
}

IrcList irc_split_value(IrcContext *context, const IrcType *type, const IrcExpr *value) {
    const IrcExpr *const *leaves =
        library_run(context, split_whole, &(TupleRequest){type, .value = value});
    return (IrcList){leaves, leaves ? type->leaf_count : 0};
}

static const Expr *rebuild(IrcContext *context, const IrcType *type, ExprList leaves,
                           size_t *count) {
    if (!is_tuple(type)) {
        check_value(context, type, leaves.items[*count], *count);
        return leaves.items[(*count)++];
    }
    const Expr **fields = ARENA_ARRAY(&context->core.arena, const Expr *, type->field_count);
    for (size_t i = 0; i < type->field_count; i++)
        fields[i] = rebuild(context, type->fields[i], leaves, count);
    return expr_sequence(&context->core, EXPR_TUPLE, (ExprList){fields, type->field_count});
}

static const void *rebuild_whole(IrcContext *context, const void *argument) {
    const TupleRequest *request = argument;
    const ExprList leaves = library_take_list(context, request->leaves);
    if (!take_handle(context, request->type) || library_failed(context))
        return NULL;
    if (leaves.count != request->type->leaf_count)
        return library_refuse(context, "the type has %zu leaves, and is given %zu",
                              request->type->leaf_count, leaves.count);
    return rebuild(context, request->type, leaves, &(size_t){0});
}

const IrcExpr *irc_rebuild_value(IrcContext *context, const IrcType *type, IrcList leaves) {
    return library_run(context, rebuild_whole, &(TupleRequest){type, .leaves = leaves});
}
