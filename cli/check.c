// irc check: the findings are its result, so they go to stdout, in the form of diagnostics.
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

static void check_file(Job *job, void *state) {
    const Options *for_stdout = state;
    Reader *reader = &job->reader;
    Diagnostics diagnostics = {0};
    Context results = {.diagnostics = &diagnostics};
    for (size_t i = 0; i < reader->kernels.count; i++) {
        const Function *function = reader_kernel(reader, reader->kernels.items[i]).function;
        const Findings findings =
            function ? check_function(&reader->context, function) : (Findings){0};
        for (size_t j = 0; j < findings.count; j++)
            report_finding(&reader->context, &results, &findings.items[j]);
        job->found |= findings.count > 0;
    }
    job_write_diagnostics(&job->out, job, for_stdout, &diagnostics);
    diagnostics_free(&diagnostics);
}

Status run_check(const Options *options) {
    Options for_stdout = *options;
    for_stdout.color = options_use_color(options, STDOUT_FILENO) ? COLOR_ALWAYS : COLOR_NEVER;
    return run_batch(options, (Batch){.no_kernel = NO_KERNEL_IS_FINE_IN_PYTHON,
                                      .skips_python = true,
                                      .work = check_file,
                                      .state = &for_stdout});
}
