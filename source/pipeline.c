#include "source/pipeline.h"

#include <inttypes.h>

#include "analysis/eval/compare.h"
#include "source/rewrite.h"

typedef struct {
    Reader *reader;
    const Pipeline *pipeline;
    bool *transforms_used;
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

static ScriptNeeds print_lowered(void *state, const Definition *definition, Writer *out,
                                 ScriptOptions options) {
    const Progress *progress = state;
    const Pipeline *pipeline = progress->pipeline;
    const Function *source = reader_kernel(progress->reader, definition).function;
    Lowering lowering = {.context = &progress->reader->context,
                         .transforms = pipeline->transforms,
                         .transform_count = pipeline->transform_count,
                         .plan_storage = pipeline->plan_storage,
                         .transforms_used = progress->transforms_used};
    const Function *function = source;
    for (size_t i = 0; function && i < pipeline->passes.count; i++)
        function = lower_run_pass(&lowering, &pipeline->passes.items[i], function);
    if (!function)
        return (ScriptNeeds){0};
    if (pipeline->account)
        account_for_storage(pipeline->account, &lowering, function->name);
    if (pipeline->verify)
        verify(pipeline, &lowering, source, function);
    return print_function(lowering.context, out, function, &options);
}

void lower_document(Reader *reader, Writer *out, const Pipeline *pipeline) {
    Progress progress = {reader, pipeline,
                         arena_zeroed(&reader->lasting.arena, pipeline->transform_count)};
    const Rewrite rewrite = {.print_kernel = print_lowered,
                             .state = &progress,
                             .dialect = pipeline->to,
                             .strict = pipeline->to != DIALECT_DETECT,
                             .mends_imports = true};
    rewrite_document(reader, out, &rewrite);
    for (size_t i = 0; i < pipeline->transform_count && !reader_failed(reader); i++)
        if (!progress.transforms_used[i])
            report_error(&reader->lasting, (Span){0},
                         "there is no buffer named '%.*s' whose layout could be transformed",
                         TEXT_ARGS(pipeline->transforms[i].buffer));
}
