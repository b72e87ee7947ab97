// A whole run: compiles the function, interprets it, again in order if its parts turn out to share
// memory, and hands over the findings and the results.
#include <stdlib.h>

#include "run/engine/compile/compile.h"
#include "run/engine/interpret/worker.h"

// A loop that cannot be sampled may take this many times the budget.
enum { BUDGET_OVERRUN = 16 };
#define LIMIT_STEPS UINT64_C(10000000000000)

typedef struct {
    Arena arena;
    Execution execution;
} RunAttempt;

static void end_execution(Execution *execution) {
    for (size_t i = 0; i < execution->worker_count; i++)
        worker_free(execution->workers[i]);
    for (size_t i = 0; execution->memories && i < execution->program->allocations.count; i++) {
        if (execution->memories[i])
            memory_close(execution->memories[i]);
        free(execution->memories[i]);
    }
    execution->worker_count = 0;
    execution->memories = NULL;
}

static Halt execute(RunAttempt *attempt, const RunRequest *request, const Program *program,
                    bool in_order) {
    Execution *execution = &attempt->execution;
    const bool is_capped = request->budget && request->budget < LIMIT_STEPS / BUDGET_OVERRUN;
    *execution =
        (Execution){.request = request,
                    .program = program,
                    .in_order = in_order,
                    .step_limit = is_capped ? request->budget * BUDGET_OVERRUN : LIMIT_STEPS};
    execution->memories =
        arena_zeroed(&attempt->arena, program->allocations.count * sizeof(Memory *));
    for (size_t i = 0; i < program->allocations.count; i++) {
        if (program->allocations.items[i]->copies != ONE_FOR_ALL)
            continue;
        execution->memories[i] = calloc(1, sizeof(Memory));
        if (!execution->memories[i] ||
            !memory_open(execution->memories[i], program->allocations.items[i], request))
            out_of_memory();
    }
    execute_body(worker_new(execution), program->body);
    return (Halt)atomic_load(&execution->halt);
}

