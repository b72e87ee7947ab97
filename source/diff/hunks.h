// From the entries that differ to the lines of text that hold them.
#ifndef SOURCE_DIFF_HUNKS_H
#define SOURCE_DIFF_HUNKS_H

#include "source/diff/diff.h"

typedef struct {
    Text source;
    VECTOR(uint32_t) starts;
    bool *changed, *shown; // one for each line
} Lines;

// One definition of one file, or none if `definition` is NULL.
typedef struct {
    Lines *lines;
    const Definition *definition;
    const Function *function;
} Version;

Lines lines_of(Arena *arena, Text source);

// Two versions of a kernel.
void show_function_hunks(Context *context, const Version versions[SIDE_COUNT], HunkSink *sink);

// One hunk with all the text of each side that has a definition.
void show_whole_definitions(Context *context, const Version versions[SIDE_COUNT], HunkSink *sink);

#endif
