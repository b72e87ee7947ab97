// Each thread takes the next file that nobody has. Whichever finishes the earliest file that has
// not been shown shows it, and the finished ones after it, so no thread waits for another's work.
#include "cli/batch.h"

#include <stdatomic.h>
#include <unistd.h>

#include "cli/messages.h"
#include "cli/paths.h"
#include "ir/support/lines.h"
#include "ir/support/stack.h"

enum { MOST_THREADS = 64 };

typedef struct {
    Writer out, log;
    bool is_ready;
} FileOutcome;

typedef struct {
    const Options *options;
    Batch batch;
    Inputs inputs;
    atomic_size_t taken;
    bool is_brief;
    atomic_bool any_selected;
    atomic_size_t unread[UNREAD_KIND_COUNT], needing_python;

    pthread_mutex_t lock; // guards the rest
    FileOutcome *outcomes;
    size_t shown;
    Status status;
    bool stdout_failed;
} Queue;

// Python allows encodings that irc does not, and a file with no kernel in it is no concern of
// irc's.
static bool is_plain_python(const Job *job) {
    const Text text = writer_text(&job->input);
    return has_extension(job->name, ".py") && text.length > 0 &&
           !memchr(text.bytes, 0, text.length) && !find_text(text, "prim_func") &&
           !find_text(text, "tvm.script");
}

// Returns false if it reported an error.
static bool account_for_unread(Queue *queue, Job *job) {
    const Document *document = job->reader.document;
    bool is_healthy = true;
    for (size_t i = 0; i < document->unread.count; i++) {
        queue->unread[document->unread.items[i].kind]++;
        is_healthy &= document->unread.items[i].kind != UNREAD_PREFIXED &&
                      document->unread.items[i].kind != UNREAD_SKIPPED;
    }
    if (queue->is_brief && is_healthy)
        return true;
    return job_report_unread(job, queue->batch.left_as_written ? SEVERITY_NOTE : SEVERITY_ERROR);
}

static void work_without_kernel(Queue *queue, Job *job) {
    Reader *reader = &job->reader;
    const NoKernel policy = queue->batch.no_kernel;
    if (queue->options->read.function.length > 0) {
        if (queue->inputs.count == 1 ||
            (reader->kernel_count == 0 && policy == NO_KERNEL_IS_AN_ERROR))
            reader_require_kernel(reader);
    } else if (policy == NO_KERNEL_IS_WORK) {
        queue->batch.work(job, queue->batch.state);
    } else if (policy == NO_KERNEL_IS_AN_ERROR || !is_python_path(job->name)) {
        if (!reader->document || reader->document->unread.count == 0)
            reader_require_kernel(reader);
        else
            job_report_unread(job, SEVERITY_ERROR);
    }
}

typedef struct {
    Queue *queue;
    Input input;
} Turn;

static void work_on(Job *job, void *state) {
    const Turn *turn = state;
    Queue *queue = turn->queue;
    Reader *reader = &job->reader;
    job->keeps_result = queue->batch.keeps_result;
    job->is_brief = queue->is_brief;
    reader->skips_python = queue->is_brief && queue->batch.skips_python;
    const bool is_whole = !reader->document || account_for_unread(queue, job);
    if (reader->kernels.count > 0) {
        queue->any_selected = true;
        queue->batch.work(job, queue->batch.state);
        queue->needing_python += reader->skipped;
    } else if (is_whole && !turn->input.in_folder) {
        work_without_kernel(queue, job);
    }
    if (queue->inputs.count == 1 && !reader_failed(reader))
        reader_require_defines_used(reader);
}

static void deliver(Queue *queue, size_t index, Job *job, Status status) {
    pthread_mutex_lock(&queue->lock);
    queue->status = worse_status(queue->status, status);
    queue->outcomes[index] = (FileOutcome){job->out, job->log, true};
    for (; queue->shown < queue->inputs.count && queue->outcomes[queue->shown].is_ready;
         queue->shown++) {
        FileOutcome *outcome = &queue->outcomes[queue->shown];
        show_messages(&outcome->log);
        if (queue->stdout_failed)
            writer_free(&outcome->out);
        else if (show_result(queue->options, &outcome->out) == STATUS_ERROR)
            queue->stdout_failed = true;
    }
    pthread_mutex_unlock(&queue->lock);
}

