#include "parser/elaborate/interpret.h"

#include "parser/elaborate/closures.h"
#include "parser/elaborate/frames.h"
#include "parser/elaborate/given.h"
#include "parser/elaborate/names.h"
#include "parser/elaborate/objects.h"

typedef enum { CONTROL_NEXT, CONTROL_BREAK, CONTROL_CONTINUE, CONTROL_RETURN } Control;

// Once a condition has failed the run is lost. It then goes through every branch, and says nothing,
// only to find what else is missing.
typedef struct {
    Elaborator *elaborator;
    Value result;
    bool is_lost;
    Attempt since_lost;
} Interpreter;

static Control run_block(Interpreter *run, const Syntax *first);

static void lose(Interpreter *run) {
    if (!run->is_lost)
        run->since_lost = attempt_begin(run->elaborator);
    run->is_lost = true;
}

// Returns false if the condition cannot be decided.
static bool decide(Interpreter *run, const Syntax *condition, bool *truth) {
    if (value_to_truth(run->elaborator, evaluate(run->elaborator, condition), truth))
        return true;
    lose(run);
    return false;
}

static Control run_if(Interpreter *run, const Syntax *syntax) {
    bool truth = false;
    if (decide(run, syntax->branch.condition, &truth))
        return run_block(run, truth ? syntax->branch.then_body : syntax->branch.else_body);
    run_block(run, syntax->branch.then_body);
    run_block(run, syntax->branch.else_body);
    return CONTROL_NEXT;
}

static bool ends_loop(const Interpreter *run, Control flow) {
    return flow == CONTROL_BREAK || flow == CONTROL_RETURN || run->is_lost ||
           run->elaborator->abandoned;
}

static Control run_while(Interpreter *run, const Syntax *syntax) {
    for (bool truth = true; !decide(run, syntax->branch.condition, &truth) || truth;) {
        const Control flow = run_block(run, syntax->branch.then_body);
        if (ends_loop(run, flow))
            return flow == CONTROL_RETURN && !run->is_lost ? flow : CONTROL_NEXT;
    }
    return CONTROL_NEXT;
}

static Control run_for(Interpreter *run, const Syntax *syntax) {
    Elaborator *elaborator = run->elaborator;
    const Value invalid = value_of_kind(VALUE_INVALID);
    ValueList items = {&invalid, 1};
    if (!python_iterate(elaborator, evaluate(elaborator, syntax->loop.source), &items))
        lose(run);
    for (size_t i = 0; i < items.count; i++) {
        bind_target(elaborator, syntax->loop.target, items.items[i], BINDING_PLAIN);
        const Control flow = run_block(run, syntax->loop.body);
        if (ends_loop(run, flow))
            return flow == CONTROL_RETURN && !run->is_lost ? flow : CONTROL_NEXT;
    }
    return CONTROL_NEXT;
}

// Values cannot change here, so a list grows by being bound again. That is the same as in Python
// as long as nothing else has seen the list. Gives the binding, or NULL with an error reported.
static Binding *sole_owner(Elaborator *elaborator, const Syntax *name) {
    Binding *binding = name_find(elaborator, name->text);
    if (binding && binding->owner == elaborator->activation && binding->role == BINDING_FRESH &&
        !binding->is_read)
        return binding;
    if (!binding || !value_is_invalid(binding->value))
        refuse_without_python(elaborator, name->span, "changing '%.*s'", TEXT_ARGS(name->text));
    return NULL;
}

static void extend(Interpreter *run, const Syntax *name, Value more) {
    Elaborator *elaborator = run->elaborator;
    Binding *binding = sole_owner(elaborator, name);
    ValueList items = {0};
    if (!binding)
        lose(run);
    else if (binding->value.kind == VALUE_DICT && more.kind == VALUE_DICT)
        binding->value = concatenate(elaborator, binding->value, 1, more.items);
    else if (binding->value.kind == VALUE_LIST && python_iterate(elaborator, more, &items))
        binding->value = concatenate(elaborator, binding->value, 1, items);
    else if (binding->value.kind == VALUE_LIST ||
             !refuse_value(elaborator, binding->value, "a list"))
        binding->value = value_of_kind(VALUE_INVALID);
}

