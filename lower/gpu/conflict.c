// The question becomes a system of linear constraints (see omega.h) with two sides, one for each
// thread. Each side has its own unknowns for its thread's number and the turns of its loops, except
// where the two are known to agree. A quotient by a constant is an unknown with two bounds.
// Whatever else is not linear is an unknown with no meaning, which can only make a conflict seem
// possible.
#include "lower/gpu/conflict.h"

#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/linear.h"
#include "lower/gpu/omega.h"
#include "lower/passes.h"

enum { MOST_MEANINGS = 96, MOST_EXCLUSIONS = 4, MOST_QUESTIONS = 200000, DEEPEST_LET = 64 };

typedef enum { FIRST_SIDE, SECOND_SIDE, BOTH_SIDES } Sides;

// What an expression, or the turn of a region, stands for.
typedef struct {
    const Expr *expr;
    const Region *region;
    Sides sides;
    Affine value;
} Translation;

struct Prover {
    const KernelAccesses *kernel;
    size_t questions;

    // Of the question in hand.
    Encounter encounter;
    size_t common_depth; // down to here, both threads are in the same turn
    Sides side;
    System system;
    bool is_exact;
    bool is_in_address;
    int let_depth;
    size_t meaning_count, exclusion_count;
    Translation meanings[MOST_MEANINGS];
    Affine
        exclusions[MOST_EXCLUSIONS + 1]; // sums that are not 0; the last is the threads' difference
    Row rows[MOST_ROWS];
};

Prover *prover_new(const KernelAccesses *kernel) {
    Prover *prover = ARENA_ARRAY(&kernel->context->arena, Prover, 1);
    prover->kernel = kernel;
    prover->questions = 0;
    return prover;
}

static const VarSource *binder_of(const KernelAccesses *kernel, const Expr *expr) {
    return expr->kind == EXPR_VAR ? pointer_map_get(&kernel->binders, expr->var) : NULL;
}

static bool is_thread_launch(const Region *region) {
    return region->owner && region->owner->kind == STMT_LAUNCH &&
           var_thread_axis(region->counter).kind == THREAD_AXIS_THREAD;
}

static bool turn_is_common(const Prover *prover, const Region *region) {
    if (region->owner && region->owner->kind == STMT_LAUNCH)
        return prover->encounter.across != ACROSS_BLOCKS && !is_thread_launch(region);
    return region->depth <= prover->common_depth && region->owner;
}

// Whether it gives one thread the same each time that it is evaluated with the same variables.
static bool is_steady(const KernelAccesses *kernel, const Expr *expr) {
    if (!expr->uses_buffer || expr->has_effect)
        return !expr->has_effect;
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (!is_steady(kernel, operands.items[i]))
            return false;
    return expr->kind != EXPR_LOAD || load_is_steady(kernel, expr);
}

// Whether both threads have the same values for its variables.
static bool is_common(const Prover *prover, const Expr *expr) {
    const VarSource *binder = binder_of(prover->kernel, expr);
    if (binder && expr_diverges(&prover->kernel->divergence, expr))
        return false;
    if (binder && !binder->value)
        return turn_is_common(prover, binder->region);
    if (binder)
        return binder->region->depth <= prover->common_depth;
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (!is_common(prover, operands.items[i]))
            return false;
    return expr->kind != EXPR_LOAD || !expr_diverges(&prover->kernel->divergence, expr);
}

static bool recall(const Prover *prover, const Expr *expr, const Region *region, Affine *value) {
    for (size_t i = 0; i < prover->meaning_count; i++) {
        const Translation *meaning = &prover->meanings[i];
        if (meaning->region == region && meaning->sides != !prover->side &&
            (region || (meaning->expr->size == expr->size && expr_same(meaning->expr, expr)))) {
            affine_copy(value, &meaning->value);
            return true;
        }
    }
    return false;
}

static void remember(Prover *prover, const Expr *expr, const Region *region, bool is_for_both,
                     const Affine *value) {
    prover->system.is_too_large |= prover->meaning_count == MOST_MEANINGS;
    if (prover->system.is_too_large)
        return;
    Translation *meaning = &prover->meanings[prover->meaning_count++];
    meaning->expr = expr;
    meaning->region = region;
    meaning->sides = is_for_both ? BOTH_SIDES : prover->side;
    affine_copy(&meaning->value, value);
}

static void add_expr(Prover *prover, Affine *sum, const Expr *expr, int64_t scale);

// Requires that left - right lies in the range.
static void require_difference(Prover *prover, Affine left, const Expr *right, Bounds range) {
    add_expr(prover, &left, right, -1);
    system_require(&prover->system, &left, range);
}

