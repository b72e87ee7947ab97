#include "source/readback.h"

#include "analysis/equality/equal.h"
#include "printer/script.h"

typedef struct {
    Reader *before;
    Reader after;
    KernelPairVisitor *visit;
    void *state;
} Pairing;

static void visit_pair(Pairing *pairing, const Definition *before, const Definition *after) {
    if (after && (after->kind != before->kind || !text_equal(after->name, before->name)))
        after = NULL;
    if (before->kind == DEFINITION_KERNEL)
        pairing->visit(pairing->state, before, &pairing->after, after);
    for (size_t i = 0; i < before->members.count; i++) {
        const Definition *member = &before->members.items[i];
        visit_pair(pairing, member, after ? document_member(after, member->name) : NULL);
    }
}

static void visit_documents(void *argument) {
    Pairing *pairing = argument;
    const DefinitionList before = pairing->before->document->definitions;
    const Document *after = pairing->after.document;
    const bool same_count = after && after->definitions.count == before.count;
    for (size_t i = 0; i < before.count; i++)
        visit_pair(pairing, &before.items[i], same_count ? &after->definitions.items[i] : NULL);
}

void visit_kernel_pairs(Reader *before, Text text, Dialect dialect, KernelPairVisitor *visit,
                        void *state) {
    Pairing pairing = {.before = before, .visit = visit, .state = state};
    reader_open(&pairing.after, text,
                (ReadOptions){.dialect = dialect,
                              .defines = before->options.defines,
                              .path = before->options.path});
    reader_guard(before, visit_documents, &pairing);
    reader_close(&pairing.after);
}

// Comments may be joined and indented anew, but none of their characters may go.
static size_t comment_characters(const Comments *comments) {
    size_t count = 0;
    for (size_t i = 0; i < comments->count; i++)
        for (size_t j = 0; j < comments->items[i].text.length; j++)
            count += (unsigned char)comments->items[i].text.bytes[j] > ' ';
    return count;
}

static Text script_for(Context *context, const Function *function, Dialect release) {
    Writer out = {0};
    print_function(context, &out, function, &(ScriptOptions){.dialect = release});
    const Text text = arena_text(&context->arena, writer_text(&out));
    writer_free(&out);
    return text;
}

// Only 0.26 and 0.27 have s_tir, and tell a row-major layout from none. A kernel that has gone to
// another release is the same if that release cannot tell it from the old one.
static bool same_in_release(Context *context, const Function *old, const Function *fresh,
                            Dialect release) {
    return !dialect_reads_as_canonical(release) &&
           text_equal(script_for(context, old, release), script_for(context, fresh, release));
}

bool reads_back(Reader *before, const Definition *kernel, Reader *after,
                const Definition *counterpart) {
    if (!counterpart)
        return false;
    const ReportMark mark = reader_mark(before);
    const Kernel old = reader_kernel(before, kernel);
    reader_retract(before, mark);
    const Kernel fresh = reader_kernel(after, counterpart);
    reader_retract(after, (ReportMark){0});
    return old.function && fresh.function &&
           (functions_equal(&before->context, old.function, fresh.function) ||
            (kernel->dialect != counterpart->dialect &&
             same_in_release(&before->context, old.function, fresh.function,
                             counterpart->dialect))) &&
           comment_characters(&fresh.comments) >= comment_characters(&old.comments);
}
