#include "analysis/diff/diff.h"
#include "analysis/equality/equal.h"
#include "tests/support/random.h"
#include "tests/support/script.h"

#define PAIR "A: T.Buffer((8,), \"int32\"), B: T.Buffer((8,), \"int32\")"

static const Function *kernel(const char *parameters, const char *body) {
    return test_parse(test_sprintf("@T.prim_func\ndef f(%s):\n    %s\n", parameters, body));
}

static size_t differing_steps(const Function *a, const Function *b) {
    const Steps steps = diff_functions(test_context(), a, b, NULL);
    size_t count = 0;
    for (size_t i = 0; i < steps.count; i++)
        count += step_differs(steps.items[i]);
    return count;
}

// Equality and the hash must give the same answer.
static bool same(const Function *a, const Function *b) {
    const bool equal = functions_equal(test_context(), a, b);
    const StructuralHash first = function_hash(test_context(), a);
    const StructuralHash second = function_hash(test_context(), b);
    cr_assert_eq(strcmp(first.text, second.text) == 0, equal);
    cr_assert(equal || differing_steps(a, b) > 0);
    return equal;
}

static bool same_body(const char *a, const char *b) {
    return same(kernel(PAIR, a), kernel(PAIR, b));
}

Test(equal, ignores_names_and_spelling) {
    cr_assert(same(kernel(PAIR, "for i in T.serial(0, 8): B[i] += A[i]"),
                   kernel("X: T.Buffer([2 * 4], 'int32'), Y: T.Buffer(8, 'int32')",
                          "for k in range(8): Y[k] = Y[k] + X[k]  # a comment")));
}

Test(equal, tells_symbols_apart_by_where_they_are_defined) {
    cr_assert_not(same_body("A[0] = B[0]", "B[0] = A[0]"));
    cr_assert_not(
        same_body("for i, j in T.grid(8, 8): A[i] = j", "for j, i in T.grid(8, 8): A[i] = j"));
    cr_assert_not(same_body("n = T.int32(); A[n] = n", "n = T.int32(); m = T.int32(); A[n] = m"));
}

#define MATCH(stride)                                                                              \
    "\n    with T.sblock(''):"                                                                     \
    "\n        M = T.match_buffer(A[0:2], (2,), 'int32', strides=(" stride ",))"                   \
    "\n        M[0] = " stride

Test(equal, ends_what_a_match_binds_with_its_block) {
    cr_assert(same_body("s = T.int32()" MATCH("s") MATCH("s"),
                        "s = T.int32(); t = T.int32()" MATCH("s") MATCH("t")));
    cr_assert_not(same(kernel(PAIR ", s: T.int32", "t = T.int32()" MATCH("s") MATCH("s")),
                       kernel(PAIR ", s: T.int32", "t = T.int32()" MATCH("s") MATCH("t"))));
}

Test(equal, tells_constants_apart_by_dtype_and_by_bits) {
    cr_assert_not(same_body("A[0] = 1", "A[T.int64(0)] = 1"));
    cr_assert_not(same_body("T.evaluate(T.float32(0.0))", "T.evaluate(T.float32(-0.0))"));
    cr_assert(same_body("T.evaluate(T.float32('nan'))", "T.evaluate(T.float32('nan'))"));
}

Test(equal, sees_how_statements_are_nested) {
    cr_assert_not(same_body("if A[0] == 0:\n        A[1] = 1\n    A[2] = 2",
                            "if A[0] == 0:\n        A[1] = 1\n        A[2] = 2"));
}

Test(equal, sees_every_field_of_a_buffer) {
    static const char *const fields[] = {"",
                                         "dtype='int8'",
                                         "strides=(8, 1)",
                                         "elem_offset=4",
                                         "align=16",
                                         "scope='shared'",
                                         "offset_factor=4",
                                         "buffer_type='auto'",
                                         "layout=None",
                                         "axis_separators=[1]",
                                         "allocated_addr=16",
                                         "layout=T.TileLayout(T.S[(4, 8):(1, 4)])"};
    const Function *functions[COUNT_OF(fields)];
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        functions[i] = kernel("", test_sprintf("A = T.alloc_buffer((4, 8), %s)", fields[i]));
        for (size_t j = 0; j < i; j++)
            cr_expect_not(same(functions[i], functions[j]), "%s, %s", fields[i], fields[j]);
    }
}

Test(equal, agrees_with_the_hash_and_the_diff_on_random_functions) {
    for (uint64_t seed = 0; seed < 300; seed++, test_reset()) {
        const Function *function = random_function(test_context(), seed, 12);
        cr_assert(same(function, random_function(test_context(), seed, 12)));
        const Function *shorter = random_function(test_context(), seed, 6);
        cr_assert_eq(same(function, shorter),
                     strcmp(test_print(function), test_print(shorter)) == 0);
    }
}

// Caches keep these. If one changes, its scheme must.
Test(equal, keeps_the_hashes_of_its_scheme) {
    const Function *function = test_parse(test_read_file("examples/matmul.tir"));
    assert_text(function_hash(test_context(), function).text,
                "irc1:aaf18df519f45214aec386e6683d3683");
    function = test_parse(test_read_file("examples/swizzle.tir"));
    assert_text(function_hash(test_context(), function).text,
                "irc1:d13b87eb364fc17bb23305cacc53a80a");
}

Test(diff, shows_a_new_loop_and_not_the_loops_like_it) {
    const char *fill = "for i in range(8): A[i] = 1\n    ";
    const char *copy = "for i in range(8): B[i] = A[i]\n    ";
    const char *added = "for i in range(8): A[i] = 2\n    ";
    cr_assert_eq(differing_steps(kernel(PAIR, test_sprintf("%s%s", fill, copy)),
                                 kernel(PAIR, test_sprintf("%s%s%s", added, fill, copy))),
                 2);
}

Test(diff, shows_a_new_guard_and_not_what_it_holds) {
    cr_assert_eq(differing_steps(kernel(PAIR, "A[0] = 1; B[0] = 2"),
                                 kernel(PAIR, "if A[1] == 0: A[0] = 1; B[0] = 2")),
                 1);
}
