// A number is exact, or free because it rests on data that nothing has fixed, or unknown. The last
// includes all that is undefined, so no witness rests on an overflow or a division by zero.
#include "analysis/check/evaluate.h"

#include <math.h>

#include "ir/float_format.h"
#include "ir/op/op.h"
#include "ir/scalar.h"
#include "ir/support/checked.h"

#define UNKNOWN_NUMBER ((Number){.certainty = NUMBER_UNKNOWN})
#define FREE_NUMBER ((Number){.certainty = NUMBER_FREE})

// What follows from two numbers of which one is not exact.
static Number vaguer(Number a, Number b) {
    return a.certainty == NUMBER_UNKNOWN || b.certainty == NUMBER_UNKNOWN ? UNKNOWN_NUMBER
                                                                          : FREE_NUMBER;
}

static Number exact_real(DType dtype, double real) {
    return isnan(real) ? UNKNOWN_NUMBER : (Number){NUMBER_EXACT, .real = float_round(dtype, real)};
}

static Number unless_it_overflows(Evaluator *evaluator, const Expr *expr, int64_t exact) {
    if (exact == scalar_wrap(expr->dtype, exact))
        return exact_integer(exact);
    if (!evaluator->overflow.expr)
        evaluator->overflow = (Overflow){expr, exact};
    return UNKNOWN_NUMBER;
}

static Number integer_binary(Evaluator *evaluator, const Expr *expr, int64_t left, int64_t right) {
    const DType dtype = expr->binary.left->dtype;
    int64_t result;
    if (!scalar_integer(expr->kind, dtype, left, right, &result))
        return UNKNOWN_NUMBER;
    if (!dtype_is_index(dtype) || (!expr_kind_is_ring(expr->kind) && expr->kind != EXPR_SHIFT_LEFT))
        return exact_integer(result);
    const int64_t exact = expr->kind == EXPR_ADD   ? checked_add(left, right)
                          : expr->kind == EXPR_SUB ? checked_add(left, checked_mul(right, -1))
                          : expr->kind == EXPR_MUL
                              ? checked_mul(left, right)
                              : checked_mul(left, (int64_t)(UINT64_C(1) << right));
    return exact == TOO_LARGE ? UNKNOWN_NUMBER : unless_it_overflows(evaluator, expr, exact);
}

static Number connective(Evaluator *evaluator, const Expr *expr) {
    const bool decisive = expr->kind == EXPR_OR;
    const Number left = evaluate_number(evaluator, expr->binary.left);
    if (left.certainty == NUMBER_EXACT)
        return (left.integer != 0) == decisive ? left
                                               : evaluate_number(evaluator, expr->binary.right);
    const Number right = evaluate_number(evaluator, expr->binary.right);
    return right.certainty == NUMBER_EXACT && (right.integer != 0) == decisive
               ? right
               : vaguer(left, right);
}

static Number binary(Evaluator *evaluator, const Expr *expr) {
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR)
        return connective(evaluator, expr);
    const Number left = evaluate_number(evaluator, expr->binary.left);
    const Number right = evaluate_number(evaluator, expr->binary.right);
    if (left.certainty != NUMBER_EXACT || right.certainty != NUMBER_EXACT)
        return vaguer(left, right);
    const DType dtype = expr->binary.left->dtype;
    if (!dtype_is_float(dtype))
        return integer_binary(evaluator, expr, left.integer, right.integer);
    double real;
    if (!scalar_real(expr->kind, dtype, left.real, right.real, &real))
        return UNKNOWN_NUMBER;
    return expr_kind_is_comparison(expr->kind) ? exact_integer(real != 0) : exact_real(dtype, real);
}

