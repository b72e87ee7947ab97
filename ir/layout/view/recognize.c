// Finds the view that TVM writes for a declaration. Each kind of view makes a guess, in TVM's order
// of preference, and a guess counts only if deriving it gives the declaration back.
#include "ir/layout/view/derive.h"

#include "ir/fold.h"
#include "ir/layout/algebra.h"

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
    if (!outer || outer->swizzled || !tiling_has_threads(outer) || !buffer->layout ||
        tiling_has_threads(buffer->layout))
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
