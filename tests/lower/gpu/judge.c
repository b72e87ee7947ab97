#include "tests/lower/gpu/judge.h"

#include <stdlib.h>

#include "ir/rewrite.h"
#include "lower/gpu/uses.h"
#include "lower/lower.h"
#include "run/run.h"
#include "tests/support/dice.h"

enum { MOST_PARAMETERS = 8 };

typedef struct {
    RunArgument items[MOST_PARAMETERS];
    size_t count;
} Arguments;

// Small whole numbers, so that every order of summing is exact.
static Array *made_up(const Buffer *buffer, Dice *dice) {
    int64_t shape[LIMIT_RANK];
    for (size_t i = 0; i < buffer->shape.count; i++)
        shape[i] = buffer->shape.items[i]->integer;
    Array *array = array_new(buffer->dtype, shape, buffer->shape.count);
    for (size_t i = 0; i < array->count; i++) {
        const int32_t number = roll(dice, 0, 7);
        const float real = (float)number;
        memcpy(array->bytes + 4 * i, dtype_is_float(buffer->dtype) ? (const void *)&real : &number,
               4);
    }
    return array;
}

static Arguments arguments_for(const Function *function, int size) {
    Arguments arguments = {.count = function->parameters.count};
    Dice dice = {1, 0};
    for (size_t i = 0; i < arguments.count; i++) {
        const Parameter *parameter = &function->parameters.items[i];
        arguments.items[i] = parameter->kind == PARAMETER_BUFFER
                                 ? (RunArgument){.array = made_up(parameter->buffer, &dice)}
                                 : (RunArgument){.integer = size};
    }
    return arguments;
}

static Run run(const Function *function, const Arguments *arguments, Barriers barriers) {
    const RunRequest request = {function, .arguments = arguments->items, .barriers = barriers};
    const Run result = run_function(test_context(), &request);
    cr_assert(result.complete, "%s%s", test_messages(), test_print(function));
    return result;
}

// Returns NULL, or what is wrong with the run.
static const char *fault_in(const Run *got, const Run *wanted, const Arguments *arguments) {
    if (got->fault_count > 0)
        return got->faults[0].message;
    for (size_t i = 0; i < arguments->count; i++) {
        Array *given = arguments->items[i].array;
        Array *left = got->results[i].array ? got->results[i].array : given;
        Array *right = wanted->results[i].array ? wanted->results[i].array : given;
        for (size_t j = 0; given && j < given->count; j++)
            if (array_real(left, j) != array_real(right, j))
                return test_sprintf("element %zu of parameter %zu is %g, and should be %g", j, i,
                                    array_real(left, j), array_real(right, j));
    }
    return NULL;
}

static const char *fault_of(const Function *function, Barriers barriers, const Run *wanted,
                            const Arguments *arguments) {
    Run got = run(function, arguments, barriers);
    const char *fault = fault_in(&got, wanted, arguments);
    run_free(&got);
    return fault;
}

typedef struct {
    Rewriter rewriter;
    int seen, unwanted;
} Remover;

static void remove_barrier(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Remover *remover = (Remover *)rewriter;
    if (stmt_is_barrier(stmt) && remover->seen++ == remover->unwanted)
        return;
    stmt = rewrite_stmt_parts(rewriter, stmt);
    VECTOR_PUSH(&rewriter->context->arena, out, stmt);
}

static void try_without_barriers(Judgement *judgement, const Function *result, const Run *wanted,
                                 const Arguments *arguments) {
    for (;; judgement->barriers++) {
        Remover remover = {{test_context(), .stmt = remove_barrier}, 0, judgement->barriers};
        const Function *without = rewrite_function(&remover.rewriter, result);
        if (without == result)
            return;
        judgement->needless += !fault_of(without, BARRIERS_EXPLICIT, wanted, arguments);
    }
}

static const Function *lower(const Function *function) {
    return lower_function(&(Lowering){.context = test_context()}, function);
}

// The executor has every thread run what stands outside its binding, and may find a race in that.
static bool source_is_clean(const Function *source, const Run *wanted, const Arguments *arguments) {
    Run got = run(source, arguments, BARRIERS_IMPLIED);
    const bool is_clean = got.fault_count == 0;
    const char *fault = is_clean ? fault_in(&got, wanted, arguments) : NULL;
    cr_assert_null(fault, "%s in the source\n%s", fault, test_print(source));
    run_free(&got);
    return is_clean;
}

static Judgement judge_against(Trial trial, const Run *wanted, const Arguments *arguments) {
    const Function *source = test_parse(trial.source);
    const char *fault = fault_in(wanted, wanted, arguments);
    const Function *result = fault ? NULL : lower(source);
    if (!result && trial.may_be_skipped)
        return (Judgement){0};
    cr_assert_not_null(result, "%s%s\n%s", test_messages(), fault ? fault : "", trial.source);

    Judgement judgement = {.text = test_print(result)};
    if (trial.reference)
        judgement.source_is_clean = source_is_clean(source, wanted, arguments);
    result = test_parse(judgement.text);
    fault = fault_of(result, BARRIERS_EXPLICIT, wanted, arguments);
    cr_assert_null(fault, "%s\n%s%s", fault, trial.source, judgement.text);
    const Function *again = lower(result);
    cr_assert(again && strcmp(test_print(again), judgement.text) == 0,
              "%s%sbecomes\n%sand then\n%s", test_messages(), trial.source, judgement.text,
              again ? test_print(again) : "an error");
    try_without_barriers(&judgement, result, wanted, arguments);
    return judgement;
}

Judgement judge_lowering(Trial trial) {
    const Function *reference = test_parse(trial.reference ? trial.reference : trial.source);
    const Arguments arguments = arguments_for(reference, trial.size);
    Run wanted = run(reference, &arguments, BARRIERS_IMPLIED);
    const Judgement judgement = judge_against(trial, &wanted, &arguments);
    run_free(&wanted);
    for (size_t i = 0; i < arguments.count; i++)
        array_free(arguments.items[i].array);
    return judgement;
}

const char *lowered_for_threads(const char *source) {
    const Judgement judgement = judge_lowering((Trial){source, .size = 5});
    cr_assert_eq(judgement.needless, 0, "a barrier is not needed in\n%s", judgement.text);
    return judgement.text;
}

const char *just_lowered(const char *source) {
    const Function *result = lower(test_parse(source));
    cr_assert_not_null(result, "%s%s", test_messages(), source);
    return test_print(result);
}

const char *refused(const char *source) {
    char *kept = strdup(source);
    test_reset();
    cr_assert_null(lower(test_parse(kept)), "this was not refused:\n%s", kept);
    free(kept);
    return test_messages();
}
