// Calls: finding the row for one, and the rows of those that one thread makes alone.
#include "run/engine/compile/intrinsics.h"

#include "ir/visit.h"

void refuse_call(Compiler *compiler, const Expr *call) {
    if (call->kind != EXPR_CALL)
        refuse_to_run(compiler, call->span, "cannot execute this");
    const Op *op = call->call.op;
    const size_t at = call->call.arguments.count > 1 && strstr(op->name, "extern") ? 1 : 0;
    const Expr *callee = call->call.arguments.count > at ? call_argument(call, at) : NULL;
    if (strstr(op->name, "call") && callee && callee->kind == EXPR_STRING)
        refuse_to_run(compiler, call->span, "cannot execute the call of '%.*s', by 'T.%s'",
                      TEXT_ARGS(callee->string), op->name);
    refuse_to_run(compiler, call->span, "cannot execute 'T.%s'%s", op->name,
                  op->role == OP_UNKNOWN ? ", which irc does not know" : "");
}

Text string_argument(Compiler *compiler, const Expr *call, size_t index) {
    if (call_argument(call, index)->kind != EXPR_STRING)
        refuse_call(compiler, call);
    return call_argument(call, index)->string;
}

Pointer pointer_argument(Compiler *compiler, const Expr *call, size_t index) {
    const Pointer pointer = compile_pointer(compiler, call_argument(call, index));
    if (!dtype_is_number(pointer.element))
        refuse_call(compiler, call);
    return pointer_after(compiler, pointer,
                         compile_scalar(compiler, call_argument(call, index + 1)));
}

static ExprList arguments_after(const Expr *call, size_t count) {
    return (ExprList){call->call.arguments.items + count, call->call.arguments.count - count};
}

static Components compile_nothing(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)compiler, (void)call, (void)row;
    return NO_COMPONENTS;
}

static Components compile_same(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    const Components value = compile_number(compiler, call_argument(call, (size_t)row->detail));
    return dtype_is_number(call->dtype) ? convert_components(compiler, value, call->dtype) : value;
}

static Components compile_leave(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    compile_departure(compiler, (Departure)row->detail, call->span);
    return NO_COMPONENTS;
}

static Components compile_trap(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    compile_assertion(compiler, call_argument(call, 0), (Text){0}, call->span);
    return NO_COMPONENTS;
}

static Components compile_assume(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    compile_assumption(compiler, call_argument(call, 0));
    return NO_COMPONENTS;
}

// Whether all, or any, of the elements at a pointer are not 0.
static Components compile_quantifier(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    enum { MOST_ELEMENTS = 1024 };
    ProgramBuilder *builder = &compiler->builder;
    const Pointer pointer = compile_pointer(compiler, call_argument(call, 0));
    const int64_t count = compile_constant(compiler, call_argument(call, 1));
    if (!dtype_is_number(pointer.element) || count > MOST_ELEMENTS)
        refuse_call(compiler, call);
    const DType dtype = dtype_element(pointer.element);
    Instruction *result = make_integer(builder, row->detail == EXPR_BIT_AND);
    for (int i = 0; i < count; i++) {
        Instruction *element = emit_load(compiler, access_nth(compiler, pointer, i, call->span));
        result = make_index(builder, (ExprKind)row->detail, result,
                            make_cast(builder, dtype, BOOL_DTYPE, element));
    }
    return components_of(compiler, BOOL_DTYPE, result);
}

static Components compile_packed(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    return compile_function_call(compiler, string_argument(compiler, call, 0),
                                 arguments_after(call, 1), call->span);
}

static Components compile_is_nan(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    const Components value = compile_number(compiler, call_argument(call, 0));
    const Components result =
        components_new(compiler, dtype_with_lanes(BOOL_DTYPE, value.dtype.lanes));
    for (int i = 0; i < value.dtype.lanes; i++)
        result.items[i] = make_binary(&compiler->builder, EXPR_NE, dtype_element(value.dtype),
                                      value.items[i], value.items[i], NULL);
    return result;
}

