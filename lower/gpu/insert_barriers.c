// insert-barriers: a kernel means what it would if the threads of a block finished each statement
// together, loads before stores. Where two of them could otherwise touch one element, and one write
// it, a barrier must lie between the two accesses: within one turn of the loops round both, or from
// a turn to a later one.
//
// Each such pair that no barrier parts yet gets one, as far out as it can stand and just before the
// second access. Then each barrier that the others have made needless goes.
#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/gpu/conflict.h"
#include "lower/gpu/guard.h"
#include "lower/gpu/kernel.h"
#include "lower/passes.h"

typedef struct {
    Barrier barrier;
    Encounter cause;
    bool is_removed;
} NewBarrier;

typedef struct {
    Context *context;
    KernelAccesses kernel;
    Prover *prover;
    VECTOR(NewBarrier) added;
    VECTOR(const Region *) fenced; // the loops whose every turn meets a barrier
    bool only_looks;               // a scan is to stop at the first pair that needs a barrier
    bool has_stopped;
} BarrierPlanner;

static bool encloses(const Region *outer, const Region *inner) {
    while (inner->depth > outer->depth)
        inner = inner->outer;
    return inner == outer;
}

static void note_barrier(BarrierPlanner *planner, Barrier barrier) {
    const KernelAccesses *kernel = &planner->kernel;
    const Region *reach = barrier.region;
    for (;; reach = reach->outer) {
        if (reach->is_loop && !kernel->has_jumps)
            VECTOR_PUSH(&planner->context->arena, &planner->fenced, reach);
        if (!reach->always_runs || (reach->is_loop && kernel->has_jumps))
            break;
    }
    for (size_t i = 0; i < kernel->storages.count; i++) {
        const SharedStorage *storage = kernel->storages.items[i];
        for (size_t j = 0; j < storage->accesses.count && storage->is_written; j++) {
            SharedAccess *access = &storage->accesses.items[j];
            if (!encloses(reach, access->region))
                continue;
            if (barrier.position < access->position && barrier.position > access->barrier_before)
                access->barrier_before = barrier.position;
            if (barrier.position > access->position && barrier.position < access->barrier_after &&
                !kernel->has_jumps)
                access->barrier_after = barrier.position;
        }
    }
}

static void note_all_barriers(BarrierPlanner *planner) {
    const KernelAccesses *kernel = &planner->kernel;
    planner->fenced.count = 0;
    for (size_t i = 0; i < kernel->storages.count; i++)
        for (size_t j = 0; j < kernel->storages.items[i]->accesses.count; j++) {
            kernel->storages.items[i]->accesses.items[j].barrier_before = 0;
            kernel->storages.items[i]->accesses.items[j].barrier_after = SIZE_MAX;
        }
    for (size_t i = 0; i < kernel->barriers.count; i++)
        note_barrier(planner, kernel->barriers.items[i]);
    for (size_t i = 0; i < planner->added.count; i++)
        if (!planner->added.items[i].is_removed)
            note_barrier(planner, planner->added.items[i].barrier);
}

static Across turns_without_barrier(const BarrierPlanner *planner, const Region *loop) {
    for (size_t i = 0; i < planner->fenced.count; i++)
        if (planner->fenced.items[i] == loop)
            return ACROSS_NEXT_TURN;
    return ACROSS_LATER_TURN;
}

static bool is_parted(Encounter encounter) {
    const SharedAccess *first = encounter.first, *second = encounter.second;
    if (encounter.loop)
        return second->barrier_before >= encounter.loop->start ||
               first->barrier_after < encounter.loop->end;
    return second->barrier_before > first->position || first->barrier_after < second->position;
}

// A call keeps its own accesses in order, unless it is one that updates shared memory.
static bool must_be_ordered(const SharedStorage *storage, const SharedAccess *first,
                            const SharedAccess *second) {
    if (first->kind == ACCESS_ARRIVAL || second->kind == ACCESS_ARRIVAL)
        return second->kind == ACCESS_READ;
    if (first->kind == second->kind && first->kind != ACCESS_WRITE)
        return false;
    return first != second || !first->call || first->index ||
           (storage->team == TEAM_BLOCK && call_team(first->call) == TEAM_THREAD &&
            !storage->has_async_writes);
}

