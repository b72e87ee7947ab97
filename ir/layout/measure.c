// The axes that a layout can name, and the numbers that can be read from one: its size, its span,
// and the place of an element.
#include "ir/layout/algebra.h"

#include "ir/arith/simplify.h"
#include "ir/fold.h"

static const struct {
    const char *name;
    bool is_thread;
} AXES[] = {
    {"m", false},     {"P", false},        {"F", false},        {"Bank", false},  {"TCol", false},
    {"TLane", false}, {"bx", true},        {"by", true},        {"bz", true},     {"cbx", true},
    {"cby", true},    {"cbz", true},       {"tx", true},        {"warpid", true}, {"laneid", true},
    {"wgid", true},   {"tid_in_wg", true}, {"wid_in_wg", true},
};

static size_t axis_number(Text axis) {
    size_t number = 0;
    while (number < COUNT_OF(AXES) && !text_is(axis, AXES[number].name))
        number++;
    return number;
}

bool tiling_is_axis(Text axis) {
    return axis_number(axis) < COUNT_OF(AXES);
}

bool tiling_is_thread_axis(Text axis) {
    const size_t number = axis_number(axis);
    return number < COUNT_OF(AXES) && AXES[number].is_thread;
}

void tiling_suggest_axis(Suggestion *suggestion) {
    for (size_t i = 0; i < COUNT_OF(AXES); i++)
        suggestion_offer(suggestion, text_of(AXES[i].name));
}

bool tiling_has_threads(const Layout *layout) {
    for (size_t i = 0; i < layout->shard.count; i++)
        if (tiling_is_thread_axis(layout->shard.items[i].axis))
            return true;
    return false;
}

const Expr *tiling_product(Context *context, ExprList factors) {
    const Expr *product = fold_integer(context, 1);
    for (size_t i = 0; i < factors.count; i++)
        product = fold_mul(context, product, factors.items[i]);
    return product;
}

bool tiling_equal(Context *context, const Expr *a, const Expr *b) {
    if (a->kind == EXPR_INT && b->kind == EXPR_INT)
        return a->integer == b->integer;
    return expr_same(a, b) || expr_is_int(simplify_alone(context, fold_sub(context, a, b)), 0);
}

const Expr *tiling_quotient(Context *context, const Expr *dividend, const Expr *divisor) {
    if (expr_is_int(divisor, 0))
        return NULL;
    if (expr_same(dividend, divisor))
        return expr_int(context, dividend->dtype, 1);
    const Expr *quotient =
        simplify_alone(context, fold_binary(context, EXPR_FLOOR_DIV, dividend, divisor));
    return tiling_equal(context, fold_mul(context, quotient, divisor), dividend) ? quotient : NULL;
}

const Expr *tiling_size(Context *context, const Layout *layout, Text axis) {
    const Expr *size = fold_integer(context, 1);
    for (size_t i = 0; i < layout->shard.count; i++)
        if (axis.length == 0 || text_equal(axis, layout->shard.items[i].axis))
            size = fold_mul(context, size, layout->shard.items[i].extent);
    return size;
}

static bool counts_for_span(Text wanted, Text axis) {
    return wanted.length ? text_equal(wanted, axis) : !tiling_is_thread_axis(axis);
}

static const Expr *add_reach(Context *context, const Expr *sum, LayoutIterList iters, Text axis) {
    for (size_t i = 0; i < iters.count; i++) {
        const LayoutIter iter = iters.items[i];
        if (!counts_for_span(axis, iter.axis))
            continue;
        const Expr *last = fold_sub(context, iter.extent, fold_integer(context, 1));
        sum = fold_add(context, sum, fold_mul(context, last, iter.stride));
    }
    return sum;
}

static const Expr *add_offsets(Context *context, const Expr *sum, const Layout *layout, Text axis) {
    for (size_t i = 0; i < layout->offset_count; i++)
        if (counts_for_span(axis, layout->offsets[i].axis))
            sum = fold_add(context, sum, layout->offsets[i].value);
    return simplify_alone(context, sum);
}

const Expr *tiling_span(Context *context, const Layout *layout, Text axis) {
    const Expr *span = add_reach(context, fold_integer(context, 1), layout->shard, axis);
    return add_offsets(context, add_reach(context, span, layout->replica, axis), layout, axis);
}

ExprList tiling_digits(Context *context, LayoutIterList iters, const Expr *number) {
    const Expr **digits = ARENA_ARRAY(&context->arena, const Expr *, iters.count);
    for (size_t i = iters.count; i-- > 1;) {
        digits[i] = fold_binary(context, EXPR_FLOOR_MOD, number, iters.items[i].extent);
        number = fold_binary(context, EXPR_FLOOR_DIV, number, iters.items[i].extent);
    }
    if (iters.count > 0)
        digits[0] = number;
    return (ExprList){digits, iters.count};
}
