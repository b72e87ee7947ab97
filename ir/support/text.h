// Borrowed strings that know their length, and places in a source file.
#ifndef IR_SUPPORT_TEXT_H
#define IR_SUPPORT_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// Not terminated, and may hold NUL. The zero value is the empty text.
typedef struct {
    const char *bytes;
    size_t length;
} Text;

#define TEXT(literal) ((Text){"" literal, sizeof(literal) - 1})

// The two arguments that "%.*s" takes.
#define TEXT_ARGS(text) (int)(text).length, ((text).length ? (text).bytes : "")

// The bytes [start, end) of a source file. A node that no text stands behind has an empty span.
typedef struct {
    uint32_t start, end;
} Span;

static inline Text text_of(const char *string) {
    return (Text){string, strlen(string)};
}

static inline Text text_in(Text source, Span span) {
    return (Text){source.bytes + span.start, span.end - span.start};
}

static inline bool text_equal(Text a, Text b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.bytes, b.bytes, a.length) == 0);
}

static inline bool text_is(Text text, const char *string) {
    return text_equal(text, text_of(string));
}

static inline bool text_starts_with(Text text, const char *prefix) {
    const size_t length = strlen(prefix);
    return text.length >= length && text_is((Text){text.bytes, length}, prefix);
}

// What is left after the first `count` bytes.
static inline Text text_after(Text text, size_t count) {
    return (Text){text.bytes + count, text.length - count};
}

// Whether the text is one of the words, each of which ends in a space. A word that ends in * stands
// for all that start with the rest of it.
bool text_is_among(Text text, const char *words);

// Orders by bytes, as strcmp does.
int text_compare(Text a, Text b);

// The same, for searching a table of C strings.
static inline int text_compare_string(Text text, const char *string) {
    for (size_t i = 0; i < text.length; i++) {
        if (string[i] == '\0')
            return 1;
        if (text.bytes[i] != string[i])
            return (unsigned char)text.bytes[i] - (unsigned char)string[i];
    }
    return -(unsigned char)string[text.length];
}

// Finds the candidate that a misspelt word most likely meant: start from {.word = ...}, offer
// every candidate, and read `best`, which stays empty when none is a slip or two away.
typedef struct {
    Text word, best;
    size_t distance;
} Suggestion;

void suggestion_offer(Suggestion *suggestion, Text candidate);

#endif
