// flatten-tuples: a tuple parameter becomes its leaves, depth first, and so does a tuple that is
// passed to a function of the module. The body uses the leaves directly already, and caller and
// callee agree on the order without looking at each other.
#include "ir/op/op.h"
#include "lower/passes.h"

typedef VECTOR(Parameter) ParameterVector;

static void append_leaf_parameters(Arena *arena, ParameterVector *leaves, ParameterList tree) {
    for (size_t i = 0; i < tree.count; i++) {
        if (tree.items[i].kind == PARAMETER_TUPLE)
            append_leaf_parameters(arena, leaves, tree.items[i].tuple.fields);
        else
            VECTOR_PUSH(arena, leaves, tree.items[i]);
    }
}

static void append_leaf_arguments(Arena *arena, ExprVector *leaves, ExprList tree) {
    for (size_t i = 0; i < tree.count; i++) {
        if (tree.items[i]->kind == EXPR_TUPLE)
            append_leaf_arguments(arena, leaves, tree.items[i]->items);
        else
            VECTOR_PUSH(arena, leaves, tree.items[i]);
    }
}

static bool has_tuple_parameter(ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++)
        if (parameters.items[i].kind == PARAMETER_TUPLE)
            return true;
    return false;
}

static bool has_tuple_argument(ExprList arguments) {
    for (size_t i = 0; i < arguments.count; i++)
        if (arguments.items[i]->kind == EXPR_TUPLE)
            return true;
    return false;
}

// A call of a function counts as an effect, which spares the walk nearly every expression.
static const Expr *flatten_call(Rewriter *rewriter, const Expr *expr) {
    if (!expr->has_effect)
        return expr;
    expr = rewrite_expr_parts(rewriter, expr);
    if (!expr_calls(expr, OP_FUNCTION) || !has_tuple_argument(expr->call.arguments))
        return expr;
    ExprVector leaves = {0};
    append_leaf_arguments(&rewriter->context->arena, &leaves, expr->call.arguments);
    return expr_with_operands(rewriter->context, expr, LIST_OF(ExprList, leaves));
}

const Function *flatten_tuples(Lowering *lowering, const Function *function) {
    Arena *arena = &lowering->context->arena;
    Rewriter rewriter = {.context = lowering->context, .expr = flatten_call};
    function = rewrite_function(&rewriter, function);
    if (!has_tuple_parameter(function->parameters))
        return function;
    ParameterVector leaves = {0};
    append_leaf_parameters(arena, &leaves, function->parameters);
    Function *flat = arena_copy(arena, function, sizeof *function);
    flat->parameters = LIST_OF(ParameterList, leaves);
    return flat;
}
