// Expressions of a given dtype. Most are not folded, so `x + 0` and `not True` turn up too. But to
// TVM a bitwise operation or T.if_then_else is a call that always folds, and so has no other
// spelling.
#include "tests/support/random/generator.h"

#include <math.h>

#include "ir/fold.h"
#include "ir/op/op.h"

const Var *new_var(Generator *generator, Type type) {
    return var_new(generator->context, random_name(generator), type);
}

void bring_into_scope(Generator *generator, const Var *var) {
    VECTOR_PUSH(&generator->context->arena, &generator->vars, var);
}

static const Expr *random_real(Generator *generator, DType dtype) {
    static const double reals[] = {0,    1,     -0.0,   0.1,      -2.5,      1e-7,
                                   3e38, 1e300, 5e-324, INFINITY, -INFINITY, NAN};
    const double real = PICK(generator, reals);
    const bool fits = !isfinite(real) || fabs(real) <= dtype_float_max(dtype);
    return expr_float(generator->context, dtype, fits ? real : 1);
}

const Expr *random_constant(Generator *generator, DType dtype) {
    if (dtype_is_float(dtype))
        return random_real(generator, dtype);
    const int64_t integers[] = {0, 1, 1, 2, 3, 7, -1, -5, dtype_min(dtype), dtype_max(dtype)};
    const int64_t integer = PICK(generator, integers);
    const bool fits = integer >= dtype_min(dtype) && integer <= dtype_max(dtype);
    return expr_int(generator->context, dtype, fits ? integer : 0);
}

static const Var *var_among(Generator *generator, VarList vars, Type type) {
    const size_t start = draw(generator, vars.count + 1);
    for (size_t i = 0; i < vars.count; i++)
        if (type_equal(vars.items[(start + i) % vars.count]->type, type))
            return vars.items[(start + i) % vars.count];
    return NULL;
}

const Expr *random_var(Generator *generator, Type type) {
    const Var *var = var_among(generator, LIST_OF(VarList, generator->vars), type);
    if (!var || one_in(generator, 16))
        var = var_among(generator, LIST_OF(VarList, generator->free_vars), type);
    if (!var) {
        var = new_var(generator, type);
        VECTOR_PUSH(&generator->context->arena, &generator->free_vars, var);
    }
    return expr_var(generator->context, var);
}

const Expr *random_extent(Generator *generator, DType dtype) {
    if (one_in(generator, 4))
        return random_var(generator, type_of_dtype(dtype));
    return expr_int(generator->context, dtype, 1 + (int64_t)draw(generator, 8));
}

const Expr *random_start(Generator *generator, DType dtype) {
    Context *context = generator->context;
    const Expr *number = expr_int(context, dtype, (int64_t)draw(generator, 8) - 2);
    if (one_in(generator, 2))
        return one_in(generator, 2) ? expr_int(context, dtype, 0) : number;
    const Expr *var = random_var(generator, type_of_dtype(dtype));
    return fold_binary(context, one_in(generator, 2) ? EXPR_ADD : EXPR_MUL, var, number);
}

const Expr *random_range(Generator *generator, DType dtype) {
    const bool is_wild = one_in(generator, 4);
    const Expr *start = is_wild ? random_expr(generator, dtype, 1) : random_start(generator, dtype);
    const Expr *extent =
        is_wild ? random_expr(generator, dtype, 1) : random_extent(generator, dtype);
    return expr_range(generator->context, start, extent);
}

static const Expr *random_ramp(Generator *generator, DType dtype, int depth) {
    const DType element = dtype_element(dtype);
    const Expr *base = random_expr(generator, element, depth - 1);
    const Expr *stride = random_expr(generator, element, depth - 2);
    return expr_ramp(generator->context, base, stride, dtype.lanes);
}

