// What compilers print in the middle of their work, and cannot read back themselves.
#include "tests/support/cases.h"

static const char HEAD[] = "@T.prim_func(s_tir=True)\ndef f(A: T.Buffer((16,), \"float32\")):";

Test(dumps, have_slices_that_run_backward) {
    expect_printed(HEAD, CASES({"A[0:4] = A[7:7 + -4:-1]", "A[0:4] = A[T.Ramp(7, -1, 4)]"},
                               {"A[0:4] = A[3:-1:-1]", "A[0:4] = A[T.Ramp(3, -1, 4)]"},
                               {"A[0:3] = A[9:4:-2]", "A[0:3] = A[T.Ramp(9, -2, 3)]"}));
    expect_refused(HEAD, CASES({"A[0:4] = A[3::-1]", "needs both its bounds"},
                               {"A[0:4] = A[0:4:-1]", "lanes, not -4"},
                               {"A[0:4] = A[0:4:0]", "cannot be 0"}));
}

Test(dumps, lose_the_axis_of_a_launch) {
    expect_printed(HEAD, CASES({"threadIdx_y_1 = T.int32()\n"
                                "T.launch_thread(threadIdx_y_1, 4)\n"
                                "A[threadIdx_y_1] = 0",
                                "threadIdx_y_1 = T.launch_thread(\"threadIdx.y\", 4)\n"
                                "A[threadIdx_y_1] = T.float32(0.0)"}));
    expect_refused(HEAD, CASES({"k = T.int32()\nT.launch_thread(k, 4)", "which thread axis 'k' is"},
                               {"for tx in range(4):\n    T.launch_thread(tx, 4)",
                                "which thread axis 'tx' is"}));
}

Test(dumps, launch_the_grid_in_order_inside_a_block) {
    const char *text = test_reprint(kernel_of(HEAD, "with T.sblock('root'):\n"
                                                    "    by, col = T.int32(), T.int32()\n"
                                                    "    T.launch_thread(by, 2)\n"
                                                    "    T.launch_thread(col, 8)\n"
                                                    "    A[by * 8 + col] = 0"));
    cr_expect(strstr(text, "by = T.launch_thread(\"blockIdx.x\", 2)"), "%s", text);
    cr_expect(strstr(text, "col = T.launch_thread(\"blockIdx.y\", 8)"), "%s", text);
}

Test(dumps, name_storage_before_they_allocate_it) {
    const char *source =
        kernel_of(HEAD, "with T.sblock('root'):\n"
                        "    x = T.Buffer((4,), scope='shared')\n"
                        "    wide = T.Buffer((2, 4), data=x.data, scope='shared')\n"
                        "    T.sblock_attr({'map': {x: 0, wide: 1}})\n"
                        "    with T.sblock('outer'):\n"
                        "        with T.sblock('first'):\n"
                        "            y = T.sblock_alloc_buffer((4,), data=x.data, scope='shared')\n"
                        "            y[0] = 1\n"
                        "        with T.sblock('second'):\n"
                        "            z = T.sblock_alloc_buffer((4,), data=x.data, scope='shared')\n"
                        "            A[0] = z[0] + wide[1, 3]");
    assert_text(test_diagnose(source), "");
    const Function *function = test_parse(source);
    const Block *outer = function->body.items[0]->block->body.items[0]->block;
    cr_assert_eq(outer->allocated.count, 1);
    const Buffer *storage = outer->allocated.items[0];
    cr_expect(text_is(storage->name, "wide"), "the largest owns the storage");
    cr_assert_eq(outer->body.count, 4);
    for (size_t i = 0; i < 2; i++) {
        cr_expect_eq(buffer_parent(outer->body.items[i]->definition.buffer), storage);
        cr_expect_eq(outer->body.items[2 + i]->block->allocated.count, 0);
    }
}

Test(dumps, allocate_a_pointer_or_an_allocation_again) {
    expect_printed(HEAD, CASES({"x = T.sblock_alloc_buffer((4, 2))\n"
                                "y = T.sblock_alloc_buffer((8,), 'int32', data=x.data)\n"
                                "y[0] = 1",
                                "# with T.sblock(\"root\"):\n"
                                "x = T.sblock_alloc_buffer((4, 2))\n"
                                "y = T.decl_buffer((8,), \"int32\", data=x.data)\n"
                                "y[0] = 1"}));
    const Function *function =
        test_parse(kernel_of(HEAD, "with T.sblock('root'):\n"
                                   "    p = T.handle('uint64', 'shared')\n"
                                   "    T.sblock_attr({'barrier_init': {p: [1]}})\n"
                                   "    b = T.sblock_alloc_buffer((2,), 'uint64', data=p)\n"
                                   "    b[0] = 1"));
    const Block *root = function->body.items[0]->block;
    cr_assert_eq(root->allocated.items[0]->origin, BUFFER_ALLOCATED);
    cr_expect(text_is(root->allocated.items[0]->scope, "shared"));
    cr_expect_eq(root->body.items[0]->store.target->access.buffer, root->allocated.items[0]);
    expect_refused(HEAD,
                   CASES({"x = T.sblock_alloc_buffer((4,), data=A.data)", "owns its storage"}));
}

Test(dumps, allocate_a_fragment_inside_its_attributes) {
    expect_printed(HEAD, CASES({"x = T.Buffer((8,), scope='wmma.accumulator')\n"
                                "with T.attr(x, 'fragment_layout', 'row_major'):\n"
                                "    T.attr(x, 'fragment_shape', '16, 16, 16')\n"
                                "    x = T.alloc_buffer((8,), scope='wmma.accumulator')\n"
                                "A[0] = x[0]",
                                "x = T.alloc_buffer((8,), scope=\"wmma.accumulator\")\n"
                                "with T.attr(x, \"fragment_layout\", \"row_major\"):\n"
                                "    T.attr(x, \"fragment_shape\", \"16, 16, 16\")\n"
                                "    T.evaluate(0)\n"
                                "A[0] = x[0]"}));
}
