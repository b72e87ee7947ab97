// What the names of a kernel stand for, as far as their syntax tells.
#ifndef SOURCE_MIGRATE_LOCALS_H
#define SOURCE_MIGRATE_LOCALS_H

#include "ir/visit.h"
#include "parser/syntax/syntax.h"
#include "source/migrate/migration.h"

// What an expression, or a name, stands for.
typedef enum {
    SORT_UNKNOWN,
    SORT_VALUE,    // to name it is to bind it
    SORT_VARIABLE, // a new one, which is a value once it has its name
    SORT_BUFFER,
    SORT_OTHER, // known at compile time, such as a tuple
} Sort;

typedef struct LocalName LocalName;

struct LocalName {
    Text name;
    Sort sort;
    size_t depth;
    Text respelling; // of a pointer that T.allocate gave: A.data
    LocalName *shadowed, *previous;
};

typedef struct {
    Visitor visitor;
    Migration *migration;
    Edits *edits;
    Arena *arena;
    Text source;
    TextMap locals;
    LocalName *latest;
    size_t depth;
    bool is_incomparable; // as in Migration
    size_t dedent;        // how far the statements at hand are moved to the left

    // From the IR, by their places in the source: the bindings, and the constants on the right of
    // orderings.
    PointerMap bindings, bounds;
} KernelWalk;

// NULL if the syntax is no name, or one from outside the kernel.
LocalName *local_of(const KernelWalk *walk, const Syntax *name);

LocalName *declare_name(KernelWalk *walk, Text name, Sort sort);

// Declares the names of a target, which may be NULL.
void declare_local(KernelWalk *walk, const Syntax *target, Sort sort);

// "axis.remap" for T.axis.remap, or the empty text for what is not in T.
Text script_name(const KernelWalk *walk, const Syntax *path);

// Whether this is a call of one of the `names` in T, which are as for text_is_among.
bool is_call_of(const KernelWalk *walk, const Syntax *syntax, const char *names);

Sort local_sort_of(const KernelWalk *walk, const Syntax *value);

#endif
