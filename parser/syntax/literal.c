// The values of names, numbers and strings.
#include <stdio.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "parser/syntax/lexer.h"
#include "parser/syntax/name.h"
#include "parser/syntax/tree.h"

bool read_wide_name(Parser *parser, Span span) {
    const Text spelling = text_in(parser->scanner.source, span);
    const size_t valid = name_length(spelling);
    if (valid == spelling.length) {
        parser->has_wide_names = true;
        return true;
    }
    int32_t character = -1;
    const utf8proc_ssize_t size = utf8proc_iterate((const uint8_t *)spelling.bytes + valid,
                                                   (ssize_t)(spelling.length - valid), &character);
    const uint32_t start = span.start + (uint32_t)valid;
    reject_character(parser, (Span){start, start + (size > 0 ? (uint32_t)size : 1)}, character);
    return false;
}

// Numbers

// The value of a digit in any base up to 16; anything else gives more.
static unsigned digit_value(char digit) {
    if (digit >= '0' && digit <= '9')
        return (unsigned)(digit - '0');
    const int letter = digit | 0x20;
    return letter >= 'a' && letter <= 'f' ? (unsigned)(letter - 'a' + 10) : 16;
}

static unsigned base_of(Text digits) {
    switch (digits.length > 2 ? digits.bytes[1] | 0x20 : 0) {
    case 'x':
        return 16;
    case 'o':
        return 8;
    case 'b':
        return 2;
    default:
        return 10;
    }
}

Syntax *read_integer(Parser *parser, Span span) {
    const Text digits = text_in(parser->scanner.source, span);
    const unsigned base = base_of(digits);
    uint64_t value = 0;
    for (size_t i = base == 10 ? 0 : 2; i < digits.length; i++) {
        if (digits.bytes[i] == '_')
            continue;
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit_value(digits.bytes[i]), &value)) {
            reject_line(parser, span, "this integer does not fit in 64 bits");
            return NULL;
        }
    }
    Syntax *node = tree_leaf(parser, span, SYNTAX_INTEGER);
    node->integer = value;
    return node;
}

// The exponent of a float. Past the size of a file it stops growing, as the result is 0 or
// infinite.
static int64_t exponent_value(Text exponent) {
    int64_t value = 0;
    for (size_t i = 0; i < exponent.length; i++)
        if (digit_value(exponent.bytes[i]) < 10 && value < 2 * (int64_t)LIMIT_FILE_BYTES)
            value = 10 * value + digit_value(exponent.bytes[i]);
    return text_starts_with(exponent, "e-") || text_starts_with(exponent, "E-") ? -value : value;
}

// strtod is given digits and an exponent but no point, whose spelling depends on the locale.
Syntax *read_float(Parser *parser, Span span) {
    enum { EXPONENT_BYTES = 24 };
    const Text text = text_in(parser->scanner.source, span);
    char *const digits = arena_allocate(&parser->context->arena, text.length + EXPONENT_BYTES);
    size_t count = 0;
    size_t whole_count = SIZE_MAX;
    size_t i = 0;
    for (; i < text.length && (text.bytes[i] | 0x20) != 'e'; i++) {
        if (text.bytes[i] == '.')
            whole_count = count;
        else if (text.bytes[i] != '_')
            digits[count++] = text.bytes[i];
    }
    while (count > 1 && count > whole_count && digits[count - 1] == '0')
        count--;
    const int64_t exponent = exponent_value(text_after(text, i)) -
                             (count > whole_count ? (int64_t)(count - whole_count) : 0);
    digits[count] = '\0';
    if (exponent != 0)
        (void)snprintf(digits + count, EXPONENT_BYTES, "e%lld", (long long)exponent);
    Syntax *node = tree_leaf(parser, span, SYNTAX_FLOAT);
    node->real = strtod(digits, NULL);
    return node;
}

// Strings

Text with_line_feeds(Arena *arena, Text text) {
    if (!memchr(text.bytes, '\r', text.length))
        return text;
    char *const bytes = arena_allocate(arena, text.length);
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] != '\r')
            bytes[length++] = text.bytes[i];
        else if (i + 1 == text.length || text.bytes[i + 1] != '\n')
            bytes[length++] = '\n';
    }
    return (Text){bytes, length};
}

enum { ESCAPE_NOTHING = -1, ESCAPE_MALFORMED = -2, ESCAPE_NAMED = -3 };

// Takes between `least` and `most` digits from the start of `rest`.
static int64_t take_digits(Text *rest, unsigned base, size_t least, size_t most) {
    int64_t value = 0;
    size_t count = 0;
    for (; count < most && count < rest->length && digit_value(rest->bytes[count]) < base; count++)
        value = value * base + digit_value(rest->bytes[count]);
    *rest = text_after(*rest, count);
    return count < least ? ESCAPE_MALFORMED : value;
}

