// Calls that stay calls. The row of an operation gives its parameters, with their defaults and
// conversions; the call holds every argument by position, as TVM prints it.
#include <stdlib.h>

#include "parser/builtins/builtins.h"
#include "parser/elaborate/frames.h"

const Expr *void_call(Elaborator *elaborator, const char *name, ExprList arguments) {
    Context *context = elaborator->context;
    return expr_call(context, op_new(context, OP_OTHER, text_of(name)), arguments,
                     type_of_dtype(VOID_DTYPE));
}

ExprList carried_operands(Elaborator *elaborator, const Call *call) {
    Context *context = elaborator->context;
    const size_t count = call->positional.count + call->keywords.count;
    const Expr **operands = ARENA_ARRAY(elaborator->arena, const Expr *, count);
    for (size_t i = 0; i < call->positional.count; i++)
        operands[i] = value_to_argument(elaborator, call->positional.items[i]);
    for (size_t i = 0; i < call->keywords.count; i++) {
        const Keyword *keyword = &call->keywords.items[i];
        operands[call->positional.count + i] =
            expr_keyword(context, keyword->name, value_to_attribute(elaborator, keyword->value));
    }
    return (ExprList){operands, count};
}

Value call_carried(Elaborator *elaborator, const Op *op, const Call *call, Type type) {
    return value_of_expr(
        expr_call(elaborator->context, op, carried_operands(elaborator, call), type));
}

const Op *tile_primitive(Elaborator *elaborator, Text name) {
    static const struct {
        const char *written, *printed;
        Team team; // the least that holds the threads
    } SCOPES[] = {{"cluster.", "cluster", TEAM_GRID}, {"cta.", "cta", TEAM_BLOCK},
                  {"thread.", "tile", TEAM_THREAD},   {"warp.", "warp", TEAM_WARP},
                  {"warpgroup.", "wg", TEAM_BLOCK},   {"wg.", "wg", TEAM_BLOCK}};
    if (text_starts_with(name, "tile."))
        name = text_after(name, strlen("tile."));
    for (size_t i = 0; i < COUNT_OF(SCOPES); i++) {
        if (!text_starts_with(name, SCOPES[i].written))
            continue;
        const Text primitive = text_after(name, strlen(SCOPES[i].written));
        const Op *row = op_find(arena_format(elaborator->arena, "tile.%.*s", TEXT_ARGS(primitive)));
        if (!row)
            return NULL;
        Op *op = arena_copy(elaborator->arena, row, sizeof *row);
        op->name =
            arena_format(elaborator->arena, "%s.%.*s", SCOPES[i].printed, TEXT_ARGS(primitive))
                .bytes;
        op->team = SCOPES[i].team;
        return op;
    }
    return NULL;
}

// A default in the table is None, a bool, a quoted string or a number with no fraction.
static Value default_of(const Formal *formal) {
    const Text text = formal->default_value;
    if (text_is(text, "None"))
        return value_of_kind(VALUE_NONE);
    if (text_is(text, "True") || text_is(text, "False"))
        return value_of_bool(text_is(text, "True"));
    if (text.bytes[0] == '\'')
        return value_of_text((Text){text.bytes + 1, text.length - 2});
    const int64_t number = strtol(text.bytes, NULL, 10);
    return memchr(text.bytes, '.', text.length) ? value_of_real((double)number)
                                                : value_of_integer(number);
}

// A None that comes last among the positional arguments is left out, but for the first `needed`.
static void drop_trailing_nones(ExprVector *operands, size_t needed) {
    size_t positional = operands->count;
    while (positional > 0 && operands->items[positional - 1]->kind == EXPR_KEYWORD)
        positional--;
    size_t kept = positional;
    while (kept > needed && operands->items[kept - 1]->kind == EXPR_NONE)
        kept--;
    for (size_t i = positional; i < operands->count; i++)
        operands->items[kept + i - positional] = operands->items[i];
    operands->count -= positional - kept;
}

