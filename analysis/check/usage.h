// How a function uses each buffer, which tells whose contents a check can follow.
#ifndef ANALYSIS_CHECK_USAGE_H
#define ANALYSIS_CHECK_USAGE_H

#include "ir/stmt.h"
#include "ir/support/map.h"

typedef struct {
    Arena *arena;
    PointerMap buffers;
} Usage;

Usage usage_of(Arena *arena, const Function *function);

// A mutable integer scalar, which only its own stores can change.
bool usage_is_counter(const Usage *usage, const Buffer *buffer);

// A floating-point parameter that the function only reads, so that its values are the caller's.
bool usage_is_real_input(const Usage *usage, const Buffer *buffer);

// `x = e` makes a mutable scalar. This turns those that are never assigned again into variables,
// which the prover can reason about.
const Function *bind_fixed_scalars(Context *context, const Function *function);

#endif
