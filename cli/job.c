#include "cli/job.h"

#include "cli/messages.h"
#include "ir/support/lines.h"
#include "parser/document/notebook.h"
#include "source/input.h"

static void start(Job *job, const Options *options, const char *path, const char *name) {
    *job = (Job){.options = options, .path = path, .name = name};
    job->reader.lasting.diagnostics = job->reader.context.diagnostics = &job->reader.diagnostics;
}

static bool open_input(Job *job, int error) {
    ReadOptions options = job->options->read;
    options.path = job_is_stdin(job) ? NULL : job->path;
    if (!error)
        return reader_open(&job->reader, writer_terminated(&job->input), options);
    writer_free(&job->input);
    report_unreadable(&job->reader.lasting, error);
    return false;
}

static const char *name_of(const Options *options, const char *path) {
    return strcmp(path, "-") == 0 ? options->stdin_name : path;
}

bool job_read(Job *job, const Options *options, const char *path) {
    start(job, options, path, name_of(options, path));
    return open_input(job, read_file(path, &job->input));
}

bool job_report_unread(Job *job, Severity severity) {
    Reader *reader = &job->reader;
    const size_t errors = error_count(&reader->lasting);
    if (reader->options.function.length == 0 || reader->kernels.count == 0)
        document_report_unread(&reader->lasting, reader->document, severity);
    return error_count(&reader->lasting) == errors;
}

bool job_open(Job *job, const Options *options, const char *path) {
    return job_read(job, options, path) && job_report_unread(job, SEVERITY_ERROR);
}

bool job_open_stage(Job *job, const Options *options, const DumpStage *stage) {
    start(job, options, stage->path, name_of(options, stage->path));
    job->lines_before = stage->lines_before;
    return open_input(job, dump_read(stage, &job->input)) && job_report_unread(job, SEVERITY_ERROR);
}

bool open_dump(Dump *dump, const Options *options, const char *path) {
    const bool opened = dump_open(dump, path);
    Writer messages = {0};
    const Locator locator = {.source = dump->log.length > 0 ? writer_text(&dump->log) : TEXT("")};
    write_diagnostics(&messages, options, name_of(options, path), locator, &dump->diagnostics);
    show_messages(&messages);
    return opened;
}

Locator job_locator(const Job *job) {
    const Document *document = job->reader.document;
    const Text input = job->input.length > 0 ? writer_text(&job->input) : TEXT("");
    return (Locator){.source = document ? document->source : input,
                     .origin = document ? &document->origin : NULL,
                     .lines_above = job->lines_before};
}

void job_write_diagnostics(Writer *out, const Job *job, const Options *options,
                           const Diagnostics *diagnostics) {
    write_diagnostics(out, options, job->name, job_locator(job), diagnostics);
}

const char *job_restore_form(Job *job) {
    const Document *document = job->reader.document;
    const Origin *origin = &document->origin;
    if (origin->cleaning || origin->cells.count == 0)
        return origin->cleaning;
    Writer script = job->out;
    job->out = (Writer){0};
    const bool is_written = write_notebook(&job->out, origin, writer_text(&job->input),
                                           document->source, writer_text(&script));
    writer_free(&script);
    return is_written ? NULL : "as cells that it cannot write back";
}

void job_open_text(Job *job, const Options *options, const char *name, Text text) {
    start(job, options, "", name);
    write_text(&job->input, text);
    writer_terminated(&job->input);
}

typedef struct {
    Job *job;
    void (*work)(Job *job, void *state);
    void *state;
} Task;

static void run_task(void *argument) {
    const Task *task = argument;
    task->work(task->job, task->state);
}

void job_run(Job *job, void (*work)(Job *job, void *state), void *state) {
    reader_guard(&job->reader, run_task, &(Task){job, work, state});
}

Status job_close(Job *job) {
    job_write_diagnostics(&job->log, job, job->options, &job->reader.diagnostics);
    const bool failed = reader_failed(&job->reader);
    reader_close(&job->reader);
    writer_free(&job->input);
    if (!failed)
        return job->found ? STATUS_FOUND : STATUS_DONE;
    if (!job->keeps_result)
        writer_free(&job->out);
    return STATUS_ERROR;
}

Status job_finish(Job *job) {
    const Status status = job_close(job);
    show_messages(&job->log);
    return worse_status(status, show_result(job->options, &job->out));
}
