// A walk over the syntax of expressions.
#ifndef PARSER_SYNTAX_OPERANDS_H
#define PARSER_SYNTAX_OPERANDS_H

#include "parser/syntax/syntax.h"

typedef void SyntaxVisitor(void *state, const Syntax *syntax);

// Visits the expressions that stand directly in an expression or in a statement with no body.
void syntax_each_operand(const Syntax *syntax, SyntaxVisitor *visit, void *state);

#endif
