#include "api/irc.h"
#include "tests/support/command.h"

static const char MODULE[] = "@I.ir_module\n"
                             "class M:\n"
                             "    @T.prim_func\n"
                             "    def step(A: T.Buffer((2, 4), 'int32')):\n"
                             "        A[0, 3] = 1\n"
                             "    @T.prim_func\n"
                             "    def main(A: T.Buffer((2, 4), 'int32')):\n"
                             "        M.step(A)\n"
                             "        M.main(A)\n";

static const char SIZED[] = "@T.prim_func\n"
                            "def f(a: T.handle):\n"
                            "    n = T.int32()\n"
                            "    A = T.match_buffer(a, (n, 4), 'int32')\n"
                            "    A[1, 2] = 1\n";

static IrcContext *c;

static void set_up(void) {
    c = irc_context_new();
}

static void tear_down(void) {
    irc_context_free(c);
}

TestSuite(modules, .init = set_up, .fini = tear_down);

static const IrcModule *parse(const char *text, IrcParseOptions options) {
    irc_clear_messages(c);
    return irc_parse_with(c, text, strlen(text), options);
}

static const IrcFunction *find(const char *text, const char *name) {
    return irc_find_function(c, parse(text, (IrcParseOptions){0}), name);
}

Test(modules, keep_the_kernels_that_can_be_read) {
    const char *bad = test_repeat("@T.prim_func\ndef bad():\n    oops()\n", 30);
    const char *text = test_sprintf("%s%s", bad, SIZED);
    cr_assert_null(parse(text, (IrcParseOptions){0}));
    const IrcModule *module = parse(text, (IrcParseOptions){.skips_unreadable = true});
    cr_assert_eq(irc_unread_count(module), 30);
    cr_assert_eq(irc_function_count(module), 1);
    cr_assert_eq(irc_message(c, irc_message_count(c) - 1)->line, 90);
    assert_contains(irc_error(c), "'oops'");
    assert_contains(irc_print(c, irc_lower(c, irc_function(module, 0)), IRC_SCRIPT),
                    "[T.int64(6)] = 1");
}

Test(modules, report_what_only_looks_like_a_kernel) {
    cr_assert_null(parse("@T.prim_func\nprint(1)\n", (IrcParseOptions){0}));
}

Test(modules, place_errors_where_the_user_has_them) {
    cr_assert_null(parse("> @T.prim_func\n> def f():\n>     oops()\n", (IrcParseOptions){0}));
    cr_assert_eq(irc_message(c, 0)->line, 3);
    cr_assert_null(parse("\n\n\xFF", (IrcParseOptions){0}));
    cr_assert_eq(irc_message(c, 0)->line, 3);
}

static const IrcModule *with_define(const char *define) {
    return parse(SIZED, (IrcParseOptions){.defines = &define, .define_count = 1});
}

Test(modules, take_defines) {
    assert_contains(irc_print(c, irc_function(with_define("n=7"), 0), IRC_SCRIPT), "(7, 4)");
    cr_assert_null(with_define("m=7"));
    assert_contains(irc_error(c), "'m'");
    cr_assert_null(with_define("n"));
    assert_contains(irc_error(c), "NAME=VALUE");
}

Test(modules, have_the_hashes_of_the_command) {
    const char *printed = run("irc hash -", MODULE).out;
    assert_contains(printed, test_sprintf("%s  M.step", irc_hash(c, find(MODULE, "step"))));
    const IrcFunction *caller = find(MODULE, "main");
    assert_contains(irc_hash(c, caller), "irc2:");
    assert_contains(printed, test_sprintf("%s  M.main", irc_hash(c, caller)));
    assert_lacks(printed, irc_hash(c, irc_lower(c, caller)));
}

static const IrcFunction *mapped(const IrcFunction *function, const char *buffer, const char *map) {
    irc_clear_messages(c);
    return irc_lower_with(c, function,
                          (IrcLowerOptions){&(IrcLayoutMap){buffer, map}, .map_count = 1});
}

Test(modules, are_lowered_through_a_map) {
    const IrcFunction *function = irc_function(with_define("n=7"), 0);
    assert_contains(irc_print(c, mapped(function, "A", "lambda i, j: (j, i)"), IRC_SCRIPT),
                    "[15] = 1");
    cr_assert_null(mapped(function, "B", "lambda i, j: (j, i)"));
    assert_contains(irc_error(c), "no buffer named 'B'");
    cr_assert_null(mapped(function, "A", "3"));
    assert_contains(irc_error(c), "expected a map");
    cr_assert_null(mapped(find(MODULE, "step"), "A", "lambda i, j: (j, i)"));
    assert_contains(irc_error(c), "'main'");
}

static const char *diff(const char *before, const char *after) {
    return irc_diff_text(c, before, strlen(before), after, strlen(after), NULL);
}

Test(modules, are_compared) {
    assert_text(diff(MODULE, irc_format_text(c, MODULE, strlen(MODULE), NULL)), "");
    assert_text(diff(SIZED, test_sprintf("%s    A[0, 0] = 2\n", SIZED)),
                "@@ before:6 after:6 @@ f\n+   6 |     A[0, 0] = 2\n");
    cr_assert_null(diff(SIZED, test_sprintf("\n%s    oops()\n", SIZED)));
    cr_assert_eq(irc_message(c, 0)->line, 7);
    cr_assert_null(diff("", SIZED));

    const IrcFunction *function = find(SIZED, "f");
    assert_text(irc_diff(c, function, find(SIZED, "f")), "");
    assert_contains(irc_diff(c, function, irc_lower(c, function)), "[T.int64(6)] = 1");
    cr_assert_null(irc_diff(c, NULL, function));
}
