// From an expression to its symbolic value. A load becomes a symbol, a vector becomes its element
// in a lane that is one more counter, and what guards an operand is on the path while that is
// walked.
#include "analysis/check/symbolic.h"

#include "ir/op/effects.h"

PathMark path_mark(const SymbolicWalk *walk) {
    return (PathMark){facts_mark(walk->facts), walk->path, walk->lane, walk->thread, walk->lanes};
}

void path_restore(SymbolicWalk *walk, PathMark mark) {
    facts_restore(walk->facts, mark.facts);
    walk->path = mark.path;
    walk->lane = mark.lane;
    walk->thread = mark.thread;
    walk->lanes = mark.lanes;
}

static void extend_path(SymbolicWalk *walk, Premise premise) {
    premise.before = walk->path;
    premise.length = walk->path ? walk->path->length + 1 : 1;
    walk->path = arena_copy(&walk->context->arena, &premise, sizeof premise);
}

void path_assume(SymbolicWalk *walk, const Expr *condition, bool holds, bool is_promise) {
    if (condition->dtype.code != DTYPE_BOOL)
        condition = expr_cast(walk->context, BOOL_DTYPE, condition);
    if (condition->kind == EXPR_NOT) {
        path_assume(walk, condition->operand, !holds, is_promise);
    } else if (condition->kind == (holds ? EXPR_AND : EXPR_OR)) {
        path_assume(walk, condition->binary.left, holds, is_promise);
        path_assume(walk, condition->binary.right, holds, is_promise);
    } else {
        facts_add_condition(walk->facts, condition, holds);
        extend_path(walk,
                    (Premise){.condition = holds ? condition
                                                 : expr_unary(walk->context, EXPR_NOT, condition),
                              .is_promise = is_promise});
    }
}

SymbolicVar *symbol_new(SymbolicWalk *walk, SymbolKind kind, Text name, DType dtype) {
    Context *context = walk->context;
    dtype = dtype_is_number(dtype) ? dtype_element(dtype) : UNKNOWN_DTYPE;
    const Var *var = var_new(context, name, (Type){.kind = TYPE_SCALAR, .dtype = dtype});
    const bool is_callers = kind == SYMBOL_SCALAR || kind == SYMBOL_INPUT;
    SymbolicVar *symbol = ARENA_NEW(&context->arena, SymbolicVar);
    symbol->kind = kind;
    symbol->expr = expr_var(context, var);
    symbol->is_shown = is_callers;
    symbol->basis = (Basis){.on_program = kind == SYMBOL_COUNTER || kind == SYMBOL_SCALAR,
                            .on_data = kind == SYMBOL_INPUT || kind == SYMBOL_DATA,
                            .on_opaque = kind == SYMBOL_OPAQUE,
                            .on_narrow = is_callers && dtype_wraps(dtype)};
    pointer_map_put(&context->arena, &walk->claims.symbols, var, symbol);
    return symbol;
}

SymbolicVar *enter_counter(SymbolicWalk *walk, Text name, DType dtype, const Expr *min,
                           const Expr *extent, const Expr *step) {
    SymbolicVar *counter = symbol_new(walk, SYMBOL_COUNTER, name, dtype);
    counter->min = min;
    counter->extent = extent;
    counter->step = step;
    counter->is_shown = name.length > 0;
    counter->basis.on_narrow = extent && basis_of(walk, extent).on_narrow;
    assume_counter(walk->facts, counter);
    extend_path(walk, (Premise){.counter = counter});
    return counter;
}

// The number of lanes of a scalable vector is the machine's choice, and so like the caller's.
void enter_lanes(SymbolicWalk *walk, DType dtype) {
    if (dtype.lanes == 1 || (walk->lane && walk->lanes == dtype.lanes))
        return;
    const Expr *count = symbolic_value(walk, expr_lanes(walk->context, dtype));
    walk->lane = enter_counter(walk, (Text){0}, INT32_DTYPE, NULL, count, NULL)->expr;
    walk->lanes = dtype.lanes;
}

