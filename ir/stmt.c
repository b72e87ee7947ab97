#include "ir/stmt.h"

const Stmt *stmt_new(Context *context, Stmt fields) {
    if (fields.span.end == 0)
        fields.span = context->span;
    Stmt *stmt = ARENA_ARRAY(&context->arena, Stmt, 1);
    *stmt = fields;
    return stmt;
}

const Stmt *stmt_block(Context *context, const Block *fields) {
    const Block *block = arena_copy(&context->arena, fields, sizeof *fields);
    return stmt_new(context, (Stmt){STMT_BLOCK, .block = block});
}

const Stmt *stmt_store(Context *context, const Expr *target, const Expr *value) {
    if (target->kind == EXPR_LOAD && !dtype_is_unknown(value->dtype) &&
        !dtype_is_unknown(target->dtype) && !dtype_equal(target->dtype, value->dtype))
        report_error(context, context->span, "this store to '%.*s' takes %s, not %s",
                     TEXT_ARGS(target->access.buffer->name), dtype_name(target->dtype).text,
                     dtype_name(value->dtype).text);
    return stmt_new(context, (Stmt){STMT_STORE, .store = {target, value}});
}

bool stmt_is_no_op(const Stmt *stmt) {
    return stmt->kind == STMT_EVALUATE && expr_is_int(stmt->value, 0);
}

// Where a statement keeps its bodies. Those of a block are in `block`, which stands for its own.
typedef struct {
    StmtList *first, *second;
} BodyFields;

static BodyFields body_fields(Stmt *stmt, Block *block) {
    switch (stmt->kind) {
    case STMT_IF:
        return (BodyFields){&stmt->branch.then_body, &stmt->branch.else_body};
    case STMT_WHILE:
        return (BodyFields){&stmt->repeat.body, NULL};
    case STMT_FOR:
        return (BodyFields){&stmt->loop.body, NULL};
    case STMT_LAUNCH:
        return (BodyFields){&stmt->launch.body, NULL};
    case STMT_ATTR:
        return (BodyFields){&stmt->attr.body, NULL};
    case STMT_WITH:
        return (BodyFields){&stmt->with.body, NULL};
    case STMT_BLOCK:
        *block = *stmt->block;
        return (BodyFields){&block->init, &block->body};
    case STMT_EVALUATE:
    case STMT_RETURN:
    case STMT_STORE:
    case STMT_BIND:
    case STMT_BUFFER:
    case STMT_ASSERT:
    case STMT_SCOPE_IDS:
    case STMT_KIND_COUNT:
        break;
    }
    return (BodyFields){NULL, NULL};
}

Bodies stmt_bodies(const Stmt *stmt) {
    Stmt copy = *stmt;
    Block block;
    const BodyFields fields = body_fields(&copy, &block);
    if (fields.second)
        return (Bodies){{*fields.first, *fields.second}, 2};
    return fields.first ? (Bodies){{*fields.first}, 1} : (Bodies){.count = 0};
}

const Stmt *stmt_with_bodies(Context *context, const Stmt *stmt, Bodies bodies) {
    Stmt copy = *stmt;
    Block block;
    const BodyFields fields = body_fields(&copy, &block);
    if (fields.first)
        *fields.first = bodies.items[0];
    if (fields.second)
        *fields.second = bodies.items[1];
    if (copy.kind == STMT_BLOCK)
        copy.block = arena_copy(&context->arena, &block, sizeof block);
    return stmt_new(context, copy);
}

StmtList stmt_list_of_one(Context *context, const Stmt *stmt) {
    return (StmtList){arena_copy(&context->arena, &stmt, sizeof stmt), 1};
}

StmtList stmt_list_finish(Context *context, StmtVector *statements) {
    if (statements->count == 0) {
        const Stmt no_op = {STMT_EVALUATE, .value = expr_int(context, INT32_DTYPE, 0)};
        return stmt_list_of_one(context, stmt_new(context, no_op));
    }
    size_t kept = 0;
    for (size_t i = 0; i < statements->count; i++)
        if (!stmt_is_no_op(statements->items[i]))
            statements->items[kept++] = statements->items[i];
    statements->count = kept > 0 ? kept : 1;
    return LIST_OF(StmtList, *statements);
}

const char *stmt_kind_name(StmtKind kind) {
    static const char *const names[STMT_KIND_COUNT] = {
        [STMT_EVALUATE] = "evaluate",
        [STMT_RETURN] = "return",
        [STMT_STORE] = "store",
        [STMT_BIND] = "bind",
        [STMT_BUFFER] = "buffer",
        [STMT_ASSERT] = "assert",
        [STMT_IF] = "if",
        [STMT_WHILE] = "while",
        [STMT_FOR] = "for",
        [STMT_LAUNCH] = "launch",
        [STMT_ATTR] = "attr",
        [STMT_SCOPE_IDS] = "scope_ids",
        [STMT_WITH] = "with",
        [STMT_BLOCK] = "block",
    };
    return names[kind];
}

const char *loop_kind_name(LoopKind kind) {
    static const char *const names[] = {
        [LOOP_SERIAL] = "serial",         [LOOP_PARALLEL] = "parallel",
        [LOOP_VECTORIZED] = "vectorized", [LOOP_UNROLLED] = "unroll",
        [LOOP_THREAD] = "thread_binding",
    };
    return names[kind];
}

const char *axis_kind_name(AxisKind kind) {
    static const char *const names[] = {
        [AXIS_SPATIAL] = "spatial",
        [AXIS_REDUCE] = "reduce",
        [AXIS_SCAN] = "scan",
        [AXIS_OPAQUE] = "opaque",
    };
    return names[kind];
}
