// The builder is a stack of open scopes, each with the statements that it has so far. An attribute
// opens one too, which closes with the scope round it. Every expression is checked as it is
// emitted, so an error comes from the very call that makes it.
#include "api/library.h"
#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/support/limits.h"
#include "ir/visit.h"
#include "parser/syntax/scanner.h"

typedef enum { SCOPE_FUNCTION, SCOPE_LOOP, SCOPE_IF, SCOPE_ELSE, SCOPE_ATTR, SCOPE_NEW } ScopeKind;

typedef struct OpenScope OpenScope;
struct OpenScope {
    ScopeKind kind;
    Stmt head; // what it becomes, but for the body
    StmtVector body;
    bool follows_if; // the last call closed an if, which is the last statement of `body`
    bool is_closed;
    size_t depth;
    OpenScope *outer;
};

struct IrcBuilder {
    IrcContext *context;
    Text name;
    VECTOR(Parameter) parameters;
    OpenScope signature; // is the home of the parameters
    OpenScope *scope;
    PointerMap homes;    // a variable or a buffer to the scope that defines it
    ExprVector to_check; // kept for its room
    size_t unnamed_loops;
    bool is_spoiled;
};

// The builder counts as spoiled until `settle`, since memory may run out on the way.
static IrcContext *claim(IrcBuilder *builder) {
    if (!builder || builder->is_spoiled)
        return NULL;
    builder->is_spoiled = true;
    return builder->context;
}

static const void *settle(IrcBuilder *builder, const void *result) {
    result = library_leave(builder->context, result);
    builder->is_spoiled = !result;
    return result;
}

static Context *core_of(const IrcBuilder *builder) {
    return &builder->context->core;
}

// Scopes, and what is in them.

static void define(IrcBuilder *builder, const OpenScope *home, const void *symbol) {
    Arena *arena = &core_of(builder)->arena;
    pointer_map_put(arena, &builder->homes, symbol, home);
    pointer_map_put(arena, &builder->context->bound, symbol, symbol);
}

static void check_symbol(IrcBuilder *builder, const void *symbol, Text name, bool in_signature) {
    const OpenScope *home = pointer_map_get(&builder->homes, symbol);
    if (!home)
        library_refuse(builder->context,
                       "'%.*s' is neither a parameter of '%.*s' nor defined in it", TEXT_ARGS(name),
                       TEXT_ARGS(builder->name));
    else if (home->is_closed || (in_signature && home != &builder->signature))
        library_refuse(builder->context, "'%.*s' is used outside its scope", TEXT_ARGS(name));
}

// It runs on the caller's stack, and so does not recurse.
static void check_uses(IrcBuilder *builder, ExprList exprs, bool in_signature) {
    ExprVector *stack = &builder->to_check;
    for (stack->count = 0; !library_failed(builder->context);) {
        for (size_t i = exprs.count; i-- > 0;)
            VECTOR_PUSH(&core_of(builder)->arena, stack, exprs.items[i]);
        if (stack->count == 0)
            return;
        const Expr *expr = stack->items[--stack->count];
        const Buffer *buffer = expr_named_buffer(expr);
        if (buffer)
            check_symbol(builder, buffer, buffer->name, in_signature);
        if (expr->kind == EXPR_VAR && pointer_map_get(&builder->context->bound, expr->var))
            check_symbol(builder, expr->var, expr->var->name, in_signature);
        exprs = expr_operands(expr);
    }
}

static const Expr *take_used(IrcBuilder *builder, const IrcExpr *handle) {
    const Expr *expr = library_take_expr(builder->context, handle);
    check_uses(builder, (ExprList){&expr, 1}, false);
    return expr;
}

static void append(IrcBuilder *builder, const Stmt *stmt) {
    VECTOR_PUSH(&core_of(builder)->arena, &builder->scope->body, stmt);
    builder->scope->follows_if = false;
}