static Basis joined(Basis a, Basis b) {
    return (Basis){a.on_program || b.on_program,         a.on_data || b.on_data,
                   a.on_opaque || b.on_opaque,           a.on_narrow || b.on_narrow,
                   a.overflow ? a.overflow : b.overflow, a.depth > b.depth ? a.depth : b.depth};
}

Basis basis_of(const SymbolicWalk *walk, const Expr *symbolic) {
    if (symbolic->kind == EXPR_VAR)
        return claim_symbol_of(&walk->claims, symbolic)->basis;
    Basis basis = {0};
    const ExprList operands = expr_operands(symbolic);
    for (size_t i = 0; i < operands.count; i++)
        basis = joined(basis, basis_of(walk, operands.items[i]));
    const ExprKind kind = symbolic->kind;
    basis.on_narrow |= kind == EXPR_CAST && dtype_wraps(symbolic->dtype);
    basis.on_narrow &= kind != EXPR_FLOOR_MOD && kind != EXPR_MOD && kind != EXPR_BIT_AND &&
                       !expr_kind_is_comparison(kind) && kind != EXPR_MIN && kind != EXPR_MAX;
    return basis;
}

const Expr *symbol_unfollowed(SymbolicWalk *walk, Basis basis, DType dtype) {
    const SymbolKind kind = basis.on_program || basis.on_opaque ? SYMBOL_OPAQUE : SYMBOL_DATA;
    return symbol_new(walk, kind, TEXT("value"), dtype)->expr;
}

static bool may_overflow(SymbolicWalk *walk, const Expr *value) {
    return (dtype_is_index(value->dtype) || value->dtype.code == DTYPE_BOOL) &&
           facts_may_overflow(walk->facts, value);
}

const Expr *symbol_named(SymbolicWalk *walk, Text name, const Expr *value) {
    Basis basis = basis_of(walk, value);
    const bool is_followed = basis.depth < LONGEST_CHAIN;
    SymbolicVar *symbol =
        symbol_new(walk, is_followed ? SYMBOL_VALUE : SYMBOL_OPAQUE, name, value->dtype);
    if (is_followed) {
        basis.depth++;
        basis.overflow = may_overflow(walk, value) ? value : basis.overflow;
        symbol->basis = basis;
        symbol->value = value;
    }
    facts_add_value(walk->facts, symbol->expr->var, value);
    return symbol->expr;
}

void symbolic_bind(SymbolicWalk *walk, const Var *var, const Expr *value) {
    Arena *arena = &walk->context->arena;
    if (type_dtype(var->type).code == DTYPE_HANDLE) {
        const SymbolicPointer pointer = symbolic_pointer(walk, value, NULL);
        pointer_map_put(arena, &walk->pointers, var, arena_copy(arena, &pointer, sizeof pointer));
        return;
    }
    value = symbolic_value(walk, value);
    const DType dtype = dtype_element(type_dtype(var->type));
    if (!dtype_equal(value->dtype, dtype) && dtype_is_number(dtype))
        value = expr_cast(walk->context, dtype, value);
    const bool is_plain =
        value->kind == EXPR_INT ||
        (value->kind == EXPR_VAR && claim_symbol_of(&walk->claims, value)->kind == SYMBOL_COUNTER);
    pointer_map_put(arena, &walk->values, var,
                    is_plain ? value : symbol_named(walk, var->name, value));
}

// `key` is a variable that nothing binds, or something else that has one value for the whole run.
static const Expr *callers_value(SymbolicWalk *walk, const void *key, Text name, DType dtype) {
    const Expr *value = pointer_map_get(&walk->values, key);
    if (!value) {
        const bool is_integer = dtype_is_integer(dtype) && dtype.lanes == 1;
        value = symbol_new(walk, is_integer ? SYMBOL_SCALAR : SYMBOL_DATA, name, dtype)->expr;
        pointer_map_put(&walk->context->arena, &walk->values, key, value);
    }
    return value;
}

