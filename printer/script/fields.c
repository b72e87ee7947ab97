// The arguments come in a fixed order, and each is left out at its default: docs/language.md has
// the table. A buffer may also be what introduces a variable, as a quoted size, as a string among
// its strides, or as the offset that offset_factor implies.
#include "printer/script/fields.h"

#include "ir/visit.h"

static bool is_new_var(const BufferText *text, const Expr *field) {
    return field->kind == EXPR_VAR &&
           may_introduce(text->printer, text->frame, field->var, text->is_match);
}

void print_field(BufferText *text, const Expr *field) {
    if (is_new_var(text, field)) {
        bind_var(text->printer, text->frame, field->var);
        VECTOR_PUSH(&text->printer->context->arena, &text->introduced, field->var);
    }
    print_value(text->printer, field);
}

// n, m = T.int32(), T.int32()
void declare_introduced(const BufferText *text) {
    Printer *printer = text->printer;
    if (text->introduced.count == 0)
        return;
    const size_t start = printer->out->length;
    for (size_t i = 0; i < text->introduced.count; i++) {
        print_separator(printer, i);
        write_text(printer->out, printed_symbol_of(printer, text->introduced.items[i])->spelling);
    }
    PUT(printer, " = ");
    for (size_t i = 0; i < text->introduced.count; i++) {
        print_separator(printer, i);
        print_var_creation(printer, text->introduced.items[i]);
    }
    defer_declaration(printer, text->frame, start);
}

typedef struct {
    Visitor visitor;
    Printer *printer;
    bool found_unknown;
} Announcement;

// With type parameters, annotations are not evaluated in order, so any parameter can be named.
static bool announce_var(Visitor *visitor, const Expr *expr) {
    Announcement *announcement = (Announcement *)visitor;
    if (expr->kind != EXPR_VAR)
        return true;
    Symbol *symbol = printed_symbol_of(announcement->printer, expr->var);
    if (!symbol->in_scope || (!symbol->announced && !announcement->printer->needs.type_parameters))
        announcement->found_unknown = true;
    symbol->announced = true;
    return true;
}

// Returns whether the extent has a variable that Python would not know at this point.
static bool announce_vars(Printer *printer, const Expr *extent) {
    Announcement announcement = {.visitor = {.expr = announce_var}, .printer = printer};
    visit_expr(&announcement.visitor, extent);
    return announcement.found_unknown;
}

static void print_extent(BufferText *text, const Expr *extent) {
    Printer *printer = text->printer;
    if (!text->is_parameter || extent->kind == EXPR_INT || !has(printer, FEATURE_QUOTED_SIZES) ||
        !announce_vars(printer, extent)) {
        print_field(text, extent);
        return;
    }
    const size_t start = printer->out->length;
    print_field(text, extent);
    print_string(printer, take_output(printer, start));
    printer->needs.lazy_annotations = true;
}

static void close_tuple(Printer *printer, size_t count) {
    write_string(printer->out, count == 1 ? ",)" : ")");
}

static void print_shape(BufferText *text) {
    const ExprList shape = text->buffer->shape;
    PUT(text->printer, "(");
    for (size_t i = 0; i < shape.count; i++) {
        print_separator(text->printer, i);
        print_extent(text, shape.items[i]);
    }
    close_tuple(text->printer, shape.count);
}

// Lets a variable be known by the field that it is: A.strides[0].
static void bind_to_field(const BufferText *text, const Var *var, Text field) {
    Printer *printer = text->printer;
    const Text owner = printed_symbol_of(printer, text->buffer)->spelling;
    bind_path(
        printer, text->frame, var,
        arena_format(&printer->context->arena, "%.*s.%.*s", TEXT_ARGS(owner), TEXT_ARGS(field)));
}

// Such a path means nothing until the definition is complete, and for the leaf of a tuple that is
// the whole of the tuple. So the fields that are still to come must not need the variable.
static bool may_go_by_field(const BufferText *text, const Expr *field) {
    const Buffer *buffer = text->buffer;
    if (!is_new_var(text, field) || !printed_symbol_of(text->printer, buffer)->name)
        return false;
    for (size_t i = 0; i < buffer->allocated_addr.count; i++)
        if (expr_uses_var(buffer->allocated_addr.items[i], field->var))
            return false;
    return !buffer->layout || buffer->default_layout ||
           !expr_uses_var(expr_layout(text->printer->context, buffer->layout), field->var);
}

// Whether a stride can be a string, which reads as a variable that the buffer mentions only there.
static bool is_private_stride(const BufferText *text, size_t axis) {
    const Buffer *buffer = text->buffer;
    const Expr *stride = buffer->strides.items[axis];
    const DType dtype_of_strings = text->is_match ? buffer_index_dtype(buffer) : INT32_DTYPE;
    if (!dtype_equal(stride->dtype, dtype_of_strings) || !may_go_by_field(text, stride))
        return false;
    for (size_t i = axis + 1; i < buffer->strides.count; i++)
        if (expr_uses_var(buffer->strides.items[i], stride->var))
            return false;
    return !expr_uses_var(buffer->elem_offset, stride->var);
}

static void print_strides(BufferText *text) {
    Printer *printer = text->printer;
    const ExprList strides = text->buffer->strides;
    if (strides.count == 0)
        return;
    require(printer, FEATURE_STRIDES, text->buffer->span);
    PUT(printer, ", strides=(");
    for (size_t i = 0; i < strides.count; i++) {
        print_separator(printer, i);
        if (is_private_stride(text, i)) {
            const Var *var = strides.items[i]->var;
            bind_to_field(text, var, arena_format(&printer->context->arena, "strides[%zu]", i));
            print_string(printer, var->name);
        } else {
            print_field(text, strides.items[i]);
        }
    }
    close_tuple(printer, strides.count);
}

