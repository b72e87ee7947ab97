// transform-layout: a parameter or allocation takes the shape that an index map gives it, and each
// access goes through the map. Code that holds a pointer into the buffer would not follow, so such
// a buffer is refused.
#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/op/effects.h"
#include "ir/visit.h"
#include "lower/address.h"
#include "lower/gpu/tilelang.h"
#include "lower/index_map.h"
#include "lower/passes.h"

// Does one transform, on every buffer that has its name.
typedef struct {
    Rewriter rewriter;
    Lowering *lowering;
    const LayoutTransform *transform;
    IndexMap map;
    PointerMap moved; // a set of the old buffers
    bool is_used;
} Transformer;

static void refuse_transform(const Transformer *transformer, const char *subject,
                             const char *problem) {
    Context *context = transformer->rewriter.context;
    report_error(context, context->span, "cannot transform the layout of '%.*s': %s %s",
                 TEXT_ARGS(transformer->transform->buffer), subject, problem);
}

static const Expr *narrowed(Context *context, const Expr *extent, DType dtype) {
    if (extent->kind == EXPR_INT)
        return extent->integer > dtype_max(dtype) ? extent : fold_cast(context, dtype, extent);
    if (extent->kind == EXPR_CAST && dtype_equal(extent->operand->dtype, dtype))
        return extent->operand;
    if (!expr_kind_is_binary(extent->kind))
        return extent;
    const Expr *left = narrowed(context, extent->binary.left, dtype);
    return fold_binary(context, extent->kind, left, narrowed(context, extent->binary.right, dtype));
}

// An extent is worked out in int64, and goes back to the dtype of the shape where it fits.
static const Expr *written_extent(const Transformer *transformer, const MapImage *image,
                                  const Expr *extent, DType dtype) {
    const bool fits = transformer->lowering->promises_int32 ||
                      largest_value(image->facts, extent) <= dtype_max(dtype);
    return fits ? narrowed(image->context, extent, dtype)
                : simplify_as(image->facts, extent, INT64_DTYPE);
}

// Returns NULL, or says what is wrong with the map.
static const char *map_shape(Transformer *transformer, Buffer *fields) {
    Context *context = transformer->rewriter.context;
    const IndexMap *map = &transformer->map;
    const char *problem = index_map_read(context, transformer->transform->map, &transformer->map);
    if (problem)
        return problem;
    if (map->parameters.count != fields->shape.count)
        return arena_format(&context->arena, "takes %zu indices, and the buffer has %zu axes",
                            map->parameters.count, fields->shape.count)
            .bytes;

    const MapImage image = index_map_image(context, map, fields->shape);
    const DType dtype = index_builder_for(context, NULL, fields).dtype;
    ExprVector shape = {0};
    for (size_t axis = 0; axis < map->results.count; axis++) {
        const Expr *extent = image_extent(&image, axis);
        if (!extent)
            return arena_format(&context->arena,
                                "may give an index that is negative, or has no bound, on axis %zu",
                                axis)
                .bytes;
        VECTOR_PUSH(&context->arena, &shape, written_extent(transformer, &image, extent, dtype));
    }
    fields->shape = LIST_OF(ExprList, shape);
    fields->axis_separators = map->axis_separators;
    fields->layout = fields->layout ? layout_row_major(context, fields->shape) : NULL;
    return image_collision(&image);
}

static const Buffer *transform_buffer(Rewriter *rewriter, const Buffer *buffer) {
    Transformer *transformer = (Transformer *)rewriter;
    Context *context = rewriter->context;
    const Buffer *rewritten = rewrite_buffer_fields(rewriter, buffer);
    if (!text_equal(buffer->name, transformer->transform->buffer))
        return rewritten;
    transformer->is_used = true;
    if (buffer->origin != BUFFER_PARAMETER && buffer->origin != BUFFER_ALLOCATED) {
        refuse_transform(transformer, "it",
                         "is a view of other storage, not a parameter or an allocation");
        return rewritten;
    }
    if (has_own_layout(buffer) || buffer->strides.count > 0 || buffer->broadcasts) {
        refuse_transform(transformer, "it", "has strides, a layout or a buffer_type already");
        return rewritten;
    }
    Buffer fields = *rewritten;
    const char *problem = map_shape(transformer, &fields);
    if (problem) {
        refuse_transform(transformer, "the map", problem);
        return rewritten;
    }
    const Buffer *moved = buffer_new(context, &fields);
    pointer_map_put(&context->arena, &transformer->moved, buffer, buffer);
    VECTOR_PUSH(&context->arena, &transformer->lowering->relayouts,
                (Relayout){buffer, moved, transformer->transform->map});
    return moved;
}

// The lanes of a vector must stay together on the last axis.
static ExprList mapped_indices(Transformer *transformer, const Buffer *moved, ExprList indices,
                               int lanes) {
    Context *context = transformer->rewriter.context;
    const ExprList results = transformer->map.results;
    const Expr **items = ARENA_ARRAY(&context->arena, const Expr *, results.count);
    for (size_t axis = 0; axis < results.count; axis++) {
        IndexBuilder builder = {context, transformer->rewriter.facts, .dtype = INT32_DTYPE};
        index_admit(&builder, moved->shape.items[axis]);
        const Expr *index =
            index_finish(&builder, index_map_apply(&builder, &transformer->map, axis, indices));
        const bool is_last = axis + 1 == results.count;
        if (!is_last && index->kind == EXPR_BROADCAST)
            index = index->operand;
        if (is_last && index->dtype.lanes != lanes)
            index = expr_broadcast(context, index, lanes);
        if (!is_last && index->dtype.lanes != 1) {
            refuse_transform(transformer, "the map",
                             "moves the lanes of this access off the last axis");
            index = fold_integer(context, 0);
        }
        items[axis] = index;
    }
    return (ExprList){items, results.count};
}