static ExprVector convert_arguments(Elaborator *elaborator, const char *parameters,
                                    const Arguments *arguments) {
    ExprVector operands = {0};
    size_t needed = 0; // up to the last None that is not its parameter's default
    const Value *value = arguments->values;
    for (Formal formal; next_formal(&parameters, &formal);) {
        if (formal.stars == STARS_TWO) {
            append_options(elaborator, &operands, arguments->options);
        } else if (formal.stars == STARS_ONE) {
            for (size_t i = 0; i < arguments->rest.count; i++)
                append_operand(elaborator, &operands, &formal, arguments->rest.items[i]);
        } else {
            append_operand(elaborator, &operands, &formal,
                           value->kind == VALUE_ABSENT ? default_of(&formal) : *value);
            if (value->kind == VALUE_NONE && !text_is(formal.default_value, "None"))
                needed = operands.count;
            value++;
        }
    }
    drop_trailing_nones(&operands, needed);
    return operands;
}

// bx, by = T.cta_id([4, 2]): one variable for each extent, or one alone if there are none.
static Value define_scope_ids(Elaborator *elaborator, const Op *op, const Arguments *arguments) {
    Context *context = elaborator->context;
    ExprVector operands = {0};
    ExprList extents = {0};
    DType dtype = INT32_DTYPE;
    const Value *value = arguments->values;
    const char *parameters = op->parameters;
    for (Formal formal; next_formal(&parameters, &formal); value++) {
        ExprList list;
        if (!value_is_given(*value))
            continue;
        if (text_is(formal.name, "dtype") ? !value_to_dtype(elaborator, *value, &dtype)
                                          : !value_to_exprs(elaborator, *value, &list))
            return value_of_kind(VALUE_INVALID);
        if (text_is(formal.name, "extents")) {
            extents = list;
            VECTOR_PUSH(elaborator->arena, &operands, expr_sequence(context, EXPR_LIST, list));
        } else if (text_is(formal.name, "preferred")) {
            VECTOR_PUSH(
                elaborator->arena, &operands,
                expr_keyword(context, formal.name, expr_sequence(context, EXPR_LIST, list)));
        }
    }
    if (!dtype_equal(dtype, INT32_DTYPE))
        VECTOR_PUSH(
            elaborator->arena, &operands,
            expr_keyword(context, TEXT("dtype"), type_operand(elaborator, type_of_dtype(dtype))));

    const size_t count = extents.count > 0 ? extents.count : 1;
    const Var **vars = ARENA_ARRAY(elaborator->arena, const Var *, count);
    Value *ids = ARENA_ARRAY(elaborator->arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        Var *var = var_new(context, TEXT(""), type_of_dtype(dtype));
        vars[i] = var;
        ids[i] = value_of_new_var(elaborator, var);
    }
    const Expr *call = op_call(context, op, LIST_OF(ExprList, operands));
    emit(elaborator, (Stmt){STMT_SCOPE_IDS, .scope_ids = {{vars, count}, call}});
    return count == 1 ? ids[0] : value_of_items(elaborator, VALUE_TUPLE, (ValueList){ids, count});
}

// A primitive that works in place names its region once.
static void drop_repeated_source(const Op *op, ExprVector *operands) {
    const bool may_omit = strstr(op->parameters, "src:region=None");
    if (!may_omit || operands->count < 2 || !expr_same(operands->items[0], operands->items[1]) ||
        (operands->count > 2 && operands->items[2]->kind != EXPR_KEYWORD))
        return;
    memmove(&operands->items[1], &operands->items[2],
            (--operands->count - 1) * sizeof *operands->items);
}

static bool names_dtype(Value value) {
    DType dtype;
    return path_is_dtype(value, &dtype) ||
           (value.kind == VALUE_STRING && dtype_parse(value.text, &dtype));
}

// The dtype that older dialects gave first, where TVM now prints none.
static const char *skip_dropped_dtype(Elaborator *elaborator, const char *parameters, Call *call) {
    if (!text_starts_with(text_of(parameters), "dtype:dropped"))
        return parameters;
    Formal dropped;
    next_formal(&parameters, &dropped);
    const Value *first = call->positional.items;
    if (call->positional.count > 0 && names_dtype(*first))
        call->positional = (ValueList){first + 1, call->positional.count - 1};
    else if (take_keyword(elaborator, call, "dtype").kind == VALUE_ABSENT)
        return parameters;
    note_loss(elaborator, "the dtype of the call", call->span); // which TVM needs to read it
    return parameters;
}

