// What every pass is given: the user's requests for one function, and a place for its reports.
#ifndef LOWER_LOWERING_H
#define LOWER_LOWERING_H

#include "ir/stmt.h"

// --transform-layout NAME=MAP.
typedef struct {
    Text buffer;
    const Expr *map; // an EXPR_LAMBDA, in which AXIS_SEPARATOR is the EXPR_STRING "|"
} LayoutTransform;

// What plan-storage did for one scope of one function.
typedef struct {
    Text scope;
    int64_t bytes_before, bytes_after;
    int64_t bytes_least; // the most that is live at once
} StorageReport;

// The requests for one function, and what the passes have to say about it.
typedef struct {
    Context *context;
    const LayoutTransform *transforms;
    size_t transform_count;
    bool plan_storage;
    bool promises_int32; // --index-bits=32: symbolic sizes never make an address leave int32

    bool *transforms_used; // one for each transform, set when the function has that buffer; or NULL
    VECTOR(StorageReport) storage;
    VECTOR(const char *) unplanned; // why plan-storage left an allocation as it was
    VECTOR(Relayout) relayouts;     // the buffers that transform-layout moved
} Lowering;

#endif
