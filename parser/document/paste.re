#include "parser/document/paste.h"

#include <ctype.h>

#include "ir/support/lines.h"
#include "parser/syntax/scanner.h"

/*!re2c
    re2c:define:YYCTYPE = uint8_t;
    re2c:define:YYCURSOR = cursor;
    re2c:define:YYMARKER = marker;
    re2c:yyfill:enable = 0;

    blank  = [ \t]*;
    name   = [a-zA-Z_\x80-\xFF] [a-zA-Z_0-9\x80-\xFF]*;
    ending = [\r\n\x00];
*/

// A text that is being cleaned. Room for all of it is made at the start.
typedef struct {
    char *bytes;
    size_t length;
} Copy;

static Copy copy_with_room(Arena *arena, size_t size) {
    return (Copy){arena_allocate(arena, size + 1), 0};
}

static void append(Copy *copy, Text text) {
    memcpy(copy->bytes + copy->length, text.bytes, text.length);
    copy->length += text.length;
}

static Text finish(Copy copy, Origin *origin, const char *cleaning) {
    if (!origin->cleaning)
        origin->cleaning = cleaning;
    copy.bytes[copy.length] = '\0';
    return (Text){copy.bytes, copy.length};
}

// The ending of the line that take_line has just taken from `rest`.
static Text ending_between(Text line, Text rest) {
    return (Text){line.bytes + line.length, (size_t)(rest.bytes - line.bytes) - line.length};
}

// Colours

// A pager or an editor shows the escape as ^[ or as its picture, U+241B.
static size_t escape_length(const char *at) {
    const uint8_t *cursor = (const uint8_t *)at;
    const uint8_t *marker = NULL;
    /*!re2c
        "\x1B" ("[" [0-?]* [ -/]* [@-~] | "(B") | ("^[" | "\xE2\x90\x9B") "[" [0-9;]* "m" {
            return (size_t)((const char *)cursor - at);
        }
        * { return 0; }
    */
}

// An escape in a string or a comment may be the author's, so only one in code is a colour.
static bool has_coloured_code(Text text) {
    while (text.length > 0) {
        const Text line = take_line(&text);
        for (size_t i = 0; i < line.length && !strchr("\"'#", line.bytes[i]); i++)
            if (escape_length(line.bytes + i) > 0)
                return true;
    }
    return false;
}

Text without_colours(Arena *arena, Origin *origin, Text text) {
    const bool may_have_any = memchr(text.bytes, '\x1B', text.length) || find_text(text, "^[[") ||
                              find_text(text, "\xE2\x90\x9B");
    if (!may_have_any || !has_coloured_code(text))
        return text;
    Copy copy = copy_with_room(arena, text.length);
    for (size_t i = 0; i < text.length;) {
        const size_t escape = escape_length(text.bytes + i);
        if (escape == 0)
            copy.bytes[copy.length++] = text.bytes[i++];
        i += escape;
    }
    return finish(copy, origin, "without its colours");
}

// No-break spaces

static size_t space_length(const char *at) {
    const uint8_t *cursor = (const uint8_t *)at;
    const uint8_t *marker = NULL;
    /*!re2c
        "\xC2\xA0" | "\xE2\x80" [\x82-\x8A\xAF] | "\xE3\x80\x80" {
            return (size_t)((const char *)cursor - at);
        }
        * { return 0; }
    */
}

// Prose has such spaces too, and is no reason to clean a page.
static bool is_code(Text line) {
    const Text code = trimmed(line);
    return text_starts_with(code, "class ") || text_starts_with(code, "@") ||
           (find_text(code, "def ") && find_text(code, "(")) || looks_like_statement(line);
}

// Copies a line with its ending. Returns whether it had such a space before its comment.
static bool copy_spaced_line(Copy *copy, Scanner *scanner) {
    const Text text = scanner->source;
    bool in_comment = false;
    bool has_space = false;
    for (char byte = 0; byte != '\n' && byte != '\r' && scanner->cursor < text.length;) {
        const uint32_t start = scanner->cursor;
        const size_t space = space_length(text.bytes + start);
        byte = text.bytes[start];
        if ((byte == '"' || byte == '\'') && !in_comment)
            (void)skip_string(scanner, false);
        else
            scanner->cursor += space > 0 ? (uint32_t)space : 1;
        append(copy, space > 0 ? TEXT(" ") : text_in(text, (Span){start, scanner->cursor}));
        has_space |= space > 0 && !in_comment;
        in_comment |= byte == '#';
    }
    copy->bytes[copy->length] = '\0';
    return has_space;
}

