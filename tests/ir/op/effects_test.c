#include "ir/op/effects.h"
#include "tests/support/cases.h"

static const Expr *call_of(const char *text) {
    static const char HEAD[] =
        "@T.prim_func\ndef f(A: T.Buffer((8, 8)), B: T.Buffer((8,)), P: T.Buffer((2,), 'handle'), "
        "p: T.handle, i: T.int32):";
    return test_parse(kernel_of(HEAD, text))->body.items[0]->value;
}

static void expect_uses(const char *text, const char *expected) {
    static const char LETTERS[] = {
        [ARGUMENT_VALUE] = '.',  [ARGUMENT_ADDRESS] = 'a', [ARGUMENT_CORNER] = 'c',
        [ARGUMENT_READ] = 'r',   [ARGUMENT_WRITTEN] = 'w', [ARGUMENT_UPDATED] = 'u',
        [ARGUMENT_ATOMIC] = 'x', [ARGUMENT_UNKNOWN] = '?'};
    const Expr *call = call_of(text);
    char found[32] = "";
    for (size_t i = 0; i < call->call.arguments.count; i++)
        found[i] = LETTERS[call_argument_use(call, i)];
    cr_expect_str_eq(found, expected, "%s: %s", text, found);
}

Test(effects, say_what_is_done_to_each_argument) {
    expect_uses("T.exp(B[0])", ".");
    expect_uses("T.address_of(B[0])", "a");
    expect_uses("T.atomic_add(T.address_of(B[0]), B[1])", "x.");
    expect_uses("T.tvm_load_matrix_sync(A.data, 16, 16, 16, 0, p, 16, 'row_major')", "w....r..");
    expect_uses("T.tvm_thread_allreduce(T.uint32(2), B[0], B[1], True, B[2], B[3], i)", "....ww.");
    expect_uses("T.handle_add_byte_offset(P[0], 4)", "..");
    expect_uses("T.address_of(P[0])", "a");
    expect_uses("T.tile.add(B, A[0, 0:8], 1.0)", "wr.");
    expect_uses("T.tile.exp(B)", "u");
    expect_uses("T.region(A[0, i], 1, 2, 2)", "c...");
    expect_uses("T.copy(T.region(A[0, 0], 1, 1, 8), T.region(B[0], 2, 8), eager=1)", "rw.");
    expect_uses("T.ptx_cp_async(p, T.access_ptr(B[0], 4, 1), 4)", "wr.");
    expect_uses("T.ptx_cp_async('float32', p, 0, B.data, 0, 4)", ".w.r..");
    expect_uses("T.ptx.cp_async('float32', p, 0, B.data, 0, 4)", ".w.r..");
    expect_uses("T.ptx.ldmatrix_legacy(False, 4, '.b16', p, 0, B.data, i)", "...w.r.");
    expect_uses("T.ptx.mma.legacy('m16n8k16', 'row', 'col', 'fp16', 'fp16', 'fp32', A.data, 0, "
                "B.data, 0, p, 0, False)",
                "......r.r.u..");
    expect_uses("T.call_extern('float32', 'tl::AllReduce<tl::SumOp, 64>::run', B[0], p)", "...u");
}

Test(effects, are_not_guessed) {
    expect_uses("T.call_extern('int32', 'g', B[0], B.data, i)", "...?.");
    expect_uses("T.vendor.spin(B[0], A[0:2, 0], i, out=B[1])", "??.?");
    expect_uses("T.atomic_add(P[0], B[1])", "?.");
    expect_uses("T.copy(A[0, 0], B[0])", "??");
    expect_uses("T.region(A[0, 0], 1, 2)", "?..");
    expect_uses("T.tvm_thread_allreduce(T.uint32(3), B[0], True, B[2], i)", ".?.?.");
}

Test(effects, say_who_makes_a_call_together) {
    cr_expect_eq(call_team(call_of("T.exp(B[0])")), TEAM_THREAD);
    cr_expect_eq(call_team(call_of("T.tvm_storage_sync('warp')")), TEAM_WARP);
    cr_expect_eq(call_team(call_of("T.tvm_storage_sync('shared.dyn')")), TEAM_BLOCK);
    cr_expect_eq(call_team(call_of("T.cuda.ballot_sync(-1, i)")), TEAM_WARP);
    cr_expect_eq(call_team(call_of("T.warp.zero(B)")), TEAM_WARP);
    cr_expect(call_is_barrier(call_of("T.cuda.cta_sync()")));
    cr_expect_not(call_is_barrier(call_of("T.tvm_thread_allreduce(1, B[0], True, B[1], i)")));
}

Test(effects, follow_an_address_to_its_base) {
    const Expr *shifted = call_of(
        "T.tvm_access_ptr('float32', T.handle_add_byte_offset(T.address_of(B[i]), 4), 0, 1, 1)");
    assert_text(test_print_expr(address_base(shifted)), "B[i]");
    cr_expect_eq(address_base(call_of("T.handle_add_byte_offset(p, 4)"))->kind, EXPR_VAR);
    cr_expect_null(address_base(call_of("T.handle_add_byte_offset(P[0], 4)")));
    cr_expect_null(address_base(call_of("T.exp(B[0])")));
}

Test(effects, read_a_box_as_a_region) {
    const Expr *box = call_of("T.region(A[2, i], 1, 3, 4)");
    assert_text(test_print_expr(expr_as_region(test_context(), box)), "A[2:5, i:i + 4]");
    cr_expect_null(expr_as_region(test_context(), call_of("T.exp(B[0])")));
}
