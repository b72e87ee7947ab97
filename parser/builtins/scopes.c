// What `with` can enter, apart from blocks: attributes, thread launches and hints.
#include "ir/machine.h"
#include "parser/builtins/builtins.h"
#include "parser/builtins/spellings.h"
#include "parser/elaborate/signature.h"

static bool read_attribute_header(Elaborator *elaborator, const Expr *node, Value key, Value value,
                                  Stmt *header) {
    if (key.kind != VALUE_STRING)
        return refuse_value(elaborator, key, "a string as the key");
    *header = (Stmt){STMT_ATTR,
                     .attr = {node, canonical_key(elaborator->arena, elaborator->dialect, key.text),
                              .value = value_to_expr(elaborator, value)}};
    return !expr_is_invalid(header->attr.value);
}

Value open_attributes(Elaborator *elaborator, const Expr *node, ValueList pairs) {
    const size_t count = pairs.count / 2;
    Stmt *headers = ARENA_ARRAY(elaborator->arena, Stmt, count);
    for (size_t i = 0; i < count; i++)
        if (!read_attribute_header(elaborator, node, pairs.items[2 * i], pairs.items[2 * i + 1],
                                   &headers[i]))
            return value_of_kind(VALUE_INVALID);
    return value_of_opening(elaborator,
                            (Opening){FRAME_STATEMENT, headers, count, value_of_kind(VALUE_NONE)});
}

// T.attr(T.iter_var(x, range, "ThreadIndex", "threadIdx.x"), "thread_extent", n) is a launch.
static bool spells_launch(const Expr *node, Value key) {
    if (node->kind != EXPR_CALL || strcmp(node->call.op->name, "iter_var") != 0 ||
        key.kind != VALUE_STRING ||
        !(text_is(key.text, "thread_extent") || text_is(key.text, "virtual_thread")))
        return false;
    const Expr *const *parts = node->call.arguments.items;
    return parts[0]->kind == EXPR_VAR && parts[3]->kind == EXPR_STRING &&
           parts[3]->string.length > 0;
}

static Value open_spelled_launch(Elaborator *elaborator, const Expr *node, Value extent) {
    if (!require_body(elaborator))
        return value_of_kind(VALUE_INVALID);
    const Expr *const *parts = node->call.arguments.items;
    const Stmt header = {
        STMT_LAUNCH,
        .launch = {signature_thread(elaborator, parts[0]->var, parts[3]->string),
                   .extent = value_to_index(elaborator, extent, "the extent of a launch")}};
    return value_of_header(elaborator, header, value_of_kind(VALUE_NONE));
}

static Value run_attr(Elaborator *elaborator, const Arguments *arguments) {
    const Value subject = arguments->values[0];
    if (subject.kind == VALUE_DICT && arguments->values[1].kind == VALUE_ABSENT)
        return open_attributes(elaborator, NULL, subject.items);
    const Expr *node = value_to_argument(elaborator, subject);
    if (expr_is_invalid(node))
        return value_of_expr(node);
    if (spells_launch(node, arguments->values[1]))
        return open_spelled_launch(elaborator, node, arguments->values[2]);
    const bool is_zero = expr_is_int(node, 0) && dtype_equal(node->dtype, INT32_DTYPE);
    return open_attributes(elaborator, is_zero ? NULL : node,
                           (ValueList){&arguments->values[1], 2});
}

static Value thread_variable(Elaborator *elaborator, Value thread, DType dtype) {
    Var *var = var_new(elaborator->context, TEXT(""), type_of_dtype(dtype));
    if (thread.kind != VALUE_STRING || thread.text.length == 0) {
        refuse_value(elaborator, thread, "a thread, such as \"threadIdx.x\" or a T.env_thread");
        return value_of_kind(VALUE_INVALID);
    }
    var->thread = thread.text;
    return value_of_new_var(elaborator, var);
}

static Value run_env_thread(Elaborator *elaborator, const Arguments *arguments) {
    DType dtype = INT32_DTYPE;
    if (!value_to_dtype(elaborator, arguments->values[1], &dtype))
        return value_of_kind(VALUE_INVALID);
    Value var = thread_variable(elaborator, arguments->values[0], dtype);
    var.is_free = true;
    return var;
}

// The first dimension of the grid that no launch round this place has taken.
static ThreadAxis next_block_axis(const Frame *frame) {
    bool taken[THREAD_DIMENSIONS] = {false};
    for (; frame; frame = frame->outer) {
        if (frame->kind != FRAME_STATEMENT || frame->header.kind != STMT_LAUNCH)
            continue;
        const ThreadAxis axis = var_thread_axis(frame->header.launch.var);
        if (axis.kind == THREAD_AXIS_BLOCK)
            taken[axis.dimension] = true;
    }
    for (int i = 0; i < THREAD_DIMENSIONS; i++)
        if (!taken[i])
            return (ThreadAxis){THREAD_AXIS_BLOCK, i};
    return (ThreadAxis){THREAD_AXIS_UNKNOWN, NO_DIMENSION};
}

