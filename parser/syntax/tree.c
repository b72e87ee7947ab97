// Builds the syntax tree. Depth is counted here, as nodes are made, because a long sum needs no
// room on the parser's stack and yet makes a deep tree.
#include "parser/syntax/tree.h"

#include "parser/syntax/lexer.h"
#include "parser/syntax/name.h"

// Shared by every `...`, so that a statement can tell it from other unsupported expressions.
static const char ellipsis_description[] = "'...'";

SyntaxList ring_to_list(Ring ring) {
    if (!ring.last)
        return (SyntaxList){0};
    SyntaxList list = {ring.last->next, ring.last, 0};
    ring.last->next = NULL;
    for (const Syntax *node = list.first; node; node = node->next)
        list.count++;
    return list;
}

static Text name_at(Parser *parser, Span span) {
    const Text name = text_in(parser->scanner.source, span);
    return parser->has_wide_names ? name_normalize(&parser->context->arena, name) : name;
}

static unsigned deeper(unsigned depth, const Syntax *node) {
    return node && node->depth > depth ? node->depth : depth;
}

static unsigned deepest(unsigned depth, SyntaxList list) {
    for (const Syntax *node = list.first; node; node = node->next)
        depth = deeper(depth, node);
    return depth;
}

static Span placed(const Parser *parser, Span span) {
    return parser->site.end > 0 ? parser->site : span;
}

// A node over children of which the deepest has depth `below`. The caller fills in its member.
static Syntax *new_node(Parser *parser, Span span, SyntaxKind kind, unsigned below) {
    if (below >= LIMIT_EXPRESSION_DEPTH) {
        if (kind == SYNTAX_IF || kind == SYNTAX_WITH)
            reject_past_limit(parser, (Span){span.start, span.start},
                              "'elif' branches or the items of a 'with' are",
                              LIMIT_EXPRESSION_DEPTH);
        else
            reject_deep_expression(parser, span);
        below = 0;
    }
    Syntax *node = arena_allocate(&parser->context->arena, sizeof *node);
    *node = (Syntax){.kind = kind, .depth = (uint16_t)(below + 1), .span = placed(parser, span)};
    return node;
}

Syntax *tree_leaf(Parser *parser, Span span, SyntaxKind kind) {
    return new_node(parser, span, kind, 0);
}

Syntax *tree_unsupported(Parser *parser, Span span, const char *what) {
    Syntax *node = tree_leaf(parser, span, SYNTAX_UNSUPPORTED);
    node->text = text_of(what);
    return node;
}

// The depth of a statement counts only statements, so an expression may have the whole limit.
static unsigned unless_statement(SyntaxKind kind, unsigned depth) {
    const bool is_statement = kind == SYNTAX_EXPRESSION || kind == SYNTAX_AUGMENTED ||
                              kind == SYNTAX_ASSERT || kind == SYNTAX_RETURN;
    return is_statement ? 0 : depth;
}

Syntax *tree_value(Parser *parser, Span span, SyntaxKind kind, const Syntax *value) {
    Syntax *node = new_node(parser, span, kind, unless_statement(kind, deeper(0, value)));
    node->value = value;
    return node;
}

Syntax *tree_pair(Parser *parser, Span span, SyntaxKind kind, const Syntax *first,
                  const Syntax *second) {
    Syntax *node =
        new_node(parser, span, kind, unless_statement(kind, deeper(first->depth, second)));
    node->pair.first = first;
    node->pair.second = second;
    return node;
}

Syntax *tree_items(Parser *parser, Span span, SyntaxKind kind, Ring items_ring) {
    const SyntaxList items = ring_to_list(items_ring);
    Syntax *node = new_node(parser, span, kind, deepest(0, items));
    node->items = items;
    return node;
}

Syntax *tree_widen(Parser *parser, Syntax *node, Span span) {
    node->span = placed(parser, span);
    return node;
}

// Expressions

Syntax *tree_name(Parser *parser, Span span) {
    Syntax *node = tree_leaf(parser, span, SYNTAX_NAME);
    node->text = name_at(parser, span);
    return node;
}

Syntax *tree_strings(Parser *parser, Span span, Ring parts_ring) {
    const SyntaxList parts = ring_to_list(parts_ring);
    if (parts.count == 1)
        return parts.first;
    size_t length = 0;
    for (const Syntax *part = parts.first; part; part = part->next) {
        if (part->kind != SYNTAX_STRING) {
            Syntax *join = new_node(parser, span, SYNTAX_JOIN, deepest(0, parts));
            join->items = parts;
            return join;
        }
        length += part->text.length;
    }
    char *const bytes = arena_allocate(&parser->context->arena, length);
    Syntax *node = tree_leaf(parser, span, SYNTAX_STRING);
    node->text.bytes = bytes;
    for (const Syntax *part = parts.first; part; part = part->next) {
        memcpy(bytes + node->text.length, part->text.bytes, part->text.length);
        node->text.length += part->text.length;
    }
    return node;
}

