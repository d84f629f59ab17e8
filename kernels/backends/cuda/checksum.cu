#include "kernels/harness/checksum.h"

constexpr unsigned THREADS = 256, WORDS_PER_THREAD = 32, WARP_SIZE = 32;

/* A thread sums WORDS_PER_THREAD words, a block's width apart. Each warp adds its total to `sum`.
 */
static __global__ void sum_words(const uint64_t *words, size_t count, unsigned long long *sum) {
    size_t first = size_t{blockIdx.x} * THREADS * WORDS_PER_THREAD + threadIdx.x;
    unsigned long long partial_sum = 0;
#pragma unroll
    for (unsigned i = 0; i < WORDS_PER_THREAD; i++) {
        size_t index = first + i * THREADS;
        partial_sum += checksum_compute_term(index < count ? words[index] : 0, index);
    }
    for (unsigned offset = WARP_SIZE / 2; offset > 0; offset /= 2)
        partial_sum += __shfl_down_sync(~0u, partial_sum, offset);
    if (threadIdx.x % WARP_SIZE == 0)
        atomicAdd(sum, partial_sum);
}

void checksum_launch(const void *data, size_t size_bytes, unsigned long long *sum, void *stream) {
    size_t count = checksum_count_words(size_bytes);
    unsigned blocks = (count - 1) / (THREADS * WORDS_PER_THREAD) + 1;
    sum_words<<<blocks, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        static_cast<const uint64_t *>(data), count, sum);
}
