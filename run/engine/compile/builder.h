// Makes instructions and puts them in their bodies.
//
// A pure instruction is made once for any operands, knows the range of its value, and joins a body
// only when something with an effect needs it: then it goes to the end of the outermost open body
// that has its operands. Integer arithmetic that is proved not to wrap is kept as a SUM, so that
// terms cancel, and are added up from the outermost to the innermost.
#ifndef RUN_ENGINE_COMPILE_BUILDER_H
#define RUN_ENGINE_COMPILE_BUILDER_H

#include "ir/support/map.h"
#include "run/engine/program.h"

// A body that is being filled.
typedef struct {
    Instruction *owner;
    Instruction **end; // where the next instruction is linked
    uint64_t inputs;   // that decide whether it runs
    uint64_t steps, inner_steps;
} OpenBody;

typedef struct {
    Arena *arena;
    Program *program;
    TextMap made;
    VECTOR(OpenBody) open; // an instruction's level is a place in this
    uint32_t count;
    Instruction *lanes; // the STRIPS or THREADS that is open, or NULL
    int64_t lane_count; // the most that it has; otherwise 1
} ProgramBuilder;

// ---- values.c: pure instructions

Instruction *make_integer(ProgramBuilder *builder, int64_t value);
Instruction *make_real(ProgramBuilder *builder, double value);

// From the opcode, the operands and the other fields that the opcode uses. Constants are folded.
Instruction *make_pure(ProgramBuilder *builder, Instruction fields);

// a + b * factor, and a * b, for addresses and counters: they wrap at 64 bits, in silence.
Instruction *make_sum(ProgramBuilder *builder, Instruction *a, Instruction *b, int64_t factor);
Instruction *make_product(ProgramBuilder *builder, Instruction *a, Instruction *b);

// An operator of the language, on scalars of `dtype`. `site` is where an overflow is, or NULL.
Instruction *make_binary(ProgramBuilder *builder, ExprKind kind, DType dtype, Instruction *a,
                         Instruction *b, const Site *site);

Instruction *make_select(ProgramBuilder *builder, Instruction *condition, Instruction *if_true,
                         Instruction *if_false);
Instruction *make_cast(ProgramBuilder *builder, DType from, DType to, Instruction *value);

// NULL stands for true, in the operands and in the result.
Instruction *make_both(ProgramBuilder *builder, Instruction *a, Instruction *b);
Instruction *make_within(ProgramBuilder *builder, Instruction *index, Instruction *extent);
Instruction *make_is_multiple(ProgramBuilder *builder, Instruction *value, int64_t power_of_two);

// The constant and the addends of any integer. `one` is room for the addend of what is no sum.
typedef struct {
    int64_t constant;
    const Addend *items;
    size_t count;
} AddendList;

AddendList addends_of(Instruction *value, Addend *one);
Instruction *make_addends(ProgramBuilder *builder, AddendList list);

static inline Instruction *make_index(ProgramBuilder *builder, ExprKind kind, Instruction *a,
                                      Instruction *b) {
    return make_binary(builder, kind, INT64_DTYPE, a, b, NULL);
}

static inline Instruction *make_index_by(ProgramBuilder *builder, ExprKind kind, Instruction *a,
                                         int64_t b) {
    return make_index(builder, kind, a, make_integer(builder, b));
}

static inline Instruction *make_not(ProgramBuilder *builder, Instruction *condition) {
    return make_index_by(builder, EXPR_EQ, condition, 0);
}

// Divides `number` by `base`, and gives the remainder.
static inline Instruction *take_digit(ProgramBuilder *builder, Instruction **number,
                                      Instruction *base) {
    Instruction *digit = make_index(builder, EXPR_FLOOR_MOD, *number, base);
    *number = make_index(builder, EXPR_FLOOR_DIV, *number, base);
    return digit;
}

static inline Instruction *make_ceiling(ProgramBuilder *builder, Instruction *a, Instruction *b) {
    Instruction *padded = make_index_by(builder, EXPR_SUB, make_sum(builder, a, b, 1), 1);
    return make_index(builder, EXPR_FLOOR_DIV, padded, b);
}

static inline bool is_constant(const Instruction *value) {
    return value->opcode == OPCODE_CONSTANT;
}

static inline bool is_bounded(const Instruction *value) {
    return value->low > INT64_MIN && value->high < INT64_MAX;
}

// ---- bodies.c: placing instructions

void builder_start(ProgramBuilder *builder, Arena *arena);

// Closes the program's body, and gives out the registers.
Program *builder_finish(ProgramBuilder *builder);

static inline uint32_t builder_level(const ProgramBuilder *builder) {
    return (uint32_t)builder->open.count - 1;
}

// A new instruction, with what follows from its operands filled in.
Instruction *instruction_new(ProgramBuilder *builder, const Instruction *fields);

// Appends an instruction with an effect to the innermost body. If it is varying, so are its
// sources.
Instruction *emit_effect(ProgramBuilder *builder, Instruction fields);

// Has `value` computed before `user`, which is the next to be emitted. Returns what holds it.
Instruction *require_value(ProgramBuilder *builder, Instruction *value, Instruction *user,
                           bool varying);

// Has a value computed here, so that what it is made of need not stay in registers.
Instruction *compute_now(ProgramBuilder *builder, Instruction *value);

// The same for the addends of a value, which is all that a message needs to work it out.
void require_addends(ProgramBuilder *builder, Instruction *value, Instruction *user);

// Emits in two steps, so that `require_value` can be called between them.
Instruction *begin_instruction(ProgramBuilder *builder, Instruction fields);
void end_instruction(ProgramBuilder *builder, Instruction *instruction);

// Emits an instruction with bodies: all that is emitted until close_body is inside it.
Instruction *open_body(ProgramBuilder *builder, Instruction fields);
void open_second_body(ProgramBuilder *builder);
void close_body(ProgramBuilder *builder);

#endif
