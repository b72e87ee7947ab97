#include "source/migrate/allocations.h"

#include "ir/support/lines.h"
#include "parser/document/words.h"

static Span span_of_member(const Syntax *attribute) {
    return (Span){attribute->span.end - (uint32_t)attribute->named.name.length,
                  attribute->span.end};
}

static void rename_callee(KernelWalk *walk, const Syntax *call, const char *name) {
    edit_replace(walk->edits, span_of_member(call->call.callee), text_of(name));
}

static const Syntax *keyword_of(const Syntax *call, const char *name) {
    const Syntax *argument = call->call.arguments.first;
    while (argument && !(argument->kind == SYNTAX_KEYWORD && text_is(argument->named.name, name)))
        argument = argument->next;
    return argument;
}

static const Syntax *argument_of(const Syntax *call, size_t position, const char *name) {
    const Syntax *argument = call->call.arguments.first;
    for (size_t i = 0; argument && i < position; i++)
        argument = argument->next;
    if (argument && argument->kind != SYNTAX_KEYWORD)
        return argument;
    const Syntax *keyword = keyword_of(call, name);
    return keyword ? keyword->named.value : NULL;
}

// Whether the two differ in nothing but brackets, commas and spaces.
static bool same_words(Text source, const Syntax *a, const Syntax *b) {
    Words words[] = {words_over(source, a->span), words_over(source, b->span)};
    Text texts[COUNT_OF(words)];
    do {
        for (size_t i = 0; i < COUNT_OF(words); i++) {
            while (token_opens(words[i].token.kind) || token_closes(words[i].token.kind) ||
                   words_at(&words[i], TOKEN_COMMA))
                words_take(&words[i]);
            texts[i] = text_in(source, words_take(&words[i]).span);
        }
    } while (texts[0].length > 0 && text_equal(texts[0], texts[1]));
    return text_equal(texts[0], texts[1]);
}

static Text rest_of_line(Text source, uint32_t offset) {
    Text rest = text_after(source, offset);
    return trimmed(take_line(&rest));
}

// p = T.allocate(shape, ...) and A = T.decl_buffer(shape, ..., data=p) on the next line are now
// one A = T.alloc_buffer(shape, ...).
static bool merge_allocation(KernelWalk *walk, const Syntax *statement, const Syntax *pointer,
                             const Syntax *allocation) {
    const Syntax *next = statement->next;
    if (statement->kind != SYNTAX_ASSIGN || !next || next->kind != SYNTAX_ASSIGN ||
        next->assign.target->kind != SYNTAX_NAME ||
        !is_call_of(walk, next->assign.value, "Buffer buffer_decl decl_buffer ") ||
        allocation->call.arguments.count > 3 || keyword_of(allocation, "annotations") ||
        rest_of_line(walk->source, statement->span.end).length > 0)
        return false;
    const Syntax *view = next->assign.value;
    const Syntax *data = keyword_of(view, "data");
    const Syntax *shapes[] = {argument_of(allocation, 0, "extents"), argument_of(view, 0, "shape")};
    if (!data || data == view->call.arguments.first || data->named.value->kind != SYNTAX_NAME ||
        !text_equal(data->named.value->text, pointer->text) || !shapes[0] || !shapes[1] ||
        !same_words(walk->source, shapes[0], shapes[1]) || keyword_of(view, "strides") ||
        keyword_of(view, "elem_offset"))
        return false;
    uint32_t comma = data->span.start;
    while (walk->source.bytes[comma] != ',')
        comma--;
    const Syntax *scope = keyword_of(view, "scope") ? NULL : argument_of(allocation, 2, "scope");
    const bool needs_scope =
        scope && !(scope->kind == SYNTAX_STRING && text_is(scope->text, "global"));
    edit_delete(walk->edits, (Span){line_start(walk->source, statement->span.start),
                                    next_line_start(walk->source, statement->span.end)});
    rename_callee(walk, view, "alloc_buffer");
    edit_replace(walk->edits, (Span){comma, data->span.end},
                 needs_scope ? arena_format(walk->edits->arena, ", scope=%.*s",
                                            TEXT_ARGS(text_in(walk->source, scope->span)))
                             : TEXT(""));
    declare_name(walk, pointer->text, SORT_OTHER)->respelling =
        arena_format(walk->edits->arena, "%.*s.data", TEXT_ARGS(next->assign.target->text));
    return true;
}

// Any other T.allocate makes a buffer, whose data stands where its pointer did.
void migrate_allocation(KernelWalk *walk, const Syntax *statement, const Syntax *pointer,
                        const Syntax *allocation) {
    if (!pointer || pointer->kind != SYNTAX_NAME || argument_of(allocation, 3, "condition")) {
        block_migration(walk->migration, allocation->span, "this T.allocate has no new spelling");
        return;
    }
    if (merge_allocation(walk, statement, pointer, allocation))
        return;
    walk->is_incomparable = true;
    rename_callee(walk, allocation, "alloc_buffer");
    const Syntax *extents = keyword_of(allocation, "extents");
    if (extents)
        edit_replace(walk->edits,
                     (Span){extents->span.start, extents->span.start + (uint32_t)strlen("extents")},
                     TEXT("shape"));
    const Syntax *scope = argument_of(allocation, 2, "scope");
    if (scope && !keyword_of(allocation, "scope"))
        edit_insert(walk->edits, scope->span.start, TEXT("scope="));
    declare_name(walk, pointer->text, SORT_OTHER)->respelling =
        arena_format(walk->edits->arena, "%.*s.data", TEXT_ARGS(pointer->text));
}

void migrate_alias(KernelWalk *walk, const Syntax *value) {
    if (is_call_of(walk, value, "Buffer buffer_decl ") && argument_of(value, 2, "data"))
        rename_callee(walk, value, "decl_buffer");
}
