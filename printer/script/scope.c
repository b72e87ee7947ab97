// Thread launches, attributes and other scopes. One that is the whole of its body is written
// concisely: as a statement, which holds to the end of that body. Any other is a `with`.
#include "ir/op/op.h"
#include "printer/script/printer.h"

// A launch that names its thread makes a variable, of the dtype of the extent. One that must share
// its variable is given that instead, which T.env_thread declares.
static bool makes_its_variable(Printer *printer, const Stmt *stmt) {
    const Var *var = stmt->launch.var;
    return dtype_equal(var->type.dtype, stmt->launch.extent->dtype) &&
           may_introduce(printer, NULL, var, false);
}

static void print_launch(Printer *printer, const Stmt *stmt, bool by_name) {
    PUT(printer, "T.launch_thread(");
    if (by_name)
        print_string(printer, stmt->launch.var->thread);
    else
        print_var(printer, stmt->launch.var);
    PUT(printer, ", ");
    print_value(printer, stmt->launch.extent);
    PUT(printer, ")");
}

static const Stmt *only_inner_entry(const Stmt *attr) {
    const StmtList body = attr->attr.body;
    const Stmt *inner = body.count == 1 ? body.items[0] : NULL;
    return inner && inner->kind == STMT_ATTR && !inner->attr.node ? inner : NULL;
}

static bool repeats_key(const Stmt *outermost, const Stmt *entry) {
    for (const Stmt *outer = outermost; outer != entry; outer = only_inner_entry(outer))
        if (text_equal(outer->attr.key, entry->attr.key))
            return true;
    return false;
}

// The value beside a reducer means nothing. Old releases make it a null pointer, and newer ones 0.
static void print_attr_value(Printer *printer, const Stmt *attr) {
    const bool is_lacking = expr_type(attr->attr.value).kind == TYPE_POINTER &&
                            is_strict(printer) && !has(printer, FEATURE_POINTER_ATTRIBUTES);
    if (!is_lacking)
        print_value(printer, attr->attr.value);
    else if (text_is(attr->attr.key, "reduce_scope"))
        PUT(printer, "0");
    else
        require(printer, FEATURE_POINTER_ATTRIBUTES, span_head(attr->span));
}

// Nested attributes that have no node share one dictionary. Returns the body of the innermost.
static StmtList print_attr_dictionary(Printer *printer, const Stmt *outermost) {
    PUT(printer, "T.attr({");
    const Stmt *entry = outermost;
    for (;;) {
        print_key(printer, entry->attr.key);
        PUT(printer, ": ");
        print_attr_value(printer, entry);
        const Stmt *inner = only_inner_entry(entry);
        if (!inner || repeats_key(outermost, inner))
            break;
        PUT(printer, ", ");
        entry = inner;
    }
    PUT(printer, "})");
    return entry->attr.body;
}

static StmtList print_attr(Printer *printer, const Stmt *stmt) {
    if (!has(printer, FEATURE_ATTRIBUTE_STATEMENTS))
        note_lack(printer, "T.attr, for ",
                  arena_text(&printer->context->arena, stmt->attr.key).bytes,
                  span_head(stmt->span));
    if (!stmt->attr.node && has(printer, FEATURE_ATTR_DICTIONARY))
        return print_attr_dictionary(printer, stmt);
    PUT(printer, "T.attr(");
    if (stmt->attr.node)
        print_value(printer, stmt->attr.node);
    else
        PUT(printer, "0");
    PUT(printer, ", ");
    print_key(printer, stmt->attr.key);
    PUT(printer, ", ");
    print_attr_value(printer, stmt);
    PUT(printer, ")");
    return stmt->attr.body;
}

// Any other call, as a statement, would be evaluated and not entered.
static bool has_concise_form(const Stmt *stmt) {
    if (stmt->kind != STMT_WITH)
        return true;
    const Expr *call = stmt->with.call;
    return !stmt->with.var && call->kind == EXPR_CALL && strcmp(call->call.op->name, "hint") == 0;
}

static const Var *variable_made(Printer *printer, const Stmt *stmt) {
    if (stmt->kind == STMT_LAUNCH)
        return makes_its_variable(printer, stmt) ? stmt->launch.var : NULL;
    return stmt->kind == STMT_WITH ? stmt->with.var : NULL;
}

static void print_unknown_loop(Printer *printer, const Stmt *stmt, bool hoisted) {
    begin_statement(printer, span_head(stmt->span));
    ScriptFrame frame;
    frame_open(printer, &frame, true);
    PUT(printer, "for ");
    for (size_t i = 0; i < stmt->with.counters.count; i++) {
        write_string(printer->out, i > 0 ? ", " : "");
        write_text(printer->out, bind_var(printer, &frame, stmt->with.counters.items[i])->spelling);
    }
    PUT(printer, " in ");
    print_value(printer, stmt->with.call);
    PUT(printer, ":");
    finish_suite(printer, stmt->span, stmt->with.body, hoisted ? NULL : &stmt->with.body);
}

void print_scope(Printer *printer, const Stmt *stmt, bool alone, bool hoisted) {
    if (stmt->kind == STMT_WITH && stmt->with.counters.count > 0) {
        print_unknown_loop(printer, stmt, hoisted);
        return;
    }
    if (stmt->kind == STMT_ATTR && has(printer, FEATURE_TENSORS) &&
        print_attribute_as_next(printer, stmt))
        return;
    const bool concise = alone && has_concise_form(stmt) && !has(printer, FEATURE_TENSORS);
    begin_statement(printer, span_head(stmt->span));
    ScriptFrame frame;
    frame_open(printer, &frame, !concise);
    const Var *var = variable_made(printer, stmt);
    const Text name = var ? bind_var(printer, &frame, var)->spelling : TEXT("");
    if (!concise) {
        PUT(printer, "with ");
    } else if (var) {
        write_text(printer->out, name);
        PUT(printer, " = ");
    }

    const StmtList *own_body = stmt->kind == STMT_LAUNCH ? &stmt->launch.body
                               : stmt->kind == STMT_ATTR ? &stmt->attr.body
                                                         : &stmt->with.body;
    StmtList body = *own_body;
    if (stmt->kind == STMT_LAUNCH)
        print_launch(printer, stmt, var != NULL);
    else if (stmt->kind == STMT_ATTR)
        body = print_attr(printer, stmt);
    else
        print_value(printer, stmt->with.call);

    if (!concise && var) {
        PUT(printer, " as ");
        write_text(printer->out, name);
    }
    if (!concise)
        PUT(printer, ":");
    finish_suite(printer, stmt->span, body, hoisted ? NULL : own_body);
}
