#include "run/inputs.h"

#include "ir/float_format.h"
#include "ir/machine.h"
#include "ir/scalar.h"
#include "ir/visit.h"
#include "run/npy.h"
#include "run/show.h"

// Made-up sizes start at `first` and rise by `step`. Many sizes multiply, so they are smaller.
enum { FEW_SIZES = 3, SIZES_BEFORE_REPEATING = 6 };

static const struct {
    int64_t first, step, first_of_many, step_of_many;
} made_up_sizes[SIZES_KIND_COUNT] = {
    [SIZES_RAGGED] = {37, 6, 5, 2},
    [SIZES_ROUND] = {64, 0, 16, 0},
    [SIZES_TINY] = {1, 1, 1, 0},
    [SIZES_LARGE] = {261, 10, 19, -2},
};

typedef struct {
    Visitor visitor;
    Context *context;
    RunInputs *inputs;
    Recipe recipe;
    const Given **given; // for each port, or NULL
    bool has_many_sizes;
} InputBinder;

static void report_unknown_name(Context *context, const RunSignature *signature, Text name) {
    Suggestion suggestion = {.word = name};
    const char *names = "";
    for (size_t i = 0; i < signature->ports.count; i++) {
        const Text candidate = signature->ports.items[i].name;
        suggestion_offer(&suggestion, candidate);
        names = arena_format(&context->arena, "%s%s%.*s", names, i ? ", " : "; it takes ",
                             TEXT_ARGS(candidate))
                    .bytes;
    }
    report_error(context, (Span){0}, "'%.*s' has no parameter named '%.*s'%s",
                 TEXT_ARGS(signature->function->name), TEXT_ARGS(name),
                 suggestion.best.length > 0 ? did_you_mean(context, &suggestion) : names);
}

static bool take_size(InputBinder *binder, const Given *given) {
    const RunSignature *signature = &binder->inputs->signature;
    for (size_t i = 0; i < signature->sizes.count && !given->array; i++) {
        const Var *var = signature->sizes.items[i];
        RunArgument number = {0};
        if (!text_equal(var->name, given->name))
            continue;
        const bool fits = given_number(binder->context, given, var->type.dtype, &number);
        sizes_set(&binder->context->arena, &binder->inputs->sizes, var, number.integer);
        return fits;
    }
    report_unknown_name(binder->context, signature, given->name);
    return false;
}

static void take_element(RunArgument *scalar, Array *array) {
    scalar->real = array_real(array, 0);
    scalar->integer = dtype_is_float(array->dtype) ? 0 : array_integer(array, 0);
}

static bool take_scalar(InputBinder *binder, const Port *port, const Given *given,
                        RunArgument *scalar) {
    Array *array = given->array;
    if (array && (array->count != 1 || !dtype_is_number(array->dtype))) {
        report_error(binder->context, port->span, "'%.*s' is one number, and '%s' is an array",
                     TEXT_ARGS(port->name), given->value);
        return false;
    }
    const NumberText element = array ? element_text(array, 0) : (NumberText){0};
    const Given number = {given->name, array ? element.text : given->value, NULL};
    if (!given_number(binder->context, &number, port->dtype, scalar))
        return false;
    if (array)
        take_element(scalar, array);
    if (dtype_is_float(port->dtype))
        scalar->real = float_round(dtype_element(port->dtype), scalar->real);
    else
        sizes_set(&binder->context->arena, &binder->inputs->sizes, port->var, scalar->integer);
    return true;
}

static bool take_given(InputBinder *binder, const Given *given) {
    RunInputs *inputs = binder->inputs;
    const int number = signature_find(&inputs->signature, given->name);
    if (number == NO_PARAMETER)
        return take_size(binder, given);
    Port *port = &inputs->signature.ports.items[number];
    if (binder->given[number]) {
        report_error(binder->context, (Span){0}, "'%.*s' is given twice", TEXT_ARGS(port->name));
        return false;
    }
    binder->given[number] = given;
    const bool is_untyped = port->var && !port->buffer && !dtype_is_number(port->var->type.dtype);
    if (is_untyped && given->array && dtype_is_number(given->array->dtype))
        port->dtype = given->array->dtype;
    return port->is_array || take_scalar(binder, port, given, &inputs->arguments[number]);
}

