// compact-buffers: a block's buffer is allocated in the innermost loop that holds all its uses and
// whose iterations hand no value on through it, and shrinks to the box that they touch from there.
// Memory on the chip always goes inside its kernel, and global memory never does.
#include "ir/arith/simplify.h"
#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/gpu/allocations.h"
#include "lower/gpu/carried.h"
#include "lower/gpu/kernel.h"
#include "lower/passes.h"

// What becomes of an MovableBuffer. The index on axis i becomes (index - base - range.min) / step.
typedef struct NewPlace NewPlace;
struct NewPlace {
    const MovableBuffer *allocation;
    const Buffer *buffer;
    const BoxSide *box; // NULL if the buffer is as it was
    NewPlace *next;     // in the same place
};

typedef struct {
    Rewriter rewriter;
    MovableBuffers found;
    PointerMap places;    // a Stmt to the NewPlaces that it makes, or that go first in its body
    PointerMap moved;     // the set of the buffers that have a NewPlace
    PointerMap current;   // Buffer to its NewPlace that is in scope
    Rewriter threads;     // sends each of MovableBuffers.threads to the thread's number here
    PointerMap arguments; // a scalar Buffer of the host's to its value, while in a kernel
    bool is_in_kernel;
} Compactor;

static bool is_loop(const Stmt *stmt) {
    return stmt->kind == STMT_FOR || stmt->kind == STMT_LAUNCH || stmt->kind == STMT_WHILE ||
           stmt_is_unknown_loop(stmt);
}

// `body` is that of a loop, and holds every use.
static bool can_enter(const MovableBuffer *allocation, const Nesting *body) {
    const Stmt *loop = body->owner;
    const bool is_global = scope_team(allocation->footprint.buffer->scope) == TEAM_GRID;
    if ((is_global && body->kernel) || allocation->is_argument)
        return false;
    if (!is_global && allocation->common->kernel && (!body->kernel || stmt_binds_thread(loop)))
        return true;
    if (stmt_is_unknown_loop(loop) ||
        (loop->kind == STMT_FOR && loop->loop.kind == LOOP_VECTORIZED))
        return false;
    return stmt_is_parallel(loop) || (body->extent && expr_is_int(body->extent, 1)) ||
           (!allocation->is_pinned && values_stay_in_iteration(&allocation->footprint, body));
}

// Goes down from the home towards `scope`, and returns false once a loop is in the way.
static bool descend_into(const MovableBuffer *allocation, const Nesting *scope,
                         const Nesting **place) {
    if (scope->depth <= allocation->home->depth)
        return true;
    if (!descend_into(allocation, scope->outer, place))
        return false;
    if (!is_loop(scope->owner))
        return true;
    if (!can_enter(allocation, scope))
        return false;
    *place = scope;
    return true;
}

// Returns the new extent, and leaves in the side what is to be taken from an index.
static const Expr *fit_side(Context *context, BoxSide *side, const Expr *extent, bool may_skip) {
    if (side->base.count == 0 && side->step <= 1)
        side->range = bounds_intersect(
            side->range, (Bounds){0, extent->kind == EXPR_INT ? extent->integer - 1 : INT64_MAX});
    if (!may_skip || side->step == 0)
        side->step = 1;
    const Bounds range = side->range;
    const bool is_bounded =
        bounds_are_finite(range) && range.min > -INT32_MAX && range.max < INT32_MAX;
    const int64_t count = is_bounded ? (range.max - range.min) / side->step + 1 : INT32_MAX;
    if (count > 0 && count < (extent->kind == EXPR_INT ? extent->integer : INT32_MAX))
        return fold_constant(context, extent->dtype, count);
    *side = (BoxSide){.step = 1};
    return extent;
}

// None unless an alignment changes one.
static ExprList aligned_strides(Context *context, ExprList shape, const Alignment *alignments) {
    const Expr **strides = ARENA_ARRAY(&context->arena, const Expr *, shape.count);
    const Expr *stride = shape.count ? fold_constant(context, shape.items[0]->dtype, 1) : NULL;
    bool is_padded = false;
    for (size_t axis = shape.count; axis-- > 0;) {
        const Alignment wanted = alignments[axis];
        if (wanted.factor > 0) {
            const Expr *lack = fold_sub(context, fold_integer(context, wanted.offset), stride);
            lack = fold_binary(context, EXPR_FLOOR_MOD, lack, fold_integer(context, wanted.factor));
            is_padded |= !expr_is_int(lack, 0);
            stride = fold_add(context, stride, lack);
        }
        strides[axis] = stride;
        if (axis > 0)
            stride = fold_mul(context, stride, shape.items[axis]);
    }
    return is_padded ? (ExprList){strides, shape.count} : (ExprList){0};
}