static Affine turn_of(Prover *prover, const Region *region) {
    System *system = &prover->system;
    Affine turn, steps;
    if (recall(prover, NULL, region, &turn))
        return turn;
    system_add_unknown(system, &turn);
    remember(prover, NULL, region, turn_is_common(prover, region), &turn);
    if (!region->step && region->extent && region->extent->kind == EXPR_INT) {
        system_require(system, &turn, (Bounds){0, region->extent->integer - 1});
        return turn;
    }
    system_require(system, &turn, (Bounds){0, INT64_MAX});
    const bool is_counted =
        region->extent &&
        (!region->step || (region->step->kind == EXPR_INT && region->step->integer > 0));
    prover->is_exact &= is_counted;
    if (!is_counted)
        return turn;
    const bool is_in_address = prover->is_in_address;
    prover->is_in_address = false;
    affine_set(&steps, 0);
    affine_add(system, &steps, &turn, region->step ? region->step->integer : 1);
    require_difference(prover, steps, region->extent, (Bounds){INT64_MIN, -1});
    prover->is_in_address = is_in_address;
    return turn;
}

static void enter_region(Facts *facts, const Region *region, bool with_conditions) {
    if (region->outer)
        enter_region(facts, region->outer, with_conditions);
    if (region->owner && region->counter)
        facts_enter(facts, region->owner);
    else if (region->counter)
        facts_add_range(facts, region->counter, NULL, region->extent);
    if (region->condition && with_conditions)
        facts_add_condition(facts, region->condition, region->holds);
}

static const SharedAccess *current_access(const Prover *prover) {
    return prover->side == FIRST_SIDE ? prover->encounter.first : prover->encounter.second;
}

static Affine opaque(Prover *prover, const Expr *expr) {
    Facts *facts = prover->kernel->facts;
    const bool is_free = expr->kind == EXPR_VAR && !binder_of(prover->kernel, expr);
    prover->is_exact &= is_free && !prover->is_in_address;
    Affine unknown;
    system_add_unknown(&prover->system, &unknown);
    if (!dtype_is_integer(expr->dtype))
        return unknown;
    const FactsMark mark = facts_mark(facts);
    if (!is_free)
        enter_region(facts, current_access(prover)->region, false);
    system_require(&prover->system, &unknown, facts_bounds(facts, expr));
    facts_restore(facts, mark);
    if (expr->kind == EXPR_MIN || expr->kind == EXPR_MAX) {
        const Bounds range =
            expr->kind == EXPR_MIN ? (Bounds){INT64_MIN, 0} : (Bounds){0, INT64_MAX};
        require_difference(prover, unknown, expr->binary.left, range);
        require_difference(prover, unknown, expr->binary.right, range);
    }
    return unknown;
}

// The constant by which the expression divides its left operand, rounding down; or 0.
static int64_t divisor_in(const Expr *expr) {
    if (!expr_kind_is_binary(expr->kind) || !dtype_is_index(expr->dtype) ||
        expr->binary.right->kind != EXPR_INT)
        return 0;
    const int64_t right = expr->binary.right->integer;
    if (right < 0 || right >= INT32_MAX)
        return 0;
    if (expr->kind == EXPR_FLOOR_DIV || expr->kind == EXPR_FLOOR_MOD)
        return right;
    if (expr->kind == EXPR_SHIFT_RIGHT)
        return right < 31 ? INT64_C(1) << right : 0;
    return expr->kind == EXPR_BIT_AND && (right & (right + 1)) == 0 ? right + 1 : 0;
}

static void remember_if_steady(Prover *prover, const Expr *expr, const Affine *value) {
    if (is_steady(prover->kernel, expr))
        remember(prover, expr, NULL, is_common(prover, expr), value);
}

// The quotient and the remainder are made together, so that the other of the two finds its own.
static Affine divide(Prover *prover, const Expr *expr, int64_t divisor) {
    Context *context = prover->kernel->context;
    System *system = &prover->system;
    const Expr *constant = expr_int(context, expr->dtype, divisor);
    const Expr *keys[] = {expr_binary(context, EXPR_FLOOR_DIV, expr->binary.left, constant),
                          expr_binary(context, EXPR_FLOOR_MOD, expr->binary.left, constant)};
    const bool wants_remainder = expr->kind == EXPR_FLOOR_MOD || expr->kind == EXPR_BIT_AND;
    Affine parts[2], dividend;
    if (recall(prover, keys[wants_remainder], NULL, &parts[0]))
        return parts[0];
    affine_set(&dividend, 0);
    add_expr(prover, &dividend, expr->binary.left, 1);
    const Bounds ranges[] = {
        bounds_binary(EXPR_FLOOR_DIV, system_range(system, &dividend), bounds_exactly(divisor)),
        {0, divisor - 1}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        system_add_unknown(system, &parts[i]);
        system_require(system, &parts[i], ranges[i]);
        affine_add(system, &dividend, &parts[i], i == 0 ? -divisor : -1);
        remember_if_steady(prover, keys[i], &parts[i]);
    }
    system_require(system, &dividend, bounds_exactly(0));
    return parts[wants_remainder];
}

