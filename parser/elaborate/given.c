#include "parser/elaborate/given.h"

#include "parser/elaborate/names.h"

// Anything else is a string that needs no quotes: float16, cuda.
static bool is_expression(Text text) {
    return strchr("0123456789+-.([{'\"", text.bytes[0]) || text_starts_with(text, "T.") ||
           text_is(text, "True") || text_is(text, "False") || text_is(text, "None");
}

Value given_value(Elaborator *elaborator, Text name, Span span) {
    const Define *define = defines_use(elaborator->defines, name);
    if (!define)
        return value_of_kind(VALUE_ABSENT);
    const Text text = define->value;
    note_loss(elaborator, "the value of", span);
    if (text_is(text, "true") || text_is(text, "false"))
        return value_of_bool(text_is(text, "true"));
    if (!is_expression(text))
        return value_of_text(text);

    const Attempt attempt = attempt_begin(elaborator);
    activation_enter(elaborator, (Activation){.is_python = true});
    const Syntax *syntax =
        syntax_parse_part(elaborator->context, text, (Span){0, (uint32_t)text.length}, span, true);
    const Value value = syntax ? evaluate(elaborator, syntax) : value_of_kind(VALUE_INVALID);
    activation_leave(elaborator);
    attempt_retract(elaborator, attempt);
    if (!value_is_invalid(value))
        return value;
    return refuse(elaborator, span,
                  "-D gives '%.*s' the value %s, which is no Python literal; a string within one "
                  "needs quotes",
                  TEXT_ARGS(name), text.bytes);
}

Value given_or_unknown(Elaborator *elaborator, Unknown unknown, Span span) {
    const Value given = given_value(elaborator, unknown.path, span);
    if (given.kind != VALUE_ABSENT)
        return given;
    return (Value){.kind = VALUE_UNKNOWN,
                   .unknown = arena_copy(elaborator->arena, &unknown, sizeof unknown)};
}

Value unknown_member(Elaborator *elaborator, Value unknown, Text name) {
    const Text head = unknown.unknown->path;
    const Text path =
        arena_format(elaborator->arena, "%.*s.%.*s", TEXT_ARGS(head), TEXT_ARGS(name));
    // A target is given as a whole, and irc knows its members.
    if (path_has(head, "target"))
        return require_known(elaborator, unknown);
    return given_or_unknown(elaborator, (Unknown){path, unknown.unknown->origin}, unknown.span);
}

static void note_missing(Elaborator *elaborator, Text path, Span span) {
    Missing *missing = &elaborator->missing;
    missing->uses++;
    for (size_t i = 0; i < missing->names.count; i++)
        if (text_equal(missing->names.items[i], path) || !charge(elaborator, 1))
            return;
    if (missing->names.count == 0)
        missing->first = span;
    VECTOR_PUSH(elaborator->arena, &missing->names, path);
}

Value require_known(Elaborator *elaborator, Value value) {
    if (value.kind != VALUE_UNKNOWN)
        return value;
    const Unknown *unknown = value.unknown;
    if (unknown->origin.kind == OUTER_PARAMETER) {
        note_missing(elaborator, unknown->path, value.span);
    } else {
        refuse_without_python(elaborator, value.span, "the value of '%.*s'",
                              TEXT_ARGS(unknown->path));
        if (!elaborator->abandoned)
            report_note(elaborator->context, unknown->origin.span,
                        "it is bound or changed here; -D %.*s=VALUE can give it",
                        TEXT_ARGS(unknown->path));
    }
    return value_of_kind(VALUE_INVALID);
}

Value given_size(Elaborator *elaborator, Text name, Span span, Type type) {
    const bool is_size =
        type.kind == TYPE_SCALAR && dtype_is_integer(type.dtype) && type.dtype.lanes == 1;
    Value size = is_size ? given_value(elaborator, name, span) : value_of_kind(VALUE_ABSENT);
    if (size.kind == VALUE_ABSENT || value_is_invalid(size))
        return size;
    if (value_is_expr(size, EXPR_VAR))
        return value_of_kind(VALUE_ABSENT);
    size.span = span;
    elaborator->last_fixed = name;
    if (!value_is_whole(size))
        return refuse(elaborator, span, "'%.*s' is an integer, and -D gives it %s", TEXT_ARGS(name),
                      describe_value(elaborator, size));
    return value_of_expr(value_to_expr_like(elaborator, size, type.dtype));
}

