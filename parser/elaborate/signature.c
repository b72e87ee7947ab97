#include "parser/elaborate/signature.h"

#include "ir/op/op.h"
#include "parser/builtins/device_entry.h"
#include "parser/builtins/storage.h"
#include "parser/elaborate/given.h"
#include "parser/elaborate/names.h"

// Whether this is T.name(), with no positional argument.
static bool is_declaration(const Syntax *value) {
    if (value->kind != SYNTAX_CALL || value->call.callee->kind != SYNTAX_ATTRIBUTE)
        return false;
    const Syntax *argument = value->call.arguments.first;
    DType dtype;
    return (!argument || argument->kind == SYNTAX_KEYWORD) &&
           dtype_parse(value->call.callee->named.name, &dtype);
}

static void add_declarations(Elaborator *elaborator, const Syntax *target, const Syntax *value) {
    TextMap *declarations = &elaborator->signature->declarations;
    if (target->kind == SYNTAX_NAME && is_declaration(value) &&
        !text_map_get(declarations, target->text))
        text_map_put(elaborator->arena, declarations, target->text, value);
    if (target->kind != SYNTAX_TUPLE || value->kind != SYNTAX_TUPLE)
        return;
    value = value->items.first;
    for (target = target->items.first; target && value; target = target->next, value = value->next)
        add_declarations(elaborator, target, value);
}

static const Syntax *declaration_of(Elaborator *elaborator, Text name) {
    Signature *signature = elaborator->signature;
    if (!signature->has_declarations) {
        signature->has_declarations = true;
        for (const Syntax *formal = signature->syntax->parameters.first; formal;
             formal = formal->next) {
            const Syntax *annotation = formal->parameter.annotation;
            if (annotation && (annotation->kind == SYNTAX_ATTRIBUTE || is_declaration(annotation)))
                text_map_put(elaborator->arena, &signature->declarations, formal->parameter.name,
                             annotation);
        }
        for (const Syntax *line = signature->syntax->body.first; line; line = line->next)
            if (line->kind == SYNTAX_ASSIGN && !line->assign.annotation)
                add_declarations(elaborator, line->assign.target, line->assign.value);
    }
    return text_map_get(&signature->declarations, name);
}

Type default_size_type(const Elaborator *elaborator) {
    return type_of_dtype(elaborator->dialect == DIALECT_NEXT ? INT32_DTYPE : INT64_DTYPE);
}

void signature_note_outer_size(Elaborator *elaborator, Text name, const Var *size) {
    Signature *signature = elaborator->signature;
    if (signature && signature->is_open && elaborator->dialect == DIALECT_NEXT)
        text_map_put(elaborator->arena, &signature->sizes, name, size);
}

Value signature_size(Elaborator *elaborator, Text name, Span span, Type type) {
    const Value fixed = given_size(elaborator, name, span, type);
    if (fixed.kind != VALUE_ABSENT)
        return fixed;
    Var *var = var_new(elaborator->context, name, type);
    var->span = span;
    if (elaborator->signature)
        text_map_put(elaborator->arena, &elaborator->signature->sizes, name, var);
    return value_of_expr(expr_var(elaborator->context, var));
}

Value signature_declare(Elaborator *elaborator, Text name, Span span, OuterKind outer) {
    Signature *signature = elaborator->signature;
    if (!signature || !signature->is_open || elaborator->expansions > 0 || outer == OUTER_IMPORT ||
        (outer == OUTER_VALUE && !signature->in_quotes))
        return value_of_kind(VALUE_ABSENT);
    const Syntax *declaration = declaration_of(elaborator, name);
    if (!declaration && (!signature->in_quotes || outer != OUTER_UNBOUND || text_is(name, "T")))
        return value_of_kind(VALUE_ABSENT);

    Type type = type_of_dtype(INT32_DTYPE);
    signature->is_open = false;
    const bool typed =
        !declaration || value_to_type(elaborator, evaluate(elaborator, declaration), &type);
    signature->is_open = true;
    const Value size =
        typed ? signature_size(elaborator, name, span, type) : value_of_kind(VALUE_INVALID);
    name_bind(elaborator, name, span, size);
    return size;
}

