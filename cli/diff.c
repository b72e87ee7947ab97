// irc diff: shows the lines on which the programs in two files differ.
#include <unistd.h>

#include "cli/commands.h"
#include "cli/job.h"
#include "cli/messages.h"
#include "source/diff/diff.h"

#define COLOR_HEADING "\033[36m"
#define COLOR_END "\033[0m"

typedef struct {
    HunkSink sink;
    Job jobs[SIDE_COUNT];
    bool colored;
    Writer out;
} Report;

static void write_color(Report *report, const char *color) {
    write_string(&report->out, report->colored ? color : "");
}

static void write_heading(Report *report, const Hunk *hunk) {
    Writer *out = &report->out;
    write_color(report, COLOR_HEADING);
    write_string(out, "@@");
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        write_char(out, ' ');
        write_visible(out, text_of(report->jobs[side].name));
        if (hunk->places[side] > 0)
            write_format(out, ":%zu", hunk->places[side]);
    }
    write_string(out, " @@ ");
    write_visible(out, hunk->name);
    write_color(report, COLOR_END);
    write_char(out, '\n');
}

static void write_line(Report *report, Side side, DiffLine line) {
    Writer *out = &report->out;
    write_color(report, side == SIDE_OLD ? "\033[31m" : "\033[32m");
    write_char(out, side == SIDE_OLD ? '-' : '+');
    if (line.number > 0)
        write_format(out, "%4zu | ", line.number);
    else
        write_string(out, "     | ");
    write_visible(out, line.text);
    write_color(report, COLOR_END);
    write_char(out, '\n');
}

static void write_hunk(HunkSink *sink, const Hunk *hunk) {
    Report *report = (Report *)sink;
    write_heading(report, hunk);
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        for (size_t i = 0; i < hunk->lines[side].count; i++)
            write_line(report, side, hunk->lines[side].items[i]);
}

static void require_kernel(Job *job, void *state) {
    (void)state;
    reader_require_kernel(&job->reader);
}

Status run_diff(const Options *options) {
    const char *const *paths = options->operands.items;
    if (options->operands.count != SIDE_COUNT)
        return fail(options, "diff compares two files, and was given %zu", options->operands.count);
    if (strcmp(paths[SIDE_OLD], "-") == 0 && strcmp(paths[SIDE_NEW], "-") == 0)
        return fail(options, "only one of the two files can be stdin");

    Report report = {.sink = {write_hunk}, .colored = options_use_color(options, STDOUT_FILENO)};
    Job *old = &report.jobs[SIDE_OLD];
    Job *new = &report.jobs[SIDE_NEW];
    bool readable = true;
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const bool opened = job_open(&report.jobs[side], options, paths[side]);
        if (opened)
            job_run(&report.jobs[side], require_kernel, NULL);
        readable &= opened && !reader_failed(&report.jobs[side].reader);
    }
    if (readable)
        diff_documents((Reader *const[]){&old->reader, &new->reader}, &report.sink);

    const Status old_status = job_finish(old);
    if (job_finish(new) == STATUS_ERROR || old_status == STATUS_ERROR) {
        writer_free(&report.out);
        return STATUS_ERROR;
    }
    const Status found = report.out.length > 0 ? STATUS_FOUND : STATUS_DONE;
    return show_result(options, &report.out) == STATUS_ERROR ? STATUS_ERROR : found;
}
