// The input is two files, with a form feed between them. A file does not differ from itself, and
// one differs from the other exactly when the other differs from it.
#include "source/diff/diff.h"
#include "tests/fuzz/harness.h"

typedef enum { DIFF_REFUSED, DIFF_EQUAL, DIFF_DIFFERENT } DiffOutcome;

static DiffOutcome diff(Text old, Text new, Writer *out) {
    Reader readers[SIDE_COUNT];
    Units units[SIDE_COUNT];
    bool readable = true;
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        if (reader_open(&readers[side], side == SIDE_OLD ? old : new, (ReadOptions){0})) {
            units[side] = list_units(&readers[side]);
            select_units(&units[side]);
        }
        readable &= !reader_failed(&readers[side]);
    }
    out->length = 0;
    if (readable)
        diff_units((Units *const[]){&units[SIDE_OLD], &units[SIDE_NEW]},
                   &(DiffReport){out, write_text, {"old", "new"}, .context = 2});
    for (Side side = SIDE_OLD; side < SIDE_COUNT; side++)
        reader_close(&readers[side]);
    if (!readable)
        return DIFF_REFUSED;
    return out->length > 0 ? DIFF_DIFFERENT : DIFF_EQUAL;
}

void fuzz_document(Reader *reader, Writer *out) {
    const Text both = reader->document->source;
    const char *middle = memchr(both.bytes, '\f', both.length);
    const size_t length = middle ? (size_t)(middle - both.bytes) : both.length;
    const Text old = arena_text(&reader->lasting.arena, (Text){both.bytes, length});
    const Text new = middle ? text_after(both, length + 1) : both;
    fuzz_require(diff(old, old, out) != DIFF_DIFFERENT, "a file equals itself", reader);
    fuzz_require(diff(old, new, out) == diff(new, old, out), "differing is mutual", reader);
}