// Whether all threads take the same one of two sides of a branch, which have an access each.
static bool are_alternatives(const SharedAccess *first, const SharedAccess *second) {
    const Region *common = common_region(first->region, second->region);
    const Region *one = first->region, *other = second->region;
    if (one == common || other == common)
        return false;
    while (one->outer != common)
        one = one->outer;
    while (other->outer != common)
        other = other->outer;
    return one->owner && one->owner_start == other->owner_start && !one->diverges;
}

// The outermost place before the second access that parts the two.
static Barrier place_for(Encounter encounter) {
    const SharedAccess *second = encounter.second;
    const size_t earliest = encounter.loop ? encounter.loop->start : encounter.first->position;
    const Region *region = second->region;
    while (!region->owner)
        region = region->outer;
    const size_t start = second->position - second->position % POSITIONS_OF_STMT;
    if (start < earliest)
        return (Barrier){region, start + BEFORE_STORE};
    Barrier barrier = {region, start};
    while (barrier.region->owner_start >= earliest)
        barrier = (Barrier){barrier.region->outer, barrier.region->owner_start};
    return barrier;
}

static void refuse(BarrierPlanner *planner, Encounter encounter, const char *who,
                   const char *reason) {
    const SharedAccess *first = encounter.first, *second = encounter.second;
    report_error(planner->context, second->place->span, "two %s may race on '%.*s': %s", who,
                 TEXT_ARGS(access_name(second)), reason);
    if (first != second)
        report_note(planner->context, first->place->span, "the other access is here");
    planner->has_stopped = true;
}

static bool promises_independence(const Stmt *loop) {
    return loop->kind == STMT_FOR &&
           (loop->loop.kind == LOOP_VECTORIZED || loop->loop.kind == LOOP_PARALLEL);
}

// Where no barrier can stand, threads that find their places in global memory from data are taken
// to have places of their own, as the rows of a sparse matrix are.
static void resolve(BarrierPlanner *planner, const SharedStorage *storage, Encounter encounter) {
    const Conflict conflict = find_conflict(planner->prover, encounter);
    if (conflict == CONFLICT_NONE)
        return;
    const Barrier barrier = place_for(encounter);
    const Region *obstacle = barrier.region;
    while (obstacle && !(obstacle->is_loop && obstacle->diverges))
        obstacle = obstacle->outer;
    if (conflict == CONFLICT_POSSIBLE &&
        ((obstacle && storage->team == TEAM_GRID) ||
         (encounter.loop && promises_independence(encounter.loop->owner) &&
          encounter.first == encounter.second)))
        return;
    if (planner->only_looks) {
        planner->has_stopped = true;
    } else if (obstacle) {
        refuse(
            planner, encounter, "threads",
            "a barrier would have to stand in a loop that some threads run more often than others");
        report_note(planner->context, obstacle->owner->span, "this is the loop");
    } else {
        VECTOR_PUSH(&planner->context->arena, &planner->added,
                    (NewBarrier){barrier, encounter, false});
        note_barrier(planner, barrier);
    }
}

static void scan_same_turn(BarrierPlanner *planner, const SharedStorage *storage,
                           SharedAccess *second) {
    for (SharedAccess *first = second;
         first-- > storage->accesses.items && !planner->has_stopped;) {
        const Encounter encounter = {first, second, .across = ACROSS_SAME_TURN};
        if (first->position < second->barrier_before)
            return;
        if (first->position < second->position && must_be_ordered(storage, first, second) &&
            !is_parted(encounter) && !are_alternatives(first, second))
            resolve(planner, storage, encounter);
    }
}

