// A block's body must be lets and then stores, each to an element that it also reads. A stored
// value is either a chain of one commutative operation in which that element occurs once, as in B +
// x * y - z, or a T.Select between the element and its term, on comparisons of the elements with
// their terms. The second kind picks one of its inputs, so T.init serves as its identity.
#include "lower/gpu/reducer.h"

#include <math.h>

#include "ir/fold.h"
#include "ir/op/op.h"
#include "ir/visit.h"
#include "lower/gpu/kernel.h"
#include "lower/passes.h"

enum { LARGEST_VALUE = 10000 };

// Turns each of some expressions into a variable, wherever it occurs.
typedef struct {
    Rewriter rewriter;
    ExprList values;
    const Var *const *vars;
} Abstraction;

static const Expr *abstract_expr(Rewriter *rewriter, const Expr *expr) {
    const Abstraction *abstraction = (Abstraction *)rewriter;
    for (size_t i = 0; i < abstraction->values.count; i++)
        if (expr_same(expr, abstraction->values.items[i]))
            return expr_var(rewriter->context, abstraction->vars[i]);
    return rewrite_expr_parts(rewriter, expr);
}

static const Expr *abstracted(Context *context, const Expr *expr, ExprList values,
                              const Var *const *vars) {
    Abstraction abstraction = {{context, .expr = abstract_expr}, values, vars};
    return rewrite_expr(&abstraction.rewriter, expr);
}

// The stores of a body, with its lets written out. Returns false if it holds anything else.
static bool read_stores(Context *context, StmtList body, ExprVector *targets, ExprVector *values) {
    Rewriter lets = {.context = context};
    PointerMap stored = {0};
    for (size_t i = 0; i < body.count; i++) {
        const Stmt *stmt = body.items[i];
        if (stmt->kind != STMT_BIND && stmt->kind != STMT_STORE)
            return false;
        const Expr *written = stmt->kind == STMT_BIND ? stmt->bind.value : stmt->store.value;
        const Expr *value = rewrite_expr(&lets, written);
        if (value->has_effect || value->size > LARGEST_VALUE || expr_mentions(written, &stored))
            return false;
        if (stmt->kind == STMT_BIND) {
            rewriter_replace_var(&lets, stmt->bind.var, value);
            continue;
        }
        set_add(context, &stored, stmt->store.target->access.buffer);
        VECTOR_PUSH(&context->arena, targets, rewrite_expr(&lets, stmt->store.target));
        VECTOR_PUSH(&context->arena, values, value);
    }
    return targets->count > 0;
}

// Returns false unless T.init stores to just the targets.
static bool read_starts(Context *context, StmtList init, Reducer *reducer) {
    ExprVector targets = {0}, values = {0}, starts = {0};
    if (!read_stores(context, init, &targets, &values) || targets.count != reducer->targets.count)
        return false;
    for (size_t i = 0; i < targets.count; i++)
        for (size_t j = 0; j < targets.count; j++)
            if (expr_same(reducer->targets.items[i], targets.items[j]))
                VECTOR_PUSH(&context->arena, &starts, values.items[j]);
    reducer->starts = LIST_OF(ExprList, starts);
    return starts.count == targets.count;
}

// NULL for an operation that is not commutative and associative.
static const Expr *identity_of(Context *context, ExprKind kind, DType dtype) {
    const bool is_float = dtype_is_float(dtype);
    if (kind == EXPR_ADD || kind == EXPR_OR || kind == EXPR_BIT_OR || kind == EXPR_BIT_XOR)
        return fold_constant(context, dtype, 0);
    if (kind == EXPR_MUL || kind == EXPR_AND)
        return fold_constant(context, dtype, 1);
    if (kind == EXPR_BIT_AND || (kind == EXPR_MIN && dtype.code == DTYPE_UINT))
        return expr_unary(context, EXPR_BIT_NOT, fold_constant(context, dtype, 0));
    if (kind == EXPR_MIN)
        return is_float ? expr_float(context, dtype, INFINITY)
                        : expr_int(context, dtype, dtype_max(dtype));
    if (kind == EXPR_MAX)
        return is_float ? expr_float(context, dtype, -INFINITY)
                        : expr_int(context, dtype, dtype_min(dtype));
    return NULL;
}

static bool is_var(const Expr *expr, const Var *var) {
    return expr->kind == EXPR_VAR && expr->var == var;
}

