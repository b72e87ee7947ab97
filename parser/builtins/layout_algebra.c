// Layouts that are computed: from another by a method, or for a device by one of TVM's helpers.
// Three of those helpers also allocate registers in their layout.
#include "ir/fold.h"
#include "ir/layout/algebra.h"
#include "ir/layout/targets.h"
#include "ir/layout/view.h"
#include "parser/builtins/builtins.h"
#include "parser/builtins/fields.h"
#include "parser/elaborate/frames.h"

Value computed_layout(Elaborator *elaborator, const Layout *layout) {
    const Span span = elaborator->context->span;
    if (!layout)
        return refuse_without_python(elaborator, span,
                                     "the layout '%s', which irc cannot work out,",
                                     quote_source(elaborator, span));
    note_loss(elaborator, "the call", span);
    return value_of_expr(expr_layout(elaborator->context, layout));
}

static const Layout *receiver_of(const Arguments *arguments) {
    return arguments->call->receiver.expr->layout;
}

typedef enum { CANONICALIZE, STORAGE, TO_PSUM } LayoutChange;

static Value run_change(Elaborator *elaborator, const Arguments *arguments) {
    static const Layout *(*const CHANGES[])(Context *, const Layout *) = {
        [CANONICALIZE] = layout_canonical, [STORAGE] = layout_storage, [TO_PSUM] = layout_banked};
    return computed_layout(
        elaborator, CHANGES[arguments->variant](elaborator->context, receiver_of(arguments)));
}

typedef enum { PACK, UNPACK } Packing;

static Value run_packing(Elaborator *elaborator, const Arguments *arguments) {
    int64_t count = 0;
    if (!value_to_integer(elaborator, arguments->values[0], &count))
        return value_of_kind(VALUE_INVALID);
    if (count < 1)
        return refuse(elaborator, arguments->values[0].span, "the count must be positive");
    return computed_layout(elaborator, (arguments->variant == PACK ? layout_pack : layout_unpack)(
                                           elaborator->context, receiver_of(arguments), count));
}

typedef enum { TILE, DIRECT_SUM } NestingKind;

static Value run_nest(Elaborator *elaborator, const Arguments *arguments) {
    const Layout *outer = value_to_layout(elaborator, arguments->values[0]);
    ExprList outer_shape;
    ExprList inner_shape;
    if (!outer || !value_to_exprs(elaborator, arguments->values[1], &outer_shape) ||
        !value_to_exprs(elaborator, arguments->values[2], &inner_shape))
        return value_of_kind(VALUE_INVALID);
    return computed_layout(elaborator, layout_nest(elaborator->context, outer, outer_shape,
                                                   receiver_of(arguments), inner_shape,
                                                   arguments->variant == TILE));
}

static Value run_tile_to(Elaborator *elaborator, const Arguments *arguments) {
    ExprList shape;
    ExprList tile_shape;
    if (!value_to_exprs(elaborator, arguments->values[0], &shape) ||
        !value_to_exprs(elaborator, arguments->values[1], &tile_shape))
        return value_of_kind(VALUE_INVALID);
    return computed_layout(
        elaborator, layout_repeat(elaborator->context, receiver_of(arguments), tile_shape, shape));
}

static Value run_slice(Elaborator *elaborator, const Arguments *arguments) {
    ExprList shape;
    if (!value_to_exprs(elaborator, arguments->values[0], &shape))
        return value_of_kind(VALUE_INVALID);
    const ValueList bounds = value_items(&arguments->values[1]);
    const Expr **ranges = ARENA_ARRAY(elaborator->arena, const Expr *, bounds.count);
    for (size_t i = 0; i < bounds.count; i++) {
        ranges[i] = value_to_range(elaborator, bounds.items[i]);
        if (expr_is_invalid(ranges[i]))
            return value_of_kind(VALUE_INVALID);
    }
    if (bounds.count != shape.count)
        return refuse(elaborator, arguments->values[1].span, "expected one range for each axis");
    return computed_layout(elaborator, layout_slice(elaborator->context, receiver_of(arguments),
                                                    shape, (ExprList){ranges, bounds.count}));
}

typedef enum { SIZE, SPAN } LayoutMeasure;

static Value run_measure(Elaborator *elaborator, const Arguments *arguments) {
    Text axis = TEXT("");
    if (value_is_given(arguments->values[0]) &&
        !value_to_axis(elaborator, arguments->values[0], &axis))
        return value_of_kind(VALUE_INVALID);
    note_loss(elaborator, "the call", arguments->call->span);
    return value_of_expr((arguments->variant == SIZE ? layout_size : layout_span)(
        elaborator->context, receiver_of(arguments), axis));
}

