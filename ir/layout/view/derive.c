// Works out the declaration that a view stands for. Each kind of view starts from an alias of the
// whole parent, and changes the fields that it is about.
#include "ir/layout/view/derive.h"

#include "ir/fold.h"
#include "ir/layout/algebra.h"

const char *view_method(ViewKind kind) {
    static const char *const METHODS[] = {
        [VIEW_RESHAPE] = "view", [VIEW_REINTERPRET] = "view",    [VIEW_PERMUTE] = "permute",
        [VIEW_LOCAL] = "local",  [VIEW_PARTITION] = "partition",
    };
    return METHODS[kind];
}

Buffer view_alias(Context *context, const Buffer *parent) {
    Buffer alias = {.origin = BUFFER_DECLARED,
                    .dtype = parent->dtype,
                    .shape = parent->shape,
                    .scope = parent->scope,
                    .alignment = parent->alignment,
                    .offset_factor = 1,
                    .layout = parent->layout};
    // Tensor memory has addresses, and no pointers.
    if (text_is(parent->scope, "tmem") && parent->allocated_addr.count > 0) {
        alias.allocated_addr = (ExprList){parent->allocated_addr.items, 1};
        return alias;
    }
    alias.data = expr_data(context, parent);
    alias.strides = parent->strides;
    alias.elem_offset = parent->elem_offset;
    alias.offset_factor = parent->offset_factor;
    return alias;
}

static bool all_indices(ExprList exprs) {
    for (size_t i = 0; i < exprs.count; i++)
        if (!dtype_is_integer(exprs.items[i]->dtype) || exprs.items[i]->dtype.lanes != 1)
            return false;
    return true;
}

static const Expr **editable(Context *context, ExprList list) {
    const Expr **items = ARENA_ARRAY(&context->arena, const Expr *, list.count);
    for (size_t i = 0; i < list.count; i++)
        items[i] = list.items[i];
    return items;
}

static const char *reshape(Context *context, const View *view, Buffer *fields) {
    const ExprList shape = view->arguments;
    if (!all_indices(shape))
        return "its extents must be integers";
    if (fields->strides.count > 0 && fields->strides.count != shape.count)
        return "a buffer with strides must keep its rank";
    fields->shape = shape;
    if (view->layout) {
        fields->layout = view->layout;
        return NULL;
    }
    for (size_t i = 0; i < shape.count; i++) {
        if (!expr_is_int(shape.items[i], -1))
            continue;
        const Expr **extents = editable(context, shape);
        fields->shape.items = extents;
        extents[i] = fold_integer(context, 1);
        const Expr *others = tiling_product(context, fields->shape);
        if (others->kind == EXPR_INT && others->integer <= 0)
            return "the extents beside -1 must be positive";
        const Expr *size = tiling_product(context, view->parent->shape);
        extents[i] = fold_binary(context, EXPR_FLOOR_DIV, size, others);
        break;
    }
    // Any row-major layout gives the same addresses, so the view has that of its own shape.
    fields->inherits_layout = view->parent->default_layout;
    if (fields->inherits_layout)
        fields->layout = layout_row_major(context, fields->shape);
    return NULL;
}

static const char *rescale_strides(Context *context, Buffer *fields, bool widens,
                                   const Expr *ratio) {
    const Expr **strides = editable(context, fields->strides);
    const size_t last = fields->strides.count - 1;
    fields->strides.items = strides;
    if (!expr_is_int(strides[last], 1))
        return "its last axis is not contiguous";
    for (size_t i = 0; i < last; i++) {
        strides[i] = widens ? tiling_quotient(context, strides[i], ratio)
                            : fold_mul(context, strides[i], ratio);
        if (!strides[i])
            return "a stride falls inside one of the wider elements";
    }
    return NULL;
}

static const char *reinterpret(Context *context, const View *view, Buffer *fields) {
    const int old_bits = fields->dtype.bits;
    if (!dtype_parse(view->arguments.items[0]->string, &fields->dtype) ||
        !dtype_is_number(fields->dtype) || old_bits == 0)
        return "that is not the name of a dtype";
    const bool widens = fields->dtype.bits > old_bits;
    const int wide = widens ? fields->dtype.bits : old_bits;
    const int narrow = widens ? old_bits : fields->dtype.bits;
    if (wide % narrow != 0)
        return "one dtype must be a whole number of times as wide as the other";
    if (fields->shape.count == 0)
        return wide == narrow ? NULL : "it has no axis to change";

    const ExprKind scale = widens ? EXPR_FLOOR_DIV : EXPR_MUL;
    const Expr *ratio = fold_integer(context, wide / narrow);
    const size_t last = fields->shape.count - 1;
    const Expr **shape = editable(context, fields->shape);
    if (widens && shape[last]->kind == EXPR_INT && shape[last]->integer % ratio->integer != 0)
        return "its last axis does not hold a whole number of the wider elements";
    shape[last] = fold_binary(context, scale, shape[last], ratio);
    fields->shape.items = shape;

    const Expr *offset = fields->elem_offset;
    if (widens && offset && offset->kind == EXPR_INT && offset->integer % ratio->integer != 0)
        return "its offset falls inside one of the wider elements";
    if (offset)
        fields->elem_offset = fold_binary(context, scale, offset, ratio);

    const char *fault = fields->strides.count > 0 && wide != narrow
                            ? rescale_strides(context, fields, widens, ratio)
                            : NULL;
    if (fault || !fields->layout)
        return fault;
    fields->layout =
        (widens ? tiling_pack : tiling_unpack)(context, fields->layout, ratio->integer);
    return fields->layout ? NULL : "its layout does not keep that many elements together";
}

