#include "parser/elaborate/closures.h"

#include "ir/support/limits.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/given.h"
#include "parser/elaborate/interpret.h"
#include "parser/elaborate/names.h"

// What a call leaves in the arena, for its scope and its arguments, counts against the limit.
enum { NODES_PER_CALL = 16, NODES_PER_CLOSURE = 32 };

typedef enum {
    CLOSURE_LAMBDA,
    CLOSURE_MACRO,  // a T.inline or a T.macro, whose body is TVMScript
    CLOSURE_PYTHON, // a function with no decorator
    CLOSURE_OPAQUE, // one with any other
    CLOSURE_PARTIAL,
} ClosureKind;

struct Closure {
    ClosureKind kind;
    const Syntax *syntax;
    SyntaxList parameters;
    const Value *defaults; // for each parameter, or VALUE_ABSENT
    Activation activation;
    bool sees_caller; // T.macro(hygienic=False)
    size_t calls;
    int running;
    Call partial; // its receiver is the function
};

static Value *evaluate_defaults(Elaborator *elaborator, SyntaxList parameters) {
    Value *defaults = ARENA_ARRAY(elaborator->arena, Value, parameters.count);
    size_t i = 0;
    for (const Syntax *formal = parameters.first; formal; formal = formal->next) {
        const Syntax *given = formal->parameter.default_value;
        defaults[i++] = given ? evaluate_lazily(elaborator, given) : value_of_kind(VALUE_ABSENT);
    }
    return defaults;
}

static ClosureKind read_decorators(Elaborator *elaborator, Closure *closure) {
    const SyntaxList decorators = closure->syntax->function->decorators;
    if (decorators.count != 1)
        return decorators.count == 0 && elaborator->activation->is_python ? CLOSURE_PYTHON
                                                                          : CLOSURE_OPAQUE;
    const Syntax *decorator = decorators.first;
    const bool is_called = decorator->kind == SYNTAX_CALL;
    const Value path = evaluate_lazily(elaborator, is_called ? decorator->call.callee : decorator);
    for (const Syntax *argument = is_called ? decorator->call.arguments.first : NULL; argument;
         argument = argument->next)
        if (argument->kind == SYNTAX_KEYWORD && text_is(argument->named.name, "hygienic"))
            closure->sees_caller = argument->named.value->kind == SYNTAX_FALSE;
    const bool is_macro = path.kind == VALUE_PATH && path.space == SPACE_SCRIPT &&
                          (text_is(path.text, "inline") || text_is(path.text, "macro"));
    return is_macro ? CLOSURE_MACRO : CLOSURE_OPAQUE;
}

static Value refuse_opaque(Elaborator *elaborator, const Closure *closure, Span span) {
    return refuse_without_python(elaborator, span, "'%.*s', which is no T.inline or T.macro,",
                                 TEXT_ARGS(closure->syntax->function->name));
}

Value closure_of(Elaborator *elaborator, const Syntax *syntax) {
    Activation *definer = elaborator->activation;
    const bool is_lambda = syntax->kind == SYNTAX_LAMBDA;
    Closure *closure = ARENA_NEW(elaborator->arena, Closure);
    closure->syntax = syntax;
    closure->kind = is_lambda ? CLOSURE_LAMBDA : read_decorators(elaborator, closure);
    closure->parameters = is_lambda ? syntax->lambda.parameters : syntax->function->parameters;
    if (closure->kind == CLOSURE_OPAQUE && !definer->is_python)
        return refuse_opaque(elaborator, closure, syntax->function->name_span);
    if (closure->kind != CLOSURE_OPAQUE)
        closure->defaults = evaluate_defaults(elaborator, closure->parameters);
    if (!is_lambda)
        note_loss(elaborator, "the macro", syntax->function->name_span);

    closure->activation = activation_within(elaborator);
    closure->activation.returns_value = true;
    closure->activation.is_python &= closure->kind != CLOSURE_MACRO;
    closure->activation.viewpoint.runs_later |= definer->is_python;
    for (Activation *outer = definer; outer && !outer->is_kept; outer = outer->definer)
        outer->is_kept = true;
    if (!charge(elaborator, NODES_PER_CLOSURE))
        return value_of_kind(VALUE_INVALID);
    return (Value){.kind = VALUE_CLOSURE, .closure = closure};
}

Value closure_of_partial(Elaborator *elaborator, const Call *call) {
    const Closure closure = {CLOSURE_PARTIAL, .partial = *call};
    return (Value){.kind = VALUE_CLOSURE,
                   .closure = arena_copy(elaborator->arena, &closure, sizeof closure)};
}

