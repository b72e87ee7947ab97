#include "parser/builtins/fields.h"

#include <inttypes.h>

#include "ir/fold.h"
#include "ir/layout/targets.h"
#include "ir/support/limits.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/signature.h"

static const Expr *new_size(Elaborator *elaborator, Text name, DType dtype) {
    return expr_var(elaborator->context, var_new(elaborator->context, name, type_of_dtype(dtype)));
}

// A string is an expression in a shape, and the name of a new variable among strides.
static bool read_sizes(Elaborator *elaborator, Value value, const DType *stride_dtype,
                       ExprList *sizes) {
    const ValueList items = value_items(&value);
    const Expr **exprs = ARENA_ARRAY(elaborator->arena, const Expr *, items.count);
    for (size_t i = 0; i < items.count; i++) {
        const Value item = items.items[i];
        if (item.kind != VALUE_STRING)
            exprs[i] = value_to_expr(elaborator, item);
        else if (stride_dtype)
            exprs[i] = new_size(elaborator, item.text, *stride_dtype);
        else
            exprs[i] = value_to_expr(elaborator, signature_quoted_size(elaborator, item));
        if (expr_is_invalid(exprs[i]))
            return false;
    }
    *sizes = (ExprList){exprs, items.count};
    return true;
}

static bool read_shape(Elaborator *elaborator, Buffer *draft, const Value *fields) {
    if (fields[FIELD_SHAPE].kind != VALUE_ABSENT &&
        !read_sizes(elaborator, fields[FIELD_SHAPE], NULL, &draft->shape))
        return false;
    const DType dtype = draft->origin == BUFFER_MATCHED ? buffer_index_dtype(draft) : INT32_DTYPE;
    return !value_is_given(fields[FIELD_STRIDES]) ||
           read_sizes(elaborator, fields[FIELD_STRIDES], &dtype, &draft->strides);
}

static const Expr *elements_in(Elaborator *elaborator, Value byte_offset, DType dtype) {
    Context *context = elaborator->context;
    const Expr *bytes = value_to_index(elaborator, byte_offset, "byte_offset");
    const int64_t bits = dtype_total_bits(dtype) > 0 ? dtype_total_bits(dtype) : 8;
    int64_t offset_bits;
    if (dtype.lanes != 1) // TVM takes an element for as wide as one lane
        note_loss(elaborator, "the offset", byte_offset.span);
    if (bytes->kind != EXPR_INT)
        return fold_binary(context, EXPR_FLOOR_DIV,
                           fold_mul(context, bytes, fold_integer(context, 8)),
                           fold_integer(context, bits));
    if (__builtin_mul_overflow(bytes->integer, 8, &offset_bits) || offset_bits % bits != 0) {
        refuse(elaborator, byte_offset.span,
               "byte_offset %" PRId64 " falls inside an element of %s", bytes->integer,
               dtype_name(dtype).text);
        return expr_invalid(context);
    }
    const int64_t elements = offset_bits / bits;
    return value_is_whole(byte_offset) || elements > dtype_max(bytes->dtype)
               ? fold_integer(context, elements)
               : expr_int(context, bytes->dtype, elements);
}

static bool read_offset(Elaborator *elaborator, Buffer *draft, const Value *fields) {
    if (!value_to_integer(elaborator, fields[FIELD_OFFSET_FACTOR], &draft->offset_factor))
        return false;
    const Value elements = fields[FIELD_ELEM_OFFSET];
    const Value bytes = fields[FIELD_BYTE_OFFSET];
    if (value_is_given(elements) && value_is_given(bytes)) {
        refuse(elaborator, bytes.span, "a buffer takes elem_offset or byte_offset, not both");
        return false;
    }
    if (value_is_given(elements))
        draft->elem_offset = value_to_expr(elaborator, elements);
    else if (value_is_given(bytes))
        draft->elem_offset = elements_in(elaborator, bytes, draft->dtype);
    else if (draft->offset_factor != 0)
        draft->elem_offset = new_size(elaborator, TEXT("elem_offset"), buffer_index_dtype(draft));
    return !draft->elem_offset || !expr_is_invalid(draft->elem_offset);
}

