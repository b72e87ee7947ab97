// How a layout is written: T.S[extents:strides] + T.R[extents:strides] + offsets, in which a
// stride or an offset may be value @ Axis.name.
#include "ir/fold.h"
#include "ir/layout/algebra.h"
#include "parser/builtins/builtins.h"

// A sum of parts. `4 @ Axis.laneid` alone is one offset, and T.Iter(...) alone is one digit.
struct Object {
    Layout parts;
};

static Value value_of_parts(Elaborator *elaborator, Layout parts) {
    Object *object = ARENA_NEW(elaborator->arena, Object);
    object->parts = parts;
    return (Value){.kind = VALUE_OBJECT, .object = object};
}

bool value_to_axis(Elaborator *elaborator, Value value, Text *axis) {
    const bool is_path =
        value.kind == VALUE_PATH && (value.space == SPACE_LAYOUT || value.space == SPACE_SCRIPT);
    if (!is_path && value.kind != VALUE_STRING)
        return refuse_value(elaborator, value, "an axis, such as Axis.laneid");
    *axis = value.text;
    if (is_path && text_starts_with(*axis, "Axis."))
        *axis = text_after(*axis, strlen("Axis."));
    if (layout_is_axis(*axis))
        return true;
    Suggestion suggestion = {.word = *axis};
    layout_suggest_axis(&suggestion);
    refuse(elaborator, value.span, "there is no axis '%.*s'%s", TEXT_ARGS(*axis),
           did_you_mean(elaborator->context, &suggestion));
    return false;
}

static bool is_one_offset(Value value) {
    return value.kind == VALUE_OBJECT && value.object->parts.offset_count == 1 &&
           value.object->parts.shard.count == 0 && value.object->parts.replica.count == 0;
}

static bool read_stride(Elaborator *elaborator, Value value, LayoutIter *digit) {
    digit->axis = MEMORY_AXIS;
    if (is_one_offset(value)) {
        digit->stride = value.object->parts.offsets[0].value;
        digit->axis = value.object->parts.offsets[0].axis;
        return true;
    }
    const bool is_pair = value.kind == VALUE_TUPLE && value.items.count == 2;
    const bool is_axis = value.kind == VALUE_STRING;
    if ((is_pair || is_axis) &&
        !value_to_axis(elaborator, is_pair ? value.items.items[1] : value, &digit->axis))
        return false;
    digit->stride = is_axis ? fold_integer(elaborator->context, 1)
                            : value_to_expr(elaborator, is_pair ? value.items.items[0] : value);
    return !expr_is_invalid(digit->stride);
}

static bool read_digits(Elaborator *elaborator, Value index, LayoutIterList *list) {
    const bool has_strides = index.kind == VALUE_SLICE;
    ExprList extents;
    if (!value_to_exprs(elaborator, has_strides ? index.items.items[0] : index, &extents))
        return false;
    if (!has_strides) {
        *list = layout_row_major(elaborator->context, extents)->shard;
        return true;
    }
    const ValueList strides = value_items(&index.items.items[1]);
    if (strides.count != extents.count) {
        refuse(elaborator, index.span,
               "a layout needs one stride for each extent: here %zu for %zu", strides.count,
               extents.count);
        return false;
    }
    LayoutIter *digits = ARENA_ARRAY(elaborator->arena, LayoutIter, extents.count);
    for (size_t i = 0; i < extents.count; i++) {
        digits[i].extent = extents.items[i];
        if (!read_stride(elaborator, strides.items[i], &digits[i]))
            return false;
    }
    *list = (LayoutIterList){digits, extents.count};
    return true;
}

Value subscript_digits(Elaborator *elaborator, bool is_replica, Value index) {
    Layout parts = {0};
    if (!read_digits(elaborator, index, is_replica ? &parts.replica : &parts.shard))
        return value_of_kind(VALUE_INVALID);
    return value_of_parts(elaborator, parts);
}

