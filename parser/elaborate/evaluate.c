// Python's expressions, each evaluated to a Value.
#include "ir/fold.h"
#include "parser/builtins/builtins.h"
#include "parser/builtins/python.h"
#include "parser/elaborate/closures.h"
#include "parser/elaborate/given.h"
#include "parser/elaborate/names.h"
#include "parser/elaborate/objects.h"
#include "parser/elaborate/outer.h"

// A literal past int64 is what TVM's reader makes of it: a call, on its two halves.
static Value evaluate_integer(Elaborator *elaborator, uint64_t integer) {
    if (integer <= INT64_MAX)
        return value_of_integer((int64_t)integer);
    return value_of_expr(large_unsigned(elaborator->context, integer));
}

static bool spread(Elaborator *elaborator, ValueVector *values, Value sequence) {
    ValueList items = {0};
    if (!python_iterate(elaborator, sequence, &items))
        return false;
    for (size_t i = 0; i < items.count; i++)
        VECTOR_PUSH(elaborator->arena, values, items.items[i]);
    return true;
}

typedef Value Evaluation(Elaborator *elaborator, const Syntax *syntax);

static bool append_with(Elaborator *elaborator, Evaluation *evaluation, ValueVector *values,
                        const Syntax *item) {
    if (item->kind == SYNTAX_STAR)
        return spread(elaborator, values, evaluate(elaborator, item->value));
    const Value value = evaluation(elaborator, item);
    VECTOR_PUSH(elaborator->arena, values, value);
    return !value_is_invalid(value);
}

static bool append_item(Elaborator *elaborator, ValueVector *values, const Syntax *item) {
    return append_with(elaborator, evaluate, values, item);
}

static ValueVector room_for(Elaborator *elaborator, size_t count) {
    return (ValueVector){ARENA_ARRAY(elaborator->arena, Value, count), 0, count};
}

static Value evaluate_sequence(Elaborator *elaborator, ValueKind kind, SyntaxList items) {
    ValueVector values = room_for(elaborator, items.count);
    bool valid = true;
    for (const Syntax *item = items.first; item; item = item->next)
        valid = append_item(elaborator, &values, item) && valid;
    return valid ? value_of_items(elaborator, kind, LIST_OF(ValueList, values))
                 : value_of_kind(VALUE_INVALID);
}

static bool evaluate_mapping(Elaborator *elaborator, const Syntax *syntax, ValueList *items) {
    const Value value = evaluate(elaborator, syntax);
    if (value.kind != VALUE_DICT)
        return refuse_value(elaborator, value, "a dictionary after **");
    *items = dict_entries(elaborator, value);
    return !elaborator->abandoned;
}

static Value evaluate_dict(Elaborator *elaborator, SyntaxList entries) {
    ValueVector values = room_for(elaborator, 2 * entries.count);
    for (const Syntax *entry = entries.first; entry; entry = entry->next) {
        ValueList merged = {0};
        if (entry->kind == SYNTAX_PAIR) {
            append_item(elaborator, &values, entry->pair.first);
            append_item(elaborator, &values, entry->pair.second);
        } else if (!evaluate_mapping(elaborator, entry->value, &merged)) {
            return value_of_kind(VALUE_INVALID);
        }
        for (size_t i = 0; i < merged.count; i++)
            VECTOR_PUSH(elaborator->arena, &values, merged.items[i]);
    }
    return value_of_items(elaborator, VALUE_DICT, LIST_OF(ValueList, values));
}

static Value evaluate_slice(Elaborator *elaborator, const Syntax *syntax) {
    const Syntax *const parts[] = {syntax->slice.start, syntax->slice.stop, syntax->slice.step};
    Value *items = ARENA_ARRAY(elaborator->arena, Value, COUNT_OF(parts));
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        items[i] = parts[i] ? evaluate(elaborator, parts[i]) : value_of_kind(VALUE_NONE);
    return value_of_items(elaborator, VALUE_SLICE, (ValueList){items, COUNT_OF(parts)});
}

