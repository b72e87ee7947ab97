// Integers are computed. Anything else is a hash of how it came about, and memory that was never
// written holds a hash of its address, so a load from a wrong place shows in what is stored.
#include "tests/lower/trace.h"

#include <inttypes.h>

#include "ir/layout/placement.h"
#include "ir/op/op.h"
#include "ir/scalar.h"
#include "ir/support/limits.h"
#include "ir/support/map.h"
#include "ir/visit.h"
#include "tests/support/fixture.h"
#include "tests/support/hash.h"

// A longer loop is run in its first, its last and one other iteration.
enum { LONGEST_LOOP = 40, VSCALE = 2, TRIALS = 3 };

typedef struct {
    int64_t number;   // of a pointer: bits from the start of its storage
    uint64_t storage; // 0 for a number; odd for the caller's memory, and even for an allocation
    bool is_vague;    // it rests on what sharing a storage may change
} Datum;

typedef struct {
    Datum place, value; // an argument has no place
} Effect;

// A buffer, as its definition was last evaluated.
typedef struct Instance Instance;
struct Instance {
    const Buffer *buffer;
    Placement placement;
    Datum data;
    const Instance *inner;      // that holds its elements, if it is matched or has moved
    int64_t origin[LIMIT_RANK]; // of the match
    const Expr *map;            // of the move
};

typedef enum { GO_ON, GO_CONTINUE, GO_BREAK, GO_RETURN } Jump;

typedef struct {
    Arena *arena;
    const Lowering *lowering;
    int trial;
    PointerMap variables, instances, matched;
    TextMap cells; // each with the Effect that wrote it
    uint64_t allocations;
    VECTOR(Effect) effects;
    const char *fault; // that ended the run
} Tracer;

static Datum evaluate(Tracer *tracer, const Expr *expr, int lane);
static Jump run_body(Tracer *tracer, StmtList body);

static uint64_t hash_of_text(Text text) {
    uint64_t hash = 0;
    for (size_t i = 0; i < text.length; i++)
        hash = hash_mix(hash, (unsigned char)text.bytes[i]);
    return hash;
}

static Datum mixed(Datum a, Datum b) {
    return (Datum){(int64_t)hash_mix(hash_mix((uint64_t)a.number, b.storage), (uint64_t)b.number),
                   0, a.is_vague || b.is_vague};
}

// Integers are small enough to serve as indices.
static Datum made_up(const Tracer *tracer, DType dtype, Datum seed) {
    seed = mixed(seed, (Datum){.number = tracer->trial});
    if (dtype.code == DTYPE_HANDLE)
        return (Datum){0, (uint64_t)seed.number | 1, seed.is_vague};
    if (!dtype_is_float(dtype))
        seed.number = (int64_t)((uint64_t)seed.number %
                                (tracer->trial == 1 && dtype.code != DTYPE_BOOL ? 4 : 2));
    return seed;
}

static int lanes_of(DType dtype) {
    return dtype.lanes < 0 ? -dtype.lanes * VSCALE : dtype.lanes;
}

static int64_t number_of(Tracer *tracer, const Expr *expr) {
    return evaluate(tracer, expr, 0).number;
}

static Datum *lanes_for(Tracer *tracer, const Var *var) {
    Datum *lanes = pointer_map_get(&tracer->variables, var);
    if (!lanes) {
        lanes =
            arena_zeroed(tracer->arena, sizeof(Datum) * (size_t)lanes_of(type_dtype(var->type)));
        pointer_map_put(tracer->arena, &tracer->variables, var, lanes);
    }
    return lanes;
}

static void set_number(Tracer *tracer, const Var *var, int64_t number) {
    *lanes_for(tracer, var) = (Datum){.number = number};
}

static void bind(Tracer *tracer, const Var *var, const Expr *value) {
    for (int lane = 0; lane < lanes_of(type_dtype(var->type)); lane++) {
        const Datum datum = evaluate(tracer, value, lane);
        lanes_for(tracer, var)[lane] = datum;
    }
}

