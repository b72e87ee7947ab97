// Records what holds in a scope. A variable has constant bounds, a divisor, and a list of limits:
// sums that are not negative. Each change is logged, so leaving a scope undoes just its own.
#include "ir/arith/normal_form.h"

#include "ir/op/op.h"

enum { FIRST_BLOCK = 4096, LONGEST_LIMIT = 16 };

Facts *facts_new(Context *context) {
    Facts *facts = ARENA_NEW(&context->arena, Facts);
    facts->context = context;
    facts->dtype = INT64_DTYPE;
    return facts;
}

void facts_grow(Facts *facts, size_t size) {
    const size_t last = facts->end - facts->start;
    const size_t capacity = size + (last < FIRST_BLOCK ? FIRST_BLOCK : last * 2);
    facts->block = arena_allocate(&facts->context->arena, capacity);
    facts->start = facts->top = facts->end;
    facts->end += capacity;
}

FactsMark facts_mark(const Facts *facts) {
    return (FactsMark){facts->changes.count, facts->top};
}

void facts_restore(Facts *facts, FactsMark mark) {
    while (facts->changes.count > mark.changes) {
        const Change change = facts->changes.items[--facts->changes.count];
        pointer_map_put(&facts->context->arena, &facts->known, change.var, change.before);
    }
    facts_release(facts, mark.memory);
}

// Every addition starts and ends with these. One that fails, or tells nothing new, leaves no trace.
static FactsMark begin_adding(Facts *facts) {
    facts->failed = false;
    return facts_mark(facts);
}

static void end_adding(Facts *facts, FactsMark mark) {
    if (facts->failed || facts->changes.count == mark.changes)
        facts_restore(facts, mark);
    facts->failed = false;
}

static Known nothing_known(const Var *var) {
    return (Known){.bounds = bounds_of_dtype(type_dtype(var->type)), .divisor = 1};
}

// A copy of what is known of the variable, to be changed.
static Known *revise(Facts *facts, const Var *var) {
    Arena *arena = &facts->context->arena;
    const Known *before = facts_known(facts, var);
    Known *known = FACTS_ARRAY(facts, Known, 1);
    *known = before ? *before : nothing_known(var);
    VECTOR_PUSH(arena, &facts->changes, (Change){var, before});
    pointer_map_put(arena, &facts->known, var, known);
    return known;
}

static bool is_var(const Atom *atom) {
    return atom->kind == ATOM_LEAF && atom->leaf->kind == EXPR_VAR;
}

static void add_limit(Facts *facts, Sum sum);

// From c * atom + rest >= 0, what the bounds of the rest say of the atom.
static void bound_atom(Facts *facts, Sum sum, Term term) {
    const int64_t most = sum_bounds(facts, sum_add(facts, sum, sum_of_term(facts, term), -1)).max;
    if (most == INT64_MAX)
        return;
    const bool is_lower = term.coefficient > 0;
    const int64_t end = is_lower ? -floor_quotient(most, term.coefficient)
                                 : floor_quotient(most, -term.coefficient);
    const Atom *atom = term.atom;
    if (is_lower ? end <= atom->bounds.min : end >= atom->bounds.max)
        return;
    if (is_var(atom)) {
        Known *known = revise(facts, atom->leaf->var);
        const Bounds half = bounds_between(is_lower ? end : INT64_MIN, is_lower ? INT64_MAX : end);
        known->bounds = bounds_intersect(known->bounds, half);
    } else if (atom_is(atom, EXPR_FLOOR_DIV) && atom->right.count == 0 &&
               atom->right.constant > 0 && sum.count == 1) {
        const Sum past = sum_add(facts, atom->left, atom->right, -(is_lower ? end : end + 1));
        add_limit(facts, is_lower ? past : sum_add(facts, sum_constant(-1), past, -1));
    }
}

