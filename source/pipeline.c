#include "source/pipeline.h"

#include <inttypes.h>

#include "analysis/eval/compare.h"
#include "source/callers.h"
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

static void verify(const Pipeline *pipeline, const Lowering *lowering, const Function *source,
                   const Function *result) {
    const Liberties liberties = {lowering->relayouts.items, lowering->relayouts.count,
                                 lowering->plan_storage, pipeline->haste};
    const Comparison comparison = compare_functions(lowering->context, source, result, liberties);
    if (comparison.same && pipeline->account)
        write_format(pipeline->account, "verified '%.*s' %s\n", TEXT_ARGS(source->name),
                     comparison_summary(lowering->context, comparison));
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
    Lowering lowering = {.context = &progress->reader->context,
                         .transforms = pipeline->transforms,
                         .transform_count = pipeline->transform_count,
                         .plan_storage = pipeline->plan_storage,
                         .promises_int32 = pipeline->promises_int32,
                         .transforms_used = progress->transforms_used};
    const Function *function = source;
    for (size_t i = 0; function && i < pipeline->passes.count; i++)
        function = lower_run_pass(&lowering, &pipeline->passes.items[i], function);
    if (!function)
        return (ScriptNeeds){0};
    note_moved_parameter(progress, definition, &lowering);
    if (pipeline->account)
        account_for_storage(pipeline->account, &lowering, function->name);
    if (pipeline->verify)
        verify(pipeline, &lowering, source, function);
    return print_function(lowering.context, out, function, &options);
}

void lower_document(Reader *reader, Writer *out, const Pipeline *pipeline) {
    Progress progress = {reader, pipeline,
.transforms_used =                          arena_zeroed(&reader->lasting.arena, pipeline->transform_count)};
    const Rewrite rewrite = {.print_kernel = print_lowered,
                             .state = &progress,
                             .dialect = pipeline->to,
                             .strict = pipeline->to != DIALECT_DETECT,
                             .mends_imports = true};
    rewrite_document(reader, out, &rewrite);
    if (!reader_failed(reader))
        refuse_callers(reader, progress.moved.items, progress.moved.count);
    for (size_t i = 0; i < pipeline->transform_count && !reader_failed(reader); i++)
        if (!progress.transforms_used[i])
            report_error(&reader->lasting, (Span){0},
                         "there is no buffer named '%.*s' whose layout could be transformed",
                         TEXT_ARGS(pipeline->transforms[i].buffer));
}
