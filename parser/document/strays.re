// Kernels where Python would have none: after a log's prefix, between quotes that a log left open,
// with a prefix on every line, or cut in two by a line that another thread printed. Whatever looks
// like a kernel is either found here, or goes on the document's list of those that were not read.
#include "ir/support/lines.h"
#include "parser/document/indexer.h"
#include "parser/document/paste.h"

/*!re2c
    re2c:define:YYCTYPE = uint8_t;
    re2c:define:YYCURSOR = cursor;
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;

    blank     = [ \t]*;
    name      = [a-zA-Z_] [a-zA-Z_0-9]*;
    decorator = "@" ((name ".")* ("prim_func" | "ir_module") | "T" "s"? "." ("function" | "jit"));
    arguments = ("(" [^\r\n@\x00]* ")")?;
*/

// The length of a kernel's or a module's decorator that ends its line, but for a border; or 0.
static uint32_t decorator_length(const char *at) {
    const uint8_t *cursor = (const uint8_t *)at;
    const uint8_t *marker = NULL;
    /*!re2c
        decorator arguments blank ([\r\n#|] | "\xE2\x94" | "\\" [rn]) {
            return (uint32_t)strcspn(at, " \t\r\n#\\(");
        }
        * { return 0; }
    */
}

static bool starts_header(const char *at) {
    const uint8_t *cursor = (const uint8_t *)at;
    const uint8_t *marker = NULL;
    /*!re2c
        ("def" | "class") " "+ (name | [\x80-\xFF])+ blank [[(:] | "@" name { return true; }
        *                                                                 { return false; }
    */
}

void note_unread(Indexer *indexer, UnreadKind kind, Span span, Text detail) {
    Document *document = indexer->document;
    const size_t count = document->unread.count;
    if (count == 0 || document->unread.items[count - 1].span.start < span.start)
        VECTOR_PUSH(indexer->arena, &document->unread, (Unread){kind, span, detail});
}

// Decorators in the middle of a line

typedef struct {
    Span span;
    Text before; // on its line
    Text prefix; // on the next line, before `def` or `class`; no bytes if that line is escaped
    uint32_t next; // where to look for another
} Stray;

// The `def` is on the next line, or on the one after it in text that is double-spaced.
static bool find_stray_header(Text below, Stray *stray) {
    for (int i = 0; i < 2; i++) {
        const Text line = take_line(&below);
        for (size_t length = 0; length < line.length; length++) {
            stray->prefix = (Text){line.bytes, length};
            if (starts_header(line.bytes + length))
                return true;
        }
        if (trimmed(text_after(line, prefix_length(line, stray->before))).length > 0)
            break;
    }
    return false;
}

// Finds the next that has a `def` below it and is not commented out, or has an escaped line ending.
static bool next_stray(Text source, uint32_t end, Stray *stray) {
    for (uint32_t from = stray->next; from < end;) {
        const char *at = memchr(source.bytes + from, '@', end - from);
        if (!at)
            break;
        const uint32_t start = (uint32_t)(at - source.bytes);
        const uint32_t length = decorator_length(at);
        from = start + 1;
        if (length == 0)
            continue;
        *stray = (Stray){.span = {start, start + length}, .next = from};
        if (at[strcspn(at, "\r\n\\#|")] == '\\')
            return true;
        stray->before = text_in(source, (Span){line_start(source, start), start});
        stray->next = from = next_line_start(source, start);
        const Text mark = trimmed(stray->before);
        if ((mark.length == 0 || mark.bytes[mark.length - 1] != '#') &&
            find_stray_header(text_after(source, from), stray))
            return true;
    }
    return false;
}

static bool has_import(Text source) {
    for (Text rest = source; rest.length > 0;) {
        const Text line = take_line(&rest);
        if (text_starts_with(line, "import ") ||
            (text_starts_with(line, "from ") && !text_starts_with(line, "from __future__") &&
             find_text(line, " import ")))
            return true;
    }
    return false;
}

// Whether a string stands where a program would have it. The quotes in a log stand anywhere.
static bool is_deliberate(Indexer *indexer, Token before) {
    if (before.span.end > 0)
        return before.kind == TOKEN_ASSIGN || before.kind == TOKEN_COMMA ||
               before.kind == TOKEN_PLUS || before.kind == TOKEN_STRING ||
               token_opens(before.kind) ||
               text_is(text_in(indexer->document->source, before.span), "return") ||
               (indexer->document->imports_tvm && before.kind != TOKEN_NAME &&
                indexer->document->source.bytes[before.span.start] != '`');
    if (indexer->is_program == PROGRAM_UNKNOWN)
        indexer->is_program = has_import(indexer->document->source) ? PROGRAM_YES : PROGRAM_NO;
    return indexer->is_program == PROGRAM_YES || indexer->line.columns > 0;
}

