// What is only ever an argument or an attribute, and the calls that take such things.
#include "tests/support/random/generator.h"

#include "ir/fold.h"
#include "ir/op/op.h"

const Expr *call_to(Generator *generator, const char *name, ExprList arguments) {
    return op_call(generator->context, op_find(text_of(name)), arguments);
}

const Expr *random_region(Generator *generator, const Buffer *buffer) {
    ExprVector ranges = {0};
    for (size_t axis = 0; axis < buffer->shape.count; axis++) {
        const Expr *range = random_range(generator, random_index_dtype(generator));
        VECTOR_PUSH(&generator->context->arena, &ranges, range);
    }
    return expr_region(generator->context, buffer, LIST_OF(ExprList, ranges));
}

// A constant of Python's own has the narrowest dtype that script would give it.
static const Expr *random_plain(Generator *generator) {
    static const DType dtypes[] = {{DTYPE_BOOL, 8, 1}, {DTYPE_INT, 64, 1}, {DTYPE_FLOAT, 32, 1}};
    Context *context = generator->context;
    const Expr *constant = random_constant(generator, PICK(generator, dtypes));
    if (constant->dtype.code == DTYPE_INT)
        constant = fold_integer(context, constant->integer);
    return expr_unary(context, EXPR_PLAIN, constant);
}

static const Expr *random_dict(Generator *generator, int depth) {
    Context *context = generator->context;
    const Expr *dict = NULL;
    for (size_t count = 1 + draw(generator, 2); count > 0; count--) {
        const Text key = random_key(generator);
        dict = dict_with(context, dict, key, random_attribute_value(generator, depth - 1));
    }
    return dict;
}

const Expr *random_attribute_value(Generator *generator, int depth) {
    Context *context = generator->context;
    switch (draw(generator, depth > 0 ? 6 : 4)) {
    case 0:
    case 1:
        return random_plain(generator);
    case 2:
        return expr_string(context, random_string(generator));
    case 3:
        return random_constant(generator, one_in(generator, 2) ? INT64_DTYPE : FLOAT32_DTYPE);
    case 4:
        return random_dict(generator, depth);
    default:
        break;
    }
    ExprVector items = {0};
    for (size_t count = draw(generator, 3); count > 0; count--) {
        const Expr *item = random_attribute_value(generator, depth - 1);
        VECTOR_PUSH(&context->arena, &items, item);
    }
    return expr_sequence(context, EXPR_LIST, LIST_OF(ExprList, items));
}

const Expr *random_annotations(Generator *generator) {
    return one_in(generator, 4) ? random_dict(generator, 2) : NULL;
}

// As TVM has it, an allocation holds its numbers as constants, but for an int32.
const Expr *random_allocation_annotations(Generator *generator) {
    const Expr *dict = random_annotations(generator);
    const ExprList entries = dict ? dict->items : (ExprList){0};
    for (size_t i = 0; i < entries.count; i++) {
        const Expr *value = entries.items[i]->entry.value;
        if (value->kind == EXPR_PLAIN && !dtype_equal(value->operand->dtype, INT32_DTYPE))
            dict = dict_with(generator->context, dict, entries.items[i]->entry.key->string,
                             value->operand);
    }
    return dict;
}

static const Expr *random_reducer(Generator *generator) {
    Context *context = generator->context;
    const DType dtype = random_scalar_dtype(generator);
    const Var **sides = ARENA_ARRAY(&context->arena, const Var *, 2);
    for (size_t i = 0; i < 2; i++) {
        sides[i] = new_var(generator, type_of_dtype(dtype));
        bring_into_scope(generator, sides[i]);
    }
    const Expr *combiner =
        expr_lambda(context, (VarList){sides, 2}, random_expr(generator, dtype, 2));
    generator->vars.count -= 2;
    const Expr *identity =
        expr_sequence(context, EXPR_LIST, EXPR_LIST_OF(context, random_constant(generator, dtype)));
    return expr_call(context, op_new(context, OP_OTHER, TEXT("comm_reducer")),
                     EXPR_LIST_OF(context, combiner, identity), type_of_dtype(VOID_DTYPE));
}

// Outside the clauses of a block, a region of single elements is written as a load is.
static const Expr *random_wide_region(Generator *generator) {
    const Buffer *buffer = some_buffer(generator);
    const Expr *region = random_region(generator, buffer);
    for (size_t axis = 0; axis < buffer->shape.count; axis++)
        if (!expr_is_int(region->access.indices.items[axis]->range.extent, 1))
            return region;
    return expr_buffer(generator->context, buffer);
}

static const Expr *random_argument(Generator *generator, int depth);

static ExprVector random_arguments(Generator *generator, int depth) {
    ExprVector arguments = {0};
    for (size_t count = draw(generator, depth > 0 ? 4 : 1); count > 0; count--) {
        const Expr *argument = random_argument(generator, depth - 1);
        VECTOR_PUSH(&generator->context->arena, &arguments, argument);
    }
    return arguments;
}

static const Expr *random_sequence(Generator *generator, int depth) {
    const ExprVector items = random_arguments(generator, depth);
    return expr_sequence(generator->context, one_in(generator, 2) ? EXPR_LIST : EXPR_TUPLE,
                         LIST_OF(ExprList, items));
}

static const Expr *random_argument(Generator *generator, int depth) {
    Context *context = generator->context;
    switch (draw(generator, 14)) {
    case 0:
        return expr_none(context);
    case 1:
        return expr_string(context, random_string(generator));
    case 2:
        return random_sequence(generator, depth);
    case 3:
        return random_reducer(generator);
    case 4:
        return expr_buffer(context, some_buffer(generator));
    case 5:
        return random_wide_region(generator);
    case 6:
        return expr_layout(context, random_layout(generator));
    case 7:
        return expr_of_type(context, pointer_type(random_scalar_dtype(generator), TEXT("shared")));
    case 8:
        return expr_data(context, some_buffer(generator));
    case 9:
        return call_to(generator, "address_of",
                       EXPR_LIST_OF(context, random_access(generator, some_buffer(generator), 1)));
    default:
        return random_expr(generator, random_dtype(generator), depth);
    }
}

static const Expr *random_unknown_call(Generator *generator) {
    Context *context = generator->context;
    ExprVector arguments = random_arguments(generator, 2);
    if (one_in(generator, 3)) {
        const Expr *option =
            expr_keyword(context, TEXT("option"), random_attribute_value(generator, 1));
        VECTOR_PUSH(&context->arena, &arguments, option);
    }
    const Op *op = op_new(context, OP_UNKNOWN, TEXT("vendor.special_instruction"));
    return op_call(context, op, LIST_OF(ExprList, arguments));
}

const Expr *random_effect(Generator *generator) {
    Context *context = generator->context;
    if (generator->loops.count + (size_t)generator->while_depth > 0 && one_in(generator, 6))
        return call_to(generator, one_in(generator, 2) ? "break_loop" : "continue_loop",
                       (ExprList){0});
    if (one_in(generator, 2))
        return random_unknown_call(generator);
    const Expr *value =
        random_expr(generator, random_dtype(generator), generator->expression_depth);
    if (one_in(generator, 4))
        return expr_call(context, op_new(context, OP_FUNCTION, TEXT("callee")),
                         EXPR_LIST_OF(context, value), type_of_dtype(VOID_DTYPE));
    return value;
}
