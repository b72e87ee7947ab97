// cp.async: copies into shared memory that a thread starts, groups, and later waits for.
#include "ir/support/checked.h"
#include "run/engine/compile/tiles.h"

// Where the predicate is false, nothing is read, and zeros are written.
static void copy_ahead(Compiler *compiler, const Expr *call, Pointer to, Pointer from,
                       int64_t bytes, size_t predicate_at) {
    if (!dtype_is_number(from.element) || bytes < 1 || bytes > 256)
        refuse_call(compiler, call);
    const bool has_predicate = call->call.arguments.count > predicate_at &&
                               call_argument(call, predicate_at)->kind != EXPR_NONE;
    Instruction *predicate =
        has_predicate ? compile_scalar(compiler, call_argument(call, predicate_at)) : NULL;
    const DType piece = {DTYPE_UINT, (uint8_t)(8 * element_bytes(from.element)), 1};
    const int count = (int)(bytes / dtype_bytes(piece));
    from.element = to.element = piece;
    const Components values = load_vector(compiler, call, from, count, predicate);
    begin_writing(compiler, to.allocation);
    for (int i = 0; i < count; i++)
        emit_write(compiler, access_nth(compiler, to, i, call->span),
                   (Instruction){.opcode = OPCODE_COPY_AHEAD, .operands = {values.items[i]}});
}

// TVM counts bytes, and tilelang elements.
static Components compile_copy_ahead(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    lane_of_thread(compiler, call);
    if (row->arguments > 3) {
        string_argument(compiler, call, 0);
        const Pointer to = pointer_argument(compiler, call, 1);
        const Pointer from = pointer_argument(compiler, call, 3);
        copy_ahead(compiler, call, to, from, compile_constant(compiler, call_argument(call, 5)), 6);
        return NO_COMPONENTS;
    }
    const Pointer to = compile_pointer(compiler, call_argument(call, 0));
    const Pointer from = compile_pointer(compiler, call_argument(call, 1));
    const int64_t count = compile_constant(compiler, call_argument(call, 2));
    copy_ahead(compiler, call, to, from, checked_mul(count, dtype_bytes(from.element)), 3);
    return NO_COMPONENTS;
}

// One thread copies the whole tile for its block. tilelang closes the group, and adds no wait.
static Components compile_tile_ahead(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    Tile to = tile_argument(compiler, call, 1, 0);
    const Tile from = tile_argument(compiler, call, 0, 0);
    begin_copy(compiler, call, &from, &to);
    Instruction *at[LIMIT_RANK];
    const size_t opened = open_axes(compiler, &to, SIZE_MAX, false, at);
    Instruction *value = tile_load(compiler, &from, at, to.dtype);
    emit_write(compiler, tile_element(compiler, &to, at),
               (Instruction){.opcode = OPCODE_COPY_AHEAD, .operands = {value}});
    close_axes(compiler, opened);
    emit_effect(&compiler->builder, (Instruction){.opcode = OPCODE_COMMIT});
    return NO_COMPONENTS;
}

static Components compile_group_call(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    Instruction *pending =
        row->arguments
            ? make_integer(&compiler->builder, compile_constant(compiler, call_argument(call, 0)))
            : NULL;
    emit_effect(&compiler->builder,
                (Instruction){.opcode = (Opcode)row->detail, .operands = {pending}});
    return NO_COMPONENTS;
}

static const Intrinsic ROWS[] = {
    {"async_copy", compile_tile_ahead, 2, 0},
    {"ptx.cp_async", compile_copy_ahead, 6, 0},
    {"ptx.cp_async.commit_group", compile_group_call, 0, OPCODE_COMMIT},
    {"ptx.cp_async.wait_group", compile_group_call, 1, OPCODE_AWAIT},
    {"ptx_commit_group", compile_group_call, 0, OPCODE_COMMIT},
    {"ptx_cp_async", compile_copy_ahead, 3, 0},
    {"ptx_wait_group", compile_group_call, 1, OPCODE_AWAIT},
    {"s_tir.cp_async_raw", compile_copy_ahead, 6, 0},
};

IntrinsicList async_copy_intrinsics(void) {
    return (IntrinsicList){ROWS, COUNT_OF(ROWS)};
}
