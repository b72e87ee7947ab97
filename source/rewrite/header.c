// The lines above a dump. A log has a header for each dump in it, and each is replaced where it
// stands. Headers that no definition follows, such as that of a lone Relax function, are just text.
#include "printer/release.h"
#include "source/rewrite/rewriter.h"

static const char future_line[] = "from __future__ import annotations\n\n";

void write_dump_header(Writer *out, DumpHeader header) {
    const Dialect dialect = header.dialect == DIALECT_DETECT ? DIALECT_CANONICAL : header.dialect;
    const bool has_tensors = release_has(dialect, FEATURE_TENSORS);
    if (header.future || has_tensors)
        write_string(out, future_line);
    if (header.type_var)
        write_string(out, "# from typing import TypeVar\n");
    if (header.ir && !has_tensors)
        write_string(out, "# from tvm.script import ir as I\n");
    if (header.tirx)
        write_format(out, "# from %s import %s as T\n", release_package(dialect),
                     release_module(dialect));
    if (header.tirx && dialect_reads_as_canonical(dialect))
        write_string(out, "# from tvm.tirx.layout import Axis\n");
    if (header.relax)
        write_string(out, "# from tvm.script import relax as R\n");
    write_char(out, '\n');
}

static bool adjoin(Text source, const GeneratedLine *above, const GeneratedLine *below) {
    return above->kind != GENERATED_METADATA && below->kind != GENERATED_METADATA &&
           trimmed(text_in(source, (Span){above->span.end, below->span.start})).length == 0;
}

static uint32_t skip_blank_lines(Text source, Span span) {
    Text rest = text_in(source, span);
    while (rest.length > 0 && trimmed(take_line(&rest)).length == 0)
        span.start = span.end - (uint32_t)rest.length;
    return span.start;
}

bool find_header(const DocumentWriter *rewriter, Span gap, size_t *next, Section *section) {
    const Document *document = rewriter->reader->document;
    const GeneratedLine *lines = document->generated.items;
    const size_t begin = *next;
    size_t last = SIZE_MAX;
    for (; *next < document->generated.count && lines[*next].span.start < gap.end; ++*next)
        if (lines[*next].kind == GENERATED_HEADER || lines[*next].kind == GENERATED_FUTURE)
            last = *next;
    if (last == SIZE_MAX)
        return false;

    size_t first = last;
    while (first > begin && lines[first - 1].kind != GENERATED_TYPE_VAR &&
           adjoin(rewriter->source, &lines[first - 1], &lines[first]))
        first--;
    while (last + 1 < *next && adjoin(rewriter->source, &lines[last], &lines[last + 1]))
        last++;
    const Span after = {next_line_start(rewriter->source, lines[last].span.end), gap.end};
    *section = (Section){
        .old = {lines[first].span.start, skip_blank_lines(rewriter->source, after)},
        .future_above = first > begin && lines[first - 1].kind == GENERATED_FUTURE,
    };
    return true;
}

// The first two lines may speak to the shell or to Python, and must stay first.
static bool is_plain_comment(Text line) {
    return text_starts_with(line, "#") && !text_starts_with(line, "#!") &&
           !find_text(line, "coding:") && !find_text(line, "coding=");
}

uint32_t header_place(const DocumentWriter *rewriter, uint32_t first_definition) {
    const Text source = rewriter->source;
    const uint32_t code = rewriter->reader->document->code_start;
    uint32_t place = code < first_definition ? code : first_definition;
    while (place > mark_length(source)) {
        const bool after_pair = place >= 2 && memcmp(source.bytes + place - 2, "\r\n", 2) == 0;
        const uint32_t above = line_start(source, place - (after_pair ? 2 : 1));
        if (!is_plain_comment(trimmed(text_in(source, (Span){above, place}))))
            break;
        place = above;
    }
    return place;
}

void note_uses(DocumentWriter *rewriter, Text text) {
    DumpHeader *uses = &rewriter->section.uses;
    uses->ir = uses->ir || mentions(text, "I");
    uses->tirx = uses->tirx || mentions(text, "T");
    uses->relax = uses->relax || mentions(text, "R");
}

bool declares_size(Text line) {
    return !text_starts_with(line, "#") &&
           (find_text(line, "TypeVar") || find_text(line, "T.dynamic("));
}

static void write_type_vars(Writer *out, Text old) {
    while (old.length > 0) {
        const Text line = trimmed(take_line(&old));
        if (!declares_size(line))
            continue;
        write_text(out, line);
        write_char(out, '\n');
    }
}

// Text that irc does not read may depend on any line of the old header.
static void write_new_header(const DocumentWriter *rewriter, Writer *out, Text old) {
    DumpHeader header = rewriter->section.uses;
    if (rewriter->carries || !rewriter->tidies) {
        header.future = header.future || find_text(old, "__future__");
        header.ir = header.ir || find_text(old, " ir as I");
        header.tirx = header.tirx || find_text(old, " as T");
        header.relax = header.relax || find_text(old, " relax as R");
    }
    const bool printed_type_vars = find_text(old, "import TypeVar");
    header.type_var = rewriter->carries && printed_type_vars;
    header.future = header.future && !rewriter->section.future_above;
    write_dump_header(out, header);
    if (rewriter->carries || (!rewriter->tidies && !printed_type_vars))
        write_type_vars(out, old);
}

// Puts a margin before each line from `position` on that is not blank.
static void indent_lines(const DocumentWriter *rewriter, size_t position, Text margin) {
    Writer *out = rewriter->out;
    Text rest = arena_text(&rewriter->reader->context.arena, written_since(out, position));
    for (out->length = position; rest.length > 0; write_char(out, '\n')) {
        const Text line = take_line(&rest);
        write_text(out, line.length > 0 ? margin : TEXT(""));
        write_text(out, line);
    }
}

// Only a dump gets a header where it had none. In any other text, there is no telling where the
// code starts.
void insert_header(DocumentWriter *rewriter) {
    const Section *section = &rewriter->section;
    const Text old = text_in(rewriter->source, section->old);
    Writer *out = rewriter->out;
    const size_t end = out->length;
    if (section->has_old_dialect || (rewriter->rewrite->replaces_file && !section->has_printed)) {
        if (section->has_printed && section->uses.future && !find_text(old, "__future__"))
            write_with_ending(out, text_of(future_line), rewriter->ending);
        write_text(out, old);
    } else if (old.length > 0 || rewriter->is_dump) {
        write_new_header(rewriter, out, old);
        indent_lines(rewriter, end, rewriter->tidies ? TEXT("") : indentation_of(old));
        convert_endings(rewriter, end);
    }
    const Text header = arena_text(&rewriter->reader->context.arena, written_since(out, end));
    out->length = end;
    writer_splice(out, section->position, 0, header);
}
