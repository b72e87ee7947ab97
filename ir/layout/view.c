// Each kind of view starts from an alias of the whole parent, and changes the fields that it is
// about. Cutting a part out, and finding the view behind a declaration, are built on that.
#include "ir/layout/view.h"

#include "ir/fold.h"
#include "ir/layout/algebra.h"

const char *view_method(ViewKind kind) {
    static const char *const METHODS[] = {
        [VIEW_RESHAPE] = "view", [VIEW_REINTERPRET] = "view",    [VIEW_PERMUTE] = "permute",
        [VIEW_LOCAL] = "local",  [VIEW_PARTITION] = "partition",
    };
    return METHODS[kind];
}

// The fields of a declaration over all of `parent`, shaped and laid out as it is.
static Buffer view_alias(Context *context, const Buffer *parent) {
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
        const Expr *others = extents_product(context, fields->shape);
        if (others->kind == EXPR_INT && others->integer <= 0)
            return "the extents beside -1 must be positive";
        const Expr *size = extents_product(context, view->parent->shape);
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
        strides[i] = widens ? exact_quotient(context, strides[i], ratio)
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
        (widens ? layout_pack : layout_unpack)(context, fields->layout, ratio->integer);
    return fields->layout ? NULL : "its layout does not keep that many elements together";
}

