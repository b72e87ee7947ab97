// A short cut past the grammar. Nine tenths of a printed kernel's tokens stand in plain calls and
// subscripts, as in T.Buffer((T.int64(4), n), "int8") or A[i * 4 + j, 0:8], and bison spends as
// long on each as the rest of irc does. So where a name starts such an operand, it is read here by
// descent, with the grammar's own constructors, and the grammar is given one token. So is a line
// that is only such a call, or assigns a sum of such operands.
//
// This decides nothing about the language. At anything but the commonest forms on one line, it
// gives up, and the grammar reads those tokens itself. After any error the text is parsed again
// without it, so it has no part in messages either.
#include "parser/syntax/lexer.h"
#include "parser/syntax/tree.h"

enum { DEEPEST = 24 };

// The byte that starts the next token. The cursor stays at the end of the last one.
static inline char peek(const Parser *parser, uint32_t *start) {
    const char *bytes = parser->scanner.source.bytes;
    uint32_t at = parser->scanner.cursor;
    at += bytes[at] == ' ';
    *start = at;
    if (at >= parser->scanner.limit)
        return '\0';
    return bytes[at];
}

static inline bool accept(Parser *parser, char byte) {
    uint32_t at = 0;
    if (peek(parser, &at) != byte)
        return false;
    parser->scanner.cursor = at + 1;
    return true;
}

static inline Span span_from(const Parser *parser, uint32_t start) {
    return (Span){start, parser->scanner.cursor};
}

// Each of these returns NULL to give up.

static Syntax *read_sum(Parser *parser, int depth);

typedef enum { ITEMS_PLAIN, ITEMS_ARGUMENTS, ITEMS_INDICES, ITEMS_ENTRIES } ItemKind;

static Syntax *read_item(Parser *parser, ItemKind kind, int depth) {
    uint32_t start = 0;
    peek(parser, &start);
    Syntax *first = read_sum(parser, depth);
    const bool is_keyword = kind == ITEMS_ARGUMENTS && first && first->kind == SYNTAX_NAME &&
                            !first->parenthesized && accept(parser, '=');
    const bool is_pair = (kind == ITEMS_INDICES || kind == ITEMS_ENTRIES) && accept(parser, ':');
    if (!first || (!is_keyword && !is_pair))
        return kind == ITEMS_ENTRIES ? NULL : first;
    const Syntax *second = read_sum(parser, depth);
    if (!second)
        return NULL;
    const Span span = span_from(parser, start);
    if (is_keyword)
        return tree_named(parser, span, SYNTAX_KEYWORD, first->span, second);
    return kind == ITEMS_ENTRIES ? tree_pair(parser, span, SYNTAX_PAIR, first, second)
                                 : tree_slice(parser, span, first, second, NULL);
}

typedef struct {
    Ring ring;
    bool is_valid, has_comma;
} Items;

// Reads from after an opening bracket to after its closer.
static Items read_items(Parser *parser, ItemKind kind, char closer, int depth) {
    Items items = {0};
    while (depth < DEEPEST && !(items.is_valid = accept(parser, closer))) {
        Syntax *item = read_item(parser, kind, depth + 1);
        if (!item)
            break;
        items.ring = ring_append(items.ring, item);
        if (!accept(parser, ',')) {
            items.is_valid = accept(parser, closer);
            break;
        }
        items.has_comma = true;
    }
    return items;
}

static Syntax *read_subscript(Parser *parser, Syntax *value, uint32_t start, int depth) {
    const char *bytes = parser->scanner.source.bytes;
    const uint32_t first = parser->scanner.cursor;
    const Items items = read_items(parser, ITEMS_INDICES, ']', depth);
    const Span inner = {first, parser->scanner.cursor - 1};
    if (!items.is_valid || !items.ring.last || bytes[first] == ' ' || bytes[inner.end - 1] == ' ')
        return NULL;
    const Syntax *index = items.has_comma ? tree_items(parser, inner, SYNTAX_TUPLE, items.ring)
                                          : ring_to_list(items.ring).first;
    return tree_subscript(parser, span_from(parser, start), value, index);
}

// Reads the attribute, call or subscript at the cursor.
static Syntax *read_trailer(Parser *parser, Syntax *value, uint32_t start, int depth) {
    const char opener = parser->scanner.source.bytes[parser->scanner.cursor++];
    if (opener == '[')
        return read_subscript(parser, value, start, depth);
    if (opener == '(') {
        const Items items = read_items(parser, ITEMS_ARGUMENTS, ')', depth);
        return items.is_valid ? tree_call(parser, span_from(parser, start), value, items.ring)
                              : NULL;
    }
    const Token name = scan_token(&parser->scanner);
    if (name.kind != TOKEN_NAME)
        return NULL;
    return tree_named(parser, span_from(parser, start), SYNTAX_ATTRIBUTE, name.span, value);
}

// Takes as many trailers as it can read, and leaves the cursor at the first that it cannot.
static Syntax *read_trailers(Parser *parser, Syntax *value, int depth) {
    const uint32_t start = value->span.start;
    while (at_trailer(parser)) {
        const uint32_t end = parser->scanner.cursor;
        Syntax *longer = read_trailer(parser, value, start, depth);
        if (!longer) {
            parser->scanner.cursor = end;
            break;
        }
        value = longer;
    }
    return value;
}