static const Expr *guarded_value(SymbolicWalk *walk, const Expr *condition, bool holds,
                                 const Expr *expr) {
    if (!expr->uses_buffer)
        return symbolic_value(walk, expr);
    const PathMark mark = path_mark(walk);
    path_assume(walk, condition, holds, false);
    const Expr *value = symbolic_value(walk, expr);
    path_restore(walk, mark);
    return value;
}

static const Expr *binary_value(SymbolicWalk *walk, const Expr *expr) {
    const Expr *left = symbolic_value(walk, expr->binary.left);
    const Expr *right = expr->kind == EXPR_AND || expr->kind == EXPR_OR
                            ? guarded_value(walk, left, expr->kind == EXPR_AND, expr->binary.right)
                            : symbolic_value(walk, expr->binary.right);
    return expr_binary(walk->context, expr->kind, left, right);
}

// A target may load from both sides of a T.Select, but nothing comes of the one that is not taken.
static const Expr *choice_value(SymbolicWalk *walk, const Expr *expr) {
    const Expr *condition = steering_value(walk, expr->choice.condition, NULL);
    const Expr *if_true = guarded_value(walk, condition, true, expr->choice.if_true);
    const Expr *if_false = guarded_value(walk, condition, false, expr->choice.if_false);
    return expr_choice(walk->context, EXPR_SELECT, condition, if_true, if_false);
}

static const Expr *ramp_value(SymbolicWalk *walk, const Expr *ramp) {
    Context *context = walk->context;
    const Expr *base = symbolic_value(walk, ramp->ramp.base);
    const Expr *stride = symbolic_value(walk, ramp->ramp.stride);
    const bool is_alike = dtype_equal(stride->dtype, INT32_DTYPE);
    const Expr *lane = is_alike ? walk->lane : expr_cast(context, stride->dtype, walk->lane);
    return expr_binary(context, EXPR_ADD, base, expr_binary(context, EXPR_MUL, lane, stride));
}

// Each operand is walked in all its lanes, whichever of them this lane takes.
static const Expr *unfollowed_value(SymbolicWalk *walk, const Expr *expr) {
    const Expr *lane = walk->lane;
    walk->lane = NULL;
    Basis basis = {0};
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count && expr->kind != EXPR_LAMBDA; i++)
        basis = joined(basis, basis_of(walk, symbolic_value(walk, operands.items[i])));
    walk->lane = lane;
    return symbol_unfollowed(walk, basis, expr->dtype);
}

static bool is_hint(const Expr *call) {
    return expr_calls(call, OP_LIKELY) ||
           strcmp(call->call.op->name, "tvm_thread_invariant") == 0 ||
           strcmp(call->call.op->name, "ignore_loop_partition") == 0;
}

// A pure function of numbers stays a call. What any other gives is not followed.
static const Expr *symbolic_call_value(SymbolicWalk *walk, const Expr *call) {
    const Op *op = call->call.op;
    const ExprList arguments = call->call.arguments;
    if (op->role == OP_VSCALE)
        return callers_value(walk, op, TEXT("vscale"), call->dtype);
    if (is_hint(call) && arguments.count == 1)
        return symbolic_value(walk, arguments.items[0]);
    if (is_access_pointer(call)) {
        symbolic_pointer(walk, call, NULL);
        return symbol_unfollowed(walk, (Basis){0}, call->dtype);
    }
    const Expr **values = ARENA_ARRAY(&walk->context->arena, const Expr *, arguments.count);
    Basis basis = {0};
    bool is_numeric = op->pure && dtype_is_number(call->dtype);
    for (size_t i = 0; i < arguments.count; i++) {
        const bool is_value = call_argument_use(call, i) == ARGUMENT_VALUE;
        values[i] = is_value ? symbolic_value(walk, arguments.items[i]) : NULL;
        if (is_value)
            basis = joined(basis, basis_of(walk, values[i]));
        else
            pass_reference(walk, call, i);
        is_numeric &= is_value && dtype_is_number(values[i]->dtype);
        basis.on_opaque |= !is_value && arguments.items[i]->uses_buffer;
    }
    if (!is_numeric)
        return symbol_unfollowed(walk, basis, call->dtype);
    return expr_call(walk->context, op, (ExprList){values, arguments.count},
                     type_of_dtype(dtype_element(call->dtype)));
}

