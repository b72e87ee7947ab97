#include "parser/document/changes.h"

#include "ir/support/limits.h"
#include "parser/document/words.h"

// How much of the object a mention hands on.
typedef enum {
    SHARE_ITEMS,   // shape[0], *shape, shape + more
    SHARE_WHOLE,   // shape
    SHARE_WRAPPED, // (shape, dtype)
} Share;

typedef struct {
    Span span;
    uint32_t since;
    const PythonScope *scope;
    Share share;
    Text alias; // the name that it is handed to, or empty
    Sink sink;
} ObjectMention;

typedef VECTOR(ObjectMention) Mentions;

// Of one name. Few objects have items that can change, so the mentions of items are kept apart.
typedef struct {
    Mentions of_whole, of_items;
} NameMentions;

static void add_mention(Arena *arena, PythonScope *scope, Text name, ObjectMention mention) {
    if (!scope->parent && !python_scope_binds(scope, name))
        return;
    TextMap *all = &python_scope_file(scope)->mentions;
    NameMentions *mentions = text_map_get(all, name);
    if (!mentions) {
        mentions = ARENA_NEW(arena, NameMentions);
        text_map_put(arena, all, name, mentions);
    }
    mention.scope = scope;
    Mentions *list = mention.share == SHARE_ITEMS ? &mentions->of_items : &mentions->of_whole;
    VECTOR_PUSH(arena, list, mention);
}

void note_change(Arena *arena, PythonScope *scope, Text name, Span span, uint32_t since) {
    add_mention(arena, scope, name, (ObjectMention){span, since, .share = SHARE_WHOLE});
}

// What becomes of a value within one pair of brackets.
typedef struct {
    Sink sink;
    Share share;
    bool is_call; // they are those of a SINK_PARAMETER's call
} ValueFlow;

typedef struct {
    Arena *arena;
    const Document *document;
    PythonScope *scope;
    uint32_t since;
} MentionScan;

static bool is_one_of(Text word, const char *words) {
    for (const char *at = words; *at; at += strspn(at, " ")) {
        const size_t length = strcspn(at, " ");
        if (text_equal(word, (Text){at, length}))
            return true;
        at += length;
    }
    return false;
}

// What a call of `path`, which starts with the name `root`, does with its arguments.
static ValueFlow flow_into_call(const MentionScan *scan, Text root, Text path, Span span,
                                ValueFlow outer) {
    const OuterName callee = document_resolve(scan->document, scan->scope, span.start, root);
    const bool is_unbound = callee.kind == OUTER_UNBOUND;
    if (callee.kind == OUTER_IMPORT
            ? (path_has(callee.path, "tvm") || path_has(callee.path, "math") ||
               path_has(callee.path, "numpy") || path_has(callee.path, "torch")) &&
                  !path_has(path, "shuffle") && !path_has(callee.path, "shuffle")
            : is_unbound && is_one_of(root, "T Ts all any bool isinstance len print repr str"))
        return (ValueFlow){.sink.kind = SINK_NOWHERE};
    if (is_unbound && is_one_of(path, "dict enumerate list max min reversed sorted sum tuple zip"))
        return (ValueFlow){outer.sink, .share = SHARE_ITEMS};
    if (text_equal(root, path))
        return (ValueFlow){{SINK_PARAMETER, .names = span}, SHARE_WHOLE, true};
    return (ValueFlow){{.kind = SINK_ANYWHERE}, .share = SHARE_WHOLE};
}

// An operator makes a new object from the items of its operands.
static bool takes_items(TokenKind kind) {
    return kind == TOKEN_STAR || kind == TOKEN_DOUBLE_STAR || kind == TOKEN_PLUS ||
           kind == TOKEN_BAR || kind == TOKEN_EQ || kind == TOKEN_NE || kind == TOKEN_PERCENT ||
           kind == TOKEN_IS || kind == TOKEN_NOT;
}

