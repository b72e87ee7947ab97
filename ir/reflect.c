// Each kind of node offers its fields in order to a FieldSearch, which keeps the one that was asked
// for. That costs a few stores for each field passed over, and spares the recursive walks that call
// it from holding an array of fields in every frame.
#include "ir/reflect.h"

#include "ir/op/op.h"

typedef struct {
    size_t wanted, offered;
    Field *found;
} FieldSearch;

// Returns where the field's value goes, or NULL if it is not the one wanted.
static Field *offer(FieldSearch *search, const char *name, FieldKind kind, bool is_default) {
    if (search->offered++ != search->wanted)
        return NULL;
    *search->found = (Field){.name = name, .kind = kind, .is_default = is_default};
    return search->found;
}

// Marks the field that was offered last.
static void mark_defining(FieldSearch *search, bool defines) {
    if (search->offered == search->wanted + 1)
        search->found->defines = defines;
}

static void mark_default(FieldSearch *search, bool is_default) {
    if (search->offered == search->wanted + 1)
        search->found->is_default = is_default;
}

static void offer_flag(FieldSearch *search, const char *name, bool value) {
    if (offer(search, name, FIELD_FLAG, !value))
        search->found->integer = value;
}

static void offer_integer(FieldSearch *search, const char *name, int64_t value) {
    if (offer(search, name, FIELD_INTEGER, false))
        search->found->integer = value;
}

static void offer_text(FieldSearch *search, const char *name, FieldKind kind, Text text) {
    if (offer(search, name, kind, false))
        search->found->text = text;
}

static void offer_text_or(FieldSearch *search, const char *name, Text text, const char *usual) {
    offer_text(search, name, FIELD_TEXT, text);
    mark_default(search, text_is(text, usual));
}

static void offer_word(FieldSearch *search, const char *name, const char *word) {
    offer_text(search, name, FIELD_WORD, text_of(word));
}

static void offer_dtype(FieldSearch *search, DType dtype) {
    if (offer(search, "dtype", FIELD_DTYPE, false))
        search->found->dtype = dtype;
}

static void offer_node(FieldSearch *search, const char *name, NodeClass class,
                       const void *address) {
    if (offer(search, name, FIELD_NODE, !address))
        search->found->node = node_of(class, address);
}

static void offer_list(FieldSearch *search, const char *name, NodeClass class, const void *items,
                       size_t count) {
    if (!offer(search, name, FIELD_LIST, count == 0))
        return;
    search->found->list.items = items;
    search->found->list.count = count;
    search->found->list.class = class;
}

static void offer_expr(FieldSearch *search, const char *name, const Expr *expr) {
    offer_node(search, name, NODE_EXPR, expr);
}

static void offer_exprs(FieldSearch *search, const char *name, ExprList exprs) {
    offer_list(search, name, NODE_EXPR, exprs.items, exprs.count);
}

// T.evaluate(0) is how a body that is empty is written.
static void offer_body(FieldSearch *search, const char *name, StmtList body) {
    const bool empty = body.count == 1 && stmt_is_no_op(body.items[0]);
    offer_list(search, name, NODE_STMT, body.items, empty ? 0 : body.count);
}

static void offer_new_var(FieldSearch *search, const Var *var) {
    offer_node(search, "var", NODE_VAR, var);
    mark_defining(search, true);
}

static void offer_new_symbols(FieldSearch *search, const char *name, NodeClass class,
                              const void *items, size_t count) {
    offer_list(search, name, class, items, count);
    mark_defining(search, true);
}

static void offer_call(FieldSearch *search, const Expr *call) {
    offer_word(search, "op", call->call.op->name);
    offer_flag(search, "in_module", call->call.op->role == OP_FUNCTION);
    offer_exprs(search, "arguments", call->call.arguments);
    offer_node(search, "type", NODE_TYPE, call->call.type);
    mark_default(search,
                 !call->call.type || type_equal(*call->call.type, type_of_dtype(call->dtype)));
}

