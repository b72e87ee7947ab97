// Whether a kernel may be rewritten is known only once it has been printed, and keeping one changes
// how its module and its header are written. So the file is written in rounds, each of which keeps
// the kernels that those before it objected to, until one objects to none. A file that is already
// canonical takes one round.
#include "source/format.h"

#include "ir/support/lines.h"
#include "parser/document/words.h"
#include "source/ahead.h"
#include "source/imports.h"
#include "source/readback.h"
#include "source/rewrite.h"

// Why a kernel stays as it is.
typedef struct {
    Span span;
    const char *why; // NULL where the user asked for it
} Objection;

typedef struct {
    Reader *reader;
    FormatOptions options;
    Rewrite rewrite; // its `kept` leads to objections
    PrintQueue *queue;
    FormatCounts counts;
    bool python_has_type_parameters;
    bool dialect_stays;   // some kernel is kept in another dialect
    bool others_suffered; // the new text changed the dialect of a kernel that was kept
} Formatter;

static const Objection *objection_to(const Formatter *formatter, const Definition *kernel) {
    return pointer_map_get(&formatter->rewrite.kept, kernel);
}

static bool read_alike(Dialect a, Dialect b) {
    return a == b || (dialect_reads_as_canonical(a) && dialect_reads_as_canonical(b));
}

static bool changes_dialect(const Formatter *formatter, const Definition *kernel) {
    const Dialect wanted = formatter->rewrite.dialect;
    return wanted != DIALECT_DETECT && !read_alike(kernel->dialect, wanted);
}

static void keep(Formatter *formatter, const Definition *kernel, Objection objection) {
    Arena *arena = &formatter->reader->lasting.arena;
    if (objection_to(formatter, kernel))
        return;
    if (objection.why)
        objection.why = arena_text(arena, text_of(objection.why)).bytes;
    if (objection.span.end == 0)
        objection.span = kernel->name_span;
    pointer_map_put(arena, &formatter->rewrite.kept, kernel,
                    arena_copy(arena, &objection, sizeof objection));
    if (changes_dialect(formatter, kernel))
        formatter->dialect_stays = true;
}

static void look_over(Formatter *formatter, DefinitionList definitions) {
    const Reader *reader = formatter->reader;
    const bool extracts = reader->options.function.length > 0 && !formatter->options.replaces_file;
    for (size_t i = 0; i < definitions.count && !extracts; i++) {
        const Definition *definition = &definitions.items[i];
        look_over(formatter, definition->members);
        if (has_type_parameters(reader->document->source, definition))
            formatter->python_has_type_parameters = true;
        if (definition->kind == DEFINITION_KERNEL &&
            (definition->format_off || !reader_selects(reader, definition)))
            keep(formatter, definition, (Objection){0});
    }
}

// One set of imports gives all of a file's kernels their meaning, so they migrate all or none.
static void keep_dialect_whole(Formatter *formatter) {
    const Reader *reader = formatter->reader;
    for (size_t i = 0; i < reader->kernels.count && formatter->dialect_stays; i++)
        if (changes_dialect(formatter, reader->kernels.items[i]))
            keep(formatter, reader->kernels.items[i],
                 (Objection){.why = "another kernel of this file has to stay in the old dialect"});
}

// Why the new text would not work where the kernel stands, or NULL.
static const char *breakage(Formatter *formatter, const Definition *kernel, ScriptNeeds needs) {
    Arena *arena = &formatter->reader->context.arena;
    const Document *document = formatter->reader->document;
    const char *name = taken_name(document, kernel, needs);
    if (name)
        return arena_format(arena, "its new text would use '%s', which means something else here",
                            name)
            .bytes;
    if (formatter->rewrite.mends_imports || !document->imports_tvm)
        return NULL;
    const Dialect dialect = output_dialect(kernel, DIALECT_DETECT);
    if (needs.type_parameters && !formatter->python_has_type_parameters)
        return arena_format(arena,
                            "its new text would have type parameters, which need Python 3.12; "
                            "--to=%s goes ahead",
                            dialect_name(dialect))
            .bytes;
    const char *statement =
        import_statement(arena, dialect, missing_imports(document, kernel, dialect, needs));
    if (!statement)
        return NULL;
    return arena_format(arena, "its new text would need '%s'; --to=%s adds that", statement,
                        dialect_name(dialect))
        .bytes;
}

