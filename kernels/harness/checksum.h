/* A checksum that detects a change in an output. It is a sum of one term for each 8-byte word, so
 * any number of threads give the same value. Operands are padded to 256 bytes, so the last word of
 * one is always readable. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define CHECKSUM_FUNCTION static inline __host__ __device__
extern "C" {
#else
#define CHECKSUM_FUNCTION static inline
#endif

/* Both steps are bijections, so a change in one word always changes the sum. The fold keeps two
 * flipped sign bits from cancelling. */
CHECKSUM_FUNCTION uint64_t checksum_compute_term(uint64_t word, size_t index) {
    return (word ^ word >> 32) * (2 * index + 1);
}

static inline size_t checksum_count_words(size_t size_bytes) {
    return (size_bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

uint64_t checksum_compute(const void *data, size_t size_bytes);

/* Adds the checksum of device memory to the device variable `sum`. The caller reads
 * cudaGetLastError(). */
void checksum_launch(const void *data, size_t size_bytes, unsigned long long *sum, void *stream);

#ifdef __CUDACC__
}
#endif