static bool has_only_elements(const BufferFootprint *footprint) {
    for (size_t i = 0; i < footprint->uses.count; i++)
        if (footprint->uses.items[i]->access->kind != EXPR_LOAD)
            return false;
    return true;
}

static void check_own_reads(const BufferFootprint *footprint, const Nesting *place,
                            const BoxSide *box) {
    const Buffer *buffer = footprint->buffer;
    const BufferUse *read = NULL;
    for (size_t axis = 0; axis < buffer->shape.count && !read; axis++)
        if (box[axis].is_scattered && scope_team(buffer->scope) == TEAM_THREAD)
            read = footprint_foreign_read(footprint, place, axis);
    if (read)
        report_error(footprint->context, read->access->span,
                     "this reads elements of '%.*s' that only other threads write, but each thread "
                     "has its own "
                     "copy in scope '%.*s'; use \"shared\"",
                     TEXT_ARGS(buffer->name), TEXT_ARGS(buffer->scope));
}

static void shrink(Context *context, NewPlace *placement, const Nesting *place) {
    const MovableBuffer *allocation = placement->allocation;
    Buffer fields = *placement->buffer;
    BoxSide *box = footprint_box(&allocation->footprint, place);
    const Expr **shape = ARENA_ARRAY(&context->arena, const Expr *, fields.shape.count);
    check_own_reads(&allocation->footprint, place, box);
    const bool may_skip = has_only_elements(&allocation->footprint);
    for (size_t axis = 0; axis < fields.shape.count; axis++)
        shape[axis] = fit_side(context, &box[axis], fields.shape.items[axis], may_skip);
    fields.shape.items = shape;
    fields.strides = aligned_strides(context, fields.shape, allocation->alignments);
    if (fields.strides.count == 0 && expr_lists_same(fields.shape, placement->buffer->shape))
        return;
    fields.layout = fields.layout ? layout_row_major(context, fields.shape) : NULL;
    placement->buffer = buffer_new(context, &fields);
    placement->box = box;
}

static void place_allocation(Compactor *compactor, const MovableBuffer *allocation) {
    Context *context = compactor->rewriter.context;
    const Buffer *buffer = allocation->footprint.buffer;
    const bool is_global = scope_team(buffer->scope) == TEAM_GRID;
    if (!allocation->common || (is_global && allocation->home->kernel))
        return;
    if (allocation->starts_by_reading && !allocation->is_first)
        report_error(context, allocation->first_use->span,
                     "'%.*s' is read here for what was written before this launch began or ended, "
                     "but memory in scope '%.*s' lasts for one launch",
                     TEXT_ARGS(buffer->name), TEXT_ARGS(buffer->scope));
    const Nesting *place = allocation->home;
    const bool stays = allocation->definition && !allocation->common->kernel;
    if (!stays)
        descend_into(allocation, allocation->common, &place);
    NewPlace *placement = ARENA_NEW(&context->arena, NewPlace);
    *placement = (NewPlace){allocation, .buffer = buffer};
    if (!allocation->is_pinned && !stays)
        shrink(context, placement, place);
    const Stmt *owner =
        place == allocation->home && allocation->definition ? allocation->definition : place->owner;
    NewPlace **last = pointer_map_get(&compactor->places, owner);
    if (!last) {
        last = ARENA_NEW(&context->arena, NewPlace *);
        pointer_map_put(&context->arena, &compactor->places, owner, last);
    }
    while (*last)
        last = &(*last)->next;
    *last = placement;
    set_add(context, &compactor->moved, buffer);
}

static const Expr *shifted(Compactor *compactor, const BoxSide *side, const Expr *index) {
    Context *context = compactor->rewriter.context;
    const DType dtype = dtype_element(index->dtype);
    if (side->base.count == 0 && side->range.min == 0 && side->step == 1)
        return index;
    Linear start = side->base;
    start.constant = side->range.min;
    index = fold_sub(context, index,
                     rewrite_expr(&compactor->threads, linear_write(context, &start, dtype)));
    return side->step == 1
               ? index
               : fold_binary(context, EXPR_FLOOR_DIV, index, fold_integer(context, side->step));
}

