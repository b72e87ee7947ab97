// A layout is a list of digits, and the algebra works on those lists. Most operations first group
// the digits by the axes of a shape, and then take one axis at a time.
#include "ir/layout/algebra.h"

#include "ir/arith/simplify.h"
#include "ir/fold.h"

// Axes and measures.

static const struct {
    const char *name;
    bool is_thread;
} AXES[] = {
    {"m", false},     {"P", false},        {"F", false},        {"Bank", false},  {"TCol", false},
    {"TLane", false}, {"bx", true},        {"by", true},        {"bz", true},     {"cbx", true},
    {"cby", true},    {"cbz", true},       {"tx", true},        {"warpid", true}, {"laneid", true},
    {"wgid", true},   {"tid_in_wg", true}, {"wid_in_wg", true},
};

static size_t axis_number(Text axis) {
    size_t number = 0;
    while (number < COUNT_OF(AXES) && !text_is(axis, AXES[number].name))
        number++;
    return number;
}

bool layout_is_axis(Text axis) {
    return axis_number(axis) < COUNT_OF(AXES);
}

bool layout_is_thread_axis(Text axis) {
    const size_t number = axis_number(axis);
    return number < COUNT_OF(AXES) && AXES[number].is_thread;
}

void layout_suggest_axis(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(AXES); i++)
        suggestion_offer(suggestion, text_of(AXES[i].name));
}

bool layout_has_threads(const Layout *layout) {
    for (size_t i = 0; i < layout->shard.count; i++)
        if (layout_is_thread_axis(layout->shard.items[i].axis))
            return true;
    return false;
}

const Expr *extents_product(Context *context, ExprList factors) {
    const Expr *product = fold_integer(context, 1);
    for (size_t i = 0; i < factors.count; i++)
        product = fold_mul(context, product, factors.items[i]);
    return product;
}

bool extents_equal(Context *context, const Expr *a, const Expr *b) {
    if (a->kind == EXPR_INT && b->kind == EXPR_INT)
        return a->integer == b->integer;
    return expr_same(a, b) || expr_is_int(simplify_alone(context, fold_sub(context, a, b)), 0);
}

const Expr *exact_quotient(Context *context, const Expr *dividend, const Expr *divisor) {
    if (expr_is_int(divisor, 0))
        return NULL;
    if (expr_same(dividend, divisor))
        return expr_int(context, dividend->dtype, 1);
    const Expr *quotient =
        simplify_alone(context, fold_binary(context, EXPR_FLOOR_DIV, dividend, divisor));
    return extents_equal(context, fold_mul(context, quotient, divisor), dividend) ? quotient : NULL;
}

const Expr *layout_size(Context *context, const Layout *layout, Text axis) {
    const Expr *size = fold_integer(context, 1);
    for (size_t i = 0; i < layout->shard.count; i++)
        if (axis.length == 0 || text_equal(axis, layout->shard.items[i].axis))
            size = fold_mul(context, size, layout->shard.items[i].extent);
    return size;
}

static bool counts_for_span(Text wanted, Text axis) {
    return wanted.length ? text_equal(wanted, axis) : !layout_is_thread_axis(axis);
}

static const Expr *add_reach(Context *context, const Expr *sum, LayoutIterList iters, Text axis) {
    for (size_t i = 0; i < iters.count; i++) {
        const LayoutIter iter = iters.items[i];
        if (!counts_for_span(axis, iter.axis))
            continue;
        const Expr *last = fold_sub(context, iter.extent, fold_integer(context, 1));
        sum = fold_add(context, sum, fold_mul(context, last, iter.stride));
    }
    return sum;
}

static const Expr *add_offsets(Context *context, const Expr *sum, const Layout *layout, Text axis) {
    for (size_t i = 0; i < layout->offset_count; i++)
        if (counts_for_span(axis, layout->offsets[i].axis))
            sum = fold_add(context, sum, layout->offsets[i].value);
    return simplify_alone(context, sum);
}

const Expr *layout_span(Context *context, const Layout *layout, Text axis) {
    const Expr *span = add_reach(context, fold_integer(context, 1), layout->shard, axis);
    return add_offsets(context, add_reach(context, span, layout->replica, axis), layout, axis);
}

ExprList layout_digits(Context *context, LayoutIterList iters, const Expr *number) {
    const Expr **digits = ARENA_ARRAY(&context->arena, const Expr *, iters.count);
    for (size_t i = iters.count; i-- > 1;) {
        digits[i] = fold_binary(context, EXPR_FLOOR_MOD, number, iters.items[i].extent);
        number = fold_binary(context, EXPR_FLOOR_DIV, number, iters.items[i].extent);
    }
    if (iters.count > 0)
        digits[0] = number;
    return (ExprList){digits, iters.count};
}

// Changes to one layout: dropping, fusing, rescaling and regrouping its digits.

void layout_append_iters(Context *context, LayoutIterVector *vector, LayoutIterList iters) {
    for (size_t i = 0; i < iters.count; i++)
        VECTOR_PUSH(&context->arena, vector, iters.items[i]);
}

