#include "lower/gpu/accesses.h"

#include "ir/fold.h"
#include "ir/visit.h"
#include "lower/address.h"
#include "lower/gpu/kernel.h"
#include "lower/gpu/linear.h"

// A storage that asynchronous copies write.
typedef struct {
    const void *owner;
    Team team;
    const Expr *place;
} AsyncCopy;

typedef VECTOR(AsyncCopy) AsyncCopies;

typedef struct {
    KernelAccesses kernel;
    Region *region;
    const Stmt *stmt;
    size_t start;        // of the statement
    size_t next;         // position
    AsyncCopies copies;  // that were met
    AsyncCopies awaited; // all of the kernel's, on the second walk
} Lister;

const Region *common_region(const Region *a, const Region *b) {
    while (a != b) {
        if (a->depth >= b->depth)
            a = a->outer;
        else
            b = b->outer;
    }
    return a;
}

Text access_name(const SharedAccess *access) {
    const Buffer *buffer = expr_named_buffer(access->place);
    return buffer ? storage_of(buffer)->name : access->place->var->name;
}

// A place in a storage, which a Buffer or a pointer Var owns.
typedef struct {
    const void *owner;
    Linear bits; // from its start
    bool is_known;
} StoragePointer;

static void follow_pointer(const KernelAccesses *kernel, const Expr *address,
                           StoragePointer *pointer);

static void follow_buffer(const KernelAccesses *kernel, const Buffer *buffer,
                          StoragePointer *pointer) {
    if (buffer->data)
        follow_pointer(kernel, buffer->data, pointer);
    if (!pointer->owner)
        pointer->owner = buffer;
}

// NULL where the buffer's layout has no plain addresses.
static const Expr *flat_index(const KernelAccesses *kernel, const Expr *load) {
    const Buffer *buffer = load->access.buffer;
    if (load->access.indices.count == 1 && is_compact(buffer))
        return load->access.indices.items[0];
    if (layout_foreign_axis(buffer->layout).length > 0)
        return NULL;
    return element_address(index_builder_for(kernel->context, kernel->facts, buffer), buffer,
                           load->access.indices);
}

static void advance(const KernelAccesses *kernel, StoragePointer *pointer, const Expr *count,
                    int64_t bits) {
    pointer->is_known &= count && bits > 0 && count->dtype.lanes == 1;
    if (pointer->is_known)
        linear_add(kernel->context, &pointer->bits, count, bits);
}

static void follow_pointer(const KernelAccesses *kernel, const Expr *address,
                           StoragePointer *pointer) {
    const ExprList operands = expr_operands(address);
    const VarSource *binder =
        address->kind == EXPR_VAR ? pointer_map_get(&kernel->binders, address->var) : NULL;
    if (binder && binder->value) {
        follow_pointer(kernel, binder->value, pointer);
    } else if (address->kind == EXPR_VAR) {
        pointer->owner = address->var;
    } else if (address->kind == EXPR_LOAD) {
        advance(kernel, pointer, flat_index(kernel, address),
                dtype_total_bits(address->access.buffer->dtype));
        follow_buffer(kernel, address->access.buffer, pointer);
    } else if (expr_named_buffer(address)) {
        pointer->is_known &= address->kind == EXPR_DATA;
        follow_buffer(kernel, expr_named_buffer(address), pointer);
    } else if (!address_base(address)) {
        pointer->is_known = false;
    } else if (expr_calls(address, OP_ACCESS_PTR)) {
        advance(kernel, pointer, operands.items[2], dtype_total_bits(operands.items[0]->dtype));
        follow_pointer(kernel, operands.items[1], pointer);
    } else if (expr_calls(address, OP_SHIFTED_PTR)) {
        advance(kernel, pointer, operands.items[1], 8);
        follow_pointer(kernel, operands.items[0], pointer);
    } else {
        pointer->is_known &= !expr_calls(address, OP_REGION);
        follow_pointer(kernel, operands.items[expr_calls(address, OP_REINTERPRET)], pointer);
    }
}

