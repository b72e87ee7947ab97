// Loads, stores and atomics: one for each scalar, with the checks that the ranges do not settle.
#include "ir/support/checked.h"
#include "run/engine/compile/compiler.h"

static int log2_bytes(DType dtype) {
    return __builtin_ctz((unsigned)element_bytes(dtype));
}

static MemoryAccess *access_new(Compiler *compiler, Pointer pointer, DType dtype, Site *site) {
    ProgramBuilder *builder = &compiler->builder;
    Allocation *allocation = allocation_here(compiler, pointer.allocation);
    const int64_t size = (int64_t)element_bytes(dtype);
    if (allocation->packed != (dtype.bits < 8) || (size & (size - 1)) != 0 || size > 8)
        refuse_to_run(
            compiler, site->span,
            "cannot execute an access to '%.*s' as %s: how that is packed depends on the target",
            TEXT_ARGS(allocation->name), dtype_name(dtype).text);
    MemoryAccess *access = ARENA_NEW(compiler->arena, MemoryAccess);
    *access = (MemoryAccess){allocation, site, dtype, .address = pointer.offset};
    const int64_t end = allocation->bytes - size + 1;
    access->inside = make_both(
        builder, make_within(builder, pointer.offset, make_integer(builder, end > 0 ? end : 0)),
        make_is_multiple(builder, pointer.offset, size));
    access->guard = guard_of(compiler, 0, 1);
    access->forgiving =
        compiler->kernel && compiler->kernel->has_tiles && allocation->copies == ONE_FOR_ALL;
    site->allocation = allocation;
    return access;
}

MemoryAccess *access_nth(Compiler *compiler, Pointer pointer, int index, Span span) {
    const DType dtype = pointer.element = dtype_element(pointer.element);
    pointer = pointer_after(compiler, pointer, make_integer(&compiler->builder, index));
    Site *site = site_at(compiler, span, pointer.allocation->name);
    site->dtype = dtype;
    site->by_pointer = true;
    return access_new(compiler, pointer, dtype, site);
}

MemoryAccess *access_at(Compiler *compiler, Pointer pointer, Instruction *index, Span span) {
    return access_nth(compiler, pointer_after(compiler, pointer, index), 0, span);
}

static bool is_row_major(const BufferView *view) {
    const Buffer *buffer = view->buffer;
    bool plain = !view->parent && (!buffer->layout || buffer->default_layout) &&
                 is_constant(view->data.offset) && view->data.offset->constant.integer == 0 &&
                 expr_is_int(buffer->elem_offset, 0);
    int64_t stride = 1;
    for (size_t axis = buffer->shape.count; plain && axis-- > 0;) {
        plain = is_constant(view->shape[axis]) && view->shape[axis]->low > 0 &&
                is_constant(view->strides[axis]) && view->strides[axis]->low == stride &&
                !__builtin_mul_overflow(stride, view->shape[axis]->low, &stride);
    }
    return plain;
}

static int64_t view_bytes(const BufferView *row_major) {
    int64_t bytes = dtype_bytes(row_major->buffer->dtype);
    for (size_t axis = 0; axis < row_major->buffer->shape.count; axis++)
        bytes = checked_mul(bytes, row_major->shape[axis]->low);
    return bytes;
}

MemoryAccess *access_element(Compiler *compiler, const BufferView *view,
                             Instruction *const *indices, int component, Span span) {
    ProgramBuilder *builder = &compiler->builder;
    const Buffer *buffer = view->buffer;
    const DType dtype = dtype_element(buffer->dtype);
    Site *site = site_at(compiler, span, buffer->name);
    site->rank = buffer->shape.count;
    site->indices = arena_copy(compiler->arena, indices, site->rank * sizeof *indices);
    site->shape = view->shape;
    site->has_checked_axes = has_checked_axes(buffer);
    site->dtype = buffer->dtype;
    site->row_major = is_row_major(view);

    Instruction *inside = NULL;
    Pointer pointer =
        pointer_after(compiler, view->data, element_offset(compiler, view, indices, &inside));
    pointer.offset =
        make_sum(builder, pointer.offset, make_integer(builder, component), dtype_bytes(dtype));
    MemoryAccess *access = access_new(compiler, pointer, dtype, site);
    const bool axes_suffice =
        inside && site->row_major && view_bytes(view) <= access->allocation->bytes;
    access->inside = axes_suffice ? inside : make_both(builder, inside, access->inside);
    return access;
}

// In a reduction across threads, a private target is that of the group's first thread.
static bool is_reduced(const Compiler *compiler, const Allocation *allocation) {
    for (size_t i = 0; compiler->leader && i < compiler->reduced.count; i++)
        if (compiler->reduced.items[i] == allocation)
            return true;
    return false;
}