static Components compile_clamp(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    const Components value = compile_number(compiler, call_argument(call, 0));
    const Components result = convert_components(compiler, value, value.dtype);
    for (size_t side = 1; side <= 2; side++) {
        const Components bound = convert_components(
            compiler, compile_number(compiler, call_argument(call, side)), value.dtype);
        for (int i = 0; i < value.dtype.lanes; i++)
            result.items[i] =
                make_binary(&compiler->builder, side == 1 ? EXPR_MAX : EXPR_MIN,
                            dtype_element(value.dtype), result.items[i], bound.items[i], NULL);
    }
    return result;
}

static Instruction *make_bits(ProgramBuilder *builder, ExprKind kind, Instruction *a, int64_t b) {
    return make_binary(builder, kind, UINT64_DTYPE, a, make_integer(builder, b), NULL);
}

static Instruction *bits_of(ProgramBuilder *builder, DType dtype, Instruction *value) {
    if (dtype_is_float(dtype))
        return make_pure(
            builder, (Instruction){.opcode = OPCODE_ENCODE, .dtype = dtype, .operands = {value}});
    return make_cast(builder, dtype, (DType){DTYPE_UINT, dtype.bits, 1}, value);
}

// The first lane has the lowest bits.
static Components compile_reinterpret(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    const Expr *operand = call_argument(call, 1);
    const Components value = operand->kind == EXPR_LOAD ? compile_load(compiler, operand, true)
                                                        : compile_number(compiler, operand);
    const DType from = dtype_element(value.dtype), to = dtype_element(call->dtype);
    if (!dtype_is_number(to) || 8 * dtype_bytes(value.dtype) < dtype_total_bits(call->dtype))
        refuse_call(compiler, call);
    const Components result = components_new(compiler, call->dtype);
    const bool lanewise = value.dtype.lanes == call->dtype.lanes;
    for (int i = 0; i < call->dtype.lanes; i++) {
        const int start = i * (lanewise ? from.bits : to.bits);
        Instruction *bits = make_integer(builder, 0);
        for (int k = start / from.bits;
             k < value.dtype.lanes && k * from.bits < start + (lanewise ? 1 : to.bits); k++) {
            const int shift = k * from.bits - start;
            Instruction *piece =
                make_bits(builder, shift < 0 ? EXPR_SHIFT_RIGHT : EXPR_SHIFT_LEFT,
                          bits_of(builder, from, value.items[k]), shift < 0 ? -shift : shift);
            bits = make_sum(builder, bits, piece, 1);
        }
        bits = make_cast(builder, UINT64_DTYPE, (DType){DTYPE_UINT, to.bits, 1}, bits);
        result.items[i] =
            dtype_is_float(to)
                ? make_pure(builder,
                            (Instruction){.opcode = OPCODE_DECODE, .dtype = to, .operands = {bits}})
                : make_cast(builder, UINT64_DTYPE, to, bits);
    }
    return result;
}

static Instruction *count_ones(ProgramBuilder *builder, Instruction *bits) {
    static const int64_t masks[] = {0x5555555555555555, 0x3333333333333333, 0x0f0f0f0f0f0f0f0f,
                                    0x00ff00ff00ff00ff, 0x0000ffff0000ffff, 0x00000000ffffffff};
    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        Instruction *upper = make_bits(builder, EXPR_SHIFT_RIGHT, bits, 1 << i);
        bits = make_sum(builder, make_bits(builder, EXPR_BIT_AND, bits, masks[i]),
                        make_bits(builder, EXPR_BIT_AND, upper, masks[i]), 1);
    }
    return bits;
}

