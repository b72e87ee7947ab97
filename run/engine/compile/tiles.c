// tilelang's calls that move and multiply tiles. A block makes each of them once, so the innermost
// loop that can run as lanes does.
#include "run/engine/compile/tiles.h"

Tile tile_argument(Compiler *compiler, const Expr *call, size_t index, size_t keep) {
    const Expr *region = expr_as_region(compiler->context, call_argument(call, index));
    if (!region || region->access.buffer->dtype.lanes != 1)
        refuse_call(compiler, call);
    const ExprList ranges = region->access.indices;
    Tile tile = {view_of(compiler, region->access.buffer, call->span),
                 .span = call_argument(call, index)->span};
    tile.dtype = tile.view->buffer->dtype;
    for (size_t axis = 0; axis < ranges.count; axis++) {
        tile.corner[axis] = compile_scalar(compiler, ranges.items[axis]->range.min);
        tile.extents[axis] = compile_scalar(compiler, ranges.items[axis]->range.extent);
        if (!is_always_one(tile.extents[axis]) || ranges.count - axis <= keep)
            tile.axes[tile.count++] = axis;
    }
    compiler->orderings++;
    return tile;
}

MemoryAccess *tile_element(Compiler *compiler, const Tile *tile, Instruction *const *at) {
    Instruction *indices[LIMIT_RANK];
    memcpy(indices, tile->corner, sizeof indices);
    for (size_t i = 0; i < tile->count; i++)
        indices[tile->axes[i]] = make_sum(&compiler->builder, indices[tile->axes[i]], at[i], 1);
    return access_element(compiler, tile->view, indices, 0, tile->span);
}

Instruction *tile_load(Compiler *compiler, const Tile *tile, Instruction *const *at, DType dtype) {
    return make_cast(&compiler->builder, tile->dtype, dtype,
                     emit_load(compiler, tile_element(compiler, tile, at)));
}

size_t open_axes(Compiler *compiler, const Tile *tile, size_t skipped, bool independent,
                 Instruction **at) {
    const size_t last = tile->count - 1 - (skipped == tile->count - 1);
    size_t opened = 0;
    for (size_t i = 0; i < tile->count; i++) {
        if (i != skipped) {
            at[i] = open_counted_loop(compiler, tile_extent(tile, i), independent && i == last,
                                      tile->span);
            opened++;
        }
    }
    return opened;
}

Components close_axes(Compiler *compiler, size_t count) {
    for (size_t i = 0; i < count; i++)
        close_body(&compiler->builder);
    return NO_COMPONENTS;
}

void require_same_count(Compiler *compiler, const Expr *call, size_t a, size_t b) {
    if (a != b)
        refuse_to_run(compiler, call->span,
                      "cannot execute 'T.%s' on tiles whose shapes do not fit",
                      call->call.op->name);
}

static void put_element(Compiler *compiler, MemoryAccess *access, ExprKind kind,
                        Instruction *value) {
    if (kind == EXPR_INVALID)
        emit_plain_store(compiler, access, value);
    else
        emit_atomic(compiler, access, kind, value, NULL);
}

Components fill_tile(Compiler *compiler, const Tile *tile, ExprKind kind, Instruction *value) {
    Instruction *at[LIMIT_RANK];
    const size_t opened = open_axes(compiler, tile, SIZE_MAX, true, at);
    put_element(compiler, tile_element(compiler, tile, at), kind, value);
    return close_axes(compiler, opened);
}

void begin_copy(Compiler *compiler, const Expr *call, const Tile *from, Tile *to) {
    require_same_count(compiler, call, from->count, to->count);
    for (size_t i = 0; i < to->count; i++)
        to->extents[to->axes[i]] =
            make_index(&compiler->builder, EXPR_MIN, tile_extent(from, i), tile_extent(to, i));
    begin_writing(compiler, to->view->data.allocation);
}

