// Evaluates expressions, one lane at a time: lane k of a vector needs only lane k of its operands,
// or for a shuffle some one other, so no vector is ever built unless a variable must hold it.
#include "analysis/eval/machine.h"

#include <inttypes.h>

#include "ir/scalar.h"

typedef struct {
    Value *lanes;
    int lane_count;
    bool bound;
} Variable;

int machine_lanes(const Machine *machine, DType dtype) {
    return dtype.lanes < 0 ? -dtype.lanes * machine->vscale : dtype.lanes;
}

static Variable *variable_of(Machine *machine, const Var *var) {
    Variable *variable = pointer_map_get(&machine->variables, var);
    if (variable)
        return variable;
    variable = ARENA_NEW(machine->arena, Variable);
    variable->lane_count = machine_lanes(machine, type_dtype(var->type));
    variable->lanes = arena_zeroed(machine->arena, sizeof(Value) * (size_t)variable->lane_count);
    pointer_map_put(machine->arena, &machine->variables, var, variable);
    return variable;
}

void machine_set(Machine *machine, const Var *var, Value value) {
    Variable *variable = variable_of(machine, var);
    for (int lane = 0; lane < variable->lane_count; lane++)
        variable->lanes[lane] = value;
    variable->bound = true;
}

void machine_bind(Machine *machine, const Var *var, const Expr *value) {
    Variable *variable = variable_of(machine, var);
    for (int lane = 0; lane < variable->lane_count; lane++)
        variable->lanes[lane] = machine_evaluate(machine, value, lane);
    variable->bound = true;
}

void machine_unbind(Machine *machine, const Var *var) {
    variable_of(machine, var)->bound = false;
}

bool machine_is_bound(const Machine *machine, const Var *var) {
    const Variable *variable = pointer_map_get(&machine->variables, var);
    return variable && variable->bound;
}

Value machine_made_up(Machine *machine, DType dtype, uint64_t seed) {
    seed = hash_mix(machine->seed, seed);
    if (dtype.code == DTYPE_HANDLE) {
        const Text name = arena_format(machine->arena, "memory %04" PRIx64, seed & 0xFFFF);
        return value_doubted(machine_outside(machine, name), DOUBT_DATA);
    }
    machine->used_inputs |= !dtype_is_float(dtype);
    return value_doubted(value_noise(dtype_element(dtype), seed, machine->data_range), DOUBT_DATA);
}

// Free variables are known by name, which is all that two functions need have in common.
static Value free_value(Machine *machine, const Var *var) {
    const DType dtype = dtype_element(type_dtype(var->type));
    if (dtype.code == DTYPE_HANDLE)
        return machine_outside(machine, var->name);
    if (!dtype_is_integer(dtype) && dtype.code != DTYPE_BOOL)
        return machine_made_up(machine, dtype, hash_of_text(var->name));
    const int64_t input = machine->observer->input(machine, var);
    Value value =
        value_of_integer(dtype.code == DTYPE_BOOL ? input & 1 : scalar_wrap(dtype, input));
    value.symbols = (uint32_t)1 << machine->symbols.count % 32;
    machine->used_inputs = true;
    VECTOR_PUSH(machine->arena, &machine->symbols, (Symbol){var, value});
    return value;
}

static Value evaluate_var(Machine *machine, const Expr *expr, int lane) {
    const Variable *variable = variable_of(machine, expr->var);
    if (!variable->bound)
        machine_set(machine, expr->var, free_value(machine, expr->var));
    return variable->lanes[lane < variable->lane_count ? lane : 0];
}

static Value evaluate_constant(Machine *machine, const Expr *expr, int lane) {
    (void)machine, (void)lane;
    if (expr->kind == EXPR_FLOAT)
        return value_of_real(expr->dtype, expr->real);
    return value_of_integer(expr->kind == EXPR_INT ? expr->integer
                                                   : (int64_t)hash_of_text(expr->string));
}

static Value evaluate_binary(Machine *machine, const Expr *expr, int lane) {
    const Value left = machine_evaluate(machine, expr->binary.left, lane);
    const Value right = machine_evaluate(machine, expr->binary.right, lane);
    if (machine->observer->operate)
        machine->observer->operate(machine, expr, left, right);
    return value_binary(machine->arena, expr, left, right);
}

static bool is_true(Value value) {
    return value.kind == VALUE_REAL ? value.real != 0 : value_integer(value) != 0;
}

static bool trusts(Machine *machine, const Expr *expr, Value value) {
    return !machine->halted && machine->observer->trusts(machine, expr, value);
}

bool machine_test(Machine *machine, const Expr *condition, int lane, bool *holds) {
    const Value value = machine_evaluate(machine, condition, lane);
    *holds = is_true(value);
    return trusts(machine, condition, value);
}

// The left operand guards the right one, as in the C that a back end writes.
static Value evaluate_logical(Machine *machine, const Expr *expr, int lane) {
    Value value = machine_evaluate(machine, expr->binary.left, lane);
    if (trusts(machine, expr->binary.left, value) && is_true(value) == (expr->kind == EXPR_AND))
        value = value_resting_on(machine_evaluate(machine, expr->binary.right, lane), value);
    return value_resting_on(value_of_integer(is_true(value)), value);
}

