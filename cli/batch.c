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
} Outcome;

typedef struct {
    const Options *options;
    Batch batch;
    Inputs inputs;
    atomic_size_t taken;
    atomic_bool any_selected;

    pthread_mutex_t lock; // guards the rest
    Outcome *outcomes;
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
           !find_text(text, "tvm");
}

static void work_on(Job *job, void *state) {
    Queue *queue = state;
    Reader *reader = &job->reader;
    const bool names_function = queue->options->read.function.length > 0;
    if (reader->kernels.count > 0) {
        queue->any_selected = true;
        queue->batch.work(job, queue->batch.state);
        return;
    }
    const bool may_be_elsewhere = names_function && queue->inputs.count > 1 &&
                                  (reader->kernel_count > 0 || queue->batch.takes_any_text);
    if (job->in_folder || may_be_elsewhere)
        return;
    if (queue->batch.takes_any_text && !names_function)
        queue->batch.work(job, queue->batch.state);
    else
        reader_require_kernel(reader);
}

static void deliver(Queue *queue, size_t index, Job *job, Status status) {
    pthread_mutex_lock(&queue->lock);
    queue->status = worse_status(queue->status, status);
    queue->outcomes[index] = (Outcome){job->out, job->log, true};
    for (; queue->shown < queue->inputs.count && queue->outcomes[queue->shown].is_ready;
         queue->shown++) {
        Outcome *outcome = &queue->outcomes[queue->shown];
        show_messages(&outcome->log);
        if (queue->stdout_failed)
            writer_free(&outcome->out);
        else if (show_result(queue->options, &outcome->out) == STATUS_ERROR)
            queue->stdout_failed = true;
    }
    pthread_mutex_unlock(&queue->lock);
}

static void *serve(void *argument) {
    Queue *queue = argument;
    for (size_t i = 0; (i = queue->taken++) < queue->inputs.count;) {
        Job job;
        const bool opened = job_open(&job, queue->options, queue->inputs.items[i].path);
        job.in_folder = queue->inputs.items[i].in_folder;
        const bool excused = !opened && is_plain_python(&job);
        if (excused)
            reader_retract(&job.reader, (ReportMark){0});
        if (opened || excused)
            job_run(&job, work_on, queue);
        deliver(queue, i, &job, job_close(&job));
    }
    return NULL;
}

static size_t thread_count(const Queue *queue) {
    size_t count = queue->options->jobs;
    if (count == 0 && queue->inputs.count > 1)
        count = (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    if (count > queue->inputs.count)
        count = queue->inputs.count;
    return count < MOST_THREADS ? count : MOST_THREADS;
}

// This thread works too, so the files are all done even if no other can start.
static void serve_together(Queue *queue) {
    pthread_t helpers[MOST_THREADS];
    const size_t wanted = thread_count(queue);
    size_t started = 0;
    while (started + 1 < wanted && start_thread(&helpers[started], serve, queue) == 0)
        started++;
    serve(queue);
    for (size_t i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
}

Status run_batch(const Options *options, Batch batch) {
    Arena arena = {0};
    Queue queue = {.options = options, .batch = batch, .lock = PTHREAD_MUTEX_INITIALIZER};
    queue.status = find_inputs(&arena, options, &queue.inputs);
    queue.outcomes = arena_zeroed(&arena, queue.inputs.count * sizeof(Outcome));
    serve_together(&queue);
    arena_free(&arena);
    if (queue.status != STATUS_ERROR && options->read.function.length > 0 && !queue.any_selected)
        return fail(options, "no file has a kernel named '%.*s'",
                    TEXT_ARGS(options->read.function));
    return queue.stdout_failed ? STATUS_ERROR : queue.status;
}
