// The state of one parse, and the layer between the scanner and the grammar: it turns indentation
// into tokens, matches brackets, sets comments aside, and gives names and literals their values.
#ifndef PARSER_SYNTAX_LEXER_H
#define PARSER_SYNTAX_LEXER_H

#include "ir/support/limits.h"
#include "parser/syntax/scanner.h"

typedef enum {
    LEXER_IN_LINE,
    LEXER_BETWEEN_LINES,
    LEXER_INDENTING, // at the first token of a line, with blocks still to open or close
    LEXER_STARTING,
    LEXER_RECOVERING, // a broken line has been skipped, and the grammar is yet to hear of it
    LEXER_STOPPED,
} LexerState;

typedef enum { BLOCK_FORBIDDEN, BLOCK_OPTIONAL, BLOCK_REQUIRED } BlockRule;

typedef struct {
    Indentation indentation;
    bool stray;     // it is misplaced, and that has been reported
    uint32_t elifs; // of the `if` that is open here, and of those round it
} Level;

struct Parser {
    Context *context;
    Scanner scanner;
    Span site;          // of every node, unless it is empty
    Comments *comments; // or NULL
    bool lone_expression;
    bool takes_shortcuts;
    bool has_wide_names; // some name is not ASCII, so names must be normalised
    SyntaxList result;

    LexerState state;
    size_t earlier_errors;
    Token token, previous; // the last two that the grammar was given
    uint32_t code_end;     // of the last token that has any text

    Token line_start; // the first token of the logical line; its kind is TOKEN_END until it is read
    Indentation indentation;
    BlockRule block_rule; // whether the next line may be indented further

    size_t level_count, bracket_count;
    Level levels[LIMIT_NESTED_BLOCKS + 1];
    uint32_t brackets[LIMIT_NESTED_BRACKETS]; // where each open one stands
};

TokenKind lexer_next(GRAMMAR_STYPE *value, Span *span, Parser *parser);

// The logical line that the lexer is in.
LogicalLine lexer_whole_line(const Parser *parser);

// Keeps the string statement at `span` with the comments.
void lexer_keep_docstring(Parser *parser, Span span);

// The short cut (shortcut.c).

static inline bool at_trailer(const Parser *parser) {
    const char byte = parser->scanner.source.bytes[parser->scanner.cursor];
    return (byte == '(' || byte == '.' || byte == '[') &&
           parser->scanner.cursor < parser->scanner.limit;
}

// Reads on from the name that was just scanned. Returns NULL if it took nothing more.
Syntax *read_plain_operand(Parser *parser, Span name);

// Reads on from the first operand of a line to its end, or returns NULL and takes nothing more.
Syntax *read_plain_statement(Parser *parser, Syntax *first);

// Names and literals (literal.c). Each returns false or NULL after rejecting the line.

bool read_wide_name(Parser *parser, Span span);
Syntax *read_integer(Parser *parser, Span span);
Syntax *read_float(Parser *parser, Span span);
Syntax *read_string(Parser *parser, Span span);

// `text`, with a line feed for each line ending.
Text with_line_feeds(Arena *arena, Text text);

// Errors (errors.c). To reject a line is to report it, and to move the lexer to its end.

void reject_line(Parser *parser, Span span, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// `expected` is indexed by TokenKind.
void reject_unexpected_token(Parser *parser, const bool *expected);

void reject_bad_token(Parser *parser, Token token);
void reject_character(Parser *parser, Span span, int32_t character);

// These end the parse.
void reject_deep_expression(Parser *parser, Span span);
void reject_past_limit(Parser *parser, Span span, const char *what, int limit);

#endif
