// base[index]. On a buffer, plain indices make a load and slices a region, which becomes a vector
// load when it is used as a value.
#include <inttypes.h>

#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/op/op.h"
#include "ir/support/checked.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/objects.h"

// TVM simplifies every extent that it reads. Doing so to printed text could change it, so only
// what was computed on the way is simplified.
const Expr *extent_between(Elaborator *elaborator, const Expr *start, const Expr *stop) {
    Context *context = elaborator->context;
    const Expr *extent = NULL;
    if (expr_is_int(start, 0))
        extent = stop;
    else if (stop->kind == EXPR_ADD && expr_same(stop->binary.left, start))
        extent = stop->binary.right;
    else if (dtype_is_integer(start->dtype) && !start->has_effect && expr_same(stop, start))
        extent = fold_constant(context, start->dtype, 0);
    if (extent &&
        (extent->depth == 1 || elaborator->loss_count == elaborator->losses_before_statement))
        return extent;
    if (!extent)
        extent = fold_sub(context, stop, start);
    const bool is_arithmetic = dtype_is_integer(extent->dtype) && extent->dtype.lanes == 1;
    return is_arithmetic && extent->depth > 1 ? simplify_alone(context, extent) : extent;
}

// Reads a product of constants and at most one T.vscale().
static bool multiply_out(const Expr *expr, int64_t *factor, bool *scalable) {
    if (expr->kind == EXPR_MUL)
        return multiply_out(expr->binary.left, factor, scalable) &&
               multiply_out(expr->binary.right, factor, scalable);
    if (expr->kind == EXPR_CAST)
        return multiply_out(expr->operand, factor, scalable);
    if (expr_calls(expr, OP_VSCALE) && !*scalable) {
        *scalable = true;
        return true;
    }
    return expr->kind == EXPR_INT && !__builtin_mul_overflow(*factor, expr->integer, factor);
}

static bool count_lanes(Elaborator *elaborator, const Expr *extent, int64_t step, int *lanes) {
    int64_t count = 1;
    bool scalable = false;
    if (expr_is_invalid(extent))
        return false;
    const Span span = elaborator->context->span;
    if (!multiply_out(extent, &count, &scalable)) {
        refuse(elaborator, span,
               "the lanes of a vector must be a constant, or T.vscale() times one");
        return false;
    }
    if (count != 0 && (count < 0) == (step < 0))
        count = checked_add((count - (step < 0 ? -1 : 1)) / step, 1);
    else if (step < 0)
        count = -count;
    if (count < 1 || count > INT16_MAX) {
        refuse(elaborator, span, "a vector has from 1 to %d lanes, not %" PRId64, INT16_MAX, count);
        return false;
    }
    *lanes = (int)(scalable ? -count : count);
    return true;
}

bool lanes_from(Elaborator *elaborator, const Expr *count, int *lanes) {
    return count_lanes(elaborator, count, 1, lanes);
}

static const Expr *ramp_over(Elaborator *elaborator, const Expr *range, int64_t step) {
    Context *context = elaborator->context;
    int lanes = 1;
    if (expr_is_invalid(range) || !count_lanes(elaborator, range->range.extent, step, &lanes))
        return expr_invalid(context);
    const Expr *min = range->range.min;
    return lanes == 1 ? min : expr_ramp(context, min, fold_integer(context, step), lanes);
}

static const Expr *range_of_slice(Elaborator *elaborator, Value slice, const Expr *whole) {
    const Value *parts = slice.items.items;
    const Expr *start = value_is_given(parts[0]) ? value_to_expr(elaborator, parts[0])
                                                 : fold_integer(elaborator->context, 0);
    const Expr *stop = value_is_given(parts[1]) ? value_to_expr(elaborator, parts[1]) : whole;
    if (expr_is_invalid(start) || expr_is_invalid(stop))
        return expr_invalid(elaborator->context);
    return expr_range(elaborator->context, start, extent_between(elaborator, start, stop));
}

static const Expr *index_of(Elaborator *elaborator, Value index, const Expr *whole) {
    if (index.kind != VALUE_SLICE)
        return value_to_expr(elaborator, index);
    int64_t step = 1;
    if (!value_to_integer(elaborator, index.items.items[2], &step))
        return expr_invalid(elaborator->context);
    const Value *bounds = index.items.items;
    if (step == 0 || (step < 0 && !(value_is_given(bounds[0]) && value_is_given(bounds[1])))) {
        refuse(elaborator, index.span,
               step == 0 ? "the step of a slice cannot be 0; write T.Ramp"
                         : "a slice that runs backward needs both its bounds");
        return expr_invalid(elaborator->context);
    }
    return ramp_over(elaborator, range_of_slice(elaborator, index, whole), step);
}

