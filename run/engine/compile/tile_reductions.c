// tilelang's reductions and scans of tiles, and its reducers: tiles that T.parallel loops add to.
#include <math.h>

#include "run/engine/compile/tiles.h"

// The place among those that count of the buffer's axis that an argument names.
static size_t axis_argument(Compiler *compiler, const Expr *call, size_t index, const Tile *tile) {
    const int64_t rank = (int64_t)tile->count,
                  axis = compile_constant(compiler, call_argument(call, index));
    if (axis < -rank || axis >= rank)
        refuse_call(compiler, call);
    return (size_t)(axis < 0 ? axis + rank : axis);
}

static const Expr *keyword_argument(const Expr *call, const char *name) {
    for (size_t i = 0; i < call->call.arguments.count; i++) {
        const Expr *argument = call_argument(call, i);
        if (argument->kind == EXPR_KEYWORD && text_is(argument->keyword.name, name))
            return argument->keyword.value;
    }
    return NULL;
}

typedef struct {
    const char *name;
    ExprKind kind;
    bool of_magnitudes;
} TileReducer;

static const TileReducer *find_reducer(Compiler *compiler, const Expr *call, const Expr *name) {
    static const TileReducer reducers[] = {
        {"sum", EXPR_ADD, false},      {"max", EXPR_MAX, false},
        {"min", EXPR_MIN, false},      {"abssum", EXPR_ADD, true},
        {"absmax", EXPR_MAX, true},    {"bitand", EXPR_BIT_AND, false},
        {"bitor", EXPR_BIT_OR, false}, {"bitxor", EXPR_BIT_XOR, false}};
    for (size_t i = 0; i < COUNT_OF(reducers); i++)
        if (name && name->kind == EXPR_STRING && text_is(name->string, reducers[i].name))
            return &reducers[i];
    refuse_call(compiler, call);
}

Instruction *accumulate_step(Compiler *compiler, Combiner combiner, MemoryAccess *so_far,
                             Instruction *value, Instruction *is_first) {
    ProgramBuilder *builder = &compiler->builder;
    so_far->guard = make_both(builder, so_far->guard, make_not(builder, is_first));
    Instruction *old = emit_load(compiler, so_far);
    return make_select(builder, is_first, value,
                       make_combination(builder, combiner, so_far->dtype, old, value));
}

static Components compile_tile_reduce(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    const Tile from = tile_argument(compiler, call, 0, LIMIT_RANK),
               to = tile_argument(compiler, call, 1, 0);
    const TileReducer *reducer = find_reducer(compiler, call, call_argument(call, 2));
    const Expr *keeps_nan = keyword_argument(call, "nan_propagate");
    const Combiner combiner = {reducer->kind, keeps_nan && compile_constant(compiler, keeps_nan)};
    const size_t axis = axis_argument(compiler, call, 3, &from);
    Instruction *clears = compile_scalar(compiler, call_argument(call, 4));
    Instruction *at[LIMIT_RANK], *kept[LIMIT_RANK];
    const size_t opened = open_axes(compiler, &from, axis,
                                    from.view->data.allocation != to.view->data.allocation, at);
    size_t kept_count = 0;
    for (size_t i = 0; i < from.count; i++)
        if (i != axis && !is_always_one(tile_extent(&from, i)))
            kept[kept_count++] = at[i];
    require_same_count(compiler, call, kept_count, to.count);
    at[axis] = open_counted_loop(compiler, tile_extent(&from, axis), false, call->span);
    Instruction *value = tile_load(compiler, &from, at, to.dtype);
    if (reducer->of_magnitudes && to.dtype.code != DTYPE_UINT)
        value = make_binary(
            builder, EXPR_MAX, to.dtype, value,
            make_binary(builder, EXPR_SUB, to.dtype, make_integer(builder, 0), value, NULL), NULL);
    Instruction *is_first =
        make_select(builder, clears, make_not(builder, at[axis]), make_integer(builder, 0));
    value = accumulate_step(compiler, combiner, tile_element(compiler, &to, kept), value, is_first);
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
    const Tile from = tile_argument(compiler, call, 0, LIMIT_RANK),
               to = tile_argument(compiler, call, 1, LIMIT_RANK);
    require_same_count(compiler, call, from.count, to.count);
    const size_t axis = axis_argument(compiler, call, 2, &from);
    Instruction *at[LIMIT_RANK];
    const size_t opened = open_axes(compiler, &from, axis, false, at);
    const ScanStep step = open_scan(compiler, tile_extent(&from, axis),
                                    compile_constant(compiler, call_argument(call, 3)), call->span);
    at[axis] = step.before;
    MemoryAccess *before = tile_element(compiler, &to, at);
    at[axis] = step.here;
    Instruction *value = accumulate_step(compiler, (Combiner){(ExprKind)row->detail, false}, before,
                                         tile_load(compiler, &from, at, to.dtype), step.is_first);
    emit_plain_store(compiler, tile_element(compiler, &to, at), value);
    return close_axes(compiler, opened + 1);
}