const Layout *layout_with_shard(Context *context, const Layout *layout, LayoutIterList shard) {
    Layout fields = *layout;
    fields.shard = shard;
    return layout_new(context, &fields);
}

static const Layout *with_offsets(Context *context, Layout fields, LayoutOffsetVector offsets) {
    fields.offsets = offsets.items;
    fields.offset_count = offsets.count;
    return layout_new(context, &fields);
}

const Layout *layout_moved(Context *context, const Layout *layout, Text axis,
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
        if (!layout_is_thread_axis(iters.items[i].axis))
            VECTOR_PUSH(&context->arena, &kept, iters.items[i]);
    return LIST_OF(LayoutIterList, kept);
}

const Layout *layout_storage(Context *context, const Layout *layout) {
    Layout fields = *layout;
    fields.shard = without_threads(context, layout->shard);
    fields.replica = without_threads(context, layout->replica);
    LayoutOffsetVector offsets = {0};
    for (size_t i = 0; i < layout->offset_count; i++)
        if (!layout_is_thread_axis(layout->offsets[i].axis))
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
            extents_equal(context, fold_mul(context, iter.extent, iter.stride), last->stride))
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

const Layout *layout_canonical(Context *context, const Layout *layout) {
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
    if (text_equal(axis, MEMORY_AXIS) && !exact_quotient(context, distance, rescaling->count))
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
    layout_append_iters(context, &replica, layout->replica);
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

const Layout *layout_pack(Context *context, const Layout *layout, int64_t count) {
    if (count < 1 || layout->shard.count == 0)
        return NULL;
    const Rescaling rescaling = {context, fold_integer(context, count), true, false};
    LayoutIter last = layout->shard.items[layout->shard.count - 1];
    last.extent = exact_quotient(context, last.extent, rescaling.count);
    if (!last.extent || !expr_is_int(last.stride, 1) || layout_is_thread_axis(last.axis))
        return NULL;
    last.stride = fold_integer(context, 1);
    return rescale(rescaling, layout, layout->shard.count - 1, last);
}

const Layout *layout_unpack(Context *context, const Layout *layout, int64_t count) {
    if (count < 1)
        return NULL;
    const Rescaling rescaling = {context, fold_integer(context, count), false, false};
    const LayoutIter last = {rescaling.count, fold_integer(context, 1), MEMORY_AXIS};
    return rescale(rescaling, layout, layout->shard.count, last);
}

bool layout_group(Context *context, const Layout *layout, ExprList shape, Grouping *grouping) {
    size_t *starts = ARENA_ARRAY(&context->arena, size_t, shape.count + 1);
    starts[0] = 0;
    LayoutIterVector shard = {0};
    size_t axis = 0;
    const Expr *held = fold_integer(context, 1); // the elements that no finished axis has taken
    for (size_t i = 0; i < layout->shard.count; i++) {
        LayoutIter iter = layout->shard.items[i];
        held = fold_mul(context, held, iter.extent);
        while (axis < shape.count) {
            const Expr *rest = exact_quotient(context, held, shape.items[axis]);
            if (!rest)
                break;
            // The axis ends within this digit: it takes the high part, and `rest` values remain.
            const Expr *high = exact_quotient(context, iter.extent, rest);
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

// Layouts made from others: a grid of tiles, and a slice.

// A bare swizzle is written over one run of memory, and stands for that swizzle at any size.
static const Layout *sized_for(Context *context, const Layout *layout, ExprList shape) {
    const LayoutIterList shard = layout->shard;
    if (!layout->swizzled || shard.count > 1 || layout->replica.count || layout->offset_count)
        return layout;
    if (shard.count == 1 &&
        (!expr_is_int(shard.items[0].stride, 1) || layout_is_thread_axis(shard.items[0].axis)))
        return layout;
    const LayoutIter run = {extents_product(context, shape), fold_integer(context, 1), MEMORY_AXIS};
    return layout_with_shard(context, layout, (LayoutIterList){&run, 1});
}

static bool shard_uses(const Layout *layout, Text axis) {
    for (size_t i = 0; i < layout->shard.count; i++)
        if (text_equal(layout->shard.items[i].axis, axis))
            return true;
    return false;
}

const Layout *layout_nest(Context *context, const Layout *outer, ExprList outer_shape,
                          const Layout *inner, ExprList inner_shape, bool scaled) {
    if (outer->swizzled || outer_shape.count != inner_shape.count)
        return NULL;
    outer = layout_canonical(context, outer);
    inner = layout_canonical(context, sized_for(context, inner, inner_shape));
    Grouping grid;
    Grouping tile;
    if (!layout_group(context, outer, outer_shape, &grid) ||
        !layout_group(context, inner, inner_shape, &tile))
        return NULL;

    LayoutIterVector shard = {0};
    for (size_t axis = 0; axis < outer_shape.count; axis++) {
        const LayoutIterList steps = grouping_axis(&grid, axis);
        for (size_t i = 0; i < steps.count; i++) {
            LayoutIter step = steps.items[i];
            if (scaled && shard_uses(inner, step.axis))
                step.stride =
                    fold_mul(context, step.stride, layout_span(context, inner, step.axis));
            VECTOR_PUSH(&context->arena, &shard, step);
        }
        layout_append_iters(context, &shard, grouping_axis(&tile, axis));
    }
    LayoutIterVector replica = {0};
    layout_append_iters(context, &replica, inner->replica);
    layout_append_iters(context, &replica, outer->replica);

    Layout fields = *inner;
    fields.shard = LIST_OF(LayoutIterList, shard);
    fields.replica = LIST_OF(LayoutIterList, replica);
    const Layout *result = &fields;
    for (size_t i = 0; i < outer->offset_count; i++)
        result = layout_moved(context, result, outer->offsets[i].axis, outer->offsets[i].value);
    return layout_canonical(context, result);
}

const Layout *layout_repeat(Context *context, const Layout *tile, ExprList tile_shape,
                            ExprList shape) {
    if (shape.count != tile_shape.count)
        return NULL;
    const Expr **counts = ARENA_ARRAY(&context->arena, const Expr *, shape.count);
    for (size_t i = 0; i < shape.count; i++) {
        counts[i] = exact_quotient(context, shape.items[i], tile_shape.items[i]);
        if (!counts[i])
            return NULL;
    }
    const ExprList grid = {counts, shape.count};
    return layout_nest(context, layout_row_major(context, grid), grid, tile, tile_shape, true);
}

// Appends the digits that count `extent` elements on from those at `first`. Returns false where
// that run would carry from one digit into the next at an uneven place.
static bool append_run(Context *context, LayoutIterVector *shard, LayoutIterList iters,
                       ExprList first, const Expr *extent) {
    size_t cut = iters.count - 1; // the digits after it are run through whole
    for (; cut > 0 && expr_is_int(simplify_alone(context, first.items[cut]), 0); cut--) {
        const Expr *rounds = exact_quotient(context, extent, iters.items[cut].extent);
        if (!rounds)
            break;
        extent = rounds;
    }
    const LayoutIter iter = iters.items[cut];
    const Expr *room = fold_sub(context, iter.extent, first.items[cut]);
    const bool whole = iters.count > 1 && cut == 0 && extents_equal(context, extent, iter.extent);
    if (whole || iters.count == 1 || facts_compare(facts_new(context), extent, EXPR_LE, room)) {
        VECTOR_PUSH(&context->arena, shard, (LayoutIter){extent, iter.stride, iter.axis});
    } else {
        // One carry, exactly half way, is a digit of extent 2 whose stride is the jump.
        const Expr *two = fold_integer(context, 2);
        if (cut == 0 || !text_equal(iters.items[cut - 1].axis, iter.axis) ||
            !extents_equal(context, fold_mul(context, room, two), extent))
            return false;
        const Expr *next = fold_add(context, first.items[cut - 1], fold_integer(context, 1));
        if (cut > 1 &&
            !facts_compare(facts_new(context), next, EXPR_LT, iters.items[cut - 1].extent))
            return false; // the carry goes further
        const Expr *jump = fold_sub(context, iters.items[cut - 1].stride,
                                    fold_mul(context, first.items[cut], iter.stride));
        VECTOR_PUSH(&context->arena, shard,
                    (LayoutIter){two, simplify_alone(context, jump), iter.axis});
        VECTOR_PUSH(&context->arena, shard,
                    (LayoutIter){simplify_alone(context, room), iter.stride, iter.axis});
    }
    layout_append_iters(context, shard,
                        (LayoutIterList){iters.items + cut + 1, iters.count - cut - 1});
    return true;
}

const Layout *layout_slice(Context *context, const Layout *layout, ExprList shape,
                           ExprList ranges) {
    layout = layout_canonical(context, sized_for(context, layout, shape));
    Grouping grouping;
    if (ranges.count != shape.count || !layout_group(context, layout, shape, &grouping))
        return NULL;

    LayoutIterVector shard = {0};
    for (size_t axis = 0; axis < shape.count; axis++) {
        const Layout part = {.shard = grouping_axis(&grouping, axis)};
        const LayoutIterList iters = layout_canonical(context, &part)->shard;
        const Expr *range = ranges.items[axis];
        const ExprList first = layout_digits(context, iters, range->range.min);
        if (!append_run(context, &shard, iters, first,
                        simplify_alone(context, range->range.extent)))
            return NULL;
        for (size_t i = 0; i < iters.count; i++) {
            const Expr *distance = fold_mul(context, first.items[i], iters.items[i].stride);
            layout = layout_moved(context, layout, iters.items[i].axis,
                                  simplify_alone(context, distance));
        }
    }
    return layout_with_shard(context, layout, LIST_OF(LayoutIterList, shard));
}
