// Operations that rewrite the digits of one layout: dropping, fusing, rescaling and regrouping
// them.
#include "ir/layout/algebra.h"

#include "ir/arith/simplify.h"
#include "ir/fold.h"

void tiling_append(Context *context, LayoutIterVector *vector, LayoutIterList iters) {
    for (size_t i = 0; i < iters.count; i++)
        VECTOR_PUSH(&context->arena, vector, iters.items[i]);
}

const Layout *tiling_with_shard(Context *context, const Layout *layout, LayoutIterList shard) {
    Layout fields = *layout;
    fields.shard = shard;
    return layout_new(context, &fields);
}

static const Layout *with_offsets(Context *context, Layout fields, LayoutOffsetVector offsets) {
    fields.offsets = offsets.items;
    fields.offset_count = offsets.count;
    return layout_new(context, &fields);
}

const Layout *tiling_moved(Context *context, const Layout *layout, Text axis,
                           const Expr *distance) {
    LayoutOffsetVector offsets = {0};
    for (size_t i = 0; i < layout->offset_count; i++)
        VECTOR_PUSH(&context->arena, &offsets, layout->offsets[i]);
    VECTOR_PUSH(&context->arena, &offsets, (LayoutOffset){distance, axis});
    return with_offsets(context, *layout, offsets);
}

static LayoutIterList without_threads(Context *context, LayoutIterList iters) {
    LayoutIterVector kept = {0};
    for (size_t i = 0; i < iters.count; i++)
        if (!tiling_is_thread_axis(iters.items[i].axis))
            VECTOR_PUSH(&context->arena, &kept, iters.items[i]);
    return LIST_OF(LayoutIterList, kept);
}

const Layout *tiling_storage(Context *context, const Layout *layout) {
    Layout fields = *layout;
    fields.shard = without_threads(context, layout->shard);
    fields.replica = without_threads(context, layout->replica);
    LayoutOffsetVector offsets = {0};
    for (size_t i = 0; i < layout->offset_count; i++)
        if (!tiling_is_thread_axis(layout->offsets[i].axis))
            VECTOR_PUSH(&context->arena, &offsets, layout->offsets[i]);
    return with_offsets(context, fields, offsets);
}

static LayoutIterList fused(Context *context, LayoutIterList shard) {
    LayoutIterVector result = {0};
    for (size_t i = 0; i < shard.count; i++) {
        const LayoutIter iter = shard.items[i];
        if (expr_is_int(iter.extent, 1))
            continue;
        LayoutIter *last = result.count ? &result.items[result.count - 1] : NULL;
        if (last && text_equal(last->axis, iter.axis) &&
            tiling_equal(context, fold_mul(context, iter.extent, iter.stride), last->stride))
            *last =
                (LayoutIter){fold_mul(context, last->extent, iter.extent), iter.stride, iter.axis};
        else
            VECTOR_PUSH(&context->arena, &result, iter);
    }
    if (result.count == 0 && shard.count > 0) {
        const Expr *one = fold_integer(context, 1);
        VECTOR_PUSH(&context->arena, &result, (LayoutIter){one, one, shard.items[0].axis});
    }
    return LIST_OF(LayoutIterList, result);
}

const Layout *tiling_canonical(Context *context, const Layout *layout) {
    Layout fields = *layout;
    fields.shard = fused(context, layout->shard);
    LayoutOffsetVector offsets = {0};
    for (size_t i = 0; i < layout->offset_count; i++)
        if (!expr_is_int(layout->offsets[i].value, 0))
            VECTOR_PUSH(&context->arena, &offsets, layout->offsets[i]);
    return with_offsets(context, fields, offsets);
}

// A change in the width of the elements. Distances are divided by `count` when it `widens`.
typedef struct {
    Context *context;
    const Expr *count;
    bool widens;
    bool failed; // a distance in memory fell inside an element
} Rescaling;

static const Expr *rescaled(Rescaling *rescaling, const Expr *distance, Text axis) {
    Context *context = rescaling->context;
    if (!rescaling->widens)
        return fold_mul(context, distance, rescaling->count);
    if (text_equal(axis, MEMORY_AXIS) && !tiling_quotient(context, distance, rescaling->count))
        rescaling->failed = true;
    return fold_binary(context, EXPR_FLOOR_DIV, distance, rescaling->count);
}

