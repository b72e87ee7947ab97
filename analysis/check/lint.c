// TVM reads any string as a scope or a thread's tag, and any block may have a T.init. It fails much
// later, or not at all.
#include "analysis/check/lint.h"

#include <inttypes.h>

#include "ir/arith/facts.h"
#include "ir/machine.h"
#include "ir/op/op.h"
#include "ir/support/checked.h"
#include "ir/visit.h"

typedef struct {
    Visitor visitor;
    Context *context;
    Findings *findings;
} Linter;

static __attribute__((format(printf, 3, 4))) void report(Linter *linter, Span span,
                                                         const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Text message = arena_vformat(&linter->context->arena, format, arguments);
    va_end(arguments);
    VECTOR_PUSH(&linter->context->arena, linter->findings, (Finding){span, NULL, message.bytes});
}

// Forks and devices have scopes of their own, so one with a tag is a slip only if it is near to a
// usual one, or spells it out.
static void lint_scope(Linter *linter, Text scope, Span span) {
    static const char *const TAGGED[] = {"shared.dyn",       "local.fragment",  "global.texture",
                                         "global.vtcm",      "wmma.matrix_a",   "wmma.matrix_b",
                                         "wmma.accumulator", "m16n8k8.matrixA", "m16n8k8.matrixB",
                                         "m16n8k8.matrixC",  "metal.simdgroup"};
    const bool has_tag = scope.length > 0 && memchr(scope.bytes, '.', scope.length);
    if (scope.length == 0 || (!has_tag && scope_is_known(scope)))
        return;
    Suggestion suggestion = {.word = scope};
    if (!scope_is_known(scope))
        scope_suggest(&suggestion);
    for (size_t i = 0; i < COUNT_OF(TAGGED); i++) {
        if (text_equal(scope, text_of(TAGGED[i])))
            return;
        suggestion_offer(&suggestion, text_of(TAGGED[i]));
    }
    if (text_equal(scope, TEXT("shared.dynamic")))
        suggestion.best = TEXT("shared.dyn");
    if (suggestion.best.length > 0 || !has_tag)
        report(linter, span, "there is no scope '%.*s'%s", TEXT_ARGS(scope),
               did_you_mean(linter->context, &suggestion));
}

static void lint_tag(Linter *linter, Text tag, Span span) {
    if (tag.length == 0 || thread_axis_of(tag).kind != THREAD_AXIS_UNKNOWN)
        return;
    Suggestion suggestion = {.word = tag};
    thread_axis_suggest(&suggestion);
    report(linter, span, "there is no thread axis '%.*s'%s", TEXT_ARGS(tag),
           did_you_mean(linter->context, &suggestion));
}

// The product of the constant factors, in which those that both lists have are struck out. Returns
// TOO_LARGE if a symbolic one is left.
static int64_t product_without(ExprList factors, ExprList others) {
    int64_t product = 1;
    for (size_t i = 0; i < factors.count; i++) {
        const Expr *factor = factors.items[i];
        size_t here = 0, there = 0;
        for (size_t j = 0; j < factors.count; j++)
            here += expr_same(factors.items[j], factor);
        for (size_t j = 0; j < others.count; j++)
            there += expr_same(others.items[j], factor);
        if (factor->kind == EXPR_INT || here != there)
            product = checked_mul(product, factor->kind == EXPR_INT ? factor->integer : TOO_LARGE);
    }
    return product;
}

