// The second half of a check: a search for a witness against each suspect of the survey. The
// evaluator runs the function, and at a loop the search halves the range again and again, dropping
// each half in which the prover clears the suspect. So it goes straight to the first iteration that
// fails, however large the loops are. The prover only steers: every finding is something that the
// evaluator saw, so a weak proof costs time and never a false alarm.
#include "analysis/check/check.h"

#include <stdlib.h>

#include "analysis/check/survey.h"
#include "analysis/check/witness.h"
#include "ir/fold.h"
#include "ir/support/limits.h"

enum {
    EFFORT = 1 << 17,         // the steps that one suspect may take, in each direction
    PROOF_STEPS = 8,          // what a proof counts as, for each premise
    SPARE_STEPS = 1 << 23,    // for a whole run, beside...
    STEPS_PER_BYTE = 64,      // ...these for the length of the function
    WRITES_IN_ORDER = 1 << 9, // that are tried before the search aims at two known elements
    MOST_WHILE_ROUNDS = 1 << 12,
    SIZES_WANTED = 2,
};

// Small and odd shows a missing guard. The others are for kernels that assert a larger multiple.
static const int64_t SIZES[] = {5, 64, 1024, 16384};

typedef struct {
    Value value;
    uint64_t epoch;
} Counter;

typedef struct {
    Machine machine;
    Context *context;
    Survey survey;
    Witness witness;
    Facts *facts;
    int64_t size;   // of every symbolic extent
    bool backwards; // from the last iteration, after the effort ran out from the first

    const Suspect *target; // NULL outside every loop
    bool closed;           // there is no more to learn about it
    int64_t deadline;      // the machine's steps_left at which it is given up
    bool gave_up, failed_assertion;

    PointerMap counters; // Buffer to Counter
    uint64_t epoch;      // a counter is known if it was stored in this one
} Search;

static const Contents *contents_of(const Search *search, const Stmt *stmt) {
    return pointer_map_get(&search->survey.contents, stmt);
}

static bool is_target(const Search *search, SuspectKind kind, const void *culprit) {
    const Suspect *target = search->target;
    return !target || (target->kind == kind &&
                       culprit == (target->expr ? (const void *)target->expr : target->buffer));
}

static void conclude(Search *search, Verdict verdict) {
    search->closed |= verdict == VERDICT_CLOSED;
}

static bool goes_on(Search *search) {
    const bool has_time = search->machine.steps_left > search->deadline && !search->machine.halted;
    search->gave_up |= !has_time && !search->closed;
    return has_time && !search->closed;
}

// Memory and inputs.

static int64_t choose_input(Machine *machine, const Var *var) {
    Search *search = (Search *)machine;
    if (pointer_map_get(&search->survey.is_size, var))
        return search->size;
    search->witness.guesses |= (uint32_t)1 << machine->symbols.count % 32;
    return 1;
}

static Value load(Machine *machine, const Access *access) {
    Search *search = (Search *)machine;
    const Buffer *buffer = access->window->buffer;
    if (is_target(search, SUSPECT_ACCESS, access->expr))
        conclude(search, witness_access(&search->witness, access));
    const Counter *counter = pointer_map_get(&search->counters, buffer);
    if (counter && counter->epoch == search->epoch)
        return counter->value;
    const uint64_t place = hash_mix(access->place.storage->key, (uint64_t)access->place.integer);
    Value value = machine_made_up(machine, access->dtype, place);
    if (usage_is_real_input(&search->survey.usage, buffer) && !access->place.doubts)
        value.doubts = DOUBT_REAL_INPUT;
    return value;
}

static void set_counter(Search *search, const Buffer *buffer, Value value) {
    if (!usage_is_counter(&search->survey.usage, buffer))
        return;
    Counter *counter = pointer_map_get(&search->counters, buffer);
    if (!counter) {
        counter = ARENA_NEW(search->machine.arena, Counter);
        pointer_map_put(search->machine.arena, &search->counters, buffer, counter);
    }
    *counter = (Counter){value, search->epoch};
}

static void store(Machine *machine, const Access *access, Value value) {
    Search *search = (Search *)machine;
    const Window *window = access->window;
    if (is_target(search, SUSPECT_ACCESS, access->expr))
        conclude(search, witness_access(&search->witness, access));
    if (is_target(search, SUSPECT_OVERLAP, access->expr))
        conclude(search, witness_overlap(&search->witness, access));
    set_counter(search, window->buffer, value);
}

static void take_address(Machine *machine, const Access *access) {
    Search *search = (Search *)machine;
    if (access->expr->kind == EXPR_REGION && is_target(search, SUSPECT_REGION, access->expr))
        conclude(search, witness_region(&search->witness, access->expr));
}

