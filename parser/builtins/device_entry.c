#include "parser/builtins/device_entry.h"

#include "ir/fold.h"
#include "ir/machine.h"
#include "ir/op/op.h"
#include "ir/rewrite.h"

typedef enum { LEVEL_GRID, LEVEL_BLOCK, LEVEL_CLUSTER, LEVEL_COUNT } LaunchLevel;

static const struct {
    const char *field, *scope_id, *index, *extent; // the last two are calls
    const char *names[THREAD_DIMENSIONS];
} LEVELS[LEVEL_COUNT] = {
    [LEVEL_GRID] = {"grid.", "cta_id", "cuda.block_idx", "cuda.grid_dim", {"bx", "by", "bz"}},
    [LEVEL_BLOCK] =
        {"block.", "thread_id", "cuda.thread_idx", "cuda.block_dim", {"tx", "ty", "tz"}},
    [LEVEL_CLUSTER] = {"cluster.",
                       "cta_id_in_cluster",
                       "cuda.cluster_cta_id",
                       "cuda.cluster_dim",
                       {"cbx", "cby", "cbz"}},
};

// The scope ids whose extents follow from those above.
static const struct {
    const char *call, *scope_id;
} DERIVED[] = {
    {"cuda.cta_pair_id", "cta_id_in_pair"},          {"cuda.lane_id", "lane_id"},
    {"cuda.thread_in_warpgroup", "thread_id_in_wg"}, {"cuda.warp_id", "warp_id"},
    {"cuda.warp_in_warpgroup", "warp_id_in_wg"},     {"cuda.warpgroup_id", "warpgroup_id"},
};

typedef struct {
    const Expr *extents[LEVEL_COUNT][THREAD_DIMENSIONS];
    const Expr *indices[LEVEL_COUNT][THREAD_DIMENSIONS];
    const Expr *derived[COUNT_OF(DERIVED)]; // each is declared when it is first used
    StmtVector declarations;
} LaunchScope;

typedef struct {
    Rewriter rewriter;
    LaunchScope *entry; // or NULL outside one
} EntryRewriter;

// Of "x", "y" or "z"; otherwise NO_DIMENSION.
static int dimension_named(Text letter) {
    const bool is_axis = letter.length == 1 && letter.bytes[0] >= 'x' && letter.bytes[0] <= 'z';
    return is_axis ? letter.bytes[0] - 'x' : NO_DIMENSION;
}

static void declare(Context *context, LaunchScope *entry, const char *scope_id, VarList vars,
                    ExprList arguments) {
    const Expr *call = op_call(context, op_find(text_of(scope_id)), arguments);
    VECTOR_PUSH(&context->arena, &entry->declarations,
                stmt_new(context, (Stmt){STMT_SCOPE_IDS, .scope_ids = {vars, call}}));
}

static void declare_level(Context *context, LaunchScope *entry, LaunchLevel level) {
    const Expr **extents = entry->extents[level];
    size_t count = extents[0] != NULL;
    for (size_t i = 0; i < THREAD_DIMENSIONS; i++) {
        extents[i] = extents[i] ? extents[i] : fold_integer(context, 1);
        entry->indices[level][i] = fold_integer(context, 0);
        count = expr_is_int(extents[i], 1) ? count : i + 1;
    }
    if (count == 0)
        return;
    const Var **vars = ARENA_ARRAY(&context->arena, const Var *, count);
    for (size_t i = 0; i < count; i++) {
        vars[i] = var_new(context, text_of(LEVELS[level].names[i]), type_of_dtype(INT32_DTYPE));
        entry->indices[level][i] = expr_var(context, vars[i]);
    }
    const Expr *list = expr_sequence(context, EXPR_LIST, expr_list_copy(context, extents, count));
    declare(context, entry, LEVELS[level].scope_id, (VarList){vars, count},
            EXPR_LIST_OF(context, list));
}

static const Expr *derived_id(Context *context, LaunchScope *entry, size_t which) {
    if (!entry->derived[which]) {
        const char *scope_id = DERIVED[which].scope_id;
        const Var *var = var_new(context, text_of(scope_id), type_of_dtype(INT32_DTYPE));
        declare(context, entry, scope_id,
                (VarList){arena_copy(&context->arena, &var, sizeof var), 1}, (ExprList){0});
        entry->derived[which] = expr_var(context, var);
    }
    return entry->derived[which];
}

static const Expr *extent_of(Context *context, const LaunchScope *entry, LaunchLevel level,
                             int dimension) {
    return fold_cast(context, INT32_DTYPE, entry->extents[level][dimension]);
}

