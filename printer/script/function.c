// A function: its decorator, its signature and its body. The int64 variables that the buffers of
// the signature leave free are its type parameters, as in def f[n](A: T.Buffer((n,), "int8")).
#include "ir/visit.h"
#include "printer/script/printer.h"

#include <stdlib.h>

static void print_decorator(Printer *printer) {
    const Function *function = printer->function;
    const struct {
        bool wanted;
        const char *text;
    } flags[] = {
        {function->is_private, "private=True"},
        {function->unchecked && printer->options->as_source, "check_well_formed=False"},
        {function->s_tir && has(printer, FEATURE_S_TIR_FLAG), "s_tir=True"},
        {function->persistent, "persistent=True"},
    };
    write_text(printer->out, printer->options->margin);
    write_string(printer->out, has(printer, FEATURE_TENSORS) ? "@T.function" : "@T.prim_func");
    if (function->persistent)
        require(printer, FEATURE_PERSISTENCE, function->span);
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (flags[i].wanted) {
            write_string(printer->out, count++ == 0 ? "(" : ", ");
            write_string(printer->out, flags[i].text);
        }
    }
    if (count > 0)
        PUT(printer, ")");
    print_trailing_comment(printer, span_head(function->span));
}

typedef struct {
    Visitor visitor;
    Arena *arena;
    bool any_dtype;
    PointerMap met;
    VECTOR(const Var *) sizes;
} SizeSearch;

static bool collect_size(Visitor *visitor, const Expr *expr) {
    SizeSearch *search = (SizeSearch *)visitor;
    if (expr->kind == EXPR_VAR && (search->any_dtype || dtype_equal(expr->dtype, INT64_DTYPE)) &&
        !pointer_map_get(&search->met, expr->var)) {
        pointer_map_put(search->arena, &search->met, expr->var, expr->var);
        VECTOR_PUSH(search->arena, &search->sizes, expr->var);
    }
    return true;
}

static void exclude_parameters(SizeSearch *search, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_TUPLE)
            exclude_parameters(search, parameter->tuple.fields);
        else if (parameter->kind == PARAMETER_VAR)
            pointer_map_put(search->arena, &search->met, parameter->var, parameter->var);
    }
}

static void collect_sizes(SizeSearch *search, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_TUPLE) {
            collect_sizes(search, parameter->tuple.fields);
        } else if (parameter->kind == PARAMETER_BUFFER) {
            visit_exprs(&search->visitor, parameter->buffer->shape);
            visit_exprs(&search->visitor, parameter->buffer->strides);
            visit_expr(&search->visitor, parameter->buffer->elem_offset);
            visit_exprs(&search->visitor, parameter->buffer->allocated_addr);
        }
    }
}

typedef struct {
    Text name;
    DType dtype;
} TypeParameter;

static int compare_names(const void *a, const void *b) {
    return text_compare(((const TypeParameter *)a)->name, ((const TypeParameter *)b)->name);
}

// As in TVM, they are named from the last to the first, and listed in the order of their names.
static void print_type_parameters(Printer *printer) {
    SizeSearch search = {.visitor = {.expr = collect_size},
                         .arena = &printer->context->arena,
                         .any_dtype = has(printer, FEATURE_TENSORS)};
    exclude_parameters(&search, printer->function->parameters);
    collect_sizes(&search, printer->function->parameters);
    const size_t count = search.sizes.count;
    if (count == 0)
        return;
    TypeParameter *sizes = ARENA_ARRAY(search.arena, TypeParameter, count);
    for (size_t i = count; i-- > 0;) {
        const Var *var = search.sizes.items[i];
        sizes[i] =
            (TypeParameter){bind_var(printer, printer->frame, var)->spelling, var->type.dtype};
    }
    qsort(sizes, count, sizeof *sizes, compare_names);
    printer->needs.type_parameters = true;
    PUT(printer, "[");
    for (size_t i = 0; i < count; i++) {
        print_separator(printer, i);
        write_text(printer->out, sizes[i].name);
        if (search.any_dtype && !dtype_equal(sizes[i].dtype, INT32_DTYPE)) {
            PUT(printer, ": ");
            print_dtype(printer, sizes[i].dtype);
        }
    }
    PUT(printer, "]");
}

