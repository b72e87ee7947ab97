// What changes by its place in a kernel: the decorator, assignments, and the scopes that became
// statements. Up to 0.24 `x = e` binds a value, and since then it makes a mutable scalar, so a
// binding now needs T.let. But `x = e` also names buffers, axes and sizes, which must stay as they
// are. The two are told apart by the form of `e`, with the help of the IR where the kernel reads.
// What remains in doubt, such as the call of a helper, is left: if it is a number, it becomes a
// scalar that nothing changes.
#include "ir/support/lines.h"
#include "ir/support/map.h"
#include "ir/visit.h"
#include "parser/document/words.h"
#include "parser/syntax/operands.h"
#include "source/migrate/migration.h"

// What an expression, or a name, stands for.
typedef enum {
    SORT_UNKNOWN,
    SORT_VALUE,    // to name it is to bind it
    SORT_VARIABLE, // a new one, which is a value once it has its name
    SORT_BUFFER,
    SORT_OTHER, // known at compile time, such as a tuple
} Sort;

typedef struct Local Local;

struct Local {
    Text name;
    Sort sort;
    size_t depth;
    Text respelling; // of a pointer that T.allocate gave: A.data
    Local *shadowed, *previous;
};

typedef struct {
    Visitor visitor;
    Migration *migration;
    Edits *edits;
    Arena *arena;
    Text source;
    TextMap locals;
    Local *latest;
    size_t depth;
    size_t dedent; // how far the statements at hand are moved to the left

    // From the IR, by their places in the source: the bindings, and the constants on the right of
    // orderings.
    PointerMap bindings, bounds;
} Walk;

static const char BUFFER_MAKERS[] =
    "Buffer alloc_buffer buffer_decl decl_buffer match_buffer sblock_alloc_buffer ";
static const char VARIABLE_MAKERS[] =
    "LetStmt SizeVar Var axis.* bind buffer_var env_thread handle iter_var launch_thread ptr var ";
static const char OTHER_MAKERS[] = "Range allocate comm_reducer index_map meta_var target ";
static const char ONCE_SCOPES[] = "Assert LetStmt allocate decl_buffer ";

static bool note_binding(Visitor *visitor, const Stmt *stmt) {
    Walk *walk = (Walk *)visitor;
    if (stmt->kind == STMT_BIND)
        pointer_map_put(walk->arena, &walk->bindings, walk->source.bytes + stmt->span.start, stmt);
    return true;
}

static bool note_bound(Visitor *visitor, const Expr *expr) {
    Walk *walk = (Walk *)visitor;
    if (expr_kind_is_comparison(expr->kind) && expr_is_constant(expr->binary.right))
        pointer_map_put(walk->arena, &walk->bounds, walk->source.bytes + expr->span.end,
                        expr->binary.right);
    return true;
}

static Local *local_of(const Walk *walk, const Syntax *name) {
    return name->kind == SYNTAX_NAME ? text_map_get(&walk->locals, name->text) : NULL;
}

static Local *declare_name(Walk *walk, Text name, Sort sort) {
    Local *local = ARENA_NEW(walk->arena, Local);
    *local = (Local){.name = name,
                     .sort = sort == SORT_VARIABLE ? SORT_VALUE : sort,
                     .depth = walk->depth,
                     .shadowed = text_map_get(&walk->locals, name),
                     .previous = walk->latest};
    text_map_put(walk->arena, &walk->locals, name, local);
    return walk->latest = local;
}

static void declare(Walk *walk, const Syntax *target, Sort sort) {
    if (target && target->kind == SYNTAX_NAME)
        declare_name(walk, target->text, sort);
    else if (target && (target->kind == SYNTAX_TUPLE || target->kind == SYNTAX_LIST))
        for (const Syntax *part = target->items.first; part; part = part->next)
            declare(walk, part, sort);
}

