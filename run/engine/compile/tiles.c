// tilelang's calls on whole tiles, written out as loops. A block makes each of them once, so the
// innermost loop that can run as lanes does.
#include "run/engine/compile/intrinsics.h"

// A box of a buffer. Its axes of extent 1 do not count, unless `keep` asks for the last few.
typedef struct {
    const BufferView *view;
    Instruction *corner[LIMIT_RANK], *extents[LIMIT_RANK];
    size_t axes[LIMIT_RANK], count; // those that count
    DType dtype;
    Span span;
} Tile;

static bool is_one(const Instruction *value) {
    return value->low == 1 && value->high == 1;
}

static Tile tile_argument(Compiler *compiler, const Expr *call, size_t index, size_t keep) {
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
        if (!is_one(tile.extents[axis]) || ranges.count - axis <= keep)
            tile.axes[tile.count++] = axis;
    }
    compiler->orderings++;
    return tile;
}

static Instruction *extent_of(const Tile *tile, size_t axis) {
    return tile->extents[tile->axes[axis]];
}

// `at` has an index for each axis that counts.
static MemoryAccess *tile_element(Compiler *compiler, const Tile *tile, Instruction *const *at) {
    Instruction *indices[LIMIT_RANK];
    memcpy(indices, tile->corner, sizeof indices);
    for (size_t i = 0; i < tile->count; i++)
        indices[tile->axes[i]] = make_sum(&compiler->builder, indices[tile->axes[i]], at[i], 1);
    return access_element(compiler, tile->view, indices, 0, tile->span);
}

static Instruction *load_element(Compiler *compiler, const Tile *tile, Instruction *const *at,
                                 DType dtype) {
    return make_cast(&compiler->builder, tile->dtype, dtype,
                     emit_load(compiler, tile_element(compiler, tile, at)));
}

// Opens a loop for each axis but `skipped`, and returns how many.
static size_t open_axes(Compiler *compiler, const Tile *tile, size_t skipped, bool independent,
                        Instruction **at) {
    const size_t last = tile->count - 1 - (skipped == tile->count - 1);
    size_t opened = 0;
    for (size_t i = 0; i < tile->count; i++) {
        if (i != skipped) {
            at[i] = open_counted_loop(compiler, extent_of(tile, i), independent && i == last,
                                      tile->span);
            opened++;
        }
    }
    return opened;
}

static Components close_axes(Compiler *compiler, size_t count) {
    for (size_t i = 0; i < count; i++)
        close_body(&compiler->builder);
    return NO_COMPONENTS;
}

static void require_same_count(Compiler *compiler, const Expr *call, size_t a, size_t b) {
    if (a != b)
        refuse_to_run(compiler, call->span,
                      "cannot execute 'T.%s' on tiles whose shapes do not fit",
                      call->call.op->name);
}

static Components compile_tile_copy(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    ProgramBuilder *builder = &compiler->builder;
    const Tile from = tile_argument(compiler, call, 0, 0);
    Tile to = tile_argument(compiler, call, 1, 0);
    require_same_count(compiler, call, from.count, to.count);
    for (size_t i = 0; i < to.count; i++)
        to.extents[to.axes[i]] =
            make_index(builder, EXPR_MIN, extent_of(&from, i), extent_of(&to, i));
    Instruction *at[LIMIT_RANK];
    const size_t opened = open_axes(compiler, &to, SIZE_MAX,
                                    from.view->data.allocation != to.view->data.allocation, at);
    Instruction *value = load_element(compiler, &from, at, to.dtype);
    if (row->detail == EXPR_INVALID)
        emit_plain_store(compiler, tile_element(compiler, &to, at), value);
    else
        emit_atomic(compiler, tile_element(compiler, &to, at), (ExprKind)row->detail, value, NULL);
    return close_axes(compiler, opened);
}

