// Functions as wholes: reading, lowering, printing and hashing them.
#include "analysis/equality/equal.h"
#include "api/library.h"
#include "ir/support/limits.h"
#include "printer/json.h"
#include "printer/tree.h"
#include "source/format.h"
#include "source/pipeline.h"
#include "source/rewrite.h"

struct IrcModule {
    VECTOR(IrcFunction) functions;
};

typedef struct {
    const char *text;
    size_t length;
    const char *dialect;
    void (*rewrite)(Reader *reader, Writer *out);
} Input;

// The context's source is then a copy of the text.
static Dialect take_input(IrcContext *context, const Input *input) {
    Dialect dialect = DIALECT_DETECT;
    if (input->dialect && !dialect_parse(text_of(input->dialect), &dialect))
        library_refuse(context, "there is no dialect '%s'", input->dialect);
    if (input->length > LIMIT_FILE_BYTES)
        library_refuse(context, "the text is larger than the limit of 1 GiB");
    else if (take_handle(context, input->text))
        context->source = arena_text(&context->core.arena, (Text){input->text, input->length});
    return dialect;
}

static void read_kernels(IrcContext *context, const Document *document, DefinitionList definitions,
                         IrcModule *module) {
    Arena *arena = &context->core.arena;
    for (size_t i = 0; i < definitions.count && error_count(&context->core) <= LIMIT_ERRORS; i++) {
        const Definition *definition = &definitions.items[i];
        read_kernels(context, document, definition->members, module);
        if (definition->kind != DEFINITION_KERNEL)
            continue;
        const Kernel kernel = parse_kernel(&context->core, document, definition, (DefineList){0});
        const IrcFunction function = {kernel.function, arena_text(arena, definition->name).bytes,
                                      module_name_of(definition), context->source, kernel.comments};
        VECTOR_PUSH(arena, &module->functions, function);
    }
}

static const void *parse(IrcContext *context, const void *input) {
    const Dialect dialect = take_input(context, input);
    const Document *document =
        library_failed(context) ? NULL : document_index(&context->core, context->source, dialect);
    IrcModule *module = ARENA_NEW(&context->core.arena, IrcModule);
    if (document)
        read_kernels(context, document, document->definitions, module);
    return module;
}

const IrcModule *irc_parse(IrcContext *context, const char *text, size_t length,
                           const char *dialect) {
    return library_run(context, parse, &(Input){text, length, dialect, NULL});
}

size_t irc_function_count(const IrcModule *module) {
    return module ? module->functions.count : 0;
}

const IrcFunction *irc_function(const IrcModule *module, size_t index) {
    return index < irc_function_count(module) ? &module->functions.items[index] : NULL;
}

static const IrcFunction *find_function(IrcContext *context, const IrcModule *module,
                                        const char *name) {
    if (!take_handle(context, module) || !take_handle(context, name))
        return NULL;
    const char *dot = strchr(name, '.');
    Suggestion suggestion = {.word = text_of(dot ? dot + 1 : name)};
    for (size_t i = 0; i < module->functions.count; i++) {
        const IrcFunction *function = &module->functions.items[i];
        if (dot && !text_equal(function->module, (Text){name, (size_t)(dot - name)}))
            continue;
        if (text_is(suggestion.word, function->name))
            return function;
        suggestion_offer(&suggestion, text_of(function->name));
    }
    return library_refuse(context, "there is no kernel named '%s'%s", name,
                          did_you_mean(&context->core, &suggestion));
}

const IrcFunction *irc_find_function(IrcContext *context, const IrcModule *module,
                                     const char *name) {
    ENTER(context, NULL);
    return library_leave(context, find_function(context, module, name));
}

const char *irc_function_name(const IrcFunction *function) {
    return function ? function->name : NULL;
}

// Lowering.

typedef struct {
    const IrcFunction *function;
    const char *pass;
} PassRequest;

