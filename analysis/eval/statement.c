// Runs statements with their sequential meaning: a parallel loop, a thread launch and a scope id
// each repeat their body, one value after another.
#include "analysis/eval/machine.h"
#include "ir/visit.h"

#include <inttypes.h>

#include "ir/op/op.h"

// A scope id repeats the rest of its body, so each one takes stack. Past this many, it stays 0.
enum { MOST_SCOPE_IDS = 256 };

static Flow run_body(Machine *machine, StmtList body);
static Flow run_scope_id(Machine *machine, const Stmt *stmt, size_t position, StmtList rest);

static Flow skip(Machine *machine, const Stmt *stmt, StmtList rest) {
    return machine->halted ? FLOW_RETURN : machine->observer->skip(machine, stmt, rest);
}

bool machine_iterate(Machine *machine, Repetition *repetition, int64_t iteration) {
    Value value = repetition->first;
    value.integer += iteration * repetition->step;
    repetition->current = value.integer;
    machine_set(machine, repetition->var, value);

    const Stmt *stmt = repetition->stmt;
    const Flow flow = stmt->kind == STMT_SCOPE_IDS
                          ? run_scope_id(machine, stmt, repetition->scope_id + 1, repetition->body)
                          : run_body(machine, repetition->body);
    const bool absorbed = stmt->kind == STMT_FOR && flow != FLOW_RETURN;
    repetition->flow = absorbed ? FLOW_NEXT : flow;
    return flow == FLOW_NEXT || (absorbed && flow == FLOW_CONTINUE);
}

// The observer has the last word on a bound. Returns false if the loop is to be skipped.
static bool bound(Machine *machine, Repetition *repetition, const Expr *expr, int64_t *number) {
    if (!expr)
        return true;
    const Value value = machine_evaluate(machine, expr, 0);
    *number = value_integer(value);
    repetition->first = value_resting_on(repetition->first, value);
    return !machine->halted && machine->observer->trusts(machine, expr, value);
}

static Flow repeat(Machine *machine, Repetition *repetition, const Loop *range) {
    int64_t min = 0;
    int64_t extent = 1;
    repetition->step = 1;
    if (!bound(machine, repetition, range->min, &min) ||
        !bound(machine, repetition, range->extent, &extent) ||
        !bound(machine, repetition, range->step, &repetition->step) || repetition->step <= 0 ||
        checked_add(min, extent) == TOO_LARGE)
        return skip(machine, repetition->stmt, repetition->body);
    if (extent <= 0)
        return FLOW_NEXT;

    repetition->first.integer = repetition->current = min;
    repetition->count = (extent - 1) / repetition->step + 1;
    repetition->outer = machine->repetition;
    const int concurrency = repetition->concurrent && repetition->count > 1;
    machine->repetition = repetition;
    machine->concurrency += concurrency;
    machine->observer->repeat(machine, repetition);
    machine->concurrency -= concurrency;
    machine->repetition = repetition->outer;
    return repetition->flow;
}

static Flow run_for(Machine *machine, const Stmt *stmt) {
    const Loop *loop = &stmt->loop;
    Repetition repetition = {.stmt = stmt, .var = loop->var, .body = loop->body};
    repetition.concurrent = loop->kind == LOOP_PARALLEL || loop->kind == LOOP_THREAD;
    const Flow flow = repeat(machine, &repetition, loop);
    machine_unbind(machine, loop->var);
    return flow;
}

// Launches may share a variable, so an inner one gives the outer one's value back.
static Flow run_launch(Machine *machine, const Stmt *stmt) {
    const Var *var = stmt->launch.var;
    Repetition repetition = {.stmt = stmt, .var = var, .body = stmt->launch.body};
    repetition.concurrent = true;
    const Flow flow = repeat(machine, &repetition, &(Loop){.extent = stmt->launch.extent});
    machine_unbind(machine, var);
    for (const Repetition *outer = machine->repetition; outer; outer = outer->outer) {
        if (outer->var == var) {
            machine_set(machine, var,
                        value_resting_on(value_of_integer(outer->current), outer->first));
            break;
        }
    }
    return flow;
}

static const Expr *scope_id_extent(const Stmt *stmt, size_t position) {
    const ExprList arguments = stmt->scope_ids.call->call.arguments;
    const Expr *extents = arguments.count > 0 ? arguments.items[0] : NULL;
    const bool given = extents && extents->kind == EXPR_LIST && position < extents->items.count;
    return given ? extents->items.items[position] : NULL;
}

