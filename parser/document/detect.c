// Which dialect each kernel is in. No dump carries a version, so it is worked out from signs: first
// for a run of definitions (a source is one run, and a log has one for each header), and then for
// each kernel, whose own text can overrule what its neighbours suggest.
#include "parser/document/indexer.h"
#include "parser/document/signs.h"

// The definitions from some place on that share a dialect.
typedef struct {
    Dialect dialect;
    bool is_guessed;
    size_t end;       // the position of the first definition that is not among them
    size_t generated; // and of the first generated line that is not above them
} DialectRun;

static Signs signs_of_path(Text path) {
    if (path_has(path, "tvm_tirx"))
        return SIGN_NEXT;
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
        else if (line->kind == GENERATED_TYPE_VAR)
            signs |= SIGN_0_27;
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

// A kernel is scanned once.
static Signs signs_of_kernel(Indexer *indexer, const Definition *kernel) {
    const Signs *known = pointer_map_get(&indexer->signs, kernel);
    if (known)
        return *known;
    const Signs signs = signs_in(indexer->document->source, kernel->span);
    pointer_map_put(indexer->arena, &indexer->signs, kernel,
                    arena_copy(indexer->arena, &signs, sizeof signs));
    return signs;
}

static Signs signs_of_definition(Indexer *indexer, const Definition *definition, bool heads_only) {
    const Text source = indexer->document->source;
    const Span head = {definition->span.start, definition->header_end};
    if (definition->kind == DEFINITION_KERNEL)
        return heads_only ? signs_in(source, head) : signs_of_kernel(indexer, definition);
    if (definition->kind != DEFINITION_MODULE)
        return 0;
    Signs signs = signs_in(source, head);
    for (size_t i = 0; i < definition->members.count; i++)
        signs |= signs_of_definition(indexer, &definition->members.items[i], heads_only);
    return signs;
}

// Only the next dialect could overrule 0.27 under its header, and that shows in every signature.
static Signs signs_of_run(Indexer *indexer, DefinitionList definitions, Signs declared) {
    Signs found = 0;
    for (size_t i = 0; i < definitions.count && (declared & SIGN_0_26); i++)
        found |= signs_of_definition(indexer, &definitions.items[i], true);
    const bool is_settled = (declared & SIGN_0_26) && ((declared | found) & SIGN_0_27);
    for (size_t i = 0; i < definitions.count && !is_settled; i++)
        found |= signs_of_definition(indexer, &definitions.items[i], false);
    return found;
}

// A source may keep a deprecated spelling for years, so there only a removed one shows 0.11.
static Dialect old_dialect(Signs found, bool is_source) {
    const Signs telling = is_source ? SIGN_ONLY_0_11 : SIGN_0_11 | SIGN_LABEL;
    return (found & telling) && !(found & SIGN_PRIVATE) ? DIALECT_0_11 : DIALECT_0_23;
}

static Dialect recent_dialect(Signs signs) {
    return signs & SIGN_0_27 ? DIALECT_0_27 : DIALECT_0_26;
}

// What a header or an import declares outweighs the signs in the code, and a newer sign an older.
static Dialect weigh(Signs declared, Signs found, bool is_source) {
    const Signs all = declared | found;
    if ((declared & ~(Signs)SIGN_0_27) == SIGN_0_23)
        return old_dialect(found, is_source);
    if (all & SIGN_NEXT)
        return DIALECT_NEXT;
    const Signs deciding = declared & (SIGN_0_24 | SIGN_0_26) ? declared : found;
    if ((deciding & SIGN_0_26) || (declared & SIGN_0_27))
        return recent_dialect(all);
    if (deciding & SIGN_0_24)
        return DIALECT_0_24;
    const bool is_old = (found & (SIGN_0_11 | SIGN_0_23)) && !(all & SIGN_TIRX);
    return is_old ? old_dialect(found, is_source) : recent_dialect(all);
}

static DialectRun next_run(Indexer *indexer, DialectRun run, Dialect given) {
    const Document *document = indexer->document;
    const DefinitionList definitions = document->definitions;
    const Signs imported = run.end == 0 ? signs_of_imports(document) : 0;
    const Signs above =
        signs_of_header(document, &run.generated, definitions.items[run.end].span.start);
    const Signs declared = imported ? imported | (above & SIGN_0_27) : above;
    const uint32_t limit = imported ? UINT32_MAX : next_header(document, run.generated);
    const size_t first = run.end;
    while (run.end < definitions.count && definitions.items[run.end].span.start < limit)
        run.end++;
    const DefinitionList own = {definitions.items + first, run.end - first};
    const bool looks = given == DIALECT_DETECT || given == DIALECT_0_26;
    const Signs found = looks ? signs_of_run(indexer, own, declared) : 0;
    run.dialect = given == DIALECT_DETECT ? weigh(declared, found, imported != 0)
                  : given == DIALECT_0_26 ? recent_dialect(declared | found)
                                          : given;
    run.is_guessed = given == DIALECT_DETECT && imported != SIGN_0_23;
    return run;
}

// Whether the words start a call such as T.axis.S(...), which declares something and is no value.
static bool at_declaration(Words words) {
    static const char *const STARTS[] = {"alloc", "axis",    "buffer", "Buffer",   "decl_",
                                         "env_",  "launch_", "match_", "meta_var", "sblock_"};
    if (!words_accept(&words, TOKEN_NAME) || !words_accept(&words, TOKEN_DOT))
        return false;
    for (size_t i = 0; i < COUNT_OF(STARTS); i++)
        if (text_starts_with(text_in(words.scanner.source, words.token.span), STARTS[i]))
            return true;
    return false;
}

static bool at_allocation(Words words) {
    return words_accept(&words, TOKEN_NAME) && words_accept(&words, TOKEN_DOT) &&
           words_at_text(&words, "alloc_buffer");
}

// The line that opens a block of a kernel.
typedef struct BlockHeader BlockHeader;
struct BlockHeader {
    uint32_t columns;
    bool has_ended;
    BlockHeader *outer;
};

// Whether a kernel assigns to a name of an outer block, or allocates within one. Up to 0.24 the
// first left that name as it was, and up to 0.23 the second was moved out: nobody wrote them then.
static bool is_nonsense_in(Indexer *indexer, const Definition *kernel, Dialect dialect) {
    Arena *arena = indexer->arena;
    Indexer lines = *indexer;
    TextMap homes = {0}; // from a name to the BlockHeader of the block that binds it
    BlockHeader function = {0};
    BlockHeader *innermost = &function;
    for (seek_line(&lines, kernel->header_end);
         lines.line.kind != LINE_END_OF_FILE && lines.line.start < kernel->span.end;
         next_line(&lines)) {
        if (lines.line.kind == LINE_COMMENT)
            continue;
        for (; innermost->outer && innermost->columns >= lines.line.columns;
             innermost = innermost->outer)
            innermost->has_ended = true;
        if (lines.scanner.source.bytes[lines.line.code.end - 1] == ':')
            innermost = arena_copy(arena, &(BlockHeader){lines.line.columns, false, innermost},
                                   sizeof(BlockHeader));
        Words words = line_words(&lines);
        const Text name = words_take_name(&words, arena);
        const bool assigns =
            words_accept(&words, TOKEN_ASSIGN) || words_accept(&words, TOKEN_AUGMENTED);
        if (name.length == 0 || !(assigns || words_at(&words, TOKEN_COLON)))
            continue;
        const BlockHeader *home = text_map_get(&homes, name);
        const bool is_outer = home && !home->has_ended && home != innermost;
        if (assigns &&
            ((is_outer && !at_declaration(words)) ||
             (dialect <= DIALECT_0_23 && innermost != &function && at_allocation(words))))
            return true;
        if (!is_outer)
            text_map_put(arena, &homes, name, innermost);
    }
    return false;
}

// `irc fmt` prints canonical kernels under a source's old imports, and they keep their meaning
// there: no older TVM takes s_tir in a decorator, and every kernel that comes from one is given it.
static Dialect dialect_of_kernel(Indexer *indexer, const Definition *kernel, DialectRun run) {
    const Text source = indexer->document->source;
    const Signs head = signs_in(source, (Span){kernel->span.start, kernel->name_span.end + 1});
    if (head & SIGN_0_26)
        return recent_dialect(signs_of_kernel(indexer, kernel));
    const bool is_newer = run.is_guessed && !(signs_of_kernel(indexer, kernel) & SIGN_OLD_SCOPE) &&
                          is_nonsense_in(indexer, kernel, run.dialect);
    return is_newer ? DIALECT_0_26 : run.dialect;
}

static void assign(Indexer *indexer, Definition *definition, DialectRun run, Dialect given) {
    const bool may_differ = given == DIALECT_DETECT && definition->kind == DEFINITION_KERNEL &&
                            run.dialect <= DIALECT_0_24;
    definition->dialect = may_differ ? dialect_of_kernel(indexer, definition, run) : run.dialect;
    definition->dialect_is_guessed = run.is_guessed;
}

void assign_dialects(Indexer *indexer, Dialect given) {
    const Document *document = indexer->document;
    const OpenModule *module = indexer->modules.items;
    DialectRun run = {0};
    for (size_t i = 0; i < document->definitions.count; i++) {
        if (i == run.end)
            run = next_run(indexer, run, given);
        Definition *definition = &indexer->definitions.items[i];
        assign(indexer, definition, run, given);
        if (definition->kind != DEFINITION_MODULE)
            continue;
        for (size_t j = 0; j < definition->members.count; j++)
            assign(indexer, &module->members[j], run, given);
        module++;
    }
}