static OpenScope *open_scope(IrcBuilder *builder, ScopeKind kind, Stmt head) {
    OpenScope *scope = ARENA_NEW(&core_of(builder)->arena, OpenScope);
    *scope = (OpenScope){kind, head, .outer = builder->scope};
    scope->depth = scope->outer ? scope->outer->depth + 1 : 1;
    if (scope->depth >= LIMIT_NESTED_BLOCKS)
        library_refuse(builder->context, "scopes are nested deeper than the limit of %d",
                       LIMIT_NESTED_BLOCKS);
    builder->scope = scope;
    return scope;
}

// The scope's own statements, and then `last` unless that is NULL. The scope is left as it is.
static StmtList body_of(Context *context, const OpenScope *scope, const Stmt *last) {
    StmtVector body = {0};
    for (size_t i = 0; i < scope->body.count; i++)
        VECTOR_PUSH(&context->arena, &body, scope->body.items[i]);
    if (last)
        VECTOR_PUSH(&context->arena, &body, last);
    return stmt_list_finish(context, &body);
}

static const Stmt *statement_of(Context *context, const OpenScope *scope, const Stmt *last) {
    Stmt stmt = scope->head;
    StmtList *body = scope->kind == SCOPE_LOOP   ? &stmt.loop.body
                     : scope->kind == SCOPE_IF   ? &stmt.branch.then_body
                     : scope->kind == SCOPE_ELSE ? &stmt.branch.else_body
                                                 : &stmt.attr.body;
    *body = body_of(context, scope, last);
    return stmt_new(context, stmt);
}

// A body in the IR is a flat list, so a plain scope leaves only its statements.
static void close_scope(IrcBuilder *builder) {
    OpenScope *scope = builder->scope;
    scope->is_closed = true;
    builder->scope = scope->outer;
    if (scope->kind != SCOPE_NEW)
        append(builder, statement_of(core_of(builder), scope, NULL));
    for (size_t i = 0; scope->kind == SCOPE_NEW && i < scope->body.count; i++)
        append(builder, scope->body.items[i]);
    builder->scope->follows_if = scope->kind == SCOPE_IF;
}

// The printer renames a variable that has such a name, but it cannot rename a function.
static bool is_keyword(Text name) {
    Scanner scanner = scanner_over(name, (Span){0, (uint32_t)name.length});
    return scan_token(&scanner).kind != TOKEN_NAME;
}

IrcBuilder *irc_builder_new(IrcContext *context, const char *function_name) {
    ENTER(context, NULL);
    IrcBuilder *builder = ARENA_NEW(&context->core.arena, IrcBuilder);
    *builder = (IrcBuilder){.context = context, .name = library_take_name(context, function_name)};
    if (is_keyword(builder->name))
        library_refuse(context, "'%s' is a keyword of Python", function_name);
    open_scope(builder, SCOPE_FUNCTION, (Stmt){0});
    return library_leave(context, builder) ? builder : NULL;
}

// Parameters and definitions.

static void check_fields(IrcBuilder *builder, const Buffer *buffer, bool in_signature) {
    check_uses(builder, buffer->shape, in_signature);
    check_uses(builder, buffer->strides, in_signature);
}

static const Buffer *copy_of(IrcBuilder *builder, const Buffer *model, Text name,
                             BufferOrigin origin) {
    Buffer fields = *model;
    fields.name = name;
    fields.origin = origin;
    fields.span = (Span){0};
    check_fields(builder, model, origin == BUFFER_PARAMETER);
    return buffer_new(core_of(builder), &fields);
}

static const Buffer *add_buffer_parameter(IrcBuilder *builder, const Buffer *buffer) {
    if (!take_handle(builder->context, buffer) || pointer_map_get(&builder->homes, buffer))
        return buffer;
    if (buffer->origin != BUFFER_PARAMETER)
        return library_refuse(builder->context, "'%.*s' is an allocation of another function",
                              TEXT_ARGS(buffer->name));
    check_fields(builder, buffer, true);
    define(builder, &builder->signature, buffer);
    VECTOR_PUSH(&core_of(builder)->arena, &builder->parameters,
                (Parameter){PARAMETER_BUFFER, .buffer = buffer});
    return buffer;
}

