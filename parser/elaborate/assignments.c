// Assignments. `x = e` means one of four things, by what x and e are: it stores into a scalar,
// names what is new or known at compile time, binds a variable, or makes a new scalar. Up to v0.24
// there were no scalars, and the last was a binding too.
#include "parser/builtins/builtins.h"
#include "parser/elaborate/frames.h"
#include "parser/elaborate/given.h"
#include "parser/elaborate/names.h"
#include "parser/elaborate/objects.h"
#include "parser/elaborate/signature.h"

static bool has_scalars(const Elaborator *elaborator) {
    return elaborator->dialect >= DIALECT_0_26;
}

static bool is_new(Value value) {
    return (value.kind == VALUE_EXPR || value.kind == VALUE_BUFFER) && value.name;
}

// Whether the value is one that a running kernel could hold.
static bool is_operand(Value value) {
    if (value.kind == VALUE_EXPR)
        return !value.name && value.expr->kind <= EXPR_CALL;
    return value_is_number(value) || value.kind == VALUE_STRING;
}

// TVM prints the element of a one-element buffer as the bare name of that buffer.
static bool can_be_stored(Value value) {
    if (value.kind == VALUE_BUFFER)
        return !value.name && buffer_has_one_element(value.buffer);
    return is_operand(value) || value_is_expr(value, EXPR_REGION) || value_is_invalid(value);
}

static bool is_sequence_target(const Syntax *target) {
    return target->kind == SYNTAX_TUPLE || target->kind == SYNTAX_LIST;
}

// The items of a value that is taken apart: those of a T.meta_var are each one again.
static bool items_to_unpack(Elaborator *elaborator, Value value, ValueList *items) {
    if (value.kind == VALUE_META && value_is_sequence(value.items.items[0])) {
        const ValueList inner = value.items.items[0].items;
        Value *wrapped = ARENA_ARRAY(elaborator->arena, Value, inner.count);
        for (size_t i = 0; i < inner.count; i++)
            wrapped[i] = value_around(elaborator, VALUE_META, inner.items[i]);
        *items = (ValueList){wrapped, inner.count};
        return true;
    }
    if (value.kind != VALUE_EXPR && value.kind != VALUE_BUFFER && !value_is_number(value))
        return python_iterate(elaborator, require_known(elaborator, value), items);
    *items = (ValueList){arena_copy(elaborator->arena, &value, sizeof value), 1};
    return true;
}

// The values to give the parts of `target`, of which one with a star takes a list of all that are
// left over. They are invalid if there are too many or too few.
static const Value *unpack(Elaborator *elaborator, const Syntax *target, Value value) {
    const size_t count = target->items.count;
    size_t star = count;
    size_t place = 0;
    for (const Syntax *part = target->items.first; part; part = part->next, place++)
        star = part->kind == SYNTAX_STAR && star == count ? place : star;
    const size_t wanted = count - (star < count);

    ValueList given = {0};
    bool fits = items_to_unpack(elaborator, value, &given);
    if (fits && (star < count ? given.count < wanted : given.count != wanted)) {
        refuse(elaborator, target->span, "there %s %zu name%s here, for %zu value%s",
               wanted == 1 ? "is" : "are", wanted, wanted == 1 ? "" : "s", given.count,
               given.count == 1 ? "" : "s");
        fits = false;
    }
    Value *items = ARENA_ARRAY(elaborator->arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        if (!fits)
            items[i] = value_of_kind(VALUE_INVALID);
        else if (i == star)
            items[i] = value_of_items(elaborator, VALUE_LIST,
                                      given.count > wanted
                                          ? (ValueList){given.items + i, given.count - wanted}
                                          : (ValueList){0});
        else
            items[i] = given.items[i < star ? i : i + given.count - count];
    }
    return items;
}