bool signature_redeclares(Elaborator *elaborator, Text name, Value value) {
    if (!value.is_free || !value_is_expr(value, EXPR_VAR) || !elaborator->signature)
        return false;
    const Var *size = text_map_get(&elaborator->signature->sizes, name);
    const Binding *binding = name_find(elaborator, name);
    if (!size ||
        (binding && !(value_is_expr(binding->value, EXPR_VAR) && binding->value.expr->var == size)))
        return false;
    if (!type_equal(size->type, value.expr->var->type)) {
        refuse(elaborator, value.span, "'%.*s' is declared as %s, and the signature has it as %s",
               TEXT_ARGS(name), dtype_name(value.expr->dtype).text,
               dtype_name(type_dtype(size->type)).text);
        report_note(elaborator->context, size->span, "the signature has it here");
    }
    return true;
}

// The expression is parsed where it stands, between the quotes, so that its errors have a place.
Value signature_quoted_size(Elaborator *elaborator, Value string) {
    Signature *signature = elaborator->signature;
    const Span inside = {string.span.start + 1, string.span.end - 1};
    if (!signature || !signature->is_open || signature->in_quotes) {
        refuse_value(elaborator, string, "an extent");
        return value_of_kind(VALUE_INVALID);
    }
    Text source = elaborator->source;
    Span span = inside;
    if (inside.start > inside.end || !text_equal(text_in(source, inside), string.text)) {
        source = arena_text(elaborator->arena, string.text);
        span = (Span){0, (uint32_t)source.length};
    }
    const Syntax *syntax = syntax_parse_expression(elaborator->context, source, span);
    signature->in_quotes = true;
    Value size = syntax ? evaluate(elaborator, syntax) : value_of_kind(VALUE_INVALID);
    signature->in_quotes = false;
    size.span = string.span;
    return size;
}

void signature_replace_pointer(Elaborator *elaborator, const Var *var, const Buffer *buffer) {
    Context *context = elaborator->context;
    const Expr *data = expr_data(context, buffer);
    if (!type_equal(var->type, expr_type(data)))
        data = op_call(context, op_with_role(OP_REINTERPRET),
                       EXPR_LIST_OF(context, expr_of_type(context, var->type), data));
    rewriter_replace_var(&elaborator->signature->late_changes, var, data);
    elaborator->signature->has_late_changes = true;
}

bool signature_defines(const Elaborator *elaborator, const Var *var) {
    for (const Frame *frame = elaborator->frame; frame; frame = frame->outer) {
        if (frame->kind == FRAME_STATEMENT && frame->header.kind == STMT_FOR &&
            frame->header.loop.var == var)
            return true;
        for (size_t i = 0; i < frame->body.count; i++)
            if (frame->body.items[i]->kind == STMT_BIND && frame->body.items[i]->bind.var == var)
                return true;
    }
    return pointer_map_get(&elaborator->signature->places, var);
}

const Var *signature_thread(Elaborator *elaborator, const Var *var, Text thread) {
    Signature *signature = elaborator->signature;
    const Expr *earlier = pointer_map_get(&signature->late_changes.vars, var);
    if (var->thread.length > 0 || (earlier && earlier->kind == EXPR_VAR))
        return earlier ? earlier->var : var;
    Var *launched = var_new(elaborator->context, var->name, var->type);
    launched->thread = thread;
    rewriter_replace_var(&signature->late_changes, var, expr_var(elaborator->context, launched));
    signature->has_late_changes = true;
    return launched;
}

bool signature_match(Elaborator *elaborator, const Var *handle, const Buffer *buffer) {
    Parameter *parameter = pointer_map_get(&elaborator->signature->places, handle);
    if (!parameter || parameter->kind != PARAMETER_VAR || handle->type.kind != TYPE_POINTER)
        return false;
    *parameter = (Parameter){PARAMETER_BUFFER, .handle = handle->name, .buffer = buffer};
    pointer_map_put(elaborator->arena, &elaborator->signature->places, buffer, parameter);
    signature_replace_pointer(elaborator, handle, buffer);
    return true;
}

bool signature_reshape(Elaborator *elaborator, const Buffer *flat, Buffer *shaped) {
    Signature *signature = elaborator->signature;
    Parameter *parameter = pointer_map_get(&signature->places, flat);
    if (!parameter || parameter->buffer != flat)
        return false;
    shaped->name = flat->name;
    parameter->buffer = shaped;
    Buffer fields = *flat;
    fields.origin = BUFFER_DECLARED;
    fields.data = expr_data(elaborator->context, shaped);
    Buffer *alias = buffer_new(elaborator->context, &fields);
    emit_buffer(elaborator, alias, NULL);
    rewriter_replace_buffer(&signature->late_changes, flat, alias);
    signature->has_late_changes = true;
    return true;
}