static const Builtin METHODS[] = {
    {"canonicalize", "", run_change, CANONICALIZE},
    {"direct_sum", "left, left_shape, right_shape", run_nest, DIRECT_SUM},
    {"pack", "num", run_packing, PACK},
    {"size", "axis_name=", run_measure, SIZE},
    {"slice", "shape, region", run_slice, 0},
    {"span", "axis_name=", run_measure, SPAN},
    {"storage", "", run_change, STORAGE},
    {"tile", "outer, outer_shape, inner_shape", run_nest, TILE},
    {"tile_to", "to_shape, current_shape", run_tile_to, 0},
    {"to_psum", "", run_change, TO_PSUM},
    {"unpack", "num", run_packing, UNPACK},
};

BuiltinList layout_methods(void) {
    return TABLE_OF(METHODS);
}

static Value run_trainium(Elaborator *elaborator, const Arguments *arguments) {
    Text letters = TEXT("");
    ExprList shape;
    bool is_psum = false;
    if (!value_to_text(elaborator, arguments->values[0], &letters) ||
        !value_to_exprs(elaborator, arguments->values[1], &shape) ||
        !value_to_bool(elaborator, arguments->values[2], &is_psum))
        return value_of_kind(VALUE_INVALID);
    const Layout *layout = layout_trainium(elaborator->context, letters, shape);
    return computed_layout(elaborator,
                           layout && is_psum ? layout_banked(elaborator->context, layout) : layout);
}

static bool read_swizzle_mode(Elaborator *elaborator, Value value, int64_t *swizzle_len) {
    static const char *const MODES[] = {"SwizzleMode.SWIZZLE_NONE", "SwizzleMode.SWIZZLE_32B_ATOM",
                                        "SwizzleMode.SWIZZLE_64B_ATOM",
                                        "SwizzleMode.SWIZZLE_128B_ATOM"};
    for (size_t i = 0; value.kind == VALUE_PATH && i < COUNT_OF(MODES); i++)
        if (text_is(value.text, MODES[i]))
            value = value_of_integer((int64_t)i);
    return value_to_integer(elaborator, value, swizzle_len) &&
           ((*swizzle_len >= 0 && *swizzle_len < (int64_t)COUNT_OF(MODES)) ||
            refuse_value(elaborator, value, "a swizzle mode from 0 to 3"));
}

static Value run_shared_operand(Elaborator *elaborator, const Arguments *arguments) {
    DType dtype = FLOAT32_DTYPE;
    int64_t swizzle_len = 0;
    ExprList shape;
    if (!value_to_dtype(elaborator, arguments->values[0], &dtype) ||
        !read_swizzle_mode(elaborator, arguments->values[1], &swizzle_len) ||
        !value_to_exprs(elaborator, arguments->values[2], &shape))
        return value_of_kind(VALUE_INVALID);
    return computed_layout(elaborator, layout_shared_operand(elaborator->context, dtype.bits,
                                                             (int)swizzle_len, shape));
}

static Value run_datapath(Elaborator *elaborator, const Arguments *arguments) {
    Text name = TEXT("");
    int64_t rows = 0;
    int64_t columns = 0;
    bool upper_half = false;
    if (!value_to_text(elaborator, arguments->values[0], &name) ||
        !value_to_integer(elaborator, arguments->values[1], &rows) ||
        !value_to_integer(elaborator, arguments->values[2], &columns) ||
        !value_to_bool(elaborator, arguments->values[3], &upper_half))
        return value_of_kind(VALUE_INVALID);
    return computed_layout(elaborator,
                           layout_datapath(elaborator->context, name, rows, columns, upper_half));
}

static Value run_fragment(Elaborator *elaborator, const Arguments *arguments) {
    const ValueList shape = value_items(&arguments->values[1]);
    Text instruction = TEXT("");
    int64_t rows = 0;
    int64_t columns = 0;
    DType dtype = FLOAT32_DTYPE;
    if ((shape.count != 2 && !refuse_value(elaborator, arguments->values[1], "rows and columns")) ||
        !value_to_text(elaborator, arguments->values[0], &instruction) ||
        !value_to_integer(elaborator, shape.items[0], &rows) ||
        !value_to_integer(elaborator, shape.items[1], &columns) ||
        !value_to_dtype(elaborator, arguments->values[2], &dtype))
        return value_of_kind(VALUE_INVALID);
    return computed_layout(
        elaborator, layout_fragment(elaborator->context, instruction, rows, columns, dtype.bits));
}

