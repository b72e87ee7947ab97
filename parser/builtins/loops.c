// What `for` can enter: range, T.serial and its kin, and T.grid.
#include "ir/fold.h"
#include "parser/builtins/builtins.h"
#include "parser/elaborate/frames.h"

// The arguments of a single loop. Any but `stop` may be absent.
typedef struct {
    Value start, stop, step, annotations, dtype;
} LoopArguments;

static DType counter_dtype(const Expr *start, const Expr *stop);

// A bound that holds a call of unknown type goes by its other operands.
static DType bound_dtype(const Expr *bound) {
    if (dtype_is_unknown(bound->dtype) && expr_kind_is_binary(bound->kind))
        return counter_dtype(bound->binary.left, bound->binary.right);
    return dtype_is_integer(bound->dtype) ? bound->dtype : INT32_DTYPE;
}

// As wide as the wider bound, and unsigned if a bound of that width is.
static DType counter_dtype(const Expr *start, const Expr *stop) {
    const DType a = bound_dtype(start), b = bound_dtype(stop);
    const bool is_unsigned =
        (a.code == DTYPE_UINT && a.bits >= b.bits) || (b.code == DTYPE_UINT && b.bits >= a.bits);
    return (DType){is_unsigned ? DTYPE_UINT : DTYPE_INT, a.bits > b.bits ? a.bits : b.bits, 1};
}

static const Expr *bound_as(Elaborator *elaborator, DType dtype, const Expr *bound) {
    return dtype_is_unknown(bound->dtype) ? bound : fold_cast(elaborator->context, dtype, bound);
}

static bool read_counter_dtype(Elaborator *elaborator, Value value, DType *dtype) {
    return value_to_dtype(elaborator, value, dtype) &&
           ((dtype_is_integer(*dtype) && dtype->lanes == 1) ||
            refuse_value(elaborator, value, "an integer dtype"));
}

static Value make_loop(Elaborator *elaborator, Loop loop, const LoopArguments *given) {
    Context *context = elaborator->context;
    const Expr *stop = value_to_index(elaborator, given->stop, "the end of a loop");
    const Expr *start = value_is_given(given->start)
                            ? value_to_index(elaborator, given->start, "the start of a loop")
                            : fold_constant(context, stop->dtype, 0);
    DType dtype = counter_dtype(start, stop);
    if (expr_is_invalid(start) || expr_is_invalid(stop) ||
        !read_counter_dtype(elaborator, given->dtype, &dtype) ||
        !value_to_annotations(elaborator, given->annotations, &loop.annotations))
        return value_of_kind(VALUE_INVALID);
    loop.min = bound_as(elaborator, dtype, start);
    loop.extent = extent_between(elaborator, loop.min, bound_as(elaborator, dtype, stop));
    if (value_is_given(given->step)) {
        const Expr *step = value_to_index(elaborator, given->step, "the step of a loop");
        loop.step = expr_is_int(step, 1) ? NULL : bound_as(elaborator, dtype, step);
    }
    Var *var = var_new(context, TEXT(""), type_of_dtype(dtype));
    loop.var = var;
    return value_of_header(elaborator, (Stmt){STMT_FOR, .loop = loop},
                           value_of_new_var(elaborator, var));
}

// One bound alone is the end.
static LoopArguments bounds_of(Value first, Value second) {
    return value_is_given(second) ? (LoopArguments){.start = first, .stop = second}
                                  : (LoopArguments){.stop = first};
}

// unroll=4, unroll=True and unroll=False are short for an annotation.
static Value with_unrolling(Elaborator *elaborator, Value annotations, Value unroll) {
    if (!value_is_given(unroll) || (value_is_given(annotations) && annotations.kind != VALUE_DICT))
        return annotations;
    if (!value_is_whole(unroll) || (unroll.kind == VALUE_INTEGER && unroll.integer < 1))
        return refuse(elaborator, unroll.span, "unroll is True, False or a positive integer");
    const size_t count = annotations.kind == VALUE_DICT ? annotations.items.count : 0;
    Value *items = ARENA_ARRAY(elaborator->arena, Value, count + 2);
    for (size_t i = 0; i < count; i++)
        items[i] = annotations.items.items[i];
    items[count] = value_of_text(unroll.integer ? TEXT("pragma_unroll") : TEXT("disable_unroll"));
    items[count + 1] = unroll.integer ? unroll : value_of_bool(true);
    return value_of_items(elaborator, VALUE_DICT, (ValueList){items, count + 2});
}

