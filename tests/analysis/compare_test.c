// Planted faults: each result below is right, until one piece of its text is replaced.
#include "analysis/eval/compare.h"
#include "tests/support/script.h"

#define KERNEL "@T.prim_func(s_tir=True)\n"

static Comparison compare(const char *source, const char *result, Liberties liberties) {
    return compare_functions(test_context(), test_parse(source), test_parse(result), liberties);
}

typedef struct {
    const char *source, *result;
    Liberties liberties;
} Pair;

static void assert_caught(Pair pair, const char *right, const char *wrong, const char *message) {
    test_reset();
    cr_assert(compare(pair.source, pair.result, pair.liberties).same, "%s", test_messages());
    const char *at = strstr(pair.result, right);
    cr_assert_not_null(at, "%s is not in the result", right);
    const char *faulty =
        test_sprintf("%.*s%s%s", (int)(at - pair.result), pair.result, wrong, at + strlen(right));
    cr_assert_not(compare(pair.source, faulty, pair.liberties).same, "this went unseen:\n%s",
                  faulty);
    assert_contains(test_messages(), message);
}

static const Pair COLUMN_MAJOR = {
    KERNEL "def f(A: T.Buffer((4, 8), \"float32\")):\n"
           "    B = T.alloc_buffer((4, 8), strides=(1, 4))\n"
           "    for i, j in T.grid(4, 8):\n"
           "        B[i, j] = A[i, j]\n",
    .result = KERNEL "def f(A: T.Buffer((4, 8), \"float32\")):\n"
                     "    A_1 = A.view(32)\n"
                     "    B = T.alloc_buffer((32,))\n"
                     "    for i, j in T.grid(4, 8):\n"
                     "        B[j * 4 + i] = A_1[i * 8 + j]\n",
};

Test(compare, ignored_strides) {
    assert_caught(COLUMN_MAJOR, "B[j * 4 + i]", "B[i * 8 + j]",
                  "to element 4 of 'B', but the result");
}

Test(compare, wrong_load) {
    assert_caught(COLUMN_MAJOR, "A_1[i * 8 + j]", "A_1[j * 4 + i]", "the source writes");
}

Test(compare, short_allocation) {
    assert_caught(COLUMN_MAJOR, "T.alloc_buffer((32,))", "T.alloc_buffer((4,))",
                  "'B' needs bytes 0 to 128");
}

Test(compare, short_alias) {
    assert_caught(COLUMN_MAJOR, "A.view(32)", "A.view(31)", "index 31 where 'A_1' has extent 31");
}

Test(compare, missing_iteration) {
    assert_caught(COLUMN_MAJOR, "T.grid(4, 8)", "T.grid(3, 8)", "does nothing more");
}

Test(compare, wrong_swizzle) {
    const Pair pair = {
        KERNEL "def f(S: T.Buffer((8, 64), \"float32\", layout=T.ComposeLayout(3, 3, 3, "
               "T.TileLayout(T.S[512:1])))):\n"
               "    for i, j in T.grid(8, 64):\n"
               "        S[i, j] = T.float32(1)\n",
        .result = KERNEL "def f(S: T.Buffer((512,), \"float32\")):\n"
                         "    for i, j in T.grid(8, 64):\n"
                         "        S[i * 64 + T.bitwise_xor(j, i * 8)] = T.float32(1)\n",
    };
    assert_caught(pair, "i * 8)", "i % 4 * 8)", "(with i = 4, j = 0)");
}

Test(compare, truncation_for_floor) {
    const char *kernel = KERNEL "def f(A: T.Buffer((8,), \"float32\")):\n"
                                "    for j in range(8):\n"
                                "        A[(j - 5) // 2 + 3] = T.float32(1)\n";
    assert_caught((Pair){kernel, .result = kernel}, "(j - 5) // 2", "T.Div(j - 5, 2)",
                  "element 0 of 'A'");
}

Test(compare, wrap_in_32_bits) {
    const Pair pair = {
        KERNEL "def f(A: T.Buffer((65536, 65536), \"int8\")):\n"
               "    for i, j in T.grid(65536, 65536):\n"
               "        A[i, j] = T.int8(0)\n",
        .result = KERNEL "def f(A: T.Buffer((T.int64(4294967296),), \"int8\")):\n"
                         "    for i, j in T.grid(65536, 65536):\n"
                         "        A[T.Cast(\"int64\", i) * 65536 + j] = T.int8(0)\n",
    };
    assert_caught(pair, "T.Cast(\"int64\", i) * 65536", "T.Cast(\"int64\", i * 65536)",
                  "in 32 bits");
    test_reset();
    assert_contains(
        comparison_summary(test_context(), compare(pair.source, pair.result, pair.liberties)),
        "on the first, last and seeded iterations");
}