static Value make_parameter(Elaborator *elaborator, Text name, Span span, Value annotation,
                            Parameter *parameter);

static Value make_tuple(Elaborator *elaborator, Text name, Span span, ValueList fields,
                        Parameter *parameter) {
    if (!charge(elaborator, fields.count))
        return value_of_kind(VALUE_INVALID);
    Parameter *parts = ARENA_ARRAY(elaborator->arena, Parameter, fields.count);
    Value *values = ARENA_ARRAY(elaborator->arena, Value, fields.count);
    for (size_t i = 0; i < fields.count; i++) {
        const Text leaf = arena_format(elaborator->arena, "%.*s_%zu", TEXT_ARGS(name), i);
        values[i] = make_parameter(elaborator, leaf, span, fields.items[i], &parts[i]);
    }
    *parameter = (Parameter){PARAMETER_TUPLE, .tuple = {name, {parts, fields.count}}};
    return value_of_items(elaborator, VALUE_TUPLE, (ValueList){values, fields.count});
}

static Value make_variable(Elaborator *elaborator, Text name, Span span, Value annotation,
                           Parameter *parameter) {
    Type type = type_of_dtype(VOID_DTYPE);
    if (annotation.kind == VALUE_NONE)
        refuse_value(elaborator, annotation, "a type");
    if (annotation.kind == VALUE_NONE || !value_to_type(elaborator, annotation, &type))
        return value_of_kind(VALUE_INVALID);
    Var *var = var_new(elaborator->context, name, type);
    var->span = span;
    *parameter = (Parameter){PARAMETER_VAR, .var = var};
    const Value fixed = given_size(elaborator, name, span, type);
    return fixed.kind != VALUE_ABSENT ? fixed : value_of_expr(expr_var(elaborator->context, var));
}

static Value make_parameter(Elaborator *elaborator, Text name, Span span, Value annotation,
                            Parameter *parameter) {
    if (annotation.kind == VALUE_PRODUCT)
        return make_tuple(elaborator, name, span, annotation.items, parameter);
    if (annotation.kind != VALUE_BUFFER)
        return make_variable(elaborator, name, span, annotation, parameter);

    // A constant of the file can be the annotation of several parameters.
    Buffer *buffer = arena_copy(elaborator->arena, annotation.buffer, sizeof *buffer);
    buffer->name = name;
    buffer->origin = BUFFER_PARAMETER;
    buffer->span = span;
    buffer->id = elaborator->context->next_id++;
    if (buffer->data && buffer->data->kind == EXPR_VAR)
        signature_replace_pointer(elaborator, buffer->data->var, buffer);
    else if (buffer->data)
        refuse(elaborator, annotation.span,
               "a parameter has its own data, and cannot be given any");
    buffer->data = NULL;
    *parameter = (Parameter){PARAMETER_BUFFER, .buffer = buffer};
    return value_of_buffer(buffer);
}

static Value read_annotation(Elaborator *elaborator, const Syntax *formal, TextMap *seen) {
    const Text name = formal->parameter.name;
    const Syntax *earlier = text_map_get(seen, name);
    text_map_put(elaborator->arena, seen, name, formal);
    if (earlier) {
        refuse(elaborator, formal->span, "there are two parameters called '%.*s'", TEXT_ARGS(name));
        report_note(elaborator->context, earlier->span, "the first is here");
        return value_of_kind(VALUE_INVALID);
    }
    if (formal->parameter.stars != STARS_NONE || formal->parameter.default_value)
        return refuse(elaborator, formal->span, "a kernel's parameter can have no %s",
                      formal->parameter.default_value ? "default" : "*");
    if (!formal->parameter.annotation)
        return refuse(elaborator, formal->span,
                      "the parameter '%.*s' needs a type, such as T.Buffer(...) or T.int32",
                      TEXT_ARGS(name));
    return evaluate(elaborator, formal->parameter.annotation);
}

// A parameter that an earlier one has used as a size is that size.
static Value adopt_size(Elaborator *elaborator, Value value, Parameter *parameter) {
    TextMap *sizes = &elaborator->signature->sizes;
    Var *size = value_is_expr(value, EXPR_VAR) ? text_map_get(sizes, parameter->var->name) : NULL;
    if (!size || !type_equal(size->type, parameter->var->type))
        return value;
    text_map_put(elaborator->arena, sizes, size->name, NULL);
    size->span = parameter->var->span;
    parameter->var = size;
    return value_of_expr(expr_var(elaborator->context, size));
}

