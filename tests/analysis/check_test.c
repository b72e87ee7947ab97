#include "analysis/check/check.h"
#include "tests/support/script.h"

#define MATRIX "X: T.Buffer((4, 4), \"int32\")"
#define VECTORS "A: T.Buffer((100,), \"int32\"), B: T.Buffer((100,), \"int32\")"
#define SIZED "A: T.Buffer((\"n\",), \"int32\")"

// One line for each finding.
static const char *findings_in(const char *decorator, const char *parameters, const char *body) {
    Writer out = {0};
    write_format(&out, "%s\ndef f(%s):\n    ", decorator, parameters);
    for (; *body; body++)
        write_string(&out, *body == '\n' ? "\n    " : test_sprintf("%c", *body));
    const Findings findings = check_function(test_context(), test_parse(test_take(&out)));
    for (size_t i = 0; i < findings.count; i++) {
        const Finding *finding = &findings.items[i];
        write_format(&out, "%s%s\n", finding->subject ? test_print_expr(finding->subject) : "",
                     finding->message);
    }
    return test_take(&out);
}

static const char *check(const char *parameters, const char *body) {
    return findings_in("@T.prim_func", parameters, body);
}

static const char *check_blocks(const char *parameters, const char *body) {
    return findings_in("@T.prim_func(s_tir=True)", parameters, body);
}

Test(check, judges_each_axis_and_not_the_flat_address) {
    assert_text(check(MATRIX, "for i, j in T.grid(3, 5):\n X[i, j] = 0"),
                "j = 4, but axis 1 of X has extent 4 (with i = 0)\n");
    assert_text(check(MATRIX, "for i, j in T.grid(4, 4):\n X[i, j] = X[i - 1, j]"),
                "i - 1 = -1, but axis 0 of X starts at 0 (with i = 0, j = 0)\n");
    assert_text(check(MATRIX, "X[0, 4] = 0"), "the index is 4, but axis 1 of X has extent 4\n");
    assert_text(check(MATRIX, "for i, j in T.grid(4, 4):\n X[i, j] = X[j, 3 - i]"), "");
}

Test(check, follows_starts_steps_and_empty_loops) {
    assert_text(check(VECTORS, "for i in range(1, 106, 7):\n A[i] = 0"), "");
    assert_text(check(VECTORS, "for i in range(1, 107, 7):\n A[i] = 0"),
                "i = 106, but axis 0 of A has extent 100\n");
    assert_text(check(VECTORS, "for i in range(0):\n A[100] = 0"), "");
    assert_text(check(VECTORS, "for i in range(100):\n for j in range(i + 1):\n  A[i - j] = 0"),
                "");
}

Test(check, finds_one_iteration_among_a_trillion) {
    assert_text(check(VECTORS, "for i, j in T.grid(1000000, 1000000):\n"
                               " if i == 765432 and j > 123455:\n"
                               "  A[j - 123357] = 0"),
                "j - 123357 = 100, but axis 0 of A has extent 100 (with i = 765432, j = 123457)\n");
    assert_text(check(VECTORS, "for i in range(1000000):\n A[i % 101] = 0"),
                "i % 101 = 100, but axis 0 of A has extent 100 (with i = 100)\n");
}

Test(check, respects_if_and_else) {
    const char *access = "A[i * 16 + j] = 0";
    assert_text(
        check(VECTORS,
              test_sprintf("for i, j in T.grid(7, 16):\n if i * 16 + j < 100:\n  %s", access)),
        "");
    assert_text(check(VECTORS, test_sprintf("for i, j in T.grid(7, 16):\n if i * 16 + j > 100:\n"
                                            "  B[0] = 0\n else:\n  %s",
                                            access)),
                "i * 16 + j = 100, but axis 0 of A has extent 100 (with i = 6, j = 4)\n");
}