bool load_is_steady(const KernelAccesses *kernel, const Expr *load) {
    StoragePointer pointer = {0};
    follow_buffer(kernel, load->access.buffer, &pointer);
    const SharedStorage *storage = pointer_map_get(&kernel->storage_of_owner, pointer.owner);
    return scope_team(load->access.buffer->scope) == TEAM_GRID &&
           (!storage || !storage->is_written);
}

static Region *new_region(KernelAccesses *kernel, const Region *outer) {
    Region *region = ARENA_NEW(&kernel->context->arena, Region);
    *region = (Region){outer, outer ? outer->depth + 1 : 0, .number = kernel->region_count++};
    return region;
}

static void bind(KernelAccesses *kernel, const Var *var, VarSource binder) {
    Arena *arena = &kernel->context->arena;
    pointer_map_put(arena, &kernel->binders, var, arena_copy(arena, &binder, sizeof binder));
}

// Lets the access also touch the next count - 1 elements at this stride.
static void spread(KernelAccesses *kernel, SharedAccess *access, const Expr *count,
                   const Expr *stride) {
    Context *context = kernel->context;
    Region *region = new_region(kernel, access->region);
    region->counter = var_new(context, TEXT("element"), type_of_dtype(access->index->dtype));
    region->extent = count;
    bind(kernel, region->counter, (VarSource){region, NULL});
    const Expr *counter = expr_var(context, region->counter);
    access->region = region;
    access->index =
        fold_add(context, access->index, stride ? fold_mul(context, counter, stride) : counter);
}

static bool calls(const Expr *call, const char *name) {
    return strcmp(call->call.op->name, name) == 0;
}

// Sets what a call touches from the element that it is given on.
static void spread_call(KernelAccesses *kernel, SharedAccess *access) {
    Context *context = kernel->context;
    const Expr *call = access->call;
    const Expr *const *arguments = call->call.arguments.items;
    if (calls(call, "tvm_load_matrix_sync") || calls(call, "tvm_store_matrix_sync")) {
        const Expr *side = fold_binary(context, EXPR_MAX, arguments[1], arguments[2]);
        side = fold_binary(context, EXPR_MAX, side, arguments[3]);
        spread(kernel, access, side, arguments[6]);
        spread(kernel, access, side, NULL);
    } else if (calls(call, "ptx_cp_async")) {
        spread(kernel, access, arguments[2], NULL);
    } else if (calls(call, "ptx_ldmatrix")) {
        spread(kernel, access, fold_integer(context, 128 / access->bits), NULL);
    } else if (access->kind != ACCESS_ATOMIC && !expr_calls(call, OP_ALLREDUCE)) {
        access->index = NULL;
    }
}

// Adds the pointer to an index in elements of access->bits.
static void locate(KernelAccesses *kernel, SharedAccess *access, StoragePointer pointer,
                   const Expr *index) {
    Context *context = kernel->context;
    const bool is_ramp = index && index->kind == EXPR_RAMP && index->dtype.lanes > 0;
    const Expr *first = is_ramp                                  ? index->ramp.base
                        : index && index->kind == EXPR_BROADCAST ? index->operand
                                                                 : index;
    if (!pointer.is_known || !first || first->dtype.lanes != 1 || access->bits == 0 ||
        pointer.bits.constant % access->bits != 0)
        return;
    pointer.bits.constant /= access->bits;
    for (size_t i = 0; i < pointer.bits.count; i++) {
        if (pointer.bits.items[i].coefficient % access->bits != 0)
            return;
        pointer.bits.items[i].coefficient /= access->bits;
    }
    const bool is_at_start = pointer.bits.count == 0 && pointer.bits.constant == 0;
    access->index =
        is_at_start ? first
                    : fold_add(context, linear_write(context, &pointer.bits, INT64_DTYPE), first);
    if (is_ramp)
        spread(kernel, access, fold_integer(context, index->dtype.lanes), index->ramp.stride);
    if (access->call)
        spread_call(kernel, access);
}

