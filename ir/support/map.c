// Open addressing with linear probing, at most half full.
#include "ir/support/map.h"

enum { FIRST_CAPACITY = 32 };

// Like strchr, a table hands back what it was given with the caller's own constness.
typedef union {
    const void *given;
    void *returned;
} MapValue;

typedef struct PointerEntry {
    const void *key;
    MapValue value;
} PointerEntry;

typedef struct TextEntry {
    Text key;
    uint64_t hash; // never zero in an entry that is in use
    MapValue value;
} TextEntry;

static size_t first_slot(uint64_t hash, size_t capacity) {
    return (size_t)(hash * UINT64_C(0x9E3779B97F4A7C15) >> 32) & (capacity - 1);
}

static size_t next_capacity(size_t capacity) {
    return capacity ? 2 * capacity : FIRST_CAPACITY;
}

static PointerEntry *find_pointer(const PointerMap *map, const void *key) {
    size_t slot = first_slot((uintptr_t)key, map->capacity);
    while (map->entries[slot].key && map->entries[slot].key != key)
        slot = (slot + 1) & (map->capacity - 1);
    return &map->entries[slot];
}

void *pointer_map_get(const PointerMap *map, const void *key) {
    return map->count ? find_pointer(map, key)->value.returned : NULL;
}

void pointer_map_put(Arena *arena, PointerMap *map, const void *key, const void *value) {
    if (2 * map->count >= map->capacity) {
        PointerMap grown = {.count = map->count, .capacity = next_capacity(map->capacity)};
        grown.entries = arena_zeroed(arena, grown.capacity * sizeof *grown.entries);
        for (size_t i = 0; i < map->capacity; i++)
            if (map->entries[i].key)
                *find_pointer(&grown, map->entries[i].key) = map->entries[i];
        *map = grown;
    }
    PointerEntry *entry = find_pointer(map, key);
    map->count += !entry->key;
    *entry = (PointerEntry){key, {.given = value}};
}

void pointer_map_clear(PointerMap *map) {
    if (map->capacity != FIRST_CAPACITY)
        *map = (PointerMap){0};
    else if (map->count > 0)
        memset(map->entries, 0, FIRST_CAPACITY * sizeof *map->entries);
    map->count = 0;
}

// FNV-1a.
static uint64_t hash_text(Text text) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < text.length; i++)
        hash = (hash ^ (unsigned char)text.bytes[i]) * UINT64_C(0x100000001B3);
    return hash | 1;
}

static TextEntry *find_entry(const TextMap *map, Text key, uint64_t hash) {
    for (size_t slot = first_slot(hash, map->capacity);; slot = (slot + 1) & (map->capacity - 1)) {
        TextEntry *entry = &map->entries[slot];
        if (!entry->hash || (entry->hash == hash && text_equal(entry->key, key)))
            return entry;
    }
}

void *text_map_get(const TextMap *map, Text key) {
    return map->count ? find_entry(map, key, hash_text(key))->value.returned : NULL;
}

void text_map_put(Arena *arena, TextMap *map, Text key, const void *value) {
    if (2 * map->count >= map->capacity) {
        TextMap grown = {.count = map->count, .capacity = next_capacity(map->capacity)};
        grown.entries = arena_zeroed(arena, grown.capacity * sizeof *grown.entries);
        for (size_t i = 0; i < map->capacity; i++)
            if (map->entries[i].hash)
                *find_entry(&grown, map->entries[i].key, map->entries[i].hash) = map->entries[i];
        *map = grown;
    }
    const uint64_t hash = hash_text(key);
    TextEntry *entry = find_entry(map, key, hash);
    map->count += !entry->hash;
    *entry = (TextEntry){key, hash, {.given = value}};
}
