// Expressions, buffers and statements: a strict layer over the constructors that the reader uses.
#include "api/library.h"
#include "ir/fold.h"
#include "ir/op/op.h"
#include "parser/parser.h"

const IrcExpr *irc_int(IrcContext *context, int64_t value) {
    ENTER(context, NULL);
    return library_leave(context, fold_integer(&context->core, value));
}

static const Expr *real_constant(IrcContext *context, const char *name, double value) {
    const DType dtype = take_dtype(context, name);
    return library_failed(context) ? NULL : expr_float(&context->core, dtype, value);
}

const IrcExpr *irc_float(IrcContext *context, const char *dtype, double value) {
    ENTER(context, NULL);
    return library_leave(context, real_constant(context, dtype, value));
}

const IrcExpr *irc_string(IrcContext *context, const char *text) {
    ENTER(context, NULL);
    return library_leave(context, expr_string(&context->core, library_take_text(context, text)));
}

const IrcExpr *irc_var(IrcContext *context, const char *name, const char *dtype) {
    ENTER(context, NULL);
    const Text hint = library_take_name(context, name);
    const Var *var = var_new(&context->core, hint, type_of_dtype(take_dtype(context, dtype)));
    return library_leave(context, expr_var(&context->core, var));
}

// The public numbers are fixed for good, and those of the IR are not.
static const ExprKind OPERATORS[] = {
    [IRC_ADD] = EXPR_ADD,
    [IRC_SUB] = EXPR_SUB,
    [IRC_MUL] = EXPR_MUL,
    [IRC_DIV] = EXPR_DIV,
    [IRC_MOD] = EXPR_MOD,
    [IRC_FLOOR_DIV] = EXPR_FLOOR_DIV,
    [IRC_FLOOR_MOD] = EXPR_FLOOR_MOD,
    [IRC_MIN] = EXPR_MIN,
    [IRC_MAX] = EXPR_MAX,
    [IRC_BIT_AND] = EXPR_BIT_AND,
    [IRC_BIT_OR] = EXPR_BIT_OR,
    [IRC_BIT_XOR] = EXPR_BIT_XOR,
    [IRC_SHIFT_LEFT] = EXPR_SHIFT_LEFT,
    [IRC_SHIFT_RIGHT] = EXPR_SHIFT_RIGHT,
    [IRC_EQ] = EXPR_EQ,
    [IRC_NE] = EXPR_NE,
    [IRC_LT] = EXPR_LT,
    [IRC_LE] = EXPR_LE,
    [IRC_GT] = EXPR_GT,
    [IRC_GE] = EXPR_GE,
    [IRC_AND] = EXPR_AND,
    [IRC_OR] = EXPR_OR,
};

const IrcExpr *irc_binary(IrcContext *context, IrcOperator op, const IrcExpr *left,
                          const IrcExpr *right) {
    ENTER(context, NULL);
    if ((size_t)op >= COUNT_OF(OPERATORS))
        return library_leave(context, library_refuse(context, "there is no operator %d", (int)op));
    return library_leave(context, fold_binary(&context->core, OPERATORS[op],
                                              library_take_expr(context, left),
                                              library_take_expr(context, right)));
}

const IrcExpr *irc_add(IrcContext *context, const IrcExpr *left, const IrcExpr *right) {
    return irc_binary(context, IRC_ADD, left, right);
}

const IrcExpr *irc_sub(IrcContext *context, const IrcExpr *left, const IrcExpr *right) {
    return irc_binary(context, IRC_SUB, left, right);
}

const IrcExpr *irc_mul(IrcContext *context, const IrcExpr *left, const IrcExpr *right) {
    return irc_binary(context, IRC_MUL, left, right);
}

const IrcExpr *irc_not(IrcContext *context, const IrcExpr *condition) {
    ENTER(context, NULL);
    return library_leave(context, fold_not(&context->core, library_take_expr(context, condition)));
}

const IrcExpr *irc_cast(IrcContext *context, const char *dtype, const IrcExpr *value) {
    ENTER(context, NULL);
    const DType wanted = take_dtype(context, dtype);
    return library_leave(context,
                         fold_cast(&context->core, wanted, library_take_expr(context, value)));
}

const IrcExpr *irc_likely(IrcContext *context, const IrcExpr *condition) {
    return irc_call(context, "likely", IRC_LIST(condition));
}

const IrcExpr *irc_if_then_else(IrcContext *context, const IrcExpr *condition,
                                const IrcExpr *if_true, const IrcExpr *if_false) {
    ENTER(context, NULL);
    return library_leave(context,
                         fold_if_then_else(&context->core, library_take_expr(context, condition),
                                           library_take_expr(context, if_true),
                                           library_take_expr(context, if_false)));
}

// To the IR, a negative count is a scalable vector.
static int take_lanes(IrcContext *context, int lanes) {
    if (lanes < 0)
        library_refuse(context, "a vector cannot have %d lanes", lanes);
    return lanes;
}

const IrcExpr *irc_ramp(IrcContext *context, const IrcExpr *base, const IrcExpr *stride,
                        int lanes) {
    ENTER(context, NULL);
    return library_leave(context,
                         expr_ramp(&context->core, library_take_expr(context, base),
                                   library_take_expr(context, stride), take_lanes(context, lanes)));
}

const IrcExpr *irc_broadcast(IrcContext *context, const IrcExpr *value, int lanes) {
    ENTER(context, NULL);
    return library_leave(context, expr_broadcast(&context->core, library_take_expr(context, value),
                                                 take_lanes(context, lanes)));
}