static bool same_lines(Text a, Text b) {
    if (text_equal(a, b))
        return true;
    while (a.length > 0 && b.length > 0)
        if (!text_equal(take_line(&a), take_line(&b)))
            return false;
    return a.length == b.length;
}

static bool is_ascii(Text text) {
    for (size_t i = 0; i < text.length; i++)
        if ((unsigned char)text.bytes[i] > 0x7F)
            return false;
    return true;
}

// What TVM tells apart and the IR does not, such as a size that cannot be negative, or the extent
// of an allocation's scope.
static Loss loss_in_tvm(const Document *document, const Definition *kernel) {
    static const char WORDS[] =
        "Call LetStmt allocate call_intrin is_size_var SizeVar mma_fill* mma_store* "
        "preflattened_buffer ptx* ";
    Words words = words_over(document->source, kernel->span);
    while (document->imports_tvm && !words_at(&words, TOKEN_END)) {
        const Span word = words_take(&words).span;
        if (text_is_among(text_in(document->source, word), WORDS))
            return (Loss){"a distinction that TVM makes here", word};
    }
    return (Loss){0};
}

static void judge(Formatter *formatter, const Definition *definition, Loss loss, Text text,
                  ScriptNeeds needs) {
    Reader *reader = formatter->reader;
    if (same_lines(text, text_in(reader->document->source, definition->span))) {
        formatter->counts.unchanged++;
        return;
    }
    const Document *document = reader->document;
    const char *why = breakage(formatter, definition, needs);
    if (document->other_encoding &&
        !(is_ascii(text) && is_ascii(text_in(document->source, definition->span))))
        why = "it has characters outside ASCII, and the file is not in UTF-8";
    if (!loss.what && !changes_dialect(formatter, definition))
        loss = loss_in_tvm(document, definition);
    if (loss.what) {
        const Text drop =
            arena_format(&reader->context.arena, "its canonical text would drop %s", loss.what);
        keep(formatter, definition, (Objection){loss.span, drop.bytes});
    } else if (why) {
        keep(formatter, definition, (Objection){.why = why});
    } else {
        formatter->counts.changed++;
    }
}

static void keep_for_error(Formatter *formatter, const Definition *kernel, ReportMark mark) {
    Reader *reader = formatter->reader;
    const Diagnostic *error = reader_error_since(reader, mark);
    if (error)
        keep(formatter, kernel, (Objection){error->span, error->message});
    reader_retract(reader, mark);
}

static ScriptNeeds print_kernel(void *state, const Definition *definition, Writer *out,
                                ScriptOptions options) {
    Formatter *formatter = state;
    Reader *reader = formatter->reader;
    const ReportMark mark = reader_mark(reader);
    const size_t start = out->length;
    Kernel kernel = {0};
    ScriptNeeds needs = {0};
    if (!take_printed(formatter->queue, definition, out, &needs)) {
        kernel = reader_kernel(reader, definition);
        if (kernel.needs_python && formatter->options.replaces_file)
            keep_for_error(formatter, definition, mark);
        if (!kernel.function)
            return needs;
        options.comments = &kernel.comments;
        needs = print_function(&reader->context, out, kernel.function, &options);
    }
    if (formatter->options.replaces_file && !options.strict && reader_error_since(reader, mark))
        keep_for_error(formatter, definition, mark);
    else if (formatter->options.replaces_file)
        judge(formatter, definition, kernel.loss, written_since(out, start), needs);
    else
        formatter->counts.changed++;
    return needs;
}

