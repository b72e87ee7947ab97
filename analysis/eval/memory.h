// Memory that holds only the places that were touched, so a buffer of any size costs nothing.
#ifndef ANALYSIS_EVAL_MEMORY_H
#define ANALYSIS_EVAL_MEMORY_H

#include "analysis/eval/value.h"

typedef struct {
    uint64_t storage; // its key
    int64_t bit;
    Value value;
    DType dtype;        // as which it was written
    int64_t written_at; // a time on the observer's clock, or 0
    int64_t mark;       // for the observer
} Cell;

// The zero value is empty.
typedef struct {
    Cell **cells;
    size_t count, capacity;
} Memory;

// The cell at this place, or NULL.
Cell *memory_find(const Memory *memory, uint64_t storage, int64_t bit);

// The cell at this place, zeroed if it is new.
Cell *memory_cell(Arena *arena, Memory *memory, uint64_t storage, int64_t bit);

#endif
