// The tensor cores' calls, which a warp makes together.
//
// A wmma fragment is opaque, so it is kept as a plain row-major tile in the warp's copy of its
// buffer, and its elements are dealt out to the lanes. The registers of ldmatrix and mma are in the
// text, so those follow the layouts of PTX's manual, with g = lane // 4 and q = lane % 4.
#include "run/engine/compile/intrinsics.h"

static Instruction *lane_in_warp(Compiler *compiler, const Expr *call) {
    return make_index_by(&compiler->builder, EXPR_FLOOR_MOD, lane_of_thread(compiler, call),
                         WARP_SIZE);
}

static void meet_warp(Compiler *compiler, const Expr *call) {
    emit_barrier(compiler, OPCODE_WARP_BARRIER, call->span, text_of(call->call.op->name));
}

typedef struct {
    Pointer start;
    int64_t rows, columns;
} Fragment;

// The call that fills or loads a fragment gives its shape, and the product needs it later.
static Fragment fragment_at(Compiler *compiler, const Expr *call, size_t data_at, size_t index_at) {
    Pointer pointer = compile_pointer(compiler, call_argument(call, data_at));
    Allocation *allocation = pointer.allocation;
    int64_t *shape = allocation->fragment_shape; // m, n and k
    for (size_t i = 0; index_at > data_at + 1 && i < 3; i++)
        shape[i] = compile_constant(compiler, call_argument(call, data_at + 1 + i));
    const bool is_a = text_is(allocation->scope, "wmma.matrix_a");
    const bool is_b = text_is(allocation->scope, "wmma.matrix_b");
    const int64_t rows = shape[is_b ? 2 : 0], columns = shape[is_a ? 2 : 1];
    if (rows < 1 || rows > 32 || columns < 1 || columns > 32 || rows * columns % WARP_SIZE != 0 ||
        !dtype_is_number(pointer.element))
        refuse_to_run(compiler, call->span,
                      "cannot execute 'T.%s': '%.*s' is not a fragment of a known shape",
                      call->call.op->name, TEXT_ARGS(allocation->name));
    pointer.element = dtype_element(pointer.element);
    Instruction *first =
        make_index_by(&compiler->builder, EXPR_MUL,
                      compile_scalar(compiler, call_argument(call, index_at)), rows * columns);
    return (Fragment){pointer_after(compiler, pointer, first), rows, columns};
}

typedef struct {
    Instruction *number, *row, *column;
} FragmentElement;

// Opens a loop in which each lane gets its share of the elements.
static FragmentElement deal_out(Compiler *compiler, const Expr *call, Fragment fragment) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *lane = lane_in_warp(compiler, call);
    meet_warp(compiler, call);
    Instruction *turn = open_counted_loop(
        compiler, make_integer(builder, fragment.rows * fragment.columns / WARP_SIZE), false,
        call->span);
    Instruction *number = make_sum(builder, lane, turn, WARP_SIZE);
    return (FragmentElement){number,
                             make_index_by(builder, EXPR_FLOOR_DIV, number, fragment.columns),
                             make_index_by(builder, EXPR_FLOOR_MOD, number, fragment.columns)};
}

static Components end_dealing(Compiler *compiler) {
    close_body(&compiler->builder);
    emit_barrier(compiler, OPCODE_WARP_BARRIER, (Span){0}, (Text){0});
    return NO_COMPONENTS;
}

static Components compile_fill_fragment(Compiler *compiler, const Expr *call,
                                        const Intrinsic *row) {
    (void)row;
    const Fragment fragment = fragment_at(compiler, call, 0, 4);
    const Components value = convert_components(
        compiler, compile_number(compiler, call_argument(call, 5)), fragment.start.element);
    const FragmentElement element = deal_out(compiler, call, fragment);
    emit_plain_store(compiler, access_at(compiler, fragment.start, element.number, call->span),
                     value.items[0]);
    return end_dealing(compiler);
}

