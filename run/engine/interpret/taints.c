// How taints pass from operands to results, and what happens where one decides something. As in
// MemorySanitizer, a value that was never written may be copied and computed with at will.
#include "run/engine/interpret/worker.h"

Taint *flag_register(Worker *worker, const Instruction *holder) {
    Taint *taints = worker->taints + holder->place;
    if (!worker->flagged[holder->place])
        memset(taints, 0, (holder->varying ? worker->lanes : 1) * sizeof *taints);
    worker->flagged[holder->place] = worker->tainting = true;
    return taints;
}

static Taint greater(Taint a, Taint b) {
    return a > b ? a : b;
}

static Taint overflow_in(const Worker *worker, const Instruction *instruction, size_t lane) {
    const Word operands[3] = {worker->words[instruction->places[0] + lane],
                              worker->words[instruction->places[1] + lane]};
    bool overflowed;
    instruction_apply(instruction, operands, &overflowed);
    return overflowed ? taint_of(TAINT_OVERFLOW, instruction->site, 0) : 0;
}

void spread_taints(Worker *worker, const Instruction *instruction) {
    Instruction *const *sources = instruction->sources;
    const bool overflowed = worker->overflowed;
    bool any = overflowed;
    for (size_t i = 0; i < COUNT_OF(instruction->sources) && sources[i]; i++)
        any |= worker->flagged[instruction->places[i]];
    worker->flagged[instruction->place] = worker->overflowed = false;
    if (!any)
        return;
    Taint *taints = flag_register(worker, instruction), all = 0;
    for (size_t i = 0; i < (instruction->varying ? worker->active.count : 1); i++) {
        const size_t lane = instruction->varying ? worker->active.items[i] : 0;
        Taint second = taint_in(worker, sources[1], lane),
              third = taint_in(worker, sources[2], lane);
        if (instruction->opcode == OPCODE_SELECT)
            second = third = worker->words[instruction->places[0] + lane].integer ? second : third;
        taints[lane] = greater(taint_in(worker, sources[0], lane), greater(second, third));
        if (overflowed && !taints[lane])
            taints[lane] = overflow_in(worker, instruction, lane);
        all |= taints[lane];
    }
    worker->flagged[instruction->place] = all != 0;
}

bool use_taint(Worker *worker, const Site *site, size_t lane, Taint taint, TaintUse use) {
    const TaintKind kind = taint_kind(taint);
    if (kind == TAINT_UNKNOWN)
        return halt_run(worker, HALT_BLIND);
    if (kind != TAINT_OVERFLOW || use == USE_INDEX)
        fault_taint(worker, site, lane, taint, use);
    return true;
}

bool use_condition(Worker *worker, const Instruction *instruction) {
    for (size_t i = 0; worker->flagged[instruction->places[0]] && i < worker->active.count; i++) {
        const size_t lane = worker->active.items[i];
        const Taint taint = taint_in(worker, instruction->sources[0], lane);
        if (taint && !use_taint(worker, instruction->site, lane, taint, USE_CONDITION))
            return false;
    }
    return true;
}