static void bind_leaves(Printer *printer, ParameterList fields, Text tuple) {
    for (size_t i = 0; i < fields.count; i++) {
        const Parameter *field = &fields.items[i];
        const Text path = arena_format(&printer->context->arena, "%.*s[%zu]", TEXT_ARGS(tuple), i);
        if (field->kind == PARAMETER_TUPLE)
            bind_leaves(printer, field->tuple.fields, path);
        else if (field->kind == PARAMETER_VAR)
            bind_path(printer, printer->frame, field->var, path);
        else
            bind_path(printer, printer->frame, field->buffer, path);
    }
}

typedef struct {
    Visitor visitor;
    Printer *printer;
    bool may_quote, found;
} HandleSearch;

// An extent in quotes can name a parameter, or introduce an int32 size.
static bool find_var_beyond_annotations(Visitor *visitor, const Expr *expr) {
    HandleSearch *search = (HandleSearch *)visitor;
    if (expr->kind == EXPR_VAR)
        search->found |=
            !search->may_quote || !(dtype_equal(expr->dtype, INT32_DTYPE) ||
                                    printed_symbol_of(search->printer, expr->var)->in_scope);
    return true;
}

// A buffer that no annotation can describe is passed as a handle, and matched in the body. So is
// one of symbolic size that had a handle, since that is all that 0.25 reads.
static bool needs_handle(Printer *printer, const Parameter *parameter) {
    if (has(printer, FEATURE_TYPE_PARAMETERS))
        return false;
    HandleSearch search = {.visitor = {.expr = find_var_beyond_annotations},
                           .printer = printer,
                           .may_quote =
                               has(printer, FEATURE_QUOTED_SIZES) && parameter->handle.length == 0};
    visit_buffer_fields(&search.visitor, parameter->buffer);
    return search.found;
}

static bool is_passed_as_handle(Printer *printer, const Parameter *parameter) {
    return parameter->kind == PARAMETER_BUFFER && printed_symbol_of(printer, parameter)->in_scope;
}

static void print_parameter_matches(Printer *printer) {
    const ParameterList parameters = printer->function->parameters;
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (!is_passed_as_handle(printer, parameter))
            continue;
        begin_clause(printer, parameter->buffer->span);
        print_parameter_match(printer, parameter->buffer,
                              printed_symbol_of(printer, parameter)->spelling);
        print_trailing_comment(printer, parameter->buffer->span);
    }
}

// Returns the name of the parameter.
static Text bind_parameter(Printer *printer, const Parameter *parameter) {
    if (parameter->kind == PARAMETER_VAR)
        return bind_var(printer, printer->frame, parameter->var)->spelling;
    if (parameter->kind == PARAMETER_BUFFER && needs_handle(printer, parameter)) {
        const Text name = bind_buffer(printer, printer->frame, parameter->buffer)->spelling;
        const Text handle =
            parameter->handle.length > 0
                ? parameter->handle
                : arena_format(&printer->context->arena, "%.*s_handle", TEXT_ARGS(name));
        return bind_name(printer, printer->frame, parameter, handle)->spelling;
    }
    if (parameter->kind == PARAMETER_BUFFER)
        return bind_buffer(printer, printer->frame, parameter->buffer)->spelling;
    const Text name =
        bind_name(printer, printer->frame, parameter, parameter->tuple.name)->spelling;
    bind_leaves(printer, parameter->tuple.fields, name);
    return name;
}

