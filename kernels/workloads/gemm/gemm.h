/* C = A B, row-major: A is m by k, B is k by n. */
#pragma once

#include "kernels/solver.h"
#include "kernels/workloads/dtype.h"

enum {
    GEMM_A,
    GEMM_B,
    GEMM_C,
};

extern const struct solver gemm_python, gemm_numpy, gemm_cpu_loop, gemm_openblas, gemm_mkl,
    gemm_cuda_naive, gemm_cuda_tiled, gemm_cuda_driver, gemm_cublas, gemm_cuda_split;

static inline enum dtype gemm_output_dtype(const struct problem *problem) {
    return problem->dtype == DTYPE_F64 ? DTYPE_F64 : DTYPE_F32;
}

/* Whether cuda_split runs its plain f32 kernel instead. */
bool gemm_too_thin_to_split(const struct problem *problem);

bool gemm_verify(const struct problem *problem, void *const *operands, struct check *check,
                 struct error *error);
double gemm_verify_bytes(const struct problem *problem);
