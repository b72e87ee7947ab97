#include "lower/gpu/allocations.h"

#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/uses.h"
#include "lower/passes.h"

typedef struct {
    Context *context;
    Facts *facts;
    bool s_tir;
    MovableBuffers found;
    PointerMap latest;   // Buffer to its latest MovableBuffer
    PointerMap *origins; // Var to VarOrigin
    Rewriter resolver;
    const Nesting *scope;
} AllocationFinder;

static void add_allocation(AllocationFinder *finder, MovableBuffer fields) {
    Arena *arena = &finder->context->arena;
    MovableBuffer *allocation = arena_copy(arena, &fields, sizeof fields);
    VECTOR_PUSH(arena, &finder->found.allocations, allocation);
    pointer_map_put(arena, &finder->latest, fields.footprint.buffer, allocation);
}

static void define_buffer(AllocationFinder *finder, const Buffer *buffer, const Stmt *definition) {
    Context *context = finder->context;
    const bool is_plain = buffer->strides.count == 0 && expr_is_int(buffer->elem_offset, 0) &&
                          (!buffer->layout || buffer->default_layout) && !buffer->broadcasts &&
                          !buffer->axis_separators && buffer->allocated_addr.count == 0;
    add_allocation(finder,
                   (MovableBuffer){{context, finder->facts, finder->origins, .buffer = buffer},
                                   finder->scope,
                                   definition,
                                   .is_first = true,
                                   .is_pinned = !is_plain,
                                   .alignments = arena_zeroed(
                                       &context->arena, buffer->shape.count * sizeof(Alignment))});
}

// NULL if the buffer is not one that may move.
static MovableBuffer *allocation_used_here(AllocationFinder *finder, const Buffer *buffer,
                                           const Expr *use, bool is_load) {
    MovableBuffer *allocation = pointer_map_get(&finder->latest, buffer);
    if (!allocation)
        return NULL;
    const bool is_elsewhere = allocation->common &&
                              allocation->common->kernel != finder->scope->kernel &&
                              scope_team(buffer->scope) != TEAM_GRID;
    if (is_elsewhere && is_load && allocation->is_first && !allocation->common->kernel &&
        buffer_has_one_element(buffer)) {
        allocation->is_argument = allocation->is_pinned = true;
    } else if (is_elsewhere) {
        MovableBuffer next = *allocation;
        next.is_first = next.is_argument = false;
        next.starts_by_reading = allocation->is_argument;
        next.footprint.uses = (UseVector){0};
        next.common = NULL;
        next.first_use = NULL;
        add_allocation(finder, next);
        allocation = pointer_map_get(&finder->latest, buffer);
    }
    allocation->common =
        allocation->common ? common_scope(allocation->common, finder->scope) : finder->scope;
    if (!allocation->first_use)
        allocation->first_use = use;
    return allocation;
}

static BufferUse *add_use(AllocationFinder *finder, MovableBuffer *allocation, const Expr *access) {
    Arena *arena = &finder->context->arena;
    BufferUse *use = ARENA_NEW(arena, BufferUse);
    *use = (BufferUse){finder->scope, .access = rewrite_expr(&finder->resolver, access)};
    VECTOR_PUSH(arena, &allocation->footprint.uses, use);
    return use;
}

// Whoever gets the data of a match must learn its place in the parent from variables.
static bool follows_parent(const Buffer *match) {
    for (size_t i = 0; i < match->strides.count; i++)
        if (match->strides.items[i]->kind != EXPR_VAR &&
            !(i + 1 == match->strides.count && expr_is_int(match->strides.items[i], 1)))
            return false;
    return match->elem_offset->kind == EXPR_VAR;
}