static void define(Machine *machine, const Window *window) {
    Search *search = (Search *)machine;
    const Buffer *buffer = window->buffer;
    set_counter(search, buffer, value_doubted(value_of_integer(0), DOUBT_DATA));
    if (buffer->region && is_target(search, SUSPECT_REGION, buffer->region))
        conclude(search, witness_region(&search->witness, buffer->region));
    if (buffer->origin == BUFFER_DECLARED && is_target(search, SUSPECT_VIEW, buffer))
        conclude(search, witness_view(&search->witness, window));
}

// Control.

static void emit(Machine *machine, Span span, const char *what, Value value) {
    (void)span, (void)value;
    ((Search *)machine)->failed_assertion |= strcmp(what, FAILED_ASSERTION) == 0;
}

static bool trusts(Machine *machine, const Expr *expr, Value value) {
    Search *search = (Search *)machine;
    if (value_overflow(value) && is_target(search, SUSPECT_ARITHMETIC, expr)) {
        witness_overflow(&search->witness, value);
        conclude(search, VERDICT_CLOSED);
    }
    return (value.doubts & ~DOUBT_REAL_INPUT) == 0;
}

// Whatever the statement might have done, what follows must not rest on its not having done it.
static Flow skip(Machine *machine, const Stmt *stmt, StmtList rest) {
    (void)rest;
    Search *search = (Search *)machine;
    const Contents *contents = contents_of(search, stmt);
    search->epoch += contents->counts;
    if (contents->returns)
        return FLOW_RETURN;
    if (contents->breaks)
        return FLOW_BREAK;
    return contents->continues ? FLOW_CONTINUE : FLOW_NEXT;
}

// Steering.

static void assume_between(Search *search, const Var *var, int64_t first, int64_t last) {
    Context *context = search->context;
    const DType dtype = var->type.dtype;
    if (dtype_is_integer(dtype) && first >= dtype_min(dtype) && last < dtype_max(dtype) &&
        checked_add(last, 1 - first) <= dtype_max(dtype))
        facts_add_range(search->facts, var, expr_int(context, dtype, first),
                        expr_int(context, dtype, last - first + 1));
}

// Iterations, by number. Both ends are included.
typedef struct {
    int64_t first, last;
} Stretch;

// The innermost running loop goes over `stretch`, and those round it stand still.
static bool assume_running(Search *search, const Premise *premise, Stretch stretch) {
    const Repetition *innermost = search->machine.repetition;
    for (const Repetition *loop = innermost; loop; loop = loop->outer) {
        if (loop->stmt != premise->loop || loop->var != premise->var)
            continue;
        const int64_t start = loop->first.integer;
        if (loop == innermost)
            assume_between(search, loop->var, start + stretch.first * loop->step,
                           start + stretch.last * loop->step);
        else
            assume_between(search, loop->var, loop->current, loop->current);
        return true;
    }
    return false;
}

// Returns false if the path cannot be taken.
static bool assume_path(Search *search, const Premise *path, Stretch stretch) {
    if (!path)
        return true;
    if (!assume_path(search, path->before, stretch))
        return false;
    if (path->kind == PREMISE_CONDITION &&
        facts_prove(search->facts,
                    path->holds ? fold_not(search->context, path->value) : path->value))
        return false;
    if (path->kind != PREMISE_RANGE || !assume_running(search, path, stretch))
        premise_assume(search->facts, path);
    return true;
}

static bool may_write(const Search *search, const Placement *placement, int64_t element) {
    int64_t wanted[LIMIT_RANK];
    placement_indices(placement, element, wanted);
    const ExprList indices = search->target->expr->access.indices;
    for (size_t axis = 0; axis < indices.count; axis++) {
        const Bounds bounds = facts_bounds(search->facts, indices.items[axis]);
        if (wanted[axis] < bounds.min || wanted[axis] > bounds.max)
            return false;
    }
    return true;
}

static bool may_overlap(Search *search) {
    const Buffer *buffer = search->target->buffer;
    const Overlap *overlap = pointer_map_get(&search->witness.overlaps, buffer);
    if (!overlap || overlap->places.count < WRITES_IN_ORDER ||
        overlap->pair.verdict != COLLISION_FOUND || search->target->expr->access.buffer != buffer)
        return true;
    const Placement *placement = &machine_window(&search->machine, buffer)->placement;
    return may_write(search, placement, overlap->pair.first) ||
           may_write(search, placement, overlap->pair.second);
}

static bool may_fail(Search *search, Stretch stretch) {
    const Suspect *target = search->target;
    const int64_t cost = PROOF_STEPS * (int64_t)(target->path ? target->path->length : 1);
    if (cost > EFFORT / PROOF_STEPS)
        return true;
    machine_spend(&search->machine, cost);
    const FactsMark mark = facts_mark(search->facts);
    const bool possible = assume_path(search, target->path, stretch) &&
                          (target->kind == SUSPECT_OVERLAP
                               ? may_overlap(search)
                               : suspect_may_fail(search->context, search->facts, target));
    facts_restore(search->facts, mark);
    return possible;
}

