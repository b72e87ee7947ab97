// What Python's own constructs mean in a kernel.
#include "tests/support/cases.h"

#define KERNEL                                                                                     \
    "@T.prim_func\n"                                                                               \
    "def f(A: T.Buffer((8,), 'int32'), F: T.Buffer((4, 4), 'float32'), n: T.int32, m: T.int32):"

Test(assignments, make_scalars_bindings_and_stores) {
    expect_printed(KERNEL,
                   CASES({"x = n + 1\nA[0] = x", "x: T.int32 = n + 1\nA[0] = x"},
                         {"x: T.let = n + 1\nA[0] = x", "x: T.let[T.int32] = n + 1\nA[0] = x"},
                         {"x = T.meta_var(n + 1)\nA[x] = x", "A[n + 1] = n + 1"},
                         {"A[0] += n", "A[0] = A[0] + n"}, {"A[0] //= 2", "A[0] = A[0] // 2"},
                         {"F[0, 0] = n", "F[0, 0] = T.Cast(\"float32\", n)"},
                         {"x, y = T.meta_var((n, m))\nA[x] = y", "A[n] = m"}));
}

Test(expressions, follow_python) {
    expect_printed(
        KERNEL,
        CASES({"A[0] = n if n < m else m", "A[0] = T.if_then_else(n < m, n, m)"},
              {"A[0] = n if True else m", "A[0] = n"},
              {"assert 0 <= n < m, 'range'",
               "assert 0 <= n and n < m, (\"RuntimeError\", [\"range\"])"},
              {"A[0] = -7 // 2 + 2 ** 5", "A[0] = 28"}, {"A[0] = (1, n, 3)[-2]", "A[0] = n"},
              {"A[0] = {'a': n, 'b': m}['b']", "A[0] = m"}, {"A[0] = len(F.shape)", "A[0] = 2"},
              {"F[*(n, m)] = F[m, n]", "F[n, m] = F[m, n]"},
              {"A[0] = sum([A[k] for k in range(1, 3)])", "A[0] = A[1] + A[2]"},
              {"A[0] = n & m >> 1", "A[0] = T.bitwise_and(n, T.shift_right(m, 1))"},
              {"A[0:4] = A[4:8]", NULL}));
}

Test(statements, keep_their_shape) {
    expect_printed(
        KERNEL, CASES({"if n < 0:\n    A[0] = 0\nelif m < 0:\n    A[0] = 1",
                       "if n < 0:\n    A[0] = 0\nelse:\n    if m < 0:\n        A[0] = 1"},
                      {"while A[0] < n:\n    A[0] = A[0] + 1", NULL},
                      {"for i in T.serial(4):\n    for j in range(0, 4):\n        A[i] = j",
                       "for i, j in T.grid(4, 4):\n    A[i] = j"},
                      {"for i in range(1, 8, 2):\n    A[i] = 0", NULL},
                      {"for n in range(4):\n    A[n] = 0", "for n_1 in range(4):\n    A[n_1] = 0"},
                      {"pass", "T.evaluate(0)"}));
}

Test(loops, count_in_the_known_part_of_a_bound) {
    expect_printed(KERNEL, CASES({"for i in range(T.elsewhere(), T.uint32(8), 2):\n    A[i] = 0",
                                  "for i in range(T.elsewhere(), T.elsewhere() + (T.uint32(8) - "
                                  "T.elsewhere()), T.uint32(2)):\n    A[i] = 0"}));
}

Test(loops, keep_a_narrow_counter) {
    expect_printed(KERNEL, CASES({"for i in T.serial(T.int8(4)):\n    A[i] = 0", NULL},
                                 {"for i in range(T.uint8(1), T.uint8(4)):\n    A[i] = 0", NULL}));
}

Test(ranges, of_one_element_read_back_the_same) {
    expect_printed(KERNEL, CASES({"B = T.alloc_buffer((T.int64(1), 4))\nT.consume(B[:, 0:2])",
                                  "B = T.alloc_buffer((T.int64(1), 4))\nT.consume(B[0, 0:2])"}));
}

#define LARGEST "T.Max(T.int64(-5), T.int64(9223372036854775807))"

Test(ranges, are_empty_from_a_bound_to_itself) {
    expect_printed(KERNEL,
                   CASES({"for i in range(" LARGEST ", " LARGEST "):\n    A[0] = 0", NULL}));
}

Test(ranges, may_end_at_an_unknown_call) {
    expect_printed(KERNEL, CASES({"T.consume(A[0:T.elsewhere()])", NULL}));
}

