#include "source/edits.h"

#include <stdlib.h>

void edit_replace(Edits *edits, Span span, Text text) {
    const Edit edit = {span, text, edits->list.count};
    VECTOR_PUSH(edits->arena, &edits->list, edit);
}

static int compare_edits(const void *left, const void *right) {
    const Edit *a = left;
    const Edit *b = right;
    if (a->span.start != b->span.start)
        return a->span.start < b->span.start ? -1 : 1;
    return a->order < b->order ? -1 : 1;
}

void write_edited(Writer *out, Text source, Edits *edits) {
    if (edits->list.count > 0)
        qsort(edits->list.items, edits->list.count, sizeof(Edit), compare_edits);
    uint32_t position = 0;
    for (size_t i = 0; i < edits->list.count; i++) {
        const Edit *edit = &edits->list.items[i];
        if (edit->span.start < position)
            continue;
        write_text(out, text_in(source, (Span){position, edit->span.start}));
        write_text(out, edit->text);
        position = edit->span.end;
    }
    write_text(out, text_after(source, position));
}
