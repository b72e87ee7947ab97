// Writes hunks for people: a heading with both places, the old lines, the new lines, and if asked,
// lines of the new file round them. Within a long line, the words that changed are marked.
#ifndef SOURCE_DIFF_REPORT_H
#define SOURCE_DIFF_REPORT_H

#include "analysis/diff/align.h"
#include "ir/support/writer.h"

// The lines of a text, counted from 0.
typedef struct {
    Text source;
    VECTOR(uint32_t) starts;
} Lines;

Lines report_lines_of(Arena *arena, Text source);
size_t report_line_at(const Lines *lines, uint32_t offset);
Text report_line_text(const Lines *lines, size_t line);

typedef struct {
    size_t number; // from 1; 0 for something that the file implies and does not say
    Text text;
} DiffLine;

// Differences that stand together.
typedef struct {
    Text name;                 // of the function or the module
    size_t places[SIDE_COUNT]; // the line where it is, or would be; 0 if the function is not there
    VECTOR(DiffLine) lines[SIDE_COUNT];

    // Context comes from these lines of the new file, counted from 1; or there is none.
    const Lines *around;
    size_t first, last;
} Hunk;

typedef struct DiffReport DiffReport;
struct DiffReport {
    Writer *out;
    void (*write)(Writer *out, Text text); // for all that comes from the user
    const char *names[SIDE_COUNT];
    size_t lines_above[SIDE_COUNT]; // added to the numbers that are shown
    size_t context;
    bool colored;
    bool shortens_removals; // a function that is gone is shown by its header alone
    bool (*filter)(DiffReport *report, Hunk *hunk); // or NULL; it may drop lines, or the hunk

    size_t next; // the first line of the new file that the open group of hunks has not shown, or 0
};

// Hunks whose contexts touch share a heading. The arena only lends memory.
void report_hunk(DiffReport *report, Arena *arena, const Hunk *whole);

// After the last hunk of a function, which is given again.
void report_end(DiffReport *report, const Hunk *hunk);

#endif
