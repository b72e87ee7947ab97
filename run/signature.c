#include "run/signature.h"

#include "ir/scalar.h"
#include "ir/visit.h"

enum {
    POINTER_EXTENT = 1 << 20, // the elements behind a pointer over which no buffer is declared
    LONGEST_SEARCH = 1 << 24,
};

typedef struct {
    Visitor visitor;
    Arena *arena;
    RunSignature signature;
    PointerMap seen;        // the variables that are bound, or already among the sizes
    size_t parameter_sizes; // how many of the sizes the parameters have
} Collector;

static void add_ports(Collector *collector, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        Port port;
        switch (parameter->kind) {
        case PARAMETER_TUPLE:
            add_ports(collector, parameter->tuple.fields);
            continue;
        case PARAMETER_BUFFER:
            port = (Port){.name = parameter->buffer->name,
                          .other_name = parameter->handle,
                          .span = parameter->buffer->span,
                          .dtype = parameter->buffer->dtype,
                          .is_array = true,
                          .buffer = parameter->buffer};
            break;
        case PARAMETER_VAR:
            port = (Port){.name = parameter->var->name,
                          .span = parameter->var->span,
                          .dtype = parameter->var->type.dtype,
                          .is_array = parameter->var->type.kind != TYPE_SCALAR,
                          .var = parameter->var};
            break;
        }
        if (!dtype_is_number(port.dtype))
            port.dtype = (DType){DTYPE_UINT, 8, 1};
        VECTOR_PUSH(collector->arena, &collector->signature.ports, port);
    }
}

static void note_bound(Visitor *visitor, const Var *var) {
    Collector *collector = (Collector *)visitor;
    pointer_map_put(collector->arena, &collector->seen, var, var);
}

static bool note_free(Visitor *visitor, const Expr *expr) {
    Collector *collector = (Collector *)visitor;
    if (expr->kind == EXPR_VAR && dtype_is_integer(expr->dtype) && expr->var->thread.length == 0 &&
        !pointer_map_get(&collector->seen, expr->var)) {
        note_bound(visitor, expr->var);
        VECTOR_PUSH(collector->arena, &collector->signature.sizes, expr->var);
    }
    return true;
}

static void note_matched(Visitor *visitor, ExprList fields) {
    for (size_t i = 0; i < fields.count; i++)
        if (fields.items[i]->kind == EXPR_VAR)
            note_bound(visitor, fields.items[i]->var);
}

// The printer gives two variables one name only if they are one. So a variable that seemed free is
// no size if a loop then takes its name: it is used before its loop, and has no value there.
static void note_counter(Collector *collector, const Var *counter) {
    RunSignature *signature = &collector->signature;
    size_t kept = collector->parameter_sizes;
    for (size_t i = kept; i < signature->sizes.count; i++)
        if (!text_equal(signature->sizes.items[i]->name, counter->name))
            signature->sizes.items[kept++] = signature->sizes.items[i];
    signature->sizes.count = kept;
}

// A match binds the variables that its fields are. What a block says that it reads and writes is
// never evaluated, and may be stale.
static bool enter_statement(Visitor *visitor, const Stmt *stmt) {
    if (stmt->kind == STMT_FOR)
        note_counter((Collector *)visitor, stmt->loop.var);
    if (stmt->kind != STMT_BLOCK)
        return true;
    Block block = *stmt->block;
    block.reads = block.writes = (ExprList){0};
    for (size_t i = 0; i < block.matched.count; i++) {
        const Buffer *buffer = block.matched.items[i];
        note_matched(visitor, buffer->strides);
        note_matched(visitor, (ExprList){&buffer->elem_offset, 1});
    }
    visit_stmt_parts(visitor, &(Stmt){STMT_BLOCK, .block = &block});
    return false;
}

static void note_declared(Visitor *visitor, const Buffer *buffer) {
    const RunSignature *signature = &((Collector *)visitor)->signature;
    if (!buffer->data || buffer->data->kind != EXPR_VAR)
        return;
    for (size_t i = 0; i < signature->ports.count; i++) {
        Port *port = &signature->ports.items[i];
        if (port->var != buffer->data->var || port->buffer)
            continue;
        port->buffer = buffer;
        port->dtype = buffer->dtype;
        port->other_name = buffer->name;
    }
}

RunSignature signature_of(Context *context, const Function *function) {
    Collector collector = {{note_free, enter_statement, note_declared, note_bound},
                           &context->arena,
                           .signature.function = function};
    add_ports(&collector, function->parameters);
    for (size_t i = 0; i < collector.signature.ports.count; i++)
        if (collector.signature.ports.items[i].var)
            note_bound(&collector.visitor, collector.signature.ports.items[i].var);
    visit_parameters(&collector.visitor, function->parameters);
    collector.parameter_sizes = collector.signature.sizes.count;
    visit_body(&collector.visitor, function->body);
    return collector.signature;
}