// A prefix is taken for one only where a second line has it.
static bool is_repeated(Text source, const Stray *stray) {
    const uint32_t start = (uint32_t)(stray->prefix.bytes - source.bytes);
    Text rest = text_after(source, next_line_start(source, start));
    return prefix_length(stray->before, stray->prefix) > 0 ||
           prefix_length(take_line(&rest), stray->prefix) > 0;
}

// The decorator is as far in as its `def`, if there are the blanks for that.
static void seek_stray(Indexer *indexer, const Stray *stray) {
    uint32_t start = stray->span.start;
    const char *bytes = indexer->document->source.bytes;
    for (size_t i = 0; i < stray->prefix.length && i < stray->before.length &&
                       (bytes[start - 1] == ' ' || bytes[start - 1] == '\t');
         i++)
        start--;
    seek_line(indexer, start);
}

// Ends the line above the stray, or where the quotes at `offset` stand, if that is higher.
static void cut_line(Indexer *indexer, uint32_t offset, const Stray *stray) {
    Document *document = indexer->document;
    const char *bytes = document->source.bytes;
    uint32_t end = (uint32_t)(stray->before.bytes - bytes) - 1;
    if (offset < end) {
        end = offset + (uint32_t)strcspn(bytes + offset, "\r\n");
        if (!document->origin.cleaning)
            document->origin.cleaning = "without its stray quotes";
    }
    indexer->line.end = indexer->line.code.end = end;
}

bool seek_stray_definition(Indexer *indexer) {
    const Text source = indexer->document->source;
    const Line line = indexer->line;
    const Text code = text_in(source, line.code);
    if (find_text(code, "(... ") && find_text(code, " skipped ...)") &&
        !memchr(code.bytes, '"', code.length))
        note_unread(indexer, UNREAD_SKIPPED, line.code, (Text){0});
    Words words = {0};
    Token before = {0};
    for (Stray stray = {.next = line.code.start + 1}; next_stray(source, line.end, &stray);) {
        if (!words.scanner.source.bytes)
            words = line_words(indexer);
        while (!words_at(&words, TOKEN_END) && words.token.span.end <= stray.span.start)
            before = words_take(&words);
        const bool is_quoted =
            words_at(&words, TOKEN_STRING) && words.token.span.start < stray.span.start;
        const bool is_comment = text_starts_with(trimmed(stray.prefix), "# ");
        if (!stray.prefix.bytes || (is_quoted && is_deliberate(indexer, before))) {
            note_unread(indexer, UNREAD_IN_STRING, stray.span, (Text){0});
        } else if (stray.before.bytes > source.bytes + line.start) {
            cut_line(indexer, is_quoted ? words.token.span.start : stray.span.start, &stray);
            return false;
        } else if (trimmed(stray.prefix).length == 0 && line.kind == LINE_CODE) {
            seek_stray(indexer, &stray);
            return true;
        } else if (trimmed(stray.prefix).length > 0 && !is_comment && is_repeated(source, &stray)) {
            note_unread(indexer, UNREAD_PREFIXED, stray.span, stray.prefix);
        }
    }
    return false;
}

// Interruptions

typedef enum {
    AFTERMATH_CHATTER,   // only its own line is taken up, whatever brackets and quotes it has
    AFTERMATH_STATEMENT, // of Python, which may go on for several lines
    AFTERMATH_FRAME,     // of a traceback, which quotes a line of some program below it
    AFTERMATH_SEQUEL,    // a block of Python, another dump, the next part of a page
} Aftermath;

// After its first word, the header of a block of Python has no two names in a row.
static bool is_sentence(Words words) {
    int names = 0;
    for (words_take(&words); names < 2 && !words_at(&words, TOKEN_END);) {
        words_accept_text(&words, "await");
        names = words_take(&words).kind == TOKEN_NAME ? names + 1 : 0;
    }
    return names == 2;
}

static bool ends_with_decorator(Text code) {
    for (size_t i = 0; i < code.length; i++)
        if (code.bytes[i] == '@' && decorator_length(code.bytes + i) > 0)
            return true;
    return false;
}

// What a line below a kernel is.
static Aftermath aftermath_of(const Indexer *indexer) {
    const Text code = text_in(indexer->document->source, indexer->line.code);
    const uint8_t *cursor = (const uint8_t *)code.bytes;
    const uint8_t *marker = NULL;
    const bool ends_with_colon = code.length > 0 && code.bytes[code.length - 1] == ':';
    /*!re2c
        rest   = [^\r\n\x00]*;
        opener = ("async" | "if" | "elif" | "else" | "while" | "with" | "try" | "except"
               | "finally" | "match" | "case") [^a-zA-Z_0-9\x00] | "for " rest " in"
               | "def" [ \t] rest "(" | "class" [ \t]+ [^ \t\r\n\x00]+ blank [(:];

        opener {
            return ends_with_colon && !is_sentence(line_words(indexer)) ? AFTERMATH_SEQUEL
                                                                        : AFTERMATH_STATEMENT;
        }
        "@" blank name | "```" | "~~~" | ".. " | "# %%" { return AFTERMATH_SEQUEL; }
        "File \"" rest "\", line "                      { return AFTERMATH_FRAME; }
        name ("." name)* blank [=(]                     { return AFTERMATH_STATEMENT; }
        * {
            if (find_text(code, "# from ") || ends_with_decorator(code))
                return AFTERMATH_SEQUEL;
            return indexer->document->imports.count > 0 ? AFTERMATH_STATEMENT : AFTERMATH_CHATTER;
        }
    */
}