static Flow run_scope_id(Machine *machine, const Stmt *stmt, size_t position, StmtList rest) {
    if (position == stmt->scope_ids.vars.count)
        return run_body(machine, rest);
    Repetition repetition = {.stmt = stmt, .var = stmt->scope_ids.vars.items[position]};
    repetition.body = rest;
    repetition.concurrent = true;
    repetition.scope_id = position;
    machine->scope_id_depth++;
    const Flow flow =
        repeat(machine, &repetition, &(Loop){.extent = scope_id_extent(stmt, position)});
    machine->scope_id_depth--;
    return flow;
}

static Flow run_while(Machine *machine, const Stmt *stmt) {
    for (int64_t round = 0;; round++) {
        bool holds;
        if (!machine_test(machine, stmt->repeat.condition, 0, &holds) ||
            (holds && round >= machine->while_limit))
            return skip(machine, stmt, (StmtList){0});
        const Flow flow = holds ? run_body(machine, stmt->repeat.body) : FLOW_BREAK;
        if (flow == FLOW_BREAK || flow == FLOW_RETURN)
            return flow == FLOW_BREAK ? FLOW_NEXT : FLOW_RETURN;
    }
}

static Flow run_if(Machine *machine, const Stmt *stmt) {
    bool holds;
    if (!machine_test(machine, stmt->branch.condition, 0, &holds))
        return skip(machine, stmt, (StmtList){0});
    return run_body(machine, holds ? stmt->branch.then_body : stmt->branch.else_body);
}

// Nothing is promised of a run in which an assertion or an assumption fails, so it ends there.
static Flow require(Machine *machine, const Expr *condition) {
    bool holds;
    if (!machine_test(machine, condition, 0, &holds) || holds)
        return FLOW_NEXT;
    machine_emit(machine, condition->span, FAILED_ASSERTION, value_of_integer(0));
    return FLOW_RETURN;
}

static Flow run_evaluate(Machine *machine, const Stmt *stmt) {
    const Expr *value = stmt->value;
    if (expr_calls(value, OP_BREAK) || expr_calls(value, OP_CONTINUE))
        return expr_calls(value, OP_BREAK) ? FLOW_BREAK : FLOW_CONTINUE;
    if (expr_calls(value, OP_ASSUME) && value->call.arguments.count == 1 &&
        !machine->ignores_assumptions)
        return require(machine, value->call.arguments.items[0]);
    for (int lane = 0; lane < machine_lanes(machine, value->dtype); lane++) {
        const Value result = machine_evaluate(machine, value, lane);
        if (stmt->kind == STMT_RETURN)
            machine_emit(machine, stmt->span, "return", result);
    }
    return stmt->kind == STMT_RETURN ? FLOW_RETURN : FLOW_NEXT;
}

static void close_scope(Machine *machine, size_t open_count) {
    while (machine->open.count > open_count)
        machine->open.items[--machine->open.count]->open_until = machine->clock;
}

// Binds the block's variables. Returns a value that is true if every reduction is at its start.
static Value bind_axes(Machine *machine, const Block *block) {
    Value starts = value_of_integer(1);
    for (size_t i = 0; i < block->axis_count; i++) {
        const BlockAxis *axis = &block->axes[i];
        if (!axis->value)
            continue;
        const Value value = machine_evaluate(machine, axis->value, 0);
        machine_set(machine, axis->var, value);
        if (axis->kind != AXIS_REDUCE || block->init.count == 0)
            continue;
        const Value min = machine_evaluate(machine, axis->min, 0);
        starts.integer &= value_integer(value) == value_integer(min);
        starts = value_resting_on(value_resting_on(starts, value), min);
    }
    return starts;
}

static Flow run_block(Machine *machine, const Stmt *stmt) {
    const Block *block = stmt->block;
    bool holds = true;
    if (predicate_uses_axes(block))
        bind_axes(machine, block);
    if (block->predicate && !machine_test(machine, block->predicate, 0, &holds))
        return skip(machine, stmt, (StmtList){0});
    if (!holds)
        return FLOW_NEXT;
    const Value starts = bind_axes(machine, block);
    if (starts.doubts && !machine->observer->trusts(machine, block->axes[0].value, starts))
        return skip(machine, stmt, (StmtList){0});

    const size_t open_count = machine->open.count;
    for (size_t i = 0; i < block->allocated.count; i++)
        machine_define(machine, block->allocated.items[i]);
    for (size_t i = 0; i < block->matched.count; i++)
        machine_define(machine, block->matched.items[i]);
    Flow flow = starts.integer ? run_body(machine, block->init) : FLOW_NEXT;
    if (flow == FLOW_NEXT)
        flow = run_body(machine, block->body);
    for (size_t i = 0; i < block->matched.count; i++)
        machine_release(machine, block->matched.items[i]);
    close_scope(machine, open_count);
    return flow;
}

