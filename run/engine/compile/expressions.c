// Expressions that are numbers. A choice computes both its sides, each under a guard that keeps its
// accesses and divisions from happening where the side is not taken.
#include "ir/float_format.h"
#include "ir/scalar.h"
#include "run/engine/compile/compiler.h"

Components components_new(Compiler *compiler, DType dtype) {
    return (Components){dtype, ARENA_ARRAY(compiler->arena, Instruction *, (size_t)dtype.lanes)};
}

Components components_of(Compiler *compiler, DType dtype, Instruction *scalar) {
    const Components result =
        components_new(compiler, dtype.lanes > 0 ? dtype : dtype_element(dtype));
    for (int i = 0; i < result.dtype.lanes; i++)
        result.items[i] = scalar;
    return result;
}

// A scalar goes with every lane of a vector.
static Instruction *component(Components value, int index) {
    return value.items[index % value.dtype.lanes];
}

static int most_lanes(Components a, Components b) {
    return a.dtype.lanes > b.dtype.lanes ? a.dtype.lanes : b.dtype.lanes;
}

Components convert_components(Compiler *compiler, Components value, DType dtype) {
    const Components result = components_new(compiler, dtype);
    for (int i = 0; i < dtype.lanes; i++)
        result.items[i] = make_cast(&compiler->builder, dtype_element(value.dtype),
                                    dtype_element(dtype), component(value, i));
    return result;
}

Instruction *guard_of(Compiler *compiler, int index, int count) {
    const Components guard = compiler->guard;
    if (!guard.items)
        return NULL;
    if (guard.dtype.lanes == count)
        return make_both(&compiler->builder, guard.items[index], NULL);
    Instruction *any = guard.items[0];
    for (int i = 1; i < guard.dtype.lanes; i++)
        any = make_select(&compiler->builder, any, any, guard.items[i]);
    return make_both(&compiler->builder, any, NULL);
}

Components compile_where(Compiler *compiler, const Expr *expr, Components condition, bool wanted) {
    ProgramBuilder *builder = &compiler->builder;
    const Components outer = compiler->guard;
    const int lanes = most_lanes(condition, outer);
    const Components guard = components_new(compiler, dtype_with_lanes(BOOL_DTYPE, lanes));
    for (int i = 0; i < lanes; i++) {
        Instruction *holds = component(condition, i);
        Instruction *both = make_both(builder, guard_of(compiler, i, lanes),
                                      wanted ? holds : make_not(builder, holds));
        guard.items[i] = both ? both : make_integer(builder, 1);
    }
    compiler->guard = guard;
    const Components value = compile_number(compiler, expr);
    compiler->guard = outer;
    return value;
}

Components choose_components(Compiler *compiler, Components condition, Components if_true,
                             Components if_false) {
    const int lanes = most_lanes(condition, if_true);
    const Components result = components_new(compiler, dtype_with_lanes(if_true.dtype, lanes));
    for (int i = 0; i < lanes; i++)
        result.items[i] = make_select(&compiler->builder, component(condition, i),
                                      component(if_true, i), component(if_false, i));
    return result;
}

static Components compile_choice(Compiler *compiler, const Expr *expr) {
    const Components condition = compile_number(compiler, expr->choice.condition);
    const Components if_true = compile_where(compiler, expr->choice.if_true, condition, true);
    return choose_components(compiler, condition, if_true,
                             compile_where(compiler, expr->choice.if_false, condition, false));
}

static Components compile_logic(Compiler *compiler, const Expr *expr) {
    const bool is_and = expr->kind == EXPR_AND;
    const Components left = compile_number(compiler, expr->binary.left);
    const Components right = compile_where(compiler, expr->binary.right, left, is_and);
    const Components settled =
        components_of(compiler, right.dtype, make_integer(&compiler->builder, !is_and));
    return choose_components(compiler, left, is_and ? right : settled, is_and ? settled : right);
}

static void check_divisor(Compiler *compiler, Instruction *divisor, Instruction *guard, Span span) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *sound = make_index_by(builder, EXPR_NE, divisor, 0);
    if (sound->low > 0)
        return;
    if (guard)
        sound = make_select(builder, guard, sound, make_integer(builder, 1));
    emit_effect(builder, (Instruction){.opcode = OPCODE_CHECK_DIVISOR,
                                       .site = site_at(compiler, span, (Text){0}),
                                       .operands = {sound}});
}