static const char WITH_HELPERS[] = "from tvm.script import tirx as S\n"
                                   "TILE = 4\n"
                                   "SHAPE = (TILE, 2 * TILE)\n"
                                   "@S.inline\n"
                                   "def put(B, index, value=7):\n"
                                   "    B[index] = value\n"
                                   "@S.inline\n"
                                   "def forever():\n"
                                   "    forever()\n"
                                   "@S.prim_func\n"
                                   "def f(A: S.Buffer((8,), 'int32')):";

Test(the_file, gives_constants_aliases_and_macros) {
    expect_printed(WITH_HELPERS,
                   CASES({"A[TILE] = SHAPE[1]", "A[4] = 8"},
                         {"put(A, 1)\nput(A, value=3, index=2)", "A[1] = 7\nA[2] = 3"},
                         {"TILE = S.meta_var(5)\nA[0] = TILE", "A[0] = 5"}));
}

Test(the_file, is_never_run) {
    expect_refused(WITH_HELPERS,
                   CASES({"A[0] = open('x')", "running Python"},
                         {"put(A)", "needs the argument 'index'"}, {"forever()", "limit"}));
}

Test(forks, have_their_loops_carried) {
    expect_printed(KERNEL, CASES({"for k in T.staged(4, depth=2):\n    A[k] = 0", NULL},
                                 {"for i, j in T.tiles(4, 4):\n    F[i, j] = F[j, i]", NULL}));
    expect_refused(KERNEL, CASES({"for k in T.seriall(4):\n    A[k] = 0", "did you mean"}));
}

Test(targets, take_a_star) {
    expect_printed(
        KERNEL, CASES({"i, *rest = T.meta_var((n, 1, m))\nF[*rest] = F[i, i]", "F[1, m] = F[n, n]"},
                      {"for *outer, j in T.grid(2, 2, 4):\n    F[outer[1], j] = F[0, 0]",
                       "for outer_0, outer_1, j in T.grid(2, 2, 4):\n"
                       "    F[outer_1, j] = F[0, 0]"}));
    expect_refused(KERNEL, CASES({"a, b, *c = T.meta_var((1,))", "2 names here, for 1 value"},
                                 {"*a, *b = T.meta_var((1, 2))", "cannot be assigned to"}));
}

Test(faults, get_one_error_each) {
    expect_refused(
        KERNEL, CASES({"A[0] = nn + 1", "3:12: error: 'nn' is not defined"},
                      {"for i in range(4):\n    A[i] = 0\nA[i] = 1", "outside its scope"},
                      {"for i in range(4):\n    i += 1", "cannot be assigned to"},
                      {"F[0] = 1.0", "'F' has 2 axes, and is given 1"}, {"A[1.5] = 0", "integer"},
                      {"A[0] = n / m", "ambiguous"}, {"A[0] = 1 // 0", "division by zero"},
                      {"A[0] = 2 ** 70", "64 bits"}, {"A[0:4] = A[0:2]", "lanes"},
                      {"x, y = T.meta_var((1, 2, 3))", "2 names here, for 3 values"},
                      {"A[0] = (1, 2)[2]", "there is no item 2"},
                      {"x = missing\nA[x] = x + 1", "'missing' is not defined"}));
}

Test(faults, include_the_type_of_an_unknown_call) {
    expect_refused(KERNEL, CASES({"A[0] = T.reinterpret(T.elsewhere().ty, n)", "not known"},
                                 {"A[0] = T.Cast(T.elsewhere().dtype, n)", "not known"}));
}

Test(faults, are_all_found_in_one_run) {
    assert_text(test_diagnose(kernel_of(KERNEL, "A[0] = first\nA[1] = 1\nA[2] = second")),
                "3:12: error: 'first' is not defined\n5:12: error: 'second' is not defined\n");
}

Test(limits, stop_an_expansion_that_explodes) {
    const char *doubling = test_repeat("x = T.meta_var(x + x)\n", 40);
    expect_refused(KERNEL, CASES({test_sprintf("x = T.meta_var(n)\n%sA[0] = x", doubling), "limit"},
                                 {"A[0] = sum([1 for k in range(10 ** 9)])", "limit"}));
}

#define SUM_IN_A_BLOCK                                                                             \
    "@T.prim_func\ndef f(A: T.Buffer((8,), 'int32')):\n"                                           \
    "    acc = 0\n    with T.block('b'):\n        acc = acc + A[1]\n    A[0] = acc\n"

Test(dialects, that_are_guessed_never_drop_an_assignment) {
    cr_assert(strstr(test_diagnose(SUM_IN_A_BLOCK), "5:9: error: this changes 'acc' since"));
}

Test(dialects, that_are_imported_warn_of_it) {
    cr_assert(strstr(test_diagnose("from tvm.script import tir as T\n" SUM_IN_A_BLOCK),
                     "6:9: warning: in dialect 0.23 this makes a new 'acc'"));
}
