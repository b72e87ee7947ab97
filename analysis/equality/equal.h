// Equality and hashing of programs. Names do not count: those of variables, buffers, blocks and the
// function itself, its global symbol included. Nor do spans, or how something was spelled.
#ifndef ANALYSIS_EQUALITY_EQUAL_H
#define ANALYSIS_EQUALITY_EQUAL_H

#include "analysis/equality/encode.h"

// The two may come from different contexts. This one only lends memory.
bool functions_equal(Context *context, const Function *a, const Function *b);

// Caches store hashes, so whatever changes the hash of a program gives it a new scheme.
typedef enum {
    SCHEME_ALONE = 1,  // of one function, with its references by name
    SCHEME_LINKED = 2, // of a function with all that it refers to: see source/diff/units.h
} HashScheme;

// The scheme and 128 bits, which are the same for equal bytes on every machine.
typedef struct {
    char text[sizeof "irc1:0123456789abcdef0123456789abcdef"];
} StructuralHash;

StructuralHash hash_of(HashScheme scheme, Text bytes);

// For keys that are never stored.
uint64_t short_hash(Text bytes, uint64_t seed);

// Of a function or an expression. The linker may be NULL.
StructuralHash node_hash(Context *context, Node node, Linker *linker);

StructuralHash function_hash(Context *context, const Function *function);

#endif