// Free variables are known by name. Kernels tend to need their sizes equal, so mostly they are.
static Datum variable(Tracer *tracer, const Expr *expr, int lane) {
    if (!pointer_map_get(&tracer->variables, expr->var)) {
        const uint64_t hash = hash_of_text(expr->var->name);
        const int64_t sizes[TRIALS] = {5, 8, 3 + (int64_t)(hash % 5)};
        *lanes_for(tracer, expr->var) =
            dtype_is_integer(expr->dtype)
                ? (Datum){.number = sizes[tracer->trial]}
                : made_up(tracer, expr->dtype, (Datum){.number = (int64_t)hash});
    }
    return lanes_for(tracer, expr->var)[lane];
}

// Buffers.

static const Instance *instance_of(Tracer *tracer, const Buffer *buffer);

static Instance *measure(Tracer *tracer, const Buffer *buffer) {
    const Layout *layout = buffer_has_own_layout(buffer) ? buffer->layout : NULL;
    const size_t rank = buffer->shape.count, count = layout ? layout->shard.count : rank;
    Instance *instance = ARENA_NEW(tracer->arena, Instance);
    instance->buffer = buffer;
    Placement *placement = &instance->placement;
    *placement = (Placement){ARENA_ARRAY(tracer->arena, int64_t, rank),
                             rank,
                             ARENA_ARRAY(tracer->arena, Digit, count),
                             count,
                             !layout,
                             layout && layout->swizzled ? &layout->swizzle : NULL,
                             .elem_offset = number_of(tracer, buffer->elem_offset)};
    for (size_t axis = 0; axis < rank; axis++)
        placement->shape[axis] = number_of(tracer, buffer->shape.items[axis]);
    if (!layout)
        placement_make_row_major(placement);
    for (size_t axis = 0; !layout && axis < buffer->strides.count; axis++)
        placement->digits[axis].stride = number_of(tracer, buffer->strides.items[axis]);
    for (size_t i = 0; layout && i < count; i++) {
        const LayoutIter *iter = &layout->shard.items[i];
        placement->digits[i] =
            (Digit){number_of(tracer, iter->extent), number_of(tracer, iter->stride), iter->axis};
    }
    for (size_t i = 0; layout && i < layout->offset_count; i++)
        if (text_equal(layout->offsets[i].axis, MEMORY_AXIS))
            placement->tile_offset = number_of(tracer, layout->offsets[i].value);
    return instance;
}

// Takes indices into `instance` to indices into its `inner`.
static void go_inward(Tracer *tracer, const Instance *instance, int64_t *indices) {
    const size_t rank = instance->placement.rank, inner_rank = instance->inner->placement.rank;
    if (!instance->map) {
        for (size_t axis = inner_rank; axis-- > 0;)
            indices[axis] = instance->origin[axis] +
                            (axis + rank >= inner_rank ? indices[axis + rank - inner_rank] : 0);
        return;
    }
    for (size_t axis = 0; axis < rank; axis++)
        set_number(tracer, instance->map->lambda.parameters.items[axis], indices[axis]);
    const Expr *body = instance->map->lambda.body;
    const ExprList results = body->dtype.code == DTYPE_VOID ? body->items : (ExprList){&body, 1};
    for (size_t i = 0; i < results.count; i++)
        if (results.items[i]->kind != EXPR_STRING)
            *indices++ = number_of(tracer, results.items[i]);
}

// In elements from the data pointer. An element that is touched must be within every shape.
static int64_t address_in(Tracer *tracer, const Instance *instance, int64_t *indices,
                          bool is_touched) {
    for (size_t axis = 0; axis < instance->placement.rank; axis++) {
        const int64_t extent = instance->placement.shape[axis];
        if (instance->buffer->broadcasts && extent == 1)
            indices[axis] = 0;
        if (tracer->fault)
            return 0;
        if (is_touched && (indices[axis] < 0 || indices[axis] >= extent)) {
            tracer->fault = test_sprintf("leaves %.*s", TEXT_ARGS(instance->buffer->name));
            return 0;
        }
    }
    if (!instance->inner)
        return placement_address(&instance->placement, indices);
    go_inward(tracer, instance, indices);
    return address_in(tracer, instance->inner, indices, is_touched);
}

