// A block's regions are the hull, buffer by buffer, of what its body touches as its own loops run.
// An inner block counts by its regions alone. Buffers are listed in the order of first use, and
// only those that the code around the block can name.
//
// Where TVM gives up, at a pointer to a buffer, the whole of it counts as both read and written.
#include "ir/regions.h"

#include "ir/arith/relax.h"
#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/op/op.h"
#include "ir/rewrite.h"
#include "ir/support/limits.h"
#include "ir/visit.h"

// A binding with more nodes than this is not written out in a region.
enum { LARGEST_BINDING = 500 };

// As in the mask of T.tvm_access_ptr.
typedef enum { USE_READ = 1, USE_WRITE = 2, USE_BOTH = 3 } RegionUse;

typedef struct {
    const Buffer *buffer;
    Extremes *axes;
} Footprint;

typedef struct {
    VECTOR(Footprint) list;
    PointerMap axes; // Buffer to those of its Footprint
} Footprints;

typedef struct {
    Visitor visitor;
    Context *context;
    Relaxer relaxer;   // its hidden buffers are those that the block itself defines
    Rewriter bindings; // replaces the variables that the block's body binds
    Footprints reads, writes;
} Detector;

static void footprints_add(Context *context, Footprints *all, const Buffer *buffer,
                           const Extremes *axes) {
    Arena *arena = &context->arena;
    const size_t rank = buffer->shape.count;
    Extremes *hull = pointer_map_get(&all->axes, buffer);
    if (hull) {
        for (size_t i = 0; i < rank; i++)
            hull[i] = extremes_union(context, hull[i], axes[i]);
        return;
    }
    hull = ARENA_ARRAY(arena, Extremes, rank + 1);
    memcpy(hull, axes, rank * sizeof *axes);
    pointer_map_put(arena, &all->axes, buffer, hull);
    VECTOR_PUSH(arena, &all->list, (Footprint){buffer, hull});
}

// The EXPR_RANGE that covers an interval, or the whole axis if that has no end.
static const Expr *cover(Context *context, Extremes axis, const Expr *whole) {
    if (!axis.min || !axis.max)
        return expr_range(context, fold_constant(context, INT32_DTYPE, 0), whole);
    const Expr *one = fold_constant(context, axis.min->dtype, 1);
    if (axis.min == axis.max)
        return expr_range(context, axis.min, one);
    const Expr *past = fold_add(context, axis.max, one);
    const Expr *extent = simplify_alone(context, fold_sub(context, past, axis.min));
    if (expr_is_int(extent, 1))
        return expr_range(context, axis.min, one);
    return expr_range(context, simplify_alone(context, axis.min), extent);
}

static const Expr *bound(Detector *detector, const Expr *expr) {
    return detector->bindings.vars.count > 0 ? rewrite_expr(&detector->bindings, expr) : expr;
}

static void touch(Detector *detector, RegionUse use, const Buffer *buffer, const Extremes *axes);

static void touch_whole(Detector *detector, RegionUse use, const Buffer *buffer) {
    Extremes axes[LIMIT_RANK];
    for (size_t i = 0; i < buffer->shape.count; i++) {
        const Expr *extent = buffer->shape.items[i];
        const Expr *zero = fold_constant(detector->context, extent->dtype, 0);
        axes[i] = relax_range(&detector->relaxer, zero, extent);
    }
    touch(detector, use, buffer, axes);
}

// The axes of a matched buffer are the last of its region's.
static void touch_matched(Detector *detector, RegionUse use, const Buffer *buffer,
                          const Extremes *axes) {
    Context *context = detector->context;
    const ExprList source = buffer->region->access.indices;
    if (source.count < buffer->shape.count)
        return;
    const size_t skipped = source.count - buffer->shape.count;
    Extremes moved[LIMIT_RANK];
    for (size_t i = 0; i < source.count; i++) {
        const Expr *min = source.items[i]->range.min;
        if (i < skipped) {
            moved[i] = relax_expr(&detector->relaxer, min);
            continue;
        }
        const Expr *part = cover(context, axes[i - skipped], buffer->shape.items[i - skipped]);
        const Expr *start = fold_add(context, min, simplify_alone(context, part->range.min));
        moved[i] = relax_range(&detector->relaxer, start, part->range.extent);
    }
    touch(detector, use, buffer->region->access.buffer, moved);
}

