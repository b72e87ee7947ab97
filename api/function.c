// Functions as wholes: lowering, printing and hashing them.
#include "api/library.h"
#include "lower/lower.h"
#include "printer/json.h"
#include "printer/tree.h"
#include "source/callers.h"
#include "source/rewrite.h"

const char *irc_function_name(const IrcFunction *function) {
    return function ? function->name : NULL;
}

// Lowering.

typedef struct {
    const IrcFunction *function;
    IrcLowerOptions options;
    const char *pass;
} LowerRequest;

static const IrcFunction *lowered(const Lowering *lowering, const IrcFunction *source,
                                  const Function *function) {
    const IrcFunction result = {function,
                                source->name,
                                {0},
                                source->module,
                                source->definition,
                                source,
                                lowering->relayouts.items,
                                lowering->relayouts.count};
    return arena_copy(&lowering->context->arena, &result, sizeof result);
}

static LayoutTransform take_map(IrcContext *context, IrcLayoutMap given) {
    const Text buffer = library_take_text(context, given.buffer);
    const Expr *map = take_lone_expression(context, given.map);
    if (map && map->kind != EXPR_LAMBDA)
        library_refuse(context, "expected a map, such as lambda i, j: (j, i)");
    return (LayoutTransform){buffer, map};
}

static void check_maps(IrcContext *context, const IrcFunction *source, const Lowering *lowering) {
    for (size_t i = 0; i < lowering->transform_count; i++)
        if (!lowering->transforms_used[i])
            library_refuse(context,
                           "there is no buffer named '%.*s' whose layout could be transformed",
                           TEXT_ARGS(lowering->transforms[i].buffer));
    for (size_t i = 0; i < lowering->relayouts.count && source->module; i++) {
        const Buffer *buffer = lowering->relayouts.items[i].before;
        if (buffer->origin == BUFFER_PARAMETER)
            refuse_callers(source->module->reader,
                           &(MovedParameter){source->definition, buffer->name}, 1);
        library_take_reports(context, source->module->reader);
    }
}

static const void *lower(IrcContext *context, const void *argument) {
    const LowerRequest *request = argument;
    const IrcLowerOptions *options = &request->options;
    Arena *arena = &context->core.arena;
    VECTOR(LayoutTransform) transforms = {0};
    for (size_t i = 0; i < options->map_count && take_handle(context, options->maps); i++)
        VECTOR_PUSH(arena, &transforms, take_map(context, options->maps[i]));
    if (library_failed(context) || !take_function(context, request->function))
        return NULL;
    Lowering lowering = {.context = &context->core,
                         .transforms = transforms.items,
                         .transform_count = transforms.count,
                         .transforms_used = arena_zeroed(arena, transforms.count),
                         .plan_storage = options->plans_storage,
                         .promises_int32 = options->promises_int32};
    const Function *function = lower_function(&lowering, request->function->function);
    if (function)
        check_maps(context, request->function, &lowering);
    return lowered(&lowering, request->function, function);
}

const IrcFunction *irc_lower_with(IrcContext *context, const IrcFunction *function,
                                  IrcLowerOptions options) {
    return library_run(context, lower, &(LowerRequest){function, options, NULL});
}

const IrcFunction *irc_lower(IrcContext *context, const IrcFunction *function) {
    return irc_lower_with(context, function, (IrcLowerOptions){0});
}

static const void *run_pass(IrcContext *context, const void *argument) {
    const LowerRequest *request = argument;
    if (!take_function(context, request->function) || !take_handle(context, request->pass))
        return NULL;
    const Pass *pass = lower_find_pass(text_of(request->pass));
    if (!pass)
        return library_refuse(context, "there is no pass '%s'", request->pass);
    Lowering lowering = {.context = &context->core, .plan_storage = true};
    const Function *function = lower_run_pass(&lowering, pass, request->function->function);
    return lowered(&lowering, request->function, function);
}

const IrcFunction *irc_run_pass(IrcContext *context, const IrcFunction *function,
                                const char *name) {
    return library_run(context, run_pass, &(LowerRequest){function, .pass = name});
}

// Printing.

typedef struct {
    const IrcFunction *function;
    IrcFormat format;
} PrintRequest;

static Text class_of(const IrcFunction *function) {
    return function->definition ? module_name_of(function->definition) : TEXT("");
}

// The header depends on the text below it.
static void write_script(IrcContext *context, const IrcFunction *function) {
    const ScriptOptions options = {.module = class_of(function),
                                   .comments = &function->comments,
                                   .source =
                                       context->document ? context->document->source : TEXT("")};
    const ScriptNeeds needs =
        print_function(&context->core, &context->out, function->function, &options);
    const char *script = library_output(context);
    write_dump_header(
        &context->out,
        (DumpHeader){.future = needs.type_parameters, .ir = needs.ir_space, .tirx = true});
    write_string(&context->out, script);
    write_char(&context->out, '\n');
}

static const void *print(IrcContext *context, const void *argument) {
    const PrintRequest *request = argument;
    const IrcFunction *function = request->function;
    if (!take_function(context, function))
        return NULL;
    switch (request->format) {
    case IRC_SCRIPT:
        write_script(context, function);
        break;
    case IRC_TREE:
        print_tree_function(&context->core, &context->out, function->function, class_of(function));
        break;
    case IRC_JSON:
        print_json_begin(&context->out, TEXT(""));
        print_json_function(&context->core, &context->out, function->function, class_of(function));
        print_json_end(&context->out);
        break;
    default:
        return library_refuse(context, "there is no format %d", (int)request->format);
    }
    return library_output(context);
}

const char *irc_print(IrcContext *context, const IrcFunction *function, IrcFormat format) {
    return library_run(context, print, &(PrintRequest){function, format});
}

static const void *hash(IrcContext *context, const void *argument) {
    const IrcFunction *function = argument;
    if (!take_function(context, function))
        return NULL;
    IrcModule *module = function->module;
    if (!module)
        return arena_text(&context->core.arena,
                          text_of(function_hash(&context->core, function->function).text))
            .bytes;
    if (!module->units.reader)
        module->units = list_units(module->reader);
    const StructuralHash *digest = unit_hash_as(
        &module->units, unit_of(&module->units, function->definition), function->function);
    library_take_reports(context, module->reader);
    return digest ? digest->text : NULL;
}

const char *irc_hash(IrcContext *context, const IrcFunction *function) {
    return library_run(context, hash, function);
}
