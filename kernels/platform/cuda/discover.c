/* Lists the GPUs, or says why there are none, without making a context. */
#include "kernels/backends/cuda/calls.h"
#include "kernels/platform/cuda/device_nodes.h"
#include "kernels/platform/cuda/driver.h"
#include "kernels/platform/cuda/monitor.h"
#include "kernels/platform/host.h"
#include "kernels/platform/peak.h"

#include <ctype.h>
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NVIDIA_VENDOR = 0x10de,
    DISPLAY_CLASS = 0x03,
    /* The runtime works with any driver of its major version. With CUDA 11, that would include
     * drivers that lack functions of libcuda and NVML which we call. */
    MINIMUM_DRIVER_CUDA_VERSION = CUDART_VERSION >= 12000 ? CUDART_VERSION / 1000 * 1000 : 11080,
};

static bool card_on_bus(void) {
    glob_t slots = {0};
    bool found = false;
    if (glob("/sys/bus/pci/devices/*", 0, NULL, &slots) == 0)
        for (size_t i = 0; i < slots.gl_pathc && !found; i++)
            found = host_read_number("", "%s/vendor", slots.gl_pathv[i]) == NVIDIA_VENDOR &&
                    floor(host_read_number("", "%s/class", slots.gl_pathv[i]) / 0x10000) ==
                        DISPLAY_CLASS;
    globfree(&slots);
    return found;
}

/* CUDA reads the list up to its first entry that is no index or UUID: "", "-1", "NoDevFiles". */
static bool hides_every_gpu(const char *visible) {
    return !isdigit((unsigned char)visible[0]) && strncmp(visible, "GPU-", 4) != 0 &&
           strncmp(visible, "MIG-", 4) != 0;
}

/* No GPU is usable, for that reason. It is an error only if a card is there to be used. */
static bool none_usable(const char *reason, struct error *error) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!card_on_bus())
        return error_set(error, ERROR_NO_GPU, "this machine has no NVIDIA GPU");
    if (!visible)
        return error_set(error, ERROR_NO_DRIVER, "this machine has an NVIDIA GPU, but %s", reason);
    if (hides_every_gpu(visible))
        return error_set(error, ERROR_NO_GPU,
                         "CUDA_VISIBLE_DEVICES is \"%.64s\", which hides every GPU", visible);
    return error_set(error, ERROR_NO_DRIVER,
                     "this machine has an NVIDIA GPU, but %s (CUDA_VISIBLE_DEVICES is \"%.64s\")",
                     reason, visible);
}

/* Sets `gpus->cuda_version`, unless the driver reports none. */
static bool check_driver_version(struct gpu_list *gpus, struct error *error) {
    int version = 0;
    cudaDriverGetVersion(&version);
    if (version <= 0)
        return true;
    snprintf(gpus->cuda_version, sizeof gpus->cuda_version, "%d.%d", version / 1000 % 1000,
             version / 10 % 100);
    return version >= MINIMUM_DRIVER_CUDA_VERSION ||
           error_set(error, ERROR_DRIVER_MISMATCH,
                     "the NVIDIA driver supports CUDA %s, but this build requires %d.%d or newer; "
                     "upgrade the NVIDIA driver, or build gpubench with a CUDA Toolkit that it "
                     "supports (11.8 or newer)",
                     gpus->cuda_version, MINIMUM_DRIVER_CUDA_VERSION / 1000,
                     MINIMUM_DRIVER_CUDA_VERSION / 10 % 100);
}

/* `status` is that of cudaGetDeviceCount(), which found no GPU. */
static void report_start_failure(cudaError_t status, struct error *error) {
    if (status == cudaSuccess || status == cudaErrorNoDevice || status == cudaErrorStubLibrary) {
        none_usable("the driver offers no device; see whether nvidia-smi does", error);
    } else {
        cuda_ok(status, "starting CUDA", error);
        if (error->code != ERROR_DRIVER_MISMATCH)
            error->code = ERROR_NO_DRIVER;
    }
    if (error->code == ERROR_NO_DRIVER && card_on_bus())
        device_nodes_append_diagnosis(error);
}