// `parameters` is as in Op. Those that stand before any * must all be given.
static bool takes_count(const char *parameters, size_t count) {
    size_t named = 0;
    const char *at = parameters;
    for (; *at && *at != '*'; named++) {
        at += strcspn(at, ",");
        at += strspn(at, ", ");
    }
    const bool takes_more = at[0] == '*' && at[1] != '*' && at[1] != ',';
    return count == named || (count > named && takes_more);
}

// The others are parts of statements that the builder does not make.
static bool can_be_built(const Op *op) {
    return !op->in_ir_space && op->role != OP_METADATA && op->role != OP_TILE &&
           op->role != OP_SCOPE_ID;
}

static const Expr *call(IrcContext *context, Text name, ExprList arguments) {
    const Op *op = op_find(name);
    if (library_failed(context))
        return NULL;
    if (!op || !can_be_built(op)) {
        Suggestion suggestion = {.word = name};
        if (!op)
            op_suggest(&suggestion);
        return library_refuse(context, "there is no intrinsic '%s'%s", name.bytes,
                              did_you_mean(&context->core, &suggestion));
    }
    if (!takes_count(op->parameters, arguments.count))
        return library_refuse(context, "T.%s(%s) cannot take %zu argument%s", op->name,
                              op->parameters, arguments.count, arguments.count == 1 ? "" : "s");
    return op_call(&context->core, op, arguments);
}

const IrcExpr *irc_call(IrcContext *context, const char *name, IrcList arguments) {
    ENTER(context, NULL);
    return library_leave(context, call(context, library_take_text(context, name),
                                       library_take_list(context, arguments)));
}

const char *irc_dtype(IrcContext *context, const IrcExpr *expr) {
    ENTER(context, NULL);
    const DTypeName name = dtype_name(library_take_expr(context, expr)->dtype);
    return library_leave(context, arena_text(&context->core.arena, text_of(name.text)).bytes);
}

// Buffers.

const IrcBuffer *irc_buffer(IrcContext *context, const char *name, const char *dtype, IrcList shape,
                            const char *scope) {
    ENTER(context, NULL);
    return library_leave(context, take_buffer(context, name, dtype, shape, scope));
}

static const Buffer *with_strides(IrcContext *context, const Buffer *buffer, ExprList strides) {
    if (!take_handle(context, buffer) || library_failed(context))
        return NULL;
    Buffer fields = *buffer;
    fields.strides = strides;
    fields.layout = layout_row_major(&context->core, fields.shape);
    return buffer_new(&context->core, &fields);
}

const IrcBuffer *irc_with_strides(IrcContext *context, const IrcBuffer *buffer, IrcList strides) {
    ENTER(context, NULL);
    return library_leave(context, with_strides(context, (const Buffer *)buffer,
                                               library_take_list(context, strides)));
}

typedef struct {
    const Buffer *buffer;
    const char *layout;
} LayoutRequest;

static const void *with_layout(IrcContext *context, const void *argument) {
    const LayoutRequest *request = argument;
    if (!take_handle(context, request->buffer) || library_failed(context))
        return NULL;
    const Expr *layout = take_lone_expression(context, request->layout);
    if (!layout || layout->kind != EXPR_LAYOUT)
        return layout ? library_refuse(context, "'%s' is not a layout", request->layout) : NULL;
    context->core.span = (Span){0};
    Buffer fields = *request->buffer;
    fields.strides = (ExprList){0};
    fields.layout = layout->layout;
    return buffer_new(&context->core, &fields);
}

const IrcBuffer *irc_with_layout(IrcContext *context, const IrcBuffer *buffer, const char *layout) {
    return library_run(context, with_layout, &(LayoutRequest){(const Buffer *)buffer, layout});
}

const IrcExpr *irc_data(IrcContext *context, const IrcBuffer *buffer) {
    ENTER(context, NULL);
    take_handle(context, buffer);
    return library_leave(context, expr_data(&context->core, (const Buffer *)buffer));
}

static const Expr *element(IrcContext *context, const IrcBuffer *buffer, IrcList indices) {
    const ExprList list = library_take_list(context, indices);
    if (!take_handle(context, buffer) || library_failed(context))
        return expr_invalid(&context->core);
    return expr_load(&context->core, (const Buffer *)buffer, list, NULL);
}

const IrcExpr *irc_load(IrcContext *context, const IrcBuffer *buffer, IrcList indices) {
    ENTER(context, NULL);
    return library_leave(context, element(context, buffer, indices));
}

// Statements.

const IrcStmt *irc_store(IrcContext *context, const IrcBuffer *buffer, IrcList indices,
                         const IrcExpr *value) {
    ENTER(context, NULL);
    return library_leave(context, stmt_store(&context->core, element(context, buffer, indices),
                                             library_take_expr(context, value)));
}

const IrcStmt *irc_evaluate(IrcContext *context, const IrcExpr *call) {
    ENTER(context, NULL);
    const Stmt stmt = {STMT_EVALUATE, .value = library_take_expr(context, call)};
    if (stmt.value->kind == EXPR_TUPLE || stmt.value->kind == EXPR_BUFFER)
        library_refuse(context, "a %s cannot be evaluated", expr_kind_info(stmt.value->kind)->name);
    return library_leave(context, stmt_new(&context->core, stmt));
}
