#include "ir/layout/layout.h"

#include "ir/fold.h"

static bool is_whole_number(Context *context, const Expr *expr, const char *role) {
    if (dtype_is_unknown(expr->dtype) || (dtype_is_integer(expr->dtype) && expr->dtype.lanes == 1))
        return !expr_is_invalid(expr);
    report_error(context, context->span, "a layout's %s must be an integer, not %s", role,
                 dtype_name(expr->dtype).text);
    return false;
}

static bool copy_iters(Context *context, LayoutIterList *iters) {
    for (size_t i = 0; i < iters->count; i++) {
        const Expr *extent = iters->items[i].extent;
        if (!is_whole_number(context, extent, "extent") ||
            !is_whole_number(context, iters->items[i].stride, "stride"))
            return false;
        if (extent->kind == EXPR_INT && extent->integer < 0) {
            report_error(context, context->span, "a layout's extent cannot be %lld",
                         (long long)extent->integer);
            return false;
        }
    }
    if (iters->count > 0)
        iters->items = arena_copy(&context->arena, iters->items, iters->count * sizeof(LayoutIter));
    return true;
}

// There are only as many offsets as a device has axes, so they are sorted by insertion.
static bool sum_offsets(Context *context, Layout *layout) {
    LayoutOffset *sums = ARENA_ARRAY(&context->arena, LayoutOffset, layout->offset_count);
    size_t count = 0;
    for (size_t i = 0; i < layout->offset_count; i++) {
        const LayoutOffset offset = layout->offsets[i];
        if (!is_whole_number(context, offset.value, "offset"))
            return false;
        size_t place = 0;
        while (place < count && text_compare(sums[place].axis, offset.axis) < 0)
            place++;
        if (place < count && text_equal(sums[place].axis, offset.axis)) {
            sums[place].value = fold_add(context, sums[place].value, offset.value);
        } else {
            memmove(&sums[place + 1], &sums[place], (count++ - place) * sizeof *sums);
            sums[place] = offset;
        }
    }
    layout->offsets = sums;
    layout->offset_count = count;
    return true;
}

static bool is_swizzle(Context *context, Swizzle swizzle) {
    if (swizzle.per_element < 0 || swizzle.swizzle_len < 0 || swizzle.atom_len < 0 ||
        (int64_t)swizzle.per_element + swizzle.swizzle_len + swizzle.atom_len > 62)
        report_error(context, context->span,
                     "per_element, swizzle_len and atom_len count bits of an address: none can be "
                     "negative, and their sum is at most 62");
    else if (swizzle.swizzle_len > swizzle.atom_len)
        report_error(context, context->span,
                     "swizzle_len is %d and atom_len is %d, so the swizzle would overlap itself",
                     swizzle.swizzle_len, swizzle.atom_len);
    else
        return true;
    return false;
}

const Layout *layout_new(Context *context, const Layout *fields) {
    Layout *layout = arena_copy(&context->arena, fields, sizeof *fields);
    const bool valid = copy_iters(context, &layout->shard) &&
                       copy_iters(context, &layout->replica) && sum_offsets(context, layout) &&
                       (!layout->swizzled || is_swizzle(context, layout->swizzle));
    return valid ? layout : NULL;
}

// The stride of the axis before one with this stride and extent. Unlike fold_mul it does not wrap.
static const Expr *outer_stride(Context *context, const Expr *stride, const Expr *extent) {
    int64_t product;
    if (stride->kind == EXPR_INT && extent->kind == EXPR_INT && extent->dtype.bits < 64 &&
        !__builtin_mul_overflow(stride->integer, extent->integer, &product) && product > INT32_MAX)
        return expr_int(context, INT64_DTYPE, product);
    return fold_mul(context, stride, extent);
}

const Layout *layout_row_major(Context *context, ExprList shape) {
    LayoutIter *iters = ARENA_ARRAY(&context->arena, LayoutIter, shape.count);
    const bool typed = shape.count > 0 && dtype_is_integer(shape.items[0]->dtype);
    const Expr *stride =
        expr_int(context, typed ? dtype_element(shape.items[0]->dtype) : INT32_DTYPE, 1);
    for (size_t i = shape.count; i-- > 0;) {
        iters[i] = (LayoutIter){shape.items[i], stride, MEMORY_AXIS};
        if (i > 0 && dtype_is_integer(shape.items[i]->dtype))
            stride = outer_stride(context, stride, shape.items[i]);
    }
    Layout *layout = ARENA_NEW(&context->arena, Layout);
    layout->shard = (LayoutIterList){iters, shape.count};
    return layout;
}

static bool iters_same(LayoutIterList a, LayoutIterList b) {
    if (a.count != b.count)
        return false;
    for (size_t i = 0; i < a.count; i++)
        if (!expr_same(a.items[i].extent, b.items[i].extent) ||
            !expr_same(a.items[i].stride, b.items[i].stride) ||
            !text_equal(a.items[i].axis, b.items[i].axis))
            return false;
    return true;
}

static bool swizzles_same(Swizzle a, Swizzle b) {
    return a.per_element == b.per_element && a.swizzle_len == b.swizzle_len &&
           a.atom_len == b.atom_len && a.inner == b.inner;
}

bool layout_same(const Layout *a, const Layout *b) {
    if (a == b)
        return true;
    if (!a || !b || a->offset_count != b->offset_count || a->swizzled != b->swizzled ||
        (a->swizzled && !swizzles_same(a->swizzle, b->swizzle)))
        return false;
    for (size_t i = 0; i < a->offset_count; i++)
        if (!expr_same(a->offsets[i].value, b->offsets[i].value) ||
            !text_equal(a->offsets[i].axis, b->offsets[i].axis))
            return false;
    return iters_same(a->shard, b->shard) && iters_same(a->replica, b->replica);
}

static Text first_foreign_axis(LayoutIterList iters) {
    for (size_t i = 0; i < iters.count; i++)
        if (!text_equal(iters.items[i].axis, MEMORY_AXIS))
            return iters.items[i].axis;
    return (Text){0};
}

Text layout_foreign_axis(const Layout *layout) {
    if (!layout)
        return (Text){0};
    Text axis = first_foreign_axis(layout->shard);
    if (axis.length == 0)
        axis = first_foreign_axis(layout->replica);
    for (size_t i = 0; axis.length == 0 && i < layout->offset_count; i++)
        if (!text_equal(layout->offsets[i].axis, MEMORY_AXIS))
            axis = layout->offsets[i].axis;
    return axis;
}
