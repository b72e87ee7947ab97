// The kernels of a file, as a run needs them: a function together with all that it calls or
// launches. A reader holds one function at a time; a loader keeps each that it has read.
#ifndef SOURCE_LOADER_H
#define SOURCE_LOADER_H

#include "ir/support/map.h"
#include "run/run.h"
#include "source/reader.h"

// Start from {.reader = ...}, and free it before the reader is closed.
typedef struct {
    Reader *reader;
    Arena arena;
    VECTOR(Context *) kept;
    PointerMap functions; // by Definition
    PointerMap contexts;  // by Function
} Loader;

void loader_free(Loader *loader);

// Sets the request's function and module. Returns false after reporting an error.
bool loader_load(Loader *loader, const Definition *kernel, RunRequest *request);

// The one that holds a function which was loaded, in which passes may make more of it.
Context *loader_context(const Loader *loader, const Function *function);

typedef VECTOR(const Definition *) DefinitionVector;

// The kernels at which a run can start: of those that the reader selects, the ones that no other of
// them calls. It reports nothing.
DefinitionVector loader_entries(Loader *loader);

// The only entry, or among several the one that is marked as such or is named main. Otherwise
// reports an error and returns NULL.
const Definition *loader_main(Loader *loader);

#endif
