#include "kernels/platform/cuda/driver.h"

#include "kernels/backends/cuda/calls.h"
#include "kernels/platform/library.h"

#include <cuda.h>
#include <string.h>

static struct {
    LIBRARY_FUNCTION(cuDeviceGet);
    LIBRARY_FUNCTION(cuDeviceGetUuid_v2);
    LIBRARY_FUNCTION(cuModuleLoadData);
    LIBRARY_FUNCTION(cuModuleGetFunction);
    LIBRARY_FUNCTION(cuModuleUnload);
    LIBRARY_FUNCTION(cuLaunchKernel);
} driver;

static struct library library = {
    .title = "The NVIDIA driver",
    .cure = "install it from your distribution or from NVIDIA",
    .files = {"libcuda.so.1"},
    .symbols =
        (const struct symbol[]){
            {LIBRARY_SYMBOL(driver, cuDeviceGet)},
            /* A driver without it must load, so that discovery can refuse it by its version. */
            {LIBRARY_SYMBOL(driver, cuDeviceGetUuid_v2), .optional = true},
            {LIBRARY_SYMBOL(driver, cuModuleLoadData)},
            {LIBRARY_SYMBOL(driver, cuModuleGetFunction)},
            {LIBRARY_SYMBOL(driver, cuModuleUnload)},
            {LIBRARY_SYMBOL(driver, cuLaunchKernel)},
            {0},
        },
};

/* The two APIs number their errors alike. */
#define DRIVER(function, ...) cuda_ok((cudaError_t)driver.function(__VA_ARGS__), #function, error)

bool driver_load(struct error *error) {
    return library_load(&library, error);
}

bool driver_uuid(int index, unsigned char uuid[16], struct error *error) {
    CUdevice device = 0;
    CUuuid found;
    if (!DRIVER(cuDeviceGet, &device, index) || !DRIVER(cuDeviceGetUuid_v2, &found, device))
        return false;
    memcpy(uuid, found.bytes, sizeof found.bytes);
    return true;
}

bool driver_kernel_load(struct driver_kernel *kernel, const void *image, const char *name,
                        struct error *error) {
    CUmodule module = NULL;
    CUfunction function = NULL;
    bool ok = DRIVER(cuModuleLoadData, &module, image) &&
              DRIVER(cuModuleGetFunction, &function, module, name);
    *kernel = (struct driver_kernel){module, function};
    return ok;
}

bool driver_kernel_launch(const struct driver_kernel *kernel, unsigned blocks, unsigned side,
                          void *stream, void **arguments, struct error *error) {
    return DRIVER(cuLaunchKernel, kernel->function, blocks, 1, 1, side, side, 1, 0, stream,
                  arguments, NULL);
}

void driver_kernel_unload(struct driver_kernel *kernel) {
    if (kernel->module)
        driver.cuModuleUnload(kernel->module);
    *kernel = (struct driver_kernel){0};
}