// What becomes of the object that a name has, from the token before it and the words after it.
static ValueFlow flow_of_name(TokenKind before, Words after, ValueFlow flow) {
    const Sink anywhere = {.kind = SINK_ANYWHERE};
    if (words_accept(&after, TOKEN_DOT))
        return is_one_of(text_in(after.scanner.source, after.token.span),
                         "copy count get index items keys values")
                   ? (ValueFlow){anywhere, .share = SHARE_ITEMS}
                   : (ValueFlow){anywhere, .share = SHARE_WHOLE};
    if (words_at(&after, TOKEN_OPEN_SQUARE)) {
        for (const uint32_t depth = after.depth;
             !words_at(&after, TOKEN_END) &&
             (after.depth > depth || words_at(&after, TOKEN_OPEN_SQUARE));)
            words_take(&after);
        return (ValueFlow){words_at(&after, TOKEN_DOT) ? anywhere : flow.sink,
                           .share = SHARE_ITEMS};
    }
    if (before == TOKEN_IN)
        return (ValueFlow){anywhere, .share = SHARE_ITEMS};
    if (takes_items(before) || takes_items(after.token.kind))
        flow.share = SHARE_ITEMS;
    else if (after.depth == 0 && (before == TOKEN_COMMA || words_at(&after, TOKEN_COMMA)))
        flow.share = SHARE_WRAPPED;
    return flow;
}

static void add_flow(const MentionScan *scan, Text name, Span span, ValueFlow flow) {
    enum { MOST_ALIASES = 16 };
    ObjectMention mention = {span, scan->since, .share = flow.share};
    Words targets = words_over(scan->document->source, flow.sink.names);
    for (int count = 0; flow.sink.kind == SINK_NAMES && !words_at(&targets, TOKEN_END);) {
        mention.alias = words_take_name(&targets, scan->arena);
        if (mention.alias.length == 0) {
            words_take(&targets);
        } else if (words_at(&targets, TOKEN_DOT) || words_at(&targets, TOKEN_OPEN_SQUARE) ||
                   scan->scope->kind == PYTHON_CLASS || ++count > MOST_ALIASES) {
            flow.sink.kind = SINK_ANYWHERE;
        } else {
            add_mention(scan->arena, scan->scope, name, mention);
        }
    }
    mention.alias = (Text){0};
    mention.sink = flow.sink;
    if (flow.sink.kind == SINK_ANYWHERE || flow.sink.kind == SINK_PARAMETER)
        add_mention(scan->arena, scan->scope, name, mention);
}

// Takes a name and the attributes after it. Gives the flow within the bracket that may follow.
static ValueFlow scan_name(const MentionScan *scan, Words *words, TokenKind before,
                           ValueFlow flow) {
    const Span span = words->token.span;
    Words after = *words;
    const Text name = words_take_name(&after, scan->arena);
    const Text path = words_take_path(words, scan->arena);
    if (!words_at(&after, TOKEN_ASSIGN) && !words_at(&after, TOKEN_OPEN_ROUND))
        add_flow(scan, name, span, flow_of_name(before, after, flow));
    return words_at(words, TOKEN_OPEN_ROUND) ? flow_into_call(scan, name, path, span, flow)
                                             : (ValueFlow){.sink.kind = SINK_NOWHERE};
}

// Keeps track of which parameter the words of a call are for.
static void follow_arguments(ValueFlow *call, TokenKind before, Words words) {
    const Token token = words_take(&words);
    if (token.kind == TOKEN_COMMA) {
        call->sink.position++;
        call->sink.keyword = (Span){0};
    } else if (token.kind == TOKEN_NAME && words_at(&words, TOKEN_ASSIGN)) {
        call->sink.keyword = token.span;
    } else if (token.kind == TOKEN_FOR ||
               ((token.kind == TOKEN_STAR || token.kind == TOKEN_DOUBLE_STAR) &&
                (before == TOKEN_COMMA || before == TOKEN_OPEN_ROUND))) {
        call->sink.kind = SINK_ANYWHERE;
    }
}

void note_mentions(Arena *arena, const Document *document, PythonScope *scope, Span code, Sink sink,
                   uint32_t since) {
    static const ValueFlow ESCAPES = {{.kind = SINK_ANYWHERE}, .share = SHARE_WHOLE};
    const MentionScan scan = {arena, document, scope, since};
    ValueFlow flows[LIMIT_NESTED_BRACKETS + 1];
    flows[0] = (ValueFlow){sink, .share = SHARE_WHOLE};
    ValueFlow next = ESCAPES;
    TokenKind before = TOKEN_END;
    for (Words words = words_over(document->source, code);
         !words_at(&words, TOKEN_END) && words.depth < LIMIT_NESTED_BRACKETS;) {
        const TokenKind kind = words.token.kind;
        ValueFlow *flow = &flows[words.depth];
        if (flow->is_call)
            follow_arguments(flow, before, words);
        if (kind == TOKEN_NAME && before != TOKEN_DOT) {
            next = scan_name(&scan, &words, before, *flow);
        } else {
            const bool is_trailer = before == TOKEN_NAME || token_closes(before);
            if (token_opens(kind))
                flow[1] = is_trailer           ? next
                          : before == TOKEN_IN ? ESCAPES
                                               : (ValueFlow){flow->sink, .share = SHARE_WRAPPED};
            else if (kind == TOKEN_LAMBDA || kind == TOKEN_WALRUS)
                *flow = ESCAPES;
            next = ESCAPES;
            words_take(&words);
        }
        before = kind;
    }
}