// The leading zeros are the bits that stay clear when every one is smeared to the right.
static Components compile_bit_count(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    ProgramBuilder *builder = &compiler->builder;
    const bool leading_zeros = row->detail;
    const Components value = compile_number(compiler, call_argument(call, 0));
    const Components result =
        components_new(compiler, dtype_with_lanes(INT64_DTYPE, value.dtype.lanes));
    for (int i = 0; i < value.dtype.lanes; i++) {
        Instruction *bits = bits_of(builder, dtype_element(value.dtype), value.items[i]);
        for (int shift = 1; leading_zeros && shift < value.dtype.bits; shift *= 2)
            bits = make_binary(builder, EXPR_BIT_OR, UINT64_DTYPE, bits,
                               make_bits(builder, EXPR_SHIFT_RIGHT, bits, shift), NULL);
        bits = count_ones(builder, bits);
        result.items[i] = leading_zeros
                              ? make_sum(builder, make_integer(builder, value.dtype.bits), bits, -1)
                              : bits;
    }
    return convert_components(compiler, result,
                              dtype_is_number(call->dtype) ? call->dtype : value.dtype);
}

// round(x * y * 2**(left - right - q)), with a half rounded up. The plain form has one signed
// shift.
static Components compile_fixed_point(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    ProgramBuilder *builder = &compiler->builder;
    const DType wide = dtype_with_lanes(INT64_DTYPE, call->dtype.lanes);
    const bool per_axis = row->arguments > 4;
    Instruction **given[6] = {0};
    for (size_t i = 0; i < (per_axis ? 6 : 4); i++)
        given[i] = compile_as(compiler, call_argument(call, i), wide).items;
    const Components result = components_new(compiler, wide);
    for (int i = 0; i < wide.lanes; i++) {
        Instruction *left = per_axis ? make_product(builder, given[2][i], given[5][i])
                                     : make_index_by(builder, EXPR_MAX, given[3][i], 0);
        Instruction *right =
            per_axis ? make_sum(builder, given[3][i], given[4][i], 1)
                     : make_sum(builder, make_sum(builder, given[2][i], left, 1), given[3][i], -1);
        Instruction *product = make_product(
            builder, make_index(builder, EXPR_SHIFT_LEFT, given[0][i], left), given[1][i]);
        Instruction *half = make_index(builder, EXPR_SHIFT_LEFT, make_integer(builder, 1),
                                       make_index_by(builder, EXPR_SUB, right, 1));
        result.items[i] =
            make_index(builder, EXPR_SHIFT_RIGHT, make_sum(builder, product, half, 1), right);
    }
    return convert_components(compiler, result, call->dtype);
}

static Components compile_dot_product(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    const size_t first = call_argument(call, 0)->kind == EXPR_STRING;
    const Components a = compile_number(compiler, call_argument(call, first));
    const Components b = compile_number(compiler, call_argument(call, first + 1));
    if (a.dtype.lanes != 4 || b.dtype.lanes != 4 || dtype_is_float(a.dtype) ||
        dtype_is_float(b.dtype) || call->call.arguments.count < first + 3)
        refuse_call(compiler, call);
    Instruction *sum = compile_scalar(compiler, call_argument(call, first + 2));
    for (int i = 0; i < 4; i++)
        sum = make_sum(builder, sum, make_product(builder, a.items[i], b.items[i]), 1);
    return convert_components(compiler, components_of(compiler, INT64_DTYPE, sum),
                              dtype_is_number(call->dtype) ? call->dtype : INT32_DTYPE);
}

// The lower half of a vector, its upper half, or two joined.
static Components compile_vector_part(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    const Components first = compile_number(compiler, call_argument(call, 1));
    const Components second =
        row->arguments > 2 ? compile_number(compiler, call_argument(call, 2)) : first;
    const int start = row->detail * first.dtype.lanes / 2;
    if (call->dtype.lanes < 1 || start + call->dtype.lanes > first.dtype.lanes + second.dtype.lanes)
        refuse_call(compiler, call);
    const Components result =
        components_new(compiler, dtype_with_lanes(first.dtype, call->dtype.lanes));
    for (int i = start; i < start + call->dtype.lanes; i++)
        result.items[i - start] =
            i < first.dtype.lanes ? first.items[i] : second.items[i - first.dtype.lanes];
    return result;
}