Test(check, respects_if_then_else_and_and_but_not_select) {
    assert_text(check(VECTORS, "for i in range(100):\n B[i] = T.if_then_else(0 < i, A[i - 1], 0)"),
                "");
    assert_text(check(VECTORS, "for i in range(100):\n if 0 < i and A[i - 1] == 0:\n  B[i] = 0"),
                "");
    assert_text(check(VECTORS, "for i in range(100):\n B[i] = T.Select(0 < i, A[i - 1], 0)"),
                "i - 1 = -1, but axis 0 of A starts at 0 (with i = 0)\n");
}

static const char *block_where(const char *condition) {
    return check_blocks(VECTORS, test_sprintf("for i, j in T.grid(7, 16):\n"
                                              " with T.sblock(\"b\"):\n"
                                              "  v = T.axis.spatial(100, i * 16 + j)\n"
                                              "  T.where(%s)\n"
                                              "  A[v] = 0",
                                              condition));
}

Test(check, respects_where_and_not_the_declared_range_of_an_axis) {
    assert_text(block_where("i * 16 + j < 100"), "");
    assert_text(block_where("i * 16 + j <= 100"),
                "v = 100, but axis 0 of A has extent 100 (with i = 6, j = 4)\n");
}

Test(check, respects_break_continue_return_and_assert) {
    static const char *const exits[] = {"break", "continue", "return 0"};
    for (size_t i = 0; i < COUNT_OF(exits); i++) {
        assert_text(check(VECTORS, test_sprintf("for i in range(200):\n if i >= 100:\n  %s\n"
                                                " A[i] = 0",
                                                exits[i])),
                    "");
        assert_text(check(VECTORS, test_sprintf("for i in range(200):\n if i > 100:\n  %s\n"
                                                " A[i] = 0",
                                                exits[i])),
                    "i = 100, but axis 0 of A has extent 100\n");
    }
    assert_text(check(VECTORS, "for i in range(200):\n A[i] = 0\n if i == 50:\n  break"), "");
    assert_text(check(VECTORS, "for i in range(200):\n assert i < 100, \"no\"\n A[i] = 0"), "");
}

Test(check, has_no_witness_where_integer_data_decides) {
    assert_text(check(VECTORS, "for i in range(100):\n A[B[i] + 100] = 0"), "");
    assert_text(check(VECTORS, "for i in range(200):\n if i < B[0]:\n  A[i] = 0"), "");
    assert_text(check(VECTORS, "for i in range(200):\n if B[0] == i:\n  break\n A[i] = 0"), "");
    assert_text(check(VECTORS ", start: T.int32", "for i in range(100):\n A[start + i] = 0"), "");
    assert_text(check(MATRIX, "for i in range(5):\n X[X[0, 0] - 1, i] = 0"),
                "i = 4, but axis 1 of X has extent 4\n");
}

Test(check, chooses_floating_point_input_to_take_a_branch) {
    assert_contains(check(VECTORS ", F: T.Buffer((200,), \"float32\")",
                          "for i in range(200):\n if F[i] > 0:\n  A[i] = 0"),
                    "but axis 0 of A has extent 100");
}

Test(check, follows_scalars_and_counters) {
    assert_text(check(VECTORS, "for i, j in T.grid(7, 16):\n x = i * 16 + j\n A[x] = 0"),
                "x = 100, but axis 0 of A has extent 100 (with i = 6, j = 4)\n");
    assert_text(check(VECTORS, "k = 0\nwhile k <= 100:\n A[k] = 0\n k += 1"),
                "k = 100, but axis 0 of A has extent 100\n");
    assert_text(check(VECTORS, "k = 0\nfor i in range(60):\n A[k] = 0\n k += 2"),
                "k = 100, but axis 0 of A has extent 100 (with i = 50)\n");
    assert_text(check(VECTORS, "k = 200\nfor i in range(150):\n k -= 1\nA[k] = 0"), "");
    assert_text(
        check(VECTORS, "k = 200\nT.call_extern(\"int32\", \"g\", T.address_of(k))\nA[k] = 0"), "");
}

