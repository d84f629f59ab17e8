/* The runtime's errors, devices and memory. */
#include "tests/fakes/cuda/standin.h"

#include "common/array.h"
#include "tests/fakes/variants/steering.h"

#include <string.h>

static _Thread_local cudaError_t last_error;

cudaError_t runtime_note(cudaError_t status) {
    if (status != cudaSuccess)
        last_error = status;
    return status;
}

cudaError_t cudaGetLastError(void) {
    cudaError_t status = last_error;
    last_error = cudaSuccess;
    return status;
}

const char *cudaGetErrorName(cudaError_t error) {
#define NAME(status) [status] = #status
    static const char *const names[] = {
        NAME(cudaErrorMemoryAllocation),
        NAME(cudaErrorInsufficientDriver),
        NAME(cudaErrorDevicesUnavailable),
        NAME(cudaErrorInvalidDevice),
        NAME(cudaErrorNoKernelImageForDevice),
        NAME(cudaErrorInvalidResourceHandle),
        NAME(cudaErrorAssert),
        NAME(cudaErrorNotSupported),
        NAME(cudaErrorSystemDriverMismatch),
    };
    return error < ARRAY_LENGTH(names) && names[error] ? names[error] : "cudaErrorUnknown";
}

const char *cudaGetErrorString(cudaError_t error) {
    (void)error;
    return "from the stand-in";
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    *driverVersion = (int)steering_number("driver_cuda_version", CUDART_VERSION);
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    return runtime_note(cards_count_visible(count));
}

cudaError_t cudaSetDevice(int device) {
    return runtime_note(cards_select(device));
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device) {
    int slot = 0;
    cudaError_t status = cards_find_slot(device, &slot);
    *prop = (struct cudaDeviceProp){
        .major = 9,
        .multiProcessorCount = 100,
        .totalGlobalMem = (size_t)cards_memory_bytes(),
        .l2CacheSize = 1 << 20,
        .memoryBusWidth = steering_on("paced") ? PACED_BUS_BITS : 4096,
        .integrated = steering_on("integrated"),
        .concurrentManagedAccess = true,
        .pciBusID = slot + 1,
    };
    snprintf(prop->name, sizeof prop->name, "Stand-in%s", steering_on("mig") ? " MIG 1g.1gb" : "");
    cards_uuid(slot, false, (unsigned char *)prop->uuid.bytes);
    return runtime_note(status);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device) {
    if (attr == cudaDevAttrClockRate || attr == cudaDevAttrMemoryClockRate)
        *value = 2000000;
    else if (attr == cudaDevAttrComputeMode && steering_on("exclusive"))
        *value = cudaComputeModeExclusiveProcess;
    else
        *value = attr == cudaDevAttrKernelExecTimeout && steering_on("display");
    return runtime_note(cards_find_slot(device, &(int){0}));
}

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    int slot = 0;
    cudaError_t status = cards_enter(&slot);
    *total = (size_t)cards_memory_bytes();
    *free = *total - (size_t)cards_used_bytes(slot);
    return runtime_note(status);
}

/* Each block is of its exact size, so that AddressSanitizer sees an overrun. */
static struct block {
    void *memory;
    int slot;
    double gpu_bytes;
} blocks[64];

static struct block *find_block(const void *memory) {
    for (size_t i = 0; i < ARRAY_LENGTH(blocks); i++)
        if (blocks[i].memory == memory)
            return &blocks[i];
    abort();
}

static cudaError_t allocate(void **memory, size_t size_bytes, bool on_gpu) {
    struct block block = {.gpu_bytes = on_gpu ? (double)size_bytes : 0};
    cudaError_t status = cards_enter(&block.slot);
    if (status != cudaSuccess)
        return runtime_note(status);
    if ((on_gpu ? cards_used_bytes(block.slot) + block.gpu_bytes > cards_memory_bytes()
                : steering_on("no_pinning")) ||
        posix_memalign(&block.memory, 256, size_bytes) != 0)
        return runtime_note(cudaErrorMemoryAllocation);
    cards_allocate(block.slot, block.gpu_bytes);
    *find_block(NULL) = block;
    *memory = block.memory;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return allocate(devPtr, size, true);
}

cudaError_t cudaMallocManaged(void **devPtr, size_t size, unsigned flags) {
    (void)flags;
    cards_reserve_managed_block();
    return allocate(devPtr, size, true);
}

cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned flags) {
    (void)flags;
    return allocate(pHost, size, false);
}

cudaError_t cudaFree(void *devPtr) {
    if (devPtr) {
        struct block *block = find_block(devPtr);
        cards_allocate(block->slot, -block->gpu_bytes);
        *block = (struct block){0};
        free(devPtr);
    }
    return runtime_note(cards_enter(&(int){0}));
}

cudaError_t cudaFreeHost(void *ptr) {
    return cudaFree(ptr);
}

static void copy(const struct work *work) {
    memcpy(work->output, work->inputs[0], work->sizes[0]);
}

struct work work_copy(void *to, const void *from, size_t size_bytes) {
    return (struct work){copy, to, .inputs = {from}, .sizes = {size_bytes},
                         .paced_seconds =
                             (double)size_bytes / 30e9 * (1 + cards_steering("copy_slowdown"))};
}

cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream) {
    (void)kind;
    return stream_add(stream, work_copy(dst, src, count));
}

static void fill(const struct work *work) {
    memset(work->output, work->kind, work->sizes[0]);
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    return stream_add(stream, (struct work){fill, devPtr, .sizes = {count}, .kind = value});
}

#if CUDART_VERSION >= 13000
cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, struct cudaMemLocation location,
                                 unsigned flags, cudaStream_t stream) {
    (void)location, (void)flags;
#else
cudaError_t cudaMemPrefetchAsync(const void *devPtr, size_t count, int dstDevice,
                                 cudaStream_t stream) {
    (void)dstDevice;
#endif
    (void)devPtr, (void)count;
    return stream_add(stream, (struct work){0});
}
