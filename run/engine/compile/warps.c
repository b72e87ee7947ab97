// Calls that threads make together: barriers, shuffles, votes and reductions; and the copies that a
// thread starts and later waits for.
#include "ir/support/checked.h"

#include "run/engine/compile/compiler.h"

void emit_barrier(Compiler *compiler, Opcode opcode, Span span, Text call) {
    if (!compiler->kernel || compiler->kernel->tile_level)
        return;
    const Site *site = span.end > span.start ? site_new(compiler, span, call) : NULL;
    emit_effect(&compiler->builder, (Instruction){.opcode = opcode, .site = site});
}

Instruction *emit_shuffle(Compiler *compiler, Instruction *value, Instruction *lane, Span span) {
    return emit_effect(&compiler->builder,
                       (Instruction){.opcode = OPCODE_SHUFFLE,
                                     .varying = true,
                                     .site = site_new(compiler, span, (Text){0}),
                                     .low = value->low < 0 ? value->low : 0,
                                     .high = value->high > 0 ? value->high : 0,
                                     .operands = {value, lane}});
}

// A count of threads after the scope makes it a named barrier, for only some of the block.
static Components compile_barrier(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    const Team team = call_team(call);
    if (team == TEAM_GRID)
        refuse_call(compiler, call);
    const bool is_named = call->call.arguments.count > 2 &&
                          argument_of(call, 2)->kind == EXPR_INT &&
                          argument_of(call, 2)->integer > 0;
    compiler->has_barrier = true;
    emit_barrier(compiler, team == TEAM_WARP ? OPCODE_WARP_BARRIER : OPCODE_BARRIER,
                 is_named || team == TEAM_WARP ? (Span){0} : call->span, (Text){0});
    return NO_COMPONENTS;
}

typedef enum { SHUFFLE_FROM, SHUFFLE_UP, SHUFFLE_DOWN, SHUFFLE_XOR } ShuffleKind;

// A lane whose partner is outside its segment of the warp keeps its own value.
static Instruction *shuffle_source(ProgramBuilder *builder, ShuffleKind kind, Instruction *lane,
                                   Instruction *operand, Instruction *width) {
    Instruction *start =
        make_sum(builder, lane, make_index(builder, EXPR_FLOOR_MOD, lane, width), -1);
    if (kind == SHUFFLE_FROM)
        return make_sum(builder, start, make_index(builder, EXPR_FLOOR_MOD, operand, width), 1);
    Instruction *source =
        kind == SHUFFLE_XOR ? make_index(builder, EXPR_BIT_XOR, lane,
                                         make_index_by(builder, EXPR_FLOOR_MOD, operand, WARP_SIZE))
                            : make_sum(builder, lane, operand, kind == SHUFFLE_UP ? -1 : 1);
    Instruction *exists = kind == SHUFFLE_UP ? make_index(builder, EXPR_GE, source, start)
                                             : make_index(builder, EXPR_LT, source,
                                                          make_sum(builder, start, width, 1));
    return make_select(builder, exists, source, lane);
}

// CUDA's forms begin with a mask and end with a width; those of Metal and WebGPU have neither.
static Components compile_shuffle(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    ProgramBuilder *builder = &compiler->builder;
    const size_t at = row->arguments > 2;
    Instruction *lane = lane_of_thread(compiler, call);
    const Components value = compile_number(compiler, argument_of(call, at));
    Instruction *operand = compile_scalar(compiler, argument_of(call, at + 1));
    Instruction *width =
        at ? compile_scalar(compiler, argument_of(call, 3)) : make_integer(builder, WARP_SIZE);
    Instruction *source = shuffle_source(builder, (ShuffleKind)row->detail, lane, operand, width);
    const Components result = components_new(compiler, value.dtype);
    for (int i = 0; i < value.dtype.lanes; i++)
        result.items[i] = emit_shuffle(compiler, value.items[i], source, call->span);
    return result;
}

