// The indexer's cursor: it moves by logical lines and by blocks, and follows `# fmt: off`.
#include "parser/document/indexer.h"

#include "ir/support/lines.h"
#include "parser/document/signs.h"

static int unclosed_strings(const Scanner *scanner) {
    return scanner->unclosed_long_string[0] + scanner->unclosed_long_string[1];
}

void seek_line(Indexer *indexer, uint32_t offset) {
    Scanner *scanner = &indexer->scanner;
    Line *line = &indexer->line;
    const char *bytes = scanner->source.bytes;
    Indentation indentation;
    scanner->cursor = offset;
    do {
        skip_line_ending(scanner);
        scanner->cursor += mark_length(text_after(scanner->source, scanner->cursor));
        line->start = scanner->cursor;
        indentation = skip_indentation(scanner);
    } while (bytes[scanner->cursor] == '\n' || bytes[scanner->cursor] == '\r');

    const uint32_t first = scanner->cursor;
    line->columns = indentation.columns;
    if (first >= scanner->limit) {
        *line = (Line){LINE_END_OF_FILE, 0, first, {first, first}, first, false};
    } else if (bytes[first] == '#') {
        line->kind = LINE_COMMENT;
        line->code = scan_token(scanner).span;
        line->end = line->code.end;
    } else {
        const int unclosed_before = unclosed_strings(scanner);
        const LogicalLine logical = skip_logical_line(scanner, indentation);
        line->kind = LINE_CODE;
        line->code = (Span){first, logical.code_end};
        line->end = logical.end;
        line->is_unclosed = logical.unclosed || unclosed_strings(scanner) > unclosed_before;
        indexer->unclosed_lines += line->is_unclosed;
        // A bracket that a log's banner leaves open must not swallow the header below it.
        if (logical.unclosed)
            line->end = logical.code_end + (uint32_t)strcspn(bytes + logical.code_end, "\r\n");
    }
}

void next_line(Indexer *indexer) {
    seek_line(indexer, indexer->line.end);
}

// A comment that is indented less belongs to the block only if more of the block's code follows.
uint32_t skip_block(Indexer *indexer, uint32_t columns) {
    const Line *line = &indexer->line;
    uint32_t end = line->end;
    bool has_left = false;
    for (next_line(indexer); line->kind != LINE_END_OF_FILE; next_line(indexer)) {
        // Carets further down may be a heading's, in reStructuredText.
        if (at_underline(indexer) && line->start <= end + strlen("\r\n"))
            indexer->document->has_underlines = true;
        if (line->kind == LINE_CODE && line->columns <= columns)
            break;
        has_left = line->kind == LINE_COMMENT && (has_left || line->columns <= columns);
        if (!has_left)
            end = line->end;
    }
    if (has_left)
        seek_line(indexer, end);
    return end;
}

void follow_pragmas(Indexer *indexer) {
    const Line *line = &indexer->line;
    if (line->kind == LINE_CODE && line->columns < indexer->format_off_columns)
        indexer->format_off = false;
    if (line->kind != LINE_COMMENT)
        return;
    const Pragma pragma = comment_pragma(indexer->scanner.source.bytes + line->code.start);
    if (pragma == PRAGMA_OFF && !indexer->format_off)
        indexer->format_off_columns = line->columns;
    if (pragma == PRAGMA_OFF || pragma == PRAGMA_ON)
        indexer->format_off = pragma == PRAGMA_OFF;
}

bool holds_format_pragma(Text source, Span span) {
    const char *const end = source.bytes + span.end;
    for (const char *at = source.bytes + span.start; (at = memchr(at, '#', (size_t)(end - at)));) {
        const Pragma pragma = comment_pragma(at++);
        if (pragma == PRAGMA_OFF || pragma == PRAGMA_SKIP)
            return true;
    }
    return false;
}
