// Statements and functions.
#include "tests/support/random/generator.h"

#include "ir/fold.h"
#include "ir/op/op.h"

static StmtList random_body(Generator *generator);

// How much was in scope at some point.
typedef struct {
    size_t var_count, buffer_count;
} Scope;

static Scope open_scope(const Generator *generator) {
    return (Scope){generator->vars.count, generator->buffers.count};
}

static void close_scope(Generator *generator, Scope scope) {
    generator->vars.count = scope.var_count;
    generator->buffers.count = scope.buffer_count;
}

static const Var *define_var(Generator *generator, Type type) {
    const Var *var = new_var(generator, type);
    bring_into_scope(generator, var);
    return var;
}

static const Buffer *define_buffer(Generator *generator, BufferOrigin origin) {
    const Buffer *buffer = new_buffer(generator, origin);
    VECTOR_PUSH(&generator->context->arena, &generator->buffers, buffer);
    return buffer;
}

static const Expr *value_of(Generator *generator, DType dtype) {
    return random_expr(generator, dtype, generator->expression_depth);
}

static Text random_thread(Generator *generator) {
    static const char *const threads[] = {"threadIdx.x", "threadIdx.y", "blockIdx.x", "vthread.x"};
    return text_of(PICK(generator, threads));
}

// Statements with no body.

static Stmt make_evaluate(Generator *generator) {
    return (Stmt){STMT_EVALUATE, .value = random_effect(generator)};
}

static Stmt make_return(Generator *generator) {
    const DType dtype = generator->result;
    return (Stmt){STMT_RETURN,
                  .value = value_of(generator, dtype_is_number(dtype) ? dtype : INT32_DTYPE)};
}

static Stmt make_store(Generator *generator) {
    const bool to_latest = generator->buffers.count > 0 && one_in(generator, 2);
    const Buffer *buffer =
        to_latest ? generator->buffers.items[generator->buffers.count - 1] : some_buffer(generator);
    const Expr *target = random_access(generator, buffer, generator->expression_depth);
    return (Stmt){STMT_STORE, .store = {target, value_of(generator, target->dtype)}};
}

static Stmt make_bind(Generator *generator) {
    const Type type = random_type(generator);
    const Expr *value = type.kind == TYPE_SCALAR ? value_of(generator, type.dtype)
                                                 : random_pointer(generator, type);
    return (Stmt){STMT_BIND, .bind = {define_var(generator, type), value}};
}

static Stmt make_definition(Generator *generator) {
    if (one_in(generator, 2))
        return (Stmt){STMT_BUFFER, .definition.buffer = define_buffer(generator, BUFFER_DECLARED)};
    const Expr *annotations = random_allocation_annotations(generator);
    return (Stmt){STMT_BUFFER,
                  .definition = {define_buffer(generator, BUFFER_ALLOCATED), annotations}};
}

static Stmt make_assertion(Generator *generator) {
    Context *context = generator->context;
    const Expr *part = expr_string(context, random_string(generator));
    const Expr *parts = expr_sequence(context, EXPR_LIST, EXPR_LIST_OF(context, part));
    const Text kind = one_in(generator, 2) ? TEXT("RuntimeError") : TEXT("ValueError");
    const Expr *message = expr_sequence(context, EXPR_TUPLE,
                                        EXPR_LIST_OF(context, expr_string(context, kind), parts));
    return (Stmt){STMT_ASSERT, .assertion = {value_of(generator, BOOL_DTYPE), message}};
}

static Stmt make_scope_ids(Generator *generator) {
    static const char *const levels[] = {"cta_id", "thread_id", "warp_id"};
    Context *context = generator->context;
    const size_t count = 1 + draw(generator, 2);
    const Expr **extents = ARENA_ARRAY(&context->arena, const Expr *, count);
    const Var **vars = ARENA_ARRAY(&context->arena, const Var *, count);
    for (size_t i = 0; i < count; i++)
        extents[i] = random_extent(generator, INT32_DTYPE);
    for (size_t i = 0; i < count; i++)
        vars[i] = define_var(generator, type_of_dtype(INT32_DTYPE));
    const Expr *list = expr_sequence(context, EXPR_LIST, (ExprList){extents, count});
    const Expr *call = call_to(generator, PICK(generator, levels), EXPR_LIST_OF(context, list));
    return (Stmt){STMT_SCOPE_IDS, .scope_ids = {{vars, count}, call}};
}

// Statements with a body.

static Stmt make_if(Generator *generator) {
    Stmt stmt = {STMT_IF, .branch.condition = value_of(generator, BOOL_DTYPE)};
    stmt.branch.then_body = random_body(generator);
    if (one_in(generator, 2))
        stmt.branch.else_body = random_body(generator);
    return stmt;
}

static Stmt make_while(Generator *generator) {
    Stmt stmt = {STMT_WHILE, .repeat.condition = value_of(generator, BOOL_DTYPE)};
    generator->while_depth++;
    stmt.repeat.body = random_body(generator);
    generator->while_depth--;
    return stmt;
}

