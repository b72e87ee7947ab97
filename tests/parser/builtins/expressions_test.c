// The functions that build, fold or stand for an expression.
#include "tests/support/cases.h"

static const char HEAD[] =
    "@T.prim_func\n"
    "def f(A: T.Buffer((16,), \"float32\"), B: T.Buffer((4, 8), \"int32\", strides=(9, 1)), p: "
    "T.handle, i: T.int32, u: T.uint8, x: T.float32, h: T.float16, v: T.float32x4):";

Test(expressions, fold_as_tvm_does) {
    expect_printed(HEAD,
                   CASES({"T.evaluate(T.abs(i))", "T.evaluate(T.Select(i >= 0, i, 0 - i))"},
                         {"T.evaluate(T.abs(T.int8(-3)))", "T.evaluate(T.int8(3))"},
                         {"T.evaluate(T.abs(u))", "T.evaluate(u)"},
                         {"T.evaluate(T.abs(x))", "T.fabs(x)"},
                         {"T.evaluate(T.abs(T.float32(-1.5)))", "T.evaluate(T.float32(1.5))"},
                         {"T.evaluate(T.floor(i))", "T.evaluate(i)"},
                         {"T.evaluate(T.round(T.float32(2.5)))", "T.evaluate(T.float32(2.0))"},
                         {"T.evaluate(T.ceil(x))", "T.ceil(x)"},
                         {"T.evaluate(T.isnan(h))", "T.isnan(T.Cast(\"float32\", h))"},
                         {"T.evaluate(T.isnan(i))", "T.evaluate(T.bool(False))"},
                         {"T.evaluate(T.isnan(T.float32(1)))", "T.evaluate(T.bool(False))"},
                         {"T.evaluate(T.isinf(x))",
                          "T.evaluate(T.fabs(x) == T.float32(\"inf\") and not T.isnan(x))"},
                         {"T.evaluate(T.isfinite(i))", "T.evaluate(T.bool(True))"},
                         {"T.evaluate(T.pow(x, 2))", "T.pow(x, T.float32(2.0))"},
                         {"T.evaluate(T.fmod(h, x))", "T.fmod(h, x)"},
                         {"T.evaluate(T.likely(i < 2))", "T.likely(i < 2)"},
                         {"T.evaluate(T.likely(T.bool(True)))", "T.evaluate(T.bool(True))"},
                         {"T.evaluate(T.min_value(\"int8\"))", "T.evaluate(T.int8(-128))"},
                         {"T.evaluate(T.max_value(\"float16\"))", "T.evaluate(T.float16(65504.0))"},
                         {"T.evaluate(T.infinity(\"float32\"))", "T.evaluate(T.float32(\"inf\"))"},
                         {"T.evaluate(T.cast(3, \"float16\"))", "T.evaluate(T.float16(3.0))"},
                         {"T.evaluate(T.reinterpret(\"int32\", i))", "T.evaluate(i)"},
                         {"T.evaluate(T.reinterpret(\"int32\", x))", "T.reinterpret(\"int32\", x)"},
                         {"T.evaluate(T.bitwise_not(i))", "T.bitwise_not(i)"},
                         {"T.evaluate(T.if_then_else(T.bool(True), i, 2))", "T.evaluate(i)"},
                         {"T.evaluate(T.FloorMod(x, x))", NULL}));
}

Test(expressions, build_nodes_as_they_are_written) {
    expect_printed(HEAD,
                   CASES({"T.evaluate(T.Add(i, 0))", NULL},
                         {"T.evaluate(T.Not(i < 1))", "T.evaluate(not i < 1)"},
                         {"T.evaluate(T.Shuffle([v, v], [0, 5]))", NULL},
                         {"T.evaluate(T.BufferLoad(A, [i]))", "T.evaluate(A[i])"},
                         {"T.evaluate(T.IntImm(\"int64\", 3))", "T.evaluate(T.int64(3))"},
                         {"T.evaluate(T.FloatImm(\"float16\", 0.5))", "T.evaluate(T.float16(0.5))"},
                         {"T.evaluate(T.float32(\"-inf\"))", NULL},
                         {"T.evaluate(i.astype(\"int8\"))", "T.evaluate(T.Cast(\"int8\", i))"},
                         {"t = T.int32()\n"
                          "T.evaluate(T.Let(t + t, where={t: i * 2}))",
                          NULL},
                         {"T.attr(T.index_map(lambda a, b: (b, a), inverse_index_map=lambda a, b: "
                          "(b, a), index_dtype=\"int32\"), \"map\", 0)\n"
                          "T.evaluate(i)",
                          NULL}));
    expect_refused(HEAD,
                   CASES({"T.evaluate(T.Let(i, where=3))", "a dictionary of one variable"},
                         {"T.evaluate(T.Let(i, where={1: 2}))", "a variable"},
                         {"T.evaluate(T.BufferLoad(i, [0]))", "a buffer"},
                         {"T.evaluate(T.float32(\"one\"))", "expected a number"},
                         {"T.evaluate(T.comm_reducer(lambda a, b: a, []))", "needs an identity"}));
}

