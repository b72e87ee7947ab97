// What run, compare and bisect share: the arrays that the command line names, the progress bar, and
// the report. That is their result, so it goes to stdout, in the form of diagnostics: as text, or
// as one JSON object a line.
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include <time.h>

#include "cli/job.h"
#include "run/compare.h"

// It points into itself, so it stays where it was opened.
typedef struct {
    const Options *options;
    Options for_stdout;
    Diagnostics diagnostics;
    Context context;
    GivenList givens, expected;
    Writer out;
    Status status;

    struct timespec started;
    int percent_shown; // -1 while there is no bar
} Session;

// Reads the arrays. Returns false if that failed. Either way, it ends with session_close, which
// shows what is left of the report and returns the status.
bool session_open(Session *session, const Options *options);
Status session_close(Session *session);

// All but the function and its inputs.
RunRequest session_request(Session *session, uint64_t budget);

// Shows the report so far.
void session_flush(Session *session);

// Shows the report so far, and then the job's messages.
void session_finish_job(Session *session, Job *job);

// `name` is the file that the line is about, or NULL.
void report_line(Session *session, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// Adds a member to the JSON object of the last line. In text, they do nothing.
void report_member(Session *session, const char *key, const char *json);
void report_string_member(Session *session, const char *key, const char *string);

// These two make the status STATUS_FOUND, unless it is worse.
void report_fault(Session *session, const Job *job, const Trial *trial, const Fault *fault);

// One side of a difference. `job` and `trial` are NULL for the results of --expect.
typedef struct {
    const Job *job;
    const Trial *trial;
    const char *label; // "in old.tir"
} DifferenceSide;

// Shows the first element that differs and the statements that wrote it. Returns that of `after`.
Span report_difference(Session *session, const ResultComparison *comparison, DifferenceSide before,
                       DifferenceSide after);

// Compares with --expect, and reports. Returns what to add to a verdict.
const char *report_expected(Session *session, Job *job, const Trial *trial);

// "no finding", "1 finding", "2 findings".
const char *count_text(Session *session, size_t count, const char *noun);

#endif