static Span attribute_span(const Syntax *attribute) {
    const uint32_t length = (uint32_t)attribute->named.name.length;
    const Span whole = attribute->span;
    return whole.end - whole.start > length ? (Span){whole.end - length, whole.end} : whole;
}

static Value member_of(Elaborator *elaborator, Value base, const Syntax *attribute) {
    const Text name = attribute->named.name;
    if (base.kind == VALUE_PATH)
        return path_member(elaborator, base, name);
    if (base.kind == VALUE_MODULE)
        return module_member(elaborator, base.module, name, attribute_span(attribute));
    if (base.kind == VALUE_UNKNOWN)
        return unknown_member(elaborator, base, name);
    const Value member = value_is_invalid(base) ? base : python_attribute(elaborator, base, name);
    if (member.kind != VALUE_ABSENT) {
        note_loss(elaborator, "the attribute", attribute->span);
        return member;
    }
    return read_attribute(elaborator, base, name, attribute_span(attribute));
}

static bool append_keywords(Elaborator *elaborator, Evaluation *evaluation, KeywordVector *keywords,
                            const Syntax *syntax) {
    if (syntax->kind == SYNTAX_KEYWORD) {
        const Text name = syntax->named.name;
        const Span span = {syntax->span.start, syntax->span.start + (uint32_t)name.length};
        const Value value = evaluation(elaborator, syntax->named.value);
        VECTOR_PUSH(elaborator->arena, keywords,
                    (Keyword){name, span.end < syntax->span.end ? span : syntax->span, value});
        return !value_is_invalid(value);
    }
    ValueList items = {0};
    if (!evaluate_mapping(elaborator, syntax->value, &items))
        return false;
    for (size_t i = 0; i < items.count; i += 2) {
        if (items.items[i].kind != VALUE_STRING)
            return refuse_value(elaborator, items.items[i], "a string as the key");
        VECTOR_PUSH(elaborator->arena, keywords,
                    (Keyword){items.items[i].text, syntax->span, items.items[i + 1]});
    }
    return true;
}

static bool evaluate_arguments(Elaborator *elaborator, Evaluation *evaluation, SyntaxList arguments,
                               Call *call) {
    ValueVector positional = room_for(elaborator, arguments.count);
    KeywordVector keywords = {0};
    bool valid = true;
    for (const Syntax *argument = arguments.first; argument; argument = argument->next) {
        if (argument->kind == SYNTAX_KEYWORD || argument->kind == SYNTAX_DOUBLE_STAR)
            valid = append_keywords(elaborator, evaluation, &keywords, argument) && valid;
        else
            valid = append_with(elaborator, evaluation, &positional, argument) && valid;
    }
    call->positional = LIST_OF(ValueList, positional);
    call->keywords = LIST_OF(KeywordList, keywords);
    return valid;
}

// Gives what is called, or for a method VALUE_ABSENT, with the receiver and the name in `call`.
static Value evaluate_callee(Elaborator *elaborator, const Syntax *callee, Call *call) {
    if (callee->kind != SYNTAX_ATTRIBUTE)
        return evaluate(elaborator, callee);
    const Value base = evaluate(elaborator, callee->named.value);
    if (base.kind == VALUE_PATH || base.kind == VALUE_MODULE || value_is_invalid(base))
        return require_known(elaborator, member_of(elaborator, base, callee));
    call->receiver = base;
    call->name = callee->named.name;
    return value_of_kind(VALUE_ABSENT);
}

// A call that cannot be made is still looked into, in silence, for what it needs from -D.
static Value look_into_call(Elaborator *elaborator, const Syntax *syntax, Value callee,
                            Call *call) {
    const Attempt attempt = attempt_begin(elaborator);
    if (elaborator->missing.uses > 0 && callee.kind == VALUE_CLOSURE)
        call_value(elaborator, callee, call);
    else if (elaborator->missing.uses > 0 && value_is_invalid(callee))
        evaluate_arguments(elaborator, evaluate_lazily, syntax->call.arguments, call);
    attempt_retract(elaborator, attempt);
    return value_of_kind(VALUE_INVALID);
}

