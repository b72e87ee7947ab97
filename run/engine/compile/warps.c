// Calls that threads make together: barriers, shuffles, votes and reductions.
#include "run/engine/compile/intrinsics.h"

void emit_barrier(Compiler *compiler, Opcode opcode, Span span, Text call) {
    if (!compiler->kernel || compiler->kernel->runs_once)
        return;
    const Site *site = span.end > span.start ? site_at(compiler, span, call) : NULL;
    emit_effect(&compiler->builder, (Instruction){.opcode = opcode, .site = site});
}

Instruction *emit_shuffle(Compiler *compiler, Instruction *value, Instruction *lane, Span span) {
    return emit_effect(&compiler->builder, (Instruction){.opcode = OPCODE_SHUFFLE,
                                                         .varying = true,
                                                         .site = site_at(compiler, span, (Text){0}),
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
                          call_argument(call, 2)->kind == EXPR_INT &&
                          call_argument(call, 2)->integer > 0;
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
    const Components value = compile_number(compiler, call_argument(call, at));
    Instruction *operand = compile_scalar(compiler, call_argument(call, at + 1));
    Instruction *width =
        at ? compile_scalar(compiler, call_argument(call, 3)) : make_integer(builder, WARP_SIZE);
    Instruction *source = shuffle_source(builder, (ShuffleKind)row->detail, lane, operand, width);
    const Components result = components_new(compiler, value.dtype);
    for (int i = 0; i < value.dtype.lanes; i++)
        result.items[i] = emit_shuffle(compiler, value.items[i], source, call->span);
    return result;
}

typedef enum { VOTE_ACTIVE, VOTE_BALLOT, VOTE_ANY, VOTE_ALL } VoteKind;

// The predicate is the last argument, after a mask if there is one. All hold if none does not.
static Components compile_vote(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    ProgramBuilder *builder = &compiler->builder;
    const ExprKind test = row->detail == VOTE_ALL ? EXPR_EQ : EXPR_NE;
    lane_of_thread(compiler, call);
    Instruction *holds = make_integer(builder, 1);
    if (row->arguments > 0)
        holds = make_index_by(builder, test,
                              compile_scalar(compiler, call_argument(call, row->arguments - 1)), 0);
    Instruction *bits =
        emit_effect(builder, (Instruction){.opcode = OPCODE_BALLOT,
                                           .varying = true,
                                           .site = site_at(compiler, call->span, (Text){0}),
                                           .high = UINT32_MAX,
                                           .operands = {holds}});
    if (row->arguments > 1)
        bits = make_index(builder, EXPR_BIT_AND, bits,
                          compile_scalar(compiler, call_argument(call, 0)));
    if (row->detail == VOTE_ANY || row->detail == VOTE_ALL)
        return components_of(compiler, INT32_DTYPE, make_index_by(builder, test, bits, 0));
    return components_of(compiler, UINT32_DTYPE, bits);
}

static Components compile_warp_reduce(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *lane = lane_of_thread(compiler, call);
    const Components operand = compile_number(compiler, call_argument(call, 0));
    const Components result = components_new(compiler, operand.dtype);
    for (int i = 0; i < operand.dtype.lanes; i++) {
        Instruction *value = operand.items[i];
        for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
            Instruction *partner = make_index_by(builder, EXPR_BIT_XOR, lane, distance);
            value = make_binary(builder, (ExprKind)row->detail, dtype_element(operand.dtype), value,
                                emit_shuffle(compiler, value, partner, call->span), NULL);
        }
        result.items[i] = value;
    }
    return result;
}

static Components compile_thread_rank(Compiler *compiler, const Expr *call, const Intrinsic *row) {
    (void)row;
    return components_of(compiler, INT32_DTYPE, lane_of_thread(compiler, call));
}

Components shuffle_all(Compiler *compiler, Components value, Instruction *lane, Span span) {
    const Components result = components_new(compiler, value.dtype);
    for (int i = 0; i < value.dtype.lanes; i++)
        result.items[i] = emit_shuffle(compiler, value.items[i], lane, span);
    return result;
}

// Replaces `values` with what the reducer makes of them and `others`, where `wanted`.
static void combine(Compiler *compiler, Components *values, const Components *others, size_t count,
                    Instruction *wanted) {
    const Expr *lambda = call_argument(compiler->reducer, 0), *body = lambda->lambda.body;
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
    const Expr *lambda = call_argument(reducer, 0), *identity = call_argument(reducer, 1);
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
            compile_number(compiler, call_argument(compiler->reducer, 1)->items.items[i]);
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

static const Intrinsic ROWS[] = {
    {"activemask", compile_vote, 0, VOTE_ACTIVE},
    {"all_sync", compile_vote, 2, VOTE_ALL},
    {"any_sync", compile_vote, 2, VOTE_ANY},
    {"ballot", compile_vote, 1, VOTE_BALLOT},
    {"ballot_sync", compile_vote, 2, VOTE_BALLOT},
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
    {"shfl_down_sync", compile_shuffle, 4, SHUFFLE_DOWN},
    {"shfl_sync", compile_shuffle, 4, SHUFFLE_FROM},
    {"shfl_up_sync", compile_shuffle, 4, SHUFFLE_UP},
    {"shfl_xor_sync", compile_shuffle, 4, SHUFFLE_XOR},
    {"sync_warp", compile_barrier, 0, 0},
    {"tvm_storage_sync", compile_barrier, 1, 0},
    {"tvm_thread_allreduce", compile_allreduce, 0, 0},
    {"tvm_warp_activemask", compile_vote, 0, VOTE_ACTIVE},
    {"tvm_warp_shuffle", compile_shuffle, 4, SHUFFLE_FROM},
    {"tvm_warp_shuffle_down", compile_shuffle, 4, SHUFFLE_DOWN},
    {"tvm_warp_shuffle_up", compile_shuffle, 4, SHUFFLE_UP},
    {"tvm_warp_shuffle_xor", compile_shuffle, 4, SHUFFLE_XOR},
    {"warp_reduce_bitand", compile_warp_reduce, 1, EXPR_BIT_AND},
    {"warp_reduce_bitor", compile_warp_reduce, 1, EXPR_BIT_OR},
    {"warp_reduce_max", compile_warp_reduce, 1, EXPR_MAX},
    {"warp_reduce_min", compile_warp_reduce, 1, EXPR_MIN},
    {"warp_reduce_sum", compile_warp_reduce, 1, EXPR_ADD},
    {"webgpu.subgroup_shuffle", compile_shuffle, 2, SHUFFLE_FROM},
    {"webgpu.subgroup_shuffle_down", compile_shuffle, 2, SHUFFLE_DOWN},
    {"webgpu.subgroup_shuffle_up", compile_shuffle, 2, SHUFFLE_UP},
};

IntrinsicList warp_intrinsics(void) {
    return (IntrinsicList){ROWS, COUNT_OF(ROWS)};
}
