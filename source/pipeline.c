#include "source/pipeline.h"

#include <inttypes.h>

#include "source/callers.h"
#include "source/loader.h"
#include "source/rewrite.h"

typedef struct {
    Reader *reader;
    const Pipeline *pipeline;
    bool *transforms_used;
    VECTOR(MovedParameter) moved;
} Progress;

static void account_for_storage(Writer *account, const Lowering *lowering, Text name) {
    for (size_t i = 0; i < lowering->storage.count; i++) {
        const StorageReport *storage = &lowering->storage.items[i];
        write_format(account,
                     "storage of '%.*s' in scope %.*s: %" PRId64 " bytes before, %" PRId64
                     " after, least possible %" PRId64 "\n",
                     TEXT_ARGS(name), TEXT_ARGS(storage->scope), storage->bytes_before,
                     storage->bytes_after, storage->bytes_least);
    }
    for (size_t i = 0; i < lowering->unplanned.count; i++)
        write_format(account, "storage of '%.*s': %s\n", TEXT_ARGS(name),
                     lowering->unplanned.items[i]);
}

static Lowering lowering_for(const Pipeline *pipeline, Context *context) {
    return (Lowering){.context = context,
                      .transforms = pipeline->transforms,
                      .transform_count = pipeline->transform_count,
                      .plan_storage = pipeline->plan_storage,
                      .promises_int32 = pipeline->promises_int32};
}

static const Function *run_passes(const Pipeline *pipeline, Lowering *lowering,
                                  const Function *function) {
    for (size_t i = 0; function && i < pipeline->passes.count; i++)
        function = lower_run_pass(lowering, &pipeline->passes.items[i], function);
    return function;
}

static void note_moved_parameter(Progress *progress, const Definition *kernel,
                                 const Lowering *lowering) {
    Arena *arena = &progress->reader->lasting.arena;
    for (size_t i = 0; i < lowering->relayouts.count; i++) {
        const Buffer *buffer = lowering->relayouts.items[i].before;
        if (buffer->origin == BUFFER_PARAMETER)
            VECTOR_PUSH(arena, &progress->moved,
                        (MovedParameter){kernel, arena_text(arena, buffer->name)});
    }
}

static ScriptNeeds print_lowered(void *state, const Definition *definition, Writer *out,
                                 ScriptOptions options) {
    Progress *progress = state;
    const Pipeline *pipeline = progress->pipeline;
    const Function *source = reader_kernel(progress->reader, definition).function;
    Lowering lowering = lowering_for(pipeline, &progress->reader->context);
    lowering.transforms_used = progress->transforms_used;
    const Function *function = run_passes(pipeline, &lowering, source);
    if (!function)
        return (ScriptNeeds){0};
    note_moved_parameter(progress, definition, &lowering);
    if (pipeline->account)
        account_for_storage(pipeline->account, &lowering, function->name);
    options.is_lowered = true;
    return print_function(lowering.context, out, function, &options);
}

static void keep_others(Reader *reader, DefinitionList definitions, PointerMap *kept) {
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        keep_others(reader, definition->members, kept);
        if (definition->kind == DEFINITION_KERNEL && !reader_selects(reader, definition))
            pointer_map_put(&reader->lasting.arena, kept, definition, definition);
    }
}

void lower_document(Reader *reader, Writer *out, const Pipeline *pipeline) {
    Progress progress = {reader, pipeline,
                         .transforms_used =
                             arena_zeroed(&reader->lasting.arena, pipeline->transform_count)};
    Rewrite rewrite = {.print_kernel = print_lowered,
                       .state = &progress,
                       .dialect = pipeline->to,
                       .strict = pipeline->to != DIALECT_DETECT,
                       .replaces_file = pipeline->replaces_file,
                       .mends_imports = true};
    if (pipeline->replaces_file)
        keep_others(reader, reader->document->definitions, &rewrite.kept);
    rewrite_document(reader, out, &rewrite);
    if (!reader_failed(reader))
        refuse_callers(reader, progress.moved.items, progress.moved.count);
    for (size_t i = 0; i < pipeline->transform_count && !reader_failed(reader); i++)
        if (!progress.transforms_used[i])
            report_error(&reader->lasting, (Span){0},
                         "there is no buffer named '%.*s' whose layout could be transformed",
                         TEXT_ARGS(pipeline->transforms[i].buffer));
}

static bool writes_barriers(const Pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->passes.count; i++)
        if (strcmp(pipeline->passes.items[i].name, "insert-barriers") == 0)
            return true;
    return false;
}

// The passes have had their say once, so what they report is taken back.
static bool lower_module(Loader *loader, const Pipeline *pipeline, VerifyRequest *request) {
    const FunctionList sources = request->source.module;
    const Function **results = ARENA_ARRAY(&loader->arena, const Function *, sources.count);
    const ReportMark mark = reader_mark(loader->reader);
    for (size_t i = 0; i < sources.count; i++) {
        Lowering lowering = lowering_for(pipeline, loader_context(loader, sources.items[i]));
        results[i] = run_passes(pipeline, &lowering, sources.items[i]);
        if (!results[i])
            return false;
        if (sources.items[i] == request->source.function) {
            request->result.function = results[i];
            request->relayouts = LIST_OF(RelayoutList, lowering.relayouts);
        }
    }
    reader_retract(loader->reader, mark);
    request->result.module = (FunctionList){results, sources.count};
    return true;
}

static bool verify_kernel(Reader *reader, const Pipeline *pipeline, const Definition *kernel,
                          VerifyRequest request) {
    Loader loader = {.reader = reader};
    Verification verification = {VERIFY_FAILED, NULL};
    const ReportMark mark = reader_mark(reader);
    const bool loaded = loader_load(&loader, kernel, &request.source);
    if (loaded)
        reader_retract(reader, mark);
    if (loaded && lower_module(&loader, pipeline, &request))
        verification = verify_lowering(loader_context(&loader, request.source.function), &request);
    if (verification.outcome == VERIFY_PASSED && pipeline->account)
        write_format(pipeline->account, "verified '%.*s': %s\n", TEXT_ARGS(kernel->name),
                     verification.account);
    loader_free(&loader);
    return verification.outcome == VERIFY_PASSED;
}

bool verify_document(Reader *reader, const Pipeline *pipeline, RunRequest settings,
                     double tolerance) {
    VerifyRequest request = {.source = settings, .result = settings, .tolerance = tolerance};
    request.result.barriers = writes_barriers(pipeline) ? BARRIERS_EXPLICIT : BARRIERS_AUTO;
    Loader loader = {.reader = reader};
    const DefinitionVector entries = loader_entries(&loader);
    bool verified = true;
    for (size_t i = 0; i < entries.count; i++)
        verified &= verify_kernel(reader, pipeline, entries.items[i], request);
    loader_free(&loader);
    return verified;
}
