// The walk over statements. Two things cross from one statement to the next. The values of mutable
// scalars are merged after a branch, and carried round a loop as a first value and a next one. And
// `break`, `continue` and `return` become conditions: what follows them has their opposite on its
// path, and a loop knows which iteration is its last.
#include "analysis/check/symbolic.h"

#include "ir/op/effects.h"
#include "ir/visit.h"

// A larger condition is given a name, so that merging stays linear.
enum { LARGEST_CONDITION = 64 };

// When a statement does not go on to the next. NULL is never.
typedef struct {
    const Expr *jumps;   // the rest of the body is passed over
    const Expr *stops;   // the loop ends, if only at a failed assertion
    bool stays, returns; // whether some jump stays in the function, and whether some leaves it
} Exits;

static Exits walk_body(SymbolicWalk *walk, StmtList body);

static const Expr *connect(SymbolicWalk *walk, ExprKind kind, const Expr *left, const Expr *right) {
    if (!left || !right)
        return kind == EXPR_AND ? NULL : left ? left : right;
    if (kind == EXPR_AND && expr_is_int(right, 1))
        return left;
    const Expr *condition = expr_binary(walk->context, kind, left, right);
    return condition->size > LARGEST_CONDITION ? symbol_named(walk, TEXT("exits"), condition)
                                               : condition;
}

// Adds the exits of what runs only if `condition` is as `holds` says; with NULL, always.
static void add_exits(SymbolicWalk *walk, Exits *all, const Expr *condition, bool holds,
                      Exits part) {
    if (condition && (part.jumps || part.stops)) {
        condition = holds ? condition : expr_unary(walk->context, EXPR_NOT, condition);
        part.jumps = connect(walk, EXPR_AND, condition, part.jumps);
        part.stops = connect(walk, EXPR_AND, condition, part.stops);
    }
    *all = (Exits){connect(walk, EXPR_OR, all->jumps, part.jumps),
                   connect(walk, EXPR_OR, all->stops, part.stops), all->stays || part.stays,
                   all->returns || part.returns};
}

// Branches.

typedef VECTOR(Assignment) Assignments;

// Takes back the stores since the log had this length. Gives the last value of each scalar.
static Assignments undo_stores(SymbolicWalk *walk, size_t length) {
    Assignments last = {0};
    walk->mark++;
    while (walk->log.count > length) {
        const Assignment before = walk->log.items[--walk->log.count];
        SymbolicMemory *memory = before.memory;
        if (!memory->scalar)
            continue;
        if (memory->mark != walk->mark)
            VECTOR_PUSH(&walk->context->arena, &last, (Assignment){memory, memory->scalar});
        memory->mark = walk->mark;
        memory->scalar = before.value;
    }
    return last;
}

static void merge_stores(SymbolicWalk *walk, const Expr *condition, bool holds, Assignments side) {
    for (size_t i = 0; i < side.count; i++) {
        SymbolicMemory *memory = side.items[i].memory;
        const Expr *taken = side.items[i].value, *other = memory->scalar;
        if (!other)
            continue;
        const Expr *merged = expr_choice(walk->context, EXPR_SELECT, condition,
                                         holds ? taken : other, holds ? other : taken);
        assign_scalar(walk, memory, symbol_named(walk, memory->owner->name, merged));
    }
}

static Assignments walk_side(SymbolicWalk *walk, const Expr *condition, bool holds, StmtList body,
                             Exits *exits) {
    if (body.count == 0)
        return (Assignments){0};
    const PathMark mark = path_mark(walk);
    const size_t length = walk->log.count;
    path_assume(walk, condition, holds, false);
    const Exits inner = walk_body(walk, body);
    path_restore(walk, mark);
    add_exits(walk, exits, condition, holds, inner);
    return undo_stores(walk, length);
}