// A field of a matched buffer that is a variable with no other value takes the region's.
static void offer(Tracer *tracer, const Expr *field, int64_t value) {
    if (field->kind != EXPR_VAR || (pointer_map_get(&tracer->variables, field->var) &&
                                    !pointer_map_get(&tracer->matched, field->var)))
        return;
    pointer_map_put(tracer->arena, &tracer->matched, field->var, field);
    set_number(tracer, field->var, value);
}

static Instance *match(Tracer *tracer, const Buffer *buffer) {
    const ExprList ranges = buffer->region->access.indices;
    const Instance *inner = instance_of(tracer, buffer->region->access.buffer);
    int64_t origin[LIMIT_RANK] = {0}, indices[LIMIT_RANK];
    for (size_t axis = 0; axis < ranges.count; axis++)
        origin[axis] = number_of(tracer, ranges.items[axis]->range.min);
    const int64_t start = address_in(tracer, inner, memcpy(indices, origin, sizeof origin), false);
    offer(tracer, buffer->elem_offset, start);
    for (size_t axis = 0; axis < buffer->shape.count; axis++) {
        const size_t outer = axis + ranges.count - buffer->shape.count;
        offer(tracer, buffer->shape.items[axis],
              number_of(tracer, ranges.items[outer]->range.extent));
        memcpy(indices, origin, sizeof origin);
        indices[outer]++;
        if (buffer->strides.count > 0)
            offer(tracer, buffer->strides.items[axis],
                  address_in(tracer, inner, indices, false) - start);
    }
    Instance *instance = measure(tracer, buffer);
    instance->inner = inner;
    instance->data = inner->data;
    memcpy(instance->origin, origin, sizeof origin);
    return instance;
}

static const Instance *define(Tracer *tracer, const Buffer *buffer) {
    Instance *instance = buffer->region ? match(tracer, buffer) : measure(tracer, buffer);
    if (buffer->origin == BUFFER_ALLOCATED)
        instance->data = (Datum){0, 2 * ++tracer->allocations, tracer->lowering->plan_storage};
    else if (!buffer->region)
        instance->data = buffer->data ? evaluate(tracer, buffer->data, 0)
                                      : (Datum){0, hash_of_text(buffer->name) | 1, false};
    for (size_t i = 0; i < tracer->lowering->relayouts.count; i++) {
        const Relayout *relayout = &tracer->lowering->relayouts.items[i];
        if (relayout->before == buffer) {
            instance->inner = measure(tracer, relayout->after);
            instance->map = relayout->map;
        }
    }
    pointer_map_put(tracer->arena, &tracer->instances, buffer, instance);
    return instance;
}

static const Instance *instance_of(Tracer *tracer, const Buffer *buffer) {
    const Instance *instance = pointer_map_get(&tracer->instances, buffer);
    return instance ? instance : define(tracer, buffer);
}

// Of one lane of an element, or of the start of a region or a buffer.
static Datum place_of(Tracer *tracer, const Expr *expr, int lane, bool is_touched) {
    const Buffer *buffer = expr_named_buffer(expr);
    const Instance *instance = instance_of(tracer, buffer);
    const int lanes = lanes_of(buffer->dtype);
    int64_t indices[LIMIT_RANK] = {0};
    for (size_t axis = 0; expr->kind != EXPR_BUFFER && axis < expr->access.indices.count; axis++) {
        const Expr *index = expr->access.indices.items[axis];
        indices[axis] =
            evaluate(tracer, index->kind == EXPR_RANGE ? index->range.min : index, lane / lanes)
                .number;
    }
    Datum place = instance->data;
    place.number += (address_in(tracer, instance, indices, is_touched) * lanes + lane % lanes) *
                    buffer->dtype.bits;
    return place;
}