// Only the last index may be a vector.
const Expr *random_access(Generator *generator, const Buffer *buffer, int depth) {
    Context *context = generator->context;
    const size_t rank = buffer->shape.count;
    const bool is_vector = rank > 0 && buffer->dtype.lanes == 1 && one_in(generator, 5);
    const int lanes = is_vector ? random_lanes(generator) : 1;
    ExprVector indices = {0};
    for (size_t axis = 0; axis < rank; axis++) {
        const DType element = one_in(generator, 16)
                                  ? (DType){DTYPE_UINT, (uint8_t)(8 << draw(generator, 4)), 1}
                                  : random_index_dtype(generator);
        const DType dtype = dtype_with_lanes(element, axis + 1 == rank ? lanes : 1);
        const Expr *index = dtype.lanes != 1 && one_in(generator, 2)
                                ? random_ramp(generator, dtype, depth)
                                : random_expr(generator, dtype, depth - 1);
        VECTOR_PUSH(&context->arena, &indices, index);
    }
    if (rank == 1 && buffer_is_scalar(buffer) && lanes == 1 && !one_in(generator, 4))
        indices.items[0] = expr_int(context, INT32_DTYPE, 0);
    const DType mask = dtype_with_lanes(BOOL_DTYPE, lanes * buffer->dtype.lanes);
    const Expr *predicate = one_in(generator, 8) ? random_expr(generator, mask, depth - 1) : NULL;
    return expr_load(context, buffer, LIST_OF(ExprList, indices), predicate);
}

// Each maker below returns NULL if it cannot give the dtype.

static const Expr *make_load(Generator *generator, DType dtype, int depth) {
    const Expr *load = random_access(generator, some_buffer(generator), depth);
    if (load->dtype.lanes != dtype.lanes)
        return NULL;
    return dtype_equal(load->dtype, dtype) ? load : expr_cast(generator->context, dtype, load);
}

static const Expr *pair(Generator *generator, ExprKind kind, DType operand, int depth) {
    const Expr *left = random_expr(generator, operand, depth - 1);
    const Expr *right = random_expr(generator, operand, depth - 1);
    const Expr *node = expr_binary(generator->context, kind, left, right);
    const bool is_bitwise = kind >= EXPR_BIT_AND && kind <= EXPR_SHIFT_RIGHT;
    return is_bitwise && !fold_keeps(node) ? left : node;
}

static ExprKind kind_between(Generator *generator, ExprKind first, ExprKind last) {
    return (ExprKind)(first + draw(generator, last - first + 1));
}

static const Expr *make_binary(Generator *generator, DType dtype, int depth) {
    if (dtype.code != DTYPE_BOOL) {
        const ExprKind last = dtype_is_float(dtype) ? EXPR_MAX : EXPR_SHIFT_RIGHT;
        return pair(generator, kind_between(generator, EXPR_ADD, last), dtype, depth);
    }
    if (one_in(generator, 8))
        return pair(generator, kind_between(generator, EXPR_BIT_AND, EXPR_BIT_XOR), dtype, depth);
    const ExprKind kind = kind_between(generator, EXPR_EQ, EXPR_OR);
    if (expr_kind_is_comparison(kind))
        dtype = dtype_with_lanes(random_scalar_dtype(generator), dtype.lanes);
    return pair(generator, kind, dtype, depth);
}

static const Expr *make_negation(Generator *generator, DType dtype, int depth) {
    if (dtype_is_float(dtype))
        return NULL;
    return expr_unary(generator->context, dtype.code == DTYPE_BOOL ? EXPR_NOT : EXPR_BIT_NOT,
                      random_expr(generator, dtype, depth - 1));
}

static const Expr *make_cast(Generator *generator, DType dtype, int depth) {
    const DType from = dtype_with_lanes(random_scalar_dtype(generator), dtype.lanes);
    return expr_cast(generator->context, dtype, random_expr(generator, from, depth - 1));
}

static const Expr *make_ramp(Generator *generator, DType dtype, int depth) {
    return dtype.lanes != 1 && dtype_is_integer(dtype) ? random_ramp(generator, dtype, depth)
                                                       : NULL;
}

