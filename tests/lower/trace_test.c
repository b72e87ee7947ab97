// The oracle is given results that are wrong on purpose, which no pass would make.
#include "tests/lower/lowered.h"

static const Function *copying(const char *size, const char *store, const char *load) {
    return test_parse(test_sprintf(PLAIN "def f(A: T.Buffer((65536,), \"float32\")):\n"
                                         "    B = T.alloc_buffer((%s,))\n"
                                         "    for i in range(65536):\n"
                                         "        B[%s] = A[%s]\n",
                                   size, store, load));
}

static const char *difference(const Function *result) {
    const Lowering lowering = {.context = test_context()};
    const char *found = compare_traces(&lowering, copying("65536", "i", "i"), result).difference;
    return found ? found : "";
}

Test(trace, sees_a_wrong_address_a_short_extent_and_an_overflow) {
    assert_text(difference(copying("65536", "i // 8 * 8 + i % 8", "i")), "");
    assert_contains(difference(copying("65536", "65535 - i", "i")), "effect 0 was");
    assert_contains(difference(copying("65536", "i", "i // 2")), "effect 1 was");
    assert_contains(difference(copying("65535", "i", "i")), "leaves B");
    assert_contains(difference(copying("65536", "i * 65536 // 65536", "i")), "overflows");
}
