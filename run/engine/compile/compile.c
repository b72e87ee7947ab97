// The two walks, the names in scope, and functions: their parameters, calls and returns.
#include "run/engine/compile/compile.h"

#include <stdarg.h>

#include "ir/float_format.h"
#include "ir/scalar.h"
#include "ir/visit.h"
#include "run/engine/compile/compiler.h"

void refuse_to_run(Compiler *compiler, Span span, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Text message = arena_vformat(compiler->arena, format, arguments);
    va_end(arguments);
    report_error(compiler->context, span, "%s", message.bytes);
    longjmp(*compiler->refusal, 1);
}

void bind_in_scope(Compiler *compiler, const void *key, const void *meaning) {
    const NameChange change = {key, pointer_map_get(&compiler->names, key)};
    VECTOR_PUSH(compiler->arena, &compiler->changes, change);
    pointer_map_put(compiler->arena, &compiler->names, key, meaning);
}

void forget_names(Compiler *compiler, size_t mark) {
    while (compiler->changes.count > mark) {
        const NameChange change = compiler->changes.items[--compiler->changes.count];
        pointer_map_put(compiler->arena, &compiler->names, change.key, change.before);
    }
}

static void bind_meaning(Compiler *compiler, const Var *var, Meaning meaning) {
    if (meaning.pointer.allocation && var->type.dtype.code != DTYPE_VOID)
        meaning.pointer.element = var->type.dtype;
    bind_in_scope(compiler, var, arena_copy(compiler->arena, &meaning, sizeof meaning));
}

void bind_number(Compiler *compiler, const Var *var, Components number) {
    bind_meaning(compiler, var, (Meaning){.number = number});
}

void bind_scalar(Compiler *compiler, const Var *var, Instruction *value) {
    bind_number(compiler, var, components_of(compiler, type_dtype(var->type), value));
}

static Meaning meaning_of(Compiler *compiler, DType dtype, const Expr *value) {
    if (dtype.code == DTYPE_HANDLE)
        return (Meaning){.pointer = compile_pointer(compiler, value)};
    const Components number = compile_number(compiler, value);
    return (Meaning){.number = dtype_is_number(dtype) ? convert_components(compiler, number, dtype)
                                                      : number};
}

void bind_value(Compiler *compiler, const Var *var, const Expr *value) {
    bind_meaning(compiler, var, meaning_of(compiler, type_dtype(var->type), value));
}

typedef struct {
    Visitor visitor;
    const Compiler *compiler;
    bool known;
} NameSearch;

static bool check_name(Visitor *visitor, const Expr *expr) {
    NameSearch *search = (NameSearch *)visitor;
    const void *name = expr->kind == EXPR_VAR ? (const void *)expr->var : expr_named_buffer(expr);
    search->known &= !name || pointer_map_get(&search->compiler->names, name);
    return search->known;
}

bool is_known_here(Compiler *compiler, const Expr *expr) {
    NameSearch search = {{.expr = check_name}, compiler, true};
    visit_expr(&search.visitor, expr);
    return search.known;
}

Site *site_at(Compiler *compiler, Span span, Text words) {
    ProgramBuilder *builder = &compiler->builder;
    if (builder->count > LIMIT_INSTRUCTIONS)
        refuse_to_run(compiler, span,
                      "with its calls inlined, the kernel has more than %d operations",
                      LIMIT_INSTRUCTIONS);
    Site *site = ARENA_NEW(compiler->arena, Site);
    *site = (Site){.span = span,
                   .number = (uint32_t)builder->program->sites.count,
                   .counters = compiler->counters,
                   .inputs =
                       builder->open.items[builder_level(builder)].inputs | compiler->scalar_inputs,
                   .words = words};
    VECTOR_PUSH(compiler->arena, &builder->program->sites, site);
    return site;
}

typedef VECTOR(const Parameter *) ParameterLeaves;

static void gather_leaves(Arena *arena, ParameterList parameters, ParameterLeaves *leaves) {
    for (size_t i = 0; i < parameters.count; i++) {
        if (parameters.items[i].kind == PARAMETER_TUPLE)
            gather_leaves(arena, parameters.items[i].tuple.fields, leaves);
        else
            VECTOR_PUSH(arena, leaves, &parameters.items[i]);
    }
}

