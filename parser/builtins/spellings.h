// Other spellings of canonical names: those of older and newer dialects, and abbreviations.
#ifndef PARSER_BUILTINS_SPELLINGS_H
#define PARSER_BUILTINS_SPELLINGS_H

#include "ir/dialect.h"
#include "ir/support/arena.h"

typedef struct {
    const char *name, *canonical; // both without "T."
    Dialect until; // the last dialect that means this by it; DIALECT_DETECT if every one does
} Spelling;

typedef struct {
    const Spelling *items;
    size_t count;
} SpellingList;

// Sorted by name.
SpellingList spellings(void);

// The canonical name of a T. function, which may be the one given.
Text canonical_name(Dialect dialect, Text name);

// The same for the key of an attribute.
Text canonical_key(Arena *arena, Dialect dialect, Text key);

#endif