// The target of a part. Only the first star of a tuple is taken off, so a second is refused.
static const Syntax *unstarred(const Syntax *part, bool *has_star) {
    if (part->kind != SYNTAX_STAR || *has_star)
        return part;
    *has_star = true;
    return part->value;
}

// The new things in a tuple that is called x are x_0, x_1, and so on.
static Value name_items(Elaborator *elaborator, Text name, Value sequence) {
    const size_t count = sequence.items.count;
    if (!charge(elaborator, count))
        return value_of_kind(VALUE_INVALID);
    Value *items = arena_copy(elaborator->arena, sequence.items.items, count * sizeof(Value));
    for (size_t i = 0; i < count; i++) {
        if (!is_new(items[i]))
            continue;
        if (items[i].name->length == 0)
            *items[i].name = arena_format(elaborator->arena, "%.*s_%zu", TEXT_ARGS(name), i);
        items[i].name = NULL;
    }
    sequence.items.items = items;
    return sequence;
}

static Binding *bind_assigned_name(Elaborator *elaborator, const Syntax *target, Value value) {
    if (value_is_sequence(value) && !elaborator->activation->is_python)
        value = name_items(elaborator, target->text, value);
    return name_bind(elaborator, target->text, target->span, value);
}

static void refuse_target(Elaborator *elaborator, const Syntax *target) {
    refuse(elaborator, target->span, "'%s' cannot be assigned to",
           quote_source(elaborator, target->span));
}

void bind_target(Elaborator *elaborator, const Syntax *target, Value value, BindingRole role) {
    if (target->kind == SYNTAX_NAME) {
        if (role != BINDING_COUNTER && elaborator->activation->is_python)
            value = fixed_if_given(elaborator, target->text, value);
        bind_assigned_name(elaborator, target, value)->role = role;
    } else if (is_sequence_target(target)) {
        const Value *items = unpack(elaborator, target, value);
        bool has_star = false;
        for (const Syntax *part = target->items.first; part; part = part->next)
            bind_target(elaborator, unstarred(part, &has_star), *items++, role);
    } else {
        refuse_target(elaborator, target);
    }
}

static Value bind_variable(Elaborator *elaborator, Type type, Value value) {
    Var *var = var_new(elaborator->context, TEXT(""), type);
    emit_binding(elaborator, var, value);
    return value_of_new_var(elaborator, var);
}

// `value` may be absent.
static Value make_scalar(Elaborator *elaborator, DType dtype, Value value) {
    const Value scalar = emit_scalar(elaborator, dtype, TEXT("local"));
    if (value.kind != VALUE_ABSENT && !value_is_invalid(scalar))
        emit_store(elaborator, scalar.expr, value);
    return scalar;
}

// The canonical text gives each name its type, and TVM has no word for some, such as int4.
static void note_unspellable(Elaborator *elaborator, const Expr *value, Span span) {
    if (dtype_is_number(value->dtype) && !dtype_has_script_name(value->dtype))
        note_loss(elaborator, "the type of", span);
}

static Value hold(Elaborator *elaborator, Value value) {
    const Expr *expr = value_to_expr(elaborator, value);
    Value held = value_of_expr(expr);
    note_unspellable(elaborator, expr, value.span);
    held.span = value.span;
    if (has_scalars(elaborator) && dtype_is_number(expr->dtype))
        return make_scalar(elaborator, expr->dtype, held);
    return value_is_invalid(held) ? held : bind_variable(elaborator, expr_type(expr), held);
}

static void name_value_only(Elaborator *elaborator, const Syntax *target, Value value) {
    if (value.kind == VALUE_META)
        value = value.items.items[0];
    else if (!is_new(value) && value.kind != VALUE_MODULE && !value_is_invalid(value))
        note_loss(elaborator, "the name", target->span);
    value = fixed_if_given(elaborator, target->text, value);
    const bool is_free = is_new(value) && value.is_free;
    bind_assigned_name(elaborator, target, value)->awaits_use = is_free;
}