static void bisect(Search *search, Repetition *repetition, Stretch stretch) {
    if (!goes_on(search) || !may_fail(search, stretch))
        return;
    if (stretch.first == stretch.last) {
        search->epoch += contents_of(search, repetition->stmt)->counts;
        machine_iterate(&search->machine, repetition, stretch.first);
        return;
    }
    const int64_t middle = stretch.first + (stretch.last - stretch.first) / 2;
    const Stretch halves[] = {{stretch.first, middle}, {middle + 1, stretch.last}};
    bisect(search, repetition, halves[search->backwards]);
    bisect(search, repetition, halves[!search->backwards]);
}

static bool rests_on_memory(const Suspect *suspect) {
    if (!suspect->expr || suspect->kind == SUSPECT_ARITHMETIC)
        return false;
    const ExprList indices = suspect->expr->access.indices;
    for (size_t i = 0; i < indices.count; i++)
        if (indices.items[i]->uses_buffer)
            return true;
    return false;
}

// An iteration can be jumped to only if those before it cannot end the loop, and are not needed to
// keep count.
static void pursue(Search *search, Repetition *repetition, const Contents *contents) {
    const Stretch whole = {0, repetition->count - 1};
    if (repetition->concurrent ||
        (!contents->ends_early && !(contents->counts && rests_on_memory(search->target)))) {
        bisect(search, repetition, whole);
    } else if (may_fail(search, whole)) {
        for (int64_t i = 0; i <= whole.last && goes_on(search); i++)
            if (!machine_iterate(&search->machine, repetition, i))
                break;
    }
}

static void pursue_each(Search *search, Repetition *repetition, const Contents *contents) {
    for (size_t i = contents->first_suspect; i < contents->end_suspect; i++) {
        search->target = &search->survey.suspects.items[i];
        search->closed = false;
        search->deadline = search->machine.steps_left - EFFORT;
        pursue(search, repetition, contents);
        search->epoch += contents->counts;
    }
    search->target = NULL;
}

static void repeat(Machine *machine, Repetition *repetition) {
    Search *search = (Search *)machine;
    const Stmt *stmt = repetition->stmt;
    const Contents *contents = contents_of(search, stmt);
    const Suspect *suspects = search->survey.suspects.items;

    // The first iterations of a loop are no guess, even if its extent is one.
    if (stmt->kind != STMT_FOR || expr_is_constant(stmt->loop.min))
        repetition->first.symbols = 0;
    if (!search->target)
        pursue_each(search, repetition, contents);
    else if (search->target >= suspects + contents->first_suspect &&
             search->target < suspects + contents->end_suspect)
        pursue(search, repetition, contents);
    repetition->flow = skip(machine, stmt, repetition->body);
}

static void run(Search *search, const Function *function) {
    static const Observer OBSERVER = {
        .input = choose_input,
        .load = load,
        .store = store,
        .emit = emit,
        .trusts = trusts,
        .repeat = repeat,
        .skip = skip,
        .address = take_address,
        .define = define,
    };
    const int64_t length = function->span.end - function->span.start;
    search->machine = (Machine){.observer = &OBSERVER,
                                .arena = &search->context->arena,
                                .steps_left = SPARE_STEPS + STEPS_PER_BYTE * length,
                                .while_limit = MOST_WHILE_ROUNDS,
                                .vscale = 1,
                                .data_range = 1,
                                .eager_select = true};
    search->witness.guesses = 0;
    search->witness.overlaps = (PointerMap){0};
    search->gave_up = search->failed_assertion = false;
    search->epoch++;

    const FactsMark mark = facts_mark(search->facts);
    for (size_t i = 0; i < search->survey.sizes.count; i++)
        assume_between(search, search->survey.sizes.items[i], search->size, search->size);
    machine_run(&search->machine, function);
    facts_restore(search->facts, mark);
}

static int by_place(const void *left, const void *right) {
    const Finding *a = left;
    const Finding *b = right;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    return strcmp(a->message, b->message);
}

Findings check_function(Context *context, const Function *function) {
    function = bind_fixed_scalars(context, function);
    Search search = {.context = context,
                     .survey = find_suspects(context, function),
                     .witness.machine = &search.machine,
                     .facts = facts_new(context)};
    size_t wanted = search.survey.sizes.count > 0 ? SIZES_WANTED : 1;
    for (size_t i = 0; i < COUNT_OF(SIZES) && wanted > 0 && search.survey.suspects.count > 0; i++) {
        search.size = SIZES[i];
        search.backwards = false;
        run(&search, function);
        wanted -= !search.failed_assertion;
        search.backwards = true;
        if (search.gave_up)
            run(&search, function);
    }
    Findings findings = search.witness.findings;
    if (findings.count > 0)
        qsort(findings.items, findings.count, sizeof(Finding), by_place);
    return findings;
}
