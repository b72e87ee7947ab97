// The constructors that the grammar's actions call.
#ifndef PARSER_SYNTAX_TREE_H
#define PARSER_SYNTAX_TREE_H

#include "parser/syntax/grammar.h"

#define NO_NODES ((Ring){NULL})

// Here and in ring_append, NULL adds nothing.
static inline Ring ring_of(Syntax *node) {
    if (node)
        node->next = node;
    return (Ring){node};
}

static inline Ring ring_join(Ring head, Ring tail) {
    if (!head.last || !tail.last)
        return head.last ? head : tail;
    Syntax *const first = head.last->next;
    head.last->next = tail.last->next;
    tail.last->next = first;
    return tail;
}

static inline Ring ring_append(Ring ring, Syntax *node) {
    return ring_join(ring, ring_of(node));
}

// Cuts a ring open. It cannot be used again.
SyntaxList ring_to_list(Ring ring);

Syntax *tree_leaf(Parser *parser, Span span, SyntaxKind kind);
Syntax *tree_unsupported(Parser *parser, Span span, const char *what);
Syntax *tree_value(Parser *parser, Span span, SyntaxKind kind, const Syntax *value);
Syntax *tree_pair(Parser *parser, Span span, SyntaxKind kind, const Syntax *first,
                  const Syntax *second);
Syntax *tree_items(Parser *parser, Span span, SyntaxKind kind, Ring items);
Syntax *tree_widen(Parser *parser, Syntax *node, Span span);

Syntax *tree_name(Parser *parser, Span span);
Syntax *tree_strings(Parser *parser, Span span, Ring parts);
Syntax *tree_ellipsis(Parser *parser, Span span);
Syntax *tree_parenthesize(Syntax *node);
Syntax *tree_round_tuple(Parser *parser, Span span, Ring items);
Syntax *tree_named(Parser *parser, Span span, SyntaxKind kind, Span name, const Syntax *value);
Syntax *tree_subscript(Parser *parser, Span span, const Syntax *value, const Syntax *index);
Syntax *tree_lone_index(Parser *parser, Syntax *index);
Syntax *tree_slice(Parser *parser, Span span, const Syntax *start, const Syntax *stop,
                   const Syntax *step);
Syntax *tree_unary(Parser *parser, Span span, Operator operation, const Syntax *operand);
Syntax *tree_binary(Parser *parser, Span span, Operator operation, const Syntax *left,
                    const Syntax *right);
Syntax *tree_chain(Parser *parser, Span span, Operator operation, const Syntax *left,
                   const Syntax *right);
Syntax *tree_conditional(Parser *parser, Span span, const Syntax *condition, const Syntax *if_true,
                         const Syntax *if_false);
Syntax *tree_lambda(Parser *parser, Span span, Ring parameters, const Syntax *body);
Syntax *tree_comprehension(Parser *parser, Span span, const Syntax *element, Ring clauses);
Syntax *tree_generator(Parser *parser, Span span, const Syntax *element, Ring clauses);
Syntax *tree_parameter(Parser *parser, Span span, Stars stars, Span name, const Syntax *annotation,
                       const Syntax *default_value);

// Returns NULL after rejecting the line, if the arguments are out of order.
Syntax *tree_dotted_keyword(Parser *parser, Span span, Span last, const Syntax *value);
Syntax *tree_call(Parser *parser, Span span, const Syntax *callee, Ring arguments);

Syntax *tree_expression_statement(Parser *parser, Span span, const Syntax *value);
Syntax *tree_assign(Parser *parser, Span span, const Syntax *target, const Syntax *annotation,
                    const Syntax *value);
Syntax *tree_augmented(Parser *parser, Span span, Span sign, const Syntax *target,
                       const Syntax *value);
Syntax *tree_branch(Parser *parser, Span span, SyntaxKind kind, const Syntax *condition,
                    Ring then_body, Ring else_body);
Syntax *tree_loop(Parser *parser, Span span, SyntaxKind kind, const Syntax *target,
                  const Syntax *source, Ring body);

// Each item is a SYNTAX_PAIR of a source and a target.
Syntax *tree_with(Parser *parser, Span span, Ring items, Ring body);

Syntax *tree_function(Parser *parser, Span span, Span name, Ring type_parameters, Ring parameters,
                      const Syntax *returns, Ring body);
Syntax *tree_decorate(Parser *parser, Span span, Ring decorators, const Syntax *function);

#endif