static Number cast(Evaluator *evaluator, const Expr *expr, Number operand) {
    const DType from = expr->operand->dtype, to = expr->dtype;
    const double real = dtype_is_float(from) ? operand.real : (double)operand.integer;
    if (dtype_is_float(to))
        return exact_real(to, real);
    if (to.code == DTYPE_BOOL)
        return exact_integer(real != 0);
    if (!dtype_is_integer(to))
        return UNKNOWN_NUMBER;
    if (dtype_is_float(from))
        return real > (double)dtype_min(to) - 1 && real < (double)dtype_max(to)
                   ? exact_integer((int64_t)real)
                   : UNKNOWN_NUMBER;
    if (dtype_is_index(to) && from.code == DTYPE_INT)
        return unless_it_overflows(evaluator, expr, operand.integer);
    return exact_integer(scalar_wrap(to, operand.integer));
}

static Number unary(Evaluator *evaluator, const Expr *expr) {
    const Number operand = evaluate_number(evaluator, expr->operand);
    if (operand.certainty != NUMBER_EXACT)
        return operand;
    if (expr->kind == EXPR_CAST)
        return cast(evaluator, expr, operand);
    const bool is_logical = expr->dtype.code == DTYPE_BOOL;
    return exact_integer(is_logical ? !operand.integer
                                    : scalar_wrap(expr->dtype, ~operand.integer));
}

static Number choice(Evaluator *evaluator, const Expr *expr) {
    const Number condition = evaluate_number(evaluator, expr->choice.condition);
    if (condition.certainty == NUMBER_EXACT)
        return evaluate_number(evaluator,
                               condition.integer ? expr->choice.if_true : expr->choice.if_false);
    const Number if_true = evaluate_number(evaluator, expr->choice.if_true);
    return vaguer(vaguer(condition, if_true), evaluate_number(evaluator, expr->choice.if_false));
}

// Releases of TVM differ on which way T.round takes a tie.
static double agreed_round(double real) {
    return round(real) == nearbyint(real) ? round(real) : (double)NAN;
}

static Number call(Evaluator *evaluator, const Expr *expr) {
    static const struct {
        const char *name;
        double (*function)(double);
    } FUNCTIONS[] = {{"ceil", ceil},
                     {"cos", cos},
                     {"exp", exp},
                     {"exp2", exp2},
                     {"fabs", fabs},
                     {"floor", floor},
                     {"log", log},
                     {"log2", log2},
                     {"nearbyint", nearbyint},
                     {"round", agreed_round},
                     {"sin", sin},
                     {"sqrt", sqrt},
                     {"tanh", tanh},
                     {"trunc", trunc}};
    const ExprList arguments = expr->call.arguments;
    Number last = UNKNOWN_NUMBER, vague = exact_integer(0);
    for (size_t i = 0; i < arguments.count; i++) {
        last = evaluate_number(evaluator, arguments.items[i]);
        vague = last.certainty == NUMBER_EXACT ? vague : vaguer(vague, last);
    }
    if (vague.certainty != NUMBER_EXACT)
        return vague;
    if (strcmp(expr->call.op->name, "popcount") == 0 && last.integer >= 0)
        return exact_integer(__builtin_popcountll((uint64_t)last.integer));
    if (strcmp(expr->call.op->name, "pow") == 0 && dtype_is_float(expr->dtype))
        return exact_real(expr->dtype,
                          pow(evaluate_number(evaluator, arguments.items[0]).real, last.real));
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS) && dtype_is_float(expr->dtype); i++)
        if (strcmp(expr->call.op->name, FUNCTIONS[i].name) == 0)
            return exact_real(expr->dtype, FUNCTIONS[i].function(last.real));
    return UNKNOWN_NUMBER;
}

void evaluator_carry(Evaluator *evaluator, SymbolicVar *counter, bool is_first) {
    for (size_t i = 0; i < counter->carried.count; i++) {
        SymbolicVar *symbol = counter->carried.items[i];
        symbol->work.next = evaluate_number(evaluator, is_first ? symbol->value : symbol->next);
    }
    for (size_t i = 0; i < counter->carried.count; i++)
        evaluator_set(evaluator, counter->carried.items[i], counter->carried.items[i]->work.next);
}