static void offer_compound_expr(FieldSearch *search, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_NOT:
    case EXPR_BIT_NOT:
    case EXPR_CAST:
    case EXPR_BROADCAST:
        offer_expr(search, "operand", expr->operand);
        break;
    case EXPR_RAMP:
        offer_expr(search, "base", expr->ramp.base);
        offer_expr(search, "stride", expr->ramp.stride);
        break;
    case EXPR_SHUFFLE:
        offer_expr(search, "vectors", expr->shuffle.vectors);
        offer_expr(search, "indices", expr->shuffle.indices);
        break;
    case EXPR_SELECT:
    case EXPR_IF_THEN_ELSE:
        offer_expr(search, "condition", expr->choice.condition);
        offer_expr(search, "if_true", expr->choice.if_true);
        offer_expr(search, "if_false", expr->choice.if_false);
        break;
    case EXPR_LET:
        offer_new_var(search, expr->let.var);
        offer_expr(search, "value", expr->let.value);
        offer_expr(search, "body", expr->let.body);
        break;
    case EXPR_LOAD:
        offer_node(search, "buffer", NODE_BUFFER, expr->access.buffer);
        offer_exprs(search, "indices", expr->access.indices);
        offer_expr(search, "predicate", expr->access.predicate);
        break;
    case EXPR_DATA:
        offer_node(search, "buffer", NODE_BUFFER, expr->buffer);
        break;
    case EXPR_CALL:
        offer_call(search, expr);
        break;
    case LEAF_KINDS:
    case BINARY_KINDS:
    case ARGUMENT_KINDS:
        break;
    }
}

static void offer_argument(FieldSearch *search, const Expr *expr) {
    switch (expr->kind) {
    case EXPR_PLAIN:
        offer_expr(search, "operand", expr->operand);
        break;
    case EXPR_LIST:
    case EXPR_TUPLE:
    case EXPR_DICT:
        offer_exprs(search, "items", expr->items);
        break;
    case EXPR_ENTRY:
        offer_expr(search, "key", expr->entry.key);
        offer_expr(search, "value", expr->entry.value);
        break;
    case EXPR_KEYWORD:
        offer_text(search, "key", FIELD_TEXT, expr->keyword.name);
        offer_expr(search, "value", expr->keyword.value);
        break;
    case EXPR_LAMBDA:
        offer_new_symbols(search, "parameters", NODE_VAR, expr->lambda.parameters.items,
                          expr->lambda.parameters.count);
        offer_expr(search, "body", expr->lambda.body);
        break;
    case EXPR_BUFFER:
        offer_node(search, "buffer", NODE_BUFFER, expr->buffer);
        break;
    case EXPR_REGION:
        offer_node(search, "buffer", NODE_BUFFER, expr->access.buffer);
        offer_exprs(search, "ranges", expr->access.indices);
        break;
    case EXPR_RANGE:
        offer_expr(search, "min", expr->range.min);
        offer_expr(search, "extent", expr->range.extent);
        break;
    case EXPR_LAYOUT:
        offer_node(search, "layout", NODE_LAYOUT, expr->layout);
        break;
    case EXPR_TYPE:
        offer_node(search, "type", NODE_TYPE, expr->type);
        break;
    case EXPR_NONE:
    case EXPR_KIND_COUNT:
    case LEAF_KINDS:
    case BINARY_KINDS:
    case COMPOUND_KINDS:
        break;
    }
}