// Extents that are bare variables come first, since they leave no doubt.
static bool learn_from_shape(InputBinder *binder, const Buffer *buffer, const int64_t *shape,
                             size_t rank, bool only_bare) {
    Arena *arena = &binder->context->arena;
    Sizes *sizes = &binder->inputs->sizes;
    const size_t lane_axes = buffer->dtype.lanes > 1;
    bool learnt = false;
    if (rank == buffer->shape.count + lane_axes) {
        for (size_t axis = 0; axis < buffer->shape.count; axis++)
            if (!only_bare || buffer->shape.items[axis]->kind == EXPR_VAR)
                learnt |= sizes_solve(arena, sizes, (ExprList){&buffer->shape.items[axis], 1},
                                      shape[axis]);
        return learnt;
    }
    int64_t count = 1;
    for (size_t axis = 0; axis < rank; axis++)
        count = checked_mul(count, shape[axis]);
    return !only_bare && sizes_solve(arena, sizes, buffer->shape, count / buffer->dtype.lanes);
}

// The shapes are those of the given arrays or, if there is an original, of its parameters.
static void learn_sizes(InputBinder *binder, const RunInputs *original) {
    const RunSignature *signature = &binder->inputs->signature;
    bool learnt = true;
    for (int round = 0; round < 2 || learnt; round++) {
        learnt = false;
        for (size_t i = 0; i < signature->ports.count; i++) {
            const Buffer *buffer = signature->ports.items[i].buffer;
            const Array *array = binder->given[i] ? binder->given[i]->array : NULL;
            int64_t shape[LIMIT_RANK + 1];
            if (buffer && array)
                learnt |= learn_from_shape(binder, buffer, array->shape, array->rank, round == 0);
            if (buffer && original && !original->items[i].move)
                learnt |=
                    learn_from_shape(binder, buffer, shape,
                                     storage_shape(&original->items[i].storage, shape), round == 0);
        }
    }
}

static int64_t next_size(const InputBinder *binder, DType dtype, size_t position) {
    const int64_t turn = (int64_t)position % SIZES_BEFORE_REPEATING;
    const SizesKind kind = binder->recipe.sizes;
    const int64_t size =
        binder->has_many_sizes
            ? made_up_sizes[kind].first_of_many + turn * made_up_sizes[kind].step_of_many
            : made_up_sizes[kind].first + turn * made_up_sizes[kind].step;
    return size < dtype_max(dtype) ? size : dtype_max(dtype);
}

static bool make_up_size(Visitor *visitor, const Expr *expr) {
    InputBinder *binder = (InputBinder *)visitor;
    RunInputs *inputs = binder->inputs;
    if (expr->kind == EXPR_VAR && dtype_is_integer(expr->dtype) &&
        !sizes_get(&inputs->sizes, expr->var)) {
        sizes_set(&binder->context->arena, &inputs->sizes, expr->var,
                  next_size(binder, expr->dtype, inputs->made_up_sizes.count));
        VECTOR_PUSH(&binder->context->arena, &inputs->made_up_sizes, expr->var);
    }
    return true;
}

static bool has_many_sizes(const RunSignature *signature) {
    size_t most = 0;
    for (size_t i = 0; i < signature->ports.count; i++) {
        const Buffer *buffer = signature->ports.items[i].buffer;
        size_t symbolic = 0;
        for (size_t axis = 0; buffer && axis < buffer->shape.count; axis++)
            symbolic += buffer->shape.items[axis]->kind != EXPR_INT;
        most = symbolic > most ? symbolic : most;
    }
    return most > FEW_SIZES;
}

// Symbolic strides and offsets are those of `like`, or else of a row-major array.
static void choose_strides(InputBinder *binder, const Buffer *buffer, const Placement *like) {
    Arena *arena = &binder->context->arena;
    Sizes *sizes = &binder->inputs->sizes;
    const int64_t gap = binder->recipe.leaves_gaps;
    const bool is_alike = like && like->by_axis && like->rank == buffer->strides.count;
    int64_t stride = 1;
    for (size_t axis = buffer->strides.count; axis-- > 0;) {
        int64_t extent = 1;
        sizes_solve(arena, sizes, (ExprList){&buffer->strides.items[axis], 1},
                    is_alike ? like->digits[axis].stride : stride);
        sizes_evaluate(sizes, buffer->strides.items[axis], &stride);
        sizes_evaluate(sizes, buffer->shape.items[axis], &extent);
        stride = checked_add(checked_mul(stride, extent), gap);
    }
    sizes_solve(arena, sizes, (ExprList){&buffer->elem_offset, 1},
                like ? like->elem_offset : gap * 3 * buffer->offset_factor);
}