static AccessKind kind_of(MemoryUse use) {
    const bool has_mask = use.use == ARGUMENT_UNKNOWN && expr_calls(use.argument, OP_ACCESS_PTR);
    if (use.use == ARGUMENT_READ ||
        (has_mask && expr_is_int(use.argument->call.arguments.items[4], 1)))
        return ACCESS_READ;
    return use.use == ARGUMENT_ATOMIC ? ACCESS_ATOMIC : ACCESS_WRITE;
}

static SharedStorage *storage_owned_by(KernelAccesses *kernel, const void *owner, Team team) {
    Arena *arena = &kernel->context->arena;
    SharedStorage *storage = pointer_map_get(&kernel->storage_of_owner, owner);
    if (!storage) {
        storage = ARENA_NEW(arena, SharedStorage);
        storage->team = team;
        pointer_map_put(arena, &kernel->storage_of_owner, owner, storage);
    }
    return storage;
}

static void add_access(KernelAccesses *kernel, SharedStorage *storage, SharedAccess fields) {
    Arena *arena = &kernel->context->arena;
    fields.storage = storage;
    fields.number = storage->accesses.count;
    SharedAccess *access = arena_copy(arena, &fields, sizeof fields);
    storage->is_written |= access->kind != ACCESS_READ;
    VECTOR_PUSH(arena, &storage->accesses, access);
    VECTOR_PUSH(arena, &kernel->accesses, access);
}

static int64_t element_bits(MemoryUse use) {
    const Buffer *buffer = expr_named_buffer(use.place);
    if (use.call && expr_calls(use.argument, OP_ACCESS_PTR))
        return dtype_total_bits(use.argument->call.arguments.items[0]->dtype);
    return buffer ? dtype_total_bits(buffer->dtype) : 0;
}

// A fragment is a warp's too, but only calls by the whole warp touch it.
static bool is_shared_by_threads(MemoryUse use) {
    const Team team = use_team(use);
    return team == TEAM_WARP ? !use.call && text_is(use.place->access.buffer->scope, "warp")
                             : team != TEAM_THREAD;
}

static void note_use(void *state, MemoryUse use) {
    Lister *lister = state;
    KernelAccesses *kernel = &lister->kernel;
    const Team team = use_team(use);
    if (use.use == ARGUMENT_ADDRESS || use.use == ARGUMENT_CORNER || !is_shared_by_threads(use))
        return;
    const bool is_store = !use.call && use.use == ARGUMENT_WRITTEN;
    SharedAccess access = {kind_of(use),
                           use.place,
                           use.call,
                           lister->stmt,
                           lister->region,
                           lister->start + (is_store ? AT_STORE : AT_LOADS),
                           .bits = element_bits(use)};
    for (const Choice *choice = use.choice; choice; choice = choice->outer) {
        Region *chosen = new_region(kernel, access.region);
        chosen->condition = choice->condition;
        chosen->holds = choice->holds;
        access.region = chosen;
    }
    StoragePointer pointer = {.is_known = true};
    if (use.call)
        follow_pointer(kernel, use.argument, &pointer);
    else
        follow_buffer(kernel, use.place->access.buffer, &pointer);
    locate(kernel, &access, pointer,
           use.call ? fold_integer(kernel->context, 0) : flat_index(kernel, use.place));
    SharedStorage *storage =
        storage_owned_by(kernel, pointer.owner ? pointer.owner : (const void *)use.place, team);
    add_access(kernel, storage, access);
    if (access.kind != ACCESS_WRITE || !use.call || !strstr(use.call->call.op->name, "async") ||
        storage->has_async_writes)
        return;
    storage->has_async_writes = true;
    VECTOR_PUSH(
        &kernel->context->arena, &lister->copies,
        (AsyncCopy){pointer.owner ? pointer.owner : (const void *)use.place, team, use.place});
}

static void note_wait(Lister *lister) {
    for (size_t i = 0; i < lister->awaited.count; i++) {
        const AsyncCopy copy = lister->awaited.items[i];
        add_access(&lister->kernel, storage_owned_by(&lister->kernel, copy.owner, copy.team),
                   (SharedAccess){ACCESS_ARRIVAL, copy.place, .stmt = lister->stmt, lister->region,
                                  lister->start + AT_STORE});
    }
}

