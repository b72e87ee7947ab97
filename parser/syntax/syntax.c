// The ways into the parser. Text goes through scanner.re, lexer.c (with shortcut.c) and grammar.y,
// whose actions call tree.c.
#include "parser/syntax/syntax.h"

#include "parser/syntax/lexer.h"

// The parser has the context, the text and the options. Returns nothing if the parse could not go
// on to the end.
static SyntaxList run_grammar(Parser *parser) {
    parser->state = LEXER_STARTING;
    parser->earlier_errors = error_count(parser->context);
    const bool finished = grammar_parse(parser) == 0 && parser->state != LEXER_STOPPED;
    return finished ? parser->result : (SyntaxList){0};
}

static SyntaxList parse(Context *context, Text source, Span span, Span site, Comments *comments,
                        bool lone_expression) {
    return run_grammar(&(Parser){.context = context,
                                 .scanner = scanner_over(source, span),
                                 .site = site,
                                 .comments = comments,
                                 .lone_expression = lone_expression});
}

// A function is tried with the short cut first, and only the grammar alone may find fault with it.
static SyntaxList parse_quickly(Context *context, Text source, Span span, Comments *comments) {
    Diagnostics *diagnostics = context->diagnostics;
    const Diagnostics before = *diagnostics;
    const size_t comment_count = comments ? comments->count : 0;
    const SyntaxList statements = run_grammar(&(Parser){.context = context,
                                                        .scanner = scanner_over(source, span),
                                                        .comments = comments,
                                                        .takes_shortcuts = true});
    if (diagnostics->error_count == before.error_count)
        return statements;
    diagnostics->list.count = before.list.count;
    diagnostics->error_count = before.error_count;
    diagnostics->dropping = before.dropping;
    if (comments)
        comments->count = comment_count;
    return parse(context, source, span, (Span){0}, comments, false);
}

const Syntax *syntax_parse_function(Context *context, Text source, Span span, Comments *comments) {
    const size_t earlier_errors = error_count(context);
    const SyntaxList statements = parse_quickly(context, source, span, comments);
    const bool is_function = statements.first && statements.first->kind == SYNTAX_FUNCTION;
    if (error_count(context) == earlier_errors && (!is_function || statements.count > 1)) {
        report_error(context, (Span){span.start, span.start}, "expected one function definition");
        return NULL;
    }
    return is_function ? statements.first : NULL;
}

const Syntax *syntax_parse_expression(Context *context, Text source, Span span) {
    return parse(context, source, span, (Span){0}, NULL, true).first;
}

const Syntax *syntax_parse_part(Context *context, Text source, Span span, Span site,
                                bool is_expression) {
    return parse(context, source, span, site, NULL, is_expression).first;
}

const char *operator_spelling(Operator operation) {
    static const char *const spellings[OPERATOR_COUNT] = {
        [OPERATOR_ADD] = "+",          [OPERATOR_SUB] = "-",         [OPERATOR_MUL] = "*",
        [OPERATOR_DIV] = "/",          [OPERATOR_FLOOR_DIV] = "//",  [OPERATOR_MOD] = "%",
        [OPERATOR_POWER] = "**",       [OPERATOR_MATMUL] = "@",      [OPERATOR_SHIFT_LEFT] = "<<",
        [OPERATOR_SHIFT_RIGHT] = ">>", [OPERATOR_BIT_AND] = "&",     [OPERATOR_BIT_OR] = "|",
        [OPERATOR_BIT_XOR] = "^",      [OPERATOR_AND] = "and",       [OPERATOR_OR] = "or",
        [OPERATOR_EQ] = "==",          [OPERATOR_NE] = "!=",         [OPERATOR_LT] = "<",
        [OPERATOR_LE] = "<=",          [OPERATOR_GT] = ">",          [OPERATOR_GE] = ">=",
        [OPERATOR_IS] = "is",          [OPERATOR_IS_NOT] = "is not", [OPERATOR_IN] = "in",
        [OPERATOR_NOT_IN] = "not in",  [OPERATOR_NEGATE] = "-",      [OPERATOR_PLUS] = "+",
        [OPERATOR_INVERT] = "~",       [OPERATOR_NOT] = "not",
    };
    return spellings[operation];
}
