// Sharing parts among threads, and sampling them.
#include "run/inputs.h"
#include "tests/support/script.h"

// Every parameter starts as its made-up contents.
static Run run_script(const char *body, RunRequest request) {
    static RunInputs inputs;
    const Function *function = test_parse(test_sprintf(
        "@T.prim_func(s_tir=True)\n"
        "def f(A: T.Buffer((256, 64), \"int32\"), B: T.Buffer((256, 64), \"int32\")):\n%s",
        body));
    inputs = (RunInputs){0};
    cr_assert(inputs_bind(test_context(), &inputs, function, (GivenList){0}, (Recipe){0}));
    return inputs_run(test_context(), &inputs, request);
}

#define LAUNCH                                                                                     \
    "    for b in T.thread_binding(256, thread=\"blockIdx.x\"):\n"                                 \
    "        for t in T.thread_binding(64, thread=\"threadIdx.x\"):\n"

// Enough work for helpers to be started.
#define WORK                                                                                       \
    "            B[b, t] = b\n"                                                                    \
    "            for k in range(100):\n"                                                           \
    "                B[b, t] = (B[b, t] * 3 + t) % 1001\n"

static size_t count_state(const RunResult *result, ElementState state) {
    size_t count = 0;
    for (size_t element = 0; element < result->array->count; element++)
        count += result_state(result, element) == state;
    return count;
}

