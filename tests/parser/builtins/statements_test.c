// The functions that make a statement, a scope, a loop, a block or a buffer.
#include "tests/support/cases.h"

static const char HEAD[] =
    "@T.prim_func(s_tir=True)\n"
    "def f(A: T.Buffer((16,), \"float32\"), B: T.Buffer((4, 8), \"int32\", strides=(9, 1)), p: "
    "T.handle, i: T.int32, u: T.uint8, x: T.float32, h: T.float16, v: T.float32x4):";

Test(statements, open_loops) {
    expect_printed(HEAD, CASES({"for k in T.serial(2, 8, step=2, unroll=4):\n"
                                "    A[k] = x",
                                "for k in T.serial(2, 8, unroll=4, step=2):\n"
                                "    A[k] = x"},
                               {"for k in T.serial(4, unroll=False, dtype=\"int64\"):\n"
                                "    A[k] = x",
                                "for k in T.serial(T.int64(4), unroll=False):\n"
                                "    A[k] = x"},
                               {"for k, l in T.grid((1, 3), 2):\n"
                                "    B[k, l] = i",
                                "for k in range(1, 4):\n"
                                "    for l in range(2):\n"
                                "        B[k, l] = i"},
                               {"for k in T.thread_binding(4, \"threadIdx.x\"):\n"
                                "    A[k] = x",
                                "for k in T.thread_binding(4, thread=\"threadIdx.x\"):\n"
                                "    A[k] = x"}));
    expect_refused(HEAD, CASES({"for k in T.serial(4, unroll=-1):\n"
                                "    A[0] = x",
                                "a positive integer"},
                               {"for k in T.serial(4, dtype=\"float32\"):\n"
                                "    A[0] = x",
                                "an integer dtype"},
                               {"for k in T.thread_binding(4):\n"
                                "    A[0] = x",
                                "needs a thread"},
                               {"for k in T.grid():\n"
                                "    A[0] = x",
                                "at least one extent"}));
}

Test(statements, open_scopes) {
    expect_printed(HEAD, CASES({"t = T.env_thread(\"threadIdx.x\")\n"
                                "T.launch_thread(t, 4)\n"
                                "A[t] = x",
                                "t = T.launch_thread(\"threadIdx.x\", 4)\n"
                                "A[t] = x"},
                               {"t = T.int32()\n"
                                "T.attr(T.iter_var(t, T.Range(0, 4), \"ThreadIndex\", "
                                "\"threadIdx.y\"), \"thread_extent\", 4)\n"
                                "A[t] = x",
                                "t = T.launch_thread(\"threadIdx.y\", 4)\n"
                                "A[t] = x"},
                               {"with T.hint(\"fast\", level=2):\n"
                                "    A[0] = x",
                                "T.hint(\"fast\", level=2)\n"
                                "A[0] = x"},
                               {"with T.attr({\"a\": 1, \"b\": 2}):\n"
                                "    A[0] = x",
                                "T.attr({\"a\": 1, \"b\": 2})\n"
                                "A[0] = x"},
                               {"with T.realize(A[0:16], \"global\"):\n"
                                "    A[0] = x",
                                NULL},
                               {"with T.allocate_const([1, 2], \"int32\", [2]) as c:\n"
                                "    T.evaluate(c)",
                                NULL}));
    expect_refused(HEAD, CASES({"T.attr(0, 1, 2)", "a string as the key"},
                               {"T.launch_thread(3, 4)", "a thread, such as"}));
}

Test(statements, are_simple) {
    expect_printed(
        HEAD, CASES({"y = T.bind(i + 1)\n"
                     "A[y] = x",
                     "y: T.let[T.int32] = i + 1\n"
                     "A[y] = x"},
                    {"T.buffer_store(A, x, [i])", "A[i] = x"},
                    {"T.Assert(i < 4, \"too large\", error_kind=\"ValueError\")",
                     "assert i < 4, (\"ValueError\", [\"too large\"])"},
                    {"T.static_assert(True)\n"
                     "A[0] = x",
                     "A[0] = x"},
                    {"T.func_attr({\"a\": {\"b\": 1}})\n"
                     "T.func_attr({\"a\": {\"c\": 2}})\n"
                     "A[0] = x",
                     "T.func_attr({\"a\": {\"b\": 1, \"c\": 2}})\n"
                     "A[0] = x"},
                    {"T.func_attr({\"target\": T.target(\"opencl\", host=\"c\")})\n"
                     "A[0] = x",
                     "T.func_attr({\"target\": T.target({\"host\": {\"keys\": [\"cpu\"], \"kind\": "
                     "\"c\", \"tag\": \"\"}, \"image_base_address_alignment\": 64, \"keys\": "
                     "[\"opencl\", \"gpu\"], \"kind\": \"opencl\", \"max_function_args\": 128, "
                     "\"max_num_threads\": 256, \"max_shared_memory_per_block\": 16384, "
                     "\"max_threads_per_block\": 256, \"tag\": \"\", \"texture_depth_limit\": "
                     "2048, \"texture_spatial_limit\": 16384, \"thread_warp_size\": 1})})\n"
                     "A[0] = x"}));
    expect_refused(HEAD, CASES({"T.static_assert(False)", "is false"},
                               {"T.buffer_store(i, x, [0])", "a buffer"},
                               {"T.bind(1, var=2)", "a variable"},
                               {"T.func_attr({\"a\": 1})\n"
                                "T.func_attr({\"a\": 2})",
                                "another value already"},
                               {"T.func_attr({\"t\": T.target(3)})", "a target, as a string"}));
}

