// A pass dump: what a compiler printed after each of its passes. TVM's DumpIR, which tilelang uses
// too, writes a folder of numbered files; PrintAfterAll and PrintBeforeAll write one log, with a
// banner above each module. Both become a list of stages, each named after the pass that made it.
#ifndef SOURCE_DUMP_H
#define SOURCE_DUMP_H

#include "ir/context.h"
#include "ir/support/writer.h"
#include "parser/document/document.h"

typedef struct {
    const char *name; // for people: the file's name, or the banner's text
    const char *pass; // the pass that made it, bare, as "ThreadSync"; "" if nothing says
    const char *path; // of the file that holds it; "-" for stdin

    // Only in a log, where `bytes` is not NULL.
    Text text;
    size_t lines_before;
} DumpStage;

// It points into itself, so it stays where it was opened.
typedef struct {
    VECTOR(DumpStage) stages; // in the order that they were made; at least one
    Diagnostics diagnostics;  // they have no spans
    Context context;
    Writer log;
} Dump;

// `path` is a folder, a log, or "-" for stdin. Returns false after reporting an error. The dump
// must be closed either way. A folder's files are listed, and not yet read.
bool dump_open(Dump *dump, const char *path);
void dump_close(Dump *dump);

// The stages of a text that is indexed already. They point into it.
void dump_of_document(Dump *dump, const char *path, const Document *document);

// Appends the text of a stage. Returns 0, or the number of the error. Threads may share a dump.
int dump_read(const DumpStage *stage, Writer *into);

#endif
