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

// Axes and measures.

bool layout_is_axis(Text axis);
bool layout_is_thread_axis(Text axis);
void layout_suggest_axis(Suggestion *suggestion);

// Whether any digit of the shard runs over threads.
bool layout_has_threads(const Layout *layout);

const Expr *extents_product(Context *context, ExprList factors);
bool extents_equal(Context *context, const Expr *a, const Expr *b);

// The quotient, if the division leaves nothing over.
const Expr *exact_quotient(Context *context, const Expr *dividend, const Expr *divisor);

// The number of elements: the product of the extents on `axis`, or of all if that is empty.
const Expr *layout_size(Context *context, const Layout *layout, Text axis);

// One more than the furthest place on `axis`, or if that is empty, on all that are not threads.
const Expr *layout_span(Context *context, const Layout *layout, Text axis);

// The digits of `number` in the mixed radix of `iters`. The first digit is not reduced.
ExprList layout_digits(Context *context, LayoutIterList iters, const Expr *number);

// Changes to one layout.

// The same layout with another shard.
const Layout *layout_with_shard(Context *context, const Layout *layout, LayoutIterList shard);

// The same layout, moved by `distance` along `axis`.
const Layout *layout_moved(Context *context, const Layout *layout, Text axis, const Expr *distance);

// What one thread holds: the layout without its thread axes.
const Layout *layout_storage(Context *context, const Layout *layout);

// Drops digits of extent 1 and offsets of 0, and fuses neighbours that count on from each other.
const Layout *layout_canonical(Context *context, const Layout *layout);

// The layout of elements that are `count` times as wide, and of ones that are as much narrower.
const Layout *layout_pack(Context *context, const Layout *layout, int64_t count);
const Layout *layout_unpack(Context *context, const Layout *layout, int64_t count);

// A shard whose digits are split so that axis k of a shape owns [starts[k], starts[k + 1]).
typedef struct {
    LayoutIterList shard;
    const size_t *starts;
} Grouping;

bool layout_group(Context *context, const Layout *layout, ExprList shape, Grouping *grouping);

static inline LayoutIterList grouping_axis(const Grouping *grouping, size_t axis) {
    const size_t start = grouping->starts[axis];
    return (LayoutIterList){grouping->shard.items + start, grouping->starts[axis + 1] - start};
}

void layout_append_iters(Context *context, LayoutIterVector *vector, LayoutIterList iters);

// Layouts made from others.

// A grid of `outer_shape` tiles, each laid out as `inner`. The strides of `outer` count tiles if
// `scaled`, and elements otherwise, which makes it a direct sum.
const Layout *layout_nest(Context *context, const Layout *outer, ExprList outer_shape,
                          const Layout *inner, ExprList inner_shape, bool scaled);

// Copies of a tile in row-major order, as many as fill `shape`.
const Layout *layout_repeat(Context *context, const Layout *tile, ExprList tile_shape,
                            ExprList shape);

// The layout of a region, given as one EXPR_RANGE for each axis of `shape`.
const Layout *layout_slice(Context *context, const Layout *layout, ExprList shape, ExprList ranges);

#endif