static void touch(Detector *detector, RegionUse use, const Buffer *buffer, const Extremes *axes) {
    if (pointer_map_get(&detector->relaxer.hidden, buffer)) {
        if (buffer->origin == BUFFER_MATCHED)
            touch_matched(detector, use, buffer, axes);
        else if (buffer_parent(buffer))
            touch_whole(detector, use, buffer_parent(buffer));
        return;
    }
    if (buffer->origin == BUFFER_FREE)
        return;
    if (use & USE_READ)
        footprints_add(detector->context, &detector->reads, buffer, axes);
    if (use & USE_WRITE)
        footprints_add(detector->context, &detector->writes, buffer, axes);
}

// `access` is a load or a region.
static void touch_access(Detector *detector, RegionUse use, const Expr *access) {
    const Buffer *buffer = access->access.buffer;
    const ExprList indices = access->access.indices;
    if (indices.count != buffer->shape.count)
        return;
    Extremes axes[LIMIT_RANK];
    for (size_t i = 0; i < indices.count; i++) {
        const Expr *index = bound(detector, indices.items[i]);
        axes[i] = index->kind == EXPR_RANGE
                      ? relax_range(&detector->relaxer, index->range.min, index->range.extent)
                      : relax_expr(&detector->relaxer, index);
    }
    touch(detector, use, buffer, axes);
}

static bool touch_pointer(Detector *detector, ExprList arguments) {
    enum { POINTER = 1, MASK = 4 };
    if (arguments.count <= MASK || arguments.items[POINTER]->kind != EXPR_DATA ||
        arguments.items[MASK]->kind != EXPR_INT)
        return false;
    touch_whole(detector, (RegionUse)(arguments.items[MASK]->integer & USE_BOTH),
                arguments.items[POINTER]->buffer);
    return true;
}

static void detect_under(Detector *detector, const Expr *condition, bool holds, const Expr *expr,
                         StmtList body) {
    const size_t narrowings = detector->relaxer.narrowings.count;
    relaxer_narrow(&detector->relaxer, condition, holds);
    visit_expr(&detector->visitor, expr);
    visit_body(&detector->visitor, body);
    relaxer_widen(&detector->relaxer, narrowings);
}

static bool detect_in_expr(Visitor *visitor, const Expr *expr) {
    Detector *detector = (Detector *)visitor;
    if (!expr->uses_buffer)
        return false;
    switch (expr->kind) {
    case EXPR_LOAD:
        touch_access(detector, USE_READ, expr);
        return true;
    case EXPR_REGION:
        touch_access(detector, USE_BOTH, expr);
        return true;
    case EXPR_DATA:
    case EXPR_BUFFER:
        touch_whole(detector, USE_BOTH, expr->buffer);
        return false;
    case EXPR_IF_THEN_ELSE:
        visit_expr(visitor, expr->choice.condition);
        detect_under(detector, expr->choice.condition, true, expr->choice.if_true, (StmtList){0});
        detect_under(detector, expr->choice.condition, false, expr->choice.if_false, (StmtList){0});
        return false;
    case LEAF_KINDS:
    case BINARY_KINDS:
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_CAST:
    case EXPR_BROADCAST:
    case EXPR_RAMP:
    case EXPR_SHUFFLE:
    case EXPR_SELECT:
    case EXPR_LET:
    case EXPR_CALL:
    case EXPR_NONE:
    case EXPR_PLAIN:
    case EXPR_LIST:
    case EXPR_TUPLE:
    case EXPR_DICT:
    case EXPR_ENTRY:
    case EXPR_KEYWORD:
    case EXPR_LAMBDA:
    case EXPR_RANGE:
    case EXPR_LAYOUT:
    case EXPR_TYPE:
    case EXPR_KIND_COUNT:
        break;
    }
    return !(expr_calls(expr, OP_ACCESS_PTR) && touch_pointer(detector, expr->call.arguments));
}

