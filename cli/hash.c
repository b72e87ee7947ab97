// irc hash: one line for each kernel, with its structural hash, its name and its file.
#include "analysis/equality/equal.h"
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/messages.h"

static void write_hashes(Job *job, void *state) {
    (void)state;
    Reader *reader = &job->reader;
    for (size_t i = 0; i < reader->kernels.count; i++) {
        const Definition *definition = reader->kernels.items[i];
        const Function *function = reader_kernel(reader, definition).function;
        if (!function)
            continue;
        write_format(&job->out, "%s  ", function_hash(&reader->context, function).text);
        if (definition->module)
            write_format(&job->out, "%.*s.", TEXT_ARGS(definition->module->name));
        write_format(&job->out, "%.*s  ", TEXT_ARGS(definition->name));
        write_visible(&job->out, text_of(job->name));
        write_char(&job->out, '\n');
    }
}

Status run_hash(const Options *options) {
    return run_batch(options, (Batch){.work = write_hashes});
}