static bool is_permutation(Context *context, ExprList order, size_t rank) {
    bool *seen = arena_zeroed(&context->arena, rank);
    for (size_t i = 0; i < order.count; i++) {
        const Expr *axis = order.items[i];
        if (axis->kind != EXPR_INT || (uint64_t)axis->integer >= rank || seen[axis->integer])
            return false;
        seen[axis->integer] = true;
    }
    return order.count == rank;
}

static ExprList permuted(Context *context, ExprList list, ExprList order) {
    const Expr **items = editable(context, list);
    for (size_t i = 0; i < list.count; i++)
        items[i] = list.items[order.items[i]->integer];
    return (ExprList){items, list.count};
}

static const char *permute(Context *context, const View *view, Buffer *fields) {
    const ExprList order = view->arguments;
    if (!is_permutation(context, order, fields->shape.count))
        return "it must name each axis once, counting from 0";
    const Layout *layout =
        fields->layout ? fields->layout : layout_row_major(context, fields->shape);
    Grouping grouping;
    if (!tiling_group(context, layout, fields->shape, &grouping))
        return "the digits of its layout do not divide among its axes";
    LayoutIterVector shard = {0};
    for (size_t i = 0; i < order.count; i++)
        tiling_append(context, &shard, grouping_axis(&grouping, (size_t)order.items[i]->integer));
    fields->layout = tiling_with_shard(context, layout, LIST_OF(LayoutIterList, shard));
    fields->shape = permuted(context, fields->shape, order);
    fields->strides = permuted(context, fields->strides, order);
    return NULL;
}

static const char *local(Context *context, const View *view, Buffer *fields) {
    if (!all_indices(view->arguments))
        return "its extents must be integers";
    fields->shape = view->arguments;
    if (view->arguments.count == 0 || !view->layout) {
        if (!fields->layout)
            return "it has no layout, so give both a shape and a layout";
        const Layout *storage = tiling_storage(context, fields->layout);
        const Expr *extent = (view->layout ? tiling_size : tiling_span)(context, storage, TEXT(""));
        if (view->arguments.count == 0)
            fields->shape = EXPR_LIST_OF(context, extent);
        else if (!tiling_equal(context, tiling_product(context, fields->shape), extent))
            return "the shape must have as many elements as each thread's storage spans";
    }
    if (fields->strides.count > 0 && fields->strides.count != fields->shape.count)
        return "a buffer with strides must keep its rank";
    fields->layout = view->layout ? view->layout : layout_row_major(context, fields->shape);
    return NULL;
}

// The axes of a grid of tiles, and then those of one tile.
static const char *partition(Context *context, const View *view, Buffer *fields) {
    const ExprList counts = view->arguments.items[0]->keyword.value->items;
    const size_t rank = fields->shape.count;
    if (counts.count != rank || !all_indices(counts))
        return "num_tiles must have one integer for each axis";
    if (fields->strides.count > 0 || (fields->layout && !view->parent->default_layout))
        return "it is not in row-major order";
    const LayoutIterList rows = layout_row_major(context, fields->shape)->shard;
    const Expr **shape = ARENA_ARRAY(&context->arena, const Expr *, 2 * rank);
    const Expr **strides = ARENA_ARRAY(&context->arena, const Expr *, 2 * rank);
    for (size_t i = 0; i < rank; i++) {
        shape[i] = counts.items[i];
        shape[rank + i] = tiling_quotient(context, rows.items[i].extent, counts.items[i]);
        if (!shape[rank + i])
            return "the tiles must divide each axis evenly";
        strides[i] = fold_mul(context, shape[rank + i], rows.items[i].stride);
        strides[rank + i] = rows.items[i].stride;
    }
    fields->shape = (ExprList){shape, 2 * rank};
    fields->strides = (ExprList){strides, 2 * rank};
    if (fields->layout)
        fields->layout = layout_row_major(context, fields->shape);
    return NULL;
}

const char *view_fields(Context *context, const View *view, Buffer *fields) {
    static const char *(*const DERIVE[])(Context *, const View *, Buffer *) = {
        [VIEW_RESHAPE] = reshape, [VIEW_REINTERPRET] = reinterpret, [VIEW_PERMUTE] = permute,
        [VIEW_LOCAL] = local,     [VIEW_PARTITION] = partition,
    };
    *fields = view_alias(context, view->parent);
    return DERIVE[view->kind](context, view, fields);
}

Buffer *view_derive(Context *context, const View *view) {
    Buffer fields;
    const char *problem = view_fields(context, view, &fields);
    if (!problem)
        return buffer_new(context, &fields);
    report_error(context, context->span, "cannot take this '%s' of '%.*s': %s",
                 view_method(view->kind), TEXT_ARGS(view->parent->name), problem);
    return NULL;
}
