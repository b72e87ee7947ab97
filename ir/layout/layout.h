// A layout sends the row-major number of an element to places on named axes. The axis "m" is
// memory; the others are threads ("laneid") or the dimensions of special memories ("TCol").
#ifndef IR_LAYOUT_LAYOUT_H
#define IR_LAYOUT_LAYOUT_H

#include "ir/expr.h"

#define MEMORY_AXIS TEXT("m")

// One digit: it runs to `extent`, and each step moves by `stride` along `axis`.
typedef struct {
    const Expr *extent, *stride;
    Text axis;
} LayoutIter;

typedef struct {
    const LayoutIter *items;
    size_t count;
} LayoutIterList;

typedef struct {
    const Expr *value;
    Text axis;
} LayoutOffset;

// With h = address >> per_element: h ^= (h >> atom_len) & mask if `inner`, and otherwise
// h ^= (h & mask) << atom_len, where the mask has swizzle_len bits.
typedef struct {
    int per_element, swizzle_len, atom_len;
    bool inner;
} Swizzle;

// A TileLayout, or with `swizzled` a ComposeLayout over one.
struct Layout {
    LayoutIterList shard;        // the digits of the element's number, the last one fastest
    LayoutIterList replica;      // further places that hold a copy
    const LayoutOffset *offsets; // sorted by axis, one for each at most
    size_t offset_count;
    bool swizzled;
    Swizzle swizzle;
};

// Checks `fields` and copies them, with the offsets summed and sorted by axis. Returns NULL, with
// an error reported, if they make no layout.
const Layout *layout_new(Context *context, const Layout *fields);

// The default layout of a shape.
const Layout *layout_row_major(Context *context, ExprList shape);

// Either may be NULL.
bool layout_same(const Layout *a, const Layout *b);

// The first axis other than memory that the layout names, or the empty text.
Text layout_foreign_axis(const Layout *layout);

#endif
