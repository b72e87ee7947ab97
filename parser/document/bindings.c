// Which names a Python statement binds. It errs on the side of binding too many: a name that is
// bound twice has no value, so the cost is a refusal and never a wrong program.
#include "ir/support/limits.h"
#include "parser/document/indexer.h"

static Words words_in(const Indexer *indexer, Span span) {
    return words_over(indexer->document->source, span);
}

static void bind_unknown(Indexer *indexer, PythonScope *scope, Text name, Span span) {
    python_scope_bind(indexer->arena, scope, name,
                      (OuterName){.kind = OUTER_NEEDS_PYTHON, .span = span});
}

static void skip_brackets(Words *words) {
    const uint32_t depth = words->depth;
    do
        words_take(words);
    while (words->depth > depth && !words_at(words, TOKEN_END));
}

// In `a, (b, c.d[e])`, a and b are bound and c is changed.
static void bind_targets(Indexer *indexer, Span targets, PythonScope *scope) {
    for (Words words = words_in(indexer, targets); !words_at(&words, TOKEN_END);) {
        const Span span = words.token.span;
        const Text name = words_take_name(&words, indexer->arena);
        if (name.length == 0) {
            if (words_take(&words).kind == TOKEN_DOT)
                words_take(&words);
        } else if (words_at(&words, TOKEN_DOT) || words_at(&words, TOKEN_OPEN_SQUARE)) {
            python_scope_note_change(indexer->arena, scope, name, span);
            if (words_at(&words, TOKEN_OPEN_SQUARE))
                skip_brackets(&words);
        } else {
            bind_unknown(indexer, scope, name, span);
        }
    }
}

static void bind_parameters(Indexer *indexer, Span span, PythonScope *scope) {
    bool starts_parameter = false;
    for (Words words = words_in(indexer, span); !words_at(&words, TOKEN_END);) {
        const Token token = words.token;
        if (starts_parameter && token.kind == TOKEN_NAME)
            bind_unknown(indexer, scope, words_take_name(&words, indexer->arena), token.span);
        else
            words_take(&words);
        if (token.kind != TOKEN_STAR && token.kind != TOKEN_DOUBLE_STAR)
            starts_parameter =
                words.depth == 1 && (token_opens(token.kind) || token.kind == TOKEN_COMMA);
    }
}

// `as name` and `name := value` may stand anywhere.
static void bind_within_expressions(Indexer *indexer, Words words, PythonScope *scope) {
    while (!words_at(&words, TOKEN_END)) {
        const Token token = words_take(&words);
        if (token.kind == TOKEN_NAME && words_at(&words, TOKEN_WALRUS)) {
            bind_targets(indexer, token.span, scope);
        } else if (token.kind == TOKEN_AS && !words_at(&words, TOKEN_END)) {
            const uint32_t start = words.token.span.start;
            skip_brackets(&words);
            bind_targets(indexer, (Span){start, words.end}, scope);
        }
    }
}

// The name in `TypeVar("n")` or `T.dynamic("n")`, or the empty text.
static Text symbolic_size(Indexer *indexer, Span value) {
    Words words = words_in(indexer, value);
    const Text callee = words_take_path(&words, indexer->arena);
    if (!(path_has(callee, "TypeVar") || text_is(callee, "T.dynamic")) ||
        !words_accept(&words, TOKEN_OPEN_ROUND))
        return (Text){0};
    const Token name = words_take(&words);
    if (name.kind != TOKEN_STRING || !words_accept(&words, TOKEN_CLOSE_ROUND) ||
        !words_at(&words, TOKEN_END))
        return (Text){0};
    return text_in(indexer->document->source, (Span){name.span.start + 1, name.span.end - 1});
}

static void bind_symbolic_size(Indexer *indexer, Span target, Text name, OuterName size,
                               Standing place) {
    const Line *line = &indexer->line;
    const Text source = indexer->document->source;
    python_scope_bind(indexer->arena, place.scope, name, size);
    const bool is_whole_line =
        target.start == line->code.start && size.span.end == line->code.end &&
        !memchr(source.bytes + size.span.end, '#', line->end - size.span.end);
    if (place.unindented && is_whole_line)
        VECTOR_PUSH(indexer->arena, &indexer->document->generated,
                    (GeneratedLine){GENERATED_TYPE_VAR, {line->start, line->end}, size.path});
}

typedef enum { TARGET_NAME, TARGET_NAMES, TARGET_OTHER } TargetShape;

