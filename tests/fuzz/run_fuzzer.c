// A kernel runs or is refused with an error, and has the same findings on one thread as on two.
#include "run/trial.h"
#include "source/loader.h"
#include "tests/fuzz/harness.h"

enum { BUDGET = 100000 };

static const char *findings(Reader *reader, RunRequest request, size_t jobs) {
    Trial trial = {0};
    request.jobs = jobs;
    const ReportMark mark = reader_mark(reader);
    const bool complete =
        trial_start(&reader->lasting, &trial, request, (GivenList){0}, (Recipe){0});
    fuzz_require(complete == (reader->diagnostics.error_count == mark.error_count),
                 "a run is complete or says why not", reader);
    const char *all = complete ? "complete" : "refused";
    for (size_t i = 0; i < trial.run.fault_count && complete; i++)
        all =
            arena_format(&reader->lasting.arena, "%s\n%s", all, trial.run.faults[i].message).bytes;
    trial_free(&trial);
    return all;
}

void fuzz_document(Reader *reader, Writer *out) {
    (void)out;
    Loader loader = {.reader = reader};
    RunRequest request = {.budget = BUDGET};
    const Definition *kernel = loader_main(&loader);
    if (kernel && loader_load(&loader, kernel, &request))
        fuzz_require(strcmp(findings(reader, request, 1), findings(reader, request, 2)) == 0,
                     "findings do not depend on the threads", reader);
    loader_free(&loader);
}
