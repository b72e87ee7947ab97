// The lines that TVM's printers put round a dump. A logger may have put its own prefix before the
// first of them.
#include "ir/support/lines.h"
#include "parser/document/indexer.h"

static void add_line(Indexer *indexer, GeneratedKind kind, uint32_t start, Text path) {
    const Line *line = &indexer->line;
    const Span span = {start == line->code.start ? line->start : start, line->end};
    VECTOR_PUSH(indexer->arena, &indexer->document->generated, (GeneratedLine){kind, span, path});
}

// `start` is that of a comment which ends the line.
static void note_header(Indexer *indexer, PythonScope *file, uint32_t start) {
    Arena *arena = indexer->arena;
    Words words = words_over(indexer->document->source, (Span){start + 1, indexer->line.end});
    if (!words_accept_text(&words, "from"))
        return;
    const Text package = words_take_path(&words, arena);
    if (!words_accept_text(&words, "import"))
        return;
    const Text item = words_take_name(&words, arena);
    const bool renames = words_accept(&words, TOKEN_AS);
    const Text name = renames ? words_take_name(&words, arena) : item;
    const bool is_printed = (text_is(path_in_tvm(arena, package), "tvm.script") && renames) ||
                            (text_is(package, "tvm.tirx.layout") && text_is(item, "Axis")) ||
                            (text_is(package, "typing") && text_is(item, "TypeVar"));
    if (!is_printed || name.length == 0 ||
        words.end + strspn(words.scanner.source.bytes + words.end, " \t") < indexer->line.end)
        return;

    const Text path = arena_format(arena, "%.*s.%.*s", TEXT_ARGS(package), TEXT_ARGS(item));
    const OuterName meaning = {.kind = OUTER_IMPORT,
                               .span = {start, words.end},
                               .path = path_in_tvm(arena, path),
                               .scope = file};
    add_line(indexer, GENERATED_HEADER, start, path);
    if (!text_map_get(&file->header_names, name))
        text_map_put(arena, &file->header_names, name, arena_copy(arena, &meaning, sizeof meaning));
}

static bool find_in_line(const Indexer *indexer, const char *part, uint32_t *start) {
    const Text source = indexer->document->source;
    const Text line = text_in(source, (Span){indexer->line.code.start, indexer->line.end});
    const char *found = find_text(line, part);
    *start = found ? (uint32_t)(found - source.bytes) : 0;
    return found != NULL;
}

// Whether the code of the line does, and no comment follows.
static bool line_ends_with(const Indexer *indexer, Text ending) {
    const Line *line = &indexer->line;
    const Text source = indexer->document->source;
    const Text code = text_in(source, line->code);
    return code.length >= ending.length &&
           text_equal(text_after(code, code.length - ending.length), ending) &&
           !memchr(source.bytes + line->code.end, '#', line->end - line->code.end);
}

void note_generated_line(Indexer *indexer, PythonScope *file) {
    const Line *line = &indexer->line;
    const Text future = TEXT("from __future__ import annotations");
    uint32_t start = 0;
    if (line->kind == LINE_COMMENT) {
        if (text_starts_with(text_in(indexer->document->source, line->code), "# Metadata omitted."))
            add_line(indexer, GENERATED_METADATA, line->code.start, (Text){0});
        else
            note_header(indexer, file, line->code.start);
    } else if (find_in_line(indexer, "# from ", &start)) {
        note_header(indexer, file, start);
    } else if (line_ends_with(indexer, future)) {
        add_line(indexer, GENERATED_FUTURE, line->code.end - (uint32_t)future.length, (Text){0});
    }
}