static void bind(Detector *detector, const Var *var, const Expr *value) {
    value = bound(detector, value);
    if (value->size <= LARGEST_BINDING && dtype_equal(value->dtype, type_dtype(var->type)))
        rewriter_replace_var(&detector->bindings, var, value);
    else
        relaxer_set(&detector->relaxer, var, EVERYTHING);
}

static void detect_in_inner_block(Detector *detector, const Block *block) {
    for (size_t i = 0; i < block->axis_count; i++)
        if (block->axes[i].value)
            bind(detector, block->axes[i].var, block->axes[i].value);
    for (size_t i = 0; i < block->reads.count; i++)
        touch_access(detector, USE_READ, block->reads.items[i]);
    for (size_t i = 0; i < block->writes.count; i++)
        touch_access(detector, USE_WRITE, block->writes.items[i]);
}

static void hide(Detector *detector, const Buffer *buffer) {
    pointer_map_put(&detector->context->arena, &detector->relaxer.hidden, buffer, buffer);
}

// The loads that a buffer's shape and place depend on. Its data pointer is no access.
static void detect_in_definition(Detector *detector, const Buffer *buffer) {
    visit_exprs(&detector->visitor, buffer->shape);
    visit_exprs(&detector->visitor, buffer->strides);
    visit_expr(&detector->visitor, buffer->elem_offset);
    if (buffer->region)
        visit_exprs(&detector->visitor, buffer->region->access.indices);
}

static bool detect_in_stmt(Visitor *visitor, const Stmt *stmt) {
    Detector *detector = (Detector *)visitor;
    switch (stmt->kind) {
    case STMT_STORE:
        touch_access(detector, USE_WRITE, stmt->store.target);
        visit_expr(visitor, stmt->store.value);
        visit_expr_parts(visitor, stmt->store.target);
        return false;
    case STMT_BIND:
        bind(detector, stmt->bind.var, stmt->bind.value);
        return true;
    case STMT_BUFFER:
        hide(detector, stmt->definition.buffer);
        detect_in_definition(detector, stmt->definition.buffer);
        return false;
    case STMT_FOR:
        relaxer_set(&detector->relaxer, stmt->loop.var,
                    relax_range(&detector->relaxer, bound(detector, stmt->loop.min),
                                bound(detector, stmt->loop.extent)));
        return true;
    case STMT_IF:
        visit_expr(visitor, stmt->branch.condition);
        detect_under(detector, stmt->branch.condition, true, NULL, stmt->branch.then_body);
        detect_under(detector, stmt->branch.condition, false, NULL, stmt->branch.else_body);
        return false;
    case STMT_ATTR:
        visit_expr(visitor, stmt->attr.value);
        visit_body(visitor, stmt->attr.body);
        return false;
    case STMT_BLOCK:
        detect_in_inner_block(detector, stmt->block);
        return false;
    case STMT_EVALUATE:
    case STMT_RETURN:
    case STMT_ASSERT:
    case STMT_WHILE:
    case STMT_LAUNCH:
    case STMT_SCOPE_IDS:
    case STMT_WITH:
    case STMT_KIND_COUNT:
        break;
    }
    return true;
}

static void detect_in_regions(Detector *detector, ExprList regions) {
    for (size_t i = 0; i < regions.count; i++)
        visit_expr_parts(&detector->visitor, regions.items[i]);
}