// Memory has a cell for each byte, or for each element that is smaller.

static Text cell_key(Tracer *tracer, Datum place, int bit) {
    const int64_t key[] = {(int64_t)place.storage, place.number + bit};
    return (Text){arena_copy(tracer->arena, key, sizeof key), sizeof key};
}

static Datum read_memory(Tracer *tracer, Datum place, DType dtype) {
    const Effect *first = text_map_get(&tracer->cells, cell_key(tracer, place, 0));
    Datum value = first ? first->value : made_up(tracer, dtype, mixed((Datum){0}, place));
    for (int bit = 8; bit < dtype.bits; bit += 8) {
        const Effect *other = text_map_get(&tracer->cells, cell_key(tracer, place, bit));
        if (other != first)
            value = made_up(tracer, dtype, mixed(value, other ? other->value : place));
    }
    return value;
}

static void emit(Tracer *tracer, Datum place, Datum value) {
    if (!tracer->fault)
        VECTOR_PUSH(tracer->arena, &tracer->effects, (Effect){place, value});
}

static bool is_active(Tracer *tracer, const Expr *element, int lane) {
    const Expr *predicate = element->access.predicate;
    return !predicate ||
           evaluate(tracer, predicate, lane * lanes_of(predicate->dtype) / lanes_of(element->dtype))
               .number;
}

// Every lane is read before any is written.
static void store(Tracer *tracer, const Expr *target, const Expr *value) {
    const int lanes = lanes_of(target->dtype);
    Effect *effects = ARENA_ARRAY(tracer->arena, Effect, (size_t)lanes);
    for (int lane = 0; lane < lanes; lane++)
        effects[lane].value = evaluate(tracer, value, lane);
    for (int lane = 0; lane < lanes; lane++) {
        if (!is_active(tracer, target, lane))
            continue;
        const Datum place = place_of(tracer, target, lane, true);
        emit(tracer, place, effects[lane].value);
        for (int bit = 0; bit < target->dtype.bits; bit += 8)
            text_map_put(tracer->arena, &tracer->cells, cell_key(tracer, place, bit),
                         &effects[lane]);
    }
}

// Expressions.

// A callee is shown each lane of each argument, and what a pointer points to. Returns `all` with
// them mixed in.
static Datum pass(Tracer *tracer, const Expr *argument, bool is_shown, Datum all) {
    const bool is_container = argument->dtype.code == DTYPE_VOID && !expr_named_buffer(argument) &&
                              argument->kind != EXPR_CALL;
    const ExprList parts = is_container ? expr_operands(argument) : (ExprList){0};
    for (size_t i = 0; i < parts.count; i++)
        all = pass(tracer, parts.items[i], is_shown, all);
    for (int lane = 0; !is_container && lane < lanes_of(argument->dtype); lane++) {
        const Datum value = evaluate(tracer, argument, lane);
        all = mixed(all, value);
        if (is_shown)
            emit(tracer, (Datum){0}, value);
        if (is_shown && value.storage)
            emit(tracer, (Datum){0}, read_memory(tracer, value, (DType){DTYPE_FLOAT, 8, 1}));
    }
    return all;
}