static void gather_arguments(Arena *arena, ExprList arguments, ExprVector *leaves) {
    for (size_t i = 0; i < arguments.count; i++) {
        if (arguments.items[i]->kind == EXPR_TUPLE)
            gather_arguments(arena, arguments.items[i]->items, leaves);
        else
            VECTOR_PUSH(arena, leaves, arguments.items[i]);
    }
}

static DType parameter_dtype(const Parameter *parameter) {
    return parameter->kind == PARAMETER_BUFFER ? HANDLE_DTYPE : type_dtype(parameter->var->type);
}

// Variables come first, since the shapes of the buffers may use them.
static void compile_function(Compiler *compiler, const Function *function,
                             const ParameterLeaves *parameters, const Meaning *arguments,
                             Pointer result) {
    const size_t mark = compiler->changes.count;
    const InlinedCall call = {function, result, compiler->call};
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->items[i]->kind == PARAMETER_VAR)
            bind_meaning(compiler, parameters->items[i]->var, arguments[i]);
    for (size_t i = 0; i < parameters->count; i++)
        if (parameters->items[i]->kind == PARAMETER_BUFFER)
            define_view(compiler, parameters->items[i]->buffer, arguments[i].pointer);
    compiler->call = &call;
    open_body(&compiler->builder, (Instruction){.opcode = OPCODE_CALL});
    compile_body(compiler, function->body);
    close_body(&compiler->builder);
    compiler->call = call.caller;
    forget_names(compiler, mark);
}

const Function *find_callee(Compiler *compiler, Text name, Span span) {
    const FunctionList module = compiler->request->module;
    const Function *callee = NULL;
    for (size_t i = 0; i < module.count; i++) {
        const Expr *symbol = dict_get(module.items[i]->attributes, TEXT("global_symbol"));
        if (text_equal(module.items[i]->name, name) ||
            (!callee && symbol && symbol->kind == EXPR_STRING && text_equal(symbol->string, name)))
            callee = module.items[i];
    }
    if (!callee)
        refuse_to_run(compiler, span,
                      "cannot execute the call of '%.*s', which is not in the module",
                      TEXT_ARGS(name));
    return callee;
}

// A buffer that is passed whole gives its extents to the sizes that the callee leaves open.
static void match_sizes(Compiler *compiler, const Buffer *parameter, const Expr *argument) {
    const bool names_buffer = argument->kind == EXPR_BUFFER || argument->kind == EXPR_DATA;
    if (!names_buffer || argument->buffer->shape.count != parameter->shape.count)
        return;
    const BufferView *view = view_of(compiler, argument->buffer, argument->span);
    for (size_t axis = 0; axis < parameter->shape.count; axis++) {
        const Expr *extent = parameter->shape.items[axis];
        if (extent->kind == EXPR_VAR && !pointer_map_get(&compiler->names, extent->var))
            bind_scalar(compiler, extent->var, view->shape[axis]);
    }
}

// A launch from the host passes its extents after the arguments; the kernel's text has them too.
Components compile_function_call(Compiler *compiler, Text name, ExprList arguments, Span span) {
    const Function *callee = find_callee(compiler, name, span);
    for (const InlinedCall *call = compiler->call; call; call = call->caller)
        if (call->function == callee)
            refuse_to_run(compiler, span, "cannot execute '%.*s', which calls itself",
                          TEXT_ARGS(name));
    ParameterLeaves parameters = {0};
    ExprVector given = {0};
    gather_leaves(compiler->arena, callee->parameters, &parameters);
    gather_arguments(compiler->arena, arguments, &given);
    if (given.count < parameters.count)
        refuse_to_run(compiler, span, "'%.*s' takes %zu arguments, and is given %zu",
                      TEXT_ARGS(name), parameters.count, given.count);
    const size_t mark = compiler->changes.count;
    Meaning *meanings = ARENA_ARRAY(compiler->arena, Meaning, parameters.count);
    for (size_t i = 0; i < parameters.count; i++) {
        meanings[i] = meaning_of(compiler, parameter_dtype(parameters.items[i]), given.items[i]);
        if (parameters.items[i]->kind == PARAMETER_BUFFER)
            match_sizes(compiler, parameters.items[i]->buffer, given.items[i]);
    }

    const DType dtype = type_dtype(callee->result);
    Pointer result = {.offset = make_integer(&compiler->builder, 0), .element = dtype};
    if (dtype_is_number(dtype) && dtype.lanes == 1) {
        result.allocation = allocation_new(compiler, name, TEXT("local"), dtype_bytes(dtype), span);
        allocate_here(compiler, result.allocation);
    }
    const Components guard = compiler->guard;
    Instruction *wanted = guard_of(compiler, 0, 1);
    compiler->guard = NO_COMPONENTS;
    begin_branch(compiler, wanted, span);
    compile_function(compiler, callee, &parameters, meanings, result);
    end_branch(compiler, wanted);
    compiler->guard = guard;
    forget_names(compiler, mark);
    if (!result.allocation)
        return NO_COMPONENTS;
    return components_of(compiler, dtype,
                         emit_load(compiler, access_nth(compiler, result, 0, span)));
}

