// irc fmt. -w, --check and --diff all ask for the text that may replace the file, and differ only
// in what they do with it.
#include <stdatomic.h>

#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/messages.h"
#include "ir/support/lines.h"
#include "source/format.h"

typedef struct {
    atomic_size_t changed, unchanged, left;
} Totals;

static bool replaces_files(const Options *options) {
    return options->write || options->check || options->diff;
}

// Acts on the new text, which is in job->out, and leaves there what stdout is to get instead.
static void act_on_difference(Job *job) {
    const Options *options = job->options;
    const Text before = writer_text(&job->input);
    Writer after = job->out;
    job->out = (Writer){0};
    const bool differs = !text_equal(before, writer_text(&after));
    job->found = differs && !options->write;
    Writer name = {0};
    write_visible(&name, text_of(job->name));
    int error = 0;
    if (differs && options->write) {
        error = replace_file(job->path, writer_text(&after));
    } else if (differs && options->diff) {
        error = write_unified_diff(&job->out, writer_terminated(&name).bytes, before,
                                   writer_text(&after));
    } else if (differs) {
        write_format(&job->out, "%.*s\n", TEXT_ARGS(writer_text(&name)));
    }
    writer_free(&name);
    writer_free(&after);
    if (error)
        report_error(&job->reader.lasting, (Span){0}, "%s: %s",
                     options->write ? "cannot write it, so it is unchanged" : "cannot run 'diff'",
                     strerror(error));
}

static void format_file(Job *job, void *state) {
    const Options *options = job->options;
    Reader *reader = &job->reader;
    FormatCounts counts = {0};
    if (reader->document)
        counts = format_document(reader, &job->out,
                                 (FormatOptions){replaces_files(options), options->migrate});
    else
        write_text(&job->out, writer_text(&job->input));
    // What would replace stdin goes to stdout, for editors.
    const bool prints = !replaces_files(options) || (options->write && job_is_stdin(job));
    if (!prints && !reader_failed(reader))
        act_on_difference(job);
    if (reader_failed(reader))
        return;
    Totals *totals = state;
    totals->changed += counts.changed;
    totals->unchanged += counts.unchanged;
    totals->left += counts.left;
}

static void show_totals(const Options *options, const Totals *totals) {
    const size_t changed = totals->changed;
    Writer line = {0};
    write_format(&line, "%zu kernel%s %sformatted, %zu unchanged, %zu left as written", changed,
                 changed == 1 ? "" : "s", options->write ? "" : "would be ",
                 (size_t)totals->unchanged, (size_t)totals->left);
    Writer messages = {0};
    write_remark(&messages, options, NULL, writer_text(&line));
    writer_free(&line);
    show_messages(&messages);
}

Status run_fmt(const Options *options) {
    if (options->write + options->check + options->diff > 1)
        return fail(options, "choose one of -w, --check and --diff");
    Totals totals = {0};
    const Status status =
        run_batch(options, (Batch){.work = format_file, .state = &totals, .takes_any_text = true});
    if (replaces_files(options))
        show_totals(options, &totals);
    return status;
}