static Datum call(Tracer *tracer, const Expr *expr, int lane) {
    const Op *op = expr->call.op;
    const Expr *const *arguments = expr->call.arguments.items;
    if (op->role == OP_VSCALE)
        return (Datum){.number = VSCALE};
    if (op->role == OP_LIKELY)
        return evaluate(tracer, arguments[0], lane);
    if (op->role == OP_ADDRESS_OF && expr_named_buffer(arguments[0]))
        return place_of(tracer, arguments[0], 0, false);
    if (op->role == OP_BUFFER_OFFSET) {
        const Instance *instance = instance_of(tracer, arguments[0]->access.buffer);
        const int64_t bits =
            place_of(tracer, arguments[0], 0, false).number - instance->data.number;
        return (Datum){.number = bits / dtype_total_bits(instance->buffer->dtype) -
                                 instance->placement.elem_offset};
    }
    if (op->role == OP_ACCESS_PTR || op->role == OP_SHIFTED_PTR) {
        const bool is_typed = op->role == OP_ACCESS_PTR;
        Datum pointer = evaluate(tracer, arguments[is_typed], 0);
        pointer.number += number_of(tracer, arguments[is_typed + 1]) *
                          (is_typed ? dtype_total_bits(arguments[0]->dtype) : 8);
        return pointer;
    }
    Datum seed = {.number = (int64_t)hash_of_text(text_of(op->name)) ^ lane};
    for (size_t i = 0; i < expr->call.arguments.count; i++)
        seed = pass(tracer, arguments[i], !op->pure, seed);
    if (!op->pure)
        emit(tracer, (Datum){0}, seed);
    return made_up(tracer, expr->dtype, seed);
}

static Datum binary(Tracer *tracer, const Expr *expr, int lane) {
    const Datum left = evaluate(tracer, expr->binary.left, lane);
    if ((expr->kind == EXPR_AND || expr->kind == EXPR_OR) &&
        (left.number != 0) == (expr->kind == EXPR_OR))
        return left;
    const Datum right = evaluate(tracer, expr->binary.right, lane);
    DType dtype = dtype_element(expr->binary.left->dtype);
    if (dtype_is_float(dtype))
        return made_up(tracer, expr->dtype,
                       mixed(mixed(left, right), (Datum){.number = expr->kind}));
    dtype = dtype_is_number(dtype) ? dtype : INT64_DTYPE;
    Datum result = {.is_vague = left.is_vague || right.is_vague};
    int64_t exact = 0;
    if (!scalar_integer(expr->kind, dtype, left.number, right.number, &result.number) ||
        (dtype_is_index(dtype) &&
         scalar_integer(expr->kind, INT64_DTYPE, left.number, right.number, &exact) &&
         exact != result.number))
        tracer->fault = "overflows, or divides by zero";
    return result;
}

static Datum unary(Tracer *tracer, const Expr *expr, int lane) {
    Datum value = evaluate(tracer, expr->operand, lane % lanes_of(expr->operand->dtype));
    const bool is_cast = expr->kind == EXPR_CAST;
    if (is_cast && dtype_is_float(expr->operand->dtype))
        return made_up(tracer, expr->dtype, value);
    if (expr->kind == EXPR_NOT || expr->kind == EXPR_BIT_NOT)
        value.number = expr->kind == EXPR_NOT ? !value.number : ~value.number;
    if (dtype_is_integer(expr->dtype))
        value.number = scalar_wrap(dtype_element(expr->dtype), value.number);
    return value;
}

static Datum evaluate(Tracer *tracer, const Expr *expr, int lane) {
    lane = expr->dtype.lanes == 1 ? 0 : lane;
    const ExprKind kind = expr->kind;
    if (kind == EXPR_INT || kind == EXPR_FLOAT) // the bits of a float will do
        return (Datum){.number = expr->integer};
    if (kind == EXPR_VAR)
        return variable(tracer, expr, lane);
    if (expr_kind_is_binary(kind))
        return binary(tracer, expr, lane);
    if (kind == EXPR_NOT || kind == EXPR_BIT_NOT || kind == EXPR_CAST || kind == EXPR_BROADCAST)
        return unary(tracer, expr, lane);
    if (kind == EXPR_RAMP)
        return (Datum){.number = scalar_wrap(dtype_element(expr->dtype),
                                             number_of(tracer, expr->ramp.base) +
                                                 number_of(tracer, expr->ramp.stride) * lane)};
    if (kind == EXPR_SELECT || kind == EXPR_IF_THEN_ELSE)
        return evaluate(tracer,
                        evaluate(tracer, expr->choice.condition, lane).number
                            ? expr->choice.if_true
                            : expr->choice.if_false,
                        lane);
    if (kind == EXPR_LET) {
        bind(tracer, expr->let.var, expr->let.value);
        return evaluate(tracer, expr->let.body, lane);
    }
    if (kind == EXPR_LOAD)
        return is_active(tracer, expr, lane)
                   ? read_memory(tracer, place_of(tracer, expr, lane, true), expr->dtype)
                   : (Datum){0};
    if (kind == EXPR_DATA)
        return instance_of(tracer, expr->buffer)->data;
    if (kind == EXPR_BUFFER || kind == EXPR_REGION)
        return place_of(tracer, expr, 0, false);
    return kind == EXPR_CALL ? call(tracer, expr, lane) : (Datum){.number = kind};
}