// Nearly every call is written T.name(...), and needs no value for what it calls.
static bool calls_script(const Elaborator *elaborator, const Syntax *callee) {
    return callee->kind == SYNTAX_ATTRIBUTE && callee->named.value->kind == SYNTAX_NAME &&
           name_is_script(elaborator, callee->named.value->text);
}

static Value evaluate_call(Elaborator *elaborator, const Syntax *syntax) {
    Call call = {.callee = syntax->call.callee->span, .span = syntax->span};
    if (calls_script(elaborator, syntax->call.callee)) {
        call.name = syntax->call.callee->named.name;
        if (!evaluate_arguments(elaborator, evaluate, syntax->call.arguments, &call))
            return value_of_kind(VALUE_INVALID);
        return call_in_script(elaborator, SPACE_SCRIPT, &call);
    }
    Value callee = evaluate_callee(elaborator, syntax->call.callee, &call);
    callee.span = call.callee;
    if (value_is_invalid(callee) ||
        !evaluate_arguments(elaborator, callee.kind == VALUE_CLOSURE ? evaluate_lazily : evaluate,
                            syntax->call.arguments, &call))
        return look_into_call(elaborator, syntax, callee, &call);
    if (callee.kind == VALUE_PATH)
        return call_path(elaborator, callee, &call);
    if (callee.kind != VALUE_ABSENT)
        return call_value(elaborator, callee, &call);
    const Value result = call_python_method(elaborator, &call);
    return result.kind != VALUE_ABSENT ? result : call_method(elaborator, &call);
}

static Value evaluate_subscript(Elaborator *elaborator, const Syntax *syntax) {
    const Value base = evaluate(elaborator, syntax->subscript.value);
    const Value index = evaluate(elaborator, syntax->subscript.index);
    if (value_is_invalid(base) || value_is_invalid(index))
        return value_of_kind(VALUE_INVALID);
    return apply_subscript(elaborator, base, index);
}

static Value evaluate_unary(Elaborator *elaborator, const Syntax *syntax) {
    const Syntax *operand = syntax->operation.left;
    const Operator operation = syntax->operation.operator;
    if (operation == OPERATOR_NEGATE && operand->kind == SYNTAX_INTEGER &&
        operand->integer == (uint64_t)INT64_MAX + 1)
        return value_of_integer(INT64_MIN);
    return apply_unary(elaborator, operation, evaluate(elaborator, operand));
}

// Whether the left operand of `and` or `or` settles which operand is the result. TVMScript builds a
// node from a number and IR, and from True and IR, where Python would choose.
static bool is_settled(const Elaborator *elaborator, Operator operation, Value left,
                       bool *by_left) {
    bool truth;
    if ((operation != OPERATOR_AND && operation != OPERATOR_OR) || !known_truth(left, &truth))
        return false;
    *by_left = truth == (operation == OPERATOR_OR);
    return *by_left || elaborator->activation->is_python || !value_is_number(left);
}

static Value evaluate_binary(Elaborator *elaborator, const Syntax *syntax) {
    const Operator operation = syntax->operation.operator;
    const Syntax *right = syntax->operation.right;
    const Value left = evaluate(elaborator, syntax->operation.left);
    bool by_left = false;
    if (is_settled(elaborator, operation, left, &by_left)) {
        note_loss(elaborator, "the compile-time choice", syntax->span);
        return by_left ? left : evaluate(elaborator, right);
    }
    // A set has no order, so it is of use only here.
    if (right->kind == SYNTAX_SET && (operation == OPERATOR_IN || operation == OPERATOR_NOT_IN))
        return apply_binary(elaborator, operation, left,
                            evaluate_sequence(elaborator, VALUE_TUPLE, right->items));
    return apply_binary(elaborator, operation, left, evaluate(elaborator, right));
}