Syntax *tree_ellipsis(Parser *parser, Span span) {
    return tree_unsupported(parser, span, ellipsis_description);
}

Syntax *tree_parenthesize(Syntax *node) {
    node->parenthesized = true;
    return node;
}

Syntax *tree_round_tuple(Parser *parser, Span span, Ring items) {
    return tree_parenthesize(tree_items(parser, span, SYNTAX_TUPLE, items));
}

Syntax *tree_named(Parser *parser, Span span, SyntaxKind kind, Span name, const Syntax *value) {
    Syntax *node = new_node(parser, span, kind, value->depth);
    node->named.value = value;
    node->named.name = name_at(parser, name);
    return node;
}

Syntax *tree_dotted_keyword(Parser *parser, Span span, Span last, const Syntax *value) {
    const Span name = {span.start, last.end};
    Scanner scanner = scanner_over(parser->scanner.source, name);
    for (uint32_t end = name.start; end < name.end; end = scanner.cursor) {
        const Token token = scan_token(&scanner);
        if (token.span.start > end || (token.kind != TOKEN_NAME && token.kind != TOKEN_DOT)) {
            reject_line(parser, name, "expected a keyword before '='; '==' compares");
            return NULL;
        }
    }
    return tree_named(parser, span, SYNTAX_KEYWORD, name, value);
}

Syntax *tree_call(Parser *parser, Span span, const Syntax *callee, Ring arguments_ring) {
    const SyntaxList arguments = ring_to_list(arguments_ring);
    bool after_keyword = false;
    for (const Syntax *argument = arguments.first; argument; argument = argument->next) {
        if (argument->kind == SYNTAX_KEYWORD || argument->kind == SYNTAX_DOUBLE_STAR) {
            after_keyword = true;
        } else if (after_keyword && argument->kind != SYNTAX_STAR) {
            reject_line(parser, argument->span,
                        "a positional argument cannot follow a keyword argument");
            return NULL;
        }
    }
    Syntax *node = new_node(parser, span, SYNTAX_CALL, deepest(callee->depth, arguments));
    node->call.callee = callee;
    node->call.arguments = arguments;
    return node;
}

Syntax *tree_subscript(Parser *parser, Span span, const Syntax *value, const Syntax *index) {
    Syntax *node = new_node(parser, span, SYNTAX_SUBSCRIPT, deeper(value->depth, index));
    node->subscript.value = value;
    node->subscript.index = index;
    return node;
}

// A[*i] means A[*i,].
Syntax *tree_lone_index(Parser *parser, Syntax *index) {
    if (index->kind != SYNTAX_STAR)
        return index;
    return tree_items(parser, index->span, SYNTAX_TUPLE, ring_of(index));
}

Syntax *tree_slice(Parser *parser, Span span, const Syntax *start, const Syntax *stop,
                   const Syntax *step) {
    Syntax *node =
        new_node(parser, span, SYNTAX_SLICE, deeper(deeper(deeper(0, start), stop), step));
    node->slice.start = start;
    node->slice.stop = stop;
    node->slice.step = step;
    return node;
}

static Syntax *new_operation(Parser *parser, Span span, SyntaxKind kind, Operator operation,
                             const Syntax *left, const Syntax *right) {
    Syntax *node = new_node(parser, span, kind, unless_statement(kind, deeper(left->depth, right)));
    node->operation.operator= operation;
    node->operation.left = left;
    node->operation.right = right;
    return node;
}

Syntax *tree_unary(Parser *parser, Span span, Operator operation, const Syntax *operand) {
    return new_operation(parser, span, SYNTAX_UNARY, operation, operand, NULL);
}

Syntax *tree_binary(Parser *parser, Span span, Operator operation, const Syntax *left,
                    const Syntax *right) {
    return new_operation(parser, span, SYNTAX_BINARY, operation, left, right);
}

Syntax *tree_chain(Parser *parser, Span span, Operator operation, const Syntax *left,
                   const Syntax *right) {
    return new_operation(parser, span, SYNTAX_CHAIN, operation, left, right);
}

Syntax *tree_conditional(Parser *parser, Span span, const Syntax *condition, const Syntax *if_true,
                         const Syntax *if_false) {
    Syntax *node = new_node(parser, span, SYNTAX_CONDITIONAL,
                            deeper(deeper(condition->depth, if_true), if_false));
    node->conditional.condition = condition;
    node->conditional.if_true = if_true;
    node->conditional.if_false = if_false;
    return node;
}

Syntax *tree_lambda(Parser *parser, Span span, Ring parameters_ring, const Syntax *body) {
    const SyntaxList parameters = ring_to_list(parameters_ring);
    Syntax *node = new_node(parser, span, SYNTAX_LAMBDA, deepest(body->depth, parameters));
    node->lambda.parameters = parameters;
    node->lambda.body = body;
    return node;
}