static Exits walk_branch(SymbolicWalk *walk, const Expr *condition, StmtList then_body,
                         StmtList else_body) {
    if (condition->dtype.code != DTYPE_BOOL)
        condition = expr_cast(walk->context, BOOL_DTYPE, condition);
    Exits exits = {0};
    const Assignments if_true = walk_side(walk, condition, true, then_body, &exits);
    const Assignments if_false = walk_side(walk, condition, false, else_body, &exits);
    merge_stores(walk, condition, false, if_false);
    merge_stores(walk, condition, true, if_true);
    return exits;
}

// Loops.

typedef struct {
    Visitor visitor;
    SymbolicWalk *walk;
    VECTOR(SymbolicMemory *) scalars;
} WriteFinder;

// What an iteration stores, the next may load.
static void note_write(WriteFinder *finder, const Buffer *buffer) {
    SymbolicWalk *walk = finder->walk;
    while (buffer && !pointer_map_get(&walk->buffers, buffer))
        buffer = buffer_parent(buffer);
    SymbolicMemory *memory = buffer ? symbolic_buffer(walk, buffer)->data.memory : NULL;
    if (!memory || memory->mark == walk->mark)
        return;
    memory->mark = walk->mark;
    memory->loads.count = 0;
    if (memory->scalar)
        VECTOR_PUSH(&walk->context->arena, &finder->scalars, memory);
}

static bool find_store(Visitor *visitor, const Stmt *stmt) {
    if (stmt->kind == STMT_STORE)
        note_write((WriteFinder *)visitor, stmt->store.target->access.buffer);
    return true;
}

static bool find_reference(Visitor *visitor, const Expr *expr) {
    for (size_t i = 0; expr->kind == EXPR_CALL && i < expr->call.arguments.count; i++) {
        const Expr *base = address_base(expr->call.arguments.items[i]);
        if (base && call_argument_use(expr, i) != ARGUMENT_VALUE)
            note_write((WriteFinder *)visitor, expr_named_buffer(base));
    }
    return expr->uses_buffer;
}

// The scalars that a loop assigns. An integer depends on the iteration. A float is taken to rest on
// what is added to it, so that a sum of the caller's data is still the caller's data.
static Assignments carry_scalars(SymbolicWalk *walk, SymbolicVar *counter, const Stmt *loop,
                                 bool is_ordered) {
    WriteFinder finder = {{.expr = find_reference, .stmt = find_store}, .walk = walk};
    walk->mark++;
    visit_stmt_parts(&finder.visitor, loop);
    Assignments carried = {0};
    for (size_t i = 0; i < finder.scalars.count; i++) {
        SymbolicMemory *memory = finder.scalars.items[i];
        const Buffer *owner = memory->owner;
        SymbolicVar *symbol = symbol_new(walk, is_ordered ? SYMBOL_CARRIED : SYMBOL_OPAQUE,
                                         owner->name, owner->dtype);
        if (is_ordered) {
            symbol->value = memory->scalar;
            symbol->counter = counter;
            symbol->basis = basis_of(walk, symbol->value);
            symbol->basis.on_program |= !dtype_is_float(owner->dtype);
            VECTOR_PUSH(&walk->context->arena, &counter->carried, symbol);
        }
        assign_scalar(walk, memory, symbol->expr);
        VECTOR_PUSH(&walk->context->arena, &carried, (Assignment){memory, symbol->expr});
    }
    return carried;
}

