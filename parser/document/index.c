// Indexing walks the lines, and follows Python's blocks by their indentation alone, so text that is
// not Python, or a snippet that is indented as a whole, does it no harm. If the walk shows that the
// text was damaged by pasting, the text is cleaned and walked again.
#include "parser/document/index.h"

#include <strings.h>
#include <utf8proc.h>

#include "ir/support/limits.h"
#include "ir/support/lines.h"
#include "parser/document/indexer.h"
#include "parser/document/notebook.h"
#include "parser/document/paste.h"

// Encodings. Input is UTF-8, and there is no guessing at others.

enum { BLOCK_BYTES = 4 * sizeof(uint64_t) };

static bool is_ascii_block(const char *bytes) {
    uint64_t words[4];
    memcpy(words, bytes, BLOCK_BYTES);
    return ((words[0] | words[1] | words[2] | words[3]) & UINT64_C(0x8080808080808080)) == 0;
}

// Where the first NUL or the first byte that is not UTF-8 stands, or the length of the text.
static size_t first_bad_byte(Text source) {
    const size_t end = strnlen(source.bytes, source.length);
    for (size_t offset = 0, step = 0; offset < end; offset += step) {
        step = BLOCK_BYTES;
        if (end - offset >= step && is_ascii_block(source.bytes + offset))
            continue;
        int32_t character = 0;
        const utf8proc_ssize_t size = utf8proc_iterate(
            (const uint8_t *)source.bytes + offset, (utf8proc_ssize_t)(end - offset), &character);
        if (size < 0)
            return offset;
        step = (size_t)size;
    }
    return end;
}

static void report_bad_byte(Context *context, Text source, size_t offset) {
    const Span span = {(uint32_t)offset, (uint32_t)offset + 1};
    if (text_starts_with(source, "\xFF\xFE") || text_starts_with(source, "\xFE\xFF"))
        report_error(context, span, "the file is in UTF-16; save it as UTF-8");
    else if (source.bytes[offset] == '\0')
        report_error(context, span,
                     "a NUL byte cannot stand in a script; the file must be UTF-8 text");
    else
        report_error(context, span, "byte 0x%02X is not valid UTF-8; save the file as UTF-8",
                     (unsigned char)source.bytes[offset]);
}

// Whether one of the first two lines tells Python of an encoding that is not UTF-8.
static bool declares_other_encoding(Text source) {
    source = text_after(source, mark_length(source));
    for (int i = 0; i < 2; i++) {
        const Text line = trimmed(take_line(&source));
        const char *name = find_text(line, "coding:");
        name = name ? name : find_text(line, "coding=");
        if (!name || line.bytes[0] != '#')
            continue;
        name += strlen("coding:");
        name += strspn(name, " \t");
        return strncasecmp(name, "utf-8", 5) != 0 && strncasecmp(name, "utf_8", 5) != 0 &&
               strncasecmp(name, "utf8", 4) != 0;
    }
    return false;
}

// The walk

static void walk_lines(Indexer *indexer, PythonScope *file) {
    const Line *line = &indexer->line;
    Span above = {0};
    begin_python(indexer, file);
    while (line->kind != LINE_END_OF_FILE) {
        follow_pragmas(indexer);
        if (line->kind == LINE_CODE && read_definition(indexer, enter_line(indexer)))
            continue;
        if (seek_stray_definition(indexer))
            continue;
        if (line->kind == LINE_CODE) {
            note_unmarked_kernel(indexer, above);
            above = line->code;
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

static inline uint8_t starts_long_string(const char *at) {
    const int differs = (at[1] ^ at[0]) | (at[2] ^ at[0]);
    return (differs == 0) & ((at[0] == '"') | (at[0] == '\''));
}

// The inner loop has no branch and a fixed length, so that it is vectorised.
static bool has_plain_lines(Text source) {
    size_t i = 0;
    uint8_t found = 0;
    for (; i + BLOCK_BYTES + 2 <= source.length; i += BLOCK_BYTES)
        for (size_t j = 0; j < BLOCK_BYTES; j++)
            found |= starts_long_string(source.bytes + i + j);
    for (; i + 2 < source.length; i++)
        found |= starts_long_string(source.bytes + i);
    return !found && !memchr(source.bytes, '\r', source.length);
}

static Document *index_text(Context *context, Text source, Origin origin, Dialect dialect) {
    Arena *arena = &context->arena;
    PythonScope *file = python_scope_new(arena, PYTHON_FILE, NULL);
    Document *document = ARENA_NEW(arena, Document);
    *document = (Document){.origin = origin, .source = source, .scope = file};
    Indexer indexer = {.context = context,
                       .arena = arena,
                       .document = document,
                       .has_plain_lines = has_plain_lines(source),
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

// Pasted text and notebooks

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

// A notebook is a source. The kernels that it shows or prints are read only if its code has none.
static Document *index_notebook(Context *context, Text notebook, Dialect dialect) {
    Origin origin = {0};
    const Text code = notebook_script(context, &origin, notebook, NOTEBOOK_CODE);
    if (!code.bytes)
        return NULL;
    Document *document = index_pasted(context, code, origin, dialect);
    document->imports_tvm = true;
    Diagnostics *diagnostics = context->diagnostics;
    const size_t reports = diagnostics->list.count;
    const size_t errors = diagnostics->error_count;
    origin = (Origin){0};
    const Text prose = notebook_script(context, &origin, notebook, NOTEBOOK_PROSE);
    Document *shown = index_pasted(context, prose, origin, dialect);
    const size_t shown_kernels = count_kernels(shown->definitions);
    if (count_kernels(document->definitions) + document->unread.count == 0 && shown_kernels > 0)
        return shown;
    diagnostics->list.count = reports;
    diagnostics->error_count = errors;
    for (size_t i = 0; i < shown_kernels; i++)
        VECTOR_PUSH(&context->arena, &document->unread, (Unread){.kind = UNREAD_SHOWN});
    return document;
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