Test(statements, keep_the_buffers_of_the_body_out_of_the_attributes) {
    expect_printed(HEAD,
                   CASES({"A[0] = x\nT.func_attr({'a': A})", "T.func_attr({\"a\": A})\nA[0] = x"}));
    expect_refused(
        HEAD, CASES({"V = T.Buffer((16,), data=A.data)\nT.func_attr({'a': V})", "cannot name 'V'"},
                    {"V = T.alloc_buffer((4,))\nT.func_attr({'a': [V[0]]})", "cannot name 'V'"}));
}

Test(statements, fill_in_a_block) {
    expect_printed(HEAD, CASES({"with T.sblock(\"b\"):\n"
                                "    k = T.axis.opaque((2, 6), i)\n"
                                "    C = T.match_buffer(A[k:k + 2])\n"
                                "    C[0] = x",
                                "# with T.sblock(\"root\"):\n"
                                "with T.sblock(\"b\"):\n"
                                "    k = T.axis.opaque((2, 6), i)\n"
                                "    T.reads()\n"
                                "    T.writes(A[k])\n"
                                "    C = T.match_buffer(A[k:k + 2], (2,))\n"
                                "    C[0] = x"}));
    expect_refused(HEAD, CASES({"T.where(i < 1)", "only in a block"},
                               {"C = T.match_buffer(A[0:4], (4,))", "only in a block"},
                               {"with T.sblock(\"b\"):\n"
                                "    T.where(i < 1)\n"
                                "    T.where(i < 2)",
                                "already"},
                               {"with T.sblock(\"b\"):\n"
                                "    T.reads()\n"
                                "    T.reads()",
                                "already"},
                               {"with T.sblock(\"b\"):\n"
                                "    k = T.axis.spatial(4)",
                                "needs a value"},
                               {"with T.sblock(\"b\"):\n"
                                "    k = T.axis.remap(\"S\", [i])",
                                "variables of loops"},
                               {"with T.sblock(\"b\"):\n"
                                "    k = T.axis.remap(\"SS\", [i])",
                                "2 kinds of axis"},
                               {"with T.sblock(\"b\"):\n"
                                "    if i < 1:\n"
                                "        k = T.axis.spatial(4, i)",
                                "directly in its block"},
                               {"with T.sblock(\"b\"):\n"
                                "    if i < 1:\n"
                                "        with T.init():\n"
                                "            A[0] = x",
                                "directly in its block"}));
}

Test(statements, make_buffers) {
    expect_printed(
        HEAD, CASES({"C = T.alloc_buffer((4,), \"int8\", \"shared\", {\"k\": True})\n"
                     "C[0] = 1",
                     "C = T.alloc_shared((4,), \"int8\", annotations={\"k\": T.bool(True)})\n"
                     "C[0] = T.int8(1)"},
                    {"q = T.allocate([8], \"int8\", \"local\")\n"
                     "C = T.decl_buffer((2, 4), \"int8\", data=q)\n"
                     "C[0, 0] = 1",
                     "C = T.alloc_local((2, 4), \"int8\")\n"
                     "C[0, 0] = T.int8(1)"},
                    {"s = T.decl_scalar(\"float32\", A.data, \"global\", elem_offset=3)\n"
                     "s = x",
                     "s = T.decl_scalar(T.float32, data=A.data, elem_offset=3, scope=\"global\")\n"
                     "s = x"},
                    {"C = T.match_buffer(p, (4,), \"int8\")\n"
                     "C[0] = 1",
                     "C[0] = T.int8(1)"}));
    expect_refused(HEAD, CASES({"C = T.decl_buffer((4,), scope=\"tmem\")", "needs allocated_addr"},
                               {"q = T.allocate([8], \"int8\", \"local\", False)", "no condition"},
                               {"C = T.match_buffer(p)", "needs a shape"},
                               {"C = T.match_buffer(i, (4,))", "not a T.handle parameter"}));
}
