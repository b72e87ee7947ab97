// The ways into the parser. Text goes through scanner.re, lexer.c and grammar.y, whose actions call
// tree.c.
#include "parser/syntax/syntax.h"

#include "parser/syntax/lexer.h"

// Returns nothing if the parse could not go on to the end.
static SyntaxList parse(Context *context, Text source, Span span, Span site, Comments *comments,
                        bool lone_expression) {
    Parser parser = {
        .context = context,
        .scanner = scanner_over(source, span),
        .site = site,
        .comments = comments,
        .lone_expression = lone_expression,
        .state = LEXER_STARTING,
        .earlier_errors = error_count(context),
    };
    const bool finished = grammar_parse(&parser) == 0 && parser.state != LEXER_STOPPED;
    return finished ? parser.result : (SyntaxList){0};
}

const Syntax *syntax_parse_function(Context *context, Text source, Span span, Comments *comments) {
    const size_t earlier_errors = error_count(context);
    const SyntaxList statements = parse(context, source, span, (Span){0}, comments, false);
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

const Syntax *syntax_parse_statement(Context *context, Text source, Span span) {
    return parse(context, source, span, (Span){0}, NULL, false).first;
}

const Syntax *syntax_parse_elsewhere(Context *context, Text source, Span span, Span site,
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