// Whether the value is `x`, joined by this operation to terms that have none of the `results`.
static bool is_chain(const Expr *value, ExprKind kind, const Var *x, const PointerMap *results) {
    if (is_var(value, x))
        return true;
    const bool subtracts = kind == EXPR_ADD && value->kind == EXPR_SUB;
    if (value->kind != kind && !subtracts)
        return false;
    const Expr *left = value->binary.left, *right = value->binary.right;
    if (!expr_mentions(right, results))
        return is_chain(left, kind, x, results);
    return !subtracts && !expr_mentions(left, results) && is_chain(right, kind, x, results);
}

// The other of two operands, if one is `x`.
static const Expr *partner(const Var *x, const Expr *first, const Expr *second) {
    return is_var(first, x) ? second : is_var(second, x) ? first : NULL;
}

// Whether the condition only compares results with their own terms.
static bool is_ranking(const Expr *condition, VarList parameters) {
    if (condition->kind == EXPR_NOT)
        return is_ranking(condition->operand, parameters);
    if (!expr_kind_is_binary(condition->kind))
        return false;
    const Expr *left = condition->binary.left, *right = condition->binary.right;
    if (condition->kind == EXPR_AND || condition->kind == EXPR_OR)
        return is_ranking(left, parameters) && is_ranking(right, parameters);
    const size_t count = parameters.count / 2;
    for (size_t i = 0; i < count; i++) {
        const Expr *other = partner(parameters.items[i], left, right);
        if (other && is_var(other, parameters.items[count + i]))
            return expr_kind_is_comparison(condition->kind);
    }
    return false;
}

static bool is_choice(const Expr *value) {
    return value->kind == EXPR_SELECT || value->kind == EXPR_IF_THEN_ELSE;
}

static bool is_fixed(const Expr *expr) {
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (!is_fixed(operands.items[i]))
            return false;
    return expr->kind != EXPR_VAR && !expr->uses_buffer;
}

// What is known of one result.
typedef struct {
    const Expr *identity, *term, *combined;
} Part;

// In `value`, the results are their variables already.
static const char *read_part(Context *context, const Reducer *reducer, size_t i, const Expr *value,
                             const PointerMap *results, Part *part) {
    const Var *x = reducer->parameters.items[i];
    const Var *y = reducer->parameters.items[reducer->targets.count + i];
    const Expr *start = reducer->starts.count ? reducer->starts.items[i] : NULL;
    if (is_choice(value)) {
        *part = (Part){start, partner(x, value->choice.if_true, value->choice.if_false), value};
        if (!part->term || expr_mentions(part->term, results))
            return "its choice is not between the result so far and one term";
        return start && is_fixed(start) ? NULL : "a choice needs a T.init that stores constants";
    }
    const ExprKind kind = value->kind == EXPR_SUB ? EXPR_ADD : value->kind;
    const bool is_plain = dtype_is_number(value->dtype) && value->dtype.lanes == 1;
    part->identity = is_plain ? identity_of(context, kind, value->dtype) : NULL;
    if (!part->identity || !is_chain(value, kind, x, results))
        return "it does not join each term to the result by one of +, *, min, max, and, or, xor, "
               "or a choice";
    if ((kind == EXPR_MIN || kind == EXPR_MAX) && start && is_fixed(start))
        part->identity = start;
    part->term = value->kind == kind ? partner(x, value->binary.left, value->binary.right) : NULL;
    part->combined = expr_binary(context, kind, expr_var(context, x), expr_var(context, y));
    return NULL;
}

static VarList new_parameters(Context *context, ExprList targets) {
    const Var **vars = ARENA_ARRAY(&context->arena, const Var *, 2 * targets.count);
    for (size_t i = 0; i < 2 * targets.count; i++) {
        const size_t number = i % targets.count;
        const Text name = arena_format(&context->arena, "%c%zu", i == number ? 'x' : 'y', number);
        vars[i] = var_new(context, name, type_of_dtype(targets.items[number]->dtype));
    }
    return (VarList){vars, 2 * targets.count};
}

static bool is_reduce_axis(const Block *block, const Expr *term) {
    term = term->kind == EXPR_CAST ? term->operand : term;
    for (size_t i = 0; i < block->axis_count; i++)
        if (block->axes[i].kind == AXIS_REDUCE && is_var(term, block->axes[i].var))
            return true;
    return false;
}

