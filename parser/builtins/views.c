// The methods that declare another view of a buffer's storage. Each comes down to a few of the
// steps in ir/layout/view.h, and emits a declaration for every step, as TVM does.
#include "ir/fold.h"
#include "ir/layout/algebra.h"
#include "ir/layout/view.h"
#include "ir/support/checked.h"
#include "ir/support/limits.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/frames.h"

static Value declare_view(Elaborator *elaborator, Buffer *buffer) {
    return buffer ? emit_buffer(elaborator, buffer, NULL) : value_of_kind(VALUE_INVALID);
}

static Value run_view(Elaborator *elaborator, const Arguments *arguments) {
    View view = {.kind = (ViewKind)arguments->variant,
                 .parent = value_buffer(arguments->call->receiver)};
    const ValueList given = arguments->rest;
    Value extents =
        given.count == 1 ? given.items[0] : value_of_items(elaborator, VALUE_TUPLE, given);
    DType dtype = VOID_DTYPE;
    if (view.kind == VIEW_RESHAPE && (extents.kind == VALUE_STRING || extents.kind == VALUE_PATH)) {
        if (!value_to_dtype(elaborator, extents, &dtype))
            return value_of_kind(VALUE_INVALID);
        view.kind = VIEW_REINTERPRET;
        extents = value_of_dtype(elaborator, dtype);
    }
    if (!value_to_exprs(elaborator, extents, &view.arguments))
        return value_of_kind(VALUE_INVALID);
    if (view.kind != VIEW_PERMUTE && value_is_given(arguments->values[0])) {
        view.layout = value_to_layout(elaborator, arguments->values[0]);
        if (!view.layout)
            return value_of_kind(VALUE_INVALID);
    }
    return declare_view(elaborator, view_derive(elaborator->context, &view));
}

static Value run_partition(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    ExprList counts;
    if (!value_to_exprs(elaborator, arguments->values[0], &counts))
        return value_of_kind(VALUE_INVALID);
    const Expr *keyword =
        expr_keyword(context, TEXT("num_tiles"), expr_sequence(context, EXPR_TUPLE, counts));
    const View view = {VIEW_PARTITION, value_buffer(arguments->call->receiver),
                       EXPR_LIST_OF(context, keyword), NULL};
    return declare_view(elaborator, view_derive(context, &view));
}

static Value derive(Elaborator *elaborator, ViewKind kind, Value parent, ExprList arguments) {
    if (value_is_invalid(parent))
        return parent;
    const View view = {kind, parent.buffer, arguments, NULL};
    return declare_view(elaborator, view_derive(elaborator->context, &view));
}

// Puts `extents` in the place of `count` axes, from `first` on.
static Value reshape_axes(Elaborator *elaborator, const Buffer *buffer, size_t first, size_t count,
                          ExprList extents) {
    ExprVector shape = {0};
    for (size_t i = 0; i < buffer->shape.count; i++) {
        for (size_t j = 0; i == first && j < extents.count; j++)
            VECTOR_PUSH(elaborator->arena, &shape, extents.items[j]);
        if (i < first || i >= first + count)
            VECTOR_PUSH(elaborator->arena, &shape, buffer->shape.items[i]);
    }
    return derive(elaborator, VIEW_RESHAPE, value_of_buffer(buffer), LIST_OF(ExprList, shape));
}

static Value select_at(Elaborator *elaborator, Value view, size_t axis, Value index) {
    if (value_is_invalid(view))
        return view;
    const Expr *position = value_to_index(elaborator, index, "an index");
    return expr_is_invalid(position)
               ? value_of_expr(position)
               : declare_view(elaborator,
                              view_select(elaborator->context, view.buffer, axis, position));
}

// A.rearrange("(a b) c -> a c b", a=2)

// One side of a pattern: the names in order, and for each the axis that it is part of.
typedef struct {
    Text names[LIMIT_RANK];
    size_t axes[LIMIT_RANK];
    size_t count, rank;
} PatternSide;