static void offer_expr_fields(FieldSearch *search, const Expr *expr) {
    offer_dtype(search, expr->dtype);
    mark_default(search, expr->dtype.code == DTYPE_VOID);
    switch (expr->kind) {
    case EXPR_INVALID:
        break;
    case EXPR_INT:
        offer_integer(search, "value", expr->integer);
        break;
    case EXPR_FLOAT:
        if (offer(search, "value", FIELD_REAL, false))
            search->found->real = expr->real;
        break;
    case EXPR_STRING:
        offer_text(search, "value", FIELD_TEXT, expr->string);
        break;
    case EXPR_VAR:
        offer_node(search, "var", NODE_VAR, expr->var);
        break;
    case BINARY_KINDS:
        offer_expr(search, "left", expr->binary.left);
        offer_expr(search, "right", expr->binary.right);
        break;
    case COMPOUND_KINDS:
        offer_compound_expr(search, expr);
        break;
    case ARGUMENT_KINDS:
        offer_argument(search, expr);
        break;
    }
}

static void offer_loop(FieldSearch *search, const Loop *loop) {
    offer_word(search, "schedule", loop_kind_name(loop->kind));
    offer_new_var(search, loop->var);
    offer_expr(search, "min", loop->min);
    offer_expr(search, "extent", loop->extent);
    offer_expr(search, "step", loop->step);
    offer_text_or(search, "thread", loop->thread, "");
    offer_expr(search, "annotations", loop->annotations);
    offer_body(search, "body", loop->body);
}

static void offer_block(FieldSearch *search, const Block *block) {
    offer_text(search, "name", FIELD_NAME, block->name);
    offer_flag(search, "no_realize", block->no_realize);
    offer_list(search, "axes", NODE_AXIS, block->axes, block->axis_count);
    offer_expr(search, "predicate", block->predicate);
    offer_new_symbols(search, "allocated", NODE_BUFFER, block->allocated.items,
                      block->allocated.count);
    offer_new_symbols(search, "matched", NODE_BUFFER, block->matched.items, block->matched.count);
    offer_exprs(search, "reads", block->reads);
    offer_exprs(search, "writes", block->writes);
    offer_expr(search, "annotations", block->annotations);
    offer_body(search, "init", block->init);
    offer_body(search, "body", block->body);
}

static void offer_stmt_fields(FieldSearch *search, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_EVALUATE:
    case STMT_RETURN:
        offer_expr(search, "value", stmt->value);
        break;
    case STMT_STORE:
        offer_expr(search, "target", stmt->store.target);
        offer_expr(search, "value", stmt->store.value);
        break;
    case STMT_BIND:
        offer_new_var(search, stmt->bind.var);
        offer_expr(search, "value", stmt->bind.value);
        break;
    case STMT_BUFFER:
        offer_node(search, "buffer", NODE_BUFFER, stmt->definition.buffer);
        mark_defining(search, true);
        offer_expr(search, "annotations", stmt->definition.annotations);
        break;
    case STMT_ASSERT:
        offer_expr(search, "condition", stmt->assertion.condition);
        offer_expr(search, "message", stmt->assertion.message);
        break;
    case STMT_IF:
        offer_expr(search, "condition", stmt->branch.condition);
        offer_body(search, "then", stmt->branch.then_body);
        offer_body(search, "else", stmt->branch.else_body);
        break;
    case STMT_WHILE:
        offer_expr(search, "condition", stmt->repeat.condition);
        offer_body(search, "body", stmt->repeat.body);
        break;
    case STMT_FOR:
        offer_loop(search, &stmt->loop);
        break;
    case STMT_LAUNCH: // launches can share a variable, so none of them defines it
        offer_node(search, "var", NODE_VAR, stmt->launch.var);
        offer_expr(search, "extent", stmt->launch.extent);
        offer_body(search, "body", stmt->launch.body);
        break;
    case STMT_SCOPE_IDS:
        offer_new_symbols(search, "vars", NODE_VAR, stmt->scope_ids.vars.items,
                          stmt->scope_ids.vars.count);
        offer_expr(search, "call", stmt->scope_ids.call);
        break;
    case STMT_ATTR:
        offer_text(search, "key", FIELD_TEXT, stmt->attr.key);
        offer_expr(search, "node", stmt->attr.node);
        offer_expr(search, "value", stmt->attr.value);
        offer_body(search, "body", stmt->attr.body);
        break;
    case STMT_WITH:
        offer_new_var(search, stmt->with.var);
        if (stmt->with.counters.count > 0)
            offer_new_symbols(search, "counters", NODE_VAR, stmt->with.counters.items,
                              stmt->with.counters.count);
        offer_expr(search, "call", stmt->with.call);
        offer_body(search, "body", stmt->with.body);
        break;
    case STMT_BLOCK:
        offer_block(search, stmt->block);
        break;
    case STMT_KIND_COUNT:
        break;
    }
}

