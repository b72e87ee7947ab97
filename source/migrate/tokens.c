// Names and strings that have a new spelling wherever they stand. This pass sees only tokens, and
// so reaches the helpers round the kernels too, such as one that returns a T.alloc_buffer.
#include "ir/support/lines.h"
#include "parser/document/words.h"
#include "source/migrate/migration.h"

static const struct {
    const char *old, *fresh;
    Feature feature; // that brought the new name
} NAMES[] = {
    {"LetStmt", "bind", FEATURE_SBLOCK},
    {"SizeVar", "Var", FEATURE_LET},
    {"alloc_buffer", "sblock_alloc_buffer", FEATURE_SBLOCK},
    {"block", "sblock", FEATURE_SBLOCK},
    {"block_attr", "sblock_attr", FEATURE_SBLOCK},
};

static const struct {
    const char *name;
    Feature feature; // without which there is no such keyword
} KEYWORDS[] = {
    {"axis_separators", FEATURE_AXIS_SEPARATORS},
    {"buffer_type", FEATURE_BROADCASTING_BUFFERS},
    {"predicate", FEATURE_PREDICATES},
};

static const char WITHOUT_SUCCESSOR[] = "allocate_const let prefetch preflattened_buffer realize ";

// Outside a kernel, a string that starts with "tir." may be the name of anything.
static const char FUNCTION_ATTRIBUTES[] = "tir.is_entry_func tir.is_global_func tir.is_host_func "
                                          "tir.is_scheduled tir.kernel_launch_params tir.noalias ";

static const char MOVED_TO_S_TIR[] = "Schedule* StmtSRef TensorIntrin schedule tensor_intrin ";

static const char GONE_FROM_TIR[] =
    "Allocate* Block* Call MatchBufferRegion PrimExpr ProducerLoad PyStmt* Schedule* SizeVar "
    "StmtSRef "
    "StringImm TensorIntrin add generic ir_builder multiply schedule stmt_functor subtract ";

static Text text_of_token(const Migration *migration, Token token) {
    return text_in(migration->source, token.span);
}

static void block_for_name(Migration *migration, Span span, const char *space) {
    Arena *arena = migration->edits.arena;
    block_migration(migration, span,
                    arena_format(arena, "TVM %s has no %s%.*s", dialect_name(migration->to), space,
                                 TEXT_ARGS(text_in(migration->source, span)))
                        .bytes);
}

static void migrate_operation(Migration *migration, Token token) {
    const Text old = text_of_token(migration, token);
    const char *canonical = release_op_named(migration->from, old);
    const Text name = canonical ? text_of(release_op(migration->to, canonical).name) : old;
    if (release_lacks_op(migration->to, name) || text_is_among(old, WITHOUT_SUCCESSOR))
        block_for_name(migration, token.span, "T.");
    else if (!text_equal(name, old))
        edit_replace(&migration->edits, token.span, name);
}

// What follows `T.`.
static void migrate_script_name(Migration *migration, Words *words) {
    const Token token = words_take(words);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (text_is(text_of_token(migration, token), NAMES[i].old) &&
            gains(migration, NAMES[i].feature))
            edit_replace(&migration->edits, token.span, text_of(NAMES[i].fresh));
    if (words_at(words, TOKEN_OPEN_ROUND))
        migrate_operation(migration, token);
}

static void migrate_string(Migration *migration, Token token, bool is_kernel) {
    const Span inside = {token.span.start + 1, token.span.end - 1};
    if (inside.start >= inside.end)
        return;
    const Text text = text_in(migration->source, inside);
    const bool is_key =
        is_kernel ? text_starts_with(text, "tir.") : text_is_among(text, FUNCTION_ATTRIBUTES);
    DType dtype;
    if (is_key && gains(migration, FEATURE_TIRX))
        edit_insert(&migration->edits, inside.start + (uint32_t)strlen("tir"), TEXT("x"));
    else if (find_text(text, "_float") && dtype_parse(text, &dtype))
        edit_replace(&migration->edits, inside,
                     arena_text(migration->edits.arena, text_of(dtype_name(dtype).text)));
}

