#include "tests/lower/gpu/judge.h"

// Each iteration runs `fill`, reads S[0, 3], and then leaves a value there for the next one.
static const char *lowered_with(const char *fill) {
    return lowered_for_threads(
        test_sprintf(KERNEL "    S = T.sblock_alloc_buffer((8, 8), \"int32\", scope=\"local\")\n"
                            "    " BOUND(t, 8, threadIdx.x) "        for i in range(4):\n"
                                                            "%s"
                                                            "            if i > 0:\n"
                                                            "                B[i, t] = S[0, 3]\n"
                                                            "            S[0, 3] = A[i, t]\n",
                     fill));
}

Test(carried, a_store_that_misses_part_of_its_box_keeps_the_buffer_outside) {
    static const char *const FILLS[] = {
        // Triangles.
        "            for j, k in T.grid(4, 4):\n"
        "                if k <= j:\n"
        "                    S[j, k] = A[j, k]\n",
        "            for j, k in T.grid(4, 4):\n"
        "                if j + k < 4:\n"
        "                    S[3 - j, k] = A[j, k]\n",
        "            for j in range(4):\n"
        "                for k in range(j + 1):\n"
        "                    S[j, k] = A[j, k]\n",
        // Diagonals.
        "            for j in range(8):\n"
        "                S[j, j] = A[j, 0]\n",
        "            for j in range(8):\n"
        "                S[j // 2, j % 4] = A[j, 0]\n",
        // Strides.
        "            S[0, T.ramp(0, 2, 4)] = T.broadcast(i, 4)\n",
        "            for k in range(0, 8, 2):\n"
        "                S[0, k] = A[0, k]\n",
        // Guards.
        "            if t < 4:\n"
        "                S[0, 3] = 1\n",
        "            if t == 0:\n"
        "                S[0, 3] = 1\n",
        "            for k in range(4):\n"
        "                if k < t:\n"
        "                    S[0, k] = 1\n",
        "            for r in range(t):\n"
        "                S[0, 3] = r\n",
        // Part of a match, and a T.init that never runs.
        "            with T.sblock(\"part\"):\n"
        "                V = T.match_buffer(S[0:4, 0:4], (4, 4), \"int32\", scope=\"local\")\n"
        "                V[0, 0] = 1\n",
        "            for r in range(2):\n"
        "                with T.sblock(\"late\"):\n"
        "                    v = T.axis.reduce(3, r + 1)\n"
        "                    with T.init():\n"
        "                        S[0, 3] = 0\n"
        "                    B[7, t] = v\n",
    };
    for (size_t i = 0; i < COUNT_OF(FILLS); i++)
        assert_contains(lowered_with(FILLS[i]), "as t:\n        S = T.alloc_local(");
}

Test(carried, a_store_that_reaches_what_is_read_lets_the_buffer_in) {
    static const char *const FILLS[] = {
        "            for j, k in T.grid(4, 4):\n"
        "                if j <= k:\n"
        "                    S[j, k] = A[j, k]\n",
        "            for j in range(16):\n"
        "                S[j // 4, j % 4] = j\n",
        "            S[0, T.ramp(1, 2, 4)] = T.broadcast(i, 4)\n",
        "            for k in range(1, 8, 2):\n"
        "                S[0, k] = A[0, k]\n",
        "            for r in range(2):\n"
        "                with T.sblock(\"sum\"):\n"
        "                    v = T.axis.reduce(2, r)\n"
        "                    with T.init():\n"
        "                        S[0, 3] = 0\n"
        "                    S[0, 3] = S[0, 3] + A[v, t]\n",
    };
    for (size_t i = 0; i < COUNT_OF(FILLS); i++)
        assert_contains(lowered_with(FILLS[i]),
                        "for i in range(4):\n            S = T.alloc_local(");
}

Test(carried, shared_memory_is_filled_only_by_the_threads_that_store) {
    static const char form[] =
        KERNEL "    S = T.sblock_alloc_buffer((16,), \"int32\", scope=\"shared\")\n"
               "    " BOUND(t, 8, threadIdx.x) "        for i in range(4):\n"
                                               "            if %s:\n"
                                               "                S[i + t] = A[i, t]\n"
                                               "            if i > 0:\n"
                                               "                B[i, t] = S[i + 3]\n";
    assert_contains(judge_lowering((Trial){.source = test_sprintf(form, "t % 4 < 3")}).text,
                    "S = T.alloc_shared((11,)");
    assert_contains(judge_lowering((Trial){.source = test_sprintf(form, "t % 4 != 2")}).text,
                    "S = T.alloc_shared((8,)");
}