static void offer_function_fields(FieldSearch *search, const Function *function) {
    offer_text(search, "name", FIELD_NAME, function->name);
    offer_flag(search, "private", function->is_private);
    offer_flag(search, "s_tir", function->s_tir);
    offer_flag(search, "persistent", function->persistent);
    offer_new_symbols(search, "parameters", NODE_TUPLE, function->parameters.items,
                      function->parameters.count);
    offer_node(search, "result", NODE_TYPE, &function->result);
    mark_default(search, type_equal(function->result, type_of_dtype(VOID_DTYPE)));
    offer_expr(search, "attributes", function->attributes);
    offer_body(search, "body", function->body);
}

static void offer_var_fields(FieldSearch *search, const Var *var) {
    offer_text(search, "name", FIELD_NAME, var->name);
    offer_dtype(search, type_dtype(var->type));
    offer_node(search, "type", NODE_TYPE, &var->type);
    mark_default(search, type_equal(var->type, type_of_dtype(type_dtype(var->type))));
    offer_text_or(search, "thread", var->thread, "");
}

static void offer_buffer_fields(FieldSearch *search, const Buffer *buffer) {
    static const char *const origins[] = {
        [BUFFER_PARAMETER] = "parameter", [BUFFER_ALLOCATED] = "allocated",
        [BUFFER_DECLARED] = "declared",   [BUFFER_MATCHED] = "matched",
        [BUFFER_FREE] = "free",
    };
    offer_text(search, "name", FIELD_NAME, buffer->name);
    offer_word(search, "origin", origins[buffer->origin]);
    offer_dtype(search, buffer->dtype);
    offer_exprs(search, "shape", buffer->shape);
    offer_exprs(search, "strides", buffer->strides);
    offer_expr(search, "elem_offset", buffer->elem_offset);
    mark_default(search, expr_is_int(buffer->elem_offset, 0) &&
                             dtype_equal(buffer->elem_offset->dtype, buffer_index_dtype(buffer)));
    offer_expr(search, "data", buffer->data);
    offer_expr(search, "region", buffer->region);
    offer_text_or(search, "scope", buffer->scope, "global");
    offer_integer(search, "align", buffer->alignment);
    mark_default(search, buffer->alignment == DEFAULT_ALIGNMENT);
    offer_integer(search, "offset_factor", buffer->offset_factor);
    mark_default(search, buffer->offset_factor == 1);
    offer_flag(search, "broadcasts", buffer->broadcasts);
    if (offer(search, "axis_separators", FIELD_BITS, buffer->axis_separators == 0))
        search->found->bits = buffer->axis_separators;
    offer_flag(search, "row_major", buffer->default_layout);
    offer_node(search, "layout", NODE_LAYOUT, buffer->default_layout ? NULL : buffer->layout);
    offer_exprs(search, "allocated_addr", buffer->allocated_addr);
}

static void offer_tuple_fields(FieldSearch *search, const Parameter *parameter) {
    offer_text(search, "name", FIELD_NAME, parameter->tuple.name);
    offer_new_symbols(search, "fields", NODE_TUPLE, parameter->tuple.fields.items,
                      parameter->tuple.fields.count);
}

