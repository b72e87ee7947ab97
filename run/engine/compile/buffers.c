// Allocations, the views over them, and pointers into them.
#include <inttypes.h>

#include "ir/support/checked.h"
#include "run/engine/compile/compiler.h"

Allocation *allocation_new(Compiler *compiler, Text name, Text scope, int64_t bytes, Span span) {
    Program *program = compiler->builder.program;
    Allocation *allocation = ARENA_NEW(compiler->arena, Allocation);
    *allocation = (Allocation){.name = name,
                               .scope = scope,
                               .span = span,
                               .number = (uint32_t)program->allocations.count,
                               .parameter = NO_PARAMETER,
                               .bytes = bytes,
                               .copy_count = 1,
                               .narrowest = 3,
                               .first_access = SIZE_MAX};
    VECTOR_PUSH(compiler->arena, &program->allocations, allocation);
    return allocation;
}

// In a kernel the scope says who has a copy. Elsewhere, whoever runs the allocation does.
static Copies copies_here(const Compiler *compiler, Text scope) {
    const Team team = scope_team(scope);
    if (compiler->kernel && !compiler->kernel->runs_once) {
        static const Copies copies[] = {[TEAM_THREAD] = ONE_PER_LANE,
                                        [TEAM_WARP] = ONE_PER_WARP,
                                        [TEAM_BLOCK] = ONE_PER_PART,
                                        [TEAM_GRID] = ONE_FOR_ALL};
        return copies[team];
    }
    if (compiler->builder.lanes)
        return ONE_PER_LANE;
    return compiler->grid && !(compiler->kernel && team == TEAM_GRID) ? ONE_PER_PART : ONE_FOR_ALL;
}

static void give_copies(Compiler *compiler, Allocation *allocation, Copies copies) {
    const int64_t lanes = compiler->builder.lane_count;
    allocation->grid = compiler->grid;
    allocation->copies = copies;
    if (copies == ONE_PER_LANE)
        allocation->copy_count = lanes;
    else if (copies == ONE_PER_WARP)
        allocation->copy_count = (lanes + WARP_SIZE - 1) / WARP_SIZE;
}

void allocate_here(Compiler *compiler, Allocation *allocation) {
    give_copies(compiler, allocation, copies_here(compiler, allocation->scope));
    allocation->level = builder_level(&compiler->builder);
    if (compiler->grid && allocation->copies == ONE_FOR_ALL) {
        VECTOR_PUSH(compiler->arena, &compiler->grid->fresh, allocation);
        return;
    }
    allocation->private_depth = allocation->level;
    emit_effect(&compiler->builder,
                (Instruction){.opcode = OPCODE_ALLOCATE, .allocation = allocation});
}

// A schedule leaves shared and local buffers outside the kernel. Each kernel that uses one has its
// own, with the copies that the scope says.
Allocation *allocation_here(Compiler *compiler, Allocation *allocation) {
    if (!compiler->kernel || allocation->grid || scope_team(allocation->scope) == TEAM_GRID)
        return allocation;
    if (allocation->on_device && allocation->on_device->grid == compiler->grid)
        return allocation->on_device;
    Allocation *copy = allocation_new(compiler, allocation->name, allocation->scope,
                                      allocation->bytes, allocation->span);
    give_copies(compiler, copy,
                compiler->kernel->runs_once ? ONE_PER_PART : copies_here(compiler, copy->scope));
    copy->movable = allocation->movable;
    copy->packed = allocation->packed;
    copy->level = copy->private_depth = compiler->kernel->part->level;
    VECTOR_PUSH(compiler->arena, &compiler->grid->fresh, copy);
    allocation->on_device = copy;
    return copy;
}

static Instruction **compile_all(Compiler *compiler, ExprList exprs) {
    Instruction **values = ARENA_ARRAY(compiler->arena, Instruction *, exprs.count);
    for (size_t i = 0; i < exprs.count; i++)
        values[i] = compile_scalar(compiler, exprs.items[i]);
    return values;
}