enum { WARPGROUP_THREADS = 128 };

static Value run_row_per_thread(Elaborator *elaborator, const Arguments *arguments) {
    const Value given = arguments->values[1];
    const Expr *columns = value_to_index(elaborator, arguments->values[0], "cols");
    const Expr *rows = value_to_index(
        elaborator, value_is_given(given) ? given : value_of_integer(WARPGROUP_THREADS), "rows");
    if (expr_is_invalid(columns) || expr_is_invalid(rows))
        return value_of_kind(VALUE_INVALID);
    return computed_layout(elaborator, layout_row_per_thread(elaborator->context, rows, columns));
}

static Value allocate_registers(Elaborator *elaborator, Value shape, Value dtype, Value layout) {
    const Value fields[FIELD_COUNT] = {
        [FIELD_SHAPE] = shape, [FIELD_DTYPE] = dtype, [FIELD_LAYOUT] = layout};
    const Buffer draft = {.origin = BUFFER_ALLOCATED, .scope = TEXT("local")};
    Buffer *buffer = buffer_from_fields(elaborator, draft, fields);
    return buffer ? emit_buffer(elaborator, buffer, NULL) : value_of_kind(VALUE_INVALID);
}

// A tile of which each thread of a warpgroup holds one row.
static Value run_register_tile(Elaborator *elaborator, const Arguments *arguments) {
    Context *context = elaborator->context;
    const Expr *rows = fold_integer(context, WARPGROUP_THREADS);
    const Expr *columns = value_to_index(elaborator, arguments->values[0], "elem_per_thread");
    if (expr_is_invalid(columns))
        return value_of_expr(columns);
    return allocate_registers(
        elaborator, value_of_exprs(elaborator, EXPR_LIST_OF(context, rows, columns)),
        arguments->values[1],
        computed_layout(elaborator, layout_row_per_thread(context, rows, columns)));
}

// Each thread's share of a warpgroup's tile, and a view of that as the tile.
static Value allocate_fragment(Elaborator *elaborator, ExprList shape, Value dtype,
                               const Layout *layout) {
    Context *context = elaborator->context;
    const Expr *share = fold_binary(context, EXPR_FLOOR_DIV, extents_product(context, shape),
                                    fold_integer(context, WARPGROUP_THREADS));
    const Value flat =
        allocate_registers(elaborator, value_of_expr(share), dtype, value_of_kind(VALUE_ABSENT));
    Buffer *view = value_is_invalid(flat)
                       ? NULL
                       : view_derive(context, &(View){VIEW_RESHAPE, flat.buffer, shape, layout});
    return view ? emit_buffer(elaborator, view, NULL) : value_of_kind(VALUE_INVALID);
}

static Value run_new_fragment(Elaborator *elaborator, const Arguments *arguments) {
    const Value layout = run_fragment(elaborator, arguments);
    ExprList shape;
    if (value_is_invalid(layout) || !value_to_exprs(elaborator, arguments->values[1], &shape))
        return value_of_kind(VALUE_INVALID);
    return allocate_fragment(elaborator, shape, arguments->values[2], layout.expr->layout);
}

static Value run_cast_fragment(Elaborator *elaborator, const Arguments *arguments) {
    const Buffer *source = value_buffer(arguments->values[0]);
    if (!source || !source->layout)
        return refuse(elaborator, arguments->values[0].span, "expected a buffer with a layout");
    note_loss(elaborator, "the call", arguments->call->span);
    return allocate_fragment(elaborator, source->shape, arguments->values[1], source->layout);
}

static const Builtin ROWS[] = {
    {"TileLayout.trainium", "annotation, shape, is_psum=", run_trainium, 0},
    {"alloc_cast_frag", "src, dtype", run_cast_fragment, 0},
    {"alloc_tcgen05_ldst_frag", "instr_shape, tensor_shape, dtype", run_new_fragment, 0},
    {"mma_shared_layout", "dtype, swizzle_mode, shape", run_shared_operand, 0},
    {"tcgen05_atom_layout", "instr_shape, tensor_shape, dtype", run_fragment, 0},
    {"tmem_datapath_layout", "datapath, rows, cols, sub_slab=", run_datapath, 0},
    {"wg_local_layout", "cols, rows=", run_row_per_thread, 0},
    {"wg_reg_tile", "elem_per_thread, dtype=", run_register_tile, 0},
};

BuiltinList device_layout_builtins(void) {
    return TABLE_OF(ROWS);
}
