// From the entries that differ to the lines of text that hold them.
#ifndef SOURCE_DIFF_HUNKS_H
#define SOURCE_DIFF_HUNKS_H

#include "source/diff/report.h"
#include "source/diff/units.h"

// A file's lines, and a flag of each kind for each.
typedef struct {
    Lines lines;
    bool *changed, *shown;
} MarkedLines;

// One unit of one file, or none if `unit` is NULL.
typedef struct {
    MarkedLines *file;
    const Unit *unit;
    const Function *function; // of a kernel
    Carried carried;          // of text
} Version;

// Each of these takes two versions of one kind, and returns whether it showed anything.
bool show_function_hunks(Context *context, const Version versions[SIDE_COUNT],
                         Linker *const linkers[SIDE_COUNT], DiffReport *report);
bool show_carried_hunks(Context *context, const Version versions[SIDE_COUNT], DiffReport *report);

// One hunk with all the text of each side that has a unit.
void show_whole_units(Context *context, const Version versions[SIDE_COUNT], DiffReport *report);

#endif