// "axis.remap" for T.axis.remap, or the empty text for what is not in T.
static Text script_name(const Walk *walk, const Syntax *path) {
    if (path->kind != SYNTAX_ATTRIBUTE)
        return TEXT("");
    const Syntax *owner = path->named.value;
    if (owner->kind == SYNTAX_NAME)
        return text_equal(owner->text, walk->migration->alias) ? path->named.name : TEXT("");
    const Text outer = script_name(walk, owner);
    return outer.length > 0 ? arena_format(walk->arena, "%.*s.%.*s", TEXT_ARGS(outer),
                                           TEXT_ARGS(path->named.name))
                            : outer;
}

static bool calls(const Walk *walk, const Syntax *syntax, const char *names) {
    return syntax && syntax->kind == SYNTAX_CALL &&
           text_is_among(script_name(walk, syntax->call.callee), names);
}

static Sort sort_of_call(const Walk *walk, const Syntax *call) {
    const Syntax *callee = call->call.callee;
    const Text name = script_name(walk, callee);
    if (name.length == 0)
        return callee->kind == SYNTAX_ATTRIBUTE && text_is(callee->named.name, "astype")
                   ? SORT_VALUE
                   : SORT_UNKNOWN;
    const Syntax *first = call->call.arguments.first;
    DType dtype;
    if (text_is_among(name, VARIABLE_MAKERS) ||
        (dtype_parse(name, &dtype) && (!first || first->kind == SYNTAX_KEYWORD)))
        return SORT_VARIABLE;
    if (text_is_among(name, BUFFER_MAKERS))
        return SORT_BUFFER;
    return text_is_among(name, OTHER_MAKERS) ? SORT_OTHER : SORT_VALUE;
}

static Sort sort_of(const Walk *walk, const Syntax *value) {
    const SyntaxKind kind = value->kind;
    if (kind == SYNTAX_INTEGER || kind == SYNTAX_FLOAT || kind == SYNTAX_TRUE ||
        kind == SYNTAX_FALSE || kind == SYNTAX_UNARY || kind == SYNTAX_CHAIN)
        return SORT_VALUE;
    if (kind == SYNTAX_TUPLE || kind == SYNTAX_LIST || kind == SYNTAX_COMPREHENSION ||
        kind == SYNTAX_STRING)
        return SORT_OTHER;
    if (kind == SYNTAX_BINARY) {
        const Syntax *left = value->operation.left;
        const Syntax *right = value->operation.right;
        const bool joins = left->kind == SYNTAX_TUPLE || left->kind == SYNTAX_LIST ||
                           right->kind == SYNTAX_TUPLE || right->kind == SYNTAX_LIST;
        return joins ? SORT_OTHER : SORT_VALUE;
    }
    if (kind == SYNTAX_CONDITIONAL) {
        const Sort sort = sort_of(walk, value->conditional.if_true);
        return sort == SORT_UNKNOWN ? sort_of(walk, value->conditional.if_false) : sort;
    }
    if (kind == SYNTAX_CALL)
        return sort_of_call(walk, value);
    const Local *local = local_of(walk, kind == SYNTAX_SUBSCRIPT ? value->subscript.value : value);
    if (kind == SYNTAX_SUBSCRIPT)
        return local && local->sort == SORT_BUFFER ? SORT_VALUE : SORT_UNKNOWN;
    return local && local->sort != SORT_OTHER ? local->sort : SORT_UNKNOWN;
}

static Span span_of_member(const Syntax *attribute) {
    return (Span){attribute->span.end - (uint32_t)attribute->named.name.length,
                  attribute->span.end};
}

static void rename_callee(Walk *walk, const Syntax *call, const char *name) {
    edit_replace(walk->edits, span_of_member(call->call.callee), text_of(name));
}

static Text let_annotation(const Walk *walk) {
    return arena_format(walk->edits->arena, ": %.*s.let", TEXT_ARGS(walk->migration->alias));
}

