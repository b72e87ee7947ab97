// Decides whether linear constraints have a solution in integers, in the manner of Pugh's Omega
// test. It gives up, and says so, past a fixed amount of work.
#ifndef LOWER_GPU_OMEGA_H
#define LOWER_GPU_OMEGA_H

#include "ir/arith/bounds.h"

enum { MOST_UNKNOWNS = 64, MOST_ROWS = 512 };

// A constant plus multiples of unknowns. Only the coefficients that `support` names are set, and
// none of those is 0.
typedef struct {
    uint64_t support;
    int64_t constant;
    int32_t coefficients[MOST_UNKNOWNS];
} Affine;

// range.min <= sum <= range.max
typedef struct {
    Bounds range;
    Affine sum;
} Row;

// `rows` has room for MOST_ROWS, of which those past `count` are the solver's working memory.
typedef struct {
    Row *rows;
    size_t count;
    int unknown_count;
    bool is_too_large; // something did not fit, so nothing follows from it
} System;

typedef enum { SOLUTION_NONE, SOLUTION_UNKNOWN, SOLUTION_EXISTS } Solution;

static inline void affine_set(Affine *sum, int64_t constant) {
    sum->support = 0;
    sum->constant = constant;
}

// Much less work than an assignment, since few coefficients are set.
void affine_copy(Affine *to, const Affine *from);

// Makes the sum a new unknown.
void system_add_unknown(System *system, Affine *sum);

// sum += other * scale
void affine_add(System *system, Affine *sum, const Affine *other, int64_t scale);

void system_require(System *system, const Affine *sum, Bounds range);

// What the bounds of single unknowns say of the sum.
Bounds system_range(const System *system, const Affine *sum);

Solution system_solve(const System *system);

#endif