static Affine value_of_atom(Prover *prover, const Expr *atom) {
    const VarSource *binder = binder_of(prover->kernel, atom);
    const Expr *step = binder && !binder->value ? binder->region->step : NULL;
    Affine value;
    affine_set(&value, 0);
    if (divisor_in(atom) > 0)
        return divide(prover, atom, divisor_in(atom));
    if (!binder || (step && step->kind != EXPR_INT) || prover->let_depth > DEEPEST_LET ||
        (binder->value && !is_steady(prover->kernel, binder->value)))
        return opaque(prover, atom);
    prover->let_depth++;
    if (binder->value) {
        add_expr(prover, &value, binder->value, 1);
    } else {
        const Affine turn = turn_of(prover, binder->region);
        affine_add(&prover->system, &value, &turn, step ? step->integer : 1);
        if (binder->region->min)
            add_expr(prover, &value, binder->region->min, 1);
    }
    prover->let_depth--;
    return value;
}

static void add_atom(Prover *prover, Affine *sum, const Expr *atom, int64_t scale) {
    Affine value;
    if (prover->system.is_too_large)
        return;
    if (!recall(prover, atom, NULL, &value)) {
        value = value_of_atom(prover, atom);
        if (divisor_in(atom) == 0)
            remember_if_steady(prover, atom, &value);
    }
    affine_add(&prover->system, sum, &value, scale);
}

static void add_expr(Prover *prover, Affine *sum, const Expr *expr, int64_t scale) {
    const Linear linear = linear_of(prover->kernel->context, expr);
    Affine terms;
    affine_set(&terms, linear.constant);
    for (size_t i = 0; i < linear.count; i++)
        add_atom(prover, &terms, linear.items[i].atom, linear.items[i].coefficient);
    affine_add(&prover->system, sum, &terms, scale);
}

static void require_comparison(Prover *prover, const Expr *comparison, bool holds) {
    const ExprKind kind = comparison->kind;
    Affine difference;
    affine_set(&difference, 0);
    add_expr(prover, &difference, comparison->binary.left, 1);
    add_expr(prover, &difference, comparison->binary.right, -1);
    const bool if_less = (kind == EXPR_LT || kind == EXPR_LE || kind == EXPR_NE) == holds;
    const bool if_equal = (kind == EXPR_LE || kind == EXPR_GE || kind == EXPR_EQ) == holds;
    const bool if_greater = (kind == EXPR_GT || kind == EXPR_GE || kind == EXPR_NE) == holds;
    if (!if_less || !if_greater)
        system_require(
            &prover->system, &difference,
            (Bounds){if_less ? INT64_MIN : !if_equal, if_greater ? INT64_MAX : -!if_equal});
    else if (prover->exclusion_count < MOST_EXCLUSIONS)
        prover->exclusions[prover->exclusion_count++] = difference;
    else
        prover->is_exact = false;
}

static void require_condition(Prover *prover, const Expr *condition, bool holds) {
    condition = condition_without_hint(condition);
    if (condition->dtype.code != DTYPE_BOOL || condition->dtype.lanes != 1) {
        prover->is_exact = false;
    } else if (condition->kind == EXPR_NOT) {
        require_condition(prover, condition->operand, !holds);
    } else if (condition->kind == (holds ? EXPR_AND : EXPR_OR)) {
        require_condition(prover, condition->binary.left, holds);
        require_condition(prover, condition->binary.right, holds);
    } else if (expr_kind_is_comparison(condition->kind) &&
               dtype_is_integer(condition->binary.left->dtype)) {
        require_comparison(prover, condition, holds);
    } else {
        Affine truth;
        affine_set(&truth, 0);
        add_atom(prover, &truth, condition, 1);
        system_require(&prover->system, &truth, bounds_exactly(holds));
        prover->is_exact = false;
    }
}