static const Expr *transform_load(Transformer *transformer, const Expr *load) {
    Rewriter *rewriter = &transformer->rewriter;
    const ExprList indices = rewrite_exprs(rewriter, load->access.indices);
    for (size_t axis = 0; axis < indices.count; axis++)
        if (indices.items[axis]->has_effect)
            refuse_transform(transformer, "this index",
                             "calls a function, which the map might repeat");
    const int lanes = indices.count > 0 ? indices.items[indices.count - 1]->dtype.lanes : 1;
    const Buffer *moved = rewrite_buffer(rewriter, load->access.buffer);
    return expr_load(rewriter->context, moved, mapped_indices(transformer, moved, indices, lanes),
                     rewrite_expr(rewriter, load->access.predicate));
}

static bool is_moved(void *state, const Buffer *buffer) {
    return pointer_map_get(&((Transformer *)state)->moved, buffer) != NULL;
}

static bool names_moved(Transformer *transformer, const Expr *expr) {
    const Buffer *buffer = expr_named_buffer(expr);
    return buffer && is_moved(transformer, buffer);
}

// The results of an allreduce are single elements. Any other call may go on from an element to its
// neighbours.
static bool is_given_address(Transformer *transformer, const Expr *call) {
    for (size_t i = 0; i < call->call.arguments.count && !expr_calls(call, OP_ALLREDUCE); i++) {
        const Expr *argument = call->call.arguments.items[i];
        if (names_moved(transformer, argument) && call_argument_use(call, i) != ARGUMENT_VALUE)
            return true;
    }
    return false;
}

static const Expr *transform_expr(Rewriter *rewriter, const Expr *expr) {
    Transformer *transformer = (Transformer *)rewriter;
    if (!expr->uses_buffer || refuses_call(rewriter, expr, is_moved, "transformed"))
        return expr;
    if (expr->kind == EXPR_CALL ? !is_given_address(transformer, expr)
                                : !names_moved(transformer, expr))
        return rewrite_expr_parts(rewriter, expr);
    if (expr->kind == EXPR_LOAD)
        return transform_load(transformer, expr);
    refuse_transform(transformer, "its address",
                     "is used here, by code that expects the old layout");
    return expr;
}

// One element stays one element. Any larger region becomes the whole buffer.
static const Expr *transform_region(Transformer *transformer, const Expr *region) {
    Rewriter *rewriter = &transformer->rewriter;
    Context *context = rewriter->context;
    if (!names_moved(transformer, region))
        return rewrite_expr(rewriter, region);
    const Buffer *moved = rewrite_buffer(rewriter, region->access.buffer);
    ExprVector starts = {0}, ranges = {0};
    for (size_t axis = 0; axis < region->access.indices.count; axis++) {
        const Expr *range = region->access.indices.items[axis];
        if (!expr_is_int(range->range.extent, 1))
            return buffer_whole_region(context, moved);
        VECTOR_PUSH(&context->arena, &starts, rewrite_expr(rewriter, range->range.min));
    }
    const ExprList indices = mapped_indices(transformer, moved, LIST_OF(ExprList, starts), 1);
    for (size_t axis = 0; axis < indices.count; axis++) {
        const Expr *one = fold_constant(context, indices.items[axis]->dtype, 1);
        VECTOR_PUSH(&context->arena, &ranges, expr_range(context, indices.items[axis], one));
    }
    return expr_region(context, moved, LIST_OF(ExprList, ranges));
}

static ExprList transform_regions(Transformer *transformer, ExprList regions) {
    ExprVector items = {0};
    for (size_t i = 0; i < regions.count; i++)
        VECTOR_PUSH(&transformer->rewriter.context->arena, &items,
                    transform_region(transformer, regions.items[i]));
    return LIST_OF(ExprList, items);
}

static void transform_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Context *context = rewriter->context;
    if (stmt->kind != STMT_BLOCK) {
        VECTOR_PUSH(&context->arena, out, rewrite_stmt_parts(rewriter, stmt));
        return;
    }
    Block block = *stmt->block;
    block.reads = block.writes = (ExprList){0};
    block = *rewrite_stmt_parts(rewriter, stmt_block(context, &block))->block;
    block.reads = transform_regions((Transformer *)rewriter, stmt->block->reads);
    block.writes = transform_regions((Transformer *)rewriter, stmt->block->writes);
    VECTOR_PUSH(&context->arena, out, stmt_block(context, &block));
}

const Function *transform_layout(Lowering *lowering, const Function *function) {
    Context *context = lowering->context;
    if (lowering->transform_count > 0) // a region is not a rectangle once it is mapped
        function = lower_match_buffer(lowering, spell_out_tilelang(context, function));
    for (size_t i = 0; i < lowering->transform_count; i++) {
        Transformer transformer = {
            {context, transform_expr, transform_stmt, transform_buffer,
             .facts = facts_new(context)},
            lowering,
            .transform = &lowering->transforms[i],
        };
        const Function *result = rewrite_function(&transformer.rewriter, function);
        function = transformer.is_used ? result : function;
        if (transformer.is_used && lowering->transforms_used)
            lowering->transforms_used[i] = true;
    }
    return function;
}
