// Patience alignment. Keys that occur once on each side are trusted first: the longest run of them
// that is in order on both sides is matched, and the gaps between are aligned in the same way. In a
// gap with no such key, equal ends are matched, and then the nth use of a key with its nth use.
#include "analysis/diff/align.h"

// Each level of gaps costs a pass over the input, and real programs need three or four.
enum { DEEPEST_GAP = 24 };

typedef struct {
    size_t start[SIDE_COUNT], end[SIDE_COUNT];
} Unaligned;

// A slot of a hash table: how often a key occurs in a gap.
typedef struct {
    uint64_t key;
    uint32_t counts[SIDE_COUNT];
    size_t next_new; // the first of its places on the new side that has not been taken
} KeyTally;

typedef struct {
    Arena scratch;
    const KeyList *keys;
    KeyTally *tallies;
    size_t *following; // for each place on the new side, the next with the same key
    size_t *partners;  // for each place on the old side, its match on the new, from 1; or 0
} Aligner;

// A power of two, and at least twice the count.
static size_t slots_for(size_t count) {
    size_t slots = 2;
    while (slots < 2 * count)
        slots *= 2;
    return slots;
}

static KeyTally *tally_of(const Aligner *aligner, size_t slots, uint64_t key) {
    size_t slot = (size_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> 32) & (slots - 1);
    while (aligner->tallies[slot].counts[SIDE_NEW] > 0 && aligner->tallies[slot].key != key)
        slot = (slot + 1) & (slots - 1);
    return &aligner->tallies[slot];
}

// The nth occurrence of each key on one side with its nth on the other, in the old side's order.
static Matches candidates_in(Aligner *aligner, Unaligned gap, bool only_unique) {
    const uint64_t *old = aligner->keys[SIDE_OLD].items;
    const uint64_t *new = aligner->keys[SIDE_NEW].items;
    const size_t slots = slots_for(gap.end[SIDE_NEW] - gap.start[SIDE_NEW]);
    memset(aligner->tallies, 0, slots * sizeof(KeyTally));
    for (size_t i = gap.end[SIDE_NEW]; i-- > gap.start[SIDE_NEW];) {
        KeyTally *tally = tally_of(aligner, slots, new[i]);
        aligner->following[i] = tally->counts[SIDE_NEW] > 0 ? tally->next_new : SIZE_MAX;
        *tally = (KeyTally){new[i], {0, tally->counts[SIDE_NEW] + 1}, i};
    }
    for (size_t i = gap.start[SIDE_OLD]; i < gap.end[SIDE_OLD] && only_unique; i++)
        tally_of(aligner, slots, old[i])->counts[SIDE_OLD]++;
    Matches candidates = {0};
    for (size_t i = gap.start[SIDE_OLD]; i < gap.end[SIDE_OLD]; i++) {
        KeyTally *tally = tally_of(aligner, slots, old[i]);
        if (tally->counts[SIDE_NEW] == 0 || tally->next_new == SIZE_MAX ||
            (only_unique && tally->counts[SIDE_OLD] + tally->counts[SIDE_NEW] > 2))
            continue;
        VECTOR_PUSH(&aligner->scratch, &candidates, (Match){{i, tally->next_new}});
        tally->next_new = aligner->following[tally->next_new];
    }
    return candidates;
}

// Keeps a longest subsequence that ascends on the new side too.
static void keep_ascending(Arena *arena, Matches *candidates) {
    Match *items = candidates->items;
    size_t *ends = ARENA_ARRAY(arena, size_t, candidates->count); // the best end for each length
    size_t *before = ARENA_ARRAY(arena, size_t, candidates->count);
    size_t longest = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        const bool extends =
            longest > 0 && items[ends[longest - 1]].at[SIDE_NEW] < items[i].at[SIDE_NEW];
        size_t low = extends ? longest : 0;
        for (size_t high = longest; low < high;) {
            const size_t middle = (low + high) / 2;
            if (items[ends[middle]].at[SIDE_NEW] < items[i].at[SIDE_NEW])
                low = middle + 1;
            else
                high = middle;
        }
        before[i] = low > 0 ? ends[low - 1] : 0;
        ends[low] = i;
        longest += low == longest;
    }
    for (size_t i = longest; i-- > 1;)
        ends[i - 1] = before[ends[i]];
    for (size_t i = 0; i < longest; i++)
        items[i] = items[ends[i]];
    candidates->count = longest;
}