static TargetShape shape_of(Words words) {
    const bool bracketed =
        words_accept(&words, TOKEN_OPEN_ROUND) || words_accept(&words, TOKEN_OPEN_SQUARE);
    TargetShape shape = bracketed ? TARGET_OTHER : TARGET_NAME;
    while (words_accept(&words, TOKEN_NAME) && words_accept(&words, TOKEN_COMMA))
        shape = TARGET_NAMES;
    if (bracketed && token_closes(words.token.kind))
        words_take(&words);
    return words_at(&words, TOKEN_END) ? shape : TARGET_OTHER;
}

static void bind_to_value(Indexer *indexer, Span target, OuterName value, Standing place) {
    Words words = words_in(indexer, target);
    const TargetShape shape = shape_of(words);
    if (shape == TARGET_NAME && value.kind == OUTER_TYPE_VAR) {
        bind_symbolic_size(indexer, target, words_take_name(&words, indexer->arena), value, place);
        return;
    }
    if (shape == TARGET_OTHER || !place.unindented || value.kind == OUTER_TYPE_VAR) {
        bind_targets(indexer, target, place.scope);
        return;
    }
    while (!words_at(&words, TOKEN_END)) {
        const Text name = words_take_name(&words, indexer->arena);
        value.element += name.length > 0 && shape == TARGET_NAMES;
        if (name.length > 0)
            python_scope_bind(indexer->arena, place.scope, name, value);
        words_take(&words);
    }
}

// `a = b, c = value`, or `a: type = value`.
static void bind_assignment(Indexer *indexer, Words words, Standing place) {
    Words last = words;
    OuterName value = {.kind = OUTER_VALUE, .element = -1};
    do
        value.span = words_skip_to(&last, TOKEN_ASSIGN);
    while (words_accept(&last, TOKEN_ASSIGN));
    value.path = symbolic_size(indexer, value.span);
    if (value.path.length > 0)
        value.kind = OUTER_TYPE_VAR;
    for (;;) {
        Words annotated = words_in(indexer, words_skip_to(&words, TOKEN_ASSIGN));
        if (!words_accept(&words, TOKEN_ASSIGN))
            return;
        const Span target = words_skip_to(&annotated, TOKEN_COLON);
        if (target.end > target.start)
            bind_to_value(indexer, target, value, place);
    }
}

static bool holds(Words words, TokenKind kind, Span *before) {
    *before = words_skip_to(&words, kind);
    return words_at(&words, kind);
}

static void bind_simple_statement(Indexer *indexer, Span span, Standing place) {
    Words words = words_in(indexer, span);
    Span before = {0};
    if (words_at_text(&words, "import") || words_at_text(&words, "from")) {
        bind_import(indexer, words, place);
        return;
    }
    bind_within_expressions(indexer, words, place.scope);
    if (words_at_text(&words, "global")) {
        bind_targets(indexer, span, python_scope_file(place.scope));
    } else if (words_at_text(&words, "nonlocal") || words_at_text(&words, "del")) {
        bind_targets(indexer, span, place.scope);
    } else if (holds(words, TOKEN_AUGMENTED, &before)) {
        bind_targets(indexer, before, place.scope);
    } else if (holds(words, TOKEN_ASSIGN, &before)) {
        bind_assignment(indexer, words, place);
    } else if (words_at(&words, TOKEN_NAME)) {
        const Span first = words.token.span;
        const Text name = words_take_name(&words, indexer->arena);
        if (words_at(&words, TOKEN_DOT) || words_at(&words, TOKEN_OPEN_SQUARE))
            python_scope_note_change(indexer->arena, place.scope, name, first);
    }
}

static bool starts_compound_statement(const Words *words) {
    switch (words->token.kind) {
    case TOKEN_IF:
    case TOKEN_ELIF:
    case TOKEN_ELSE:
    case TOKEN_FOR:
    case TOKEN_WHILE:
    case TOKEN_WITH:
    case TOKEN_FOREIGN_HEADER:
    case TOKEN_FOREIGN_CLAUSE:
        return true;
    default:
        return words_at_text(words, "case") ||
               (words_at_text(words, "match") &&
                words->scanner.source.bytes[words->scanner.limit - 1] == ':');
    }
}

static void bind_header(Indexer *indexer, Span header, PythonScope *scope) {
    Words words = words_in(indexer, header);
    bind_within_expressions(indexer, words, scope);
    words_accept_text(&words, "async");
    if (words_accept(&words, TOKEN_FOR))
        bind_targets(indexer, words_skip_to(&words, TOKEN_IN), scope);
    else if (words_accept_text(&words, "case"))
        bind_targets(indexer, words_skip_to(&words, TOKEN_IF), scope);
}