static Value run_loop(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    LoopArguments bounds = bounds_of(given[0], given[1]);
    bounds.step = given[2];
    bounds.annotations = with_unrolling(elaborator, given[3], given[5]);
    bounds.dtype = given[4];
    return make_loop(elaborator, (Loop){.kind = (LoopKind)arguments->variant}, &bounds);
}

// Unlike T.serial, it counts from an int32 zero.
Value run_range(Elaborator *elaborator, const Arguments *arguments) {
    Arguments serial = *arguments;
    serial.variant = LOOP_SERIAL;
    if (!value_is_given(arguments->values[1])) {
        serial.values[1] = arguments->values[0];
        serial.values[0] = value_of_integer(0);
    }
    return run_loop(elaborator, &serial);
}

static Value run_thread_binding(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    const bool thread_is_second = given[1].kind == VALUE_STRING && !value_is_given(given[2]);
    const Value thread = given[thread_is_second ? 1 : 2];
    Loop loop = {.kind = LOOP_THREAD};
    if (!value_is_given(thread))
        return refuse(elaborator, arguments->call->span,
                      "T.thread_binding needs a thread, such as thread=\"threadIdx.x\"");
    if (!value_to_text(elaborator, thread, &loop.thread))
        return value_of_kind(VALUE_INVALID);
    LoopArguments bounds = bounds_of(given[0], thread_is_second ? given[2] : given[1]);
    bounds.annotations = given[3];
    return make_loop(elaborator, loop, &bounds);
}

// One axis of a grid is an extent, or a start and an extent.
static bool read_grid_axis(Elaborator *elaborator, Value axis, Value explicit_dtype, Loop *loop) {
    const bool has_start = axis.kind == VALUE_TUPLE && axis.items.count == 2;
    const Expr *extent =
        value_to_index(elaborator, has_start ? axis.items.items[1] : axis, "the extent of a loop");
    const Expr *start =
        has_start ? value_to_index(elaborator, axis.items.items[0], "the start of a loop") : extent;
    DType dtype = counter_dtype(start, extent);
    if (expr_is_invalid(start) || expr_is_invalid(extent) ||
        !read_counter_dtype(elaborator, explicit_dtype, &dtype))
        return false;
    loop->min =
        has_start ? bound_as(elaborator, dtype, start) : expr_int(elaborator->context, dtype, 0);
    loop->extent = bound_as(elaborator, dtype, extent);
    return !expr_is_invalid(loop->min);
}

static Value run_grid(Elaborator *elaborator, const Arguments *arguments) {
    const ValueList axes = arguments->rest;
    if (axes.count == 0)
        return refuse(elaborator, arguments->call->span, "T.grid needs at least one extent");
    Stmt *headers = ARENA_ARRAY(elaborator->arena, Stmt, axes.count);
    Value *counters = ARENA_ARRAY(elaborator->arena, Value, axes.count);
    for (size_t i = 0; i < axes.count; i++) {
        headers[i] = (Stmt){STMT_FOR, .loop.kind = LOOP_SERIAL};
        if (!read_grid_axis(elaborator, axes.items[i], arguments->values[0], &headers[i].loop))
            return value_of_kind(VALUE_INVALID);
        const DType dtype = headers[i].loop.min->dtype;
        Var *var = var_new(elaborator->context, TEXT(""),
                           type_of_dtype(dtype_is_unknown(dtype) ? INT32_DTYPE : dtype));
        headers[i].loop.var = var;
        counters[i] = value_of_new_var(elaborator, var);
    }
    const Value target = axes.count == 1 ? counters[0]
                                         : value_of_items(elaborator, VALUE_TUPLE,
                                                          (ValueList){counters, axes.count});
    return value_of_opening(elaborator, (Opening){FRAME_STATEMENT, headers, axes.count, target});
}

#define LOOP_PARAMETERS "start, stop=, *, step=, annotations=, dtype=, unroll="

static const Builtin ROWS[] = {
    {"grid", "*extents, dtype=", run_grid, 0},
    {"parallel", LOOP_PARAMETERS, run_loop, LOOP_PARALLEL},
    {"serial", LOOP_PARAMETERS, run_loop, LOOP_SERIAL},
    {"thread_binding", "start, stop=, thread=, *, annotations=", run_thread_binding, 0},
    {"unroll", LOOP_PARAMETERS, run_loop, LOOP_UNROLLED},
    {"vectorized", LOOP_PARAMETERS, run_loop, LOOP_VECTORIZED},
};

BuiltinList loop_builtins(void) {
    return TABLE_OF(ROWS);
}
