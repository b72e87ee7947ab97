#include "source/reader.h"

#include <stdlib.h>

#include "ir/support/limits.h"
#include "parser/document/index.h"

bool reader_guard(Reader *reader, void (*work)(void *), void *argument) {
    const bool finished = arena_guard(&reader->context.arena, work, argument);
    if (!finished)
        report_error(&reader->lasting, (Span){0}, "out of memory");
    return finished;
}

bool reader_selects(const Reader *reader, const Definition *kernel) {
    const Text wanted = reader->options.function;
    if (wanted.length == 0 || text_equal(wanted, kernel->name))
        return true;
    const Text module = module_name_of(kernel);
    return module.length > 0 && wanted.length > module.length &&
           text_equal((Text){wanted.bytes, module.length}, module) &&
           wanted.bytes[module.length] == '.' &&
           text_equal(text_after(wanted, module.length + 1), kernel->name);
}
#include "source/modules.h"

static void collect_kernels(Reader *reader, DefinitionList definitions) {
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        collect_kernels(reader, definition->members);
        if (definition->kind != DEFINITION_KERNEL)
            continue;
        reader->kernel_count++;
        if (reader_selects(reader, definition))
            VECTOR_PUSH(&reader->lasting.arena, &reader->kernels, definition);
    }
}

typedef struct {
    Reader *reader;
    Text source;
} Indexing;

static void index_source(void *argument) {
    const Indexing *indexing = argument;
    Reader *reader = indexing->reader;
    const Document *document =
        document_index(&reader->lasting, indexing->source, reader->options.dialect);
    if (document)
        collect_kernels(reader, document->definitions);
    reader->document = document;
}

bool reader_open(Reader *reader, Text source, ReadOptions options) {
    *reader = (Reader){.options = options,
                       .lasting.diagnostics = &reader->diagnostics,
                       .context.diagnostics = &reader->diagnostics};
    reader_guard(reader, index_source, &(Indexing){reader, source});
    return reader->document != NULL;
}

void reader_close(Reader *reader) {
    arena_free(&reader->context.arena);
    arena_free(&reader->lasting.arena);
    diagnostics_free(&reader->diagnostics);
    *reader = (Reader){0};
}

static void offer_kernels(Suggestion *suggestion, DefinitionList definitions) {
    for (size_t i = 0; i < definitions.count; i++) {
        offer_kernels(suggestion, definitions.items[i].members);
        if (definitions.items[i].kind == DEFINITION_KERNEL)
            suggestion_offer(suggestion, definitions.items[i].name);
    }
}

bool reader_require_kernel(Reader *reader) {
    if (reader->kernels.count > 0)
        return true;
    if (reader->kernel_count == 0) {
        report_error(&reader->lasting, (Span){0},
                     "there is no kernel here: expected a function decorated with @T.prim_func");
        return false;
    }
    Suggestion suggestion = {.word = reader->options.function};
    offer_kernels(&suggestion, reader->document->definitions);
    report_error(&reader->lasting, (Span){0}, "there is no kernel named '%.*s'%s",
                 TEXT_ARGS(suggestion.word), did_you_mean(&reader->lasting, &suggestion));
    return false;
}

bool reader_require_defines_used(Reader *reader) {
    const Define *unused = defines_first_unused(reader->options.defines);
    if (unused)
        report_error(&reader->lasting, (Span){0}, UNUSED_DEFINE_FORMAT, TEXT_ARGS(unused->name));
    return !unused;
}

ReportMark reader_mark(const Reader *reader) {
    return (ReportMark){reader->diagnostics.list.count, reader->diagnostics.error_count};
}

void reader_retract(Reader *reader, ReportMark mark) {
    reader->diagnostics.list.count = mark.count;
    reader->diagnostics.error_count = mark.error_count;
    reader->diagnostics.dropping = false;
}

const Diagnostic *reader_error_since(const Reader *reader, ReportMark mark) {
    for (size_t i = mark.count; i < reader->diagnostics.list.count; i++)
        if (reader->diagnostics.list.items[i].severity == SEVERITY_ERROR)
            return &reader->diagnostics.list.items[i];
    return NULL;
}

static Context *fresh_context(Reader *reader) {
    arena_reset(&reader->context.arena);
    reader->context =
        (Context){.arena = reader->context.arena, .diagnostics = &reader->diagnostics};
    return &reader->context;
}

static Surroundings surroundings(Reader *reader) {
    if (reader->options.path && !reader->importer)
        reader->importer = importer_new(&reader->lasting, reader->options.path, reader->document);
    return (Surroundings){reader->options.defines, reader->importer};
}

static bool reads_as(Reader *reader, const Definition *definition, Dialect dialect) {
    Definition respelled = *definition;
    respelled.dialect = dialect;
    const ReportMark mark = reader_mark(reader);
    const bool reads =
        parse_kernel(fresh_context(reader), reader->document, &respelled, surroundings(reader))
            .function;
    reader_retract(reader, mark);
    return reads;
}

// A wrong guess at the dialect explains an error exactly when another dialect has none.
static void suggest_dialect(Reader *reader, const Definition *definition) {
    for (Dialect dialect = DIALECT_NEXT; dialect != DIALECT_DETECT; dialect--) {
        if (dialect == definition->dialect || dialect == DIALECT_0_27 ||
            !reads_as(reader, definition, dialect))
            continue;
        report_note(&reader->lasting, definition->name_span,
                    "'%.*s' was read as dialect %s; it has no error with --dialect=%s",
                    TEXT_ARGS(definition->name), dialect_name(definition->dialect),
                    dialect_name(dialect));
        return;
    }
}

Kernel reader_kernel(Reader *reader, const Definition *definition) {
    if (reader->diagnostics.error_count > LIMIT_ERRORS)
        return (Kernel){0};
    const ReportMark mark = reader_mark(reader);
    const Kernel kernel =
        parse_kernel(fresh_context(reader), reader->document, definition, surroundings(reader));
    if (kernel.function)
        return kernel;
    if (kernel.needs_python && reader->skips_python) {
        reader_retract(reader, mark);
        reader->skipped++;
    }
    if (!kernel.needs_python && !kernel.past_limit && reader->options.dialect == DIALECT_DETECT)
        suggest_dialect(reader, definition);
    return (Kernel){.needs_python = kernel.needs_python};
}

const Expr *reader_attribute(Reader *reader, const Definition *definition, Loss *loss) {
    return parse_module_attribute(fresh_context(reader), reader->document, definition,
                                  surroundings(reader), loss);
}

// A diagnostic, with the place of the one that it is a note to, or its own.
typedef struct {
    Diagnostic diagnostic;
    uint32_t place;
    size_t arrival;
} Ranked;

static int compare_ranked(const void *left, const void *right) {
    const Ranked *a = left;
    const Ranked *b = right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    return a->arrival < b->arrival ? -1 : 1;
}

void reader_sort_reports(Reader *reader) {
    Diagnostic *reports = reader->diagnostics.list.items;
    const size_t count = reader->diagnostics.list.count;
    if (count < 2)
        return;
    Ranked *ranked = ARENA_ARRAY(&reader->context.arena, Ranked, count);
    for (size_t i = 0; i < count; i++) {
        const bool follows = i > 0 && reports[i].severity == SEVERITY_NOTE;
        ranked[i] = (Ranked){reports[i], follows ? ranked[i - 1].place : reports[i].span.start, i};
    }
    qsort(ranked, count, sizeof *ranked, compare_ranked);
    for (size_t i = 0; i < count; i++)
        reports[i] = ranked[i].diagnostic;
}
