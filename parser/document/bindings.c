// Which names each line of the Python around the kernels binds, and which blocks it stands in. The
// blocks are followed by indentation alone, and a line is only looked at word by word, so text that
// is not Python does no harm. In doubt a name is bound to no known value: the cost is a refusal,
// and never a wrong program.
#include "ir/support/limits.h"
#include "parser/document/changes.h"
#include "parser/document/indexer.h"

typedef struct {
    uint32_t columns; // of the line that opens it
    PythonScope *scope;
    OuterName *function; // that it is the body of, or NULL
    Clause *clause;      // that it is, or NULL
    uint32_t loop;       // the start of the outermost loop that it is in, or UINT32_MAX
} PythonBlock;

struct PythonBlocks {
    PythonBlock open[LIMIT_NESTED_BLOCKS + 1]; // the first is the file
    size_t depth;
    Compound *above;      // the statement whose clause has just ended, which `else` goes on with
    uint32_t start;       // of the line, or of the decorators above it
    bool after_decorator; // the line before is one
};

static const PythonBlock *innermost(const Indexer *indexer) {
    return &indexer->blocks->open[indexer->blocks->depth];
}

static Words words_in(const Indexer *indexer, Span span) {
    return words_over(indexer->document->source, span);
}

// From when on the code of the line may run.
static uint32_t earliest_run(const Indexer *indexer) {
    const uint32_t loop = innermost(indexer)->loop;
    return loop < indexer->line.start ? loop : indexer->line.start;
}

static void note_span_uses(Indexer *indexer, PythonScope *scope, Span code, Sink sink) {
    note_mentions(indexer->arena, indexer->document, scope, code, sink, earliest_run(indexer));
}

static void skip_brackets(Words *words) {
    const uint32_t depth = words->depth;
    do
        words_take(words);
    while (words->depth > depth && !words_at(words, TOKEN_END));
}

static bool holds(Words words, TokenKind kind, Span *before) {
    *before = words_skip_to(&words, kind);
    return words_at(&words, kind);
}

// Targets

// In `a, (b, c.d[e])`, a and b are bound and c is changed. A meaning with no span takes the name's.
static void bind_targets(Indexer *indexer, Span targets, PythonScope *scope, OuterName meaning) {
    const bool has_span = meaning.span.end > 0;
    for (Words words = words_in(indexer, targets); !words_at(&words, TOKEN_END);) {
        const Span span = words.token.span;
        const Text name = words_take_name(&words, indexer->arena);
        if (name.length == 0) {
            if (words_take(&words).kind == TOKEN_DOT)
                words_take(&words);
        } else if (text_is(name, "globals") && words_at(&words, TOKEN_OPEN_ROUND)) {
            python_scope_unsettle(indexer->arena, python_scope_file(scope), TEXT("*"), span);
        } else if (words_at(&words, TOKEN_DOT) || words_at(&words, TOKEN_OPEN_SQUARE)) {
            note_change(indexer->arena, scope, name, span, earliest_run(indexer));
            if (words_at(&words, TOKEN_OPEN_SQUARE))
                skip_brackets(&words);
        } else {
            meaning.span = has_span ? meaning.span : span;
            python_scope_bind(indexer->arena, scope, name, meaning);
        }
    }
}

static void bind_to_unknown(Indexer *indexer, Span targets, PythonScope *scope) {
    bind_targets(indexer, targets, scope, (OuterName){.kind = OUTER_NEEDS_PYTHON});
}

// `words` is at the `global` or `nonlocal`.
static void bind_shared_names(Indexer *indexer, Words words, PythonScope *scope) {
    const bool is_global = words_at_text(&words, "global");
    while (words_take(&words).kind != TOKEN_END) {
        const Span span = words.token.span;
        const Text name = words_take_name(&words, indexer->arena);
        for (PythonScope *outer = scope; outer && name.length > 0; outer = outer->parent)
            if (outer == scope || is_global == !outer->parent)
                python_scope_unsettle(indexer->arena, outer, name, span);
    }
}

// `as name`, `name := value`, `exec(...)` and `globals().update(...)` may stand anywhere.
static void bind_within_expressions(Indexer *indexer, Words words, PythonScope *scope) {
    while (!words_at(&words, TOKEN_END)) {
        const Span span = words.token.span;
        const Text rest = text_after(words.scanner.source, span.start);
        const Text name = words_take_name(&words, indexer->arena);
        if (name.length > 0 && words_at(&words, TOKEN_WALRUS)) {
            python_scope_unsettle(indexer->arena, scope, name, span);
        } else if (text_starts_with(rest, "exec(") || text_starts_with(rest, "globals().update")) {
            python_scope_unsettle(indexer->arena, python_scope_file(scope), TEXT("*"), span);
        } else if (name.length == 0 && words_take(&words).kind == TOKEN_AS &&
                   !words_at(&words, TOKEN_END)) {
            const uint32_t start = words.token.span.start;
            skip_brackets(&words);
            bind_to_unknown(indexer, (Span){start, words.end}, scope);
        }
    }
}

