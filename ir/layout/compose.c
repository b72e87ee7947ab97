// Layouts that are made of others: a grid of tiles, and a slice. Both first group the digits by the
// axes of a shape, and then work on one axis at a time.
#include "ir/layout/algebra.h"

#include "ir/arith/simplify.h"
#include "ir/fold.h"

// A bare swizzle is written over one run of memory, and stands for that swizzle at any size.
static const Layout *sized_for(Context *context, const Layout *layout, ExprList shape) {
    const LayoutIterList shard = layout->shard;
    if (!layout->swizzled || shard.count > 1 || layout->replica.count || layout->offset_count)
        return layout;
    if (shard.count == 1 &&
        (!expr_is_int(shard.items[0].stride, 1) || tiling_is_thread_axis(shard.items[0].axis)))
        return layout;
    const LayoutIter run = {tiling_product(context, shape), fold_integer(context, 1), MEMORY_AXIS};
    return tiling_with_shard(context, layout, (LayoutIterList){&run, 1});
}

static bool shard_uses(const Layout *layout, Text axis) {
    for (size_t i = 0; i < layout->shard.count; i++)
        if (text_equal(layout->shard.items[i].axis, axis))
            return true;
    return false;
}

const Layout *tiling_nest(Context *context, const Layout *outer, ExprList outer_shape,
                          const Layout *inner, ExprList inner_shape, bool scaled) {
    if (outer->swizzled || outer_shape.count != inner_shape.count)
        return NULL;
    outer = tiling_canonical(context, outer);
    inner = tiling_canonical(context, sized_for(context, inner, inner_shape));
    Grouping grid;
    Grouping tile;
    if (!tiling_group(context, outer, outer_shape, &grid) ||
        !tiling_group(context, inner, inner_shape, &tile))
        return NULL;

    LayoutIterVector shard = {0};
    for (size_t axis = 0; axis < outer_shape.count; axis++) {
        const LayoutIterList steps = grouping_axis(&grid, axis);
        for (size_t i = 0; i < steps.count; i++) {
            LayoutIter step = steps.items[i];
            if (scaled && shard_uses(inner, step.axis))
                step.stride =
                    fold_mul(context, step.stride, tiling_span(context, inner, step.axis));
            VECTOR_PUSH(&context->arena, &shard, step);
        }
        tiling_append(context, &shard, grouping_axis(&tile, axis));
    }
    LayoutIterVector replica = {0};
    tiling_append(context, &replica, inner->replica);
    tiling_append(context, &replica, outer->replica);

    Layout fields = *inner;
    fields.shard = LIST_OF(LayoutIterList, shard);
    fields.replica = LIST_OF(LayoutIterList, replica);
    const Layout *result = &fields;
    for (size_t i = 0; i < outer->offset_count; i++)
        result = tiling_moved(context, result, outer->offsets[i].axis, outer->offsets[i].value);
    return tiling_canonical(context, result);
}

const Layout *tiling_repeat(Context *context, const Layout *tile, ExprList tile_shape,
                            ExprList shape) {
    if (shape.count != tile_shape.count)
        return NULL;
    const Expr **counts = ARENA_ARRAY(&context->arena, const Expr *, shape.count);
    for (size_t i = 0; i < shape.count; i++) {
        counts[i] = tiling_quotient(context, shape.items[i], tile_shape.items[i]);
        if (!counts[i])
            return NULL;
    }
    const ExprList grid = {counts, shape.count};
    return tiling_nest(context, layout_row_major(context, grid), grid, tile, tile_shape, true);
}

// Appends the digits that count `extent` elements on from those at `first`. Returns false where
// that run would carry from one digit into the next at an uneven place.
static bool append_run(Context *context, LayoutIterVector *shard, LayoutIterList iters,
                       ExprList first, const Expr *extent) {
    size_t cut = iters.count - 1; // the digits after it are run through whole
    for (; cut > 0 && expr_is_int(simplify_alone(context, first.items[cut]), 0); cut--) {
        const Expr *rounds = tiling_quotient(context, extent, iters.items[cut].extent);
        if (!rounds)
            break;
        extent = rounds;
    }
    const LayoutIter iter = iters.items[cut];
    const Expr *room = fold_sub(context, iter.extent, first.items[cut]);
    const bool whole = iters.count > 1 && cut == 0 && tiling_equal(context, extent, iter.extent);
    if (whole || iters.count == 1 || facts_compare(facts_new(context), extent, EXPR_LE, room)) {
        VECTOR_PUSH(&context->arena, shard, (LayoutIter){extent, iter.stride, iter.axis});
    } else {
        // One carry, exactly half way, is a digit of extent 2 whose stride is the jump.
        const Expr *two = fold_integer(context, 2);
        if (cut == 0 || !text_equal(iters.items[cut - 1].axis, iter.axis) ||
            !tiling_equal(context, fold_mul(context, room, two), extent))
            return false;
        const Expr *jump = fold_sub(context, iters.items[cut - 1].stride,
                                    fold_mul(context, first.items[cut], iter.stride));
        VECTOR_PUSH(&context->arena, shard,
                    (LayoutIter){two, simplify_alone(context, jump), iter.axis});
        VECTOR_PUSH(&context->arena, shard,
                    (LayoutIter){simplify_alone(context, room), iter.stride, iter.axis});
    }
    tiling_append(context, shard, (LayoutIterList){iters.items + cut + 1, iters.count - cut - 1});
    return true;
}

const Layout *tiling_slice(Context *context, const Layout *layout, ExprList shape,
                           ExprList ranges) {
    layout = tiling_canonical(context, sized_for(context, layout, shape));
    Grouping grouping;
    if (ranges.count != shape.count || !tiling_group(context, layout, shape, &grouping))
        return NULL;

    LayoutIterVector shard = {0};
    for (size_t axis = 0; axis < shape.count; axis++) {
        const Layout part = {.shard = grouping_axis(&grouping, axis)};
        const LayoutIterList iters = tiling_canonical(context, &part)->shard;
        const Expr *range = ranges.items[axis];
        const ExprList first = tiling_digits(context, iters, range->range.min);
        if (!append_run(context, &shard, iters, first,
                        simplify_alone(context, range->range.extent)))
            return NULL;
        for (size_t i = 0; i < iters.count; i++) {
            const Expr *distance = fold_mul(context, first.items[i], iters.items[i].stride);
            layout = tiling_moved(context, layout, iters.items[i].axis,
                                  simplify_alone(context, distance));
        }
    }
    return tiling_with_shard(context, layout, LIST_OF(LayoutIterList, shard));
}