static void note_use(void *state, MemoryUse use) {
    AllocationFinder *finder = state;
    const Buffer *named = expr_named_buffer(use.place);
    MovableBuffer *allocation =
        named ? allocation_used_here(finder, storage_of(named), use.place,
                                     !use.call && use.use == ARGUMENT_READ && !named->data)
              : NULL;
    if (!allocation)
        return;
    const bool is_element = use.place->kind == EXPR_LOAD && !use.place->access.predicate &&
                            (!use.call || expr_calls(use.call, OP_ALLREDUCE));
    BufferUse *noted = pointer_map_get(&finder->found.matches, named);
    if (noted)
        allocation->is_pinned |= use.place->kind == EXPR_DATA && !follows_parent(named);
    else if (is_element && named == allocation->footprint.buffer)
        noted = add_use(finder, allocation, use.place);
    else
        allocation->is_pinned = true;
    if (noted) {
        noted->is_chosen |= use.choice != NULL;
        noted->reads |= use.use != ARGUMENT_WRITTEN;
        noted->writes |= use.use != ARGUMENT_READ;
    }
    allocation->starts_by_reading |= allocation->first_use == use.place && use.use == ARGUMENT_READ;
}

static void note_match(AllocationFinder *finder, const Buffer *match) {
    const Buffer *parent = match->region->access.buffer;
    for (size_t i = 0; i < match->region->access.indices.count; i++)
        expr_for_each_use(match->region->access.indices.items[i], note_use, finder);
    MovableBuffer *allocation =
        allocation_used_here(finder, storage_of(parent), match->region, false);
    if (!allocation)
        return;
    BufferUse *use = parent == allocation->footprint.buffer
                         ? add_use(finder, allocation, match->region)
                         : pointer_map_get(&finder->found.matches, parent);
    pointer_map_put(&finder->context->arena, &finder->found.matches, match, use);
}

static const Expr *number_in(const Expr *row, size_t index) {
    const Expr *item = row->items.items[index];
    item = item->kind == EXPR_PLAIN ? item->operand : item;
    return item->kind == EXPR_INT && item->integer >= 0 && item->integer <= INT32_MAX ? item : NULL;
}

// A row is [position among the writes, axis, factor, offset].
static void note_alignments(AllocationFinder *finder, const Block *block) {
    const Expr *rows = dict_get(block->annotations, TEXT("buffer_dim_align"));
    for (size_t i = 0; rows && rows->kind == EXPR_LIST && i < rows->items.count; i++) {
        const Expr *row = rows->items.items[i];
        if (row->kind != EXPR_LIST || row->items.count != 4)
            continue;
        const Expr *position = number_in(row, 0), *axis = number_in(row, 1);
        const Expr *factor = number_in(row, 2), *offset = number_in(row, 3);
        if (!position || !axis || !factor || !offset ||
            (size_t)position->integer >= block->writes.count)
            continue;
        const Buffer *buffer = block->writes.items[position->integer]->access.buffer;
        MovableBuffer *allocation = pointer_map_get(&finder->latest, buffer);
        if (allocation && (size_t)axis->integer + 1 < buffer->shape.count)
            allocation->alignments[axis->integer] = (Alignment){factor->integer, offset->integer};
    }
}

static bool diverges(const AllocationFinder *finder, const Expr *expr) {
    const VarOrigin *origin =
        expr->kind == EXPR_VAR ? pointer_map_get(finder->origins, expr->var) : NULL;
    if (origin)
        return origin->diverges || team_spans_axis(TEAM_BLOCK, origin->axis);
    const ExprList operands = expr_operands(expr);
    for (size_t i = 0; i < operands.count; i++)
        if (diverges(finder, operands.items[i]))
            return true;
    return expr->has_effect ||
           (expr->kind == EXPR_LOAD && expr->access.buffer->origin != BUFFER_PARAMETER);
}

static void set_origin(AllocationFinder *finder, const Var *var, VarOrigin origin) {
    Arena *arena = &finder->context->arena;
    pointer_map_put(arena, finder->origins, var, arena_copy(arena, &origin, sizeof origin));
}

static void define_value(AllocationFinder *finder, const Var *var, const Expr *value) {
    value = rewrite_expr(&finder->resolver, value);
    if (value && dtype_is_index(value->dtype) && dtype_is_index(type_dtype(var->type)) &&
        is_copyable(value))
        rewriter_replace_var(&finder->resolver, var,
                             fold_cast(finder->context, var->type.dtype, value));
    else
        set_origin(
            finder, var,
            (VarOrigin){finder->scope->depth, .diverges = !value || diverges(finder, value)});
}