static void compare_kernel(void *state, const Definition *kernel, Reader *after,
                           const Definition *counterpart) {
    Formatter *formatter = state;
    if (objection_to(formatter, kernel)) {
        if (!counterpart || !read_alike(counterpart->dialect, kernel->dialect))
            formatter->others_suffered = true;
    } else if (!reads_back(formatter->reader, kernel, after, counterpart)) {
        keep(formatter, kernel, (Objection){.why = "its new text would not read back the same"});
    }
}

static void read_back(Formatter *formatter, Writer *out) {
    Reader *reader = formatter->reader;
    if (text_equal(writer_text(out), reader->document->source))
        return;
    const bool migrated = formatter->rewrite.mends_imports && !formatter->dialect_stays;
    formatter->others_suffered = false;
    visit_kernel_pairs(reader, writer_terminated(out),
                       migrated ? dialect_for_reading_back(formatter->rewrite.dialect)
                                : reader->options.dialect,
                       compare_kernel, formatter);
    for (size_t i = 0; i < reader->kernels.count && formatter->others_suffered; i++)
        keep(formatter, reader->kernels.items[i],
             (Objection){.why = "its new text would change how another kernel is read"});
}

// Returns whether it is the last round.
static bool write_round(Formatter *formatter, Writer *out) {
    Reader *reader = formatter->reader;
    keep_dialect_whole(formatter);
    const size_t kept = formatter->rewrite.kept.count;
    formatter->counts = (FormatCounts){0};
    out->length = 0;
    rewrite_on_threads(reader, out, &formatter->rewrite, formatter->options.jobs,
                       &formatter->queue);
    if (formatter->options.replaces_file && !reader_failed(reader) &&
        formatter->rewrite.kept.count == kept)
        read_back(formatter, out);
    return reader_failed(reader) || formatter->rewrite.kept.count == kept;
}

static void report_objections(Formatter *formatter) {
    Reader *reader = formatter->reader;
    reader->diagnostics.dropping = false; // these notes stand by themselves
    for (size_t i = 0; i < reader->kernels.count; i++) {
        const Definition *kernel = reader->kernels.items[i];
        const Objection *objection = objection_to(formatter, kernel);
        formatter->counts.left += objection != NULL;
        if (objection && objection->why)
            report_note(&reader->lasting, objection->span, "'%.*s' is left as it is: %s",
                        TEXT_ARGS(kernel->name), objection->why);
    }
}

static void warn_of_old_imports(Formatter *formatter) {
    Reader *reader = formatter->reader;
    if (formatter->rewrite.mends_imports || !reader->document->imports_tvm ||
        reader->options.function.length > 0)
        return;
    for (size_t i = 0; i < reader->kernels.count; i++) {
        const Definition *kernel = reader->kernels.items[i];
        if (!changes_dialect(formatter, kernel) || objection_to(formatter, kernel))
            continue;
        report_warning(&reader->lasting, kernel->name_span,
                       "the kernels are now in dialect %s, but the imports are still those of %s; "
                       "--to=%s mends them",
                       dialect_name(DIALECT_CANONICAL), dialect_name(kernel->dialect),
                       dialect_name(DIALECT_CANONICAL));
        return;
    }
}

FormatCounts format_document(Reader *reader, Writer *out, FormatOptions options) {
    const bool converts = options.to != DIALECT_DETECT || options.migrates;
    if (options.to == DIALECT_DETECT && (options.migrates || !options.replaces_file))
        options.to = DIALECT_CANONICAL;
    if (options.migrates && may_migrate(reader, options.to))
        return migrate_document(reader, out, options.to);
    Formatter formatter = {.reader = reader,
                           .options = options,
                           .rewrite = {.print_kernel = print_kernel,
                                       .state = &formatter,
                                       .replaces_file = options.replaces_file,
                                       .dialect = options.to,
                                       .strict = converts,
                                       .mends_imports = converts}};
    look_over(&formatter, reader->document->definitions);
    const ReportMark mark = reader_mark(reader);
    while (!write_round(&formatter, out))
        reader_retract(reader, mark);
    if (reader_failed(reader))
        return (FormatCounts){0};
    report_objections(&formatter);
    warn_of_old_imports(&formatter);
    return formatter.counts;
}