static Components compile_lane_mask(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    Instruction *base = compile_scalar(compiler, call_argument(call, 1));
    Instruction *room =
        make_sum(builder, compile_scalar(compiler, call_argument(call, 2)), base, -1);
    const Components result =
        components_of(compiler, dtype_with_lanes(BOOL_DTYPE, call->dtype.lanes), NULL);
    for (int i = 0; i < result.dtype.lanes; i++)
        result.items[i] = make_index_by(builder, EXPR_GT, room, i);
    return result;
}

static Components compile_large_integer(Compiler *compiler, const Expr *call,
                                        const Intrinsic *row) {
    (void)row;
    Instruction *low = compile_scalar(compiler, call_argument(call, 0));
    return components_of(compiler, UINT64_DTYPE,
                         make_sum(&compiler->builder, low,
                                  compile_scalar(compiler, call_argument(call, 1)),
                                  INT64_C(1) << 32));
}

static Components compile_buffer_offset(Compiler *compiler, const Expr *call,
                                        const Intrinsic *row) {
    (void)row;
    const Expr *element = call_argument(call, 0);
    if (element->kind != EXPR_LOAD || element->access.buffer->region)
        refuse_call(compiler, call);
    return components_of(
        compiler, call->dtype,
        make_sum(&compiler->builder, compile_element_offset(compiler, element),
                 view_of(compiler, element->access.buffer, call->span)->elem_offset, -1));
}

// Every pointer that can be compiled points into a buffer.
static Components compile_is_null(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    compile_pointer(compiler, call_argument(call, 0));
    return components_of(compiler, BOOL_DTYPE, make_integer(&compiler->builder, 0));
}

static Components compile_extern(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    const Text name = string_argument(compiler, call, 1);
    const ExprList operands = arguments_after(call, 2);
    MathFunction *function = find_extern_math(name);
    if (function)
        return compile_math(compiler, call, function, 2);
    const Intrinsic *atomic = find_extern_atomic(name);
    if (atomic && operands.count == atomic->arguments)
        return compile_update(compiler, (ExprKind)atomic->detail, operands, call->span);
    if (text_starts_with(name, "tl::"))
        return compile_tilelang_extern(compiler, call, name);
    return compile_function_call(compiler, name, operands, call->span);
}