static Components compile_move_fragment(Compiler *compiler, const Expr *call,
                                        const Intrinsic *row) {
    ProgramBuilder *builder = &compiler->builder;
    const bool stores = row->detail;
    Fragment fragment = fragment_at(compiler, call, 0, 4);
    Pointer memory = compile_pointer(compiler, call_argument(call, 5));
    Instruction *stride = compile_scalar(compiler, call_argument(call, 6));
    const bool by_columns = text_is(string_argument(compiler, call, 7), "col_major");
    memory.element = fragment.start.element = (DType){DTYPE_UINT, fragment.start.element.bits, 1};
    if (stores)
        begin_writing(compiler, memory.allocation);
    const FragmentElement element = deal_out(compiler, call, fragment);
    Instruction *offset =
        make_sum(builder, make_product(builder, by_columns ? element.column : element.row, stride),
                 by_columns ? element.row : element.column, 1);
    MemoryAccess *inside = access_at(compiler, fragment.start, element.number, call->span);
    MemoryAccess *outside = access_at(compiler, memory, offset, call->span);
    emit_plain_store(compiler, stores ? outside : inside,
                     emit_load(compiler, stores ? inside : outside));
    return end_dealing(compiler);
}

// Products and their sum are float32 or int32, whatever the accumulator holds.
static DType working_dtype(DType accumulator) {
    return dtype_is_float(accumulator) && accumulator.bits < 32 ? FLOAT32_DTYPE : accumulator;
}

static Instruction *add_product(ProgramBuilder *builder, DType dtype, Instruction *sum,
                                Instruction *a, Instruction *b) {
    return make_binary(builder, EXPR_ADD, dtype, sum,
                       make_binary(builder, EXPR_MUL, dtype, a, b, NULL), NULL);
}

static Instruction *load_as(Compiler *compiler, Pointer pointer, Instruction *index, DType dtype,
                            Span span) {
    return make_cast(&compiler->builder, pointer.element, dtype,
                     emit_load(compiler, access_at(compiler, pointer, index, span)));
}

static Components compile_wmma(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    const Fragment a = fragment_at(compiler, call, 2, 3), b = fragment_at(compiler, call, 4, 5);
    const Fragment c = fragment_at(compiler, call, 6, 7);
    Allocation *result = compile_pointer(compiler, call_argument(call, 0)).allocation;
    memmove(result->fragment_shape, c.start.allocation->fragment_shape,
            sizeof result->fragment_shape);
    const Fragment d = fragment_at(compiler, call, 0, 1);
    const DType dtype = working_dtype(d.start.element);
    const FragmentElement element = deal_out(compiler, call, d);
    Instruction *sum = load_as(compiler, c.start, element.number, dtype, call->span);
    for (int64_t k = 0; k < a.columns; k++) {
        Instruction *left = load_as(
            compiler, a.start, make_sum(builder, make_integer(builder, k), element.row, a.columns),
            dtype, call->span);
        sum = add_product(builder, dtype, sum, left,
                          load_as(compiler, b.start,
                                  make_index_by(builder, EXPR_ADD, element.column, k * b.columns),
                                  dtype, call->span));
    }
    emit_plain_store(compiler, access_at(compiler, d.start, element.number, call->span),
                     make_cast(builder, dtype, d.start.element, sum));
    return end_dealing(compiler);
}

// Lane 4 * g + q of this warp.
static Instruction *lane_at(Compiler *compiler, const Expr *call, Instruction *g, Instruction *q) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *first =
        make_sum(builder, lane_of_thread(compiler, call), lane_in_warp(compiler, call), -1);
    return make_sum(builder, make_sum(builder, first, g, 4), q, 1);
}