static Value options_of(Elaborator *elaborator, KeywordList keywords) {
    Value *items = ARENA_ARRAY(elaborator->arena, Value, 2 * keywords.count);
    for (size_t i = 0; i < keywords.count; i++) {
        items[2 * i] = value_of_text(keywords.items[i].name);
        items[2 * i + 1] = require_known(elaborator, keywords.items[i].value);
    }
    return value_of_items(elaborator, VALUE_DICT, (ValueList){items, 2 * keywords.count});
}

// Takes from what is left of the call the argument for one parameter.
static Value take_argument(Elaborator *elaborator, const Syntax *formal, Call *left) {
    Value value;
    if (formal->parameter.stars == STARS_ONE) {
        const ValueList rest = left->positional;
        Value *items = ARENA_ARRAY(elaborator->arena, Value, rest.count);
        for (size_t i = 0; i < rest.count; i++)
            items[i] = require_known(elaborator, rest.items[i]);
        value = value_of_items(elaborator, VALUE_TUPLE, (ValueList){items, rest.count});
        left->positional.count = 0;
    } else if (formal->parameter.stars == STARS_TWO) {
        value = options_of(elaborator, left->keywords);
        left->keywords.count = 0;
    } else if (left->positional.count > 0) {
        value = *left->positional.items++;
        left->positional.count--;
    } else {
        value = take_keyword(elaborator, left,
                             arena_text(elaborator->arena, formal->parameter.name).bytes);
    }
    return value;
}

static bool bind_parameters(Elaborator *elaborator, const Closure *closure, const Call *call) {
    Call left = *call;
    size_t i = 0;
    for (const Syntax *formal = closure->parameters.first; formal; formal = formal->next, i++) {
        Value value = take_argument(elaborator, formal, &left);
        if (value.kind == VALUE_ABSENT)
            value = closure->defaults[i];
        if (value.kind == VALUE_ABSENT) {
            refuse(elaborator, call->span, "%s needs the argument '%.*s'",
                   quote_source(elaborator, call->callee), TEXT_ARGS(formal->parameter.name));
            return false;
        }
        name_bind(elaborator, formal->parameter.name, formal->span, value);
    }
    if (left.positional.count > 0)
        refuse(elaborator, call->span, "%s is given %zu more than the arguments that it takes",
               quote_source(elaborator, call->callee), left.positional.count);
    else if (left.keywords.count > 0)
        refuse(elaborator, left.keywords.items[0].name_span, "%s has no parameter '%.*s' to fill",
               quote_source(elaborator, call->callee), TEXT_ARGS(left.keywords.items[0].name));
    return left.positional.count == 0 && left.keywords.count == 0;
}

static Value run_body(Elaborator *elaborator, Closure *closure, const Call *call) {
    if (closure->kind == CLOSURE_LAMBDA)
        return evaluate(elaborator, closure->syntax->lambda.body);
    const Syntax *body = closure->syntax->function->body.first;
    const bool is_macro = closure->kind == CLOSURE_MACRO;
    const size_t errors = error_count(elaborator->context);
    const size_t missing = elaborator->missing.uses;
    const size_t outer_number = elaborator->block_number;
    elaborator->block_number = is_macro ? closure->calls++ : outer_number;
    const Value result =
        is_macro ? elaborate_statements(elaborator, body) : interpret(elaborator, body);
    elaborator->block_number = outer_number;
    if (error_count(elaborator->context) > errors) {
        elaborator->needs_python = elaborator->needs_python || !is_macro;
        const Activation *code = elaborator->activation;
        if (code->document != elaborator->document && !elaborator->abandoned)
            report_note(elaborator->context, call->span, "in the imported function '%.*s'",
                        TEXT_ARGS(closure->syntax->function->name));
        else if (elaborator->expansions == 1 && !elaborator->abandoned)
            report_note(elaborator->context, call->callee,
                        is_macro ? "in the expansion of this macro" : "in this call");
    } else if (!is_macro || elaborator->missing.uses == missing) {
        return result.kind == VALUE_ABSENT ? value_of_kind(VALUE_NONE) : result;
    }
    return value_of_kind(VALUE_INVALID);
}

bool expansion_begin(Elaborator *elaborator) {
    if (elaborator->expansions == LIMIT_NESTED_BLOCKS)
        abandon(elaborator, "macros and lambdas call each other to a depth", LIMIT_NESTED_BLOCKS);
    elaborator->expansions += !elaborator->abandoned;
    return !elaborator->abandoned;
}

void expansion_end(Elaborator *elaborator) {
    elaborator->expansions--;
}

