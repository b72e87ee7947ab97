// One file on its way through a command. Its result and its messages are collected, and shown
// together when its turn comes, so that threads cannot mix them and a failure gives no result.
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include "cli/options.h"
#include "source/dump.h"
#include "source/place.h"

// It points into itself, so it stays where it was opened.
typedef struct {
    const Options *options;
    const char *path;    // "-" for stdin
    const char *name;    // as messages give it
    bool keeps_result;   // though an error was reported
    bool is_brief;       // kernels that are left alone are counted, and not named
    size_t threads;      // that it may use, when there is no other file to give them
    Writer input;        // the bytes of the file
    size_t lines_before; // of a stage of a log
    Reader reader;       // report to reader.context
    Writer out;          // for stdout; dropped if an error was reported
    Writer log;          // for stderr, before the diagnostics
    bool found;          // the command found what makes the exit status 1
} Job;

// Reads the file and indexes it. Returns false if there is nothing to work on. Either way, the job
// ends with job_finish.
bool job_open(Job *job, const Options *options, const char *path);

// The two halves of job_open. The second reports what looks like a kernel and was not read, and
// returns false if that made an error.
bool job_read(Job *job, const Options *options, const char *path);
bool job_report_unread(Job *job, Severity severity);

// The same as job_open for a stage of a dump. Messages give the lines of the file that holds it.
bool job_open_stage(Job *job, const Options *options, const DumpStage *stage);

// dump_open, with its messages shown.
bool open_dump(Dump *dump, const Options *options, const char *path);

// For spans of the job's document: where the user finds them, and diagnostics with their lines.
Locator job_locator(const Job *job);
void job_write_diagnostics(Writer *out, const Job *job, const Options *options,
                           const Diagnostics *diagnostics);

// Turns `out`, a new text for the document, into one that may replace the file: a notebook's code
// goes back into its cells. Returns NULL, or how the file was read that prevents it.
const char *job_restore_form(Job *job);

// Starts a job on text from the command line. There is no document: report to reader.context.
void job_open_text(Job *job, const Options *options, const char *name, Text text);

// Runs `work`, and reports an error if it runs out of memory.
void job_run(Job *job, void (*work)(Job *job, void *state), void *state);

// Shows the messages, and the result unless there was an error, and frees the job.
Status job_finish(Job *job);

// The first half of job_finish: it frees all but `out` and `log`, and shows nothing.
Status job_close(Job *job);

static inline bool job_is_stdin(const Job *job) {
    return strcmp(job->path, "-") == 0;
}

#endif