bool has_checked_axes(const Buffer *buffer) {
    return buffer->shape.count != 1 ||
           (buffer->origin != BUFFER_DECLARED && buffer->origin != BUFFER_FREE);
}

static const Layout *own_layout(const Buffer *buffer) {
    return buffer->default_layout ? NULL : buffer->layout;
}

static void measure_layout(Compiler *compiler, BufferView *view, const Layout *layout) {
    const Text foreign = layout_foreign_axis(layout);
    if (foreign.length > 0)
        refuse_to_run(
            compiler, view->buffer->span,
            "cannot execute with '%.*s': its layout has the axis '%.*s', which is not memory",
            TEXT_ARGS(view->buffer->name), TEXT_ARGS(foreign));
    view->extents = ARENA_ARRAY(compiler->arena, Instruction *, layout->shard.count);
    view->strides = ARENA_ARRAY(compiler->arena, Instruction *, layout->shard.count);
    for (size_t i = 0; i < layout->shard.count; i++) {
        view->extents[i] = compile_scalar(compiler, layout->shard.items[i].extent);
        view->strides[i] = compile_scalar(compiler, layout->shard.items[i].stride);
    }
    if (layout->offset_count > 0)
        view->tile_offset = compile_scalar(compiler, layout->offsets[0].value);
}

static BufferView *measure(Compiler *compiler, const Buffer *buffer) {
    ProgramBuilder *builder = &compiler->builder;
    if (!dtype_is_number(buffer->dtype) || buffer->dtype.lanes < 0)
        refuse_to_run(compiler, buffer->span, "cannot execute with '%.*s', a buffer of %s",
                      TEXT_ARGS(buffer->name), dtype_name(buffer->dtype).text);
    BufferView *view = ARENA_NEW(compiler->arena, BufferView);
    view->buffer = buffer;
    const bool has_shape =
        has_checked_axes(buffer) || is_known_here(compiler, buffer->shape.items[0]);
    view->shape = view->extents =
        has_shape ? compile_all(compiler, buffer->shape)
                  : components_of(compiler, INT64_DTYPE, make_integer(builder, 0)).items;
    view->elem_offset = compile_scalar(compiler, buffer->elem_offset);
    view->tile_offset = make_integer(builder, 0);
    if (own_layout(buffer)) {
        measure_layout(compiler, view, buffer->layout);
    } else if (buffer->strides.count > 0 && buffer->strides.count == buffer->shape.count) {
        view->strides = compile_all(compiler, buffer->strides);
    } else {
        view->strides = ARENA_ARRAY(compiler->arena, Instruction *, buffer->shape.count);
        Instruction *stride = make_integer(builder, 1);
        for (size_t axis = buffer->shape.count; axis-- > 0;) {
            view->strides[axis] = stride;
            stride = make_product(builder, stride, view->shape[axis]);
        }
    }
    return view;
}

static Instruction *swizzle_offset(ProgramBuilder *builder, const Swizzle *swizzle,
                                   Instruction *offset) {
    const int from = swizzle->per_element + (swizzle->inner ? swizzle->atom_len : 0);
    const int to = swizzle->per_element + (swizzle->inner ? 0 : swizzle->atom_len);
    Instruction *bits =
        make_index_by(builder, EXPR_BIT_AND, make_index_by(builder, EXPR_SHIFT_RIGHT, offset, from),
                      (int64_t)((UINT64_C(1) << swizzle->swizzle_len) - 1));
    return make_index(builder, EXPR_BIT_XOR, offset,
                      make_index_by(builder, EXPR_SHIFT_LEFT, bits, to));
}

