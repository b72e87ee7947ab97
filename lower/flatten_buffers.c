// lower-layouts and flatten-buffers each give some buffers a flat twin, and send every use there.
// A buffer is measured once, where it is defined. An allocation or a declaration is then replaced
// by its flat twin. A parameter stays, since callers are checked against its shape, and its twin is
// an alias at the top of the body, made when it is first needed.
#include "ir/fold.h"
#include "ir/layout/algebra.h"
#include "ir/op/op.h"
#include "ir/visit.h"
#include "lower/address.h"
#include "lower/gpu/tilelang.h"
#include "lower/passes.h"

typedef struct {
    bool (*selects)(const Buffer *buffer);
    bool last_alias_first; // the order in which the aliases of parameters are declared
} Flattening;

typedef struct {
    const Buffer *geometry; // the old buffer, with fields that can be copied into any index
    const Buffer *flat;
    IndexBuilder builder;
    StmtVector prelude; // binds the fields that could not be copied
} Twin;

typedef struct {
    Rewriter rewriter;
    Flattening how;
    bool promises_int32;
    Rewriter signature;        // sends each parameter to the one that the result has
    Facts *outer_facts;        // those that hold in the whole function
    PointerMap twins;          // Buffer to Twin
    const Expr *declared_data; // of the declaration that is being rewritten
} Flattener;

// Whether the buffer is as the passes leave it.
static bool is_flat(const Buffer *buffer) {
    for (size_t axis = 0; axis < buffer->shape.count; axis++)
        if (!starts_group(buffer, axis))
            return false;
    return buffer->shape.count > 0 && is_compact(buffer) && !buffer->layout && !buffer->broadcasts;
}

// A field is evaluated where its buffer is defined, so one that reads memory is bound there.
typedef struct {
    Rewriter rewriter;
    Text name;
    StmtVector *prelude;
    const Buffer *buffer;
} Pinner;

static const Expr *pin_field(Rewriter *rewriter, const Expr *field) {
    const Pinner *pinner = (Pinner *)rewriter;
    if (field == pinner->buffer->data || is_copyable(field))
        return field;
    const char *role = field == pinner->buffer->elem_offset ? "offset" : "size";
    return pinned(rewriter->context, name_with_suffix(rewriter->context, pinner->name, role), field,
                  pinner->prelude);
}

static const Buffer *with_fields_pinned(Context *context, const Buffer *buffer,
                                        StmtVector *prelude) {
    const bool copies_no_field =
        is_compact(buffer) && buffer->shape.count <= 1 && !buffer->broadcasts;
    if (copies_no_field || buffer->origin == BUFFER_FREE)
        return buffer;
    Pinner pinner = {{.context = context, .expr = pin_field}, buffer->name, prelude, buffer};
    return rewrite_buffer_fields(&pinner.rewriter, buffer);
}

// The caller has evaluated the fields of a parameter, and its alias would do so once more.
static const Expr *refuse_effect(Rewriter *rewriter, const Expr *field) {
    if (field->has_effect)
        report_error(rewriter->context, field->span,
                     "a parameter cannot be measured by a call that may have an effect; pass the "
                     "value as an argument");
    return field;
}

static const Buffer *flat_buffer(IndexBuilder builder, const Buffer *geometry) {
    Context *context = builder.context;
    Buffer flat = {.name = geometry->name,
                   .origin = geometry->origin,
                   .dtype = geometry->dtype,
                   .shape = flat_shape(builder, geometry),
                   .data = geometry->data,
                   .scope = geometry->scope,
                   .alignment = geometry->alignment,
                   .allocated_addr = geometry->allocated_addr,
                   .span = geometry->span};
    if (buffer_parent(geometry) && is_compact(geometry) &&
        expr_same(geometry->elem_offset, buffer_parent(geometry)->elem_offset))
        flat.elem_offset = geometry->elem_offset; // a view has the very zero that its parent has
    for (size_t axis = 1; axis < flat.shape.count; axis++)
        flat.axis_separators |= UINT64_C(1) << axis;
    return buffer_new(context, &flat);
}