static bool count_gpus(struct gpu_list *gpus, int *count, struct error *error) {
    if (!driver_load(error))
        return none_usable("its driver (libcuda.so.1) is not installed", error);
    gpu_state_raise(GPU_HELD);
    bool matched = check_driver_version(gpus, error) &&
                   monitor_start(gpus->driver_version, sizeof gpus->driver_version, error);
    cudaError_t status = matched ? cudaGetDeviceCount(count) : cudaSuccess;
    if (matched && status == cudaSuccess && *count > 0)
        return true;
    /* The runtime remembers a failed start for good. */
    gpu_state_raise(GPU_BROKEN);
    if (matched)
        report_start_failure(status, error);
    return false;
}

static int attribute(int index, enum cudaDeviceAttr which) {
    int value = 0;
    if (cudaDeviceGetAttribute(&value, which, index) != cudaSuccess)
        cudaGetLastError();
    return value;
}

static bool name_gpu(struct gpu *gpu, struct error *error) {
    unsigned char bytes[16];
    if (!driver_uuid(gpu->index, bytes, error))
        return false;
    char *end = stpcpy(gpu->uuid, gpu->mig ? "MIG" : "GPU");
    for (int i = 0; i < 16; i++)
        end += sprintf(end, "%s%02x", i == 0 || (i >= 4 && i <= 10 && i % 2 == 0) ? "-" : "",
                       bytes[i]);
    return true;
}

/* What cannot change while this process lives. */
static bool describe(int index, struct gpu *gpu, struct error *error) {
    struct cudaDeviceProp properties;
    if (!CUDA(cudaGetDeviceProperties, &properties, index))
        return false;
    *gpu = (struct gpu){
        .index = index,
        .capability = 10 * properties.major + properties.minor,
        .multiprocessors = properties.multiProcessorCount,
        .memory_bytes = (double)properties.totalGlobalMem,
        .cache_bytes = properties.l2CacheSize,
        .integrated = properties.integrated,
        .mig = strstr(properties.name, " MIG ") != NULL,
        .concurrent_managed = properties.concurrentManagedAccess,
    };
    snprintf(gpu->name, sizeof gpu->name, "%.95s", properties.name);
    snprintf(gpu->pci_address, sizeof gpu->pci_address, "%04x:%02x:%02x.0",
             (unsigned short)properties.pciDomainID, (unsigned char)properties.pciBusID,
             (unsigned char)properties.pciDeviceID);
    if (!name_gpu(gpu, error))
        return false;
    struct gpu_limits limits = monitor_limits(gpu);
    peak_derive(gpu,
                &(struct gpu_ratings){
                    .sm_mhz = fmax(limits.sm_mhz, attribute(index, cudaDevAttrClockRate) / 1e3),
                    .memory_mhz = attribute(index, cudaDevAttrMemoryClockRate) / 1e3,
                    .bus_bits = properties.memoryBusWidth,
                    .pcie_generation = limits.pcie_generation,
                    .pcie_width = limits.pcie_width,
                    .coherent_link = properties.pageableMemoryAccessUsesHostPageTables,
                });
    return true;
}

static bool list_gpus(struct gpu_list *gpus, struct error *error) {
    static struct gpu known[GPUS_MAX];
    int count = 0;
    if (!count_gpus(gpus, &count, error))
        return false;
    *error = (struct error){0};
    for (int index = 0; index < count && index < GPUS_MAX; index++) {
        struct gpu *gpu = &known[index];
        if (!gpu->uuid[0] && !describe(index, gpu, error))
            continue;
        struct gpu_limits limits = monitor_limits(gpu);
        if (limits.lost) {
            error_set(error, ERROR_GPU_FAILED, "GPU %d (%s) has fallen off the bus", index,
                      gpu->uuid);
            continue;
        }
        gpu->display = limits.display || attribute(index, cudaDevAttrKernelExecTimeout);
        gpu->exclusive = attribute(index, cudaDevAttrComputeMode) != cudaComputeModeDefault;
        gpus->items[gpus->count++] = *gpu;
    }
    return gpus->count > 0;
}

void kernels_discover(struct gpu_list *gpus) {
    memset(gpus, 0, sizeof *gpus);
    struct error error;
    if (!list_gpus(gpus, &error))
        gpus->trouble = error;
    else
        gpus->lost = error;
}
