// lower-match-buffer: an access to a matched buffer becomes one to the region that it matches. A
// variable that is one of its extents, strides or its offset, and has no value otherwise, takes the
// region's value for as long as the block lasts.
#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/op/op.h"
#include "ir/visit.h"
#include "lower/address.h"
#include "lower/passes.h"

// The axes of a matched buffer are the last ones of its region.
typedef struct {
    const Buffer *parent; // never a matched buffer
    ExprList origin;      // where the region starts, on each axis of the parent
    bool data_is_parents; // its own strides and offset, counted from the parent's data, are right
} MatchedRegion;

typedef struct {
    Visitor visitor;
    Context *context;
    PointerMap set;
} VarSet;

typedef struct {
    Rewriter rewriter;
    PointerMap matches; // Buffer to MatchedRegion
    VarSet taken;       // the variables that a statement or the signature gives a value
    PointerMap lacking; // Var to the Buffer whose region has no value for it
    PointerMap wide;    // Var to its value in int64, for an int32 offset that may not hold it
    VECTOR(const Var *) bound;
    bool promises_int32;
} Matcher;

static void add_var(Visitor *visitor, const Var *var) {
    VarSet *vars = (VarSet *)visitor;
    pointer_map_put(&vars->context->arena, &vars->set, var, var);
}

static bool add_used_var(Visitor *visitor, const Expr *expr) {
    if (expr->kind == EXPR_VAR)
        add_var(visitor, expr->var);
    return true;
}

static ExprList parent_indices(Context *context, const MatchedRegion *match, ExprList indices) {
    const size_t rank = match->origin.count, skipped = rank - indices.count;
    const Expr **items = ARENA_ARRAY(&context->arena, const Expr *, rank);
    for (size_t axis = 0; axis < rank; axis++) {
        const Expr *start = match->origin.items[axis];
        const Expr *index = axis < skipped ? NULL : indices.items[axis - skipped];
        items[axis] = !index                  ? start
                      : expr_is_int(start, 0) ? index
                                              : fold_add(context, start, index);
    }
    return (ExprList){items, rank};
}

static const Expr *parent_region(Context *context, const MatchedRegion *match, ExprList ranges) {
    const Expr **items = ARENA_ARRAY(&context->arena, const Expr *, match->origin.count);
    for (size_t i = 0; i < ranges.count; i++)
        items[i] = ranges.items[i]->range.min;
    const ExprList starts = parent_indices(context, match, (ExprList){items, ranges.count});
    const size_t skipped = starts.count - ranges.count;
    for (size_t axis = 0; axis < starts.count; axis++) {
        const Expr *start = starts.items[axis];
        const Expr *extent = axis < skipped ? fold_constant(context, start->dtype, 1)
                                            : ranges.items[axis - skipped]->range.extent;
        fold_promote(context, &start, &extent);
        items[axis] = expr_range(context, start, extent);
    }
    return expr_region(context, match->parent, (ExprList){items, starts.count});
}

static const Expr *through_match(Rewriter *rewriter, const MatchedRegion *match, const Expr *use) {
    Context *context = rewriter->context;
    if (use->kind == EXPR_BUFFER)
        return rewrite_expr(rewriter, buffer_whole_region(context, use->buffer));
    if (use->kind == EXPR_DATA) {
        if (!match->data_is_parents)
            report_error(context, context->span,
                         "the strides and offset of '%.*s' are not those of the region that it "
                         "matches, so its data cannot be used; leave them to variables",
                         TEXT_ARGS(use->buffer->name));
        return expr_data(context, match->parent);
    }
    const ExprList indices = rewrite_exprs(rewriter, use->access.indices);
    if (use->kind == EXPR_REGION)
        return parent_region(context, match, indices);
    return expr_load(context, match->parent, parent_indices(context, match, indices),
                     rewrite_expr(rewriter, use->access.predicate));
}

static void check_use(Matcher *matcher, const Var *var) {
    Context *context = matcher->rewriter.context;
    const Buffer *owner = pointer_map_get(&matcher->lacking, var);
    if (owner)
        report_error(context, context->span,
                     "the region that '%.*s' matches has no such stride or offset: its elements "
                     "are not evenly spaced in memory, or the number does not fit in %s",
                     TEXT_ARGS(owner->name), dtype_name(var->type.dtype).text);
}

static bool is_matched(void *state, const Buffer *buffer) {
    return pointer_map_get(&((Matcher *)state)->matches, buffer) != NULL;
}

