/* Usage: fftw N. One complex f32 transform, on FFTW's OpenMP threads, with no limit on planning. */
#include "bench/peers/peer.h"

#include <fftw3.h>

const int peer_size_count = 1;

static size_t length;
static float *input, *output;
static fftwf_plan plan;

void peer_allocate(const size_t *sizes) {
    length = sizes[0];
    input = peer_create_array(2 * length);
    output = peer_create_array(2 * length);
    fftwf_init_threads();
}

bool peer_configure(int algorithm, int threads) {
    if (algorithm > 0 || (threads & (threads - 1)) != 0)
        return false;
    fftwf_destroy_plan(plan);
    fftwf_plan_with_nthreads(threads);
    plan = fftwf_plan_dft_1d((int)length, (fftwf_complex *)input, (fftwf_complex *)output,
                             FFTW_FORWARD, FFTW_MEASURE);
    peer_fill_array(input, 2 * length);
    return true;
}

void peer_run(void) {
    fftwf_execute(plan);
}
