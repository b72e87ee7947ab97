// Python's statements, but for assignments. After an error each goes on into its body, with its
// names bound to nothing, so that one run finds every fault and no fault is reported twice.
#include "ir/fold.h"
#include "ir/op/op.h"
#include "ir/support/limits.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/closures.h"
#include "parser/elaborate/frames.h"
#include "parser/elaborate/names.h"
#include "parser/elaborate/objects.h"

// A macro can return only where it is known that it does: not within a loop or a run-time branch.
static void elaborate_suite(Elaborator *elaborator, const Syntax *first) {
    const Value returned = elaborate_statements(elaborator, first);
    if (returned.kind != VALUE_ABSENT)
        refuse(elaborator, returned.span, "a macro cannot return from within a loop or a scope");
}

static StmtList elaborate_branch(Elaborator *elaborator, const Syntax *first) {
    const size_t mark = scope_open(elaborator);
    Frame *frame = frame_open_bare(elaborator);
    elaborate_suite(elaborator, first);
    scope_close(elaborator, mark);
    return frame_close_bare(elaborator, frame);
}

// It is not known which would be read, nor whether the names that they bind would outlast them. So
// both are read in silence, for what else they need from -D.
static Value look_into_branches(Elaborator *elaborator, const Syntax *syntax) {
    const Attempt attempt = attempt_begin(elaborator);
    const Value first = elaborate_statements(elaborator, syntax->branch.then_body);
    const Value second = elaborate_statements(elaborator, syntax->branch.else_body);
    attempt_retract(elaborator, attempt);
    const bool both_return = first.kind != VALUE_ABSENT && second.kind != VALUE_ABSENT;
    return value_of_kind(both_return ? VALUE_INVALID : VALUE_ABSENT);
}

static Value elaborate_if(Elaborator *elaborator, const Syntax *syntax) {
    const Value condition = evaluate(elaborator, syntax->branch.condition);
    bool truth;
    if (known_truth(condition, &truth)) {
        note_loss(elaborator, "the compile-time test", condition.span);
        return elaborate_statements(elaborator,
                                    truth ? syntax->branch.then_body : syntax->branch.else_body);
    }
    Stmt stmt = {STMT_IF, .branch.condition = value_to_condition(elaborator, condition)};
    if (value_is_invalid(condition) && (elaborator->expansions > 0 || elaborator->missing.uses > 0))
        return look_into_branches(elaborator, syntax);
    stmt.branch.then_body = elaborate_branch(elaborator, syntax->branch.then_body);
    if (syntax->branch.else_body)
        stmt.branch.else_body = elaborate_branch(elaborator, syntax->branch.else_body);
    emit(elaborator, stmt);
    return value_of_kind(VALUE_ABSENT);
}

// Reads `body` within what `entered` opens, or if that is no opening, with it as the target.
static void elaborate_within(Elaborator *elaborator, Value entered, const Syntax *target,
                             const Syntax *body, BindingRole role) {
    const Frame *outer = elaborator->frame;
    const size_t mark = scope_open(elaborator);
    if (entered.kind == VALUE_OPENING)
        frames_open(elaborator, entered.opening);
    if (target)
        bind_target(elaborator, target,
                    entered.kind == VALUE_OPENING ? entered.opening->target : entered, role);
    elaborate_suite(elaborator, body);
    frames_close(elaborator, outer);
    scope_close(elaborator, mark);
}

static void elaborate_while(Elaborator *elaborator, const Syntax *syntax) {
    const Expr *condition =
        value_to_condition(elaborator, evaluate(elaborator, syntax->branch.condition));
    const Value loop = value_of_header(
        elaborator, (Stmt){STMT_WHILE, .repeat.condition = condition}, value_of_kind(VALUE_NONE));
    elaborate_within(elaborator, loop, NULL, syntax->branch.then_body, BINDING_PLAIN);
}

static bool opens_loops(Value value) {
    return value.kind == VALUE_OPENING && value.opening->count > 0 &&
           value.opening->headers[0].kind == STMT_FOR;
}

