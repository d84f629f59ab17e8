/* Random inputs. A value depends only on the seed, its stream and its index, so any number of
 * threads make the same ones. */
#pragma once

#include "kernels/workloads/dtype.h"

enum distribution {
    RANDOM_SIGNED,   /* uniform in [-1, 1] */
    RANDOM_POSITIVE, /* uniform in [0, 1] */
    RANDOM_WIDE,     /* signed, times 2^u with u uniform in [-15, 15] */
    RANDOM_WHOLE,    /* from 0 to 2^30, so that two add without overflow, and never to -1 */
};

/* Streams 0 to 3 are the operands'. */
enum {
    STREAM_VERIFY = 4
};

/* SplitMix64's output at `index`. */
static inline uint64_t random_bits(uint64_t key, uint64_t index) {
    uint64_t bits = key + (index + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

static inline uint64_t random_key(int64_t seed, unsigned stream) {
    return random_bits(random_bits(0, (uint64_t)seed), stream);
}

/* In [-1, 1). */
static inline double random_signed(uint64_t key, uint64_t index) {
    return (double)(int64_t)random_bits(key, index) * 0x1p-63;
}

void random_fill(uint64_t key, enum distribution distribution, enum dtype dtype, void *data,
                 size_t count);