// The slowest digit of an element's number is whatever is left of it, however large.
static Instruction *offset_by_layout(ProgramBuilder *builder, const BufferView *view,
                                     Instruction *const *indices) {
    const Layout *layout = view->buffer->layout;
    Instruction *number = make_integer(builder, 0), *offset = view->tile_offset;
    for (size_t axis = 0; axis < view->buffer->shape.count; axis++)
        number =
            make_sum(builder, make_product(builder, number, view->shape[axis]), indices[axis], 1);
    for (size_t i = layout->shard.count; i-- > 0;) {
        Instruction *digit =
            i ? make_index(builder, EXPR_FLOOR_MOD, number, view->extents[i]) : number;
        offset = make_sum(builder, offset, make_product(builder, digit, view->strides[i]), 1);
        number = make_index(builder, EXPR_FLOOR_DIV, number, view->extents[i]);
    }
    return layout->swizzled ? swizzle_offset(builder, &layout->swizzle, offset) : offset;
}

Instruction *element_offset(Compiler *compiler, const BufferView *view, Instruction *const *indices,
                            Instruction **inside) {
    ProgramBuilder *builder = &compiler->builder;
    const Buffer *buffer = view->buffer;
    const size_t rank = buffer->shape.count;
    Instruction *own[LIMIT_RANK];
    for (size_t axis = 0; axis < rank; axis++) {
        own[axis] = indices[axis];
        if (buffer->broadcasts)
            own[axis] = make_product(builder, own[axis],
                                     make_index_by(builder, EXPR_NE, view->shape[axis], 1));
        if (inside && has_checked_axes(buffer))
            *inside =
                make_both(builder, *inside, make_within(builder, own[axis], view->shape[axis]));
    }
    if (view->parent) {
        Instruction *outer[LIMIT_RANK];
        const size_t outer_rank = view->parent->buffer->shape.count, skipped = outer_rank - rank;
        for (size_t axis = 0; axis < outer_rank; axis++)
            outer[axis] = axis < skipped
                              ? view->corner[axis]
                              : make_sum(builder, view->corner[axis], own[axis - skipped], 1);
        return element_offset(compiler, view->parent, outer, inside);
    }
    if (own_layout(buffer))
        return make_sum(builder, view->elem_offset, offset_by_layout(builder, view, own), 1);
    Instruction *offset = view->elem_offset;
    for (size_t axis = 0; axis < rank; axis++)
        offset =
            make_sum(builder, offset, make_product(builder, own[axis], view->strides[axis]), 1);
    return offset;
}

// The highest offset of any element, for the largest values of the buffer's fields.
static int64_t furthest_offset(Compiler *compiler, const BufferView *view) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *indices[LIMIT_RANK];
    for (size_t axis = 0; axis < view->buffer->shape.count; axis++) {
        if (view->shape[axis]->high <= 0)
            return -1;
        indices[axis] = instruction_new(
            builder, &(Instruction){.opcode = OPCODE_COPY, .high = view->shape[axis]->high - 1});
    }
    return element_offset(compiler, view, indices, NULL)->high;
}

static Pointer allocate(Compiler *compiler, const BufferView *view, bool by_block) {
    const Buffer *buffer = view->buffer;
    const int64_t elements = checked_add(furthest_offset(compiler, view), 1);
    const int64_t bytes = checked_mul(elements > 0 ? elements : 0, dtype_bytes(buffer->dtype));
    if (bytes > LIMIT_ALLOCATION_BYTES)
        refuse_to_run(compiler, buffer->span,
                      "'%.*s' may need more memory than the limit of %" PRId64
                      " GiB for one buffer",
                      TEXT_ARGS(buffer->name), LIMIT_ALLOCATION_BYTES >> 30);
    Allocation *allocation =
        allocation_new(compiler, buffer->name, buffer->scope, bytes, buffer->span);
    allocation->movable = by_block;
    allocation->is_of_allreduce = compiler->reducer != NULL;
    allocation->packed = buffer->dtype.bits < 8;
    allocate_here(compiler, allocation);
    const Pointer data = {allocation, make_integer(&compiler->builder, 0), buffer->dtype};
    // A variable of tilelang's starts at 0.
    for (int i = 0; text_is(buffer->scope, "local.var") && i < buffer->dtype.lanes; i++)
        emit_plain_store(compiler, access_nth(compiler, data, i, buffer->span), data.offset);
    return data;
}