Components copy_tile(Compiler *compiler, const Expr *call, const Tile *from, Tile to,
                     ExprKind kind) {
    begin_copy(compiler, call, from, &to);
    Instruction *at[LIMIT_RANK];
    const size_t opened = open_axes(compiler, &to, SIZE_MAX,
                                    from->view->data.allocation != to.view->data.allocation, at);
    Instruction *value = tile_load(compiler, from, at, to.dtype);
    put_element(compiler, tile_element(compiler, &to, at), kind, value);
    return close_axes(compiler, opened);
}

// The source of an atomic may be one number.
static Components compile_tile_copy(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    const ExprKind kind = (ExprKind)row->detail;
    const Tile to = tile_argument(compiler, call, 1, 0);
    if (kind != EXPR_INVALID && dtype_is_number(call_argument(call, 0)->dtype))
        return fill_tile(compiler, &to, kind,
                         compile_as(compiler, call_argument(call, 0), to.dtype).items[0]);
    const Tile from = tile_argument(compiler, call, 0, 0);
    return copy_tile(compiler, call, &from, to, kind);
}

static Components compile_tile_fill(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    const Tile tile = tile_argument(compiler, call, 0, 0);
    return fill_tile(compiler, &tile, EXPR_INVALID,
                     compile_as(compiler, call_argument(call, 1), tile.dtype).items[0]);
}

static Components compile_transpose(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    Tile from = tile_argument(compiler, call, 0, 2);
    require_same_count(compiler, call, from.count, 2);
    const size_t rows = from.axes[0];
    from.axes[0] = from.axes[1];
    from.axes[1] = rows;
    return copy_tile(compiler, call, &from, tile_argument(compiler, call, 1, 2), EXPR_INVALID);
}

// A tile of the matrix that has a row for each output pixel of a convolution over an NHWC image,
// and a column for each tap and channel.
static Components compile_im2col(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    enum { BATCH, HEIGHT, WIDTH, CHANNEL, IMAGE_RANK };
    ProgramBuilder *builder = &compiler->builder;
    const Tile image = tile_argument(compiler, call, 0, IMAGE_RANK);
    const Tile to = tile_argument(compiler, call, 1, 2);
    require_same_count(compiler, call, image.view->buffer->shape.count, IMAGE_RANK);
    require_same_count(compiler, call, to.count, 2);
    const int64_t taps = (int16_t)compile_constant(compiler, call_argument(call, 4));
    const int64_t stride = (int16_t)compile_constant(compiler, call_argument(call, 5));
    const int64_t dilation = (int16_t)compile_constant(compiler, call_argument(call, 6));
    const int64_t padding = (int16_t)compile_constant(compiler, call_argument(call, 7));
    if (taps < 1 || stride < 1)
        refuse_call(compiler, call);
    Instruction *at[2], *place[2], *source[IMAGE_RANK];
    const size_t opened = open_axes(compiler, &to, SIZE_MAX, true, at);
    for (size_t i = 0; i < 2; i++) {
        Instruction *step = compile_scalar(compiler, call_argument(call, 2 + i));
        place[i] = make_sum(builder, make_product(builder, step, tile_extent(&to, i)), at[i], 1);
    }
    source[CHANNEL] = take_digit(builder, &place[1], image.view->shape[CHANNEL]);
    for (size_t axis = WIDTH; axis >= HEIGHT; axis--) {
        Instruction *room = make_index_by(builder, EXPR_ADD, image.view->shape[axis],
                                          2 * padding - dilation * (taps - 1) - 1 + stride);
        Instruction *pixel =
            take_digit(builder, &place[0], make_index_by(builder, EXPR_FLOOR_DIV, room, stride));
        Instruction *tap = take_digit(builder, &place[1], make_integer(builder, taps));
        source[axis] =
            make_sum(builder, make_sum(builder, make_integer(builder, -padding), pixel, stride),
                     tap, dilation);
    }
    source[BATCH] = place[0];
    emit_plain_store(compiler, tile_element(compiler, &to, at),
                     tile_load(compiler, &image, source, to.dtype));
    return close_axes(compiler, opened);
}