// The factors of a product that no variable of the kernel changes.
static void add_sizes(const KernelAccesses *kernel, const Expr *product, ExprVector *sizes) {
    if (product->kind == EXPR_MUL) {
        add_sizes(kernel, product->binary.left, sizes);
        add_sizes(kernel, product->binary.right, sizes);
    } else if (product->kind != EXPR_INT && is_copyable(product) &&
               !expr_mentions(product, &kernel->binders)) {
        VECTOR_PUSH(&kernel->context->arena, sizes, product);
    }
}

// Splits off the lowest digit, if the facts show the rest of the index to be a multiple of a
// stride.
static bool split_digit(const KernelAccesses *kernel, const Expr **index, ExprVector *digits,
                        ExprVector *strides) {
    Context *context = kernel->context;
    const Linear linear = linear_of(context, *index);
    ExprVector sizes = {0};
    int64_t factor = 0;
    for (size_t i = 0; i < linear.count; i++) {
        const size_t before = sizes.count;
        if (linear.items[i].atom->kind == EXPR_MUL &&
            expr_mentions(linear.items[i].atom, &kernel->binders))
            add_sizes(kernel, linear.items[i].atom, &sizes);
        factor =
            sizes.count > before ? common_divisor(factor, linear.items[i].coefficient) : factor;
    }
    for (size_t i = 0; i < 2 * sizes.count; i++) {
        const Expr *stride =
            fold_mul(context, sizes.items[i / 2], fold_integer(context, i % 2 ? factor : 1));
        const Expr *digit =
            simplify(kernel->facts, fold_binary(context, EXPR_FLOOR_MOD, *index, stride));
        if (digit->size >= (*index)->size || digit->kind == EXPR_FLOOR_MOD ||
            !facts_compare(kernel->facts, digit, EXPR_LT, stride))
            continue;
        VECTOR_PUSH(&context->arena, digits, digit);
        VECTOR_PUSH(&context->arena, strides, stride);
        *index = simplify(kernel->facts, fold_binary(context, EXPR_FLOOR_DIV, *index, stride));
        return true;
    }
    return false;
}

static bool has_product(const Expr *expr) {
    if (expr->kind != EXPR_MUL && expr->kind != EXPR_ADD && expr->kind != EXPR_SUB)
        return false;
    const Expr *left = expr->binary.left, *right = expr->binary.right;
    return (expr->kind == EXPR_MUL && left->kind != EXPR_INT && right->kind != EXPR_INT) ||
           has_product(left) || has_product(right);
}

static void split_index(const KernelAccesses *kernel, SharedAccess *access) {
    enum { MOST_DIGITS = 6 };
    ExprVector digits = {0}, strides = {0};
    const Expr *index = access->index;
    if (has_product(index)) {
        const FactsMark mark = facts_mark(kernel->facts);
        enter_region(kernel->facts, access->region, true);
        while (digits.count < MOST_DIGITS && split_digit(kernel, &index, &digits, &strides))
            continue;
        facts_restore(kernel->facts, mark);
    }
    VECTOR_PUSH(&kernel->context->arena, &digits, index);
    access->split = (SplitIndex){LIST_OF(ExprList, digits), LIST_OF(ExprList, strides)};
}

static void require_overlap(Prover *prover, const Expr *first, const Expr *second) {
    const int64_t unit =
        common_divisor(prover->encounter.first->bits, prover->encounter.second->bits);
    const int64_t sizes[] = {prover->encounter.first->bits / unit,
                             prover->encounter.second->bits / unit};
    Affine difference;
    affine_set(&difference, 0);
    prover->side = FIRST_SIDE;
    add_expr(prover, &difference, first, sizes[0]);
    prover->side = SECOND_SIDE;
    add_expr(prover, &difference, second, -sizes[1]);
    system_require(&prover->system, &difference, (Bounds){1 - sizes[0], sizes[1] - 1});
}

static void require_same_element(Prover *prover) {
    SharedAccess *first = prover->encounter.first, *second = prover->encounter.second;
    prover->is_exact &= first->index && second->index;
    if (!first->index || !second->index)
        return;
    if (first->split.digits.count == 0)
        split_index(prover->kernel, first);
    if (second->split.digits.count == 0)
        split_index(prover->kernel, second);
    prover->is_in_address = true;
    if (first->bits == second->bits && expr_lists_same(first->split.strides, second->split.strides))
        for (size_t i = 0; i < first->split.digits.count; i++)
            require_overlap(prover, first->split.digits.items[i], second->split.digits.items[i]);
    else
        require_overlap(prover, first->index, second->index);
    prover->is_in_address = false;
}