static void offer_axis_fields(FieldSearch *search, const BlockAxis *axis) {
    offer_word(search, "iteration", axis_kind_name(axis->kind));
    offer_new_var(search, axis->var);
    offer_expr(search, "min", axis->min);
    offer_expr(search, "extent", axis->extent);
    offer_expr(search, "value", axis->value);
}

static void offer_layout_fields(FieldSearch *search, const Layout *layout) {
    offer_list(search, "shard", NODE_DIGIT, layout->shard.items, layout->shard.count);
    offer_list(search, "replica", NODE_DIGIT, layout->replica.items, layout->replica.count);
    offer_list(search, "offsets", NODE_OFFSET, layout->offsets, layout->offset_count);
    offer_node(search, "swizzle", NODE_SWIZZLE, layout->swizzled ? &layout->swizzle : NULL);
}

static void offer_digit_fields(FieldSearch *search, const LayoutIter *digit) {
    offer_text_or(search, "axis", digit->axis, "m");
    offer_expr(search, "extent", digit->extent);
    offer_expr(search, "stride", digit->stride);
}

static void offer_offset_fields(FieldSearch *search, const LayoutOffset *offset) {
    offer_text_or(search, "axis", offset->axis, "m");
    offer_expr(search, "value", offset->value);
}

static void offer_swizzle_fields(FieldSearch *search, const Swizzle *swizzle) {
    offer_integer(search, "per_element", swizzle->per_element);
    offer_integer(search, "swizzle_len", swizzle->swizzle_len);
    offer_integer(search, "atom_len", swizzle->atom_len);
    offer_flag(search, "inner", swizzle->inner);
}

static void offer_type_fields(FieldSearch *search, const Type *type) {
    if (type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER)
        offer_dtype(search, type->dtype);
    if (type->kind == TYPE_POINTER)
        offer_text_or(search, "scope", type->scope, "global");
    if (type->kind == TYPE_TUPLE)
        offer_list(search, "fields", NODE_TYPE, type->fields, type->field_count);
}

bool node_field(Node node, size_t index, Field *field) {
    FieldSearch search = {.wanted = index, .found = field};
    switch (node.class) {
    case NODE_ABSENT:
        break;
    case NODE_FUNCTION:
        offer_function_fields(&search, node.address);
        break;
    case NODE_STMT:
        offer_stmt_fields(&search, node.address);
        break;
    case NODE_EXPR:
        offer_expr_fields(&search, node.address);
        break;
    case NODE_VAR:
        offer_var_fields(&search, node.address);
        break;
    case NODE_BUFFER:
        offer_buffer_fields(&search, node.address);
        break;
    case NODE_TUPLE:
        offer_tuple_fields(&search, node.address);
        break;
    case NODE_AXIS:
        offer_axis_fields(&search, node.address);
        break;
    case NODE_LAYOUT:
        offer_layout_fields(&search, node.address);
        break;
    case NODE_DIGIT:
        offer_digit_fields(&search, node.address);
        break;
    case NODE_OFFSET:
        offer_offset_fields(&search, node.address);
        break;
    case NODE_SWIZZLE:
        offer_swizzle_fields(&search, node.address);
        break;
    case NODE_TYPE:
        offer_type_fields(&search, node.address);
        break;
    }
    return index < search.offered;
}

size_t field_node_count(const Field *field) {
    if (field->kind == FIELD_LIST)
        return field->list.count;
    return field->kind == FIELD_NODE && field->node.class != NODE_ABSENT;
}

