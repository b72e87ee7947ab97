#include "tests/lower/lowered.h"

#include "parser/parser.h"

static Lowered checked(const char *source, const Function *before, const Function *after,
                       Lowering lowering) {
    if (!after)
        cr_assert_fail("%s%s", test_messages(), source);
    const char *text = test_print(after);
    const TraceComparison comparison = compare_traces(&lowering, before, after);
    if (comparison.difference)
        cr_assert_fail("%s\n%s%s", comparison.difference, source, text);
    return (Lowered){after, text, lowering, comparison};
}

static void assert_fixed_point(const char *source, const char *text, const Function *again) {
    if (!again || strcmp(test_print(again), text) != 0)
        cr_assert_fail("%s%sbecomes\n%sand then\n%s", test_messages(), source, text,
                       again ? test_print(again) : "an error");
}

bool keeps_addresses(const Pass *pass) {
    return !strstr("lower-reductions compact-buffers unify-threads lower-vthreads insert-barriers",
                   pass->name);
}

static const Function *lower_addresses(Lowering *lowering, const Function *function) {
    const PassList passes = lower_passes();
    for (size_t i = 0; function && i < passes.count; i++)
        if (keeps_addresses(&passes.items[i]))
            function = lower_run_pass(lowering, &passes.items[i], function);
    return function;
}

Lowered lower_checked(const char *source, Lowering requests) {
    requests.context = test_context();
    const Function *before = test_parse(source);
    const Function *after = lower_addresses(&requests, before);
    const Lowered result = checked(source, before, after, requests);
    Lowering plain = {.context = test_context()};
    assert_fixed_point(source, result.text, lower_addresses(&plain, test_parse(result.text)));
    return result;
}

const char *lowered(const char *source) {
    const Lowered result = lower_checked(source, (Lowering){0});
    cr_assert_gt(result.comparison.events, 0, "nothing was compared in\n%s", source);
    return result.text;
}

const char *after_pass(const char *name, const char *source) {
    Lowering lowering = {.context = test_context()};
    const Function *before = test_parse(source);
    const Function *after = lower_run_pass(&lowering, lower_find_pass(text_of(name)), before);
    const char *text = checked(source, before, after, lowering).text;
    assert_fixed_point(source, text, test_parse(text));
    return text;
}

const char *refusal(const char *source, Lowering requests) {
    requests.context = test_context();
    const Function *after = lower_function(&requests, test_parse(source));
    cr_assert_null(after, "this was not refused:\n%s", source);
    return test_messages();
}

Lowering transforming(const char *name, const char *map) {
    Context *context = test_context();
    const LayoutTransform transform = {text_of(name), parse_lone_expression(context, text_of(map))};
    cr_assert_not_null(transform.map, "%s", test_messages());
    return (Lowering){.transforms = arena_copy(&context->arena, &transform, sizeof transform),
                      .transform_count = 1};
}