// A pointer's offset is a flat index, and so is not bound by the dtype of a variable in it.
static const Expr *pointer_offset(Matcher *matcher, const Expr *offset) {
    const Expr *wide =
        offset->kind == EXPR_VAR ? pointer_map_get(&matcher->wide, offset->var) : NULL;
    if (offset->kind != EXPR_ADD)
        return wide ? wide : rewrite_expr(&matcher->rewriter, offset);
    return fold_add(matcher->rewriter.context, pointer_offset(matcher, offset->binary.left),
                    pointer_offset(matcher, offset->binary.right));
}

static const Expr *lower_pointer(Matcher *matcher, const Expr *call) {
    enum { OFFSET = 2 };
    Context *context = matcher->rewriter.context;
    ExprVector arguments = {0};
    for (size_t i = 0; i < call->call.arguments.count; i++) {
        const Expr *old = call->call.arguments.items[i];
        const Expr *argument =
            i == OFFSET ? pointer_offset(matcher, old) : rewrite_expr(&matcher->rewriter, old);
        VECTOR_PUSH(&context->arena, &arguments, argument);
    }
    return expr_with_operands(context, call, LIST_OF(ExprList, arguments));
}

static const Expr *lower_expr(Rewriter *rewriter, const Expr *expr) {
    Matcher *matcher = (Matcher *)rewriter;
    Context *context = rewriter->context;
    if (expr->kind == EXPR_VAR)
        check_use(matcher, expr->var);
    if (refuses_call(rewriter, expr, is_matched, "replaced by the region that it matches"))
        return expr_invalid(context);
    if (expr_calls(expr, OP_ACCESS_PTR) && matcher->wide.count > 0)
        return lower_pointer(matcher, expr);
    const bool takes_address = expr_calls(expr, OP_ADDRESS_OF) && expr->call.arguments.count == 1;
    const Expr *use = takes_address ? expr->call.arguments.items[0] : expr;
    const Buffer *buffer = expr_named_buffer(use);
    const MatchedRegion *match = buffer ? pointer_map_get(&matcher->matches, buffer) : NULL;
    if (match && !takes_address)
        return through_match(rewriter, match, expr);
    if (match && use->kind == EXPR_BUFFER) {
        const Expr *first = expr_load(context, match->parent, match->origin, NULL);
        return expr_with_operands(context, expr, EXPR_LIST_OF(context, first));
    }
    return rewrite_and_fold(rewriter, expr);
}

// `value` is NULL if the region has none. Returns whether the field is known to have that value.
static bool bind_field(Matcher *matcher, const Buffer *buffer, const Expr *field,
                       const Expr *value) {
    Rewriter *rewriter = &matcher->rewriter;
    Context *context = rewriter->context;
    const Var *var = field->kind == EXPR_VAR ? field->var : NULL;
    if (!var || pointer_map_get(&matcher->taken.set, var) || pointer_map_get(&rewriter->vars, var))
        return value &&
               facts_compare(rewriter->facts, rewrite_expr(rewriter, field), EXPR_EQ, value);

    const Bounds bounds = value ? facts_bounds(rewriter->facts, value) : NO_BOUNDS;
    if (value && (!bounds_are_finite(bounds) || bounds_fit(bounds, field->dtype)))
        rewriter_replace_var(rewriter, var, fold_cast(context, field->dtype, value));
    else
        pointer_map_put(&context->arena, &matcher->lacking, var, buffer);
    VECTOR_PUSH(&context->arena, &matcher->bound, var);
    return value != NULL;
}

static const Expr *address_at(const Rewriter *rewriter, const MatchedRegion *match,
                              ExprList indices) {
    return element_address(index_builder_for(rewriter->context, rewriter->facts, match->parent),
                           match->parent, parent_indices(rewriter->context, match, indices));
}

static const Expr *difference(const Rewriter *rewriter, const Expr *left, const Expr *right) {
    return simplify(rewriter->facts, fold_sub(rewriter->context, left, right));
}

// Whether the address of every element of the region is start + the sum of index * stride.
static bool is_evenly_spaced(const Rewriter *rewriter, const MatchedRegion *match, ExprList extents,
                             const Expr *start, const Expr **strides) {
    Context *context = rewriter->context;
    const FactsMark mark = facts_mark(rewriter->facts);
    ExprVector indices = {0};
    for (size_t axis = 0; axis < extents.count; axis++) {
        const Var *var = var_new(context, TEXT("index"), type_of_dtype(start->dtype));
        facts_add_range(rewriter->facts, var, NULL, extents.items[axis]);
        VECTOR_PUSH(&context->arena, &indices, expr_var(context, var));
        start = fold_add(context, start, fold_mul(context, indices.items[axis], strides[axis]));
    }
    const Expr *address = address_at(rewriter, match, LIST_OF(ExprList, indices));
    const bool is_even = facts_compare(rewriter->facts, address, EXPR_EQ, start);
    facts_restore(rewriter->facts, mark);
    return is_even;
}

