// Finds the stores that have a say in whether a `while` ends. If a pass leaves what they write as
// it was at an earlier pass, the loop goes round for ever, however much else it counts or sums. So
// only those stores go into the digest of memory that the interpreter compares.
#include "run/engine/compile/compiler.h"

typedef struct {
    VECTOR(const MemoryAccess *) loads; // in the loop, and of what decides
    Arena *arena;
    const Instruction *loop;
    bool changed;
} EndingSlice;

static bool is_access(const Instruction *instruction) {
    const Opcode opcode = instruction->opcode;
    return opcode == OPCODE_LOAD || opcode == OPCODE_STORE || opcode == OPCODE_COPY_AHEAD ||
           opcode == OPCODE_ATOMIC;
}

// What was computed before the loop is the same in every pass.
static void include(EndingSlice *slice, Instruction *instruction) {
    if (!instruction || instruction->level < slice->loop->level ||
        instruction->decides == slice->loop)
        return;
    instruction->decides = slice->loop;
    slice->changed = true;
    for (size_t i = 0; i < COUNT_OF(instruction->sources); i++)
        include(slice, instruction->sources[i]);
    if (!is_access(instruction))
        return;
    const MemoryAccess *access = instruction->access;
    Instruction *parts[] = {access->uniform, access->varying, access->guard, access->inside,
                            access->owner};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        include(slice, parts[i]);
    if (instruction->opcode == OPCODE_LOAD || instruction->opcode == OPCODE_ATOMIC)
        VECTOR_PUSH(slice->arena, &slice->loads, access);
}

static bool is_before(const MemoryAccess *a, const MemoryAccess *b) {
    return a->address->high < INT64_MAX - 8 &&
           a->address->high + (int64_t)element_bytes(a->dtype) <= b->address->low;
}

static bool is_needed(const EndingSlice *slice, const Instruction *instruction) {
    if (!is_access(instruction) || !instruction->access->writes)
        return instruction->opcode == OPCODE_LEAVE || instruction->opcode == OPCODE_ASSERT;
    const MemoryAccess *store = instruction->access;
    for (size_t i = 0; i < slice->loads.count; i++) {
        const MemoryAccess *load = slice->loads.items[i];
        if (load->allocation == store->allocation && !is_before(load, store) &&
            !is_before(store, load))
            return true;
    }
    return false;
}

// Returns whether anything in the body is in the slice, and so is whatever makes it run.
static bool slice_body(EndingSlice *slice, Instruction *body) {
    bool any = false;
    for (Instruction *instruction = body; instruction; instruction = instruction->next) {
        const bool first = slice_body(slice, instruction->bodies[0]);
        if (slice_body(slice, instruction->bodies[1]) || first || is_needed(slice, instruction))
            include(slice, instruction);
        if (instruction->decides == slice->loop && is_access(instruction))
            instruction->access->decides_ending = true;
        any |= instruction->decides == slice->loop;
    }
    return any;
}

void find_deciding_stores(Compiler *compiler, Instruction *loop) {
    EndingSlice slice = {.arena = compiler->arena, .loop = loop, .changed = true};
    while (slice.changed) {
        slice.changed = false;
        slice_body(&slice, loop->bodies[0]);
    }
}
