// The simple statements that are written as calls, and the attributes of the function.
#include "ir/visit.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/signature.h"

static Value run_value_statement(Elaborator *elaborator, const Arguments *arguments) {
    const Expr *value = value_to_expr(elaborator, arguments->values[0]);
    emit(elaborator, (Stmt){(StmtKind)arguments->variant, .value = value});
    return value_of_kind(VALUE_NONE);
}

// What was a call in older dialects, such as T.ret, has emitted its own statement and gives None.
static Value run_evaluate(Elaborator *elaborator, const Arguments *arguments) {
    const Value value = arguments->values[0];
    return value.kind == VALUE_NONE ? value : run_value_statement(elaborator, arguments);
}

static Value bind_existing(Elaborator *elaborator, Value var, Value value) {
    if (!value_is_expr(var, EXPR_VAR)) {
        refuse_value(elaborator, var, "a variable");
        return value_of_kind(VALUE_INVALID);
    }
    emit_binding(elaborator, var.expr->var, value);
    return value_of_kind(VALUE_NONE);
}

static Value run_bind(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    if (value_is_given(given[2]))
        return bind_existing(elaborator, given[2], given[0]);
    const Expr *value = value_to_expr(elaborator, given[0]);
    Type type = expr_type(value);
    if (expr_is_invalid(value) || !value_to_type(elaborator, given[1], &type))
        return value_of_kind(VALUE_INVALID);
    Var *var = var_new(elaborator->context, TEXT(""), type);
    emit_binding(elaborator, var, given[0]);
    return value_of_new_var(elaborator, var);
}

static Value run_let(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    return value_is_given(given[2]) ? let_expression(elaborator, given[0], given[1], given[2])
                                    : bind_existing(elaborator, given[0], given[1]);
}

static Value run_store(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    const Buffer *buffer = value_buffer(given[0]);
    if (!buffer) {
        refuse_value(elaborator, given[0], "a buffer");
        return value_of_kind(VALUE_INVALID);
    }
    const Expr *predicate = value_is_given(given[3]) ? value_to_expr(elaborator, given[3]) : NULL;
    emit_store(elaborator, load_at(elaborator, buffer, given[2], predicate), given[1]);
    return value_of_kind(VALUE_NONE);
}

void emit_assertion(Elaborator *elaborator, Value condition, Value kind, Value message) {
    Context *context = elaborator->context;
    const Expr *test = value_to_condition(elaborator, condition);
    Text error = TEXT("RuntimeError");
    ExprList parts;
    if (!value_to_text(elaborator, kind, &error) || !value_to_exprs(elaborator, message, &parts))
        return;
    const ExprList pair = EXPR_LIST_OF(context, expr_string(context, error),
                                       expr_sequence(context, EXPR_LIST, parts));
    emit(elaborator,
         (Stmt){STMT_ASSERT, .assertion = {test, expr_sequence(context, EXPR_TUPLE, pair)}});
}

static Value run_assert(Elaborator *elaborator, const Arguments *arguments) {
    emit_assertion(elaborator, arguments->values[0], arguments->values[2], arguments->values[1]);
    return value_of_kind(VALUE_NONE);
}

static Value run_static_assert(Elaborator *elaborator, const Arguments *arguments) {
    bool holds = false;
    if (!value_to_bool(elaborator, arguments->values[0], &holds))
        return value_of_kind(VALUE_INVALID);
    note_loss(elaborator, "the assertion", arguments->call->span);
    return holds ? value_of_kind(VALUE_NONE)
                 : refuse(elaborator, arguments->values[0].span, "this static assertion is false");
}

static const Expr *merged(Elaborator *elaborator, const Expr *earlier, const Expr *later) {
    Context *context = elaborator->context;
    ExprVector entries = {0};
    if (!charge(elaborator, earlier->items.count * later->items.count))
        return earlier;
    for (size_t i = 0; i < earlier->items.count; i++)
        VECTOR_PUSH(elaborator->arena, &entries, earlier->items.items[i]);
    for (size_t i = 0; i < later->items.count; i++) {
        const Expr *key = later->items.items[i]->entry.key;
        const Expr *value = later->items.items[i]->entry.value;
        const Expr *old = key->kind == EXPR_STRING ? dict_get(earlier, key->string) : NULL;
        if (old && old->kind == EXPR_DICT && value->kind == EXPR_DICT)
            value = merged(elaborator, old, value);
        else if (old && !expr_same(old, value))
            refuse(elaborator, key->span, "the attribute '%.*s' has another value already",
                   TEXT_ARGS(key->string));
        VECTOR_PUSH(elaborator->arena, &entries, expr_entry(context, key, value));
    }
    return expr_dict(context, LIST_OF(ExprList, entries));
}

void merge_attributes(Elaborator *elaborator, const Expr **attributes, Value more) {
    const Expr *later = NULL;
    if (value_to_annotations(elaborator, more, &later) && later)
        *attributes = *attributes ? merged(elaborator, *attributes, later) : later;
}

typedef struct {
    Visitor visitor;
    Elaborator *elaborator;
} AttributeCheck;

// The attributes are printed above the body, where its buffers would be other, free ones.
static bool refuse_buffer_of_body(Visitor *visitor, const Expr *expr) {
    const Buffer *buffer = expr_named_buffer(expr);
    if (!buffer || buffer->origin == BUFFER_PARAMETER || buffer->origin == BUFFER_FREE)
        return true;
    refuse(((AttributeCheck *)visitor)->elaborator, expr->span,
           "the attributes of a function cannot name '%.*s', which its body defines",
           TEXT_ARGS(buffer->name));
    return false;
}

static Value run_function_attr(Elaborator *elaborator, const Arguments *arguments) {
    if (!require_body(elaborator))
        return value_of_kind(VALUE_NONE);
    const Expr **attributes = &elaborator->signature->function.attributes;
    merge_attributes(elaborator, attributes, arguments->values[0]);
    AttributeCheck check = {{.expr = refuse_buffer_of_body}, elaborator};
    visit_expr(&check.visitor, *attributes);
    return value_of_kind(VALUE_NONE);
}

static const Builtin ROWS[] = {
    {"Assert", "condition, message, error_kind=", run_assert, 0},
    {"Return", "value", run_value_statement, STMT_RETURN},
    {"bind", "value, type_annotation=, *, var=", run_bind, 0},
    {"buffer_store", "buffer, value, indices, predicate=", run_store, 0},
    {"evaluate", "value", run_evaluate, STMT_EVALUATE},
    {"func_attr", "attrs", run_function_attr, 0},
    {"let", "v, value, body=", run_let, 0},
    {"ret", "val", run_value_statement, STMT_RETURN},
    {"static_assert", "x, message=", run_static_assert, 0},
};

BuiltinList statement_builtins(void) {
    return TABLE_OF(ROWS);
}