static void file_limit(Facts *facts, Sum sum) {
    Term lead = sum.terms[0];
    for (size_t i = 1; i < sum.count; i++)
        if (atom_is_inner(sum.terms[i].atom, lead.atom))
            lead = sum.terms[i];
    if (!lead.atom->traits.innermost || (sum.count == 1 && is_var(lead.atom)))
        return;
    Known *known = revise(facts, lead.atom->traits.innermost);
    Limit *limit = FACTS_ARRAY(facts, Limit, 1);
    *limit = (Limit){sum, lead, known->limits};
    known->limits = limit;
}

// sum >= 0
static void add_limit(Facts *facts, Sum sum) {
    if (sum.count == 0 || sum.count > LONGEST_LIMIT || sum_traits(sum).depth > SHALLOW_ATOM ||
        sum_bounds(facts, sum).min >= 0)
        return;
    const int64_t content = sum_content(sum);
    if (content > 1) {
        sum.constant =
            fitting(facts, checked_add(sum.constant, -floor_remainder(sum.constant, content)));
        sum = sum_split(facts, sum, (Term){content, NULL}).multiple;
    }
    for (size_t i = 0; i < sum.count && !facts->failed; i++)
        bound_atom(facts, sum, sum.terms[i]);
    if (!facts->failed)
        file_limit(facts, sum);
}

static bool stays_true(const Expr *expr) {
    return !expr->uses_buffer && !expr->has_effect;
}

static bool is_scalar_integer(DType dtype) {
    return dtype_is_integer(dtype) && dtype.lanes == 1;
}

static const Sum *keep(Facts *facts, Sum sum) {
    Sum *kept = FACTS_ARRAY(facts, Sum, 1);
    *kept = sum;
    return kept;
}

// Starts afresh on a variable that lies between two sums. They are NULL if they may not stay true.
static Known *bind(Facts *facts, const Var *var, Bounds bounds, const Sum *min, const Sum *max) {
    const DType dtype = type_dtype(var->type);
    Known *known = revise(facts, var);
    *known = nothing_known(var);
    if (!dtype_wraps(dtype) || bounds_fit(bounds, dtype))
        known->bounds = bounds;
    known->level = (uint32_t)facts->changes.count;
    known->min = min;
    known->max = max;
    return known;
}

// The constant ends of a range are in its bounds already.
static void limit_by_ends(Facts *facts, const Var *var, const Sum *min, const Sum *max) {
    const bool has_min = min && min->count > 0 && min->count < LONGEST_LIMIT;
    const bool has_max = max && max->count > 0 && max->count < LONGEST_LIMIT;
    if (!has_min && !has_max)
        return;
    const Sum self = sum_of_atom(facts, atom_var(facts, expr_var(facts->context, var)));
    const Sum above = has_min ? sum_add(facts, self, *min, -1) : sum_constant(0);
    const Sum below = has_max ? sum_add(facts, *max, self, -1) : sum_constant(0);
    if (above.count > 0)
        file_limit(facts, above);
    if (below.count > 0)
        file_limit(facts, below);
}

// `step` is a positive number that divides every step.
static void add_counter(Facts *facts, const Var *var, const Expr *min, const Expr *extent,
                        int64_t step) {
    if (!is_scalar_integer(type_dtype(var->type)))
        return;
    const FactsMark mark = begin_adding(facts);
    const Sum first = min ? sum_read(facts, min) : sum_constant(0);
    const Sum span = sum_offset(facts, sum_read(facts, extent), -1);
    const Sum last = sum_add(facts, first, span, 1);
    Bounds bounds = {sum_bounds(facts, first).min, sum_bounds(facts, last).max};
    if (bounds.max < bounds.min)
        bounds.max = bounds.min; // the body never runs
    if (step > 1 && first.count == 0 && bounds.max != INT64_MAX)
        bounds.max -=
            floor_remainder(fitting(facts, checked_add(bounds.max, -first.constant)), step);

    const bool min_stays = !min || stays_true(min), max_stays = min_stays && stays_true(extent);
    if (max_stays)
        add_limit(facts, span);
    Known *known = bind(facts, var, bounds, min_stays ? keep(facts, first) : NULL,
                        max_stays ? keep(facts, last) : NULL);
    known->varies = true;
    known->is_fixed = first.count == 0 && sum_is(span, 0);
    known->divisor = common_divisor(sum_divisor(first), step);
    limit_by_ends(facts, var, known->min, known->max);
    end_adding(facts, mark);
}