typedef enum { VOTE_ACTIVE, VOTE_BALLOT, VOTE_ANY } VoteKind;

static Components compile_vote(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    ProgramBuilder *builder = &compiler->builder;
    lane_of_thread(compiler, call);
    Instruction *holds = make_integer(builder, 1);
    if (row->detail != VOTE_ACTIVE)
        holds = make_index_by(builder, EXPR_NE, compile_scalar(compiler, argument_of(call, 1)), 0);
    Instruction *bits =
        emit_effect(builder, (Instruction){.opcode = OPCODE_BALLOT,
                                           .varying = true,
                                           .site = site_new(compiler, call->span, (Text){0}),
                                           .high = UINT32_MAX,
                                           .operands = {holds}});
    if (row->detail != VOTE_ACTIVE)
        bits =
            make_index(builder, EXPR_BIT_AND, bits, compile_scalar(compiler, argument_of(call, 0)));
    if (row->detail == VOTE_ANY)
        return components_of(compiler, INT32_DTYPE, make_index_by(builder, EXPR_NE, bits, 0));
    return components_of(compiler, UINT32_DTYPE, bits);
}

static Components compile_thread_rank(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    return components_of(compiler, INT32_DTYPE, lane_of_thread(compiler, call));
}

static Components shuffle_all(Compiler *compiler, Components value, Instruction *lane, Span span) {
    const Components result = components_new(compiler, value.dtype);
    for (int i = 0; i < value.dtype.lanes; i++)
        result.items[i] = emit_shuffle(compiler, value.items[i], lane, span);
    return result;
}

// Replaces `values` with what the reducer makes of them and `others`, where `wanted`.
static void combine(Compiler *compiler, Components *values, const Components *others, size_t count,
                    Instruction *wanted) {
    const Expr *lambda = argument_of(compiler->reducer, 0), *body = lambda->lambda.body;
    const size_t mark = compiler->changes.count;
    for (size_t i = 0; i < count; i++) {
        bind_number(compiler, lambda->lambda.parameters.items[i], values[i]);
        bind_number(compiler, lambda->lambda.parameters.items[count + i], others[i]);
    }
    for (size_t i = 0; i < count; i++) {
        const Components combined =
            compile_number(compiler, count > 1 ? body->items.items[i] : body);
        values[i] =
            choose_components(compiler, components_of(compiler, BOOL_DTYPE, wanted),
                              convert_components(compiler, combined, values[i].dtype), values[i]);
    }
    forget_names(compiler, mark);
}

static bool reduces(const Expr *reducer, size_t count) {
    if (!reducer || reducer->kind != EXPR_CALL ||
        strcmp(reducer->call.op->name, "comm_reducer") != 0 || reducer->call.arguments.count != 2)
        return false;
    const Expr *lambda = argument_of(reducer, 0), *identity = argument_of(reducer, 1);
    return lambda->kind == EXPR_LAMBDA && lambda->lambda.parameters.count == 2 * count &&
           identity->kind == EXPR_LIST && identity->items.count == count &&
           (count == 1 ||
            (lambda->lambda.body->kind == EXPR_TUPLE && lambda->lambda.body->items.count == count));
}

