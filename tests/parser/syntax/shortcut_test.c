// The short cut gives the tree that the grammar gives. A lone expression is parsed without it.
#include "parser/syntax/syntax.h"
#include "tests/support/dice.h"
#include "tests/support/fixture.h"

static void write_tree(Writer *out, const Syntax *node);

static void write_list(Writer *out, SyntaxList list) {
    write_format(out, "%zu:", list.count);
    for (const Syntax *item = list.first; item; item = item->next)
        write_tree(out, item);
}

static void write_children(Writer *out, const Syntax *node) {
    const SyntaxKind kind = node->kind;
    if (kind == SYNTAX_TUPLE || kind == SYNTAX_LIST || kind == SYNTAX_DICT) {
        write_list(out, node->items);
    } else if (kind == SYNTAX_ATTRIBUTE || kind == SYNTAX_KEYWORD) {
        write_text(out, node->named.name);
        write_tree(out, node->named.value);
    } else if (kind == SYNTAX_CALL) {
        write_tree(out, node->call.callee);
        write_list(out, node->call.arguments);
    } else if (kind == SYNTAX_SUBSCRIPT) {
        write_tree(out, node->subscript.value);
        write_tree(out, node->subscript.index);
    } else if (kind == SYNTAX_PAIR) {
        write_tree(out, node->pair.first);
        write_tree(out, node->pair.second);
    } else if (kind == SYNTAX_SLICE) {
        write_tree(out, node->slice.start);
        write_tree(out, node->slice.stop);
        write_tree(out, node->slice.step);
    } else if (kind == SYNTAX_UNARY || kind == SYNTAX_BINARY) {
        write_string(out, operator_spelling(node->operation.operator));
        write_tree(out, node->operation.left);
        write_tree(out, node->operation.right);
    }
}

static void write_tree(Writer *out, const Syntax *node) {
    if (!node)
        return;
    write_format(out, "(%d %u-%u %d %d ", (int)node->kind, node->span.start, node->span.end,
                 node->depth, node->parenthesized);
    write_children(out, node);
    write_char(out, ')');
}

// Each $ is another expression.
static void write_random(Writer *out, Dice *dice, int depth) {
    static const char *const leaves[] = {"a",    "T.b",  "1",  "2.5", "'s'",
                                         "True", "None", "()", "f()"};
    static const char *const forms[] = {
        "f($)",     "f($, $)",  "f($,k=$)",         "f($, )",    "A[$]",
        "A[$, $]",  "A[$,]",    "A[$:$]",           "A[ $]",     "A[$, $ ]",
        "A[:$]",    "A[$:$:$]", "A[$].b($)",        "($)",       "($,)",
        "( $, $ )", "[$, $]",   "{$: $}",           "{$}",       "$ + $",
        "$-$",      "$ * $",    "$ // $",           "$ / $",     "$ % $",
        "$ ** $",   "-$",       "$  +  $",          "f($ == $)", "f(*$)",
        "($)[$]",   "f(\n$)",   "f($ if $ else $)", "f('s' 's')"};
    for (const char *at = depth == 0 || one_in(dice, 4) ? PICK(dice, leaves) : PICK(dice, forms);
         *at; at++)
        if (*at == '$')
            write_random(out, dice, depth - 1);
        else
            write_char(out, *at);
}

Test(shortcut, gives_the_tree_of_the_grammar) {
    static const char head[] = "def f(): return ";
    for (uint64_t seed = 0; seed < seed_count(5000); seed++) {
        Writer out = {0};
        write_format(&out, "%sg(", head);
        write_random(&out, &(Dice){seed, 0}, 4);
        write_char(&out, ')');
        const Text text = text_of(test_take(&out));
        const uint32_t end = (uint32_t)text.length;
        const Syntax *function = syntax_parse_function(test_context(), text, (Span){0, end}, NULL);
        assert_text(test_messages(), "");
        write_tree(&out, function->function->body.first->value);
        const char *quick = test_take(&out);
        write_tree(&out,
                   syntax_parse_expression(test_context(), text, (Span){sizeof head - 1, end}));
        cr_assert_str_eq(quick, test_take(&out), "%s", text.bytes);
        test_reset();
    }
}