// What a call with no argument stands for, or NULL.
static const Expr *linear_id(Context *context, LaunchScope *entry, Text name) {
    for (size_t i = 0; i < COUNT_OF(DERIVED); i++)
        if (text_is(name, DERIVED[i].call))
            return derived_id(context, entry, i);
    if (!text_is(name, "cuda.linear_thread_id"))
        return NULL;
    const Expr *id = fold_integer(context, 0);
    for (int i = THREAD_DIMENSIONS; i-- > 0;)
        id = fold_add(context, fold_mul(context, id, extent_of(context, entry, LEVEL_BLOCK, i)),
                      entry->indices[LEVEL_BLOCK][i]);
    return id;
}

// The same for a call that names a dimension.
static const Expr *axial_id(Context *context, const LaunchScope *entry, Text name, int dimension) {
    for (LaunchLevel level = 0; level < LEVEL_COUNT; level++) {
        if (text_is(name, LEVELS[level].index))
            return entry->indices[level][dimension];
        if (text_is(name, LEVELS[level].extent))
            return extent_of(context, entry, level, dimension);
    }
    if (!text_is(name, "cuda.cluster_id"))
        return NULL;
    return fold_binary(context, EXPR_FLOOR_DIV, entry->indices[LEVEL_GRID][dimension],
                       extent_of(context, entry, LEVEL_CLUSTER, dimension));
}

static const Expr *replace_id(Rewriter *rewriter, const Expr *expr) {
    LaunchScope *entry = ((EntryRewriter *)rewriter)->entry;
    const Expr *id = NULL;
    if (entry && expr->kind == EXPR_CALL) {
        const Text name = text_of(expr->call.op->name);
        const ExprList arguments = expr->call.arguments;
        if (arguments.count == 0)
            id = linear_id(rewriter->context, entry, name);
        else if (arguments.items[0]->kind == EXPR_STRING &&
                 dimension_named(arguments.items[0]->string) != NO_DIMENSION)
            id = axial_id(rewriter->context, entry, name,
                          dimension_named(arguments.items[0]->string));
    }
    return id ? id : rewrite_expr_parts(rewriter, expr);
}

// Where the value of a field such as "grid.x" goes, or NULL if it is no extent.
static const Expr **extent_field(LaunchScope *entry, Text field) {
    for (LaunchLevel level = 0; level < LEVEL_COUNT; level++) {
        if (!text_starts_with(field, LEVELS[level].field))
            continue;
        const int dimension = dimension_named(text_after(field, strlen(LEVELS[level].field)));
        return dimension == NO_DIMENSION ? NULL : &entry->extents[level][dimension];
    }
    return NULL;
}

static const Stmt *attribute(Context *context, Text key, const Expr *value, StmtList body) {
    return stmt_new(context, (Stmt){STMT_ATTR, .attr = {NULL, key, value, body}});
}

static void replace_entry(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Context *context = rewriter->context;
    EntryRewriter *self = (EntryRewriter *)rewriter;
    if (stmt->kind != STMT_WITH || stmt->with.call->kind != EXPR_CALL ||
        strcmp(stmt->with.call->call.op->name, "device_entry") != 0) {
        VECTOR_PUSH(&context->arena, out, rewrite_stmt_parts(rewriter, stmt));
        return;
    }
    const ExprList fields = stmt->with.call->call.arguments;
    LaunchScope entry = {0};
    for (size_t i = 0; i < fields.count; i++)
        if (extent_field(&entry, fields.items[i]->keyword.name))
            *extent_field(&entry, fields.items[i]->keyword.name) = fields.items[i]->keyword.value;
    for (LaunchLevel level = 0; level < LEVEL_COUNT; level++)
        declare_level(context, &entry, level);

    LaunchScope *outer = self->entry;
    self->entry = &entry;
    const StmtList inner = rewrite_body(rewriter, stmt->with.body);
    self->entry = outer;
    for (size_t i = 0; i < inner.count; i++)
        VECTOR_PUSH(&context->arena, &entry.declarations, inner.items[i]);
    StmtList body = stmt_list_finish(context, &entry.declarations);
    for (size_t i = fields.count; i-- > 0;) {
        const Expr *field = fields.items[i];
        if (extent_field(&entry, field->keyword.name))
            continue;
        const Text key = arena_format(&context->arena, "cuda.%.*s", TEXT_ARGS(field->keyword.name));
        body = stmt_list_of_one(context, attribute(context, key, field->keyword.value, body));
    }
    VECTOR_PUSH(&context->arena, out,
                attribute(context, TEXT("tirx.device_entry"), expr_bool(context, true), body));
}

const Function *declare_scope_ids(Context *context, const Function *function) {
    EntryRewriter rewriter = {.rewriter = {context, .expr = replace_id, .stmt = replace_entry}};
    return rewrite_function(&rewriter.rewriter, function);
}
