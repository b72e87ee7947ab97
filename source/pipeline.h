// Lowering a file: each kernel goes through a list of passes, and the text around it is carried.
#ifndef SOURCE_PIPELINE_H
#define SOURCE_PIPELINE_H

#include "lower/lower.h"
#include "run/verify.h"
#include "source/reader.h"

typedef struct {
    PassList passes;
    const LayoutTransform *transforms; // it is an error if no kernel has the buffer of one
    size_t transform_count;
    bool plan_storage;
    bool promises_int32;
    Dialect to;         // the release to write for; with DIALECT_DETECT each kernel keeps its own
    bool replaces_file; // so the kernels that are not selected are kept

    // Gets a line for each storage that was planned and each kernel that was verified; or NULL.
    Writer *account;
} Pipeline;

// `out` starts empty, and holds the result unless reader_failed.
void lower_document(Reader *reader, Writer *out, const Pipeline *pipeline);

// Lowers each kernel that no other calls, with its callees, and judges the result as run/verify.h
// does. `settings` gives the budget, the seed and the jobs. Returns whether all were verified.
bool verify_document(Reader *reader, const Pipeline *pipeline, RunRequest settings,
                     double tolerance);

#endif
