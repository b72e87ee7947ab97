// Names say nothing, and numbering symbols by position would make one new loop change every line
// after it. So the diff first decides which symbol on one side is which on the other, by linking
// those that equal entries mention. An entry's key is then its shape and the links of its symbols,
// and entries are the same if their keys are aligned and they are nested alike.
//
// Any choice of links gives a true diff; a good one gives a short diff. Two orders of trust are
// tried, and the shorter result is kept. Trusting definitions suits a changed index, and trusting
// uses suits a loop or a buffer that was added among others just like it.
#include "analysis/diff/diff.h"

// Links make more entries unique, which makes more links. This many rounds are enough in practice.
enum { MOST_ROUNDS = 4 };

typedef enum { TRUST_DEFINITIONS, TRUST_USES } Trust;

typedef struct {
    Arena *arena;
    Outline outlines[SIDE_COUNT];
    PointerMap links[SIDE_COUNT]; // a symbol to the number that it shares with its partner
    uint64_t link_count;
    uint64_t *keys[SIDE_COUNT]; // room for those of all entries
    bool settled; // no more links will be made, so a symbol that has none equals no other
} Differ;

static const Entry *entry_at(const Differ *differ, Side side, size_t index) {
    return &differ->outlines[side].items[index];
}

static uint64_t key_of(const Differ *differ, Side side, const Entry *entry) {
    uint64_t key = entry->shape;
    for (size_t i = 0; i < entry->mention_count; i++) {
        const uint64_t *link =
            pointer_map_get(&differ->links[side], entry->mentions[i].symbol.address);
        const uint64_t unlinked = differ->settled ? ~(uint64_t)side : 0;
        key = (key ^ key >> 32 ^ (link ? *link : unlinked)) * 0x9E3779B97F4A7C15U;
    }
    return key;
}

static void compute_keys(const Differ *differ, KeyList keys[SIDE_COUNT]) {
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const size_t count = differ->outlines[side].count;
        uint64_t *items = differ->keys[side];
        for (size_t i = 0; i < count; i++)
            items[i] = key_of(differ, side, entry_at(differ, side, i));
        keys[side] = (KeyList){items, count};
    }
}

static Matches matches_by(const Differ *differ, Matches (*match)(Arena *, const KeyList *)) {
    KeyList keys[SIDE_COUNT];
    compute_keys(differ, keys);
    return match(differ->arena, keys);
}

// Links the symbols of two entries in turn, unless the links so far already tell them apart.
static void link_entries(Differ *differ, const Entry *old, const Entry *new) {
    if (old->mention_count != new->mention_count ||
        key_of(differ, SIDE_OLD, old) != key_of(differ, SIDE_NEW, new))
        return;
    for (size_t i = 0; i < old->mention_count; i++) {
        if (pointer_map_get(&differ->links[SIDE_OLD], old->mentions[i].symbol.address))
            continue;
        differ->link_count++;
        const uint64_t *link = arena_copy(differ->arena, &differ->link_count, sizeof *link);
        pointer_map_put(differ->arena, &differ->links[SIDE_OLD], old->mentions[i].symbol.address,
                        link);
        pointer_map_put(differ->arena, &differ->links[SIDE_NEW], new->mentions[i].symbol.address,
                        link);
    }
}

static void link_matches(Differ *differ, Matches matches, Trust trust) {
    for (size_t i = 0; i < matches.count; i++) {
        const Entry *old = entry_at(differ, SIDE_OLD, matches.items[i].at[SIDE_OLD]);
        if (old->defines == (trust == TRUST_DEFINITIONS))
            link_entries(differ, old, entry_at(differ, SIDE_NEW, matches.items[i].at[SIDE_NEW]));
    }
}

static size_t parameter_count(Outline outline) {
    size_t count = 0;
    while (count + 1 < outline.count && outline.items[count + 1].kind == ENTRY_PARAMETER)
        count++;
    return count;
}

// A caller tells parameters apart by position alone.
static void link_parameters(Differ *differ) {
    const size_t count = parameter_count(differ->outlines[SIDE_OLD]);
    if (count != parameter_count(differ->outlines[SIDE_NEW]))
        return;
    for (size_t i = 1; i <= count; i++)
        link_entries(differ, entry_at(differ, SIDE_OLD, i), entry_at(differ, SIDE_NEW, i));
}