static const Expr *make_shuffle(Generator *generator, DType dtype, int depth) {
    Context *context = generator->context;
    if (dtype.lanes < 0)
        return NULL;
    const Expr *vector = random_expr(generator, dtype_with_lanes(dtype, 4), depth - 1);
    ExprVector indices = {0};
    for (int lane = 0; lane < dtype.lanes; lane++)
        VECTOR_PUSH(&context->arena, &indices, fold_integer(context, (int64_t)draw(generator, 4)));
    return expr_shuffle(context, expr_sequence(context, EXPR_LIST, EXPR_LIST_OF(context, vector)),
                        expr_sequence(context, EXPR_LIST, LIST_OF(ExprList, indices)));
}

static const Expr *make_choice(Generator *generator, DType dtype, int depth) {
    const ExprKind kind = kind_between(generator, EXPR_SELECT, EXPR_IF_THEN_ELSE);
    const int lanes = kind == EXPR_SELECT && one_in(generator, 2) ? dtype.lanes : 1;
    const Expr *condition = random_expr(generator, dtype_with_lanes(BOOL_DTYPE, lanes), depth - 1);
    if (kind == EXPR_IF_THEN_ELSE && expr_is_constant(condition))
        return NULL;
    const Expr *if_true = random_expr(generator, dtype, depth - 1);
    return expr_choice(generator->context, kind, condition, if_true,
                       random_expr(generator, dtype, depth - 1));
}

static const Expr *make_let(Generator *generator, DType dtype, int depth) {
    const Expr *value = random_expr(generator, random_dtype(generator), depth - 1);
    const Var *var = new_var(generator, type_of_dtype(value->dtype));
    bring_into_scope(generator, var);
    const Expr *body = random_expr(generator, dtype, depth - 1);
    generator->vars.count--;
    return expr_let(generator->context, var, value, body);
}

static const Expr *make_call(Generator *generator, DType dtype, int depth) {
    Context *context = generator->context;
    const Expr *operand = random_expr(generator, dtype, depth - 1);
    if (one_in(generator, 2)) {
        const Text type = arena_text(&context->arena, text_of(dtype_name(dtype).text));
        return call_to(generator, one_in(generator, 2) ? "call_extern" : "call_pure_extern",
                       EXPR_LIST_OF(context, expr_string(context, type),
                                    expr_string(context, TEXT("g")), operand));
    }
    if (dtype.code == DTYPE_BOOL && expr_is_constant(operand)) // T.likely of it folds
        return NULL;
    const char *name = dtype_is_float(dtype)      ? "exp"
                       : dtype.code == DTYPE_BOOL ? "likely"
                                                  : "popcount";
    return call_to(generator, name, EXPR_LIST_OF(context, operand));
}

static const Expr *make_leaf(Generator *generator, DType dtype, int depth) {
    if (one_in(generator, 2))
        return random_var(generator, type_of_dtype(dtype));
    if (dtype.lanes == 1)
        return random_constant(generator, dtype);
    return expr_broadcast(generator->context,
                          random_expr(generator, dtype_element(dtype), depth - 1), dtype.lanes);
}

const Expr *random_expr(Generator *generator, DType dtype, int depth) {
    static const Expr *(*const makers[])(Generator *, DType, int) = {
        make_leaf, make_leaf, make_binary,  make_binary, make_binary, make_load, make_load,
        make_cast, make_ramp, make_shuffle, make_choice, make_let,    make_call, make_negation};
    const Expr *expr = depth > 0 ? PICK(generator, makers)(generator, dtype, depth) : NULL;
    return expr ? expr : make_leaf(generator, dtype, depth);
}

const Expr *random_pointer(Generator *generator, Type type) {
    for (size_t i = 0; i < generator->buffers.count; i++) {
        const Expr *data = expr_data(generator->context, generator->buffers.items[i]);
        if (type_equal(expr_type(data), type) && !one_in(generator, 4))
            return data;
    }
    return random_var(generator, type);
}
