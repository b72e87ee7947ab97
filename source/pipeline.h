// Lowering a file: each kernel goes through a list of passes, and the text around it is carried.
#ifndef SOURCE_PIPELINE_H
#define SOURCE_PIPELINE_H

#include "lower/lower.h"
#include "source/reader.h"

typedef struct {
    PassList passes;
    const LayoutTransform *transforms; // it is an error if no kernel has the buffer of one
    size_t transform_count;
    bool plan_storage;
    bool promises_int32;
    Dialect to;  // the release to write for; with DIALECT_DETECT each kernel keeps its own
    bool verify; // run each kernel and its result, and report a difference as an error
    int haste;   // of that comparison, as in Liberties

    // Gets a line for each storage that was planned and each kernel that was verified; or NULL.
    Writer *account;
} Pipeline;

// `out` starts empty, and holds the result unless reader_failed.
void lower_document(Reader *reader, Writer *out, const Pipeline *pipeline);

#endif