// a < b < c is a < b and b < c, with b evaluated once. `last` is left with the last operand.
static Value evaluate_chain(Elaborator *elaborator, const Syntax *syntax, Value *last) {
    const Syntax *before = syntax->operation.left;
    const Value earlier = syntax->kind == SYNTAX_CHAIN ? evaluate_chain(elaborator, before, last)
                                                       : value_of_kind(VALUE_ABSENT);
    if (earlier.kind == VALUE_BOOL && !earlier.integer)
        return earlier;
    const Value left = syntax->kind == SYNTAX_CHAIN ? *last : evaluate(elaborator, before);
    *last = evaluate(elaborator, syntax->operation.right);
    const Value comparison = apply_binary(elaborator, syntax->operation.operator, left, *last);
    if (earlier.kind == VALUE_ABSENT)
        return comparison;
    return apply_binary(elaborator, OPERATOR_AND, earlier, comparison);
}

// Neither side is at fault if it would not be taken.
static Value look_into_choice(Elaborator *elaborator, const Syntax *syntax) {
    const Attempt attempt = attempt_begin(elaborator);
    evaluate(elaborator, syntax->conditional.if_true);
    evaluate(elaborator, syntax->conditional.if_false);
    attempt_retract(elaborator, attempt);
    return value_of_kind(VALUE_INVALID);
}

static Value evaluate_conditional(Elaborator *elaborator, const Syntax *syntax) {
    const Value condition = evaluate(elaborator, syntax->conditional.condition);
    bool truth;
    if (value_is_invalid(condition))
        return look_into_choice(elaborator, syntax);
    if (known_truth(condition, &truth) ||
        (elaborator->activation->is_python && value_is_expr(condition, EXPR_INT) &&
         value_to_truth(elaborator, condition, &truth))) {
        note_loss(elaborator, "the compile-time choice", syntax->span);
        return evaluate(elaborator,
                        truth ? syntax->conditional.if_true : syntax->conditional.if_false);
    }
    const Expr *test = value_to_expr(elaborator, condition);
    const Expr *if_true =
        value_to_expr(elaborator, evaluate(elaborator, syntax->conditional.if_true));
    const Expr *if_false =
        value_to_expr(elaborator, evaluate(elaborator, syntax->conditional.if_false));
    return value_of_expr(fold_if_then_else(elaborator->context, test, if_true, if_false));
}

// Goes through `clause` and those after it. Returns false if the comprehension cannot go on.
static bool comprehend(Elaborator *elaborator, const Syntax *element, const Syntax *clause,
                       ValueVector *results) {
    if (!clause && element->kind != SYNTAX_PAIR)
        return append_item(elaborator, results, element);
    if (!clause)
        return append_item(elaborator, results, element->pair.first) &&
               append_item(elaborator, results, element->pair.second);
    if (clause->kind != SYNTAX_PAIR) {
        bool wanted = true;
        const bool is_known = value_to_truth(elaborator, evaluate(elaborator, clause), &wanted);
        return (!wanted || comprehend(elaborator, element, clause->next, results)) && is_known;
    }
    const Value invalid = value_of_kind(VALUE_INVALID);
    ValueList source = {&invalid, 1};
    const bool is_known =
        python_iterate(elaborator, evaluate(elaborator, clause->pair.second), &source);
    bool valid = true;
    for (size_t i = 0; valid && i < source.count; i++) {
        bind_target(elaborator, clause->pair.first, source.items[i], BINDING_PLAIN);
        valid = comprehend(elaborator, element, clause->next, results);
    }
    return valid && is_known;
}

static Value evaluate_comprehension(Elaborator *elaborator, const Syntax *syntax) {
    note_loss(elaborator, "the comprehension", syntax->span);
    if (!expansion_begin(elaborator))
        return value_of_kind(VALUE_INVALID);
    const Syntax *element = syntax->comprehension.element;
    ValueVector results = {0};
    activation_enter(elaborator, activation_within(elaborator));
    const bool valid = comprehend(elaborator, element, syntax->comprehension.clauses, &results);
    activation_leave(elaborator);
    expansion_end(elaborator);
    if (!valid)
        return value_of_kind(VALUE_INVALID);
    Value value = value_of_items(elaborator, element->kind == SYNTAX_PAIR ? VALUE_DICT : VALUE_LIST,
                                 LIST_OF(ValueList, results));
    value.is_iterator = syntax->comprehension.is_generator;
    return value;
}

