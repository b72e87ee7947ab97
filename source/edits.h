// Changes to a text, each at a place of the text as it was, made all at once.
#ifndef SOURCE_EDITS_H
#define SOURCE_EDITS_H

#include "ir/context.h"
#include "ir/support/writer.h"

typedef struct {
    Span span;
    Text text;
    size_t order;
} Edit;

typedef struct {
    Arena *arena;
    VECTOR(Edit) list;
} Edits;

// The text is borrowed.
void edit_replace(Edits *edits, Span span, Text text);

static inline void edit_insert(Edits *edits, uint32_t offset, Text text) {
    edit_replace(edits, (Span){offset, offset}, text);
}

static inline void edit_delete(Edits *edits, Span span) {
    edit_replace(edits, span, TEXT(""));
}

// Edits at one place are made in the order in which they came. One that starts inside what an
// earlier one replaced is dropped.
void write_edited(Writer *out, Text source, Edits *edits);

#endif