static void require_path(Prover *prover, Sides side) {
    prover->side = side;
    for (const Region *region = current_access(prover)->region; region; region = region->outer) {
        if (region->condition)
            require_condition(prover, region->condition, region->holds);
        if (region->is_loop && !region->always_runs)
            turn_of(prover, region);
    }
}

// The second side's turn minus the first's.
static Affine turns_between(Prover *prover, const Region *region) {
    prover->side = FIRST_SIDE;
    const Affine first = turn_of(prover, region);
    prover->side = SECOND_SIDE;
    Affine difference = turn_of(prover, region);
    affine_add(&prover->system, &difference, &first, -1);
    return difference;
}

// Tries each of the exclusions below 0 and above it.
static Solution solve(Prover *prover, size_t exclusion, bool is_symmetric) {
    System *system = &prover->system;
    if (exclusion == 0)
        return system_solve(system);
    static const Bounds SIDES[] = {{1, INT64_MAX}, {INT64_MIN, -1}};
    Solution best = SOLUTION_NONE;
    for (size_t i = 0; i < (is_symmetric ? 1U : 2U) && best == SOLUTION_NONE; i++) {
        const size_t count = system->count;
        system_require(system, &prover->exclusions[exclusion - 1], SIDES[i]);
        best = solve(prover, exclusion - 1, false);
        system->count = count;
    }
    return best;
}

// A block whose rows are not whole warps has warps that span several rows.
static bool may_differ_along(const KernelAccesses *kernel, Encounter encounter,
                             const Region *launch) {
    if (encounter.first->storage->team != TEAM_WARP ||
        var_thread_axis(launch->counter).dimension == 0)
        return true;
    for (size_t i = 0; i < kernel->launches.count; i++) {
        const Region *row = kernel->launches.items[i];
        if (is_thread_launch(row) && var_thread_axis(row->counter).dimension == 0)
            return facts_divisor(kernel->facts, row->extent) % WARP_SIZE != 0;
    }
    return true;
}

// The threads differ along some axis, and agree along those before it.
static Solution solve_for_two_threads(Prover *prover) {
    const Encounter encounter = prover->encounter;
    const bool is_symmetric = encounter.first == encounter.second && !encounter.loop;
    for (size_t i = 0; i < prover->kernel->launches.count; i++) {
        const Region *launch = prover->kernel->launches.items[i];
        if (expr_is_int(launch->extent, 1) ||
            is_thread_launch(launch) == (encounter.across == ACROSS_BLOCKS))
            continue;
        const Affine difference = turns_between(prover, launch);
        if (encounter.axis ? encounter.axis == launch
                           : may_differ_along(prover->kernel, encounter, launch)) {
            prover->exclusions[prover->exclusion_count] = difference;
            const Solution solution = solve(prover, prover->exclusion_count + 1, is_symmetric);
            if (solution != SOLUTION_NONE)
                return solution;
        }
        if (!encounter.axis)
            system_require(&prover->system, &difference, bounds_exactly(0));
    }
    return SOLUTION_NONE;
}

static size_t common_depth(Encounter encounter) {
    const Region *common = common_region(encounter.first->region, encounter.second->region);
    if (encounter.across == ACROSS_BLOCKS)
        return 0;
    if (encounter.loop)
        return encounter.loop->depth - 1;
    size_t depth = common->depth;
    for (; common && encounter.across == ACROSS_ANY_TURNS; common = common->outer)
        depth = common->is_loop ? common->depth - 1 : depth;
    return depth;
}

Conflict find_conflict(Prover *prover, Encounter encounter) {
    if (prover->questions++ >= MOST_QUESTIONS)
        return CONFLICT_POSSIBLE;
    prover->encounter = encounter;
    prover->common_depth = common_depth(encounter);
    prover->system = (System){.rows = prover->rows};
    prover->is_exact = true;
    prover->is_in_address = false;
    prover->let_depth = 0;
    prover->meaning_count = prover->exclusion_count = 0;
    require_same_element(prover);
    require_path(prover, FIRST_SIDE);
    require_path(prover, SECOND_SIDE);
    if (encounter.loop) {
        const Affine turns = turns_between(prover, encounter.loop);
        system_require(&prover->system, &turns,
                       (Bounds){1, encounter.across == ACROSS_NEXT_TURN ? 1 : INT64_MAX});
    }
    const Solution solution = solve_for_two_threads(prover);
    if (solution == SOLUTION_NONE)
        return CONFLICT_NONE;
    return solution == SOLUTION_EXISTS && prover->is_exact ? CONFLICT_CERTAIN : CONFLICT_POSSIBLE;
}
