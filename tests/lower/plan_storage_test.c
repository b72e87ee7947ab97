#include "tests/lower/lowered.h"
#include "tests/support/dice.h"

#define HEAD BLOCKS "def f(A: T.Buffer((16,), \"float32\"), n: T.int32):\n"
#define TWO "    B = T.alloc_buffer((16,))\n    C = T.alloc_buffer((16,))\n"

static Lowered planned(const char *source) {
    return lower_checked(source, (Lowering){.plan_storage = true});
}

static void assert_bytes(const char *source, int64_t before, int64_t after, int64_t least) {
    const Lowered result = planned(source);
    cr_assert_eq(result.lowering.storage.count, 1, "%s", result.text);
    const StorageReport report = result.lowering.storage.items[0];
    cr_assert(report.bytes_before == before && report.bytes_after == after &&
                  report.bytes_least == least,
              "%lld before, %lld after, least %lld in\n%s", (long long)report.bytes_before,
              (long long)report.bytes_after, (long long)report.bytes_least, result.text);
}

Test(plan_storage, a_chain_of_ten_takes_two_slots) {
    const char *source = HEAD;
    for (int i = 0; i < 10; i++)
        source = test_sprintf("%s    t%d = T.alloc_buffer((16,))\n", source, i);
    for (int i = 0; i <= 10; i++)
        source = test_sprintf("%s    for i in range(16):\n        %s[i] = %s[15 - i]\n", source,
                              i == 10 ? "A" : test_sprintf("t%d", i),
                              i == 0 ? "A" : test_sprintf("t%d", i - 1));
    assert_bytes(source, 640, 128, 128);
}

Test(plan_storage, a_value_carried_round_a_loop_stays_live) {
    assert_bytes(HEAD TWO "    for i in range(4):\n"
                          "        B[0] = B[0] + A[i]\n"
                          "        C[0] = A[i]\n"
                          "        A[i] = C[0]\n",
                 128, 128, 128);
}

Test(plan_storage, buffers_within_one_iteration_share) {
    assert_bytes(HEAD "    for i in range(4):\n"
                      "        B = T.alloc_buffer((16,))\n"
                      "        C = T.alloc_buffer((16,))\n"
                      "        B[0] = A[i]\n"
                      "        A[i] = B[0]\n"
                      "        C[0] = A[i]\n"
                      "        A[i] = C[0]\n",
                 128, 64, 64);
}

Test(plan_storage, an_escaped_address_lives_to_the_end_of_its_scope) {
    assert_bytes(HEAD TWO "    T.call_extern(\"int32\", \"keep\", T.address_of(B[2]))\n"
                          "    C[0] = A[0]\n",
                 128, 128, 128);
}

Test(plan_storage, a_view_keeps_its_parent_live) {
    assert_bytes(HEAD TWO "    V = B.view(4, 4)\n"
                          "    B[0] = A[0]\n"
                          "    C[0] = A[1]\n"
                          "    A[0] = V[0, 0]\n",
                 128, 128, 128);
}

Test(plan_storage, shared_memory_is_packed_and_not_reused) {
    assert_bytes(HEAD "    B = T.alloc_shared((4,))\n"
                      "    C = T.alloc_shared((4,), \"int8\")\n"
                      "    B[0] = A[0]\n"
                      "    C[0] = T.int8(1)\n",
                 20, 20, 20);
}

Test(plan_storage, nothing_leaves_a_parallel_loop) {
    assert_contains(planned(HEAD "    for i in T.parallel(4):\n"
                                 "        B = T.alloc_buffer((16,))\n"
                                 "        C = T.alloc_buffer((16,))\n"
                                 "        B[0] = A[i]\n"
                                 "        C[0] = B[0]\n")
                        .text,
                    "    for i in T.parallel(4):\n        storage = T.alloc_buffer((32,))\n");
}

Test(plan_storage, some_allocations_keep_their_own) {
    const Lowered result = planned(HEAD "    B = T.alloc_buffer((n,))\n"
                                        "    C = T.alloc_buffer((n,))\n"
                                        "    D = T.alloc_buffer((16,), scope=\"wmma.matrix_a\")\n"
                                        "    E = T.alloc_buffer((16,), scope=\"wmma.matrix_a\")\n"
                                        "    F = T.alloc_buffer((16,), allocated_addr=0)\n"
                                        "    G = T.alloc_buffer((16,), allocated_addr=64)\n");
    assert_lacks(result.text, "storage");
    cr_assert_eq(result.lowering.storage.count, 0);
    cr_assert_eq(result.lowering.unplanned.count, 6);
}

