// The parts of a file that are hashed and compared one by one, and the graph of their references.
//
// A unit that refers to nothing else in its file has the hash of its own canonical bytes, `irc1`.
// Any other has an `irc2`: the hash of those bytes with every reference left blank, followed by the
// hashes of what they lead to. So a call counts by what it calls, and not by its name. Units are
// read only when a hash needs them, one at a time, and only their summaries are kept.
#ifndef SOURCE_DIFF_UNITS_H
#define SOURCE_DIFF_UNITS_H

#include "analysis/equality/equal.h"
#include "source/diff/carried.h"
#include "source/reader.h"

typedef enum { UNIT_KERNEL, UNIT_ATTRIBUTE, UNIT_CARRIED, UNIT_METADATA } UnitKind;

typedef struct Unit Unit;

typedef struct {
    Reference reference;
    Unit *target; // NULL if the file does not have it
} Link;

struct Unit {
    UnitKind kind;
    Text name;
    Span span;
    const Definition *definition; // NULL for what stands between definitions
    const Definition *module;     // or NULL
    Unit *metadata;               // the last table above it, or else the first below; or NULL

    // Set by unit_hash.
    StructuralHash hash;
    VECTOR(Link) links;

    // For units.c alone.
    StructuralHash blanked;
    enum { UNIT_UNREAD, UNIT_READ, UNIT_OPEN, UNIT_HASHED, UNIT_FAILED } state;
    size_t order, cycle, number;

    // For source/diff/diff.c alone.
    bool is_compared;
    Unit *partner, *next_alike;
};

// It lives in the reader's lasting arena.
typedef struct {
    Reader *reader;
    VECTOR(Unit *) list; // in the order of the source
    PointerMap by_definition;
    PointerMap symbols; // for each module that was asked, a TextMap from global symbols to units
    VECTOR(Unit *) open;
    size_t visit_count;
    const Unit *held; // the kernel that the reader holds, or NULL
    const Function *held_function;
    bool warned_of_metadata;
} Units;

Units list_units(Reader *reader);

static inline Unit *unit_of(const Units *units, const Definition *definition) {
    return pointer_map_get(&units->by_definition, definition);
}

// Returns false, with an error reported, if the unit or one that it needs cannot be read.
bool unit_hash(Units *units, Unit *unit);

// The hash that `function` would have in the place of this kernel, or NULL after an error.
const StructuralHash *unit_hash_as(Units *units, Unit *kernel, const Function *function);

// What a reference of this unit leads to, or NULL. It reads nothing once the unit has its hash.
Unit *unit_resolve(Units *units, const Unit *unit, Reference reference);

// A kernel, read again unless it was the last. It is good until the next is read, or the reader's
// passing arena is released.
const Function *unit_function(Units *units, const Unit *kernel);
void units_release(Units *units);

// Of a UNIT_CARRIED or a UNIT_METADATA, in the reader's passing arena.
Carried unit_text(const Units *units, const Unit *unit, Linker *linker);

#endif
