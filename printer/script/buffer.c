// Buffers where they are defined. The arguments come in a fixed order, and each is left out at its
// default: docs/language.md has the table. A buffer may also be what introduces a variable, as a
// quoted size, as a string among its strides, or as the offset that offset_factor implies.
#include "ir/fold.h"
#include "ir/layout/view.h"
#include "ir/visit.h"
#include "printer/script/printer.h"

// A definition while it is being written.
typedef struct {
    Printer *printer;
    const Buffer *buffer;
    Frame *frame;    // that it is defined in
    bool with_data;  // it is written as a declaration
    bool with_scope; // the name of the function does not tell the scope
    bool is_parameter;
    bool is_match;
    VECTOR(const Var *) introduced; // to be declared together, on the line before
} BufferText;

static bool is_new_var(const BufferText *text, const Expr *field) {
    return field->kind == EXPR_VAR &&
           may_introduce(text->printer, text->frame, field->var, text->is_match);
}

static void print_field(BufferText *text, const Expr *field) {
    if (is_new_var(text, field)) {
        bind_var(text->printer, text->frame, field->var);
        VECTOR_PUSH(&text->printer->context->arena, &text->introduced, field->var);
    }
    print_value(text->printer, field);
}

// n, m = T.int32(), T.int32()
static void declare_introduced(const BufferText *text) {
    Printer *printer = text->printer;
    if (text->introduced.count == 0)
        return;
    const size_t start = printer->out->length;
    for (size_t i = 0; i < text->introduced.count; i++) {
        print_separator(printer, i);
        write_text(printer->out, binding_of(printer, text->introduced.items[i])->spelling);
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
    Binding *binding = binding_of(announcement->printer, expr->var);
    if (!binding->in_scope ||
        (!binding->announced && !announcement->printer->needs.type_parameters))
        announcement->found_unknown = true;
    binding->announced = true;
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
    const Text owner = binding_of(printer, text->buffer)->spelling;
    bind_path(
        printer, text->frame, var,
        arena_format(&printer->context->arena, "%.*s.%.*s", TEXT_ARGS(owner), TEXT_ARGS(field)));
}

// Such a path means nothing until the definition is complete, and for the leaf of a tuple that is
// the whole of the tuple. So the fields that are still to come must not need the variable.
static bool may_go_by_field(const BufferText *text, const Expr *field) {
    const Buffer *buffer = text->buffer;
    if (!is_new_var(text, field) || !binding_of(text->printer, buffer)->name)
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

static void print_scope_argument(Printer *printer, Text scope) {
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
    if (address.count > 1)
        print_list(printer, address);
    else if (address.items[0]->kind == EXPR_LOAD)
        print_indexed_load(printer, address.items[0]);
    else
        print_value(printer, address.items[0]);
}

// From the shape to the last argument.
static void print_fields(BufferText *text) {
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
        print_field(text, buffer->data);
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

// Binds the buffer, and writes its name.
static BufferText begin_definition(Printer *printer, Frame *frame, const Buffer *buffer) {
    write_text(printer->out, bind_buffer(printer, frame, buffer)->spelling);
    return (BufferText){.printer = printer,
                        .buffer = buffer,
                        .frame = frame,
                        .with_scope = true,
                        .is_match = buffer->origin == BUFFER_MATCHED};
}

void print_buffer_annotation(Printer *printer, const Buffer *buffer) {
    write_string(printer->out, has(printer, FEATURE_TENSORS) ? "T.Tensor(" : "T.Buffer(");
    print_fields(&(BufferText){.printer = printer,
                               .buffer = buffer,
                               .frame = printer->frame,
                               .with_scope = true,
                               .is_parameter = true});
    PUT(printer, ")");
}

void print_free_buffer(Printer *printer, Frame *frame, const Buffer *buffer) {
    BufferText text = begin_definition(printer, frame, buffer);
    require(printer, FEATURE_FREE_BUFFERS, buffer->span);
    PUT(printer, " = T.Buffer(");
    print_fields(&text);
    PUT(printer, ")");
}

void print_parameter_match(Printer *printer, const Buffer *buffer, Text handle) {
    BufferText text = begin_definition(printer, printer->frame, buffer);
    text.is_match = true;
    PUT(printer, " = T.match_buffer(");
    write_text(printer->out, handle);
    PUT(printer, ", ");
    print_fields(&text);
    PUT(printer, ")");
}

void print_block_buffer(Printer *printer, const Buffer *buffer) {
    BufferText text = begin_definition(printer, printer->frame, buffer);
    if (buffer->region) {
        PUT(printer, " = T.match_buffer(");
        print_value(printer, buffer->region);
        PUT(printer, ", ");
    } else {
        write_string(printer->out, has(printer, FEATURE_SBLOCK) ? " = T.sblock_alloc_buffer("
                                                                : " = T.alloc_buffer(");
    }
    print_fields(&text);
    PUT(printer, ")");
}

bool goes_as_scalar(Printer *printer, const Buffer *buffer) {
    return buffer_is_scalar(buffer) && has(printer, FEATURE_SCALARS) &&
           !binding_of(printer, buffer)->is_array;
}

static bool allocates_scalar(Printer *printer, const Stmt *stmt) {
    const Buffer *buffer = stmt->definition.buffer;
    return buffer->origin != BUFFER_DECLARED && !stmt->definition.annotations &&
           goes_as_scalar(printer, buffer);
}

bool defines_local_scalar(Printer *printer, const Stmt *stmt) {
    return stmt->kind == STMT_BUFFER && allocates_scalar(printer, stmt) &&
           text_is(stmt->definition.buffer->scope, "local");
}

static void print_scalar_allocation(Printer *printer, const Buffer *buffer) {
    if (text_is(buffer->scope, "local")) {
        PUT(printer, ": ");
        print_dtype(printer, buffer->dtype);
        return;
    }
    const bool shared = text_is(buffer->scope, "shared");
    write_string(printer->out, shared ? " = T.shared_scalar(" : " = T.alloc_scalar(");
    print_dtype_string(printer, buffer->dtype);
    if (!shared)
        print_scope_argument(printer, buffer->scope);
    PUT(printer, ")");
}

static void close_allocation(Printer *printer, const Expr *annotations) {
    if (annotations) {
        PUT(printer, ", annotations=");
        print_value(printer, annotations);
    }
    PUT(printer, ")");
}

static void print_allocation(BufferText *text, const Expr *annotations) {
    Printer *printer = text->printer;
    const Text scope = text->buffer->scope;
    text->with_scope = !has(printer, FEATURE_ALLOC_IN_SCOPE) ||
                       (!text_is(scope, "shared") && !text_is(scope, "local"));
    PUT(printer, " = T.alloc_");
    write_text(printer->out, text->with_scope ? TEXT("buffer") : scope);
    PUT(printer, "(");
    print_fields(text);
    close_allocation(printer, annotations);
}

// The T.alloc_buffer of 0.24 takes a shape, a dtype and a scope, and no other field.
static bool may_alloc_buffer(const Printer *printer, const Buffer *buffer) {
    return has(printer, FEATURE_ALLOC_IN_SCOPE) ||
           (has(printer, FEATURE_ALLOC_BUFFER) && buffer->strides.count == 0 &&
            expr_is_int(buffer->elem_offset, 0) && buffer->alignment == DEFAULT_ALIGNMENT &&
            buffer->offset_factor == 1 && !buffer->broadcasts && buffer->axis_separators == 0);
}

// The elements from the start of its storage to its last.
static const Expr *storage_extent(Context *context, const Buffer *buffer) {
    const Expr *one = fold_integer(context, 1);
    const Expr *extent = one;
    for (size_t i = 0; i < buffer->shape.count; i++) {
        const Expr *count = buffer->shape.items[i];
        extent = buffer->strides.count == 0
                     ? fold_mul(context, extent, count)
                     : fold_add(context, extent,
                                fold_mul(context, fold_sub(context, count, one),
                                         buffer->strides.items[i]));
    }
    return fold_add(context, extent, buffer->elem_offset);
}

// Defines a flat buffer that holds this one, on the line before.
static void print_storage(BufferText *text, const Expr *annotations) {
    Printer *printer = text->printer;
    Context *context = printer->context;
    const Buffer *buffer = text->buffer;
    const Buffer *storage = buffer_new(
        context,
        &(Buffer){.name = arena_format(&context->arena, "%.*s_storage", TEXT_ARGS(buffer->name)),
                  .origin = BUFFER_ALLOCATED,
                  .dtype = buffer->dtype,
                  .scope = buffer->scope,
                  .shape = EXPR_LIST_OF(context, storage_extent(context, buffer))});
    const size_t start = printer->out->length;
    print_buffer_definition(
        printer, stmt_new(context, (Stmt){STMT_BUFFER, .definition = {storage, annotations}}));
    defer_declaration(printer, text->frame, start);
    print_value(printer, expr_data(context, storage));
}

// Only T.allocate takes annotations, and it makes a pointer.
static void print_allocate(BufferText *text, const Expr *annotations) {
    Printer *printer = text->printer;
    const Buffer *buffer = text->buffer;
    const Text hint = arena_format(&printer->context->arena, "%.*s_data", TEXT_ARGS(buffer->name));
    const Text pointer = bind_name(printer, text->frame, &buffer->data, hint)->spelling;
    const size_t start = printer->out->length;
    write_text(printer->out, pointer);
    PUT(printer, " = T.allocate(");
    print_list(printer, buffer->shape);
    PUT(printer, ", ");
    print_dtype_string(printer, buffer->dtype);
    PUT(printer, ", ");
    print_string(printer, buffer->scope);
    close_allocation(printer, annotations);
    defer_declaration(printer, text->frame, start);
    write_text(printer->out, pointer);
}

// Up to 0.24 a declaration with no data allocates, but only as much as its shape says.
static void print_allocating_declaration(BufferText *text, const Expr *annotations) {
    Printer *printer = text->printer;
    const bool is_dense =
        text->buffer->strides.count == 0 && expr_is_int(text->buffer->elem_offset, 0);
    PUT(printer, " = T.decl_buffer(");
    print_fields(text);
    if (!is_dense || annotations)
        PUT(printer, ", data=");
    if (!is_dense || (annotations && has(printer, FEATURE_ALLOC_BUFFER)))
        print_storage(text, annotations);
    else if (annotations)
        print_allocate(text, annotations);
    PUT(printer, ")");
}

static void print_tensor_definition(BufferText *text, const Expr *annotations) {
    Printer *printer = text->printer;
    if (text->buffer->data) {
        PUT(printer, " = T.decl_tensor(");
        print_value(printer, text->buffer->data);
        PUT(printer, ", ");
    } else {
        PUT(printer, " = T.alloc_tensor(");
    }
    PUT(printer, "ty_args=[T.Tensor(");
    print_fields(text);
    PUT(printer, ")]");
    close_allocation(printer, annotations);
}

static void print_view(Printer *printer, const View *view) {
    PUT(printer, " = ");
    print_buffer_name(printer, view->parent);
    PUT(printer, ".");
    write_string(printer->out, view_method(view->kind));
    PUT(printer, "(");
    print_values(printer, view->arguments);
    if (view->layout) {
        print_separator(printer, view->arguments.count);
        PUT(printer, "layout=");
        print_layout(printer, view->layout);
    }
    PUT(printer, ")");
}

static void print_scalar_declaration(BufferText *text) {
    Printer *printer = text->printer;
    PUT(printer, " = T.decl_scalar(");
    print_dtype(printer, text->buffer->dtype);
    PUT(printer, ", data=");
    print_field(text, text->buffer->data);
    PUT(printer, ", elem_offset=");
    print_field(text, text->buffer->elem_offset);
    print_scope_argument(printer, text->buffer->scope);
    PUT(printer, ")");
    declare_introduced(text);
}

// TVM prints more views than it reads back. It cannot view a scalar or a buffer of rank 0, nor
// change the dtype of one with no layout, and a reshaped view has the layout of its parent.
static bool may_print_view(Printer *printer, const View *view, const Buffer *buffer) {
    if (view->parent->shape.count == 0 || goes_as_scalar(printer, view->parent))
        return false;
    if (!is_for_a_release(printer) && !needs_care(printer, buffer->span, ".view("))
        return true;
    if (view->kind == VIEW_RESHAPE)
        return view->layout || !buffer->default_layout || buffer->inherits_layout;
    return view->kind != VIEW_REINTERPRET || view->parent->layout;
}

static void print_declaration(BufferText *text) {
    Printer *printer = text->printer;
    const Buffer *buffer = text->buffer;
    View view;
    if (has(printer, FEATURE_VIEWS) && view_recognize(printer->context, buffer, &view) &&
        binding_of(printer, view.parent)->in_scope && may_print_view(printer, &view, buffer)) {
        binding_of(printer, buffer)->is_array = true;
        print_view(printer, &view);
    } else if (buffer->data && goes_as_scalar(printer, buffer)) {
        print_scalar_declaration(text);
    } else {
        text->with_data = true;
        PUT(printer, " = T.decl_buffer(");
        print_fields(text);
        PUT(printer, ")");
    }
}

void print_buffer_definition(Printer *printer, const Stmt *stmt) {
    BufferText text = begin_definition(printer, printer->frame, stmt->definition.buffer);
    if (has(printer, FEATURE_TENSORS))
        print_tensor_definition(&text, stmt->definition.annotations);
    else if (text.buffer->origin == BUFFER_DECLARED)
        print_declaration(&text);
    else if (allocates_scalar(printer, stmt))
        print_scalar_allocation(printer, text.buffer);
    else if (may_alloc_buffer(printer, text.buffer))
        print_allocation(&text, stmt->definition.annotations);
    else
        print_allocating_declaration(&text, stmt->definition.annotations);
}
