#include "kernels/workloads/gemm/blas.h"

#include "kernels/platform/host.h"
#include "kernels/workloads/gemm/openblas_kernels.h"

enum {
    ROW_MAJOR = 101,
    NO_TRANSPOSE = 111,
    TRANSPOSE = 112,
};

enum routine {
    ROUTINE_GEMM,
    ROUTINE_GEMV,
    ROUTINE_DOT,
};

/* GEMM packs both operands into panels, which takes several times as long as a product with a
 * vector does. */
static enum routine select_routine(int64_t m, int64_t n) {
    return m == 1 && n == 1 ? ROUTINE_DOT : m == 1 || n == 1 ? ROUTINE_GEMV : ROUTINE_GEMM;
}

/* With n = k = 1, A is passed as one long row, since GEMV is slow on rows of one element. */
#define DEFINE_MULTIPLY(name, real, gemm, gemv, dot)                                               \
    static void name(const struct blas *blas, int m, int n, int k, const real a[], const real b[], \
                     real c[]) {                                                                   \
        if (select_routine(m, n) == ROUTINE_GEMM)                                                  \
            blas->gemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k, 1, a, k, b, n, 0, c, n);    \
        else if (select_routine(m, n) == ROUTINE_DOT)                                              \
            c[0] = blas->dot(k, a, 1, b, 1);                                                       \
        else if (m == 1)                                                                           \
            blas->gemv(ROW_MAJOR, TRANSPOSE, k, n, 1, b, n, a, 1, 0, c, 1);                        \
        else if (k == 1)                                                                           \
            blas->gemv(ROW_MAJOR, TRANSPOSE, 1, m, 1, a, m, b, 1, 0, c, 1);                        \
        else                                                                                       \
            blas->gemv(ROW_MAJOR, NO_TRANSPOSE, m, k, 1, a, k, b, 1, 0, c, 1);                     \
    }
DEFINE_MULTIPLY(multiply_f32, float, cblas_sgemm, cblas_sgemv, cblas_sdot)
DEFINE_MULTIPLY(multiply_f64, double, cblas_dgemm, cblas_dgemv, cblas_ddot)

void blas_prepare(struct trial *trial, struct blas *blas) {
    static const char *const names[] = {
        [ROUTINE_GEMM] = "gemm", [ROUTINE_GEMV] = "gemv", [ROUTINE_DOT] = "dot"};
    trial->state = blas;
    facts_text(trial->environment, "routine", "%s",
               names[select_routine(trial->problem.m, trial->problem.n)]);
}

bool blas_run(struct trial *trial, struct error *error) {
    (void)error;
    int m = (int)trial->problem.m, n = (int)trial->problem.n, k = (int)trial->problem.k;
    void *a = trial->operands[GEMM_A], *b = trial->operands[GEMM_B], *c = trial->operands[GEMM_C];
    if (trial->problem.dtype == DTYPE_F64)
        multiply_f64(trial->state, m, n, k, a, b, c);
    else
        multiply_f32(trial->state, m, n, k, a, b, c);
    return true;
}

void blas_record_threads(struct trial *trial, int requested_threads, int reported_threads) {
    trial->threads = requested_threads;
    facts_number(trial->environment, "threads", reported_threads);
    /* MKL reports at most one thread for each physical core. */
    if (reported_threads == 1 && requested_threads > 1 && host_get()->cores.physical > 1)
        trial->flags |= FLAG_UNTUNED;
}

void blas_record_openblas_kernel(struct trial *trial, const char *kernel) {
    facts_text(trial->environment, "kernel", "%s", kernel);
    if (!openblas_is_kernel_tuned(kernel))
        trial->flags |= FLAG_UNTUNED;
}
