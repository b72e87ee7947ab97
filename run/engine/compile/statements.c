// Statements, and blocks with their reductions.
#include "ir/visit.h"
#include "run/engine/compile/compiler.h"

void begin_branch(Compiler *compiler, Instruction *condition, Span span) {
    if (condition)
        open_body(&compiler->builder, (Instruction){.opcode = OPCODE_BRANCH,
                                                    .site = site_at(compiler, span, (Text){0}),
                                                    .operands = {condition}});
}

void end_branch(Compiler *compiler, const Instruction *condition) {
    if (condition)
        close_body(&compiler->builder);
}

static void compile_if(Compiler *compiler, const Stmt *stmt) {
    Instruction *condition = compile_scalar(compiler, stmt->branch.condition);
    if (is_constant(condition)) {
        compile_body(compiler, condition->low ? stmt->branch.then_body : stmt->branch.else_body);
        require_known_calls(compiler,
                            condition->low ? stmt->branch.else_body : stmt->branch.then_body);
        return;
    }
    begin_branch(compiler, condition, stmt->branch.condition->span);
    compile_body(compiler, stmt->branch.then_body);
    open_second_body(&compiler->builder);
    compile_body(compiler, stmt->branch.else_body);
    end_branch(compiler, condition);
}

void compile_assertion(Compiler *compiler, const Expr *condition, Text message, Span span) {
    Instruction *holds = compile_scalar(compiler, condition);
    if (holds->low > 0)
        return;
    compiler->orderings++;
    emit_effect(&compiler->builder, (Instruction){.opcode = OPCODE_ASSERT,
                                                  .site = site_at(compiler, span, message),
                                                  .operands = {holds}});
}

// Passes drop guards on the strength of it, so inputs that break it prove nothing. TVM's
// assumptions about the padding of a parameter are left out: no made-up array would meet them.
void compile_assumption(Compiler *compiler, const Expr *condition) {
    if (!condition->has_effect && (!condition->uses_buffer || compiler->kernel))
        compile_assertion(compiler, condition, TEXT("the kernel assumes this"), condition->span);
}

static void compile_assert(Compiler *compiler, const Stmt *stmt) {
    const ExprList parts = stmt->assertion.message->items.items[1]->items;
    Text message = {0};
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i]->kind == EXPR_STRING)
            message = arena_format(compiler->arena, "%.*s%.*s", TEXT_ARGS(message),
                                   TEXT_ARGS(parts.items[i]->string));
    compile_assertion(compiler, stmt->assertion.condition, message, stmt->span);
}

// Any other attribute is a hint.
static void compile_attr(Compiler *compiler, const Stmt *stmt) {
    const Expr *const reducer = compiler->reducer;
    const Text key = stmt->attr.key;
    if (text_is(key, "reduce_scope"))
        compiler->reducer = stmt->attr.node;
    if (text_is(key, "async_wait_inflight_count"))
        emit_effect(&compiler->builder,
                    (Instruction){.opcode = OPCODE_AWAIT,
                                  .operands = {compile_scalar(compiler, stmt->attr.value)}});
    compile_body(compiler, stmt->attr.body);
    if (text_is(key, "async_commit_queue_scope"))
        emit_effect(&compiler->builder, (Instruction){.opcode = OPCODE_COMMIT});
    compiler->reducer = reducer;
}

// What a block's axes say of its reduction.
typedef struct {
    Instruction *is_first; // NULL for always
    uint8_t thread_axes;   // that it runs across
} BlockReduction;

