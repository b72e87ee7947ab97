// The verifier is given results that are wrong on purpose, which no pass would make.
#include "run/verify.h"
#include "tests/support/script.h"

static const Function *kernel(const char *size, const char *barrier, const char *store) {
    return test_parse(
        test_sprintf("@T.prim_func(s_tir=True)\n"
                     "def f(A: T.Buffer((8,), \"float32\"), B: T.Buffer((8,), \"float32\")):\n"
                     "    S = T.alloc_shared((%s,))\n"
                     "    t = T.launch_thread(\"threadIdx.x\", 8)\n"
                     "    S[t] = A[t]\n"
                     "    %s\n"
                     "    %s\n",
                     size, barrier, store));
}

#define SYNC "T.tvm_storage_sync(\"shared\")"
#define STORE "B[t] = S[7 - t]"

static Verification verify(const Function *result, Barriers barriers) {
    const VerifyRequest request = {.source.function = kernel("8", "T.evaluate(0)", STORE),
                                   .result = {.function = result, .barriers = barriers},
                                   .tolerance = USUAL_TOLERANCE};
    return verify_lowering(test_context(), &request);
}

static void assert_refused(const Function *result, const char *cause) {
    cr_assert_eq(verify(result, BARRIERS_EXPLICIT).outcome, VERIFY_FAILED);
    assert_contains(test_messages(), cause);
}

Test(verify, passes_a_right_result) {
    const Verification verification = verify(kernel("8", SYNC, STORE), BARRIERS_EXPLICIT);
    cr_assert_eq(verification.outcome, VERIFY_PASSED);
    assert_contains(verification.account, "32 elements agree exactly, over 4 sets");
    assert_text(test_messages(), "");
}

Test(verify, lets_a_partial_lowering_keep_implied_barriers) {
    cr_assert_eq(verify(kernel("8", "T.evaluate(0)", STORE), BARRIERS_AUTO).outcome, VERIFY_PASSED);
}

Test(verify, finds_a_missing_barrier) {
    assert_refused(kernel("8", "T.evaluate(0)", STORE), "race");
}

Test(verify, finds_a_short_allocation) {
    assert_refused(kernel("7", SYNC, STORE), "lowering gave 'f' a fault");
}

Test(verify, finds_a_wrong_value) {
    assert_refused(kernel("8", SYNC, "B[t] = S[t]"), "lowering changed what 'f' computes: B[");
}

Test(verify, finds_a_lost_store) {
    assert_refused(kernel("8", SYNC, "if t < 7: " STORE), "as nothing writes it");
}

Test(verify, finds_a_store_too_many) {
    assert_refused(kernel("8", SYNC, STORE "; A[t] = T.float32(0)"), "computes: A[0]");
}

Test(verify, does_not_pass_what_it_cannot_execute) {
    assert_refused(kernel("8", SYNC, "T.call_extern(\"int32\", \"odd\")"),
                   "as the result cannot be executed");
}