// Reducers. Each thread will have a partial result, but here the block has one tile.

// Whether the printer would make this name of `stem`, to tell the two apart.
static bool is_numbered_from(Text name, Text stem) {
    if (name.length < stem.length + 2 || !text_equal((Text){name.bytes, stem.length}, stem))
        return false;
    bool is_numbered = name.bytes[stem.length] == '_';
    for (size_t i = stem.length + 1; i < name.length; i++)
        is_numbered &= name.bytes[i] >= '0' && name.bytes[i] <= '9';
    return is_numbered;
}

// A block's annotations are printed above its allocations, so only a name ties one to the other.
static ExprKind reducer_kind(Compiler *compiler, const Expr *call, const Buffer *buffer) {
    const Expr *all = compiler->kernel ? compiler->kernel->reducers : NULL, *description = NULL;
    for (size_t i = 0; all && all->kind == EXPR_DICT && i < all->items.count; i++) {
        const Expr *entry = all->items.items[i], *key = entry->entry.key;
        if (key->kind == EXPR_DATA && entry->entry.value->kind == EXPR_DICT &&
            (text_equal(buffer->name, key->buffer->name) ||
             (!description && is_numbered_from(buffer->name, key->buffer->name))))
            description = entry->entry.value;
    }
    return find_reducer(compiler, call, dict_get(description, TEXT("op")))->kind;
}

static Instruction *identity_of(ProgramBuilder *builder, ExprKind kind, DType dtype) {
    if (kind != EXPR_MIN && kind != EXPR_MAX)
        return make_cast(builder, INT64_DTYPE, dtype,
                         make_integer(builder, -(kind == EXPR_BIT_AND)));
    if (dtype_is_float(dtype))
        return make_real(builder, kind == EXPR_MIN ? INFINITY : -INFINITY);
    return make_integer(builder, kind == EXPR_MIN ? dtype_max(dtype) : dtype_min(dtype));
}

static Components compile_reducer_init(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    const Tile tile = tile_argument(compiler, call, 0, 0);
    Instruction *start = identity_of(&compiler->builder,
                                     reducer_kind(compiler, call, tile.view->buffer), tile.dtype);
    if (call->call.arguments.count > row->arguments)
        start = compile_as(compiler, call_argument(call, 1), tile.dtype).items[0];
    return fill_tile(compiler, &tile, EXPR_INVALID, start);
}

// What an update means where every thread makes it is not for irc to guess.
static Components compile_reducer_update(Compiler *compiler, const Expr *call,
                                         const Intrinsic *row) {
    (void)row;
    const Expr *target = call_argument(call, 0);
    const KernelLaunch *kernel = compiler->kernel;
    if (target->kind != EXPR_LOAD || target->dtype.lanes != 1 || !kernel ||
        !(kernel->runs_once || kernel->elections > 0))
        refuse_call(compiler, call);
    const ExprKind kind = reducer_kind(compiler, call, target->access.buffer);
    Instruction *term = compile_as(compiler, call_argument(call, 1), target->dtype).items[0];
    Instruction *total = make_binary(&compiler->builder, kind, target->dtype,
                                     compile_scalar(compiler, target), term, NULL);
    store_components(compiler, target, components_of(compiler, target->dtype, total));
    return NO_COMPONENTS;
}

static Components compile_reducer_result(Compiler *compiler, const Expr *call,
                                         const Intrinsic *row) {
    (void)row;
    const Tile from = tile_argument(compiler, call, 0, 0);
    return copy_tile(compiler, call, &from, tile_argument(compiler, call, 1, 0), EXPR_INVALID);
}

// In this form the updates are plain stores, which leave the tile complete if the block made them.
static Components compile_reducer_end(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    if (!compiler->kernel || !compiler->kernel->runs_once || keyword_argument(call, "seed"))
        refuse_call(compiler, call);
    return NO_COMPONENTS;
}

static const Intrinsic ROWS[] = {
    {"cummax", compile_tile_scan, 4, EXPR_MAX},
    {"cumsum", compile_tile_scan, 4, EXPR_ADD},
    {"finalize_reducer", compile_reducer_end, 1, 0},
    {"finalize_reducer_v2", compile_reducer_result, 2, 0},
    {"reduce", compile_tile_reduce, 5, 0},
    {"reducer_init", compile_reducer_init, 1, 0},
    {"reducer_update", compile_reducer_update, 2, 0},
};

IntrinsicList tile_reduction_intrinsics(void) {
    return (IntrinsicList){ROWS, COUNT_OF(ROWS)};
}
