// Other ways to write the call of an intrinsic: by TVM's own name for the operation, or with one of
// its arguments in the name of the function.
#include "parser/builtins/builtins.h"
#include "parser/builtins/spellings.h"

// The row that "tirx.exp" or I.Op("tirx.exp") names, or NULL.
static const Op *op_named(Elaborator *elaborator, Value name) {
    if (value_is_expr(name, EXPR_CALL) && name.expr->call.arguments.count == 1 &&
        name.expr->call.arguments.items[0]->kind == EXPR_STRING)
        name = value_of_text(name.expr->call.arguments.items[0]->string);
    if (name.kind != VALUE_STRING)
        return NULL;
    const Text key = canonical_key(elaborator->arena, DIALECT_0_23, name.text);
    const Op *op =
        text_starts_with(key, "tirx.")
            ? op_find(canonical_name(DIALECT_CANONICAL, text_after(key, strlen("tirx."))))
            : NULL;
    const bool is_ordinary = op && !op->in_ir_space && op->role != OP_METADATA &&
                             op->role != OP_TILE && op->role != OP_SCOPE_ID;
    return is_ordinary ? op : NULL;
}

// An operation that irc does not know keeps the spelling that it has.
static Value call_by_name(Elaborator *elaborator, const Call *written, Value name, Value result,
                          ValueList given) {
    const Op *op = op_named(elaborator, name);
    Type type = type_of_dtype(UNKNOWN_DTYPE);
    if (!value_to_type(elaborator, result, &type))
        return value_of_kind(VALUE_INVALID);
    if (!op)
        return call_carried(elaborator, op_new(elaborator->context, OP_OTHER, written->name),
                            written, type);
    ValueVector positional = {0};
    if (text_starts_with(text_of(op->parameters), "dtype:"))
        VECTOR_PUSH(elaborator->arena, &positional, result);
    for (size_t i = 0; i < given.count; i++)
        VECTOR_PUSH(elaborator->arena, &positional, given.items[i]);
    Call call = {.callee = written->callee,
                 .span = written->span,
                 .positional = LIST_OF(ValueList, positional)};
    return call_path(elaborator, value_of_path(SPACE_SCRIPT, text_of(op->name)), &call);
}

// TVM prints this form for a call that has attributes.
static Value run_call(Elaborator *elaborator, const Arguments *arguments) {
    const Value *given = arguments->values;
    if (given[0].kind == VALUE_PATH && given[0].space == SPACE_MODULE &&
        !value_is_given(given[2])) {
        Call call = {.callee = given[0].span,
                     .span = arguments->call->span,
                     .positional = value_items(&given[1])};
        return call_path(elaborator, given[0], &call);
    }
    const Value name = value_is_given(given[2]) ? value_of_kind(VALUE_NONE) : given[0];
    return call_by_name(elaborator, arguments->call, name, given[3], value_items(&given[1]));
}

static Value run_call_intrin(Elaborator *elaborator, const Arguments *arguments) {
    return call_by_name(elaborator, arguments->call, arguments->values[1], arguments->values[0],
                        arguments->rest);
}

// T.cuda.warp_sum(x, ...) is T.cuda.warp_reduce(x, "sum", ...).
static Value run_reduction(Elaborator *elaborator, const Arguments *arguments) {
    const Text name = arguments->call->name;
    const Text stem = {name.bytes, name.length - strlen("sum")};
    ValueVector positional = {0};
    VECTOR_PUSH(elaborator->arena, &positional, arguments->values[0]);
    VECTOR_PUSH(elaborator->arena, &positional, value_of_text(text_after(name, stem.length)));
    for (size_t i = 0; i < arguments->rest.count; i++)
        VECTOR_PUSH(elaborator->arena, &positional, arguments->rest.items[i]);
    Call call = *arguments->call;
    call.positional = LIST_OF(ValueList, positional);
    call.keywords = arguments->options;
    const Op *op = op_find(arena_format(elaborator->arena, "%.*sreduce", TEXT_ARGS(stem)));
    return call_intrinsic(elaborator, op, &call);
}

// The number of an LLVM intrinsic changes with LLVM's version, and its name stands for it.
static Value run_llvm_lookup(Elaborator *elaborator, const Arguments *arguments) {
    Text name = TEXT("");
    return value_to_text(elaborator, arguments->values[0], &name) ? value_of_text(name)
                                                                  : value_of_kind(VALUE_INVALID);
}

