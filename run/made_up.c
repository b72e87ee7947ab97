#include "run/made_up.h"

#include <math.h>

#include "ir/float_format.h"

enum { SMALL_INTEGER = 100, SORTED_RUN = 4, COIN_TOSSES = 63, FEW_COIN_TOSSES = 15 };

static const struct {
    const char *phrase;
    MadeUpRange narrower;
    uint64_t mask;
} ranges[] = {
    [RANGE_WIDE] = {"", RANGE_BELOW_32, UINT64_MAX},
    [RANGE_BELOW_32] = {"below 32", RANGE_ASCENDING, 31},
    [RANGE_ASCENDING] = {"ascending", RANGE_BELOW_8, 15},
    [RANGE_BELOW_8] = {"below 8", RANGE_BELOW_4, 7},
    [RANGE_BELOW_4] = {"below 4", RANGE_BELOW_2, 3},
    [RANGE_BELOW_2] = {"below 2", RANGE_ONES, 1},
    [RANGE_ONES] = {"as ones", RANGE_ZEROS, 1},
    [RANGE_ZEROS] = {"as zeros", RANGE_ZEROS, 0},
    [RANGE_SORTED] = {"slowly ascending", RANGE_SORTED, 0},
    [RANGE_POSITIVE] = {"above 0", RANGE_POSITIVE, 0},
};

bool range_narrow(MadeUpRange *range) {
    const MadeUpRange before = *range;
    *range = ranges[before].narrower;
    return *range != before;
}

const char *range_phrase(MadeUpRange range) {
    return ranges[range].phrase;
}

int64_t range_top(MadeUpRange range) {
    return (int64_t)ranges[range].mask;
}

// The finishing steps of SplitMix64.
uint64_t seed_mix(uint64_t seed, uint64_t number) {
    uint64_t bits = seed + (number + 1) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

// A float is told by how many of an odd number of coins fall heads. Formats of 16 bits and fewer
// get fewer coins, which keeps the sums of thousands of products exact.
static int coins_for(DType dtype) {
    return dtype.bits > 16 ? COIN_TOSSES : FEW_COIN_TOSSES;
}

static int count_heads(uint64_t random, int coins) {
    return __builtin_popcountll(random >> (64 - coins));
}

static uint64_t real_bits(DType dtype, MadeUpRange range, int heads) {
    const int lead = heads - coins_for(dtype) / 2;
    const double value = (lead > 0 ? lead : lead - 1) / 4.0;
    const bool has_sign = range != RANGE_POSITIVE && dtype.code != DTYPE_FLOAT8_E8M0FNU;
    return float_encode(dtype, has_sign ? value : fabs(value));
}

static uint64_t integer_bits(DType dtype, MadeUpRange range, uint64_t random, size_t index) {
    if (range == RANGE_ASCENDING)
        return index;
    if (range == RANGE_SORTED)
        return index / SORTED_RUN;
    if (range == RANGE_ONES)
        return 1;
    if (range == RANGE_WIDE && dtype.code == DTYPE_INT && dtype.bits > 8)
        return random % (2 * SMALL_INTEGER + 1) - SMALL_INTEGER;
    return random & ranges[range].mask;
}

uint64_t made_up_bits(MadeUp source, DType dtype, size_t index) {
    const uint64_t random = seed_mix(source.seed, index);
    if (dtype_is_float(dtype))
        return real_bits(dtype, source.range, count_heads(random, coins_for(dtype)));
    const int bits = dtype.code == DTYPE_BOOL ? 1 : dtype.bits;
    return integer_bits(dtype, source.range, random, index) & UINT64_MAX >> (64 - bits);
}

void made_up_fill(const void *state, Array *array, size_t first, size_t count) {
    const MadeUp *source = state;
    if (!dtype_is_float(array->dtype)) {
        for (size_t i = first; i < first + count; i++)
            array_put_bits(array, i, made_up_bits(*source, array->dtype, i));
        return;
    }
    const int coins = coins_for(array->dtype);
    uint64_t encoded[COIN_TOSSES + 1];
    for (int heads = 0; heads <= coins; heads++)
        encoded[heads] = real_bits(array->dtype, source->range, heads);
    for (size_t i = first; i < first + count; i++) {
        const uint64_t bits = encoded[count_heads(seed_mix(source->seed, i), coins)];
        if (array->dtype.bits == 32)
            ((uint32_t *)array->bytes)[i] = (uint32_t)bits;
        else if (array->dtype.bits == 16)
            ((uint16_t *)array->bytes)[i] = (uint16_t)bits;
        else
            array_put_bits(array, i, bits);
    }
}