static bool is_carried_call(Value value) {
    return value_is_expr(value, EXPR_CALL) && value.expr->call.op->role == OP_UNKNOWN;
}

// A call that irc only carries becomes a loop when `for` goes through it, with int32 counters.
static Value loop_of_call(Elaborator *elaborator, const Expr *call, const Syntax *target) {
    const size_t count =
        target->kind == SYNTAX_TUPLE && target->items.count > 1 ? target->items.count : 1;
    const Var **counters = ARENA_ARRAY(elaborator->arena, const Var *, count);
    Value *values = ARENA_ARRAY(elaborator->arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        Var *counter = var_new(elaborator->context, TEXT(""), type_of_dtype(INT32_DTYPE));
        counters[i] = counter;
        values[i] = value_of_new_var(elaborator, counter);
    }
    return value_of_header(
        elaborator, (Stmt){STMT_WITH, .with = {.call = call, .counters = {counters, count}}},
        count == 1 ? values[0]
                   : value_of_items(elaborator, VALUE_TUPLE, (ValueList){values, count}));
}

static void elaborate_for(Elaborator *elaborator, const Syntax *syntax) {
    const Attempt before = attempt_begin(elaborator);
    Value source = evaluate(elaborator, syntax->loop.source);
    // One that has earned a warning is a slip of the pen, and no loop of a fork.
    if (is_carried_call(source) && attempt_begin(elaborator).reports == before.reports) {
        source = loop_of_call(elaborator, source.expr, syntax->loop.target);
    } else if (!opens_loops(source)) {
        refuse_value(elaborator, source, "range, T.grid or another kind of loop");
        source = value_of_kind(VALUE_INVALID);
    }
    elaborate_within(elaborator, source, syntax->loop.target, syntax->loop.body, BINDING_COUNTER);
}

// A call that irc only carries becomes a scope when `with` enters it.
static Value scope_of_call(Elaborator *elaborator, const Expr *call, bool has_target) {
    Var *var = has_target ? var_new(elaborator->context, TEXT(""), expr_type(call)) : NULL;
    return value_of_header(elaborator, (Stmt){STMT_WITH, .with = {.call = call, .var = var}},
                           var ? value_of_new_var(elaborator, var) : value_of_kind(VALUE_NONE));
}

static void elaborate_with(Elaborator *elaborator, const Syntax *syntax) {
    Value entered = evaluate(elaborator, syntax->loop.source);
    // Older dialects give a binding, a buffer or an assertion a body. Theirs is already emitted.
    const bool is_emitted = entered.kind == VALUE_NONE || entered.kind == VALUE_BUFFER ||
                            (entered.kind == VALUE_EXPR && entered.expr->kind != EXPR_CALL);
    if (is_carried_call(entered))
        entered = scope_of_call(elaborator, entered.expr, syntax->loop.target);
    else if (entered.kind != VALUE_OPENING &&
             !(is_emitted && syntax->loop.source->kind == SYNTAX_CALL) &&
             !refuse_value(elaborator, entered, "a block or a scope"))
        entered = value_of_kind(VALUE_INVALID);
    elaborate_within(elaborator, entered, syntax->loop.target, syntax->loop.body, BINDING_PLAIN);
}

static void elaborate_expression(Elaborator *elaborator, const Syntax *syntax) {
    const Value value = evaluate(elaborator, syntax->value);
    const bool is_call = syntax->value->kind == SYNTAX_CALL;
    if (value.kind == VALUE_NONE || value_is_invalid(value))
        return;
    if (value.kind == VALUE_OPENING && !opens_loops(value))
        frames_open(elaborator, value.opening);
    else if (is_call && (value.kind == VALUE_BUFFER || value.kind == VALUE_TUPLE))
        return;
    else if (value_is_expr(value, EXPR_VAR) && !is_call)
        note_loss(elaborator, "the statement", syntax->span);
    else if (!value_is_expr(value, EXPR_VAR))
        emit(elaborator, (Stmt){STMT_EVALUATE, .value = value_to_expr(elaborator, value)});
}