// They move, from wherever they are seen.
static void define_unknown(AllocationFinder *finder, VarList vars) {
    for (size_t i = 0; i < vars.count; i++)
        set_origin(finder, vars.items[i], (VarOrigin){SIZE_MAX, .diverges = true});
}

static Nesting *enter(AllocationFinder *finder, const Stmt *owner) {
    const Nesting *outer = finder->scope;
    Nesting *scope = ARENA_NEW(&finder->context->arena, Nesting);
    *scope = (Nesting){outer, outer->depth + 1, owner, outer->kernel, .diverges = outer->diverges};
    finder->scope = scope;
    return scope;
}

static void count_threads(AllocationFinder *finder, Nesting *scope, ThreadBinding binding) {
    Context *context = finder->context;
    const Stmt *stmt = scope->owner;
    const Var **thread = &finder->found.threads[thread_axis_number(binding.axis)];
    if (!*thread)
        *thread = var_new(context, binding.var->name, binding.var->type);
    scope->counter = *thread;
    scope->extent = rewrite_expr(&finder->resolver, thread_count(context, stmt));
    const Expr *value = fold_cast(context, binding.var->type.dtype, expr_var(context, *thread));
    if (stmt->kind == STMT_FOR && stmt->loop.step)
        value = fold_mul(context, value, rewrite_expr(&finder->resolver, stmt->loop.step));
    if (binding.min)
        value = fold_add(context, value, rewrite_expr(&finder->resolver, binding.min));
    rewriter_replace_var(&finder->resolver, binding.var, value);
    set_origin(finder, *thread, (VarOrigin){scope->depth, binding.axis, .is_regular = true});
}

static void count_iterations(AllocationFinder *finder, Nesting *scope) {
    const Stmt *stmt = scope->owner;
    ThreadBinding binding = {0};
    if (!stmt_thread_binding(stmt, &binding))
        binding = (ThreadBinding){.var = stmt->loop.var, stmt->loop.min, stmt->loop.extent};
    else if (!scope->kernel)
        scope->kernel = scope;
    if (thread_axis_is_launched(binding.axis)) {
        count_threads(finder, scope, binding);
        return;
    }
    scope->counter = binding.var;
    scope->min = binding.min ? rewrite_expr(&finder->resolver, binding.min)
                             : fold_constant(finder->context, binding.extent->dtype, 0);
    scope->extent = rewrite_expr(&finder->resolver, binding.extent);
    const bool has_step = stmt->kind == STMT_FOR && stmt->loop.step;
    scope->diverges |= diverges(finder, scope->min) || diverges(finder, scope->extent);
    set_origin(
        finder, binding.var,
        (VarOrigin){scope->depth, binding.axis,
                    scope->diverges || binding.axis.kind == THREAD_AXIS_VIRTUAL,
                    !has_step && scope->min->kind == EXPR_INT && scope->extent->kind == EXPR_INT});
    if (has_step && facts_bounds(finder->facts, stmt->loop.step).min <= 0)
        scope->counter = NULL;
}

static void walk_body(AllocationFinder *finder, StmtList body);

static void enter_init(AllocationFinder *finder, const Stmt *stmt) {
    Context *context = finder->context;
    Nesting *scope = enter(finder, stmt);
    scope->is_init = true;
    for (size_t i = 0; i < stmt->block->axis_count; i++) {
        const BlockAxis *axis = &stmt->block->axes[i];
        if (axis->kind != AXIS_REDUCE)
            continue;
        const Expr *is_first =
            rewrite_expr(&finder->resolver,
                         fold_binary(context, EXPR_EQ, expr_var(context, axis->var), axis->min));
        scope->condition = scope->condition
                               ? fold_binary(context, EXPR_AND, scope->condition, is_first)
                               : is_first;
    }
}

