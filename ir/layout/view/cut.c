// Views of a part of a buffer. The digits of the layout that belong to one axis are dropped or
// shortened, and the distance to the first element that is left goes into the offset.
#include "ir/layout/view/derive.h"

#include "ir/fold.h"
#include "ir/layout/algebra.h"

enum { TENSOR_COLUMN_BITS = 32 };

// Axis `axis` of `parent`, with the digits of the layout that it owns.
typedef struct {
    const Buffer *parent;
    size_t axis;
    const Layout *layout;
    Grouping grouping;
    LayoutIterList digits;
} Cut;

static Buffer *refuse(Context *context, const Cut *cut, const char *problem) {
    report_error(context, context->span, "cannot cut axis %zu of '%.*s': %s", cut->axis,
                 TEXT_ARGS(cut->parent->name), problem);
    return NULL;
}

// Returns what is wrong with taking `extent` elements from `start`, or NULL.
static const char *begin_cut(Context *context, Cut *cut, const Expr *start, const Expr *extent) {
    const Buffer *parent = cut->parent;
    if (!dtype_is_integer(start->dtype) || !dtype_is_integer(extent->dtype))
        return "the bounds must be integers";
    const Expr *room =
        fold_sub(context, fold_sub(context, parent->shape.items[cut->axis], start), extent);
    if ((start->kind == EXPR_INT && start->integer < 0) ||
        (extent->kind == EXPR_INT && extent->integer < 1) ||
        (room->kind == EXPR_INT && room->integer < 0))
        return "the part is empty or lies outside it";
    if (parent->strides.count > 0)
        return "the buffer has strides; describe it with a layout instead";
    cut->layout = parent->layout ? parent->layout : layout_row_major(context, parent->shape);
    if (!tiling_group(context, cut->layout, parent->shape, &cut->grouping))
        return "the digits of the layout do not divide among the axes";
    cut->digits = grouping_axis(&cut->grouping, cut->axis);

    // An offset can stand only for a distance along the storage itself.
    const char *storage = text_is(parent->scope, "tmem") ? "TCol" : "m";
    for (size_t i = 0; i < cut->digits.count && !expr_is_int(start, 0); i++)
        if (!text_is(cut->digits.items[i].axis, storage))
            return "it runs over threads or lanes, so the part must start at 0";
    return NULL;
}

// A swizzle repeats with a period, and a move by a part of one must happen inside it.
static bool passes_swizzle(Context *context, const Layout *layout, const Expr *distance) {
    const Swizzle swizzle = layout->swizzle;
    if (!layout->swizzled || swizzle.swizzle_len == 0)
        return true;
    const int bits = swizzle.per_element + swizzle.atom_len + swizzle.swizzle_len;
    return tiling_quotient(context, distance, fold_integer(context, INT64_C(1) << bits)) != NULL;
}

// Gives the axis these digits and this extent, or drops it if the extent is NULL.
static Buffer *finish_cut(Context *context, const Cut *cut, LayoutIterList digits,
                          const Expr *extent, const Expr *distance) {
    ExprVector shape = {0};
    LayoutIterVector shard = {0};
    for (size_t i = 0; i < cut->parent->shape.count; i++) {
        const bool kept = i != cut->axis;
        tiling_append(context, &shard, kept ? grouping_axis(&cut->grouping, i) : digits);
        if (kept || extent)
            VECTOR_PUSH(&context->arena, &shape, kept ? cut->parent->shape.items[i] : extent);
    }
    Buffer fields = view_alias(context, cut->parent);
    fields.shape = LIST_OF(ExprList, shape);
    fields.layout = tiling_with_shard(context, cut->layout, LIST_OF(LayoutIterList, shard));

    if (!fields.data) {
        const Expr *bits = fold_mul(context, distance, fold_integer(context, fields.dtype.bits));
        const Expr *columns =
            tiling_quotient(context, bits, fold_integer(context, TENSOR_COLUMN_BITS));
        if (!columns)
            return refuse(context, cut, "the part starts inside a 32-bit column");
        fields.allocated_addr =
            EXPR_LIST_OF(context, fold_add(context, fields.allocated_addr.items[0], columns));
    } else if (passes_swizzle(context, cut->layout, distance)) {
        fields.elem_offset = fold_add(context, fields.elem_offset, distance);
    } else {
        fields.layout = tiling_moved(context, fields.layout, MEMORY_AXIS, distance);
    }
    return buffer_new(context, &fields);
}

static const Expr *inner_size(Context *context, LayoutIterList digits, size_t first) {
    const Layout inner = {.shard = {digits.items + first, digits.count - first}};
    return tiling_size(context, &inner, TEXT(""));
}

Buffer *view_select(Context *context, const Buffer *parent, size_t axis, const Expr *index) {
    Cut cut = {.parent = parent, .axis = axis};
    const char *problem = begin_cut(context, &cut, index, fold_integer(context, 1));
    if (problem)
        return refuse(context, &cut, problem);
    const Expr *distance = fold_integer(context, 0);
    for (size_t i = 0; i < cut.digits.count; i++) {
        const Expr *inner = inner_size(context, cut.digits, i + 1);
        const Expr *digit = fold_binary(context, EXPR_FLOOR_DIV, index, inner);
        distance =
            fold_add(context, distance, fold_mul(context, digit, cut.digits.items[i].stride));
        index = fold_binary(context, EXPR_FLOOR_MOD, index, inner);
    }
    return finish_cut(context, &cut, (LayoutIterList){0}, NULL, distance);
}

Buffer *view_narrow(Context *context, const Buffer *parent, size_t axis, const Expr *start,
                    const Expr *extent) {
    Cut cut = {.parent = parent, .axis = axis};
    const char *problem = begin_cut(context, &cut, start, extent);
    if (problem)
        return refuse(context, &cut, problem);
    LayoutIterVector digits = {0};
    tiling_append(context, &digits, cut.digits);
    const Expr *inner = inner_size(context, cut.digits, 1);
    const Expr *first = digits.count == 1 ? start : tiling_quotient(context, start, inner);
    digits.items[0].extent = digits.count == 1 ? extent : tiling_quotient(context, extent, inner);
    if (!first || !digits.items[0].extent)
        return refuse(context, &cut, "the part must be whole tiles of the layout");
    const Expr *distance = fold_mul(context, first, digits.items[0].stride);
    return finish_cut(context, &cut, LIST_OF(LayoutIterList, digits), extent, distance);
}