static Twin *make_twin(Flattener *flattener, const Buffer *buffer) {
    Rewriter *rewriter = &flattener->rewriter;
    Context *context = rewriter->context;
    Twin *twin = ARENA_NEW(&context->arena, Twin);
    flattener->declared_data = buffer->data;
    twin->geometry = rewrite_buffer_fields(rewriter, buffer);
    if (buffer->origin == BUFFER_PARAMETER) {
        rewrite_buffer_fields(&(Rewriter){context, .expr = refuse_effect}, buffer);
        Buffer alias = *twin->geometry;
        alias.origin = BUFFER_DECLARED;
        alias.data = expr_data(context, rewrite_buffer(&flattener->signature, buffer));
        twin->geometry = buffer_new(context, &alias);
    }
    twin->geometry = with_fields_pinned(context, twin->geometry, &twin->prelude);
    twin->builder = index_builder_for(context, rewriter->facts, twin->geometry);
    if (!flattener->promises_int32)
        index_cover(&twin->builder, twin->geometry);
    twin->flat =
        is_flat(twin->geometry) ? twin->geometry : flat_buffer(twin->builder, twin->geometry);
    for (size_t axis = 0; axis < twin->flat->shape.count; axis++)
        index_admit(&twin->builder, twin->flat->shape.items[axis]);
    pointer_map_put(&context->arena, &flattener->twins, buffer, twin);
    return twin;
}

// NULL for a buffer that this pass leaves alone.
static Twin *twin_of(Flattener *flattener, const Buffer *buffer) {
    Twin *twin = pointer_map_get(&flattener->twins, buffer);
    if (twin || !flattener->how.selects(buffer))
        return twin;
    Facts *facts = flattener->rewriter.facts;
    if (buffer->origin == BUFFER_PARAMETER || buffer->origin == BUFFER_FREE)
        flattener->rewriter.facts = flattener->outer_facts;
    twin = make_twin(flattener, buffer);
    flattener->rewriter.facts = facts;
    return twin;
}

static const Buffer *flatten_buffer(Rewriter *rewriter, const Buffer *buffer) {
    Flattener *flattener = (Flattener *)rewriter;
    const Twin *twin = twin_of(flattener, buffer);
    if (twin)
        return twin->flat;
    if (buffer->origin == BUFFER_PARAMETER)
        return rewrite_buffer(&flattener->signature, buffer);
    flattener->declared_data = buffer->data;
    return rewrite_buffer_fields(rewriter, buffer);
}

static bool can_be_indexed(Context *context, const Buffer *buffer) {
    const Text axis = has_own_layout(buffer) ? layout_foreign_axis(buffer->layout) : (Text){0};
    if (axis.length == 0)
        return true;
    report_error(context, context->span,
                 "'%.*s' cannot be indexed directly: its layout spreads it over the axis '%.*s'%s",
                 TEXT_ARGS(buffer->name), TEXT_ARGS(axis),
                 layout_is_thread_axis(axis) ? "; use .local() for the part that one thread holds"
                                             : ", which needs a code generator for its device");
    return false;
}

// The indices and the predicate are rewritten already.
static const Expr *flat_load(Flattener *flattener, const Twin *twin, ExprList indices,
                             const Expr *predicate) {
    Context *context = flattener->rewriter.context;
    IndexBuilder builder = twin->builder;
    builder.facts = flattener->rewriter.facts;
    if (!can_be_indexed(context, twin->geometry))
        return expr_invalid(context);
    return expr_load(context, twin->flat, flat_indices(builder, twin->geometry, indices),
                     predicate);
}

static const Expr *flatten_load(Flattener *flattener, const Expr *load) {
    Rewriter *rewriter = &flattener->rewriter;
    const Twin *twin = twin_of(flattener, load->access.buffer);
    if (!twin)
        return rewrite_expr_parts(rewriter, load);
    const ExprList indices = rewrite_exprs(rewriter, load->access.indices);
    return flat_load(flattener, twin, indices, rewrite_expr(rewriter, load->access.predicate));
}

// A callee that is given a buffer or a region reads its shape and strides. A parameter still has
// them, and a compact buffer can do without.
static const Expr *flatten_argument(Flattener *flattener, const Expr *argument) {
    Rewriter *rewriter = &flattener->rewriter;
    Context *context = rewriter->context;
    const Buffer *buffer = expr_named_buffer(argument);
    const bool is_region = argument->kind == EXPR_REGION;
    if (!is_region && buffer->origin == BUFFER_PARAMETER)
        return rewrite_expr(&flattener->signature, argument);
    if (!flattener->how.selects(buffer) ||
        (is_compact(buffer) && (!is_region || buffer->shape.count == 1)))
        return rewrite_expr_parts(rewriter, argument);
    report_error(context, context->span, "%s '%.*s' has no flat form; pass T.address_of(%.*s[...])",
                 is_region ? "this region of" : "the whole of", TEXT_ARGS(buffer->name),
                 TEXT_ARGS(buffer->name));
    return expr_invalid(context);
}

