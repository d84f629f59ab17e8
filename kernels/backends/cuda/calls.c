#include "kernels/backends/cuda/calls.h"

static _Atomic enum gpu_state gpu_state;

enum gpu_state kernels_gpu_state(void) {
    return gpu_state;
}

void gpu_state_raise(enum gpu_state state) {
    if (state > gpu_state)
        gpu_state = state;
}

static const struct {
    cudaError_t status;
    enum error_code code;
    const char *advice;
} meanings[] = {
#define NO_KERNEL_ADVICE                                                                           \
    "; this build has no code that this card and driver can run, so build gpubench with a CUDA "   \
    "Toolkit and CUDA_ARCHS that cover the card"
#define MISMATCH_ADVICE                                                                            \
    "; the NVIDIA kernel module and libraries differ in version, which a reboot usually cures"
    {cudaErrorMemoryAllocation, ERROR_NO_MEMORY, ""},
    {cudaErrorNotSupported, ERROR_UNSUPPORTED, ""},
    {cudaErrorDevicesUnavailable, ERROR_BUSY, "; another process has the GPU to itself"},
    {cudaErrorNoKernelImageForDevice, ERROR_NO_KERNEL, NO_KERNEL_ADVICE},
    {cudaErrorUnsupportedPtxVersion, ERROR_NO_KERNEL, NO_KERNEL_ADVICE},
    {cudaErrorJitCompilerNotFound, ERROR_NO_KERNEL, NO_KERNEL_ADVICE},
    {cudaErrorInsufficientDriver, ERROR_DRIVER_MISMATCH,
     "; upgrade the NVIDIA driver, or build gpubench with an older CUDA Toolkit"},
    {cudaErrorSystemDriverMismatch, ERROR_DRIVER_MISMATCH, MISMATCH_ADVICE},
    {cudaErrorCompatNotSupportedOnDevice, ERROR_DRIVER_MISMATCH, MISMATCH_ADVICE},
    {cudaSuccess, ERROR_CUDA, ""},
};

bool cuda_ok(cudaError_t status, const char *call, struct error *error) {
    if (status == cudaSuccess)
        return true;
    /* Or the next launch would be blamed. */
    cudaGetLastError();
    size_t row = 0;
    while (meanings[row].status != status && meanings[row].status != cudaSuccess)
        row++;
    return error_set(error, meanings[row].code, "%s failed with %s (%s)%s", call,
                     cudaGetErrorName(status), cudaGetErrorString(status), meanings[row].advice);
}