// A printer that has declared a variable before its launch leaves out the axis. TVM names such a
// variable after its axis. tilelang's names are the user's, but its launches stand in a block, and
// those of the grid come in order.
static Value restore_axis(Elaborator *elaborator, Value variable) {
    const Var *var = variable.expr->var;
    if (!require_body(elaborator))
        return value_of_kind(VALUE_INVALID);
    ThreadAxis axis = var_thread_axis(var);
    if (elaborator->frame->block && !text_starts_with(var->name, "blockIdx") &&
        (axis.kind == THREAD_AXIS_UNKNOWN || axis.kind == THREAD_AXIS_BLOCK))
        axis = next_block_axis(elaborator->frame);
    if (axis.kind == THREAD_AXIS_UNKNOWN || signature_defines(elaborator, var))
        return refuse(elaborator, variable.span,
                      "nothing says which thread axis '%.*s' is; declare it with T.env_thread",
                      TEXT_ARGS(var->name));
    return value_of_expr(
        expr_var(elaborator->context, signature_thread(elaborator, var, thread_axis_tag(axis))));
}

static Value run_launch_thread(Elaborator *elaborator, const Arguments *arguments) {
    const Expr *extent = value_to_index(elaborator, arguments->values[1], "the extent of a launch");
    Value var = arguments->values[0];
    if (expr_is_invalid(extent))
        return value_of_expr(extent);
    if (!value_is_expr(var, EXPR_VAR) || !dtype_is_integer(var.expr->dtype))
        var = thread_variable(elaborator, var,
                              dtype_is_unknown(extent->dtype) ? INT32_DTYPE : extent->dtype);
    else if (var.expr->var->thread.length == 0)
        var = restore_axis(elaborator, var);
    if (value_is_invalid(var))
        return var;
    return value_of_header(elaborator,
                           (Stmt){STMT_LAUNCH, .launch = {var.expr->var, .extent = extent}}, var);
}

static Value open_call(Elaborator *elaborator, const Expr *call, Var *var) {
    if (expr_is_invalid(call))
        return value_of_expr(call);
    return value_of_header(elaborator, (Stmt){STMT_WITH, .with = {.call = call, .var = var}},
                           var ? value_of_new_var(elaborator, var) : value_of_kind(VALUE_NONE));
}

static Value run_hint(Elaborator *elaborator, const Arguments *arguments) {
    Text message = TEXT("");
    if (!value_to_text(elaborator, arguments->values[0], &message))
        return value_of_kind(VALUE_INVALID);
    ExprVector operands = {0};
    if (message.length > 0)
        VECTOR_PUSH(elaborator->arena, &operands, expr_string(elaborator->context, message));
    for (size_t i = 0; i < arguments->options.count; i++)
        append_options(elaborator, &operands, (KeywordList){&arguments->options.items[i], 1});
    return open_call(elaborator, void_call(elaborator, "hint", LIST_OF(ExprList, operands)), NULL);
}

typedef enum { GIVES_NOTHING, GIVES_POINTER } Gift;

// A scope of an older dialect that has no successor is carried as it is written.
static Value run_obsolete(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Call *call = arguments->call;
    const Value carried = call_carried(elaborator, op_new(context, OP_OTHER, call->name), call,
                                       type_of_dtype(VOID_DTYPE));
    DType dtype = VOID_DTYPE;
    if (value_is_invalid(carried) || arguments->variant == GIVES_NOTHING)
        return value_is_invalid(carried) ? carried : open_call(elaborator, carried.expr, NULL);
    if (!value_to_dtype(elaborator, arguments->values[1], &dtype))
        return value_of_kind(VALUE_INVALID);
    return open_call(elaborator, carried.expr,
                     var_new(context, TEXT(""), pointer_type(dtype, TEXT("global"))));
}

static Value run_iter_var(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    const Expr *parts[] = {value_to_argument(elaborator, given[0]),
                           value_is_given(given[1]) ? value_to_range(elaborator, given[1])
                                                    : expr_none(elaborator->context),
                           value_to_argument(elaborator, given[2]),
                           value_to_argument(elaborator, given[3])};
    return value_of_expr(void_call(elaborator, "iter_var",
                                   expr_list_copy(elaborator->context, parts, COUNT_OF(parts))));
}

// T.If, T.Then and T.Else are how plain Python writes a branch of the kernel.
static Value run_if(Elaborator *elaborator, const Arguments *arguments) {
    const Expr *condition = value_to_condition(elaborator, arguments->values[0]);
    return value_of_header(elaborator, (Stmt){STMT_IF, .branch.condition = condition},
                           value_of_kind(VALUE_NONE));
}

static Value run_branch(Elaborator *elaborator, const Arguments *arguments) {
    return value_of_opening(
        elaborator, (Opening){(FrameKind)arguments->variant, .target = value_of_kind(VALUE_NONE)});
}

static const Builtin ROWS[] = {
    {"Else", "", run_branch, FRAME_ELSE},
    {"If", "condition", run_if, 0},
    {"Then", "", run_branch, FRAME_THEN},
    {"allocate_const", "data, dtype, extents, annotations=", run_obsolete, GIVES_POINTER},
    {"attr", "node_or_dict, attr_key=, value=", run_attr, 0},
    {"env_thread", "thread_tag, dtype=", run_env_thread, 0},
    {"hint", "message=, **attrs", run_hint, 0},
    {"iter_var", "v, dom, iter_type, thread_tag", run_iter_var, 0},
    {"launch_thread", "thread, extent", run_launch_thread, 0},
    {"realize", "buffer_slice, storage_scope=, condition=", run_obsolete, GIVES_NOTHING},
};

BuiltinList scope_builtins(void) {
    return TABLE_OF(ROWS);
}