static void walk_block(AllocationFinder *finder, const Stmt *stmt) {
    const Block *block = stmt->block;
    Nesting *scope = enter(finder, stmt);
    for (size_t i = 0; i < block->axis_count; i++)
        define_value(finder, block->axes[i].var, block->axes[i].value);
    scope->condition = rewrite_expr(&finder->resolver, block->predicate);
    for (size_t i = 0; i < block->allocated.count; i++)
        define_buffer(finder, block->allocated.items[i], NULL);
    for (size_t i = 0; i < block->matched.count; i++)
        note_match(finder, block->matched.items[i]);
    expr_for_each_use(block->annotations, note_use, finder);
    note_alignments(finder, block);
    if (block->init.count > 0) {
        enter_init(finder, stmt);
        walk_body(finder, block->init);
        finder->scope = scope;
    }
    walk_body(finder, block->body);
    finder->scope = scope->outer;
}

static void walk_definition(AllocationFinder *finder, const Stmt *stmt) {
    const Buffer *buffer = stmt->definition.buffer;
    expr_for_each_use(buffer->data, note_use, finder);
    expr_for_each_use(buffer->elem_offset, note_use, finder);
    for (size_t i = 0; i < buffer->shape.count; i++)
        expr_for_each_use(buffer->shape.items[i], note_use, finder);
    if (finder->s_tir && buffer->origin == BUFFER_ALLOCATED && !finder->scope->kernel &&
        scope_team(buffer->scope) != TEAM_GRID)
        define_buffer(finder, buffer, stmt);
}

static void walk_bodies(AllocationFinder *finder, const Stmt *stmt) {
    const Bodies bodies = stmt_bodies(stmt);
    for (size_t i = 0; i < bodies.count; i++) {
        Nesting *scope = enter(finder, stmt);
        if (stmt->kind == STMT_FOR || stmt->kind == STMT_LAUNCH)
            count_iterations(finder, scope);
        scope->diverges |= stmt->kind == STMT_WHILE;
        if (stmt->kind == STMT_IF) {
            const Expr *condition = rewrite_expr(&finder->resolver, stmt->branch.condition);
            const bool is_bool = condition->dtype.code == DTYPE_BOOL;
            scope->condition = i == 0    ? condition
                               : is_bool ? fold_not(finder->context, condition)
                                         : expr_bool(finder->context, true);
        }
        if (stmt->kind == STMT_WITH && stmt->with.var)
            define_value(finder, stmt->with.var, NULL);
        walk_body(finder, bodies.items[i]);
        finder->scope = scope->outer;
    }
}

static void walk_body(AllocationFinder *finder, StmtList body) {
    for (size_t i = 0; i < body.count; i++) {
        const Stmt *stmt = body.items[i];
        stmt_for_each_use(stmt, note_use, finder);
        if (stmt->kind == STMT_BIND)
            define_value(finder, stmt->bind.var, stmt->bind.value);
        if (stmt->kind == STMT_SCOPE_IDS || stmt->kind == STMT_WITH)
            define_unknown(finder,
                           stmt->kind == STMT_WITH ? stmt->with.counters : stmt->scope_ids.vars);
        if (stmt->kind == STMT_ATTR) {
            expr_for_each_use(stmt->attr.node, note_use, finder);
            expr_for_each_use(stmt->attr.value, note_use, finder);
        }
        if (stmt->kind == STMT_BUFFER)
            walk_definition(finder, stmt);
        else if (stmt->kind == STMT_BLOCK)
            walk_block(finder, stmt);
        else
            walk_bodies(finder, stmt);
    }
}

MovableBuffers find_allocations(Context *context, const Function *function) {
    AllocationFinder finder = {context,
                               facts_new(context),
                               function->s_tir,
                               .origins = ARENA_NEW(&context->arena, PointerMap),
                               .resolver = {.context = context},
                               .scope = ARENA_NEW(&context->arena, Nesting)};
    facts_add_parameters(finder.facts, function->parameters);
    walk_body(&finder, function->body);
    return finder.found;
}