static Value call_partial(Elaborator *elaborator, const Call *partial, const Call *call) {
    ValueVector positional = {0};
    KeywordVector keywords = {0};
    Call later = *call;
    for (size_t i = 0; i < partial->positional.count; i++)
        VECTOR_PUSH(elaborator->arena, &positional, partial->positional.items[i]);
    for (size_t i = 0; i < call->positional.count; i++)
        VECTOR_PUSH(elaborator->arena, &positional,
                    require_known(elaborator, call->positional.items[i]));
    for (size_t i = 0; i < partial->keywords.count; i++) {
        Keyword keyword = partial->keywords.items[i];
        const Value again =
            take_keyword(elaborator, &later, arena_text(elaborator->arena, keyword.name).bytes);
        keyword.value = again.kind == VALUE_ABSENT ? keyword.value : again;
        VECTOR_PUSH(elaborator->arena, &keywords, keyword);
    }
    for (size_t i = 0; i < later.keywords.count; i++)
        VECTOR_PUSH(elaborator->arena, &keywords, later.keywords.items[i]);
    for (size_t i = 0; i < keywords.count; i++)
        keywords.items[i].value = require_known(elaborator, keywords.items[i].value);
    later.positional = LIST_OF(ValueList, positional);
    later.keywords = LIST_OF(KeywordList, keywords);
    return call_value(elaborator, partial->receiver, &later);
}

static Value enter_closure(Elaborator *elaborator, Closure *closure, const Call *call) {
    Activation activation = closure->activation;
    if (closure->sees_caller) {
        activation.definer = elaborator->activation;
        activation.defined = elaborator->level;
    }
    activation_enter(elaborator, activation);
    closure->running++;
    const Value result = bind_parameters(elaborator, closure, call)
                             ? run_body(elaborator, closure, call)
                             : value_of_kind(VALUE_INVALID);
    closure->running--;
    activation_leave(elaborator);
    return result;
}

static Value closure_call(Elaborator *elaborator, Closure *closure, const Call *call) {
    if (closure->kind == CLOSURE_OPAQUE)
        return refuse_opaque(elaborator, closure, call->callee);
    // After a failure both sides of a branch may be taken, and then a recursion has no end.
    if (closure->running > 0 && failure_count(elaborator) > elaborator->earlier_errors)
        return value_of_kind(VALUE_INVALID);
    if (!charge(elaborator, NODES_PER_CALL) || !expansion_begin(elaborator))
        return value_of_kind(VALUE_INVALID);
    const Value result = closure->kind == CLOSURE_PARTIAL
                             ? call_partial(elaborator, &closure->partial, call)
                             : enter_closure(elaborator, closure, call);
    expansion_end(elaborator);
    return result;
}

static bool has_invalid_argument(const Call *call) {
    bool found = false;
    for (size_t i = 0; i < call->positional.count; i++)
        found = found || value_is_invalid(call->positional.items[i]);
    for (size_t i = 0; i < call->keywords.count; i++)
        found = found || value_is_invalid(call->keywords.items[i].value);
    return found;
}

Value call_value(Elaborator *elaborator, Value callee, Call *call) {
    if (callee.kind == VALUE_CLOSURE) {
        note_loss(elaborator, "the call", call->span);
        return closure_call(elaborator, callee.closure, call);
    }
    if (callee.kind != VALUE_PATH)
        refuse_value(elaborator, callee, "a function");
    return callee.kind != VALUE_PATH || has_invalid_argument(call)
               ? value_of_kind(VALUE_INVALID)
               : call_path(elaborator, callee, call);
}

const Expr *closure_to_lambda(Elaborator *elaborator, Value closure, const DType *dtypes,
                              size_t count) {
    Context *context = elaborator->context;
    if (closure.kind != VALUE_CLOSURE || closure.closure->kind == CLOSURE_PARTIAL) {
        refuse_value(elaborator, closure, "a lambda");
        return expr_invalid(context);
    }
    const SyntaxList parameters = closure.closure->parameters;
    const Var **vars = ARENA_ARRAY(elaborator->arena, const Var *, parameters.count);
    Value *values = ARENA_ARRAY(elaborator->arena, Value, parameters.count);
    size_t i = 0;
    for (const Syntax *formal = parameters.first; formal; formal = formal->next, i++) {
        vars[i] = var_new(context, formal->parameter.name, type_of_dtype(dtypes[i % count]));
        values[i] = value_of_expr(expr_var(context, vars[i]));
    }
    const Call call = {.callee = closure.span, .span = closure.span, .positional = {values, i}};
    const Value body = require_known(elaborator, closure_call(elaborator, closure.closure, &call));
    return expr_lambda(context, (VarList){vars, i}, value_to_argument(elaborator, body));
}
