// irc layout: charts a layout from the command line, or each buffer of one name in a file.
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/chart/table.h"
#include "cli/commands.h"
#include "cli/job.h"
#include "cli/messages.h"
#include "ir/support/map.h"
#include "ir/visit.h"

typedef struct {
    Visitor visitor;
    Job *job;
    Suggestion name; // of the buffer that is wanted
    Text function;   // that is being searched
    PointerMap seen;
    VECTOR(ChartTable) tables;
} ChartList;

static void add_table(ChartList *charts, const Buffer *buffer, Text title) {
    Reader *reader = &charts->job->reader;
    const bool banks = charts->job->options->banks;
    const Chart *chart = chart_new(&reader->context, buffer, title);
    if (chart && banks && !chart_is_of_memory(chart))
        report_error(&reader->context, buffer->span,
                     "%.*s has no banks: it runs along %.*s, and not only through memory",
                     TEXT_ARGS(title), TEXT_ARGS(chart->axes.items[0].name));
    else if (chart)
        VECTOR_PUSH(&reader->lasting.arena, &charts->tables,
                    chart_table(&reader->lasting.arena, chart, banks));
}

static void write_album(const ChartList *charts) {
    Writer *out = &charts->job->out;
    if (charts->job->options->svg) {
        print_charts_svg(out, charts->tables.items, charts->tables.count);
        return;
    }
    for (size_t i = 0; i < charts->tables.count; i++) {
        write_string(out, i > 0 ? "\n" : "");
        print_chart_table(out, &charts->tables.items[i]);
    }
}

// A buffer in a file.

static void consider_buffer(Visitor *visitor, const Buffer *buffer) {
    ChartList *charts = (ChartList *)visitor;
    Reader *reader = &charts->job->reader;
    if (pointer_map_get(&charts->seen, buffer))
        return;
    pointer_map_put(&reader->context.arena, &charts->seen, buffer, buffer);
    if (text_equal(buffer->name, charts->name.word))
        add_table(charts, buffer,
                  arena_format(&reader->context.arena, "%.*s in %.*s", TEXT_ARGS(buffer->name),
                               TEXT_ARGS(charts->function)));
    else
        suggestion_offer(&charts->name, arena_text(&reader->lasting.arena, buffer->name));
}

// A free buffer has no definition for the walk to meet.
static bool consider_use(Visitor *visitor, const Expr *expr) {
    if (expr_named_buffer(expr))
        consider_buffer(visitor, expr_named_buffer(expr));
    return expr->uses_buffer;
}

static void chart_buffers(Job *job, void *state) {
    ChartList *charts = state;
    Reader *reader = &job->reader;
    if (!reader_require_kernel(reader))
        return;
    for (size_t i = 0; i < reader->kernels.count; i++) {
        const Function *function = reader_kernel(reader, reader->kernels.items[i]).function;
        charts->function = reader->kernels.items[i]->name;
        charts->seen = (PointerMap){0};
        if (function)
            visit_function(&charts->visitor, function);
    }
    if (charts->tables.count == 0 && !reader_failed(reader))
        report_error(&reader->context, (Span){0}, "there is no buffer named '%.*s'%s",
                     TEXT_ARGS(charts->name.word), did_you_mean(&reader->context, &charts->name));
    write_album(charts);
}

// A layout on the command line.

// Reads "8,64", "8x64" or "(8, 64)".
static bool read_shape(Context *context, const char *text, ExprVector *shape) {
    static const char separators[] = "x,() ";
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        char *end = NULL;
        errno = 0;
        const long long extent = strtoll(text, &end, 10);
        if (end == text || errno != 0 || extent <= 0)
            return false;
        VECTOR_PUSH(&context->arena, shape, expr_int(context, INT64_DTYPE, extent));
        text = end;
    }
    return shape->count > 0;
}

static int64_t constant_product(ExprList factors) {
    int64_t product = 1;
    for (size_t i = 0; i < factors.count; i++)
        product = checked_mul(
            product, factors.items[i]->kind == EXPR_INT ? factors.items[i]->integer : TOO_LARGE);
    return product;
}

// Without --shape, each digit of the layout is an axis.
static ExprList shape_for(Context *context, const Layout *layout, const char *given) {
    ExprVector digits = {0};
    for (size_t i = 0; i < layout->shard.count; i++)
        VECTOR_PUSH(&context->arena, &digits, layout->shard.items[i].extent);
    if (!given)
        return LIST_OF(ExprList, digits);
    ExprVector shape = {0};
    const long long size = constant_product(LIST_OF(ExprList, digits));
    if (!read_shape(context, given, &shape))
        report_error(context, (Span){0}, "--shape takes extents such as 8,64, and not '%s'", given);
    else if (constant_product(LIST_OF(ExprList, shape)) != size)
        report_error(context, (Span){0}, "the layout has %lld elements, and --shape %s does not",
                     size, given);
    return LIST_OF(ExprList, shape);
}

static DType dtype_for(Context *context, const char *given) {
    DType dtype = FLOAT32_DTYPE;
    if (!given || (dtype_parse(text_of(given), &dtype) && dtype_total_bits(dtype) > 0))
        return dtype;
    Suggestion suggestion = {.word = text_of(given)};
    dtype_suggest(&suggestion);
    report_error(context, (Span){0}, "'%s' is not the dtype of an element%s", given,
                 did_you_mean(context, &suggestion));
    return FLOAT32_DTYPE;
}

static void chart_expression(Job *job, void *state) {
    Context *context = &job->reader.context;
    const Expr *expr = parse_lone_expression(context, writer_text(&job->input));
    if (!expr || expr->kind != EXPR_LAYOUT) {
        report_error(context, (Span){0},
                     "expected a layout, such as 'TileLayout(S[(4, 8):(1, 4)])', or a file and "
                     "the name of a buffer");
        return;
    }
    context->span = (Span){0};
    Buffer fields = {.layout = expr->layout, .dtype = dtype_for(context, job->options->dtype)};
    fields.shape = shape_for(context, expr->layout, job->options->shape);
    const Buffer *buffer = buffer_new(context, &fields);
    if (reader_failed(&job->reader))
        return;
    add_table(state, buffer, TEXT("layout"));
    write_album(state);
}

Status run_layout(const Options *options) {
    const StringList operands = options->operands;
    if (operands.count != 1 && operands.count != 2)
        return fail(options, "layout takes a layout, or a file and the name of a buffer");
    if (operands.count == 2 && (options->shape || options->dtype))
        return fail(options, "--shape and --dtype are for a layout: a buffer has its own");
    if (operands.count == 1 && access(operands.items[0], F_OK) == 0)
        return fail(options, "after the file '%s', name one of its buffers", operands.items[0]);
    Job job;
    ChartList charts = {.visitor = {.expr = consider_use, .buffer = consider_buffer}, .job = &job};
    if (operands.count == 1) {
        job_open_text(&job, options, "<layout>", text_of(operands.items[0]));
        job_run(&job, chart_expression, &charts);
    } else if (job_open(&job, options, operands.items[0])) {
        charts.name.word = text_of(operands.items[1]);
        job_run(&job, chart_buffers, &charts);
    }
    return job_finish(&job);
}
