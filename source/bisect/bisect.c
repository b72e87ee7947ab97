#include "source/bisect/bisect.h"

#include "analysis/equality/equal.h"

enum {
    PACKED_CONVENTION = 1,
    MOST_SAMPLES_IN_A_RUN = 16, // a kernel is run whole only if it is no larger than this
};

// What TVM calls a Relax function that it has compiled to calls of its virtual machine.
static const char compiled_relax[] = "__vmtir__";

// Reading

static const Definition *kernel_among(DefinitionList definitions, Text name) {
    for (size_t i = 0; i < definitions.count; i++) {
        const Definition *definition = &definitions.items[i];
        const Definition *kernel =
            definition->kind == DEFINITION_MODULE ? document_member(definition, name) : definition;
        if (kernel && kernel->kind == DEFINITION_KERNEL && text_equal(kernel->name, name))
            return kernel;
    }
    return NULL;
}

static const Definition *kernel_named(const Reader *reader, Text name) {
    return reader->document ? kernel_among(reader->document->definitions, name) : NULL;
}

static size_t count_known(const Reader *reader, const TextMap *known) {
    size_t count = 0;
    for (size_t i = 0; i < reader->kernels.count; i++)
        count += text_map_get(known, reader->kernels.items[i]->name) != NULL;
    return count;
}

// It has none of the kernels so far, and they come back after it.
static bool is_detour(const BisectRequest *request, size_t stage, const TextMap *known) {
    for (size_t later = stage; later < request->stage_count; later++)
        if (count_known(request->readers[later], known) > 0)
            return later > stage;
    return false;
}

KernelNames bisect_entries(Arena *arena, const BisectRequest *request) {
    KernelNames names = {0};
    TextMap known = {0};
    for (size_t stage = 0; stage < request->stage_count; stage++) {
        Reader *reader = request->readers[stage];
        if (count_known(reader, &known) == reader->kernels.count ||
            is_detour(request, stage, &known))
            continue;
        Loader loader = {.reader = reader};
        const DefinitionVector entries = loader_entries(&loader);
        for (size_t i = 0; i < entries.count; i++)
            if (!text_map_get(&known, entries.items[i]->name) &&
                !text_starts_with(entries.items[i]->name, compiled_relax))
                VECTOR_PUSH(arena, &names, entries.items[i]->name);
        for (size_t i = 0; i < reader->kernels.count; i++)
            text_map_put(arena, &known, reader->kernels.items[i]->name, reader);
        loader_free(&loader);
    }
    return names;
}

// Passes that ran before the kernel was made count too, back to the end of another compilation.
static DumpLandmarks find_landmarks(Arena *arena, const BisectRequest *request, Text name) {
    const char **passes = ARENA_ARRAY(arena, const char *, request->stage_count);
    bool has_appeared = false;
    bool is_tilelang = false;
    for (size_t stage = 0; stage < request->stage_count; stage++) {
        const Reader *reader = request->readers[stage];
        const bool is_here = kernel_named(reader, name);
        has_appeared |= is_here;
        is_tilelang = is_tilelang || (is_here && is_from_tilelang(reader->document->source));
        passes[stage] = is_here || !has_appeared || !reader->document ? request->passes[stage] : "";
        for (size_t i = 0; !has_appeared && !strcmp(passes[stage], "MakePackedAPI") && i <= stage;
             i++)
            passes[i] = "";
    }
    return landmarks_of((PassNames){passes, request->stage_count}, is_tilelang);
}

static void fail_stage(Bisection *bisection, StageOutcome *outcome, Context *context,
                       Reported since) {
    outcome->state = STAGE_FAILED;
    for (size_t i = context->diagnostics->list.count; i-- > since.count;)
        if (context->diagnostics->list.items[i].severity == SEVERITY_ERROR)
            outcome->error = context->diagnostics->list.items[i];
    const char *message = outcome->error.message ? outcome->error.message : "it has errors";
    outcome->error.message = arena_text(&bisection->context.arena, text_of(message)).bytes;
    take_back_reports(context, since);
}

static bool takes_packed_arguments(const Function *function) {
    const Expr *convention = dict_get(function->attributes, TEXT("calling_conv"));
    if (convention && convention->kind == EXPR_PLAIN)
        convention = convention->operand;
    return convention && expr_is_int(convention, PACKED_CONVENTION);
}