static bool bind_any_statements(Indexer *indexer, Words words, Standing place) {
    Span header = {0};
    const bool is_compound =
        starts_compound_statement(&words) && holds(words, TOKEN_COLON, &header);
    if (is_compound) {
        bind_header(indexer, words_skip_to(&words, TOKEN_COLON), place.scope);
        words_take(&words);
        place.unindented = false;
    }
    do
        bind_simple_statement(indexer, words_skip_to(&words, TOKEN_SEMICOLON), place);
    while (words_accept(&words, TOKEN_SEMICOLON));
    return is_compound;
}

void bind_statements(Indexer *indexer, Words words, Standing place) {
    bind_any_statements(indexer, words, place);
}

void bind_function(Indexer *indexer, Words header, PythonScope *scope, Span span) {
    const Span name_span = header.token.span;
    const OuterName meaning = span.end > 0
                                  ? (OuterName){.kind = OUTER_FUNCTION, .span = span}
                                  : (OuterName){.kind = OUTER_NEEDS_PYTHON, .span = name_span};
    if (words_at(&header, TOKEN_NAME))
        python_scope_bind(indexer->arena, scope, words_take_name(&header, indexer->arena), meaning);
}

// A block of the Python around the kernels.
typedef struct {
    uint32_t columns; // of the line that opens it
    PythonScope *scope;
    OuterName *function;
} PythonBlock;

struct PythonBlocks {
    PythonBlock items[LIMIT_NESTED_BLOCKS + 1];
    size_t depth;
    bool is_decorated, after_decorator;
    uint32_t start;
};

void begin_python(Indexer *indexer, PythonScope *file) {
    indexer->blocks = ARENA_NEW(indexer->arena, PythonBlocks);
    indexer->blocks->items[0].scope = file;
}

PythonScope *enter_line(Indexer *indexer) {
    PythonBlocks *blocks = indexer->blocks;
    for (; blocks->depth > 0 && blocks->items[blocks->depth].columns >= indexer->line.columns;
         blocks->depth--)
        if (blocks->items[blocks->depth].function)
            blocks->items[blocks->depth].function->span.end = indexer->line.start;
    blocks->is_decorated = blocks->after_decorator;
    blocks->after_decorator = false;
    if (!blocks->is_decorated)
        blocks->start = indexer->line.start;
    return blocks->items[blocks->depth].scope;
}

static void open_block(Indexer *indexer, PythonBlock block) {
    block.columns = indexer->line.columns;
    if (indexer->blocks->depth < LIMIT_NESTED_BLOCKS)
        indexer->blocks->items[++indexer->blocks->depth] = block;
}

static void open_function_or_class(Indexer *indexer, Words words, PythonScope *scope,
                                   PythonScopeKind kind) {
    PythonBlock block = {.scope = python_scope_new(indexer->arena, kind, scope)};
    const bool is_macro = kind == PYTHON_FUNCTION && indexer->blocks->is_decorated;
    const Span span = {indexer->blocks->start, (uint32_t)indexer->document->source.length};
    bind_function(indexer, words, scope, is_macro ? span : (Span){0});
    Words name = words;
    OuterName *bound = text_map_get(&scope->names, words_take_name(&name, indexer->arena));
    block.function = bound && bound->kind == OUTER_FUNCTION ? bound : NULL;
    const Span signature = words_skip_to(&words, TOKEN_COLON);
    if (kind == PYTHON_FUNCTION)
        bind_parameters(indexer, signature, block.scope);
    if (words_accept(&words, TOKEN_COLON))
        bind_statements(indexer, words, (Standing){block.scope, false});
    open_block(indexer, block);
}

void bind_line(Indexer *indexer) {
    PythonBlocks *blocks = indexer->blocks;
    const Standing place = {blocks->items[blocks->depth].scope, blocks->depth == 0};
    const Words statement = line_words(indexer);
    Words words = statement;
    words_accept_text(&words, "async");
    if (words_accept(&words, TOKEN_DEF))
        open_function_or_class(indexer, words, place.scope, PYTHON_FUNCTION);
    else if (words_accept_text(&words, "class"))
        open_function_or_class(indexer, words, place.scope, PYTHON_CLASS);
    else if (bind_any_statements(indexer, statement, place))
        open_block(indexer, (PythonBlock){.scope = place.scope});
    blocks->after_decorator = words_at(&statement, TOKEN_AT);
}
