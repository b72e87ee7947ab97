// What symbolic execution makes of a function. A symbolic expression is a scalar Expr that reads no
// memory and has no effect. Its variables are symbols, each of which is defined once.
#ifndef ANALYSIS_CHECK_CLAIM_H
#define ANALYSIS_CHECK_CLAIM_H

#include "ir/arith/facts.h"
#include "ir/support/map.h"

typedef enum {
    SYMBOL_VALUE,   // a name for `value`
    SYMBOL_COUNTER, // of a loop, a thread or a lane
    SYMBOL_CARRIED, // a mutable scalar as an iteration begins: first `value`, and then `next`
    SYMBOL_FINAL,   // the carried symbol `value`, after its loop
    SYMBOL_SIZE,    // an integer from the caller that is in the shape of a buffer
    SYMBOL_SCALAR,  // any other integer from the caller
    SYMBOL_INPUT,   // a number in the caller's memory, at `indices`
    SYMBOL_DATA,    // anything else that follows from the caller's data alone
    SYMBOL_OPAQUE,  // the kernel's own doing, which was not followed
} SymbolKind;

// What a symbolic expression rests on, at any remove.
typedef struct {
    bool on_program; // a counter, a size or a scalar
    bool on_data, on_opaque;
    bool on_narrow;       // the caller's, with bounds that come from its dtype and not the kernel
    const Expr *overflow; // a value that may overflow, or NULL
    uint32_t depth;       // of definitions
} Basis;

typedef enum {
    NUMBER_EXACT,
    NUMBER_FREE, // the caller's data can make it anything
    NUMBER_UNKNOWN,
} Certainty;

typedef struct {
    Certainty certainty;
    int64_t integer;
    double real;
} Number;

typedef struct SymbolicVar SymbolicVar;
struct SymbolicVar {
    SymbolKind kind;
    const Expr *expr; // its EXPR_VAR
    Basis basis;
    bool is_shown;    // a witness gives its value
    bool is_capacity; // a size that some access needs to be as large as other sizes
    const Expr *value, *next;
    const Buffer *buffer; // that it was loaded from
    ExprList indices;
    SymbolicVar *counter; // of a carried or a final symbol

    // Of a counter. That of a `while` has no extent, and counts from 0.
    const Expr *min, *extent, *step; // NULL for 0, for no end, and for 1
    const Expr *exit;                // true in the last iteration if that comes early; or NULL
    VECTOR(SymbolicVar *) carried;

    // What the slice that is being searched notes here.
    struct {
        uint32_t listed, core, seen; // each is a mark, which holds if it is the current one
        bool is_set;
        Number number;
        Bounds range; // of the values that are being tried, if `is_ranged`
        bool is_ranged;
        Number next;        // of a carried symbol
        bool has_choice;    // a counter has more than one value
        uint64_t evaluated; // when `number` was, for a name
    } work;
};

// One step of a path: into a loop, or past a condition. Paths share their beginnings.
typedef struct Premise Premise;
struct Premise {
    SymbolicVar *counter;
    const Expr *condition;
    bool is_promise; // an assertion, which is taken to hold unless it is seen to fail
    const Premise *before;
    size_t length; // of the path that ends here
};

typedef enum { OUTCOME_PROVED, OUTCOME_SEARCHED, OUTCOME_SKIPPED, OUTCOME_FAULTY } ClaimOutcome;

// A load, a store, a region or a pointer. It has the worst outcome of its claims.
typedef struct {
    const Expr *expr;
    ExprList indices; // symbolic
    bool is_searched, is_skipped, is_faulty;
} AccessSite;

typedef enum {
    CLAIM_INDEX,    // lies within its axis
    CLAIM_REGION,   // the same for one end of a range
    CLAIM_STORAGE,  // a count of bytes lies within the storage
    CLAIM_OVERFLOW, // no step of `value` overflows
    CLAIM_OVERLAP,  // the element with the number `value` has its place to itself
} ClaimKind;

// It is broken where `value` `relation` `limit`. Without a limit, the kind says when.
typedef struct {
    ClaimKind kind;
    const Expr *value, *limit;
    ExprKind relation;
    const Premise *path;

    AccessSite *site;     // NULL for arithmetic that is no index
    const Buffer *buffer; // whose axis, storage or layout it is about
    size_t axis;
    const Expr *other; // the other end of a range
    bool on_narrow;    // as in the Basis of the value
} Claim;

typedef struct {
    PointerMap symbols; // from a Var
    VECTOR(AccessSite *) sites;
    VECTOR(Claim) claims; // those that were not proved at once, in the order of the text
} Claims;

static inline SymbolicVar *claim_symbol_of(const Claims *claims, const Expr *var) {
    return pointer_map_get(&claims->symbols, var->var);
}

static inline void assume_counter(Facts *facts, const SymbolicVar *counter) {
    const Loop loop = {.var = counter->expr->var, counter->min, counter->extent, counter->step};
    if (counter->extent)
        facts_enter(facts, &(Stmt){STMT_FOR, .loop = loop});
}

#endif
