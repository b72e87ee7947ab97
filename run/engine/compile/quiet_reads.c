// Finds the reads that need not be remembered. A read is remembered only so that a later write can
// race with it, and in most kernels a barrier comes between: then all that is left to ask of the
// read is whether its buffer has been written since the barrier before it.
#include "run/engine/compile/compiler.h"

// A bit for each allocation; beyond 64, several share one.
typedef uint64_t AllocationSet;

// What a body may write before it first comes to a barrier, and whether it is sure to come to one.
typedef struct {
    AllocationSet writes;
    bool ends_epoch;
} EpochEffect;

static AllocationSet set_of(const MemoryAccess *access) {
    return UINT64_C(1) << access->allocation->number % 64;
}

static bool is_sure_to_run(const Instruction *owner) {
    return owner->opcode == OPCODE_CALL ||
           (owner->opcode == OPCODE_LOOP && owner->operands[0]->low > 0);
}

// Where lanes may leave, a barrier may be passed over, so it does not count.
static EpochEffect body_effect(const Instruction *body, bool barriers_count);

static EpochEffect effect_of(const Instruction *instruction, bool barriers_count) {
    const Opcode opcode = instruction->opcode;
    if (opcode == OPCODE_STORE || opcode == OPCODE_COPY_AHEAD || opcode == OPCODE_ATOMIC)
        return (EpochEffect){set_of(instruction->access), false};
    if (opcode == OPCODE_BARRIER)
        return (EpochEffect){0, barriers_count};
    barriers_count &= !instruction->may_leave;
    const EpochEffect first = body_effect(instruction->bodies[0], barriers_count);
    return (EpochEffect){first.writes | body_effect(instruction->bodies[1], barriers_count).writes,
                         first.ends_epoch && is_sure_to_run(instruction)};
}

static EpochEffect body_effect(const Instruction *body, bool barriers_count) {
    EpochEffect all = {0};
    for (; body && !all.ends_epoch; body = body->next) {
        const EpochEffect effect = effect_of(body, barriers_count);
        all = (EpochEffect){all.writes | effect.writes, effect.ends_epoch};
    }
    return all;
}

// Goes backwards. `later` is what may be written after the body, before a barrier.
static void mark_body(Arena *arena, Instruction *body, AllocationSet later, bool barriers_count) {
    VECTOR(Instruction *) all = {0};
    for (; body; body = body->next)
        VECTOR_PUSH(arena, &all, body);
    for (size_t i = all.count; i-- > 0;) {
        Instruction *instruction = all.items[i];
        const EpochEffect effect = effect_of(instruction, barriers_count);
        const bool counts_inside = barriers_count && !instruction->may_leave;
        const AllocationSet inside = instruction->opcode == OPCODE_PARTS  ? 0
                                     : instruction->opcode == OPCODE_CALL ? later
                                                                          : later | effect.writes;
        mark_body(arena, instruction->bodies[0], inside, counts_inside);
        mark_body(arena, instruction->bodies[1], inside, counts_inside);
        if (instruction->opcode == OPCODE_LOAD) {
            MemoryAccess *access = instruction->access;
            access->needs_no_record =
                !access->watch.iterations && !access->watch.parts && !(later & set_of(access));
        }
        later = effect.writes | (effect.ends_epoch ? 0 : later);
    }
}

void find_quiet_reads(Compiler *compiler) {
    mark_body(compiler->arena, compiler->builder.program->body, 0, true);
}
