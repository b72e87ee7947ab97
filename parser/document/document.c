#include "parser/document/document.h"

const char tilelang_source_message[] =
    "this is tilelang's Python source, a different language from the TVMScript that irc reads; "
    "to get a dump, compile it with pass_configs={\"tl.enable_dump_ir\": True}, or print the "
    "function's script()";

static const char *why_unread(Arena *arena, const Unread *unread) {
    switch (unread->kind) {
    case UNREAD_IN_STRING:
        return "this kernel is inside a string, so it is not read";
    case UNREAD_TILELANG:
        return tilelang_source_message;
    case UNREAD_FOREIGN:
        return arena_format(arena,
                            "this decorator comes from '%.*s', which may not be TVM's; import it "
                            "from tvm.script, or give --dialect if T is TVM's",
                            TEXT_ARGS(unread->detail))
            .bytes;
    case UNREAD_SKIPPED:
        return "lines of the kernel are left out here; print it whole, with num_context_lines=-1";
    case UNREAD_UNMARKED:
        return "this looks like a kernel, but is not read: it has no @T.prim_func above it";
    case UNREAD_NESTED:
        return "this kernel is not read, since it does not stand directly in its module";
    case UNREAD_SHOWN:
        return "the kernels in its Markdown cells and outputs are not read, only those in its code";
    case UNREAD_PREFIXED:
    case UNREAD_KIND_COUNT:
        break;
    }
    return arena_format(arena, "this kernel's lines start with '%.*s'; take that prefix off",
                        TEXT_ARGS(unread->detail))
        .bytes;
}

size_t count_kernels(DefinitionList definitions) {
    size_t count = 0;
    for (size_t i = 0; i < definitions.count; i++)
        count += (definitions.items[i].kind == DEFINITION_KERNEL) +
                 count_kernels(definitions.items[i].members);
    return count;
}

void document_report_unread(Context *context, const Document *document, Severity severity) {
    const bool has_kernel = count_kernels(document->definitions) > 0;
    bool has_said[UNREAD_KIND_COUNT] = {0};
    for (size_t i = 0; i < document->unread.count; i++) {
        const Unread *unread = &document->unread.items[i];
        const UnreadKind kind = unread->kind;
        if (has_said[kind])
            continue;
        has_said[kind] = kind == UNREAD_TILELANG || kind == UNREAD_SHOWN;
        const bool is_aside = has_kernel && (kind == UNREAD_IN_STRING || kind == UNREAD_UNMARKED ||
                                             kind == UNREAD_SHOWN);
        (severity == SEVERITY_ERROR && !is_aside ? report_error : report_note)(
            context, unread->span, "%s", why_unread(&context->arena, unread));
    }
}
