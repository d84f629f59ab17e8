#include "kernels/workloads/gemm/gemm.h"

#include "common/array.h"
#include "kernels/workloads/gemm/cuda/split.h"
#include "kernels/workloads/random.h"
#include "kernels/workloads/workloads.h"

#include <math.h>

static const struct choice dtypes[] = {
    DTYPE_CHOICE_F32,
    DTYPE_CHOICE_F64,
    {"tf32", DTYPE_TF32, "tensorfloat32"},
    {"f16", DTYPE_F16, "fp16 float16 half"},
    {"bf16", DTYPE_BF16, "bfloat16"},
    {0},
};

static const struct choice distributions[] = {
    {"signed", RANDOM_SIGNED, NULL},
    {"positive", RANDOM_POSITIVE, NULL},
    {"wide", RANDOM_WIDE, NULL},
    {0},
};

/* BLAS takes each side as an int. */
static const struct param params[] = {
    {PARAM(m, PARAM_COUNT, ROLE_SIZE), .min = 1, .max = INT32_MAX,
     .help = "Rows of A and C (default: n)"},
    {PARAM(n, PARAM_COUNT, ROLE_SIZE), .min = 1, .max = INT32_MAX,
     .help = "Columns of B and C (required)"},
    {PARAM(k, PARAM_COUNT, ROLE_SIZE), .min = 1, .max = INT32_MAX,
     .help = "Columns of A and rows of B (default: n)"},
    {PARAM(dtype, PARAM_CHOICE, ROLE_PROBLEM), .choices = dtypes, .preset = DTYPE_F32,
     .help = "Type of the inputs; tf32, f16 and bf16 are summed in f32"},
    {PARAM(inputs, PARAM_CHOICE, ROLE_PROBLEM), .choices = distributions, .preset = RANDOM_SIGNED,
     .help = "signed is uniform in [-1, 1], positive in [0, 1]; wide spans 2^-15 to 2^15"},
};

static bool resolve(struct problem *problem, struct error *error) {
    if (problem->n == 0)
        return error_set(error, ERROR_INVALID,
                         "gemm needs n, the size of the matrices, such as 1024");
    if (problem->m == 0)
        problem->m = problem->n;
    if (problem->k == 0)
        problem->k = problem->n;
    return true;
}

/* Values far below their row's or column's largest lose bits. That is harmless beside one large
 * product, but short sums in a thin matrix may have none, and gain nothing from tensor cores.
 * Nor do the thinnest matrices, however long their sums. */
bool gemm_too_thin_to_split(const struct problem *problem) {
    const int64_t few = 128, thinnest = 64,
                  side = problem->m < problem->n ? problem->m : problem->n;
    return side <= thinnest || (side < few && problem->k < few);
}

static enum unit split_unit(const struct problem *problem) {
    return gemm_too_thin_to_split(problem) ? UNIT_F32 : UNIT_TENSOR_16_THIRD;
}

/* Python keeps each matrix as a list of rows, each a list of float objects. */
static double estimate_python_bytes(double m, double n, double k) {
    const double row_bytes = 96, element_bytes = 41;
    return row_bytes * (2 * m + k) + element_bytes * (m * k + k * n + m * n) + 8 * n;
}

/* GEMM packs a panel of each operand, in a buffer for each thread. GEMV packs nothing. */
static double estimate_blas_bytes(const struct problem *problem, double m, double n, double k) {
    const double panel_depth = 1024, buffer_bytes = 128 << 20;
    double panel_bytes = (m + n) * fmin(k, panel_depth) * (double)dtype_size(problem->dtype);
    return m == 1 || n == 1 ? 0 : fmin(panel_bytes, buffer_bytes * (double)problem->threads);
}

static double estimate_scratch_bytes(const struct problem *problem, double m, double n, double k) {
    const struct variant *variant = problem->variant;
    if (variant->unit == split_unit)
        return split_work_bytes(split_pad((unsigned)m, (unsigned)n, (unsigned)k),
                                gemm_too_thin_to_split(problem));
    if (variant->site != SITE_GPU && variant->library)
        return estimate_blas_bytes(problem, m, n, k);
    return variant->site == SITE_PYTHON ? estimate_python_bytes(m, n, k) : 0;
}

static struct layout layout(const struct problem *problem) {
    double m = (double)problem->m, n = (double)problem->n, k = (double)problem->k;
    double a = m * k * (double)dtype_size(problem->dtype);
    double b = k * n * (double)dtype_size(problem->dtype);
    double c = m * n * (double)dtype_size(gemm_output_dtype(problem));
    return (struct layout){
        .count = 3,
        .operands = {{.bytes = a}, {.bytes = b}, {.bytes = c, .output = true}},
        .flops = 2 * m * n * k,
        .bytes = a + b + c,
        .verify_bytes = gemm_verify_bytes(problem),
        .scratch_bytes = estimate_scratch_bytes(problem, m, n, k),
    };
}

