// One walk follows each variable and buffer through its life: unseen, in scope, ended. Nothing
// says in advance whether a variable is free, so one that is used unseen is taken to be, and the
// fault is reported if a statement binds it later after all.
#include "ir/verify.h"

#include "ir/op/op.h"
#include "ir/support/map.h"
#include "ir/visit.h"

typedef enum { LIFE_UNSEEN, LIFE_FREE, LIFE_IN_SCOPE, LIFE_ENDED, LIFE_REPORTED } Life;

typedef struct {
    Life life;
    bool supplied; // a buffer's shape, strides or offset give it a value, or a launch does
    Span first_use;
} SymbolLife;

typedef struct {
    Visitor visitor;
    Context *context;
    Severity severity;
    size_t fault_count;
    PointerMap symbols;
    VECTOR(SymbolLife *) in_scope;
    VECTOR(const Var *) free_vars;
    size_t loop_depth;
    bool in_hint; // in a block's regions or in an attribute, which may name what is not there
    Span place;   // of the statement being checked
} Verifier;

static __attribute__((format(printf, 3, 4))) void fault(Verifier *verifier, Span span,
                                                        const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostics_add(verifier->context->diagnostics, verifier->severity,
                    span.start == span.end ? verifier->place : span, format, arguments);
    va_end(arguments);
    verifier->fault_count++;
}

static SymbolLife *symbol_of(Verifier *verifier, const void *address) {
    SymbolLife *symbol = pointer_map_get(&verifier->symbols, address);
    if (!symbol) {
        symbol = ARENA_NEW(&verifier->context->arena, SymbolLife);
        pointer_map_put(&verifier->context->arena, &verifier->symbols, address, symbol);
    }
    return symbol;
}

static void report_out_of_scope(Verifier *verifier, SymbolLife *symbol, Text name, Span use) {
    fault(verifier, use, "'%.*s' is used outside the scope that defines it", TEXT_ARGS(name));
    symbol->life = LIFE_REPORTED;
}

static void define(Verifier *verifier, const void *address, Text name, Span span) {
    SymbolLife *symbol = symbol_of(verifier, address);
    if (symbol->life == LIFE_IN_SCOPE) {
        fault(verifier, span, "'%.*s' is defined again within its own scope", TEXT_ARGS(name));
        return;
    }
    if (symbol->life == LIFE_FREE)
        report_out_of_scope(verifier, symbol, name, symbol->first_use);
    symbol->life = LIFE_IN_SCOPE;
    VECTOR_PUSH(&verifier->context->arena, &verifier->in_scope, symbol);
}

static void end_scope(Verifier *verifier, size_t start) {
    while (verifier->in_scope.count > start)
        verifier->in_scope.items[--verifier->in_scope.count]->life = LIFE_ENDED;
}

static void supply(Verifier *verifier, const Expr *expr) {
    if (expr->kind == EXPR_VAR)
        symbol_of(verifier, expr->var)->supplied = true;
}

static void define_var(Visitor *visitor, const Var *var) {
    Verifier *verifier = (Verifier *)visitor;
    if (var->thread.length > 0) // it belongs to the whole function, as T.env_thread does
        symbol_of(verifier, var)->supplied = true;
    else
        define(verifier, var, var->name, var->span);
}

static void define_buffer(Visitor *visitor, const Buffer *buffer) {
    Verifier *verifier = (Verifier *)visitor;
    define(verifier, buffer, buffer->name, buffer->span);
    if (buffer->origin != BUFFER_PARAMETER && buffer->origin != BUFFER_MATCHED)
        return;
    for (size_t i = 0; i < buffer->shape.count; i++)
        supply(verifier, buffer->shape.items[i]);
    for (size_t i = 0; i < buffer->strides.count; i++)
        supply(verifier, buffer->strides.items[i]);
    supply(verifier, buffer->elem_offset);
}

static void use_var(Verifier *verifier, const Var *var, Span span) {
    SymbolLife *symbol = symbol_of(verifier, var);
    if (symbol->life == LIFE_ENDED)
        report_out_of_scope(verifier, symbol, var->name, span);
    if (symbol->life != LIFE_UNSEEN || verifier->in_hint)
        return;
    symbol->life = LIFE_FREE;
    symbol->first_use = span;
    VECTOR_PUSH(&verifier->context->arena, &verifier->free_vars, var);
}

static void use_buffer(Verifier *verifier, const Buffer *buffer, Span span) {
    SymbolLife *symbol = symbol_of(verifier, buffer);
    if (symbol->life != LIFE_UNSEEN && symbol->life != LIFE_ENDED)
        return;
    if (buffer->origin != BUFFER_FREE) {
        report_out_of_scope(verifier, symbol, buffer->name, span);
        return;
    }
    if (verifier->in_hint)
        return;
    symbol->life = LIFE_FREE;
    symbol->first_use = span;
    if (verifier->severity == SEVERITY_WARNING && !buffer->data)
        fault(verifier, span, "the buffer '%.*s' is never given any storage",
              TEXT_ARGS(buffer->name));
    visit_buffer_fields(&verifier->visitor, buffer);
}

