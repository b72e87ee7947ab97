// Kernels. The outermost binding of a block or thread axis begins one, and everything inside it
// runs in all the threads of every block. An axis is as long as its longest binding.
#include <inttypes.h>

#include "ir/visit.h"
#include "run/engine/compile/compiler.h"

enum { TILELANG_THREADS = 128 }; // of a kernel that does not say

// What a look through a kernel finds, before any of it is compiled.
typedef struct {
    Visitor visitor;
    Compiler *compiler;
    KernelLaunch *kernel;
    PointerMap threads; // the variables that tell one thread from another
    bool uses_thread, has_root, has_tile_sign, has_tile_call, has_warp_call, has_placeholder;
} KernelScan;

static void lengthen(KernelScan *scan, bool threads, int dimension, Instruction *extent) {
    Instruction **known = &scan->kernel->extents[threads][dimension];
    *known = *known ? make_index(&scan->compiler->builder, EXPR_MAX, *known, extent) : extent;
}

static Instruction *compile_extent(Compiler *compiler, const Expr *extent) {
    if (!is_known_here(compiler, extent))
        refuse_to_run(compiler, extent->span,
                      "cannot launch with this extent: it is not the same for the whole kernel");
    return compile_scalar(compiler, extent);
}

static ExprList extents_of(const Stmt *scope_ids) {
    const ExprList arguments = scope_ids->scope_ids.call->call.arguments;
    const bool given = arguments.count > 0 && arguments.items[0]->kind == EXPR_LIST;
    return given ? arguments.items[0]->items : (ExprList){0};
}

static void scan_scope_ids(KernelScan *scan, const Stmt *stmt) {
    ProgramBuilder *builder = &scan->compiler->builder;
    const ScopeId id = scope_id_of(stmt);
    const ExprList extents = extents_of(stmt);
    const bool of_blocks = id.part == A_BLOCK && id.whole == THE_GRID;
    if ((id.part < 0 && !of_blocks) || extents.count > THREAD_DIMENSIONS)
        refuse_call(scan->compiler, stmt->scope_ids.call);
    Instruction *threads = make_integer(builder, id.part);
    for (size_t i = 0; i < extents.count; i++) {
        Instruction *extent = compile_extent(scan->compiler, extents.items[i]);
        threads = make_product(builder, threads, extent);
        if (of_blocks)
            lengthen(scan, false, (int)i, extent);
    }
    scan->kernel->bound_axes = UINT8_MAX;
    if (!of_blocks)
        lengthen(scan, true, 0, id.whole == A_BLOCK ? threads : make_integer(builder, id.whole));
}

static void scan_block(KernelScan *scan, const Block *block) {
    if (text_is(block->name, "tilelang_root")) {
        scan->has_root = true;
        scan->kernel->bound_axes = UINT8_MAX;
    }
    for (size_t i = 0; i < block->allocated.count; i++)
        scan->has_tile_sign |= text_is(block->allocated.items[i]->scope, "local.fragment");
    if (!scan->kernel->reducers)
        scan->kernel->reducers = dict_get(block->annotations, TEXT("reducer_info_v2"));
    const Expr *threads = dict_get(block->annotations, TEXT("tl.launch_threads"));
    for (size_t i = 0;
         threads && threads->kind == EXPR_LIST && i < threads->items.count && i < THREAD_DIMENSIONS;
         i++)
        lengthen(scan, true, (int)i, compile_extent(scan->compiler, threads->items.items[i]));
}

// An extent may use a binding that a pass has put inside the kernel.
static bool scan_statement(Visitor *visitor, const Stmt *stmt) {
    KernelScan *scan = (KernelScan *)visitor;
    Compiler *compiler = scan->compiler;
    ThreadBinding binding;
    const bool is_binding = stmt_thread_binding(stmt, &binding);
    if (is_binding && binding.axis.kind == THREAD_AXIS_THREAD && !expr_is_int(binding.extent, 1))
        pointer_map_put(compiler->arena, &scan->threads, binding.var, stmt);
    if (binds_thread_placeholder(stmt)) {
        scan->has_placeholder = true;
        pointer_map_put(compiler->arena, &scan->threads, stmt->bind.var, stmt);
    }
    if (is_binding && thread_axis_is_launched(binding.axis))
        lengthen(scan, binding.axis.kind == THREAD_AXIS_THREAD, binding.axis.dimension,
                 compile_extent(compiler, binding.extent));
    else if (stmt->kind == STMT_SCOPE_IDS)
        scan_scope_ids(scan, stmt);
    else if (stmt->kind == STMT_BLOCK)
        scan_block(scan, stmt->block);
    else if (stmt->kind == STMT_FOR)
        scan->has_tile_sign |= stmt->loop.kind == LOOP_PARALLEL;
    else if (stmt->kind == STMT_BIND && dtype_is_number(stmt->bind.value->dtype) &&
             !stmt->bind.value->uses_buffer && !stmt->bind.value->has_effect &&
             is_known_here(compiler, stmt->bind.value))
        bind_value(compiler, stmt->bind.var, stmt->bind.value);
    return true;
}