// A swizzle over a single digit is a pattern, which repeats for as long as the buffer lasts.
static void lint_layout(Linter *linter, const Buffer *buffer) {
    const LayoutIterList shard = buffer->layout->shard;
    if (buffer->layout->swizzled && shard.count == 1)
        return;
    const Expr **extents = ARENA_ARRAY(&linter->context->arena, const Expr *, shard.count);
    bool is_constant = true;
    for (size_t i = 0; i < shard.count; i++) {
        extents[i] = shard.items[i].extent;
        is_constant &= extents[i]->kind == EXPR_INT;
    }
    const ExprList digits = {extents, shard.count};
    const int64_t placed = product_without(digits, buffer->shape),
                  count = product_without(buffer->shape, digits);
    if (count == TOO_LARGE || placed >= count)
        return;
    if (is_constant)
        report(linter, buffer->span,
               "the layout of %.*s places %" PRId64 " elements, but its shape has %" PRId64,
               TEXT_ARGS(buffer->name), placed, count);
    else
        report(linter, buffer->span, "the layout of %.*s places fewer elements than its shape has",
               TEXT_ARGS(buffer->name));
}

static void lint_buffer(Visitor *visitor, const Buffer *buffer) {
    const Buffer *parent = buffer_parent(buffer);
    if (!parent || !text_equal(parent->scope, buffer->scope))
        lint_scope((Linter *)visitor, buffer->scope, buffer->span);
    if (buffer_has_own_layout(buffer))
        lint_layout((Linter *)visitor, buffer);
}

typedef struct {
    Visitor visitor;
    bool found;
} UnitAxisFinder;

static bool find_unit_axis(Visitor *visitor, const Expr *expr) {
    const ExprList shape = expr->kind == EXPR_LOAD ? expr->access.buffer->shape : (ExprList){0};
    for (size_t axis = 0; axis < shape.count; axis++)
        ((UnitAxisFinder *)visitor)->found |= expr_is_int(shape.items[axis], 1);
    return true;
}

// TVM's schedules drop a reduction axis of extent 1, and leave the T.init. Each iteration then has
// an element of its own.
static bool has_lost_unit_reduction(const Block *block) {
    const Stmt *first = block->init.items[0];
    for (size_t i = 0; i < block->axis_count; i++)
        if (first->kind != STMT_STORE || !(expr_is_int(block->axes[i].extent, 1) ||
                                           expr_uses_var(first->store.target, block->axes[i].var)))
            return false;
    UnitAxisFinder finder = {.visitor.expr = find_unit_axis};
    visit_body(&finder.visitor, block->body);
    return finder.found && block->axis_count > 0;
}

static void lint_block(Linter *linter, const Block *block, Span span) {
    bool reduces = false;
    for (size_t i = 0; i < block->axis_count; i++)
        reduces |= block->axes[i].kind == AXIS_REDUCE;
    if (block->init.count > 0 && !reduces && !has_lost_unit_reduction(block))
        report(linter, block->init_span.end > 0 ? block->init_span : span,
               "the block '%.*s' has no reduction axis, so its T.init runs in every iteration",
               TEXT_ARGS(block->name));
}

static bool lint_stmt(Visitor *visitor, const Stmt *stmt) {
    Linter *linter = (Linter *)visitor;
    if (stmt->kind == STMT_FOR && stmt->loop.kind == LOOP_THREAD)
        lint_tag(linter, stmt->loop.thread, stmt->span);
    else if (stmt->kind == STMT_LAUNCH)
        lint_tag(linter, stmt->launch.var->thread, stmt->span);
    else if (stmt->kind == STMT_BLOCK)
        lint_block(linter, stmt->block, stmt->span);
    return true;
}

static bool lint_expr(Visitor *visitor, const Expr *expr) {
    if (expr_calls(expr, OP_STORAGE_SYNC) && expr->call.arguments.items[0]->kind == EXPR_STRING)
        lint_scope((Linter *)visitor, expr->call.arguments.items[0]->string, expr->span);
    return expr->has_effect;
}

static void lint_var(Visitor *visitor, const Var *var) {
    if (var->type.kind == TYPE_POINTER)
        lint_scope((Linter *)visitor, var->type.scope, var->span);
}

void lint_function(Context *context, const Function *function, Findings *findings) {
    Linter linter = {{lint_expr, lint_stmt, lint_buffer, lint_var}, context, findings};
    visit_function(&linter.visitor, function);
}
