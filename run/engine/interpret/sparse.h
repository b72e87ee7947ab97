// Numbers keys in the order in which they first appear, for memory of which little is touched.
#ifndef RUN_ENGINE_INTERPRET_SPARSE_H
#define RUN_ENGINE_INTERPRET_SPARSE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint32_t number, era;
} SparseSlot;

// The zero value is empty.
typedef struct {
    SparseSlot *slots;
    uint32_t count, capacity;
    uint32_t era; // slots of another are free, so that clearing costs nothing
} SparseIndex;

void sparse_grow(SparseIndex *index);
void sparse_clear(SparseIndex *index);
void sparse_free(SparseIndex *index);

// The key's slot, or the free one where it would go.
static inline SparseSlot *sparse_slot(const SparseIndex *index, uint64_t key) {
    for (uint64_t at = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        SparseSlot *slot = &index->slots[at & (index->capacity - 1)];
        if (slot->era != index->era || slot->key == key)
            return slot;
    }
}

static inline bool sparse_has(const SparseIndex *index, uint64_t key) {
    return index->count > 0 && sparse_slot(index, key)->era == index->era;
}

// The number of a new key is the count before it.
static inline uint32_t sparse_number(SparseIndex *index, uint64_t key) {
    if (index->count >= index->capacity / 2)
        sparse_grow(index);
    SparseSlot *slot = sparse_slot(index, key);
    if (slot->era != index->era)
        *slot = (SparseSlot){key, index->count++, index->era};
    return slot->number;
}

// Grows a heap array, which holds `*capacity` items, to hold `count`. New items are zero.
void *reserve_zeroed(void *items, size_t *capacity, size_t count, size_t item_size);

#endif
