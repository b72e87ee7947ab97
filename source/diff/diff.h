// What differs between the programs in two files, as lines of their own text.
#ifndef SOURCE_DIFF_DIFF_H
#define SOURCE_DIFF_DIFF_H

#include "analysis/diff/align.h"
#include "source/reader.h"

typedef struct {
    size_t number; // from 1; 0 for something that the file implies and does not say
    Text text;
} DiffLine;

// Differences that stand together. It is good only while it is being shown.
typedef struct {
    Text name;                 // of the function or the module
    size_t places[SIDE_COUNT]; // the line where it is, or would be; 0 if the function is not there
    VECTOR(DiffLine) lines[SIDE_COUNT];
} Hunk;

// Put it first in a struct of your own.
typedef struct HunkSink HunkSink;
struct HunkSink {
    void (*show)(HunkSink *sink, const Hunk *hunk);
};

// Shows no hunk if the programs are equal, or if either reader reports an error before the first.
void diff_documents(Reader *const readers[SIDE_COUNT], HunkSink *sink);

#endif
