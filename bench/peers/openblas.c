/* Usage: openblas M N K. A row-major f32 product by GEMM and, where M or N is 1, by GEMV. */
#include "bench/peers/peer.h"

/* The runtime package has no cblas.h. */
void openblas_set_num_threads(int threads);
void cblas_sgemm(int order, int transpose_a, int transpose_b, int m, int n, int k, float alpha,
                 const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);
void cblas_sgemv(int order, int transpose, int m, int n, float alpha, const float *a, int lda,
                 const float *x, int incx, float beta, float *y, int incy);

enum {
    ROW_MAJOR = 101,
    NO_TRANSPOSE = 111,
    TRANSPOSE = 112,
};

const int peer_size_count = 3;

static int m, n, k;
static float *a, *b, *c;
static bool uses_gemv;

void peer_allocate(const size_t *sizes) {
    m = (int)sizes[0];
    n = (int)sizes[1];
    k = (int)sizes[2];
    a = peer_create_array(sizes[0] * sizes[2]);
    b = peer_create_array(sizes[2] * sizes[1]);
    c = peer_create_array(sizes[0] * sizes[1]);
}

bool peer_configure(int algorithm, int threads) {
    uses_gemv = algorithm == 1;
    openblas_set_num_threads(threads);
    return !uses_gemv || m == 1 || n == 1;
}

void peer_run(void) {
    if (!uses_gemv)
        cblas_sgemm(ROW_MAJOR, NO_TRANSPOSE, NO_TRANSPOSE, m, n, k, 1, a, k, b, n, 0, c, n);
    else if (n == 1)
        cblas_sgemv(ROW_MAJOR, NO_TRANSPOSE, m, k, 1, a, k, b, 1, 0, c, 1);
    else
        cblas_sgemv(ROW_MAJOR, TRANSPOSE, k, n, 1, b, n, a, 1, 0, c, 1);
}