static const Pair REDUCTION = {
    KERNEL "def f(A: T.Buffer((6,), \"float32\"), B: T.Buffer((1,), \"float32\")):\n"
           "    for k in range(8):\n"
           "        with T.sblock(\"sum\"):\n"
           "            v = T.axis.reduce(6, k)\n"
           "            T.where(k < 6)\n"
           "            with T.init():\n"
           "                B[0] = T.float32(0)\n"
           "            B[0] = B[0] + A[v]\n",
    .result = KERNEL "def f(A: T.Buffer((6,), \"float32\"), B: T.Buffer((1,), \"float32\")):\n"
                     "    for k in range(8):\n"
                     "        if k < 6:\n"
                     "            if k == 0:\n"
                     "                B[0] = T.float32(0)\n"
                     "            B[0] = B[0] + A[k]\n",
};

Test(compare, init_on_every_iteration) {
    assert_caught(REDUCTION, "k == 0", "k >= 0", "but the result writes 0");
}

Test(compare, lost_predicate) {
    assert_caught(REDUCTION, "k < 6", "k < 7", "index 6 where 'A' has extent 6");
}

Test(compare, says_that_a_run_was_full) {
    assert_text(comparison_summary(test_context(),
                                   compare(REDUCTION.source, REDUCTION.result, (Liberties){0})),
                "in full (19 accesses)");
}

Test(compare, wrong_pointer_to_a_call) {
    const char *kernel = KERNEL "def f(A: T.Buffer((4, 8), \"float32\")):\n"
                                "    T.call_extern(\"int32\", \"g\", T.address_of(A[1, 0]))\n";
    assert_caught((Pair){kernel, .result = kernel}, "A[1, 0]", "A[0, 1]",
                  "the address of byte 32 of 'A'");
}

Test(compare, wrong_symbolic_stride) {
    const char *kernel =
        KERNEL "def f(n: T.int32, m: T.int32, A: T.Buffer((n * m + 99,), \"float32\")):\n"
               "    for i, j in T.grid(n, m):\n"
               "        A[i * m + j] = T.float32(1)\n";
    assert_caught((Pair){kernel, .result = kernel}, "i * m", "i * n", "the source writes");
}

Test(compare, wrong_groups_of_axes) {
    const Pair pair = {
        KERNEL "def f(A: T.Buffer((2, 3, 4), \"int32\", axis_separators=[2])):\n"
               "    A[1, 2, 3] = 1\n",
        .result = KERNEL
        "def f(A: T.Buffer((2, 3, 4), \"int32\", axis_separators=[2])):\n"
        "    V = T.decl_buffer((6, 4), \"int32\", data=A.data, axis_separators=[1]); V[5, 3] = 1\n",
    };
    assert_caught(pair, "(6, 4), \"int32\", data=A.data, axis_separators=[1]); V[5, 3]",
                  "(2, 12), \"int32\", data=A.data, axis_separators=[1]); V[1, 11]",
                  "groups of axes");
}

Test(compare, overwritten_live_value) {
    const Pair pair = {
        KERNEL "def f(A: T.Buffer((4,), \"float32\")):\n"
               "    B = T.alloc_buffer((4,))\n"
               "    C = T.alloc_buffer((4,))\n"
               "    B[0] = A[0]\n"
               "    C[0] = A[1]\n"
               "    A[2] = B[0]\n",
        KERNEL "def f(A: T.Buffer((4,), \"float32\")):\n"
               "    S = T.alloc_buffer((8,))\n"
               "    B = T.decl_buffer((4,), data=S.data)\n"
               "    C = T.decl_buffer((4,), data=T.address_of(S[4]))\n"
               "    B[0] = A[0]\n"
               "    C[0] = A[1]\n"
               "    A[2] = B[0]\n",
        {.shares_storage = true},
    };
    assert_caught(pair, "S[4]", "S[0]", "'C' has overwritten a live value of 'B'");
    assert_caught(pair, "S[4]", "S[5]", "'C' needs bytes 20 to 36");
}