Test(parts, give_the_same_with_any_number_of_jobs) {
    static const struct {
        const char *ending, *message;
    } cases[] = {
        {"", NULL},
        {"            A[b, t + b // 100] = 1\n", "'A[100, 64]' is written out of bounds"},
        {"            A[b % 200, t] = b\n", "race on 'A[0, 0]'"},
        {"            assert b < 150, \"late\"\n", "late (blockIdx.x = 150, threadIdx.x = 0)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *body = test_sprintf("%s%s", LAUNCH WORK, cases[i].ending);
        Run runs[] = {run_script(body, (RunRequest){.jobs = 1}),
                      run_script(body, (RunRequest){.jobs = 4})};
        for (size_t k = 0; k < COUNT_OF(runs); k++) {
            cr_assert_eq(runs[k].fault_count, cases[i].message != NULL);
            if (cases[i].message)
                assert_contains(runs[k].faults[0].message, cases[i].message);
        }
        for (size_t element = 0; element < runs[0].results[1].array->count; element++)
            cr_assert_eq(array_bits(runs[0].results[1].array, element),
                         array_bits(runs[1].results[1].array, element));
        run_free(&runs[0]);
        run_free(&runs[1]);
    }
}

Test(parts, are_sampled_past_the_budget) {
    Run run = run_script(LAUNCH WORK, (RunRequest){.budget = 1000000});
    const RunResult *result = &run.results[1];
    cr_assert(run.complete && run.parts == 256 && run.parts_run > 2 && run.parts_run < 64);
    cr_assert_eq(count_state(result, ELEMENT_WRITTEN), (size_t)run.parts_run * 64);
    cr_assert_eq(count_state(result, ELEMENT_UNTOUCHED), 0);
    cr_assert_eq(result_state(result, 0), ELEMENT_WRITTEN);
    cr_assert_eq(result_next_written(result, (size_t)255 * 64), (size_t)255 * 64);

    Run fewer = run_script(LAUNCH WORK, (RunRequest){.budget = 300000});
    cr_assert_lt(fewer.parts_run, run.parts_run);
    for (size_t element = 0; element < result->array->count; element++)
        if (result_state(&fewer.results[1], element) == ELEMENT_WRITTEN)
            cr_assert_eq(result_state(result, element), ELEMENT_WRITTEN);
    run_free(&run);
    run_free(&fewer);
}

Test(parts, of_an_independent_loop_are_sampled_too) {
    Run run = run_script("    for b in range(256):\n        for t in range(64):\n" WORK,
                         (RunRequest){.budget = 1000000});
    cr_assert(run.complete && run.parts_run < run.parts);
    cr_assert_eq(count_state(&run.results[1], ELEMENT_WRITTEN), (size_t)run.parts_run * 64);
    run_free(&run);
}

Test(parts, that_were_skipped_leave_unknown_values_and_no_finding) {
    static const struct {
        const char *next;
        size_t known;
    } cases[] = {
        {"    for i in range(256):\n        A[0, 0] = B[i, 0]\n        A[1, B[i, 0] % 2 * 0] = 0\n",
         2},
        {"    A[0, 0] = B[0, 0]\n    A[0, 1] = B[B[7, 0], 0]\n", 1},
        {"    A[0, 0] = 1\n    if B[7, 0] > 0:\n        A[0, 1] = 1\n", 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Run run = run_script(test_sprintf("%s%s", LAUNCH WORK, cases[i].next),
                             (RunRequest){.budget = 50000});
        cr_assert(run.complete && run.parts_run == 2 && run.fault_count == 0, "%s", cases[i].next);
        cr_assert_eq(count_state(&run.results[0], ELEMENT_WRITTEN), cases[i].known, "%s",
                     cases[i].next);
        run_free(&run);
    }
}

Test(parts, that_add_atomically_leave_no_sum_known) {
    Run run =
        run_script(LAUNCH WORK "            T.evaluate(T.atomic_add(T.address_of(A[0, t]), 1))\n",
                   (RunRequest){.budget = 50000});
    cr_assert_eq(count_state(&run.results[0], ELEMENT_WRITTEN), 0);
    run_free(&run);
}

Test(parts, keep_their_results_through_many_launches) {
    Run run = run_script("    for round in range(600):\n"
                         "        for b in T.thread_binding(1, thread=\"blockIdx.x\"):\n"
                         "            B[round // 64, round % 64] = round\n",
                         (RunRequest){.budget = 1000000});
    cr_assert_eq(count_state(&run.results[1], ELEMENT_WRITTEN), 600);
    cr_assert_eq(count_state(&run.results[1], ELEMENT_UNKNOWN), 0);
    run_free(&run);
}

Test(parts, cannot_be_made_of_a_dependent_loop) {
    const Run run = run_script("    for i in range(100000000):\n        B[0, 0] = B[0, 0] + i\n",
                               (RunRequest){.budget = 1000});
    cr_assert_not(run.complete);
    assert_contains(test_messages(), "cannot be sampled");
}

static void note_progress(void *state, double share) {
    double *latest = state;
    cr_assert(share >= *latest && share <= 1);
    *latest = share;
}

Test(parts, report_progress_and_the_last_writer) {
    double share = 0;
    Run run = run_script(LAUNCH WORK, (RunRequest){.progress = note_progress,
                                                   .progress_state = &share,
                                                   .watch = &(Watch){1, 70}});
    cr_assert_gt(share, 0.5);
    cr_assert_eq(run.watched.end - run.watched.start, strlen("B[b, t]"));
    run_free(&run);
}

Test(parts, take_only_the_room_that_they_touch) {
    Run run = run_script(
        "    Own = T.sblock_alloc_buffer((100000, 10000), \"int32\", scope=\"local\")\n"
        "    Ours = T.sblock_alloc_buffer((100000, 10000), \"int32\", scope=\"shared\")\n" LAUNCH
        "            Own[b * 300, t * 100] = t\n"
        "            Ours[b * 300, t * t] = Own[b * 300, t * 100] + b\n"
        "            B[b, t] = Ours[b * 300, (63 - t) * (63 - t)]\n"
        "            A[b, t] = Own[b * 300, 0]\n",
        (RunRequest){0});
    cr_assert_eq(array_integer(run.results[1].array, 255 * 64 + 3), 255 + 60);
    cr_assert_eq(run.fault_count, 1);
    assert_contains(run.faults[0].message,
                    "'Own[0, 0]', which was never written (blockIdx.x = 0, threadIdx.x = 1)");
    run_free(&run);
}
