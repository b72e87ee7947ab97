#include "analysis/check/check.h"
#include "tests/support/script.h"

#define MATRIX "X: T.Buffer((4, 4), \"int32\")"
#define VECTORS "A: T.Buffer((100,), \"int32\"), B: T.Buffer((100,), \"int32\")"
#define SIZED "A: T.Buffer((\"n\",), \"int32\")"

static AccessCounts counts; // of the last check

// One line for each finding.
static const char *findings_in(const char *decorator, const char *parameters, const char *body) {
    Writer out = {0};
    write_format(&out, "%s\ndef f(%s):\n    ", decorator, parameters);
    for (; *body; body++)
        write_string(&out, *body == '\n' ? "\n    " : test_sprintf("%c", *body));
    const CheckReport report = check_function(test_context(), test_parse(test_take(&out)));
    const Findings findings = report.findings;
    counts = report.accesses;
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

Test(check, respects_if_then_else_and_select) {
    assert_text(check(VECTORS, "for i in range(100):\n B[i] = T.if_then_else(0 < i, A[i - 1], 0)"),
                "");
    assert_text(check(VECTORS, "for i in range(100):\n if 0 < i and A[i - 1] == 0:\n  B[i] = 0"),
                "");
    assert_text(check(VECTORS, "for i in range(100):\n B[i] = T.Select(0 < i, A[i - 1], 0)"), "");
    assert_text(check(VECTORS, "for i in range(100):\n B[i] = T.Select(0 < i, 0, A[i - 1])"),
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
    cr_assert(counts.proved == 1 && counts.skipped == 1);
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

Test(check, follows_a_counter_out_of_its_loop) {
    assert_text(
        check(VECTORS,
              "k = 0\nfor i in range(200):\n if i % 2 == 0:\n  continue\n k += 1\nA[k] = 0"),
        "k = 100, but axis 0 of A has extent 100\n");
    assert_text(check(VECTORS, "k = 0\nfor i, j in T.grid(11, 10):\n A[k] = 0\n k += 1"),
                "k = 100, but axis 0 of A has extent 100 (with i = 10, j = 0)\n");
    assert_text(check(VECTORS, "k = 1\nwhile k < 64:\n k *= 2\nA[k] = 0"), "");
    cr_assert_eq(counts.proved, 1);
}

Test(check, holds_the_kernel_to_the_least_size_that_it_states) {
    assert_text(check(SIZED, "n = T.int32()\nif n > 6:\n A[7] = 0"),
                "the index is 7, but axis 0 of A has extent 7 (with n = 7)\n");
    assert_text(check(SIZED, "n = T.int32()\nif n > 0:\n A[7] = 0"), "");
}

Test(check, gives_symbolic_sizes_values) {
    assert_text(check(SIZED, "n = T.int32()\nfor i in range(n):\n A[n - 1 - i] = 0"), "");
    assert_text(check(SIZED, "n = T.int32()\nfor i, j in T.grid((n + 31) // 32, 32):\n"
                             " A[i * 32 + j] = 0"),
                "i * 32 + j = 5, but axis 0 of A has extent 5 (with n = 5, j = 5)\n");
    assert_text(check(SIZED, "n = T.int32()\nassert n % 512 == 0, \"whole tiles\"\n"
                             "for i in range(512):\n A[i] = A[n]"),
                "n = 512, but axis 0 of A has extent 512 (with i = 0)\n");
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

static const char *through_view(const char *fields, const char *element) {
    return check(VECTORS, test_sprintf("for i in range(7):\n V = T.decl_buffer(%s, data=A.data)\n"
                                       " B[0] = T.Cast(\"int32\", V[%s])",
                                       fields, element));
}

Test(check, judges_a_view_by_its_accesses) {
    assert_text(through_view("(400,), \"int8\"", "i + 393"), "");
    assert_text(through_view("(999,), \"int64\"", "i + 43"), "");
    cr_assert_eq(counts.proved, 2);
    assert_text(through_view("(999,), \"int64\"", "i + 44"),
                "this element needs 408 bytes of the storage of A, which has 400 (with i = 6)\n");
    assert_contains(through_view("(10, 10), \"int32\", strides=(11, 1)", "9, i"), "404 bytes");
    assert_contains(through_view("(16,), \"int32\", elem_offset=i * 16", "15"), "448 bytes");
    assert_contains(through_view("(16,), \"int32\", elem_offset=-2", "i"), "starts 8 bytes before");
    assert_contains(
        through_view("(8, 8), \"int32\", layout=T.TileLayout(T.S[(8, 8):(1, 16)])", "i, i"),
        "412 bytes");
    assert_text(
        check("p: T.handle(\"int32\")", "V = T.decl_buffer((999,), \"int32\", data=p)\nV[998] = 0"),
        "");
    assert_contains(check(VECTORS, "p: T.let = T.address_of(A[90])\nV = T.decl_buffer((20,), "
                                   "\"int32\", data=p)\nV[10] = 0"),
                    "404 bytes");
    assert_contains(check(VECTORS, "V = T.decl_buffer((20,), \"int32\", "
                                   "data=T.ptr_byte_offset(A.data, 360, \"int32\"))\nV[10] = 0"),
                    "404 bytes");
}

static const char *pointer(const char *call, const char *offset, int extent, const char *rest) {
    return check(VECTORS, test_sprintf("for i in range(6):\n %s T.tvm_access_ptr(T.type_annotation("
                                       "\"int32\"), A.data, %s, %d, 2)%s)",
                                       call, offset, extent, rest));
}

Test(check, holds_a_pointer_to_its_extent) {
    assert_contains(check(VECTORS, "T.call_extern(\"int32\", \"g\", T.access_ptr(A[96], 8, 2))"),
                    "416 bytes");
    const char *clear = "T.call_extern(\"int32\", \"clear\",";
    assert_text(pointer(clear, "i * 16", 20, ""), "");
    assert_text(pointer(clear, "i * 16", 21, ", 21"),
                "the extent of this pointer needs 404 bytes of the storage of A, which has 400 "
                "(with i = 5)\n");
    assert_text(pointer(clear, "i + 60", 40, ", 10"), "");
    assert_contains(pointer(clear, "i + 70", 40, ", 10"), "404 bytes");
    assert_text(pointer("T.ptx_ldmatrix(False, 4, B.data,", "i + 60", 40, ""), "");
    cr_assert_eq(counts.skipped, 2);
}

#define TWO_SIZES                                                                                  \
    "A: T.Buffer((\"m\", \"n\"), \"int32\"), B: T.Buffer((\"n\", \"m\"), \"int32\"), C: "          \
    "T.Buffer((\"k\",), \"int32\")"

static const char *with_sizes(const char *body) {
    return check(TWO_SIZES, test_sprintf("m = T.int32()\nn = T.int32()\nk = T.int32()\n%s", body));
}

Test(check, finds_swapped_sizes) {
    assert_contains(with_sizes("for i, j in T.grid(m, n):\n B[i, j] = A[i, j]"),
                    "i = 5, but axis 0 of B has extent 5 (with ");
    assert_text(with_sizes("for i, j in T.grid(m, n):\n B[j, i] = A[i, j]"), "");
    cr_assert_eq(counts.proved, 2);
}

Test(check, finds_the_size_of_the_wrong_loop) {
    assert_contains(with_sizes("for i, j in T.grid(m, k):\n C[i] = 0"), "axis 0 of C has extent");
    assert_text(with_sizes("for i, j in T.grid(m, k):\n C[j] = 0"), "");
}

Test(check, finds_a_fixed_range_with_no_guard_against_a_size) {
    const char *launch = "n = T.int32()\ntx = T.launch_thread(\"threadIdx.x\", 128)\n";
    assert_text(check(SIZED, test_sprintf("%sA[tx] = 0", launch)),
                "tx = 5, but axis 0 of A has extent 5 (with n = 5)\n");
    assert_text(check(SIZED, test_sprintf("%sif tx < n:\n A[tx] = 0", launch)), "");
    assert_text(check(SIZED, test_sprintf("%sassert n >= 128, \"\"\nA[tx] = 0", launch)), "");
    cr_assert_eq(counts.proved, 1);
}

Test(check, takes_a_branch_on_a_running_maximum) {
    assert_contains(check(VECTORS, "best = B[0]\nfor i in range(100):\n if B[i] > best:\n"
                                   "  best = B[i]\n  A[i + 1] = 0"),
                    "i + 1 = 100, but");
    assert_text(check(VECTORS, "k = 0\nfor i in range(200):\n if k < B[0]:\n  A[i] = 0\n k += 1"),
                "");
}

Test(check, leaves_a_relation_between_sizes_to_the_caller) {
    assert_text(with_sizes("for i in range(64):\n C[i] = 0\nfor i in range(m):\n C[64 + i] = 0"),
                "");
    assert_text(with_sizes("for i in range(m):\n C[n + i] = 0"), "");
    cr_assert_eq(counts.skipped, 1);
    assert_text(with_sizes("for i in range(m):\n B[n - m + i, i] = 0"), "");
    assert_text(with_sizes("assert k == n + m, \"\"\nfor i in range(m):\n C[n + i] = 0"), "");
    cr_assert_eq(counts.proved, 1);
    assert_contains(with_sizes("assert k == n + m, \"\"\nfor i in range(m):\n C[n + i + 1] = 0"),
                    "has extent");
}

Test(check, takes_a_branch_on_a_size_a_scalar_or_data) {
    static const char *const conditions[] = {"s > 4",
                                             "s == -77",
                                             "s * 3 == 30003",
                                             "B[i] > i",
                                             "B[i] > 0",
                                             "B[i] == 7 or i < 3",
                                             "T.call_extern(\"int32\", \"ready\") != 0",
                                             "T.exp(F[i]) > 2",
                                             "n > 1000",
                                             "n < 3"};
    for (size_t i = 0; i < COUNT_OF(conditions); i++)
        assert_contains(
            check(VECTORS ", F: T.Buffer((\"n\",), \"float32\"), s: T.int32",
                  test_sprintf("n = T.int32()\nfor i in range(100):\n if %s:\n  A[i + 1] = 0",
                               conditions[i])),
            "i + 1 = 100, but");
}

static const char *under_flag(const char *value) {
    return check(
        VECTORS,
        test_sprintf("M = T.alloc_buffer((100,), \"int32\")\nfor i in range(100):\n M[i] = %s\n"
                     "for i in range(100):\n if M[i] > 0:\n  A[i + 1] = 0",
                     value));
}

Test(check, does_not_choose_what_the_kernel_computes) {
    assert_contains(under_flag("B[i] * 2"), "i + 1 = 100");
    assert_text(under_flag("99 - i"), "");
    cr_assert_eq(counts.skipped, 1);
    assert_text(
        check(VECTORS,
              "for i in range(100):\n ok = 0\n if i < 99:\n  ok = 1\n if ok == 1:\n  A[i + 1] = 0"),
        "");
    cr_assert_eq(counts.proved, 1);
}

Test(check, holds_the_kernel_to_its_own_bound_on_data) {
    assert_text(check(VECTORS, "for i in range(9):\n A[B[i] % 128] = 0"),
                "B[i] % 128 = 100, but axis 0 of A has extent 100 (with i = 0, B[0] = 100)\n");
    assert_contains(check(VECTORS, "A[T.min(B[0], 100)] = 0"), "= 100, but");
    assert_contains(check(VECTORS, "if B[0] <= 100:\n A[B[0]] = 0"), "B[0] = 100, but");
    assert_text(check(VECTORS, "if 0 <= B[0] and B[0] < 100:\n A[B[0]] = 0"), "");
    cr_assert_eq(counts.skipped, 0);
    assert_text(check(VECTORS ", U: T.Buffer((1,), \"uint8\")", "A[T.Cast(\"int32\", U[0])] = 0"),
                "");
    assert_contains(check(VECTORS, "for i in range(B[0]):\n A[i - 1] = 0"), "i - 1 = -1");
}

Test(check, goes_on_past_assertions_on_what_it_cannot_know) {
    assert_contains(
        check("p: T.handle, count: T.int32",
              "assert count == 3, \"\"\nassert not T.isnullptr(p), \"\"\n"
              "shape = T.decl_buffer((1,), \"int64\", data=T.tvm_struct_get(p, 0, 2, \"handle\"))\n"
              "n: T.let = T.Cast(\"int32\", shape[0])\n"
              "for i in range(4):\n assert T.tvm_struct_get(p, i, 5, \"int32\") == 1, \"\"\n"
              "A = T.decl_buffer((n,), \"int32\", data=p)\nfor i in range(n + 1):\n A[i] = 0"),
        "i = 5, but axis 0 of A has extent 5");
}

Test(check, goes_on_past_thousands_of_assertions) {
    Writer body = {0};
    for (int i = 0; i < 2000; i++)
        write_format(&body, "assert B[%d] != %d, \"\"\n", i % 100, i);
    write_string(&body, "for i in range(101):\n A[i] = 0");
    assert_text(check(VECTORS, test_take(&body)), "i = 100, but axis 0 of A has extent 100\n");
}

Test(check, follows_an_index_through_floating_point) {
    assert_contains(
        check(VECTORS ", F: T.Buffer((1,), \"float32\")", "A[T.Cast(\"int32\", F[0]) % 128] = 0"),
        "(with F[0] = 100)");
    assert_contains(
        check(VECTORS,
              "for i in range(8):\n A[T.Cast(\"int32\", T.pow(2.0, T.Cast(\"float32\", i)))] = 0"),
        "(with i = 7)");
    assert_contains(check(VECTORS, "for i in range(8):\n A[T.popcount(i) * 40] = 0"),
                    "(with i = 7)");
    const char *resize = "for i in range(100):\n B[i] = A[T.Cast(\"int32\", T.";
    assert_contains(
        check(VECTORS, test_sprintf("%sround(T.Cast(\"float32\", i) * 1.007))]", resize)),
        "(with i = 99)");
    assert_text(check(VECTORS, test_sprintf("%sfloor(T.Cast(\"float32\", i) * 1.007))]", resize)),
                "");
    cr_assert_eq(counts.proved, 2);
}

Test(check, gives_each_access_its_own_effort) {
    const char *body = "A[100] = 0";
    for (int i = 0; i < 12; i++)
        body = test_sprintf("for i, j in T.grid(30000, 30000):\n A[i * j - j * i + (i * j %% 7 - j "
                            "* i %% 7 + i * i %% 4 // 2) * 100] = 0\n%s",
                            body);
    assert_text(check(VECTORS, body), "the index is 100, but axis 0 of A has extent 100\n");
    cr_assert_eq(counts.searched, 12);
}

Test(check, knows_that_scope_ids_and_a_rebound_axis_are_one_thread) {
    assert_text(
        check(VECTORS, "tx = T.thread_id([128])\nwarp = T.warp_id([4])\nif warp < 3:\n A[tx] = 0"),
        "");
    assert_text(
        check(VECTORS,
              "x, y = T.thread_id([16, 8])\nlane = T.lane_id()\nif lane < 4:\n A[x * 25] = 0"),
        "");
    assert_text(
        check_blocks(VECTORS,
                     "for t in T.thread_binding(128, thread=\"threadIdx.x\"):\n if t < 100:\n"
                     "  for u in T.thread_binding(128, thread=\"threadIdx.x\"):\n   A[u] = 0"),
        "");
}

Test(check, finds_slips_in_names_blocks_and_layouts) {
    assert_text(check(VECTORS, "S = T.alloc_buffer((4,), scope=\"sharde\")"),
                "there is no scope 'sharde'; did you mean 'shared'?\n");
    assert_contains(check(VECTORS, "S = T.alloc_buffer((4,), scope=\"shared.dny\")"),
                    "'shared.dyn'?");
    static const char *const SCOPES[][2] = {{"wmma.matrixa", "'wmma.matrix_a'?"},
                                            {"local.fragmnet", "'local.fragment'?"},
                                            {"shared.dynamic", "'shared.dyn'?"}};
    for (size_t i = 0; i < COUNT_OF(SCOPES); i++)
        assert_contains(
            check(VECTORS, test_sprintf("S = T.alloc_buffer((4,), scope=\"%s\")", SCOPES[i][0])),
            SCOPES[i][1]);
    assert_text(check(VECTORS, "S = T.alloc_buffer((4,), scope=\"wmma.matrix_b\")"), "");
    assert_contains(check("p: T.handle(\"int32\", \"shraed\")", "T.evaluate(p)"), "'shared'?");
    assert_contains(check(VECTORS, "T.tvm_storage_sync(\"share\")"), "'shared'?");
    assert_text(check(VECTORS, "S = T.alloc_buffer((4,), scope=\"npu.weights\")"), "");
    assert_contains(check(VECTORS, "t = T.launch_thread(\"threadidx.x\", 4)\nA[t] = 0"),
                    "'threadIdx.x'?");
    assert_contains(
        check_blocks(VECTORS,
                     "for i in range(4):\n with T.sblock(\"b\"):\n  v = T.axis.spatial(4, i)\n"
                     "  with T.init():\n   A[0] = 0\n  A[0] += v"),
        "no reduction axis");
    assert_text(
        check(VECTORS, "S = T.alloc_buffer((16, 16), layout=T.TileLayout(T.S[(8, 16):(16, 1)]))"),
        "the layout of S places 128 elements, but its shape has 256\n");
    assert_contains(
        check("n: T.int32", "S = T.alloc_buffer((n, 16), layout=T.TileLayout(T.S[(n, 8):(8, 1)]))"),
        "fewer elements");
}

Test(check, allows_the_init_of_a_reduction_whose_unit_axis_was_dropped) {
    assert_text(
        check_blocks(VECTORS ", U: T.Buffer((4, 1), \"int32\")",
                     "for i in range(4):\n with T.sblock(\"b\"):\n  v = T.axis.spatial(4, i)\n"
                     "  with T.init():\n   A[v] = 0\n  A[v] += U[v, 0]"),
        "");
}

Test(check, lets_tilelang_clip_global_memory) {
    assert_text(check_blocks(VECTORS, "with T.sblock(\"tilelang_root\"):\n A[100] = 0"), "");
    cr_assert_eq(counts.skipped, 1);
    const char *copy =
        "S = T.alloc_shared((64,), \"int32\")\nT.copy(T.region(A[64], 1, 64), T.region(S[";
    assert_text(check(VECTORS, test_sprintf("%s0], 2, 64))", copy)), "");
    assert_text(check(VECTORS, test_sprintf("%s1], 2, 64))", copy)),
                "the region covers 1:65, but axis 0 of S has extent 64\n");
}

Test(check, finds_a_region_past_its_buffer) {
    assert_text(check_blocks(VECTORS,
                             "for i in range(7):\n with T.sblock(\"b\"):\n"
                             "  M = T.match_buffer(A[i * 16:i * 16 + 16], (16,), \"int32\")\n"
                             "  M[0] = 0"),
                "the region covers 96:112, but axis 0 of A has extent 100 (with i = 6)\n");
}

static const char *tile_pointer(const char *extent) {
    return check_blocks(
        "X: T.Buffer((8, 8), \"int32\")",
        test_sprintf(
            "for i, j in T.grid(2, 2):\n with T.sblock(\"b\"):\n"
            "  M = T.match_buffer(X[i * 4:i * 4 + 4, j * 4:j * 4 + 4], (4, 4), \"int32\", "
            "strides=(\"s\", \"t\"), offset_factor=1)\n"
            "  T.call_extern(\"int32\", \"g\", T.tvm_access_ptr(T.type_annotation(\"int32\"), "
            "M.data, M.elem_offset, M.strides[0] * %s, 2), M.strides[0])",
            extent));
}

Test(check, gives_a_match_the_offset_and_strides_of_its_region) {
    assert_text(tile_pointer("4"), "");
    cr_assert_eq(counts.proved, 2);
    assert_contains(tile_pointer("5"), "of the storage of X, which has 256 (with i = 1, j = 0)");
}

Test(check, runs_an_init_only_at_the_start_of_its_reduction) {
    const char *block = "for k in range(100):\n with T.sblock(\"b\"):\n  v = T.axis.reduce(100, "
                        "k)\n  with T.init():\n   A[v + ";
    assert_text(check_blocks(VECTORS, test_sprintf("%s99] = 0\n  A[0] += B[v]", block)), "");
    assert_contains(check_blocks(VECTORS, test_sprintf("%s100] = 0\n  A[0] += B[v]", block)),
                    "(with k = 0)");
}

Test(check, looks_inside_lets_shuffles_and_scopes) {
    assert_contains(check(VECTORS, "x = T.int32()\nB[0] = T.Let(A[x], where={x: 100})"), "x = 100");
    assert_contains(check(VECTORS, "B[0] = T.Shuffle([A[98:102]], [0])"), "reaches 100");
    assert_contains(check(VECTORS, "with T.hint(\"cold\"):\n A[100] = 0"), "the index is 100");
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

enum { ROUNDS = 400, ROWS = 24, COLUMNS = 17 };

// The first that passes the guard with an index from `min` to `max`.
static int first_step(Formula guard, int limit, Formula index, int min, int max) {
    int step = 0;
    for (; step < ROWS * COLUMNS; step++) {
        const int value = value_of(index, step / COLUMNS, step % COLUMNS);
        if (value_of(guard, step / COLUMNS, step % COLUMNS) < limit && value >= min && value <= max)
            break;
    }
    return step;
}

Test(check, reports_exactly_the_first_iteration_that_fails) {
    uint64_t state = 1;
    int faulty = 0;
    for (int round = 0; round < ROUNDS; round++, test_reset()) {
        const Formula guard = draw_formula(&state);
        const Formula index = draw_formula(&state);
        const int limit = draw(&state, 120);
        int step = first_step(guard, limit, index, INT32_MIN, -1);
        if (step == ROWS * COLUMNS)
            step = first_step(guard, limit, index, 100, INT32_MAX);
        const char *body =
            test_sprintf("for i, j in T.grid(%d, %d):\n if %s < %d:\n  A[%s] = 0", ROWS, COLUMNS,
                         text_of_formula(guard), limit, text_of_formula(index));
        const char *found = check(VECTORS, body);
        cr_assert_eq(counts.proved + counts.faulty, 1, "%s", body);
        const char *place = test_sprintf("(with i = %d, j = %d)", step / COLUMNS, step % COLUMNS);
        faulty += step < ROWS * COLUMNS;
        cr_assert(step < ROWS * COLUMNS ? strstr(found, place) != NULL : !*found, "%s\n%s\n%s",
                  body, place, found);
    }
    cr_assert(faulty > ROUNDS / 10 && faulty < ROUNDS * 9 / 10, "%d were faulty", faulty);
}