static Components compile_tile_fill(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    const Tile tile = tile_argument(compiler, call, 0, 0);
    const Components value =
        convert_components(compiler, compile_number(compiler, call_argument(call, 1)), tile.dtype);
    Instruction *at[LIMIT_RANK];
    const size_t opened = open_axes(compiler, &tile, SIZE_MAX, true, at);
    emit_plain_store(compiler, tile_element(compiler, &tile, at), value.items[0]);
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
    Instruction *a = load_element(compiler, &tiles[0],
                                  (Instruction *[]){flip_a ? k : at[0], flip_a ? at[0] : k}, dtype);
    Instruction *b = load_element(compiler, &tiles[1],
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

// The place among those that count of the buffer's axis that an argument names.
static size_t axis_argument(Compiler *compiler, const Expr *call, size_t index, const Tile *tile) {
    const int64_t rank = (int64_t)tile->count,
                  axis = compile_constant(compiler, call_argument(call, index));
    if (axis < -rank || axis >= rank)
        refuse_call(compiler, call);
    return (size_t)(axis < 0 ? axis + rank : axis);
}

typedef struct {
    const char *name;
    ExprKind kind;
    bool of_magnitudes;
} TileReducer;

static const TileReducer *find_reducer(Compiler *compiler, const Expr *call) {
    static const TileReducer reducers[] = {
        {"sum", EXPR_ADD, false},      {"max", EXPR_MAX, false},
        {"min", EXPR_MIN, false},      {"abssum", EXPR_ADD, true},
        {"absmax", EXPR_MAX, true},    {"bitand", EXPR_BIT_AND, false},
        {"bitor", EXPR_BIT_OR, false}, {"bitxor", EXPR_BIT_XOR, false}};
    for (size_t i = 0; i < COUNT_OF(reducers); i++)
        if (text_is(string_argument(compiler, call, 2), reducers[i].name))
            return &reducers[i];
    refuse_call(compiler, call);
}

Instruction *accumulate_step(Compiler *compiler, ExprKind kind, MemoryAccess *so_far,
                             Instruction *value, Instruction *is_first) {
    ProgramBuilder *builder = &compiler->builder;
    so_far->guard = make_both(builder, so_far->guard, make_not(builder, is_first));
    Instruction *old = emit_load(compiler, so_far);
    return make_select(builder, is_first, value,
                       make_binary(builder, kind, so_far->dtype, old, value, NULL));
}

static Components compile_tile_reduce(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    const Tile from = tile_argument(compiler, call, 0, LIMIT_RANK),
               to = tile_argument(compiler, call, 1, 0);
    const TileReducer *reducer = find_reducer(compiler, call);
    const size_t axis = axis_argument(compiler, call, 3, &from);
    Instruction *clears = compile_scalar(compiler, call_argument(call, 4));
    Instruction *at[LIMIT_RANK], *kept[LIMIT_RANK];
    const size_t opened = open_axes(compiler, &from, axis,
                                    from.view->data.allocation != to.view->data.allocation, at);
    size_t kept_count = 0;
    for (size_t i = 0; i < from.count; i++)
        if (i != axis && !is_one(extent_of(&from, i)))
            kept[kept_count++] = at[i];
    require_same_count(compiler, call, kept_count, to.count);
    at[axis] = open_counted_loop(compiler, extent_of(&from, axis), false, call->span);
    Instruction *value = load_element(compiler, &from, at, to.dtype);
    if (reducer->of_magnitudes && to.dtype.code != DTYPE_UINT)
        value = make_binary(
            builder, EXPR_MAX, to.dtype, value,
            make_binary(builder, EXPR_SUB, to.dtype, make_integer(builder, 0), value, NULL), NULL);
    Instruction *is_first =
        make_select(builder, clears, make_not(builder, at[axis]), make_integer(builder, 0));
    value = accumulate_step(compiler, reducer->kind, tile_element(compiler, &to, kept), value,
                            is_first);
    emit_plain_store(compiler, tile_element(compiler, &to, kept), value);
    return close_axes(compiler, opened + 1);
}

ScanStep open_scan(Compiler *compiler, Instruction *extent, bool reverse, Span span) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *step = open_counted_loop(compiler, extent, false, span);
    Instruction *here =
        reverse ? make_sum(builder, make_index_by(builder, EXPR_SUB, extent, 1), step, -1) : step;
    return (ScanStep){here, make_index_by(builder, EXPR_ADD, here, reverse ? 1 : -1),
                      make_not(builder, step)};
}

static Components compile_tile_scan(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    const Tile from = tile_argument(compiler, call, 0, LIMIT_RANK),
               to = tile_argument(compiler, call, 1, LIMIT_RANK);
    require_same_count(compiler, call, from.count, to.count);
    const size_t axis = axis_argument(compiler, call, 2, &from);
    Instruction *at[LIMIT_RANK];
    const size_t opened = open_axes(compiler, &from, axis, false, at);
    const ScanStep step = open_scan(compiler, extent_of(&from, axis),
                                    compile_constant(compiler, call_argument(call, 3)), call->span);
    at[axis] = step.before;
    MemoryAccess *before = tile_element(compiler, &to, at);
    at[axis] = step.here;
    Instruction *value = accumulate_step(
        compiler, EXPR_ADD, before, load_element(compiler, &from, at, to.dtype), step.is_first);
    emit_plain_store(compiler, tile_element(compiler, &to, at), value);
    return close_axes(compiler, opened + 1);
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
    {"cumsum", compile_tile_scan, 4, 0},
    {"fill", compile_tile_fill, 2, 0},
    {"gemm", compile_gemm, 10, 0},
    {"launch_thread_idx", compile_thread_placeholder, 1, 0},
    {"reduce", compile_tile_reduce, 5, 0},
};

IntrinsicList tile_intrinsics(void) {
    return (IntrinsicList){ROWS, COUNT_OF(ROWS)};
}