// Lane 8 * m + r points at row r of matrix m, of 8 x 8 16-bit elements. TVM's form has offsets.
static Components compile_ldmatrix(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    ProgramBuilder *builder = &compiler->builder;
    const bool has_offsets = row->arguments > 4,
               transposes = compile_constant(compiler, call_argument(call, 0));
    const int64_t count = compile_constant(compiler, call_argument(call, 1));
    Pointer from = has_offsets ? pointer_argument(compiler, call, 5)
                               : compile_pointer(compiler, call_argument(call, 2));
    Pointer to = has_offsets ? pointer_argument(compiler, call, 3)
                             : compile_pointer(compiler, call_argument(call, 3));
    if (count < 1 || count > 4 || (transposes && to.element.bits != 16))
        refuse_call(compiler, call);
    Instruction *lane = lane_in_warp(compiler, call), *own = from.offset;
    Instruction *g = make_index_by(builder, EXPR_FLOOR_DIV, lane, 4),
                *q = make_index_by(builder, EXPR_FLOOR_MOD, lane, 4);
    from.element = to.element = (DType){DTYPE_UINT, 16, 1};
    meet_warp(compiler, call);
    for (int i = 0; i < 2 * count; i++) {
        Instruction *along = make_sum(builder, make_integer(builder, i % 2), q, 2);
        Instruction *pointing =
            lane_at(compiler, call, make_integer(builder, i & ~1), transposes ? along : g);
        from.offset =
            make_product(builder, make_integer(builder, 2),
                         emit_shuffle(compiler, make_index_by(builder, EXPR_FLOOR_DIV, own, 2),
                                      pointing, call->span));
        Instruction *value =
            emit_load(compiler, access_at(compiler, from, transposes ? g : along, call->span));
        emit_plain_store(compiler, access_nth(compiler, to, i, call->span), value);
    }
    return NO_COMPONENTS;
}

static DType ptx_dtype(Compiler *compiler, const Expr *call, size_t index) {
    static const char *const names[][2] = {{"fp16", "float16"},       {"bf16", "bfloat16"},
                                           {"fp32", "float32"},       {"tf32", "float32"},
                                           {"e4m3", "float8_e4m3fn"}, {"e5m2", "float8_e5m2"}};
    Text name = string_argument(compiler, call, index);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        name = text_is(name, names[i][0]) ? text_of(names[i][1]) : name;
    DType dtype;
    if (!dtype_parse(name, &dtype) || !dtype_is_number(dtype) || dtype.lanes != 1 ||
        dtype.bits < 8 || dtype.bits > 32)
        refuse_call(compiler, call);
    return dtype;
}

enum { DEEPEST_MMA = 32 };

// C += A * B for m16n8kK. A register holds `per` neighbours along K, and the four lanes of a group
// hold 4 * per of them; A's registers alternate between rows g and g + 8.
static Components compile_mma(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    const Text shape = string_argument(compiler, call, 0);
    const int depth = text_is(shape, "m16n8k4") * 4 + text_is(shape, "m16n8k8") * 8 +
                      text_is(shape, "m16n8k16") * 16 + text_is(shape, "m16n8k32") * 32;
    Pointer parts[3]; // a, b and c
    for (size_t i = 0; i < 3; i++) {
        parts[i] = pointer_argument(compiler, call, 6 + 2 * i);
        parts[i].element = ptx_dtype(compiler, call, 3 + i);
    }
    const int per = 32 / parts[0].element.bits;
    if (depth < 4 * per || parts[1].element.bits != parts[0].element.bits ||
        !text_is(string_argument(compiler, call, 1), "row") ||
        !text_is(string_argument(compiler, call, 2), "col"))
        refuse_call(compiler, call);
    const DType dtype = working_dtype(parts[2].element);
    const int counts[] = {depth / 2, depth / 4, 4};
    Instruction *held[3][DEEPEST_MMA / 2];
    meet_warp(compiler, call);
    for (size_t i = 0; i < 3; i++)
        for (int k = 0; k < counts[i]; k++)
            held[i][k] = load_as(compiler, parts[i], make_integer(builder, k), dtype, call->span);

    Instruction *lane = lane_in_warp(compiler, call);
    Instruction *g = make_index_by(builder, EXPR_FLOOR_DIV, lane, 4),
                *q = make_index_by(builder, EXPR_FLOOR_MOD, lane, 4);
    for (int k = 0; k < depth; k++) {
        Instruction *holder = make_integer(builder, k / per % 4), *a[2], *b[2];
        for (int i = 0; i < 2; i++) {
            a[i] = emit_shuffle(compiler, held[0][k % per + per * (i + 2 * (k / (4 * per)))],
                                lane_at(compiler, call, g, holder), call->span);
            b[i] = emit_shuffle(
                compiler, held[1][k % per + per * (k / (4 * per))],
                lane_at(compiler, call, make_sum(builder, make_integer(builder, i), q, 2), holder),
                call->span);
        }
        for (int i = 0; i < 4; i++)
            held[2][i] =
                compute_now(builder, add_product(builder, dtype, held[2][i], a[i / 2], b[i % 2]));
    }
    for (int i = 0; i < 4; i++)
        emit_plain_store(compiler, access_nth(compiler, parts[2], i, call->span),
                         make_cast(builder, dtype, parts[2].element, held[2][i]));
    return NO_COMPONENTS;
}

