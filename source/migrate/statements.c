// What changes by its place in a kernel: the decorator, assignments, and the scopes that became
// statements. Up to 0.24 `x = e` binds a value, and since then it makes a mutable scalar, so a
// binding now needs T.let. But `x = e` also names buffers, axes and sizes, which must stay as they
// are. The two are told apart by the form of `e`, with the help of the IR where the kernel reads.
// What remains in doubt, such as the call of a helper, is left: if it is a number, it becomes a
// scalar that nothing changes.
#include <inttypes.h>

#include "ir/support/lines.h"
#include "parser/document/words.h"
#include "parser/syntax/operands.h"
#include "source/migrate/allocations.h"

static const char ONCE_SCOPES[] = "Assert LetStmt allocate decl_buffer ";

static bool note_binding(Visitor *visitor, const Stmt *stmt) {
    KernelWalk *walk = (KernelWalk *)visitor;
    if (stmt->kind == STMT_BIND)
        pointer_map_put(walk->arena, &walk->bindings, walk->source.bytes + stmt->span.start, stmt);
    return true;
}

static bool note_bound(Visitor *visitor, const Expr *expr) {
    KernelWalk *walk = (KernelWalk *)visitor;
    if (expr_kind_is_comparison(expr->kind) && expr_is_constant(expr->binary.right))
        pointer_map_put(walk->arena, &walk->bounds, walk->source.bytes + expr->span.end,
                        expr->binary.right);
    return true;
}

static Text let_annotation(const KernelWalk *walk) {
    return arena_format(walk->edits->arena, ": %.*s.let", TEXT_ARGS(walk->migration->alias));
}

