#include "parser/syntax/operands.h"

// Those that come first, any of which may be NULL, and then a chain.
typedef struct {
    const Syntax *fixed[3];
    const Syntax *chain;
} SyntaxOperands;

static SyntaxOperands operands_of(const Syntax *syntax) {
    switch (syntax->kind) {
    case SYNTAX_TUPLE:
    case SYNTAX_LIST:
    case SYNTAX_SET:
    case SYNTAX_JOIN:
    case SYNTAX_DICT:
        return (SyntaxOperands){.chain = syntax->items.first};
    case SYNTAX_PAIR:
    case SYNTAX_ASSERT:
        return (SyntaxOperands){.fixed = {syntax->pair.first, syntax->pair.second}};
    case SYNTAX_ATTRIBUTE:
    case SYNTAX_KEYWORD:
        return (SyntaxOperands){.fixed = {syntax->named.value}};
    case SYNTAX_STAR:
    case SYNTAX_DOUBLE_STAR:
    case SYNTAX_EXPRESSION:
    case SYNTAX_RETURN:
        return (SyntaxOperands){.fixed = {syntax->value}};
    case SYNTAX_CALL:
        return (SyntaxOperands){{syntax->call.callee}, syntax->call.arguments.first};
    case SYNTAX_SUBSCRIPT:
        return (SyntaxOperands){.fixed = {syntax->subscript.value, syntax->subscript.index}};
    case SYNTAX_SLICE:
        return (SyntaxOperands){
            .fixed = {syntax->slice.start, syntax->slice.stop, syntax->slice.step}};
    case SYNTAX_UNARY:
        return (SyntaxOperands){.fixed = {syntax->operation.left}};
    case SYNTAX_BINARY:
    case SYNTAX_CHAIN:
    case SYNTAX_AUGMENTED:
        return (SyntaxOperands){.fixed = {syntax->operation.left, syntax->operation.right}};
    case SYNTAX_CONDITIONAL:
        return (SyntaxOperands){.fixed = {syntax->conditional.if_true,
                                          syntax->conditional.condition,
                                          syntax->conditional.if_false}};
    case SYNTAX_LAMBDA:
        return (SyntaxOperands){.fixed = {syntax->lambda.body}};
    case SYNTAX_COMPREHENSION:
        return (SyntaxOperands){{syntax->comprehension.element}, syntax->comprehension.clauses};
    case SYNTAX_ASSIGN:
        return (SyntaxOperands){
            .fixed = {syntax->assign.target, syntax->assign.annotation, syntax->assign.value}};
    case SYNTAX_ERROR:
    case SYNTAX_UNSUPPORTED:
    case SYNTAX_NAME:
    case SYNTAX_INTEGER:
    case SYNTAX_FLOAT:
    case SYNTAX_STRING:
    case SYNTAX_TRUE:
    case SYNTAX_FALSE:
    case SYNTAX_NONE:
    case SYNTAX_PARAMETER:
    case SYNTAX_IF:
    case SYNTAX_WHILE:
    case SYNTAX_FOR:
    case SYNTAX_WITH:
    case SYNTAX_BREAK:
    case SYNTAX_CONTINUE:
    case SYNTAX_PASS:
    case SYNTAX_FUNCTION:
        break;
    }
    return (SyntaxOperands){0};
}

void syntax_each_operand(const Syntax *syntax, SyntaxVisitor *visit, void *state) {
    const SyntaxOperands operands = operands_of(syntax);
    for (size_t i = 0; i < COUNT_OF(operands.fixed); i++)
        if (operands.fixed[i])
            visit(state, operands.fixed[i]);
    for (const Syntax *item = operands.chain; item; item = item->next)
        visit(state, item);
}
