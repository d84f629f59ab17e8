#include "kernels/workloads/transfer/cuda/copy.h"

constexpr unsigned THREADS = 256;

/* A thread copies 16 bytes, or what is left of them. */
static __global__ void copy(char *to, const char *from, size_t size_bytes) {
    size_t at = (size_t{blockIdx.x} * THREADS + threadIdx.x) * sizeof(uint4);
    if (at + sizeof(uint4) <= size_bytes)
        *reinterpret_cast<uint4 *>(to + at) = *reinterpret_cast<const uint4 *>(from + at);
    else
        for (; at < size_bytes; at++)
            to[at] = from[at];
}

void copy_launch(void *to, const void *from, size_t size_bytes, void *stream) {
    unsigned blocks = (size_bytes - 1) / (THREADS * sizeof(uint4)) + 1;
    copy<<<blocks, THREADS, 0, static_cast<cudaStream_t>(stream)>>>(
        static_cast<char *>(to), static_cast<const char *>(from), size_bytes);
}
