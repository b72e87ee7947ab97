// The table of passes. A new pass is a file of its own and a row here.
#include "lower/lower.h"

#include "ir/verify.h"
#include "lower/passes.h"

static const Pass PASSES[] = {
    {"flatten-tuples", "a tuple parameter becomes its leaves", flatten_tuples},
    {"transform-layout", "a buffer goes through the map of --transform-layout", transform_layout},
    {"lower-reductions", "a reduction over threads becomes an allreduce", lower_reductions},
    {"compact-buffers", "a block's buffer moves inwards, and shrinks", compact_buffers},
    {"lower-init", "T.init becomes a test for the start of the reduction", lower_init},
    {"lower-match-buffer", "a matched region becomes accesses to its parent", lower_match_buffer},
    {"lower-blocks", "blocks become plain statements, thread-bound loops launches", lower_blocks},
    {"unify-threads", "each axis is launched once, at the top", unify_threads},
    {"lower-vthreads", "virtual threads become loops", lower_vthreads},
    {"lower-layouts", "accesses go through their layouts", lower_layouts},
    {"flatten-buffers", "strides and offsets go into one flat index", flatten_buffers},
    {"insert-barriers", "barriers go where threads would race", insert_barriers},
    {"plan-storage", "allocations share one storage, with --plan-storage", plan_storage},
};

PassList lower_passes(void) {
    return (PassList){PASSES, COUNT_OF(PASSES)};
}

const Pass *lower_find_pass(Text name) {
    for (size_t i = 0; i < COUNT_OF(PASSES); i++)
        if (text_is(name, PASSES[i].name))
            return &PASSES[i];
    return NULL;
}

const Function *lower_run_pass(Lowering *lowering, const Pass *pass, const Function *function) {
    Context *context = lowering->context;
    const size_t errors = error_count(context);
    const Span outer = context->span;
    context->span = function->span;
    const Function *result = pass->run(lowering, function);
    context->span = outer;
#ifndef NDEBUG
    if (error_count(context) == errors && result != function && !verify_function(context, result))
        report_note(context, function->span, "found after the pass %s", pass->name);
#endif
    return error_count(context) == errors ? result : NULL;
}

const Function *lower_function(Lowering *lowering, const Function *function) {
    for (size_t i = 0; function && i < COUNT_OF(PASSES); i++)
        function = lower_run_pass(lowering, &PASSES[i], function);
    return function;
}