static void make_up_sizes(InputBinder *binder, const RunInputs *original) {
    const RunSignature *signature = &binder->inputs->signature;
    binder->has_many_sizes = has_many_sizes(signature);
    for (size_t i = 0; i < signature->ports.count; i++)
        if (signature->ports.items[i].buffer && !signature->ports.items[i].var)
            visit_exprs(&binder->visitor, signature->ports.items[i].buffer->shape);
    for (size_t i = 0; i < signature->ports.count; i++) {
        const Buffer *buffer = signature->ports.items[i].buffer;
        if (buffer && !signature->ports.items[i].var) {
            choose_strides(binder, buffer, original ? &original->items[i].storage.placement : NULL);
            visit_buffer_fields(&binder->visitor, buffer);
        }
    }
    for (size_t i = 0; i < signature->sizes.count; i++)
        visit_expr(&binder->visitor, expr_var(binder->context, signature->sizes.items[i]));
}

// The source's element is made from the place that it has in the result's array.
static void fill_moved(const void *state, Array *array, size_t first, size_t count) {
    const BoundInput *input = state;
    for (size_t i = first; i < first + count; i++)
        array_put_bits(array, i,
                       made_up_bits(input->source, array->dtype, move_index(input->move, i)));
}

static Array *made_up_array(const Port *port, const BoundInput *input) {
    return input->move ? port_array(port, &input->storage, fill_moved, input)
                       : port_array(port, &input->storage, made_up_fill, &input->source);
}

static void make_up_scalar(InputBinder *binder, size_t number) {
    RunInputs *inputs = binder->inputs;
    const Port *port = &inputs->signature.ports.items[number];
    const DType dtype = dtype_element(port->dtype);
    const int64_t *size = sizes_get(&inputs->sizes, port->var);
    const uint64_t bits = made_up_bits(inputs->items[number].source, dtype, 0);
    inputs->items[number].is_made_up = !size;
    if (dtype_is_float(dtype))
        inputs->arguments[number].real = float_decode(dtype, bits);
    else if (dtype_is_integer(dtype))
        inputs->arguments[number].integer = size ? *size : next_size(binder, dtype, number);
    else
        inputs->arguments[number].integer = (int64_t)bits;
}

static bool bind_port(InputBinder *binder, size_t number) {
    Context *context = binder->context;
    RunInputs *inputs = binder->inputs;
    const Port *port = &inputs->signature.ports.items[number];
    const Given *given = binder->given[number];
    BoundInput *input = &inputs->items[number];
    const bool is_positive = binder->recipe.positive_floats && dtype_is_float(port->dtype);
    input->source =
        (MadeUp){seed_mix(binder->recipe.seed, number), is_positive ? RANGE_POSITIVE : RANGE_WIDE};
    if (!port->is_array) {
        if (!given)
            make_up_scalar(binder, number);
        return true;
    }
    if (!port_storage(context, &inputs->sizes, port, &input->storage))
        return false;
    if (port->var && given && given->array)
        input->storage = storage_of_array(given->array);
    input->is_made_up = !given;
    input->owns_array = true;
    input->move =
        move_new(context, &inputs->sizes, port, &input->storage, binder->recipe.relayouts);
    inputs->arguments[number].array = given
                                          ? given_array(context, port, &input->storage, given)
                                          : require_room(context, port, made_up_array(port, input));
    return inputs->arguments[number].array != NULL;
}

static InputBinder start(Context *context, RunInputs *inputs, const Function *function) {
    Arena *arena = &context->arena;
    *inputs = (RunInputs){.signature = signature_of(context, function)};
    const size_t count = inputs->signature.ports.count;
    inputs->arguments = arena_zeroed(arena, count * sizeof(RunArgument));
    inputs->items = arena_zeroed(arena, count * sizeof(BoundInput));
    return (InputBinder){.visitor.expr = make_up_size,
                         .context = context,
                         .inputs = inputs,
                         .given = arena_zeroed(arena, count * sizeof(Given *))};
}