Test(expressions, have_operands_that_fit) {
    expect_refused(HEAD,
                   CASES({"T.evaluate(T.int8(300))", "does not fit in int8"},
                         {"T.evaluate(T.float16(1e9))", "does not fit in float16"},
                         {"T.evaluate(T.And(x, x))", "needs a bool"},
                         {"T.evaluate(x << i)", "needs an integer"},
                         {"T.evaluate(T.Add(x, h))", "operands of one dtype"},
                         {"T.evaluate(T.Cast(\"int32\", v))", "cannot be cast"},
                         {"T.evaluate(T.Broadcast(v, 2))", "needs a scalar"},
                         {"T.evaluate(T.Broadcast(x, 1))", "needs from 2"},
                         {"T.evaluate(T.Shuffle([v, i], [0]))", "vectors of one dtype"},
                         {"T.evaluate(T.Select(x, i, i))", "must be a bool"},
                         {"T.evaluate(T.Select(i < 0, i, x))", "two values of one dtype"},
                         {"T.evaluate(T.Select(v < v, i, i))", "cannot choose between"},
                         {"T.evaluate(A[x])", "must be an integer"},
                         {"T.evaluate(B[T.Ramp(0, 1, 4), 0])", "only the last index"},
                         {"T.evaluate(A.vload([0], predicate=i))", "the predicate of this access"},
                         {"T.tile.zero(A[x:4])", "must be integers"}));
}

Test(expressions, ask_a_buffer) {
    expect_printed(
        HEAD,
        CASES({"T.evaluate(A.vload([i], \"float32x4\"))", "T.evaluate(A[i:i + 4])"},
              {"T.evaluate(B.ptr_to([1, i]))", "T.address_of(B[1, i])"},
              {"T.evaluate(B.access_ptr(\"rw\", offset=2))",
               "T.tvm_access_ptr(T.type_annotation(\"int32\"), B.data, 2, 34, 3)"},
              {"T.evaluate(B.elem_offset_of([1, i], inner=False))", "T.buffer_offset(B[1, i])"},
              {"T.evaluate(B.byte_offset_of([1, 2]))",
               "T.evaluate(T.buffer_offset(B[1, 2]) * 32 // 8)"},
              {"T.evaluate(B.strides[0] + B.shape[1] + B.elem_offset + B.byte_offset)",
               "T.evaluate(17)"},
              {"T.evaluate(T.Cast(A.dtype, i))", "T.evaluate(T.Cast(\"float32\", i))"},
              {"T.evaluate(T.Cast(x.dtype, i))", "T.evaluate(T.Cast(\"float32\", i))"},
              {"T.evaluate(T.call_extern(\"int32\", \"g\", A.scope()))",
               "T.call_extern(\"int32\", \"g\", \"global\")"},
              {"A.vstore([4], v)", "A[4:8] = v"}));
    expect_refused(HEAD, CASES({"T.evaluate(A.vload([0], \"int8\"))", "holds float32, not int8"},
                               {"T.evaluate(A.access_ptr(\"x\"))", "\"rw\""},
                               {"T.evaluate(A.shap[0])", "did you mean 'shape'"},
                               {"T.evaluate(A.vlod([0]))", "did you mean 'vload'"},
                               {"T.evaluate(T.Cast(T.vendor.f().dtype, i))", "cannot be taken"}));
}

Test(expressions, convert_the_arguments_of_intrinsics) {
    expect_printed(
        HEAD,
        CASES({"T.call_packed(\"g\", B, i)",
               "T.call_packed(\"g\", T.tvm_stack_make_array(B.data, T.tvm_stack_make_shape(4, 8), "
               "T.tvm_stack_make_shape(9, 1), 2, 0, 0), i)"},
              {"T.evaluate(T.address_of(A))", "T.address_of(A[0])"},
              {"T.evaluate(T.tvm_stack_alloca(\"shape\", 2))", "T.tvm_stack_alloca(\"shape\", 2)"},
              {"T.evaluate(T.ptr_byte_offset(p, 4, \"int8\"))",
               "T.ptr_byte_offset(p, 4, T.type_annotation(\"int8\"))"},
              {"T.evaluate(T.cuda.mov_sreg(64, \"clock64\"))", "T.cuda.mov_sreg(64, \"clock64\")"},
              {"T.evaluate(T.cuda.func_call(\"g\", i, source_code=\"\", return_type=\"int8\") + "
               "T.int8(1))",
               NULL},
              {"T.evaluate(T.cuda.warp_max(x))", "T.cuda.warp_reduce(x, \"max\", 32)"},
              {"T.evaluate(T.call_intrin(\"float32\", \"tirx.exp\", x))", "T.exp(x)"},
              {"T.tile.sum(A[0], A, axes=0, dispatch=\"fast\", b=1, a=2)",
               "T.tile.sum(A[0], A[0:16], [0], False, dispatch=\"fast\", a=2, b=1)"},
              {"T.tile.select(A, A, 0.0, lambda k: k < 3)",
               "T.tile.select(A[0:16], A[0:16], T.float32(0.0), lambda k: k < 3)"},
              {"T.cta.copy(A[0:8], A[8:16])", NULL}));
}