// Gives a carried scalar its next value, and its value after the loop. The iteration in which the
// `condition` of a while fails changes nothing.
static void finish_scalar(SymbolicWalk *walk, Assignment start, const Expr *condition,
                          bool may_return) {
    SymbolicMemory *memory = start.memory;
    SymbolicVar *carried = claim_symbol_of(&walk->claims, start.value);
    const DType dtype = memory->owner->dtype;
    const Expr *last = memory->scalar ? memory->scalar : opaque_value(walk, dtype);
    carried->next =
        condition ? expr_choice(walk->context, EXPR_SELECT, condition, last, start.value) : last;
    Basis basis = basis_of(walk, last);
    basis.depth++;
    if (carried->kind != SYMBOL_CARRIED || may_return || basis.on_data ||
        basis.depth >= LONGEST_CHAIN) {
        basis.on_opaque |= !basis.on_data;
        assign_scalar(walk, memory, symbol_unfollowed(walk, basis, dtype));
        return;
    }
    SymbolicVar *final = symbol_new(walk, SYMBOL_FINAL, memory->owner->name, dtype);
    final->basis = (Basis){.on_program = true, .on_opaque = basis.on_opaque, .depth = basis.depth};
    final->value = start.value;
    final->counter = carried->counter;
    assign_scalar(walk, memory, final->expr);
}

// `counter` is on the path already. `condition` is that of a `while`, or NULL.
static Exits walk_iterations(SymbolicWalk *walk, const Stmt *stmt, SymbolicVar *counter,
                             const Expr *condition, bool is_ordered) {
    const Assignments carried = carry_scalars(walk, counter, stmt, is_ordered);
    const StmtList body = stmt_bodies(stmt).items[0];
    condition = steering_value(walk, condition, NULL);
    if (condition)
        path_assume(walk, condition, true, false);
    const Exits exits = walk_body(walk, body);
    if (counter && is_ordered)
        counter->exit = exits.stops;
    if (counter && condition && condition->dtype.code == DTYPE_BOOL)
        counter->exit =
            connect(walk, EXPR_OR, expr_unary(walk->context, EXPR_NOT, condition), counter->exit);

    for (size_t i = 0; i < carried.count; i++)
        finish_scalar(walk, carried.items[i], condition, exits.returns);
    // What follows a loop is taken to be reached. Whether a loop round this one goes on is not
    // known.
    const Expr *stops = exits.returns && is_ordered ? opaque_value(walk, BOOL_DTYPE) : NULL;
    return (Exits){.stops = stops, .returns = stops != NULL};
}

static SymbolicVar *enter_loop(SymbolicWalk *walk, const Loop *loop) {
    const Expr *min = steering_value(walk, loop->min, NULL);
    const Expr *extent = steering_value(walk, loop->extent, NULL);
    SymbolicVar *counter = enter_counter(walk, loop->var->name, type_dtype(loop->var->type), min,
                                         extent, symbolic_value(walk, loop->step));
    pointer_map_put(&walk->context->arena, &walk->values, loop->var, counter->expr);
    return counter;
}

static void assume_below(SymbolicWalk *walk, const Expr *value, const Expr *extent) {
    Context *context = walk->context;
    const bool is_alike = dtype_equal(value->dtype, extent->dtype);
    value = is_alike ? value : expr_cast(context, extent->dtype, value);
    path_assume(walk, expr_binary(context, EXPR_LT, value, extent), true, false);
}

// An axis that is bound again further in is the same thread.
static Exits walk_threads(SymbolicWalk *walk, const Stmt *stmt, ThreadBinding binding) {
    const Expr *unlaunched = NULL, **thread = &unlaunched;
    if (thread_axis_is_launched(binding.axis) && (!binding.min || expr_is_int(binding.min, 0)))
        thread = binding.axis.kind == THREAD_AXIS_BLOCK ? &walk->blocks[binding.axis.dimension]
                                                        : &walk->threads[binding.axis.dimension];
    const Expr *outer = *thread, *shadowed = pointer_map_get(&walk->values, binding.var);
    SymbolicVar *counter = NULL;
    if (outer) {
        const DType dtype = type_dtype(binding.var->type);
        assume_below(walk, outer, steering_value(walk, binding.extent, NULL));
        pointer_map_put(&walk->context->arena, &walk->values, binding.var,
                        dtype_equal(outer->dtype, dtype) ? outer
                                                         : expr_cast(walk->context, dtype, outer));
    } else {
        counter = enter_loop(walk, &(Loop){.var = binding.var, binding.min, binding.extent});
        *thread = counter->expr;
    }
    const Exits exits = walk_iterations(walk, stmt, counter, NULL, false);
    pointer_map_put(&walk->context->arena, &walk->values, binding.var, shadowed);
    *thread = outer;
    return exits;
}