static void assert_kept(const char *body, const char *reason) {
    const Lowered result = planned(test_sprintf(HEAD TWO "%s", body));
    cr_assert_gt(result.lowering.unplanned.count, 0, "%s", result.text);
    assert_contains(result.lowering.unplanned.items[0], reason);
}

Test(plan_storage, says_why_an_allocation_is_left_alone) {
    assert_kept("    D = T.alloc_buffer((128,), \"int4\")\n", "'D' keeps its own, as the size of");
    assert_kept("    V = T.decl_buffer((4,), \"float32x3\", data=C.data)\n", "'C' keeps");
    assert_kept("    p: T.let = C.data\n", "where an offset cannot go");
    assert_kept("    T.unheard_of(C[3])\n", "may need its axes");
    assert_kept("    D = T.alloc_buffer((4,), annotations={\"tirx.volatile\": True})\n",
                "annotation");
    assert_kept("    D = T.alloc_buffer((4,), scope=\"local\")\n", "no other of its scope");
    assert_contains(planned(HEAD "    A[0] = A[1]\n").lowering.unplanned.items[0],
                    "allocates nothing");
}

Test(plan_storage, a_while_loop_carries_values_too) {
    assert_bytes(HEAD TWO "    while A[0] < 3:\n        B[0] = B[0] + A[1]\n        C[0] = A[2]\n  "
                          "      A[0] = C[0]\n",
                 128, 128, 128);
}

Test(plan_storage, only_a_pragma_lets_a_storage_outside_it_serve) {
    const char *inner = "        D = T.alloc_buffer((16,))\n        D[0] = A[0]\n";
    assert_bytes(test_sprintf(HEAD TWO "    with T.attr(0, \"pragma_x\", 1):\n%s", inner), 192, 64,
                 64);
    assert_kept(test_sprintf("    with T.attr(0, \"compute_scope\", 1):\n%s", inner), "'D' keeps");
    assert_kept(test_sprintf("    with T.hint(\"cold\"):\n%s", inner), "'D' keeps");
    assert_kept(test_sprintf("    if True:\n        t = T.thread_id([4])\n%s", inner), "'D' keeps");
}

Test(plan_storage, a_block_keeps_its_buffers) {
    Lowering lowering = {.context = test_context(), .plan_storage = true};
    const Function *source =
        test_parse(HEAD "    B = T.sblock_alloc_buffer((16,))\n    B[0] = A[0]\n");
    cr_assert_eq(lower_run_pass(&lowering, lower_find_pass(TEXT("plan-storage")), source), source);
    assert_contains(lowering.unplanned.items[0], "lower-blocks was left out");
}

Test(plan_storage, an_access_pointer_has_the_dtype_of_its_allocation) {
    assert_contains(
        planned(HEAD "    B = T.alloc_buffer((8,), \"float64\")\n    C = T.alloc_buffer((16,))\n"
                     "    T.call_extern(\"int32\", \"g\", B.data, C.access_ptr(\"r\", offset=2))\n")
            .text,
        "T.address_of(C[18])");
}

Test(plan_storage, never_needs_more_than_before) {
    assert_bytes(HEAD "    B = T.alloc_buffer((17,))\n    C = T.alloc_buffer((17,))\n"
                      "    B[0] = A[0]\n    C[0] = A[1]\n    A[0] = B[0] + C[0]\n",
                 136, 136, 136);
}

Test(plan_storage, offsets_go_into_indices_and_not_into_declared_pointers) {
    const char *text =
        planned(
            HEAD
            "    B = T.alloc_buffer((16,))\n"
            "    C = T.alloc_buffer((16,), annotations={\"buffer_data_alignment\": 64, "
            "\"buffer_allocated_addr\": []})\n"
            "    V = T.decl_buffer((64,), \"int8\", data=C.data)\n"
            "    B[0] = A[0]\n    V[1] = T.int8(1)\n"
            "    T.call_extern(\"int32\", \"g\", C.data, C.access_ptr(\"r\", offset=2), B.data)\n")
            .text;
    assert_contains(text, "V[65] = ");
    assert_contains(text, "T.address_of(C[16]), T.tvm_access_ptr(T.type_annotation(\"float32\"), "
                          "C.data, 18, 14, 1), B.data)");
    assert_lacks(text, "data=T.");
}

