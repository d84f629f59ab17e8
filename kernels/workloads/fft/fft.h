/* Forward, unscaled, out-of-place transforms over row-major data, `batch` of them end to end. A
 * real transform keeps the first half (and one) of its last axis, as FFTW, cuFFT and NumPy do. */
#pragma once

#include "kernels/solver.h"
#include "kernels/workloads/dtype.h"

enum {
    FFT_INPUT,
    FFT_OUTPUT,
};

enum fft_kind {
    FFT_C2C,
    FFT_R2C,
};

/* One transform. */
struct transform {
    int rank;
    int64_t sides[SHAPE_MAX_RANK];
    int64_t output_sides[SHAPE_MAX_RANK];
    int64_t points, output_points;
};

struct transform fft_transform(const struct problem *problem);

extern const struct solver fft_numpy, fft_fftw, fft_cufft;

bool fft_verify(const struct problem *problem, void *const *operands, struct check *check,
                struct error *error);
double fft_verify_bytes(const struct problem *problem);
double fft_estimate_scratch_bytes(const struct problem *problem);