// A tree of shuffles, and so it orders no access.
static Components compile_allreduce(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    ProgramBuilder *builder = &compiler->builder;
    lane_of_thread(compiler, call);
    Allreduce parts;
    if (!call_as_allreduce(call, &parts) || !reduces(compiler->reducer, parts.values.count))
        refuse_to_run(compiler, call->span,
                      "cannot execute 'T.tvm_thread_allreduce' without a \"reduce_scope\" round it "
                      "that fits its arguments");
    uint8_t axes = 0;
    for (size_t i = 0; i < parts.threads.count; i++)
        axes |= compile_scalar(compiler, parts.threads.items[i])->thread_axes;
    const ThreadGroup group = thread_group(compiler, axes);
    const size_t count = parts.values.count;
    const Components condition = compile_number(compiler, parts.condition);
    Components *values = ARENA_ARRAY(compiler->arena, Components, 2 * count),
               *others = values + count;
    for (size_t i = 0; i < count; i++) {
        const Components value = compile_where(compiler, parts.values.items[i], condition, true);
        const Components identity =
            compile_number(compiler, argument_of(compiler->reducer, 1)->items.items[i]);
        values[i] = choose_components(compiler, condition, value,
                                      convert_components(compiler, identity, value.dtype));
    }
    for (int64_t distance = 1; distance < group.size->high && distance < MOST_BLOCK_THREADS;
         distance *= 2) {
        Instruction *rank = make_index_by(builder, EXPR_ADD, group.rank, distance);
        for (size_t i = 0; i < count; i++)
            others[i] =
                shuffle_all(compiler, values[i], group_member(compiler, &group, rank), call->span);
        combine(compiler, values, others, count, make_index(builder, EXPR_LT, rank, group.size));
    }
    Instruction *leader = group_member(compiler, &group, make_integer(builder, 0));
    for (size_t i = 0; i < count; i++)
        store_components(compiler, parts.results.items[i],
                         shuffle_all(compiler, values[i], leader, call->span));
    return NO_COMPONENTS;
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
    Instruction *value = compile_scalar(compiler, argument_of(call, 2));
    const DType dtype = argument_of(call, 2)->dtype;
    for (int64_t distance = numbers[0] / 2; distance >= numbers[1]; distance /= 2) {
        Instruction *other;
        if (distance < WARP_SIZE) {
            other = emit_shuffle(compiler, value,
                                 make_index_by(builder, EXPR_BIT_XOR, lane, distance), call->span);
        } else {
            Pointer scratch = compile_pointer(compiler, argument_of(call, 3));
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

// Where the predicate is false, nothing is read, and zeros are written.
static void copy_ahead(Compiler *compiler, const Expr *call, Pointer to, Pointer from,
                       int64_t bytes, size_t predicate_at) {
    ProgramBuilder *builder = &compiler->builder;
    if (!dtype_is_number(from.element) || bytes < 1 || bytes > 256)
        refuse_call(compiler, call);
    const bool has_predicate = call->call.arguments.count > predicate_at &&
                               argument_of(call, predicate_at)->kind != EXPR_NONE;
    Instruction *predicate =
        has_predicate ? compile_scalar(compiler, argument_of(call, predicate_at)) : NULL;
    const DType piece = {DTYPE_UINT, (uint8_t)(8 * element_bytes(from.element)), 1};
    const int count = (int)(bytes / dtype_bytes(piece));
    const Components values = components_new(compiler, dtype_with_lanes(piece, count));
    from.element = to.element = piece;
    for (int i = 0; i < count; i++) {
        MemoryAccess *source = access_nth(compiler, from, i, call->span);
        source->guard = make_both(builder, source->guard, predicate);
        values.items[i] = emit_load(compiler, source);
        if (predicate)
            values.items[i] =
                make_select(builder, predicate, values.items[i], make_integer(builder, 0));
    }
    begin_writing(compiler, to.allocation);
    for (int i = 0; i < count; i++)
        emit_write(compiler, access_nth(compiler, to, i, call->span),
                   (Instruction){.opcode = OPCODE_COPY_AHEAD, .operands = {values.items[i]}});
}

Pointer pointer_argument(Compiler *compiler, const Expr *call, size_t index) {
    const Pointer pointer = compile_pointer(compiler, argument_of(call, index));
    if (!dtype_is_number(pointer.element))
        refuse_call(compiler, call);
    return pointer_after(compiler, pointer, compile_scalar(compiler, argument_of(call, index + 1)));
}

// TVM counts bytes, and tilelang elements.
static Components compile_copy_ahead(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    lane_of_thread(compiler, call);
    if (row->arguments > 3) {
        const Pointer to = pointer_argument(compiler, call, 1);
        const Pointer from = pointer_argument(compiler, call, 3);
        copy_ahead(compiler, call, to, from, compile_constant(compiler, argument_of(call, 5)), 6);
        return NO_COMPONENTS;
    }
    const Pointer to = compile_pointer(compiler, argument_of(call, 0));
    const Pointer from = compile_pointer(compiler, argument_of(call, 1));
    const int64_t count = compile_constant(compiler, argument_of(call, 2));
    copy_ahead(compiler, call, to, from, checked_mul(count, dtype_bytes(from.element)), 3);
    return NO_COMPONENTS;
}

static Components compile_group_call(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    Instruction *pending =
        row->arguments
            ? make_integer(&compiler->builder, compile_constant(compiler, argument_of(call, 0)))
            : NULL;
    emit_effect(&compiler->builder,
                (Instruction){.opcode = (Opcode)row->detail, .operands = {pending}});
    return NO_COMPONENTS;
}

static const Intrinsic ROWS[] = {
    {"cuda.__activemask", compile_vote, 0, VOTE_ACTIVE},
    {"cuda.__shfl_down_sync", compile_shuffle, 4, SHUFFLE_DOWN},
    {"cuda.__shfl_sync", compile_shuffle, 4, SHUFFLE_FROM},
    {"cuda.__shfl_up_sync", compile_shuffle, 4, SHUFFLE_UP},
    {"cuda.__shfl_xor_sync", compile_shuffle, 4, SHUFFLE_XOR},
    {"cuda.any_sync", compile_vote, 2, VOTE_ANY},
    {"cuda.ballot_sync", compile_vote, 2, VOTE_BALLOT},
    {"cuda.cta_sync", compile_barrier, 0, 0},
    {"cuda.thread_rank", compile_thread_rank, 0, 0},
    {"cuda.warp_sync", compile_barrier, 0, 0},
    {"metal.simd_shuffle", compile_shuffle, 2, SHUFFLE_FROM},
    {"metal.simd_shuffle_down", compile_shuffle, 2, SHUFFLE_DOWN},
    {"metal.simd_shuffle_up", compile_shuffle, 2, SHUFFLE_UP},
    {"ptx.cp_async.commit_group", compile_group_call, 0, OPCODE_COMMIT},
    {"ptx.cp_async.wait_group", compile_group_call, 1, OPCODE_AWAIT},
    {"ptx_commit_group", compile_group_call, 0, OPCODE_COMMIT},
    {"ptx_cp_async", compile_copy_ahead, 3, 0},
    {"ptx_wait_group", compile_group_call, 1, OPCODE_AWAIT},
    {"s_tir.cp_async_raw", compile_copy_ahead, 6, 0},
    {"tvm_storage_sync", compile_barrier, 1, 0},
    {"tvm_thread_allreduce", compile_allreduce, 0, 0},
    {"tvm_warp_activemask", compile_vote, 0, VOTE_ACTIVE},
    {"tvm_warp_shuffle", compile_shuffle, 4, SHUFFLE_FROM},
    {"tvm_warp_shuffle_down", compile_shuffle, 4, SHUFFLE_DOWN},
    {"tvm_warp_shuffle_up", compile_shuffle, 4, SHUFFLE_UP},
    {"tvm_warp_shuffle_xor", compile_shuffle, 4, SHUFFLE_XOR},
    {"webgpu.subgroup_shuffle", compile_shuffle, 2, SHUFFLE_FROM},
    {"webgpu.subgroup_shuffle_down", compile_shuffle, 2, SHUFFLE_DOWN},
    {"webgpu.subgroup_shuffle_up", compile_shuffle, 2, SHUFFLE_UP},
};

IntrinsicList warp_intrinsics(void) {
    return (IntrinsicList){ROWS, COUNT_OF(ROWS)};
}