// Takes what follows a backslash from `rest`, and returns its code point or an ESCAPE_ value.
static int64_t take_escape(Text *rest) {
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";
    const Text whole = *rest;
    const char letter = whole.bytes[0];
    if (digit_value(letter) < 8)
        return take_digits(rest, 8, 1, 3);
    *rest = text_after(whole, 1);
    const char *const simple = memchr(letters, letter, sizeof letters - 1);
    if (simple)
        return meanings[simple - letters];
    switch (letter) {
    case '\n':
        return ESCAPE_NOTHING;
    case 'x':
        return take_digits(rest, 16, 2, 2);
    case 'u':
        return take_digits(rest, 16, 4, 4);
    case 'U':
        return take_digits(rest, 16, 8, 8);
    case 'N':
        return ESCAPE_NAMED;
    default: // Python keeps the backslash of an escape that it does not know.
        *rest = whole;
        return '\\';
    }
}

// No escape is shorter than the UTF-8 that it stands for.
static Syntax *decode_escapes(Parser *parser, Syntax *string) {
    char *const bytes = arena_allocate(&parser->context->arena, string->text.length);
    size_t length = 0;
    for (Text rest = string->text; rest.length > 0;) {
        const char *const start = rest.bytes;
        rest = text_after(rest, 1);
        if (*start != '\\') {
            bytes[length++] = *start;
            continue;
        }
        const int64_t character = take_escape(&rest);
        if (character == ESCAPE_NOTHING)
            continue;
        if (character == ESCAPE_NAMED)
            return tree_unsupported(parser, string->span, "a string with a '\\N' escape");
        if (character > INT32_MAX || !utf8proc_codepoint_valid((int32_t)character)) {
            reject_line(parser, string->span,
                        "the escape '%.*s' in this string is not a character; write '\\\\' for a "
                        "backslash",
                        (int)(rest.bytes - start), start);
            return NULL;
        }
        length += (size_t)utf8proc_encode_char((int32_t)character, (uint8_t *)bytes + length);
    }
    string->text = (Text){bytes, length};
    return string;
}

static Syntax *string_piece(Parser *parser, Span span, Span piece, bool is_raw) {
    const Text text = text_in(parser->scanner.source, piece);
    Syntax *node = tree_leaf(parser, span, SYNTAX_STRING);
    node->text = with_line_feeds(&parser->context->arena, text);
    return is_raw || !memchr(text.bytes, '\\', text.length) ? node : decode_escapes(parser, node);
}

// Reads the field of an f-string that starts at `body->start`, and moves that past its `}`. A
// format, a conversion or an f-string within it is left to Python.
static Syntax *read_field(Parser *parser, Span span, Span *body) {
    const Text source = parser->scanner.source;
    Scanner scanner = scanner_over(source, *body);
    Token token = scan_token(&scanner);
    for (size_t depth = 0; depth > 0 || token.kind != TOKEN_CLOSE_CURLY;
         token = scan_token(&scanner)) {
        const char first = source.bytes[token.span.start];
        if (token.kind == TOKEN_END || token.kind == TOKEN_STRAY ||
            (token.kind == TOKEN_STRING && first != '"' && first != '\'') ||
            (depth == 0 && (first == ':' || token.kind == TOKEN_ASSIGN)))
            return tree_unsupported(parser, span, "this f-string");
        depth = depth + token_opens(token.kind) - token_closes(token.kind);
    }
    const Syntax *field = syntax_parse_part(
        parser->context, source, (Span){body->start, token.span.start}, parser->site, true);
    body->start = token.span.end;
    return field ? arena_copy(&parser->context->arena, field, sizeof *field)
                 : tree_leaf(parser, span, SYNTAX_ERROR);
}

static Syntax *read_formatted(Parser *parser, Span span, Span body, bool is_raw) {
    const char *bytes = parser->scanner.source.bytes;
    Ring parts = {0};
    while (body.start < body.end) {
        uint32_t brace = body.start;
        while (brace < body.end && bytes[brace] != '{' && bytes[brace] != '}')
            brace++;
        if (brace < body.end && brace > body.start && bytes[brace - 1] == '\\')
            return tree_unsupported(parser, span, "this f-string");
        const bool is_doubled = brace + 1 < body.end && bytes[brace + 1] == bytes[brace];
        Syntax *piece = string_piece(parser, span, (Span){body.start, brace + is_doubled}, is_raw);
        if (!piece)
            return NULL;
        parts = ring_append(parts, piece);
        body.start = brace + 1 + is_doubled;
        if (brace < body.end && !is_doubled)
            parts = ring_append(parts, read_field(parser, span, &body));
        if (parts.last->kind == SYNTAX_UNSUPPORTED)
            return parts.last;
    }
    return tree_items(parser, span, SYNTAX_JOIN, parts);
}

Syntax *read_string(Parser *parser, Span span) {
    Text text = text_in(parser->scanner.source, span);
    bool is_raw = false;
    bool is_formatted = false;
    for (; text.bytes[0] != '"' && text.bytes[0] != '\''; text = text_after(text, 1)) {
        const int letter = text.bytes[0] | 0x20;
        if (letter == 'b' || letter == 't')
            return tree_unsupported(parser, span, letter == 'b' ? "a bytes literal" : "a t-string");
        is_raw |= letter == 'r';
        is_formatted |= letter == 'f';
    }
    const uint32_t quotes = text.length >= 6 && text.bytes[1] == text.bytes[0] ? 3 : 1;
    const Span body = {span.end - (uint32_t)text.length + quotes, span.end - quotes};
    return (is_formatted ? read_formatted : string_piece)(parser, span, body, is_raw);
}