static Exits walk_loop(SymbolicWalk *walk, const Stmt *stmt) {
    const PathMark mark = path_mark(walk);
    ThreadBinding binding;
    Exits exits;
    if (stmt_thread_binding(stmt, &binding))
        exits = walk_threads(walk, stmt, binding);
    else if (stmt->kind == STMT_FOR)
        exits = walk_iterations(walk, stmt, enter_loop(walk, &stmt->loop), NULL,
                                stmt->loop.kind != LOOP_PARALLEL);
    else
        exits = walk_iterations(walk, stmt,
                                enter_counter(walk, (Text){0}, INT32_DTYPE, NULL, NULL, NULL),
                                stmt->repeat.condition, true);
    path_restore(walk, mark);
    return exits;
}

// The number of the part that this thread is in, within its whole.
static const Expr *part_number(SymbolicWalk *walk, ScopeId id) {
    Context *context = walk->context;
    if (!walk->thread)
        walk->thread = enter_counter(walk, (Text){0}, INT32_DTYPE, NULL,
                                     expr_int(context, INT32_DTYPE, MOST_BLOCK_THREADS), NULL)
                           ->expr;
    const Expr *number = walk->thread;
    if (id.whole > 0)
        number =
            expr_binary(context, EXPR_FLOOR_MOD, number, expr_int(context, INT32_DTYPE, id.whole));
    return expr_binary(context, EXPR_FLOOR_DIV, number, expr_int(context, INT32_DTYPE, id.part));
}

// Ids of blocks count by themselves. Those within a block all follow from one thread.
static void enter_scope_ids(SymbolicWalk *walk, const Stmt *stmt) {
    Context *context = walk->context;
    const VarList vars = stmt->scope_ids.vars;
    const ExprList arguments = stmt->scope_ids.call->call.arguments;
    const bool has_extents = arguments.count > 0 && arguments.items[0]->kind == EXPR_LIST &&
                             arguments.items[0]->items.count == vars.count;
    const ScopeId id = scope_id_of(stmt);
    const bool is_known = has_extents || (id.whole > 0 && vars.count == 1);
    const Expr *rest = is_known && id.part > 0 ? part_number(walk, id) : NULL;
    for (size_t i = 0; i < vars.count; i++) {
        const DType dtype = type_dtype(vars.items[i]->type);
        const Expr *extent = has_extents ? arguments.items[0]->items.items[i] : NULL;
        if (extent && !rest) {
            enter_loop(walk, &(Loop){.var = vars.items[i], .extent = extent});
            continue;
        }
        const Expr *value = rest ? rest : opaque_value(walk, dtype);
        extent = symbolic_value(walk, extent);
        if (rest && i + 1 < vars.count) {
            const Expr *count = expr_cast(context, INT32_DTYPE, extent);
            value = expr_binary(context, EXPR_FLOOR_MOD, rest, count);
            rest = expr_binary(context, EXPR_FLOOR_DIV, rest, count);
        }
        value = symbol_named(walk, vars.items[i]->name, expr_cast(context, dtype, value));
        claim_symbol_of(&walk->claims, value)->is_shown = true;
        pointer_map_put(&context->arena, &walk->values, vars.items[i], value);
        if (extent)
            assume_below(walk, value, extent);
    }
}

// Blocks, and plain statements.

