#include "cli/session.h"

#include <errno.h>
#include <unistd.h>

#include "cli/messages.h"
#include "printer/quote.h"
#include "run/npy.h"

enum { BAR_WIDTH = 40, QUIET_SECONDS = 1 };

static Array *load_array(Context *context, const Given *given) {
    FILE *file = fopen(given->value, "rb");
    if (!file) {
        report_error(context, (Span){0}, "cannot read '%s', which is given for '%.*s': %s",
                     given->value, TEXT_ARGS(given->name), strerror(errno));
        return NULL;
    }
    Array *array = npy_read(context, file, given->value);
    (void)fclose(file);
    return array;
}

static GivenList load_givens(Context *context, StringList pairs) {
    Given *givens = ARENA_ARRAY(&context->arena, Given, pairs.count);
    for (size_t i = 0; i < pairs.count; i++) {
        const size_t length = strcspn(pairs.items[i], "=");
        givens[i] = (Given){{pairs.items[i], length}, pairs.items[i] + length + 1, NULL};
        if (!given_is_number(givens[i].value))
            givens[i].array = load_array(context, &givens[i]);
    }
    return (GivenList){givens, pairs.count};
}

bool session_open(Session *session, const Options *options) {
    *session = (Session){.options = options,
                         .for_stdout = *options,
                         .context.diagnostics = &session->diagnostics,
                         .percent_shown = -1};
    session->for_stdout.color =
        options_use_color(options, STDOUT_FILENO) ? COLOR_ALWAYS : COLOR_NEVER;
    clock_gettime(CLOCK_MONOTONIC, &session->started);
    session->givens = load_givens(&session->context, options->inputs);
    session->expected = load_givens(&session->context, options->expected);
    return error_count(&session->context) == 0;
}

Status session_close(Session *session) {
    session_flush(session);
    Writer messages = {0};
    write_diagnostics(&messages, session->options, NULL, (Locator){0}, &session->diagnostics);
    show_messages(&messages);
    const Status status = error_count(&session->context) > 0 ? STATUS_ERROR : session->status;
    for (size_t i = 0; i < session->givens.count; i++)
        array_free(session->givens.items[i].array);
    for (size_t i = 0; i < session->expected.count; i++)
        array_free(session->expected.items[i].array);
    diagnostics_free(&session->diagnostics);
    arena_free(&session->context.arena);
    return status;
}

static void show_progress(void *state, double share) {
    Session *session = state;
    const int percent = (int)(share * 100);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const double seconds = difftime(now.tv_sec, session->started.tv_sec) +
                           (double)(now.tv_nsec - session->started.tv_nsec) / 1e9;
    if (percent == session->percent_shown || seconds < QUIET_SECONDS)
        return;
    session->percent_shown = percent;
    Writer bar = {0};
    write_string(&bar, "\r[");
    for (int i = 0; i < BAR_WIDTH; i++)
        write_char(&bar, i < percent * BAR_WIDTH / 100 ? '#' : ' ');
    write_format(&bar, "] %3d%%", percent);
    show_messages(&bar);
}

static void clear_progress(Session *session) {
    Writer blank = {0};
    if (session->percent_shown >= 0)
        write_format(&blank, "\r%*s\r", (int)(BAR_WIDTH + sizeof "[] 100%"), "");
    session->percent_shown = -1;
    show_messages(&blank);
}

RunRequest session_request(Session *session, uint64_t budget) {
    const Options *options = session->options;
    const bool shows_progress = isatty(STDERR_FILENO) && !options->json_errors;
    return (RunRequest){.barriers = options->barriers,
                        .jobs = options_job_count(options),
                        .budget = budget,
                        .seed = options->seed,
                        .progress = shows_progress ? show_progress : NULL,
                        .progress_state = session};
}

void session_flush(Session *session) {
    clear_progress(session);
    session->status = worse_status(session->status, show_result(session->options, &session->out));
}

void session_finish_job(Session *session, Job *job) {
    session_flush(session);
    session->status = worse_status(session->status, job_finish(job));
}

void report_line(Session *session, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Text line = arena_vformat(&session->context.arena, format, arguments);
    va_end(arguments);
    write_remark(&session->out, &session->for_stdout, name, line);
}

void report_member(Session *session, const char *key, const char *json) {
    if (!session->options->json_errors)
        return;
    session->out.length -= strlen("}\n");
    write_format(&session->out, ", \"%s\": %s}\n", key, json);
}