// Memory is where its pointer says, unless an old dialect left the pointer's scope unsaid.
static bool read_storage(Elaborator *elaborator, Buffer *draft, const Value *fields) {
    if (!value_to_text(elaborator, fields[FIELD_SCOPE], &draft->scope) ||
        !value_to_integer(elaborator, fields[FIELD_ALIGN], &draft->alignment))
        return false;
    if (draft->alignment < 0)
        draft->alignment = 0;
    if (value_is_given(fields[FIELD_DATA])) {
        draft->data = value_to_expr(elaborator, fields[FIELD_DATA]);
        const Type type = expr_type(draft->data);
        if (type.kind == TYPE_POINTER &&
            (elaborator->dialect >= DIALECT_0_26 || !text_is(type.scope, "global")))
            draft->scope = type.scope;
        if (expr_is_invalid(draft->data))
            return false;
    }
    return !value_is_given(fields[FIELD_ALLOCATED_ADDR]) ||
           value_to_exprs(elaborator, fields[FIELD_ALLOCATED_ADDR], &draft->allocated_addr);
}

static bool read_buffer_type(Elaborator *elaborator, Buffer *draft, Value value) {
    Text type = TEXT("");
    if (!value_to_text(elaborator, value, &type))
        return false;
    draft->broadcasts = text_is(type, "auto") || text_is(type, "auto_broadcast");
    if (draft->broadcasts || type.length == 0 || text_is(type, "default"))
        return true;
    refuse(elaborator, value.span, "buffer_type is \"\" or \"auto\", not '%.*s'", TEXT_ARGS(type));
    return false;
}

static bool read_separators(Elaborator *elaborator, Buffer *draft, Value value) {
    const ValueList items = value_is_given(value) ? value_items(&value) : (ValueList){0};
    int64_t previous = 0;
    for (size_t i = 0; i < items.count; i++) {
        int64_t axis = 0;
        if (!value_to_integer(elaborator, items.items[i], &axis))
            return false;
        if (axis <= previous || axis >= (int64_t)draft->shape.count || axis >= LIMIT_RANK) {
            refuse(elaborator, items.items[i].span,
                   "axis_separators must increase, and fall between two of the buffer's %zu axes",
                   draft->shape.count);
            return false;
        }
        draft->axis_separators |= (uint64_t)1 << axis;
        previous = axis;
    }
    return true;
}

static bool read_layout(Elaborator *elaborator, Buffer *draft, Value value) {
    Context *context = elaborator->context;
    const bool is_psum = text_is(draft->scope, "trn.psum");
    const bool on_trainium = is_psum || text_is(draft->scope, "trn.sbuf");
    if (value.kind == VALUE_NONE)
        return true;
    if (value.kind == VALUE_ABSENT ||
        (value.kind == VALUE_STRING && text_is(value.text, "default"))) {
        if (!elaborator->s_tir && !on_trainium)
            draft->layout = layout_row_major(context, draft->shape);
        return true;
    }
    if (value.kind == VALUE_STRING && on_trainium) {
        const Layout *layout = layout_trainium(context, value.text, draft->shape);
        value = computed_layout(elaborator,
                                layout && is_psum ? layout_banked(context, layout) : layout);
    }
    draft->layout = value_to_layout(elaborator, value);
    return draft->layout;
}

// An s_tir function prints no layout and the default one alike, so it has only the first.
static void drop_default_layout(Buffer *buffer) {
    if (!buffer->default_layout || buffer_is_scalar(buffer))
        return;
    buffer->layout = NULL;
    buffer->default_layout = false;
}

Buffer *buffer_from_fields(Elaborator *elaborator, Buffer draft, const Value fields[FIELD_COUNT]) {
    const size_t errors = error_count(elaborator->context);
    if (dtype_is_unknown(draft.dtype))
        draft.dtype = FLOAT32_DTYPE;
    if (!read_shape(elaborator, &draft, fields) ||
        !value_to_dtype(elaborator, fields[FIELD_DTYPE], &draft.dtype) ||
        !read_offset(elaborator, &draft, fields) || !read_storage(elaborator, &draft, fields) ||
        !read_buffer_type(elaborator, &draft, fields[FIELD_BUFFER_TYPE]) ||
        !read_separators(elaborator, &draft, fields[FIELD_AXIS_SEPARATORS]) ||
        !read_layout(elaborator, &draft, fields[FIELD_LAYOUT]))
        return NULL;
    Buffer *buffer = buffer_new(elaborator->context, &draft);
    if (elaborator->s_tir)
        drop_default_layout(buffer);
    return error_count(elaborator->context) == errors ? buffer : NULL;
}
