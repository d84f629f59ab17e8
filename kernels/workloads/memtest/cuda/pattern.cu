#include "kernels/workloads/memtest/cuda/pattern.h"

namespace {

constexpr unsigned THREADS = 256;
/* Words that a thread reads before it looks at any, to keep the memory bus full. */
constexpr unsigned READS = 4;

static_assert(sizeof(ulonglong2) == PATTERN_WORD_BYTES, "a word is one 16-byte access");

/* Odd multipliers, so no two places have the same word. */
__device__ ulonglong2 word_at(size_t place, bool inverted) {
    unsigned long long flip = inverted ? ~0ull : 0;
    return {(place + 1) * 0x9e3779b97f4a7c15ull ^ flip, (place + 1) * 0xbf58476d1ce4e5b9ull ^ flip};
}

__global__ void __launch_bounds__(THREADS) write(ulonglong2 *words, size_t count, bool inverted) {
    size_t place = size_t{blockIdx.x} * THREADS + threadIdx.x;
    if (place < count)
        words[place] = word_at(place, inverted);
}

__global__ void __launch_bounds__(THREADS)
    check(const ulonglong2 *words, size_t count, bool inverted, pattern_findings *findings) {
    size_t first = size_t{blockIdx.x} * THREADS * READS + threadIdx.x;
    ulonglong2 found[READS];
    for (unsigned i = 0; i < READS; i++)
        if (first + i * THREADS < count)
            found[i] = words[first + i * THREADS];
    for (unsigned i = 0; i < READS; i++) {
        size_t place = first + i * THREADS;
        if (place >= count)
            return;
        ulonglong2 right = word_at(place, inverted);
        if (found[i].x != right.x || found[i].y != right.y) {
            atomicAdd(&findings->bad_bits,
                      __popcll(found[i].x ^ right.x) + __popcll(found[i].y ^ right.y));
            atomicMax(&findings->last_bad_word, place);
        }
        if (place == count - 1)
            atomicAdd(&findings->passes, 1);
    }
}

} // namespace

void pattern_write_launch(void *words, size_t count, bool inverted, void *stream) {
    write<<<(count - 1) / THREADS + 1, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        static_cast<ulonglong2 *>(words), count, inverted);
}

void pattern_check_launch(const void *words, size_t count, bool inverted,
                          pattern_findings *findings, void *stream) {
    check<<<(count - 1) / (THREADS * READS) + 1, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        static_cast<const ulonglong2 *>(words), count, inverted, findings);
}