// The generated C that a log may show next ends its lines as no statement of Python does.
static bool is_python_statement(Text code) {
    return looks_like_statement(code) && !strchr(";{}", code.bytes[code.length - 1]);
}

// Of a kernel: it is a store, or uses T.
static bool is_typical(Text code) {
    return mentions(code, "T") || find_text(code, "] = ");
}

// A long log may quote any code, so far from the kernel only a typical statement counts.
static bool resumes_kernel(const Indexer *indexer, uint32_t columns, bool is_far) {
    const Text code = text_in(indexer->document->source, indexer->line.code);
    return indexer->line.columns >= columns && is_python_statement(code) &&
           (!is_far || is_typical(code));
}

// A message with no line ending, or the `>` of pytest, takes the start of the kernel's next line.
static bool covers_statement(const Indexer *indexer, uint32_t columns) {
    const Text line =
        text_in(indexer->document->source, (Span){indexer->line.start, indexer->line.code.end});
    const char *const end = line.bytes + line.length;
    const char *gap = NULL;
    for (const char *at = line.bytes + 2; at < end; at++)
        if (at[-2] == ' ' && at[-1] == ' ' && *at != ' ' && *at != '#')
            gap = at;
    if (!gap || gap < line.bytes + columns || aftermath_of(indexer) != AFTERMATH_CHATTER)
        return false;
    const Text code = {gap, (size_t)(end - gap)};
    return is_python_statement(code) && is_typical(code);
}

enum { NEAR_LINES = 50 };

bool seek_resumption(Indexer *indexer, uint32_t columns) {
    const Line *line = &indexer->line;
    if (covers_statement(indexer, columns))
        return true;
    const Line first = *line;
    const Scanner scanner = indexer->scanner;
    const size_t unclosed_lines = indexer->unclosed_lines;
    Aftermath aftermath = AFTERMATH_CHATTER;
    bool is_far = false;
    for (size_t i = 0; line->kind != LINE_END_OF_FILE; i++) {
        const bool is_quoted = aftermath == AFTERMATH_FRAME;
        is_far |= is_quoted || i == NEAR_LINES;
        if (!is_quoted && resumes_kernel(indexer, columns, is_far))
            return true;
        aftermath = aftermath_of(indexer);
        if (aftermath == AFTERMATH_SEQUEL)
            break;
        if (aftermath == AFTERMATH_STATEMENT && !line->is_unclosed)
            next_line(indexer);
        else
            seek_line(indexer, next_line_start(indexer->document->source, line->start));
    }
    indexer->line = first;
    indexer->scanner = scanner;
    indexer->unclosed_lines = unclosed_lines;
    return false;
}

// Kernels that no decorator marks

static bool has_kernel_parameter(Text header) {
    for (size_t i = 0; i < header.length; i++) {
        const uint8_t *cursor = (const uint8_t *)header.bytes + i;
        const uint8_t *marker = NULL;
        /*!re2c
            ":" blank "T." ("Buffer" [[(] | "handle") { return true; }
            *                                         { continue; }
        */
    }
    return false;
}

void note_unmarked_kernel(Indexer *indexer, Span above) {
    const Document *document = indexer->document;
    const Span span = indexer->line.code;
    const Text code = text_in(document->source, span);
    const Text decorator = text_in(document->source, above);
    const size_t count = document->unread.count;
    if (text_starts_with(code, "with T.Kernel(") && count == 0)
        note_unread(indexer, UNREAD_TILELANG, span, (Text){0});
    if (!text_starts_with(code, "def ") || !has_kernel_parameter(code))
        return;
    const bool is_noted = count > 0 && document->unread.items[count - 1].span.start >= above.start;
    const bool is_macro = text_starts_with(decorator, "@") &&
                          (find_text(decorator, "macro") || find_text(decorator, "inline"));
    if (!is_noted && !is_macro)
        note_unread(indexer, UNREAD_UNMARKED, line_words(indexer).token.span, (Text){0});
}

void note_nested_kernels(Indexer *indexer, Span block) {
    for (Stray stray = {.next = block.start};
         next_stray(indexer->document->source, block.end, &stray);)
        note_unread(indexer, UNREAD_NESTED, stray.span, (Text){0});
}