static Flow run_with(Machine *machine, const Stmt *stmt) {
    const Value value = machine_evaluate(machine, stmt->with.call, 0);
    if (stmt->with.var)
        machine_set(machine, stmt->with.var, value);
    return run_body(machine, stmt->with.body);
}

static Flow run_stmt(Machine *machine, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_EVALUATE:
    case STMT_RETURN:
        return run_evaluate(machine, stmt);
    case STMT_STORE:
        machine_store(machine, stmt->store.target, stmt->store.value);
        return FLOW_NEXT;
    case STMT_BIND:
        machine_bind(machine, stmt->bind.var, stmt->bind.value);
        return FLOW_NEXT;
    case STMT_BUFFER:
        machine_define(machine, stmt->definition.buffer);
        return FLOW_NEXT;
    case STMT_ASSERT:
        return require(machine, stmt->assertion.condition);
    case STMT_IF:
        return run_if(machine, stmt);
    case STMT_WHILE:
        return run_while(machine, stmt);
    case STMT_FOR:
        return run_for(machine, stmt);
    case STMT_LAUNCH:
        return run_launch(machine, stmt);
    case STMT_ATTR:
        return run_body(machine, stmt->attr.body);
    case STMT_WITH:
        return run_with(machine, stmt);
    case STMT_BLOCK:
        return run_block(machine, stmt);
    default:
        for (size_t i = 0; i < stmt->scope_ids.vars.count; i++)
            machine_set(machine, stmt->scope_ids.vars.items[i], value_of_integer(0));
        return FLOW_NEXT;
    }
}

static Flow run_body(Machine *machine, StmtList body) {
    const size_t open_count = machine->open.count;
    Flow flow = FLOW_NEXT;
    for (size_t i = 0; i < body.count && flow == FLOW_NEXT && machine_spend(machine, 1); i++) {
        const Stmt *stmt = body.items[i];
        if (stmt->kind == STMT_SCOPE_IDS &&
            (size_t)machine->scope_id_depth + stmt->scope_ids.vars.count <= MOST_SCOPE_IDS) {
            const StmtList rest = {body.items + i + 1, body.count - i - 1};
            flow = run_scope_id(machine, stmt, 0, rest);
            break;
        }
        flow = run_stmt(machine, stmt);
    }
    close_scope(machine, open_count);
    return machine->halted ? FLOW_RETURN : flow;
}

// A scalar parameter gets its value when it is first used, as a free variable does. Scalars that
// are never used so stay out of messages.
static void define_parameters(Machine *machine, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_BUFFER)
            machine_define(machine, parameter->buffer);
        else if (parameter->kind == PARAMETER_TUPLE)
            define_parameters(machine, parameter->tuple.fields);
        else
            pointer_map_put(machine->arena, &machine->parameters, parameter->var, parameter);
    }
}

void machine_run(Machine *machine, const Function *function) {
    define_parameters(machine, function->parameters);
    run_body(machine, function->body);
}

const char *machine_situation(Machine *machine, uint32_t symbols, const Var *except) {
    enum { MOST_SYMBOLS = 32 };
    const char *text = "";
    for (const Repetition *loop = machine->repetition; loop; loop = loop->outer)
        if (loop->var != except && loop->count > 1)
            text = arena_format(machine->arena, ", %.*s = %" PRId64 "%s",
                                TEXT_ARGS(loop->var->name), loop->current, text)
                       .bytes;
    const size_t count = machine->symbols.count;
    for (size_t i = count < MOST_SYMBOLS ? count : MOST_SYMBOLS; i-- > 0;) {
        const Symbol *symbol = &machine->symbols.items[i];
        if (symbol->var != except && (symbol->value.symbols & symbols))
            text = arena_format(machine->arena, ", %.*s = %" PRId64 "%s",
                                TEXT_ARGS(symbol->var->name), symbol->value.integer, text)
                       .bytes;
    }
    return *text ? arena_format(machine->arena, " (with %s)", text + strlen(", ")).bytes : "";
}