int signature_find(const RunSignature *signature, Text name) {
    int found = NO_PARAMETER;
    for (size_t i = 0; i < signature->ports.count; i++) {
        if (text_equal(signature->ports.items[i].name, name))
            return (int)i;
        if (text_equal(signature->ports.items[i].other_name, name))
            found = (int)i;
    }
    return found;
}

void sizes_set(Arena *arena, Sizes *sizes, const Var *var, int64_t value) {
    pointer_map_put(arena, &sizes->values, var, arena_copy(arena, &value, sizeof value));
}

const int64_t *sizes_get(const Sizes *sizes, const Var *var) {
    return pointer_map_get(&sizes->values, var);
}

// Sizes are worked out in int64 whatever their dtype: a kernel in which one wraps has a finding.
bool sizes_evaluate(const Sizes *sizes, const Expr *expr, int64_t *value) {
    int64_t left = 0;
    int64_t right = 0;
    if (expr->kind == EXPR_INT || (expr->kind == EXPR_VAR && sizes_get(sizes, expr->var))) {
        *value = expr->kind == EXPR_INT ? expr->integer : *sizes_get(sizes, expr->var);
        return true;
    }
    if (expr->kind == EXPR_CAST)
        return sizes_evaluate(sizes, expr->operand, value);
    if (expr->kind == EXPR_SELECT || expr->kind == EXPR_IF_THEN_ELSE)
        return sizes_evaluate(sizes, expr->choice.condition, &left) &&
               sizes_evaluate(sizes, left ? expr->choice.if_true : expr->choice.if_false, value);
    return expr_kind_is_binary(expr->kind) && sizes_evaluate(sizes, expr->binary.left, &left) &&
           sizes_evaluate(sizes, expr->binary.right, &right) &&
           scalar_integer(expr->kind, INT64_DTYPE, left, right, value);
}

typedef struct {
    Visitor visitor;
    const Sizes *sizes;
    const Var *var;
    bool has_others;
} Unknowns;

static bool note_unknown(Visitor *visitor, const Expr *expr) {
    Unknowns *unknowns = (Unknowns *)visitor;
    if (expr->kind == EXPR_VAR && !sizes_get(unknowns->sizes, expr->var)) {
        unknowns->has_others |= unknowns->var && unknowns->var != expr->var;
        unknowns->var = expr->var;
    }
    return true;
}

static bool reaches(const Sizes *sizes, ExprList extents, int64_t target) {
    int64_t product = 1;
    for (size_t i = 0; i < extents.count; i++) {
        int64_t extent = 0;
        if (!sizes_evaluate(sizes, extents.items[i], &extent) || extent < 0)
            return false;
        product = checked_mul(product, extent);
    }
    return product >= target;
}

// An extent grows with its variable, so doubling and then halving finds the value.
bool sizes_solve(Arena *arena, Sizes *sizes, ExprList extents, int64_t target) {
    Unknowns unknowns = {.visitor.expr = note_unknown, .sizes = sizes};
    visit_exprs(&unknowns.visitor, extents);
    if (!unknowns.var || unknowns.has_others)
        return false;
    int64_t *value = ARENA_NEW(arena, int64_t);
    pointer_map_put(arena, &sizes->values, unknowns.var, value);
    int64_t low = 0;
    for (; !reaches(sizes, extents, target); *value = 2 * *value + 1) {
        low = *value + 1;
        if (*value > INT64_MAX >> 8) {
            pointer_map_put(arena, &sizes->values, unknowns.var, NULL);
            return false;
        }
    }
    for (int64_t high = *value; low < high; *value = high) {
        *value = low + (high - low) / 2;
        if (reaches(sizes, extents, target))
            high = *value;
        else
            low = *value + 1;
    }
    return true;
}

static bool place_layout(Arena *arena, const Sizes *sizes, const Layout *layout,
                         Placement *placement) {
    bool known = true;
    placement->by_axis = false;
    placement->digit_count = layout->shard.count;
    placement->digits = ARENA_ARRAY(arena, Digit, layout->shard.count);
    placement->swizzle = layout->swizzled ? &layout->swizzle : NULL;
    for (size_t i = 0; i < layout->shard.count; i++) {
        Digit *digit = &placement->digits[i];
        digit->axis = layout->shard.items[i].axis;
        known &= sizes_evaluate(sizes, layout->shard.items[i].extent, &digit->extent) &&
                 sizes_evaluate(sizes, layout->shard.items[i].stride, &digit->stride);
    }
    for (size_t i = 0; i < layout->offset_count; i++)
        if (text_equal(layout->offsets[i].axis, MEMORY_AXIS))
            known &= sizes_evaluate(sizes, layout->offsets[i].value, &placement->tile_offset);
    return known;
}

