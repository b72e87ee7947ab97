#include "source/imports.h"

#include "parser/document/scope.h"

#include "ir/support/lines.h"
#include "parser/document/index.h"
#include "printer/release.h"
#include "source/edits.h"

static const struct {
    ImportNeeds need;
    const char *name;
} imports[] = {
    {IMPORT_FUTURE, "annotations"},
    {IMPORT_IR, "I"},
    {IMPORT_TIRX, "T"},
    {IMPORT_AXIS, "Axis"},
};

bool has_type_parameters(Text source, const Definition *definition) {
    if (definition->kind != DEFINITION_KERNEL && definition->kind != DEFINITION_RELAX)
        return false;
    const Text rest = text_after(source, definition->name_span.end);
    return text_starts_with(text_after(rest, indentation_of(rest).length), "[");
}

Dialect output_dialect(const Definition *kernel, Dialect wanted) {
    if (wanted != DIALECT_DETECT)
        return wanted;
    return kernel->dialect == DIALECT_0_11 ? DIALECT_0_23 : kernel->dialect;
}

static bool is_from_tvm(Text path) {
    return text_starts_with(path, "tvm.") || text_starts_with(path, "tvm_tirx.");
}

static bool is_from_future(Text path) {
    return text_starts_with(path, "__future__.");
}

static ImportNeeds names_used(ScriptNeeds needs) {
    return IMPORT_TIRX | (needs.ir_space ? IMPORT_IR : 0U) | (needs.axis ? IMPORT_AXIS : 0U);
}

static OuterName resolve(const Document *document, const Definition *kernel, const char *name) {
    return document_resolve(document, kernel->scope, kernel->span.start, text_of(name));
}

// Python has these imports first in a file.
static bool has_lazy_annotations(const Document *document) {
    for (size_t i = 0; i < document->imports.count; i++) {
        const Text path = document->imports.items[i].path;
        if (!is_from_future(path) || text_is(path, "__future__.annotations"))
            return is_from_future(path);
    }
    return false;
}

ImportNeeds missing_imports(const Document *document, const Definition *kernel, Dialect dialect,
                            ScriptNeeds needs) {
    const bool same_module =
        strcmp(release_package(dialect), release_package(kernel->dialect)) == 0 &&
        strcmp(release_module(dialect), release_module(kernel->dialect)) == 0;
    ImportNeeds missing = same_module ? 0U : IMPORT_DIALECT;
    if ((needs.type_parameters || needs.lazy_annotations) && !has_lazy_annotations(document))
        missing |= IMPORT_FUTURE;
    // A name that the kernel already uses may come from `import *`.
    for (size_t i = 0; i < COUNT_OF(imports); i++)
        if ((names_used(needs) & imports[i].need) &&
            resolve(document, kernel, imports[i].name).kind == OUTER_UNBOUND &&
            !mentions(text_in(document->source, kernel->span), imports[i].name))
            missing |= imports[i].need;
    return missing;
}

const char *taken_name(const Document *document, const Definition *kernel, ScriptNeeds needs) {
    for (size_t i = 0; i < COUNT_OF(imports); i++) {
        if (!(names_used(needs) & imports[i].need))
            continue;
        const OuterName outer = resolve(document, kernel, imports[i].name);
        if (outer.kind != OUTER_UNBOUND && !(outer.kind == OUTER_IMPORT && is_from_tvm(outer.path)))
            return imports[i].name;
    }
    return NULL;
}

const char *import_statement(Arena *arena, Dialect dialect, ImportNeeds needs) {
    const char *package = release_package(dialect);
    if (needs & IMPORT_FUTURE)
        return "from __future__ import annotations";
    if (needs & IMPORT_IR)
        return arena_format(arena, "from %s import ir as I", package).bytes;
    if (needs & IMPORT_TIRX)
        return arena_format(arena, "from %s import %s as T", package, release_module(dialect))
            .bytes;
    return needs & IMPORT_AXIS ? "from tvm.tirx.layout import Axis" : NULL;
}

typedef struct {
    Arena *arena;
    const Document *document;
    Dialect dialect;
    Text ending;
    Edits edits;
} Mending;

// The last word of `span` that is `word`, or an empty span.
static Span find_word(Text source, Span span, Text word) {
    for (uint32_t end = span.end; end >= span.start + word.length; end--) {
        const Span found = {end - (uint32_t)word.length, end};
        if (text_equal(text_in(source, found), word) &&
            (found.start == span.start || strchr(". ", source.bytes[found.start - 1])) &&
            (found.end == span.end || strchr(". ", source.bytes[found.end])))
            return found;
    }
    return (Span){0};
}

