// What differs between the programs in two files, as lines of their own text.
#ifndef SOURCE_DIFF_DIFF_H
#define SOURCE_DIFF_DIFF_H

#include "source/diff/report.h"
#include "source/diff/units.h"

// Hashes the units that the reader's options select, and all that they refer to. Returns how many
// there are. One that cannot be read is reported.
size_t select_units(Units *units);

// Compares the selected units of two files, both read with no error. It writes nothing exactly when
// the programs are equal.
void diff_units(Units *const files[SIDE_COUNT], DiffReport *report);

#endif
