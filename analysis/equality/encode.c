// A node is written as its kind, then the name and value of each field, then an empty name. Kinds
// and fields go by name, and a field at its default is left out, so neither reordering an enum nor
// adding a field changes the bytes of an existing program.
//
// A symbol is numbered where it is defined or, if it is free, where it is first used. There it is
// written as 0 and its fields; after that, as its number.
#include "analysis/equality/encode.h"

#include <math.h>

#include "ir/op/op.h"

enum { DRAINED_BYTES = 8 << 10, LONGEST_NUMBER = 10 };

static __attribute__((noinline)) void make_room(Encoder *encoder, size_t count) {
    if (encoder->drain && encoder->bytes.count >= DRAINED_BYTES) {
        encoder->drain(encoder->drain_state, encoder_text(encoder));
        encoder->bytes.count = 0;
    }
    while (encoder->bytes.capacity - encoder->bytes.count < count)
        encoder->bytes.items =
            arena_grow(encoder->arena, encoder->bytes.items, &encoder->bytes.capacity, 1);
}

// A number, seven bits to a byte, the lowest first; and then a text.
static inline void put_bytes(Encoder *encoder, uint64_t number, Text text) {
    if (encoder->bytes.capacity - encoder->bytes.count < LONGEST_NUMBER + text.length)
        make_room(encoder, LONGEST_NUMBER + text.length);
    char *next = encoder->bytes.items + encoder->bytes.count;
    for (; number >= 0x80; number >>= 7)
        *next++ = (char)(number | 0x80);
    *next++ = (char)number;
    if (text.length > 0)
        memcpy(next, text.bytes, text.length);
    encoder->bytes.count = (size_t)(next - encoder->bytes.items) + text.length;
}

static void put_number(Encoder *encoder, uint64_t number) {
    put_bytes(encoder, number, TEXT(""));
}

static void put_text(Encoder *encoder, Text text) {
    put_bytes(encoder, text.length, text);
}

// Every NaN is the same constant, and -0.0 is not 0.0.
static void put_real(Encoder *encoder, double real) {
    uint64_t bits = UINT64_MAX;
    if (!isnan(real))
        memcpy(&bits, &real, sizeof bits);
    put_number(encoder, bits);
}

// Kept apart so that the name's storage is not in the frames of the recursion.
static __attribute__((noinline)) void put_dtype(Encoder *encoder, DType dtype) {
    put_text(encoder, text_of(dtype_name(dtype).text));
}

static void extend_reach(Encoder *encoder, Span span) {
    if (span.start == span.end)
        return;
    if (encoder->reach.end == 0 || span.start < encoder->reach.start)
        encoder->reach.start = span.start;
    if (span.end > encoder->reach.end)
        encoder->reach.end = span.end;
}

static void forget_new_vars(Encoder *encoder, ExprList fields, size_t known) {
    for (size_t i = 0; i < fields.count; i++) {
        if (fields.items[i]->kind != EXPR_VAR)
            continue;
        const size_t *number = pointer_map_get(&encoder->numbers, fields.items[i]->var);
        if (number && *number > known)
            pointer_map_put(encoder->arena, &encoder->numbers, fields.items[i]->var, NULL);
    }
}

// A variable that a match binds has its value in that block alone, so it makes no difference
// whether a later match binds the same one. `known` symbols were numbered before the block.
static void end_matches(Encoder *encoder, BufferList matched, size_t known) {
    for (size_t i = 0; i < matched.count; i++) {
        const Buffer *buffer = matched.items[i];
        forget_new_vars(encoder, buffer->shape, known);
        forget_new_vars(encoder, buffer->strides, known);
        forget_new_vars(encoder, (ExprList){&buffer->elem_offset, 1}, known);
    }
}

static ExprList link_symbols(Encoder *encoder, ExprList arguments) {
    const Expr **linked =
        arena_copy(encoder->arena, arguments.items, arguments.count * sizeof(const Expr *));
    for (size_t i = 0; i < arguments.count; i++) {
        if (linked[i]->kind != EXPR_STRING)
            continue;
        Expr *string = arena_copy(encoder->arena, linked[i], sizeof *string);
        string->string = encoder->linker->identify(encoder->linker,
                                                   (Reference){REFERENCE_SYMBOL, string->string});
        linked[i] = string;
    }
    return (ExprList){linked, arguments.count};
}

