// A compiler's early stages rely on what it adds later: barriers, and in tilelang the guards of
// ragged tiles. The names of a dump's passes say from where on each is owed. A dump may leave out a
// pass that changed nothing, so any pass that is known to come later marks the place as well.
#ifndef SOURCE_BISECT_LANDMARKS_H
#define SOURCE_BISECT_LANDMARKS_H

#include "ir/support/text.h"

// The pass that made each stage, bare, as "ThreadSync"; "" for a stage of another compilation.
typedef struct {
    const char *const *items;
    size_t count;
} PassNames;

// Each is the number of a stage, or the number of stages if the dump ends before it.
typedef struct {
    size_t barriers; // only written ones order threads
    size_t guards;   // a global access stays within bounds; 0 but for tilelang
    size_t packed;   // the host's functions take packed arguments
    bool is_known;   // some pass is one of TVM's or tilelang's; if not, `barriers` means nothing
} DumpLandmarks;

DumpLandmarks landmarks_of(PassNames passes, bool is_tilelang);

// Whether the text of a stage shows that tilelang made it.
bool is_from_tilelang(Text source);

#endif