// Past MakePackedAPI, the last plain host code launches whichever device functions the stage has.
static bool load_devices(Bisection *bisection, size_t stage, const RunRequest *former) {
    StageOutcome *outcome = &bisection->stages[stage];
    const FunctionList module = former->module;
    const Function **functions =
        ARENA_ARRAY(&bisection->context.arena, const Function *, module.count);
    outcome->state = STAGE_ABSENT;
    for (size_t i = 0; i < module.count; i++) {
        const Definition *kernel =
            kernel_named(bisection->request->readers[stage], module.items[i]->name);
        RunRequest device = {.function = module.items[i]};
        if (kernel && module.items[i] != former->function) {
            outcome->state = STAGE_SKIPPED;
            if (!loader_load(&bisection->loaders[stage], kernel, &device))
                return false;
        }
        functions[i] = takes_packed_arguments(device.function) ? module.items[i] : device.function;
    }
    outcome->request.function = former->function;
    outcome->request.module = (FunctionList){functions, module.count};
    return true;
}

static RunRequest request_at(const Bisection *bisection, size_t stage) {
    const DumpLandmarks *landmarks = &bisection->landmarks;
    RunRequest run = bisection->request->request;
    if (run.barriers == BARRIERS_AUTO && landmarks->is_known)
        run.barriers = stage < landmarks->barriers ? BARRIERS_IMPLIED : BARRIERS_EXPLICIT;
    run.is_unguarded = stage < landmarks->guards;
    return run;
}

static bool runs_alike(Context *context, const RunRequest *a, const RunRequest *b) {
    bool alike = a->barriers == b->barriers && a->is_unguarded == b->is_unguarded &&
                 a->module.count == b->module.count;
    for (size_t i = 0; alike && i < a->module.count; i++)
        alike = a->module.items[i] == b->module.items[i] ||
                functions_equal(context, a->module.items[i], b->module.items[i]);
    return alike;
}

// `former` is the last stage that was read, or NULL. Packed host code need not be readable.
static void load_stage(Bisection *bisection, size_t stage, Text name, const StageOutcome *former) {
    Reader *reader = bisection->request->readers[stage];
    StageOutcome *outcome = &bisection->stages[stage];
    const Definition *kernel = kernel_named(reader, name);
    const Reported before = reported_so_far(&reader->lasting);
    *outcome = (StageOutcome){kernel ? STAGE_SKIPPED : STAGE_ABSENT,
                              .request = request_at(bisection, stage)};
    bool loaded = !kernel || loader_load(&bisection->loaders[stage], kernel, &outcome->request);
    outcome->is_packed =
        former && (kernel && loaded ? takes_packed_arguments(outcome->request.function)
                                    : stage >= bisection->landmarks.packed);
    if (outcome->is_packed) {
        take_back_reports(&reader->lasting, before);
        loaded = load_devices(bisection, stage, &former->request);
    }
    if (!loaded)
        fail_stage(bisection, outcome, &reader->lasting, before);
    else if (outcome->state == STAGE_ABSENT && before.error_count > 0)
        fail_stage(bisection, outcome, &reader->lasting, (Reported){0});
    take_back_reports(&reader->lasting, before); // the same warnings would come from every stage
}

static void load_stages(Bisection *bisection, Text name) {
    const StageOutcome *former = NULL;
    bool follows_failure = false;
    bool was_packed = false;
    for (size_t stage = 0; stage < bisection->request->stage_count; stage++) {
        StageOutcome *outcome = &bisection->stages[stage];
        load_stage(bisection, stage, name, former);
        if (was_packed && !outcome->is_packed && outcome->state == STAGE_SKIPPED) {
            outcome->state = STAGE_FAILED;
            outcome->error.message =
                "the kernel is compiled again here; irc follows one compilation";
            while (++stage < bisection->request->stage_count)
                bisection->stages[stage] = (StageOutcome){.state = STAGE_ABSENT};
            return;
        }
        was_packed |= outcome->is_packed;
        follows_failure |= outcome->state == STAGE_FAILED;
        if (outcome->state != STAGE_SKIPPED)
            continue;
        if (former && !follows_failure &&
            runs_alike(&bisection->context, &former->request, &outcome->request)) {
            outcome->state = STAGE_UNCHANGED;
            loader_free(&bisection->loaders[stage]);
        } else {
            former = outcome;
        }
        follows_failure = false;
    }
}