static Components compile_binary(Compiler *compiler, const Expr *expr) {
    const Components left = compile_number(compiler, expr->binary.left);
    const int lanes = left.dtype.lanes;
    const Components right = compile_as(compiler, expr->binary.right, left.dtype);
    const DType dtype = dtype_element(left.dtype);
    const Components result = components_new(
        compiler,
        dtype_with_lanes(expr_kind_is_comparison(expr->kind) ? BOOL_DTYPE : dtype, lanes));
    Site *site = dtype.code == DTYPE_INT ? site_at(compiler, expr->span, (Text){0}) : NULL;
    if (site)
        site->dtype = dtype;
    for (int i = 0; i < lanes; i++) {
        if (expr_kind_is_division(expr->kind) && !dtype_is_float(dtype))
            check_divisor(compiler, right.items[i], guard_of(compiler, i, lanes), expr->span);
        result.items[i] =
            make_binary(&compiler->builder, expr->kind, dtype, left.items[i], right.items[i], site);
    }
    return result;
}

static Components compile_not(Compiler *compiler, const Expr *expr) {
    ProgramBuilder *builder = &compiler->builder;
    const Components operand = compile_number(compiler, expr->operand);
    const Components result = components_new(compiler, operand.dtype);
    const DType dtype = dtype_element(operand.dtype);
    for (int i = 0; i < operand.dtype.lanes; i++)
        result.items[i] = make_binary(builder, EXPR_BIT_XOR, dtype, operand.items[i],
                                      make_integer(builder, scalar_wrap(dtype, -1)), NULL);
    return result;
}

static Components compile_ramp(Compiler *compiler, const Expr *expr) {
    ProgramBuilder *builder = &compiler->builder;
    const Components result = components_new(compiler, expr->dtype);
    const DType dtype = dtype_element(expr->dtype);
    Instruction *stride = compile_scalar(compiler, expr->ramp.stride);
    Site *site = site_at(compiler, expr->span, (Text){0});
    site->dtype = dtype;
    result.items[0] = compile_scalar(compiler, expr->ramp.base);
    for (int i = 1; i < expr->dtype.lanes; i++)
        result.items[i] = make_binary(builder, EXPR_ADD, dtype, result.items[i - 1], stride, site);
    return result;
}

static Components compile_shuffle(Compiler *compiler, const Expr *expr) {
    const ExprList vectors = expr->shuffle.vectors->items, indices = expr->shuffle.indices->items;
    VECTOR(Instruction *) all = {0};
    for (size_t i = 0; i < vectors.count; i++) {
        const Components vector = compile_number(compiler, vectors.items[i]);
        for (int lane = 0; lane < vector.dtype.lanes; lane++)
            VECTOR_PUSH(compiler->arena, &all, vector.items[lane]);
    }
    const Components result =
        components_new(compiler, dtype_with_lanes(expr->dtype, (int)indices.count));
    for (size_t i = 0; i < indices.count; i++) {
        const uint64_t index = (uint64_t)compile_constant(compiler, indices.items[i]);
        if (index >= all.count)
            refuse_to_run(compiler, indices.items[i]->span, "T.Shuffle has only %zu lanes",
                          all.count);
        result.items[i] = all.items[index];
    }
    return result;
}

static Components compile_variable(Compiler *compiler, const Expr *expr) {
    const Meaning *meaning = pointer_map_get(&compiler->names, expr->var);
    if (!meaning)
        refuse_to_run(compiler, expr->span, "'%.*s' has no value here", TEXT_ARGS(expr->var->name));
    compiler->scalar_inputs |= meaning->inputs;
    return meaning->number;
}

static Components compile_let(Compiler *compiler, const Expr *expr) {
    const size_t mark = compiler->changes.count;
    bind_value(compiler, expr->let.var, expr->let.value);
    const Components body = compile_number(compiler, expr->let.body);
    forget_names(compiler, mark);
    return body;
}

