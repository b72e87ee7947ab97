// Import statements.
#include "parser/document/indexer.h"

// Packages that bundle TVM offer it as `package.tvm`.
static Text from_tvm_on(Text path) {
    for (size_t i = 0; i < path.length; i++) {
        const Text rest = text_after(path, i);
        if ((i == 0 || path.bytes[i - 1] == '.') &&
            (text_is(rest, "tvm") || text_starts_with(rest, "tvm.")))
            return rest;
    }
    return path;
}

static Text first_component(Text path) {
    const char *dot = memchr(path.bytes, '.', path.length);
    return dot ? (Text){path.bytes, (size_t)(dot - path.bytes)} : path;
}

// Reads `a.b as c` into the name, the path and the item. `package` is empty in a plain import.
static bool read_item(Arena *arena, Words *words, Text package, Import *import) {
    import->item.start = words->token.span.start;
    const Text item = words_accept(words, TOKEN_STAR) ? TEXT("*") : words_take_path(words, arena);
    if (item.length == 0)
        return false;
    const bool renames = words_accept(words, TOKEN_AS);
    import->name = renames ? words_take_name(words, arena) : first_component(item);
    import->item.end = words->end;
    if (package.length > 0)
        import->path = arena_format(arena, "%.*s.%.*s", TEXT_ARGS(package), TEXT_ARGS(item));
    else
        import->path = renames ? item : import->name;
    import->path = from_tvm_on(import->path);
    return import->name.length > 0;
}

Text path_in_tvm(Arena *arena, Text path) {
    if (!text_starts_with(path, "tvm_tirx."))
        return path;
    return arena_format(arena, "tvm%.*s", TEXT_ARGS(text_after(path, strlen("tvm_tirx"))));
}

// A project may hand TVM's names on through a module of its own.
static Text meaning_of_import(const Indexer *indexer, const Import *import) {
    const Text path = path_in_tvm(indexer->arena, import->path);
    if (!indexer->has_named_dialect || path_has(path, "tvm") || path_has(path, "tilelang"))
        return path;
    if (text_is(import->name, "T"))
        return TEXT("tvm.script.tirx");
    return text_is(import->name, "I") ? TEXT("tvm.script.ir") : import->path;
}

void bind_import(Indexer *indexer, Words words, Standing place) {
    Arena *arena = indexer->arena;
    Import import = {.statement = {words.token.span.start, words.scanner.limit},
                     .unindented = place.unindented};
    const Text package =
        words_accept_text(&words, "from") ? words_take_path(&words, arena) : (Text){0};
    if (!words_accept_text(&words, "import"))
        return;
    words_accept(&words, TOKEN_OPEN_ROUND);
    do {
        if (!read_item(arena, &words, package, &import))
            return;
        VECTOR_PUSH(arena, &indexer->document->imports, import);
        const Text path = meaning_of_import(indexer, &import);
        if (path_has(path, "tvm"))
            indexer->document->imports_tvm = true;
        python_scope_bind(arena, place.scope, import.name,
                          (OuterName){.kind = OUTER_IMPORT, .span = import.item, .path = path});
    } while (words_accept(&words, TOKEN_COMMA));
}