// `before` is the token before the keyword.
static void migrate_keyword(Migration *migration, Words *words, Token before, Token keyword) {
    const Text name = text_of_token(migration, keyword);
    for (size_t i = 0; i < COUNT_OF(KEYWORDS); i++)
        if (text_is(name, KEYWORDS[i].name) && !release_has(migration->to, KEYWORDS[i].feature))
            block_for_name(migration, keyword.span, "argument ");
    if (!text_is(name, "is_size_var") || !gains(migration, FEATURE_LET))
        return;
    words_take(words);
    const uint32_t end = words_take(words).span.end;
    edit_delete(&migration->edits,
                (Span){before.kind == TOKEN_COMMA ? before.span.start : keyword.span.start, end});
}

// To the end of the last line that is indented under the `def`.
static Span span_of_decorated(Text source, uint32_t decorator) {
    Span span = {line_start(source, decorator), decorator};
    Scanner scanner = scanner_over(source, (Span){span.start, (uint32_t)source.length});
    const uint32_t margin = (uint32_t)indentation_of(text_after(source, span.start)).length;
    for (bool in_body = false; scanner.cursor < scanner.limit; skip_line_ending(&scanner)) {
        const Indentation indentation = skip_indentation(&scanner);
        const uint32_t start = scanner.cursor;
        const LogicalLine line = skip_logical_line(&scanner, indentation);
        if (line.code_end <= start)
            continue;
        if (in_body && indentation.characters <= margin)
            break;
        in_body = in_body || source.bytes[start] != '@';
        span.end = line.end;
    }
    return span;
}

// The `tir` of tvm.tir, whose schedules now have a module of their own.
static void migrate_module(Migration *migration, Words *words) {
    Words ahead = *words;
    words_take(&ahead);
    const bool schedules = words_accept(&ahead, TOKEN_DOT) &&
                           text_is_among(text_of_token(migration, ahead.token), MOVED_TO_S_TIR);
    edit_replace(&migration->edits, words->token.span, schedules ? TEXT("s_tir") : TEXT("tirx"));
    if (schedules)
        *words = ahead;
}

// `name` and its dot have been taken.
static void migrate_member(Migration *migration, Words *words, Token before, Text name,
                           bool is_kernel) {
    const Token member = words->token;
    if (text_equal(name, migration->alias) && before.kind != TOKEN_DOT) {
        if (before.kind == TOKEN_AT && !is_kernel && words_at_text(words, "macro"))
            VECTOR_PUSH(migration->edits.arena, &migration->macros,
                        span_of_decorated(migration->source, before.span.start));
        migrate_script_name(migration, words);
    } else if (!gains(migration, FEATURE_TIRX)) {
        return;
    } else if ((text_is(name, "tvm") || text_is(name, "script")) && words_at_text(words, "tir")) {
        migrate_module(migration, words);
    } else if (text_is(name, "tir") && migration->moved_name.end == 0 &&
               text_is_among(text_of_token(migration, member), GONE_FROM_TIR)) {
        migration->moved_name = member.span;
    }
}

// TVM prints this comment, and people copy it with the kernel.
static void migrate_root_comment(Migration *migration, Span kernel) {
    static const char OPENING[] = "# with T.";
    const char *found = find_text(text_in(migration->source, kernel), "# with T.block(\"root\"):");
    if (found)
        edit_insert(&migration->edits,
                    (uint32_t)(found - migration->source.bytes + (ptrdiff_t)strlen(OPENING)),
                    TEXT("s"));
}

void migrate_tokens(Migration *migration, Span span, bool is_kernel) {
    if (is_kernel && gains(migration, FEATURE_SBLOCK))
        migrate_root_comment(migration, span);
    Words words = words_over(migration->source, span);
    for (Token before = {0}; !words_at(&words, TOKEN_END);) {
        Token token = words_take(&words);
        if (token.kind == TOKEN_STRING) {
            migrate_string(migration, token, is_kernel);
        } else if (token.kind == TOKEN_NAME && words_at(&words, TOKEN_DOT)) {
            const Text name = text_of_token(migration, token);
            token = words_take(&words);
            migrate_member(migration, &words, before, name, is_kernel);
        } else if (token.kind == TOKEN_NAME && is_kernel && words.depth > 0 &&
                   words_at(&words, TOKEN_ASSIGN)) {
            migrate_keyword(migration, &words, before, token);
        }
        before = token;
    }
}