static bool changes_axes(void *state, const Buffer *buffer) {
    const Flattener *flattener = state;
    return flattener->how.selects(buffer) &&
           (buffer->shape.count != 1 || !is_compact(buffer) || buffer->broadcasts);
}

// A parameter that is passed whole stays the parameter.
static const Expr *without_whole_parameters(Context *context, const Expr *call) {
    ExprVector rest = {0};
    for (size_t i = 0; i < call->call.arguments.count; i++) {
        const Expr *argument = call->call.arguments.items[i];
        if (argument->kind != EXPR_BUFFER || argument->buffer->origin != BUFFER_PARAMETER)
            VECTOR_PUSH(&context->arena, &rest, argument);
    }
    return expr_call(context, call->call.op, LIST_OF(ExprList, rest), expr_type(call));
}

// T.buffer_offset does not count the buffer's own elem_offset.
static const Expr *offset_within(Flattener *flattener, const Twin *twin, const Expr *load) {
    Rewriter *rewriter = &flattener->rewriter;
    Buffer geometry = *twin->geometry;
    geometry.elem_offset = fold_integer(rewriter->context, 0);
    IndexBuilder builder = twin->builder;
    builder.facts = rewriter->facts;
    if (!can_be_indexed(rewriter->context, &geometry))
        return expr_invalid(rewriter->context);
    return element_address(builder, &geometry, rewrite_exprs(rewriter, load->access.indices));
}

static const Expr *flatten_call(Flattener *flattener, const Expr *call) {
    Rewriter *rewriter = &flattener->rewriter;
    Context *context = rewriter->context;
    const Expr *only = call->call.arguments.count == 1 ? call->call.arguments.items[0] : NULL;
    if (expr_calls(call, OP_TILE)) {
        report_error(context, context->span,
                     "the tile primitive T.%s cannot be lowered: it needs a code generator for a "
                     "device",
                     call->call.op->name);
        return expr_invalid(context);
    }
    const Expr *shaped = is_unknown_call(call) ? without_whole_parameters(context, call) : call;
    if (refuses_call(rewriter, shaped, changes_axes, "flattened"))
        return expr_invalid(context);
    if (expr_calls(call, OP_ADDRESS_OF) && only && only->kind == EXPR_BUFFER &&
        !is_compact(only->buffer))
        call = expr_with_operands(context, call,
                                  EXPR_LIST_OF(context, first_element(context, only->buffer)));
    const Twin *twin = expr_calls(call, OP_BUFFER_OFFSET) && only && only->kind == EXPR_LOAD
                           ? twin_of(flattener, only->access.buffer)
                           : NULL;
    if (twin && !twin->geometry->axis_separators)
        return fold_cast(context, call->dtype, offset_within(flattener, twin, only));
    return rewrite_expr_parts(rewriter, call);
}

static const Expr *flatten_expr(Rewriter *rewriter, const Expr *expr) {
    Flattener *flattener = (Flattener *)rewriter;
    if (!expr->uses_buffer && !expr->has_effect)
        return expr;
    if (expr->kind == EXPR_LOAD)
        return flatten_load(flattener, expr);
    if (expr->kind == EXPR_CALL)
        return flatten_call(flattener, expr);
    if (expr->kind == EXPR_BUFFER || expr->kind == EXPR_REGION)
        return flatten_argument(flattener, expr);

    // An alias must not get an alias in its turn when the result is lowered again.
    const bool aliases_parameter = expr->kind == EXPR_DATA && expr == flattener->declared_data &&
                                   expr->buffer->origin == BUFFER_PARAMETER;
    if (aliases_parameter)
        return rewrite_expr(&flattener->signature, expr);

    // T.buffer_offset may have become a constant.
    return dtype_is_index(expr->dtype) ? rewrite_and_fold(rewriter, expr)
                                       : rewrite_expr_parts(rewriter, expr);
}

// A region of a flat buffer would be too coarse to be of use, so it is the whole of it.
static ExprList whole_regions(Rewriter *rewriter, ExprList regions) {
    Context *context = rewriter->context;
    const Expr **items = ARENA_ARRAY(&context->arena, const Expr *, regions.count);
    for (size_t i = 0; i < regions.count; i++) {
        const Buffer *buffer = regions.items[i]->access.buffer;
        items[i] = twin_of((Flattener *)rewriter, buffer)
                       ? buffer_whole_region(context, rewrite_buffer(rewriter, buffer))
                       : rewrite_expr(rewriter, regions.items[i]);
    }
    return (ExprList){items, regions.count};
}