static Value offset_on(Elaborator *elaborator, Value amount, Text axis) {
    const LayoutOffset offset = {value_to_expr(elaborator, amount), axis};
    if (expr_is_invalid(offset.value))
        return value_of_kind(VALUE_INVALID);
    const LayoutOffset *copy = arena_copy(elaborator->arena, &offset, sizeof offset);
    return value_of_parts(elaborator, (Layout){.offsets = copy, .offset_count = 1});
}

static Value add_parts(Elaborator *elaborator, Value left, Value right) {
    left = left.kind == VALUE_OBJECT ? left : offset_on(elaborator, left, MEMORY_AXIS);
    right = right.kind == VALUE_OBJECT ? right : offset_on(elaborator, right, MEMORY_AXIS);
    if (value_is_invalid(left) || value_is_invalid(right))
        return value_of_kind(VALUE_INVALID);
    Layout sum = left.object->parts;
    const Layout *more = &right.object->parts;
    if ((sum.shard.count && more->shard.count) || (sum.replica.count && more->replica.count))
        return refuse(elaborator, elaborator->context->span, "a layout has one T.S and one T.R");
    sum.shard = sum.shard.count ? sum.shard : more->shard;
    sum.replica = sum.replica.count ? sum.replica : more->replica;
    LayoutOffsetVector offsets = {0};
    for (size_t i = 0; i < sum.offset_count + more->offset_count; i++)
        VECTOR_PUSH(elaborator->arena, &offsets,
                    i < sum.offset_count ? sum.offsets[i] : more->offsets[i - sum.offset_count]);
    sum.offsets = offsets.items;
    sum.offset_count = offsets.count;
    const Layout *summed = layout_new(elaborator->context, &sum);
    return summed ? value_of_parts(elaborator, *summed) : value_of_kind(VALUE_INVALID);
}

Value apply_layout_operator(Elaborator *elaborator, Operator operation, Value left, Value right) {
    Text axis;
    if (operation == OPERATOR_ADD)
        return add_parts(elaborator, left, right);
    if (operation != OPERATOR_MATMUL)
        return refuse(elaborator, elaborator->context->span,
                      "the parts of a layout can only be added");
    return value_to_axis(elaborator, right, &axis) ? offset_on(elaborator, left, axis)
                                                   : value_of_kind(VALUE_INVALID);
}

static Value checked_layout(Elaborator *elaborator, Layout fields) {
    const Layout *layout = layout_new(elaborator->context, &fields);
    return layout ? value_of_expr(expr_layout(elaborator->context, layout))
                  : value_of_kind(VALUE_INVALID);
}

Value tile_layout_of(Elaborator *elaborator, Value parts) {
    if (parts.kind == VALUE_OBJECT)
        return checked_layout(elaborator, parts.object->parts);
    refuse_value(elaborator, parts, "T.S[extents:strides]");
    return value_of_kind(VALUE_INVALID);
}

const Layout *value_to_layout(Elaborator *elaborator, Value value) {
    if (value_is_expr(value, EXPR_LAYOUT))
        return value.expr->layout;
    refuse_value(elaborator, value, "a layout, such as T.TileLayout(T.S[...])");
    return NULL;
}

static Value run_tile_layout(Elaborator *elaborator, const Arguments *arguments) {
    return tile_layout_of(elaborator, arguments->values[0]);
}

static Value run_iter(Elaborator *elaborator, const Arguments *arguments) {
    LayoutIter *digit = ARENA_NEW(elaborator->arena, LayoutIter);
    digit->extent = value_to_expr(elaborator, arguments->values[0]);
    digit->stride = value_to_expr(elaborator, arguments->values[1]);
    if (!value_to_axis(elaborator, arguments->values[2], &digit->axis))
        return value_of_kind(VALUE_INVALID);
    return value_of_parts(elaborator, (Layout){.shard = {digit, 1}});
}

static bool read_iters(Elaborator *elaborator, Value value, LayoutIterList *list) {
    const ValueList items = value_is_given(value) ? value_items(&value) : (ValueList){0};
    LayoutIterVector digits = {0};
    for (size_t i = 0; i < items.count; i++) {
        if (items.items[i].kind != VALUE_OBJECT)
            return refuse_value(elaborator, items.items[i], "a T.Iter");
        layout_append_iters(elaborator->context, &digits, items.items[i].object->parts.shard);
    }
    *list = LIST_OF(LayoutIterList, digits);
    return true;
}