// Simple statements

// The name in `TypeVar("n")` or `T.dynamic("n")`, or the empty text. `has_dtype` is whether more
// follows.
static Text symbolic_size(Indexer *indexer, Span value, bool *has_dtype) {
    Words words = words_in(indexer, value);
    const Text callee = words_take_path(&words, indexer->arena);
    if (!(path_has(callee, "TypeVar") || text_is(callee, "T.dynamic")) ||
        !words_accept(&words, TOKEN_OPEN_ROUND))
        return (Text){0};
    const Token name = words_take(&words);
    *has_dtype = text_is(callee, "T.dynamic") && words_accept(&words, TOKEN_COMMA) &&
                 words_accept_text(&words, "dtype") && words_accept(&words, TOKEN_ASSIGN) &&
                 words_accept(&words, TOKEN_STRING);
    if (name.kind != TOKEN_STRING || !words_accept(&words, TOKEN_CLOSE_ROUND) ||
        !words_at(&words, TOKEN_END))
        return (Text){0};
    return text_in(indexer->document->source, (Span){name.span.start + 1, name.span.end - 1});
}

// Returns false if the statement is not `name = TypeVar("n")`. A size with a dtype is left to be
// bound as any other value, though its line too may be a generated one.
static bool bind_symbolic_size(Indexer *indexer, Span statement, Span value, Standing place) {
    const Line *line = &indexer->line;
    bool has_dtype = false;
    const OuterName size = {OUTER_TYPE_VAR, value,
                            .path = symbolic_size(indexer, value, &has_dtype)};
    Words words = words_in(indexer, statement);
    const Text name = words_take_name(&words, indexer->arena);
    if (size.path.length == 0 || !words_accept(&words, TOKEN_ASSIGN) ||
        words.token.span.start != value.start)
        return false;
    if (!has_dtype)
        python_scope_bind(indexer->arena, place.scope, name, size);
    const bool is_whole_line =
        statement.start == line->code.start && value.end == line->code.end &&
        !memchr(indexer->document->source.bytes + value.end, '#', line->end - value.end);
    if (place.unindented && is_whole_line)
        VECTOR_PUSH(indexer->arena, &indexer->document->generated,
                    (GeneratedLine){GENERATED_TYPE_VAR, {line->start, line->end}, size.path});
    return !has_dtype;
}

// `a = b, c = value`, or `a: type = value`.
static void bind_assignment(Indexer *indexer, Span statement, Standing place) {
    Words words = words_in(indexer, statement);
    Words last = words;
    Span value;
    do
        value = words_skip_to(&last, TOKEN_ASSIGN);
    while (words_accept(&last, TOKEN_ASSIGN));
    if (bind_symbolic_size(indexer, statement, value, place))
        return;
    Span targets = {statement.start, statement.start};
    size_t count = 0;
    for (;; count++) {
        Words annotated = words_in(indexer, words_skip_to(&words, TOKEN_ASSIGN));
        if (!words_accept(&words, TOKEN_ASSIGN))
            break;
        const Span target = words_skip_to(&annotated, TOKEN_COLON);
        bind_targets(indexer, target, place.scope, (OuterName){OUTER_VALUE, .span = statement});
        targets.end = target.end;
    }
    // Two names for one new object are aliases of each other.
    if (count > 1)
        note_span_uses(indexer, place.scope, targets, (Sink){SINK_NAMES, .names = targets});
    note_span_uses(indexer, place.scope, value, (Sink){SINK_NAMES, .names = targets});
}

static void bind_augmented(Indexer *indexer, Span statement, Span target, PythonScope *scope) {
    Words words = words_in(indexer, target);
    note_change(indexer->arena, scope, words_take_name(&words, indexer->arena), target,
                earliest_run(indexer));
    bind_targets(indexer, target, scope, (OuterName){OUTER_VALUE, .span = statement});
    note_span_uses(indexer, scope, (Span){target.end, statement.end},
                   (Sink){.kind = SINK_ANYWHERE});
}

