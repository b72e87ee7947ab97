#include "parser/document/detect.h"

#include "parser/document/scope.h"
#include "parser/document/signs.h"

static Signs signs_of_path(Text path) {
    if (!path_has(path, "tvm"))
        return 0;
    if (path_has(path, "script") && path_has(path, "s_tir"))
        return SIGN_NEXT;
    if (path_has(path, "tirx"))
        return SIGN_TIRX | (path_has(path, "layout") ? SIGN_0_26 : 0U);
    return path_has(path, "tir") ? SIGN_0_23 : 0U;
}

static Signs signs_of_imports(const Document *document) {
    Signs signs = 0;
    for (size_t i = 0; i < document->imports.count; i++)
        signs |= signs_of_path(document->imports.items[i].path);
    return signs;
}

// Unlike an import, a header is complete: one with no line for Axis is older than Axis.
static Signs signs_of_header(const Document *document, size_t *next, uint32_t end) {
    Signs signs = 0;
    for (; *next < document->generated.count; ++*next) {
        const GeneratedLine *line = &document->generated.items[*next];
        if (line->span.start >= end)
            break;
        if (line->kind == GENERATED_HEADER)
            signs |= signs_of_path(line->path);
    }
    return signs & SIGN_TIRX ? signs | SIGN_0_24 : signs;
}

// Where the first header from `next` on stands.
static uint32_t next_header(const Document *document, size_t next) {
    for (; next < document->generated.count; next++)
        if (document->generated.items[next].kind == GENERATED_HEADER)
            return document->generated.items[next].span.start;
    return UINT32_MAX;
}

static Signs signs_of_definition(Text source, const Definition *definition, bool heads_only) {
    const Span head = {definition->span.start, definition->header_end};
    if (definition->kind == DEFINITION_KERNEL)
        return signs_in(source, heads_only ? head : definition->span);
    if (definition->kind != DEFINITION_MODULE)
        return 0;
    Signs signs = signs_in(source, head);
    for (size_t i = 0; i < definition->members.count; i++)
        signs |= signs_of_definition(source, &definition->members.items[i], heads_only);
    return signs;
}

// What a header or an import declares outweighs the signs in the code, and a newer sign an older.
static Dialect weigh(Signs declared, Signs found) {
    const Dialect old =
        (found & SIGN_0_11) && !(found & SIGN_PRIVATE) ? DIALECT_0_11 : DIALECT_0_23;
    if (declared == SIGN_0_23)
        return old;
    const Signs all = declared | found;
    if (all & SIGN_NEXT)
        return DIALECT_NEXT;
    if (declared & (SIGN_0_24 | SIGN_0_26))
        return declared & SIGN_0_26 ? DIALECT_0_26 : DIALECT_0_24;
    if (found & (SIGN_0_24 | SIGN_0_26))
        return found & SIGN_0_26 ? DIALECT_0_26 : DIALECT_0_24;
    return (found & (SIGN_0_11 | SIGN_0_23)) && !(all & SIGN_TIRX) ? old : DIALECT_0_26;
}

DialectRun detect_dialect(const Document *document, DialectRun previous) {
    const DefinitionList definitions = document->definitions;
    DialectRun run = previous;
    Signs declared = run.end == 0 ? signs_of_imports(document) : 0;
    uint32_t limit = UINT32_MAX;
    if (!declared) {
        declared = signs_of_header(document, &run.generated, definitions.items[run.end].span.start);
        limit = next_header(document, run.generated);
    }
    // Only the next dialect could overrule a canonical header, and it shows in every signature.
    const bool heads_only = (declared & SIGN_0_24) && (declared & SIGN_0_26);
    Signs found = 0;
    for (; run.end < definitions.count && definitions.items[run.end].span.start < limit; run.end++)
        found |= signs_of_definition(document->source, &definitions.items[run.end], heads_only);
    run.dialect = weigh(declared, found);
    return run;
}

// No older TVM takes s_tir in a decorator, and every kernel that comes from one is given it.
Dialect dialect_within(Text source, const Definition *definition, Dialect of_run) {
    if (of_run >= DIALECT_0_26 || definition->kind != DEFINITION_KERNEL)
        return of_run;
    const Span decorators = {definition->span.start, definition->name_span.start};
    return signs_in(source, decorators) & SIGN_0_26 ? DIALECT_0_26 : of_run;
}