static Stmt make_for(Generator *generator) {
    Context *context = generator->context;
    const DType dtype = random_index_dtype(generator);
    Loop loop = {.min = expr_int(context, dtype, 0), .extent = random_extent(generator, dtype)};
    if (one_in(generator, 3)) {
        const Expr *range = random_range(generator, dtype);
        loop = (Loop){.min = range->range.min, .extent = range->range.extent};
        loop.kind = (LoopKind)draw(generator, LOOP_THREAD + 1);
        loop.annotations = random_annotations(generator);
    } else if (one_in(generator, 4)) {
        loop.extent = value_of(generator, dtype);
    }
    if (loop.kind == LOOP_THREAD)
        loop.thread = random_thread(generator);
    else if (one_in(generator, 8))
        loop.step = expr_int(context, dtype, 2 + (int64_t)draw(generator, 3));

    const Scope scope = open_scope(generator);
    loop.var = define_var(generator, type_of_dtype(dtype));
    VECTOR_PUSH(&context->arena, &generator->loops,
                arena_copy(&context->arena, &loop, sizeof loop));
    loop.body = random_body(generator);
    generator->loops.count--;
    close_scope(generator, scope);
    return (Stmt){STMT_FOR, .loop = loop};
}

static const Var *thread_var(Generator *generator) {
    if (generator->shared_thread && one_in(generator, 2))
        return generator->shared_thread;
    const DType dtype = random_index_dtype(generator);
    Var *var = var_new(generator->context, random_name(generator), type_of_dtype(dtype));
    var->thread = random_thread(generator);
    generator->shared_thread = var;
    return var;
}

static Stmt make_launch(Generator *generator) {
    const Scope scope = open_scope(generator);
    Stmt stmt = {STMT_LAUNCH, .launch.var = thread_var(generator)};
    stmt.launch.extent = random_extent(generator, stmt.launch.var->type.dtype);
    bring_into_scope(generator, stmt.launch.var);
    stmt.launch.body = random_body(generator);
    close_scope(generator, scope);
    return stmt;
}

static Stmt make_attr(Generator *generator) {
    Context *context = generator->context;
    Stmt stmt = {STMT_ATTR, .attr.key = random_key(generator)};
    if (one_in(generator, 2))
        stmt.attr.node = one_in(generator, 2) ? expr_data(context, some_buffer(generator))
                                              : random_var(generator, random_type(generator));
    stmt.attr.value = one_in(generator, 3) ? expr_string(context, random_string(generator))
                                           : value_of(generator, random_scalar_dtype(generator));
    stmt.attr.body = random_body(generator);
    return stmt;
}

static Stmt make_with(Generator *generator) {
    Context *context = generator->context;
    const Op *op = op_new(context, OP_UNKNOWN, TEXT("vendor.critical_section"));
    const Expr *argument = value_of(generator, random_dtype(generator));
    Stmt stmt = {STMT_WITH, .with.call = op_call(context, op, EXPR_LIST_OF(context, argument))};
    if (one_in(generator, 3))
        stmt.with.var = new_var(generator, type_of_dtype(UNKNOWN_DTYPE));
    stmt.with.body = random_body(generator);
    return stmt;
}

// Blocks.

// One that repeats an open loop is printed with T.axis.remap.
static BlockAxis random_axis(Generator *generator) {
    BlockAxis axis = {.kind =
                          (AxisKind)draw(generator, one_in(generator, 4) ? AXIS_OPAQUE + 1 : 2)};
    if (generator->loops.count > 0 && !one_in(generator, 3)) {
        const Loop *loop = generator->loops.items[draw(generator, generator->loops.count)];
        axis.min = loop->min;
        axis.extent = loop->extent;
        axis.value = expr_var(generator->context, loop->var);
    } else {
        const Expr *range = random_range(generator, random_index_dtype(generator));
        axis.min = range->range.min;
        axis.extent = range->range.extent;
        axis.value = value_of(generator, axis.min->dtype);
    }
    axis.var = new_var(generator, type_of_dtype(axis.min->dtype));
    return axis;
}

static ExprList random_regions(Generator *generator) {
    ExprVector regions = {0};
    for (size_t count = draw(generator, 3); count > 0; count--) {
        const Expr *region = random_region(generator, some_buffer(generator));
        VECTOR_PUSH(&generator->context->arena, &regions, region);
    }
    return LIST_OF(ExprList, regions);
}

static BufferList define_buffers(Generator *generator, BufferOrigin origin) {
    VECTOR(const Buffer *) buffers = {0};
    while (one_in(generator, 3)) {
        const Buffer *buffer = define_buffer(generator, origin);
        VECTOR_PUSH(&generator->context->arena, &buffers, buffer);
    }
    return LIST_OF(BufferList, buffers);
}

