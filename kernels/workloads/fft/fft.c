#include "kernels/workloads/fft/fft.h"

#include "common/array.h"
#include "kernels/workloads/random.h"
#include "kernels/workloads/workloads.h"

#include <math.h>

/* Past this, f32's own rounding over a transform could hide one wrong element from the check. */
#define POINTS_LIMIT 0x1p30

static const struct choice kinds[] = {{"c2c", FFT_C2C, "complex"}, {"r2c", FFT_R2C, "real"}, {0}};
static const struct choice dtypes[] = {
    {"f32", DTYPE_F32, DTYPE_ALIASES_F32 " complex64 cfloat"},
    {"f64", DTYPE_F64, DTYPE_ALIASES_F64 " complex128 cdouble"},
    {0},
};

static const struct param params[] = {
    {PARAM(n, PARAM_COUNT, ROLE_SIZE), .min = 1, .max = POINTS_LIMIT,
     .help = "Length of a one-dimensional transform (this or shape is required)"},
    {PARAM(shape, PARAM_SHAPE, ROLE_SIZE), .min = 1, .max = POINTS_LIMIT,
     .help = "Up to three sides, such as 512x512"},
    {PARAM(batch, PARAM_COUNT, ROLE_SIZE), .min = 1, .max = INT32_MAX, .preset = 1,
     .help = "Transforms per run"},
    {PARAM(kind, PARAM_CHOICE, ROLE_PROBLEM), .choices = kinds, .preset = FFT_C2C,
     .help = "c2c has complex input, r2c real"},
    {PARAM(dtype, PARAM_CHOICE, ROLE_PROBLEM), .choices = dtypes, .preset = DTYPE_F32,
     .help = "Precision of each real or imaginary part"},
};

/* One dimension is always spelled `n`, so that it is one series however it was asked for. */
static bool resolve(struct problem *problem, struct error *error) {
    struct shape *shape = &problem->shape;
    if ((problem->n > 0) == (shape->rank > 0))
        return error_set(error, ERROR_INVALID,
                         "fft needs either n (such as 4096) or shape (such as \"512x512\")%s",
                         problem->n > 0 ? ", not both" : "");
    double points = 1;
    for (int64_t axis = 0; axis < shape->rank; axis++)
        points *= (double)shape->sides[axis];
    if (points > POINTS_LIMIT)
        return error_set(error, ERROR_INVALID,
                         "shape has %.0f points, and one transform may have at most %.0f", points,
                         POINTS_LIMIT);
    if (shape->rank == 1) {
        problem->n = shape->sides[0];
        *shape = (struct shape){0};
    }
    return true;
}

struct transform fft_transform(const struct problem *problem) {
    struct shape shape = problem->n > 0 ? (struct shape){1, {problem->n}} : problem->shape;
    struct transform transform = {.rank = (int)shape.rank, .points = 1, .output_points = 1};
    for (int axis = 0; axis < transform.rank; axis++) {
        bool halved = problem->kind == FFT_R2C && axis == transform.rank - 1;
        transform.sides[axis] = shape.sides[axis];
        transform.output_sides[axis] = halved ? shape.sides[axis] / 2 + 1 : shape.sides[axis];
        transform.points *= transform.sides[axis];
        transform.output_points *= transform.output_sides[axis];
    }
    return transform;
}

static double input_numbers(const struct problem *problem) {
    return (double)fft_transform(problem).points * (double)problem->batch *
           (problem->kind == FFT_C2C ? 2 : 1);
}

static struct layout layout(const struct problem *problem) {
    struct transform transform = fft_transform(problem);
    double size = (double)dtype_size(problem->dtype), batch = (double)problem->batch;
    double points = (double)transform.points, input = input_numbers(problem) * size;
    double output = (double)transform.output_points * batch * 2 * size;
    return (struct layout){
        .count = 2,
        .operands = {{.bytes = input}, {.bytes = output, .output = true}},
        .flops = (problem->kind == FFT_C2C ? 5 : 2.5) * points * log2(points) * batch,
        .bytes = input + output,
        .verify_bytes = fft_verify_bytes(problem),
        .scratch_bytes = fft_estimate_scratch_bytes(problem),
    };
}

static void fill(const struct problem *problem, void *const *operands) {
    random_fill(random_key(problem->seed, FFT_INPUT), RANDOM_SIGNED, problem->dtype,
                operands[FFT_INPUT], (size_t)input_numbers(problem));
}

static const struct variant variants[] = {
    {&fft_workload, "numpy", "NumPy's fft, on one thread", SITE_PYTHON, .library = true,
     .solver = &fft_numpy},
    {&fft_workload, "fftw", "FFTW, threaded, with a measured plan", SITE_HOST, .tuned = true,
     .library = true, .threaded = true, .limits_threads = true, .plans = true, .method_revision = 1,
     .solver = &fft_fftw},
    {&fft_workload, "cufft", "NVIDIA's cuFFT", SITE_GPU, .tuned = true, .library = true,
     .unit = unit_memory, .solver = CUDA_SOLVER(fft_cufft)},
};

const struct workload fft_workload = {
    .name = "fft",
    .help = "Fast Fourier transform in one to three dimensions",
    .rate = RATE_FLOPS,
    .computes = true,
    .params = params,
    .param_count = ARRAY_LENGTH(params),
    .variants = variants,
    .variant_count = ARRAY_LENGTH(variants),
    .resolve = resolve,
    .layout = layout,
    .fill = fill,
    .verify = fft_verify,
};
