// Finds faults in how a kernel uses memory, without running it. It goes in four steps:
//
// 1. Symbolic execution (symbolic.h) turns the function into claims, such as "i + 1 < 8", each with
//    the path of loops and conditions that leads to it. ir/arith proves most of them on the spot.
// 2. A slice (slice.h) takes what one of the rest depends on, and says whether it is the kernel's
//    to keep or the caller's.
// 3. A search (search.h) looks for values that break it.
// 4. check.c words the finding. So each has a witness, and a weak proof never gives a false alarm.
#ifndef ANALYSIS_CHECK_CHECK_H
#define ANALYSIS_CHECK_CHECK_H

#include "analysis/check/finding.h"
#include "ir/support/writer.h"

// What became of the loads, stores, regions and pointers of a function.
typedef struct {
    size_t proved;   // to be in bounds, whatever the sizes and the data
    size_t searched; // for a witness, in vain, over a part of the values
    size_t skipped;  // the answer lies with the caller, or in what irc cannot follow
    size_t faulty;
} AccessCounts;

typedef struct {
    Findings findings; // in the order of the source
    AccessCounts accesses;
} CheckReport;

// The time taken is linear in the function, whatever its extents.
CheckReport check_function(Context *context, const Function *function);

// "7 accesses: 4 proved, 1 only searched, 2 skipped, 0 faulty". `where` follows the second word.
void write_access_counts(Writer *out, AccessCounts counts, Text where);

#endif
