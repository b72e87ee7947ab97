#include "ir/support/arena.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_CHUNK_BYTES = 32 << 10, LARGEST_CHUNK_BYTES = 1 << 20 };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    char bytes[];
};

static void start_chunk(Arena *arena, ArenaChunk *chunk) {
    arena->chunks = chunk;
    arena->next = chunk->bytes;
    arena->end = chunk->bytes + chunk->size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
}

void arena_add_chunk(Arena *arena, size_t needed) {
    size_t size = arena->chunks ? 2 * arena->chunks->size : FIRST_CHUNK_BYTES;
    if (size > LARGEST_CHUNK_BYTES)
        size = LARGEST_CHUNK_BYTES;
    if (size < needed)
        size = needed;
    ArenaChunk *chunk = memory_resize(NULL, sizeof *chunk + size);
    *chunk = (ArenaChunk){.previous = arena->chunks, .size = size};
    start_chunk(arena, chunk);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

Text arena_text(Arena *arena, Text text) {
    char *bytes = arena_allocate(arena, text.length + 1);
    if (text.length)
        memcpy(bytes, text.bytes, text.length);
    bytes[text.length] = '\0';
    return (Text){bytes, text.length};
}

Text arena_vformat(Arena *arena, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    const int length = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    if (length < 0)
        return TEXT("");
    char *bytes = arena_allocate(arena, (size_t)length + 1);
    (void)vsnprintf(bytes, (size_t)length + 1, format, arguments);
    return (Text){bytes, (size_t)length};
}

Text arena_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Text text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

bool arena_guard(Arena *arena, void (*work)(void *), void *argument) {
    ON_OUT_OF_MEMORY {
        arena_free(arena);
        return false;
    }
    work(argument);
    return true;
}

static void free_chunks(ArenaChunk *chunk) {
    while (chunk) {
        ArenaChunk *previous = chunk->previous;
        free(chunk);
        chunk = previous;
    }
}

void arena_reset(Arena *arena) {
    if (!arena->chunks)
        return;
    free_chunks(arena->chunks->previous);
    arena->chunks->previous = NULL;
    start_chunk(arena, arena->chunks);
}

void arena_free(Arena *arena) {
    free_chunks(arena->chunks);
    *arena = (Arena){0};
}

void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t item_size) {
    const size_t used = *capacity * item_size;
    const size_t grown_capacity = *capacity ? 2 * *capacity : 4;
    void *grown = arena_allocate(arena, grown_capacity * item_size);
    *capacity = grown_capacity;
    return used ? memcpy(grown, items, used) : grown;
}
