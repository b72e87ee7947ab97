// A function as a flat list of the things that a person would call its lines: each parameter, each
// statement without its body, each axis of a block. This is what the diff compares.
#ifndef ANALYSIS_DIFF_OUTLINE_H
#define ANALYSIS_DIFF_OUTLINE_H

#include "analysis/equality/encode.h"

typedef enum {
    ENTRY_FUNCTION, // the first entry, and the only one with no parent
    ENTRY_PARAMETER,
    ENTRY_STATEMENT,
    ENTRY_BLOCK,
    ENTRY_DETAIL, // of a function or a block, or a free buffer
    ENTRY_READS,
    ENTRY_WRITES,
    ENTRY_ELSE, // its span is the start of what it holds
    ENTRY_INIT,
} EntryKind;

typedef struct {
    EntryKind kind;
    size_t parent;    // the entry that it is nested under
    Span span;        // without any body; empty if it has no text of its own
    ExprList regions; // of ENTRY_READS and ENTRY_WRITES

    // A digest of all that it says, but for which variables and buffers it mentions.
    uint64_t shape;
    const Mention *mentions;
    size_t mention_count;
    bool defines; // something that later entries can mention
} Entry;

typedef VECTOR(Entry) Outline;

// Parents come before their children, in the order of the source.
Outline outline_function(Context *context, const Function *function, Linker *linker);

#endif