static bool is_open(Unaligned gap) {
    return gap.start[SIDE_OLD] < gap.end[SIDE_OLD] && gap.start[SIDE_NEW] < gap.end[SIDE_NEW];
}

static bool match_if_equal(Aligner *aligner, size_t old, size_t new) {
    if (aligner->keys[SIDE_OLD].items[old] != aligner->keys[SIDE_NEW].items[new])
        return false;
    aligner->partners[old] = new + 1;
    return true;
}

// The end goes first, because what is there heads the statement that was matched after the gap.
static bool match_ends(Aligner *aligner, Unaligned *gap) {
    const size_t length = gap->end[SIDE_OLD] - gap->start[SIDE_OLD];
    while (is_open(*gap) &&
           match_if_equal(aligner, gap->end[SIDE_OLD] - 1, gap->end[SIDE_NEW] - 1)) {
        gap->end[SIDE_OLD]--;
        gap->end[SIDE_NEW]--;
    }
    while (is_open(*gap) && match_if_equal(aligner, gap->start[SIDE_OLD], gap->start[SIDE_NEW])) {
        gap->start[SIDE_OLD]++;
        gap->start[SIDE_NEW]++;
    }
    return gap->end[SIDE_OLD] - gap->start[SIDE_OLD] < length;
}

static void align_gap(Aligner *aligner, Unaligned gap, int depth) {
    if (!is_open(gap) || depth > DEEPEST_GAP)
        return;
    Matches anchors = candidates_in(aligner, gap, true);
    if (anchors.count == 0 && match_ends(aligner, &gap)) {
        align_gap(aligner, gap, depth + 1);
        return;
    }
    if (anchors.count == 0)
        anchors = candidates_in(aligner, gap, false);
    if (anchors.count == 0)
        return;
    keep_ascending(&aligner->scratch, &anchors);
    for (size_t i = 0; i < anchors.count; i++) {
        const size_t *at = anchors.items[i].at;
        const Unaligned before = {{gap.start[SIDE_OLD], gap.start[SIDE_NEW]},
                                  {at[SIDE_OLD], at[SIDE_NEW]}};
        align_gap(aligner, before, depth + 1);
        aligner->partners[at[SIDE_OLD]] = at[SIDE_NEW] + 1;
        gap.start[SIDE_OLD] = at[SIDE_OLD] + 1;
        gap.start[SIDE_NEW] = at[SIDE_NEW] + 1;
    }
    align_gap(aligner, gap, depth + 1);
}

static void match_unique(Aligner *aligner, Unaligned gap, int depth) {
    (void)depth;
    const Matches unique = candidates_in(aligner, gap, true);
    for (size_t i = 0; i < unique.count; i++)
        aligner->partners[unique.items[i].at[SIDE_OLD]] = unique.items[i].at[SIDE_NEW] + 1;
}

// Only the matches stay in the arena.
static Matches find_matches(Arena *arena, const KeyList keys[SIDE_COUNT],
                            void (*match)(Aligner *, Unaligned, int)) {
    const size_t old = keys[SIDE_OLD].count;
    const size_t new = keys[SIDE_NEW].count;
    Matches matches = {ARENA_ARRAY(arena, Match, old + 1), 0, old + 1};
    Aligner *aligner = ARENA_NEW(arena, Aligner);
    ON_OUT_OF_MEMORY {
        arena_free(&aligner->scratch);
        out_of_memory();
    }
    aligner->keys = keys;
    aligner->tallies = ARENA_ARRAY(&aligner->scratch, KeyTally, slots_for(new));
    aligner->following = ARENA_ARRAY(&aligner->scratch, size_t, new);
    aligner->partners = arena_zeroed(&aligner->scratch, old * sizeof(size_t));
    match(aligner, (Unaligned){.end = {old, new}}, 0);
    for (size_t i = 0; i < old; i++)
        if (aligner->partners[i] > 0)
            matches.items[matches.count++] = (Match){{i, aligner->partners[i] - 1}};
    arena_free(&aligner->scratch);
    return matches;
}

Matches align_keys(Arena *arena, const KeyList keys[SIDE_COUNT]) {
    return find_matches(arena, keys, align_gap);
}

Matches match_unique_keys(Arena *arena, const KeyList keys[SIDE_COUNT]) {
    return find_matches(arena, keys, match_unique);
}
