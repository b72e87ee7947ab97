// The C++ templates that tilelang calls once its tiles are dealt out to threads.
#include "run/engine/compile/intrinsics.h"

// All threads call it, and it happens once: here, in the first.
static void compile_block_scan(Compiler *compiler, const Expr *call, bool along_rows,
                               bool reverse) {
    ProgramBuilder *builder = &compiler->builder;
    const size_t count = call->call.arguments.count;
    Pointer tiles[] = {compile_pointer(compiler, call_argument(call, 2)),
                       compile_pointer(compiler, call_argument(call, 3))};
    Instruction *extents[] = {compile_scalar(compiler, call_argument(call, 4)),
                              count > 5 ? compile_scalar(compiler, call_argument(call, 5))
                                        : make_integer(builder, 1)};
    if (!dtype_is_number(tiles[0].element))
        refuse_call(compiler, call);
    tiles[1].element = tiles[0].element;
    Instruction *is_leader = make_not(builder, lane_of_thread(compiler, call));
    begin_writing(compiler, tiles[1].allocation);
    begin_branch(compiler, is_leader, call->span);
    Instruction *across = open_counted_loop(compiler, extents[!along_rows], false, call->span);
    const ScanStep step = open_scan(compiler, extents[along_rows], reverse, call->span);
    MemoryAccess *accesses[3]; // the source, and the result here and a step before
    for (size_t i = 0; i < 3; i++) {
        Instruction *stride =
            count > 6 ? compile_scalar(compiler, call_argument(call, i ? 7 : 6)) : extents[1];
        Instruction *along = i == 2 ? step.before : step.here;
        Instruction *offset =
            make_sum(builder, make_product(builder, along_rows ? across : along, stride),
                     along_rows ? along : across, 1);
        accesses[i] =
            access_nth(compiler, pointer_after(compiler, tiles[i > 0], offset), 0, call->span);
    }
    Instruction *value = emit_load(compiler, accesses[0]);
    emit_plain_store(compiler, accesses[1],
                     accumulate_step(compiler, EXPR_ADD, accesses[2], value, step.is_first));
    close_body(builder);
    close_body(builder);
    end_branch(compiler, is_leader);
}

// The numbers among the arguments of a C++ template; true is 1.
static size_t template_numbers(Text name, int64_t *numbers, size_t most) {
    size_t count = 0;
    for (size_t i = 1; i < name.length && count < most; i++) {
        const Text rest = text_after(name, i);
        if (name.bytes[i - 1] != '<' && name.bytes[i - 1] != ' ' && name.bytes[i - 1] != ',')
            continue;
        if (text_starts_with(rest, "true") || text_starts_with(rest, "false")) {
            numbers[count++] = rest.bytes[0] == 't';
        } else if (rest.bytes[0] >= '0' && rest.bytes[0] <= '9') {
            numbers[count] = 0;
            for (size_t k = 0;
                 k < rest.length && k < 9 && rest.bytes[k] >= '0' && rest.bytes[k] <= '9'; k++)
                numbers[count] = numbers[count] * 10 + (rest.bytes[k] - '0');
            count++;
        }
    }
    return count;
}

static ExprKind butterfly_kind(Text operator_name) {
    static const struct {
        const char *name;
        ExprKind kind;
    } operators[] = {{"tl::SumOp,", EXPR_ADD},      {"tl::MaxOp,", EXPR_MAX},
                     {"tl::MinOp,", EXPR_MIN},      {"tl::BitAndOp,", EXPR_BIT_AND},
                     {"tl::BitOrOp,", EXPR_BIT_OR}, {"tl::BitXorOp,", EXPR_BIT_XOR}};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (text_starts_with(operator_name, operators[i].name))
            return operators[i].kind;
    return EXPR_INVALID;
}

// Partners in different warps meet in the scratch buffer, between barriers.
static Components compile_butterfly(Compiler *compiler, const Expr *call, Text arguments) {
    ProgramBuilder *builder = &compiler->builder;
    const ExprKind kind = butterfly_kind(arguments);
    int64_t numbers[3] = {0}; // threads, the shortest distance, the first thread
    const size_t needed =
        template_numbers(arguments, numbers, 3) >= 2 && numbers[0] > WARP_SIZE ? 4 : 3;
    if (kind == EXPR_INVALID || numbers[1] < 1 || call->call.arguments.count < needed)
        refuse_call(compiler, call);
    Instruction *lane = lane_of_thread(compiler, call);
    Instruction *rank = make_index_by(builder, EXPR_SUB, lane, numbers[2]);
    Instruction *value = compile_scalar(compiler, call_argument(call, 2));
    const DType dtype = call_argument(call, 2)->dtype;
    for (int64_t distance = numbers[0] / 2; distance >= numbers[1]; distance /= 2) {
        Instruction *other;
        if (distance < WARP_SIZE) {
            other = emit_shuffle(compiler, value,
                                 make_index_by(builder, EXPR_BIT_XOR, lane, distance), call->span);
        } else {
            Pointer scratch = compile_pointer(compiler, call_argument(call, 3));
            scratch.element = dtype;
            emit_barrier(compiler, OPCODE_BARRIER, (Span){0}, (Text){0});
            emit_plain_store(
                compiler,
                access_nth(compiler, pointer_after(compiler, scratch, rank), 0, call->span), value);
            emit_barrier(compiler, OPCODE_BARRIER, (Span){0}, (Text){0});
            scratch = pointer_after(compiler, scratch,
                                    make_index_by(builder, EXPR_BIT_XOR, rank, distance));
            other = emit_load(compiler, access_nth(compiler, scratch, 0, call->span));
        }
        value = make_binary(builder, kind, dtype, value, other, NULL);
    }
    return components_of(compiler, dtype, value);
}

Components compile_tilelang_extern(Compiler *compiler, const Expr *call, Text name) {
    if (text_starts_with(name, "tl::AllReduce<"))
        return compile_butterfly(compiler, call, text_after(name, strlen("tl::AllReduce<")));
    int64_t numbers[3] = {0};
    const size_t count = template_numbers(name, numbers, 3), arguments = call->call.arguments.count;
    if (text_starts_with(name, "tl::CumSum2D<") && count == 3 && (arguments == 6 || arguments == 8))
        compile_block_scan(compiler, call, numbers[1] == 1, numbers[2]);
    else if (text_starts_with(name, "tl::CumSum1D<") && count == 2 && arguments == 5)
        compile_block_scan(compiler, call, false, numbers[1]);
    else
        refuse_call(compiler, call);
    return NO_COMPONENTS;
}
