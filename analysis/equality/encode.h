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

// Start from {.arena = ...}.
typedef struct {
    Arena *arena;
    bool hides_used_buffers; // a buffer's fields are written only where it is defined
    VECTOR(char) bytes;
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
