#include "cli/job.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/messages.h"
#include "source/lines.h"

static void start(Job *job, const Options *options, const char *path, const char *name) {
    *job = (Job){.options = options, .path = path, .name = name};
    job->reader.lasting.diagnostics = job->reader.context.diagnostics = &job->reader.diagnostics;
}

static int read_input(Job *job) {
    if (job_is_stdin(job))
        return read_all(STDIN_FILENO, &job->input);
    const int descriptor = open(job->path, O_RDONLY);
    if (descriptor < 0)
        return errno;
    const int error = read_all(descriptor, &job->input);
    close(descriptor);
    return error;
}

bool job_open(Job *job, const Options *options, const char *path) {
    start(job, options, path, strcmp(path, "-") == 0 ? options->stdin_name : path);
    const int error = read_input(job);
    if (!error)
        return reader_open(&job->reader, writer_terminated(&job->input), options->read);
    writer_free(&job->input);
    if (error == EFBIG)
        report_error(&job->reader.lasting, (Span){0}, "the file is larger than the limit of 1 GiB");
    else
        report_error(&job->reader.lasting, (Span){0}, "cannot read it: %s", strerror(error));
    return false;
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
    write_diagnostics(&job->log, job->options, job->name, writer_text(&job->input),
                      &job->reader.diagnostics);
    const bool failed = reader_failed(&job->reader);
    reader_close(&job->reader);
    writer_free(&job->input);
    if (!failed)
        return job->found ? STATUS_FOUND : STATUS_DONE;
    writer_free(&job->out);
    return STATUS_ERROR;
}

Status job_finish(Job *job) {
    const Status status = job_close(job);
    show_messages(&job->log);
    return worse_status(status, show_result(job->options, &job->out));
}
