// Making and ending workers, halting a run, and choosing each instruction's handler.
#include "run/engine/interpret/worker.h"

#include <stdlib.h>

static void *zeroed(size_t count, size_t size) {
    void *bytes = calloc(count + 1, size);
    if (!bytes)
        out_of_memory();
    return bytes;
}

// The worker is listed first, so that it is freed even if memory runs out here.
Worker *worker_new(Execution *execution) {
    const Program *program = execution->program;
    const size_t lanes = program->lanes;
    Worker *worker = execution->workers[execution->worker_count] = zeroed(1, sizeof *worker);
    execution->worker_count++;
    worker->execution = execution;
    worker->words = zeroed(program->words, sizeof *worker->words);
    worker->taints = zeroed(program->words, sizeof *worker->taints);
    worker->flagged = zeroed(program->words, sizeof *worker->flagged);
    Arena *arena = &worker->arena;
    worker->all = ARENA_ARRAY(arena, uint16_t, lanes);
    worker->spare = ARENA_ARRAY(arena, uint16_t, 2 * lanes * (program->depth + 1));
    worker->kept = ARENA_ARRAY(arena, uint16_t, lanes);
    worker->places = ARENA_ARRAY(arena, int64_t, lanes);
    worker->bits = ARENA_ARRAY(arena, uint64_t, lanes);
    worker->left = arena_zeroed(arena, lanes);
    worker->groups = arena_zeroed(arena, lanes * sizeof *worker->groups);
    worker->found = arena_zeroed(arena, program->sites.count);
    worker->loops = arena_zeroed(arena, (program->depth + 1) * sizeof *worker->loops);
    worker->memories = arena_zeroed(arena, program->allocations.count * sizeof *worker->memories);
    for (size_t i = 0; i < program->allocations.count; i++)
        worker_memory_open(&worker->memories[i], program->allocations.items[i], execution);
    for (size_t i = 0; i < program->constants.count; i++)
        worker->words[program->constants.items[i]->place] = program->constants.items[i]->constant;
    for (size_t lane = 0; lane < lanes; lane++)
        worker->all[lane] = (uint16_t)lane;
    worker->lanes = 1;
    worker->time = 1;
    set_active(worker, (LaneSet){worker->all, 1});
    return worker;
}

void worker_free(Worker *worker) {
    const Program *program = worker->execution->program;
    for (size_t i = 0; worker->memories && i < program->allocations.count; i++)
        worker_memory_close(&worker->memories[i]);
    for (size_t i = 0; worker->loops && i <= program->depth; i++)
        free(worker->loops[i].starts);
    sparse_free(&worker->co_writers);
    free(worker->copies);
    free(worker->words);
    free(worker->taints);
    free(worker->flagged);
    arena_free(&worker->arena);
    free(worker);
}

static bool is_first_to_halt(Worker *worker, Halt halt) {
    int none = HALT_NONE;
    return atomic_compare_exchange_strong(&worker->execution->halt, &none, (int)halt);
}

bool halt_run(Worker *worker, Halt halt) {
    is_first_to_halt(worker, halt);
    return false;
}

bool halt_refused(Worker *worker, const Site *site, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const Text message = arena_vformat(&worker->arena, format, arguments);
    va_end(arguments);
    if (is_first_to_halt(worker, HALT_REFUSED)) {
        worker->execution->refused_at = site->span;
        worker->execution->refusal = message.bytes;
    }
    return false;
}

static Handler *handler_of(Instruction *instruction) {
    switch (instruction->opcode) {
    case OPCODE_CONSTANT:
    case OPCODE_SUM:
        break; // they are in no body
    case OPCODE_MULTIPLY_ADD:
    case OPCODE_OFFSET:
    case OPCODE_SPLAT:
    case OPCODE_COPY:
    case OPCODE_INTEGER:
    case OPCODE_REAL:
    case OPCODE_MATH:
    case OPCODE_SELECT:
    case OPCODE_CAST:
    case OPCODE_ENCODE:
    case OPCODE_DECODE:
        return arithmetic_handler(instruction);
    case OPCODE_ALLOCATE:
    case OPCODE_LOAD:
    case OPCODE_STORE:
    case OPCODE_COPY_AHEAD:
    case OPCODE_ATOMIC:
        return access_handler(instruction);
    case OPCODE_COMMIT:
    case OPCODE_AWAIT:
    case OPCODE_BARRIER:
    case OPCODE_WARP_BARRIER:
    case OPCODE_SHUFFLE:
    case OPCODE_ELECT:
    case OPCODE_BALLOT:
        return thread_handler(instruction);
    case OPCODE_CHECK_DIVISOR:
    case OPCODE_ASSERT:
    case OPCODE_CHECK_ENDING:
    case OPCODE_BRANCH:
    case OPCODE_LOOP:
    case OPCODE_REPEAT:
    case OPCODE_CALL:
    case OPCODE_LEAVE:
    case OPCODE_STRIPS:
    case OPCODE_THREADS:
    case OPCODE_TURNS:
        return control_handler(instruction);
    case OPCODE_PARTS:
        return run_parts;
    }
    return NULL;
}

void link_body(Instruction *body) {
    for (Instruction *instruction = body; instruction; instruction = instruction->next) {
        instruction->run = handler_of(instruction);
        link_body(instruction->bodies[0]);
        link_body(instruction->bodies[1]);
    }
}
