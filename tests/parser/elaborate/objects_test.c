// Python's own operators and functions. Each expected value is what CPython gives;
// tests/differential/operators.py asks it for many more.
#include "tests/support/cases.h"

#define HEAD                                                                                       \
    "import functools, math, operator, tvm\n"                                                      \
    "@T.prim_func\ndef f(A: T.Buffer((8, 8), 'float16'), n: T.int32):"

// A call that irc only carries shows its arguments.
static void expect_values(const Case *cases, size_t count) {
    for (const Case *next = cases; next < cases + count; next++)
        expect_printed(HEAD, CASES({test_sprintf("T.shown(%s)", next->body),
                                    test_sprintf("T.shown(%s)", next->expected)}));
}

static void expect_all(const char *const *conditions, size_t count, const char *truth) {
    for (size_t i = 0; i < count; i++)
        expect_values(CASES({conditions[i], test_sprintf("T.bool(%s)", truth)}));
}

#define EXPECT_ALL(truth, ...)                                                                     \
    expect_all((const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})), truth)

Test(numbers, are_divided_as_in_python) {
    expect_values(CASES({"-7 // 2, -7 % 2, 7 % -2, 5 // -1", "-4, 1, -1, -5"},
                        {"1 // 0.1, -7.5 % 2", "T.float32(9.0), T.float32(0.5)"},
                        {"4.0 % -2, -0.0 // 1", "T.float32(-0.0), T.float32(-0.0)"},
                        {"1 / 4, 2 ** -1", "T.float32(0.25), T.float32(0.5)"},
                        {"divmod(-7, 2)", "(-4, 1)"}));
}

Test(numbers, keep_their_kinds) {
    expect_values(CASES({"+True, abs(True), True + True, ~True", "1, 1, 2, -2"},
                        {"True ^ True, True | 2, 6 & 3", "T.bool(False), 3, 2"},
                        {"0 << 100, -1 << 3, -8 >> 100", "0, -8, -1"},
                        {"abs(-0.0)", "T.float32(0.0)"},
                        {"round(2.5), round(3.5), int(-2.9), math.floor(-2.5)", "2, 4, -2, -3"},
                        {"float(' -1e3 '), float('7')", "T.float32(-1000.0), T.float32(7.0)"},
                        {"int(' -1_0'), math.gcd(-12, 18), (5).bit_length()", "-10, 6, 3"},
                        {"1if n is None else 2, 0.5if 0else 3", "2, 3"}));
}

Test(comparisons, that_hold) {
    EXPECT_ALL("True", "tuple(A.shape) == (8, 8)", "8 in tuple(A.shape)", "A.shape[0] in {4, 8}",
               "{} == {}", "{1: 2, 3: 4} == {3: 4, 1.0: 2}", "[n, 1] == [n, True]", "'b' in 'abc'",
               "3 in range(4)", "'a' not in {'b': 1}", "(1, 2) < (1, 2, 0)", "[2] > [1, 5]",
               "'a' <= 'b'", "A is A", "T.int8 is T.int8", "True or undefined", "all([1, 'a'])",
               "isinstance(True, int)", "A.dtype.startswith(('int', 'float'))");
}

Test(comparisons, that_do_not) {
    EXPECT_ALL("False", "A.shape == (8, 8)", "(1,) == [1]", "1 is True", "1 is 1.0", "[1] is [2]",
               "2 ** 53 + 1 == 2.0 ** 53", "{1: 2} == {1: 3}", "False and undefined",
               "2 < 1 < undefined", "[n] == [8]", "any([])", "isinstance(1, (str, tvm.tirx.Var))",
               "bool('')", "'float16'.endswith('32')");
}

Test(sequences, are_cut_and_joined) {
    expect_values(
        CASES({"(1, 2, 3, 4)[::-2], [1, 2, 3][slice(1, 9)], 'héj'[1:]", "(4, 2), [2, 3], \"éj\""},
              {"2 * 'ab' + str(None), '-'.join('xy'), f'{{{A.dtype}x{1 + 1}' '!'",
               "\"ababNone\", \"x-y\", \"{float16x2!\""},
              {"[(i, j) for i in range(3) if i for j in 'a']", "[(1, \"a\"), (2, \"a\")]"},
              {"*zip(reversed([1, 2]), map(abs, [-3, 4, 5])), *enumerate('a', 1)",
               "(2, 3), (1, 4), (1, \"a\")"},
              {"math.prod([2, 3]), functools.reduce(operator.mul, [2, n], 1)", "6, 2 * n"},
              {"max('a', 'b'), min([3, 2.5])", "\"b\", T.float32(2.5)"}));
}

Test(dictionaries, have_each_key_once) {
    expect_values(
        CASES({"len({1: 2, 1.0: 3}), *{1: 2, 1.0: 3}.items()", "1, (1, 3)"},
              {"dict([(1, 2)], a=3).get('a'), dict({1: 2}).get(5), {}.get(1, 7)", "3, None, 7"},
              {"*({k: 0 for k in 'ab'} | {'a': 1}).values()", "1, 0"}));
}

Test(answers, that_python_would_not_give_are_refused) {
    expect_refused(
        HEAD,
        CASES(
            {"T.shown(1 >> -1)", "negative count"}, {"T.shown(1 << 63)", "64 bits"},
            {"T.shown((-8) ** 0.5)", "among the floats"}, {"T.shown(1.5 & 1)", "cannot be applied"},
            {"T.shown(1000 is 1000)", "running Python"},
            {"T.shown(8 in A.shape)", "running Python"}, {"T.shown(n in (1, 2))", "running Python"},
            {"T.shown(tvm.other is None)", "running Python"},
            {"T.shown(tvm.other + 1)", "running Python"},
            {"T.shown(isinstance(n, tvm.tirx.Var))", "running Python"},
            {"T.shown(f'{0.5}')", "running Python"}, {"T.shown({1, 2})", "running Python"},
            {"T.shown('%d' % 1)", "running Python"}, {"T.shown({}[[1]])", "cannot be a key"},
            {"T.shown({}[1])", "has no key"}, {"T.shown(int('1.5'))", "no integer"},
            {"T.shown('a'[::0])", "cannot be 0"}, {"T.shown(math.log(0))", "no finite result"},
            {"z = zip([1], [2])\nT.shown(*z, *z)", "second use"}));
}

Test(keywords, may_have_dots) {
    expect_printed(HEAD, CASES({"T.shown(1, tl.phase=n)", NULL}));
    expect_refused(HEAD, CASES({"T.shown(A[0].x=n)", "expected a keyword"}));
}

Test(branches, past_the_limit_are_named) {
    expect_refused(HEAD,
                   CASES({test_sprintf("if n: pass\n%s", test_repeat("elif n: pass\n", 50000)),
                          "'elif' branches are nested more than"}));
}