// Blocks are met only when lower-blocks was left out.
static const Stmt *flatten_block(Flattener *flattener, const Block *block) {
    Rewriter *rewriter = &flattener->rewriter;
    Context *context = rewriter->context;
    Block bare = *block;
    bare.reads = bare.writes = (ExprList){0};
    Block result = *rewrite_stmt_parts(rewriter, stmt_block(context, &bare))->block;
    result.reads = whole_regions(rewriter, block->reads);
    result.writes = whole_regions(rewriter, block->writes);
    for (size_t i = 0; i < block->allocated.count; i++) {
        const Twin *twin = twin_of(flattener, block->allocated.items[i]);
        if (twin && twin->prelude.count > 0)
            report_error(context, twin->flat->span,
                         "the size of '%.*s' is read from memory, so lower-blocks must run first",
                         TEXT_ARGS(twin->flat->name));
    }
    return stmt_block(context, &result);
}

// The buffer that an attribute is about is only named, so its flat twin can always stand for it.
static const Stmt *flatten_buffer_attr(Rewriter *rewriter, Stmt attr) {
    attr.attr.node = rewrite_expr_parts(rewriter, attr.attr.node);
    attr.attr.value = rewrite_expr(rewriter, attr.attr.value);
    attr.attr.body = rewrite_body(rewriter, attr.attr.body);
    return stmt_new(rewriter->context, attr);
}

static void check_store(Context *context, const Buffer *buffer) {
    if (has_own_layout(buffer) && buffer->layout->replica.count > 0 &&
        layout_foreign_axis(buffer->layout).length == 0)
        report_error(context, context->span,
                     "the layout of '%.*s' keeps replicas, and this store would reach only one",
                     TEXT_ARGS(buffer->name));
}

static void flatten_stmt(Rewriter *rewriter, const Stmt *stmt, StmtVector *out) {
    Flattener *flattener = (Flattener *)rewriter;
    Context *context = rewriter->context;
    const Twin *twin =
        stmt->kind == STMT_BUFFER ? twin_of(flattener, stmt->definition.buffer) : NULL;
    if (twin)
        append_body(context, out, LIST_OF(StmtList, twin->prelude));
    if (stmt->kind == STMT_STORE)
        check_store(context, stmt->store.target->access.buffer);
    if (stmt->kind == STMT_BLOCK)
        stmt = flatten_block(flattener, stmt->block);
    else if (stmt->kind == STMT_ATTR && stmt->attr.node && stmt->attr.node->kind == EXPR_BUFFER)
        stmt = flatten_buffer_attr(rewriter, *stmt);
    else
        stmt = rewrite_stmt_parts(rewriter, stmt);
    VECTOR_PUSH(&context->arena, out, stmt);
}

// A view of a parameter would inherit its layout, and the default one says nothing to a caller.
static const Buffer *without_default_layout(Rewriter *signature, const Buffer *parameter) {
    parameter = rewrite_buffer_fields(signature, parameter);
    if (!parameter->default_layout || parameter->origin != BUFFER_PARAMETER)
        return parameter;
    Buffer bare = *parameter;
    bare.layout = NULL;
    return buffer_new(signature->context, &bare);
}

typedef VECTOR(const Twin *) TwinVector;

static void collect_aliases(Flattener *flattener, ParameterList parameters, TwinVector *aliases) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_TUPLE)
            collect_aliases(flattener, parameter->tuple.fields, aliases);
        const Twin *twin = parameter->kind == PARAMETER_BUFFER
                               ? pointer_map_get(&flattener->twins, parameter->buffer)
                               : NULL;
        if (twin)
            VECTOR_PUSH(&flattener->rewriter.context->arena, aliases, twin);
    }
}

static bool head_uses_buffer(const Block *block) {
    bool uses = block->reads.count > 0 || block->writes.count > 0 || block->axis_count > 0 ||
                block->predicate;
    for (size_t i = 0; i < block->allocated.count; i++)
        for (size_t axis = 0; axis < block->allocated.items[i]->shape.count; axis++)
            uses |= block->allocated.items[i]->shape.items[axis]->uses_buffer;
    return uses;
}