static bool scan_expression(Visitor *visitor, const Expr *expr) {
    KernelScan *scan = (KernelScan *)visitor;
    scan->uses_thread |= expr->kind == EXPR_VAR && pointer_map_get(&scan->threads, expr->var);
    scan->has_tile_call |= expr_calls(expr, OP_REGION);
    scan->has_warp_call |= expr->kind == EXPR_CALL && call_team(expr) == TEAM_WARP;
    return true;
}

// A schedule that leaves threadIdx.x to its warp-wide calls binds only the other dimensions.
static void scan_kernel(Compiler *compiler, KernelLaunch *kernel, StmtList body) {
    ProgramBuilder *builder = &compiler->builder;
    const size_t mark = compiler->changes.count;
    KernelScan scan = {
        {.expr = scan_expression, .stmt = scan_statement}, compiler, kernel, .has_root = false};
    visit_body(&scan.visitor, body);
    forget_names(compiler, mark);
    kernel->is_as_written = scan.has_root && !tiles_are_dealt_out(compiler->call->function);
    kernel->has_tiles = scan.has_tile_call || (kernel->is_as_written && scan.has_tile_sign);
    kernel->runs_once = kernel->has_tiles && !scan.uses_thread && !scan.has_warp_call;
    if (scan.has_placeholder && !kernel->extents[1][0])
        kernel->extents[1][0] = make_integer(builder, TILELANG_THREADS);
    if (scan.has_warp_call && !kernel->extents[1][0])
        kernel->extents[1][0] = make_integer(builder, WARP_SIZE);
    for (int dimension = 0; dimension < THREAD_DIMENSIONS; dimension++) {
        for (int threads = 0; threads < 2; threads++) {
            Instruction **extent = &kernel->extents[threads][dimension];
            *extent =
                *extent ? make_index_by(builder, EXPR_MAX, *extent, 0) : make_integer(builder, 1);
            builder->program->steering |= (*extent)->inputs;
        }
        kernel->bound[dimension] = kernel->extents[1][dimension];
    }
}

void split_number(Compiler *compiler, Instruction *number, const GridAxis *axes, size_t count,
                  Instruction **values) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *rest = number;
    for (size_t i = count; i-- > 0;) {
        values[i] = take_digit(builder, &rest, axes[i].extent);
        if (axes[i].extent->high <= 1)
            values[i] = make_integer(builder, 0);
        else
            values[i] = make_pure(builder, (Instruction){.opcode = OPCODE_COPY,
                                                         .thread_axes = axes[i].thread_axes,
                                                         .operands = {values[i]}});
        require_addends(builder, axes[i].extent, number);
        if (axes[i].min)
            require_addends(builder, axes[i].min, number);
    }
}

static void list_axes(const KernelLaunch *kernel, bool threads, GridAxis *axes) {
    for (int dimension = 0; dimension < THREAD_DIMENSIONS; dimension++) {
        const ThreadAxis axis = {threads ? THREAD_AXIS_THREAD : THREAD_AXIS_BLOCK, dimension};
        axes[THREAD_DIMENSIONS - 1 - dimension] =
            (GridAxis){thread_axis_tag(axis), NULL, kernel->extents[threads][dimension],
                       (uint8_t)(threads << dimension)};
    }
}

static Instruction *count_threads(ProgramBuilder *builder, const KernelLaunch *kernel) {
    Instruction *const *extents = kernel->extents[1];
    return make_product(builder, make_product(builder, extents[0], extents[1]), extents[2]);
}

static Fork open_threads(Compiler *compiler, KernelLaunch *kernel, Grid *grid, Span span) {
    ProgramBuilder *builder = &compiler->builder;
    Instruction *count = count_threads(builder, kernel);
    kernel->lane = open_body(builder, (Instruction){.opcode = OPCODE_THREADS,
                                                    .site = site_at(compiler, span, (Text){0}),
                                                    .operands = {count}});
    grid->thread_axes = THREAD_DIMENSIONS;
    list_axes(kernel, true, grid->threads);
    Fork fork = fork_begin(compiler, FORK_THREADS, kernel->lane);
    fork.axis_count = THREAD_DIMENSIONS;
    split_number(compiler, kernel->lane, grid->threads, THREAD_DIMENSIONS, fork.axes);
    return fork;
}