Test(check, gives_symbolic_sizes_values) {
    assert_text(check(SIZED, "n = T.int32()\nfor i in range(n):\n A[n - 1 - i] = 0"), "");
    assert_text(check(SIZED, "n = T.int32()\nfor i, j in T.grid((n + 31) // 32, 32):\n"
                             " A[i * 32 + j] = 0"),
                "i * 32 + j = 5, but axis 0 of A has extent 5 (with n = 5, j = 5)\n");
    assert_text(check(SIZED, "n = T.int32()\nassert n % 512 == 0, \"whole tiles\"\n"
                             "for i in range(512):\n A[i] = A[n]"),
                "n = 1024, but axis 0 of A has extent 1024 (with i = 0)\n");
}

Test(check, takes_threads_as_loops) {
    assert_text(check(VECTORS, "tx = T.launch_thread(\"threadIdx.x\", 128)\nA[tx] = 0"),
                "tx = 100, but axis 0 of A has extent 100\n");
    assert_text(check(VECTORS, "tx = T.thread_id([128])\nA[tx] = 0"),
                "tx = 100, but axis 0 of A has extent 100\n");
}

Test(check, looks_at_every_lane_that_a_predicate_allows) {
    assert_text(check(VECTORS, "for i in range(13):\n A[i * 8:i * 8 + 8] = T.Broadcast(0, 8)"),
                "T.Ramp(i * 8, 1, 8) reaches 100, but axis 0 of A has extent 100 (with i = 12)\n");
    assert_text(check(VECTORS, "for i in range(13):\n A.vstore([T.Ramp(i * 8, 1, 8)], "
                               "T.Broadcast(0, 8), predicate=T.Ramp(i * 8, 1, 8) < 100)"),
                "");
}

Test(check, allows_an_address_past_the_end) {
    assert_text(check(VECTORS, "T.call_extern(\"int32\", \"g\", T.address_of(A[100]))"), "");
}

Test(check, finds_overflow_in_an_index_a_binding_or_a_guard) {
    const char *huge = "A: T.Buffer((T.int64(4294967296),), \"int8\")";
    const char *overflow =
        "i * 65536 = 2147483648, which overflows int32 (with i = 32768, j = 0)\n";
    const char *loops = "for i, j in T.grid(65536, 65536):\n";
    assert_text(check(huge, test_sprintf("%s A[i * 65536 + j] = T.int8(0)", loops)), overflow);
    assert_text(check(huge, test_sprintf("%s x = i * 65536 + j\n A[x] = T.int8(0)", loops)),
                overflow);
    assert_text(check(huge, test_sprintf("%s if i * 65536 + j < 7:\n  A[j] = T.int8(0)", loops)),
                overflow);
    assert_text(
        check(huge, test_sprintf("%s A[T.Cast(\"int64\", i) * 65536 + j] = T.int8(0)", loops)), "");
}

Test(check, finds_a_view_past_its_storage) {
    assert_text(check(VECTORS, "V = T.decl_buffer((400,), \"int8\", data=A.data)"), "");
    assert_text(check(VECTORS, "V = T.decl_buffer((51,), \"int64\", data=A.data)"),
                "V needs 408 bytes of the storage of A, which has 400\n");
    assert_text(
        check(VECTORS, "V = T.decl_buffer((10, 10), \"int32\", data=A.data, strides=(11, 1))"),
        "V needs 436 bytes of the storage of A, which has 400\n");
    assert_text(check(VECTORS,
                      "for i in range(7):\n"
                      " V = T.decl_buffer((16,), \"int32\", data=A.data, elem_offset=i * 16)"),
                "V needs 448 bytes of the storage of A, which has 400 (with i = 6)\n");
    assert_text(check("p: T.handle(\"int32\")", "V = T.decl_buffer((999,), \"int32\", data=p)"),
                "");
}