// The name that an import binds stays, since the Python around the kernels may use it.
static void respell_module(Mending *mending, const Import *import, Text old) {
    const Text source = mending->document->source;
    const Text module = text_of(release_module(mending->dialect));
    const Span in_item = find_word(source, import->item, old);
    if (in_item.end == 0 && find_text(import->path, ".script.")) {
        const Span head = {import->statement.start, import->item.start};
        const Span in_head = find_word(source, head, old);
        if (in_head.end != 0)
            edit_replace(&mending->edits, in_head, module);
    } else if (in_item.end != 0 && text_equal(text_in(source, import->item), old)) {
        edit_replace(
            &mending->edits, in_item,
            arena_format(mending->arena, "%.*s as %.*s", TEXT_ARGS(module), TEXT_ARGS(old)));
    } else if (in_item.end != 0 && !text_equal(import->name, old)) {
        edit_replace(&mending->edits, in_item, module);
    }
}

static void respell_import(Mending *mending, const Import *import) {
    const Text source = mending->document->source;
    const bool has_tirx = release_has(mending->dialect, FEATURE_TIRX);
    const bool has_tensors = release_has(mending->dialect, FEATURE_TENSORS);
    respell_module(mending, import, has_tirx ? TEXT("tir") : TEXT("tirx"));
    if (text_is(import->path, "tvm.script.s_tir"))
        respell_module(mending, import, TEXT("s_tir"));
    const Span head = {import->statement.start, import->item.start};
    const Span package =
        find_word(source, head, has_tensors ? TEXT("tvm.script") : TEXT("tvm_tirx.script"));
    if (package.end != 0)
        edit_replace(&mending->edits, package, text_of(release_package(mending->dialect)));
}

// Whether some line opens a block of code in Markdown or reStructuredText.
static bool has_markup(Text text) {
    while (text.length > 0) {
        const Text line = trimmed(take_line(&text));
        if (text_starts_with(line, "```") || text_starts_with(line, "~~~") ||
            text_starts_with(line, ".. ") ||
            (line.length >= 2 && text_is(text_after(line, line.length - 2), "::")))
            return true;
    }
    return false;
}

// The last import from TVM or from __future__ above the first kernel, or NULL.
static const Import *last_import(const Document *document, bool may_be_indented) {
    const Import *last = NULL;
    for (size_t i = 0; i < document->imports.count; i++) {
        const Import *import = &document->imports.items[i];
        const bool is_above = document->definitions.count == 0 ||
                              import->statement.end <= document->definitions.items[0].span.start;
        if ((import->unindented || may_be_indented) && is_above &&
            (is_from_tvm(import->path) || text_is(import->path, "tvm") ||
             is_from_future(import->path)))
            last = import;
    }
    return last;
}

// The import from __future__ goes before all code, and the others after TVM's own. In prose, the
// code is taken to start with those.
static void add_statements(Mending *mending, ImportNeeds needs) {
    const Document *document = mending->document;
    const Text source = document->source;
    const uint32_t code = document->code_start;
    const uint32_t first =
        document->imports.count > 0 ? document->imports.items[0].statement.start : code;
    const bool is_prose = first > code && has_markup(text_in(source, (Span){code, first}));
    const Import *last = last_import(document, is_prose);
    const uint32_t top = is_prose ? line_start(source, first) : code;
    const uint32_t below = last ? next_line_start(source, last->statement.end) : top;
    const Text margin = is_prose ? indentation_of(text_after(source, top)) : TEXT("");
    for (size_t i = 0; i < COUNT_OF(imports); i++) {
        if (!(needs & imports[i].need))
            continue;
        const bool is_future = imports[i].need == IMPORT_FUTURE;
        const Text blank = is_future ? mending->ending : TEXT("");
        edit_insert(
            &mending->edits, is_future ? top : below,
            arena_format(mending->arena, "%.*s%s%.*s%.*s", TEXT_ARGS(margin),
                         import_statement(mending->arena, mending->dialect, imports[i].need),
                         TEXT_ARGS(mending->ending), TEXT_ARGS(blank)));
    }
}

void mend_imports(Reader *reader, Writer *text, Dialect dialect, ImportNeeds needs) {
    const Document *document =
        document_index(&reader->context, writer_terminated(text), DIALECT_CANONICAL);
    if (!document)
        return;
    Mending mending = {.arena = &reader->context.arena,
                       .document = document,
                       .edits = {.arena = &reader->context.arena},
                       .dialect = dialect,
                       .ending = first_line_ending(document->source)};
    add_statements(&mending, needs);
    for (size_t i = 0; (needs & IMPORT_DIALECT) && i < document->imports.count; i++) {
        const Import *import = &document->imports.items[i];
        if (is_from_tvm(import->path))
            respell_import(&mending, import);
    }
    const Text old = arena_text(mending.arena, document->source);
    text->length = 0;
    write_edited(text, old, &mending.edits);
}