static void link_symbols(Differ *differ, Trust trust) {
    link_parameters(differ);
    if (trust == TRUST_DEFINITIONS)
        link_matches(differ, matches_by(differ, align_keys), TRUST_DEFINITIONS);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        const uint64_t known = differ->link_count;
        const Matches unique = matches_by(differ, match_unique_keys);
        link_matches(differ, unique, TRUST_USES);
        link_matches(differ, unique, TRUST_DEFINITIONS);
        if (differ->link_count == known)
            break;
    }
    link_matches(differ, matches_by(differ, align_keys), TRUST_USES);
    link_matches(differ, matches_by(differ, align_keys), TRUST_DEFINITIONS);
    differ->settled = true;
}

// Drops each match whose entries are not under matching entries. One that is on only one side, such
// as a new `if` round old statements, is looked through: what it holds has not changed.
static void keep_nested_alike(const Differ *differ, Matches *matches) {
    size_t *nearest[SIDE_COUNT]; // for each entry, the innermost match at or above it, from 1
    size_t next[SIDE_COUNT] = {0};
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        nearest[side] = arena_zeroed(differ->arena, differ->outlines[side].count * sizeof(size_t));
    size_t kept = 0;
    for (size_t i = 0; i < matches->count; i++) {
        const Match match = matches->items[i];
        for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
            for (; next[side] <= match.at[side]; next[side]++)
                nearest[side][next[side]] =
                    nearest[side][entry_at(differ, side, next[side])->parent];
        if (nearest[SIDE_OLD][match.at[SIDE_OLD]] != nearest[SIDE_NEW][match.at[SIDE_NEW]])
            continue;
        matches->items[kept++] = match;
        nearest[SIDE_OLD][match.at[SIDE_OLD]] = nearest[SIDE_NEW][match.at[SIDE_NEW]] = kept;
    }
    matches->count = kept;
}

static Matches match_entries(Differ differ, Trust trust) {
    link_symbols(&differ, trust);
    Matches matches = matches_by(&differ, align_keys);
    keep_nested_alike(&differ, &matches);
    return matches;
}

static Matches shortest_diff(const Differ *differ) {
    const Matches by_definitions = match_entries(*differ, TRUST_DEFINITIONS);
    const Matches by_uses = match_entries(*differ, TRUST_USES);
    Matches best = by_uses.count > by_definitions.count ? by_uses : by_definitions;

    // The difference is in something that entries do not show, so the heading stands for it.
    if (best.count == differ->outlines[SIDE_OLD].count &&
        best.count == differ->outlines[SIDE_NEW].count) {
        best.items++;
        best.count--;
    }
    return best;
}

Steps diff_functions(Context *context, const Function *old, const Function *new,
                     Linker *const linkers[SIDE_COUNT]) {
    Linker *old_linker = linkers ? linkers[SIDE_OLD] : NULL;
    Linker *new_linker = linkers ? linkers[SIDE_NEW] : NULL;
    Differ differ = {
        .arena = &context->arena,
        .outlines = {outline_function(context, old, old_linker),
                     outline_function(context, new, new_linker)},
    };
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        differ.keys[side] = ARENA_ARRAY(differ.arena, uint64_t, differ.outlines[side].count);
    const Matches matches = shortest_diff(&differ);
    const Match end = {{differ.outlines[SIDE_OLD].count, differ.outlines[SIDE_NEW].count}};

    Steps steps = {0};
    size_t next[SIDE_COUNT] = {0};
    for (size_t i = 0; i <= matches.count; i++) {
        const Match match = i < matches.count ? matches.items[i] : end;
        for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
            while (next[side] < match.at[side]) {
                Step step = {0};
                step.entries[side] = entry_at(&differ, side, next[side]++);
                VECTOR_PUSH(differ.arena, &steps, step);
            }
        }
        if (i < matches.count)
            VECTOR_PUSH(differ.arena, &steps,
                        (Step){{entry_at(&differ, SIDE_OLD, next[SIDE_OLD]++),
                                entry_at(&differ, SIDE_NEW, next[SIDE_NEW]++)}});
    }
    return steps;
}
