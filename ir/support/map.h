// Hash tables in an arena, keyed by identity or by text. The zero value is an empty table, and a
// missing key has the value NULL: putting NULL is how a key is removed. There is no iteration, so
// no result can depend on an address.
#ifndef IR_SUPPORT_MAP_H
#define IR_SUPPORT_MAP_H

#include "ir/support/arena.h"

typedef struct {
    struct PointerEntry *entries;
    size_t count, capacity;
} PointerMap;

void *pointer_map_get(const PointerMap *map, const void *key);
void pointer_map_put(Arena *arena, PointerMap *map, const void *key, const void *value);

// Empties the table in constant time. A small one keeps its memory.
void pointer_map_clear(PointerMap *map);

typedef struct {
    struct TextEntry *entries;
    size_t count, capacity;
} TextMap;

void *text_map_get(const TextMap *map, Text key);

// The key's bytes are borrowed, and must live as long as the table.
void text_map_put(Arena *arena, TextMap *map, Text key, const void *value);

#endif