static BlockReduction bind_axes(Compiler *compiler, const Block *block) {
    ProgramBuilder *builder = &compiler->builder;
    BlockReduction reduction = {0};
    for (size_t i = 0; i < block->axis_count; i++) {
        const BlockAxis *axis = &block->axes[i];
        if (!axis->value)
            refuse_to_run(compiler, axis->var->span, "'%.*s' has no value here",
                          TEXT_ARGS(axis->var->name));
        Instruction *value = compile_scalar(compiler, axis->value);
        bind_scalar(compiler, axis->var, value);
        if (axis->kind != AXIS_REDUCE || block->init.count == 0)
            continue;
        reduction.thread_axes |= value->thread_axes;
        reduction.is_first =
            make_both(builder, reduction.is_first,
                      make_index(builder, EXPR_EQ, value, compile_scalar(compiler, axis->min)));
    }
    return reduction;
}

static void compile_init_and_body(Compiler *compiler, const Block *block, Instruction *is_first,
                                  Span span) {
    if (block->init.count > 0) {
        begin_branch(compiler, is_first, span);
        compile_body(compiler, block->init);
        end_branch(compiler, is_first);
    }
    compile_body(compiler, block->body);
}

static void find_targets(Compiler *compiler, StmtList init, bool nested) {
    for (size_t i = 0; i < init.count; i++) {
        const Stmt *stmt = init.items[i];
        const Bodies bodies = stmt_bodies(stmt);
        for (size_t k = 0; k < bodies.count; k++)
            find_targets(compiler, bodies.items[k], true);
        const Buffer *target = stmt->kind == STMT_STORE ? stmt->store.target->access.buffer : NULL;
        if (!target || scope_team(target->scope) != TEAM_THREAD)
            continue;
        if (nested)
            refuse_to_run(compiler, stmt->span,
                          "cannot execute a reduction across threads into a whole tile of '%.*s', "
                          "of which each thread has its own",
                          TEXT_ARGS(target->name));
        Allocation *allocation =
            allocation_here(compiler, view_of(compiler, target, stmt->span)->data.allocation);
        VECTOR_PUSH(compiler->arena, &compiler->reduced, allocation);
    }
}

// The threads of a group add their terms in turn, whatever the reducer is.
static void compile_across_threads(Compiler *compiler, const Stmt *stmt, BlockReduction reduction,
                                   Instruction *predicate) {
    ProgramBuilder *builder = &compiler->builder;
    const Block *block = stmt->block;
    const ThreadGroup group = thread_group(compiler, reduction.thread_axes);
    compiler->reduced.count = 0;
    find_targets(compiler, block->init, false);
    compiler->leader = group_member(compiler, &group, make_integer(builder, 0));
    begin_branch(compiler, predicate, stmt->span);
    open_body(builder, (Instruction){.opcode = OPCODE_TURNS, .operands = {group.rank}});
    emit_barrier(compiler, OPCODE_BARRIER, (Span){0}, (Text){0});
    compile_init_and_body(compiler, block, reduction.is_first, stmt->span);
    close_body(builder);
    end_branch(compiler, predicate);
    emit_barrier(compiler, OPCODE_BARRIER, (Span){0}, (Text){0});
    for (size_t i = 0; i < block->init.count; i++)
        if (block->init.items[i]->kind == STMT_STORE)
            spread_reduced(compiler, block->init.items[i]->store.target);
    compiler->leader = NULL;
}

static void note_safe_values(Compiler *compiler, const Block *block) {
    const Expr *dict = dict_get(block->annotations, TEXT("safe_value_map"));
    for (size_t i = 0; dict && dict->kind == EXPR_DICT && i < dict->items.count; i++) {
        const Expr *entry = dict->items.items[i];
        bind_in_scope(compiler, compile_pointer(compiler, entry->entry.key).allocation,
                      entry->entry.value);
    }
}