// Statements.

static Jump run_loop(Tracer *tracer, const Loop *loop) {
    const int64_t min = loop->min ? number_of(tracer, loop->min) : 0;
    const int64_t extent = number_of(tracer, loop->extent);
    const int64_t step = loop->step ? number_of(tracer, loop->step) : 1;
    const int64_t count = extent > 0 && step > 0 ? (extent - 1) / step + 1 : 0;
    const int64_t some[] = {
        0, (int64_t)(hash_mix((uint64_t)tracer->trial, (uint64_t)count) >> 1) % (count + !count),
        count - 1};
    for (int64_t i = 0; i < (count > LONGEST_LOOP ? (int64_t)COUNT_OF(some) : count); i++) {
        set_number(tracer, loop->var, min + (count > LONGEST_LOOP ? some[i] : i) * step);
        const Jump jump = run_body(tracer, loop->body);
        if (jump == GO_BREAK || jump == GO_RETURN)
            return jump == GO_BREAK ? GO_ON : jump;
    }
    return GO_ON;
}

static Jump run_while(Tracer *tracer, const Stmt *stmt) {
    for (int i = 0; i < LONGEST_LOOP && number_of(tracer, stmt->repeat.condition); i++) {
        const Jump jump = run_body(tracer, stmt->repeat.body);
        if (jump == GO_BREAK || jump == GO_RETURN)
            return jump == GO_BREAK ? GO_ON : jump;
    }
    return GO_ON;
}

// Returns whether every reduction is at its start.
static bool bind_axes(Tracer *tracer, const Block *block) {
    bool starts = true;
    for (size_t i = 0; i < block->axis_count; i++) {
        const BlockAxis *axis = &block->axes[i];
        if (axis->value)
            bind(tracer, axis->var, axis->value);
        starts &= axis->kind != AXIS_REDUCE ||
                  lanes_for(tracer, axis->var)->number == number_of(tracer, axis->min);
    }
    return starts;
}

static Jump run_block(Tracer *tracer, const Block *block) {
    if (predicate_uses_axes(block))
        bind_axes(tracer, block);
    if (block->predicate && !number_of(tracer, block->predicate))
        return GO_ON;
    const bool starts = bind_axes(tracer, block);
    for (size_t i = 0; i < block->allocated.count; i++)
        define(tracer, block->allocated.items[i]);
    for (size_t i = 0; i < block->matched.count; i++)
        define(tracer, block->matched.items[i]);
    const Jump jump = starts ? run_body(tracer, block->init) : GO_ON;
    return jump == GO_ON ? run_body(tracer, block->body) : jump;
}