// Gives the address of the region's first element, and the step from there along each axis.
static const Expr *measure_region(const Rewriter *rewriter, const MatchedRegion *match,
                                  ExprList extents, const Expr **strides) {
    Context *context = rewriter->context;
    const Buffer *parent = match->parent;
    if (layout_foreign_axis(parent->layout).length > 0)
        return NULL;
    const Expr **step = ARENA_ARRAY(&context->arena, const Expr *, extents.count);
    for (size_t axis = 0; axis < extents.count; axis++)
        step[axis] = fold_integer(context, 0);
    const ExprList steps = {step, extents.count};
    const Expr *start = address_at(rewriter, match, steps);

    // Without a layout every region has the same strides, so they are taken where that is simplest.
    MatchedRegion corner = *match;
    ExprVector zeros = {0};
    while (!has_own_layout(parent) && zeros.count < match->origin.count)
        VECTOR_PUSH(&context->arena, &zeros, fold_integer(context, 0));
    if (!has_own_layout(parent))
        corner.origin = LIST_OF(ExprList, zeros);
    const Expr *base = address_at(rewriter, &corner, steps);
    for (size_t axis = 0; axis < extents.count; axis++) {
        const Expr *zero = step[axis];
        step[axis] = fold_integer(context, 1);
        strides[axis] = difference(rewriter, address_at(rewriter, &corner, steps), base);
        step[axis] = zero;
    }
    const bool is_even =
        !has_own_layout(parent) || is_evenly_spaced(rewriter, match, extents, start, strides);
    return is_even ? start : NULL;
}

static void keep_wide_offset(Matcher *matcher, const Var *var, const MatchedRegion *match) {
    Context *context = matcher->rewriter.context;
    IndexBuilder builder = index_builder_for(context, matcher->rewriter.facts, match->parent);
    index_cover(&builder, match->parent);
    if (matcher->promises_int32 || builder.dtype.bits <= var->type.dtype.bits)
        return;
    const Expr *wide = element_address(builder, match->parent, match->origin);
    if (is_copyable(wide) && wide->kind != EXPR_INT)
        pointer_map_put(&context->arena, &matcher->wide, var, wide);
}

static void bind_fields(Matcher *matcher, const Buffer *buffer, MatchedRegion *match,
                        ExprList extents, StmtVector *prelude) {
    Context *context = matcher->rewriter.context;
    const Expr **strides = ARENA_ARRAY(&context->arena, const Expr *, extents.count);
    const Expr *start = measure_region(&matcher->rewriter, match, extents, strides);
    if (start && buffer->elem_offset->kind == EXPR_VAR)
        start = pinned(context, name_with_suffix(context, buffer->name, "offset"), start, prelude);
    const size_t bound_count = matcher->bound.count;
    match->data_is_parents = bind_field(matcher, buffer, buffer->elem_offset, start);
    if (start && matcher->bound.count > bound_count)
        keep_wide_offset(matcher, buffer->elem_offset->var, match);
    for (size_t axis = 0; axis < buffer->strides.count; axis++)
        match->data_is_parents &=
            bind_field(matcher, buffer, buffer->strides.items[axis], start ? strides[axis] : NULL);
    for (size_t axis = 0; axis < extents.count; axis++)
        bind_field(matcher, buffer, buffer->shape.items[axis], extents.items[axis]);
}

// A region is evaluated as its block starts, so what it reads from memory is bound in `prelude`.
static void define_match(Matcher *matcher, const Buffer *buffer, StmtVector *prelude) {
    Context *context = matcher->rewriter.context;
    const Expr *region = rewrite_expr(&matcher->rewriter, buffer->region);
    const ExprList ranges = region->access.indices;
    if (region->kind != EXPR_REGION || buffer->shape.count > ranges.count ||
        !dtype_equal(buffer->dtype, region->access.buffer->dtype)) {
        report_error(context, buffer->span,
                     "'%.*s' must have the dtype of the region that it matches, and no more axes",
                     TEXT_ARGS(buffer->name));
        return;
    }
    ExprVector origin = {0}, extents = {0};
    for (size_t axis = 0; axis < ranges.count; axis++) {
        const Expr *start = ranges.items[axis]->range.min;
        const Expr *extent = ranges.items[axis]->range.extent;
        if (!is_copyable(start))
            start =
                pinned(context, name_with_suffix(context, buffer->name, "start"), start, prelude);
        if (!is_copyable(extent))
            extent =
                pinned(context, name_with_suffix(context, buffer->name, "size"), extent, prelude);
        VECTOR_PUSH(&context->arena, &origin, start);
        if (axis + buffer->shape.count >= ranges.count)
            VECTOR_PUSH(&context->arena, &extents, extent);
    }
    MatchedRegion *match = ARENA_NEW(&context->arena, MatchedRegion);
    *match = (MatchedRegion){region->access.buffer, .origin = LIST_OF(ExprList, origin)};
    bind_fields(matcher, buffer, match, LIST_OF(ExprList, extents), prelude);
    pointer_map_put(&context->arena, &matcher->matches, buffer, match);
}