static bool read_side(Text text, PatternSide *side) {
    bool in_group = false;
    for (size_t i = 0; i < text.length;) {
        const char next = text.bytes[i];
        size_t end = i;
        while (end < text.length && !strchr("() \t\n", text.bytes[end]))
            end++;
        if (end > i) {
            if (side->count == LIMIT_RANK)
                return false;
            side->names[side->count] = (Text){text.bytes + i, end - i};
            side->axes[side->count++] = side->rank;
        } else if (next == '(' || next == ')') {
            if (in_group == (next == '('))
                return false;
            in_group = !in_group;
        }
        side->rank += !in_group && (end > i || next == ')');
        i = end > i ? end : i + 1;
    }
    return !in_group && side->rank <= LIMIT_RANK;
}

static bool read_pattern(Text pattern, PatternSide *from, PatternSide *to) {
    for (size_t i = 0; i < pattern.length; i++)
        if (text_starts_with(text_after(pattern, i), "->"))
            return read_side((Text){pattern.bytes, i}, from) &&
                   read_side(text_after(pattern, i + 2), to);
    return false;
}

// Works out the sizes of the names that make up one axis. All but one must be given.
static bool size_names(Elaborator *elaborator, const Arguments *arguments, const PatternSide *from,
                       size_t axis, int64_t *sizes) {
    const Expr *extent = value_buffer(arguments->call->receiver)->shape.items[axis];
    int64_t known = 1;
    size_t unknowns = 0;
    int64_t *unknown = NULL;
    for (size_t i = 0; i < from->count; i++) {
        for (size_t j = 0; from->axes[i] == axis && j < arguments->options.count; j++)
            if (text_equal(arguments->options.items[j].name, from->names[i]) &&
                !value_to_integer(elaborator, arguments->options.items[j].value, &sizes[i]))
                return false;
        if (from->axes[i] == axis && sizes[i] > 0) {
            known = checked_mul(known, sizes[i]);
        } else if (from->axes[i] == axis) {
            unknown = &sizes[i];
            unknowns++;
        }
    }
    const char *problem = extent->kind != EXPR_INT ? "is not a constant"
                          : unknowns > 1           ? "has more than one part with no positive size"
                          : extent->integer % known != 0 || (!unknown && extent->integer != known)
                              ? "is not the product of its parts"
                              : NULL;
    if (problem)
        refuse(elaborator, arguments->call->span, "the extent of axis %zu %s", axis, problem);
    else if (unknown)
        *unknown = extent->integer / known;
    return !problem;
}

static Value run_rearrange(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Buffer *buffer = value_buffer(arguments->call->receiver);
    const Value written = arguments->rest.count == 1 ? arguments->rest.items[0]
                                                     : keyword_value(arguments->call, "pattern");
    Text pattern = TEXT("");
    PatternSide from = {0};
    PatternSide to = {0};
    int64_t sizes[LIMIT_RANK] = {0};
    if (!value_to_text(elaborator, written, &pattern))
        return value_of_kind(VALUE_INVALID);
    if (!read_pattern(pattern, &from, &to) || from.rank != buffer->shape.count)
        return refuse(elaborator, arguments->call->span,
                      "expected a pattern such as \"(a b) c -> a c b\", with %zu axes on its left",
                      buffer->shape.count);
    for (size_t axis = 0; axis < from.rank; axis++)
        if (!size_names(elaborator, arguments, &from, axis, sizes))
            return value_of_kind(VALUE_INVALID);

    const Expr **parts = ARENA_ARRAY(elaborator->arena, const Expr *, from.count);
    const Expr **order = ARENA_ARRAY(elaborator->arena, const Expr *, from.count);
    const Expr **merged = ARENA_ARRAY(elaborator->arena, const Expr *, to.rank);
    for (size_t axis = 0; axis < to.rank; axis++)
        merged[axis] = fold_integer(context, 1);
    for (size_t i = 0; i < from.count || i < to.count; i++) {
        size_t source = 0;
        while (source < from.count && !text_equal(from.names[source], to.names[i]))
            source++;
        if (source == from.count || from.count != to.count)
            return refuse(elaborator, arguments->call->span,
                          "the two sides of a pattern must have the same names");
        parts[i] = fold_integer(context, sizes[i]);
        order[i] = fold_integer(context, (int64_t)source);
        merged[to.axes[i]] =
            fold_mul(context, merged[to.axes[i]], fold_integer(context, sizes[source]));
    }
    note_loss(elaborator, "the view", arguments->call->span);
    Value view =
        derive(elaborator, VIEW_RESHAPE, value_of_buffer(buffer), (ExprList){parts, from.count});
    view = derive(elaborator, VIEW_PERMUTE, view, (ExprList){order, from.count});
    return derive(elaborator, VIEW_RESHAPE, view, (ExprList){merged, to.rank});
}