// Rescales the first `kept` digits of the shard and ends it with `last`. Of the replicas and
// offsets, those in memory move too.
static const Layout *rescale(Rescaling rescaling, const Layout *layout, size_t kept,
                             LayoutIter last) {
    Context *context = rescaling.context;
    LayoutIterVector shard = {0};
    for (size_t i = 0; i < kept; i++) {
        LayoutIter iter = layout->shard.items[i];
        iter.stride = rescaled(&rescaling, iter.stride, iter.axis);
        VECTOR_PUSH(&context->arena, &shard, iter);
    }
    VECTOR_PUSH(&context->arena, &shard, last);

    LayoutIterVector replica = {0};
    tiling_append(context, &replica, layout->replica);
    for (size_t i = 0; i < replica.count; i++)
        if (text_equal(replica.items[i].axis, MEMORY_AXIS))
            replica.items[i].stride = rescaled(&rescaling, replica.items[i].stride, MEMORY_AXIS);

    LayoutOffsetVector offsets = {0};
    for (size_t i = 0; i < layout->offset_count; i++) {
        LayoutOffset offset = layout->offsets[i];
        if (text_equal(offset.axis, MEMORY_AXIS))
            offset.value = rescaled(&rescaling, offset.value, MEMORY_AXIS);
        VECTOR_PUSH(&context->arena, &offsets, offset);
    }

    Layout fields = *layout;
    fields.shard = LIST_OF(LayoutIterList, shard);
    fields.replica = LIST_OF(LayoutIterList, replica);
    if (layout->swizzled) {
        const uint64_t count = (uint64_t)rescaling.count->integer;
        const int bits = __builtin_ctzll(count);
        fields.swizzle.per_element += rescaling.widens ? -bits : bits;
        rescaling.failed |= (count & (count - 1)) != 0 || fields.swizzle.per_element < 0;
    }
    return rescaling.failed ? NULL : with_offsets(context, fields, offsets);
}

const Layout *tiling_pack(Context *context, const Layout *layout, int64_t count) {
    if (count < 1 || layout->shard.count == 0)
        return NULL;
    const Rescaling rescaling = {context, fold_integer(context, count), true, false};
    LayoutIter last = layout->shard.items[layout->shard.count - 1];
    last.extent = tiling_quotient(context, last.extent, rescaling.count);
    if (!last.extent || !expr_is_int(last.stride, 1) || tiling_is_thread_axis(last.axis))
        return NULL;
    last.stride = fold_integer(context, 1);
    return rescale(rescaling, layout, layout->shard.count - 1, last);
}

const Layout *tiling_unpack(Context *context, const Layout *layout, int64_t count) {
    if (count < 1)
        return NULL;
    const Rescaling rescaling = {context, fold_integer(context, count), false, false};
    const LayoutIter last = {rescaling.count, fold_integer(context, 1), MEMORY_AXIS};
    return rescale(rescaling, layout, layout->shard.count, last);
}

bool tiling_group(Context *context, const Layout *layout, ExprList shape, Grouping *grouping) {
    size_t *starts = ARENA_ARRAY(&context->arena, size_t, shape.count + 1);
    starts[0] = 0;
    LayoutIterVector shard = {0};
    size_t axis = 0;
    const Expr *held = fold_integer(context, 1); // the elements that no finished axis has taken
    for (size_t i = 0; i < layout->shard.count; i++) {
        LayoutIter iter = layout->shard.items[i];
        held = fold_mul(context, held, iter.extent);
        while (axis < shape.count) {
            const Expr *rest = tiling_quotient(context, held, shape.items[axis]);
            if (!rest)
                break;
            // The axis ends within this digit: it takes the high part, and `rest` values remain.
            const Expr *high = tiling_quotient(context, iter.extent, rest);
            if (!high)
                return false;
            const Expr *stride = simplify_alone(context, fold_mul(context, iter.stride, rest));
            VECTOR_PUSH(&context->arena, &shard, (LayoutIter){high, stride, iter.axis});
            starts[++axis] = shard.count;
            held = iter.extent = rest;
        }
        if (expr_is_int(iter.extent, 1))
            continue;
        if (axis == shape.count)
            return false;
        VECTOR_PUSH(&context->arena, &shard, iter);
    }
    *grouping = (Grouping){LIST_OF(LayoutIterList, shard), starts};
    return axis == shape.count;
}