// Scale factors that are None are not printed, so the flags that follow them stand in their place.
static void restore_scales(Elaborator *elaborator, const char *parameters, Call *call) {
    if (!strstr(parameters, ":scales"))
        return;
    ValueVector restored = {0};
    for (size_t i = 0; i < call->positional.count;) {
        const Value next = call->positional.items[i];
        Formal formal;
        const bool is_absent = next_formal(&parameters, &formal) &&
                               text_is(formal.conversion, "scales") && next.kind == VALUE_BOOL;
        VECTOR_PUSH(elaborator->arena, &restored, is_absent ? value_of_kind(VALUE_NONE) : next);
        i += !is_absent;
    }
    // TVM cannot read that form, so a call that is not in it yet must stay as it is written.
    if (restored.count == call->positional.count)
        note_loss(elaborator, "the call", call->span);
    call->positional = LIST_OF(ValueList, restored);
}

static bool names_operation(Value value) {
    return value.kind == VALUE_STRING ||
           (value_is_expr(value, EXPR_CALL) && value.expr->call.op->in_ir_space);
}

static void pass_by_keyword(Elaborator *elaborator, Call *call, size_t index, const char *name) {
    ValueVector positional = {0};
    KeywordVector keywords = {0};
    const Value value = call->positional.items[index];
    for (size_t i = 0; i < call->positional.count; i++)
        if (i != index)
            VECTOR_PUSH(elaborator->arena, &positional, call->positional.items[i]);
    for (size_t i = 0; i < call->keywords.count; i++)
        VECTOR_PUSH(elaborator->arena, &keywords, call->keywords.items[i]);
    VECTOR_PUSH(elaborator->arena, &keywords, ((Keyword){text_of(name), value.span, value}));
    call->positional = LIST_OF(ValueList, positional);
    call->keywords = LIST_OF(KeywordList, keywords);
}

// A few functions are written with their arguments in other places than they are printed in.
static void move_to_printed_places(Elaborator *elaborator, const Op *op, Call *call) {
    const ValueList given = call->positional;
    if (op->role == OP_TILE && strstr(op->name, ".reduce_negate")) {
        if (given.count > 2 && names_operation(given.items[2]))
            pass_by_keyword(elaborator, call, 2, "reduce_op");
        if (has_keyword(call, "reduce_op"))
            note_loss(elaborator, "the call", call->span);
    } else if (strcmp(op->name, "cuda.func_call") == 0 && given.count > 1 &&
               !has_keyword(call, "source_code")) {
        pass_by_keyword(elaborator, call, given.count - 1, "source_code");
    } else if (strcmp(op->name, "dp4a") == 0 &&
               (given.count == 0 || !names_dtype(given.items[0])) && !has_keyword(call, "dtype")) {
        note_loss(elaborator, "the call", call->span);
        put_first(elaborator, call, value_of_dtype(elaborator, INT32_DTYPE));
    }
}

Value call_intrinsic(Elaborator *elaborator, const Op *op, Call *call) {
    move_to_printed_places(elaborator, op, call);
    const char *parameters = skip_dropped_dtype(elaborator, op->parameters, call);
    if (op->role == OP_TILE)
        restore_scales(elaborator, parameters, call);
    Arguments arguments;
    if (!bind_arguments(elaborator, call, parameters, &arguments))
        return value_of_kind(VALUE_INVALID);
    if (op->role == OP_SCOPE_ID)
        return define_scope_ids(elaborator, op, &arguments);

    ExprVector operands = convert_arguments(elaborator, parameters, &arguments);
    if (op->role == OP_TILE)
        drop_repeated_source(op, &operands);
    const Expr *result = op_call(elaborator->context, op, LIST_OF(ExprList, operands));
    if (op->result == RESULT_LANEWISE && result->dtype.lanes != 1) // TVM's has one lane
        note_loss(elaborator, "the call", call->span);
    if (op->role == OP_TILE && strstr(op->name, "compose_op") && !expr_is_invalid(result))
        return value_of_header(elaborator, (Stmt){STMT_WITH, .with.call = result},
                               value_of_kind(VALUE_NONE));
    return value_of_expr(result);
}