static void note_access(Compiler *compiler, MemoryAccess *access) {
    Allocation *allocation = access->allocation;
    const int width = log2_bytes(access->dtype);
    allocation->narrowest = width < allocation->narrowest ? width : allocation->narrowest;
    allocation->widest = width > allocation->widest ? width : allocation->widest;
    allocation->written |= access->writes;
    if (allocation->first_access == SIZE_MAX)
        allocation->first_access = compiler->accesses.count;
    allocation->last_access = compiler->accesses.count;
    VECTOR_PUSH(compiler->arena, &compiler->accesses, access);
    access->site->inputs |= access->address->inputs | (access->guard ? access->guard->inputs : 0);
    compiler->builder.program->steering |= access->address->inputs;
}

static bool is_lane(const ProgramBuilder *builder, const Instruction *value) {
    return (value->opcode == OPCODE_COPY ? value->operands[0] : value) == builder->lanes;
}

static void split_address(ProgramBuilder *builder, MemoryAccess *access, Instruction *user) {
    Addend one;
    const AddendList all = addends_of(access->address, &one);
    size_t uniform = 0;
    while (uniform < all.count && !all.items[uniform].value->varying)
        uniform++;
    access->offset = all.constant;
    access->is_consecutive = uniform + 1 == all.count &&
                             is_lane(builder, all.items[uniform].value) &&
                             all.items[uniform].factor == (int64_t)element_bytes(access->dtype);
    if (uniform > 0)
        access->uniform = require_value(
            builder, make_addends(builder, (AddendList){0, all.items, uniform}), user, false);
    if (uniform < all.count)
        access->varying = require_value(
            builder,
            make_addends(builder, (AddendList){0, all.items + uniform, all.count - uniform}), user,
            false);
}

static bool is_varying(const Instruction *value) {
    return value && value->varying;
}

static Instruction *emit_access(Compiler *compiler, MemoryAccess *access, Instruction fields) {
    ProgramBuilder *builder = &compiler->builder;
    const Copies copies = access->allocation->copies;
    if (copies == ONE_PER_LANE && is_reduced(compiler, access->allocation))
        access->owner = compiler->leader;
    note_access(compiler, access);
    fields.access = access;
    fields.site = access->site;
    fields.dtype = access->dtype;
    fields.inputs = access->allocation->inputs | access->address->inputs;
    fields.varying = builder->lanes && (access->writes || copies == ONE_PER_LANE ||
                                        copies == ONE_PER_WARP || is_varying(access->address) ||
                                        is_varying(access->guard) || is_varying(access->inside));
    if (!dtype_is_float(access->dtype) && access->dtype.bits < 64) {
        fields.low = dtype_min(access->dtype);
        fields.high = dtype_max(access->dtype);
    }
    Instruction *instruction = begin_instruction(builder, fields);
    split_address(builder, access, instruction);
    access->guard = require_value(builder, access->guard, instruction, false);
    access->inside = require_value(builder, access->inside, instruction, false);
    access->owner = require_value(builder, access->owner, instruction, true);
    for (size_t axis = 0; axis < access->site->rank; axis++) {
        require_addends(builder, access->site->indices[axis], instruction);
        require_addends(builder, access->site->shape[axis], instruction);
    }
    end_instruction(builder, instruction);
    return instruction;
}

// tilelang lets a kernel say what a parameter holds outside its bounds.
static Instruction *safe_value_of(Compiler *compiler, const MemoryAccess *access) {
    const Expr *safe = access->allocation->parameter == NO_PARAMETER
                           ? NULL
                           : pointer_map_get(&compiler->names, access->allocation);
    if (!safe)
        return NULL;
    const DType dtype = dtype_element(access->site->dtype);
    Instruction *value = compile_as(compiler, safe, dtype).items[0];
    if (dtype_is_float(dtype) == dtype_is_float(access->dtype))
        return value;
    return make_pure(&compiler->builder,
                     (Instruction){.opcode = OPCODE_ENCODE, .dtype = dtype, .operands = {value}});
}

Instruction *emit_load(Compiler *compiler, MemoryAccess *access) {
    Instruction *inside = access->inside;
    Instruction *safe = inside ? safe_value_of(compiler, access) : NULL;
    Instruction *value = emit_access(compiler, access, (Instruction){.opcode = OPCODE_LOAD});
    return safe ? make_select(&compiler->builder, inside, value, safe) : value;
}

Instruction *emit_write(Compiler *compiler, MemoryAccess *access, Instruction fields) {
    access->writes = true;
    access->site->atomic = fields.opcode == OPCODE_ATOMIC;
    if (access->allocation->parameter == NO_PARAMETER)
        access->allocation->inputs |= fields.operands[0]->inputs;
    return emit_access(compiler, access, fields);
}

void emit_plain_store(Compiler *compiler, MemoryAccess *access, Instruction *value) {
    emit_write(compiler, access, (Instruction){.opcode = OPCODE_STORE, .operands = {value}});
}