typedef struct {
    Arena *arena;
    const Document *document;
    const Definition *kernel;
    PointerMap seen[2]; // the aliases that have been followed, by whether their items counted
} AliasSearch;

// What stands below a kernel cannot matter, if the kernel is made where it stands.
static uint32_t time_of_kernel(const Definition *kernel, const PythonScope *owner) {
    const PythonScope *scope = kernel->scope;
    while (scope != owner && scope->kind == PYTHON_CLASS)
        scope = scope->parent;
    return scope == owner ? kernel->span.start : UINT32_MAX;
}

static bool is_of(const ObjectMention *mention, const PythonScope *owner, Text name) {
    const PythonScope *scope = mention->scope;
    while (scope && scope != owner &&
           !(scope->kind == PYTHON_FUNCTION && python_scope_binds(scope, name)))
        scope = scope->parent;
    return scope == owner;
}

// The position of the first mention from `offset` on.
static size_t mentions_from(const Mentions *mentions, uint32_t offset) {
    size_t low = 0;
    for (size_t high = mentions->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (mentions->items[middle].span.start < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The name that a mention hands the object on to, and in `scope` whose it is; or the empty text.
static Text receiver_of(const AliasSearch *search, const ObjectMention *mention,
                        const PythonScope **scope) {
    *scope = mention->scope;
    if (mention->sink.kind != SINK_PARAMETER)
        return mention->alias;
    const Text source = search->document->source;
    const Sink sink = mention->sink;
    const OuterName callee =
        document_resolve(search->document, *scope, sink.names.start, text_in(source, sink.names));
    if (callee.kind != OUTER_FUNCTION || !callee.body)
        return (Text){0};
    *scope = callee.body;
    if (sink.keyword.end > 0)
        return python_scope_has_parameter(*scope, text_in(source, sink.keyword))
                   ? text_in(source, sink.keyword)
                   : (Text){0};
    return sink.position < callee.body->parameters.count
               ? callee.body->parameters.items[sink.position]
               : (Text){0};
}

static Span find_change(AliasSearch *search, const PythonScope *owner, Text name, bool is_nested,
                        int depth);

static Span find_among(AliasSearch *search, const Mentions *mentions, const PythonScope *owner,
                       Text name, bool is_nested, int depth) {
    const uint32_t time = time_of_kernel(search->kernel, owner);
    for (size_t i = mentions_from(mentions, owner->span.start);
         i < mentions->count && mentions->items[i].span.start < owner->span.end; i++) {
        const ObjectMention *mention = &mentions->items[i];
        if (mention->since >= time || !is_of(mention, owner, name) ||
            pointer_map_get(&search->seen[is_nested], mention))
            continue;
        const PythonScope *scope = NULL;
        const Text receiver = receiver_of(search, mention, &scope);
        if (!python_scope_binds(scope, receiver) || receiver.length == 0 ||
            depth == LIMIT_NESTED_BLOCKS)
            return mention->span;
        pointer_map_put(search->arena, &search->seen[is_nested], mention, mention);
        const Span change = find_change(search, scope, receiver,
                                        is_nested || mention->share != SHARE_WHOLE, depth + 1);
        if (change.end > 0)
            return change;
    }
    return (Span){0};
}

static Span find_change(AliasSearch *search, const PythonScope *owner, Text name, bool is_nested,
                        int depth) {
    const NameMentions *mentions = text_map_get(&search->document->scope->mentions, name);
    if (!mentions)
        return (Span){0};
    const Span change = find_among(search, &mentions->of_whole, owner, name, is_nested, depth);
    return change.end == 0 && is_nested
               ? find_among(search, &mentions->of_items, owner, name, is_nested, depth)
               : change;
}

Span first_change(Arena *arena, const Document *document, const PythonScope *owner, Text name,
                  bool is_nested, const Definition *kernel) {
    AliasSearch search = {.arena = arena, .document = document, .kernel = kernel};
    return find_change(&search, owner, name, is_nested, 0);
}