// Running

static ResultComparison compare_stage(Bisection *bisection, const Trial *trial) {
    const BisectRequest *request = bisection->request;
    Context *context = &bisection->context;
    return request->expected.count > 0
               ? compare_expected(context, &bisection->expectations, trial, request->tolerance)
               : compare_trials(context, bisection->reference, trial, request->tolerance);
}

static void judge_stage(Bisection *bisection, StageOutcome *outcome, const Trial *trial) {
    Fault *faults = ARENA_ARRAY(&bisection->context.arena, Fault, trial->run.fault_count);
    outcome->state = STAGE_RAN;
    outcome->comparison = compare_stage(bisection, trial);
    outcome->faults = faults;
    outcome->fault_count = 0;
    for (size_t i = 0; i < trial->run.fault_count; i++)
        if (!run_has_alike(&bisection->reference->run, &trial->run.faults[i]))
            faults[outcome->fault_count++] = trial->run.faults[i];
}

// On the reference's inputs, and with its sample.
static bool repeat_stage(Bisection *bisection, const StageOutcome *outcome, Trial *trial) {
    RunRequest request = outcome->request;
    request.seed = bisection->reference->request.seed;
    request.budget = bisection->reference->request.budget;
    return trial_repeat(&bisection->context, trial, request, bisection->reference);
}

// Returns whether it ran, now or before. To have nothing to compare is not to have run.
static bool run_stage(Bisection *bisection, int stage) {
    StageOutcome *outcome = &bisection->stages[stage];
    if (outcome->state != STAGE_SKIPPED)
        return outcome->state == STAGE_RAN;
    Context *context = &bisection->context;
    const Reported before = reported_so_far(context);
    Trial trial;
    if (repeat_stage(bisection, outcome, &trial))
        judge_stage(bisection, outcome, &trial);
    if (outcome->state == STAGE_RAN && !stage_is_bad(outcome) && outcome->comparison.compared == 0)
        report_error(context, (Span){0}, "%s",
                     trial_sampled(&trial) || trial_sampled(bisection->reference)
                         ? "its sample shares no element with the first stage's"
                         : "it writes to no parameter on these inputs, so nothing can be compared");
    if (error_count(context) > before.error_count)
        fail_stage(bisection, outcome, context, before);
    trial_free(&trial);
    return outcome->state == STAGE_RAN;
}

// Where blocks add to each other's results, as in split-K, or a kernel reads all that an earlier
// one wrote, a sample settles no element.
static bool needs_whole_run(const Trial *sample) {
    return trial_sampled(sample) && !trial_wrote_anything(sample) &&
           sample->run.parts / MOST_SAMPLES_IN_A_RUN <= sample->run.parts_run;
}

static bool run_reference(Bisection *bisection, RunRequest request) {
    Context *context = &bisection->context;
    Trial *reference = bisection->reference;
    const GivenList givens = bisection->request->givens;
    const Recipe recipe = {.seed = request.seed};
    const Reported before = reported_so_far(context);
    const bool ran = trial_start_reference(context, reference, request, givens, recipe);
    bisection->is_large = ran && trial_sampled(reference);
    if (!ran || !needs_whole_run(reference))
        return ran;
    trial_free(reference);
    take_back_reports(context, before);
    request.budget = 0;
    return trial_start_reference(context, reference, request, givens, recipe);
}

static bool start_reference(Bisection *bisection, int stage) {
    const BisectRequest *request = bisection->request;
    Context *context = &bisection->context;
    StageOutcome *outcome = &bisection->stages[stage];
    Trial *reference = bisection->reference;
    const Reported before = reported_so_far(context);
    const bool ran = run_reference(bisection, outcome->request);
    bisection->lacks_inputs = reference->lacks_inputs ||
                              (ran && !expectations_bind(context, &bisection->expectations,
                                                         &reference->inputs, request->expected));
    if (bisection->lacks_inputs || ran) {
        bisection->first = bisection->last = stage;
        return true;
    }
    fail_stage(bisection, outcome, context, before);
    trial_free(reference);
    return false;
}