static Value evaluate_join(Elaborator *elaborator, const Syntax *syntax) {
    note_loss(elaborator, "the f-string", syntax->span);
    ValueVector parts = room_for(elaborator, syntax->items.count);
    for (const Syntax *part = syntax->items.first; part; part = part->next)
        VECTOR_PUSH(elaborator->arena, &parts,
                    value_to_string(elaborator, evaluate(elaborator, part)));
    return join_strings(elaborator, LIST_OF(ValueList, parts), TEXT(""));
}

static Value evaluate_node(Elaborator *elaborator, const Syntax *syntax) {
    Value last;
    switch (syntax->kind) {
    case SYNTAX_NAME:
        return name_value(elaborator, syntax->text, syntax->span);
    case SYNTAX_INTEGER:
        return evaluate_integer(elaborator, syntax->integer);
    case SYNTAX_FLOAT:
        return value_of_real(syntax->real);
    case SYNTAX_STRING:
        return value_of_text(syntax->text);
    case SYNTAX_JOIN:
        return evaluate_join(elaborator, syntax);
    case SYNTAX_TRUE:
    case SYNTAX_FALSE:
        return value_of_bool(syntax->kind == SYNTAX_TRUE);
    case SYNTAX_NONE:
        return value_of_kind(VALUE_NONE);
    case SYNTAX_TUPLE:
        return evaluate_sequence(elaborator, VALUE_TUPLE, syntax->items);
    case SYNTAX_LIST:
        return evaluate_sequence(elaborator, VALUE_LIST, syntax->items);
    case SYNTAX_DICT:
        return evaluate_dict(elaborator, syntax->items);
    case SYNTAX_ATTRIBUTE:
        return member_of(elaborator, evaluate_lazily(elaborator, syntax->named.value), syntax);
    case SYNTAX_CALL:
        return evaluate_call(elaborator, syntax);
    case SYNTAX_SUBSCRIPT:
        return evaluate_subscript(elaborator, syntax);
    case SYNTAX_SLICE:
        return evaluate_slice(elaborator, syntax);
    case SYNTAX_UNARY:
        return evaluate_unary(elaborator, syntax);
    case SYNTAX_BINARY:
        return evaluate_binary(elaborator, syntax);
    case SYNTAX_CHAIN:
        return evaluate_chain(elaborator, syntax, &last);
    case SYNTAX_CONDITIONAL:
        return evaluate_conditional(elaborator, syntax);
    case SYNTAX_LAMBDA:
        return closure_of(elaborator, syntax);
    case SYNTAX_COMPREHENSION:
        return evaluate_comprehension(elaborator, syntax);
    case SYNTAX_SET:
        return refuse_without_python(elaborator, syntax->span, "a set");
    case SYNTAX_UNSUPPORTED:
        return refuse_without_python(elaborator, syntax->span, "%.*s", TEXT_ARGS(syntax->text));
    case SYNTAX_ERROR:
        return value_of_kind(VALUE_INVALID);
    case SYNTAX_PART_KINDS:
    case SYNTAX_STATEMENT_KINDS:
        break;
    }
    return refuse(elaborator, syntax->span, "'%s' cannot stand here",
                  quote_source(elaborator, syntax->span));
}

Span place_of(const Elaborator *elaborator, const Syntax *syntax) {
    const Document *document = elaborator->activation->document;
    return document != elaborator->document && elaborator->statement.end > 0 ? elaborator->statement
                                                                             : syntax->span;
}

Value evaluate_lazily(Elaborator *elaborator, const Syntax *syntax) {
    Context *context = elaborator->context;
    const Span outer = context->span;
    const Span span = context->span = place_of(elaborator, syntax);
    const bool goes_on =
        descend(elaborator, 1) && (elaborator->expansions == 0 || charge(elaborator, 1));
    Value value = goes_on ? evaluate_node(elaborator, syntax) : value_of_kind(VALUE_INVALID);
    elaborator->depth--;
    context->span = outer;
    value.span = span;
    return value;
}

Value evaluate(Elaborator *elaborator, const Syntax *syntax) {
    const Value value = evaluate_lazily(elaborator, syntax);
    return value.kind == VALUE_UNKNOWN ? require_known(elaborator, value) : value;
}
