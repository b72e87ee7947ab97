#include "run/trial.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

enum {
    PROBE_STEPS = 50 * 1000 * 1000, // the budget of a run that only looks ahead
    LAST_INPUT_BIT = 63,
    ELEMENTS_SEARCHED_FOR_NAN = 1 << 12,
};

static bool is_among(uint64_t inputs, size_t port) {
    return (inputs >> (port < LAST_INPUT_BIT ? port : LAST_INPUT_BIT) & 1) != 0;
}

static bool is_made_up_integer(const RunInputs *inputs, size_t port) {
    return inputs->items[port].is_made_up &&
           dtype_is_integer(inputs->signature.ports.items[port].dtype);
}

static bool has_made_up_integers(const RunInputs *inputs) {
    for (size_t port = 0; port < inputs->signature.ports.count; port++)
        if (is_made_up_integer(inputs, port))
            return true;
    return false;
}

// Whether a finding may mean only that an integer is out of range.
static bool is_about_range(FaultKind kind) {
    return kind != FAULT_RACE && kind != FAULT_DIVERGENCE;
}

// A scatter races when its indices repeat, so they are narrowed until they are all different. To
// go further could hide a true race, by leaving the kernel nothing to do.
static bool asks_to_narrow(const Fault *fault, MadeUpRange range) {
    return is_about_range(fault->kind) ||
           (fault->kind == FAULT_RACE && fault->parameter != NO_PARAMETER &&
            (range == RANGE_WIDE || range == RANGE_BELOW_32));
}

static bool needs_narrowing(const Trial *trial, size_t port) {
    const Port *described = &trial->inputs.signature.ports.items[port];
    const MadeUpRange range = trial->inputs.items[port].source.range;
    bool needs = range == RANGE_WIDE && described->is_array && described->dtype.code == DTYPE_INT &&
                 described->dtype.bits > 8 && is_among(trial->run.steering, port);
    for (size_t i = 0; i < trial->run.fault_count; i++)
        needs |= is_among(trial->run.faults[i].inputs, port) &&
                 asks_to_narrow(&trial->run.faults[i], range);
    return needs && is_made_up_integer(&trial->inputs, port);
}

static bool narrow_inputs(Context *context, Trial *trial, size_t first, size_t end) {
    const size_t count = trial->inputs.signature.ports.count;
    MadeUpRange *ranges = ARENA_ARRAY(&context->arena, MadeUpRange, count);
    bool narrowed = false;
    for (size_t port = 0; port < count; port++) {
        ranges[port] = trial->inputs.items[port].source.range;
        narrowed |= port >= first && port < end && needs_narrowing(trial, port) &&
                    range_narrow(&ranges[port]);
    }
    if (narrowed)
        run_free(&trial->run);
    for (size_t port = 0; port < count; port++)
        if (ranges[port] != trial->inputs.items[port].source.range)
            inputs_remake(&trial->inputs, port, ranges[port]);
    return narrowed;
}

Reported reported_so_far(const Context *context) {
    return (Reported){context->diagnostics->list.count, error_count(context)};
}

void take_back_reports(Context *context, Reported before) {
    context->diagnostics->list.count = before.count;
    context->diagnostics->error_count = before.error_count;
}

// Narrows the parameters from `first` to before `end`.
static void run_narrowing(Context *context, Trial *trial, RunRequest request, size_t first,
                          size_t end) {
    const Reported before = reported_so_far(context);
    do {
        take_back_reports(context, before);
        trial->run = inputs_run(context, &trial->inputs, request);
    } while (narrow_inputs(context, trial, first, end));
}

static bool is_narrowed(const RunInputs *inputs, size_t port) {
    return is_made_up_integer(inputs, port) && inputs->items[port].source.range != RANGE_WIDE;
}

static bool is_in_global_race(const Trial *trial, size_t port) {
    bool is_in = false;
    for (size_t i = 0; i < trial->run.fault_count; i++)
        is_in |= trial->run.faults[i].kind == FAULT_RACE &&
                 trial->run.faults[i].parameter != NO_PARAMETER &&
                 is_among(trial->run.faults[i].inputs, port);
    return is_in && trial->inputs.signature.ports.items[port].is_array &&
           is_narrowed(&trial->inputs, port);
}

bool trial_wrote_anything(const Trial *trial) {
    for (size_t port = 0; port < trial->run.result_count; port++)
        if (trial_wrote(trial, port))
            return true;
    return false;
}

