// Memory that is handed out piece by piece and given back all at once, and arrays that grow in it.
#ifndef IR_SUPPORT_ARENA_H
#define IR_SUPPORT_ARENA_H

#include <stdarg.h>

#include "ir/support/memory.h"
#include "ir/support/text.h"

// Under AddressSanitizer, free space is poisoned and pieces are set apart, so that overruns show.
#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define ARENA_SANITIZED
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(ARENA_SANITIZED)
#include <sanitizer/asan_interface.h>
enum { ARENA_GAP = 8 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { ARENA_GAP = 0 };
#endif

enum { ARENA_ALIGNMENT = 8 };

typedef struct ArenaChunk ArenaChunk;

// The zero value is an empty arena.
typedef struct {
    char *next, *end;
    ArenaChunk *chunks;
} Arena;

// The slow path of arena_allocate.
void arena_add_chunk(Arena *arena, size_t needed);

// Returns uninitialised memory, aligned for pointers and 64-bit numbers, and never NULL.
static inline void *arena_allocate(Arena *arena, size_t size) {
    const size_t padded = (size + ARENA_GAP + ARENA_ALIGNMENT - 1) & ~(size_t)(ARENA_ALIGNMENT - 1);
    if (padded >= (uintptr_t)arena->end - (uintptr_t)arena->next)
        arena_add_chunk(arena, padded);
    void *piece = arena->next;
    arena->next += padded;
    ASAN_UNPOISON_MEMORY_REGION(piece, size);
    return piece;
}

static inline void *arena_zeroed(Arena *arena, size_t size) {
    return memset(arena_allocate(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size);

#define ARENA_NEW(arena, Type) ((Type *)arena_zeroed(arena, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, sizeof(Type) * (count)))

// These three terminate their result, so that `.bytes` is a C string too.
Text arena_text(Arena *arena, Text text);
Text arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
Text arena_vformat(Arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

// Runs `work` under a guard. If any allocation of this thread fails meanwhile, cuts the work short,
// frees the arena, so that there is room to say so, and returns false.
bool arena_guard(Arena *arena, void (*work)(void *), void *argument);

// Frees everything, but keeps a chunk for the next user.
void arena_reset(Arena *arena);
void arena_free(Arena *arena);

// An array that grows in an arena. The zero value is empty.
#define VECTOR(Type)                                                                               \
    struct {                                                                                       \
        Type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// Appends the last argument. It is evaluated after room is made, so it must not push here itself.
#define VECTOR_PUSH(arena, vector, ...)                                                            \
    do {                                                                                           \
        if ((vector)->count == (vector)->capacity)                                                 \
            (vector)->items =                                                                      \
                arena_grow(arena, (vector)->items, &(vector)->capacity, sizeof *(vector)->items);  \
        (vector)->items[(vector)->count] = (__VA_ARGS__);                                          \
        (vector)->count++;                                                                         \
    } while (0)

// Returns a copy of a full array with twice the capacity.
void *arena_grow(Arena *arena, const void *items, size_t *capacity, size_t item_size);

#endif
