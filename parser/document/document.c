// The walk over a file's lines. It follows Python's blocks by their indentation alone, so text that
// is not Python, or a snippet that is indented as a whole, does it no harm.
#include "ir/support/limits.h"
#include "ir/support/lines.h"
#include "parser/document/encoding.h"
#include "parser/document/indexer.h"
#include "parser/document/notebook.h"
#include "parser/document/paste.h"

static void walk_lines(Indexer *indexer, PythonScope *file) {
    const Line *line = &indexer->line;
    begin_python(indexer, file);
    while (line->kind != LINE_END_OF_FILE) {
        follow_pragmas(indexer);
        if (line->kind == LINE_CODE && read_definition(indexer, enter_line(indexer)))
            continue;
        if (seek_stray_definition(indexer))
            continue;
        if (line->kind == LINE_CODE)
            bind_line(indexer);
        note_generated_line(indexer, file);
        next_line(indexer);
    }
}

static void skip_comments(Indexer *indexer) {
    while (indexer->line.kind == LINE_COMMENT)
        next_line(indexer);
}

static uint32_t find_code_start(Indexer *indexer, uint32_t start) {
    seek_line(indexer, start);
    skip_comments(indexer);
    Words words = line_words(indexer);
    if (words_accept(&words, TOKEN_STRING) && words_at(&words, TOKEN_END)) {
        next_line(indexer);
        skip_comments(indexer);
    }
    return indexer->line.start;
}

static Document *index_text(Context *context, Text source, Origin origin, Dialect dialect) {
    Arena *arena = &context->arena;
    PythonScope *file = python_scope_new(arena, PYTHON_FILE, NULL);
    Document *document = ARENA_NEW(arena, Document);
    *document = (Document){.origin = origin, .source = source, .scope = file};
    Indexer indexer = {.context = context,
                       .arena = arena,
                       .document = document,
                       .has_plain_lines = !strchr(source.bytes, '\r') &&
                                          !strstr(source.bytes, "\"\"\"") &&
                                          !strstr(source.bytes, "'''"),
                       .has_named_dialect = dialect != DIALECT_DETECT,
                       .scanner = scanner_over(source, (Span){0, (uint32_t)source.length})};
    const uint32_t start = mark_length(source);
    document->code_start = find_code_start(&indexer, start);

    indexer.scanner = scanner_over(source, (Span){0, (uint32_t)source.length});
    seek_line(&indexer, start);
    walk_lines(&indexer, file);
    document->definitions = (DefinitionList){indexer.definitions.items, indexer.definitions.count};
    assign_dialects(&indexer, dialect);
    link_definitions(&indexer, file);
    return document;
}

static Text without_line_prefixes(Arena *arena, Document *document) {
    VECTOR(Text) examples = {0};
    for (size_t i = 0; i < document->unread.count; i++)
        if (document->unread.items[i].kind == UNREAD_PREFIXED)
            VECTOR_PUSH(arena, &examples, document->unread.items[i].detail);
    if (examples.count == 0 || document->origin.prefixes.count > 0)
        return document->source;
    return without_prefixes(arena, &document->origin, document->source, examples.items,
                            examples.count);
}

// The text to index in place of the document's, if indexing that has shown damage from pasting.
static Text cleaner_text(Arena *arena, Document *document) {
    const Text source = document->source;
    const Text bare = without_line_prefixes(arena, document);
    if (bare.bytes != source.bytes)
        return bare;
    if (document->has_underlines)
        return without_underlines(arena, &document->origin, source);
    if (document->definitions.count + document->unread.count + document->imports.count > 0 ||
        document->origin.cells.count > 0)
        return source;
    return with_function(arena, &document->origin, source);
}

static Document *index_pasted(Context *context, Text source, Origin origin, Dialect dialect) {
    Arena *arena = &context->arena;
    const Text plain = without_colours(arena, &origin, source);
    source = without_no_break_spaces(arena, &origin, plain);
    if (source.bytes != plain.bytes)
        report_note(context, (Span){0},
                    "its no-break spaces are read as spaces; Python refuses them");

    Diagnostics *diagnostics = context->diagnostics;
    const size_t reports = diagnostics->list.count;
    const size_t errors = diagnostics->error_count;
    for (;;) {
        Document *document = index_text(context, source, origin, dialect);
        source = cleaner_text(arena, document);
        if (source.bytes == document->source.bytes)
            return document;
        origin = document->origin;
        diagnostics->list.count = reports;
        diagnostics->error_count = errors;
    }
}

// A notebook is a source. If its code has no kernel, those that it shows or prints are read.
static Document *index_notebook(Context *context, Text notebook, Dialect dialect) {
    Origin origin = {0};
    const Text code = notebook_script(context, &origin, notebook, NOTEBOOK_CODE);
    if (!code.bytes)
        return NULL;
    Document *document = index_pasted(context, code, origin, dialect);
    document->imports_tvm = true;
    if (document->definitions.count + document->unread.count > 0)
        return document;
    origin = (Origin){0};
    const Text prose = notebook_script(context, &origin, notebook, NOTEBOOK_PROSE);
    Document *shown = index_pasted(context, prose, origin, dialect);
    return shown->definitions.count > 0 ? shown : document;
}

const Document *document_index(Context *context, Text source, Dialect dialect) {
    if (source.length > LIMIT_FILE_BYTES) {
        report_error(context, (Span){0}, "the file is larger than the limit of 1 GiB");
        return NULL;
    }
    const size_t bad = first_bad_byte(source);
    if (bad < source.length) {
        report_bad_byte(context, source, bad);
        return NULL;
    }
    if (is_notebook(source))
        return index_notebook(context, source, dialect);
    Document *document = index_pasted(context, source, (Origin){0}, dialect);
    document->other_encoding = declares_other_encoding(source);
    return document;
}

static const char *why_unread(Arena *arena, const Unread *unread) {
    switch (unread->kind) {
    case UNREAD_IN_STRING:
        return "this kernel is inside a string, so it is not read";
    case UNREAD_TILELANG:
        return TILELANG_SOURCE;
    case UNREAD_FOREIGN:
        return arena_format(arena,
                            "this decorator comes from '%.*s', which may not be TVM's; import it "
                            "from tvm.script, or give --dialect if T is TVM's",
                            TEXT_ARGS(unread->detail))
            .bytes;
    case UNREAD_PREFIXED:
    case UNREAD_KIND_COUNT:
        break;
    }
    return arena_format(arena, "this kernel's lines start with '%.*s'; take that prefix off",
                        TEXT_ARGS(unread->detail))
        .bytes;
}

void document_report_unread(Context *context, const Document *document, Severity severity) {
    bool has_said_tilelang = false;
    for (size_t i = 0; i < document->unread.count; i++) {
        const Unread *unread = &document->unread.items[i];
        if (unread->kind == UNREAD_TILELANG && has_said_tilelang)
            continue;
        has_said_tilelang |= unread->kind == UNREAD_TILELANG;
        const bool is_aside = unread->kind == UNREAD_IN_STRING && document->definitions.count > 0;
        (severity == SEVERITY_ERROR && !is_aside ? report_error : report_note)(
            context, unread->span, "%s", why_unread(&context->arena, unread));
    }
}
