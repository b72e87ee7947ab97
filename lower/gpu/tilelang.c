// Before LowerTileOp, the block runs once for all threads, and its tiles and T.parallel loops are
// yet to be dealt out to them. That is refused. Before LegalizeSafeMemoryAccess, an access to a
// parameter that is out of bounds on any axis does nothing, which a flat index cannot show. So each
// that is not proved to be in bounds gets a guard.
#include "lower/gpu/tilelang.h"

#include "ir/fold.h"
#include "ir/op/effects.h"
#include "lower/gpu/kernel.h"
#include "lower/passes.h"

typedef struct {
    Rewriter rewriter;
    bool is_dealt_out, is_inside, has_safe_values, has_refused;
} Legalizer;

static bool is_tilelang_root(const Stmt *stmt) {
    return stmt->kind == STMT_BLOCK && text_is(stmt->block->name, "tilelang_root");
}

static void refuse_tiles(Legalizer *legalizer, const char *what, const char *pass) {
    Context *context = legalizer->rewriter.context;
    if (!legalizer->has_refused)
        report_error(context, context->span, "cannot lower this stage of tilelang: %s before %s",
                     what, pass);
    legalizer->has_refused = true;
}

static void refuse_unguarded(Legalizer *legalizer) {
    refuse_tiles(legalizer, "this access may be out of bounds, and has no guard",
                 "LegalizeSafeMemoryAccess");
}

// The condition that the load is in bounds, or NULL if that is known.
static const Expr *bounds_guard(Legalizer *legalizer, const Expr *load) {
    Context *context = legalizer->rewriter.context;
    Facts *facts = legalizer->rewriter.facts;
    const Buffer *buffer = load->access.buffer;
    if (text_is(buffer->scope, "local.fragment"))
        refuse_tiles(legalizer, "a \"local.fragment\" buffer is not divided among the threads",
                     "LowerTileOp");
    for (size_t i = 0; i < load->access.indices.count && !legalizer->is_dealt_out; i++)
        if (facts_bounds(facts, load->access.indices.items[i]).max < 0)
            refuse_tiles(legalizer, "a negative index counts from the end",
                         "LegalizeNegativeIndex");
    const Expr *guard = NULL;
    for (size_t i = 0; i < load->access.indices.count && buffer->origin == BUFFER_PARAMETER; i++) {
        const Expr *index = load->access.indices.items[i], *extent = buffer->shape.items[i];
        const Bounds bounds = facts_bounds(facts, index);
        if (bounds.min >= 0 && bounds.max < facts_bounds(facts, extent).min)
            continue;
        if (load->dtype.lanes != buffer->dtype.lanes || legalizer->has_safe_values) {
            refuse_unguarded(legalizer);
            return NULL;
        }
        if (bounds.min < 0)
            guard = conjoin(context, guard,
                            fold_binary(context, EXPR_GE, index, fold_integer(context, 0)));
        if (!facts_compare(facts, index, EXPR_LT, extent))
            guard = conjoin(context, guard, fold_binary(context, EXPR_LT, index, extent));
    }
    return guard;
}

static bool has_predicate(const Expr *call) {
    return strcmp(call->call.op->name, "ptx_cp_async") == 0 && call->call.arguments.count == 4;
}

static const Expr *legalize_expr(Rewriter *rewriter, const Expr *expr) {
    Legalizer *legalizer = (Legalizer *)rewriter;
    Context *context = rewriter->context;
    if (!legalizer->is_inside || !expr->uses_buffer ||
        (expr->kind == EXPR_CALL && has_predicate(expr)))
        return expr;
    if (expr_calls(expr, OP_REGION))
        refuse_tiles(legalizer, "a T.region is not divided among the threads", "LowerTileOp");
    const Expr *element = expr->kind == EXPR_CALL ? address_base(expr) : NULL;
    if (element) {
        if (element->kind == EXPR_LOAD && bounds_guard(legalizer, element))
            refuse_unguarded(legalizer);
        return expr;
    }
    expr = rewrite_expr_parts(rewriter, expr);
    const Expr *guard = expr->kind == EXPR_LOAD ? bounds_guard(legalizer, expr) : NULL;
    return guard ? expr_choice(context, EXPR_IF_THEN_ELSE, guard, expr,
                               fold_constant(context, expr->dtype, 0))
                 : expr;
}

static const Stmt *legalize_store(Legalizer *legalizer, const Stmt *stmt) {
    Rewriter *rewriter = &legalizer->rewriter;
    Context *context = rewriter->context;
    const Expr *target = rewrite_expr_parts(rewriter, stmt->store.target);
    const Expr *guard = bounds_guard(legalizer, target);
    const FactsMark mark = facts_mark(rewriter->facts);
    if (guard)
        facts_add_condition(rewriter->facts, guard, true);
    const Stmt *store = stmt_store(context, target, rewrite_expr(rewriter, stmt->store.value));
    facts_restore(rewriter->facts, mark);
    const Stmt branch = {STMT_IF, .branch = {guard, .then_body = stmt_list_of_one(context, store)}};
    return guard ? stmt_new(context, branch) : store;
}

static void legalize_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Legalizer *legalizer = (Legalizer *)rewriter;
    const bool was_inside = legalizer->is_inside;
    legalizer->is_inside |= is_tilelang_root(stmt);
    legalizer->has_safe_values |=
        stmt->kind == STMT_BLOCK && dict_get(stmt->block->annotations, TEXT("safe_value_map"));
    if (binds_thread_placeholder(stmt))
        refuse_tiles(legalizer, "its threads are not launched", "MaterializeKernelLaunch");
    if (was_inside && stmt_is_parallel(stmt) && !legalizer->is_dealt_out)
        refuse_tiles(legalizer, "a T.parallel loop is not divided among the threads",
                     "LowerTileOp");
    stmt = was_inside && stmt->kind == STMT_STORE ? legalize_store(legalizer, stmt)
                                                  : rewrite_stmt_parts(rewriter, stmt);
    VECTOR_PUSH(&rewriter->context->arena, out, stmt);
    legalizer->is_inside = was_inside;
}

const Function *spell_out_tilelang(Context *context, const Function *function) {
    if (!function_has(function, is_tilelang_root))
        return function;
    Legalizer legalizer = {
        .rewriter = {context, legalize_expr, legalize_stmt, .facts = facts_new(context)},
        .is_dealt_out = tiles_are_dealt_out(function)};
    return rewrite_function(&legalizer.rewriter, function);
}