static const IrcFunction *with_body(IrcContext *context, const IrcFunction *source,
                                    const Function *function) {
    const IrcFunction result = {function, source->name, source->module, source->source, {0}};
    return arena_copy(&context->core.arena, &result, sizeof result);
}

static const void *lower(IrcContext *context, const void *argument) {
    const IrcFunction *source = argument;
    if (!take_handle(context, source))
        return NULL;
    context->source = source->source;
    Lowering lowering = {.context = &context->core};
    return with_body(context, source, lower_function(&lowering, source->function));
}

const IrcFunction *irc_lower(IrcContext *context, const IrcFunction *function) {
    return library_run(context, lower, function);
}

static const void *run_pass(IrcContext *context, const void *argument) {
    const PassRequest *request = argument;
    if (!take_handle(context, request->function) || !take_handle(context, request->pass))
        return NULL;
    const Pass *pass = lower_find_pass(text_of(request->pass));
    if (!pass)
        return library_refuse(context, "there is no pass '%s'", request->pass);
    context->source = request->function->source;
    Lowering lowering = {.context = &context->core, .plan_storage = true};
    return with_body(context, request->function,
                     lower_run_pass(&lowering, pass, request->function->function));
}

const IrcFunction *irc_run_pass(IrcContext *context, const IrcFunction *function,
                                const char *name) {
    return library_run(context, run_pass, &(PassRequest){function, name});
}

// Printing.

typedef struct {
    const IrcFunction *function;
    IrcFormat format;
} PrintRequest;

// The header depends on the text below it.
static void write_script(IrcContext *context, const IrcFunction *function) {
    const ScriptOptions options = {
        .module = function->module, .comments = &function->comments, .source = function->source};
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
    if (!take_handle(context, function))
        return NULL;
    switch (request->format) {
    case IRC_SCRIPT:
        write_script(context, function);
        break;
    case IRC_TREE:
        print_tree_function(&context->core, &context->out, function->function, function->module);
        break;
    case IRC_JSON:
        print_json_begin(&context->out, TEXT(""));
        print_json_function(&context->core, &context->out, function->function, function->module);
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
    if (!take_handle(context, function))
        return NULL;
    const StructuralHash digest = function_hash(&context->core, function->function);
    return arena_text(&context->core.arena, text_of(digest.text)).bytes;
}

const char *irc_hash(IrcContext *context, const IrcFunction *function) {
    return library_run(context, hash, function);
}

// Whole files. The reader has memory of its own, so nothing may jump out while it is open.

typedef struct {
    const Input *input;
    Reader reader;
    Writer *out;
} Rewriting;

static void rewrite_guarded(void *argument) {
    Rewriting *rewriting = argument;
    rewriting->input->rewrite(&rewriting->reader, rewriting->out);
}

static const void *rewrite_text(IrcContext *context, const void *input) {
    const ReadOptions options = {.dialect = take_input(context, input)};
    if (library_failed(context))
        return NULL;
    Rewriting rewriting = {.input = input, .out = &context->out};
    Reader *reader = &rewriting.reader;
    if (reader_open(reader, context->source, options))
        reader_guard(reader, rewrite_guarded, &rewriting);
    context->pending = reader->diagnostics;
    reader->diagnostics = (Diagnostics){0};
    reader_close(reader);
    return library_output(context);
}

static void format_kernels(Reader *reader, Writer *out) {
    format_document(reader, out, (FormatOptions){0});
}

static void lower_kernels(Reader *reader, Writer *out) {
    if (reader_require_kernel(reader))
        lower_document(reader, out, &(Pipeline){.passes = lower_passes()});
}

const char *irc_format_text(IrcContext *context, const char *text, size_t length,
                            const char *dialect) {
    return library_run(context, rewrite_text, &(Input){text, length, dialect, format_kernels});
}

const char *irc_lower_text(IrcContext *context, const char *text, size_t length,
                           const char *dialect) {
    return library_run(context, rewrite_text, &(Input){text, length, dialect, lower_kernels});
}