static void rerun_with(Context *context, Trial *trial, RunRequest request, size_t port,
                       MadeUpRange range) {
    run_free(&trial->run);
    inputs_remake(&trial->inputs, port, range);
    run_narrowing(context, trial, request, port, port + 1);
}

// The offsets of a ragged batch must be in order, or its rows overlap.
static void try_sorted(Context *context, Trial *trial, RunRequest request, size_t port,
                       Reported before) {
    const MadeUpRange range = trial->inputs.items[port].source.range;
    take_back_reports(context, before);
    rerun_with(context, trial, request, port, RANGE_SORTED);
    if (trial->run.complete && trial->run.fault_count == 0 && trial_wrote_anything(trial))
        return;
    take_back_reports(context, before);
    rerun_with(context, trial, request, port, range);
}

// A finding narrows all that it rests on, though one of them may be enough. So each array then
// starts again, with the others as they ended.
static void find_ranges(Context *context, Trial *trial, RunRequest request) {
    RunInputs *inputs = &trial->inputs;
    const size_t count = inputs->signature.ports.count;
    const Reported before = reported_so_far(context);
    size_t narrowed = 0;
    run_narrowing(context, trial, request, 0, count);
    for (size_t port = 0; port < count; port++)
        narrowed += is_narrowed(inputs, port);
    for (size_t port = 0; port < count && narrowed > 1; port++) {
        const MadeUpRange range = inputs->items[port].source.range;
        if (!is_narrowed(inputs, port) || range == RANGE_BELOW_32 ||
            !inputs->signature.ports.items[port].is_array)
            continue;
        take_back_reports(context, before);
        rerun_with(context, trial, request, port, RANGE_BELOW_32);
    }
    for (size_t port = 0; port < count; port++)
        if (is_in_global_race(trial, port))
            try_sorted(context, trial, request, port, before);
}

static double bytes_of(const Array *array) {
    return array ? (double)array->count * (double)element_bytes(array->dtype) : 0;
}

// What a whole run would touch of a lazy array, going by what a sample of it has.
static double bytes_needed(const Array *array, const Run *sample) {
    if (!array || !array->ready)
        return 0;
    const size_t count = array->count * element_bytes(array->dtype) / ARRAY_PAGE_BYTES + 1;
    size_t pages = 0;
    for (size_t page = 0; page < count; page++)
        pages += atomic_load_explicit(&array->ready[page], memory_order_relaxed);
    return fmin(bytes_of(array), (double)pages * ARRAY_PAGE_BYTES * (double)sample->parts /
                                     (double)sample->parts_run);
}