static void bind_simple_statement(Indexer *indexer, Span span, Standing place) {
    Words words = words_in(indexer, span);
    Span before = {0};
    if (words_at_text(&words, "import") || words_at_text(&words, "from")) {
        bind_import(indexer, words, place);
        return;
    }
    bind_within_expressions(indexer, words, place.scope);
    if (words_at_text(&words, "global") || words_at_text(&words, "nonlocal"))
        bind_shared_names(indexer, words, place.scope);
    else if (words_at_text(&words, "del"))
        bind_to_unknown(indexer, span, place.scope);
    else if (holds(words, TOKEN_AUGMENTED, &before))
        bind_augmented(indexer, span, before, place.scope);
    else if (holds(words, TOKEN_ASSIGN, &before))
        bind_assignment(indexer, span, place);
    else if (words_at(&words, TOKEN_RETURN) || words_at(&words, TOKEN_FOREIGN))
        note_span_uses(indexer, place.scope, span, (Sink){.kind = SINK_ANYWHERE});
    else
        note_span_uses(indexer, place.scope, span, (Sink){.kind = SINK_NOWHERE});
}

void bind_statements(Indexer *indexer, Words words, Standing place) {
    while (!words_at(&words, TOKEN_END)) {
        bind_simple_statement(indexer, words_skip_to(&words, TOKEN_SEMICOLON), place);
        words_take(&words);
    }
}

// Blocks

void begin_python(Indexer *indexer, PythonScope *file) {
    indexer->blocks = ARENA_NEW(indexer->arena, PythonBlocks);
    indexer->blocks->open[0] = (PythonBlock){.scope = file, .loop = UINT32_MAX};
}

PythonScope *enter_line(Indexer *indexer) {
    PythonBlocks *blocks = indexer->blocks;
    const Line *line = &indexer->line;
    blocks->above = NULL;
    for (; blocks->depth > 0 && innermost(indexer)->columns >= line->columns; blocks->depth--) {
        const PythonBlock *block = innermost(indexer);
        if (block->function)
            block->function->span.end = block->scope->span.end = line->start;
        if (block->clause) {
            block->clause->span.end = block->clause->statement->span.end = line->start;
            block->scope->clause = block->clause->outer;
        }
        blocks->above = block->clause ? block->clause->statement : NULL;
    }
    if (!blocks->after_decorator)
        blocks->start = line->start;
    blocks->after_decorator = false;
    return innermost(indexer)->scope;
}

// Text that is nested more deeply than Python allows is not Python, and is taken to be flat.
static void open_block(Indexer *indexer, PythonBlock block) {
    PythonBlocks *blocks = indexer->blocks;
    if (blocks->depth == LIMIT_NESTED_BLOCKS)
        return;
    const bool is_loop = block.clause && block.clause->statement->kind == COMPOUND_LOOP;
    block.columns = indexer->line.columns;
    block.loop = is_loop ? earliest_run(indexer) : innermost(indexer)->loop;
    if (block.clause)
        block.scope->clause = block.clause;
    blocks->open[++blocks->depth] = block;
}

// From `start` to wherever a later line ends it.
static Span open_span(const Indexer *indexer, uint32_t start) {
    return (Span){start, (uint32_t)indexer->document->source.length};
}

static Clause *new_clause(Indexer *indexer, TokenKind keyword, PythonScope *scope) {
    const Span span = open_span(indexer, indexer->line.start);
    const bool goes_on =
        keyword == TOKEN_ELIF || keyword == TOKEN_ELSE || keyword == TOKEN_FOREIGN_CLAUSE;
    Compound *statement = goes_on ? indexer->blocks->above : NULL;
    if (statement) {
        statement->span.end = span.end;
    } else {
        statement = ARENA_NEW(indexer->arena, Compound);
        statement->span = span;
        statement->kind = keyword == TOKEN_IF                              ? COMPOUND_BRANCH
                          : keyword == TOKEN_FOR || keyword == TOKEN_WHILE ? COMPOUND_LOOP
                                                                           : COMPOUND_OTHER;
    }
    return arena_copy(indexer->arena, &(Clause){statement, span, scope->clause}, sizeof(Clause));
}

static bool starts_compound_statement(const Words *words) {
    const TokenKind kind = words->token.kind;
    return kind == TOKEN_IF || kind == TOKEN_ELIF || kind == TOKEN_ELSE || kind == TOKEN_FOR ||
           kind == TOKEN_WHILE || kind == TOKEN_WITH || kind == TOKEN_FOREIGN_HEADER ||
           kind == TOKEN_FOREIGN_CLAUSE ||
           ((words_at_text(words, "case") || words_at_text(words, "match")) &&
            words->scanner.source.bytes[words->scanner.limit - 1] == ':');
}

