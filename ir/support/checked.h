// Arithmetic on sizes and addresses that cannot wrap. A result that does not fit is TOO_LARGE, and
// so is any that is worked out from it, so a chain of steps needs one test, at its end.
#ifndef IR_SUPPORT_CHECKED_H
#define IR_SUPPORT_CHECKED_H

#include <stdbool.h>
#include <stdint.h>

#define TOO_LARGE INT64_MAX

static inline int64_t checked_add(int64_t a, int64_t b) {
    int64_t sum;
    return a == TOO_LARGE || b == TOO_LARGE || __builtin_add_overflow(a, b, &sum) ? TOO_LARGE : sum;
}

static inline int64_t checked_mul(int64_t a, int64_t b) {
    int64_t product;
    const bool fits = a != TOO_LARGE && b != TOO_LARGE && !__builtin_mul_overflow(a, b, &product);
    return fits ? product : TOO_LARGE;
}

#endif