// Up to v0.24 an assignment to a name of an outer block made a new name, and left that one as it
// was.
static void check_shadowing(Elaborator *elaborator, const Syntax *target, const Binding *earlier) {
    const bool would_store = earlier->role == BINDING_HELD ? earlier->level < elaborator->level
                                                           : value_buffer(earlier->value) != NULL;
    if (!would_store || !elaborator->definition)
        return;
    const char *dialect = dialect_name(elaborator->dialect);
    if (elaborator->definition->dialect_is_guessed)
        refuse(
            elaborator, target->span,
            "this changes '%.*s' since TVM 0.26, and makes a new '%.*s' in %s, of which the file "
            "has signs; choose with --dialect=0.26 or --dialect=%s",
            TEXT_ARGS(target->text), TEXT_ARGS(target->text), dialect, dialect);
    else if (earlier->role == BINDING_HELD && earlier->used_by.start == elaborator->statement.start)
        report_warning(elaborator->context, target->span,
                       "in dialect %s this makes a new '%.*s', and the outer one keeps its value",
                       dialect, TEXT_ARGS(target->text));
}

static void assign_name(Elaborator *elaborator, const Syntax *target, Value value) {
    const Binding *earlier = name_find(elaborator, target->text);
    const Buffer *scalar = earlier && has_scalars(elaborator) ? value_buffer(earlier->value) : NULL;
    if (value.kind == VALUE_OPENING) {
        frames_open(elaborator, value.opening);
        bind_assigned_name(elaborator, target, value.opening->target);
    } else if (scalar && can_be_stored(value)) {
        elaborator->context->span = target->span;
        emit_store(elaborator, load_first(elaborator, scalar), value);
    } else if (is_new(value) && signature_redeclares(elaborator, target->text, value)) {
        return;
    } else if (!is_operand(value)) {
        name_value_only(elaborator, target, value);
    } else if (earlier && earlier->role == BINDING_COUNTER && has_scalars(elaborator)) {
        refuse(elaborator, target->span, "'%.*s' counts a loop, and cannot be assigned to",
               TEXT_ARGS(target->text));
        report_note(elaborator->context, earlier->span, "the loop is here");
    } else {
        if (earlier && !has_scalars(elaborator))
            check_shadowing(elaborator, target, earlier);
        bind_assigned_name(elaborator, target, hold(elaborator, value))->role = BINDING_HELD;
    }
}

static const Expr *store_target(Elaborator *elaborator, const Syntax *target) {
    Context *context = elaborator->context;
    const Value base = evaluate(elaborator, target->subscript.value);
    const Value index = evaluate(elaborator, target->subscript.index);
    const Buffer *buffer = value_buffer(base);
    if (!buffer) {
        refuse_value(elaborator, base, "a buffer to store into");
        return expr_invalid(context);
    }
    const Span outer = context->span;
    context->span = place_of(elaborator, target);
    const Expr *place = load_at(elaborator, buffer, index, NULL);
    context->span = outer;
    return place;
}

// Python reads every value before it assigns any, which stores one by one would not. So, as in
// TVM, the names are always new ones, and nothing is stored.
static void assign_parts(Elaborator *elaborator, const Syntax *target, Value value) {
    const Value *item = unpack(elaborator, target, value);
    bool has_star = false;
    for (const Syntax *each = target->items.first; each; each = each->next, item++) {
        const Syntax *part = unstarred(each, &has_star);
        if (is_sequence_target(part))
            assign_parts(elaborator, part, *item);
        else if (part->kind == SYNTAX_STAR)
            refuse_target(elaborator, part);
        else if (part->kind != SYNTAX_NAME)
            refuse(elaborator, part->span, "a store cannot be part of a tuple assignment");
        else if (is_operand(*item))
            bind_assigned_name(elaborator, part, hold(elaborator, *item))->role = BINDING_HELD;
        else
            assign_name(elaborator, part, *item);
    }
}

