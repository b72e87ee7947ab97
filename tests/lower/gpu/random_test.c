#include "tests/lower/gpu/judge.h"
#include "tests/lower/gpu/schedule.h"
#include "tests/support/dice.h"

typedef struct {
    int kernels, clean_sources, barriers, needless, allreduces;
} Tally;

static void count(Tally *tally, Judgement judgement) {
    tally->kernels += judgement.text != NULL;
    tally->clean_sources += judgement.source_is_clean;
    tally->barriers += judgement.barriers;
    tally->needless += judgement.needless;
    tally->allreduces += judgement.text && strstr(judgement.text, "allreduce");
}

static void report(const char *what, Tally tally) {
    cr_log_info("%d %s: %d with an allreduce; %d barriers, of which %d were not shown to be needed",
                tally.kernels, what, tally.allreduces, tally.barriers, tally.needless);
}

// IRC_SEEDS=20000 asks for the long run. A barrier between threads that all store the same value is
// not shown to be needed.
Test(random_threads, schedules_compute_what_the_plain_kernel_does) {
    Tally tally = {0};
    for (uint64_t seed = 0; seed < seed_count(300); seed++) {
        test_reset();
        const ScheduledKernel kernel = random_schedule(seed);
        count(&tally, judge_lowering((Trial){kernel.scheduled, kernel.plain, .size = kernel.rows}));
    }
    report("schedules", tally);
    cr_assert_gt(tally.allreduces, tally.kernels / 10);
    cr_assert_gt(tally.barriers, tally.kernels / 2);
    cr_assert_lt(tally.needless, tally.barriers / 20);
    cr_assert_gt(tally.clean_sources, tally.kernels * 9 / 10);
}

// What follows writes kernels as people do by hand: statements on shared and global memory, under
// loops and conditions, with no barrier. Both buffers have 16 elements, and there are 8 threads.

static const char *random_index(Dice *dice, int loops, bool is_stored) {
    static const char *const ONE_TO_ONE[] = {"t",
                                             "t + 8",
                                             "7 - t",
                                             "t * 2",
                                             "t * 2 + 1",
                                             "(t + %s) %% 8",
                                             "(t * 3 + %s) %% 16",
                                             "t + %s %% 2 * 8",
                                             "t %% 4 * 2 + t // 4 + %s"};
    static const char *const ANY[] = {"t // 2", "%s", "t %% 4 + 8", "A[t] + %s",
                                      "T.min(t + %s, 9)"};
    const char *form = is_stored || !one_in(dice, 3) ? PICK(dice, ONE_TO_ONE) : PICK(dice, ANY);
    const int loop = roll(dice, 0, loops);
    const char *shift =
        loop < loops ? test_sprintf("i%d", loop) : test_sprintf("%d", roll(dice, 0, 3));
    const char *index = "";
    for (; *form; form += *form == '%' ? 2 : 1)
        index = *form != '%' ? test_sprintf("%s%c", index, *form)
                             : test_sprintf("%s%s", index, form[1] == 's' ? shift : "%");
    return index;
}

static const char *random_element(Dice *dice, int loops, bool is_stored) {
    static const char *const BUFFERS[] = {"S", "S", "R", "G"};
    if (one_in(dice, 5))
        return "own[0]";
    const char *buffer = PICK(dice, BUFFERS);
    return test_sprintf("%s[%s]", buffer, random_index(dice, loops, is_stored));
}

static const char *random_condition(Dice *dice, int loops) {
    static const char *const CONDITIONS[] = {"t < 4", "t == 0", "t != 3", "t % 2 == 0",
                                             "n > 2", "n > 9",  "t >= n", "x < 2 and y == 1"};
    if (one_in(dice, 4))
        return test_sprintf("%s %% 2 == 0", random_element(dice, loops, false));
    return loops > 0 && one_in(dice, 3) ? test_sprintf("i%d == 1", loops - 1)
                                        : PICK(dice, CONDITIONS);
}

static void write_body(Dice *dice, Writer *out, int depth, int loops) {
    static const char *const LOOPS[] = {"range(2)", "range(3)", "T.unroll(4)", "range(n - 2)",
                                        "range(n - 5)"};
    for (int count = roll(dice, 1, 3); count > 0; count--) {
        const int kind = depth < 5 ? roll(dice, 0, 9) : 0;
        const char *indent = test_repeat("    ", (size_t)depth);
        if (kind >= 8) {
            write_format(out, "%sfor i%d in %s:\n", indent, loops, PICK(dice, LOOPS));
            write_body(dice, out, depth + 1, loops + 1);
        } else if (kind >= 6) {
            write_format(out, "%sif %s:\n", indent, random_condition(dice, loops));
            write_body(dice, out, depth + 1, loops);
            if (one_in(dice, 2))
                continue;
            write_format(out, "%selse:\n", indent);
            write_body(dice, out, depth + 1, loops);
        } else {
            write_format(out, "%sgot: T.let[T.int32] = %s\n", indent,
                         random_element(dice, loops, false));
            write_format(out, "%s%s = ", indent, random_element(dice, loops, true));
            write_format(out, "(got * 3 + %s + 1) %% 1009\n", random_element(dice, loops, false));
        }
    }
}

static const char *random_handwritten(uint64_t seed) {
    Dice dice = {seed, 0};
    Writer out = {0};
    write_string(&out, "@T.prim_func(s_tir=True)\n"
                       "def main(n: T.int32, A: T.Buffer((8,), \"int32\"), G: T.Buffer((16,), "
                       "\"int32\"), D: T.Buffer((8,), \"int32\")):\n"
                       "    y = T.launch_thread(\"threadIdx.y\", 2)\n"
                       "    with T.launch_thread(\"threadIdx.x\", 4) as x:\n"
                       "        t: T.let[T.int32] = y * 4 + x\n"
                       "        S = T.alloc_shared((16,), \"int32\")\n"
                       "        R = T.alloc_shared((16,), \"int32\")\n"
                       "        own = T.alloc_local((1,), \"int32\")\n"
                       "        own[0] = A[t]\n"
                       "        for half in range(2):\n"
                       "            S[half * 8 + t] = t * 5 + half\n"
                       "            R[half * 8 + t] = t * 7 + half\n");
    write_body(&dice, &out, 2, 0);
    write_string(&out,
                 "        D[t] = own[0] + S[t] * 3 + S[t + 8] * 5 + R[t] * 7 + R[t + 8] * 11\n");
    const char *text = test_take(&out);
    writer_free(&out);
    return text;
}

Test(random_threads, handwritten_kernels_get_their_barriers) {
    Tally tally = {0};
    const int seeds = (int)seed_count(300);
    for (int seed = 0; seed < seeds; seed++) {
        test_reset();
        count(&tally, judge_lowering((Trial){random_handwritten((uint64_t)seed), .size = 5,
                                             .may_be_skipped = true}));
    }
    report("handwritten kernels", tally);
    cr_assert_gt(tally.kernels, seeds * 9 / 10);
    cr_assert_gt(tally.barriers, tally.kernels);
}
