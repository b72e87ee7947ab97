#include "ir/support/limits.h"
#include "parser/syntax/syntax.h"
#include "tests/support/fixture.h"

static Span all_of(const char *text) {
    return (Span){0, (uint32_t)strlen(text)};
}

static const Syntax *expression(const char *text) {
    return syntax_parse_expression(test_context(), text_of(text), all_of(text));
}

// The text of an expression, with brackets round each operation.
static const char *grouped(const char *text, const Syntax *node) {
    switch (node->kind) {
    case SYNTAX_UNARY:
        return test_sprintf("(%s %s)", operator_spelling(node->operation.operator),
                            grouped(text, node->operation.left));
    case SYNTAX_BINARY:
    case SYNTAX_CHAIN:
        return test_sprintf("(%s %s%s %s)", grouped(text, node->operation.left),
                            node->kind == SYNTAX_CHAIN ? "and " : "",
                            operator_spelling(node->operation.operator),
                            grouped(text, node->operation.right));
    case SYNTAX_CONDITIONAL:
        return test_sprintf("(%s ? %s : %s)", grouped(text, node->conditional.condition),
                            grouped(text, node->conditional.if_true),
                            grouped(text, node->conditional.if_false));
    default:
        return test_sprintf("%.*s", TEXT_ARGS(text_in(text_of(text), node->span)));
    }
}

