// The lines that define a buffer. One allocation or declaration has many spellings, and this file
// picks the shortest that the release has: a scalar, a view, T.alloc_shared, T.decl_buffer.
#include "ir/fold.h"
#include "ir/layout/view.h"
#include "printer/script/fields.h"

// Binds the buffer, and writes its name.
static BufferText begin_definition(Printer *printer, ScriptFrame *frame, const Buffer *buffer) {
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

void print_free_buffer(Printer *printer, ScriptFrame *frame, const Buffer *buffer) {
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

// TVM has no T.int32x2, and lacks many other vectors.
bool goes_as_scalar(Printer *printer, const Buffer *buffer) {
    if (buffer->dtype.lanes != 1 && is_for_a_release(printer))
        return false;
    return buffer_is_scalar(buffer) && has(printer, FEATURE_SCALARS) &&
           !printed_symbol_of(printer, buffer)->is_array;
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
    const Text pointer = name_pointer(text);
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

// In 0.23 a declaration with no data allocates, but only as much as its shape says.
static void print_allocating_declaration(BufferText *text, const Expr *annotations) {
    Printer *printer = text->printer;
    const Buffer *buffer = text->buffer;
    PUT(printer, " = T.decl_buffer(");
    print_fields(text);
    if (has(printer, FEATURE_ALLOC_BUFFER) || buffer->strides.count > 0 ||
        !expr_is_int(buffer->elem_offset, 0)) {
        PUT(printer, ", data=");
        print_storage(text, annotations);
    } else if (annotations) {
        PUT(printer, ", data=");
        print_allocate(text, annotations);
    }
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
        printed_symbol_of(printer, view.parent)->in_scope &&
        may_print_view(printer, &view, buffer)) {
        printed_symbol_of(printer, buffer)->is_array = true;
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
