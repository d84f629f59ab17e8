#include "kernels/kernels.h"

#include "common/array.h"
#include "kernels/backends/cuda/gpu.h"
#include "kernels/backends/python/child.h"
#include "kernels/harness/pool.h"
#include "kernels/platform/host.h"
#include "kernels/platform/parallel.h"
#include "kernels/settings.h"
#include "kernels/workloads/gemm/openblas_kernels.h"

#include <math.h>
#include <stdlib.h>

static struct kernels_options settings;

const struct kernels_options *kernels_settings(void) {
    return &settings;
}

/* Each of these would silently change what a result's name promises, make a CPU library slower than
 * its default, or keep its threads spinning through later measurements. */
static const char *const ignored_variables[] = {
    "NVIDIA_TF32_OVERRIDE",
    "CUBLAS_EMULATE_SINGLE_PRECISION",
    "CUBLAS_EMULATE_DOUBLE_PRECISION",
    "CUDA_LAUNCH_BLOCKING",
    "MKL_INTERFACE_LAYER",
    "MKL_ENABLE_INSTRUCTIONS",
    "MKL_CBWR",
    "MKL_DOMAIN_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OMP_WAIT_POLICY",
    "GOMP_SPINCOUNT",
    "KMP_LIBRARY",
};

static void prepare_environment(void) {
    if (openblas_select_kernel())
        setenv("OPENBLAS_CORETYPE", openblas_select_kernel(), 0);
    /* Idle BLAS threads spin for up to 0.2 s, into the next measurement. About 3 ms is enough to
     * keep them awake from one run to the next. OpenBLAS's unit is log2 of clock cycles. */
    setenv("OPENBLAS_THREAD_TIMEOUT", "23", 1);
    setenv("KMP_BLOCKTIME", "3", 1);
    /* Loaded eagerly, as CUDA 11 does by default, cuBLAS takes as much memory as another program.
     */
    setenv("CUDA_MODULE_LOADING", "LAZY", 1);
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);
    for (size_t i = 0; i < ARRAY_LENGTH(ignored_variables); i++)
        unsetenv(ignored_variables[i]);
}

void kernels_start(const struct kernels_options *options) {
    settings = *options;
    if (!settings.python)
        settings.python = "python3";
    struct budgets *budgets = &settings.budgets;
    double memory = host_get()->memory_bytes;
    budgets->host_bytes =
        fmin(budgets->host_bytes > 0 ? budgets->host_bytes : memory * 0.75, memory);
    if (budgets->pinned_bytes == 0)
        budgets->pinned_bytes = memory * 0.25;
    prepare_environment();
}

void kernels_end_job(void) {
    child_stop();
    pool_release(&ordinary_pool);
#ifdef HAVE_CUDA
    gpu_end_job();
#endif
}

void kernels_stop(void) {
    kernels_end_job();
    parallel_stop();
}

struct gpu_condition kernels_unknown_condition(void) {
    return (struct gpu_condition){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
}

#ifndef HAVE_NVML
struct gpu_condition kernels_read_condition(const struct gpu *gpu) {
    (void)gpu;
    return kernels_unknown_condition();
}
#endif

#ifndef HAVE_CUDA
void kernels_discover(struct gpu_list *gpus) {
    *gpus = (struct gpu_list){0};
    error_set(&gpus->trouble, ERROR_UNAVAILABLE,
              "this gpubenchd was built without CUDA; install the CUDA Toolkit and build again");
}

enum gpu_state kernels_gpu_state(void) {
    return GPU_UNTOUCHED;
}
#endif