// Since 0.26 `b < 3` widens a narrow b, where it used to narrow the 3.
static void keep_dtype_of_bound(KernelWalk *walk, const Syntax *ordering) {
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

// The lanes of 0:4 or of i:i + 4, or 0 if they are not so plain.
static uint64_t lanes_of_slice(Text source, const Syntax *slice) {
    const Syntax *start = slice->slice.start;
    const Syntax *stop = slice->slice.stop;
    if (!start || !stop || slice->slice.step || start->parenthesized || stop->parenthesized)
        return 0;
    if (start->kind == SYNTAX_INTEGER && stop->kind == SYNTAX_INTEGER)
        return stop->integer > start->integer ? stop->integer - start->integer : 0;
    const bool is_sum =
        stop->kind == SYNTAX_BINARY &&
        stop->operation.operator== OPERATOR_ADD &&
        stop->operation.right->kind == SYNTAX_INTEGER && !stop->operation.right->parenthesized &&
        text_equal(text_in(source, stop->operation.left->span), text_in(source, start->span));
    return is_sum ? stop->operation.right->integer : 0;
}

// A slice that stands alone as a value was a vector, and is now a region.
static void migrate_vector(KernelWalk *walk, const Syntax *value) {
    if (value->kind != SYNTAX_SUBSCRIPT ||
        release_has(walk->migration->to, FEATURE_SLICES_AS_VALUES) ||
        local_sort_of(walk, value) != SORT_VALUE)
        return;
    const Syntax *index = value->subscript.index;
    const Syntax *last = index->kind == SYNTAX_TUPLE ? index->items.last : index;
    const uint64_t lanes =
        last && last->kind == SYNTAX_SLICE ? lanes_of_slice(walk->source, last) : 0;
    if (lanes < 2)
        return;
    Arena *arena = walk->edits->arena;
    edit_insert(walk->edits, last->span.start,
                arena_format(arena, "%.*s.Ramp(", TEXT_ARGS(walk->migration->alias)));
    edit_replace(walk->edits, (Span){last->slice.start->span.end, last->span.end},
                 arena_format(arena, ", 1, %" PRIu64 ")", lanes));
}

// The value beside a reducer means nothing, and was a null pointer, which 0.26 does not take.
static void migrate_reduce_scope(KernelWalk *walk, const Syntax *attr) {
    const SyntaxList arguments = attr->call.arguments;
    const Syntax *key = arguments.count == 3 ? arguments.first->next : NULL;
    if (!key || key->kind != SYNTAX_STRING || !text_is(key->text, "reduce_scope") ||
        !is_call_of(walk, arguments.last, "reinterpret ") ||
        release_has(walk->migration->to, FEATURE_POINTER_ATTRIBUTES))
        return;
    edit_replace(walk->edits, arguments.last->span, TEXT("0"));
    walk->is_incomparable = true;
}

static void migrate_expression(void *state, const Syntax *syntax) {
    KernelWalk *walk = state;
    const LocalName *local = local_of(walk, syntax);
    if (local && local->respelling.length > 0)
        edit_replace(walk->edits, syntax->span, local->respelling);
    if (syntax->kind == SYNTAX_BINARY || syntax->kind == SYNTAX_CHAIN)
        keep_dtype_of_bound(walk, syntax);
    if (is_call_of(walk, syntax, "attr "))
        migrate_reduce_scope(walk, syntax);
    if (is_call_of(walk, syntax, "call_* reinterpret "))
        for (const Syntax *argument = syntax->call.arguments.first; argument;
             argument = argument->next)
            migrate_vector(walk, argument);
    syntax_each_operand(syntax, migrate_expression, walk);
}

// a, b = x, y would make two scalars, and there is no T.let for a tuple. So it becomes a line for
// each.
static bool split_bindings(KernelWalk *walk, const Syntax *statement) {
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
            local_sort_of(walk, value) != SORT_VALUE)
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

static void migrate_binding(KernelWalk *walk, const Syntax *statement, Sort sort) {
    const Syntax *target = statement->assign.target;
    const Syntax *annotation = statement->assign.annotation;
    const LocalName *earlier = local_of(walk, target);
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

static void migrate_assignment(KernelWalk *walk, const Syntax *statement) {
    const Syntax *target = statement->assign.target;
    const Syntax *value = statement->assign.value;
    if (!value)
        return;
    if (target->kind == SYNTAX_SUBSCRIPT || statement->assign.annotation ||
        gains(walk->migration, FEATURE_LET))
        migrate_vector(walk, value);
    migrate_expression(walk, value);
    if (is_call_of(walk, value, "allocate ")) {
        migrate_allocation(walk, statement, target, value);
        return;
    }
    migrate_alias(walk, value);
    Sort sort = local_sort_of(walk, value);
    const bool binds = pointer_map_get(&walk->bindings, walk->source.bytes + statement->span.start);
    if (sort == SORT_UNKNOWN && (binds || statement->assign.annotation))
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
    declare_local(walk, target, sort);
}

// `x += e` of a name bound a new x.
static void migrate_augmented(KernelWalk *walk, const Syntax *statement) {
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
    declare_local(walk, target, SORT_VALUE);
}

// T.ret(x), alone or in T.evaluate, is `return x`.
static void migrate_return(KernelWalk *walk, const Syntax *statement) {
    const Syntax *call = statement->value;
    if (is_call_of(walk, call, "evaluate "))
        call = call->call.arguments.first;
    if (!is_call_of(walk, call, "ret ") || !call->call.arguments.first ||
        !gains(walk->migration, FEATURE_LET))
        return;
    Words words =
        words_over(walk->source, (Span){call->call.callee->span.end + 1, call->span.end - 1});
    const Span value = words_skip_to(&words, TOKEN_COMMA);
    const bool is_one_line = line_start(walk->source, value.end) <= value.start;
    edit_replace(walk->edits, (Span){statement->span.start, value.start},
                 is_one_line ? TEXT("return ") : TEXT("return ("));
    edit_replace(walk->edits, (Span){value.end, statement->span.end},
                 is_one_line ? TEXT("") : TEXT(")"));
}

static void migrate_statements(KernelWalk *walk, const Syntax *first);

static void migrate_scope(KernelWalk *walk, const Syntax *target, Sort sort, const Syntax *body) {
    const LocalName *outermost = walk->latest;
    walk->depth++;
    declare_local(walk, target, sort);
    migrate_statements(walk, body);
    walk->depth--;
    for (; walk->latest != outermost; walk->latest = walk->latest->previous)
        text_map_put(walk->arena, &walk->locals, walk->latest->name, walk->latest->shadowed);
}

// Removes these columns from each line on which a token or a comment comes first.
static void dedent(KernelWalk *walk, Span lines, Span columns) {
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
static void flatten_scope(KernelWalk *walk, const Syntax *with) {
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
    if (is_call_of(walk, call, "allocate "))
        migrate_allocation(walk, with, target, call);
    else
        declare_local(walk, target, local_sort_of(walk, call));
    walk->dedent += columns.end - columns.start;
    migrate_statements(walk, with->loop.body);
    walk->dedent -= columns.end - columns.start;
}

static void migrate_function(KernelWalk *walk, const SyntaxFunction *function, bool is_kernel) {
    for (const Syntax *formal = function->parameters.first; formal; formal = formal->next) {
        const Syntax *annotation = formal->parameter.annotation;
        const bool has_brackets = annotation && annotation->kind == SYNTAX_SUBSCRIPT &&
                                  text_is(script_name(walk, annotation->subscript.value), "Buffer");
        const bool is_buffer = has_brackets || is_call_of(walk, annotation, "Buffer ");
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

static void migrate_statement(KernelWalk *walk, const Syntax *statement) {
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
        if (kind == SYNTAX_WITH && is_call_of(walk, statement->loop.source, ONCE_SCOPES) &&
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

static void migrate_statements(KernelWalk *walk, const Syntax *first) {
    for (const Syntax *statement = first; statement; statement = statement->next)
        migrate_statement(walk, statement);
}

static void add_flag(KernelWalk *walk, const Syntax *decorator, const char *flag) {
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

static KernelWalk new_walk(Migration *migration) {
    return (KernelWalk){.visitor = {.expr = note_bound, .stmt = note_binding},
                        .migration = migration,
                        .edits = &migration->edits,
                        .arena = &migration->reader->context.arena,
                        .source = migration->source};
}

void migrate_kernel(Migration *migration, const Definition *kernel, const Function *function) {
    const SyntaxFunction *syntax = parse(migration, kernel->span);
    if (!syntax)
        return;
    KernelWalk walk = new_walk(migration);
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
    if (walk.is_incomparable)
        pointer_map_put(migration->edits.arena, &migration->incomparable, kernel, kernel);
}

void migrate_macro(Migration *migration, Span span) {
    const SyntaxFunction *syntax = parse(migration, span);
    KernelWalk walk = new_walk(migration);
    if (syntax)
        migrate_function(&walk, syntax, false);
}