// Until LowerWarpMemory, the lanes' registers lie one after another in a buffer of the warp.
static Pointer own_registers(Compiler *compiler, const Expr *call, size_t index, int64_t count) {
    Pointer pointer = pointer_argument(compiler, call, index);
    if (scope_team(pointer.allocation->scope) != TEAM_WARP)
        return pointer;
    return pointer_after(
        compiler, pointer,
        make_index_by(&compiler->builder, EXPR_MUL, lane_in_warp(compiler, call), count));
}

static Components compile_mma_fill(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    const int64_t count = compile_constant(compiler, call_argument(call, 0));
    if (count > DEEPEST_MMA)
        refuse_call(compiler, call);
    const Pointer registers = own_registers(compiler, call, 1, count);
    for (int i = 0; i < count; i++)
        emit_plain_store(compiler, access_nth(compiler, registers, i, call->span),
                         make_integer(&compiler->builder, 0));
    return NO_COMPONENTS;
}

// Two results of m16n8, side by side.
static Components compile_mma_store(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    Pointer to = compile_pointer(compiler, call_argument(call, 2));
    const Pointer registers = own_registers(compiler, call, 3, 8);
    if (compile_constant(compiler, call_argument(call, 0)) != 16 ||
        compile_constant(compiler, call_argument(call, 1)) != 16)
        refuse_call(compiler, call);
    Instruction *stride = compile_scalar(compiler, call_argument(call, 5)),
                *lane = lane_in_warp(compiler, call);
    to.element = registers.element;
    begin_writing(compiler, to.allocation);
    for (int i = 0; i < 8; i++) {
        Instruction *line = make_index_by(
            builder, EXPR_ADD, make_index_by(builder, EXPR_FLOOR_DIV, lane, 4), i & 2 ? 8 : 0);
        Instruction *column = make_sum(builder, make_integer(builder, i / 4 * 8 + i % 2),
                                       make_index_by(builder, EXPR_FLOOR_MOD, lane, 4), 2);
        Instruction *value = emit_load(compiler, access_nth(compiler, registers, i, call->span));
        emit_plain_store(
            compiler,
            access_at(compiler, to,
                      make_sum(builder, make_product(builder, line, stride), column, 1),
                      call->span),
            value);
    }
    return NO_COMPONENTS;
}

static const Intrinsic ROWS[] = {
    {"cuda.mma_fill_legacy", compile_mma_fill, 3, 0},
    {"cuda.mma_store_legacy", compile_mma_store, 6, 0},
    {"ptx.ldmatrix_legacy", compile_ldmatrix, 7, 0},
    {"ptx.mma.legacy", compile_mma, 12, 0},
    {"ptx_ldmatrix", compile_ldmatrix, 4, 0},
    {"ptx_legacy.ldmatrix", compile_ldmatrix, 7, 0},
    {"ptx_legacy.mma", compile_mma, 12, 0},
    {"tvm_fill_fragment", compile_fill_fragment, 6, 0},
    {"tvm_load_matrix_sync", compile_move_fragment, 8, false},
    {"tvm_mma_sync", compile_wmma, 8, 0},
    {"tvm_store_matrix_sync", compile_move_fragment, 8, true},
};

IntrinsicList matrix_intrinsics(void) {
    return (IntrinsicList){ROWS, COUNT_OF(ROWS)};
}
