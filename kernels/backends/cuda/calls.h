/* CUDA's errors, as ours. */
#pragma once

#include "kernels/kernels.h"

#include <cuda_runtime_api.h>

bool cuda_ok(cudaError_t status, const char *call, struct error *error);

/* Makes a runtime call, reporting to the `error` in scope. */
#define CUDA(function, ...) cuda_ok(function(__VA_ARGS__), #function, error)

static inline bool cuda_launched(struct error *error) {
    return cuda_ok(cudaGetLastError(), "a kernel launch", error);
}

/* Moves kernels_gpu_state() on. It never goes back. */
void gpu_state_raise(enum gpu_state state);

#define CUDA_LIBRARY_FOLDERS                                                                       \
    { "/usr/local/cuda/lib64", CUDA_LIBRARY_DIR }
#define CUDA_LIBRARY_CURE                                                                          \
    "install the libraries of CUDA Toolkit " CUDA_TOOLKIT_VERSION                                  \
    ", or add their directory to LD_LIBRARY_PATH"