const IrcBuffer *irc_buffer_ptr(IrcBuilder *builder, const IrcBuffer *buffer) {
    IrcContext *context = claim(builder);
    ENTER(context, NULL);
    return settle(builder, add_buffer_parameter(builder, (const Buffer *)buffer));
}

const IrcBuffer *irc_pointer(IrcBuilder *builder, const char *name, const char *dtype,
                             IrcList shape, const char *scope) {
    IrcContext *context = claim(builder);
    ENTER(context, NULL);
    return settle(builder,
                  add_buffer_parameter(builder, take_buffer(context, name, dtype, shape, scope)));
}

// Makes a parameter of a type, and returns its value.
static const Expr *instantiate(IrcBuilder *builder, const IrcType *type, Text name,
                               Parameter *parameter) {
    Context *context = core_of(builder);
    parameter->kind = type->leaf.kind;
    if (parameter->kind == PARAMETER_VAR) {
        parameter->var = var_new(context, name, type->leaf.var->type);
        define(builder, &builder->signature, parameter->var);
        return expr_var(context, parameter->var);
    }
    if (parameter->kind == PARAMETER_BUFFER) {
        parameter->buffer = copy_of(builder, type->leaf.buffer, name, BUFFER_PARAMETER);
        define(builder, &builder->signature, parameter->buffer);
        return expr_buffer(context, parameter->buffer);
    }
    Parameter *fields = ARENA_ARRAY(&context->arena, Parameter, type->field_count);
    const Expr **values = ARENA_ARRAY(&context->arena, const Expr *, type->field_count);
    for (size_t i = 0; i < type->field_count; i++) {
        const Text field = arena_format(&context->arena, "%.*s_%zu", TEXT_ARGS(name), i);
        values[i] = instantiate(builder, type->fields[i], field, &fields[i]);
    }
    parameter->tuple.name = name;
    parameter->tuple.fields = (ParameterList){fields, type->field_count};
    return expr_sequence(context, EXPR_TUPLE, (ExprList){values, type->field_count});
}

static const Expr *add_parameter(IrcBuilder *builder, Text name, const IrcType *type) {
    if (!take_handle(builder->context, type))
        return NULL;
    Parameter parameter = {0};
    const Expr *value = instantiate(builder, type, name, &parameter);
    VECTOR_PUSH(&core_of(builder)->arena, &builder->parameters, parameter);
    return value;
}

const IrcExpr *irc_parameter(IrcBuilder *builder, const char *name, const IrcType *type) {
    IrcContext *context = claim(builder);
    ENTER(context, NULL);
    return settle(builder, add_parameter(builder, library_take_name(context, name), type));
}

static const Buffer *allocate(IrcBuilder *builder, const Buffer *model) {
    if (!take_handle(builder->context, model))
        return NULL;
    const Buffer *buffer = copy_of(builder, model, model->name, BUFFER_ALLOCATED);
    define(builder, builder->scope, buffer);
    append(builder, stmt_new(core_of(builder), (Stmt){STMT_BUFFER, .definition.buffer = buffer}));
    return buffer;
}

const IrcBuffer *irc_allocate_like(IrcBuilder *builder, const IrcBuffer *model) {
    IrcContext *context = claim(builder);
    ENTER(context, NULL);
    return settle(builder, allocate(builder, (const Buffer *)model));
}

const IrcBuffer *irc_allocate(IrcBuilder *builder, const char *name, const char *dtype,
                              IrcList shape, const char *scope) {
    IrcContext *context = claim(builder);
    ENTER(context, NULL);
    return settle(builder, allocate(builder, take_buffer(context, name, dtype, shape, scope)));
}

