// Puts instructions in bodies, counts their steps, and gives them registers. A uniform value keeps
// its word for good. A varying one gives its register back after its last use, so that the
// registers of even an unrolled kernel stay in the cache.
#include "run/engine/compile/builder.h"

enum { FEWEST_STEPS = 4 }; // what an instruction costs, however few lanes it works for

enum { VECTOR_WORDS = 4 };

static uint64_t saturated(uint64_t a, uint64_t b, uint64_t factor) {
    uint64_t result;
    const bool fits =
        !__builtin_mul_overflow(b, factor, &result) && !__builtin_add_overflow(a, result, &result);
    return fits ? result : UINT64_MAX;
}

static OpenBody *innermost(ProgramBuilder *builder) {
    return &builder->open.items[builder_level(builder)];
}

void builder_start(ProgramBuilder *builder, Arena *arena) {
    *builder = (ProgramBuilder){arena, ARENA_NEW(arena, Program), .lane_count = 1};
    builder->program->lanes = VECTOR_WORDS;
    VECTOR_PUSH(arena, &builder->open, (OpenBody){.end = &builder->program->body});
}

static void inherit(Instruction *instruction, const Instruction *operand) {
    instruction->varying |= operand->varying;
    instruction->inputs |= operand->inputs;
    instruction->thread_axes |= operand->thread_axes;
    if (operand->level > instruction->level)
        instruction->level = operand->level;
}

Instruction *instruction_new(ProgramBuilder *builder, const Instruction *fields) {
    Instruction *instruction = arena_copy(builder->arena, fields, sizeof *fields);
    instruction->id = ++builder->count;
    for (size_t i = 0; i < COUNT_OF(fields->operands) && fields->operands[i]; i++)
        inherit(instruction, fields->operands[i]);
    if (fields->addend_count > 0)
        instruction->addends =
            arena_copy(builder->arena, fields->addends, fields->addend_count * sizeof(Addend));
    for (size_t i = 0; i < fields->addend_count; i++)
        inherit(instruction, fields->addends[i].value);
    return instruction;
}

static void append(ProgramBuilder *builder, uint32_t level, Instruction *instruction) {
    OpenBody *body = &builder->open.items[level];
    *body->end = instruction;
    body->end = &instruction->next;
    const bool in_lanes = builder->lanes && level >= builder->lanes->level &&
                          (instruction->varying || instruction->opcode == OPCODE_STORE);
    const bool is_wide = in_lanes && builder->lane_count > FEWEST_STEPS;
    body->steps = saturated(body->steps, 1, is_wide ? (uint64_t)builder->lane_count : FEWEST_STEPS);
    instruction->held_in = instruction;
}

// A value that is used inside a loop or a branch lives until that has ended.
static void note_use(ProgramBuilder *builder, Instruction *value, Instruction *user,
                     uint32_t user_level) {
    const bool has_inner = value->level < builder_level(builder);
    Instruction *inner = has_inner ? builder->open.items[value->level + 1].owner : NULL;
    const Instruction *last = value->last_user;
    const bool last_is_later = last && (last == inner || !last->held_in);
    if (value->level < user_level)
        value->last_user = inner;
    else if (!last_is_later)
        value->last_user = user;
}

static Instruction *add_up(ProgramBuilder *builder, const Instruction *sum) {
    Instruction *zero = make_integer(builder, 0);
    Instruction *totals[] = {make_integer(builder, sum->constant.integer), zero};
    for (size_t i = 0; i < sum->addend_count; i++) {
        const Addend addend = sum->addends[i];
        Instruction **total = &totals[addend.value->varying];
        const Instruction step = {.opcode = OPCODE_MULTIPLY_ADD,
                                  .constant = {addend.factor},
                                  .operands = {*total, addend.value}};
        *total = *total == zero && addend.factor == 1 ? addend.value : make_pure(builder, step);
    }
    if (totals[0] == zero || totals[1] == zero)
        return totals[totals[0] == zero];
    return make_pure(builder,
                     (Instruction){.opcode = OPCODE_OFFSET, .operands = {totals[1], totals[0]}});
}