static bool place_buffer(Arena *arena, const Sizes *sizes, const Buffer *buffer,
                         Placement *placement) {
    const size_t rank = buffer->shape.count;
    *placement = (Placement){ARENA_ARRAY(arena, int64_t, rank), rank,
                             ARENA_ARRAY(arena, Digit, rank), rank, .by_axis = true};
    for (size_t axis = 0; axis < rank; axis++)
        if (!sizes_evaluate(sizes, buffer->shape.items[axis], &placement->shape[axis]) ||
            placement->shape[axis] < 0)
            return false;
    placement_make_row_major(placement);
    for (size_t axis = 0; axis < buffer->strides.count; axis++)
        if (!sizes_evaluate(sizes, buffer->strides.items[axis], &placement->digits[axis].stride))
            return false;
    return sizes_evaluate(sizes, buffer->elem_offset, &placement->elem_offset) &&
           (!buffer->layout || buffer->default_layout ||
            place_layout(arena, sizes, buffer->layout, placement));
}

static bool is_row_major(const Placement *placement) {
    int64_t stride = 1;
    for (size_t i = placement->digit_count; i-- > 0;) {
        if (placement->digits[i].extent != 1 && placement->digits[i].stride != stride)
            return false;
        stride = checked_mul(stride, placement->digits[i].extent);
    }
    return !placement->swizzle && placement->tile_offset == 0 && placement->elem_offset == 0;
}

static bool goes_below_zero(const Placement *placement) {
    int64_t lowest = checked_add(placement->tile_offset, placement->elem_offset);
    for (size_t i = 0; i < placement->digit_count; i++)
        if (placement->digits[i].stride < 0)
            lowest = checked_add(
                lowest, checked_mul(placement->digits[i].stride, placement->digits[i].extent - 1));
    return lowest < 0 || lowest == TOO_LARGE;
}

bool port_storage(Context *context, const Sizes *sizes, const Port *port, PortStorage *storage) {
    *storage = (PortStorage){.lanes = port->dtype.lanes, .is_compact = true};
    Placement *placement = &storage->placement;
    const bool is_placed =
        port->buffer && place_buffer(&context->arena, sizes, port->buffer, placement);
    if (port->var && (!is_placed || !is_row_major(placement))) {
        storage->count = storage->extent = POINTER_EXTENT;
        *placement = (Placement){
            .shape = arena_copy(&context->arena, &storage->count, sizeof(int64_t)), .rank = 1};
        return true;
    }
    const char *trouble = "has no value, or a negative one";
    if (is_placed && port->dtype.lanes > 0) {
        storage->count = placement_count(placement);
        storage->is_compact = storage->count == 0 || is_row_major(placement);
        storage->extent = storage->is_compact ? storage->count : placement_span(placement).most;
        if (storage->extent != TOO_LARGE && storage->count != TOO_LARGE &&
            (storage->is_compact || !goes_below_zero(placement)))
            return true;
        trouble = "puts an element where no array has one";
    }
    report_error(context, port->span, "the shape, a stride or the offset of '%.*s' %s",
                 TEXT_ARGS(port->name), trouble);
    return false;
}

PortStorage storage_of_array(Array *array) {
    const int64_t count = (int64_t)array->count;
    return (PortStorage){{.shape = array->shape, .rank = array->rank}, count, count, 1, true};
}

size_t storage_index(const PortStorage *storage, size_t number) {
    if (storage->is_compact)
        return number;
    const size_t lanes = (size_t)storage->lanes;
    int64_t indices[LIMIT_RANK];
    placement_indices(&storage->placement, (int64_t)(number / lanes), indices);
    return (size_t)placement_address(&storage->placement, indices) * lanes + number % lanes;
}

int64_t storage_number(const PortStorage *storage, size_t index) {
    if (storage->is_compact)
        return (int64_t)index;
    for (int64_t number = 0; number < storage->count * storage->lanes && number < LONGEST_SEARCH;
         number++)
        if (storage_index(storage, (size_t)number) == index)
            return number;
    return -1;
}

size_t storage_shape(const PortStorage *storage, int64_t shape[static LIMIT_RANK + 1]) {
    const size_t rank = storage->placement.rank;
    for (size_t axis = 0; axis < rank; axis++)
        shape[axis] = storage->placement.shape[axis];
    shape[rank] = storage->lanes;
    return rank + (storage->lanes > 1);
}

Array *port_array(const Port *port, const PortStorage *storage, ArrayFill *fill,
                  const void *state) {
    int64_t shape[LIMIT_RANK + 1] = {checked_mul(storage->extent, storage->lanes)};
    const size_t rank = storage->is_compact ? storage_shape(storage, shape) : 1;
    return fill ? array_new_lazy(port->dtype, shape, rank, fill, state)
                : array_new(port->dtype, shape, rank);
}

Array *require_room(Context *context, const Port *port, Array *array) {
    if (!array)
        report_error(context, port->span, "'%.*s' is too large for this machine's memory",
                     TEXT_ARGS(port->name));
    return array;
}