static const Expr *value_in_lane(SymbolicWalk *walk, const Expr *expr) {
    Context *context = walk->context;
    switch (expr->kind) {
    case EXPR_INT:
    case EXPR_FLOAT:
    case EXPR_STRING:
        return expr;
    case EXPR_VAR:
        return callers_value(walk, expr->var, expr->var->name, expr->dtype);
    case BINARY_KINDS:
        return binary_value(walk, expr);
    case EXPR_NOT:
    case EXPR_BIT_NOT:
        return expr_unary(context, expr->kind, symbolic_value(walk, expr->operand));
    case EXPR_CAST:
        return expr_cast(context, dtype_element(expr->dtype), symbolic_value(walk, expr->operand));
    case EXPR_BROADCAST:
        return symbolic_value(walk, expr->operand);
    case EXPR_RAMP:
        return ramp_value(walk, expr);
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
        return choice_value(walk, expr);
    case EXPR_LET:
        symbolic_bind(walk, expr->let.var, expr->let.value);
        return symbolic_value(walk, expr->let.body);
    case EXPR_LOAD:
        return symbolic_load(walk, expr);
    case EXPR_CALL:
        return symbolic_call_value(walk, expr);
    case EXPR_INVALID:
    case EXPR_SHUFFLE:
    case EXPR_DATA:
    case ARGUMENT_KINDS:
        break;
    }
    return unfollowed_value(walk, expr);
}

// A vector that is met outside its lanes is walked in them, and its value is then left behind.
const Expr *symbolic_value(SymbolicWalk *walk, const Expr *expr) {
    if (!expr)
        return NULL;
    const Span outer = walk->context->span;
    walk->context->span = expr->span;
    const Expr *value;
    if (expr->dtype.lanes == 1 || (walk->lane && walk->lanes == expr->dtype.lanes)) {
        value = value_in_lane(walk, expr);
    } else {
        const PathMark mark = path_mark(walk);
        enter_lanes(walk, expr->dtype);
        const Basis basis = basis_of(walk, value_in_lane(walk, expr));
        path_restore(walk, mark);
        value = symbol_unfollowed(walk, basis, expr->dtype);
    }
    walk->context->span = outer;
    return value;
}

// A name whose value overflows is a fault only here, where it is put to use: a hash may wrap.
const Expr *steering_value(SymbolicWalk *walk, const Expr *expr, AccessSite *site) {
    const Expr *value = symbolic_value(walk, expr);
    if (!value)
        return NULL;
    const Expr *suspects[] = {basis_of(walk, value).overflow,
                              may_overflow(walk, value) ? value : NULL};
    for (size_t i = 0; i < COUNT_OF(suspects); i++)
        if (suspects[i])
            VECTOR_PUSH(&walk->context->arena, &walk->claims.claims,
                        (Claim){CLAIM_OVERFLOW, suspects[i], .path = walk->path, .site = site});
    return value;
}

ExprList steering_values(SymbolicWalk *walk, ExprList indices, AccessSite *site) {
    const Expr **values = ARENA_ARRAY(&walk->context->arena, const Expr *, indices.count);
    for (size_t axis = 0; axis < indices.count; axis++)
        values[axis] = steering_value(walk, indices.items[axis], site);
    return (ExprList){values, indices.count};
}