// A.sub[...], A.chunk(...)[...] and A.tile(...)[...]

static bool is_whole_axis(Value index) {
    return index.kind == VALUE_SLICE && !value_is_given(index.items.items[0]) &&
           !value_is_given(index.items.items[1]) && !value_is_given(index.items.items[2]);
}

// [start::step] splits the axis in two, and picks from the inner one.
static Value cut_with_step(Elaborator *elaborator, const Buffer *buffer, size_t axis, Value slice,
                           int64_t step) {
    Context *context = elaborator->context;
    const Value *bounds = slice.items.items;
    const Expr *extent = buffer->shape.items[axis];
    if (step < 1 || value_is_given(bounds[1]) || extent->kind != EXPR_INT ||
        extent->integer % step != 0)
        return refuse(elaborator, slice.span,
                      "a view with a step has no end, and the step divides a constant extent");
    const ExprList split = EXPR_LIST_OF(context, fold_integer(context, extent->integer / step),
                                        fold_integer(context, step));
    return select_at(elaborator, reshape_axes(elaborator, buffer, axis, 1, split), axis + 1,
                     value_is_given(bounds[0]) ? bounds[0] : value_of_integer(0));
}

static Value cut_axis(Elaborator *elaborator, Value view, size_t axis, Value index) {
    if (index.kind != VALUE_SLICE)
        return select_at(elaborator, view, axis, index);
    const Value *parts = index.items.items;
    int64_t step = 1;
    if (!value_to_integer(elaborator, parts[2], &step))
        return value_of_kind(VALUE_INVALID);
    if (step != 1)
        return cut_with_step(elaborator, view.buffer, axis, index, step);
    if (!value_is_given(parts[0]) && !value_is_given(parts[1]))
        return view;
    const Value bounds[] = {
        value_is_given(parts[0]) ? parts[0] : value_of_integer(0),
        value_is_given(parts[1]) ? parts[1] : value_of_expr(view.buffer->shape.items[axis])};
    const Expr *range =
        value_to_range(elaborator, value_of_items(elaborator, VALUE_TUPLE, (ValueList){bounds, 2}));
    if (expr_is_invalid(range))
        return value_of_expr(range);
    return declare_view(elaborator, view_narrow(elaborator->context, view.buffer, axis,
                                                range->range.min, range->range.extent));
}

static Value cut_axes(Elaborator *elaborator, Value view, ValueList indices) {
    for (size_t i = 0, axis = 0; i < indices.count && !value_is_invalid(view); i++) {
        view = cut_axis(elaborator, view, axis, indices.items[i]);
        axis += indices.items[i].kind == VALUE_SLICE;
    }
    return view;
}

