// Bodies, and the statements that Python has a syntax for.
#include "ir/op/op.h"
#include "ir/visit.h"
#include "printer/script/printer.h"

// To TVM, some of the kinds that irc has nodes for are calls.
static bool stands_as_statement(const Expr *expr) {
    return (expr->kind == EXPR_CALL && !expr_calls(expr, OP_METADATA)) ||
           expr_kind_is_bitwise(expr->kind) || expr->kind == EXPR_BIT_NOT ||
           expr->kind == EXPR_IF_THEN_ELSE;
}

static void print_evaluate(Printer *printer, const Expr *value) {
    if (print_as_jump(printer, value))
        return;
    if (stands_as_statement(value)) {
        print_value(printer, value);
        return;
    }
    PUT(printer, "T.evaluate(");
    print_value(printer, value);
    PUT(printer, ")");
}

static void print_bind(Printer *printer, const Var *var, const Expr *value) {
    write_text(printer->out, bind_var(printer, printer->frame, var)->spelling);
    const bool is_let = has(printer, FEATURE_LET);
    if (is_let)
        PUT(printer, ": T.let");
    if (!dtype_is_unknown(type_dtype(var->type))) {
        write_string(printer->out, is_let ? "[" : ": ");
        print_type(printer, var->type);
        write_string(printer->out, is_let ? "]" : "");
    }
    PUT(printer, " = ");
    print_value(printer, value);
}

// ("RuntimeError", ["a", "b"]) is "ab".
static void print_joined_message(Printer *printer, const Stmt *stmt) {
    const ExprList message = stmt->assertion.message->items;
    if (!text_is(message.items[0]->string, "RuntimeError"))
        require(printer, FEATURE_ERROR_KINDS, stmt->span);
    const ExprList parts = message.items[1]->items;
    const size_t start = printer->out->length;
    for (size_t i = 0; i < parts.count; i++)
        write_text(printer->out, parts.items[i]->string);
    print_string(printer, take_output(printer, start));
}

static void print_assertion(Printer *printer, const Stmt *stmt) {
    PUT(printer, "assert ");
    print_value(printer, stmt->assertion.condition);
    PUT(printer, ", ");
    if (has(printer, FEATURE_MESSAGE_PARTS))
        print_value(printer, stmt->assertion.message);
    else
        print_joined_message(printer, stmt);
}

static void print_scope_ids(Printer *printer, VarList vars, const Expr *call) {
    for (size_t i = 0; i < vars.count; i++) {
        print_separator(printer, i);
        write_text(printer->out, bind_var(printer, printer->frame, vars.items[i])->spelling);
    }
    if (vars.count > 0)
        PUT(printer, " = ");
    print_value(printer, call);
}

// Whether the two statements are written as one: x: T.int32 = 0.
static bool initializes_scalar(Printer *printer, const Stmt *definition, const Stmt *store) {
    if (store->kind != STMT_STORE || !defines_local_scalar(printer, definition))
        return false;
    const Buffer *buffer = definition->definition.buffer;
    return store->store.target->access.buffer == buffer &&
           is_scalar_access(printer, store->store.target) &&
           !expr_uses_buffer(store->store.value, buffer);
}

static void print_initialized_scalar(Printer *printer, const Stmt *definition, const Stmt *store) {
    const Span both = {span_earlier(definition->span, store->span).start, store->span.end};
    begin_statement(printer, both);
    print_buffer_definition(printer, definition);
    PUT(printer, " = ");
    print_value(printer, store->store.value);
    print_trailing_comment(printer, both);
}

void finish_suite(Printer *printer, Span span, StmtList body, const StmtList *key) {
    printer->frame->body = key;
    print_header_comment(printer, span, body);
    print_statements(printer, body, false);
    print_closing_comments(printer, span);
    frame_close(printer);
}

void print_branch(Printer *printer, Span span, const StmtList *body) {
    ScriptFrame frame;
    frame_open(printer, &frame, true);
    frame.body = body;
    print_statements(printer, *body, true);
    print_closing_comments(printer, span);
    frame_close(printer);
}

static void print_if(Printer *printer, const Stmt *stmt) {
    const StmtList *then_body = &stmt->branch.then_body;
    const StmtList *else_body = &stmt->branch.else_body;
    Span first_part = stmt->span;
    if (else_body->count > 0)
        first_part.end = then_body->count > 0 ? then_body->items[then_body->count - 1]->span.end
                                              : first_part.start;
    begin_statement(printer, span_head(stmt->span));
    PUT(printer, "if ");
    print_value(printer, stmt->branch.condition);
    PUT(printer, ":");
    print_header_comment(printer, first_part, *then_body);
    print_branch(printer, first_part, then_body);
    if (else_body->count == 0)
        return;
    print_following_comments(printer, first_part);
    new_line(printer);
    PUT(printer, "else:");
    if (first_part.end > first_part.start)
        print_header_comment(printer, (Span){first_part.end, stmt->span.end}, *else_body);
    print_branch(printer, stmt->span, else_body);
}

static void print_while(Printer *printer, const Stmt *stmt, bool hoisted) {
    begin_statement(printer, span_head(stmt->span));
    PUT(printer, "while ");
    print_value(printer, stmt->repeat.condition);
    PUT(printer, ":");
    ScriptFrame frame;
    frame_open(printer, &frame, true);
    finish_suite(printer, stmt->span, stmt->repeat.body, hoisted ? NULL : &stmt->repeat.body);
}

static void print_statement(Printer *printer, const Stmt *stmt, bool alone, bool hoisted) {
    const bool is_simple = stmt_bodies(stmt).count == 0;
    if (is_simple)
        begin_statement(printer, stmt->span);
    switch (stmt->kind) {
    case STMT_EVALUATE:
        print_evaluate(printer, stmt->value);
        break;
    case STMT_RETURN:
        PUT(printer, "return ");
        print_value(printer, stmt->value);
        break;
    case STMT_STORE:
        print_store(printer, stmt->store.target, stmt->store.value);
        break;
    case STMT_BIND:
        print_bind(printer, stmt->bind.var, stmt->bind.value);
        break;
    case STMT_BUFFER:
        print_buffer_definition(printer, stmt);
        break;
    case STMT_ASSERT:
        print_assertion(printer, stmt);
        break;
    case STMT_SCOPE_IDS:
        print_scope_ids(printer, stmt->scope_ids.vars, stmt->scope_ids.call);
        break;
    case STMT_IF:
        print_if(printer, stmt);
        break;
    case STMT_WHILE:
        print_while(printer, stmt, hoisted);
        break;
    case STMT_FOR:
        print_loop(printer, stmt, hoisted);
        break;
    case STMT_LAUNCH:
    case STMT_ATTR:
    case STMT_WITH:
        print_scope(printer, stmt, alone, hoisted);
        break;
    case STMT_BLOCK:
        print_block(printer, stmt);
        break;
    case STMT_KIND_COUNT:
        break;
    }
    if (is_simple)
        print_trailing_comment(printer, stmt->span);
}

void print_statements(Printer *printer, StmtList body, bool hoisted) {
    if (body.count == 0) {
        begin_statement(printer, (Span){0});
        PUT(printer, "T.evaluate(0)");
    }
    const bool alone = body.count == 1;
    for (size_t i = 0; i < body.count; i++) {
        if (i + 1 < body.count && initializes_scalar(printer, body.items[i], body.items[i + 1])) {
            print_initialized_scalar(printer, body.items[i], body.items[i + 1]);
            i++;
        } else {
            print_statement(printer, body.items[i], alone, alone && hoisted);
        }
    }
}