static void print_annotation(Printer *printer, const Parameter *parameter) {
    switch (parameter->kind) {
    case PARAMETER_VAR:
        printed_symbol_of(printer, parameter->var)->announced = true;
        print_type(printer, parameter->var->type);
        break;
    case PARAMETER_BUFFER:
        print_buffer_annotation(printer, parameter->buffer);
        break;
    case PARAMETER_TUPLE:
        require(printer, FEATURE_TUPLES, printer->function->span);
        PUT(printer, "T.Tuple(");
        for (size_t i = 0; i < parameter->tuple.fields.count; i++) {
            print_separator(printer, i);
            print_annotation(printer, &parameter->tuple.fields.items[i]);
        }
        PUT(printer, ")");
        break;
    }
}

// Buffers are named last, since their shapes may use the parameters that follow them.
static void print_parameters(Printer *printer, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++)
        if (parameters.items[i].kind != PARAMETER_BUFFER)
            bind_parameter(printer, &parameters.items[i]);
    PUT(printer, "(");
    for (size_t i = 0; i < parameters.count; i++) {
        print_separator(printer, i);
        write_text(printer->out, bind_parameter(printer, &parameters.items[i]));
        PUT(printer, ": ");
        if (is_passed_as_handle(printer, &parameters.items[i]))
            PUT(printer, "T.handle");
        else
            print_annotation(printer, &parameters.items[i]);
    }
    PUT(printer, ")");
}

static void print_signature(Printer *printer) {
    const Function *function = printer->function;
    printer->in_signature = true;
    PUT(printer, "\n");
    write_text(printer->out, printer->options->margin);
    PUT(printer, "def ");
    write_text(printer->out, function->name);
    if (has(printer, FEATURE_TYPE_PARAMETERS))
        print_type_parameters(printer);
    print_parameters(printer, function->parameters);
    if (function->result.kind != TYPE_SCALAR || function->result.dtype.code != DTYPE_VOID) {
        PUT(printer, " -> ");
        print_type(printer, function->result);
    }
    PUT(printer, ":");
    printer->in_signature = false;
}

static void print_function_body(Printer *printer) {
    const Function *function = printer->function;
    const Expr *attributes = function->attributes;
    const Block *root = implied_root_block(printer);
    const Span first = root ? block_start(root) : body_start(function->body);
    print_header_comment(printer, function->span, root ? root->body : function->body);

    // The docstring stays first, above the declarations that the signature needs.
    print_stray_comments(printer, attributes ? span_earlier(first, attributes->span) : first);
    printer->frame->statement_start = printer->out->length;
    if (attributes) {
        begin_clause(printer, attributes->span);
        PUT(printer, "T.func_attr(");
        print_value(printer, attributes);
        PUT(printer, ")");
        print_trailing_comment(printer, attributes->span);
    }
    print_parameter_matches(printer);
    if (root)
        print_implied_root_block(printer, root);
    else
        print_statements(printer, function->body, false);
    print_remaining_comments(printer);
}

static void print_attempt(Printer *printer) {
    ScriptFrame frame;
    frame_open(printer, &frame, true);
    printer->function_frame = &frame;
    comments_reset(printer);
    print_decorator(printer);
    print_signature(printer);
    print_function_body(printer);
    frame_close(printer);
    printer->function_frame = NULL;
}

static void report_lack(const Printer *printer) {
    const Function *function = printer->function;
    const Span span = printer->lack.span.end > 0 ? printer->lack.span : function->span;
    report_error(printer->context, span, "'%.*s' cannot be written for TVM %s, which has no %s%s",
                 TEXT_ARGS(function->name), dialect_name(printer->dialect), printer->lack.space,
                 printer->lack.name);
}

ScriptNeeds print_function(Context *context, Writer *out, const Function *function,
                           const ScriptOptions *options) {
    Printer printer = {.context = context,
                       .out = out,
                       .options = options,
                       .function = function,
                       .dialect = options->dialect == DIALECT_DETECT ? DIALECT_CANONICAL
                                                                     : options->dialect};
    const size_t start = out->length;
    print_attempt(&printer);
    if (printer.found_loose) {
        out->length = start;
        locate_uses(&printer);
        print_attempt(&printer);
    }
    if (printer.lack.name)
        report_lack(&printer);
    return printer.needs;
}