static Instruction *hold(ProgramBuilder *builder, Instruction *value, bool varying);

static void hold_sources(ProgramBuilder *builder, Instruction *user, bool varying, uint32_t level) {
    const bool mixes = user->opcode == OPCODE_OFFSET || user->opcode == OPCODE_SPLAT;
    const size_t count = user->opcode == OPCODE_SPLAT ? 1 : COUNT_OF(user->operands);
    for (size_t i = 0; i < count && user->operands[i]; i++)
        user->sources[i] = hold(builder, user->operands[i], varying && !mixes);
    for (size_t i = 0; i < count && user->operands[i]; i++)
        note_use(builder, user->sources[i], user, level);
}

static Instruction *hold(ProgramBuilder *builder, Instruction *value, bool varying) {
    if (varying && !value->varying)
        value = make_pure(
            builder, (Instruction){.opcode = OPCODE_SPLAT, .operands = {value, builder->lanes}});
    if (value->held_in)
        return value->held_in;
    if (value->opcode == OPCODE_SUM) {
        value->held_in = hold(builder, add_up(builder, value), false);
    } else if (is_constant(value)) {
        VECTOR_PUSH(builder->arena, &builder->program->constants, value);
        value->held_in = value;
    } else {
        hold_sources(builder, value, value->varying, value->level);
        append(builder, value->level, value);
    }
    return value->held_in;
}

Instruction *require_value(ProgramBuilder *builder, Instruction *value, Instruction *user,
                           bool varying) {
    if (!value)
        return NULL;
    Instruction *holder = hold(builder, value, varying);
    note_use(builder, holder, user, builder_level(builder));
    return holder;
}

Instruction *compute_now(ProgramBuilder *builder, Instruction *value) {
    hold(builder, value, false);
    return value;
}

void require_addends(ProgramBuilder *builder, Instruction *value, Instruction *user) {
    Addend one;
    const AddendList list = addends_of(value, &one);
    for (size_t i = 0; i < list.count; i++)
        require_value(builder, list.items[i].value, user, false);
}

Instruction *begin_instruction(ProgramBuilder *builder, Instruction fields) {
    Instruction *instruction = instruction_new(builder, &fields);
    instruction->level = builder_level(builder);
    if (instruction->low == 0 && instruction->high == 0) {
        instruction->low = INT64_MIN;
        instruction->high = INT64_MAX;
    }
    return instruction;
}

// A message may show any counter round the site.
static void require_counters(ProgramBuilder *builder, Instruction *user) {
    for (const LoopCounter *counter = user->site ? user->site->counters : NULL; counter;
         counter = counter->outer)
        require_addends(builder, counter->value, user);
}

void end_instruction(ProgramBuilder *builder, Instruction *instruction) {
    require_counters(builder, instruction);
    hold_sources(builder, instruction, instruction->varying, instruction->level);
    append(builder, instruction->level, instruction);
}

Instruction *emit_effect(ProgramBuilder *builder, Instruction fields) {
    Instruction *instruction = begin_instruction(builder, fields);
    end_instruction(builder, instruction);
    return instruction;
}

