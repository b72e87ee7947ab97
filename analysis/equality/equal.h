// Equality and hashing of programs. Names do not count: those of variables, buffers, blocks and the
// function itself, its global symbol included. Nor do spans, or how something was spelled.
#ifndef ANALYSIS_EQUALITY_EQUAL_H
#define ANALYSIS_EQUALITY_EQUAL_H

#include "ir/stmt.h"

// The two may come from different contexts. This one only lends memory.
bool functions_equal(Context *context, const Function *a, const Function *b);

// Caches store hashes, so whatever changes the hash of any program needs a new scheme.
#define HASH_SCHEME "irc1"

typedef struct {
    char text[sizeof HASH_SCHEME ":0123456789abcdef0123456789abcdef"];
} StructuralHash;

// The scheme and 128 bits, which are the same for equal IR on every machine.
StructuralHash function_hash(Context *context, const Function *function);
StructuralHash expr_hash(Context *context, const Expr *expr);

#endif