// Most pairs that need no barrier need none whatever their turns, which takes one question.
static void scan_later_turns(BarrierPlanner *planner, const SharedStorage *storage,
                             SharedAccess *first, SharedAccess *second) {
    bool may_conflict = false;
    for (const Region *loop = common_region(first->region, second->region);
         loop && !planner->has_stopped; loop = loop->outer) {
        Encounter encounter = {first, second, .loop = loop};
        if (!loop->is_loop || is_parted(encounter))
            continue;
        if (!may_conflict && first->kind == second->kind &&
            find_conflict(planner->prover,
                          (Encounter){first, second, .across = ACROSS_ANY_TURNS}) == CONFLICT_NONE)
            return;
        may_conflict = true;
        encounter.across = turns_without_barrier(planner, loop);
        resolve(planner, storage, encounter);
    }
}

static bool is_in_loop(const SharedAccess *access) {
    const Region *region = access->region;
    while (region && !region->is_loop)
        region = region->outer;
    return region != NULL;
}

static void scan_loops(BarrierPlanner *planner, const SharedStorage *storage) {
    for (size_t i = 0; i < storage->accesses.count && !planner->has_stopped; i++) {
        SharedAccess *second = &storage->accesses.items[i];
        for (size_t j = is_in_loop(second) ? storage->accesses.count : 0; j-- > 0;)
            if (must_be_ordered(storage, &storage->accesses.items[j], second))
                scan_later_turns(planner, storage, &storage->accesses.items[j], second);
    }
}

// Within a turn, the accesses are taken in the order of the text, which gives the fewest barriers.
static void scan(BarrierPlanner *planner) {
    const KernelAccesses *kernel = &planner->kernel;
    size_t *done = arena_zeroed(&planner->context->arena, kernel->storages.count * sizeof *done);
    while (!planner->has_stopped) {
        size_t next = 0;
        SharedAccess *earliest = NULL;
        for (size_t i = 0; i < kernel->storages.count; i++) {
            const SharedStorage *storage = kernel->storages.items[i];
            SharedAccess *access = storage->accesses.items + done[i];
            if (storage->is_written && done[i] < storage->accesses.count &&
                (!earliest || access->position < earliest->position))
                earliest = access, next = i;
        }
        if (!earliest)
            break;
        done[next]++;
        scan_same_turn(planner, kernel->storages.items[next], earliest);
    }
    for (size_t i = 0; i < kernel->storages.count; i++)
        if (kernel->storages.items[i]->is_written)
            scan_loops(planner, kernel->storages.items[i]);
}

static void remove_needless(BarrierPlanner *planner) {
    planner->only_looks = true;
    for (size_t i = 0; i < planner->added.count && planner->added.count > 1; i++) {
        NewBarrier *added = &planner->added.items[i];
        added->is_removed = true;
        note_all_barriers(planner);
        planner->has_stopped = !is_parted(added->cause);
        if (!planner->has_stopped)
            scan(planner);
        added->is_removed = !planner->has_stopped;
    }
}

static bool uses_counter(const KernelAccesses *kernel, const Expr *expr, const Var *counter,
                         int depth) {
    enum { DEEPEST_LET = 4 };
    const VarSource *binder =
        expr->kind == EXPR_VAR ? pointer_map_get(&kernel->binders, expr->var) : NULL;
    if (binder && binder->value)
        return depth < DEEPEST_LET && uses_counter(kernel, binder->value, counter, depth + 1);
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (uses_counter(kernel, operands.items[i], counter, depth))
            return true;
    return expr->kind == EXPR_VAR && expr->var == counter;
}

// No barrier helps where threads store their own values in one element at once.
static void check_store(BarrierPlanner *planner, const SharedStorage *storage,
                        SharedAccess *store) {
    const KernelAccesses *kernel = &planner->kernel;
    for (size_t i = 0; i < kernel->launches.count && !planner->has_stopped; i++) {
        const Region *launch = kernel->launches.items[i];
        const bool is_block = var_thread_axis(launch->counter).kind != THREAD_AXIS_THREAD;
        const Encounter encounter = {store, store, is_block ? ACROSS_BLOCKS : ACROSS_SAME_TURN,
                                     .axis = launch};
        if (team_spans_axis(storage->team, var_thread_axis(launch->counter)) &&
            !store->stmt->store.value->has_effect &&
            !uses_counter(kernel, store->place, launch->counter, 0) &&
            uses_counter(kernel, store->stmt->store.value, launch->counter, 0) &&
            find_conflict(planner->prover, encounter) == CONFLICT_CERTAIN)
            refuse(planner, encounter, is_block ? "blocks" : "threads",
                   "each stores its own value in the same element; a reduction needs a block with "
                   "a reduction axis, or an atomic");
    }
}