static void elaborate_assert(Elaborator *elaborator, const Syntax *syntax) {
    const Value condition = evaluate(elaborator, syntax->pair.first);
    Value message =
        syntax->pair.second ? evaluate(elaborator, syntax->pair.second) : value_of_text(TEXT(""));
    Value kind = value_of_kind(VALUE_ABSENT);
    if (message.kind == VALUE_TUPLE && message.items.count == 2) {
        kind = message.items.items[0];
        message = message.items.items[1];
    }
    emit_assertion(elaborator, condition, kind, message);
}

static Value elaborate_return(Elaborator *elaborator, const Syntax *syntax) {
    Value value = syntax->value ? evaluate(elaborator, syntax->value) : value_of_kind(VALUE_NONE);
    value.span = syntax->value ? value.span : syntax->span;
    if (elaborator->activation->returns_value)
        return value;
    emit(elaborator, (Stmt){STMT_RETURN, .value = value_to_expr(elaborator, value)});
    return value_of_kind(VALUE_ABSENT);
}

static void elaborate_jump(Elaborator *elaborator, OpRole role) {
    const Expr *call = op_call(elaborator->context, op_with_role(role), (ExprList){0});
    emit(elaborator, (Stmt){STMT_EVALUATE, .value = call});
}

static Value elaborate_statement(Elaborator *elaborator, const Syntax *syntax) {
    switch (syntax->kind) {
    case SYNTAX_EXPRESSION:
        elaborate_expression(elaborator, syntax);
        break;
    case SYNTAX_ASSIGN:
        elaborate_assignment(elaborator, syntax);
        break;
    case SYNTAX_AUGMENTED:
        elaborate_augmented(elaborator, syntax);
        break;
    case SYNTAX_IF:
        return elaborate_if(elaborator, syntax);
    case SYNTAX_WHILE:
        elaborate_while(elaborator, syntax);
        break;
    case SYNTAX_FOR:
        elaborate_for(elaborator, syntax);
        break;
    case SYNTAX_WITH:
        elaborate_with(elaborator, syntax);
        break;
    case SYNTAX_ASSERT:
        elaborate_assert(elaborator, syntax);
        break;
    case SYNTAX_RETURN:
        return elaborate_return(elaborator, syntax);
    case SYNTAX_BREAK:
    case SYNTAX_CONTINUE:
        elaborate_jump(elaborator, syntax->kind == SYNTAX_BREAK ? OP_BREAK : OP_CONTINUE);
        break;
    case SYNTAX_FUNCTION:
        name_bind(elaborator, syntax->function->name, syntax->function->name_span,
                  closure_of(elaborator, syntax));
        break;
    case SYNTAX_UNSUPPORTED:
        refuse(elaborator, syntax->span, "%.*s has no meaning in a kernel",
               TEXT_ARGS(syntax->text));
        break;
    case SYNTAX_ERROR:
        elaborator->has_gap = true;
        break;
    case SYNTAX_PASS:
    case SYNTAX_EXPRESSION_KINDS:
        break;
    }
    return value_of_kind(VALUE_ABSENT);
}

Value elaborate_statements(Elaborator *elaborator, const Syntax *first) {
    Context *context = elaborator->context;
    const Span outer_statement = elaborator->statement;
    const Span outer = context->span;
    Value returned = value_of_kind(VALUE_ABSENT);
    for (const Syntax *syntax = first; syntax && returned.kind == VALUE_ABSENT;
         syntax = syntax->next) {
        elaborator->abandoned = elaborator->abandoned || error_count(context) > LIMIT_ERRORS;
        if (!charge(elaborator, elaborator->expansions > 0))
            break;
        context->span = syntax->span;
        if (elaborator->expansions == 0)
            elaborator->statement = syntax->span;
        elaborator->losses_before_statement =
            elaborator->expansions > 0 ? 0 : elaborator->loss_count;
        returned = elaborate_statement(elaborator, syntax);
    }
    elaborator->statement = outer_statement;
    context->span = outer;
    return returned;
}