void begin_writing(Compiler *compiler, const Allocation *allocation) {
    const bool shared = scope_team(allocation->scope) != TEAM_THREAD;
    if (compiler->builder.program->implied_barriers && shared)
        emit_barrier(compiler, OPCODE_BARRIER, (Span){0}, (Text){0});
}

// tilelang does this where it can prove an index negative, and in each lane of a vector.
static Instruction *counted_from_end(Compiler *compiler, Components index, int lane,
                                     Instruction *extent) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *scalar = index.items[lane % index.dtype.lanes];
    if (!compiler->kernel || !compiler->kernel->is_as_written || scalar->low >= 0 ||
        (scalar->high >= 0 && index.dtype.lanes == 1))
        return scalar;
    return make_select(builder, make_index_by(builder, EXPR_LT, scalar, 0),
                       make_sum(builder, scalar, extent, 1), scalar);
}

// An access for each scalar of an element or a slice. Its last index may be a vector.
static MemoryAccess **accesses_of(Compiler *compiler, const Expr *element, bool as_bits,
                                  DType *dtype) {
    const BufferView *view = view_of(compiler, element->access.buffer, element->span);
    const size_t rank = element->access.indices.count;
    Components indices[LIMIT_RANK];
    int index_lanes = 1;
    for (size_t axis = 0; axis < rank; axis++) {
        indices[axis] = compile_number(compiler, element->access.indices.items[axis]);
        if (indices[axis].dtype.lanes > index_lanes)
            index_lanes = indices[axis].dtype.lanes;
    }
    const Components predicate = element->access.predicate
                                     ? compile_number(compiler, element->access.predicate)
                                     : NO_COMPONENTS;
    const int element_lanes = view->buffer->dtype.lanes, count = index_lanes * element_lanes;
    if (count > INT16_MAX)
        refuse_to_run(compiler, element->span, "cannot execute a vector of %d lanes", count);
    *dtype = dtype_with_lanes(view->buffer->dtype, count);
    if (as_bits && dtype_is_float(*dtype))
        dtype->code = DTYPE_UINT;

    MemoryAccess **accesses = ARENA_ARRAY(compiler->arena, MemoryAccess *, (size_t)count);
    for (int i = 0; i < count; i++) {
        Instruction *scalars[LIMIT_RANK];
        for (size_t axis = 0; axis < rank; axis++)
            scalars[axis] =
                counted_from_end(compiler, indices[axis], i / element_lanes, view->shape[axis]);
        accesses[i] = access_element(compiler, view, scalars, i % element_lanes, element->span);
        accesses[i]->dtype = dtype_element(*dtype);
        accesses[i]->guard =
            make_both(&compiler->builder, guard_of(compiler, i, count),
                      predicate.items ? predicate.items[i * predicate.dtype.lanes / count] : NULL);
    }
    return accesses;
}

Components compile_load(Compiler *compiler, const Expr *load, bool as_bits) {
    DType dtype;
    MemoryAccess **accesses = accesses_of(compiler, load, as_bits, &dtype);
    const Components result = components_new(compiler, dtype);
    for (int i = 0; i < dtype.lanes; i++)
        result.items[i] = emit_load(compiler, accesses[i]);
    return result;
}

static void store_as(Compiler *compiler, const Expr *target, Components value, bool as_bits) {
    DType dtype;
    MemoryAccess **accesses = accesses_of(compiler, target, as_bits, &dtype);
    value = convert_components(compiler, value, dtype);
    begin_writing(compiler, accesses[0]->allocation);
    Instruction *writer = writer_of_unbound(compiler, accesses[0]->allocation);
    for (int i = 0; i < dtype.lanes; i++) {
        accesses[i]->guard = make_both(&compiler->builder, accesses[i]->guard, writer);
        emit_plain_store(compiler, accesses[i], value.items[i]);
    }
}

void store_components(Compiler *compiler, const Expr *target, Components value) {
    store_as(compiler, target, value, false);
}

// A plain copy moves bits, which is faster, and keeps every NaN as it is.
void compile_store(Compiler *compiler, const Expr *target, const Expr *value) {
    const bool copies = value->kind == EXPR_LOAD && dtype_equal(value->dtype, target->dtype);
    store_as(compiler, target,
             copies ? compile_load(compiler, value, true) : compile_number(compiler, value),
             copies);
}

void spread_reduced(Compiler *compiler, const Expr *target) {
    DType dtype;
    MemoryAccess **from = accesses_of(compiler, target, true, &dtype);
    MemoryAccess **to = accesses_of(compiler, target, true, &dtype);
    if (from[0]->allocation->copies != ONE_PER_LANE)
        return;
    for (int i = 0; i < dtype.lanes; i++) {
        from[i]->forgiving = to[i]->forgiving = true;
        Instruction *value = emit_load(compiler, from[i]);
        Instruction *leader = compiler->leader;
        compiler->leader = NULL;
        emit_plain_store(compiler, to[i], value);
        compiler->leader = leader;
    }
}
