#include "source/loader.h"

#include "ir/op/op.h"
#include "ir/visit.h"

enum { NAMES_LISTED = 8 };

void loader_free(Loader *loader) {
    for (size_t i = 0; i < loader->kept.count; i++)
        arena_free(&loader->kept.items[i]->arena);
    arena_free(&loader->arena);
    *loader = (Loader){0};
}

// The reader is lent an empty context, so the function that it holds now stays good.
static const Function *read_function(Loader *loader, const Definition *kernel) {
    const Function *function = pointer_map_get(&loader->functions, kernel);
    if (function)
        return function;
    Reader *reader = loader->reader;
    Context *kept = ARENA_NEW(&loader->arena, Context);
    VECTOR_PUSH(&loader->arena, &loader->kept, kept);
    const Context in_use = reader->context;
    reader->context.arena = (Arena){0};
    function = reader_kernel(reader, kernel).function;
    *kept = reader->context;
    reader->context = in_use;
    pointer_map_put(&loader->arena, &loader->functions, kernel, function);
    if (function)
        pointer_map_put(&loader->arena, &loader->contexts, function, kept);
    return function;
}

Context *loader_context(const Loader *loader, const Function *function) {
    return pointer_map_get(&loader->contexts, function);
}

static const Function *read_quietly(Loader *loader, const Definition *kernel) {
    const ReportMark mark = reader_mark(loader->reader);
    const Function *function = read_function(loader, kernel);
    reader_retract(loader->reader, mark);
    return function;
}

typedef struct {
    Visitor visitor;
    Loader *loader;
    const Definition *module;
    DefinitionVector callees;
    PointerMap listed;
} CalleeFinder;

static const Definition *member_with_symbol(CalleeFinder *finder, Text symbol) {
    const DefinitionList members = finder->module->members;
    for (const Definition *member = members.items; member < members.items + members.count;
         member++) {
        const Function *function =
            member->kind == DEFINITION_KERNEL ? read_quietly(finder->loader, member) : NULL;
        const Expr *own = function ? dict_get(function->attributes, TEXT("global_symbol")) : NULL;
        if (own && own->kind == EXPR_STRING && text_equal(own->string, symbol))
            return member;
    }
    return NULL;
}

static void add_callee(CalleeFinder *finder, const Definition *callee) {
    if (!callee || callee->kind != DEFINITION_KERNEL || pointer_map_get(&finder->listed, callee))
        return;
    pointer_map_put(&finder->loader->arena, &finder->listed, callee, callee);
    VECTOR_PUSH(&finder->loader->arena, &finder->callees, callee);
}

// A call names its callee as Module.f(...), or in a string, as T.call_packed("f", ...) does.
static bool note_call(Visitor *visitor, const Expr *expr) {
    CalleeFinder *finder = (CalleeFinder *)visitor;
    if (expr_calls(expr, OP_FUNCTION))
        add_callee(finder, document_member(finder->module, text_of(expr->call.op->name)));
    if (expr->kind != EXPR_CALL || !strstr(expr->call.op->name, "call_"))
        return true;
    for (size_t i = 0; i < expr->call.arguments.count && i < 2; i++) {
        const Expr *name = expr->call.arguments.items[i];
        DType dtype;
        if (name->kind != EXPR_STRING || dtype_parse(name->string, &dtype))
            continue;
        const Definition *member = document_member(finder->module, name->string);
        add_callee(finder, member ? member : member_with_symbol(finder, name->string));
    }
    return true;
}

static void find_calls(CalleeFinder *finder, const Definition *kernel, const Function *function) {
    finder->module = kernel->module;
    if (kernel->module)
        visit_body(&finder->visitor, function->body);
}

bool loader_load(Loader *loader, const Definition *kernel, RunRequest *request) {
    CalleeFinder finder = {.visitor.expr = note_call, .loader = loader};
    VECTOR(const Function *) functions = {0};
    add_callee(&finder, kernel);
    for (size_t i = 0; i < finder.callees.count; i++) {
        const Function *function = read_function(loader, finder.callees.items[i]);
        if (!function)
            return false;
        VECTOR_PUSH(&loader->arena, &functions, function);
        find_calls(&finder, finder.callees.items[i], function);
    }
    request->function = read_function(loader, kernel);
    request->module = LIST_OF(FunctionList, functions);
    return true;
}

DefinitionVector loader_entries(Loader *loader) {
    const Reader *reader = loader->reader;
    CalleeFinder finder = {.visitor.expr = note_call, .loader = loader};
    for (size_t i = 0; i < reader->kernels.count && reader->kernels.count > 1; i++) {
        const Definition *kernel = reader->kernels.items[i];
        const Function *function = read_quietly(loader, kernel);
        const void *was_listed = pointer_map_get(&finder.listed, kernel);
        if (function)
            find_calls(&finder, kernel, function);
        pointer_map_put(&loader->arena, &finder.listed, kernel, was_listed); // it may call itself
    }
    DefinitionVector entries = {0};
    for (size_t i = 0; i < reader->kernels.count; i++)
        if (!pointer_map_get(&finder.listed, reader->kernels.items[i]))
            VECTOR_PUSH(&loader->arena, &entries, reader->kernels.items[i]);
    return entries;
}

static bool is_main(Loader *loader, const Definition *kernel) {
    const Function *function = pointer_map_get(&loader->functions, kernel);
    return text_is(kernel->name, "main") ||
           (function && (dict_get(function->attributes, TEXT("tirx.is_entry_func")) ||
                         dict_get(function->attributes, TEXT("tir.is_entry_func"))));
}

const Definition *loader_main(Loader *loader) {
    Reader *reader = loader->reader;
    if (!reader_require_kernel(reader))
        return NULL;
    const DefinitionVector entries = loader_entries(loader);
    const Definition *found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < entries.count; i++) {
        if (entries.count == 1 || is_main(loader, entries.items[i])) {
            found = entries.items[i];
            count++;
        }
    }
    if (count == 1)
        return found;
    const char *names = "";
    for (size_t i = 0; i < reader->kernels.count && i < NAMES_LISTED; i++)
        names = arena_format(&loader->arena, "%s%s%.*s", names, i ? ", " : "",
                             TEXT_ARGS(reader->kernels.items[i]->name))
                    .bytes;
    report_error(&reader->lasting, (Span){0}, "there are %zu kernels here (%s%s); %s",
                 reader->kernels.count, names, reader->kernels.count > NAMES_LISTED ? ", ..." : "",
                 count > 1 && reader->options.function.length > 0
                     ? "irc bisect takes a log of stages"
                     : "choose one with --function");
    return NULL;
}