// The range that an axis declares is a promise, and not a fact, so only its value counts.
static void bind_axes(SymbolicWalk *walk, const Block *block) {
    for (size_t i = 0; i < block->axis_count; i++) {
        const BlockAxis *axis = &block->axes[i];
        if (axis->value && !block->no_realize)
            symbolic_bind(walk, axis->var, axis->value);
        else
            enter_loop(walk, &(Loop){.var = axis->var, axis->min, axis->extent});
    }
}

static const Expr *starts_reduction(SymbolicWalk *walk, const Block *block) {
    Context *context = walk->context;
    const Expr *starts = expr_bool(context, true);
    for (size_t i = 0; i < block->axis_count; i++) {
        const BlockAxis *axis = &block->axes[i];
        if (axis->kind != AXIS_REDUCE)
            continue;
        const Expr *value = pointer_map_get(&walk->values, axis->var);
        const Expr *min = expr_cast(context, value->dtype, symbolic_value(walk, axis->min));
        starts = connect(walk, EXPR_AND, expr_binary(context, EXPR_EQ, value, min), starts);
    }
    return starts;
}

// A block with a predicate is a branch round the same block without one.
static Exits walk_block(SymbolicWalk *walk, const Block *block) {
    if (block->predicate) {
        Block inner = *block;
        inner.predicate = NULL;
        if (predicate_uses_axes(block))
            bind_axes(walk, block);
        return walk_branch(walk, steering_value(walk, block->predicate, NULL),
                           stmt_list_of_one(walk->context, stmt_block(walk->context, &inner)),
                           (StmtList){0});
    }
    const PathMark mark = path_mark(walk);
    bind_axes(walk, block);
    for (size_t i = 0; i < block->allocated.count; i++)
        symbolic_define(walk, block->allocated.items[i]);
    for (size_t i = 0; i < block->matched.count; i++)
        symbolic_define(walk, block->matched.items[i]);
    if (block->init.count > 0)
        walk_branch(walk, starts_reduction(walk, block), block->init, (StmtList){0});
    const bool clipped_outside = walk->clips_global;
    walk->clips_global |= text_is(block->name, "tilelang_root");
    const Exits exits = walk_body(walk, block->body);
    walk->clips_global = clipped_outside;
    path_restore(walk, mark);
    return exits;
}

// Only a promise about the kernel's own counters can be known to fail, and so to end a loop.
static Exits walk_promise(SymbolicWalk *walk, const Expr *condition) {
    condition = steering_value(walk, condition, NULL);
    path_assume(walk, condition, true, true);
    const Basis basis = basis_of(walk, condition);
    const bool may_stop = !basis.on_data && !basis.on_opaque && condition->dtype.code == DTYPE_BOOL;
    return (Exits){.stops = may_stop ? expr_unary(walk->context, EXPR_NOT, condition) : NULL};
}

// tilelang turns T.assume into an attribute.
static Exits walk_attribute(SymbolicWalk *walk, const Stmt *stmt) {
    const PathMark mark = path_mark(walk);
    if (text_is(stmt->attr.key, "tl.assume") && stmt->attr.node->dtype.code == DTYPE_BOOL)
        walk_promise(walk, stmt->attr.node);
    const Exits exits = walk_body(walk, stmt->attr.body);
    path_restore(walk, mark);
    return exits;
}

static Exits walk_evaluation(SymbolicWalk *walk, const Stmt *stmt) {
    const Expr *value = stmt->value;
    if (expr_calls(value, OP_ASSUME) && value->call.arguments.count == 1)
        return walk_promise(walk, value->call.arguments.items[0]);
    symbolic_value(walk, value);
    const char *name = value->kind == EXPR_CALL ? value->call.op->name : "";
    const bool returns = stmt->kind == STMT_RETURN || strcmp(name, "thread_return") == 0 ||
                         strcmp(name, "tvm_throw_last_error") == 0;
    const bool continues = expr_calls(value, OP_CONTINUE);
    if (!returns && !continues && !expr_calls(value, OP_BREAK))
        return (Exits){0};
    const Expr *always = expr_bool(walk->context, true);
    return (Exits){always, continues ? NULL : always, !returns, returns};
}

