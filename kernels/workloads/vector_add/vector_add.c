#include "kernels/workloads/vector_add/vector_add.h"

#include "common/array.h"
#include "kernels/platform/parallel.h"
#include "kernels/workloads/random.h"
#include "kernels/workloads/tally.h"
#include "kernels/workloads/workloads.h"

#include <float.h>

static const struct choice dtypes[] = {
    {"i32", DTYPE_I32, "int32 int"}, DTYPE_CHOICE_F32, DTYPE_CHOICE_F64, {0}};

static const struct param params[] = {
    {PARAM(n, PARAM_COUNT, ROLE_SIZE), .min = 1, .max = SIZE_LIMIT,
     .help = "Elements in each vector (required)"},
    {PARAM(dtype, PARAM_CHOICE, ROLE_PROBLEM), .choices = dtypes, .preset = DTYPE_F32,
     .help = "Type of the elements"},
};

static bool resolve(struct problem *problem, struct error *error) {
    return problem->n > 0 ||
           error_set(error, ERROR_INVALID,
                     "vector_add needs n, the number of elements, such as 1000000");
}

static struct layout layout(const struct problem *problem) {
    double bytes = (double)problem->n * (double)dtype_size(problem->dtype);
    return (struct layout){
        .count = 3,
        .operands = {{.bytes = bytes}, {.bytes = bytes}, {.bytes = bytes, .output = true}},
        .flops = (double)problem->n,
        .bytes = 3 * bytes,
    };
}

static void shrink(struct problem *problem, double share) {
    problem->n = size_share(problem->n, share);
}

static void fill(const struct problem *problem, void *const *operands) {
    for (unsigned i = VECTOR_A; i <= VECTOR_B; i++)
        random_fill(random_key(problem->seed, i),
                    problem->dtype == DTYPE_I32 ? RANDOM_WHOLE : RANDOM_SIGNED, problem->dtype,
                    operands[i], (size_t)problem->n);
}

struct verifier {
    enum dtype dtype;
    void *const *operands;
    struct tally tally;
};

/* `sum + lost` is a + b exactly (Knuth's two-sum), so every element is held to one rounding. */
static void judge_range(void *context, size_t begin, size_t end) {
    struct verifier *verifier = context;
    bool whole = verifier->dtype == DTYPE_I32;
    double relative = whole ? 0 : 2 * dtype_rounding_unit(verifier->dtype);
    double absolute = whole ? 0.5 : FLT_MIN;
    struct tally tally = {0};
    double values[3][CHUNK_LENGTH];
    for (size_t first = begin; first < end; first += CHUNK_LENGTH) {
        size_t count = chunk_length(first, end);
        for (size_t operand = 0; operand < ARRAY_LENGTH(values); operand++)
            dtype_load(verifier->dtype, verifier->operands[operand], first, count, values[operand]);
        for (size_t i = 0; i < count; i++) {
            double a = values[VECTOR_A][i], b = values[VECTOR_B][i], sum = a + b;
            double lost = (a - (sum - (sum - a))) + (b - (sum - a));
            tally_add(&tally, fabs(values[VECTOR_C][i] - sum - lost),
                      relative * fabs(sum) + absolute, sum * sum, 0, first + i);
        }
    }
    tally_merge(&verifier->tally, &tally);
}

static bool verify(const struct problem *problem, void *const *operands, struct check *check,
                   struct error *error) {
    (void)error;
    struct verifier verifier = {.dtype = problem->dtype, .operands = operands};
    parallel_for((size_t)problem->n, 2, judge_range, &verifier);
    tally_finish(&verifier.tally, check, "element %zu", verifier.tally.column);
    return true;
}

static const struct variant variants[] = {
    {&vector_add_workload, "numpy", "NumPy's add, on one thread", SITE_PYTHON, .library = true,
     .solver = &vector_add_numpy},
    {&vector_add_workload, "cpu_loop", "One loop in C, on one thread", SITE_HOST,
     .solver = &vector_add_cpu},
    {&vector_add_workload, "cpu_threads", "That loop, vectorized and divided among threads",
     SITE_HOST, .tuned = true, .threaded = true, .limits_threads = true, .method_revision = 1,
     .solver = &vector_add_cpu_threads},
    {&vector_add_workload, "cuda_scalar", "One element for each GPU thread", SITE_GPU,
     .unit = unit_memory, .solver = CUDA_SOLVER(vector_add_cuda_scalar)},
    {&vector_add_workload, "cuda_vector", "16 bytes for each GPU thread", SITE_GPU, .tuned = true,
     .unit = unit_memory, .solver = CUDA_SOLVER(vector_add_cuda_vector)},
};

const struct workload vector_add_workload = {
    .name = "vector_add",
    .help = "Vector addition, c = a + b, which memory bandwidth bounds",
    .rate = RATE_BYTES,
    .computes = true,
    .params = params,
    .param_count = ARRAY_LENGTH(params),
    .variants = variants,
    .variant_count = ARRAY_LENGTH(variants),
    .resolve = resolve,
    .layout = layout,
    .shrink = shrink,
    .fill = fill,
    .verify = verify,
};
