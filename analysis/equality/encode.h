// The canonical bytes of a piece of IR: the same for two pieces exactly when they are equal up to
// names, on every machine. Equality compares them, the hash digests them, and the diff aligns
// statements by them, so the three cannot disagree.
#ifndef ANALYSIS_EQUALITY_ENCODE_H
#define ANALYSIS_EQUALITY_ENCODE_H

#include "ir/reflect.h"
#include "ir/support/map.h"

typedef struct {
    Node symbol;
    bool defined; // here, and not only used
} Mention;

// A name by which a function reaches something outside itself.
typedef enum {
    REFERENCE_MEMBER,   // Module.name(...)
    REFERENCE_SYMBOL,   // T.call_packed("name", ...), which may be a member's global symbol
    REFERENCE_METADATA, // metadata[...]
} ReferenceKind;

typedef struct {
    ReferenceKind kind;
    Text name;
} Reference;

// Says what is written in place of each such name. Put it first in a struct of your own.
typedef struct Linker Linker;
struct Linker {
    Text (*identify)(Linker *linker, Reference reference);
};

// Start from {.arena = ...}.
typedef struct {
    Arena *arena;
    Linker *linker;          // or NULL, to write references by name
    bool hides_used_buffers; // a buffer's fields are written only where it is defined
    VECTOR(char) bytes;
    void (*drain)(void *state, Text bytes); // if set, it takes them whenever there are many
    void *drain_state;
    VECTOR(Mention) symbols; // in the order that they were numbered
    Span reach;              // covers the spans of all the expressions written
    PointerMap numbers;
} Encoder;

void encode_node(Encoder *encoder, Node node);
void encode_field(Encoder *encoder, const Field *field);

// The function as it is compared: its global symbol is one of its names, and so is left out.
Function function_without_symbol(Context *context, const Function *function);

static inline Text encoder_text(const Encoder *encoder) {
    return (Text){encoder->bytes.items, encoder->bytes.count};
}

#endif