static Jump run_stmt(Tracer *tracer, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_EVALUATE:
    case STMT_RETURN:
        pass(tracer, stmt->value, stmt->kind == STMT_RETURN, (Datum){0});
        return stmt->kind == STMT_RETURN              ? GO_RETURN
               : expr_calls(stmt->value, OP_BREAK)    ? GO_BREAK
               : expr_calls(stmt->value, OP_CONTINUE) ? GO_CONTINUE
                                                      : GO_ON;
    case STMT_ASSERT:
        return number_of(tracer, stmt->assertion.condition) ? GO_ON : GO_RETURN;
    case STMT_IF:
        return run_body(tracer,
                        stmt_bodies(stmt).items[!number_of(tracer, stmt->branch.condition)]);
    case STMT_WHILE:
        return run_while(tracer, stmt);
    case STMT_FOR:
        return run_loop(tracer, &stmt->loop);
    case STMT_LAUNCH:
        return run_loop(tracer, &(Loop){.var = stmt->launch.var,
                                        .extent = stmt->launch.extent,
                                        .body = stmt->launch.body});
    case STMT_ATTR:
    case STMT_WITH:
        return run_body(tracer, stmt_bodies(stmt).items[0]);
    case STMT_BLOCK:
        return run_block(tracer, stmt->block);
    case STMT_STORE:
        store(tracer, stmt->store.target, stmt->store.value);
        break;
    case STMT_BIND:
        bind(tracer, stmt->bind.var, stmt->bind.value);
        break;
    case STMT_BUFFER:
        define(tracer, stmt->definition.buffer);
        break;
    case STMT_SCOPE_IDS:
        for (size_t i = 0; i < stmt->scope_ids.vars.count; i++)
            set_number(tracer, stmt->scope_ids.vars.items[i], 0);
        break;
    case STMT_KIND_COUNT:
        break;
    }
    return GO_ON;
}

static Jump run_body(Tracer *tracer, StmtList body) {
    Jump jump = GO_ON;
    for (size_t i = 0; i < body.count && jump == GO_ON && !tracer->fault; i++)
        jump = run_stmt(tracer, body.items[i]);
    return tracer->fault ? GO_RETURN : jump;
}

static void define_parameters(Tracer *tracer, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_BUFFER)
            define(tracer, parameter->buffer);
        else if (parameter->kind == PARAMETER_TUPLE)
            define_parameters(tracer, parameter->tuple.fields);
        else
            evaluate(tracer, expr_var(tracer->lowering->context, parameter->var), 0);
    }
}

static Tracer trace(const Lowering *lowering, const Function *function, int trial) {
    Tracer tracer = {&lowering->context->arena, lowering, .trial = trial};
    define_parameters(&tracer, function->parameters);
    run_body(&tracer, function->body);
    return tracer;
}

static bool agrees(Datum source, Datum result) {
    return source.is_vague || (source.number == result.number && source.storage == result.storage);
}

static const char *first_difference(const Tracer *source, const Tracer *result) {
    for (size_t i = 0; i < source->effects.count; i++) {
        if (i == result->effects.count)
            return test_sprintf("the result %s", result->fault ? result->fault : "ends early");
        const Effect a = source->effects.items[i], b = result->effects.items[i];
        if (!agrees(a.place, b.place) || !agrees(a.value, b.value))
            return test_sprintf("effect %zu was %" PRId64 " at bit %" PRId64 ", and is %" PRId64
                                " at bit %" PRId64,
                                i, a.value.number, a.place.number, b.value.number, b.place.number);
    }
    if (source->fault || (!result->fault && result->effects.count == source->effects.count))
        return NULL;
    return test_sprintf("the result %s", result->fault ? result->fault : "does more");
}

TraceComparison compare_traces(const Lowering *lowering, const Function *source,
                               const Function *result) {
    const Lowering unmoved = {.context = lowering->context, .plan_storage = lowering->plan_storage};
    TraceComparison comparison = {0};
    for (int trial = 0; trial < TRIALS && !comparison.difference; trial++) {
        const Tracer before = trace(lowering, source, trial),
                     after = trace(&unmoved, result, trial);
        comparison.difference = first_difference(&before, &after);
        comparison.events += before.effects.count;
        comparison.is_cut |= before.fault != NULL;
    }
    return comparison;
}