Test(syntax, operators_bind_as_in_python) {
    const char *const cases[][2] = {
        {"a + b * c - d", "((a + (b * c)) - d)"},
        {"-a ** -b ** c", "(- (a ** (- (b ** c))))"},
        {"-a // b % c", "(((- a) // b) % c)"},
        {"a | b ^ c & d << e + f", "(a | (b ^ (c & (d << (e + f)))))"},
        {"not a == b or c and d", "((not (a == b)) or (c and d))"},
        {"a < b <= c", "((a < b) and <= c)"},
        {"(a < b) <= c", "((a < b) <= c)"},
        {"a is not b", "(a is not b)"},
        {"a if b else c if d else e", "(b ? a : (d ? c : e))"},
        {"~f(x).y[1:2] @ z", "((~ f(x).y[1:2]) @ z)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_text(grouped(cases[i][0], expression(cases[i][0])), cases[i][1]);
}

Test(syntax, numbers_have_their_values) {
    cr_assert_eq(expression("1_000")->integer, 1000);
    cr_assert_eq(expression("0xfF")->integer, 255);
    cr_assert_eq(expression("0b101")->integer, 5);
    cr_assert_eq(expression("0o17")->integer, 15);
    cr_assert_eq(expression("18446744073709551615")->integer, UINT64_MAX);
    cr_assert_eq(expression("1_0.25e-1")->real, 1.025);
    cr_assert_eq(expression(".5")->real, 0.5);
    cr_assert_eq(expression("100.")->real, 100.0);
    cr_assert_eq(expression("0.0")->real, 0.0);
    cr_assert_eq(expression("3.4028234663852886e+38")->real, 3.4028234663852886e+38);
}

static const char *text_value(const char *text) {
    return test_sprintf("%.*s", TEXT_ARGS(expression(text)->text));
}

Test(syntax, strings_are_decoded_and_joined) {
    assert_text(text_value("'a\\n\\x41\\101\\u00e9\\q' \"b\""), "a\nAAé\\qb");
    assert_text(text_value("r'a\\n'"), "a\\n");
    assert_text(text_value("'''a\r\n'b\\\nc'''"), "a\n'bc");
    assert_text(text_value("f'{a['}']!r:>{w:4}}'"), "this f-string");
}

Test(syntax, names_are_normalised) {
    assert_text(text_value("ﬁｘ变"), "fix变");
}

static const Syntax *function(const char *text, Comments *comments) {
    return syntax_parse_function(test_context(), text_of(text), all_of(text), comments);
}

Test(syntax, layout_does_not_change_the_tree) {
    const char *const spellings[] = {
        "def f(a):\n    if a:\n        x = 1\n        y = 2\n    z = 3\n",
        "def f(a):\r\n\tif a:\r\n\t\tx = 1\r\n\r\n\t\ty = 2  \r\n\tz = 3",
        "  def f(\na,\n):\r   if a: x = 1; y = \\\n2;\r# c\r   z = (\n3)\n  ",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const SyntaxList body = function(spellings[i], NULL)->function->body;
        cr_assert_eq(body.count, 2);
        cr_assert_eq(body.first->branch.then_body->next->assign.value->integer, 2);
        cr_assert_eq(body.last->assign.value->integer, 3);
    }
    assert_text(test_messages(), "");
}

Test(syntax, comments_are_set_aside_but_for_generated_ones) {
    Comments comments = {0};
    function("def f():  # a \n    'doc'  # b\n    # with T.block(\"root\"):\n    # c\n    pass\n",
             &comments);
    Writer out = {0};
    for (size_t i = 0; i < comments.count; i++)
        write_format(&out, "%d%.*s|", comments.items[i].kind, TEXT_ARGS(comments.items[i].text));
    assert_text(test_take(&out), "1# a|2'doc'|1# b|0# c|");
}

static const char *errors_in(const char *body) {
    test_reset();
    function(test_sprintf("def f():\n%s\n", body), NULL);
    return test_messages();
}

Test(syntax, each_slip_gets_one_error_in_the_users_terms) {
    const char *const cases[][2] = {
        {" for i in r\n  a", "error: expected ':' at the end of the line\n"},
        {" a = f(1,\n b = 2", "error: this '(' is never closed\nnote: expected ')' by here\n"},
        {" a = f(1]", "error: expected ')' before ']'\nnote: to match this '('\n"},
        {" a = f(1 2)", "error: expected ',' or ')' before '2'\nnote: to match this '('\n"},
        {" a = 1)", "error: this ')' closes no bracket\n"},
        {" a = 'b\n c", "error: this string is never closed\n"},
        {" a = 1 +", "error: expected an expression at the end of the line\n"},
        {" if a = 1:\n  b", "error: '=' assigns; to compare, write '=='\n"},
        {" if a && b:\n  c", "error: Python has no '&&'; write 'and'\n"},
        {" if a:\n  b\n else if c:\n  d", "error: Python has no 'else if'; write 'elif'\n"},
        {" a\n else:\n  b", "error: this 'else' has no 'if' before it at the same indentation\n"},
        {" a = 010", "error: an integer cannot start with 0; for octal, write '0o'\n"},
        {" a = 1.0f", "error: '1.0f' is not a number\n"},
        {" a = 18446744073709551616", "error: this integer does not fit in 64 bits\n"},
        {" f(a=1, 2)", "error: a positional argument cannot follow a keyword argument\n"},
        {" a = b − c", "error: unexpected character '−' (U+2212); write '-'\n"},
        {" a\n  b\n  c", "error: unexpected indentation: the line before opens no block\n"},
        {" if a:\n    b\n  c", "error: this line's indentation matches no enclosing block\n"},
        {" if a:\n b",
         "error: expected an indented block after this ':'; write 'pass' for an empty one\n"},
        {"\ta\n        b", "error: the indentation mixes tabs and spaces, so its depth is "
                           "ambiguous; use one or the other\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        cr_expect_str_eq(errors_in(cases[i][0]), cases[i][1], "%s\n%s", cases[i][0],
                         test_messages());
}

Test(syntax, parsing_goes_on_after_an_error) {
    assert_text(errors_in(" for i in r\n  a = +\n b = (1\n c = $"),
                "error: expected ':' at the end of the line\n"
                "error: expected an expression at the end of the line\n"
                "error: this '(' is never closed\nnote: expected ')' by here\n"
                "error: unexpected character '$' (U+0024)\n");
}

static const char *brackets(size_t depth) {
    return test_sprintf("%sa%s", test_repeat("(", depth), test_repeat(")", depth));
}

static const char *blocks(size_t depth) {
    Writer out = {0};
    for (size_t i = 0; i < depth; i++)
        write_format(&out, "%*s%s\n", (int)i, "", i == 0 ? "def f():" : "if a:");
    write_format(&out, "%*spass\n", (int)depth, "");
    return test_take(&out);
}

Test(syntax, input_at_a_limit_is_read_and_past_it_is_refused) {
    cr_assert_not_null(expression(brackets(LIMIT_NESTED_BRACKETS)));
    cr_assert_not_null(function(blocks(LIMIT_NESTED_BLOCKS), NULL));
    cr_assert_not_null(
        expression(test_sprintf("%sa", test_repeat("a+", LIMIT_EXPRESSION_DEPTH - 1))));
    assert_text(test_messages(), "");

    cr_assert_null(expression(brackets(LIMIT_NESTED_BRACKETS + 1)));
    cr_assert_null(function(blocks(LIMIT_NESTED_BLOCKS + 1), NULL));
    cr_assert_null(expression(test_sprintf("%sa", test_repeat("a+", LIMIT_EXPRESSION_DEPTH))));
    cr_assert_null(expression(test_sprintf("%sa", test_repeat("-", 1000000))));
    assert_text(test_messages(),
                "error: brackets are nested more than 200 deep, which is the limit\n"
                "error: blocks are nested more than 100 deep, which is the limit\n"
                "error: the depth of this expression is more than 10000, which is the limit\n"
                "error: the depth of this expression is more than 10000, which is the limit\n");
}