enum { MOST_VISIBLE = 64 };

typedef struct {
    Dice dice;
    Writer out;
    int made;
    struct Visible {
        int number, extent;
        const char *dtype;
    } visible[MOST_VISIBLE];
    int visible_count;
} Author;

static void allocate(Author *author, size_t depth) {
    static const char *const SCOPES[] = {"global", "global", "global", "local", "shared"};
    static const char *const DTYPES[] = {"float32", "float32", "float64", "float16"};
    const int extent = roll(&author->dice, 1, 40), number = author->made++;
    const char *dtype = PICK(&author->dice, DTYPES), *scope = PICK(&author->dice, SCOPES);
    write_format(&author->out, "b%d = T.alloc_buffer((%d,), \"%s\", scope=\"%s\", align=%d)\n",
                 number, extent, dtype, scope, 1 << roll(&author->dice, 0, 6));
    write_spaces(&author->out, 4 * depth);
    write_format(&author->out, "for i in range(%d):\n", extent);
    write_spaces(&author->out, 4 * depth + 4);
    write_format(&author->out, "b%d[i] = T.Cast(\"%s\", A[i %% 16])\n", number, dtype);
    author->visible[author->visible_count++] = (struct Visible){number, extent, dtype};
}

static void use(Author *author) {
    Dice *dice = &author->dice;
    const struct Visible to = author->visible[roll(dice, 0, author->visible_count - 1)];
    const struct Visible from = author->visible[roll(dice, 0, author->visible_count - 1)];
    const int index = roll(dice, 0, from.extent - 1);
    if (one_in(dice, 8))
        write_format(&author->out, "T.call_extern(\"int32\", \"keep\", T.address_of(b%d[%d]))\n",
                     from.number, index);
    else
        write_format(&author->out, "b%d[%d] = T.Cast(\"%s\", b%d[%d])\n", to.number,
                     roll(dice, 0, to.extent - 1), to.dtype, from.number, index);
}

static void write_body(Author *author, size_t depth) {
    static const char *const HEADS[] = {"for j in range(3):\n", "for j in range(2):\n",
                                        "if n % 2 == 0:\n", "for j in T.parallel(2):\n",
                                        "for j in T.thread_binding(2, thread=\"threadIdx.x\"):\n"};
    const int outer_count = author->visible_count;
    for (int count = roll(&author->dice, 2, depth == 1 ? 12 : 5); count > 0; count--) {
        write_spaces(&author->out, 4 * depth);
        const int kind = author->visible_count == 0 ? 0 : roll(&author->dice, 0, depth < 4 ? 4 : 3);
        if (kind < 2) {
            allocate(author, depth);
        } else if (kind < 4) {
            use(author);
        } else {
            const char *head = PICK(&author->dice, HEADS);
            write_string(&author->out, head);
            write_body(author, depth + 1);
            if (head[0] == 'i') {
                write_spaces(&author->out, 4 * depth);
                write_string(&author->out, "else:\n");
                write_body(author, depth + 1);
            }
        }
    }
    author->visible_count = outer_count;
}

Test(plan_storage, no_live_value_is_overwritten) {
    int64_t before = 0, after = 0;
    for (uint64_t seed = 0; seed < seed_count(600); seed++) {
        test_reset();
        Author author = {.dice = {seed, 0}};
        write_string(&author.out, HEAD);
        write_body(&author, 1);
        const Lowered result = planned(test_take(&author.out));
        cr_assert_gt(result.comparison.events, 0, "%s", result.text);
        for (size_t i = 0; i < result.lowering.storage.count; i++) {
            const StorageReport report = result.lowering.storage.items[i];
            cr_assert(report.bytes_least <= report.bytes_after &&
                          report.bytes_after <= report.bytes_before,
                      "%s", result.text);
            before += report.bytes_before;
            after += report.bytes_after;
        }
    }
    cr_assert_lt(after, before, "bytes were never reused");
}