static int compare_faults(const void *left, const void *right) {
    const TimedFault *a = left, *b = right;
    const uint64_t keys[][2] = {{a->fault.span.start, b->fault.span.start},
                                {a->fault.span.end, b->fault.span.end},
                                {a->fault.kind, b->fault.kind},
                                {a->launch, b->launch},
                                {a->part, b->part},
                                {a->sequence, b->sequence}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

static Fault copy_fault(Arena *arena, Fault fault) {
    const char **strings[] = {&fault.message, &fault.note, &fault.thread, &fault.other_thread};
    for (size_t i = 0; i < COUNT_OF(strings); i++)
        if (*strings[i])
            *strings[i] = arena_text(arena, text_of(*strings[i])).bytes;
    if (fault.element)
        fault.element = arena_copy(arena, fault.element, fault.rank * sizeof *fault.element);
    return fault;
}

static void gather_faults(Context *context, RunAttempt *attempt, Run *run) {
    const Execution *execution = &attempt->execution;
    VECTOR(TimedFault) all = {0};
    for (size_t i = 0; i < execution->worker_count; i++)
        for (size_t k = 0; k < execution->workers[i]->faults.count; k++)
            VECTOR_PUSH(&attempt->arena, &all, execution->workers[i]->faults.items[k]);
    if (all.count == 0)
        return;
    qsort(all.items, all.count, sizeof *all.items, compare_faults);
    Fault *faults = ARENA_ARRAY(&context->arena, Fault, all.count);
    for (size_t i = 0; i < all.count; i++) {
        const Fault *fault = &all.items[i].fault, *last = i ? &all.items[i - 1].fault : NULL;
        if (!last || last->kind != fault->kind || last->span.start != fault->span.start ||
            last->span.end != fault->span.end)
            faults[run->fault_count++] = copy_fault(&context->arena, *fault);
    }
    run->faults = faults;
}

// The memory of each parameter that was stored to passes to the run.
static void gather_results(Context *context, Execution *execution, Run *run, bool is_blind) {
    const Program *program = execution->program;
    run->result_count = program->parameter_count;
    run->results = arena_zeroed(&context->arena, run->result_count * sizeof *run->results);
    for (size_t i = 0; i < program->allocations.count; i++) {
        const Allocation *allocation = program->allocations.items[i];
        if (allocation->parameter == NO_PARAMETER || !allocation->written)
            continue;
        Memory *memory = execution->memories[i];
        memory->oldest_valid =
            is_blind ? STATE_TAINTED : execution->workers[0]->memories[i].oldest_valid;
        run->results[allocation->parameter] = (RunResult){memory->data, memory};
        execution->memories[i] = NULL;
    }
}

static void run_attempts(Context *context, RunAttempt *attempt, const RunRequest *request,
                         Run *run) {
    Program *program = compile_program(context, &attempt->arena, request);
    if (!program)
        return;
    link_body(program->body);
    Execution *execution = &attempt->execution;
    Halt halt = execute(attempt, request, program, false);
    if (halt == HALT_RETRY) {
        end_execution(execution);
        halt = execute(attempt, request, program, true);
    }
    if (halt == HALT_NO_MEMORY)
        out_of_memory();
    const Site *watched = atomic_load(&execution->watched);
    *run = (Run){.complete = halt != HALT_REFUSED,
                 .stopped = halt == HALT_STOPPED,
                 .barriers = program->implied_barriers ? BARRIERS_IMPLIED : BARRIERS_EXPLICIT,
                 .threads = execution->threads,
                 .parts_run = execution->parts_run,
                 .parts = execution->parts,
                 .steering = program->steering,
                 .watched = watched ? watched->span : (Span){0}};
    gather_faults(context, attempt, run);
    if (halt == HALT_REFUSED)
        report_error(context, execution->refused_at, "%s", execution->refusal);
    else
        gather_results(context, execution, run, halt == HALT_BLIND);
}

static bool run_guarded(Context *context, RunAttempt *attempt, const RunRequest *request,
                        Run *run) {
    ON_OUT_OF_MEMORY return false;
    run_attempts(context, attempt, request, run);
    return true;
}

Run run_function(Context *context, const RunRequest *request) {
    RunAttempt attempt = {0};
    Run run = {.barriers = BARRIERS_EXPLICIT};
    const bool had_room = run_guarded(context, &attempt, request, &run);
    end_execution(&attempt.execution);
    arena_free(&attempt.arena);
    if (had_room)
        return run;
    report_error(context, request->function->span, "there is not enough memory to run '%.*s'",
                 TEXT_ARGS(request->function->name));
    return (Run){.barriers = run.barriers};
}

void run_free(Run *run) {
    for (size_t i = 0; i < run->result_count; i++) {
        if (run->results[i].memory)
            memory_close(run->results[i].memory);
        free(run->results[i].memory);
    }
    run->result_count = 0;
}

// An element that a narrower view has written a part of counts as written.
ElementState result_state(const RunResult *result, size_t element) {
    const Memory *memory = result->memory;
    if (!memory)
        return ELEMENT_UNTOUCHED;
    const size_t size = element_bytes(memory->data->dtype);
    ElementState state = ELEMENT_UNTOUCHED;
    for (size_t unit = element * size >> memory->unit;
         unit <= ((element + 1) * size - 1) >> memory->unit; unit++) {
        if (!state_is_valid(memory->states->bytes[unit], memory->oldest_valid))
            return ELEMENT_UNKNOWN;
        state = memory->states->bytes[unit] ? ELEMENT_WRITTEN : state;
    }
    return state;
}

size_t result_next_written(const RunResult *result, size_t element) {
    const Array *array = result->array;
    const size_t per_page = ARRAY_PAGE_BYTES / element_bytes(array->dtype);
    const size_t pages = (array->count + per_page - 1) / per_page;
    for (size_t page = element / per_page; page < pages; page++) {
        if (!atomic_load_explicit(&array->ready[page], memory_order_relaxed))
            continue;
        element = element > page * per_page ? element : page * per_page;
        for (; element < (page + 1) * per_page && element < array->count; element++)
            if (result_state(result, element) == ELEMENT_WRITTEN)
                return element;
    }
    return array->count;
}
