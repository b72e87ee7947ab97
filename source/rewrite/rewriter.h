// The state of one rewriting, shared by the files that write its parts.
#ifndef SOURCE_REWRITE_REWRITER_H
#define SOURCE_REWRITE_REWRITER_H

#include "ir/support/lines.h"
#include "source/imports.h"
#include "source/rewrite.h"

// The definitions under one header. What the header must say is known only after they are printed,
// so it is put in then.
typedef struct {
    size_t position;   // of the header, in the output
    Span old;          // the generated lines that it replaces, with the blank lines after them
    bool future_above; // a line that was carried has made the import from __future__
    DumpHeader uses;
    bool has_printed;     // some kernel has new text
    bool has_old_dialect; // some kernel is kept in another dialect
} Section;

typedef struct {
    Reader *reader;
    const Rewrite *rewrite;
    Writer *out;
    Text source;
    Text ending;    // of the lines that are printed
    bool extracts;  // only the selected kernels are written
    bool is_source; // only kernels are replaced
    bool is_dump;   // there is nothing but definitions, generated lines and comments
    bool tidies;    // margins and blank lines are irc's to choose
    bool carries;   // some definition, or member of one, is written as it was
    Section section;
    ImportNeeds missing;
} DocumentWriter;

static inline bool rewriter_keeps(const DocumentWriter *rewriter, const Definition *definition) {
    return pointer_map_get(&rewriter->rewrite->kept, definition) != NULL;
}

// definition.c

// Whether this is a kernel that the reader selects, or a module with one.
bool holds_selected(const DocumentWriter *rewriter, const Definition *definition);

// Writes no line ending after the last line.
void write_definition(DocumentWriter *rewriter, const Definition *definition);

// Gives the lines that were written since `position` the rewriter's ending.
void convert_endings(DocumentWriter *rewriter, size_t position);

// header.c

// Fills in a new section if the text between two definitions has a header. `next` is the first of
// the document's generated lines that no call has passed yet.
bool find_header(const DocumentWriter *rewriter, Span gap, size_t *next, Section *section);

// Where a file that has no header gets one.
uint32_t header_place(const DocumentWriter *rewriter, uint32_t first_definition);

// Notes what text that is not printed from IR needs of the header.
void note_uses(DocumentWriter *rewriter, Text text);

// Whether a line above a dump is n = TypeVar("n"), or its like.
bool declares_size(Text line);

void insert_header(DocumentWriter *rewriter);

#endif