bool inputs_bind(Context *context, RunInputs *inputs, const Function *function, GivenList givens,
                 Recipe recipe) {
    InputBinder binder = start(context, inputs, function);
    binder.recipe = recipe;
    bool bound = true;
    for (size_t i = 0; i < givens.count; i++)
        bound &= take_given(&binder, &givens.items[i]);
    if (!bound)
        return false;
    learn_sizes(&binder, NULL);
    make_up_sizes(&binder, NULL);
    for (int arrays = 0; arrays < 2; arrays++)
        for (size_t i = 0; i < inputs->signature.ports.count; i++)
            if (inputs->signature.ports.items[i].is_array == arrays)
                bound &= bind_port(&binder, i);
    return bound;
}

void inputs_remake(RunInputs *inputs, size_t port, MadeUpRange range) {
    const Port *described = &inputs->signature.ports.items[port];
    RunArgument *argument = &inputs->arguments[port];
    inputs->items[port].source.range = range;
    if (!described->is_array) {
        argument->integer = scalar_wrap(described->dtype, range_top(range));
        return;
    }
    array_free(argument->array);
    argument->array = made_up_array(described, &inputs->items[port]);
    if (!argument->array)
        out_of_memory();
}

// A pass that legalises a narrow float turns it into the unsigned integer of its width.
static bool is_same_kind(const Port *port, const Port *original) {
    const DType a = dtype_element(port->dtype);
    const DType b = dtype_element(original->dtype);
    if (port->is_array != original->is_array)
        return false;
    if (!port->is_array)
        return dtype_is_float(a) == dtype_is_float(b);
    return !port->buffer || npy_holds(a, b) || npy_holds(b, a);
}

static const char *describe_port(Arena *arena, const Port *port) {
    return arena_format(arena, "%s%s", port->is_array ? "an array of " : "a scalar ",
                        dtype_name(port->dtype).text)
        .bytes;
}

static bool check_ports(Context *context, const RunSignature *signature,
                        const RunSignature *original) {
    if (signature->ports.count != original->ports.count) {
        report_error(context, (Span){0}, "'%.*s' has %zu parameters here, and %zu before",
                     TEXT_ARGS(signature->function->name), signature->ports.count,
                     original->ports.count);
        return false;
    }
    for (size_t i = 0; i < signature->ports.count; i++) {
        const Port *port = &signature->ports.items[i];
        if (is_same_kind(port, &original->ports.items[i]))
            continue;
        report_error(context, port->span, "'%.*s' is %s, and the parameter in its place was %s",
                     TEXT_ARGS(port->name), describe_port(&context->arena, port),
                     describe_port(&context->arena, &original->ports.items[i]));
        return false;
    }
    return true;
}

static void learn_sizes_by_name(InputBinder *binder, const RunInputs *original) {
    RunInputs *inputs = binder->inputs;
    for (size_t i = 0; i < inputs->signature.sizes.count; i++) {
        const Var *var = inputs->signature.sizes.items[i];
        for (size_t j = 0; j < original->signature.sizes.count; j++) {
            const Var *namesake = original->signature.sizes.items[j];
            if (text_equal(var->name, namesake->name) && !sizes_get(&inputs->sizes, var))
                sizes_set(&binder->context->arena, &inputs->sizes, var,
                          *sizes_get(&original->sizes, namesake));
        }
    }
}

static bool share_array(Context *context, RunInputs *inputs, const RunInputs *original,
                        size_t number) {
    const Port *port = &inputs->signature.ports.items[number];
    const BoundInput *model = &original->items[number];
    BoundInput *input = &inputs->items[number];
    if (port->var)
        input->storage = model->storage;
    else if (!port_storage(context, &inputs->sizes, port, &input->storage))
        return false;
    if (model->move) {
        input->owns_array = true;
        inputs->arguments[number].array = require_room(context, port, made_up_array(port, input));
        return inputs->arguments[number].array != NULL;
    }
    const int64_t count = checked_mul(input->storage.extent, input->storage.lanes);
    const int64_t before = (int64_t)original->arguments[number].array->count;
    if (count == before || (count < before && original->signature.ports.items[number].var))
        return true;
    report_error(context, port->span,
                 "'%.*s' has %lld elements, and the parameter in its place had %lld",
                 TEXT_ARGS(port->name), (long long)count, (long long)before);
    return false;
}

