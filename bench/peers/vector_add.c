/* Usage: vector_add N. An OpenMP loop over f32 vectors, with the processor's widest instructions.
 */
#include "bench/peers/peer.h"

const int peer_size_count = 1;

static size_t length;
static float *a, *b, *c;
static int thread_count;

void peer_allocate(const size_t *sizes) {
    length = sizes[0];
    a = peer_create_array(length);
    b = peer_create_array(length);
    c = peer_create_array(length);
}

bool peer_configure(int algorithm, int threads) {
    thread_count = threads;
    return algorithm == 0;
}

#ifdef __x86_64__
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
static void
add_range(size_t begin, size_t end) {
#pragma omp simd
    for (size_t i = begin; i < end; i++)
        c[i] = a[i] + b[i];
}

void peer_run(void) {
    if (thread_count == 1) {
        add_range(0, length);
        return;
    }
#pragma omp parallel for num_threads(thread_count) schedule(static)
    for (int part = 0; part < thread_count; part++)
        add_range(length * part / thread_count, length * (part + 1) / thread_count);
}
