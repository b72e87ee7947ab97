#include "api/irc.h"
#include "tests/support/fixture.h"

static const char SCALE[] = "@I.ir_module\n"
                            "class M:\n"
                            "    @T.prim_func\n"
                            "    def times(x: T.float32, k: T.float32) -> T.float32:\n"
                            "        return x * k\n"
                            "    @T.prim_func\n"
                            "    def main(a: T.handle, b: T.handle, k: T.float32):\n"
                            "        n = T.int32()\n"
                            "        A = T.match_buffer(a, (n, 3), 'float32')\n"
                            "        B = T.match_buffer(b, (3, n), 'float32')\n"
                            "        for i, j in T.grid(n, 2):\n"
                            "            B[j, i] = M.times(A[i, j], k)\n";

static const char REVERSE[] = "@T.prim_func(s_tir=True)\n"
                              "def main(A: T.Buffer((4,), 'int32')):\n"
                              "    S = T.alloc_buffer((4,), 'int32', scope='shared')\n"
                              "    t = T.launch_thread('threadIdx.x', 4)\n"
                              "    S[t] = A[t]\n"
                              "    A[t] = S[3 - t]\n";

static IrcContext *c;

static void set_up(void) {
    c = irc_context_new();
}

static void tear_down(void) {
    irc_context_free(c);
}

TestSuite(running, .init = set_up, .fini = tear_down);

static const IrcFunction *kernel(const char *text) {
    return irc_find_function(c, irc_parse(c, text, strlen(text), NULL), "main");
}

static const IrcFunction *with_body(const char *body) {
    return kernel(test_sprintf("@T.prim_func\ndef main(A: T.Buffer((2, 4), 'int32')):\n"
                               "    for i, j in T.grid(2, 4):\n        %s\n",
                               body));
}

static const IrcReport *run_on(const IrcFunction *function, IrcArgument argument) {
    irc_clear_messages(c);
    return irc_run(c, function, (IrcRunOptions){&argument, .argument_count = 1});
}

Test(running, writes_into_the_callers_arrays) {
    float a[2][3] = {{1, 2, 3}, {4, 5, 6}};
    float b[3][2] = {{0}, {0}, {7, 8}};
    const IrcArgument arguments[] = {{"A", a, "float32", (int64_t[]){2, 3}, .rank = 2},
                                     {"b", b, "float32", (int64_t[]){3, 2}, .rank = 2},
                                     {"k", .number = "0.5"}};
    const IrcReport *report =
        irc_run(c, kernel(SCALE), (IrcRunOptions){arguments, .argument_count = 3});
    cr_assert_not_null(report, "%s", irc_error(c));
    cr_assert_eq(report->finding_count, 0);
    assert_text(report->summary, "ran");
    assert_text(
        test_sprintf("%g %g %g %g %g %g", b[0][0], b[0][1], b[1][0], b[1][1], b[2][0], b[2][1]),
        "0.5 2 1 2.5 7 8");
}

Test(running, finds_a_race_where_barriers_are_explicit) {
    int32_t a[] = {1, 2, 3, 4};
    const IrcArgument argument = {"A", a, "int32", (int64_t[]){4}, .rank = 1};
    cr_assert_eq(run_on(kernel(REVERSE), argument)->finding_count, 0);
    cr_assert_arr_eq(a, ((int32_t[]){4, 3, 2, 1}), sizeof a);

    const IrcReport *report =
        irc_run(c, kernel(REVERSE), (IrcRunOptions){.barriers = IRC_BARRIERS_EXPLICIT, .jobs = 2});
    cr_assert_geq(report->finding_count, 1);
    assert_contains(report->messages[0].text, "race");
    cr_assert_eq(report->messages[0].line + report->messages[1].line, 5 + 6);
    assert_text(report->summary, "ran on 4 threads, with explicit barriers; made up A");
    cr_assert_eq(irc_message_count(c), 0);
}

Test(running, refuses_what_does_not_fit_and_changes_nothing) {
    int32_t a[8] = {0};
    const IrcFunction *fill = with_body("A[i, j] = 1");
    const int64_t shape[] = {2, 4};
    cr_assert_null(run_on(fill, (IrcArgument){"A", a, "float32", shape, .rank = 2}));
    assert_contains(irc_error(c), "float32");
    cr_assert_null(run_on(fill, (IrcArgument){"B", a, "int32", shape, .rank = 2}));
    assert_contains(irc_error(c), "'B'");
    cr_assert_null(run_on(fill, (IrcArgument){"A", a, "int32", (int64_t[]){-2, 4}, .rank = 2}));
    assert_contains(irc_error(c), "shape");
    cr_assert_null(run_on(fill, (IrcArgument){"A", a, "int32x2", shape, .rank = 2}));
    assert_contains(irc_error(c), "scalars");
    cr_assert_null(run_on(fill, (IrcArgument){"A", .number = "many"}));
    assert_contains(irc_error(c), "neither");
    cr_assert_null(run_on(with_body("A[i, j] = 1 + T.call_extern('int32', 'mystery')"),
                          (IrcArgument){"A", a, "int32", shape, .rank = 2}));
    assert_contains(irc_error(c), "mystery");
    cr_assert_arr_eq(a, (int32_t[8]){0}, sizeof a);
}

Test(running, checks_without_running) {
    const IrcReport *sound = irc_check(c, with_body("A[i, j] = 1"));
    cr_assert_eq(sound->finding_count, 0);
    const IrcReport *report = irc_check(c, with_body("A[i, j + 1] = 1"));
    cr_assert_eq(report->finding_count, 1);
    assert_contains(report->messages[0].text, "j + 1 = 4");
    cr_assert_eq(report->messages[0].line, 4);
    cr_assert_null(irc_check(c, NULL));
}

Test(running, verifies_only_what_it_compared) {
    const IrcFunction *source = with_body("A[i, j] = i * 4 + j");
    const IrcLayoutMap map = {"A", "lambda i, j: (j, i)"};
    const IrcFunction *moved = irc_lower_with(c, source, (IrcLowerOptions){&map, .map_count = 1});
    cr_assert_eq(irc_verify(c, source, irc_run_pass(c, moved, "plan-storage")), IRC_VERIFIED, "%s",
                 irc_error(c));
    assert_contains(irc_message(c, 0)->text, "verified 'main'");

    const IrcFunction *faulty = with_body("A[i, j + 1] = 1");
    cr_assert_eq(irc_verify(c, faulty, irc_lower(c, faulty)), IRC_UNDECIDED);
    cr_assert_null(irc_error(c));
    cr_assert_eq(irc_verify(c, source, with_body("A[i, j] = i + j")), IRC_NOT_VERIFIED);
    assert_contains(irc_error(c), "A[1, 0]");
}