static Value run_from_iters(Elaborator *elaborator, const Arguments *arguments) {
    const Value dict = arguments->values[2];
    Layout fields = {0};
    if (!read_iters(elaborator, arguments->values[0], &fields.shard) ||
        !read_iters(elaborator, arguments->values[1], &fields.replica) ||
        (value_is_given(dict) && dict.kind != VALUE_DICT &&
         !refuse_value(elaborator, dict, "a dictionary of offsets")))
        return value_of_kind(VALUE_INVALID);
    fields.offset_count = dict.kind == VALUE_DICT ? dict.items.count / 2 : 0;
    LayoutOffset *offsets = ARENA_ARRAY(elaborator->arena, LayoutOffset, fields.offset_count);
    for (size_t i = 0; i < fields.offset_count; i++) {
        offsets[i].value = value_to_expr(elaborator, dict.items.items[2 * i + 1]);
        if (!value_to_axis(elaborator, dict.items.items[2 * i], &offsets[i].axis))
            return value_of_kind(VALUE_INVALID);
    }
    fields.offsets = offsets;
    return checked_layout(elaborator, fields);
}

static bool read_swizzle(Elaborator *elaborator, const Value *counts, Value inner,
                         Swizzle *swizzle) {
    int *const fields[] = {&swizzle->per_element, &swizzle->swizzle_len, &swizzle->atom_len};
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        int64_t bits = -1;
        if (!value_to_integer(elaborator, counts[i], &bits))
            return false;
        *fields[i] = bits >= 0 && bits <= INT8_MAX ? (int)bits : -1;
    }
    swizzle->inner = true;
    return value_to_bool(elaborator, inner, &swizzle->inner);
}

static Value swizzled(Elaborator *elaborator, Swizzle swizzle, Value tile) {
    const Layout *inner = value_to_layout(elaborator, tile);
    if (!inner)
        return value_of_kind(VALUE_INVALID);
    if (inner->swizzled)
        return refuse(elaborator, tile.span, "a layout can be swizzled only once");
    Layout fields = *inner;
    fields.swizzled = true;
    fields.swizzle = swizzle;
    return checked_layout(elaborator, fields);
}

// The two-argument form, a swizzle and a tile, is that of v0.25.
static Value run_compose_layout(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    Swizzle swizzle;
    if (value_is_expr(given[0], EXPR_LAYOUT) && given[0].expr->layout->swizzled)
        return swizzled(elaborator, given[0].expr->layout->swizzle, given[1]);
    return read_swizzle(elaborator, given, given[4], &swizzle)
               ? swizzled(elaborator, swizzle, given[3])
               : value_of_kind(VALUE_INVALID);
}

// A bare swizzle is one over the elements of its period.
static Value run_swizzle_layout(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    Layout fields = {.swizzled = true};
    if (!read_swizzle(elaborator, arguments->values, arguments->values[3], &fields.swizzle) ||
        !layout_new(context, &fields))
        return value_of_kind(VALUE_INVALID);
    const Swizzle bits = fields.swizzle;
    const int64_t period = (int64_t)1 << (bits.per_element + bits.swizzle_len + bits.atom_len);
    fields.shard =
        layout_row_major(context, EXPR_LIST_OF(context, fold_integer(context, period)))->shard;
    return checked_layout(elaborator, fields);
}

static const Builtin ROWS[] = {
    {"ComposeLayout",
     "per_element, swizzle_len, atom_len=, tile_layout=, swizzle_inner=", run_compose_layout, 0},
    {"Iter", "extent, stride, axis", run_iter, 0},
    {"SwizzleLayout", "per_element, swizzle_len, atom_len, swizzle_inner=", run_swizzle_layout, 0},
    {"TileLayout", "spec", run_tile_layout, 0},
    {"TileLayout.from_iters", "shard=, replica=, offset=", run_from_iters, 0},
};

BuiltinList layout_builtins(void) {
    return TABLE_OF(ROWS);
}