static void expect_dtype(Verifier *verifier, const Expr *expr, DType wanted, const char *what) {
    if (!expr || dtype_is_unknown(expr->dtype) || dtype_is_unknown(wanted) ||
        dtype_equal(expr->dtype, wanted))
        return;
    fault(verifier, expr->span, "%s is %s, but must be %s", what, dtype_name(expr->dtype).text,
          dtype_name(wanted).text);
}

// TVM takes any number as a truth value, in a scalar or in each lane.
static void expect_condition(Verifier *verifier, const Expr *condition) {
    if (condition && !dtype_is_unknown(condition->dtype) && !dtype_is_number(condition->dtype))
        expect_dtype(verifier, condition, BOOL_DTYPE, "a condition");
}

static void check_rank(Verifier *verifier, const Expr *access) {
    const Buffer *buffer = access->access.buffer;
    if (access->access.indices.count != buffer->shape.count)
        fault(verifier, access->span, "'%.*s' has rank %zu, but is indexed on %zu axes",
              TEXT_ARGS(buffer->name), buffer->shape.count, access->access.indices.count);
}

static bool check_expr(Visitor *visitor, const Expr *expr) {
    Verifier *verifier = (Verifier *)visitor;
    if (expr->kind == EXPR_INVALID)
        fault(verifier, expr->span, "an expression that had an error is still in the function");
    if (expr->kind == EXPR_VAR)
        use_var(verifier, expr->var, expr->span);
    if (expr_named_buffer(expr))
        use_buffer(verifier, expr_named_buffer(expr), expr->span);
    if (expr->kind == EXPR_LOAD || expr->kind == EXPR_REGION)
        check_rank(verifier, expr);
    if (verifier->severity == SEVERITY_WARNING && verifier->loop_depth == 0 &&
        (expr_calls(expr, OP_BREAK) || expr_calls(expr, OP_CONTINUE)))
        fault(verifier, expr->span, "'%s' is outside any loop",
              expr_calls(expr, OP_BREAK) ? "break" : "continue");
    if (expr->kind != EXPR_LET && expr->kind != EXPR_LAMBDA)
        return true;
    const size_t scope = verifier->in_scope.count;
    visit_expr_parts(visitor, expr);
    end_scope(verifier, scope);
    return false;
}

static void expect_origin(Verifier *verifier, const Buffer *buffer, BufferOrigin origin,
                          const char *role) {
    if (buffer->origin != origin)
        fault(verifier, buffer->span, "'%.*s' stands as %s, but was not made as one",
              TEXT_ARGS(buffer->name), role);
}

static void check_scope(Verifier *verifier, StmtList body) {
    const size_t scope = verifier->in_scope.count;
    visit_body(&verifier->visitor, body);
    end_scope(verifier, scope);
}

static void check_block_buffers(Verifier *verifier, BufferList buffers, BufferOrigin origin,
                                const char *role) {
    for (size_t i = 0; i < buffers.count; i++) {
        expect_origin(verifier, buffers.items[i], origin, role);
        visit_buffer_fields(&verifier->visitor, buffers.items[i]);
        define_buffer(&verifier->visitor, buffers.items[i]);
    }
}

static void check_block(Verifier *verifier, const Block *block) {
    Visitor *visitor = &verifier->visitor;
    for (size_t i = 0; i < block->axis_count; i++) {
        visit_expr(visitor, block->axes[i].min);
        visit_expr(visitor, block->axes[i].extent);
        visit_expr(visitor, block->axes[i].value);
        define_var(visitor, block->axes[i].var);
    }
    expect_condition(verifier, block->predicate);
    visit_expr(visitor, block->predicate);
    check_block_buffers(verifier, block->allocated, BUFFER_ALLOCATED, "an allocation");
    check_block_buffers(verifier, block->matched, BUFFER_MATCHED, "a matched buffer");
    verifier->in_hint = true;
    visit_exprs(visitor, block->reads);
    visit_exprs(visitor, block->writes);
    visit_expr(visitor, block->annotations);
    verifier->in_hint = false;
    check_scope(verifier, block->init);
    check_scope(verifier, block->body);
}