void report_string_member(Session *session, const char *key, const char *string) {
    if (!string)
        return;
    Writer quoted = {0};
    write_quoted(&quoted, text_of(string));
    report_member(session, key, arena_text(&session->context.arena, writer_text(&quoted)).bytes);
    writer_free(&quoted);
}

__attribute__((format(printf, 5, 6))) static void
report_at(Session *session, const Job *job, Severity severity, Span span, const char *format, ...) {
    Diagnostics diagnostics = {0};
    va_list arguments;
    va_start(arguments, format);
    diagnostics_add(&diagnostics, severity, span, format, arguments);
    va_end(arguments);
    job_write_diagnostics(&session->out, job, &session->for_stdout, &diagnostics);
    diagnostics_free(&diagnostics);
}

void report_fault(Session *session, const Job *job, const Trial *trial, const Fault *fault) {
    Arena *arena = &session->context.arena;
    session->status = worse_status(session->status, STATUS_FOUND);
    report_at(session, job, SEVERITY_WARNING, fault->span, "%s", fault->message);
    report_string_member(session, "kind", fault_kind_name(fault->kind));
    if (fault->buffer.length > 0) {
        report_string_member(session, "buffer", arena_text(arena, fault->buffer).bytes);
        report_member(session, "element", indices_text(arena, fault->element, fault->rank));
    }
    report_string_member(session, "thread", fault->thread);
    report_string_member(session, "other_thread", fault->other_thread);
    if (fault->note)
        report_at(session, job, SEVERITY_NOTE, fault->other_span, "%s", fault->note);
    const char *basis = trial_basis(&session->context, trial, fault);
    if (basis)
        report_at(session, job, SEVERITY_NOTE, (Span){0}, "this rests on made-up input: %s", basis);
}

static Span writer_of(Session *session, DifferenceSide side, size_t port, Observed observed) {
    return side.trial && observed.is_written
               ? trial_writer(&session->context, side.trial, (Watch){port, observed.index})
               : (Span){0};
}

static const char *describe_element(Session *session, DifferenceSide side,
                                    const Observed *observed) {
    const char *number = observed->value.text;
    const size_t length = strlen(number);
    return arena_format(&session->context.arena, "%s%s%s %s", number,
                        number[length - 1] == '.' ? "0" : "",
                        side.trial && !observed->is_written ? " (never written)" : "", side.label)
        .bytes;
}

Span report_difference(Session *session, const ResultComparison *comparison, DifferenceSide before,
                       DifferenceSide after) {
    const size_t port = comparison->port;
    const Trial *named = before.trial ? before.trial : after.trial;
    const char *element =
        element_name(&session->context, &named->inputs, port, comparison->before.index);
    const Span before_writer = writer_of(session, before, port, comparison->before);
    const Span after_writer = writer_of(session, after, port, comparison->after);
    session->status = worse_status(session->status, STATUS_FOUND);
    report_at(session, after.job, SEVERITY_WARNING, after_writer, "%s is %s, and %s", element,
              describe_element(session, after, &comparison->after),
              describe_element(session, before, &comparison->before));
    report_string_member(session, "kind", "difference");
    report_string_member(session, "at", element);
    report_string_member(session, "value", comparison->after.value.text);
    report_string_member(session, "other_value", comparison->before.value.text);
    if (before_writer.end > 0)
        report_at(session, before.job, SEVERITY_NOTE, before_writer, "there, this wrote it");
    return after_writer;
}

const char *report_expected(Session *session, Job *job, const Trial *trial) {
    Context *context = &job->reader.lasting;
    Expectations expectations;
    const char *text = "";
    if (expectations_bind(context, &expectations, &trial->inputs, session->expected) &&
        session->expected.count > 0) {
        const ResultComparison comparison =
            compare_expected(context, &expectations, trial, session->options->tolerance);
        if (comparison.differing > 0)
            report_difference(session, &comparison, (DifferenceSide){.label = "in --expect"},
                              (DifferenceSide){job, trial, "here"});
        text = arena_format(&session->context.arena, "; against --expect, %s",
                            comparison_text(context, &comparison))
                   .bytes;
    }
    expectations_free(&expectations);
    return text;
}

const char *count_text(Session *session, size_t count, const char *noun) {
    Arena *arena = &session->context.arena;
    return count == 0 ? arena_format(arena, "no %s", noun).bytes
                      : arena_format(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s").bytes;
}
