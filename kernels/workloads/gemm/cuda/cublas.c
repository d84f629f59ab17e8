#include "kernels/workloads/gemm/gemm.h"

#include "kernels/backends/cuda/calls.h"
#include "kernels/platform/library.h"

#include <cublas_v2.h>

static struct {
    LIBRARY_FUNCTION(cublasCreate);
    LIBRARY_FUNCTION(cublasSetStream);
    LIBRARY_FUNCTION(cublasSetWorkspace);
    LIBRARY_FUNCTION(cublasGetVersion);
    LIBRARY_FUNCTION(cublasGetStatusName);
    LIBRARY_FUNCTION(cublasGemmEx);
} cublas;

static struct library library = {
    .title = "cuBLAS",
    .cure = CUDA_LIBRARY_CURE,
    .files = {"libcublas.so." LIBRARY_TEXT(CUBLAS_VER_MAJOR)},
    .folders = CUDA_LIBRARY_FOLDERS,
    .symbols =
        (const struct symbol[]){
            {LIBRARY_SYMBOL(cublas, cublasCreate)},
            {LIBRARY_SYMBOL(cublas, cublasSetStream)},
            {LIBRARY_SYMBOL(cublas, cublasSetWorkspace)},
            {LIBRARY_SYMBOL(cublas, cublasGetVersion)},
            {LIBRARY_SYMBOL(cublas, cublasGetStatusName)},
            {LIBRARY_SYMBOL(cublas, cublasGemmEx)},
            {0},
        },
};

/* NVIDIA's advice for Hopper. Given one, cuBLAS allocates nothing inside a graph. */
enum {
    WORKSPACE_BYTES = 32 << 20
};

/* Each lasts as long as its GPU's context. */
static struct session {
    cublasHandle_t handle;
    void *workspace;
} sessions[GPUS_MAX];

static const struct {
    cudaDataType input, output;
    cublasComputeType_t compute;
    int least_capability;
} types[] = {
    [DTYPE_F32] = {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 0},
    [DTYPE_F64] = {CUDA_R_64F, CUDA_R_64F, CUBLAS_COMPUTE_64F, 0},
    [DTYPE_TF32] = {CUDA_R_32F, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32, 80},
    [DTYPE_F16] = {CUDA_R_16F, CUDA_R_32F, CUBLAS_COMPUTE_32F, 53},
    [DTYPE_BF16] = {CUDA_R_16BF, CUDA_R_32F, CUBLAS_COMPUTE_32F, 80},
};

static bool cublas_ok(cublasStatus_t status, const char *call, struct error *error) {
    if (status == CUBLAS_STATUS_SUCCESS)
        return true;
    bool unsupported =
        status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH;
    return error_set(error,
                     unsupported                            ? ERROR_UNSUPPORTED
                     : status == CUBLAS_STATUS_ALLOC_FAILED ? ERROR_NO_MEMORY
                                                            : ERROR_LIBRARY,
                     "%s failed with %s", call, cublas.cublasGetStatusName(status));
}

#define CUBLAS(function, ...) cublas_ok(cublas.function(__VA_ARGS__), #function, error)

static bool load(struct error *error) {
    return library_load(&library, error);
}

static bool prepare(struct trial *trial, struct error *error) {
    const struct gpu *gpu = trial->gpu;
    int least = types[trial->problem.dtype].least_capability, version = 0;
    if (gpu->capability < least)
        return error_set(error, ERROR_UNSUPPORTED,
                         "this dtype needs compute capability %d.%d, and the %s has %d.%d",
                         least / 10, least % 10, gpu->name, gpu->capability / 10,
                         gpu->capability % 10);
    struct session *session = &sessions[gpu->index];
    if ((!session->handle && !CUBLAS(cublasCreate, &session->handle)) ||
        (!session->workspace && !CUDA(cudaMalloc, &session->workspace, WORKSPACE_BYTES)) ||
        !CUBLAS(cublasSetStream, session->handle, trial->stream) ||
        !CUBLAS(cublasSetWorkspace, session->handle, session->workspace, WORKSPACE_BYTES) ||
        !CUBLAS(cublasGetVersion, session->handle, &version))
        return false;
    facts_text(trial->environment, "library", "cuBLAS %d.%d.%d", version / 10000,
               version / 100 % 100, version % 100);
    return true;
}

/* cuBLAS is column-major, so it is asked for C's transpose: B's transpose times A's. */
static bool run(struct trial *trial, struct error *error) {
    static const float floats[] = {0, 1};
    static const double doubles[] = {0, 1};
    const struct problem *problem = &trial->problem;
    bool f64 = problem->dtype == DTYPE_F64;
    const void *zero = f64 ? (const void *)&doubles[0] : &floats[0];
    const void *one = f64 ? (const void *)&doubles[1] : &floats[1];
    int m = (int)problem->m, n = (int)problem->n, k = (int)problem->k;
    cudaDataType input = types[problem->dtype].input;
    return CUBLAS(cublasGemmEx, sessions[trial->gpu->index].handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m,
                  k, one, trial->operands[GEMM_B], input, n, trial->operands[GEMM_A], input, k,
                  zero, trial->operands[GEMM_C], types[problem->dtype].output, n,
                  types[problem->dtype].compute, CUBLAS_GEMM_DEFAULT);
}

const struct solver gemm_cublas = {
    .timing = TIMING_GRAPH,
    .pilot_bytes_or_flops = 2e10,
    .load = load,
    .prepare = prepare,
    .run = run,
};