Node field_node(const Field *field, size_t index) {
    if (field->kind == FIELD_NODE)
        return field->node;
    const void *items = field->list.items;
    switch (field->list.class) {
    case NODE_STMT:
        return node_of(NODE_STMT, ((const Stmt *const *)items)[index]);
    case NODE_EXPR:
        return node_of(NODE_EXPR, ((const Expr *const *)items)[index]);
    case NODE_VAR:
        return node_of(NODE_VAR, ((const Var *const *)items)[index]);
    case NODE_BUFFER:
        return node_of(NODE_BUFFER, ((const Buffer *const *)items)[index]);
    case NODE_AXIS:
        return node_of(NODE_AXIS, (const BlockAxis *)items + index);
    case NODE_DIGIT:
        return node_of(NODE_DIGIT, (const LayoutIter *)items + index);
    case NODE_OFFSET:
        return node_of(NODE_OFFSET, (const LayoutOffset *)items + index);
    case NODE_TYPE:
        return node_of(NODE_TYPE, (const Type *)items + index);
    case NODE_ABSENT:
    case NODE_FUNCTION:
    case NODE_TUPLE:
    case NODE_LAYOUT:
    case NODE_SWIZZLE:
        break;
    }
    return node_of_parameter((const Parameter *)items + index);
}

Node node_of_parameter(const Parameter *parameter) {
    if (parameter->kind == PARAMETER_VAR)
        return node_of(NODE_VAR, parameter->var);
    if (parameter->kind == PARAMETER_BUFFER)
        return node_of(NODE_BUFFER, parameter->buffer);
    return node_of(NODE_TUPLE, parameter);
}

const char *node_kind(Node node) {
    static const char *const classes[] = {
        [NODE_ABSENT] = "",         [NODE_FUNCTION] = "function", [NODE_VAR] = "variable",
        [NODE_BUFFER] = "buffer",   [NODE_TUPLE] = "tuple",       [NODE_AXIS] = "axis",
        [NODE_LAYOUT] = "tiling",   [NODE_DIGIT] = "digit",       [NODE_OFFSET] = "offset",
        [NODE_SWIZZLE] = "swizzle",
    };
    static const char *const types[] = {
        [TYPE_SCALAR] = "scalar",
        [TYPE_POINTER] = "pointer",
        [TYPE_TENSOR_MAP] = "tensor_map",
        [TYPE_TUPLE] = "tuple",
    };
    switch (node.class) {
    case NODE_STMT:
        return stmt_kind_name(((const Stmt *)node.address)->kind);
    case NODE_EXPR:
        return expr_kind_info(((const Expr *)node.address)->kind)->name;
    case NODE_TYPE:
        return types[((const Type *)node.address)->kind];
    case NODE_ABSENT:
    case NODE_FUNCTION:
    case NODE_VAR:
    case NODE_BUFFER:
    case NODE_TUPLE:
    case NODE_AXIS:
    case NODE_LAYOUT:
    case NODE_DIGIT:
    case NODE_OFFSET:
    case NODE_SWIZZLE:
        break;
    }
    return classes[node.class];
}

static Span tuple_span(const Parameter *tuple) {
    const ParameterList fields = tuple->tuple.fields;
    if (fields.count == 0)
        return (Span){0};
    return (Span){node_span(node_of_parameter(&fields.items[0])).start,
                  node_span(node_of_parameter(&fields.items[fields.count - 1])).end};
}

Span node_span(Node node) {
    switch (node.class) {
    case NODE_FUNCTION:
        return ((const Function *)node.address)->span;
    case NODE_STMT:
        return ((const Stmt *)node.address)->span;
    case NODE_EXPR:
        return ((const Expr *)node.address)->span;
    case NODE_VAR:
        return ((const Var *)node.address)->span;
    case NODE_BUFFER:
        return ((const Buffer *)node.address)->span;
    case NODE_AXIS:
        return ((const BlockAxis *)node.address)->var->span;
    case NODE_TUPLE:
        return tuple_span(node.address);
    case NODE_ABSENT:
    case NODE_LAYOUT:
    case NODE_DIGIT:
    case NODE_OFFSET:
    case NODE_SWIZZLE:
    case NODE_TYPE:
        break;
    }
    return (Span){0};
}

Text node_name(Node node) {
    Field first;
    return node_field(node, 0, &first) && first.kind == FIELD_NAME ? first.text : TEXT("");
}