static void open_compound(Indexer *indexer, Words words, PythonScope *scope) {
    const Span span = words_skip_to(&words, TOKEN_COLON);
    Words header = words_in(indexer, span);
    const TokenKind keyword = header.token.kind;
    open_block(indexer, (PythonBlock){.scope = scope,
                                      .clause = keyword == TOKEN_WITH
                                                    ? NULL
                                                    : new_clause(indexer, keyword, scope)});
    bind_within_expressions(indexer, header, scope);
    note_span_uses(indexer, scope, span, (Sink){.kind = SINK_NOWHERE});
    if (words_accept(&header, TOKEN_FOR))
        bind_targets(indexer, words_skip_to(&header, TOKEN_IN), scope,
                     (OuterName){.kind = OUTER_PARAMETER});
    else if (words_accept_text(&header, "case"))
        bind_to_unknown(indexer, words_skip_to(&header, TOKEN_IF), scope);
    words_take(&words);
    bind_statements(indexer, words, (Standing){scope, false});
}

// Functions and classes

static OuterName *bind_definition(Indexer *indexer, Words *header, PythonScope *scope, Span span) {
    const OuterName meaning = span.end > 0
                                  ? (OuterName){OUTER_FUNCTION, .span = span}
                                  : (OuterName){OUTER_NEEDS_PYTHON, .span = header->token.span};
    return python_scope_bind(indexer->arena, scope, words_take_name(header, indexer->arena),
                             meaning);
}

void bind_function(Indexer *indexer, Words header, PythonScope *scope, Span span) {
    bind_definition(indexer, &header, scope, span);
}

// `name: type = default`, with or without stars.
static void bind_parameter(Indexer *indexer, Span span, PythonScope *scope, bool *after_star) {
    Words words = words_in(indexer, span);
    if (words_accept(&words, TOKEN_STAR) || words_accept(&words, TOKEN_DOUBLE_STAR))
        *after_star = true;
    OuterName meaning = {OUTER_PARAMETER, .span = words.token.span};
    const Text name = words_take_name(&words, indexer->arena);
    if (!*after_star && name.length > 0)
        VECTOR_PUSH(indexer->arena, &scope->parameters, name);
    words_skip_to(&words, TOKEN_ASSIGN);
    if (words_accept(&words, TOKEN_ASSIGN)) {
        meaning.default_value = words_skip_to(&words, TOKEN_END);
        note_span_uses(indexer, scope->parent, meaning.default_value,
                       (Sink){.kind = SINK_ANYWHERE});
    }
    python_scope_bind(indexer->arena, scope, name, meaning);
}

// `words` is after the function's name.
static void bind_parameters(Indexer *indexer, Words words, PythonScope *scope) {
    words_skip_to(&words, TOKEN_OPEN_ROUND);
    const uint32_t start = words.token.span.end;
    skip_brackets(&words);
    if (words.end <= start)
        return;
    bool after_star = false;
    for (words = words_in(indexer, (Span){start, words.end - 1}); !words_at(&words, TOKEN_END);
         words_take(&words))
        bind_parameter(indexer, words_skip_to(&words, TOKEN_COMMA), scope, &after_star);
}

// `words` is at the name.
static void open_function_or_class(Indexer *indexer, Words words, PythonScopeKind kind) {
    PythonScope *outer = innermost(indexer)->scope;
    PythonBlock block = {.scope = python_scope_new(indexer->arena, kind, outer)};
    if (kind == PYTHON_FUNCTION) {
        block.scope->span = open_span(indexer, indexer->blocks->start);
        block.function = bind_definition(indexer, &words, outer, block.scope->span);
        block.function->body = block.scope;
        bind_parameters(indexer, words, block.scope);
    } else {
        bind_definition(indexer, &words, outer, (Span){0});
    }
    open_block(indexer, block);
    words_skip_to(&words, TOKEN_COLON);
    words_take(&words);
    bind_statements(indexer, words, (Standing){block.scope, false});
}

void bind_line(Indexer *indexer) {
    const Standing place = {innermost(indexer)->scope, indexer->blocks->depth == 0};
    Words words = line_words(indexer);
    Span header = {0};
    indexer->blocks->after_decorator = words_at(&words, TOKEN_AT);
    words_accept_text(&words, "async");
    if (words_accept(&words, TOKEN_DEF))
        open_function_or_class(indexer, words, PYTHON_FUNCTION);
    else if (words_accept_text(&words, "class"))
        open_function_or_class(indexer, words, PYTHON_CLASS);
    else if (starts_compound_statement(&words) && holds(words, TOKEN_COLON, &header))
        open_compound(indexer, words, place.scope);
    else
        bind_statements(indexer, words, place);
}
