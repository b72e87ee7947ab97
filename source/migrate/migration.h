// The state of one migration, shared by the two passes that find its edits.
#ifndef SOURCE_MIGRATE_MIGRATION_H
#define SOURCE_MIGRATE_MIGRATION_H

#include "ir/support/map.h"
#include "printer/release.h"
#include "source/edits.h"
#include "source/reader.h"

typedef struct {
    Reader *reader;
    Text source;
    Dialect from, to;
    Text alias; // what the file calls T
    Edits edits;
    VECTOR(Span) macros; // outside the kernels, from the start of the decorator's line
    Span moved_name;     // the first use of something that TVM has taken out of tvm.tir
    bool is_blocked;

    // The kernels whose IR has to change, though their meaning does not. One is a kernel in which
    // an allocation and the buffer over it stay two statements, which in the old dialect irc reads
    // as one.
    PointerMap incomparable;
} Migration;

static inline bool gains(const Migration *migration, Feature feature) {
    return release_has(migration->to, feature) && !release_has(migration->from, feature);
}

// Says why the file has to stay as it is.
static inline void block_migration(Migration *migration, Span span, const char *why) {
    migration->is_blocked = true;
    report_warning(&migration->reader->lasting, span, "the file is left as it is: %s", why);
}

// tokens.c: the names and strings that change wherever they stand.
void migrate_tokens(Migration *migration, Span span, bool is_kernel);

// statements.c: what changes by its place in a kernel. `function` is the kernel as it reads in the
// old dialect, or NULL if it does not read.
void migrate_kernel(Migration *migration, const Definition *kernel, const Function *function);
void migrate_macro(Migration *migration, Span span);

#endif
