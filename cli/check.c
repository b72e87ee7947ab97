// irc check: the findings are its result, so they go to stdout, in the form of diagnostics.
#include <stdatomic.h>
#include <unistd.h>

#include "analysis/check/check.h"
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/messages.h"
#include "printer/script.h"

// A longer expression is left to the caret, so that the numbers after it are not lost.
enum { LONGEST_SUBJECT = 120 };

static void report_finding(Context *context, Context *results, const Finding *finding) {
    Writer subject = {0};
    if (finding->subject)
        print_expr(context, &subject, finding->subject);
    const Text text = subject.length > LONGEST_SUBJECT ? TEXT("this") : writer_text(&subject);
    report_warning(results, finding->span, "%.*s%s", TEXT_ARGS(text), finding->message);
    writer_free(&subject);
}

// What all the files add up to. Several threads count here at once.
typedef struct {
    Options for_stdout;
    atomic_size_t kernels, unread;
    atomic_size_t proved, searched, skipped, faulty;
} CheckTotals;

static void check_kernel(Job *job, const Function *function, Context *results,
                         CheckTotals *totals) {
    const CheckReport report = check_function(&job->reader.context, function);
    for (size_t i = 0; i < report.findings.count; i++)
        report_finding(&job->reader.context, results, &report.findings.items[i]);
    job->found |= report.findings.count > 0;
    totals->kernels++;
    totals->proved += report.accesses.proved;
    totals->searched += report.accesses.searched;
    totals->skipped += report.accesses.skipped;
    totals->faulty += report.accesses.faulty;
}

static void check_file(Job *job, void *state) {
    CheckTotals *totals = state;
    Reader *reader = &job->reader;
    Diagnostics diagnostics = {0};
    Context results = {.diagnostics = &diagnostics};
    for (size_t i = 0; i < reader->kernels.count; i++) {
        const Function *function = reader_kernel(reader, reader->kernels.items[i]).function;
        if (function)
            check_kernel(job, function, &results, totals);
        else
            totals->unread++;
    }
    job_write_diagnostics(&job->out, job, &totals->for_stdout, &diagnostics);
    diagnostics_free(&diagnostics);
}

static void sum_up(const Options *options, const CheckTotals *totals) {
    const size_t kernels = totals->kernels + totals->unread;
    Writer where = {0}, line = {0};
    write_string(&where, " in ");
    if (totals->unread > 0)
        write_format(&where, "%zu of ", (size_t)totals->kernels);
    write_format(&where, "%zu kernel%s", kernels, kernels == 1 ? "" : "s");
    write_access_counts(
        &line, (AccessCounts){totals->proved, totals->searched, totals->skipped, totals->faulty},
        writer_text(&where));
    remark(options, "%.*s", TEXT_ARGS(writer_text(&line)));
    writer_free(&where);
    writer_free(&line);
}

Status run_check(const Options *options) {
    CheckTotals totals = {.for_stdout = *options};
    totals.for_stdout.color =
        options_use_color(options, STDOUT_FILENO) ? COLOR_ALWAYS : COLOR_NEVER;
    const Status status = run_batch(options, (Batch){.no_kernel = NO_KERNEL_IS_FINE_IN_PYTHON,
                                                     .keeps_result = true,
                                                     .skips_python = true,
                                                     .work = check_file,
                                                     .state = &totals});
    if (totals.kernels > 0 && !options->quiet)
        sum_up(options, &totals);
    return status;
}
