// The walk over a file's lines. It follows Python's blocks by their indentation alone, so text that
// is not Python, or a snippet that is indented as a whole, does it no harm.
#include "ir/support/limits.h"
#include "parser/document/detect.h"
#include "parser/document/encoding.h"
#include "parser/document/indexer.h"

static void walk_lines(Indexer *indexer, PythonScope *file) {
    const Line *line = &indexer->line;
    begin_python(indexer, file);
    while (line->kind != LINE_END_OF_FILE) {
        follow_pragmas(indexer);
        if (line->kind == LINE_CODE) {
            if (read_definition(indexer, enter_line(indexer)))
                continue;
            bind_line(indexer);
        }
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

static void assign_dialects(Indexer *indexer, Dialect given) {
    const Document *document = indexer->document;
    const bool detects = given == DIALECT_DETECT;
    DialectRun run = {.dialect = given};
    for (size_t i = 0; i < document->definitions.count; i++) {
        Definition *definition = &indexer->definitions.items[i];
        if (detects && i == run.end)
            run = detect_dialect(document, run);
        definition->dialect =
            detects ? dialect_within(document->source, definition, run.dialect) : given;
    }
    for (size_t i = 0; i < indexer->modules.count; i++) {
        const OpenModule *open = &indexer->modules.items[i];
        const Definition *module = &document->definitions.items[open->position];
        for (size_t j = 0; j < module->members.count; j++)
            open->members[j].dialect =
                detects ? dialect_within(document->source, &open->members[j], module->dialect)
                        : given;
    }
}

static const Document *index_text(Context *context, Text source, Dialect dialect) {
    Arena *arena = &context->arena;
    PythonScope *file = python_scope_new(arena, PYTHON_FILE, NULL);
    Document *document = ARENA_NEW(arena, Document);
    *document = (Document){.source = source, .scope = file};
    Indexer indexer = {.context = context,
                       .arena = arena,
                       .document = document,
                       .scanner = scanner_over(source, (Span){0, (uint32_t)source.length})};
    const uint32_t start = text_starts_with(source, "\xEF\xBB\xBF") ? 3 : 0;
    document->code_start = find_code_start(&indexer, start);

    indexer.scanner = scanner_over(source, (Span){0, (uint32_t)source.length});
    seek_line(&indexer, start);
    walk_lines(&indexer, file);
    document->definitions = (DefinitionList){indexer.definitions.items, indexer.definitions.count};
    assign_dialects(&indexer, dialect);
    link_definitions(&indexer, file);
    return document;
}

const Document *document_index(Context *context, Text source, Dialect dialect) {
    if (source.length > LIMIT_FILE_BYTES) {
        report_error(context, (Span){0}, "the file is larger than the limit of 1 GiB");
        return NULL;
    }
    const size_t bad = first_bad_byte(source);
    if (bad == source.length)
        return index_text(context, source, dialect);
    report_bad_byte(context, source, bad);
    return NULL;
}
