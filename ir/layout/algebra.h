// The algebra of layouts, which kernels use while they are read: to tile one layout with another,
// to cut a piece out of one, to ask for its size. A swizzle stays on the outside of the result.
//
// Nothing here reports an error. Where an operation has no result, or irc cannot prove that a
// symbolic extent divides, it returns NULL or false, and the caller says what was being tried.
#ifndef IR_LAYOUT_ALGEBRA_H
#define IR_LAYOUT_ALGEBRA_H

#include "ir/layout/layout.h"

typedef VECTOR(LayoutIter) LayoutIterVector;
typedef VECTOR(LayoutOffset) LayoutOffsetVector;

// Axes and measures (measure.c).

bool tiling_is_axis(Text axis);
bool tiling_is_thread_axis(Text axis);
void tiling_suggest_axis(Suggestion *suggestion);

// Whether any digit of the shard runs over threads.
bool tiling_has_threads(const Layout *layout);

const Expr *tiling_product(Context *context, ExprList factors);
bool tiling_equal(Context *context, const Expr *a, const Expr *b);

// The quotient, if the division leaves nothing over.
const Expr *tiling_quotient(Context *context, const Expr *dividend, const Expr *divisor);

// The number of elements: the product of the extents on `axis`, or of all if that is empty.
const Expr *tiling_size(Context *context, const Layout *layout, Text axis);

// One more than the furthest place on `axis`, or if that is empty, on all that are not threads.
const Expr *tiling_span(Context *context, const Layout *layout, Text axis);

// The digits of `number` in the mixed radix of `iters`. The first digit is not reduced.
ExprList tiling_digits(Context *context, LayoutIterList iters, const Expr *number);

// Changes to one layout (reshape.c).

// The same layout with another shard.
const Layout *tiling_with_shard(Context *context, const Layout *layout, LayoutIterList shard);

// The same layout, moved by `distance` along `axis`.
const Layout *tiling_moved(Context *context, const Layout *layout, Text axis, const Expr *distance);

// What one thread holds: the layout without its thread axes.
const Layout *tiling_storage(Context *context, const Layout *layout);

// Drops digits of extent 1 and offsets of 0, and fuses neighbours that count on from each other.
const Layout *tiling_canonical(Context *context, const Layout *layout);

// The layout of elements that are `count` times as wide, and of ones that are as much narrower.
const Layout *tiling_pack(Context *context, const Layout *layout, int64_t count);
const Layout *tiling_unpack(Context *context, const Layout *layout, int64_t count);

// A shard whose digits are split so that axis k of a shape owns [starts[k], starts[k + 1]).
typedef struct {
    LayoutIterList shard;
    const size_t *starts;
} Grouping;

bool tiling_group(Context *context, const Layout *layout, ExprList shape, Grouping *grouping);

static inline LayoutIterList grouping_axis(const Grouping *grouping, size_t axis) {
    const size_t start = grouping->starts[axis];
    return (LayoutIterList){grouping->shard.items + start, grouping->starts[axis + 1] - start};
}

void tiling_append(Context *context, LayoutIterVector *vector, LayoutIterList iters);

// Layouts made from others (compose.c).

// A grid of `outer_shape` tiles, each laid out as `inner`. The strides of `outer` count tiles if
// `scaled`, and elements otherwise, which makes it a direct sum.
const Layout *tiling_nest(Context *context, const Layout *outer, ExprList outer_shape,
                          const Layout *inner, ExprList inner_shape, bool scaled);

// Copies of a tile in row-major order, as many as fill `shape`.
const Layout *tiling_repeat(Context *context, const Layout *tile, ExprList tile_shape,
                            ExprList shape);

// The layout of a region, given as one EXPR_RANGE for each axis of `shape`.
const Layout *tiling_slice(Context *context, const Layout *layout, ExprList shape, ExprList ranges);

// NVIDIA's tensor cores (nvidia.c). Elements have `bits` bits.

// An operand in shared memory, swizzled over rows of 16 << swizzle_len bytes.
const Layout *tiling_shared_operand(Context *context, int bits, int swizzle_len, ExprList shape);

// An accumulator in tensor memory, on the data path that PTX calls "A" to "G".
const Layout *tiling_datapath(Context *context, Text name, int64_t rows, int64_t columns,
                              bool upper_half);

// The registers of a warpgroup that an instruction such as "16x256b" loads tensor memory into.
const Layout *tiling_fragment(Context *context, Text instruction, int64_t rows, int64_t columns,
                              int bits);

const Layout *tiling_row_per_thread(Context *context, const Expr *rows, const Expr *columns);

// The memories of AWS Trainium (trainium.c).

// `letters` has a P for each axis that runs over partitions, and an F for each that runs along one.
const Layout *tiling_trainium(Context *context, Text letters, ExprList shape);

// Splits the F axis into the banks of the partial-sum memory.
const Layout *tiling_banked(Context *context, const Layout *layout);

#endif