Value fixed_if_given(Elaborator *elaborator, Text name, Value value) {
    if (!value.is_free || !value_is_expr(value, EXPR_VAR) || !value.name)
        return value;
    const Var *var = value.expr->var;
    Value fixed = given_size(elaborator, name, value.span, var->type);
    if (fixed.kind == VALUE_ABSENT)
        fixed = given_size(elaborator, var->name, value.span, var->type);
    return fixed.kind == VALUE_ABSENT ? value : fixed;
}

// Whether it is written `name` or `T.name`.
static bool is_spelled(const Syntax *syntax, const char *name) {
    return syntax && ((syntax->kind == SYNTAX_NAME && text_is(syntax->text, name)) ||
                      (syntax->kind == SYNTAX_ATTRIBUTE && text_is(syntax->named.name, name)));
}

static Value constant_parameter(Elaborator *elaborator, const Syntax *formal) {
    const Unknown unknown = {formal->parameter.name, {OUTER_PARAMETER, .span = formal->span}};
    const Value value = given_or_unknown(elaborator, unknown, formal->span);
    return value.kind == VALUE_UNKNOWN && formal->parameter.default_value
               ? evaluate(elaborator, formal->parameter.default_value)
               : value;
}

// Gives VALUE_ABSENT if the parameter stays, and then takes T.Optional off its annotation.
static Value settled_parameter(Elaborator *elaborator, Syntax *formal) {
    const Syntax *annotation = formal->parameter.annotation;
    if (annotation && annotation->kind == SYNTAX_BINARY &&
        annotation->operation.right->kind == SYNTAX_NONE) // T.handle | None is for type checkers
        annotation = formal->parameter.annotation = annotation->operation.left;
    if (is_spelled(annotation, "constexpr"))
        return constant_parameter(elaborator, formal);
    if (!annotation || annotation->kind != SYNTAX_CALL ||
        !is_spelled(annotation->call.callee, "Optional") || annotation->call.arguments.count != 1)
        return value_of_kind(VALUE_ABSENT);
    formal->parameter.annotation = annotation->call.arguments.first;
    formal->parameter.default_value = NULL;
    const Value given = given_value(elaborator, formal->parameter.name, formal->span);
    if (value_is_given(given) && !refuse_value(elaborator, given, "None from -D"))
        return value_of_kind(VALUE_INVALID);
    return given;
}

const SyntaxFunction *specialize(Elaborator *elaborator, const SyntaxFunction *function) {
    const Syntax *decorator = function->decorators.last;
    if (!decorator ||
        !is_spelled(decorator->kind == SYNTAX_CALL ? decorator->call.callee : decorator, "jit"))
        return function;
    note_loss(elaborator, "the decorator", decorator->span);
    SyntaxFunction *special = arena_copy(elaborator->arena, function, sizeof *function);
    special->parameters = (SyntaxList){0};
    Syntax **link = &special->parameters.first;
    for (const Syntax *formal = function->parameters.first; formal; formal = formal->next) {
        Syntax *copy = arena_copy(elaborator->arena, formal, sizeof *formal);
        const Value value = settled_parameter(elaborator, copy);
        if (value.kind != VALUE_ABSENT) {
            name_bind(elaborator, formal->parameter.name, formal->span, value);
            continue;
        }
        *link = special->parameters.last = copy;
        link = &copy->next;
        special->parameters.count++;
    }
    *link = NULL;
    return special;
}

static bool is_factory_parameter(const Elaborator *elaborator, Text path) {
    const char *dot = memchr(path.bytes, '.', path.length);
    const Text root = dot ? (Text){path.bytes, (size_t)(dot - path.bytes)} : path;
    for (const PythonScope *scope = elaborator->definition->scope; scope; scope = scope->parent)
        if (python_scope_has_parameter(scope, root))
            return true;
    return false;
}

void settle_defines(Elaborator *elaborator) {
    const DefineList defines = elaborator->defines;
    for (size_t i = 0; i < defines.count; i++)
        if (is_factory_parameter(elaborator, defines.items[i].name))
            defines_use(defines, defines.items[i].name);

    const Missing *missing = &elaborator->missing;
    if (missing->names.count == 0)
        return;
    VECTOR(char) options = {0};
    for (size_t i = 0; i < missing->names.count; i++) {
        const Text option =
            arena_format(elaborator->arena, " -D %.*s=VALUE", TEXT_ARGS(missing->names.items[i]));
        for (size_t j = 0; j < option.length; j++)
            VECTOR_PUSH(elaborator->arena, &options, option.bytes[j]);
    }
    elaborator->needs_python = true;
    report_error(elaborator->context, missing->first,
                 "%s from running Python, and irc runs none; give%.*s",
                 missing->names.count == 1 ? "a value would come" : "values would come",
                 (int)options.count, options.items);
}
