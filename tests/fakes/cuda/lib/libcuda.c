#include "tests/fakes/cuda/standin.h"
#include "tests/fakes/variants/steering.h"

#include <cuda.h>

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    return (CUresult)cards_find_slot(ordinal, device);
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev) {
    cards_uuid(dev, steering_on("mig"), (unsigned char *)uuid->bytes);
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    *module = (CUmodule)image;
    return steering_on("no_kernel") ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name) {
    (void)hmod;
    *hfunc = (CUfunction)name;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod) {
    (void)hmod;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra) {
    (void)gridDimX, (void)gridDimY, (void)gridDimZ, (void)blockDimX, (void)blockDimY;
    (void)blockDimZ, (void)sharedMemBytes, (void)extra;
    return (CUresult)launch_by_name((const char *)f, hStream, kernelParams);
}