static const Expr *let(IrcBuilder *builder, Text name, const Expr *value) {
    Context *context = core_of(builder);
    if (value->dtype.code == DTYPE_VOID)
        return library_refuse(builder->context, "'%.*s' must be bound to a number or a pointer",
                              TEXT_ARGS(name));
    const Var *var = var_new(context, name, expr_type(value));
    define(builder, builder->scope, var);
    append(builder, stmt_new(context, (Stmt){STMT_BIND, .bind = {var, value}}));
    return expr_var(context, var);
}

const IrcExpr *irc_let(IrcBuilder *builder, const char *name, const IrcExpr *value) {
    IrcContext *context = claim(builder);
    ENTER(context, NULL);
    return settle(builder,
                  let(builder, library_take_name(context, name), take_used(builder, value)));
}

// Statements.

static const Stmt *emit_built(IrcBuilder *builder, const Stmt *stmt) {
    if (!take_handle(builder->context, stmt))
        return NULL;
    if (stmt->kind == STMT_STORE)
        check_uses(builder, (ExprList){(const Expr *[]){stmt->store.target, stmt->store.value}, 2},
                   false);
    else
        check_uses(builder, (ExprList){&stmt->value, 1}, false);
    append(builder, stmt);
    return stmt;
}

bool irc_emit(IrcBuilder *builder, const IrcStmt *stmt) {
    IrcContext *context = claim(builder);
    ENTER(context, false);
    return settle(builder, emit_built(builder, (const Stmt *)stmt)) != NULL;
}

bool irc_scope_attr(IrcBuilder *builder, const IrcExpr *node, const char *key,
                    const IrcExpr *value) {
    IrcContext *context = claim(builder);
    ENTER(context, false);
    Stmt head = {STMT_ATTR, .attr.key = library_take_text(context, key)};
    head.attr.node = node ? take_used(builder, node) : NULL;
    head.attr.value = take_used(builder, value);
    if (head.attr.node && expr_is_int(head.attr.node, 0))
        head.attr.node = NULL;
    return settle(builder, open_scope(builder, SCOPE_ATTR, head)) != NULL;
}

static Text default_loop_name(IrcBuilder *builder) {
    static const char *const first[] = {"i", "j", "k"};
    const size_t number = builder->unnamed_loops++;
    if (number < COUNT_OF(first))
        return text_of(first[number]);
    return arena_format(&core_of(builder)->arena, "i_%zu", number - COUNT_OF(first));
}

// The simplifier recurses, so a deep bound is left as it is.
static const Expr *built_extent(Context *context, const Expr *begin, const Expr *end) {
    enum { DEEPEST_SIMPLIFIED = 32 };
    if (expr_is_int(begin, 0))
        return end;
    const Expr *extent = fold_sub(context, end, begin);
    return extent->depth <= DEEPEST_SIMPLIFIED ? simplify_alone(context, extent) : extent;
}

static const Expr *open_loop(IrcBuilder *builder, Text name, const Expr *begin, const Expr *end,
                             IrcLoopKind kind) {
    static const LoopKind kinds[] = {[IRC_SERIAL] = LOOP_SERIAL,
                                     [IRC_PARALLEL] = LOOP_PARALLEL,
                                     [IRC_VECTORIZED] = LOOP_VECTORIZED,
                                     [IRC_UNROLLED] = LOOP_UNROLLED};
    Context *context = core_of(builder);
    if (library_failed(builder->context) || !fold_promote(context, &begin, &end))
        return NULL;
    if ((size_t)kind >= COUNT_OF(kinds))
        return library_refuse(builder->context, "there is no kind of loop %d", (int)kind);
    if (!dtype_is_integer(end->dtype) || end->dtype.lanes != 1)
        return library_refuse(builder->context, "the bounds of a loop must be integers, not %s",
                              dtype_name(end->dtype).text);
    const Var *var = var_new(context, name, type_of_dtype(end->dtype));
    const Loop loop = {kinds[kind], var, begin, .extent = built_extent(context, begin, end)};
    define(builder, open_scope(builder, SCOPE_LOOP, (Stmt){STMT_FOR, .loop = loop}), var);
    return expr_var(context, var);
}

