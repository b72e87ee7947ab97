// The map of a layout transform: integer arithmetic from the indices of a buffer to new ones.
#ifndef LOWER_INDEX_MAP_H
#define LOWER_INDEX_MAP_H

#include "lower/address.h"

typedef struct {
    VarList parameters;
    ExprList results;
    uint64_t axis_separators; // as in Buffer
} IndexMap;

// Reads the lambda of a LayoutTransform. Returns NULL, or says what is wrong with it.
const char *index_map_read(Context *context, const Expr *lambda, IndexMap *map);

// Builds the result for one axis anew, over these indices.
const Expr *index_map_apply(IndexBuilder *builder, const IndexMap *map, size_t axis,
                            ExprList indices);

// A map as it acts on one shape.
typedef struct {
    Context *context;
    Facts *facts; // with the range of each index
    const IndexMap *map;
    ExprList shape;
    ExprList indices; // a variable for each axis
    ExprList results; // over those variables
} MapImage;

MapImage index_map_image(Context *context, const IndexMap *map, ExprList shape);

// The extent that a result needs, or NULL if it may be negative or has no known bound.
const Expr *image_extent(const MapImage *image, size_t axis);

// Returns NULL if no two elements go to one place, and otherwise what there is to say about it.
const char *image_collision(const MapImage *image);

#endif
