#include "lower/gpu/uses.h"

#include "ir/visit.h"

typedef struct {
    UseHandler *handler;
    void *state;
    const Choice *choice;
} Walk;

static void walk_expr(Walk walk, const Expr *expr);

static void walk_operands(Walk walk, const Expr *expr) {
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++) {
        const Choice choice = {walk.choice, operands.items[0], i == 1};
        const bool is_chosen = expr->kind == EXPR_IF_THEN_ELSE && i > 0;
        walk_expr((Walk){walk.handler, walk.state, is_chosen ? &choice : walk.choice},
                  operands.items[i]);
    }
    if (expr->kind == EXPR_LOAD)
        walk_expr(walk, expr->access.predicate);
}

// What is loaded to work out an address: everything in it but its base.
static void walk_address(Walk walk, const Expr *address, const Expr *base) {
    if (address == base) {
        walk_operands(walk, base);
        return;
    }
    const ExprList operands = expr_operands(address);
    for (size_t i = 0; i < operands.count; i++) {
        if (address_base(operands.items[i]) == base)
            walk_address(walk, operands.items[i], base);
        else
            walk_expr(walk, operands.items[i]);
    }
}

static void walk_call(Walk walk, const Expr *call) {
    for (size_t i = 0; i < call->call.arguments.count; i++) {
        const Expr *argument = call->call.arguments.items[i];
        const ArgumentUse use = call_argument_use(call, i);
        const Expr *base = use == ARGUMENT_VALUE ? NULL : address_base(argument);
        if (base) {
            walk_address(walk, argument, base);
            walk.handler(walk.state, (MemoryUse){base, use, call, argument, walk.choice});
        } else {
            walk_expr(walk, argument);
        }
    }
}

static void walk_expr(Walk walk, const Expr *expr) {
    if (!expr || (!expr->uses_buffer && !expr->has_effect))
        return;
    if (expr->kind == EXPR_CALL) {
        walk_call(walk, expr);
        return;
    }
    walk_operands(walk, expr);
    const ArgumentUse use = expr->kind == EXPR_LOAD ? ARGUMENT_READ : ARGUMENT_ADDRESS;
    if (expr_named_buffer(expr))
        walk.handler(walk.state, (MemoryUse){expr, use, .choice = walk.choice});
}

void expr_for_each_use(const Expr *expr, UseHandler *handler, void *state) {
    walk_expr((Walk){handler, state, NULL}, expr);
}

// What a statement evaluates before its bodies, but for the target of a store and a block's axes.
typedef struct {
    const Expr *items[3];
} Operands;

static Operands stmt_operands(const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_EVALUATE:
    case STMT_RETURN:
        return (Operands){{stmt->value}};
    case STMT_STORE:
        return (Operands){{stmt->store.value}};
    case STMT_BIND:
        return (Operands){{stmt->bind.value}};
    case STMT_ASSERT:
        return (Operands){{stmt->assertion.condition}};
    case STMT_IF:
        return (Operands){{stmt->branch.condition}};
    case STMT_WHILE:
        return (Operands){{stmt->repeat.condition}};
    case STMT_FOR:
        return (Operands){{stmt->loop.min, stmt->loop.extent, stmt->loop.step}};
    case STMT_LAUNCH:
        return (Operands){{stmt->launch.extent}};
    case STMT_WITH:
        return (Operands){{stmt->with.call}};
    case STMT_BLOCK:
        return (Operands){{stmt->block->predicate}};
    case STMT_BUFFER:
    case STMT_SCOPE_IDS:
    case STMT_ATTR:
    case STMT_KIND_COUNT:
        break;
    }
    return (Operands){{NULL}};
}

void stmt_for_each_use(const Stmt *stmt, UseHandler *handler, void *state) {
    const Operands operands = stmt_operands(stmt);
    for (size_t i = 0; i < COUNT_OF(operands.items); i++)
        expr_for_each_use(operands.items[i], handler, state);
    for (size_t i = 0; stmt->kind == STMT_BLOCK && i < stmt->block->axis_count; i++)
        expr_for_each_use(stmt->block->axes[i].value, handler, state);
    if (stmt->kind == STMT_STORE) {
        walk_operands((Walk){handler, state, NULL}, stmt->store.target);
        handler(state, (MemoryUse){stmt->store.target, .use = ARGUMENT_WRITTEN});
    }
}

const Buffer *storage_of(const Buffer *buffer) {
    while (buffer->data || buffer->region) {
        const Expr *base = buffer->region ? buffer->region : address_base(buffer->data);
        const Buffer *parent = base ? expr_named_buffer(base) : NULL;
        if (!parent)
            break;
        buffer = parent;
    }
    return buffer;
}

Team use_team(MemoryUse use) {
    const Buffer *buffer = expr_named_buffer(use.place);
    if (buffer)
        return scope_team(storage_of(buffer)->scope);
    const Type type = use.place->var->type;
    return type.kind == TYPE_POINTER ? scope_team(type.scope) : TEAM_GRID;
}

static const Expr *find_call(const Expr *expr, bool (*test)(const Expr *call)) {
    if (!expr || !expr->has_effect)
        return NULL;
    if (expr->kind == EXPR_CALL && !expr->call.op->pure && test(expr))
        return expr;
    const ExprList operands = expr_operands(expr);
    const Expr *found = NULL;
    for (size_t i = 0; i < operands.count && !found; i++)
        found = find_call(operands.items[i], test);
    return found;
}

const Expr *stmt_find_call(const Stmt *stmt, bool (*test)(const Expr *call)) {
    const Operands operands = stmt_operands(stmt);
    const Expr *found = NULL;
    for (size_t i = 0; i < COUNT_OF(operands.items) && !found; i++)
        found = find_call(operands.items[i], test);
    return found;
}

static bool needs_whole_block(const Expr *call) {
    return team_contains(call_team(call), TEAM_BLOCK);
}

bool stmt_is_collective(const Stmt *stmt) {
    return stmt_find_call(stmt, needs_whole_block) != NULL;
}

bool stmt_is_barrier(const Stmt *stmt) {
    return stmt->kind == STMT_EVALUATE && call_is_barrier(stmt->value) &&
           needs_whole_block(stmt->value);
}

bool stmt_is_jump(const Stmt *stmt) {
    return stmt->kind == STMT_EVALUATE &&
           (expr_calls(stmt->value, OP_BREAK) || expr_calls(stmt->value, OP_CONTINUE));
}
