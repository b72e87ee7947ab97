// irc hash: one line for each kernel, with its structural hash, its name, its file and, in a log of
// several stages, its stage.
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "source/diff/units.h"

static void write_hash(Job *job, const Unit *kernel, const DumpStage *stage) {
    write_format(&job->out, "%s  ", kernel->hash.text);
    if (kernel->module)
        write_format(&job->out, "%.*s.", TEXT_ARGS(kernel->module->name));
    write_format(&job->out, "%.*s  ", TEXT_ARGS(kernel->name));
    write_visible(&job->out, text_of(job->name));
    if (stage) {
        write_string(&job->out, "  ");
        write_visible(&job->out, text_of(stage->name));
    }
    write_char(&job->out, '\n');
}

static void write_hashes(Job *job, void *state) {
    const Dump *dump = state;
    Reader *reader = &job->reader;
    const bool is_log = dump->stages.count > 1 && !reader->document->imports_tvm;
    Units units = list_units(reader);
    size_t stage = 0;
    for (size_t i = 0; i < reader->kernels.count; i++) {
        Unit *kernel = unit_of(&units, reader->kernels.items[i]);
        const char *start = reader->document->source.bytes + kernel->span.start;
        while (stage + 1 < dump->stages.count && dump->stages.items[stage + 1].text.bytes <= start)
            stage++;
        if (unit_hash(&units, kernel))
            write_hash(job, kernel, is_log ? &dump->stages.items[stage] : NULL);
    }
}

static void hash_file(Job *job, void *state) {
    (void)state;
    Dump dump;
    dump_of_document(&dump, job->path, job->reader.document);
    job_run(job, write_hashes, &dump);
    dump_close(&dump);
}

Status run_hash(const Options *options) {
    return run_batch(options, (Batch){.work = hash_file});
}