static const Intrinsic ROWS[] = {
    {"__ldg", compile_same, 1, 0},
    {"all_of", compile_quantifier, 2, EXPR_BIT_AND},
    {"any_of", compile_quantifier, 2, EXPR_BIT_OR},
    {"assume", compile_assume, 1, 0},
    {"break_loop", compile_leave, 0, LEFT_BY_BREAK},
    {"buffer_offset", compile_buffer_offset, 1, 0},
    {"call_cpacked", compile_packed, 1, 0},
    {"call_extern", compile_extern, 2, 0},
    {"call_ffi_kernel", compile_packed, 1, 0},
    {"call_packed", compile_packed, 1, 0},
    {"call_pure_extern", compile_extern, 2, 0},
    {"clamp", compile_clamp, 3, 0},
    {"clz", compile_bit_count, 1, true},
    {"continue_loop", compile_leave, 0, LEFT_BY_CONTINUE},
    {"cuda.bfloat162float", compile_same, 1, 0},
    {"cuda.half2float", compile_same, 1, 0},
    {"cuda.nano_sleep", compile_nothing, 0, 0},
    {"cuda.thread_fence", compile_nothing, 0, 0},
    {"cuda.trap_when_assert_failed", compile_trap, 1, 0},
    {"device_assert", compile_trap, 1, 0},
    {"device_assert_with_msg", compile_trap, 1, 0},
    {"dp4a", compile_dot_product, 3, 0},
    {"end_profile_intrinsic", compile_nothing, 0, 0},
    {"get_active_lane_mask", compile_lane_mask, 3, 0},
    {"ignore_loop_partition", compile_same, 1, 0},
    {"isnan", compile_is_nan, 1, 0},
    {"isnullptr", compile_is_null, 1, 0},
    {"large_uint_imm", compile_large_integer, 2, 0},
    {"likely", compile_same, 1, 0},
    {"no_set_max_nreg", compile_nothing, 0, 0},
    {"popcount", compile_bit_count, 1, false},
    {"prefetch", compile_nothing, 0, 0},
    {"q_multiply_shift", compile_fixed_point, 4, 0},
    {"q_multiply_shift_per_axis", compile_fixed_point, 7, 0},
    {"reinterpret", compile_reinterpret, 2, 0},
    {"set_max_nreg", compile_nothing, 0, 0},
    {"start_profile_intrinsic", compile_nothing, 0, 0},
    {"thread_return", compile_leave, 0, LEFT_BY_RETURN},
    {"tvm_thread_invariant", compile_same, 1, 0},
    {"vectorcombine", compile_vector_part, 3, 0},
    {"vectorhigh", compile_vector_part, 2, 1},
    {"vectorlow", compile_vector_part, 2, 0},
};

static Components compile_row(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    Instruction *elected = call_is_for_block(call) ? begin_once(compiler, call->span) : NULL;
    const Components result = row->compile(compiler, call, row);
    end_once(compiler, elected);
    return result;
}

static const Intrinsic *find_row(const Expr *call) {
    const IntrinsicList tables[] = {{ROWS, COUNT_OF(ROWS)}, atomic_intrinsics(),
                                    packed_intrinsics(),    tile_reduction_intrinsics(),
                                    warp_intrinsics(),      async_copy_intrinsics(),
                                    matrix_intrinsics(),    tile_intrinsics()};
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        for (size_t i = 0; i < tables[table].count; i++) {
            const Intrinsic *row = &tables[table].items[i];
            if (strcmp(row->name, call->call.op->name) == 0 &&
                call->call.arguments.count >= row->arguments)
                return row;
        }
    }
    return NULL;
}

Components compile_call(Compiler *compiler, const Expr *call) {
    const Op *op = call->call.op;
    if (op->role == OP_FUNCTION)
        return compile_function_call(compiler, text_of(op->name), call->call.arguments, call->span);
    MathFunction *function = op->role == OP_OTHER ? find_math(text_of(op->name)) : NULL;
    if (function)
        return compile_math(compiler, call, function, 0);
    const Intrinsic *row = find_row(call);
    if (!row)
        refuse_call(compiler, call);
    return compile_row(compiler, call, row);
}

typedef struct {
    Visitor visitor;
    Compiler *compiler;
} CallSearch;

static bool require_known_call(Visitor *visitor, const Expr *expr) {
    Compiler *compiler = ((CallSearch *)visitor)->compiler;
    if (expr->kind != EXPR_CALL)
        return true;
    const Intrinsic *row = find_row(expr);
    if (!row && expr->call.op->role == OP_UNKNOWN)
        refuse_call(compiler, expr);
    if (row && row->compile == compile_packed)
        find_callee(compiler, string_argument(compiler, expr, 0), expr->span);
    if (row && row->compile == compile_extern) {
        const Text name = string_argument(compiler, expr, 1);
        if (!find_extern_math(name) && !find_extern_atomic(name) && !text_starts_with(name, "tl::"))
            find_callee(compiler, name, expr->span);
    }
    return true;
}

void require_known_calls(Compiler *compiler, StmtList body) {
    CallSearch search = {{.expr = require_known_call}, compiler};
    visit_body(&search.visitor, body);
}