void compile_return(Compiler *compiler, const Expr *value) {
    const Pointer result = compiler->call->result;
    if (result.allocation) {
        const Components number = compile_as(compiler, value, result.element);
        emit_plain_store(compiler, access_nth(compiler, result, 0, value->span), number.items[0]);
    } else if (dtype_is_number(value->dtype) || value->has_effect) {
        compile_number(compiler, value);
    }
    compile_departure(compiler, LEFT_BY_RETURN, value->span);
}

static Meaning given_meaning(Compiler *compiler, const Parameter *parameter, size_t index) {
    const RunArgument *argument = &compiler->request->arguments[index];
    ProgramBuilder *builder = &compiler->builder;
    const DType dtype = parameter_dtype(parameter);
    const uint64_t bit = UINT64_C(1) << (index < 63 ? index : 63);
    if (dtype_is_float(dtype))
        return (Meaning){.number =
                             components_of(compiler, dtype,
                                           make_real(builder, float_round(dtype, argument->real)))};
    if (dtype_is_number(dtype))
        return (Meaning){
            components_of(compiler, dtype,
                          make_integer(builder, scalar_wrap(dtype, argument->integer))),
            .inputs = bit};
    if (!argument->array)
        return (Meaning){0};
    const Buffer *buffer = parameter->kind == PARAMETER_BUFFER ? parameter->buffer : NULL;
    const Array *array = argument->array;
    Allocation *allocation =
        allocation_new(compiler, buffer ? buffer->name : parameter->var->name, TEXT("global"),
                       (int64_t)(array->count * element_bytes(array->dtype)),
                       buffer ? buffer->span : parameter->var->span);
    allocation->parameter = (int)index;
    allocation->inputs = bit;
    allocation->packed = (buffer ? buffer->dtype : array->dtype).bits < 8;
    return (Meaning){.pointer = {allocation, make_integer(builder, 0), array->dtype}};
}

static Program *walk(Compiler *compiler, bool implied_barriers) {
    const RunRequest *request = compiler->request;
    builder_start(&compiler->builder, compiler->arena);
    compiler->builder.program->implied_barriers = implied_barriers;
    for (size_t i = 0; i < request->size_count; i++)
        bind_scalar(compiler, request->sizes[i].var,
                    make_integer(&compiler->builder, request->sizes[i].value));
    ParameterLeaves parameters = {0};
    gather_leaves(compiler->arena, request->function->parameters, &parameters);
    Meaning *arguments = ARENA_ARRAY(compiler->arena, Meaning, parameters.count);
    for (size_t i = 0; i < parameters.count; i++)
        arguments[i] = given_meaning(compiler, parameters.items[i], i);
    compiler->builder.program->parameter_count = parameters.count;
    compile_function(compiler, request->function, &parameters, arguments, (Pointer){0});
    return compiler->builder.program;
}

Program *compile_program(Context *context, Arena *arena, const RunRequest *request) {
    jmp_buf refusal;
    if (setjmp(refusal) != 0)
        return NULL;
    const Compiler start = {
        .context = context, .arena = arena, .request = request, .refusal = &refusal};
    Compiler first = start, second = start;
    first.hand_written = !request->function->s_tir;
    walk(&first, true);

    const bool looks_early = !first.hand_written && (first.has_block || !first.has_barrier);
    second.planned = true;
    second.plans = first.plans;
    walk(&second,
         request->barriers == BARRIERS_AUTO ? looks_early : request->barriers == BARRIERS_IMPLIED);
    plan_watches(&second);
    find_quiet_reads(&second);
    return builder_finish(&second.builder);
}