static bool has_rank(Elaborator *elaborator, const Buffer *buffer, size_t count) {
    const size_t rank = buffer->shape.count;
    if (count != rank)
        refuse(elaborator, elaborator->context->span, "'%.*s' has %zu %s, and is given %zu %s",
               TEXT_ARGS(buffer->name), rank, rank == 1 ? "axis" : "axes", count,
               count == 1 ? "index" : "indices");
    return count == rank;
}

const Expr *load_at(Elaborator *elaborator, const Buffer *buffer, Value indices,
                    const Expr *predicate) {
    const ValueList items = value_items(&indices);
    if (value_is_invalid(indices) || !has_rank(elaborator, buffer, items.count))
        return expr_invalid(elaborator->context);
    const Expr **exprs = ARENA_ARRAY(elaborator->arena, const Expr *, items.count);
    for (size_t i = 0; i < items.count; i++) {
        exprs[i] = index_of(elaborator, items.items[i], buffer->shape.items[i]);
        if (expr_is_invalid(exprs[i]))
            return exprs[i];
    }
    return expr_load(elaborator->context, buffer, (ExprList){exprs, items.count}, predicate);
}

const Expr *load_first(Elaborator *elaborator, const Buffer *buffer) {
    const Expr **zeros = ARENA_ARRAY(elaborator->arena, const Expr *, buffer->shape.count);
    for (size_t i = 0; i < buffer->shape.count; i++)
        zeros[i] = fold_integer(elaborator->context, 0);
    return expr_load(elaborator->context, buffer, (ExprList){zeros, buffer->shape.count}, NULL);
}

const Expr *load_region(Elaborator *elaborator, const Expr *region) {
    Context *context = elaborator->context;
    const ExprList ranges = region->access.indices;
    const Expr **indices = ARENA_ARRAY(elaborator->arena, const Expr *, ranges.count);
    const Span outer = context->span;
    context->span = region->span;
    const Expr *load = NULL;
    for (size_t i = 0; i < ranges.count && !load; i++) {
        indices[i] = ramp_over(elaborator, ranges.items[i], 1);
        if (expr_is_invalid(indices[i]))
            load = indices[i];
    }
    if (!load)
        load = expr_load(context, region->access.buffer, (ExprList){indices, ranges.count}, NULL);
    context->span = outer;
    return load;
}

static const Expr *range_of(Elaborator *elaborator, Value index, const Expr *whole) {
    Context *context = elaborator->context;
    if (index.kind == VALUE_SLICE)
        return range_of_slice(elaborator, index, whole);
    return expr_range(context, value_to_expr(elaborator, index), fold_integer(context, 1));
}

static bool names_region(const Buffer *buffer, ValueList indices) {
    bool has_slice = false;
    for (size_t i = 0; i < indices.count; i++) {
        if (indices.items[i].kind != VALUE_SLICE)
            continue;
        const Value step = indices.items[i].items.items[2];
        if (value_is_given(step) && !(step.kind == VALUE_INTEGER && step.integer == 1))
            return false;
        has_slice = true;
    }
    return indices.count < buffer->shape.count ||
           (has_slice && indices.count == buffer->shape.count);
}

static Value subscript_buffer(Elaborator *elaborator, const Buffer *buffer, Value index) {
    Context *context = elaborator->context;
    const ValueList indices = value_items(&index);
    if (!names_region(buffer, indices))
        return value_of_expr(load_at(elaborator, buffer, index, NULL));
    const ExprList shape = buffer->shape;
    const Expr **ranges = ARENA_ARRAY(elaborator->arena, const Expr *, shape.count);
    for (size_t i = 0; i < shape.count; i++)
        ranges[i] = i < indices.count
                        ? range_of(elaborator, indices.items[i], shape.items[i])
                        : expr_range(context, fold_integer(context, 0), shape.items[i]);
    Value region = value_of_expr(expr_region(context, buffer, (ExprList){ranges, shape.count}));
    region.omitted = (uint8_t)(shape.count - indices.count);
    return region;
}

Value apply_subscript(Elaborator *elaborator, Value base, Value index) {
    const Buffer *buffer = value_buffer(base);
    if (buffer)
        return subscript_buffer(elaborator, buffer, index);
    if (value_is_sequence(base) || base.kind == VALUE_DICT || base.kind == VALUE_STRING)
        return python_subscript(elaborator, base, index);
    if (base.kind == VALUE_CUTTER)
        return cut_view(elaborator, base, index);
    if (base.kind == VALUE_PATH)
        return subscript_path(elaborator, base, index);
    if (base.kind == VALUE_EXPR && expr_calls(base.expr, OP_METADATA))
        return subscript_metadata(elaborator, base.expr->call.arguments, index);
    refuse_value(elaborator, base, "a buffer or a tuple before '['");
    return value_of_kind(VALUE_INVALID);
}
