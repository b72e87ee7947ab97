// The top level of a file: its definitions, and the text between them.
#include <strings.h>

#include "source/rewrite/rewriter.h"

static bool is_only_comments(Text text) {
    while (text.length > 0) {
        const Text line = trimmed(take_line(&text));
        if (line.length > 0 && line.bytes[0] != '#')
            return false;
    }
    return true;
}

// On a page, what starts with # is a heading and no comment.
static bool is_page(const char *path) {
    static const char *const extensions[] = {".md", ".mdx", ".markdown", ".rst"};
    const char *dot = path ? strrchr(path, '.') : NULL;
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        if (strcasecmp(dot, extensions[i]) == 0)
            return true;
    return false;
}

// Whether there is nothing but definitions, generated lines and comments.
static bool is_dump(const Document *document) {
    const Text source = document->source;
    const DefinitionList definitions = document->definitions;
    uint32_t position = mark_length(source);
    size_t line = 0;
    for (size_t i = 0; i <= definitions.count; i++) {
        const uint32_t end = (uint32_t)source.length;
        const Span next = i < definitions.count ? definitions.items[i].span : (Span){end, end};
        for (; line < document->generated.count; line++) {
            const Span generated = document->generated.items[line].span;
            if (generated.start >= next.start)
                break;
            if (!is_only_comments(text_in(source, (Span){position, generated.start})))
                return false;
            position = generated.end;
        }
        if (!is_only_comments(text_in(source, (Span){position, next.start})))
            return false;
        position = next.end;
    }
    return true;
}

static bool carries_any(const DocumentWriter *rewriter, DefinitionList definitions) {
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        if (definition->kind == DEFINITION_RELAX || definition->kind == DEFINITION_OTHER ||
            rewriter_keeps(rewriter, definition) || carries_any(rewriter, definition->members))
            return true;
    }
    return false;
}

static void write_tidied(DocumentWriter *rewriter, Text text, bool is_first) {
    while (text.length > 0) {
        const Text line = trimmed(take_line(&text));
        if ((declares_size(line) && !rewriter->carries) || (is_first && line.length == 0))
            continue;
        is_first = false;
        write_text(rewriter->out, line);
        write_text(rewriter->out, rewriter->ending);
    }
}

// Writes whole lines. In a dump, blank lines at the start of the file and after a header go.
static void write_between(DocumentWriter *rewriter, Span span, bool is_first) {
    if (rewriter->tidies)
        write_tidied(rewriter, text_in(rewriter->source, span), is_first);
    else
        write_text(rewriter->out, text_in(rewriter->source, span));
}

// Writes what stands above a definition, and starts a section there if it is the place for one.
static void write_gap(DocumentWriter *rewriter, Span gap, bool is_first, size_t *next_generated) {
    Section section = {0};
    const bool has_header = find_header(rewriter, gap, next_generated, &section);
    if (!has_header && !is_first) {
        if (rewriter->tidies && trimmed(text_in(rewriter->source, gap)).length == 0)
            write_text(rewriter->out, rewriter->ending);
        else
            write_between(rewriter, gap, false);
        return;
    }
    if (!has_header)
        section.old.start = section.old.end = header_place(rewriter, gap.end);
    if (!is_first)
        insert_header(rewriter);
    write_between(rewriter, (Span){gap.start, section.old.start}, is_first);
    section.position = rewriter->out->length;
    rewriter->section = section;
    write_between(rewriter, (Span){section.old.end, gap.end}, true);
}

// Ends the last line of a definition, and returns where the next line starts.
static uint32_t end_definition(DocumentWriter *rewriter, const Definition *definition) {
    const uint32_t end = definition->span.end;
    const uint32_t next = next_line_start(rewriter->source, end);
    if (rewriter->tidies || (next == end && !rewriter->rewrite->replaces_file))
        write_text(rewriter->out, rewriter->ending);
    else
        write_text(rewriter->out, text_in(rewriter->source, (Span){end, next}));
    return next;
}

static void write_every_part(DocumentWriter *rewriter) {
    const Text source = rewriter->source;
    const DefinitionList definitions = rewriter->reader->document->definitions;
    uint32_t position = mark_length(source);
    if (!rewriter->tidies || rewriter->rewrite->replaces_file)
        write_text(rewriter->out, (Text){source.bytes, position});
    size_t next_generated = 0;
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        const Span gap = {position, definition->span.start};
        if (rewriter->is_source)
            write_between(rewriter, gap, false);
        else
            write_gap(rewriter, gap, i == 0, &next_generated);
        write_definition(rewriter, definition);
        position = end_definition(rewriter, definition);
    }
    uint32_t end = (uint32_t)source.length;
    if (rewriter->tidies) {
        const Text rest = trimmed(text_after(source, position));
        end = rest.length > 0 ? (uint32_t)(rest.bytes + rest.length - source.bytes) : position;
    }
    write_between(rewriter, (Span){position, end}, false);
}

static void write_selected(DocumentWriter *rewriter) {
    const DefinitionList definitions = rewriter->reader->document->definitions;
    for (size_t i = 0; i < definitions.count; i++) {
        if (!holds_selected(rewriter, &definitions.items[i]))
            continue;
        if (rewriter->out->length > 0)
            write_text(rewriter->out, rewriter->ending);
        write_definition(rewriter, &definitions.items[i]);
        write_text(rewriter->out, rewriter->ending);
    }
}

static DocumentWriter new_rewriter(Reader *reader, Writer *out, const Rewrite *rewrite) {
    const Document *document = reader->document;
    DocumentWriter rewriter = {.reader = reader,
                               .rewrite = rewrite,
                               .out = out,
                               .source = document->source,
                               .ending = TEXT("\n")};
    if (reader->options.function.length > 0 && !rewrite->replaces_file) {
        rewriter.extracts = rewriter.is_dump = rewriter.tidies = true;
        return rewriter;
    }
    rewriter.is_source = document->imports_tvm;
    rewriter.carries = carries_any(&rewriter, document->definitions);
    rewriter.is_dump = !rewriter.is_source && !is_page(reader->options.path) && is_dump(document);
    rewriter.tidies = rewriter.is_dump && rewrite->kept.count == 0;
    if (!rewriter.tidies || rewrite->replaces_file)
        rewriter.ending = first_line_ending(document->source);
    return rewriter;
}

void rewrite_document(Reader *reader, Writer *out, const Rewrite *rewrite) {
    DocumentWriter rewriter = new_rewriter(reader, out, rewrite);
    if (reader->document->definitions.count == 0) {
        write_text(out, rewriter.source);
    } else {
        if (rewriter.extracts)
            write_selected(&rewriter);
        else
            write_every_part(&rewriter);
        if (!rewriter.is_source)
            insert_header(&rewriter);
    }
    if (rewriter.missing && !reader_failed(reader))
        mend_imports(reader, out, rewriter.section.uses.dialect, rewriter.missing);
    reader_sort_reports(reader);
}