Test(check, finds_a_region_past_its_buffer) {
    assert_text(check_blocks(VECTORS,
                             "for i in range(7):\n with T.sblock(\"b\"):\n"
                             "  M = T.match_buffer(A[i * 16:i * 16 + 16], (16,), \"int32\")\n"
                             "  M[0] = 0"),
                "the region covers 96:112, but axis 0 of A has extent 100 (with i = 6)\n");
}

Test(check, finds_two_written_elements_in_one_place) {
    const char *folded = "X: T.Buffer((4, 4), \"int32\", strides=(2, 1))";
    assert_text(check(folded, "for i, j in T.grid(4, 4):\n X[i, j] = 0"),
                "X[0, 2] and X[1, 0] are both written, and the strides put both at address 2 "
                "(with i = 1, j = 0)\n");
    assert_text(check(folded, "for i, j in T.grid(4, 2):\n X[i, j] = X[i, j + 2]"), "");
    assert_contains(check(folded, "X[1, 0] = 0\nX[0, 2] = 0"), "X[1, 0] and X[0, 2] are both");
    assert_contains(check("X: T.Buffer((4096, 4096), \"int32\", "
                          "layout=T.TileLayout(T.S[(4096, 4096):(1, 4095)]))",
                          "for i, j in T.grid(4096, 4096):\n X[i, j] = 0"),
                    "X[0, 1] and X[4095, 0] are both written, and the layout puts both at address "
                    "4095");
}

// Against brute force.

static int draw(uint64_t *state, int count) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (int)(*state >> 33) % count;
}

// (i * a + j * b + c) // d % m + e, over small loops, where no value is negative before the last.
typedef struct {
    int a, b, c, d, m, e;
} Formula;

static Formula draw_formula(uint64_t *state) {
    Formula formula = {.a = draw(state, 20)};
    formula.b = draw(state, 5);
    formula.c = draw(state, 9);
    formula.d = 1 + draw(state, 4);
    formula.m = 60 + draw(state, 60);
    formula.e = draw(state, 8) - 2;
    return formula;
}

static int value_of(Formula f, int i, int j) {
    return (i * f.a + j * f.b + f.c) / f.d % f.m + f.e;
}

static const char *text_of_formula(Formula f) {
    return test_sprintf("(i * %d + j * %d + %d) // %d %% %d + %d", f.a, f.b, f.c, f.d, f.m, f.e);
}

Test(check, reports_exactly_the_first_iteration_that_fails) {
    enum { ROUNDS = 400, ROWS = 24, COLUMNS = 17 };
    uint64_t state = 1;
    int faulty = 0;
    for (int round = 0; round < ROUNDS; round++, test_reset()) {
        const Formula guard = draw_formula(&state);
        const Formula index = draw_formula(&state);
        const int limit = draw(&state, 120);
        int step = 0;
        for (; step < ROWS * COLUMNS; step++) {
            const int value = value_of(index, step / COLUMNS, step % COLUMNS);
            if (value_of(guard, step / COLUMNS, step % COLUMNS) < limit &&
                (value < 0 || value > 99))
                break;
        }
        const char *body =
            test_sprintf("for i, j in T.grid(%d, %d):\n if %s < %d:\n  A[%s] = 0", ROWS, COLUMNS,
                         text_of_formula(guard), limit, text_of_formula(index));
        const char *found = check(VECTORS, body);
        const char *place = test_sprintf("(with i = %d, j = %d)", step / COLUMNS, step % COLUMNS);
        faulty += step < ROWS * COLUMNS;
        cr_assert(step < ROWS * COLUMNS ? strstr(found, place) != NULL : !*found, "%s\n%s\n%s",
                  body, place, found);
    }
    cr_assert(faulty > ROUNDS / 10 && faulty < ROUNDS * 9 / 10, "%d were faulty", faulty);
}
