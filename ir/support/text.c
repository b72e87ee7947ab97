#include "ir/support/text.h"

enum { LONGEST_SUGGESTED_WORD = 64 };

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

int text_compare(Text a, Text b) {
    const size_t shared = smaller(a.length, b.length);
    const int order = shared ? memcmp(a.bytes, b.bytes, shared) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

// Counts the insertions, deletions, substitutions and swaps of neighbours that turn a into b.
static size_t edit_distance(Text a, Text b) {
    size_t rows[3][LONGEST_SUGGESTED_WORD + 1] = {{0}};
    for (size_t i = 0; i <= a.length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= b.length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            const size_t substituted = above[j - 1] + (a.bytes[i - 1] != b.bytes[j - 1]);
            row[j] = smaller(substituted, smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a.bytes[i - 1] == b.bytes[j - 2] &&
                a.bytes[i - 2] == b.bytes[j - 1])
                row[j] = smaller(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a.length % 3][b.length];
}

void suggestion_offer(Suggestion *suggestion, Text candidate) {
    const Text word = suggestion->word;
    // Any short word is a slip or two from many others, so the allowance grows with the length.
    const size_t allowed = smaller((word.length + 1) / 3, 2);
    if (word.length > LONGEST_SUGGESTED_WORD || candidate.length > LONGEST_SUGGESTED_WORD ||
        word.length > candidate.length + allowed || candidate.length > word.length + allowed)
        return;
    const size_t distance = edit_distance(word, candidate);
    if (distance == 0 || distance > allowed)
        return;
    if (suggestion->best.length == 0 || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}

bool text_is_among(Text text, const char *words) {
    for (const char *word = words; *word; word = strchr(word, ' ') + 1) {
        const size_t length = strcspn(word, "* ");
        if ((word[length] == '*' ? text.length >= length : text.length == length) &&
            memcmp(word, text.bytes, length) == 0)
            return true;
    }
    return false;
}
