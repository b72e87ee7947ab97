// The C++ templates that tilelang calls once its tiles are dealt out to threads.
#include "ir/support/lines.h"
#include "run/engine/compile/intrinsics.h"

// All threads call it, and it happens once: here, in the first.
static void compile_block_scan(Compiler *compiler, const Expr *call, ExprKind kind, bool along_rows,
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
        accesses[i] = access_at(compiler, tiles[i > 0], offset, call->span);
    }
    Instruction *value = emit_load(compiler, accesses[0]);
    emit_plain_store(
        compiler, accesses[1],
        accumulate_step(compiler, (Combiner){kind, false}, accesses[2], value, step.is_first));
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

// From "tl::MaxOp, ...". The name may go on with "Nan", and then with a type of pairs: "_fp16x2".
static Combiner butterfly_combiner(Text arguments) {
    static const struct {
        const char *name;
        ExprKind kind;
    } operators[] = {{"tl::SumOp", EXPR_ADD},      {"tl::MaxOp", EXPR_MAX},
                     {"tl::MinOp", EXPR_MIN},      {"tl::BitAndOp", EXPR_BIT_AND},
                     {"tl::BitOrOp", EXPR_BIT_OR}, {"tl::BitXorOp", EXPR_BIT_XOR}};
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (!text_starts_with(arguments, operators[i].name))
            continue;
        Text rest = text_after(arguments, strlen(operators[i].name));
        const bool keeps_nan = text_starts_with(rest, "Nan");
        rest = text_after(rest, keeps_nan ? strlen("Nan") : 0);
        if (text_starts_with(rest, ",") || text_starts_with(rest, "_"))
            return (Combiner){operators[i].kind, keeps_nan};
    }
    return (Combiner){EXPR_INVALID, false};
}

// tl::AllReduce<operator, threads, shortest, first, barrier, batch, stride>.
typedef struct {
    const Expr *call;
    Combiner combiner;
    int64_t threads, shortest, first;
    int64_t rank_stride, lane_stride; // of a thread and of a component in the scratch buffer
} Butterfly;

// Partners in different warps meet in the scratch buffer, between barriers.
static Components exchange_through_scratch(Compiler *compiler, const Butterfly *butterfly,
                                           Components value, int64_t distance) {
    ProgramBuilder *builder = &compiler->builder;
    const Expr *call = butterfly->call;
    if (call->call.arguments.count < 4)
        refuse_call(compiler, call);
    Pointer scratch = compile_pointer(compiler, call_argument(call, 3));
    scratch.element = dtype_element(value.dtype);
    Instruction *rank =
        make_index_by(builder, EXPR_SUB, lane_of_thread(compiler, call), butterfly->first);
    Instruction *partner = make_index_by(builder, EXPR_BIT_XOR, rank, distance);
    const Components others = components_new(compiler, value.dtype);
    for (int reads = 0; reads < 2; reads++) {
        emit_barrier(compiler, OPCODE_BARRIER, (Span){0}, (Text){0});
        for (int i = 0; i < value.dtype.lanes; i++) {
            Instruction *at = make_sum(builder, make_integer(builder, i * butterfly->lane_stride),
                                       reads ? partner : rank, butterfly->rank_stride);
            MemoryAccess *access = access_at(compiler, scratch, at, call->span);
            if (reads)
                others.items[i] = emit_load(compiler, access);
            else
                emit_plain_store(compiler, access, value.items[i]);
        }
    }
    return others;
}

static Components run_butterfly(Compiler *compiler, const Butterfly *butterfly, Components value) {
    ProgramBuilder *builder = &compiler->builder;
    const Span span = butterfly->call->span;
    Instruction *lane = lane_of_thread(compiler, butterfly->call);
    for (int64_t distance = butterfly->threads / 2; distance >= butterfly->shortest;
         distance /= 2) {
        const Components others =
            distance < WARP_SIZE
                ? shuffle_all(compiler, value, make_index_by(builder, EXPR_BIT_XOR, lane, distance),
                              span)
                : exchange_through_scratch(compiler, butterfly, value, distance);
        for (int i = 0; i < value.dtype.lanes; i++)
            others.items[i] =
                make_combination(builder, butterfly->combiner, dtype_element(value.dtype),
                                 value.items[i], others.items[i]);
        value = others;
    }
    return value;
}

// "::run" takes a value and gives one. "::run_batch" works in place, on the elements at a pointer.
static Components compile_butterfly(Compiler *compiler, const Expr *call, Text arguments) {
    enum { MOST_NUMBERS = 6, LARGEST_BATCH = 256 };
    int64_t numbers[MOST_NUMBERS] = {0};
    const size_t count = template_numbers(arguments, numbers, MOST_NUMBERS);
    Butterfly butterfly = {
        call, butterfly_combiner(arguments), numbers[0], numbers[1], numbers[2], 1, 1};
    if (butterfly.combiner.kind == EXPR_INVALID || butterfly.shortest < 1 ||
        call->call.arguments.count < 3)
        refuse_call(compiler, call);
    if (!find_text(arguments, "::run_batch")) {
        const Components value = compile_number(compiler, call_argument(call, 2));
        butterfly.rank_stride = value.dtype.lanes;
        return run_butterfly(compiler, &butterfly, value);
    }
    if (count < MOST_NUMBERS - 1 || numbers[count - 2] < 1 || numbers[count - 2] > LARGEST_BATCH ||
        find_text(arguments, "x2,"))
        refuse_call(compiler, call);
    const Pointer batch = compile_pointer(compiler, call_argument(call, 2));
    butterfly.lane_stride = numbers[count - 1];
    const Components value = run_butterfly(
        compiler, &butterfly, load_vector(compiler, call, batch, (int)numbers[count - 2], NULL));
    for (int i = 0; i < value.dtype.lanes; i++)
        emit_plain_store(compiler, access_nth(compiler, batch, i, call->span), value.items[i]);
    return NO_COMPONENTS;
}

Components compile_tilelang_extern(Compiler *compiler, const Expr *call, Text name) {
    if (text_starts_with(name, "tl::AllReduce<"))
        return compile_butterfly(compiler, call, text_after(name, strlen("tl::AllReduce<")));
    const bool is_sum = text_starts_with(name, "tl::CumSum");
    if (!is_sum && !text_starts_with(name, "tl::CumMax"))
        refuse_call(compiler, call);
    const ExprKind kind = is_sum ? EXPR_ADD : EXPR_MAX;
    const Text shape = text_after(name, strlen("tl::CumSum"));
    int64_t numbers[3] = {0};
    const size_t count = template_numbers(name, numbers, 3), arguments = call->call.arguments.count;
    if (text_starts_with(shape, "2D<") && count == 3 && (arguments == 6 || arguments == 8))
        compile_block_scan(compiler, call, kind, numbers[1] == 1, numbers[2]);
    else if (text_starts_with(shape, "1D<") && count == 2 && arguments == 5)
        compile_block_scan(compiler, call, kind, false, numbers[1]);
    else
        refuse_call(compiler, call);
    return NO_COMPONENTS;
}