static void store_item(Interpreter *run, const Syntax *target, Value value) {
    Elaborator *elaborator = run->elaborator;
    const Syntax *name = target->subscript.value;
    const Binding *binding = name->kind == SYNTAX_NAME ? name_find(elaborator, name->text) : NULL;
    if (!binding || binding->value.kind != VALUE_DICT) {
        refuse_without_python(elaborator, target->span, "this store");
        lose(run);
        return;
    }
    const Value entry[] = {evaluate(elaborator, target->subscript.index),
                           require_known(elaborator, value)};
    extend(run, name,
           value_of_items(elaborator, VALUE_DICT,
                          (ValueList){arena_copy(elaborator->arena, entry, sizeof entry), 2}));
}

static void assign(Interpreter *run, const Syntax *target, Value value, BindingRole role) {
    Elaborator *elaborator = run->elaborator;
    if (target->kind == SYNTAX_SUBSCRIPT) {
        store_item(run, target, value);
        return;
    }
    if (target->kind == SYNTAX_ATTRIBUTE) {
        refuse_without_python(elaborator, target->span, "this store");
        lose(run);
        return;
    }
    if (run->is_lost) {
        require_known(elaborator, value);
        value = value_of_kind(VALUE_INVALID);
    }
    bind_target(elaborator, target, value, role);
}

static void run_assignment(Interpreter *run, const Syntax *syntax) {
    const Syntax *source = syntax->assign.value;
    if (!source)
        return;
    const bool is_fresh = syntax->assign.target->kind == SYNTAX_NAME &&
                          (source->kind == SYNTAX_LIST || source->kind == SYNTAX_DICT ||
                           source->kind == SYNTAX_COMPREHENSION);
    while (source->kind == SYNTAX_ASSIGN)
        source = source->assign.value;
    const Value value = evaluate_lazily(run->elaborator, source);
    for (; syntax->kind == SYNTAX_ASSIGN; syntax = syntax->assign.value)
        assign(run, syntax->assign.target, value, is_fresh ? BINDING_FRESH : BINDING_PLAIN);
}

static void run_augmented(Interpreter *run, const Syntax *syntax) {
    Elaborator *elaborator = run->elaborator;
    const Syntax *target = syntax->operation.left;
    const Binding *own = target->kind == SYNTAX_NAME ? name_find(elaborator, target->text) : NULL;
    const Value operand = evaluate(elaborator, syntax->operation.right);
    if (own && own->value.kind == VALUE_LIST && syntax->operation.operator== OPERATOR_ADD) {
        extend(run, target, operand);
        return;
    }
    Value before = evaluate(elaborator, target);
    if (before.kind == VALUE_LIST || before.kind == VALUE_DICT)
        before = refuse_without_python(elaborator, syntax->span, "changing %s",
                                       describe_value(elaborator, before));
    assign(run, target, apply_binary(elaborator, syntax->operation.operator, before, operand),
           BINDING_PLAIN);
}

static bool sees_mutable(const Activation *activation) {
    return activation && (activation->has_mutable || sees_mutable(activation->definer));
}

// Outside the kernel's body a call can only check, print, or change a list. The index knows whether
// one of the file is changed, so the call is passed over unless the code has a list of its own.
static void run_expression(Interpreter *run, const Syntax *value) {
    Elaborator *elaborator = run->elaborator;
    if (!elaborator->frame && !sees_mutable(elaborator->activation))
        return;
    const Syntax *callee = value->kind == SYNTAX_CALL ? value->call.callee : value;
    const bool is_method = callee != value && callee->kind == SYNTAX_ATTRIBUTE &&
                           callee->named.value->kind == SYNTAX_NAME &&
                           value->call.arguments.count == 1;
    if (is_method && text_is(callee->named.name, "append"))
        extend(run, callee->named.value,
               value_around(elaborator, VALUE_LIST,
                            evaluate(elaborator, value->call.arguments.first)));
    else if (is_method && text_is(callee->named.name, "extend"))
        extend(run, callee->named.value, evaluate(elaborator, value->call.arguments.first));
    else if (value_is_invalid(evaluate(elaborator, value)))
        lose(run);
}