static void list_body(Lister *lister, StmtList body);

static void describe(KernelAccesses *kernel, Region *region, size_t side) {
    const Stmt *stmt = region->owner;
    region->is_loop = stmt->kind == STMT_FOR || stmt->kind == STMT_WHILE;
    region->diverges = stmt_diverges(&kernel->divergence, stmt);
    region->always_runs = stmt->kind != STMT_WHILE;
    if (stmt->kind == STMT_IF || stmt->kind == STMT_WHILE) {
        region->condition = stmt->kind == STMT_IF ? stmt->branch.condition : stmt->repeat.condition;
        region->holds = side == 0;
        region->always_runs &= region->diverges; // the barrier will be taken out from under it
    } else if (stmt->kind == STMT_FOR) {
        region->counter = stmt->loop.var;
        region->min = stmt->loop.min;
        region->extent = stmt->loop.extent;
        region->step = stmt->loop.step;
        region->always_runs = facts_bounds(kernel->facts, stmt->loop.extent).min > 0;
    } else if (stmt->kind == STMT_LAUNCH) {
        region->counter = stmt->launch.var;
        region->extent = stmt->launch.extent;
        VECTOR_PUSH(&kernel->context->arena, &kernel->launches, region);
    } else if (stmt->kind == STMT_WITH && stmt->with.var) {
        bind(kernel, stmt->with.var, (VarSource){region, stmt->with.call});
    }
    if (region->counter)
        bind(kernel, region->counter, (VarSource){region, NULL});
}

static void list_head(Lister *lister, const Stmt *stmt) {
    lister->stmt = stmt;
    lister->start = lister->next;
    lister->next += POSITIONS_OF_STMT;
    stmt_for_each_use(stmt, note_use, lister);
}

static void list_stmt(Lister *lister, const Stmt *stmt) {
    KernelAccesses *kernel = &lister->kernel;
    Arena *arena = &kernel->context->arena;
    const size_t start = lister->next;
    list_head(lister, stmt);
    kernel->has_jumps |= stmt_is_jump(stmt);
    if (stmt_is_barrier(stmt))
        VECTOR_PUSH(arena, &kernel->barriers, (Barrier){lister->region, start});
    if (stmt->kind == STMT_EVALUATE && stmt->value->kind == EXPR_CALL &&
        stmt->value->call.op->waits == WAITS_FOR_COPIES)
        note_wait(lister);
    if (stmt->kind == STMT_BIND)
        bind(kernel, stmt->bind.var, (VarSource){lister->region, stmt->bind.value});
    const Bodies bodies = stmt_bodies(stmt);
    Region *outer = lister->region;
    for (size_t i = 0; i < bodies.count; i++) {
        Region *region = lister->region = new_region(kernel, outer);
        region->owner = stmt;
        region->owner_start = start;
        region->start = lister->next;
        describe(kernel, region, i);
        list_body(lister, bodies.items[i]);
        if (stmt->kind == STMT_WHILE)
            list_head(lister, stmt);
        region->end = lister->next;
    }
    lister->region = outer;
}

static void list_body(Lister *lister, StmtList body) {
    for (size_t i = 0; i < body.count; i++)
        list_stmt(lister, body.items[i]);
}

static Lister walk(KernelAccesses start, const Stmt *kernel, AsyncCopies awaited) {
    Lister lister = {start, .next = POSITIONS_OF_STMT, .awaited = awaited};
    lister.region = new_region(&lister.kernel, NULL);
    list_stmt(&lister, kernel);
    lister.kernel.position_count = lister.next;
    return lister;
}

// A wait may stand before the copies that it waits for, in a loop, so those take a second walk.
KernelAccesses list_accesses(Context *context, Facts *facts, const Stmt *kernel) {
    const KernelAccesses start = {context, facts,
                                  .divergence = find_divergence(context, facts, kernel)};
    const Lister first = walk(start, kernel, (AsyncCopies){0});
    return first.copies.count > 0 ? walk(start, kernel, first.copies).kernel : first.kernel;
}
