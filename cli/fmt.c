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
    int error = 0;
    if (differs && options->write) {
        error = replace_file(job->path, writer_text(&after));
    } else if (differs && options->diff) {
        error = write_unified_diff(&job->out, job->name, before, writer_text(&after));
    } else if (differs) {
        write_visible(&job->out, text_of(job->name));
        write_char(&job->out, '\n');
    }
    writer_free(&after);
    if (error)
        report_error(&job->reader.lasting, (Span){0}, "%s: %s",
                     options->write ? "cannot write it, so it is unchanged" : "cannot run 'diff'",
                     strerror(error));
}

static void restore_form(Job *job, FormatCounts *counts) {
    const char *obstacle = job_restore_form(job);
    if (!obstacle)
        return;
    job->out.length = 0;
    write_text(&job->out, writer_text(&job->input));
    if (counts->changed > 0)
        report_note(&job->reader.lasting, (Span){0},
                    "the file is left as it is, since irc read it %s; 'irc fmt' prints the result",
                    obstacle);
    counts->left += counts->changed;
    counts->changed = 0;
}

// With no error or warning, all that was said is why kernels were left.
static void drop_notes(Reader *reader) {
    for (size_t i = 0; i < reader->diagnostics.list.count; i++)
        if (reader->diagnostics.list.items[i].severity != SEVERITY_NOTE)
            return;
    reader_retract(reader, (ReportMark){0});
}

static void format_file(Job *job, void *state) {
    const Options *options = job->options;
    Reader *reader = &job->reader;
    FormatCounts counts = {0};
    if (reader->document)
        counts = format_document(
            reader, &job->out,
            (FormatOptions){replaces_files(options), options->to, options->migrate, job->threads});
    else
        write_text(&job->out, writer_text(&job->input));
    if (reader->document && replaces_files(options) && !reader_failed(reader))
        restore_form(job, &counts);
    if (job->is_brief)
        drop_notes(reader);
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

Status run_fmt(const Options *options) {
    if (options->write + options->check + options->diff > 1)
        return fail(options, "choose one of -w, --check and --diff");
    Totals totals = {0};
    size_t unread = 0;
    const Status status =
        run_batch(options, (Batch){.work = format_file,
                                   .state = &totals,
                                   .no_kernel = NO_KERNEL_IS_WORK,
                                   .left_as_written = replaces_files(options) ? &unread : NULL});
    const size_t changed = totals.changed;
    if (replaces_files(options))
        remark(options, "%zu kernel%s %sformatted, %zu unchanged, %zu left as written", changed,
               changed == 1 ? "" : "s", options->write ? "" : "would be ", (size_t)totals.unchanged,
               totals.left + unread);
    return status;
}