// A field of a matched buffer that is a variable with no value yet takes the region's.
static void offer(Compiler *compiler, const Expr *field, Instruction *value) {
    if (field->kind == EXPR_VAR && !pointer_map_get(&compiler->names, field->var))
        bind_scalar(compiler, field->var, value);
}

static void define_match(Compiler *compiler, const Buffer *buffer) {
    ProgramBuilder *builder = &compiler->builder;
    const ExprList ranges = buffer->region->access.indices;
    BufferView *view = ARENA_NEW(compiler->arena, BufferView);
    view->buffer = buffer;
    view->parent = view_of(compiler, buffer->region->access.buffer, buffer->span);
    view->data = view->parent->data;
    if (ranges.count < buffer->shape.count || !dtype_equal(buffer->dtype, view->data.element))
        refuse_to_run(compiler, buffer->span,
                      "cannot execute with '%.*s', which does not fit the region that it matches",
                      TEXT_ARGS(buffer->name));
    view->corner = ARENA_ARRAY(compiler->arena, Instruction *, ranges.count);
    for (size_t axis = 0; axis < ranges.count; axis++)
        view->corner[axis] = compile_scalar(compiler, ranges.items[axis]->range.min);

    Instruction *start = element_offset(compiler, view->parent, view->corner, NULL);
    offer(compiler, buffer->elem_offset, start);
    for (size_t axis = 0; axis < buffer->shape.count; axis++) {
        const size_t outer = axis + ranges.count - buffer->shape.count;
        offer(compiler, buffer->shape.items[axis],
              compile_scalar(compiler, ranges.items[outer]->range.extent));
        Instruction *corner = view->corner[outer];
        view->corner[outer] = make_sum(builder, corner, make_integer(builder, 1), 1);
        Instruction *next = element_offset(compiler, view->parent, view->corner, NULL);
        view->corner[outer] = corner;
        if (axis < buffer->strides.count)
            offer(compiler, buffer->strides.items[axis], make_sum(builder, next, start, -1));
    }
    view->shape = compile_all(compiler, buffer->shape);
    bind_in_scope(compiler, buffer, view);
}

static BufferView *with_data(BufferView *view, Pointer data) {
    view->data = (Pointer){data.allocation, data.offset, view->buffer->dtype};
    return view;
}

void define_view(Compiler *compiler, const Buffer *buffer, Pointer data) {
    if (!data.allocation)
        refuse_to_run(compiler, buffer->span, "'%.*s' is given no array", TEXT_ARGS(buffer->name));
    bind_in_scope(compiler, buffer, with_data(measure(compiler, buffer), data));
}

// LowerThreadAllreduce allocates its result under an attribute and uses it afterwards, where the
// printer shows it as a buffer of the same name that nothing defines.
static Pointer declared_data(Compiler *compiler, const Buffer *buffer, Span span) {
    if (buffer->data)
        return compile_pointer(compiler, buffer->data);
    const Program *program = compiler->builder.program;
    for (size_t i = program->allocations.count; compiler->kernel && i-- > 0;) {
        Allocation *allocation = program->allocations.items[i];
        if (allocation->is_of_allreduce && allocation->grid == compiler->grid &&
            text_equal(allocation->name, buffer->name))
            return (Pointer){allocation, make_integer(&compiler->builder, 0), buffer->dtype};
    }
    refuse_to_run(compiler, span, "cannot execute with '%.*s', which has no storage here",
                  TEXT_ARGS(buffer->name));
}

void compile_buffer(Compiler *compiler, const Buffer *buffer, bool by_block) {
    if (buffer->region) {
        define_match(compiler, buffer);
        return;
    }
    BufferView *view = measure(compiler, buffer);
    const Pointer data = buffer->origin == BUFFER_ALLOCATED
                             ? allocate(compiler, view, by_block)
                             : declared_data(compiler, buffer, buffer->span);
    bind_in_scope(compiler, buffer, with_data(view, data));
}

