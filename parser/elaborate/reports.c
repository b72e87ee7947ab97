// What the elaborator has to say: errors, limits, and what the canonical text will lose.
#include "parser/elaborate/elaborator.h"

#include "parser/elaborate/names.h"

enum { LONGEST_QUOTE = 40 };

Value refuse(Elaborator *elaborator, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!elaborator->abandoned)
        diagnostics_add(elaborator->context->diagnostics, SEVERITY_ERROR, span, format, arguments);
    va_end(arguments);
    return value_of_kind(VALUE_INVALID);
}

Value refuse_without_python(Elaborator *elaborator, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Text what = arena_vformat(elaborator->arena, format, arguments);
    va_end(arguments);
    elaborator->needs_python = true;
    return refuse(elaborator, span, "%s needs running Python, and irc runs none", what.bytes);
}

bool refuse_value(Elaborator *elaborator, Value value, const char *wanted) {
    const Span span = value.span.end ? value.span : elaborator->context->span;
    if (value.kind == VALUE_PATH && value.space == SPACE_IMPORT)
        refuse_without_python(elaborator, span, "the value of '%.*s'", TEXT_ARGS(value.text));
    else if (!value_is_invalid(value))
        refuse(elaborator, span, "expected %s, found %s", wanted,
               describe_value(elaborator, value));
    return false;
}

void abandon(Elaborator *elaborator, const char *what, int limit) {
    refuse(elaborator,
           elaborator->statement.end ? elaborator->statement : elaborator->context->span,
           "%s past the limit of %d", what, limit);
    elaborator->abandoned = true;
}

Attempt attempt_begin(const Elaborator *elaborator) {
    const Diagnostics *diagnostics = elaborator->context->diagnostics;
    return (Attempt){diagnostics->list.count, diagnostics->error_count, elaborator->needs_python,
                     elaborator->abandoned};
}

void attempt_retract(Elaborator *elaborator, Attempt attempt) {
    Diagnostics *diagnostics = elaborator->context->diagnostics;
    // The error of a limit stays, since nothing more will be read.
    if (elaborator->abandoned && !attempt.abandoned)
        return;
    diagnostics->list.count = attempt.reports;
    diagnostics->error_count = attempt.errors;
    elaborator->needs_python = attempt.needs_python;
}

bool charge(Elaborator *elaborator, size_t nodes) {
    const size_t room = LIMIT_EXPANDED_NODES - elaborator->expanded;
    if (nodes > room)
        abandon(elaborator, "inlining and compile-time evaluation make nodes",
                LIMIT_EXPANDED_NODES);
    else
        elaborator->expanded += nodes;
    return !elaborator->abandoned;
}

static const char *describe_expr(Elaborator *elaborator, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_REGION:
        return "a region";
    case EXPR_RANGE:
        return "a range";
    case EXPR_LAYOUT:
        return "a layout";
    case EXPR_TYPE:
        return "a type";
    default:
        if (expr->dtype.code == DTYPE_VOID)
            return "something with no value";
        return arena_format(elaborator->arena, "a value of %s", dtype_name(expr->dtype).text).bytes;
    }
}

const char *describe_value(Elaborator *elaborator, Value value) {
    static const char *const DESCRIPTIONS[] = {
        [VALUE_ABSENT] = "nothing",
        [VALUE_INVALID] = "an error",
        [VALUE_NONE] = "None",
        [VALUE_BOOL] = "a bool",
        [VALUE_INTEGER] = "an integer",
        [VALUE_REAL] = "a float",
        [VALUE_STRING] = "a string",
        [VALUE_TUPLE] = "a tuple",
        [VALUE_LIST] = "a list",
        [VALUE_DICT] = "a dictionary",
        [VALUE_SLICE] = "a slice",
        [VALUE_PATH] = "a name that is not called",
        [VALUE_OBJECT] = "a part of a layout",
        [VALUE_MODULE] = "a module",
        [VALUE_CLOSURE] = "a function",
        [VALUE_OPENING] = "a loop or a scope",
        [VALUE_META] = "a T.meta_var",
        [VALUE_LET] = "an annotation",
        [VALUE_ARRAY] = "an annotation",
        [VALUE_PRODUCT] = "a tuple type",
        [VALUE_CUTTER] = "a view with no subscript",
        [VALUE_UNKNOWN] = "a value that is not known",
    };
    if (value.kind == VALUE_EXPR)
        return describe_expr(elaborator, value.expr);
    if (value.kind != VALUE_BUFFER)
        return DESCRIPTIONS[value.kind];
    if (value.buffer->name.length == 0)
        return "a buffer";
    return arena_format(elaborator->arena, "the buffer '%.*s'", TEXT_ARGS(value.buffer->name))
        .bytes;
}

const char *quote_source(Elaborator *elaborator, Span span) {
    const Activation *code = elaborator->activation;
    if (code && code->document && code->document != elaborator->document)
        return "something in an imported module";
    const Text whole = text_in(elaborator->source, span);
    Text shown = {whole.bytes, 0};
    while (shown.length < whole.length && shown.length < LONGEST_QUOTE &&
           whole.bytes[shown.length] != '\n' && whole.bytes[shown.length] != '\r')
        shown.length++;
    while (shown.length < whole.length && (whole.bytes[shown.length] & 0xC0) == 0x80)
        shown.length++;
    return arena_format(elaborator->arena, "%.*s%s", TEXT_ARGS(shown),
                        shown.length < whole.length ? "..." : "")
        .bytes;
}

void note_loss(Elaborator *elaborator, const char *what, Span span) {
    if (elaborator->loss_count++ > 0)
        return;
    const char *quote = quote_source(elaborator, span);
    elaborator->loss = (Loss){arena_format(elaborator->arena, "%s '%s'", what, quote).bytes, span};
}