void compile_kernel(Compiler *compiler, StmtList body) {
    ProgramBuilder *builder = &compiler->builder;
    const Span span = body.items[0]->span;
    KernelLaunch kernel = {0};
    scan_kernel(compiler, &kernel, body);
    compiler->hand_written |= !compiler->call->function->s_tir;
    Grid *grid = ARENA_NEW(compiler->arena, Grid);
    grid->is_kernel = true;
    grid->part_axes = THREAD_DIMENSIONS;
    list_axes(&kernel, false, grid->parts);
    if (kernel.runs_once && count_threads(builder, &kernel)->low > 0)
        grid->idle_threads = count_threads(builder, &kernel)->low - 1;

    const Fork threads = kernel.runs_once ? (Fork){0} : open_threads(compiler, &kernel, grid, span);
    Fork blocks = open_parts(compiler, grid, span);
    blocks.level = kernel.runs_once ? blocks.level : threads.level;
    kernel.part = blocks.owner;
    for (int dimension = 0; dimension < THREAD_DIMENSIONS; dimension++) {
        kernel.ids[0][dimension] = blocks.axes[THREAD_DIMENSIONS - 1 - dimension];
        kernel.ids[1][dimension] = threads.axes[THREAD_DIMENSIONS - 1 - dimension];
    }
    compiler->kernel = &kernel;
    open_body(builder, (Instruction){.opcode = OPCODE_CALL});
    compile_body(compiler, body);
    close_body(builder);
    compiler->kernel = NULL;
    close_parts(compiler, blocks);
    if (!kernel.runs_once) {
        close_body(builder);
        fork_end(compiler, threads);
    }
}

Instruction *thread_index(Compiler *compiler, int dimension) {
    const KernelLaunch *kernel = compiler->kernel;
    return kernel->runs_once ? make_integer(&compiler->builder, 0) : kernel->ids[1][dimension];
}

void compile_thread_binding(Compiler *compiler, const Stmt *stmt, const ThreadBinding *binding) {
    ProgramBuilder *builder = &compiler->builder;
    KernelLaunch *kernel = compiler->kernel;
    const bool threads = binding->axis.kind == THREAD_AXIS_THREAD;
    const int dimension = binding->axis.dimension;
    Instruction *id = threads ? thread_index(compiler, dimension) : kernel->ids[0][dimension];
    Instruction *extent =
        make_index_by(builder, EXPR_MAX, compile_scalar(compiler, binding->extent), 0);
    Instruction *inside = NULL;
    if (extent != kernel->extents[threads][dimension])
        inside = make_both(builder, NULL, make_index(builder, EXPR_LT, id, extent));
    if (binding->min)
        id = make_sum(builder, id, compile_scalar(compiler, binding->min), 1);

    // A variable of T.env_thread keeps its value after the launch, as other launches share it.
    bind_scalar(compiler, binding->var, id);
    Instruction *const bound = kernel->bound[dimension];
    const uint8_t bound_axes = kernel->bound_axes;
    kernel->bound[dimension] = threads ? extent : bound;
    kernel->bound_axes |= (uint8_t)(threads << dimension);
    begin_branch(compiler, inside, stmt->span);
    compile_body(compiler, binding->body);
    end_branch(compiler, inside);
    kernel->bound[dimension] = bound;
    kernel->bound_axes = bound_axes;
}

void compile_scope_ids(Compiler *compiler, const Stmt *stmt) {
    ProgramBuilder *builder = &compiler->builder;
    const KernelLaunch *kernel = compiler->kernel;
    const ScopeId id = scope_id_of(stmt);
    const ExprList extents = extents_of(stmt);
    const VarList vars = stmt->scope_ids.vars;
    if (kernel->runs_once || vars.count > THREAD_DIMENSIONS ||
        (id.part < 0 && id.whole != THE_GRID))
        refuse_call(compiler, stmt->scope_ids.call);
    Instruction *number = kernel->lane;
    if (id.whole > 0)
        number = make_index_by(builder, EXPR_FLOOR_MOD, number, id.whole);
    number = id.part > 0 ? make_index_by(builder, EXPR_FLOOR_DIV, number, id.part) : number;
    for (size_t i = 0; i < vars.count; i++) {
        Instruction *value = id.part > 0 ? number : kernel->ids[0][i];
        if (id.part > 0 && i + 1 < vars.count && i < extents.count)
            value = take_digit(builder, &number, compile_scalar(compiler, extents.items[i]));
        bind_scalar(compiler, vars.items[i], value);
    }
}

