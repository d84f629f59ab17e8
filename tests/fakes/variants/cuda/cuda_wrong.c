#include "tests/fakes/variants/wrong.h"

#include "kernels/backends/cuda/calls.h"
#include "kernels/workloads/gemm/gemm.h"
#include "tests/fakes/variants/cuda/assertion.h"

bool copy_with_gpu(const struct trial *trial, void *to, const void *from, size_t size_bytes,
                   struct error *error) {
    return CUDA(cudaMemcpyAsync, to, from, size_bytes, cudaMemcpyDefault, trial->stream) &&
           CUDA(cudaStreamSynchronize, trial->stream);
}

static bool prepare_cublas(struct trial *trial, struct error *error) {
    return gemm_cublas.load(error) && gemm_cublas.prepare(trial, error);
}

static bool run_in_tf32(struct trial *trial, struct error *error) {
    struct trial disguised = *trial;
    disguised.problem.dtype = DTYPE_TF32;
    return gemm_cublas.run(&disguised, error);
}

static bool run_assertion(struct trial *trial, struct error *error) {
    assertion_launch(trial->stream);
    return cuda_launched(error);
}

const struct solver tf32_as_f32_solver = {.prepare = prepare_cublas, .run = run_in_tf32};
const struct solver assert_solver = {.run = run_assertion};