// A choice of a position that does not look at positions leaves ties to the order of the terms.
// That order is lost between threads, so the earlier or the later position is chosen by name.
static const Expr *with_ties_broken(Context *context, VarList parameters, size_t i,
                                    const Expr *choice) {
    const size_t count = parameters.count / 2;
    const Expr *x = expr_var(context, parameters.items[i]),
               *y = expr_var(context, parameters.items[count + i]);
    const Expr *keeps = choice->choice.condition;
    if (expr_uses_var(keeps, x->var))
        return choice;
    if (!is_var(choice->choice.if_true, x->var))
        keeps = fold_not(context, keeps);
    Rewriter swap = {.context = context};
    for (size_t j = 0; j < parameters.count; j++)
        rewriter_replace_var(&swap, parameters.items[j],
                             expr_var(context, parameters.items[(j + count) % parameters.count]));
    const Expr *would_keep = rewrite_expr(&swap, keeps);
    return expr_choice(
        context, EXPR_SELECT, keeps,
        expr_choice(context, EXPR_SELECT, would_keep, expr_binary(context, EXPR_MIN, x, y), x),
        expr_choice(context, EXPR_SELECT, would_keep, y, expr_binary(context, EXPR_MAX, x, y)));
}

static const char *read_parts(Context *context, const Block *block, Reducer *reducer,
                              ExprList values) {
    const size_t count = values.count;
    PointerMap results = {0};
    for (size_t i = 0; i < count; i++) {
        set_add(context, &results, reducer->parameters.items[i]);
        set_add(context, &results, reducer->targets.items[i]->access.buffer);
    }
    ExprVector identities = {0}, terms = {0}, combined = {0};
    bool has_terms = true;
    for (size_t i = 0; i < count; i++) {
        const Expr *value =
            abstracted(context, values.items[i], reducer->targets, reducer->parameters.items);
        Part part;
        const char *fault = read_part(context, reducer, i, value, &results, &part);
        if (fault)
            return fault;
        has_terms &= part.term != NULL;
        reducer->picks |= reducer->starts.count > 0 && part.identity == reducer->starts.items[i];
        VECTOR_PUSH(&context->arena, &identities, part.identity);
        VECTOR_PUSH(&context->arena, &terms, part.term);
        VECTOR_PUSH(&context->arena, &combined, part.combined);
    }
    for (size_t i = 0; i < count; i++) {
        if (!is_choice(combined.items[i]))
            continue;
        combined.items[i] = abstracted(context, combined.items[i], LIST_OF(ExprList, terms),
                                       reducer->parameters.items + count);
        if (!is_ranking(combined.items[i]->choice.condition, reducer->parameters))
            return "its choice does not rest on comparing the results with their terms";
        if (is_reduce_axis(block, terms.items[i]))
            combined.items[i] =
                with_ties_broken(context, reducer->parameters, i, combined.items[i]);
    }
    reducer->identities = LIST_OF(ExprList, identities);
    reducer->terms = has_terms ? LIST_OF(ExprList, terms) : (ExprList){0};
    reducer->combined = LIST_OF(ExprList, combined);
    return NULL;
}

const char *reducer_of_block(Context *context, const Block *block, Reducer *reducer) {
    ExprVector targets = {0}, values = {0};
    if (block->matched.count > 0 || block->allocated.count > 0 ||
        !read_stores(context, block->body, &targets, &values))
        return "its body is more than lets and one store for each result";
    *reducer = (Reducer){.targets = LIST_OF(ExprList, targets)};
    if (block->init.count > 0 && !read_starts(context, block->init, reducer))
        return "its T.init does not store to just the elements that its body updates";
    reducer->parameters = new_parameters(context, reducer->targets);
    return read_parts(context, block, reducer, LIST_OF(ExprList, values));
}

ExprList reducer_apply(Context *context, const Reducer *reducer, ExprList left, ExprList right) {
    Rewriter rewriter = {.context = context};
    for (size_t i = 0; i < left.count; i++) {
        rewriter_replace_var(&rewriter, reducer->parameters.items[i], left.items[i]);
        rewriter_replace_var(&rewriter, reducer->parameters.items[left.count + i], right.items[i]);
    }
    return rewrite_exprs(&rewriter, reducer->combined);
}

const Expr *reducer_as_call(Context *context, const Reducer *reducer) {
    const ExprList combined = reducer->combined;
    const Expr *result =
        combined.count == 1 ? combined.items[0] : expr_sequence(context, EXPR_TUPLE, combined);
    const ExprList arguments =
        EXPR_LIST_OF(context, expr_lambda(context, reducer->parameters, result),
                     expr_sequence(context, EXPR_LIST, reducer->identities));
    return expr_call(context, op_new(context, OP_OTHER, TEXT("comm_reducer")), arguments,
                     type_of_dtype(VOID_DTYPE));
}
