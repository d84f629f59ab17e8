/* The textbook loops: each element of C walks a row of A and a column of B. */
#include "kernels/workloads/gemm/gemm.h"

#define DEFINE_MULTIPLY(name, real)                                                                \
    static void name(size_t m, size_t n, size_t k, const real a[], const real b[], real c[]) {     \
        for (size_t i = 0; i < m; i++)                                                             \
            for (size_t j = 0; j < n; j++) {                                                       \
                real sum = 0;                                                                      \
                for (size_t p = 0; p < k; p++)                                                     \
                    sum += a[i * k + p] * b[p * n + j];                                            \
                c[i * n + j] = sum;                                                                \
            }                                                                                      \
    }
DEFINE_MULTIPLY(multiply_f32, float)
DEFINE_MULTIPLY(multiply_f64, double)

static bool run(struct trial *trial, struct error *error) {
    (void)error;
    const struct problem *problem = &trial->problem;
    size_t m = (size_t)problem->m, n = (size_t)problem->n, k = (size_t)problem->k;
    void *const *operands = trial->operands;
    if (problem->dtype == DTYPE_F64)
        multiply_f64(m, n, k, operands[GEMM_A], operands[GEMM_B], operands[GEMM_C]);
    else
        multiply_f32(m, n, k, operands[GEMM_A], operands[GEMM_B], operands[GEMM_C]);
    return true;
}

const struct solver gemm_cpu_loop = {.pilot_bytes_or_flops = 1e7, .run = run};
