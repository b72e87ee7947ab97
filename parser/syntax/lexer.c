// Gives the grammar its tokens. Indentation is checked here and not in the grammar, so that INDENT
// and DEDENT always pair up, whatever went wrong between them.
#include "parser/syntax/lexer.h"

#include "parser/syntax/tree.h"

static Text token_text(const Parser *parser, Token token) {
    return text_in(parser->scanner.source, token.span);
}

// A token with no text stands where the code before it ends, so that no span takes in a comment.
static Token layout_token(const Parser *parser, TokenKind kind) {
    return (Token){{parser->code_end, parser->code_end}, kind};
}

LogicalLine lexer_whole_line(const Parser *parser) {
    Scanner scanner = parser->scanner;
    scanner.cursor = parser->line_start.span.start;
    return skip_logical_line(&scanner, parser->indentation);
}

// Comments

static void keep_comment(Parser *parser, Span span, CommentKind kind) {
    if (!parser->comments)
        return;
    const Text source = parser->scanner.source;
    while (source.bytes[span.end - 1] == ' ' || source.bytes[span.end - 1] == '\t')
        span.end--;
    const Text text = text_in(source, span);
    if (kind == COMMENT_TRAILING || !comment_is_generated(text))
        VECTOR_PUSH(&parser->context->arena, parser->comments, (Comment){kind, span, text});
}

// The lexer is a token ahead, so the comment after the string may be here already. Those between
// the parts of a string in brackets are in its text.
void lexer_keep_docstring(Parser *parser, Span span) {
    Comments *const comments = parser->comments;
    if (!comments)
        return;
    Arena *const arena = &parser->context->arena;
    Comment after = {0};
    while (comments->count > 0 && comments->items[comments->count - 1].span.start > span.start) {
        const Comment last = comments->items[--comments->count];
        if (last.span.start >= span.end)
            after = last;
    }
    const Text text = with_line_feeds(arena, text_in(parser->scanner.source, span));
    VECTOR_PUSH(arena, comments, (Comment){COMMENT_DOCSTRING, span, text});
    if (after.text.length > 0)
        VECTOR_PUSH(arena, comments, after);
}

// Indentation

// Moves to the first token of the next line that has any, or to the limit.
static void find_next_line(Parser *parser) {
    Scanner *const scanner = &parser->scanner;
    for (;;) {
        parser->indentation = skip_indentation(scanner);
        const char byte = scanner->source.bytes[scanner->cursor];
        if (scanner->cursor >= scanner->limit || (byte != '#' && byte != '\n' && byte != '\r'))
            break;
        if (byte == '#')
            keep_comment(parser, scan_token(scanner).span, COMMENT_OWN_LINE);
        skip_line_ending(scanner);
    }
    parser->line_start = (Token){{scanner->cursor, scanner->cursor}, TOKEN_END};
    parser->state = LEXER_INDENTING;
}

static int order(uint32_t a, uint32_t b) {
    return (a > b) - (a < b);
}

static Token open_level(Parser *parser, TokenKind kind) {
    if (parser->level_count > LIMIT_NESTED_BLOCKS) {
        reject_past_limit(parser, parser->line_start.span, "blocks are", LIMIT_NESTED_BLOCKS);
        return layout_token(parser, TOKEN_END);
    }
    const uint32_t elifs = parser->levels[parser->level_count - 1].elifs;
    const bool stray = kind == TOKEN_STRAY_INDENT || parser->levels[parser->level_count - 1].stray;
    parser->levels[parser->level_count++] = (Level){parser->indentation, stray, elifs};
    return layout_token(parser, kind);
}

// Only the first fault of a level is reported, since the lines after it usually share it.
static void report_indentation(Parser *parser, const char *message) {
    if (!parser->levels[parser->level_count - 1].stray)
        report_error(parser->context, parser->line_start.span, "%s", message);
}

// How the line's indentation compares with that of the innermost block.
static int compare_with_level(Parser *parser) {
    if (parser->scanner.cursor >= parser->scanner.limit)
        return -1;
    Level *const level = &parser->levels[parser->level_count - 1];
    const int by_columns = order(parser->indentation.columns, level->indentation.columns);
    if (by_columns != order(parser->indentation.characters, level->indentation.characters)) {
        report_indentation(parser, "the indentation mixes tabs and spaces, so its depth is "
                                   "ambiguous; use one or the other");
        level->stray = true;
    }
    return by_columns;
}