// The region of one of as many equal parts of each axis as `counts` says.
static Value cut_chunk(Elaborator *elaborator, Value whole, ValueList counts, ValueList picks) {
    Value *indices = arena_copy(elaborator->arena, picks.items, picks.count * sizeof *indices);
    for (size_t i = 0; i < picks.count; i++) {
        int64_t count = 0;
        if (!value_is_given(counts.items[i]))
            continue;
        if (!value_to_integer(elaborator, counts.items[i], &count) ||
            (count < 1 && !refuse_value(elaborator, counts.items[i], "a positive count")))
            return value_of_kind(VALUE_INVALID);
        const Value size =
            apply_folding(elaborator, EXPR_FLOOR_DIV, value_of_expr(whole.buffer->shape.items[i]),
                          counts.items[i]);
        const Value pick = value_of_expr(value_to_index(elaborator, picks.items[i], "a chunk"));
        if (value_is_invalid(pick))
            return pick;
        const Value next = apply_folding(elaborator, EXPR_ADD, pick, value_of_integer(1));
        const Value bounds[] = {apply_folding(elaborator, EXPR_MUL, pick, size),
                                apply_folding(elaborator, EXPR_MUL, next, size),
                                value_of_kind(VALUE_NONE)};
        indices[i] = value_of_items(
            elaborator, VALUE_SLICE,
            (ValueList){arena_copy(elaborator->arena, bounds, sizeof bounds), COUNT_OF(bounds)});
    }
    const Value index = value_of_items(elaborator, VALUE_TUPLE, (ValueList){indices, picks.count});
    return value_is_invalid(index) ? index : apply_subscript(elaborator, whole, index);
}

// Splits an axis into factors, picks from some of them, and joins the others again.
static Value tile_axis(Elaborator *elaborator, Value view, size_t axis, Value factors,
                       const Value *picks) {
    ExprList extents;
    if (!value_to_exprs(elaborator, factors, &extents))
        return value_of_kind(VALUE_INVALID);
    Context *context = elaborator->context;
    const Expr *product = extents_product(context, extents);
    const Expr *extent = view.buffer->shape.items[axis];
    if (product->kind == EXPR_INT && product->integer >= 0 && extent->kind == EXPR_INT &&
        product->integer != extent->integer)
        return refuse(elaborator, factors.span,
                      "the factors must have as many elements as axis %zu", axis);
    view = reshape_axes(elaborator, view.buffer, axis, 1, extents);
    size_t kept = 0;
    for (size_t i = extents.count; i-- > 0;) {
        if (is_whole_axis(picks[i]))
            kept++;
        else
            view = select_at(elaborator, view, axis + i, picks[i]);
    }
    if (kept < 2 || value_is_invalid(view))
        return view;
    return reshape_axes(elaborator, view.buffer, axis, kept,
                        EXPR_LIST_OF(context, fold_integer(context, -1)));
}

// Each of `splits` is an axis and its factors, and takes as many of the picks.
static Value cut_tile(Elaborator *elaborator, Value view, ValueList splits, Value index) {
    const ValueList picks = value_items(&index);
    const int64_t rank = (int64_t)view.buffer->shape.count;
    const Value *factors[LIMIT_RANK] = {0};
    size_t first_pick[LIMIT_RANK] = {0};
    size_t count = 0;
    for (size_t i = 0; i < splits.count; i++) {
        const ValueList split = value_items(&splits.items[i]);
        int64_t axis = rank;
        if (split.count == 2 && !value_to_integer(elaborator, split.items[0], &axis))
            return value_of_kind(VALUE_INVALID);
        axis += axis < 0 ? rank : 0;
        if (axis < 0 || axis >= rank || factors[axis])
            return refuse(elaborator, elaborator->context->span,
                          "tile takes axes of the buffer, each once and with its factors");
        factors[axis] = &split.items[1];
        first_pick[axis] = count;
        count += value_items(factors[axis]).count;
    }
    if (count != picks.count)
        return refuse(elaborator, index.span, "there are %zu factors, and %zu indices", count,
                      picks.count);
    for (size_t axis = (size_t)rank; axis-- > 0 && !value_is_invalid(view);)
        if (factors[axis])
            view =
                tile_axis(elaborator, view, axis, *factors[axis], picks.items + first_pick[axis]);
    return view;
}