static size_t wanted_threads(const Options *options) {
    return options->jobs > 0 ? options->jobs : (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

static void *serve(void *argument) {
    Queue *queue = argument;
    for (size_t i = 0; (i = queue->taken++) < queue->inputs.count;) {
        Job job;
        const bool opened = job_read(&job, queue->options, queue->inputs.items[i].path);
        job.threads = queue->inputs.count == 1 ? wanted_threads(queue->options) : 1;
        const bool excused = !opened && is_plain_python(&job);
        if (excused)
            reader_retract(&job.reader, (ReportMark){0});
        if (opened || excused)
            job_run(&job, work_on, &(Turn){queue, queue->inputs.items[i]});
        deliver(queue, i, &job, job_close(&job));
    }
    return NULL;
}

static size_t job_count(const Queue *queue) {
    size_t count = wanted_threads(queue->options);
    if (count > queue->inputs.count)
        count = queue->inputs.count;
    return count < MOST_THREADS ? count : MOST_THREADS;
}

// This thread works too, so the files are all done even if no other can start.
static void serve_together(Queue *queue) {
    pthread_t helpers[MOST_THREADS];
    const size_t wanted = job_count(queue);
    size_t started = 0;
    while (started + 1 < wanted && start_thread(&helpers[started], serve, queue) == 0)
        started++;
    serve(queue);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
}

static void sum_up_left_alone(Queue *queue) {
    const struct {
        size_t count;
        const char *why;
    } reasons[] = {
        {queue->needing_python, "needing a value from Python"},
        {queue->unread[UNREAD_TILELANG], "in tilelang's own language"},
        {queue->unread[UNREAD_FOREIGN], "under a decorator that may not be TVM's"},
        {queue->unread[UNREAD_IN_STRING], "inside a string"},
        {queue->unread[UNREAD_UNMARKED], "with no @T.prim_func"},
        {queue->unread[UNREAD_NESTED], "under a statement of a module"},
        {queue->unread[UNREAD_SHOWN], "in a notebook's prose or outputs"},
    };
    Writer line = {0};
    size_t total = 0;
    for (size_t i = 0; i < COUNT_OF(reasons); i++) {
        if (reasons[i].count > 0)
            write_format(&line, "%s%zu %s", total ? ", " : "", reasons[i].count, reasons[i].why);
        total += reasons[i].count;
    }
    if (queue->batch.left_as_written)
        *queue->batch.left_as_written += total;
    else if (total > 0 && queue->is_brief)
        remark(queue->options, "%zu kernel%s left alone: %.*s", total, total == 1 ? "" : "s",
               TEXT_ARGS(writer_text(&line)));
    writer_free(&line);
}

Status run_batch(const Options *options, Batch batch) {
    Arena arena = {0};
    Queue queue = {.options = options, .batch = batch, .lock = PTHREAD_MUTEX_INITIALIZER};
    queue.status = find_inputs(&arena, options, batch.left_as_written != NULL, &queue.inputs);
    queue.is_brief = queue.inputs.count != 1 || queue.inputs.items[0].in_folder ||
                     (options->quiet && options->command != COMMAND_PARSE);
    queue.outcomes = arena_zeroed(&arena, queue.inputs.count * sizeof(FileOutcome));
    serve_together(&queue);
    arena_free(&arena);
    sum_up_left_alone(&queue);
    if (queue.status != STATUS_ERROR && options->read.function.length > 0 && !queue.any_selected)
        return fail(options, "no file has a kernel named '%.*s'",
                    TEXT_ARGS(options->read.function));
    return queue.stdout_failed ? STATUS_ERROR : queue.status;
}
