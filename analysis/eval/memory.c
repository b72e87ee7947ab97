#include "analysis/eval/memory.h"

static Cell **slot_of(const Memory *memory, uint64_t storage, int64_t bit) {
    for (size_t i = hash_mix(storage, (uint64_t)bit);; i++) {
        Cell **slot = &memory->cells[i & (memory->capacity - 1)];
        if (!*slot || ((*slot)->storage == storage && (*slot)->bit == bit))
            return slot;
    }
}

static void grow(Arena *arena, Memory *memory) {
    const Memory old = *memory;
    memory->capacity = old.capacity ? 4 * old.capacity : 64;
    memory->cells = arena_zeroed(arena, memory->capacity * sizeof *memory->cells);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.cells[i])
            *slot_of(memory, old.cells[i]->storage, old.cells[i]->bit) = old.cells[i];
}

Cell *memory_find(const Memory *memory, uint64_t storage, int64_t bit) {
    return memory->capacity ? *slot_of(memory, storage, bit) : NULL;
}

Cell *memory_cell(Arena *arena, Memory *memory, uint64_t storage, int64_t bit) {
    if (2 * memory->count >= memory->capacity)
        grow(arena, memory);
    Cell **slot = slot_of(memory, storage, bit);
    if (!*slot) {
        *slot = ARENA_NEW(arena, Cell);
        (*slot)->storage = storage;
        (*slot)->bit = bit;
        memory->count++;
    }
    return *slot;
}
