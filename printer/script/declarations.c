// Uses of variables and buffers. One that nothing in scope binds is declared in the innermost body
// that holds all its uses, just above the first statement there that needs it.
#include "printer/script/printer.h"

static void note_loose(Printer *printer, Binding *binding) {
    binding->loose = true;
    printer->found_loose = true;
}

void print_type_instance(Printer *printer, Type type) {
    print_type(printer, type);
    const bool is_plain_handle =
        type.kind == TYPE_POINTER && type.dtype.code == DTYPE_VOID && text_is(type.scope, "global");
    if (type.kind == TYPE_SCALAR || is_plain_handle)
        PUT(printer, "()");
}

void print_var_creation(Printer *printer, const Var *var) {
    if (!has(printer, FEATURE_TENSORS)) {
        print_type_instance(printer, var->type);
        return;
    }
    const bool is_size = var->type.kind == TYPE_SCALAR;
    write_string(printer->out, is_size ? "T.dynamic(" : "T.Var(");
    print_string(printer, binding_of(printer, var)->spelling);
    PUT(printer, ", ");
    if (is_size) {
        PUT(printer, "dtype=");
        print_dtype_string(printer, var->type.dtype);
    } else {
        print_type(printer, var->type);
    }
    PUT(printer, ")");
}

static void print_env_thread(Printer *printer, const Var *var) {
    require(printer, FEATURE_SHARED_THREAD_VARIABLES, var->span);
    PUT(printer, "T.env_thread(");
    print_string(printer, var->thread);
    if (!dtype_equal(var->type.dtype, INT32_DTYPE)) {
        PUT(printer, ", dtype=");
        print_dtype_string(printer, var->type.dtype);
    }
    PUT(printer, ")");
}

static void declare_var(Printer *printer, Frame *frame, const Var *var) {
    const Binding *binding = bind_var(printer, frame, var);
    const size_t start = printer->out->length;
    write_text(printer->out, binding->spelling);
    PUT(printer, " = ");
    if (binding->launched)
        print_env_thread(printer, var);
    else
        print_var_creation(printer, var);
    defer_declaration(printer, frame, start);
}

void print_var(Printer *printer, const Var *var) {
    Binding *binding = binding_of(printer, var);
    printer->needs.lazy_annotations |= printer->in_signature;
    if (!binding->in_scope) {
        if (printer->in_signature)
            declare_var(printer, printer->function_frame, var);
        else if (printer->surveyed)
            declare_var(printer, home_frame(printer, binding), var);
        else
            note_loose(printer, binding);
    }
    write_text(printer->out, binding->in_scope ? binding->spelling : var->name);
}

void print_buffer_name(Printer *printer, const Buffer *buffer) {
    Binding *binding = binding_of(printer, buffer);
    printer->needs.lazy_annotations |= printer->in_signature;
    if (!binding->in_scope && printer->surveyed) {
        Frame *frame = home_frame(printer, binding);
        const size_t start = printer->out->length;
        print_free_buffer(printer, frame, buffer);
        defer_declaration(printer, frame, start);
    } else if (!binding->in_scope) {
        note_loose(printer, binding);
    }
    write_text(printer->out, binding->in_scope ? binding->spelling : buffer->name);
}

bool may_introduce(Printer *printer, const Frame *frame, const Var *var, bool is_match) {
    Binding *binding = binding_of(printer, var);
    if (binding->in_scope)
        return false;
    if (printer->in_signature)
        return true;
    if (printer->surveyed)
        return (binding->was_bound && !binding->loose) || home_frame(printer, binding) == frame;
    if (binding->was_bound && !(is_match && binding->was_matched))
        note_loose(printer, binding);
    binding->was_matched = is_match;
    return !binding->loose;
}