Instruction *writer_of_unbound(Compiler *compiler, const Allocation *allocation) {
    ProgramBuilder *builder = &compiler->builder;
    const KernelLaunch *kernel = compiler->kernel;
    if (!kernel || kernel->has_tiles || !builder->program->implied_barriers ||
        !team_contains(scope_team(allocation->scope), TEAM_BLOCK))
        return NULL;
    Instruction *is_first = NULL;
    for (int dimension = 0; dimension < THREAD_DIMENSIONS; dimension++)
        if (!(kernel->bound_axes >> dimension & 1))
            is_first = make_both(builder, is_first, make_not(builder, kernel->ids[1][dimension]));
    return is_first;
}

Instruction *begin_once(Compiler *compiler, Span span) {
    if (!compiler->kernel || !compiler->kernel->has_tiles || compiler->kernel->runs_once)
        return NULL;
    emit_barrier(compiler, OPCODE_BARRIER, (Span){0}, (Text){0});
    Instruction *elected = emit_effect(
        &compiler->builder, (Instruction){.opcode = OPCODE_ELECT, .varying = true, .high = 1});
    begin_branch(compiler, elected, span);
    compiler->kernel->elections++;
    return elected;
}

void end_once(Compiler *compiler, const Instruction *elected) {
    end_branch(compiler, elected);
    if (!elected)
        return;
    compiler->kernel->elections--;
    emit_barrier(compiler, OPCODE_BARRIER, (Span){0}, (Text){0});
}

typedef struct {
    Visitor visitor;
    bool is_shared;
} SharingScan;

static bool note_shared_store(Visitor *visitor, const Stmt *stmt) {
    ((SharingScan *)visitor)->is_shared |=
        stmt->kind == STMT_STORE && !text_is(stmt->store.target->access.buffer->scope, "local");
    return true;
}

static bool note_shared_use(Visitor *visitor, const Expr *expr) {
    ((SharingScan *)visitor)->is_shared |=
        (expr->kind == EXPR_CALL && expr->has_effect) ||
        (expr->kind == EXPR_LOAD && text_is(expr->access.buffer->scope, "local.fragment"));
    return true;
}

bool loop_is_for_block(const Stmt *loop) {
    if (loop->kind != STMT_FOR || loop->loop.kind != LOOP_PARALLEL)
        return false;
    SharingScan scan = {{.expr = note_shared_use, .stmt = note_shared_store}, false};
    visit_stmt(&scan.visitor, loop);
    return scan.is_shared;
}

bool call_is_for_block(const Expr *call) {
    bool takes_tile = false;
    for (size_t i = 0; i < call->call.arguments.count; i++) {
        const Expr *argument = call_argument(call, i);
        if (!expr_calls(argument, OP_REGION))
            continue;
        if (scope_team(call_argument(argument, 0)->access.buffer->scope) == TEAM_THREAD)
            return false;
        takes_tile = true;
    }
    return takes_tile;
}

Instruction *lane_of_thread(Compiler *compiler, const Expr *call) {
    if (!compiler->kernel || compiler->kernel->runs_once)
        refuse_to_run(compiler, call->span, "cannot execute 'T.%s' where no threads are launched",
                      call->call.op->name);
    return compiler->kernel->lane;
}

ThreadGroup thread_group(Compiler *compiler, uint8_t axes) {
    ProgramBuilder *builder = &compiler->builder;
    const KernelLaunch *kernel = compiler->kernel;
    ThreadGroup group = {axes, make_integer(builder, 0), make_integer(builder, 1)};
    for (int dimension = 0; dimension < THREAD_DIMENSIONS; dimension++) {
        if (!(axes >> dimension & 1))
            continue;
        group.rank = make_sum(builder, group.rank,
                              make_product(builder, kernel->ids[1][dimension], group.size), 1);
        group.size = make_product(builder, group.size, kernel->bound[dimension]);
    }
    return group;
}

Instruction *group_member(Compiler *compiler, const ThreadGroup *group, Instruction *rank) {
    ProgramBuilder *builder = &compiler->builder;
    const KernelLaunch *kernel = compiler->kernel;
    Instruction *lane = make_integer(builder, 0), *stride = make_integer(builder, 1);
    for (int dimension = 0; dimension < THREAD_DIMENSIONS; dimension++) {
        Instruction *id = kernel->ids[1][dimension];
        if (group->axes >> dimension & 1)
            id = take_digit(builder, &rank, kernel->bound[dimension]);
        lane = make_sum(builder, lane, make_product(builder, id, stride), 1);
        stride = make_product(builder, stride, kernel->extents[1][dimension]);
    }
    return lane;
}