bool inputs_share(Context *context, RunInputs *inputs, const Function *function,
                  const RunInputs *original) {
    InputBinder binder = start(context, inputs, function);
    const RunSignature *signature = &inputs->signature;
    if (!check_ports(context, signature, &original->signature))
        return false;
    for (size_t i = 0; i < signature->ports.count; i++) {
        const Port *port = &signature->ports.items[i];
        inputs->arguments[i] = original->arguments[i];
        inputs->items[i].is_made_up = original->items[i].is_made_up;
        inputs->items[i].source = original->items[i].source;
        if (!port->is_array && !dtype_is_float(port->dtype))
            sizes_set(&context->arena, &inputs->sizes, port->var, inputs->arguments[i].integer);
    }
    learn_sizes(&binder, original);
    learn_sizes_by_name(&binder, original);
    make_up_sizes(&binder, original);
    for (size_t i = 0; i < signature->ports.count; i++)
        if (signature->ports.items[i].is_array && !share_array(context, inputs, original, i))
            return false;
    return true;
}

void inputs_free(RunInputs *inputs) {
    for (size_t i = 0; inputs->items && i < inputs->signature.ports.count; i++)
        if (inputs->items[i].owns_array)
            array_free(inputs->arguments[i].array);
    *inputs = (RunInputs){0};
}

static void excuse_global_bounds(Arena *arena, Run *run) {
    VECTOR(Fault) kept = {0};
    for (size_t i = 0; i < run->fault_count; i++)
        if (run->faults[i].kind != FAULT_BOUNDS || scope_team(run->faults[i].scope) != TEAM_GRID)
            VECTOR_PUSH(arena, &kept, run->faults[i]);
    run->faults = kept.items;
    run->fault_count = kept.count;
}

Run inputs_run(Context *context, const RunInputs *inputs, RunRequest request) {
    const RunSignature *signature = &inputs->signature;
    SizeBinding *sizes = ARENA_ARRAY(&context->arena, SizeBinding, signature->sizes.count);
    for (size_t i = 0; i < signature->sizes.count; i++)
        sizes[i] = (SizeBinding){signature->sizes.items[i],
                                 *sizes_get(&inputs->sizes, signature->sizes.items[i])};
    request.function = signature->function;
    request.arguments = inputs->arguments;
    request.sizes = sizes;
    request.size_count = signature->sizes.count;
    Run run = run_function(context, &request);
    if (request.is_unguarded)
        excuse_global_bounds(&context->arena, &run);
    return run;
}

Array *inputs_store(Context *context, const RunInputs *inputs, const Given *given, size_t *port) {
    const int number = signature_find(&inputs->signature, given->name);
    if (number == NO_PARAMETER) {
        report_unknown_name(context, &inputs->signature, given->name);
        return NULL;
    }
    *port = (size_t)number;
    Port described = inputs->signature.ports.items[number];
    described.var = NULL; // by now even a pointer has a shape
    if (described.is_array)
        return given_array(context, &described, &inputs->items[number].storage, given);
    report_error(context, described.span, "'%.*s' is a scalar, and so is no result",
                 TEXT_ARGS(given->name));
    return NULL;
}

typedef struct {
    const PortStorage *storage;
    Array *stored;
} Loading;

static void fill_loaded(const void *state, Array *array, size_t first, size_t count) {
    const Loading *loading = state;
    for (size_t i = first; i < first + count; i++)
        array_put_bits(array, i, array_bits(loading->stored, storage_index(loading->storage, i)));
}

static bool is_all_ready(const Array *array) {
    const size_t size = array->count * element_bytes(array->dtype);
    for (size_t page = 0; array->ready && page * ARRAY_PAGE_BYTES < size; page++)
        if (!array->ready[page])
            return false;
    return true;
}

Array *inputs_load(Arena *arena, const RunInputs *inputs, size_t port, Array *stored) {
    const PortStorage *storage = &inputs->items[port].storage;
    int64_t shape[LIMIT_RANK + 1];
    const size_t rank = storage_shape(storage, shape);
    const Loading loading = {storage, stored};
    Array *array = storage->is_compact && is_all_ready(stored)
                       ? array_borrow(stored->dtype, shape, rank, stored->bytes)
                       : array_new_lazy(stored->dtype, shape, rank, fill_loaded,
                                        arena_copy(arena, &loading, sizeof loading));
    if (!array)
        out_of_memory();
    return array;
}