static void read_parameters(Elaborator *elaborator, SyntaxList formals) {
    Signature *signature = elaborator->signature;
    Parameter *parameters = arena_zeroed(elaborator->arena, formals.count * sizeof(Parameter));
    signature->function.parameters = (ParameterList){parameters, formals.count};
    TextMap seen = {0};
    for (const Syntax *formal = formals.first; formal; formal = formal->next, parameters++) {
        const Text name = formal->parameter.name;
        const Span span = {formal->span.start, formal->span.start + (uint32_t)name.length};
        elaborator->context->span = formal->span;
        const Value annotation = read_annotation(elaborator, formal, &seen);
        const Value made = make_parameter(elaborator, name, formal->span, annotation, parameters);
        const Value value = adopt_size(elaborator, made, parameters);
        name_bind(elaborator, name, span.end <= formal->span.end ? span : formal->span, value);
        if (value_is_expr(value, EXPR_VAR))
            pointer_map_put(elaborator->arena, &signature->places, parameters->var, parameters);
        else if (value.kind == VALUE_BUFFER)
            pointer_map_put(elaborator->arena, &signature->places, value.buffer, parameters);
    }
}

static void read_flag(Elaborator *elaborator, const Syntax *argument) {
    Function *function = &elaborator->signature->function;
    bool is_checked = true;
    const struct {
        const char *name;
        bool *flag;
    } flags[] = {
        {"private", &function->is_private}, {"s_tir", &function->s_tir},
        {"is_stir", &function->s_tir},      {"persistent", &function->persistent},
        {"check_well_formed", &is_checked},
    };
    if (argument->kind != SYNTAX_KEYWORD) {
        refuse(elaborator, argument->span, "the options of a kernel are given by keyword");
        return;
    }
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (text_is(argument->named.name, flags[i].name)) {
            value_to_bool(elaborator, evaluate(elaborator, argument->named.value), flags[i].flag);
            function->unchecked = function->unchecked || !is_checked;
            return;
        }
    }
    Suggestion suggestion = {.word = argument->named.name};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        suggestion_offer(&suggestion, text_of(flags[i].name));
    refuse(elaborator, argument->span, "a kernel has no option '%.*s'%s",
           TEXT_ARGS(argument->named.name), did_you_mean(elaborator->context, &suggestion));
}

static void read_decorators(Elaborator *elaborator, SyntaxList decorators) {
    Function *function = &elaborator->signature->function;
    const Syntax *own = decorators.last;
    if (!own)
        return;
    if (decorators.first != own)
        note_loss(elaborator, "the decorator", decorators.first->span);
    const Syntax *name = own->kind == SYNTAX_CALL ? own->call.callee : own;
    function->s_tir = elaborator->dialect <= DIALECT_0_24;
    if (elaborator->dialect == DIALECT_NEXT && name->kind == SYNTAX_ATTRIBUTE)
        function->s_tir = evaluate(elaborator, name->named.value).space == SPACE_BLOCKS;
    for (const Syntax *argument = own->kind == SYNTAX_CALL ? own->call.arguments.first : NULL;
         argument; argument = argument->next)
        read_flag(elaborator, argument);
    elaborator->s_tir = function->s_tir;
}

void signature_read(Elaborator *elaborator) {
    Signature *signature = elaborator->signature;
    const SyntaxFunction *syntax = signature->syntax;
    read_decorators(elaborator, syntax->decorators);
    for (const Syntax *formal = syntax->type_parameters.first; formal; formal = formal->next) {
        const Text name = formal->parameter.name;
        Type type = default_size_type(elaborator);
        if (formal->parameter.annotation)
            value_to_type(elaborator, evaluate(elaborator, formal->parameter.annotation), &type);
        name_bind(elaborator, name, formal->span,
                  signature_size(elaborator, name, formal->span, type));
    }
    signature->is_open = true;
    read_parameters(elaborator, syntax->parameters);
    signature->is_open = false;
    if (syntax->returns)
        value_to_type(elaborator, evaluate(elaborator, syntax->returns),
                      &signature->function.result);
}

const Function *signature_finish(Elaborator *elaborator) {
    Signature *signature = elaborator->signature;
    const Function *function = &signature->function;
    if (signature->has_late_changes)
        function = rewrite_function(&signature->late_changes, function);
    if (signature->has_device_entry)
        function = declare_scope_ids(elaborator->context, function);
    return signature->has_named_storage ? allocate_named_storage(elaborator->context, function)
                                        : function;
}
