#include "kernels/backends/cuda/evict.h"

#include "kernels/platform/parallel.h"

#include <string.h>

enum {
    LINE_BYTES = 64
};

#if defined(__x86_64__)

#include <cpuid.h>
#include <immintrin.h>

/* On Intel's processors, each plain clflush waits for the one before it. */
__attribute__((target("clflushopt"))) static void evict_lines(void *data, size_t begin,
                                                              size_t end) {
    unsigned features = 0, unused = 0;
    __get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
    for (size_t line = begin; line < end; line++)
        if (features & bit_CLFLUSHOPT)
            _mm_clflushopt((char *)data + line * LINE_BYTES);
        else
            _mm_clflush((char *)data + line * LINE_BYTES);
    _mm_mfence();
}

void copy_past_caches(void *to, const void *from, size_t size_bytes) {
    size_t count = size_bytes / sizeof(__m128i), done = count * sizeof(__m128i);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
    memcpy((char *)to + done, (const char *)from + done, size_bytes - done);
    _mm_sfence();
}

#elif defined(__aarch64__)

static void evict_lines(void *data, size_t begin, size_t end) {
    for (size_t line = begin; line < end; line++)
        __asm__ volatile("dc civac, %0" : : "r"((char *)data + line * LINE_BYTES) : "memory");
    __asm__ volatile("dsb sy" : : : "memory");
}

void copy_past_caches(void *to, const void *from, size_t size_bytes) {
    memcpy(to, from, size_bytes);
}

#else
#error "the CUDA Toolkit's hosts, x86-64 and AArch64, are the ones supported"
#endif

void evict_from_caches(const void *data, size_t size_bytes) {
    parallel_for((size_bytes + LINE_BYTES - 1) / LINE_BYTES, 4, evict_lines, (void *)data);
}
