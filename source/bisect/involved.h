// The lines of one pass's change that have to do with a fault. A small change is shown whole. In a
// large one, lines are ranked by their distance from the fault's own: next to a line are the loops
// and conditions round it, and the lines that define or store to what it names.
#ifndef SOURCE_BISECT_INVOLVED_H
#define SOURCE_BISECT_INVOLVED_H

#include "source/diff/report.h"
#include "source/reader.h"

typedef struct {
    Span places[2];      // in the new text; either may be empty
    Text name;           // of the buffer
    bool wants_barriers; // it is a race, or a divergent barrier
} Focus;

// Compares `kernel` and what it calls. Writes hunks to `report`,
// and returns how many changed lines it left out.
size_t write_involved_lines(Reader *const readers[SIDE_COUNT], Text kernel, Focus focus,
                            DiffReport report);

#endif
