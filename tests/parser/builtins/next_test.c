// The dialect after 0.27 is read as the program that 0.27 would spell differently.
#include "tests/support/cases.h"

static const char HEAD[] =
    "@T.function\ndef f(A: T.Tensor((4, 64), T.float32), p: T.Ptr(T.int32)):";

// The body, as it is printed.
static void expect_read(const char *body, const char *expected) {
    const char *text = test_reprint(kernel_of(HEAD, body));
    assert_text(strstr(text, "):\n") + 2, kernel_of("", expected));
}

Test(next, has_sizes_of_int32) {
    const ParameterList parameters =
        test_parse("@T.function\ndef f[n, m: T.int64](A: T.Tensor((n, m), T.int8, 'shared', 16)):\n"
                   "    A[0, 0] = 0\n")
            ->parameters;
    const Buffer *buffer = parameters.items[0].buffer;
    cr_expect(dtype_equal(buffer->shape.items[0]->dtype, INT32_DTYPE));
    cr_expect(dtype_equal(buffer->shape.items[1]->dtype, INT64_DTYPE));
    cr_expect(text_is(buffer->scope, "shared"));
    cr_expect_eq(buffer->alignment, 16);
}

Test(next, gives_tensors_their_type_as_an_argument) {
    expect_read("B = T.alloc_tensor(ty_args=[T.Tensor((8,), T.int8, scope='shared', "
                "data_alignment=16)])\n"
                "C = T.decl_tensor(p, ty_args=[T.Tensor((2,), T.int32)])\n"
                "T.tensor_store(C, [0], T.masked_load(C, 1, True))\n"
                "T.masked_store(B, 1, 2, C[0] < 3)",
                "B = T.alloc_shared((8,), \"int8\", align=16)\n"
                "C = T.decl_buffer((2,), \"int32\", data=p)\n"
                "C[0] = C.vload([1], predicate=T.bool(True))\n"
                "B.vstore([2], T.int8(1), predicate=C[0] < 3)");
    expect_refused(HEAD, CASES({"B = T.alloc_tensor(ty_args=[4])", "a list of one T.Tensor"},
                               {"T.masked_store(p, 1)", "a buffer, indices and a mask"}));
}

Test(next, says_the_type_of_a_call_last) {
    expect_read("A[0, 0] = T.call_extern('g', T.exp(A[0, 1], ty=T.float32), ty=T.float32)\n"
                "T.cuda.func_call('h', T.tensor_data_ptr(A), 'void h();')",
                "A[0, 0] = T.call_extern(\"float32\", \"g\", T.exp(A[0, 1]))\n"
                "T.cuda.func_call(\"h\", A.data, source_code=\"void h();\")");
    expect_refused(HEAD, CASES({"T.exp(A[0, 0], ty=T.int8)", "gives float32, not int8"}));
}

Test(next, launches_with_one_scope) {
    expect_read(
        "with T.device_entry(4, 1, 32, 2, 128, attrs={'cuda.launch_fields': ['grid.x', "
        "'grid.y', 'block.x', 'block.y', 'dynamic_smem_bytes'], 'cuda.kernel_attrs': {}}):\n"
        "    A[T.cuda.block_idx('x') + T.cuda.block_idx('y'), T.cuda.linear_thread_id()] "
        "= T.cuda.lane_id() + T.cuda.block_dim('y')",
        "T.attr({\"tirx.device_entry\": T.bool(True), \"cuda.dynamic_smem_bytes\": 128})\n"
        "bx = T.cta_id([4])\n"
        "tx, ty = T.thread_id([32, 2])\n"
        "lane_id = T.lane_id()\n"
        "A[T.Add(bx, 0), ty * 32 + tx] = T.Cast(\"float32\", lane_id + 2)");
    expect_read("with T.device_entry(launch=T.cuda.LaunchConfig(4, (64,), cluster=2)):\n"
                "    A[T.cuda.cluster_id('x'), T.cuda.cluster_cta_id('x')] = 0",
                "T.attr({\"tirx.device_entry\": T.bool(True)})\n"
                "bx = T.cta_id([4])\n"
                "tx = T.thread_id([64])\n"
                "cbx = T.cta_id_in_cluster([2])\n"
                "A[bx // 2, cbx] = T.float32(0.0)");
    expect_refused(HEAD, CASES({"T.device_entry(4, 64)", "has 2 values"},
                               {"T.device_entry(launch=3)", "a launch's settings"}));
}

Test(next, passes_a_reduction_its_reducer) {
    expect_read(
        "t = T.launch_thread('threadIdx.x', 64)\n"
        "T.gpu_thread_allreduce(T.Lambda([T.float32, T.float32], lambda a, b: (a + b,)), "
        "(T.float32(0),), (A[0, t],), True, (A[1, 0],), (t,))",
        "t = T.launch_thread(\"threadIdx.x\", 64)\n"
        "T.attr(T.comm_reducer(lambda a, b: a + b, [T.float32(0.0)]), \"reduce_scope\", 0)\n"
        "T.tvm_thread_allreduce(T.uint32(1), A[0, t], T.bool(True), A[1, 0], t)");
}

Test(next, has_scopes_for_what_were_attributes) {
    expect_read("with T.device_context(2, 0):\n"
                "    with T.compute_scope('g'):\n"
                "        T.gpu_storage_sync('shared')",
                "T.attr(\"default\", \"device_id\", 0)\n"
                "T.attr(\"default\", \"device_type\", 2)\n"
                "T.attr({\"compute_scope\": \"g\"})\n"
                "T.tvm_storage_sync(\"shared\", T.bool(False), -1)");
}