// What a block says that it reads and writes is not evaluated: after some passes it is stale.
static void compile_block(Compiler *compiler, const Stmt *stmt) {
    const Block *block = stmt->block;
    const size_t mark = compiler->changes.count;
    const bool guards_axes = block->predicate && !predicate_uses_axes(block);
    compiler->has_block = true;
    if (guards_axes)
        compiler->guard = compile_number(compiler, block->predicate);
    const BlockReduction reduction = bind_axes(compiler, block);
    if (block->predicate && !guards_axes)
        compiler->guard = compile_number(compiler, block->predicate);
    for (size_t i = 0; i < block->allocated.count; i++)
        compile_buffer(compiler, block->allocated.items[i], true);
    for (size_t i = 0; i < block->matched.count; i++)
        compile_buffer(compiler, block->matched.items[i], true);
    note_safe_values(compiler, block);
    Instruction *predicate = guard_of(compiler, 0, 1);
    compiler->guard = NO_COMPONENTS;

    if (reduction.thread_axes && !compiler->leader) {
        compile_across_threads(compiler, stmt, reduction, predicate);
    } else {
        begin_branch(compiler, predicate, block->predicate ? block->predicate->span : stmt->span);
        compile_init_and_body(compiler, block, reduction.is_first, stmt->span);
        end_branch(compiler, predicate);
    }
    forget_names(compiler, mark);
}

static void compile_evaluate(Compiler *compiler, const Expr *value) {
    if (value->kind == EXPR_CALL && value->has_effect)
        compile_call(compiler, value);
    else if (dtype_is_number(value->dtype) || value->has_effect)
        compile_number(compiler, value);
}

static void compile_binding_or_loop(Compiler *compiler, const Stmt *stmt) {
    ThreadBinding binding;
    if (!stmt_thread_binding(stmt, &binding) || binding.axis.kind == THREAD_AXIS_VIRTUAL)
        compile_loop(compiler, stmt);
    else if (!thread_axis_is_launched(binding.axis))
        refuse_to_run(compiler, stmt->span,
                      "cannot execute the launch of '%.*s': its axis is not known",
                      TEXT_ARGS(binding.var->name));
    else if (compiler->kernel)
        compile_thread_binding(compiler, stmt, &binding);
    else
        compile_kernel(compiler, (StmtList){&stmt, 1});
}

static void compile_statement(Compiler *compiler, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_EVALUATE:
        compile_evaluate(compiler, stmt->value);
        break;
    case STMT_RETURN:
        compile_return(compiler, stmt->value);
        break;
    case STMT_STORE:
        compile_store(compiler, stmt->store.target, stmt->store.value);
        break;
    case STMT_BIND:
        bind_value(compiler, stmt->bind.var, stmt->bind.value);
        break;
    case STMT_BUFFER:
        compile_buffer(compiler, stmt->definition.buffer, false);
        break;
    case STMT_ASSERT:
        compile_assert(compiler, stmt);
        break;
    case STMT_IF:
        compile_if(compiler, stmt);
        break;
    case STMT_WHILE:
        compile_while(compiler, stmt);
        break;
    case STMT_FOR:
    case STMT_LAUNCH:
        compile_binding_or_loop(compiler, stmt);
        break;
    case STMT_SCOPE_IDS:
        compile_scope_ids(compiler, stmt);
        break;
    case STMT_ATTR:
        compile_attr(compiler, stmt);
        break;
    case STMT_WITH:
        if (stmt->with.call->kind != EXPR_CALL ||
            strcmp(stmt->with.call->call.op->name, "hint") != 0)
            refuse_call(compiler, stmt->with.call);
        compile_body(compiler, stmt->with.body);
        break;
    case STMT_BLOCK:
        compile_block(compiler, stmt);
        break;
    case STMT_KIND_COUNT:
        break;
    }
}

// The first scope id, or the like in tilelang, launches what is left of its body.
void compile_body(Compiler *compiler, StmtList body) {
    const size_t mark = compiler->changes.count;
    for (size_t i = 0; i < body.count; i++) {
        if (!compiler->kernel &&
            (body.items[i]->kind == STMT_SCOPE_IDS || binds_thread_placeholder(body.items[i]))) {
            compile_kernel(compiler, (StmtList){body.items + i, body.count - i});
            break;
        }
        compile_statement(compiler, body.items[i]);
    }
    forget_names(compiler, mark);
}