Text without_no_break_spaces(Arena *arena, Origin *origin, Text text) {
    if (!memchr(text.bytes, '\xC2', text.length) && !memchr(text.bytes, '\xE2', text.length) &&
        !memchr(text.bytes, '\xE3', text.length))
        return text;
    Copy copy = copy_with_room(arena, text.length);
    Scanner scanner = scanner_over(text, (Span){0, (uint32_t)text.length});
    bool is_needed = false;
    while (scanner.cursor < text.length) {
        const size_t start = copy.length;
        if (copy_spaced_line(&copy, &scanner))
            is_needed |= is_code((Text){copy.bytes + start, copy.length - start});
    }
    return is_needed ? finish(copy, origin, "with plain spaces for its no-break spaces") : text;
}

// Underlines

static bool is_underline(Text line) {
    const uint8_t *cursor = (const uint8_t *)line.bytes;
    const uint8_t *marker = NULL;
    /*!re2c
        blank "~"* "^" [~ \t^]* ending { return true; }
        *                              { return false; }
    */
}

Text without_underlines(Arena *arena, Origin *origin, Text text) {
    Copy copy = copy_with_room(arena, text.length);
    bool has_any = false;
    for (Text rest = text; rest.length > 0;) {
        const Text line = take_line(&rest);
        has_any |= is_underline(line);
        append(&copy, is_underline(line) ? TEXT(" ") : line);
        append(&copy, ending_between(line, rest));
    }
    return has_any ? finish(copy, origin, "without its underlines") : text;
}

// Prefixes

// A number, with the blanks that align it.
static size_t number_length(Text text) {
    const size_t blanks = indentation_of(text).length;
    size_t length = blanks;
    while (length < text.length && isdigit((unsigned char)text.bytes[length]))
        length++;
    return length > blanks ? length : 0;
}

size_t prefix_length(Text line, Text example) {
    const Text core = trimmed(example);
    Text wanted = {example.bytes, (size_t)(core.bytes - example.bytes) + core.length};
    const bool has_space_after = wanted.length < example.length;
    Text rest = line;
    while (wanted.length > 0) {
        size_t step = number_length(wanted);
        size_t found = step > 0 ? number_length(rest) : 0;
        if (step == 0 && indentation_of(wanted).length > 0) {
            step = indentation_of(wanted).length;
            found = indentation_of(rest).length;
        } else if (step == 0) {
            step = 1;
            found = rest.length > 0 && rest.bytes[0] == wanted.bytes[0];
        }
        if (found == 0)
            return 0;
        wanted = text_after(wanted, step);
        rest = text_after(rest, found);
    }
    const bool is_word = has_space_after && rest.length > 0 && indentation_of(rest).length == 0;
    return is_word ? 0 : line.length - rest.length;
}

enum { MOST_PREFIXES = 8 };

// The longest of the prefixes that a line has, and the example that it is like.
typedef struct {
    size_t length, example;
} Prefix;

static Prefix prefix_of(Text line, const Text *examples, size_t count) {
    Prefix best = {0};
    for (size_t i = 0; i < count; i++) {
        const size_t length = prefix_length(line, examples[i]);
        if (length > best.length)
            best = (Prefix){length, i};
    }
    return best;
}

static size_t keep_unlike(const Text *examples, size_t count, Text unlike[MOST_PREFIXES]) {
    size_t kept = 0;
    for (size_t i = 0; i < count && kept < MOST_PREFIXES; i++) {
        const size_t length = prefix_of(examples[i], unlike, kept).length;
        if (length == 0 || trimmed(text_after(examples[i], length)).length > 0)
            unlike[kept++] = examples[i];
    }
    return kept;
}

// An underline has no line number, but has whatever stands before that, or the bar after it.
static bool is_prefixed_underline(Text line, Text example) {
    const char *caret = memchr(line.bytes, '^', line.length);
    if (!caret)
        return false;
    const Text before = {line.bytes, (size_t)(caret - line.bytes)};
    return is_underline(text_after(line, before.length)) &&
           (prefix_length(example, before) > 0 || text_is(trimmed(before), "|"));
}

// The blanks that all the lines with a prefix have after it are part of it.
Text without_prefixes(Arena *arena, Origin *origin, Text text, const Text *examples, size_t count) {
    Text unlike[MOST_PREFIXES] = {0};
    size_t margins[MOST_PREFIXES];
    count = keep_unlike(examples, count, unlike);
    memset(margins, UINT8_MAX, sizeof margins);
    text = text_after(text, mark_length(text));
    for (Text rest = text; rest.length > 0;) {
        const Text line = take_line(&rest);
        const Prefix prefix = prefix_of(line, unlike, count);
        const size_t margin = indentation_of(text_after(line, prefix.length)).length;
        if (prefix.length > 0 && prefix.length + margin < line.length &&
            margin < margins[prefix.example])
            margins[prefix.example] = margin;
    }
    Copy copy = copy_with_room(arena, text.length);
    for (Text rest = text; rest.length > 0;) {
        const Text line = take_line(&rest);
        const Prefix prefix = prefix_of(line, unlike, count);
        size_t cut = prefix.length > 0 ? prefix.length + margins[prefix.example] : 0;
        if (cut > line.length || (cut == 0 && is_prefixed_underline(line, unlike[0])))
            cut = line.length;
        VECTOR_PUSH(arena, &origin->prefixes, (uint32_t)count_characters((Text){line.bytes, cut}));
        append(&copy, text_after(line, cut));
        append(&copy, ending_between(line, rest));
    }
    return finish(copy, origin, "without the prefix of its lines");
}