// Other inputs may show what the first did not. If so, they become those of every stage.
static void try_other_inputs(Bisection *bisection) {
    const BisectRequest *request = bisection->request;
    Context *context = &bisection->context;
    StageOutcome *last = &bisection->stages[bisection->last];
    const DifferentialRequest differential = {
        {context, bisection->stages[bisection->first].request},
        {context, last->request},
        request->givens,
        .recipe.seed = request->request.seed,
        .tolerance = request->tolerance};
    for (size_t i = 1; i < DIFFERENTIAL_ROUNDS && !stage_is_bad(last); i++) {
        const Reported before = reported_so_far(context);
        Differential round = differential_round(&differential, i);
        take_back_reports(context, before);
        bisection->rounds += round.complete;
        if (round.complete && differential_shows_something(&round)) {
            Trial *former = bisection->reference;
            bisection->reference = round.before;
            round.before = former;
            judge_stage(bisection, last, round.after);
        }
        differential_free(&round);
    }
}

// Blaming

// Some of what is wrong with one stage.
typedef struct {
    const StageOutcome *stage;
    bool *faults;  // a flag for each of its findings
    bool *results; // and for each parameter
    bool is_empty;
} Trouble;

static bool has_alike(const StageOutcome *stage, const bool *among, const Fault *fault) {
    for (size_t i = 0; i < stage->fault_count; i++)
        if ((!among || among[i]) && faults_alike(&stage->faults[i], fault))
            return true;
    return false;
}

// What is wrong with `stage`: all of it, or only what is still in the trouble of a `later` one.
static Trouble trouble_of(Bisection *bisection, const StageOutcome *stage, const Trouble *later) {
    Arena *arena = &bisection->context.arena;
    const size_t ports = bisection->reference->run.result_count;
    Trouble trouble = {stage, ARENA_ARRAY(arena, bool, stage->fault_count),
                       ARENA_ARRAY(arena, bool, ports), true};
    for (size_t i = 0; i < stage->fault_count; i++) {
        trouble.faults[i] = !later || has_alike(later->stage, later->faults, &stage->faults[i]);
        trouble.is_empty &= !trouble.faults[i];
    }
    for (size_t port = 0; port < ports; port++) {
        trouble.results[port] = stage->comparison.differs[port] && (!later || later->results[port]);
        trouble.is_empty &= !trouble.results[port];
    }
    return trouble;
}

// A sound pass can change how a fault shows: once buffers are merged, an overrun of one becomes a
// race with the next, or just a wrong result. So where the trouble seems to begin, a finding of
// undefined behaviour that ends at the very same pass is taken for its earlier form.
static Trouble earlier_form(Bisection *bisection, const StageOutcome *stage, const Trouble *later) {
    Trouble trouble = trouble_of(bisection, stage, later);
    const bool excused_more = stage->request.barriers != later->stage->request.barriers;
    if (!trouble.is_empty || excused_more)
        return trouble;
    for (size_t i = 0; i < stage->fault_count; i++) {
        const FaultKind kind = stage->faults[i].kind;
        trouble.faults[i] = (kind == FAULT_BOUNDS || kind == FAULT_UNWRITTEN) &&
                            !has_alike(later->stage, NULL, &stage->faults[i]);
        trouble.is_empty &= !trouble.faults[i];
    }
    return trouble;
}

static bool fails_identically(const StageOutcome *a, const StageOutcome *b) {
    const Observed *wrong[] = {&a->comparison.after, &b->comparison.after};
    bool is_same = a->fault_count == b->fault_count && a->comparison.port == b->comparison.port &&
                   (a->comparison.differing > 0) == (b->comparison.differing > 0) &&
                   wrong[0]->index == wrong[1]->index &&
                   !strcmp(wrong[0]->value.text, wrong[1]->value.text);
    for (size_t i = 0; is_same && i < a->fault_count; i++)
        is_same = faults_alike(&a->faults[i], &b->faults[i]) &&
                  a->faults[i].rank == b->faults[i].rank &&
                  (a->faults[i].rank == 0 || !memcmp(a->faults[i].element, b->faults[i].element,
                                                     a->faults[i].rank * sizeof(int64_t)));
    return is_same;
}