static const Expr *compact_expr(Rewriter *rewriter, const Expr *expr) {
    Compactor *compactor = (Compactor *)rewriter;
    Context *context = rewriter->context;
    if (!expr->uses_buffer)
        return expr;
    if (expr->kind == EXPR_LOAD && compactor->is_in_kernel &&
        set_has(&compactor->arguments, expr->access.buffer))
        return pointer_map_get(&compactor->arguments, expr->access.buffer);
    const NewPlace *placement =
        expr->kind == EXPR_LOAD ? pointer_map_get(&compactor->current, expr->access.buffer) : NULL;
    if (!placement || !placement->box)
        return rewrite_expr_parts(rewriter, expr);
    const ExprList before = rewrite_exprs(rewriter, expr->access.indices);
    const Expr **after = ARENA_ARRAY(&context->arena, const Expr *, before.count);
    for (size_t i = 0; i < before.count; i++) {
        const BoxSide *side = &placement->box[i];
        const bool is_only = expr_is_int(placement->buffer->shape.items[i], 1) &&
                             before.items[i]->dtype.lanes == 1 && !before.items[i]->has_effect;
        after[i] = is_only ? fold_constant(context, before.items[i]->dtype, 0)
                           : shifted(compactor, side, before.items[i]);
    }
    return expr_load(context, placement->buffer, (ExprList){after, before.count}, NULL);
}

// The start of a match becomes an offset that no later pass simplifies, so that is done here.
static const Buffer *compact_match(Rewriter *rewriter, const Buffer *buffer) {
    Compactor *compactor = (Compactor *)rewriter;
    Context *context = rewriter->context;
    const NewPlace *placement =
        buffer->region ? pointer_map_get(&compactor->current, buffer->region->access.buffer) : NULL;
    if (!placement || !placement->box)
        return rewrite_buffer_fields(rewriter, buffer);
    const BufferUse *use = pointer_map_get(&compactor->found.matches, buffer);
    const ExprList before = buffer->region->access.indices;
    const Expr **after = ARENA_ARRAY(&context->arena, const Expr *, before.count);
    for (size_t i = 0; i < before.count; i++) {
        const Expr *start =
            use->starts ? use->starts[i] : use->access->access.indices.items[i]->range.min;
        start = shifted(compactor, &placement->box[i], rewrite_expr(&compactor->threads, start));
        after[i] =
            expr_range(context, simplify_alone(context, start), before.items[i]->range.extent);
    }
    Buffer fields = *buffer;
    fields.region = expr_region(context, placement->buffer, (ExprList){after, before.count});
    return rewrite_buffer_fields(rewriter, buffer_new(context, &fields));
}

// A region of a buffer that is now allocated further in goes. One of a buffer that shrank is all of
// it.
static ExprList updated_regions(Compactor *compactor, ExprList regions) {
    Context *context = compactor->rewriter.context;
    ExprVector kept = {0};
    for (size_t i = 0; i < regions.count; i++) {
        const Expr *region = regions.items[i];
        const NewPlace *placement = pointer_map_get(&compactor->current, region->access.buffer);
        if (placement && placement->box)
            region = buffer_whole_region(context, placement->buffer);
        else if (!placement && set_has(&compactor->moved, region->access.buffer))
            continue;
        VECTOR_PUSH(&context->arena, &kept, region);
    }
    return LIST_OF(ExprList, kept);
}

static const Stmt *updated_block(Compactor *compactor, const Stmt *stmt, const NewPlace *placed) {
    Context *context = compactor->rewriter.context;
    Block block = *stmt->block;
    VECTOR(const Buffer *) allocated = {0};
    for (size_t i = 0; i < block.allocated.count; i++)
        if (!set_has(&compactor->moved, block.allocated.items[i]))
            VECTOR_PUSH(&context->arena, &allocated, block.allocated.items[i]);
    for (; placed; placed = placed->next)
        VECTOR_PUSH(&context->arena, &allocated, placed->buffer);
    block.allocated = LIST_OF(BufferList, allocated);
    block.reads = updated_regions(compactor, block.reads);
    block.writes = updated_regions(compactor, block.writes);
    return stmt_block(context, &block);
}

static void append_allocations(Context *context, StmtVector *out, const NewPlace *placed) {
    for (; placed; placed = placed->next) {
        const Stmt *definition = placed->allocation->definition;
        append_stmt(context, out,
                    (Stmt){STMT_BUFFER, placed->buffer->span,
                           .definition = {placed->buffer,
                                          definition ? definition->definition.annotations : NULL}});
    }
}