// The variables of the prelude are not in scope in the block's own T.reads and T.writes.
static ExprList without_matched(Context *context, const Matcher *matcher, ExprList regions) {
    ExprVector items = {0};
    for (size_t i = 0; i < regions.count; i++) {
        const Buffer *buffer = regions.items[i]->access.buffer;
        const MatchedRegion *match = pointer_map_get(&matcher->matches, buffer);
        VECTOR_PUSH(&context->arena, &items,
                    match ? buffer_whole_region(context, match->parent) : regions.items[i]);
    }
    return LIST_OF(ExprList, items);
}

static StmtList after_prelude(Context *context, StmtVector prelude, StmtList body) {
    append_body(context, &prelude, body);
    return stmt_list_finish(context, &prelude);
}

static void release_vars(Matcher *matcher, size_t count) {
    while (matcher->bound.count > count) {
        const Var *var = matcher->bound.items[--matcher->bound.count];
        rewriter_replace_var(&matcher->rewriter, var, NULL);
        pointer_map_put(&matcher->rewriter.context->arena, &matcher->lacking, var, NULL);
        if (matcher->wide.count > 0)
            pointer_map_put(&matcher->rewriter.context->arena, &matcher->wide, var, NULL);
    }
}

static const Stmt *lower_block(Matcher *matcher, const Block *block) {
    Rewriter *rewriter = &matcher->rewriter;
    Context *context = rewriter->context;
    Block head = {.name = block->name,
                  block->axes,
                  block->axis_count,
                  block->predicate,
                  .annotations = block->annotations,
                  block->allocated,
                  .no_realize = block->no_realize};
    const Stmt *entry = rewrite_stmt_parts(rewriter, stmt_block(context, &head));
    const FactsMark mark = facts_mark(rewriter->facts);
    const size_t bound_count = matcher->bound.count;
    facts_enter(rewriter->facts, entry);

    StmtVector prelude = {0};
    for (size_t i = 0; i < block->matched.count; i++)
        define_match(matcher, block->matched.items[i], &prelude);
    if (prelude.count > 0 && block->init.count > 0)
        report_error(context, context->span,
                     "this block matches a region that is read from memory, so lower-init must "
                     "run first");
    Block result = *entry->block;
    const bool is_pinned = prelude.count > 0;
    result.reads = rewrite_exprs(
        rewriter, is_pinned ? without_matched(context, matcher, block->reads) : block->reads);
    result.writes = rewrite_exprs(
        rewriter, is_pinned ? without_matched(context, matcher, block->writes) : block->writes);
    result.init = rewrite_body(rewriter, block->init);
    result.body = after_prelude(context, prelude, rewrite_body(rewriter, block->body));

    release_vars(matcher, bound_count);
    facts_restore(rewriter->facts, mark);
    return stmt_block(context, &result);
}

static bool has_match(const Stmt *stmt) {
    return stmt->kind == STMT_BLOCK && stmt->block->matched.count > 0;
}

static void lower_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    stmt = has_match(stmt) ? lower_block((Matcher *)rewriter, stmt->block)
                           : rewrite_stmt_parts(rewriter, stmt);
    VECTOR_PUSH(&rewriter->context->arena, out, stmt);
}

const Function *lower_match_buffer(Lowering *lowering, const Function *function) {
    if (!function_has(function, has_match))
        return function;
    Context *context = lowering->context;
    Matcher matcher = {
        .rewriter = {context, lower_expr, lower_stmt, .facts = facts_new(context)},
        .taken = {{.var = add_var}, context, {0}},
        .promises_int32 = lowering->promises_int32,
    };
    visit_body(&matcher.taken.visitor, function->body);
    matcher.taken.visitor.expr = add_used_var;
    visit_parameters(&matcher.taken.visitor, function->parameters);
    return rewrite_function(&matcher.rewriter, function);
}
