/* What the variants that call a BLAS share. */
#pragma once

#include "kernels/platform/library.h"
#include "kernels/workloads/gemm/gemm.h"

struct blas {
    void (*cblas_sgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k,
                        float alpha, const float *a, int a_stride, const float *b, int b_stride,
                        float beta, float *c, int c_stride);
    void (*cblas_dgemm)(int order, int transpose_a, int transpose_b, int m, int n, int k,
                        double alpha, const double *a, int a_stride, const double *b, int b_stride,
                        double beta, double *c, int c_stride);
    void (*cblas_sgemv)(int order, int transpose, int rows, int columns, float alpha,
                        const float *matrix, int stride, const float *x, int x_step, float beta,
                        float *y, int y_step);
    void (*cblas_dgemv)(int order, int transpose, int rows, int columns, double alpha,
                        const double *matrix, int stride, const double *x, int x_step, double beta,
                        double *y, int y_step);
    float (*cblas_sdot)(int count, const float *x, int x_step, const float *y, int y_step);
    double (*cblas_ddot)(int count, const double *x, int x_step, const double *y, int y_step);
};

/* The rows of a library's `symbols` that fill a `struct blas`. */
#define BLAS_SYMBOLS(table)                                                                        \
    {LIBRARY_SYMBOL(table, cblas_sgemm)}, {LIBRARY_SYMBOL(table, cblas_dgemm)},                    \
        {LIBRARY_SYMBOL(table, cblas_sgemv)}, {LIBRARY_SYMBOL(table, cblas_dgemv)},                \
        {LIBRARY_SYMBOL(table, cblas_sdot)}, {                                                     \
        LIBRARY_SYMBOL(table, cblas_ddot)                                                          \
    }

#define BLAS_PILOT_FLOPS 1e9

/* Makes blas_run(), a solver's `run`, call this library, and records the routine. */
void blas_prepare(struct trial *trial, struct blas *blas);
bool blas_run(struct trial *trial, struct error *error);

/* Records the count that the library reports after being asked for `requested_threads`, and flags
 * a build without threads as untuned. */
void blas_record_threads(struct trial *trial, int requested_threads, int reported_threads);

/* Records OpenBLAS's kernel, and flags one for an older instruction set as untuned. */
void blas_record_openblas_kernel(struct trial *trial, const char *kernel);