const BufferView *view_of(Compiler *compiler, const Buffer *buffer, Span span) {
    const BufferView *view = pointer_map_get(&compiler->names, buffer);
    if (view)
        return view;
    if (buffer->origin != BUFFER_FREE)
        refuse_to_run(compiler, span, "'%.*s' is not defined here", TEXT_ARGS(buffer->name));
    return with_data(measure(compiler, buffer), declared_data(compiler, buffer, span));
}

Pointer pointer_after(Compiler *compiler, Pointer pointer, Instruction *elements) {
    pointer.offset =
        make_sum(&compiler->builder, pointer.offset, elements, dtype_bytes(pointer.element));
    return pointer;
}

Instruction *compile_element_offset(Compiler *compiler, const Expr *element) {
    const BufferView *view = view_of(compiler, element->access.buffer, element->span);
    Instruction *indices[LIMIT_RANK];
    for (size_t axis = 0; axis < element->access.indices.count; axis++)
        indices[axis] = compile_number(compiler, element->access.indices.items[axis]).items[0];
    return element_offset(compiler, view, indices, NULL);
}

static Pointer pointer_of_call(Compiler *compiler, const Expr *call) {
    const OpRole role = call->call.op->role;
    const size_t count = call->call.arguments.count;
    if ((role == OP_ADDRESS_OF || role == OP_ELEMENT_PTR) && count > 0) {
        const Expr *object = call_argument(call, 0);
        if (object->kind != EXPR_LOAD && object->kind != EXPR_BUFFER)
            return (Pointer){0};
        const bool whole = object->kind == EXPR_BUFFER;
        const BufferView *view =
            view_of(compiler, whole ? object->buffer : object->access.buffer, object->span);
        return pointer_after(compiler, view->data,
                             whole ? compile_scalar(compiler, object->buffer->elem_offset)
                                   : compile_element_offset(compiler, object));
    }
    if (role == OP_ACCESS_PTR && count > 2 && dtype_is_number(call_argument(call, 0)->dtype)) {
        Pointer data = compile_pointer(compiler, call_argument(call, 1));
        data.element = call_argument(call, 0)->dtype;
        return pointer_after(compiler, data, compile_scalar(compiler, call_argument(call, 2)));
    }
    if ((role != OP_SHIFTED_PTR && role != OP_REINTERPRET) || count < 2)
        return (Pointer){0};
    Pointer data = compile_pointer(compiler, call_argument(call, role == OP_REINTERPRET));
    if (role == OP_SHIFTED_PTR)
        data.offset = make_sum(&compiler->builder, data.offset,
                               compile_scalar(compiler, call_argument(call, 1)), 1);
    const Type type = expr_type(call);
    if (type.kind == TYPE_POINTER && dtype_is_number(type.dtype))
        data.element = type.dtype;
    return data;
}

Pointer compile_pointer(Compiler *compiler, const Expr *expr) {
    Pointer pointer = {0};
    if (expr->kind == EXPR_DATA || expr->kind == EXPR_BUFFER) {
        pointer = view_of(compiler, expr->buffer, expr->span)->data;
    } else if (expr->kind == EXPR_VAR) {
        const Meaning *meaning = pointer_map_get(&compiler->names, expr->var);
        pointer = meaning ? meaning->pointer : pointer;
    } else if (expr->kind == EXPR_CAST) {
        pointer = compile_pointer(compiler, expr->operand);
    } else if (expr->kind == EXPR_CALL) {
        pointer = pointer_of_call(compiler, expr);
        if (!pointer.allocation)
            refuse_call(compiler, expr);
    }
    if (!pointer.allocation || pointer.element.lanes < 0)
        refuse_to_run(
            compiler, expr->span,
            "cannot execute with this pointer: it is not known which buffer it points into");
    return pointer;
}