const IrcExpr *irc_for_range(IrcBuilder *builder, const char *name, const IrcExpr *begin,
                             const IrcExpr *end, IrcLoopKind kind) {
    IrcContext *context = claim(builder);
    ENTER(context, NULL);
    const Text hint = name ? library_take_name(context, name) : default_loop_name(builder);
    return settle(builder, open_loop(builder, hint, take_used(builder, begin),
                                     take_used(builder, end), kind));
}

static const OpenScope *open_if(IrcBuilder *builder, const Expr *condition) {
    if (!library_failed(builder->context) && !dtype_equal(condition->dtype, BOOL_DTYPE))
        return library_refuse(builder->context, "a condition must be a bool, not %s",
                              dtype_name(condition->dtype).text);
    return open_scope(builder, SCOPE_IF, (Stmt){STMT_IF, .branch.condition = condition});
}

bool irc_if_scope(IrcBuilder *builder, const IrcExpr *condition) {
    IrcContext *context = claim(builder);
    ENTER(context, false);
    return settle(builder, open_if(builder, take_used(builder, condition))) != NULL;
}

static const OpenScope *open_else(IrcBuilder *builder) {
    OpenScope *scope = builder->scope;
    if (!scope->follows_if)
        return library_refuse(builder->context, "an else scope must come right after an if scope");
    return open_scope(builder, SCOPE_ELSE, *scope->body.items[--scope->body.count]);
}

bool irc_else_scope(IrcBuilder *builder) {
    IrcContext *context = claim(builder);
    ENTER(context, false);
    return settle(builder, open_else(builder)) != NULL;
}

bool irc_new_scope(IrcBuilder *builder) {
    IrcContext *context = claim(builder);
    ENTER(context, false);
    return settle(builder, open_scope(builder, SCOPE_NEW, (Stmt){0})) != NULL;
}

static const OpenScope *end_scope(IrcBuilder *builder) {
    while (builder->scope->kind == SCOPE_ATTR)
        close_scope(builder);
    if (builder->scope->kind == SCOPE_FUNCTION)
        return library_refuse(builder->context, "there is no open scope to end");
    close_scope(builder);
    return builder->scope;
}

bool irc_end(IrcBuilder *builder) {
    IrcContext *context = claim(builder);
    ENTER(context, false);
    return settle(builder, end_scope(builder)) != NULL;
}

static const IrcFunction *get(IrcBuilder *builder) {
    static const char *const open[] = {[SCOPE_LOOP] = "a loop",
                                       [SCOPE_IF] = "an if scope",
                                       [SCOPE_ELSE] = "an else scope",
                                       [SCOPE_NEW] = "a new scope"};
    Context *context = core_of(builder);
    if (builder->is_spoiled && builder->context->error)
        return NULL;
    if (builder->is_spoiled)
        return library_refuse(builder->context, "an earlier call on this builder failed");
    const OpenScope *scope = builder->scope;
    const Stmt *last = NULL;
    for (; scope->kind == SCOPE_ATTR; scope = scope->outer)
        last = statement_of(context, scope, last);
    if (scope->kind != SCOPE_FUNCTION)
        return library_refuse(builder->context, "the function is not complete: %s is still open",
                              open[scope->kind]);

    Function *function = ARENA_NEW(&context->arena, Function);
    *function = (Function){builder->name, LIST_OF(ParameterList, builder->parameters),
                           type_of_dtype(VOID_DTYPE), .body = body_of(context, scope, last)};
    const IrcFunction result = {function, .name = arena_text(&context->arena, builder->name).bytes};
    return arena_copy(&context->arena, &result, sizeof result);
}

const IrcFunction *irc_get(IrcBuilder *builder) {
    if (!builder)
        return NULL;
    ENTER(builder->context, NULL);
    return library_leave(builder->context, get(builder));
}