Syntax *tree_comprehension(Parser *parser, Span span, const Syntax *element, Ring clauses_ring) {
    const SyntaxList clauses = ring_to_list(clauses_ring);
    if (clauses.count > LIMIT_NESTED_BLOCKS)
        reject_past_limit(parser, span, "the clauses of a comprehension are", LIMIT_NESTED_BLOCKS);
    Syntax *node = new_node(parser, span, SYNTAX_COMPREHENSION, deepest(element->depth, clauses));
    node->comprehension.element = element;
    node->comprehension.clauses = clauses.first;
    node->comprehension.is_generator = false;
    return node;
}

Syntax *tree_generator(Parser *parser, Span span, const Syntax *element, Ring clauses) {
    Syntax *node = tree_comprehension(parser, span, element, clauses);
    node->comprehension.is_generator = true;
    return node;
}

Syntax *tree_parameter(Parser *parser, Span span, Stars stars, Span name, const Syntax *annotation,
                       const Syntax *default_value) {
    Syntax *node =
        new_node(parser, span, SYNTAX_PARAMETER, deeper(deeper(0, annotation), default_value));
    node->parameter.name = name_at(parser, name);
    node->parameter.annotation = annotation;
    node->parameter.default_value = default_value;
    node->parameter.stars = stars;
    return node;
}

// Statements

Syntax *tree_expression_statement(Parser *parser, Span span, const Syntax *value) {
    if (value->kind == SYNTAX_STRING)
        lexer_keep_docstring(parser, span);
    if (value->kind == SYNTAX_STRING ||
        (value->kind == SYNTAX_UNSUPPORTED && value->text.bytes == ellipsis_description))
        return tree_leaf(parser, span, SYNTAX_PASS);
    return tree_value(parser, span, SYNTAX_EXPRESSION, value);
}

Syntax *tree_assign(Parser *parser, Span span, const Syntax *target, const Syntax *annotation,
                    const Syntax *value) {
    const bool chained = value && value->kind == SYNTAX_ASSIGN;
    Syntax *node = new_node(parser, span, SYNTAX_ASSIGN, chained ? value->depth : 0);
    node->assign.target = target;
    node->assign.annotation = annotation;
    node->assign.value = value;
    return node;
}

Syntax *tree_augmented(Parser *parser, Span span, Span sign, const Syntax *target,
                       const Syntax *value) {
    const Text spelling = text_in(parser->scanner.source, (Span){sign.start, sign.end - 1});
    Operator operation = OPERATOR_ADD;
    while (!text_is(spelling, operator_spelling(operation)))
        operation++;
    return new_operation(parser, span, SYNTAX_AUGMENTED, operation, target, value);
}

Syntax *tree_branch(Parser *parser, Span span, SyntaxKind kind, const Syntax *condition,
                    Ring then_body_ring, Ring else_body_ring) {
    const SyntaxList then_body = ring_to_list(then_body_ring);
    const SyntaxList else_body = ring_to_list(else_body_ring);
    Syntax *node = new_node(parser, span, kind, deepest(deepest(0, then_body), else_body));
    node->branch.condition = condition;
    node->branch.then_body = then_body.first;
    node->branch.else_body = else_body.first;
    return node;
}

Syntax *tree_loop(Parser *parser, Span span, SyntaxKind kind, const Syntax *target,
                  const Syntax *source, Ring body_ring) {
    const SyntaxList body = ring_to_list(body_ring);
    Syntax *node = new_node(parser, span, kind, deepest(0, body));
    node->loop.target = target;
    node->loop.source = source;
    node->loop.body = body.first;
    return node;
}

Syntax *tree_with(Parser *parser, Span span, Ring items, Ring body) {
    Syntax *innermost_first = NULL;
    for (Syntax *item = ring_to_list(items).first, *next = NULL; item; item = next) {
        next = item->next;
        item->next = innermost_first;
        innermost_first = item;
    }
    for (const Syntax *item = innermost_first; item; item = item->next) {
        const Span own = {item->next ? item->span.start : span.start, span.end};
        body =
            ring_of(tree_loop(parser, own, SYNTAX_WITH, item->pair.second, item->pair.first, body));
    }
    return ring_to_list(body).first;
}

static Syntax *new_function(Parser *parser, Span span, SyntaxFunction function) {
    Syntax *node = new_node(parser, span, SYNTAX_FUNCTION, deepest(0, function.body));
    node->function = arena_copy(&parser->context->arena, &function, sizeof function);
    return node;
}

Syntax *tree_function(Parser *parser, Span span, Span name, Ring type_parameters, Ring parameters,
                      const Syntax *returns, Ring body) {
    return new_function(parser, span,
                        (SyntaxFunction){.name = name_at(parser, name),
                                         .name_span = placed(parser, name),
                                         .type_parameters = ring_to_list(type_parameters),
                                         .parameters = ring_to_list(parameters),
                                         .returns = returns,
                                         .body = ring_to_list(body)});
}

Syntax *tree_decorate(Parser *parser, Span span, Ring decorators, const Syntax *function) {
    SyntaxFunction decorated = *function->function;
    decorated.decorators = ring_to_list(decorators);
    return new_function(parser, span, decorated);
}
