#include "source/ahead.h"

#include <stdatomic.h>

#include "ir/support/stack.h"

// A batch is large enough to pay for starting threads, and small enough to cost no memory to speak
// of.
enum { LEAST_SHARE_BYTES = 64 << 10, BATCH_BYTES = 2 << 20, MOST_PRINTERS = 16 };

// A thread, with a reader of its own over the same document.
typedef struct {
    PrintQueue *queue;
    pthread_t thread;
    Reader reader;
    Writer out;
} QueuePrinter;

typedef struct {
    const Definition *kernel;
    ScriptOptions options;
    const Writer *printed; // NULL if it is left to the rewrite
    size_t start, end;
    ScriptNeeds needs;
} PrintOrder;

struct PrintQueue {
    Arena *arena;
    VECTOR(PrintOrder) orders;
    size_t next_asked, batch_end;
    atomic_size_t next_printed;
    QueuePrinter *printers;
    size_t printer_count;
};

static ScriptNeeds note_order(void *state, const Definition *kernel, Writer *out,
                              ScriptOptions options) {
    PrintQueue *queue = state;
    (void)out;
    VECTOR_PUSH(queue->arena, &queue->orders, (PrintOrder){kernel, .options = options});
    return (ScriptNeeds){0};
}

static void print_order(QueuePrinter *printer, PrintOrder *order) {
    Reader *reader = &printer->reader;
    const Kernel kernel = reader_kernel(reader, order->kernel);
    if (kernel.function && !kernel.loss.what) {
        ScriptOptions options = order->options;
        options.comments = &kernel.comments;
        order->start = printer->out.length;
        order->needs = print_function(&reader->context, &printer->out, kernel.function, &options);
        order->end = printer->out.length;
        order->printed = reader->diagnostics.list.count == 0 ? &printer->out : NULL;
    }
    reader_retract(reader, (ReportMark){0});
}

static void *print_orders(void *argument) {
    QueuePrinter *printer = argument;
    PrintQueue *queue = printer->queue;
    ON_OUT_OF_MEMORY return NULL;
    printer->out.length = 0;
    for (size_t i = 0; (i = queue->next_printed++) < queue->batch_end;)
        print_order(printer, &queue->orders.items[i]);
    return NULL;
}

static void print_batch(PrintQueue *queue) {
    queue->next_printed = queue->batch_end;
    for (size_t bytes = 0; bytes < BATCH_BYTES && queue->batch_end < queue->orders.count;) {
        const Span span = queue->orders.items[queue->batch_end++].kernel->span;
        bytes += span.end - span.start;
    }
    QueuePrinter *printers = queue->printers;
    size_t started = 1;
    while (started < queue->printer_count &&
           start_thread(&printers[started].thread, print_orders, &printers[started]) == 0)
        started++;
    print_orders(&printers[0]);
    while (--started > 0)
        pthread_join(printers[started].thread, NULL);
}

bool take_printed(PrintQueue *queue, const Definition *kernel, Writer *out, ScriptNeeds *needs) {
    if (!queue || queue->next_asked == queue->orders.count ||
        queue->orders.items[queue->next_asked].kernel != kernel)
        return false;
    if (queue->next_asked == queue->batch_end)
        print_batch(queue);
    const PrintOrder *order = &queue->orders.items[queue->next_asked++];
    if (!order->printed)
        return false;
    write_text(out, (Text){order->printed->bytes + order->start, order->end - order->start});
    *needs = order->needs;
    return true;
}

static PrintQueue *plan_queue(Reader *reader, Writer *out, Rewrite dry, size_t printer_count) {
    Arena *arena = &reader->lasting.arena;
    PrintQueue *queue = ARENA_NEW(arena, PrintQueue);
    queue->arena = arena;
    dry.print_kernel = note_order;
    dry.state = queue;
    const ReportMark mark = reader_mark(reader);
    rewrite_document(reader, out, &dry);
    reader_retract(reader, mark);
    out->length = 0;

    queue->printers = arena_zeroed(arena, printer_count * sizeof(QueuePrinter));
    queue->printer_count = printer_count;
    for (size_t i = 0; i < printer_count; i++) {
        Reader *own = &queue->printers[i].reader;
        *own = (Reader){.options = reader->options, .document = reader->document};
        own->lasting.diagnostics = own->context.diagnostics = &own->diagnostics;
        queue->printers[i].queue = queue;
    }
    return queue;
}

static void close_queue(PrintQueue **queue) {
    for (size_t i = 0; *queue && i < (*queue)->printer_count; i++) {
        reader_close(&(*queue)->printers[i].reader);
        writer_free(&(*queue)->printers[i].out);
    }
    *queue = NULL;
}

void rewrite_on_threads(Reader *reader, Writer *out, const Rewrite *rewrite, size_t jobs,
                        PrintQueue **queue) {
    size_t count = reader->document->source.length / LEAST_SHARE_BYTES;
    count = count < jobs ? count : jobs;
    if (count > 1 && reader->kernels.count > 1)
        *queue = plan_queue(reader, out, *rewrite, count < MOST_PRINTERS ? count : MOST_PRINTERS);
    ON_OUT_OF_MEMORY {
        close_queue(queue);
        out_of_memory();
    }
    rewrite_document(reader, out, rewrite);
    close_queue(queue);
}