// Each stage of a large kernel takes seconds. One that fails just as the last does has the same
// fault, so those between need not run, and halving finds an early one.
static int leap_back(Bisection *bisection) {
    VECTOR(int) stages = {0};
    for (int stage = bisection->first; stage < bisection->last; stage++)
        if (bisection->stages[stage].state == STAGE_SKIPPED)
            VECTOR_PUSH(&bisection->context.arena, &stages, stage);
    VECTOR_PUSH(&bisection->context.arena, &stages, bisection->last);
    size_t high = stages.count - 1;
    for (size_t low = 0; low < high;) {
        const size_t middle = (low + high) / 2;
        if (run_stage(bisection, stages.items[middle]) &&
            fails_identically(&bisection->stages[stages.items[middle]],
                              &bisection->stages[bisection->last]))
            high = middle;
        else
            low = middle + 1;
    }
    return stages.items[high];
}

static void find_culprit(Bisection *bisection) {
    bisection->culprit = bisection->is_large ? leap_back(bisection) : bisection->last;
    Trouble trouble = trouble_of(bisection, &bisection->stages[bisection->culprit], NULL);
    for (int stage = bisection->culprit - 1; stage >= bisection->first; stage--) {
        if (!run_stage(bisection, stage))
            continue;
        const Trouble earlier = earlier_form(bisection, &bisection->stages[stage], &trouble);
        if (earlier.is_empty) {
            bisection->previous = stage;
            break;
        }
        trouble = earlier;
        bisection->culprit = stage;
    }
    for (size_t i = trouble.stage->fault_count; i-- > 0;)
        if (trouble.faults[i])
            bisection->fault = &trouble.stage->faults[i];
    repeat_stage(bisection, trouble.stage, &bisection->trial);
}

// If a sample of the reference settles nothing, no other stage will do better than the last.
static void find_last(Bisection *bisection) {
    const bool is_hopeless = bisection->is_large && !trial_wrote_anything(bisection->reference);
    for (int stage = (int)bisection->request->stage_count - 1; stage > bisection->last; stage--) {
        const bool is_tried = bisection->stages[stage].state == STAGE_SKIPPED;
        if (run_stage(bisection, stage))
            bisection->last = stage;
        else if (is_tried && is_hopeless)
            break;
    }
}

static bool has_other_inputs(const Bisection *bisection) {
    return bisection->last != bisection->first && bisection->request->expected.count == 0 &&
           bisection->reference->request.budget > 0 && trial_has_variants(bisection->reference);
}

void bisect_kernel(Bisection *bisection, const BisectRequest *request, Text kernel) {
    const int count = (int)request->stage_count;
    *bisection = (Bisection){request,
                             .context.diagnostics = &bisection->diagnostics,
                             .first = NO_STAGE,
                             .last = NO_STAGE,
                             .rounds = 1,
                             .culprit = NO_STAGE,
                             .previous = NO_STAGE};
    Arena *arena = &bisection->context.arena;
    bisection->reference = ARENA_NEW(arena, Trial);
    bisection->stages = ARENA_ARRAY(arena, StageOutcome, request->stage_count);
    bisection->loaders = ARENA_ARRAY(arena, Loader, request->stage_count);
    for (int stage = 0; stage < count; stage++)
        bisection->loaders[stage] = (Loader){.reader = request->readers[stage]};
    bisection->landmarks = find_landmarks(arena, request, kernel);
    load_stages(bisection, kernel);

    for (int stage = 0; stage < count; stage++)
        if (bisection->stages[stage].state == STAGE_SKIPPED && start_reference(bisection, stage))
            break;
    if (bisection->first == NO_STAGE || bisection->lacks_inputs)
        return;
    find_last(bisection);
    if (has_other_inputs(bisection))
        try_other_inputs(bisection);
    judge_stage(bisection, &bisection->stages[bisection->first], bisection->reference);
    if (stage_is_bad(&bisection->stages[bisection->last]))
        find_culprit(bisection);
    const bool runs_all = request->runs_every_stage && !bisection->is_large;
    for (int stage = bisection->first; runs_all && stage < bisection->last; stage++)
        run_stage(bisection, stage);
}

void bisection_free(Bisection *bisection) {
    trial_free(&bisection->trial);
    expectations_free(&bisection->expectations);
    trial_free(bisection->reference);
    for (size_t stage = 0; stage < bisection->request->stage_count; stage++)
        loader_free(&bisection->loaders[stage]);
    diagnostics_free(&bisection->diagnostics);
    arena_free(&bisection->context.arena);
}