static void check_for_certain_races(BarrierPlanner *planner, const SharedStorage *storage) {
    enum { MOST_PAIRS = 1000 };
    size_t pairs = 0;
    for (size_t i = 0; i < storage->accesses.count && !planner->has_stopped; i++) {
        SharedAccess *store = &storage->accesses.items[i];
        if (store->kind != ACCESS_WRITE || store->call)
            continue;
        check_store(planner, storage, store);
        for (size_t j = 0; j < storage->accesses.count && storage->team == TEAM_GRID; j++) {
            const Encounter encounter = {store, &storage->accesses.items[j],
                                         .across = ACROSS_BLOCKS};
            if (encounter.second->kind == ACCESS_READ && !planner->has_stopped &&
                pairs++ < MOST_PAIRS &&
                find_conflict(planner->prover, encounter) == CONFLICT_CERTAIN)
                refuse(planner, encounter, "blocks",
                       "one reads what another writes, and blocks cannot wait for each other; "
                       "use two launches");
        }
    }
}

// Rebuilds the kernel, counting positions as list_accesses does.
typedef struct {
    BarrierPlanner *planner;
    size_t next;
    bool has_exposed; // a barrier was under a condition that differs between threads
} Builder;

static bool append_barrier_at(const Builder *builder, size_t position, StmtVector *out) {
    Context *context = builder->planner->context;
    for (size_t i = 0; i < builder->planner->added.count; i++) {
        const NewBarrier *added = &builder->planner->added.items[i];
        if (added->is_removed || added->barrier.position != position)
            continue;
        const Expr *call =
            op_call(context, op_with_role(OP_STORAGE_SYNC),
                    EXPR_LIST_OF(context, expr_string(context, TEXT("shared")),
                                 expr_bool(context, false), fold_integer(context, -1)));
        append_stmt(context, out, (Stmt){STMT_EVALUATE, .value = call});
        return true;
    }
    return false;
}

static void build_store(Builder *builder, const Stmt *stmt, size_t start, StmtVector *out) {
    Context *context = builder->planner->context;
    StmtVector barrier = {0};
    if (!append_barrier_at(builder, start + BEFORE_STORE, &barrier)) {
        VECTOR_PUSH(&context->arena, out, stmt);
        return;
    }
    const Expr *target = stmt->store.target;
    const Text name = target->access.buffer->name;
    const Expr *value =
        pinned(context, name_with_suffix(context, name, "next"), stmt->store.value, out);
    ExprVector indices = {0};
    for (size_t i = 0; i < target->access.indices.count; i++) {
        const Expr *index = pinned(context, name_with_suffix(context, name, "index"),
                                   target->access.indices.items[i], out);
        VECTOR_PUSH(&context->arena, &indices, index);
    }
    append_body(context, out, LIST_OF(StmtList, barrier));
    target = expr_with_operands(context, target, LIST_OF(ExprList, indices));
    append_stmt(context, out, (Stmt){STMT_STORE, stmt->span, .store = {target, value}});
}

static void build_stmt(Builder *builder, const Stmt *stmt, StmtVector *out);

static StmtList build_body(Builder *builder, const Stmt *owner, StmtList body) {
    StmtVector out = {0};
    for (size_t i = 0; i < body.count; i++)
        build_stmt(builder, body.items[i], &out);
    if (owner->kind == STMT_WHILE) {
        append_barrier_at(builder, builder->next, &out);
        builder->next += POSITIONS_OF_STMT;
    }
    return out.count > 0 ? stmt_list_finish(builder->planner->context, &out) : body;
}