static void check_types(Verifier *verifier, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_STORE:
        if (stmt->store.target->kind != EXPR_LOAD)
            fault(verifier, stmt->span, "the target of a store is not an element of a buffer");
        else if (stmt->store.target->dtype.code != DTYPE_BOOL) // a bool may be stored as an int8
            expect_dtype(verifier, stmt->store.value, stmt->store.target->dtype,
                         "the stored value");
        break;
    case STMT_BIND:
        expect_dtype(verifier, stmt->bind.value, type_dtype(stmt->bind.var->type),
                     "the bound value");
        break;
    case STMT_BUFFER:
        if (stmt->definition.buffer->origin != BUFFER_DECLARED)
            expect_origin(verifier, stmt->definition.buffer, BUFFER_ALLOCATED, "an allocation");
        break;
    case STMT_ASSERT:
        expect_condition(verifier, stmt->assertion.condition);
        break;
    case STMT_IF:
        expect_condition(verifier, stmt->branch.condition);
        break;
    case STMT_WHILE:
        expect_condition(verifier, stmt->repeat.condition);
        break;
    case STMT_FOR:
        expect_dtype(verifier, stmt->loop.min, stmt->loop.var->type.dtype, "the start of the loop");
        expect_dtype(verifier, stmt->loop.extent, stmt->loop.var->type.dtype,
                     "the extent of the loop");
        break;
    case STMT_EVALUATE:
    case STMT_RETURN:
    case STMT_LAUNCH:
    case STMT_SCOPE_IDS:
    case STMT_ATTR:
    case STMT_WITH:
    case STMT_BLOCK:
    case STMT_KIND_COUNT:
        break;
    }
}

// No address depends on the first extent, so TVM passes a device function no value for it.
static void check_declaration(Verifier *verifier, const Stmt *stmt) {
    Buffer rest = *stmt->definition.buffer;
    if (rest.shape.count > 0 && (!rest.layout || rest.default_layout)) {
        verifier->in_hint = true;
        visit_expr(&verifier->visitor, rest.shape.items[0]);
        verifier->in_hint = false;
        rest.shape = (ExprList){rest.shape.items + 1, rest.shape.count - 1};
        rest.layout = NULL;
    }
    visit_expr(&verifier->visitor, stmt->definition.annotations);
    visit_buffer_fields(&verifier->visitor, &rest);
    define_buffer(&verifier->visitor, stmt->definition.buffer);
}

static bool check_stmt(Visitor *visitor, const Stmt *stmt) {
    Verifier *verifier = (Verifier *)visitor;
    verifier->place = stmt->span;
    check_types(verifier, stmt);
    if (stmt->kind == STMT_BUFFER && stmt->definition.buffer->origin == BUFFER_DECLARED) {
        check_declaration(verifier, stmt);
        return false;
    }
    if (stmt->kind == STMT_BIND || stmt->kind == STMT_BUFFER || stmt->kind == STMT_SCOPE_IDS)
        return true; // what these define lasts to the end of the body that they are in

    const size_t scope = verifier->in_scope.count;
    const bool repeats = stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE;
    verifier->loop_depth += repeats;
    if (stmt->kind == STMT_BLOCK) {
        check_block(verifier, stmt->block);
    } else if (stmt->kind == STMT_IF) {
        visit_expr(visitor, stmt->branch.condition);
        check_scope(verifier, stmt->branch.then_body);
        check_scope(verifier, stmt->branch.else_body);
    } else if (stmt->kind == STMT_ATTR) {
        verifier->in_hint = true;
        visit_expr(visitor, stmt->attr.node);
        verifier->in_hint = false;
        visit_expr(visitor, stmt->attr.value);
        visit_body(visitor, stmt->attr.body);
    } else {
        visit_stmt_parts(visitor, stmt);
    }
    verifier->loop_depth -= repeats;
    end_scope(verifier, scope);
    return false;
}

// A buffer's shape may use a parameter that comes after it, so the variables are defined first.
static void define_parameters(Verifier *verifier, ParameterList parameters, ParameterKind kind) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_TUPLE) {
            define_parameters(verifier, parameter->tuple.fields, kind);
        } else if (parameter->kind == kind && kind == PARAMETER_VAR) {
            define_var(&verifier->visitor, parameter->var);
        } else if (parameter->kind == kind) {
            expect_origin(verifier, parameter->buffer, BUFFER_PARAMETER, "a parameter");
            visit_buffer_fields(&verifier->visitor, parameter->buffer);
            define_buffer(&verifier->visitor, parameter->buffer);
        }
    }
}

static Verifier walk_function(Context *context, const Function *function, Severity severity) {
    Verifier verifier = {
        .visitor = {check_expr, check_stmt, define_buffer, define_var},
        .context = context,
        .severity = severity,
        .place = function->span,
    };
    define_parameters(&verifier, function->parameters, PARAMETER_VAR);
    define_parameters(&verifier, function->parameters, PARAMETER_BUFFER);
    visit_expr(&verifier.visitor, function->attributes);
    visit_body(&verifier.visitor, function->body);
    return verifier;
}

bool verify_function(Context *context, const Function *function) {
    return walk_function(context, function, SEVERITY_ERROR).fault_count == 0;
}

void warn_if_ill_formed(Context *context, const Function *function) {
    Verifier verifier = walk_function(context, function, SEVERITY_WARNING);
    verifier.place = function->span;
    for (size_t i = 0; i < verifier.free_vars.count; i++) {
        const Var *var = verifier.free_vars.items[i];
        const SymbolLife *symbol = symbol_of(&verifier, var);
        if (symbol->life == LIFE_FREE && !symbol->supplied)
            fault(&verifier, symbol->first_use,
                  "'%.*s' is used, but neither a statement nor the signature gives it a value",
                  TEXT_ARGS(var->name));
    }
}