static Components compile_gemm(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    Tile tiles[3]; // A, B and C
    for (size_t i = 0; i < 3; i++) {
        tiles[i] = tile_argument(compiler, call, i, 2);
        require_same_count(compiler, call, tiles[i].count, 2);
    }
    const Tile *c = &tiles[2];
    const bool flip_a = compile_constant(compiler, call_argument(call, 3));
    const bool flip_b = compile_constant(compiler, call_argument(call, 4));
    Instruction *clears = compile_scalar(compiler, call_argument(call, 9));
    Instruction *depth = compile_scalar(compiler, call_argument(call, 7));
    const DType dtype = dtype_is_float(c->dtype) && c->dtype.bits < 32 ? FLOAT32_DTYPE : c->dtype;
    Instruction *at[2];
    const size_t opened = open_axes(compiler, c, SIZE_MAX, true, at);

    Pointer sum = {allocation_new(compiler, c->view->buffer->name, TEXT("local"),
                                  dtype_bytes(dtype), call->span),
                   make_integer(builder, 0), dtype};
    allocate_here(compiler, sum.allocation);
    MemoryAccess *old = tile_element(compiler, c, at);
    old->guard = make_both(builder, old->guard, make_not(builder, clears));
    emit_plain_store(compiler, access_nth(compiler, sum, 0, call->span),
                     make_select(builder, clears, make_integer(builder, 0),
                                 make_cast(builder, c->dtype, dtype, emit_load(compiler, old))));
    Instruction *k = open_counted_loop(compiler, depth, false, call->span);
    Instruction *a = tile_load(compiler, &tiles[0],
                               (Instruction *[]){flip_a ? k : at[0], flip_a ? at[0] : k}, dtype);
    Instruction *b = tile_load(compiler, &tiles[1],
                               (Instruction *[]){flip_b ? at[1] : k, flip_b ? k : at[1]}, dtype);
    Instruction *total = make_binary(builder, EXPR_ADD, dtype,
                                     emit_load(compiler, access_nth(compiler, sum, 0, call->span)),
                                     make_binary(builder, EXPR_MUL, dtype, a, b, NULL), NULL);
    emit_plain_store(compiler, access_nth(compiler, sum, 0, call->span), total);
    close_body(builder);
    total = emit_load(compiler, access_nth(compiler, sum, 0, call->span));
    emit_plain_store(compiler, tile_element(compiler, c, at),
                     make_cast(builder, dtype, c->dtype, total));
    return close_axes(compiler, opened);
}

static Components compile_thread_placeholder(Compiler *compiler, const Expr *call,
                                             const Intrinsic *row) {
    (void)row;
    const int64_t dimension = compile_constant(compiler, call_argument(call, 0));
    if (!compiler->kernel || dimension < 0 || dimension >= THREAD_DIMENSIONS)
        refuse_call(compiler, call);
    return components_of(compiler, INT32_DTYPE, thread_index(compiler, (int)dimension));
}

static const Intrinsic ROWS[] = {
    {"atomicadd", compile_tile_copy, 2, EXPR_ADD},
    {"atomicmax", compile_tile_copy, 2, EXPR_MAX},
    {"atomicmin", compile_tile_copy, 2, EXPR_MIN},
    {"copy", compile_tile_copy, 2, EXPR_INVALID},
    {"fill", compile_tile_fill, 2, 0},
    {"gemm", compile_gemm, 10, 0},
    {"im2col", compile_im2col, 8, 0},
    {"launch_thread_idx", compile_thread_placeholder, 1, 0},
    {"transpose", compile_transpose, 2, 0},
};

IntrinsicList tile_intrinsics(void) {
    return (IntrinsicList){ROWS, COUNT_OF(ROWS)};
}
