// The values that the evaluator computes with: one number or pointer each, since vectors are
// evaluated lane by lane. A value also remembers what it rests on, so that whoever runs a function
// can tell an index that the program fixes from one that made-up data happened to give.
#ifndef ANALYSIS_EVAL_VALUE_H
#define ANALYSIS_EVAL_VALUE_H

#include "ir/buffer.h"

// What a pointer points into: an allocation, made anew each time that it is reached, or memory from
// outside the function.
typedef struct {
    uint64_t key;         // outside memory has the same key in every function
    Text name;            // for messages
    const Buffer *buffer; // that owns it, or NULL
    bool allocated;
    int64_t bits;       // it has at least so many; 0 if that is not known
    int64_t most_bits;  // more than `bits` only where a swizzle stirs a last block that is not full
    int concurrency;    // how many parallel or thread loops were running when it was made
    int64_t open_until; // the machine's clock when its scope ended
    void *note;         // for the observer
} Storage;

typedef enum { VALUE_INTEGER, VALUE_REAL, VALUE_POINTER } ValueKind;

// Flags, which a result inherits from its operands.
typedef enum {
    DOUBT_REAL_INPUT = 1, // floating-point input, which a caller is free to choose
    DOUBT_DATA = 2,       // any other memory, or the result of a call
    DOUBT_UNDEFINED = 4,  // signed overflow, a division by zero, a shift too far
} Doubt;

typedef struct Overflow Overflow;

typedef struct {
    union {
        int64_t integer; // of a pointer: bits from the start of its storage
        double real;
    };
    union {
        Storage *storage;         // of a pointer
        const Overflow *overflow; // of a number: the first that it rests on, or NULL
    };
    uint32_t symbols; // a bit for each free variable that it rests on
    uint8_t kind;     // a ValueKind
    uint8_t doubts;
} Value;

// A 32-bit operation whose result did not fit. A narrowing cast has no right operand.
struct Overflow {
    const Expr *expr;
    Value left, right;
    int64_t exact;
};

static inline Value value_of_integer(int64_t integer) {
    return (Value){.integer = integer, .kind = VALUE_INTEGER};
}

static inline Value value_of_pointer(Storage *storage, int64_t bit) {
    return (Value){.integer = bit, .storage = storage, .kind = VALUE_POINTER};
}

static inline const Overflow *value_overflow(Value value) {
    return value.kind == VALUE_POINTER ? NULL : value.overflow;
}

// `value`, resting also on all that `other` rests on.
static inline Value value_resting_on(Value value, Value other) {
    value.doubts |= other.doubts;
    value.symbols |= other.symbols;
    if (value.kind != VALUE_POINTER && !value.overflow)
        value.overflow = value_overflow(other);
    return value;
}

static inline Value value_doubted(Value value, Doubt doubt) {
    value.doubts |= (uint8_t)doubt;
    return value;
}

// A pointer counts as 1 here, since its address is not known.
int64_t value_integer(Value value);
double value_real(Value value);

Value value_of_real(DType dtype, double real);

// `expr` is the binary node or the cast that is being evaluated.
Value value_binary(Arena *arena, const Expr *expr, Value left, Value right);
Value value_cast(Arena *arena, const Expr *expr, Value operand);

// Made-up data of a numeric dtype. Integers lie in [0, range).
Value value_noise(DType dtype, uint64_t seed, int64_t range);

// Equal numbers have equal hashes, whatever their kind.
uint64_t value_hash(Value value);

static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ (hash >> 29) ^ word) * 0x9E3779B97F4A7C15U + word + 1;
    hash = (hash ^ (hash >> 32)) * 0xD6E8FEB86659FD93U;
    return hash ^ (hash >> 32);
}

uint64_t hash_of_text(Text text);

#endif
