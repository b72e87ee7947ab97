// tilelang's calls on whole registers: arithmetic on pairs, and loads and stores of 32 to 256 bits.
#include "run/engine/compile/intrinsics.h"

enum { WORD_BITS = 32 };

Instruction *make_combination(ProgramBuilder *builder, Combiner combiner, DType dtype,
                              Instruction *a, Instruction *b) {
    Instruction *result = make_binary(builder, combiner.kind, dtype, a, b, NULL);
    if (!combiner.keeps_nan || !dtype_is_float(dtype))
        return result;
    // A minimum or a maximum gives its first operand if either is NaN.
    return make_select(builder, make_binary(builder, EXPR_NE, dtype, b, b, NULL), b, result);
}

static Components combine_arguments(Compiler *compiler, const Expr *call, Combiner combiner) {
    const Components a = compile_number(compiler, call_argument(call, 0));
    const Components result = compile_as(compiler, call_argument(call, 1), a.dtype);
    for (int i = 0; i < a.dtype.lanes; i++)
        result.items[i] = make_combination(&compiler->builder, combiner, dtype_element(a.dtype),
                                           a.items[i], result.items[i]);
    return result;
}

static Components compile_pairwise(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    return combine_arguments(compiler, call, (Combiner){(ExprKind)row->detail, false});
}

static Components compile_with_nan(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    return combine_arguments(compiler, call, (Combiner){(ExprKind)row->detail, true});
}

static Components compile_pair_math(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    return compile_math(compiler, call, find_math(row->arguments > 1 ? TEXT("fma") : TEXT("fabs")),
                        0);
}

Components load_vector(Compiler *compiler, const Expr *call, Pointer pointer, int lanes,
                       Instruction *predicate) {
    ProgramBuilder *builder = &compiler->builder;
    if (!dtype_is_number(pointer.element))
        refuse_call(compiler, call);
    const Components result = components_new(compiler, dtype_with_lanes(pointer.element, lanes));
    for (int i = 0; i < lanes; i++) {
        MemoryAccess *access = access_nth(compiler, pointer, i, call->span);
        access->guard = make_both(builder, access->guard, predicate);
        result.items[i] = emit_load(compiler, access);
        if (predicate)
            result.items[i] =
                make_select(builder, predicate, result.items[i], make_integer(builder, 0));
    }
    return result;
}

static Pointer pointer_to_words(Compiler *compiler, const Expr *call) {
    Pointer pointer = compile_pointer(compiler, call_argument(call, 0));
    pointer.element = UINT32_DTYPE;
    return pointer;
}

static Instruction *predicate_of(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    return call->call.arguments.count > row->arguments
               ? compile_scalar(compiler, call_argument(call, row->arguments))
               : NULL;
}

static Components compile_word_load(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    const Pointer pointer = pointer_to_words(compiler, call);
    return load_vector(compiler, call, pointer, row->detail / WORD_BITS,
                       predicate_of(compiler, call, row));
}

static Components compile_word_store(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    const Pointer pointer = pointer_to_words(compiler, call);
    const Components value = compile_number(compiler, call_argument(call, 1));
    Instruction *predicate = predicate_of(compiler, call, row);
    if (!dtype_equal(value.dtype, dtype_with_lanes(UINT32_DTYPE, row->detail / WORD_BITS)))
        refuse_call(compiler, call);
    begin_writing(compiler, pointer.allocation);
    for (int i = 0; i < value.dtype.lanes; i++) {
        MemoryAccess *access = access_nth(compiler, pointer, i, call->span);
        access->guard = make_both(&compiler->builder, access->guard, predicate);
        emit_plain_store(compiler, access, value.items[i]);
    }
    return NO_COMPONENTS;
}

static const Intrinsic ROWS[] = {
    {"abs2", compile_pair_math, 1, 0},           {"add2", compile_pairwise, 2, EXPR_ADD},
    {"fma2", compile_pair_math, 3, 0},           {"ldg128", compile_word_load, 1, 128},
    {"ldg256", compile_word_load, 1, 256},       {"ldg32", compile_word_load, 1, 32},
    {"ldg64", compile_word_load, 1, 64},         {"lds128", compile_word_load, 1, 128},
    {"lds32", compile_word_load, 1, 32},         {"lds64", compile_word_load, 1, 64},
    {"max2", compile_pairwise, 2, EXPR_MAX},     {"max2_nan", compile_with_nan, 2, EXPR_MAX},
    {"max_nan", compile_with_nan, 2, EXPR_MAX},  {"min2", compile_pairwise, 2, EXPR_MIN},
    {"min2_nan", compile_with_nan, 2, EXPR_MIN}, {"min_nan", compile_with_nan, 2, EXPR_MIN},
    {"mul2", compile_pairwise, 2, EXPR_MUL},     {"stg128", compile_word_store, 2, 128},
    {"stg256", compile_word_store, 2, 256},      {"stg32", compile_word_store, 2, 32},
    {"stg64", compile_word_store, 2, 64},        {"sts128", compile_word_store, 2, 128},
    {"sts32", compile_word_store, 2, 32},        {"sts64", compile_word_store, 2, 64},
    {"sub2", compile_pairwise, 2, EXPR_SUB},
};

IntrinsicList packed_intrinsics(void) {
    return (IntrinsicList){ROWS, COUNT_OF(ROWS)};
}