static void assign(Elaborator *elaborator, const Syntax *target, Value value) {
    if (target->kind == SYNTAX_SUBSCRIPT) {
        emit_store(elaborator, store_target(elaborator, target), value);
    } else if (target->kind == SYNTAX_NAME) {
        assign_name(elaborator, target, value);
    } else if (is_sequence_target(target)) {
        assign_parts(elaborator, target, value);
    } else {
        refuse_target(elaborator, target);
    }
}

static Value define_let(Elaborator *elaborator, Value annotation, Value value) {
    if (value.kind == VALUE_ABSENT)
        return refuse(elaborator, annotation.span, "a binding needs a value");
    if (annotation.kind == VALUE_PATH && text_is(annotation.text, "let")) {
        const Expr *expr = value_to_expr(elaborator, value);
        note_unspellable(elaborator, expr, value.span);
        return expr_is_invalid(expr)
                   ? value_of_expr(expr)
                   : bind_variable(elaborator, expr_type(expr), value_of_expr(expr));
    }
    Type type = type_of_dtype(VOID_DTYPE);
    if (!value_to_type(elaborator,
                       annotation.kind == VALUE_LET ? annotation.items.items[0] : annotation,
                       &type))
        return value_of_kind(VALUE_INVALID);
    return bind_variable(elaborator, type, value);
}

static Value define_annotated(Elaborator *elaborator, Value annotation, Value value) {
    if (annotation.kind == VALUE_ARRAY && value.kind != VALUE_ABSENT)
        return refuse(elaborator, value.span, "a local array cannot be given a value");
    if (annotation.kind == VALUE_ARRAY)
        return emit_local_array(elaborator, annotation.items.items[0], annotation.items.items[1]);
    if (annotation.kind == VALUE_LET ||
        (annotation.kind == VALUE_PATH && text_is(annotation.text, "let")))
        return define_let(elaborator, annotation, value);
    if (value.kind == VALUE_BUFFER && value.name)
        return value;
    Type type = type_of_dtype(VOID_DTYPE);
    if (!value_to_type(elaborator, annotation, &type))
        return value_of_kind(VALUE_INVALID);
    if (type.kind == TYPE_SCALAR && (has_scalars(elaborator) || value.kind == VALUE_ABSENT))
        return make_scalar(elaborator, type.dtype, value);
    return define_let(elaborator, annotation, value);
}

void elaborate_assignment(Elaborator *elaborator, const Syntax *syntax) {
    const Syntax *target = syntax->assign.target;
    const Syntax *source = syntax->assign.value;
    if (source && source->kind == SYNTAX_ASSIGN) {
        refuse(elaborator, syntax->span, "a kernel assigns to one target at a time");
        for (; syntax->kind == SYNTAX_ASSIGN; syntax = syntax->assign.value)
            if (syntax->assign.target->kind == SYNTAX_NAME)
                bind_assigned_name(elaborator, syntax->assign.target, value_of_kind(VALUE_INVALID));
        return;
    }
    const Value value = source ? evaluate(elaborator, source) : value_of_kind(VALUE_ABSENT);
    if (!syntax->assign.annotation) {
        assign(elaborator, target, value);
    } else if (target->kind == SYNTAX_NAME) {
        const Value annotation = evaluate(elaborator, syntax->assign.annotation);
        bind_assigned_name(elaborator, target, define_annotated(elaborator, annotation, value))
            ->role = BINDING_HELD;
    } else {
        refuse(elaborator, target->span, "only a name can have an annotation");
    }
}

void elaborate_augmented(Elaborator *elaborator, const Syntax *syntax) {
    const Syntax *target = syntax->operation.left;
    const Value before = evaluate(elaborator, target);
    Value after = apply_binary(elaborator, syntax->operation.operator, before,
                               evaluate(elaborator, syntax->operation.right));
    after.span = syntax->span;
    if (!value_is_invalid(before))
        assign(elaborator, target, after);
}