static Value evaluate_negation(Machine *machine, const Expr *expr, int lane) {
    const Value operand = machine_evaluate(machine, expr->operand, lane);
    const bool logical = expr->kind == EXPR_NOT || expr->dtype.code == DTYPE_BOOL;
    const int64_t result =
        logical ? !is_true(operand) : scalar_wrap(expr->dtype, ~value_integer(operand));
    return value_resting_on(value_of_integer(result), operand);
}

static Value evaluate_cast(Machine *machine, const Expr *expr, int lane) {
    return value_cast(machine->arena, expr, machine_evaluate(machine, expr->operand, lane));
}

static Value evaluate_operand(Machine *machine, const Expr *expr, int lane) {
    const int lanes = machine_lanes(machine, expr->operand->dtype);
    return machine_evaluate(machine, expr->operand, lane % lanes);
}

static Value evaluate_ramp(Machine *machine, const Expr *expr, int lane) {
    const Value base = machine_evaluate(machine, expr->ramp.base, 0);
    const Value stride = machine_evaluate(machine, expr->ramp.stride, 0);
    const int64_t exact =
        checked_add(value_integer(base), checked_mul(value_integer(stride), lane));
    const Value result = value_of_integer(scalar_wrap(dtype_element(expr->dtype), exact));
    const bool fits = exact != TOO_LARGE && (result.integer == exact || expr->dtype.bits < 32);
    return value_resting_on(
        value_resting_on(fits ? result : value_doubted(result, DOUBT_UNDEFINED), base), stride);
}

static Value evaluate_shuffle(Machine *machine, const Expr *expr, int lane) {
    const ExprList vectors = expr->shuffle.vectors->items;
    const ExprList indices = expr->shuffle.indices->items;
    const Value index = (size_t)lane < indices.count
                            ? machine_evaluate(machine, indices.items[lane], 0)
                            : value_of_integer(-1);
    int64_t position = value_integer(index);
    for (size_t i = 0; i < vectors.count && position >= 0; i++) {
        const int lanes = machine_lanes(machine, vectors.items[i]->dtype);
        if (position < lanes)
            return value_resting_on(machine_evaluate(machine, vectors.items[i], (int)position),
                                    index);
        position -= lanes;
    }
    return value_doubted(index, DOUBT_UNDEFINED);
}

static Value evaluate_choice(Machine *machine, const Expr *expr, int lane) {
    const Value condition = machine_evaluate(machine, expr->choice.condition, lane);
    const Expr *chosen = is_true(condition) ? expr->choice.if_true : expr->choice.if_false;
    const Expr *other = is_true(condition) ? expr->choice.if_false : expr->choice.if_true;
    if (expr->kind == EXPR_SELECT && machine->eager_select)
        machine_evaluate(machine, other, lane);
    else if (!trusts(machine, expr->choice.condition, condition))
        return value_doubted(value_of_integer(0), DOUBT_DATA);
    return value_resting_on(machine_evaluate(machine, chosen, lane), condition);
}

static Value evaluate_let(Machine *machine, const Expr *expr, int lane) {
    machine_bind(machine, expr->let.var, expr->let.value);
    return machine_evaluate(machine, expr->let.body, lane);
}

static Value evaluate_data(Machine *machine, const Expr *expr, int lane) {
    (void)lane;
    return machine_window(machine, expr->buffer)->data;
}

// What is only ever an argument, and has no parts that run: a type, a layout, a reducer.
static Value evaluate_inert(Machine *machine, const Expr *expr, int lane) {
    (void)machine, (void)lane;
    return value_doubted(value_of_integer(expr->kind), DOUBT_DATA);
}

typedef Value (*Evaluator)(Machine *machine, const Expr *expr, int lane);

// A table, not a switch, so that a deep sum does not pay for the stack frame of a load.
static const Evaluator EVALUATORS[EXPR_KIND_COUNT] = {
    [EXPR_INT] = evaluate_constant,
    [EXPR_FLOAT] = evaluate_constant,
    [EXPR_STRING] = evaluate_constant,
    [EXPR_VAR] = evaluate_var,
    [EXPR_AND] = evaluate_logical,
    [EXPR_OR] = evaluate_logical,
    [EXPR_NOT] = evaluate_negation,
    [EXPR_BIT_NOT] = evaluate_negation,
    [EXPR_CAST] = evaluate_cast,
    [EXPR_BROADCAST] = evaluate_operand,
    [EXPR_PLAIN] = evaluate_operand,
    [EXPR_RAMP] = evaluate_ramp,
    [EXPR_SHUFFLE] = evaluate_shuffle,
    [EXPR_SELECT] = evaluate_choice,
    [EXPR_IF_THEN_ELSE] = evaluate_choice,
    [EXPR_LET] = evaluate_let,
    [EXPR_LOAD] = machine_load,
    [EXPR_DATA] = evaluate_data,
    [EXPR_CALL] = machine_call,
    [EXPR_BUFFER] = machine_address,
    [EXPR_REGION] = machine_address,
};

Value machine_evaluate(Machine *machine, const Expr *expr, int lane) {
    if (!machine_spend(machine, 1))
        return value_doubted(value_of_integer(0), DOUBT_UNDEFINED);
    Evaluator evaluate = EVALUATORS[expr->kind];
    if (!evaluate)
        evaluate = expr_kind_is_binary(expr->kind) ? evaluate_binary : evaluate_inert;
    return evaluate(machine, expr, expr->dtype.lanes == 1 ? 0 : lane);
}
