// What tilelang's calls on whole tiles share. Each is written out as loops over the tile.
#ifndef RUN_ENGINE_COMPILE_TILES_H
#define RUN_ENGINE_COMPILE_TILES_H

#include "run/engine/compile/intrinsics.h"

// A box of a buffer. Its axes of extent 1 do not count, unless `keep` asks for the last few.
typedef struct {
    const BufferView *view;
    Instruction *corner[LIMIT_RANK], *extents[LIMIT_RANK];
    size_t axes[LIMIT_RANK], count; // those that count
    DType dtype;
    Span span;
} Tile;

Tile tile_argument(Compiler *compiler, const Expr *call, size_t index, size_t keep);

static inline Instruction *tile_extent(const Tile *tile, size_t axis) {
    return tile->extents[tile->axes[axis]];
}

static inline bool is_always_one(const Instruction *value) {
    return value->low == 1 && value->high == 1;
}

// `at` has an index for each axis that counts.
MemoryAccess *tile_element(Compiler *compiler, const Tile *tile, Instruction *const *at);
Instruction *tile_load(Compiler *compiler, const Tile *tile, Instruction *const *at, DType dtype);

// Opens a loop for each axis but `skipped`, and returns how many.
size_t open_axes(Compiler *compiler, const Tile *tile, size_t skipped, bool independent,
                 Instruction **at);
Components close_axes(Compiler *compiler, size_t count);

void require_same_count(Compiler *compiler, const Expr *call, size_t a, size_t b);

// Cuts `to` down to what both tiles have, and begins writing it.
void begin_copy(Compiler *compiler, const Expr *call, const Tile *from, Tile *to);

// Both store into the tile, or with a `kind` other than EXPR_INVALID update it atomically.
Components fill_tile(Compiler *compiler, const Tile *tile, ExprKind kind, Instruction *value);
Components copy_tile(Compiler *compiler, const Expr *call, const Tile *from, Tile to,
                     ExprKind kind);

#endif