static bool names_each_axis(Context *context, ExprList order, size_t rank) {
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
    if (!names_each_axis(context, order, fields->shape.count))
        return "it must name each axis once, counting from 0";
    const Layout *layout =
        fields->layout ? fields->layout : layout_row_major(context, fields->shape);
    Grouping grouping;
    if (!layout_group(context, layout, fields->shape, &grouping))
        return "the digits of its layout do not divide among its axes";
    LayoutIterVector shard = {0};
    for (size_t i = 0; i < order.count; i++)
        layout_append_iters(context, &shard,
                            grouping_axis(&grouping, (size_t)order.items[i]->integer));
    fields->layout = layout_with_shard(context, layout, LIST_OF(LayoutIterList, shard));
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
        const Layout *storage = layout_storage(context, fields->layout);
        const Expr *extent = (view->layout ? layout_size : layout_span)(context, storage, TEXT(""));
        if (view->arguments.count == 0)
            fields->shape = EXPR_LIST_OF(context, extent);
        else if (!extents_equal(context, extents_product(context, fields->shape), extent))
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
        shape[rank + i] = exact_quotient(context, rows.items[i].extent, counts.items[i]);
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

// Fills in the fields that a view stands for. Returns NULL, or else what is wrong with the view.
static const char *view_fields(Context *context, const View *view, Buffer *fields) {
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

// Views of a part of a buffer. The digits of the layout that belong to one axis are dropped or
// shortened, and the distance to the first element that is left goes into the offset.

enum { TENSOR_COLUMN_BITS = 32 };

// Axis `axis` of `parent`, with the digits of the layout that it owns.
typedef struct {
    const Buffer *parent;
    size_t axis;
    const Layout *layout;
    Grouping grouping;
    LayoutIterList digits;
} Cut;

static Buffer *refuse_view(Context *context, const Cut *cut, const char *problem) {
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
    if (!layout_group(context, cut->layout, parent->shape, &cut->grouping))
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
    return exact_quotient(context, distance, fold_integer(context, INT64_C(1) << bits)) != NULL;
}

// Gives the axis these digits and this extent, or drops it if the extent is NULL.
static Buffer *finish_cut(Context *context, const Cut *cut, LayoutIterList digits,
                          const Expr *extent, const Expr *distance) {
    ExprVector shape = {0};
    LayoutIterVector shard = {0};
    for (size_t i = 0; i < cut->parent->shape.count; i++) {
        const bool kept = i != cut->axis;
        layout_append_iters(context, &shard, kept ? grouping_axis(&cut->grouping, i) : digits);
        if (kept || extent)
            VECTOR_PUSH(&context->arena, &shape, kept ? cut->parent->shape.items[i] : extent);
    }
    Buffer fields = view_alias(context, cut->parent);
    fields.shape = LIST_OF(ExprList, shape);
    fields.layout = layout_with_shard(context, cut->layout, LIST_OF(LayoutIterList, shard));

    if (fields.allocated_addr.count > 0) { // tensor memory
        const Expr *bits = fold_mul(context, distance, fold_integer(context, fields.dtype.bits));
        const Expr *columns =
            exact_quotient(context, bits, fold_integer(context, TENSOR_COLUMN_BITS));
        if (!columns)
            return refuse_view(context, cut, "the part starts inside a 32-bit column");
        fields.allocated_addr =
            EXPR_LIST_OF(context, fold_add(context, fields.allocated_addr.items[0], columns));
    } else if (passes_swizzle(context, cut->layout, distance)) {
        fields.elem_offset = fold_add(context, fields.elem_offset, distance);
    } else {
        fields.layout = layout_moved(context, fields.layout, MEMORY_AXIS, distance);
    }
    return buffer_new(context, &fields);
}

static const Expr *inner_size(Context *context, LayoutIterList digits, size_t first) {
    const Layout inner = {.shard = {digits.items + first, digits.count - first}};
    return layout_size(context, &inner, TEXT(""));
}

Buffer *view_select(Context *context, const Buffer *parent, size_t axis, const Expr *index) {
    Cut cut = {.parent = parent, .axis = axis};
    const char *problem = begin_cut(context, &cut, index, fold_integer(context, 1));
    if (problem)
        return refuse_view(context, &cut, problem);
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
        return refuse_view(context, &cut, problem);
    LayoutIterVector digits = {0};
    layout_append_iters(context, &digits, cut.digits);
    const Expr *inner = inner_size(context, cut.digits, 1);
    const Expr *first = digits.count == 1 ? start : exact_quotient(context, start, inner);
    digits.items[0].extent = digits.count == 1 ? extent : exact_quotient(context, extent, inner);
    if (!first || !digits.items[0].extent)
        return refuse_view(context, &cut, "the part must be whole tiles of the layout");
    const Expr *distance = fold_mul(context, first, digits.items[0].stride);
    return finish_cut(context, &cut, LIST_OF(LayoutIterList, digits), extent, distance);
}

// Finds the view that TVM writes for a declaration. Each kind of view makes a guess, in TVM's order
// of preference, and a guess counts only if deriving it gives the declaration back.

static bool derives(Context *context, const View *view, const Buffer *buffer) {
    Buffer fields;
    return !view_fields(context, view, &fields) && fields.data &&
           dtype_equal(fields.dtype, buffer->dtype) &&
           expr_lists_same(fields.shape, buffer->shape) &&
           expr_lists_same(fields.strides, buffer->strides) &&
           expr_same(fields.elem_offset, buffer->elem_offset) &&
           layout_same(fields.layout, buffer->layout);
}

// Tries the view with no layout, and then with that of the buffer.
static bool derives_with_any_layout(Context *context, View *view, const Buffer *buffer) {
    if (derives(context, view, buffer))
        return true;
    view->layout = buffer->layout;
    return derives(context, view, buffer);
}

static bool is_local(Context *context, const Buffer *buffer, View *view) {
    const Layout *outer = view->parent->layout;
    if (!outer || outer->swizzled || !layout_has_threads(outer) || !buffer->layout ||
        layout_has_threads(buffer->layout))
        return false;
    view->arguments = buffer->shape;
    if (!derives_with_any_layout(context, view, buffer))
        return false;
    View shapeless = *view;
    shapeless.arguments = (ExprList){0};
    if (derives(context, &shapeless, buffer))
        *view = shapeless;
    return true;
}

static bool is_reinterpretation(Context *context, const Buffer *buffer, View *view) {
    const ExprList shape = buffer->shape;
    if (dtype_equal(buffer->dtype, view->parent->dtype) ||
        (shape.count > 0 && shape.items[shape.count - 1]->kind != EXPR_INT))
        return false;
    const Text name = arena_text(&context->arena, text_of(dtype_name(buffer->dtype).text));
    view->arguments = EXPR_LIST_OF(context, expr_string(context, name));
    return derives(context, view, buffer);
}

// Axes of equal extent keep their order, and so does each axis its one digit of the layout.
static bool is_permutation(Context *context, const Buffer *buffer, View *view) {
    const Buffer *parent = view->parent;
    const size_t rank = buffer->shape.count;
    if (rank != parent->shape.count || expr_lists_same(buffer->shape, parent->shape) ||
        !parent->layout || parent->layout->swizzled || !buffer->layout ||
        buffer->layout->shard.count != parent->layout->shard.count ||
        buffer->layout->shard.count < rank)
        return false;
    const Expr **order = ARENA_ARRAY(&context->arena, const Expr *, rank);
    bool *taken = arena_zeroed(&context->arena, rank);
    for (size_t i = 0; i < rank; i++) {
        size_t axis = 0;
        while (axis < rank &&
               (taken[axis] || !expr_same(parent->shape.items[axis], buffer->shape.items[i])))
            axis++;
        if (axis == rank)
            return false;
        const LayoutIter mine = buffer->layout->shard.items[i];
        const LayoutIter theirs = parent->layout->shard.items[axis];
        if (!expr_same(mine.extent, theirs.extent) || !expr_same(mine.stride, theirs.stride))
            return false;
        taken[axis] = true;
        order[i] = fold_integer(context, (int64_t)axis);
    }
    view->arguments = (ExprList){order, rank};
    return derives(context, view, buffer);
}

static bool is_partition(Context *context, const Buffer *buffer, View *view) {
    const size_t rank = view->parent->shape.count;
    if (rank == 0 || buffer->strides.count != 2 * rank)
        return false;
    for (size_t i = 0; i < 2 * rank; i++)
        if (buffer->shape.items[i]->kind != EXPR_INT)
            return false;
    const Expr *counts = expr_sequence(context, EXPR_TUPLE, (ExprList){buffer->shape.items, rank});
    view->arguments = EXPR_LIST_OF(context, expr_keyword(context, TEXT("num_tiles"), counts));
    return derives(context, view, buffer);
}

static bool is_reshape(Context *context, const Buffer *buffer, View *view) {
    view->arguments = buffer->shape;
    if (view->parent->inherits_layout && !buffer->inherits_layout)
        view->layout = buffer->layout;
    return !expr_lists_same(buffer->shape, view->parent->shape) &&
           derives_with_any_layout(context, view, buffer);
}

// The fields that no view can change.
static bool shares_storage(const Buffer *buffer, const Buffer *parent) {
    return text_equal(buffer->scope, parent->scope) && buffer->alignment == parent->alignment &&
           buffer->offset_factor == parent->offset_factor &&
           expr_same(buffer->elem_offset, parent->elem_offset) &&
           buffer->allocated_addr.count == 0 && parent->allocated_addr.count == 0 &&
           !buffer->broadcasts && buffer->axis_separators == 0;
}

bool view_recognize(Context *context, const Buffer *buffer, View *view) {
    static const struct {
        ViewKind kind;
        bool (*matches)(Context *context, const Buffer *buffer, View *view);
    } GUESSES[] = {
        {VIEW_LOCAL, is_local},         {VIEW_REINTERPRET, is_reinterpretation},
        {VIEW_PERMUTE, is_permutation}, {VIEW_PARTITION, is_partition},
        {VIEW_RESHAPE, is_reshape},
    };
    if (buffer->origin != BUFFER_DECLARED || !buffer->data || buffer->data->kind != EXPR_DATA ||
        !shares_storage(buffer, buffer->data->buffer))
        return false;
    for (size_t i = 0; i < COUNT_OF(GUESSES); i++) {
        *view = (View){.kind = GUESSES[i].kind, .parent = buffer->data->buffer};
        if (GUESSES[i].matches(context, buffer, view))
            return true;
    }
    return false;
}
