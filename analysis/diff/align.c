// Patience alignment. Keys that occur once on each side are trusted first: the longest run of them
// that is in order on both sides is matched, and the gaps between are aligned in the same way. In a
// gap with no such key, equal ends are matched, and then the nth use of a key with its nth use.
#include "analysis/diff/align.h"

#include <stdlib.h>

// Each level of gaps costs a sort of the input, and real programs need three or four.
enum { DEEPEST_GAP = 24 };

typedef struct {
    size_t start[SIDE_COUNT], end[SIDE_COUNT];
} Gap;

typedef struct {
    uint64_t key;
    Side side;
    size_t at;
} Occurrence;

typedef struct {
    Arena *arena;
    const KeyList *keys;
    Occurrence *scratch; // room for every key of both sides
    Matches matches;
} Aligner;

static int order_of(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_occurrences(const void *left, const void *right) {
    const Occurrence *a = left;
    const Occurrence *b = right;
    if (a->key != b->key)
        return order_of(a->key, b->key);
    return a->side != b->side ? order_of(a->side, b->side) : order_of(a->at, b->at);
}

static int compare_matches(const void *left, const void *right) {
    return order_of(((const Match *)left)->at[SIDE_OLD], ((const Match *)right)->at[SIDE_OLD]);
}

static size_t sort_occurrences(Aligner *aligner, Gap gap) {
    size_t count = 0;
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        for (size_t i = gap.start[side]; i < gap.end[side]; i++)
            aligner->scratch[count++] = (Occurrence){aligner->keys[side].items[i], side, i};
    qsort(aligner->scratch, count, sizeof(Occurrence), compare_occurrences);
    return count;
}

// The nth occurrence of each key on one side with its nth on the other, in the old side's order.
static Matches candidates_in(Aligner *aligner, Gap gap, bool only_unique) {
    const Occurrence *sorted = aligner->scratch;
    const size_t count = sort_occurrences(aligner, gap);
    Matches candidates = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t middle = first;
        for (; end < count && sorted[end].key == sorted[first].key; end++)
            middle += sorted[end].side == SIDE_OLD;
        if (only_unique && end - first != 2)
            continue;
        for (size_t i = 0; first + i < middle && middle + i < end; i++)
            VECTOR_PUSH(aligner->arena, &candidates,
                        (Match){{sorted[first + i].at, sorted[middle + i].at}});
    }
    if (candidates.count > 0)
        qsort(candidates.items, candidates.count, sizeof(Match), compare_matches);
    return candidates;
}

// Keeps a longest subsequence that ascends on the new side too.
static void keep_ascending(Arena *arena, Matches *candidates) {
    Match *items = candidates->items;
    size_t *ends = ARENA_ARRAY(arena, size_t, candidates->count); // the best end for each length
    size_t *before = ARENA_ARRAY(arena, size_t, candidates->count);
    size_t longest = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        size_t low = 0;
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

static bool is_open(Gap gap) {
    return gap.start[SIDE_OLD] < gap.end[SIDE_OLD] && gap.start[SIDE_NEW] < gap.end[SIDE_NEW];
}

static bool match_if_equal(Aligner *aligner, size_t old, size_t new) {
    if (aligner->keys[SIDE_OLD].items[old] != aligner->keys[SIDE_NEW].items[new])
        return false;
    VECTOR_PUSH(aligner->arena, &aligner->matches, (Match){{old, new}});
    return true;
}

// The end goes first, because what is there heads the statement that was matched after the gap.
static bool match_ends(Aligner *aligner, Gap *gap) {
    const size_t matched = aligner->matches.count;
    while (is_open(*gap) &&
           match_if_equal(aligner, gap->end[SIDE_OLD] - 1, gap->end[SIDE_NEW] - 1)) {
        gap->end[SIDE_OLD]--;
        gap->end[SIDE_NEW]--;
    }
    while (is_open(*gap) && match_if_equal(aligner, gap->start[SIDE_OLD], gap->start[SIDE_NEW])) {
        gap->start[SIDE_OLD]++;
        gap->start[SIDE_NEW]++;
    }
    return aligner->matches.count > matched;
}

static void align_gap(Aligner *aligner, Gap gap, int depth) {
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
    keep_ascending(aligner->arena, &anchors);
    for (size_t i = 0; i < anchors.count; i++) {
        const size_t *at = anchors.items[i].at;
        const Gap before = {{gap.start[SIDE_OLD], gap.start[SIDE_NEW]},
                            {at[SIDE_OLD], at[SIDE_NEW]}};
        align_gap(aligner, before, depth + 1);
        VECTOR_PUSH(aligner->arena, &aligner->matches, anchors.items[i]);
        gap.start[SIDE_OLD] = at[SIDE_OLD] + 1;
        gap.start[SIDE_NEW] = at[SIDE_NEW] + 1;
    }
    align_gap(aligner, gap, depth + 1);
}

static Aligner new_aligner(Arena *arena, const KeyList keys[SIDE_COUNT]) {
    Occurrence *scratch =
        ARENA_ARRAY(arena, Occurrence, keys[SIDE_OLD].count + keys[SIDE_NEW].count);
    return (Aligner){.arena = arena, .keys = keys, .scratch = scratch};
}

static Gap whole_of(const KeyList keys[SIDE_COUNT]) {
    return (Gap){.end = {keys[SIDE_OLD].count, keys[SIDE_NEW].count}};
}

Matches align_keys(Arena *arena, const KeyList keys[SIDE_COUNT]) {
    Aligner aligner = new_aligner(arena, keys);
    align_gap(&aligner, whole_of(keys), 0);
    if (aligner.matches.count > 0)
        qsort(aligner.matches.items, aligner.matches.count, sizeof(Match), compare_matches);
    return aligner.matches;
}

Matches match_unique_keys(Arena *arena, const KeyList keys[SIDE_COUNT]) {
    Aligner aligner = new_aligner(arena, keys);
    return candidates_in(&aligner, whole_of(keys), true);
}