// A scope that irc only carries may run its body for some threads, or for none.
static Exits walk_with(SymbolicWalk *walk, const Stmt *stmt) {
    symbolic_value(walk, stmt->with.call);
    if (stmt->with.var)
        pointer_map_put(&walk->context->arena, &walk->values, stmt->with.var,
                        opaque_value(walk, type_dtype(stmt->with.var->type)));
    if (!expr_calls(stmt->with.call, OP_UNKNOWN))
        return walk_body(walk, stmt->with.body);
    return walk_branch(walk, opaque_value(walk, BOOL_DTYPE), stmt->with.body, (StmtList){0});
}

static Exits walk_stmt(SymbolicWalk *walk, const Stmt *stmt) {
    switch (stmt->kind) {
    case STMT_EVALUATE:
    case STMT_RETURN:
        return walk_evaluation(walk, stmt);
    case STMT_ASSERT:
        return walk_promise(walk, stmt->assertion.condition);
    case STMT_IF:
        return walk_branch(walk, steering_value(walk, stmt->branch.condition, NULL),
                           stmt->branch.then_body, stmt->branch.else_body);
    case STMT_WHILE:
    case STMT_FOR:
    case STMT_LAUNCH:
        return walk_loop(walk, stmt);
    case STMT_ATTR:
        return walk_attribute(walk, stmt);
    case STMT_WITH:
        return walk_with(walk, stmt);
    case STMT_BLOCK:
        return walk_block(walk, stmt->block);
    case STMT_STORE:
        symbolic_store(walk, stmt->store.target, stmt->store.value);
        break;
    case STMT_BIND:
        symbolic_bind(walk, stmt->bind.var, stmt->bind.value);
        break;
    case STMT_BUFFER:
        symbolic_define(walk, stmt->definition.buffer);
        break;
    case STMT_SCOPE_IDS:
        enter_scope_ids(walk, stmt);
        break;
    case STMT_KIND_COUNT:
        break;
    }
    return (Exits){0};
}

// A `break` or a `continue`, and the length of the log there: the stores after it happen only if it
// did not.
typedef struct {
    const Expr *jumps;
    size_t length;
} Shortcut;

static Exits walk_body(SymbolicWalk *walk, StmtList body) {
    const PathMark mark = path_mark(walk);
    Exits all = {0};
    VECTOR(Shortcut) shortcuts = {0};
    for (size_t i = 0; i < body.count; i++) {
        const Exits exits = walk_stmt(walk, body.items[i]);
        add_exits(walk, &all, all.jumps, false, exits);
        if (exits.jumps)
            path_assume(walk, exits.jumps, false, false);
        if (exits.jumps && exits.stays)
            VECTOR_PUSH(&walk->context->arena, &shortcuts,
                        (Shortcut){exits.jumps, walk->log.count});
    }
    path_restore(walk, mark);
    for (size_t i = shortcuts.count; i-- > 0;)
        merge_stores(walk, shortcuts.items[i].jumps, false,
                     undo_stores(walk, shortcuts.items[i].length));
    return all;
}

static void define_parameters(SymbolicWalk *walk, ParameterList parameters) {
    for (size_t i = 0; i < parameters.count; i++) {
        const Parameter *parameter = &parameters.items[i];
        if (parameter->kind == PARAMETER_BUFFER)
            symbolic_define(walk, parameter->buffer);
        else if (parameter->kind == PARAMETER_TUPLE)
            define_parameters(walk, parameter->tuple.fields);
        else
            symbolic_value(walk, expr_var(walk->context, parameter->var));
    }
}

Claims find_claims(Context *context, const Function *function) {
    SymbolicWalk walk = {context, .facts = facts_new(context)};
    define_parameters(&walk, function->parameters);
    walk_body(&walk, function->body);
    return walk.claims;
}