// Returns whether the offset is left to be implied by offset_factor. Since a factor with no offset
// reads as a new variable, a zero beside a factor is written.
static bool print_offset(BufferText *text) {
    const Buffer *buffer = text->buffer;
    const Expr *offset = buffer->elem_offset;
    if (expr_is_int(offset, 0) && buffer->offset_factor == 1 &&
        (dtype_equal(offset->dtype, buffer_offset_dtype(buffer)) ||
         !has(text->printer, FEATURE_ELEMENT_OFFSETS)))
        return false;
    require(text->printer, FEATURE_ELEMENT_OFFSETS, buffer->span);
    if (dtype_equal(offset->dtype, buffer_index_dtype(buffer)) && may_go_by_field(text, offset)) {
        bind_to_field(text, offset->var, TEXT("elem_offset"));
        return true;
    }
    PUT(text->printer, ", elem_offset=");
    print_field(text, offset);
    return false;
}

void print_scope_argument(Printer *printer, Text scope) {
    PUT(printer, ", scope=");
    print_string(printer, scope);
}

static void print_axis_separators(Printer *printer, uint64_t separators) {
    PUT(printer, ", axis_separators=[");
    size_t count = 0;
    for (int axis = 0; separators != 0; axis++, separators >>= 1) {
        if (separators & 1) {
            print_separator(printer, count++);
            write_integer(printer->out, axis);
        }
    }
    PUT(printer, "]");
}

// In s_tir the default layout reads as none, unless it is what makes the buffer a scalar.
static void print_layout_argument(Printer *printer, const Buffer *buffer) {
    const bool s_tir = printer->function->s_tir;
    if (!has(printer, FEATURE_S_TIR_FLAG) && (!buffer->layout || buffer->default_layout))
        return;
    if (buffer->layout ? buffer->default_layout && !(s_tir && buffer_is_scalar(buffer)) : s_tir)
        return;
    require(printer, FEATURE_LAYOUTS, buffer->span);
    PUT(printer, ", layout=");
    if (buffer->layout)
        print_layout(printer, buffer->layout);
    else
        PUT(printer, "None");
}

// TVM would take the bare name of a scalar for a buffer here.
static void print_address(Printer *printer, ExprList address) {
    PUT(printer, ", allocated_addr=");
    if (address.count == 1 && address.items[0]->kind == EXPR_LOAD)
        prefer_array(printer, address.items[0]->access.buffer);
    if (address.count > 1)
        print_list(printer, address);
    else if (address.items[0]->kind == EXPR_LOAD)
        print_indexed_load(printer, address.items[0]);
    else
        print_value(printer, address.items[0]);
}

Text name_pointer(const BufferText *text) {
    const Buffer *buffer = text->buffer;
    const Text hint =
        arena_format(&text->printer->context->arena, "%.*s_data", TEXT_ARGS(buffer->name));
    return bind_name(text->printer, text->frame, &buffer->data, hint)->spelling;
}

static void print_data(BufferText *text) {
    Printer *printer = text->printer;
    const Buffer *buffer = text->buffer;
    const ExprKind kind = buffer->data->kind;
    if (kind == EXPR_VAR || kind == EXPR_DATA || has(printer, FEATURE_DATA_EXPRESSIONS)) {
        print_field(text, buffer->data);
        return;
    }
    const Text pointer = name_pointer(text);
    const size_t start = printer->out->length;
    write_text(printer->out, pointer);
    PUT(printer, ": ");
    print_type(printer, expr_type(expr_data(printer->context, buffer)));
    PUT(printer, " = ");
    print_value(printer, buffer->data);
    defer_declaration(printer, text->frame, start);
    write_text(printer->out, pointer);
}

void print_fields(BufferText *text) {
    Printer *printer = text->printer;
    const Buffer *buffer = text->buffer;
    print_shape(text);
    const bool is_tensor = has(printer, FEATURE_TENSORS);
    if (is_tensor && buffer->dtype.lanes == 1 && buffer->dtype.bits >= 8) {
        PUT(printer, ", ");
        print_dtype(printer, buffer->dtype);
    } else if (text->is_parameter || !dtype_equal(buffer->dtype, FLOAT32_DTYPE)) {
        PUT(printer, ", ");
        print_dtype_string(printer, buffer->dtype);
    }
    if (text->with_data && buffer->data) {
        PUT(printer, ", data=");
        print_data(text);
    }
    print_strides(text);
    const bool offset_is_implied = print_offset(text);
    if (text->with_scope && !text_is(buffer->scope, "global"))
        print_scope_argument(printer, buffer->scope);
    if (buffer->alignment != DEFAULT_ALIGNMENT) {
        write_string(printer->out, is_tensor ? ", data_alignment=" : ", align=");
        write_integer(printer->out, buffer->alignment);
    }
    if (offset_is_implied || buffer->offset_factor != 1) {
        PUT(printer, ", offset_factor=");
        write_integer(printer->out, buffer->offset_factor);
    }
    if (buffer->broadcasts) {
        require(printer, FEATURE_BROADCASTING_BUFFERS, buffer->span);
        PUT(printer, ", buffer_type=\"auto\"");
    }
    if (buffer->axis_separators != 0) {
        require(printer, FEATURE_AXIS_SEPARATORS, buffer->span);
        print_axis_separators(printer, buffer->axis_separators);
    }
    print_layout_argument(printer, buffer);
    if (buffer->allocated_addr.count > 0) {
        require(printer, FEATURE_ALLOCATED_ADDRESSES, buffer->span);
        print_address(printer, buffer->allocated_addr);
    }
    declare_introduced(text);
}