Instruction *open_body(ProgramBuilder *builder, Instruction fields) {
    Instruction *owner = instruction_new(builder, &fields);
    const Instruction *operand = fields.operands[0];
    hold_sources(builder, owner, false, builder_level(builder));
    require_counters(builder, owner);
    const uint64_t inputs = innermost(builder)->inputs | owner->inputs;
    VECTOR_PUSH(builder->arena, &builder->open, (OpenBody){owner, &owner->bodies[0], inputs, 0, 0});
    owner->level = builder_level(builder);
    owner->held_in = owner;
    owner->thread_axes = 0;
    owner->varying = fields.opcode == OPCODE_STRIPS || fields.opcode == OPCODE_THREADS;
    owner->high = operand && operand->high > 0 ? operand->high - 1 : 0;
    if (owner->level > builder->program->depth)
        builder->program->depth = owner->level;
    if (!owner->varying)
        return owner;

    const int64_t most = fields.opcode == OPCODE_STRIPS ? STRIP_LANES : MOST_BLOCK_THREADS;
    builder->lanes = owner;
    builder->lane_count = owner->high < most ? owner->high + 1 : most;
    if (fields.opcode == OPCODE_THREADS)
        owner->high = builder->lane_count - 1;
    while (builder->program->lanes < builder->lane_count)
        builder->program->lanes += VECTOR_WORDS;
    return owner;
}

void open_second_body(ProgramBuilder *builder) {
    OpenBody *body = innermost(builder);
    body->end = &body->owner->bodies[1];
}

// How often a body surely runs, if it is reached.
static uint64_t passes_through(const Instruction *owner, int64_t lane_count) {
    const int64_t count = owner->operands[0] ? owner->operands[0]->low : 0;
    if (count < 1 || owner->may_leave)
        return 1;
    if (owner->opcode == OPCODE_STRIPS)
        return (uint64_t)((count - 1) / lane_count + 1);
    return owner->opcode == OPCODE_LOOP || owner->opcode == OPCODE_PARTS ? (uint64_t)count : 1;
}

void close_body(ProgramBuilder *builder) {
    const OpenBody body = builder->open.items[--builder->open.count];
    Instruction *owner = body.owner;
    owner->steps = body.steps + 1;
    owner->expected_steps = saturated(owner->steps, body.inner_steps, 1);
    if (owner->opcode != OPCODE_BRANCH)
        innermost(builder)->inner_steps =
            saturated(innermost(builder)->inner_steps, owner->expected_steps,
                      passes_through(owner, builder->lane_count));
    if (owner == builder->lanes) {
        builder->lanes = NULL;
        builder->lane_count = 1;
    }
    append(builder, builder_level(builder), owner);
}

typedef struct {
    Arena *arena;
    Program *program;
    VECTOR(uint32_t) free;
} RegisterPool;

static void give_register(RegisterPool *pool, Instruction *instruction) {
    if (instruction->varying && pool->free.count > 0) {
        instruction->place = pool->free.items[--pool->free.count];
        return;
    }
    instruction->place = pool->program->words;
    pool->program->words += instruction->varying ? pool->program->lanes : 1;
}

static void give_registers(RegisterPool *pool, Instruction *body) {
    for (Instruction *instruction = body; instruction; instruction = instruction->next) {
        give_register(pool, instruction);
        for (size_t i = 0; i < COUNT_OF(instruction->sources) && instruction->sources[i]; i++)
            instruction->places[i] = instruction->sources[i]->place;
        const bool is_owner = instruction->bodies[0] || instruction->bodies[1];
        Instruction *last =
            instruction->last_user && !is_owner ? instruction->last_user : instruction;
        if (instruction->varying) {
            instruction->next_dying = last->dying;
            last->dying = instruction;
        }
        give_registers(pool, instruction->bodies[0]);
        give_registers(pool, instruction->bodies[1]);
        for (const Instruction *dead = instruction->dying; dead; dead = dead->next_dying)
            VECTOR_PUSH(pool->arena, &pool->free, dead->place);
    }
}

Program *builder_finish(ProgramBuilder *builder) {
    Program *program = builder->program;
    RegisterPool pool = {.arena = builder->arena, .program = program};
    for (size_t i = 0; i < program->constants.count; i++)
        give_register(&pool, program->constants.items[i]);
    give_registers(&pool, program->body);
    program->words += program->lanes; // a source that is absent is read, at place 0, and not used
    return program;
}