void facts_add_range(Facts *facts, const Var *var, const Expr *min, const Expr *extent) {
    add_counter(facts, var, min, extent, 1);
}

void facts_add_value(Facts *facts, const Var *var, const Expr *value) {
    if (!is_scalar_integer(value->dtype) || !dtype_equal(type_dtype(var->type), value->dtype))
        return;
    const FactsMark mark = begin_adding(facts);
    const Sum sum = sum_read(facts, value);
    const Sum *end = stays_true(value) ? keep(facts, sum) : NULL;
    Known *known = bind(facts, var, sum_bounds(facts, sum), end, end);
    known->varies = sum_traits(sum).varies;
    known->divisor = sum_divisor(sum);
    limit_by_ends(facts, var, end, end);
    end_adding(facts, mark);
}

// var % c == 0
static void add_divisor(Facts *facts, const Atom *zero) {
    const Atom *var = zero && atom_is(zero, EXPR_FLOOR_MOD) ? sum_lone_atom(zero->left) : NULL;
    if (var && is_var(var) && zero->right.count == 0 && zero->right.constant > var->divisor &&
        var->divisor != 0)
        revise(facts, var->leaf->var)->divisor = zero->right.constant;
}

static void add_comparison(void *state, const Expr *left, ExprKind kind, const Expr *right) {
    Facts *facts = state;
    if (!is_scalar_integer(left->dtype) || !is_scalar_integer(right->dtype) || !stays_true(left) ||
        !stays_true(right))
        return;
    const FactsMark mark = begin_adding(facts);
    const Sum minuend = sum_read(facts, left);
    const Sum excess = sum_add(facts, minuend, sum_read(facts, right), -1);
    if (kind == EXPR_NE) {
        const Bounds bounds = sum_bounds(facts, excess);
        kind = bounds.min == 0 ? EXPR_GT : bounds.max == 0 ? EXPR_LT : EXPR_NE;
    }
    if (kind == EXPR_EQ)
        add_divisor(facts, sum_lone_atom(excess));
    if (kind == EXPR_EQ || kind == EXPR_GE || kind == EXPR_GT)
        add_limit(facts, sum_offset(facts, excess, -(kind == EXPR_GT)));
    if (kind == EXPR_EQ || kind == EXPR_LE || kind == EXPR_LT)
        add_limit(facts, sum_add(facts, sum_constant(-(kind == EXPR_LT)), excess, -1));
    end_adding(facts, mark);
}

void facts_add_condition(Facts *facts, const Expr *condition, bool holds) {
    condition_for_each_comparison(condition, holds, add_comparison, facts);
}

void facts_add_buffer(Facts *facts, const Buffer *buffer) {
    for (size_t i = 0; i < buffer->shape.count; i++) {
        const Expr *extent = buffer->shape.items[i];
        if (extent->kind == EXPR_INT || !is_scalar_integer(extent->dtype) || !stays_true(extent))
            continue;
        const FactsMark mark = begin_adding(facts);
        add_limit(facts, sum_read(facts, extent));
        end_adding(facts, mark);
    }
}

void facts_add_parameters(Facts *facts, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_BUFFER)
            facts_add_buffer(facts, parameter->buffer);
        else if (parameter->kind == PARAMETER_TUPLE)
            facts_add_parameters(facts, parameter->tuple.fields);
    }
}