// Among the arguments of a call that is carried, the reader leaves the vector A[i, 4:8] a region.
static Components compile_slice(Compiler *compiler, const Expr *region) {
    const ExprList ranges = region->access.indices;
    const BufferView *view = view_of(compiler, region->access.buffer, region->span);
    Instruction *indices[LIMIT_RANK];
    int64_t lanes = 1;
    for (size_t axis = 0; axis < ranges.count; axis++) {
        if (lanes != 1)
            return NO_COMPONENTS;
        indices[axis] = compile_scalar(compiler, ranges.items[axis]->range.min);
        lanes = compile_constant(compiler, ranges.items[axis]->range.extent);
    }
    if (lanes < 1 || lanes > INT8_MAX || ranges.count == 0 || view->buffer->dtype.lanes != 1)
        return NO_COMPONENTS;
    const Components result =
        components_new(compiler, dtype_with_lanes(view->buffer->dtype, (int)lanes));
    Instruction **last = &indices[ranges.count - 1];
    for (int i = 0; i < lanes; i++) {
        result.items[i] =
            emit_load(compiler, access_element(compiler, view, indices, 0, region->span));
        *last = make_index_by(&compiler->builder, EXPR_ADD, *last, 1);
    }
    return result;
}

static Components compile_any(Compiler *compiler, const Expr *expr) {
    ProgramBuilder *builder = &compiler->builder;
    switch (expr->kind) {
    case EXPR_INT:
        return components_of(compiler, expr->dtype, make_integer(builder, expr->integer));
    case EXPR_FLOAT:
        return components_of(compiler, expr->dtype,
                             make_real(builder, float_round(expr->dtype, expr->real)));
    case EXPR_VAR:
        return compile_variable(compiler, expr);
    case RING_KINDS:
    case DIVISION_KINDS:
    case EXPR_MIN:
    case EXPR_MAX:
    case BITWISE_KINDS:
    case COMPARISON_KINDS:
        return compile_binary(compiler, expr);
    case EXPR_AND:
    case EXPR_OR:
        return compile_logic(compiler, expr);
    case EXPR_NOT:
    case EXPR_BIT_NOT:
        return compile_not(compiler, expr);
    case EXPR_CAST:
    case EXPR_BROADCAST:
        if (!dtype_is_number(expr->dtype))
            break;
        return compile_as(compiler, expr->operand, expr->dtype);
    case EXPR_RAMP:
        return compile_ramp(compiler, expr);
    case EXPR_SHUFFLE:
        return compile_shuffle(compiler, expr);
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
        return compile_choice(compiler, expr);
    case EXPR_LET:
        return compile_let(compiler, expr);
    case EXPR_LOAD:
        return compile_load(compiler, expr, false);
    case EXPR_REGION:
        return compile_slice(compiler, expr);
    case EXPR_CALL:
        return compile_call(compiler, expr);
    case EXPR_PLAIN:
        return compile_number(compiler, expr->operand);
    case EXPR_INVALID:
    case EXPR_STRING:
    case EXPR_DATA:
    case EXPR_NONE:
    case EXPR_LIST:
    case EXPR_TUPLE:
    case EXPR_DICT:
    case EXPR_ENTRY:
    case EXPR_KEYWORD:
    case EXPR_LAMBDA:
    case EXPR_BUFFER:
    case EXPR_RANGE:
    case EXPR_LAYOUT:
    case EXPR_TYPE:
    case EXPR_KIND_COUNT:
        break;
    }
    return NO_COMPONENTS;
}

Components compile_number(Compiler *compiler, const Expr *expr) {
    if (expr->dtype.lanes < 0)
        refuse_to_run(compiler, expr->span,
                      "cannot execute a scalable vector: T.vscale() has no value");
    const Components value = compile_any(compiler, expr);
    if (!value.items || !dtype_is_number(value.dtype))
        refuse_to_run(compiler, expr->span, "cannot execute this as a number");
    return value;
}

Components compile_as(Compiler *compiler, const Expr *expr, DType dtype) {
    return convert_components(compiler, compile_number(compiler, expr), dtype);
}

Instruction *compile_scalar(Compiler *compiler, const Expr *expr) {
    const Components value = compile_number(compiler, expr);
    if (value.dtype.lanes != 1)
        refuse_to_run(compiler, expr->span, "cannot execute a vector where a scalar is needed");
    return value.items[0];
}

int64_t compile_constant(Compiler *compiler, const Expr *expr) {
    const Instruction *value = compile_scalar(compiler, expr);
    if (!is_constant(value) || dtype_is_float(expr->dtype))
        refuse_to_run(compiler, expr->span, "cannot execute this unless it is a constant integer");
    return value->constant.integer;
}