static Stmt block_around(Generator *generator, Block block) {
    block.allocated = define_buffers(generator, BUFFER_ALLOCATED);
    if (!text_is(block.name, "root"))
        block.matched = define_buffers(generator, BUFFER_MATCHED);
    if (block.axis_count > 0 && one_in(generator, 3))
        block.init = random_body(generator);
    block.body = random_body(generator);
    return (Stmt){STMT_BLOCK,
                  .block = arena_copy(&generator->context->arena, &block, sizeof block)};
}

static Stmt make_block(Generator *generator) {
    if (!generator->s_tir)
        return make_for(generator);
    const Scope scope = open_scope(generator);
    Block block = {.name = random_string(generator), .no_realize = one_in(generator, 16)};
    block.axis_count = block.no_realize ? 0 : draw(generator, 4);
    BlockAxis *axes = ARENA_ARRAY(&generator->context->arena, BlockAxis, block.axis_count);
    for (size_t i = 0; i < block.axis_count; i++)
        axes[i] = random_axis(generator);
    block.axes = axes;
    if (!block.no_realize && one_in(generator, 4))
        block.predicate = value_of(generator, BOOL_DTYPE);
    if (block.predicate && expr_is_int(block.predicate, true)) // which is to have none
        block.predicate = NULL;
    for (size_t i = 0; i < block.axis_count; i++)
        bring_into_scope(generator, axes[i].var);
    block.reads = random_regions(generator);
    block.writes = random_regions(generator);
    block.annotations = random_annotations(generator);
    const Stmt stmt = block_around(generator, block);
    close_scope(generator, scope);
    return stmt;
}

static StmtList random_body(Generator *generator) {
    static Stmt (*const makers[])(Generator *) = {
        make_evaluate,  make_evaluate, make_return,     make_store,      make_store,
        make_store,     make_bind,     make_definition, make_definition, make_assertion,
        make_scope_ids, make_if,       make_while,      make_for,        make_for,
        make_launch,    make_attr,     make_with,       make_block,      make_block};
    const Scope scope = open_scope(generator);
    StmtVector body = {0};
    while (generator->statements_left > 0 && (body.count == 0 || !one_in(generator, 3))) {
        generator->statements_left--;
        const Stmt *stmt = stmt_new(generator->context, PICK(generator, makers)(generator));
        VECTOR_PUSH(&generator->context->arena, &body, stmt);
    }
    close_scope(generator, scope);
    return stmt_list_finish(generator->context, &body);
}

// Functions.

// A leaf of a tuple has no name until the signature is over, so no shape there can use it.
static ParameterList random_parameters(Generator *generator, size_t most, bool are_leaves) {
    const size_t count = draw(generator, most + 1);
    Parameter *parameters = ARENA_ARRAY(&generator->context->arena, Parameter, count);
    for (Parameter *next = parameters; next < parameters + count; next++) {
        if (one_in(generator, 10)) {
            *next = (Parameter){PARAMETER_TUPLE, .tuple.name = random_name(generator)};
            next->tuple.fields = random_parameters(generator, 2, true);
        } else if (one_in(generator, 3)) {
            *next = (Parameter){PARAMETER_VAR, .var = new_var(generator, random_type(generator))};
            if (!are_leaves)
                bring_into_scope(generator, next->var);
        } else {
            *next =
                (Parameter){PARAMETER_BUFFER, .buffer = define_buffer(generator, BUFFER_PARAMETER)};
        }
    }
    return (ParameterList){parameters, count};
}

static void bring_leaves_into_scope(Generator *generator, ParameterList parameters,
                                    bool are_leaves) {
    for (size_t i = 0; i < parameters.count; i++) {
        if (parameters.items[i].kind == PARAMETER_TUPLE)
            bring_leaves_into_scope(generator, parameters.items[i].tuple.fields, true);
        else if (parameters.items[i].kind == PARAMETER_VAR && are_leaves)
            bring_into_scope(generator, parameters.items[i].var);
    }
}

// The reader puts a root block round any others, so a function that may have blocks has one.
const Function *random_function(Context *context, uint64_t seed, int size) {
    Generator generator = {context, seed, size, .expression_depth = size < 3 ? size : 3};
    Function *function = ARENA_NEW(&context->arena, Function);
    function->name = TEXT("f");
    function->s_tir = generator.s_tir = one_in(&generator, 2);
    function->is_private = one_in(&generator, 4);
    function->persistent = one_in(&generator, 8);
    generator.result = one_in(&generator, 4) ? random_scalar_dtype(&generator) : VOID_DTYPE;
    function->result = type_of_dtype(generator.result);
    function->parameters = random_parameters(&generator, size < 4 ? (size_t)size : 4, false);
    bring_leaves_into_scope(&generator, function->parameters, false);
    function->attributes = random_annotations(&generator);
    if (function->s_tir) {
        const Stmt root = block_around(&generator, (Block){.name = TEXT("root")});
        function->body = stmt_list_of_one(context, stmt_new(context, root));
    } else {
        function->body = random_body(&generator);
    }
    return function;
}