static Syntax *read_display(Parser *parser, uint32_t start, int depth) {
    const char opener = parser->scanner.source.bytes[start];
    parser->scanner.cursor = start + 1;
    const Items items = opener == '{'
                            ? read_items(parser, ITEMS_ENTRIES, '}', depth)
                            : read_items(parser, ITEMS_PLAIN, opener == '(' ? ')' : ']', depth);
    const Span span = span_from(parser, start);
    if (!items.is_valid)
        return NULL;
    if (opener != '(')
        return tree_items(parser, span, opener == '[' ? SYNTAX_LIST : SYNTAX_DICT, items.ring);
    if (items.has_comma || !items.ring.last)
        return tree_round_tuple(parser, span, items.ring);
    return tree_parenthesize(ring_to_list(items.ring).first);
}

static Syntax *read_operand(Parser *parser, int depth) {
    uint32_t start = 0;
    const char first = peek(parser, &start);
    if (first == '(' || first == '[' || first == '{')
        return read_display(parser, start, depth);
    const Token token = scan_token(&parser->scanner);
    const TokenKind kind = token.kind;
    if (token.span.start != start)
        return NULL;
    if (kind == TOKEN_NAME)
        return read_trailers(parser, tree_name(parser, token.span), depth);
    if (kind == TOKEN_INTEGER)
        return read_integer(parser, token.span);
    if (kind == TOKEN_STRING)
        return read_string(parser, token.span);
    if (kind == TOKEN_FLOAT)
        return read_float(parser, token.span);
    if (kind == TOKEN_TRUE || kind == TOKEN_FALSE)
        return tree_leaf(parser, token.span, kind == TOKEN_TRUE ? SYNTAX_TRUE : SYNTAX_FALSE);
    const Syntax *negated =
        kind == TOKEN_MINUS && depth < DEEPEST ? read_operand(parser, depth + 1) : NULL;
    return negated ? tree_unary(parser, span_from(parser, start), OPERATOR_NEGATE, negated) : NULL;
}

// Where ** or an augmented assignment stands, the next operand is not one, and reading ends there.
static Syntax *read_product(Parser *parser, uint32_t start, int depth) {
    Syntax *left = read_operand(parser, depth);
    for (uint32_t at = 0; left;) {
        const char sign = peek(parser, &at);
        if (sign != '*' && sign != '%' && sign != '/')
            break;
        const bool is_floor = sign == '/' && parser->scanner.source.bytes[at + 1] == '/';
        Operator operation = sign == '*' ? OPERATOR_MUL : OPERATOR_MOD;
        if (sign == '/')
            operation = is_floor ? OPERATOR_FLOOR_DIV : OPERATOR_DIV;
        parser->scanner.cursor = at + 1 + is_floor;
        const Syntax *right = read_operand(parser, depth);
        left = right ? tree_binary(parser, span_from(parser, start), operation, left, right) : NULL;
    }
    return left;
}

static Syntax *read_sum(Parser *parser, int depth) {
    uint32_t start = 0;
    peek(parser, &start);
    Syntax *left = read_product(parser, start, depth);
    for (uint32_t at = 0; left;) {
        const char sign = peek(parser, &at);
        if (sign != '+' && sign != '-')
            break;
        parser->scanner.cursor = at + 1;
        peek(parser, &at);
        const Syntax *right = read_product(parser, at, depth);
        const Operator operation = sign == '+' ? OPERATOR_ADD : OPERATOR_SUB;
        left = right ? tree_binary(parser, span_from(parser, start), operation, left, right) : NULL;
    }
    return left;
}

Syntax *read_plain_operand(Parser *parser, Span name) {
    if (parser->bracket_count + DEEPEST >= LIMIT_NESTED_BRACKETS)
        return NULL;
    Syntax *operand = read_trailers(parser, tree_name(parser, name), 0);
    return operand->kind == SYNTAX_NAME ? NULL : operand;
}

Syntax *read_plain_statement(Parser *parser, Syntax *first) {
    const Scanner *scanner = &parser->scanner;
    const uint32_t start = first->span.start, end = scanner->cursor;
    if (scanner->source.bytes[end] == '\n')
        return tree_expression_statement(parser, first->span, first);
    const Syntax *target = first;
    Ring targets = ring_of(first);
    while (target && accept(parser, ',')) {
        Syntax *next = read_operand(parser, 0);
        targets = ring_append(targets, next);
        target = next;
    }
    if (target && target != first)
        target = tree_items(parser, span_from(parser, start), SYNTAX_TUPLE, targets);
    else
        first->next = NULL;
    const Syntax *value = target && accept(parser, '=') ? read_sum(parser, 0) : NULL;
    if (value && scanner->source.bytes[scanner->cursor] == '\n')
        return tree_assign(parser, span_from(parser, start), target, NULL, value);
    first->next = NULL;
    parser->scanner.cursor = end;
    return NULL;
}