// A load of a vector is printed with its destinations first, and then has no result.
static Value run_global_load(Elaborator *elaborator, const Arguments *arguments) {
    const ValueList destinations = value_items(&arguments->values[0]);
    Call call = *arguments->call;
    if (value_is_given(arguments->values[0])) {
        ValueVector all = {0};
        for (size_t i = 0; i < destinations.count; i++)
            VECTOR_PUSH(elaborator->arena, &all, destinations.items[i]);
        for (size_t i = 0; i < arguments->rest.count; i++)
            VECTOR_PUSH(elaborator->arena, &all, arguments->rest.items[i]);
        if (!value_is_given(arguments->values[1]))
            return refuse(elaborator, call.span, "a load with dst needs vec, such as \"v2\"");
        VECTOR_PUSH(elaborator->arena, &all, arguments->values[1]);
        VECTOR_PUSH(elaborator->arena, &all, value_of_integer((int64_t)destinations.count));
        call.positional = LIST_OF(ValueList, all);
        call.keywords = (KeywordList){0};
        note_loss(elaborator, "the call", call.span);
    }
    return call_intrinsic(elaborator, op_find(call.name), &call);
}

// The methods of a profiler are the functions of T.cuda.iket.
static Value run_profiler(Elaborator *elaborator, const Arguments *arguments) {
    note_loss(elaborator, "the call", arguments->call->span);
    return value_of_path(SPACE_SCRIPT, TEXT("cuda.iket"));
}

// T.scope_id([4], "cta", "warp") is T.warp_id([4]).
static Value run_scope_id(Elaborator *elaborator, const Arguments *arguments) {
    static const struct {
        const char *whole, *part, *name;
    } IDS[] = {
        {"kernel", "cluster", "cluster_id"},
        {"kernel", "cta", "cta_id"},
        {"cluster", "cta", "cta_id_in_cluster"},
        {"cluster", "cta_pair", "cta_id_in_pair"},
        {"cta", "warpgroup", "warpgroup_id"},
        {"cta", "warp", "warp_id"},
        {"cta", "thread", "thread_id"},
        {"warpgroup", "warp", "warp_id_in_wg"},
        {"warpgroup", "thread", "thread_id_in_wg"},
        {"warp", "thread", "lane_id"},
    };
    const Value *given = arguments->values;
    Text whole = TEXT(""), part = TEXT("");
    if (!value_to_text(elaborator, given[1], &whole) || !value_to_text(elaborator, given[2], &part))
        return value_of_kind(VALUE_INVALID);
    Call call = *arguments->call;
    const Keyword dtype = {TEXT("dtype"), call.callee, given[3]};
    call.positional = (ValueList){given, !text_is(part, "cta_pair")};
    call.keywords = (KeywordList){&dtype, value_is_given(given[3])};
    for (size_t i = 0; i < COUNT_OF(IDS); i++)
        if (text_is(whole, IDS[i].whole) && text_is(part, IDS[i].part))
            return call_intrinsic(elaborator, op_find(text_of(IDS[i].name)), &call);
    return refuse(elaborator, call.span, "no scope id numbers each '%.*s' of a '%.*s'",
                  TEXT_ARGS(part), TEXT_ARGS(whole));
}

#define REDUCTION_PARAMETERS "value, *rest, **options"

static const Builtin ROWS[] = {
    {"Call", "op, args, attrs=, ret_ty=", run_call, 0},
    {"call_intrin", "dtype, func_name, *args", run_call_intrin, 0},
    {"cuda.cta_max", REDUCTION_PARAMETERS, run_reduction, 0},
    {"cuda.cta_min", REDUCTION_PARAMETERS, run_reduction, 0},
    {"cuda.cta_sum", REDUCTION_PARAMETERS, run_reduction, 0},
    {"cuda.iket.IketProfiler", "", run_profiler, 0},
    {"cuda.ldg", "*args, dst=, vec=", run_global_load, 0},
    {"cuda.warp_max", REDUCTION_PARAMETERS, run_reduction, 0},
    {"cuda.warp_min", REDUCTION_PARAMETERS, run_reduction, 0},
    {"cuda.warp_sum", REDUCTION_PARAMETERS, run_reduction, 0},
    {"llvm_lookup_intrinsic_id", "name", run_llvm_lookup, 0},
    {"scope_id", "extents, parent, cur, dtype=", run_scope_id, 0},
};

BuiltinList shorthand_builtins(void) {
    return TABLE_OF(ROWS);
}