// Since 0.26 `b < 3` widens a narrow b, where it used to narrow the 3.
static void keep_dtype_of_bound(Walk *walk, const Syntax *ordering) {
    const Operator operation = ordering->operation.operator;
    const Syntax *bound = ordering->operation.right;
    const Syntax *number = bound->kind == SYNTAX_UNARY ? bound->operation.left : bound;
    const Expr *constant = pointer_map_get(&walk->bounds, walk->source.bytes + ordering->span.end);
    if (!constant || constant->dtype.bits >= 32 || number->kind == SYNTAX_CALL ||
        !gains(walk->migration, FEATURE_LET) || operation == OPERATOR_EQ ||
        operation == OPERATOR_NE)
        return;
    edit_insert(walk->edits, bound->span.start,
                arena_format(walk->edits->arena, "%.*s.%s(", TEXT_ARGS(walk->migration->alias),
                             dtype_name(constant->dtype).text));
    edit_insert(walk->edits, bound->span.end, TEXT(")"));
}

static void migrate_expression(void *state, const Syntax *syntax) {
    Walk *walk = state;
    const Local *local = local_of(walk, syntax);
    if (local && local->respelling.length > 0)
        edit_replace(walk->edits, syntax->span, local->respelling);
    if (syntax->kind == SYNTAX_BINARY || syntax->kind == SYNTAX_CHAIN)
        keep_dtype_of_bound(walk, syntax);
    syntax_each_operand(syntax, migrate_expression, walk);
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
static bool merge_allocation(Walk *walk, const Syntax *statement, const Syntax *pointer,
                             const Syntax *allocation) {
    const Syntax *next = statement->next;
    if (statement->kind != SYNTAX_ASSIGN || !next || next->kind != SYNTAX_ASSIGN ||
        next->assign.target->kind != SYNTAX_NAME ||
        !calls(walk, next->assign.value, "Buffer buffer_decl decl_buffer ") ||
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
static void migrate_allocation(Walk *walk, const Syntax *statement, const Syntax *pointer,
                               const Syntax *allocation) {
    if (!pointer || pointer->kind != SYNTAX_NAME || argument_of(allocation, 3, "condition")) {
        block_migration(walk->migration, allocation->span, "this T.allocate has no new spelling");
        return;
    }
    if (merge_allocation(walk, statement, pointer, allocation))
        return;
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

// A, b = x, y would make two scalars, and there is no T.let for a tuple. So it becomes a line for
// each.
static bool split_bindings(Walk *walk, const Syntax *statement) {
    const Syntax *targets = statement->assign.target;
    const Syntax *values = statement->assign.value;
    const Text before =
        text_in(walk->source,
                (Span){line_start(walk->source, statement->span.start), statement->span.start});
    if (values->kind != SYNTAX_TUPLE || values->parenthesized ||
        values->items.count != targets->items.count || trimmed(before).length > 0)
        return false;
    const Syntax *value = values->items.first;
    for (const Syntax *target = targets->items.first; target;
         target = target->next, value = value->next)
        if (target->kind != SYNTAX_NAME || local_of(walk, target) ||
            sort_of(walk, value) != SORT_VALUE)
            return false;
    Words words = words_over(walk->source, statement->span);
    words_skip_to(&words, TOKEN_ASSIGN);
    Span gap = {statement->span.start, 0};
    Text opening = TEXT("");
    for (const Syntax *target = targets->items.first; target; target = target->next) {
        words_take(&words);
        gap.end = words.token.span.start;
        edit_replace(walk->edits, gap,
                     arena_format(walk->edits->arena, "%.*s%.*s%.*s = ", TEXT_ARGS(opening),
                                  TEXT_ARGS(target->text), TEXT_ARGS(let_annotation(walk))));
        gap.start = words_skip_to(&words, TOKEN_COMMA).end;
        opening =
            arena_format(walk->edits->arena, "%.*s%.*s", TEXT_ARGS(first_line_ending(walk->source)),
                         TEXT_ARGS(text_after(before, walk->dedent)));
    }
    edit_delete(walk->edits, (Span){gap.start, statement->span.end});
    return true;
}

static void migrate_binding(Walk *walk, const Syntax *statement, Sort sort) {
    const Syntax *target = statement->assign.target;
    const Syntax *annotation = statement->assign.annotation;
    const Local *earlier = local_of(walk, target);
    if (sort == SORT_VALUE && annotation) {
        edit_insert(
            walk->edits, annotation->span.start,
            arena_format(walk->edits->arena, "%.*s.let[", TEXT_ARGS(walk->migration->alias)));
        edit_insert(walk->edits, annotation->span.end, TEXT("]"));
    } else if (sort == SORT_VALUE) {
        edit_insert(walk->edits, target->span.end, let_annotation(walk));
    } else if (sort == SORT_UNKNOWN && earlier && earlier->sort == SORT_UNKNOWN &&
               earlier->depth < walk->depth) {
        block_migration(
            walk->migration, target->span,
            "this makes a new name, and might now change the outer one; give it another name");
    }
}

static void migrate_assignment(Walk *walk, const Syntax *statement) {
    const Syntax *target = statement->assign.target;
    const Syntax *value = statement->assign.value;
    if (!value)
        return;
    migrate_expression(walk, value);
    if (calls(walk, value, "allocate ")) {
        migrate_allocation(walk, statement, target, value);
        return;
    }
    if (calls(walk, value, "Buffer buffer_decl ") && argument_of(value, 2, "data"))
        rename_callee(walk, value, "decl_buffer");
    Sort sort = sort_of(walk, value);
    const bool binds = pointer_map_get(&walk->bindings, walk->source.bytes + statement->span.start);
    if ((sort == SORT_UNKNOWN && (binds || statement->assign.annotation)))
        sort = SORT_VALUE;
    const bool needs_let = gains(walk->migration, FEATURE_LET);
    if (target->kind == SYNTAX_NAME && needs_let)
        migrate_binding(walk, statement, sort);
    else if (target->kind == SYNTAX_TUPLE)
        sort = (needs_let && split_bindings(walk, statement)) || sort == SORT_VARIABLE
                   ? SORT_VALUE
                   : SORT_UNKNOWN;
    else if (target->kind == SYNTAX_SUBSCRIPT)
        migrate_expression(walk, target);
    if (target->kind == SYNTAX_SUBSCRIPT && local_of(walk, target->subscript.value))
        local_of(walk, target->subscript.value)->sort = SORT_BUFFER;
    declare(walk, target, sort);
}

// `x += e` of a name bound a new x.
static void migrate_augmented(Walk *walk, const Syntax *statement) {
    const Syntax *target = statement->operation.left;
    const Syntax *value = statement->operation.right;
    migrate_expression(walk, target);
    if (target->kind == SYNTAX_NAME && gains(walk->migration, FEATURE_LET)) {
        Words words = words_over(walk->source, (Span){target->span.end, statement->span.end});
        words_take(&words);
        const bool is_loose = !value->parenthesized &&
                              (value->kind == SYNTAX_BINARY || value->kind == SYNTAX_CHAIN ||
                               value->kind == SYNTAX_CONDITIONAL || value->kind == SYNTAX_UNARY);
        edit_replace(walk->edits, (Span){target->span.end, words.token.span.start},
                     arena_format(walk->edits->arena, "%.*s = %.*s %s %s",
                                  TEXT_ARGS(let_annotation(walk)), TEXT_ARGS(target->text),
                                  operator_spelling(statement->operation.operator),
                                  is_loose ? "(" : ""));
        if (is_loose)
            edit_insert(walk->edits, statement->span.end, TEXT(")"));
    }
    migrate_expression(walk, value);
    declare(walk, target, SORT_VALUE);
}

// T.ret(x), alone or in T.evaluate, is `return (x)` without the parentheses that it can spare.
static void migrate_return(Walk *walk, const Syntax *statement) {
    const Syntax *call = statement->value;
    if (calls(walk, call, "evaluate "))
        call = call->call.arguments.first;
    if (!calls(walk, call, "ret ") || call->call.arguments.count != 1 ||
        !gains(walk->migration, FEATURE_LET))
        return;
    Span value = {call->call.callee->span.end, call->span.end};
    if (line_start(walk->source, value.end) <= value.start)
        value = (Span){value.start + 1, value.end - 1};
    edit_replace(walk->edits, (Span){statement->span.start, value.start}, TEXT("return "));
    edit_delete(walk->edits, (Span){value.end, statement->span.end});
}

static void migrate_statements(Walk *walk, const Syntax *first);

static void migrate_scope(Walk *walk, const Syntax *target, Sort sort, const Syntax *body) {
    const Local *outermost = walk->latest;
    walk->depth++;
    declare(walk, target, sort);
    migrate_statements(walk, body);
    walk->depth--;
    for (; walk->latest != outermost; walk->latest = walk->latest->previous)
        text_map_put(walk->arena, &walk->locals, walk->latest->name, walk->latest->shadowed);
}

// Removes these columns from each line on which a token or a comment comes first.
static void dedent(Walk *walk, Span lines, Span columns) {
    Scanner scanner = scanner_over(walk->source, lines);
    for (Token token = scan_token(&scanner); token.kind != TOKEN_END;
         token = scan_token(&scanner)) {
        const uint32_t start = line_start(walk->source, token.span.start);
        if (token.kind != TOKEN_NEWLINE && token.span.start - start >= columns.end &&
            indentation_of(text_after(walk->source, start)).length == token.span.start - start)
            edit_delete(walk->edits, (Span){start + columns.start, start + columns.end});
    }
}

// `with T.LetStmt(v) as x:` and its kin now hold to the end of the body that they stand in.
static void flatten_scope(Walk *walk, const Syntax *with) {
    const Text source = walk->source;
    const Syntax *call = with->loop.source;
    const Syntax *target = with->loop.target;
    Words words = words_over(source, (Span){call->span.end, with->span.end});
    words_skip_to(&words, TOKEN_COLON);
    const uint32_t colon = words_take(&words).span.end;
    const uint32_t body = next_line_start(source, colon);
    const uint32_t first = with->loop.body->span.start;
    if (first < body ||
        (target && (target->kind != SYNTAX_NAME || (local_of(walk, target) && with->next)))) {
        block_migration(walk->migration, call->span,
                        "this scope is now a statement, and its body cannot simply follow it");
        return;
    }
    edit_replace(walk->edits, (Span){with->span.start, call->span.start},
                 target ? arena_format(walk->edits->arena, "%.*s = ", TEXT_ARGS(target->text))
                        : TEXT(""));
    edit_delete(walk->edits, (Span){call->span.end, colon});
    const Span columns = {with->span.start - line_start(source, with->span.start),
                          first - line_start(source, first)};
    dedent(walk, (Span){body, with->span.end}, columns);
    if (calls(walk, call, "allocate "))
        migrate_allocation(walk, with, target, call);
    else
        declare(walk, target, sort_of(walk, call));
    walk->dedent += columns.end - columns.start;
    migrate_statements(walk, with->loop.body);
    walk->dedent -= columns.end - columns.start;
}

static void migrate_function(Walk *walk, const SyntaxFunction *function, bool is_kernel) {
    for (const Syntax *formal = function->parameters.first; formal; formal = formal->next) {
        const Syntax *annotation = formal->parameter.annotation;
        const bool has_brackets = annotation && annotation->kind == SYNTAX_SUBSCRIPT &&
                                  text_is(script_name(walk, annotation->subscript.value), "Buffer");
        const bool is_buffer = has_brackets || calls(walk, annotation, "Buffer ");
        declare_name(walk, formal->parameter.name,
                     is_buffer ? SORT_BUFFER
                     : is_kernel && annotation && annotation->kind == SYNTAX_ATTRIBUTE
                         ? SORT_VALUE
                         : SORT_OTHER);
        if (has_brackets) {
            const uint32_t opening = annotation->subscript.value->span.end;
            edit_replace(walk->edits, (Span){opening, opening + 1}, TEXT("("));
            edit_replace(walk->edits, (Span){annotation->span.end - 1, annotation->span.end},
                         TEXT(")"));
        }
    }
    migrate_scope(walk, NULL, SORT_UNKNOWN, function->body.first);
}

static void migrate_statement(Walk *walk, const Syntax *statement) {
    const SyntaxKind kind = statement->kind;
    if (kind == SYNTAX_ASSIGN) {
        migrate_assignment(walk, statement);
    } else if (kind == SYNTAX_AUGMENTED) {
        migrate_augmented(walk, statement);
    } else if (kind == SYNTAX_IF || kind == SYNTAX_WHILE) {
        migrate_expression(walk, statement->branch.condition);
        migrate_scope(walk, NULL, SORT_UNKNOWN, statement->branch.then_body);
        migrate_scope(walk, NULL, SORT_UNKNOWN, statement->branch.else_body);
    } else if (kind == SYNTAX_FOR || kind == SYNTAX_WITH) {
        migrate_expression(walk, statement->loop.source);
        if (kind == SYNTAX_WITH && calls(walk, statement->loop.source, ONCE_SCOPES) &&
            gains(walk->migration, FEATURE_SBLOCK))
            flatten_scope(walk, statement);
        else
            migrate_scope(walk, statement->loop.target, SORT_VALUE, statement->loop.body);
    } else if (kind == SYNTAX_FUNCTION) {
        migrate_function(walk, statement->function, false);
    } else {
        if (kind == SYNTAX_EXPRESSION)
            migrate_return(walk, statement);
        syntax_each_operand(statement, migrate_expression, walk);
    }
}

static void migrate_statements(Walk *walk, const Syntax *first) {
    for (const Syntax *statement = first; statement; statement = statement->next)
        migrate_statement(walk, statement);
}

static void add_flag(Walk *walk, const Syntax *decorator, const char *flag) {
    const Syntax *last = decorator->kind == SYNTAX_CALL ? decorator->call.arguments.last : NULL;
    const uint32_t end =
        last ? last->span.end : decorator->span.end - (decorator->kind == SYNTAX_CALL);
    const bool is_bare = decorator->kind != SYNTAX_CALL;
    edit_insert(walk->edits, end,
                arena_format(walk->edits->arena, "%s%s%s",
                             last      ? ", "
                             : is_bare ? "("
                                       : "",
                             flag, is_bare ? ")" : ""));
}

// Returns NULL, and blocks the migration, if the text is not Python.
static const SyntaxFunction *parse(Migration *migration, Span span) {
    Reader *reader = migration->reader;
    const ReportMark mark = reader_mark(reader);
    const Syntax *syntax = syntax_parse_function(&reader->context, migration->source, span, NULL);
    const Diagnostic *error = reader_error_since(reader, mark);
    const Diagnostic copy = error ? *error : (Diagnostic){0};
    const char *why =
        error ? arena_text(migration->edits.arena, text_of(copy.message)).bytes : NULL;
    reader_retract(reader, mark);
    if (why)
        block_migration(migration, copy.span, why);
    return syntax && !why ? syntax->function : NULL;
}

static Walk new_walk(Migration *migration) {
    return (Walk){.visitor = {.expr = note_bound, .stmt = note_binding},
                  .migration = migration,
                  .edits = &migration->edits,
                  .arena = &migration->reader->context.arena,
                  .source = migration->source};
}

void migrate_kernel(Migration *migration, const Definition *kernel, const Function *function) {
    const SyntaxFunction *syntax = parse(migration, kernel->span);
    if (!syntax)
        return;
    Walk walk = new_walk(migration);
    if (function)
        visit_function(&walk.visitor, function);

    // Up to 0.11 a function had a global symbol only if it asked for one.
    const bool is_private = kernel->dialect == DIALECT_0_11 &&
                            !find_text(text_in(walk.source, kernel->span), "global_symbol");
    if (gains(migration, FEATURE_S_TIR_FLAG))
        add_flag(&walk, syntax->decorators.last,
                 is_private ? "private=True, s_tir=True" : "s_tir=True");
    else if (is_private)
        add_flag(&walk, syntax->decorators.last, "private=True");
    migrate_function(&walk, syntax, true);
}

void migrate_macro(Migration *migration, Span span) {
    const SyntaxFunction *syntax = parse(migration, span);
    Walk walk = new_walk(migration);
    if (syntax)
        migrate_function(&walk, syntax, false);
}
