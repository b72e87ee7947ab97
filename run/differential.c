#include "run/differential.h"

#include <inttypes.h>
#include <math.h>

#include "ir/machine.h"

enum { LATER_ROUNDS_SHARE = 8 };

bool faults_alike(const Fault *a, const Fault *b) {
    return a->kind == b->kind && a->parameter == b->parameter &&
           (a->parameter != NO_PARAMETER || scope_team(a->scope) == scope_team(b->scope));
}

bool run_has_alike(const Run *run, const Fault *fault) {
    for (size_t i = 0; i < run->fault_count; i++)
        if (faults_alike(&run->faults[i], fault))
            return true;
    return false;
}

const Fault *first_new_fault(const Run *before, const Run *after) {
    for (size_t i = 0; i < after->fault_count; i++)
        if (!run_has_alike(before, &after->faults[i]))
            return &after->faults[i];
    return NULL;
}

static RunRequest in_round(RunRequest request, size_t round) {
    request.seed += round;
    request.budget /= round > 0 ? LATER_ROUNDS_SHARE : 1;
    return request;
}

static bool start_round(const DifferentialRequest *request, size_t round, Trial *before) {
    Recipe recipe = request->recipe;
    recipe.seed = round > 0 ? seed_mix(~recipe.seed, round) : recipe.seed;
    recipe.sizes = (SizesKind)((recipe.sizes + round) % SIZES_KIND_COUNT);
    recipe.leaves_gaps &= round % 2 == 0;
    return trial_start_reference(request->before.context, before,
                                 in_round(request->before.request, round), request->givens, recipe);
}

Differential differential_round(const DifferentialRequest *request, size_t round) {
    Context *context = request->before.context;
    Differential result = {.before = ARENA_NEW(&context->arena, Trial),
                           .after = ARENA_NEW(&context->arena, Trial)};
    const Reported reported = reported_so_far(context);
    const bool started = start_round(request, round, result.before);
    if (round > 0 && (!started || result.before->run.fault_count > 0)) {
        take_back_reports(context, reported);
        return result;
    }
    RunRequest after = in_round(request->after.request, round);
    if (request->keeps_barriers)
        after.barriers = result.before->run.barriers;
    result.rounds = 1;
    result.complete =
        started && trial_repeat(request->after.context, result.after, after, result.before);
    if (!result.complete)
        return result;
    result.total = result.comparison =
        compare_trials(context, result.before, result.after, request->tolerance);
    result.choices = trial_choices(context, result.before);
    result.sampled = trial_sampled(result.before) || trial_sampled(result.after);
    return result;
}

bool differential_shows_something(const Differential *round) {
    return !round->complete || round->comparison.differing > 0 ||
           first_new_fault(&round->before->run, &round->after->run);
}

static void add_round(Arena *arena, Differential *all, const Differential *round) {
    all->rounds++;
    all->sampled |= round->sampled;
    all->total.compared += round->total.compared;
    all->total.nans += round->total.nans;
    all->total.largest = fmax(all->total.largest, round->total.largest);
    if (round->choices && !all->choices)
        all->choices = round->choices;
    else if (round->choices && !strstr(all->choices, round->choices))
        all->choices = arena_format(arena, "%s; %s", all->choices, round->choices).bytes;
}

bool trial_has_variants(const Trial *trial) {
    bool has_made_up = false;
    for (size_t port = 0; port < trial->inputs.signature.ports.count; port++)
        has_made_up |= trial->inputs.items[port].is_made_up;
    return trial->run.fault_count == 0 &&
           (trial->inputs.made_up_sizes.count > 0 || (has_made_up && !trial_sampled(trial)));
}

Differential differential_run(const DifferentialRequest *request) {
    Context *context = request->before.context;
    Differential all = differential_round(request, 0);
    for (size_t i = 1; i < DIFFERENTIAL_ROUNDS && !differential_shows_something(&all) &&
                       trial_has_variants(all.before);
         i++) {
        Differential round = differential_round(request, i);
        if (round.rounds > 0 && differential_shows_something(&round)) {
            differential_free(&all);
            return round;
        }
        if (round.rounds > 0)
            add_round(&context->arena, &all, &round);
        differential_free(&round);
    }
    return all;
}

void differential_free(Differential *differential) {
    trial_free(differential->after);
    trial_free(differential->before);
}

const char *differential_text(Context *context, const Differential *differential) {
    Arena *arena = &context->arena;
    const char *text = comparison_text(context, &differential->total);
    if (differential->rounds > 1)
        text = arena_format(arena, "%s, over %zu sets of inputs", text, differential->rounds).bytes;
    if (differential->choices)
        text = arena_format(arena, "%s (%s)", text, differential->choices).bytes;
    if (!differential->sampled)
        return text;
    const Trial *sampled =
        trial_sampled(differential->after) ? differential->after : differential->before;
    if (!trial_sampled(sampled))
        return arena_format(arena, "%s; some sets were only sampled", text).bytes;
    return arena_format(arena, "%s; %s", text, trial_sample_text(context, sampled)).bytes;
}