// The call with the linker's words for its names. Every operation that calls a function by a string
// has "call_" in its own name.
static __attribute__((noinline)) const Expr *link_call(Encoder *encoder, const Expr *call) {
    const bool is_member = expr_calls(call, OP_FUNCTION);
    const bool is_named = is_member || expr_calls(call, OP_METADATA);
    if (!is_named && !strstr(call->call.op->name, "call_"))
        return call;
    Expr *linked = arena_copy(encoder->arena, call, sizeof *call);
    if (!is_named) {
        linked->call.arguments = link_symbols(encoder, call->call.arguments);
        return linked;
    }
    Op *op = arena_copy(encoder->arena, call->call.op, sizeof *op);
    const Reference reference = {is_member ? REFERENCE_MEMBER : REFERENCE_METADATA,
                                 text_of(op->name)};
    op->name =
        arena_text(encoder->arena, encoder->linker->identify(encoder->linker, reference)).bytes;
    linked->call.op = op;
    return linked;
}

static void put_node(Encoder *encoder, Node node) {
    const size_t known = encoder->symbols.count;
    const Expr *expr = node.class == NODE_EXPR ? node.address : NULL;
    if (expr)
        extend_reach(encoder, expr->span);
    if (expr && expr->kind == EXPR_CALL && encoder->linker)
        node.address = link_call(encoder, expr);
    put_text(encoder, text_of(node_kind(node)));
    Field field;
    for (size_t i = 0; node_field(node, i, &field); i++)
        encode_field(encoder, &field);
    put_text(encoder, TEXT(""));
    const Stmt *stmt = node.class == NODE_STMT ? node.address : NULL;
    if (stmt && stmt->kind == STMT_BLOCK)
        end_matches(encoder, stmt->block->matched, known);
}

static void put_symbol(Encoder *encoder, Node symbol, bool defined) {
    const size_t *number = defined ? NULL : pointer_map_get(&encoder->numbers, symbol.address);
    put_number(encoder, number ? *number : 0);
    if (number)
        return;
    VECTOR_PUSH(encoder->arena, &encoder->symbols, (Mention){symbol, defined});
    pointer_map_put(encoder->arena, &encoder->numbers, symbol.address,
                    arena_copy(encoder->arena, &encoder->symbols.count, sizeof(size_t)));
    if (!defined && symbol.class == NODE_BUFFER && encoder->hides_used_buffers)
        put_text(encoder, TEXT(""));
    else
        put_node(encoder, symbol);
}

static void put_nodes(Encoder *encoder, const Field *field) {
    const size_t count = field_node_count(field);
    put_number(encoder, count);
    for (size_t i = 0; i < count; i++) {
        const Node node = field_node(field, i);
        if (node_is_symbol(node))
            put_symbol(encoder, node, field->defines);
        else
            put_node(encoder, node);
    }
}

void encode_field(Encoder *encoder, const Field *field) {
    if (field->is_default || field->kind == FIELD_NAME)
        return;
    put_text(encoder, text_of(field->name));
    switch (field->kind) {
    case FIELD_FLAG:
    case FIELD_NAME:
        break;
    case FIELD_INTEGER:
    case FIELD_BITS:
        put_number(encoder, field->bits);
        break;
    case FIELD_REAL:
        put_real(encoder, field->real);
        break;
    case FIELD_TEXT:
    case FIELD_WORD:
        put_text(encoder, field->text);
        break;
    case FIELD_DTYPE:
        put_dtype(encoder, field->dtype);
        break;
    case FIELD_NODE:
    case FIELD_LIST:
        put_nodes(encoder, field);
        break;
    }
}

void encode_node(Encoder *encoder, Node node) {
    if (node_is_symbol(node))
        put_symbol(encoder, node, true);
    else
        put_node(encoder, node);
}

Function function_without_symbol(Context *context, const Function *function) {
    Function nameless = *function;
    nameless.attributes = dict_without(context, function->attributes, TEXT("global_symbol"));
    return nameless;
}