static void set_current(Compactor *compactor, const NewPlace *placed, bool is_in_scope) {
    for (; placed; placed = placed->next)
        pointer_map_put(&compactor->rewriter.context->arena, &compactor->current,
                        placed->allocation->footprint.buffer, is_in_scope ? placed : NULL);
}

// Returns the variable that stands for the axis which the statement binds, or NULL.
static const Var *number_threads(Compactor *compactor, const Stmt *stmt, const Expr **outer) {
    Context *context = compactor->rewriter.context;
    ThreadBinding binding;
    if (!stmt_thread_binding(stmt, &binding) || !thread_axis_is_launched(binding.axis))
        return NULL;
    const Var *thread = compactor->found.threads[thread_axis_number(binding.axis)];
    const Expr *number = expr_var(context, binding.var);
    if (binding.min)
        number = fold_sub(context, number, binding.min);
    if (stmt->kind == STMT_FOR && stmt->loop.step)
        number = fold_binary(context, EXPR_FLOOR_DIV, number, stmt->loop.step);
    *outer = pointer_map_get(&compactor->threads.vars, thread);
    rewriter_replace_var(&compactor->threads, thread,
                         fold_cast(context, thread->type.dtype, number));
    return thread;
}

// A kernel cannot reach the host's scalars, so it is given their values.
static void bind_block_arguments(Compactor *compactor, const Stmt *kernel, StmtVector *out) {
    Context *context = compactor->rewriter.context;
    for (size_t i = 0; i < compactor->found.allocations.count; i++) {
        const MovableBuffer *allocation = compactor->found.allocations.items[i];
        const Buffer *buffer = allocation->footprint.buffer;
        PointerMap only = {0};
        if (!allocation->is_argument)
            continue;
        set_add(context, &only, buffer);
        if (!stmt_mentions(kernel, &only))
            continue;
        const Expr *load =
            expr_load(context, buffer, EXPR_LIST_OF(context, fold_integer(context, 0)), NULL);
        pointer_map_put(&context->arena, &compactor->arguments, buffer,
                        pinned(context, buffer->name, load, out));
    }
}

static void compact_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Compactor *compactor = (Compactor *)rewriter;
    Context *context = rewriter->context;
    NewPlace *const *first = pointer_map_get(&compactor->places, stmt);
    const NewPlace *placed = first ? *first : NULL;
    set_current(compactor, placed, true);
    if (stmt->kind == STMT_BUFFER && set_has(&compactor->moved, stmt->definition.buffer)) {
        append_allocations(context, out, placed);
        return;
    }
    const bool starts_kernel = !compactor->is_in_kernel && stmt_binds_thread(stmt);
    if (starts_kernel)
        bind_block_arguments(compactor, stmt, out);
    compactor->is_in_kernel |= starts_kernel;
    const Expr *outer = NULL;
    const Var *thread = number_threads(compactor, stmt, &outer);
    const Stmt *result = rewrite_stmt_parts(
        rewriter, stmt->kind == STMT_BLOCK ? updated_block(compactor, stmt, placed) : stmt);
    if (thread)
        rewriter_replace_var(&compactor->threads, thread, outer);
    set_current(compactor, placed, false);
    compactor->is_in_kernel &= !starts_kernel;
    if (placed && stmt->kind != STMT_BLOCK) {
        StmtVector body = {0};
        append_allocations(context, &body, placed);
        append_body(context, &body, stmt_bodies(result).items[0]);
        result = stmt_with_bodies(context, result, (Bodies){{stmt_list_finish(context, &body)}, 1});
    }
    VECTOR_PUSH(&context->arena, out, result);
}

static bool allocates(const Stmt *stmt) {
    return stmt->kind == STMT_BUFFER ||
           (stmt->kind == STMT_BLOCK && stmt->block->allocated.count > 0);
}

const Function *compact_buffers(Lowering *lowering, const Function *function) {
    if (!function_has(function, stmt_is_concurrent) || !function_has(function, allocates))
        return function;
    Context *context = lowering->context;
    Compactor compactor = {{context, compact_expr, compact_stmt, .buffer = compact_match},
                           find_allocations(context, function),
                           .threads = {.context = context}};
    for (size_t i = 0; i < compactor.found.allocations.count; i++)
        place_allocation(&compactor, compactor.found.allocations.items[i]);
    return compactor.moved.count > 0 ? rewrite_function(&compactor.rewriter, function) : function;
}