static Control run_with(Interpreter *run, const Syntax *syntax) {
    Elaborator *elaborator = run->elaborator;
    const Frame *outer = elaborator->frame;
    Value entered = outer ? evaluate(elaborator, syntax->loop.source)
                          : refuse_without_python(elaborator, syntax->loop.source->span,
                                                  "'with' outside a kernel");
    if (entered.kind == VALUE_OPENING) {
        frames_open(elaborator, entered.opening);
        entered = entered.opening->target;
    } else {
        refuse_value(elaborator, entered, "a block, a loop or a scope");
        lose(run);
    }
    if (syntax->loop.target)
        assign(run, syntax->loop.target, entered, BINDING_PLAIN);
    const Control flow = run_block(run, syntax->loop.body);
    frames_close(elaborator, outer);
    return flow;
}

static bool has_nonlocal(const Syntax *first) {
    for (const Syntax *syntax = first; syntax; syntax = syntax->next)
        if (syntax->kind == SYNTAX_FUNCTION
                ? has_nonlocal(syntax->function->body.first)
                : syntax->kind == SYNTAX_UNSUPPORTED && text_is(syntax->text, "'nonlocal'"))
            return true;
    return false;
}

// A function that assigns to the names round it could do so in a call that is passed over.
static void run_definition(Interpreter *run, const Syntax *syntax) {
    Elaborator *elaborator = run->elaborator;
    const SyntaxFunction *function = syntax->function;
    if (elaborator->activation->definer && has_nonlocal(function->body.first)) {
        refuse_without_python(elaborator, function->name_span, "a function with 'nonlocal'");
        lose(run);
    }
    name_bind(elaborator, function->name, function->name_span, closure_of(elaborator, syntax));
}

static void run_other(Interpreter *run, const Syntax *syntax) {
    Elaborator *elaborator = run->elaborator;
    if (syntax->kind == SYNTAX_UNSUPPORTED && text_is(syntax->text, "'raise'"))
        refuse(elaborator, syntax->span, "with these values, Python raises an exception here");
    else if (syntax->kind == SYNTAX_UNSUPPORTED)
        refuse_without_python(elaborator, syntax->span, "%.*s", TEXT_ARGS(syntax->text));
    if (syntax->kind != SYNTAX_PASS && syntax->kind != SYNTAX_ASSERT)
        lose(run);
}

static Control run_statement(Interpreter *run, const Syntax *syntax) {
    Elaborator *elaborator = run->elaborator;
    switch (syntax->kind) {
    case SYNTAX_IF:
        return run_if(run, syntax);
    case SYNTAX_WHILE:
        return run_while(run, syntax);
    case SYNTAX_FOR:
        return run_for(run, syntax);
    case SYNTAX_WITH:
        return run_with(run, syntax);
    case SYNTAX_BREAK:
        return CONTROL_BREAK;
    case SYNTAX_CONTINUE:
        return CONTROL_CONTINUE;
    case SYNTAX_RETURN:
        run->result =
            syntax->value ? evaluate_lazily(elaborator, syntax->value) : value_of_kind(VALUE_NONE);
        if (run->is_lost)
            require_known(elaborator, run->result);
        return CONTROL_RETURN;
    case SYNTAX_ASSIGN:
        run_assignment(run, syntax);
        break;
    case SYNTAX_AUGMENTED:
        run_augmented(run, syntax);
        break;
    case SYNTAX_EXPRESSION:
        run_expression(run, syntax->value);
        break;
    case SYNTAX_FUNCTION:
        run_definition(run, syntax);
        break;
    case SYNTAX_ERROR:
    case SYNTAX_UNSUPPORTED:
    case SYNTAX_ASSERT:
    case SYNTAX_PASS:
    case SYNTAX_EXPRESSION_KINDS:
        run_other(run, syntax);
        break;
    }
    return CONTROL_NEXT;
}

static Control run_block(Interpreter *run, const Syntax *first) {
    Context *context = run->elaborator->context;
    const Span outer = context->span;
    Control flow = CONTROL_NEXT;
    for (const Syntax *syntax = first; syntax && flow == CONTROL_NEXT; syntax = syntax->next) {
        context->span = syntax->span;
        if (descend(run->elaborator, 1) && charge(run->elaborator, 2))
            flow = run_statement(run, syntax);
        run->elaborator->depth--;
    }
    context->span = outer;
    return flow;
}

Value interpret(Elaborator *elaborator, const Syntax *first) {
    Interpreter run = {elaborator, .result = value_of_kind(VALUE_ABSENT)};
    run_block(&run, first);
    if (run.is_lost)
        attempt_retract(elaborator, run.since_lost);
    return run.is_lost || elaborator->abandoned ? value_of_kind(VALUE_INVALID) : run.result;
}
