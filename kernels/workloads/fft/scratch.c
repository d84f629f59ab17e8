/* Upper bounds on the memory that each FFT library takes beside its operands. The factors are from
 * the peak memory of NumPy 1.24 and 2.4, FFTW 3.3.10 and cuFFT 12.0. */
#include "kernels/workloads/fft/fft.h"

#include <math.h>

enum {
    MAX_TRIAL_DIVISOR = 1024,
    /* cuFFT has kernels for prime factors up to this. */
    CUFFT_MAX_RADIX = 127,
};

/* An upper bound on the largest prime factor, which is exact unless two exceed MAX_TRIAL_DIVISOR.
 */
static double find_largest_factor(int64_t length) {
    uint32_t rest = (uint32_t)length;
    for (uint32_t divisor = 2; divisor <= MAX_TRIAL_DIVISOR && divisor * divisor <= rest;)
        if (rest % divisor == 0)
            rest /= divisor;
        else
            divisor += divisor == 2 ? 1 : 2;
    return rest;
}

/* NumPy works in f64, and keeps a result for each of two axes and a converted copy of f32 data. A
 * side whose largest factor exceeds its square root takes Bluestein's algorithm. */
static double estimate_numpy_bytes(const struct problem *problem,
                                   const struct transform *transform) {
    double line_points = 0;
    for (int axis = 0; axis < transform->rank; axis++) {
        double length = (double)transform->sides[axis];
        bool is_padded = find_largest_factor(transform->sides[axis]) > sqrt(length);
        line_points = fmax(line_points, (is_padded ? 11 : 2) * length);
    }
    double result_points = (double)transform->output_points * (double)problem->batch;
    return 16 * ((problem->dtype == DTYPE_F32 ? 3 : 2) * result_points + line_points);
}

/* Each thread may buffer a line, or pad a prime factor to a few times its size. */
static double estimate_fftw_points(const struct problem *problem,
                                   const struct transform *transform) {
    double all_points = (double)transform->points * (double)problem->batch, points = 0;
    for (int axis = 0; axis < transform->rank; axis++) {
        double length = (double)transform->sides[axis];
        double factor = find_largest_factor(transform->sides[axis]);
        points += fmax(length * fmin((double)problem->threads, all_points / length),
                       factor * (7 + 4 * fmin((double)problem->threads, all_points / factor)));
    }
    return problem->kind == FFT_R2C ? points / 2 : points;
}

/* cuFFT takes a work area of up to the data's size, and widens real data of odd length. A side with
 * a large factor is padded, with tables to match, unless it fits in shared memory. */
static double estimate_cufft_points(const struct problem *problem,
                                    const struct transform *transform) {
    bool is_real = problem->kind == FFT_R2C, is_odd = transform->sides[transform->rank - 1] % 2;
    double copies = !is_real ? 1.2 : is_odd ? 2.4 : 0.7, table_points = 0;
    int64_t max_shared_length = problem->dtype == DTYPE_F32 ? 4096 : 2048;
    for (int axis = 0; axis < transform->rank; axis++) {
        int64_t length = transform->sides[axis];
        if (length > max_shared_length && find_largest_factor(length) > CUFFT_MAX_RADIX) {
            copies = 5.2;
            table_points += (is_real ? 9 : 5) * (double)length;
        }
    }
    return copies * (double)transform->points * (double)problem->batch + table_points;
}

double fft_estimate_scratch_bytes(const struct problem *problem) {
    struct transform transform = fft_transform(problem);
    if (problem->variant->site == SITE_PYTHON)
        return estimate_numpy_bytes(problem, &transform);
    double points = problem->variant->site == SITE_GPU ? estimate_cufft_points(problem, &transform)
                                                       : estimate_fftw_points(problem, &transform);
    return points * 2 * (double)dtype_size(problem->dtype);
}