static void build_stmt(Builder *builder, const Stmt *stmt, StmtVector *out) {
    Context *context = builder->planner->context;
    const size_t start = builder->next;
    builder->next += POSITIONS_OF_STMT;
    append_barrier_at(builder, start, out);
    if (stmt->kind == STMT_STORE) {
        build_store(builder, stmt, start, out);
        return;
    }
    Bodies bodies = stmt_bodies(stmt);
    for (size_t i = 0; i < bodies.count; i++)
        bodies.items[i] = build_body(builder, stmt, bodies.items[i]);
    Stmt result = *stmt_with_bodies(context, stmt, bodies);
    if (stmt->kind == STMT_IF && stmt_diverges(&builder->planner->kernel.divergence, stmt) &&
        bodies_have(bodies, stmt_is_collective)) {
        context->span = stmt->span;
        append_guarded(context, out, stmt->branch.condition, bodies.items[0], bodies.items[1]);
        builder->has_exposed = true;
        return;
    }
    if (promises_independence(stmt) && bodies_have(bodies, stmt_is_collective))
        result.loop.kind = result.loop.kind == LOOP_VECTORIZED ? LOOP_UNROLLED : LOOP_SERIAL;
    append_stmt(context, out, result);
}

static void check_axes(BarrierPlanner *planner) {
    const KernelAccesses *kernel = &planner->kernel;
    bool uses_shared = false;
    for (size_t i = 0; i < kernel->storages.count; i++)
        uses_shared |= kernel->storages.items[i]->team == TEAM_BLOCK;
    for (size_t i = 0; i < kernel->launches.count && uses_shared; i++) {
        const Region *launch = kernel->launches.items[i];
        if (var_thread_axis(launch->counter).kind == THREAD_AXIS_UNKNOWN)
            report_error(planner->context, launch->owner->span,
                         "cannot place barriers: it is not known whether the threads of '%.*s' "
                         "share memory",
                         TEXT_ARGS(launch->counter->name));
    }
}

// A condition that has moved into a loop may say more about the indices there.
static const Expr *simplify_indices(Rewriter *rewriter, const Expr *expr) {
    if (!expr->uses_buffer)
        return expr;
    expr = rewrite_expr_parts(rewriter, expr);
    if (expr->kind != EXPR_LOAD || expr->access.indices.count != 1)
        return expr;
    const Expr *index = simplify(rewriter->facts, expr->access.indices.items[0]);
    return expr_with_operands(rewriter->context, expr, EXPR_LIST_OF(rewriter->context, index));
}

static void synchronize(Context *context, Facts *facts, const Stmt *kernel, StmtVector *out) {
    const size_t errors = error_count(context);
    BarrierPlanner planner = {context, .kernel = list_accesses(context, facts, kernel)};
    planner.prover = prover_new(&planner.kernel);
    check_axes(&planner);
    for (size_t i = 0; i < planner.kernel.storages.count; i++)
        check_for_certain_races(&planner, planner.kernel.storages.items[i]);
    note_all_barriers(&planner);
    scan(&planner);
    if (!planner.has_stopped)
        remove_needless(&planner);
    if (planner.added.count == 0 && !stmt_has(kernel, stmt_is_collective)) {
        VECTOR_PUSH(&context->arena, out, kernel);
        return;
    }
    // What is taken out from under a condition may be less well known afterwards.
    Builder builder = {&planner, .next = POSITIONS_OF_STMT};
    Rewriter simplifier = {context, simplify_indices, .facts = facts};
    StmtVector built = {0};
    build_stmt(&builder, kernel, &built);
    if (builder.has_exposed && error_count(context) == errors)
        synchronize(context, facts, rewrite_stmt_parts(&simplifier, built.items[0]), out);
    else
        append_body(context, out, LIST_OF(StmtList, built));
}

static bool needs_earlier_pass(const Stmt *stmt) {
    if (stmt->kind != STMT_LAUNCH)
        return stmt->kind == STMT_BLOCK || stmt_binds_thread(stmt);
    return !launches_only_at_top(stmt);
}

const Function *insert_barriers(Lowering *lowering, const Function *function) {
    if (!function->s_tir || !function_has(function, stmt_binds_thread))
        return function;
    if (function_has(function, needs_earlier_pass))
        function = lower_vthreads(lowering, unify_threads(lowering, function));
    return rewrite_kernels(lowering->context, function, synchronize);
}