// A function that still has blocks keeps all its statements under a root block.
static StmtList prefixed(Context *context, StmtVector prefix, StmtList body) {
    if (prefix.count == 0)
        return body;
    const Block *outermost =
        body.count == 1 && body.items[0]->kind == STMT_BLOCK ? body.items[0]->block : NULL;
    const bool is_root = outermost && !head_uses_buffer(outermost);
    Block root = is_root ? *outermost : (Block){.name = TEXT("root")};
    append_body(context, &prefix, is_root ? root.body : body);
    root.body = stmt_list_finish(context, &prefix);
    return outermost ? stmt_list_of_one(context, stmt_block(context, &root)) : root.body;
}

static StmtList with_aliases(Flattener *flattener, ParameterList parameters, StmtList body) {
    Context *context = flattener->rewriter.context;
    TwinVector aliases = {0};
    collect_aliases(flattener, parameters, &aliases);
    bool reversed = flattener->how.last_alias_first;
    for (size_t i = 0; i < aliases.count; i++) // a shape may be read from an earlier parameter
        reversed &= aliases.items[i]->prelude.count == 0 &&
                    !aliases.items[i]->flat->shape.items[0]->uses_buffer;

    StmtVector out = {0};
    for (size_t i = 0; i < aliases.count; i++) {
        const Twin *twin = aliases.items[reversed ? aliases.count - 1 - i : i];
        append_body(context, &out, LIST_OF(StmtList, twin->prelude));
        append_stmt(context, &out,
                    (Stmt){STMT_BUFFER, twin->flat->span, .definition = {.buffer = twin->flat}});
    }
    return prefixed(context, out, body);
}

// What a function asserts before it does anything holds wherever a parameter is used.
static void add_opening_assertions(Facts *facts, StmtList body) {
    for (size_t i = 0; i < body.count; i++) {
        const Stmt *stmt = body.items[i];
        if (stmt->kind == STMT_ASSERT && !stmt->assertion.condition->uses_buffer)
            facts_enter(facts, stmt);
        else if (stmt->kind != STMT_BUFFER)
            return;
    }
}

static const Function *flatten_function(Lowering *lowering, const Function *function,
                                        Flattening how) {
    Context *context = lowering->context;
    function = lower_match_buffer(lowering, spell_out_tilelang(context, function));
    Flattener flattener = {
        .rewriter = {context, flatten_expr, flatten_stmt, flatten_buffer,
                     .facts = facts_new(context)},
        .how = how,
        .promises_int32 = lowering->promises_int32,
        .signature = {context, .buffer = without_default_layout},
        .outer_facts = facts_new(context),
    };
    facts_add_parameters(flattener.rewriter.facts, function->parameters);
    facts_add_parameters(flattener.outer_facts, function->parameters);
    add_opening_assertions(flattener.outer_facts, function->body);

    Function *result = arena_copy(&context->arena, function, sizeof *function);
    result->parameters = rewrite_parameters(&flattener.signature, function->parameters);
    result->attributes = rewrite_expr(&flattener.signature, function->attributes);
    const StmtList body = rewrite_body(&flattener.rewriter, function->body);
    result->body = with_aliases(&flattener, function->parameters, body);
    return result;
}

// flatten-buffers: every buffer that is left becomes flat. Its shape, strides and offset go into
// each index, and every index is simplified, also that of a buffer that was flat already.

static bool any_buffer(const Buffer *buffer) {
    (void)buffer;
    return true;
}

const Function *flatten_buffers(Lowering *lowering, const Function *function) {
    return flatten_function(lowering, function,
                            (Flattening){any_buffer, .last_alias_first = false});
}

// lower-layouts: a buffer that has a layout, the default one included, becomes a flat one with
// none, and each access to it computes the address that the layout gives.

static bool has_layout(const Buffer *buffer) {
    return buffer->layout != NULL;
}

static bool defines_layout(const Stmt *stmt) {
    if (stmt->kind == STMT_BUFFER)
        return has_layout(stmt->definition.buffer);
    for (size_t i = 0; stmt->kind == STMT_BLOCK && i < stmt->block->allocated.count; i++)
        if (has_layout(stmt->block->allocated.items[i]))
            return true;
    return false;
}

static bool takes_layout(ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if ((parameter->kind == PARAMETER_BUFFER && has_layout(parameter->buffer)) ||
            (parameter->kind == PARAMETER_TUPLE && takes_layout(parameter->tuple.fields)))
            return true;
    }
    return false;
}

const Function *lower_layouts(Lowering *lowering, const Function *function) {
    if (!takes_layout(function->parameters) && !function_has(function, defines_layout))
        return function;

    // TVM's counterpart declares its aliases in this order, and the two outputs get compared.
    return flatten_function(lowering, function, (Flattening){has_layout, .last_alias_first = true});
}
