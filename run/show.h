// Numbers and arrays as text, much as numpy shows them. A float gets the fewest digits that tell it
// from its neighbours in its own dtype, and a whole number is always in plain digits.
#ifndef RUN_SHOW_H
#define RUN_SHOW_H

#include "ir/support/arena.h"
#include "ir/support/writer.h"
#include "run/array.h"

typedef struct {
    char text[sizeof "-1.2345678901234567e-308"];
} NumberText;

// For use within one expression: printf("%s", element_text(array, 0).text).
NumberText element_text(Array *array, size_t index);

// As Python writes a tuple: "(4, 8)", "(4,)", "()".
const char *shape_text(Arena *arena, const int64_t *shape, size_t rank);

// Rows in brackets, and a line ending. Of a large array, only the edges are shown.
void write_array(Writer *out, Array *array);

#endif
