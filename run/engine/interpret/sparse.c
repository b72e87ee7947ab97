#include "run/engine/interpret/sparse.h"

#include <stdlib.h>
#include <string.h>

#include "ir/support/memory.h"

enum { FIRST_SLOTS = 64 };

void sparse_grow(SparseIndex *index) {
    const uint32_t capacity = index->capacity ? 2 * index->capacity : FIRST_SLOTS;
    SparseIndex larger = {capacity ? calloc(capacity, sizeof(SparseSlot)) : NULL, 0, capacity, 1};
    if (!larger.slots)
        out_of_memory();
    for (uint32_t i = 0; i < index->capacity; i++)
        if (index->slots[i].era == index->era)
            *sparse_slot(&larger, index->slots[i].key) =
                (SparseSlot){index->slots[i].key, index->slots[i].number, larger.era};
    larger.count = index->count;
    free(index->slots);
    *index = larger;
}

void sparse_clear(SparseIndex *index) {
    if (index->count == 0)
        return;
    index->count = 0;
    if (++index->era == 0)
        sparse_free(index);
}

void sparse_free(SparseIndex *index) {
    free(index->slots);
    *index = (SparseIndex){0};
}

void *reserve_zeroed(void *items, size_t *capacity, size_t count, size_t item_size) {
    if (count <= *capacity)
        return items;
    const size_t larger = count > 2 * *capacity ? count : 2 * *capacity;
    char *bytes = memory_resize(items, larger * item_size);
    memset(bytes + *capacity * item_size, 0, (larger - *capacity) * item_size);
    *capacity = larger;
    return bytes;
}