// The next INDENT or DEDENT before the line, or false when there are no more.
static bool next_block_token(Parser *parser, Token *token) {
    const int comparison = compare_with_level(parser);
    const BlockRule rule = parser->block_rule;
    parser->block_rule = BLOCK_FORBIDDEN;
    if (comparison > 0 && rule != BLOCK_FORBIDDEN) {
        *token = open_level(parser, TOKEN_INDENT);
    } else if (rule == BLOCK_REQUIRED) {
        report_error(parser->context, parser->previous.span,
                     "expected an indented block after this ':'; write 'pass' for an empty one");
        *token = layout_token(parser, TOKEN_MISSING_BLOCK);
    } else if (comparison > 0) {
        report_indentation(parser, parser->token.kind == TOKEN_DEDENT
                                       ? "this line's indentation matches no enclosing block"
                                       : "unexpected indentation: the line before opens no block");
        *token = open_level(parser, TOKEN_STRAY_INDENT);
    } else if (comparison < 0 && parser->level_count > 1) {
        parser->level_count--;
        *token = layout_token(parser, TOKEN_DEDENT);
    } else if (parser->scanner.cursor >= parser->scanner.limit) {
        *token = layout_token(parser, TOKEN_END);
    } else {
        if (comparison < 0)
            report_indentation(parser, "this line is indented less than the first decorator");
        parser->state = LEXER_IN_LINE;
        return false;
    }
    return true;
}

static Token end_line(Parser *parser) {
    const TokenKind last = parser->token.kind;
    if (last == TOKEN_COLON)
        parser->block_rule = BLOCK_REQUIRED;
    else if (last == TOKEN_FOREIGN_HEADER || last == TOKEN_FOREIGN_CLAUSE)
        parser->block_rule = BLOCK_OPTIONAL;
    parser->state = LEXER_BETWEEN_LINES;
    return layout_token(parser, TOKEN_NEWLINE);
}

// Tokens within a line

// Whether a colon follows the bracket that closes the one just read.
static bool brackets_reach_colon(Scanner scanner) {
    for (size_t depth = 1; depth > 0;) {
        const TokenKind kind = scan_token(&scanner).kind;
        if (kind == TOKEN_END)
            return false;
        depth = depth + token_opens(kind) - token_closes(kind);
    }
    return scan_token(&scanner).kind == TOKEN_COLON;
}

static TokenKind open_bracket(Parser *parser, Token token) {
    if (parser->bracket_count == LIMIT_NESTED_BRACKETS) {
        reject_past_limit(parser, token.span, "brackets are", LIMIT_NESTED_BRACKETS);
        return TOKEN_END;
    }
    parser->brackets[parser->bracket_count++] = token.span.start;
    if (parser->token.kind == TOKEN_WITH && token.kind == TOKEN_OPEN_ROUND &&
        brackets_reach_colon(parser->scanner))
        return TOKEN_OPEN_WITH_ITEMS;
    return token.kind;
}

static bool starts_line(const Parser *parser, Token token) {
    return token.span.start == parser->line_start.span.start && !parser->lone_expression;
}

// `match` and `case` are keywords only at the start of a line that ends with a colon.
static bool is_soft_keyword(const Parser *parser, Token token) {
    const Text name = token_text(parser, token);
    return (text_is(name, "match") || text_is(name, "case")) &&
           parser->scanner.source.bytes[lexer_whole_line(parser).code_end - 1] == ':';
}

// A statement with no meaning in a kernel is one token, so that none of its syntax is needed.
static TokenKind read_foreign(Parser *parser, Token token, GRAMMAR_STYPE *value) {
    const Text keyword = token_text(parser, token);
    const Text quoted = arena_format(&parser->context->arena, "'%.*s'", TEXT_ARGS(keyword));
    value->node = tree_unsupported(parser, token.span, quoted.bytes);
    if (parser->bracket_count == 0)
        parser->scanner.cursor = lexer_whole_line(parser).end;
    return token.kind;
}

// Each `elif` is nested in the one before, and would fill the grammar's stack before it is reduced.
static TokenKind count_branch(Parser *parser, Token token) {
    Level *level = &parser->levels[parser->level_count - 1];
    if (token.kind == TOKEN_IF && starts_line(parser, token))
        level->elifs = parser->level_count > 1 ? level[-1].elifs : 0;
    if (token.kind == TOKEN_IF || ++level->elifs < LIMIT_EXPRESSION_DEPTH)
        return token.kind;
    reject_past_limit(parser, token.span, "'elif' branches are", LIMIT_EXPRESSION_DEPTH);
    return TOKEN_END;
}

static TokenKind unless_rejected(const Syntax *value, TokenKind kind) {
    return value ? kind : TOKEN_GRAMMAR_error;
}