// Statements

bool looks_like_statement(Text line) {
    const uint8_t *cursor = (const uint8_t *)trimmed(line).bytes;
    const uint8_t *marker = NULL;
    /*!re2c
        type   = "T." [^=\r\n\x00]+ | name;
        target = name ("[" [^\r\n\x00]* "]" | ("," blank name)* | ":" blank type);

        "for " "("? name ("," blank name)* ")"? " in " ("range(" | "T.")
            | "with T." | ("if " | "elif " | "while ") [^\r\n\x00]* ":" blank ending | "else:"
            | "if " [^\r\n\x00]* ": " target " = " | name "[" [^\r\n\x00]* "," blank ending
            | "assert " | "return " | name ("." name)* "("
            | ("break" | "continue" | "pass") blank ending
            | target blank [-+*/%&|^<>]{0,2} "=" [^=\x00] { return true; }
        * { return false; }
    */
}

// What stands round a paste: the fence of a page, or the prompt at which it was printed.
static bool is_surrounding(Text line) {
    const uint8_t *cursor = (const uint8_t *)line.bytes;
    const uint8_t *marker = NULL;
    /*!re2c
        blank ("```" | "~~~" | ">>>" | "(Pdb)" | "$ " | "In [" [0-9 ]+ "]:" | "# from ")
            | "Out[" [0-9]+ "]:" blank ending { return true; }
        *                                     { return false; }
    */
}

static bool is_statements(Text text) {
    size_t margin = SIZE_MAX;
    for (Text rest = text; rest.length > 0;) {
        const Text line = take_line(&rest);
        const Text code = trimmed(line);
        if (code.length == 0 || strchr("#)]}^", code.bytes[0]) || is_surrounding(line) ||
            indentation_of(line).length > margin)
            continue;
        if (!looks_like_statement(line))
            return false;
        margin = indentation_of(line).length;
    }
    return margin < SIZE_MAX && mentions(text, "T");
}

// As a logger starts a message: `[12:00:01] transform.cc:33:`.
static bool is_stamp(Text text) {
    return text.bytes[0] == '[' && strchr(":]", text.bytes[text.length - 1]);
}

// With no decorator to go by, a prefix is what stands before the first statement.
static Text without_first_prefix(Arena *arena, Origin *origin, Text text) {
    enum { LONGEST_PREFIX = 80 };
    Text rest = text;
    const Text line = take_line(&rest);
    for (size_t i = 1; i < line.length && i < LONGEST_PREFIX; i++) {
        const Text prefix = {line.bytes, i};
        if (line.bytes[i - 1] == ' ' && trimmed(prefix).length > 0 && line.bytes[i] != ' ' &&
            looks_like_statement(text_after(line, i)))
            return prefix_length(rest, prefix) > 0 || is_stamp(trimmed(prefix))
                       ? without_prefixes(arena, origin, text, &prefix, 1)
                       : text;
    }
    return text;
}

Text with_function(Arena *arena, Origin *origin, Text text) {
    if (origin->added_lines > 0 || origin->prefixes.count > 0)
        return text;
    Origin changed = *origin;
    Text body = text_after(text, mark_length(text));
    if (!is_statements(body))
        body = without_first_prefix(arena, &changed, body);
    if (!is_statements(body))
        return text;
    *origin = changed;
    const Text head = find_text(body, "T.sblock") ? TEXT("@T.prim_func(s_tir=True)\ndef main():\n")
                                                  : TEXT("@T.prim_func\ndef main():\n");
    Copy copy = copy_with_room(arena, head.length + 2 * body.length);
    append(&copy, head);
    for (Text rest = body; rest.length > 0;) {
        const Text line = take_line(&rest);
        if (!is_surrounding(line) && line.length > 0) {
            append(&copy, TEXT(" "));
            append(&copy, line);
        }
        append(&copy, ending_between(line, rest));
    }
    origin->added_lines = 2;
    origin->added_margin = 1;
    return finish(copy, origin, "as the body of a function");
}
