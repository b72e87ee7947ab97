#include "tests/lower/lowered.h"

Test(flatten_tuples, leaves_come_depth_first_in_signatures_and_calls) {
    const Function *source =
        test_parse("@I.ir_module\n"
                   "class Module:\n"
                   "    @T.prim_func\n"
                   "    def f(p: T.Tuple(T.Tuple(T.int32, T.handle), T.int32), q: T.int32):\n"
                   "        Module.f(((q, p[0][1]), p[1]), p[0][0])\n");
    Lowering lowering = {.context = test_context()};
    const Function *result = lower_function(&lowering, source);
    assert_contains(test_print(result),
                    "(p_0_0: T.int32, p_0_1: T.handle, p_1: T.int32, q: T.int32)");
    assert_contains(test_print(result), "f(q, p_0_1, p_1, p_0_0)");
    cr_assert_null(
        compare_traces(&(Lowering){.context = test_context()}, source, result).difference);
}

Test(flatten_tuples, a_buffer_in_a_tuple_gets_its_alias) {
    assert_contains(lowered(BLOCKS
                            "def f(p: T.Tuple(T.int32, T.Tuple(T.Buffer((2, 3), \"int32\")))):\n"
                            "    p[1][0][1, 2] = p[0]\n"),
                    "    p_1_0_1 = p_1_0.view(6)\n"
                    "    p_1_0_1[5] = p_0\n");
}