// Gives the token its value, and returns the kind that the grammar is to see.
static TokenKind read_token(Parser *parser, Token token, GRAMMAR_STYPE *value) {
    switch (token.kind) {
    case TOKEN_NAME:
        if (starts_line(parser, token) && is_soft_keyword(parser, token))
            return read_foreign(parser, (Token){token.span, TOKEN_FOREIGN_HEADER}, value);
        return TOKEN_NAME;
    case TOKEN_IF:
    case TOKEN_ELIF:
        return count_branch(parser, token);
    case TOKEN_WIDE_NAME:
        return read_wide_name(parser, token.span) ? TOKEN_NAME : TOKEN_GRAMMAR_error;
    case TOKEN_INTEGER:
        return unless_rejected(value->node = read_integer(parser, token.span), token.kind);
    case TOKEN_STRING:
        return unless_rejected(value->node = read_string(parser, token.span), token.kind);
    case TOKEN_FLOAT:
        value->node = read_float(parser, token.span);
        return token.kind;
    case TOKEN_IMAGINARY:
        value->node = tree_unsupported(parser, token.span, "an imaginary number");
        return token.kind;
    case TOKEN_OPEN_ROUND:
    case TOKEN_OPEN_SQUARE:
    case TOKEN_OPEN_CURLY:
        return open_bracket(parser, token);
    case TOKEN_FOREIGN:
    case TOKEN_FOREIGN_HEADER:
    case TOKEN_FOREIGN_CLAUSE:
        return read_foreign(parser, token, value);
    case TOKEN_BAD_NUMBER:
    case TOKEN_UNCLOSED_STRING:
    case TOKEN_STRAY:
        reject_bad_token(parser, token);
        return TOKEN_GRAMMAR_error;
    default:
        return token.kind;
    }
}

static Token take_shortcut(Parser *parser, Token name, GRAMMAR_STYPE *value) {
    Syntax *operand = at_trailer(parser) ? read_plain_operand(parser, name.span) : NULL;
    Syntax *statement =
        starts_line(parser, name)
            ? read_plain_statement(parser, operand ? operand : tree_name(parser, name.span))
            : NULL;
    if (!operand && !statement)
        return name;
    value->node = statement ? statement : operand;
    parser->code_end = value->node->span.end;
    return (Token){value->node->span, statement ? TOKEN_PLAIN_STATEMENT : TOKEN_OPERAND};
}

static Token next_in_line(Parser *parser, GRAMMAR_STYPE *value) {
    // A bracket counts as open until the grammar has taken its closer, so that an error can name
    // it.
    if (token_closes(parser->token.kind) && parser->bracket_count > 0)
        parser->bracket_count--;

    Token token = scan_token(&parser->scanner);
    for (CommentKind kind = COMMENT_TRAILING;
         token.kind == TOKEN_COMMENT || token.kind == TOKEN_NEWLINE;
         token = scan_token(&parser->scanner)) {
        if (token.kind == TOKEN_COMMENT)
            keep_comment(parser, token.span, kind);
        else if (parser->bracket_count == 0 && !parser->lone_expression)
            return end_line(parser);
        kind = COMMENT_OWN_LINE;
    }
    if (token.kind == TOKEN_END) {
        parser->scanner.cursor = parser->scanner.limit;
        return end_line(parser);
    }
    if (parser->line_start.kind == TOKEN_END)
        parser->line_start.kind = token.kind;
    parser->code_end = token.span.end;
    token.kind = read_token(parser, token, value);
    const bool may_cut = token.kind == TOKEN_NAME && parser->takes_shortcuts &&
                         parser->token.kind != TOKEN_DOT && parser->token.kind != TOKEN_DEF;
    return may_cut ? take_shortcut(parser, token, value) : token;
}

static Token start(Parser *parser) {
    parser->code_end = parser->scanner.cursor;
    find_next_line(parser);
    parser->levels[parser->level_count++] = (Level){.indentation = parser->indentation};
    parser->state = LEXER_IN_LINE;
    return layout_token(parser,
                        parser->lone_expression ? TOKEN_START_EXPRESSION : TOKEN_START_STATEMENTS);
}

// Returns false if the next token is one of the line's own.
static bool next_between_lines(Parser *parser, Token *token) {
    switch (parser->state) {
    case LEXER_IN_LINE:
        return false;
    case LEXER_BETWEEN_LINES:
        find_next_line(parser);
        return next_block_token(parser, token);
    case LEXER_INDENTING:
        return next_block_token(parser, token);
    case LEXER_STARTING:
        *token = start(parser);
        break;
    case LEXER_RECOVERING:
        parser->state = LEXER_BETWEEN_LINES;
        *token = layout_token(parser, TOKEN_RECOVERED);
        break;
    case LEXER_STOPPED:
        *token = layout_token(parser, TOKEN_END);
        break;
    }
    return true;
}

static TokenKind give(Parser *parser, TokenKind kind, Span place, Span *span) {
    parser->previous.kind = parser->token.kind;
    parser->previous.span = parser->token.span;
    parser->token.kind = kind;
    parser->token.span = place;
    *span = place;
    return kind;
}

TokenKind lexer_next(GRAMMAR_STYPE *value, Span *span, Parser *parser) {
    Token layout = {0};
    if (parser->state != LEXER_IN_LINE && next_between_lines(parser, &layout))
        return give(parser, layout.kind, layout.span, span);
    const Token token = next_in_line(parser, value);
    return give(parser, token.kind, token.span, span);
}
