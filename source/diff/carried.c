#include "source/diff/carried.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    const char *source;
    uint32_t at, end;
    Text module, alias; // Relax says `cls = Module`, and then `cls.kernel`
    Linker *linker;

    Text previous[2]; // the last token, and the one before it
    int brackets;
    VECTOR(uint32_t) indents; // of the blocks that are open
    VECTOR(char) bytes;
    CarriedLine line;
    Carried result;
} Tokenizer;

static char peek(const Tokenizer *tokenizer, uint32_t ahead) {
    if (tokenizer->at + ahead >= tokenizer->end)
        return 0;
    return tokenizer->source[tokenizer->at + ahead];
}

static bool is_line_end(char character) {
    return character == '\n' || character == '\r';
}

static bool is_word_character(char character) {
    return isalnum((unsigned char)character) || character == '_' ||
           (unsigned char)character >= 0x80;
}

static void put(Tokenizer *tokenizer, Text token) {
    for (size_t i = 0; i <= token.length; i++)
        VECTOR_PUSH(tokenizer->arena, &tokenizer->bytes, i < token.length ? token.bytes[i] : '\0');
    tokenizer->line.span.end = tokenizer->result.span.end = tokenizer->at;
}

static void put_reference(Tokenizer *tokenizer, ReferenceKind kind, Text name) {
    put(tokenizer, tokenizer->linker->identify(tokenizer->linker, (Reference){kind, name}));
}

static void end_line(Tokenizer *tokenizer) {
    CarriedLine *line = &tokenizer->line;
    line->bytes.end = (uint32_t)tokenizer->bytes.count;
    if (line->bytes.end > line->bytes.start)
        VECTOR_PUSH(tokenizer->arena, &tokenizer->result.lines, *line);
    tokenizer->at += peek(tokenizer, 0) == '\r' && peek(tokenizer, 1) == '\n' ? 2 : 1;
    *line = (CarriedLine){{tokenizer->at, tokenizer->at}, {line->bytes.end, line->bytes.end}};
}

static Text since(const Tokenizer *tokenizer, uint32_t start) {
    return (Text){tokenizer->source + start, tokenizer->at - start};
}

// A string of several lines goes in line by line, so that a diff can show the one that changed.
static void read_quoted(Tokenizer *tokenizer) {
    const char quote = peek(tokenizer, 0);
    const bool triple = peek(tokenizer, 1) == quote && peek(tokenizer, 2) == quote;
    uint32_t start = tokenizer->at += triple ? 3 : 1;
    put(tokenizer, TEXT("\""));
    for (char next; (next = peek(tokenizer, 0)) != '\0';) {
        if (next == quote &&
            (!triple || (peek(tokenizer, 1) == quote && peek(tokenizer, 2) == quote)))
            break;
        if (is_line_end(next)) {
            put(tokenizer, since(tokenizer, start));
            end_line(tokenizer);
            start = tokenizer->at;
        } else {
            tokenizer->at +=
                next == '\\' && peek(tokenizer, 1) && !is_line_end(peek(tokenizer, 1)) ? 2 : 1;
        }
    }
    const Text content = since(tokenizer, start);
    if (peek(tokenizer, 0) == quote)
        tokenizer->at += triple ? 3 : 1;
    if (text_is(tokenizer->previous[0], "(") &&
        (text_starts_with(tokenizer->previous[1], "call_") ||
         text_is(tokenizer->previous[1], "ExternFunc")))
        put_reference(tokenizer, REFERENCE_SYMBOL, content);
    else
        put(tokenizer, content);
}

static bool names_module(const Tokenizer *tokenizer, Text word) {
    return word.length > 0 &&
           (text_equal(word, tokenizer->module) || text_equal(word, tokenizer->alias));
}