static void enter_loop(Facts *facts, const Loop *loop) {
    if (!loop->step)
        add_counter(facts, loop->var, loop->min, loop->extent, 1);
    else if (facts_bounds(facts, loop->step).min > 0)
        add_counter(facts, loop->var, loop->min, loop->extent, facts_divisor(facts, loop->step));
}

// An axis is known by its value. Its range is only a promise, which the value may break.
static void enter_block(Facts *facts, const Block *block) {
    if (block->predicate)
        facts_add_condition(facts, block->predicate, true);
    for (size_t i = 0; i < block->axis_count; i++) {
        const BlockAxis *axis = &block->axes[i];
        if (block->no_realize || !axis->value)
            facts_add_range(facts, axis->var, axis->min, axis->extent);
        else
            facts_add_value(facts, axis->var, axis->value);
    }
}

static void enter_scope_ids(Facts *facts, VarList vars, const Expr *call) {
    if (call->kind != EXPR_CALL || call->call.arguments.count == 0)
        return;
    const Expr *extents = call->call.arguments.items[0];
    if (extents->kind != EXPR_LIST || extents->items.count != vars.count)
        return;
    for (size_t i = 0; i < vars.count; i++)
        facts_add_range(facts, vars.items[i], NULL, extents->items.items[i]);
}

void facts_enter(Facts *facts, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_FOR:
        enter_loop(facts, &stmt->loop);
        break;
    case STMT_LAUNCH:
        facts_add_range(facts, stmt->launch.var, NULL, stmt->launch.extent);
        break;
    case STMT_BLOCK:
        enter_block(facts, stmt->block);
        break;
    case STMT_BIND:
        facts_add_value(facts, stmt->bind.var, stmt->bind.value);
        break;
    case STMT_BUFFER:
        facts_add_buffer(facts, stmt->definition.buffer);
        break;
    case STMT_ASSERT:
        facts_add_condition(facts, stmt->assertion.condition, true);
        break;
    case STMT_WHILE:
        facts_add_condition(facts, stmt->repeat.condition, true);
        break;
    case STMT_SCOPE_IDS:
        enter_scope_ids(facts, stmt->scope_ids.vars, stmt->scope_ids.call);
        break;
    case STMT_EVALUATE:
    case STMT_RETURN:
    case STMT_STORE:
    case STMT_IF:
    case STMT_ATTR:
    case STMT_WITH:
    case STMT_KIND_COUNT:
        break;
    }
}

// The one place that knows which parts of a condition can be relied on in each branch.

const Expr *condition_without_hint(const Expr *condition) {
    while (expr_calls(condition, OP_LIKELY) && condition->call.arguments.count == 1)
        condition = condition->call.arguments.items[0];
    return condition;
}

ExprKind comparison_opposite(ExprKind comparison) {
    static const ExprKind opposites[] = {
        [EXPR_EQ] = EXPR_NE, [EXPR_NE] = EXPR_EQ, [EXPR_LT] = EXPR_GE,
        [EXPR_LE] = EXPR_GT, [EXPR_GT] = EXPR_LE, [EXPR_GE] = EXPR_LT,
    };
    return opposites[comparison];
}

void condition_for_each_comparison(const Expr *condition, bool holds, ComparisonHandler *handler,
                                   void *state) {
    condition = condition_without_hint(condition);
    const ExprKind kind = condition->kind;
    if (kind == EXPR_NOT) {
        condition_for_each_comparison(condition->operand, !holds, handler, state);
    } else if (kind == (holds ? EXPR_AND : EXPR_OR)) {
        condition_for_each_comparison(condition->binary.left, holds, handler, state);
        condition_for_each_comparison(condition->binary.right, holds, handler, state);
    } else if (expr_kind_is_comparison(kind)) {
        handler(state, condition->binary.left, holds ? kind : comparison_opposite(kind),
                condition->binary.right);
    }
}