double bytes_of_memory(void) {
    return (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
}

// A parameter that is written is there twice: as it was given, and as the result.
static bool may_not_fit(const Trial *trial) {
    double bytes = 0;
    for (size_t port = 0; port < trial->inputs.signature.ports.count; port++)
        bytes += 2 * bytes_of(trial->inputs.arguments[port].array);
    return trial->request.budget == 0 && bytes > bytes_of_memory();
}

static bool require_memory(Context *context, Trial *sample) {
    double bytes = 0;
    for (size_t port = 0; port < sample->run.result_count; port++)
        bytes += bytes_needed(sample->inputs.arguments[port].array, &sample->run) +
                 bytes_needed(sample->run.results[port].array, &sample->run);
    if (bytes <= bytes_of_memory())
        return true;
    report_error(context, (Span){0},
                 "the parameters that '%.*s' touches would take about %.0f GiB, past the limit of "
                 "this machine's memory; "
                 "irc compare and bisect sample such a kernel",
                 TEXT_ARGS(sample->request.function->name), ldexp(bytes, -30));
    return false;
}

// A short run comes first where there are inputs to look for, or memory to estimate.
static bool attempt(Context *context, Trial *trial, RunRequest request, GivenList givens,
                    Recipe recipe) {
    const Reported before = reported_so_far(context);
    *trial = (Trial){.request = request};
    trial->lacks_inputs = !inputs_bind(context, &trial->inputs, request.function, givens, recipe);
    if (trial->lacks_inputs)
        return false;
    if (may_not_fit(trial) || (has_made_up_integers(&trial->inputs) &&
                               (!request.budget || request.budget > PROBE_STEPS))) {
        RunRequest probe = request;
        probe.budget = PROBE_STEPS;
        find_ranges(context, trial, probe);
        if (trial->run.complete && !trial_sampled(trial))
            return true;
        if (trial->run.complete && may_not_fit(trial) && !require_memory(context, trial))
            return false;
        run_free(&trial->run);
        take_back_reports(context, before);
    }
    find_ranges(context, trial, request);
    return trial->run.complete;
}

static bool has_fault(const Trial *trial, FaultKind kind) {
    for (size_t i = 0; i < trial->run.fault_count; i++)
        if (trial->run.faults[i].kind == kind)
            return true;
    return false;
}

static bool refuses_its_sizes(const Trial *trial) {
    return trial->inputs.made_up_sizes.count > 0 && has_fault(trial, FAULT_ASSERTION);
}

static bool has_doubtful_sizes(const Trial *trial) {
    return trial->inputs.made_up_sizes.count > 0 && trial->run.fault_count > 0;
}

static void require_working_inputs(Context *context, Trial *trial) {
    for (size_t i = 0; i < trial->run.fault_count && !trial->lacks_inputs; i++) {
        const Fault *fault = &trial->run.faults[i];
        for (size_t port = 0; port < trial->inputs.signature.ports.count; port++) {
            const Port *described = &trial->inputs.signature.ports.items[port];
            if (!is_about_range(fault->kind) || !is_among(fault->inputs, port) ||
                !is_made_up_integer(&trial->inputs, port))
                continue;
            report_error(
                context, described->span,
                "irc cannot make up any '%.*s' that this kernel works on; give it as %.*s=%s",
                TEXT_ARGS(described->name), TEXT_ARGS(described->name),
                described->is_array ? "FILE.npy" : "NUMBER");
            trial->lacks_inputs = true;
        }
    }
    if (trial->lacks_inputs || !refuses_its_sizes(trial))
        return;
    const Var *size = trial->inputs.made_up_sizes.items[0];
    report_error(
        context, size->span,
        "an assertion fails on every size that irc made up; give them, as in -D %.*s=VALUE",
        TEXT_ARGS(size->name));
    trial->lacks_inputs = true;
}

// Goes round the kinds of sizes while `is_unfit`, and ends back at the first if none is better.
static bool search(Context *context, Trial *trial, RunRequest request, GivenList givens,
                   Recipe recipe, bool (*is_unfit)(const Trial *)) {
    const Reported before = reported_so_far(context);
    bool complete = attempt(context, trial, request, givens, recipe);
    for (int i = 0; i < SIZES_KIND_COUNT && is_unfit(trial); i++) {
        trial_free(trial);
        take_back_reports(context, before);
        recipe.sizes = (recipe.sizes + 1) % SIZES_KIND_COUNT;
        complete = attempt(context, trial, request, givens, recipe);
    }
    require_working_inputs(context, trial);
    return complete && !trial->lacks_inputs;
}

bool trial_start(Context *context, Trial *trial, RunRequest request, GivenList givens,
                 Recipe recipe) {
    return search(context, trial, request, givens, recipe, refuses_its_sizes);
}

static size_t count_nans(const Trial *trial) {
    size_t count = 0;
    for (size_t port = 0; port < trial->run.result_count; port++) {
        const RunResult *result = &trial->run.results[port];
        if (!result->array || !dtype_is_float(result->array->dtype))
            continue;
        for (size_t i = result_next_written(result, 0), searched = 0;
             i < result->array->count && searched < ELEMENTS_SEARCHED_FOR_NAN;
             i = result_next_written(result, i + 1), searched++)
            count += isnan(array_real(result->array, i)) != 0;
    }
    return count;
}

bool trial_start_reference(Context *context, Trial *trial, RunRequest request, GivenList givens,
                           Recipe recipe) {
    const Reported before = reported_so_far(context);
    if (!search(context, trial, request, givens, recipe, has_doubtful_sizes))
        return false;
    if (count_nans(trial) == 0)
        return true;
    trial_free(trial);
    take_back_reports(context, before);
    recipe.positive_floats = true;
    return search(context, trial, request, givens, recipe, has_doubtful_sizes);
}

bool trial_repeat(Context *context, Trial *trial, RunRequest request, const Trial *original) {
    *trial = (Trial){.request = request};
    if (inputs_share(context, &trial->inputs, request.function, &original->inputs))
        trial->run = inputs_run(context, &trial->inputs, request);
    return trial->run.complete;
}

void trial_free(Trial *trial) {
    run_free(&trial->run);
    inputs_free(&trial->inputs);
    *trial = (Trial){0};
}

const char *trial_sample_text(Context *context, const Trial *trial) {
    return arena_format(&context->arena, "sampled %" PRId64 " of %" PRId64 " %s",
                        trial->run.parts_run, trial->run.parts,
                        trial->run.threads > 0 ? "blocks" : "iterations")
        .bytes;
}

bool trial_wrote(const Trial *trial, size_t port) {
    const RunResult *result = port < trial->run.result_count ? &trial->run.results[port] : NULL;
    return result && result->array && result_next_written(result, 0) < result->array->count;
}

Span trial_writer(Context *context, const Trial *trial, Watch watch) {
    RunRequest request = trial->request;
    request.watch = &watch;
    Run run = inputs_run(context, &trial->inputs, request);
    const Span writer = run.watched;
    run_free(&run);
    return writer;
}

typedef VECTOR(const char *) Phrases;

static const char *join(Arena *arena, Phrases phrases) {
    const char *text = phrases.count > 0 ? phrases.items[0] : NULL;
    for (size_t i = 1; i < phrases.count; i++)
        text = arena_format(arena, "%s%s%s", text, i + 1 < phrases.count ? ", " : " and ",
                            phrases.items[i])
                   .bytes;
    return text;
}

static const char *describe_input(Arena *arena, const RunInputs *inputs, size_t number) {
    const Port *port = &inputs->signature.ports.items[number];
    const RunArgument *argument = &inputs->arguments[number];
    const char *range = range_phrase(inputs->items[number].source.range);
    if (port->is_array)
        return arena_format(arena, "%.*s%s%s", TEXT_ARGS(port->name), *range ? " " : "", range)
            .bytes;
    if (dtype_is_float(port->dtype))
        return arena_format(arena, "%.*s = %g", TEXT_ARGS(port->name), argument->real).bytes;
    return arena_format(arena, "%.*s = %" PRId64, TEXT_ARGS(port->name), argument->integer).bytes;
}

static const char *describe(Arena *arena, const RunInputs *inputs, uint64_t ports,
                            bool with_sizes) {
    Phrases phrases = {0};
    for (size_t port = 0; port < inputs->signature.ports.count; port++)
        if (inputs->items[port].is_made_up && is_among(ports, port))
            VECTOR_PUSH(arena, &phrases, describe_input(arena, inputs, port));
    for (size_t i = 0; with_sizes && i < inputs->made_up_sizes.count; i++) {
        const Var *size = inputs->made_up_sizes.items[i];
        VECTOR_PUSH(arena, &phrases,
                    arena_format(arena, "%.*s = %" PRId64, TEXT_ARGS(size->name),
                                 *sizes_get(&inputs->sizes, size))
                        .bytes);
    }
    return join(arena, phrases);
}

const char *trial_made_up(Context *context, const Trial *trial) {
    return describe(&context->arena, &trial->inputs, UINT64_MAX, true);
}

const char *trial_choices(Context *context, const Trial *trial) {
    const RunInputs *inputs = &trial->inputs;
    uint64_t ports = 0;
    for (size_t port = 0; port < inputs->signature.ports.count && port < LAST_INPUT_BIT; port++)
        if (is_made_up_integer(inputs, port) && (inputs->items[port].source.range != RANGE_WIDE ||
                                                 !inputs->signature.ports.items[port].is_array))
            ports |= (uint64_t)1 << port;
    return describe(&context->arena, inputs, ports, true);
}

const char *trial_basis(Context *context, const Trial *trial, const Fault *fault) {
    return describe(&context->arena, &trial->inputs, fault->inputs, true);
}

const char *fault_kind_name(FaultKind kind) {
    switch (kind) {
    case FAULT_RACE:
        return "race";
    case FAULT_DIVERGENCE:
        return "divergent barrier";
    case FAULT_UNWRITTEN:
        return "unwritten value";
    case FAULT_BOUNDS:
        return "access out of bounds";
    case FAULT_DIVISION:
        return "division by zero";
    case FAULT_OVERFLOW:
        return "index overflow";
    case FAULT_ASSERTION:
        return "failed assertion";
    case FAULT_ENDLESS:
        return "endless loop";
    }
    return "";
}
