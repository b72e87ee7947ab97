// Atomics: a read and a write of one element, with nothing between them. Their memory orders are
// not followed, so no atomic orders any other access.
#include "run/engine/compile/intrinsics.h"

Instruction *emit_atomic(Compiler *compiler, MemoryAccess *access, ExprKind kind,
                         Instruction *value, Instruction *replacement) {
    compiler->orderings++;
    begin_writing(compiler, access->allocation);
    access->guard = make_both(&compiler->builder, access->guard,
                              writer_of_unbound(compiler, access->allocation));
    return emit_write(
        compiler, access,
        (Instruction){.opcode = OPCODE_ATOMIC, .kind = kind, .operands = {value, replacement}});
}

static Components update(Compiler *compiler, ExprKind kind, ExprList operands, Components value,
                         Span span) {
    Pointer pointer = compile_pointer(compiler, operands.items[0]);
    if (dtype_is_number(pointer.element))
        value = convert_components(compiler, value,
                                   dtype_with_lanes(pointer.element, value.dtype.lanes));
    pointer.element = dtype_element(value.dtype);
    const Components replacement = kind == EXPR_EQ
                                       ? compile_as(compiler, operands.items[2], value.dtype)
                                       : components_of(compiler, value.dtype, NULL);
    const Components old = components_new(compiler, value.dtype);
    for (int i = 0; i < value.dtype.lanes; i++)
        old.items[i] = emit_atomic(compiler, access_nth(compiler, pointer, i, span), kind,
                                   value.items[i], replacement.items[i]);
    return old;
}

Components compile_update(Compiler *compiler, ExprKind kind, ExprList operands, Span span) {
    return update(compiler, kind, operands, compile_number(compiler, operands.items[1]), span);
}

// Adds a vector, which is given as a value or by a pointer to it.
static Components compile_vector_add(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    const Expr *source = call_argument(call, 1);
    const Components value =
        source->dtype.code == DTYPE_HANDLE || expr_calls(source, OP_ELEMENT_PTR)
            ? load_vector(compiler, call, compile_pointer(compiler, source), row->detail, NULL)
            : compile_number(compiler, source);
    if (value.dtype.lanes != row->detail)
        refuse_call(compiler, call);
    return update(compiler, EXPR_ADD, call->call.arguments, value, call->span);
}

static Components compile_atomic(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    return compile_update(compiler, (ExprKind)row->detail, call->call.arguments, call->span);
}

const Intrinsic *find_extern_atomic(Text name) {
    static const Intrinsic atomics[] = {{"atomicAdd", NULL, 2, EXPR_ADD},
                                        {"atomicCAS", NULL, 3, EXPR_EQ},
                                        {"atomicMax", NULL, 2, EXPR_MAX},
                                        {"atomicMin", NULL, 2, EXPR_MIN}};
    for (size_t i = 0; i < COUNT_OF(atomics); i++)
        if (text_is(name, atomics[i].name))
            return &atomics[i];
    return NULL;
}

static const Intrinsic ROWS[] = {
    {"atomic_add", compile_atomic, 2, EXPR_ADD},
    {"atomic_add_elem_op", compile_atomic, 2, EXPR_ADD},
    {"atomic_add_ret_elem_op", compile_atomic, 2, EXPR_ADD},
    {"atomic_addx2_elem_op", compile_vector_add, 2, 2},
    {"atomic_addx2_ret_elem_op", compile_vector_add, 2, 2},
    {"atomic_addx4_elem_op", compile_vector_add, 2, 4},
    {"atomic_addx4_ret_elem_op", compile_vector_add, 2, 4},
    {"atomic_max_elem_op", compile_atomic, 2, EXPR_MAX},
    {"atomic_max_ret_elem_op", compile_atomic, 2, EXPR_MAX},
    {"atomic_min_elem_op", compile_atomic, 2, EXPR_MIN},
    {"atomic_min_ret_elem_op", compile_atomic, 2, EXPR_MIN},
    {"atomic_or_elem_op", compile_atomic, 2, EXPR_BIT_OR},
    {"cuda.atomic_add", compile_atomic, 2, EXPR_ADD},
    {"cuda.atomic_cas", compile_atomic, 3, EXPR_EQ},
};

IntrinsicList atomic_intrinsics(void) {
    return (IntrinsicList){ROWS, COUNT_OF(ROWS)};
}