typedef enum { CUT_SUB, CUT_CHUNK, CUT_TILE } CutKind;

static Value value_of_cutter(Elaborator *elaborator, CutKind kind, const Buffer *buffer,
                             ValueList arguments) {
    const Value *kept = arguments.count == 0 ? NULL
                                             : arena_copy(elaborator->arena, arguments.items,
                                                          arguments.count * sizeof *kept);
    const Value parts[] = {
        value_of_integer(kind), value_of_buffer(buffer),
        value_of_items(elaborator, VALUE_TUPLE, (ValueList){kept, arguments.count})};
    return value_of_items(
        elaborator, VALUE_CUTTER,
        (ValueList){arena_copy(elaborator->arena, parts, sizeof parts), COUNT_OF(parts)});
}

Value sub_cutter(Elaborator *elaborator, const Buffer *buffer) {
    return value_of_cutter(elaborator, CUT_SUB, buffer, (ValueList){0});
}

static Value run_chunk(Elaborator *elaborator, const Arguments *arguments) {
    const Buffer *buffer = value_buffer(arguments->call->receiver);
    const ValueList counts = value_items(&arguments->values[0]);
    if (counts.count != buffer->shape.count)
        return refuse(elaborator, arguments->values[0].span,
                      "expected a count or None for each of the %zu axes", buffer->shape.count);
    return value_of_cutter(elaborator, CUT_CHUNK, buffer, counts);
}

// A.tile(0, (4, 8)) is short for A.tile((0, (4, 8))).
static Value run_tile(Elaborator *elaborator, const Arguments *arguments) {
    const ValueList given = arguments->rest;
    const Buffer *buffer = value_buffer(arguments->call->receiver);
    if (given.count == 0 || value_is_sequence(given.items[0]))
        return value_of_cutter(elaborator, CUT_TILE, buffer, given);
    const Value *pair = arena_copy(elaborator->arena, given.items, given.count * sizeof *pair);
    const Value split = value_of_items(elaborator, VALUE_TUPLE, (ValueList){pair, given.count});
    return value_of_cutter(elaborator, CUT_TILE, buffer, (ValueList){&split, 1});
}

Value cut_view(Elaborator *elaborator, Value cutter, Value index) {
    const CutKind kind = (CutKind)cutter.items.items[0].integer;
    const Value whole = cutter.items.items[1];
    const ValueList arguments = cutter.items.items[2].items;
    const ValueList indices = value_items(&index);
    note_loss(elaborator, "the view", elaborator->context->span);
    if (kind == CUT_TILE)
        return cut_tile(elaborator, whole, arguments, index);
    if (indices.count > whole.buffer->shape.count)
        return refuse(elaborator, index.span, "'%.*s' has %zu axes, and is given %zu indices",
                      TEXT_ARGS(whole.buffer->name), whole.buffer->shape.count, indices.count);
    return kind == CUT_SUB ? cut_axes(elaborator, whole, indices)
                           : cut_chunk(elaborator, whole, arguments, indices);
}

static const Builtin METHODS[] = {
    {"chunk", "spec", run_chunk, 0},
    {"local", "*shape, layout=", run_view, VIEW_LOCAL},
    {"partition", "*, num_tiles", run_partition, 0},
    {"permute", "*dims", run_view, VIEW_PERMUTE},
    {"rearrange", "*pattern, **sizes", run_rearrange, 0},
    {"tile", "*specs", run_tile, 0},
    {"view", "*shape, layout=", run_view, VIEW_RESHAPE},
};

BuiltinList view_methods(void) {
    return TABLE_OF(METHODS);
}