static void detect_in_block(Detector *detector, const Block *block) {
    for (size_t i = 0; i < block->allocated.count; i++)
        hide(detector, block->allocated.items[i]);
    for (size_t i = 0; i < block->matched.count; i++)
        hide(detector, block->matched.items[i]);

    for (size_t i = 0; i < block->axis_count; i++) {
        visit_expr(&detector->visitor, block->axes[i].min);
        visit_expr(&detector->visitor, block->axes[i].extent);
    }
    for (size_t i = 0; i < block->allocated.count; i++)
        detect_in_definition(detector, block->allocated.items[i]);
    detect_in_regions(detector, block->reads_inferred ? (ExprList){0} : block->reads);
    detect_in_regions(detector, block->writes_inferred ? (ExprList){0} : block->writes);
    for (size_t i = 0; i < block->matched.count; i++)
        detect_in_definition(detector, block->matched.items[i]);
    visit_body(&detector->visitor, block->init);
    visit_body(&detector->visitor, block->body);
}

// Leaves out the buffers of `except`, unless that is NULL.
static ExprList regions_of(Context *context, const Footprints *all, const Footprints *except) {
    const Expr **regions = ARENA_ARRAY(&context->arena, const Expr *, all->list.count);
    size_t count = 0;
    for (size_t i = 0; i < all->list.count; i++) {
        const Footprint footprint = all->list.items[i];
        if (except && pointer_map_get(&except->axes, footprint.buffer))
            continue;
        const ExprList shape = footprint.buffer->shape;
        const Expr **ranges = ARENA_ARRAY(&context->arena, const Expr *, shape.count);
        for (size_t axis = 0; axis < shape.count; axis++)
            ranges[axis] = cover(context, footprint.axes[axis], shape.items[axis]);
        regions[count++] = expr_region(context, footprint.buffer, (ExprList){ranges, shape.count});
    }
    return (ExprList){regions, count};
}

static const Stmt *with_regions(Context *context, const Block *block) {
    Detector detector = {.visitor = {.expr = detect_in_expr, .stmt = detect_in_stmt},
                         .context = context,
                         .relaxer = {.context = context},
                         .bindings = {.context = context}};
    detect_in_block(&detector, block);
    Block filled = *block;
    // A reduction starts its own result, so reading that is not a use of anything from outside.
    if (block->reads_inferred)
        filled.reads =
            regions_of(context, &detector.reads, block->init.count > 0 ? &detector.writes : NULL);
    if (block->writes_inferred)
        filled.writes = regions_of(context, &detector.writes, NULL);
    return stmt_block(context, &filled);
}

typedef struct {
    Rewriter rewriter;
    size_t blocks_open;
} Completer;

static void complete_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Completer *completer = (Completer *)rewriter;
    const bool is_block = stmt->kind == STMT_BLOCK;
    completer->blocks_open += is_block;
    stmt = rewrite_stmt_parts(rewriter, stmt);
    completer->blocks_open -= is_block;
    if (is_block && completer->blocks_open > 0 &&
        (stmt->block->reads_inferred || stmt->block->writes_inferred))
        stmt = with_regions(rewriter->context, stmt->block);
    VECTOR_PUSH(&rewriter->context->arena, out, stmt);
}

static const Expr *keep_region_expr(Rewriter *rewriter, const Expr *expr) {
    (void)rewriter;
    return expr;
}

const Function *infer_block_access(Context *context, const Function *function) {
    Completer completer = {{.context = context, .expr = keep_region_expr, .stmt = complete_stmt},
                           0};
    return rewrite_function(&completer.rewriter, function);
}

typedef struct {
    Visitor visitor;
    bool found;
} BlockSearch;

static bool skip_expr(Visitor *visitor, const Expr *expr) {
    (void)visitor;
    (void)expr;
    return false;
}

static bool look_for_block(Visitor *visitor, const Stmt *stmt) {
    BlockSearch *search = (BlockSearch *)visitor;
    search->found = search->found || stmt->kind == STMT_BLOCK;
    return !search->found;
}

bool body_implies_root(StmtList body) {
    // A lone block with no axes is itself the root.
    if (body.count == 1 && body.items[0]->kind == STMT_BLOCK)
        return body.items[0]->block->axis_count > 0;
    BlockSearch search = {.visitor = {.expr = skip_expr, .stmt = look_for_block}};
    visit_body(&search.visitor, body);
    return search.found;
}