static void read_word(Tokenizer *tokenizer) {
    const uint32_t start = tokenizer->at;
    while (is_word_character(peek(tokenizer, 0)))
        tokenizer->at++;
    const Text word = since(tokenizer, start);
    const Text *previous = tokenizer->previous;
    const bool is_member = text_is(previous[0], ".");
    if (!tokenizer->result.name.length && !text_is(word, "def") &&
        (previous[0].length == 0 || text_is(previous[0], "def"))) {
        tokenizer->result.name = word;
        put(tokenizer, TEXT(""));
    } else if (!is_member && names_module(tokenizer, word)) {
        if (text_is(previous[0], "=") && peek(tokenizer, 0) != '.')
            tokenizer->alias = previous[1];
        put(tokenizer, TEXT("<module>"));
    } else if (is_member ? names_module(tokenizer, previous[1])
                         : text_is(previous[0], "(") && text_starts_with(previous[1], "call_")) {
        put_reference(tokenizer, REFERENCE_MEMBER, word);
    } else if (!is_member && text_is(word, "metadata")) {
        put_reference(tokenizer, REFERENCE_METADATA, word);
    } else {
        put(tokenizer, word);
    }
}

static void read_token(Tokenizer *tokenizer) {
    const uint32_t start = tokenizer->at;
    const char first = peek(tokenizer, 0);
    if (first == '"' || first == '\'') {
        read_quoted(tokenizer);
    } else if (is_word_character(first)) {
        read_word(tokenizer);
    } else {
        tokenizer->at++;
        tokenizer->brackets += first == '(' || first == '[' || first == '{';
        tokenizer->brackets -= first == ')' || first == ']' || first == '}';
        put(tokenizer, since(tokenizer, start));
    }
    tokenizer->previous[1] = tokenizer->previous[0];
    tokenizer->previous[0] = since(tokenizer, start);
}

// Stops at a token or at the end of a line, unless a backslash joins the next.
static void skip_space(Tokenizer *tokenizer) {
    for (bool in_comment = false; tokenizer->at < tokenizer->end;) {
        const char next = peek(tokenizer, 0);
        in_comment |= next == '#';
        if (is_line_end(next) || (!in_comment && !strchr(" \t\f\\", next)))
            return;
        tokenizer->at++;
        if (!in_comment && next == '\\' && is_line_end(peek(tokenizer, 0)))
            end_line(tokenizer);
    }
}

// Writes how many blocks the line is in. Returns false if it is past the end of the statement.
static bool begin_carried_statement(Tokenizer *tokenizer) {
    const uint32_t indent = tokenizer->at - tokenizer->line.span.start;
    if (tokenizer->result.name.length > 0 && indent <= tokenizer->indents.items[0])
        return false;
    while (tokenizer->indents.count > 0 &&
           indent <= tokenizer->indents.items[tokenizer->indents.count - 1])
        tokenizer->indents.count--;
    VECTOR_PUSH(tokenizer->arena, &tokenizer->indents, indent);
    put(tokenizer, arena_format(tokenizer->arena, "\n%zu", tokenizer->indents.count));
    return true;
}

Carried read_carried(Arena *arena, Text source, Span span, Text module, Linker *linker) {
    Tokenizer tokenizer = {arena,
                           source.bytes,
                           span.start,
                           span.end,
                           module,
                           .linker = linker,
                           .line.span = {span.start, span.start},
                           .result.span = span};
    bool in_statement = false;
    for (skip_space(&tokenizer); tokenizer.at < tokenizer.end; skip_space(&tokenizer)) {
        if (is_line_end(peek(&tokenizer, 0))) {
            in_statement &= tokenizer.brackets > 0;
            end_line(&tokenizer);
        } else if (in_statement || begin_carried_statement(&tokenizer)) {
            in_statement = true;
            read_token(&tokenizer);
        } else {
            break;
        }
    }
    end_line(&tokenizer);
    tokenizer.result.bytes = (Text){tokenizer.bytes.items, tokenizer.bytes.count};
    return tokenizer.result;
}
