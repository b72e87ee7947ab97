// Where the elements of a buffer lie, once its shape, strides and layout are plain numbers. This is
// the definition of an address, written out: `irc check` and `irc layout` rest on
// it.
#ifndef IR_LAYOUT_PLACEMENT_H
#define IR_LAYOUT_PLACEMENT_H

#include "ir/layout/layout.h"
#include "ir/support/checked.h"

typedef struct {
    int64_t extent, stride;
    Text axis;
} Digit;

typedef struct {
    int64_t *shape;
    size_t rank;
    Digit *digits; // of an element's row-major number, the last one fastest
    size_t digit_count;
    bool by_axis;           // there is one digit for each axis, and it is the index there
    const Swizzle *swizzle; // or NULL
    int64_t tile_offset;    // added before the swizzle
    int64_t elem_offset;    // added after it
} Placement;

// Gives the digits, one for each axis, the strides of row-major order.
void placement_make_row_major(Placement *placement);

// The number of elements; 0 if an extent is not positive.
int64_t placement_count(const Placement *placement);

// From indices to the row-major number of an element, and back.
int64_t placement_number(const Placement *placement, const int64_t *indices);
void placement_indices(const Placement *placement, int64_t number, int64_t *indices);

// The sum of digit times stride, over the digits that run along `axis`.
int64_t placement_along(const Placement *placement, Text axis, int64_t number);

// In elements from the buffer's data pointer.
int64_t placement_address(const Placement *placement, const int64_t *indices);

// The number of an element with the highest address, if there were no swizzle.
int64_t placement_furthest(const Placement *placement);

// One more than the highest address lies in [least, most]. The two differ only where a swizzle
// stirs a last block that is not full.
typedef struct {
    int64_t least, most;
} SpanBounds;

SpanBounds placement_span(const Placement *placement);

typedef enum { COLLISION_NONE, COLLISION_FOUND, COLLISION_UNDECIDED } CollisionVerdict;

// Two elements, by number, that lie in one place on every axis.
typedef struct {
    CollisionVerdict verdict;
    int64_t first, second;
} Collision;

// Reasons from the digits, so the time does not grow with the extents.
Collision placement_collision(Arena *arena, const Placement *placement);

// "[1, 2]".
const char *indices_text(Arena *arena, const int64_t *indices, size_t rank);

#endif
