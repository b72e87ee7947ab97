// Checks and copies what a caller passes in.
#include <utf8proc.h>

#include "api/library.h"
#include "ir/support/limits.h"
#include "parser/syntax/name.h"

bool take_handle(IrcContext *context, const void *handle) {
    if (!handle && (context->error || library_failed(context)))
        context->pending.error_count++;
    else if (!handle)
        library_refuse(context, "an argument is NULL");
    return handle != NULL;
}

const Expr *library_take_expr(IrcContext *context, const IrcExpr *expr) {
    return take_handle(context, expr) ? (const Expr *)expr : expr_invalid(&context->core);
}

ExprList library_take_list(IrcContext *context, IrcList list) {
    if (list.count > LIMIT_EXPANDED_NODES)
        library_refuse(context, "a list is longer than the limit of %d", LIMIT_EXPANDED_NODES);
    if (list.count == 0 || list.count > LIMIT_EXPANDED_NODES || !take_handle(context, list.items))
        return (ExprList){0};
    const Expr **items = ARENA_ARRAY(&context->core.arena, const Expr *, list.count);
    for (size_t i = 0; i < list.count; i++)
        items[i] = library_take_expr(context, list.items[i]);
    return (ExprList){items, list.count};
}

Text library_take_text(IrcContext *context, const char *text) {
    if (!take_handle(context, text))
        return TEXT("");
    if (utf8proc_decompose((const uint8_t *)text, 0, NULL, 0, UTF8PROC_NULLTERM) >= 0)
        return arena_text(&context->core.arena, text_of(text));
    library_refuse(context, "a string is not UTF-8");
    return TEXT("");
}

Text library_take_name(IrcContext *context, const char *name) {
    const Text text = library_take_text(context, name);
    if (text.length > 0 && name_length(text) == text.length)
        return name_normalize(&context->core.arena, text);
    if (!library_failed(context))
        library_refuse(context, "'%s' is not a name in Python", text.bytes);
    return TEXT("_");
}

DType take_dtype(IrcContext *context, const char *name) {
    Suggestion suggestion = {.word = library_take_text(context, name)};
    DType dtype = VOID_DTYPE;
    if (dtype_parse(suggestion.word, &dtype) && dtype.code != DTYPE_VOID)
        return dtype;
    dtype_suggest(&suggestion);
    if (!library_failed(context))
        library_refuse(context, "there is no dtype '%s'%s", suggestion.word.bytes,
                       did_you_mean(&context->core, &suggestion));
    return INT32_DTYPE;
}

const Buffer *take_buffer(IrcContext *context, const char *name, const char *dtype, IrcList shape,
                          const char *scope) {
    Buffer fields = {.name = library_take_name(context, name), .origin = BUFFER_PARAMETER};
    fields.dtype = take_dtype(context, dtype);
    fields.shape = library_take_list(context, shape);
    fields.scope = scope ? library_take_text(context, scope) : TEXT("");
    if (library_failed(context))
        return NULL;

    // The shape must be checked before strides are worked out from it.
    buffer_new(&context->core, &fields);
    if (library_failed(context))
        return NULL;
    fields.layout = layout_row_major(&context->core, fields.shape);
    return buffer_new(&context->core, &fields);
}

bool take_function(IrcContext *context, const IrcFunction *function) {
    context->document = function && function->module ? function->module->reader->document : NULL;
    return take_handle(context, function);
}

const Expr *take_lone_expression(IrcContext *context, const char *text) {
    const Document document = {.source = library_take_text(context, text)};
    if (library_failed(context))
        return NULL;
    context->document = arena_copy(&context->core.arena, &document, sizeof document);
    return parse_lone_expression(&context->core, document.source);
}