/* Rows go first, since each row of C strides through all of B as the whole problem does. */
static void shrink(struct problem *problem, double share) {
    int64_t *sides[] = {&problem->m, &problem->k, &problem->n};
    for (size_t i = 0; i < ARRAY_LENGTH(sides); i++) {
        int64_t side = size_share(*sides[i], share);
        share *= (double)*sides[i] / (double)side;
        *sides[i] = side;
    }
}

static void fill(const struct problem *problem, void *const *operands) {
    random_fill(random_key(problem->seed, GEMM_A), problem->inputs, problem->dtype,
                operands[GEMM_A], (size_t)(problem->m * problem->k));
    random_fill(random_key(problem->seed, GEMM_B), problem->inputs, problem->dtype,
                operands[GEMM_B], (size_t)(problem->k * problem->n));
}

static bool ieee_only(const struct problem *problem, struct error *error) {
    return problem->dtype == DTYPE_F32 || problem->dtype == DTYPE_F64 ||
           error_set(error, ERROR_UNSUPPORTED,
                     "%s takes dtype f32 or f64; tf32, f16 and bf16 need cublas",
                     problem->variant->name);
}

static bool python_supports(const struct problem *problem, struct error *error) {
    if (problem->cache == CACHE_COLD)
        return error_set(error, ERROR_UNSUPPORTED,
                         "python works on lists, which cannot be kept out of the cache");
    return ieee_only(problem, error);
}

static bool f32_only(const struct problem *problem, struct error *error) {
    return problem->dtype == DTYPE_F32 ||
           error_set(error, ERROR_UNSUPPORTED, "%s takes dtype f32", problem->variant->name);
}

static enum unit core_unit(const struct problem *problem) {
    return problem->dtype == DTYPE_F64 ? UNIT_F64 : UNIT_F32;
}

static enum unit best_unit(const struct problem *problem) {
    static const enum unit units[] = {
        [DTYPE_F32] = UNIT_F32,          [DTYPE_F64] = UNIT_TENSOR_F64,
        [DTYPE_TF32] = UNIT_TENSOR_TF32, [DTYPE_F16] = UNIT_TENSOR_16,
        [DTYPE_BF16] = UNIT_TENSOR_16,
    };
    return units[problem->dtype];
}

static const struct variant variants[] = {
    {&gemm_workload, "python", "Three plain loops in Python", SITE_PYTHON,
     .supports = python_supports, .solver = &gemm_python},
    {&gemm_workload, "numpy", "NumPy's matmul", SITE_PYTHON, .tuned = true, .library = true,
     .threaded = true, .supports = ieee_only, .solver = &gemm_numpy},
    {&gemm_workload, "cpu_loop", "The textbook three loops in C, on one thread", SITE_HOST,
     .supports = ieee_only, .solver = &gemm_cpu_loop},
    {&gemm_workload, "openblas", "OpenBLAS", SITE_HOST, .tuned = true, .library = true,
     .threaded = true, .method_revision = 1, .supports = ieee_only, .solver = &gemm_openblas},
    {&gemm_workload, "mkl", "Intel's oneMKL", SITE_HOST, .tuned = true, .library = true,
     .threaded = true, .method_revision = 1, .supports = ieee_only, .solver = &gemm_mkl},
    {&gemm_workload, "cuda_naive", "One GPU thread for each element", SITE_GPU,
     .supports = ieee_only, .unit = core_unit, .solver = CUDA_SOLVER(gemm_cuda_naive)},
    {&gemm_workload, "cuda_tiled", "Tiles of 32 by 32 in shared memory", SITE_GPU,
     .supports = ieee_only, .unit = core_unit, .solver = CUDA_SOLVER(gemm_cuda_tiled)},
    {&gemm_workload, "cuda_driver", "The tiled kernel, launched through the driver API", SITE_GPU,
     .supports = ieee_only, .unit = core_unit, .solver = CUDA_SOLVER(gemm_cuda_driver)},
    {&gemm_workload, "cublas", "NVIDIA's cuBLAS", SITE_GPU, .tuned = true, .library = true,
     .unit = best_unit, .solver = CUDA_SOLVER(gemm_cublas)},
    {&gemm_workload, "cuda_split", "f32 as three f16 products on Hopper's tensor cores", SITE_GPU,
     .tuned = true, .supports = f32_only, .unit = split_unit,
     .solver = CUDA_SOLVER(gemm_cuda_split)},
};

const struct workload gemm_workload = {
    .name = "gemm",
    .help = "Matrix multiplication, C = A B",
    .rate = RATE_FLOPS,
    .computes = true,
    .params = params,
    .param_count = ARRAY_LENGTH(params),
    .variants = variants,
    .variant_count = ARRAY_LENGTH(variants),
    .resolve = resolve,
    .layout = layout,
    .shrink = shrink,
    .fill = fill,
    .verify = gemm_verify,
};