void evaluator_leave(Evaluator *evaluator, SymbolicVar *counter) {
    evaluator_unset(evaluator, counter);
    for (size_t i = 0; i < counter->carried.count; i++)
        evaluator_unset(evaluator, counter->carried.items[i]);
}

static bool integer_of(Evaluator *evaluator, const Expr *expr, int64_t *value) {
    const Number number = expr ? evaluate_number(evaluator, expr) : exact_integer(*value);
    *value = number.integer;
    return number.certainty == NUMBER_EXACT;
}

// Runs the loop that carries the scalar.
static Number final_value(Evaluator *evaluator, const SymbolicVar *symbol) {
    SymbolicVar *counter = symbol->counter;
    int64_t min = 0, extent = INT32_MAX, step = 1, has_ended = 0;
    bool is_exact = integer_of(evaluator, counter->min, &min) &&
                    integer_of(evaluator, counter->extent, &extent) &&
                    integer_of(evaluator, counter->step, &step) && step > 0 &&
                    checked_add(min, extent) != TOO_LARGE;
    evaluator_carry(evaluator, counter, true);
    for (int64_t i = 0; is_exact && i < extent && !has_ended; i = checked_add(i, step)) {
        evaluator_set(evaluator, counter, exact_integer(min + i));
        is_exact = integer_of(evaluator, counter->exit, &has_ended) &&
                   evaluator->steps < evaluator->deadline;
        evaluator_carry(evaluator, counter, false);
    }
    const Number value = is_exact ? evaluate_number(evaluator, symbol->value) : UNKNOWN_NUMBER;
    evaluator_leave(evaluator, counter);
    return value;
}

static Number symbol_value(Evaluator *evaluator, SymbolicVar *symbol) {
    if (symbol->work.is_set)
        return symbol->work.number;
    if (symbol->kind != SYMBOL_VALUE && symbol->kind != SYMBOL_FINAL)
        return symbol->kind == SYMBOL_INPUT || symbol->kind == SYMBOL_DATA ? FREE_NUMBER
                                                                           : UNKNOWN_NUMBER;
    if (symbol->work.evaluated != evaluator->version) {
        // A loop that has run to its end leaves every other symbol as it was.
        const uint64_t version = evaluator->version;
        symbol->work.number = symbol->kind == SYMBOL_FINAL
                                  ? final_value(evaluator, symbol)
                                  : evaluate_number(evaluator, symbol->value);
        symbol->work.evaluated = evaluator->version = version;
    }
    return symbol->work.number;
}

Number evaluate_number(Evaluator *evaluator, const Expr *expr) {
    evaluator->steps++;
    switch (expr->kind) {
    case EXPR_INT:
        return exact_integer(expr->integer);
    case EXPR_FLOAT:
        return exact_real(expr->dtype, expr->real);
    case EXPR_VAR:
        return symbol_value(evaluator, claim_symbol_of(evaluator->claims, expr));
    case BINARY_KINDS:
        return binary(evaluator, expr);
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_CAST:
        return unary(evaluator, expr);
    case EXPR_SELECT:
        return choice(evaluator, expr);
    case EXPR_CALL:
        return call(evaluator, expr);
    case EXPR_INVALID:
    case EXPR_STRING:
    case EXPR_BROADCAST:
    case EXPR_RAMP:
    case EXPR_SHUFFLE:
    case EXPR_IF_THEN_ELSE:
    case EXPR_LET:
    case EXPR_LOAD:
    case EXPR_DATA:
    case ARGUMENT_KINDS:
        break;
    }
    return UNKNOWN_NUMBER;
}

void evaluator_set(Evaluator *evaluator, SymbolicVar *symbol, Number number) {
    symbol->work.is_set = true;
    symbol->work.number = number;
    evaluator->version = ++evaluator->last_version;
}

void evaluator_unset(Evaluator *evaluator, SymbolicVar *symbol) {
    symbol->work.is_set = false;
    evaluator->version = ++evaluator->last_version;
}
